// Finds an item's price and its former price, however a sale changes their markup.

import { wordsOf } from '../../../model/names.ts';
import { FORMER_PRICE_MARK, SALE_MARK, SIDE_PRICE_MARK } from '../../../model/words/markup-names.ts';
import { type DomNode, TEXT, within } from '../../formats/dom.ts';
import { seenText } from '../../selectors/shown-values.ts';
import { isPrice, moneyIn, statedAmount } from '../../shape/money.ts';
import type { Template } from './boilerplate.ts';
import { type Column, columnOf, type Names, nodesOf } from './column.ts';
import { marksOf } from './marks.ts';
import { firstOf, type Role, rolesIn } from './roles.ts';
import { shareOf } from './value-types.ts';

const STRUCK = './/del | .//s | .//strike';
const MOST_NODES = 60;

const isStruckOut = ({ nodeName }: DomNode): boolean => /^(?:del|s|strike)$/.test(nodeName);
const isStruck = (node: DomNode): boolean => isStruckOut(node) || node.layout.includes('struck');

/** For an element that holds a price, however it is set, and in some items the former one struck out. */
export function priceColumns(role: Role, template: Template, names: Names): Column[] | undefined {
  const mayBe =
    role.nodes.every((node) => node.end - node.order < MOST_NODES) &&
    template.textsOf(role).some((text) => /\d/.test(text));
  if (!mayBe) return undefined;
  const inner = role.nodes.map((node) => within(node.dom, node));
  const left = new Set(inner.flat().filter((one) => template.skipped.has(one) || isStruckOut(one)));
  const current = role.nodes.map((node) => seenText(node, left));
  const isBadge = (part: Role): boolean =>
    part !== role &&
    template.says(part) &&
    firstOf(part).nodeType !== TEXT &&
    /^\p{L}\p{Ll}{2,}/u.test(template.constantOf(part) ?? '');
  const hasTwo = current.some((text) => !isPrice(text) && moneyIn(text).length > 0);
  const hasLabel = role.children.some((part) => part.label) || current.some((text) => /[:：]/.test(text));
  if (shareOf(current.filter(Boolean), isPrice) < 0.7 || hasTwo || hasLabel || rolesIn(role).some(isBadge))
    return undefined;
  const former = inner.map((nodes) => nodes.filter(isStruckOut).map((one) => seenText(one))[0]);
  const ofFormer = { heading: names.heading, isFormerPrice: true, stages: [`xpath:${STRUCK}`] };
  return [
    columnOf('text', role, current, {
      ...names,
      valueType: 'price',
      stages: [`without:${STRUCK}`],
      isFormerPrice: role.nodes.every(isStruck) || undefined,
    }),
    ...(former.some(Boolean) ? [columnOf('text', role, former, { ...ofFormer, valueType: 'price' })] : []),
  ];
}

const wordsAbout = (column: Column): string => wordsOf([column.label ?? '', ...marksOf(column)].join(' '));

export const isOwnPrice = (column: Column): boolean =>
  column.valueType === 'price' && column.kind === 'text' && !SIDE_PRICE_MARK.test(wordsAbout(column));

/** Whether one price is above another in each item that has both. */
function isAbove(one: Column, other: Column): boolean {
  const both = [...one.values].filter(([item]) => other.values.has(item));
  const ratios = both.map(([item, text]) => Number(statedAmount(text)) / Number(statedAmount(other.values.get(item))));
  return ratios.length > 0 && ratios.every((ratio) => ratio >= 1) && ratios.some((ratio) => ratio > 1);
}

/** Marks the former prices. A place that holds the price, but the former one during a sale, becomes two columns. */
export function withFormerPrices(columns: Column[]): Column[] {
  const prices = columns.filter((column) => isOwnPrice(column) && !column.heading && !column.isFormerPrice);
  const changed = new Map<Column, Column[]>();
  for (const higher of prices) {
    const lower = prices.find((other) => other !== higher && !changed.has(other) && isAbove(higher, other));
    if (!lower || changed.has(higher)) continue;
    const onSale = nodesOf(higher).filter((_, index) => lower.values.has(higher.roles[0]?.items[index] ?? -1));
    const isMarked =
      onSale.every(
        (node) =>
          node.closest(isStruck) || FORMER_PRICE_MARK.test(wordsOf(`${node.attribs.class} ${wordsAbout(higher)}`)),
      ) || SALE_MARK.test(wordsAbout(lower));
    const alone = [...higher.values].filter(([item]) => !lower.values.has(item));
    if (alone.length === 0 && (isMarked || (higher.values.size < lower.values.size && !higher.label)))
      changed.set(higher, [{ ...higher, isFormerPrice: true }]);
    if (alone.length === 0 || !isMarked) continue;
    const former = new Map([...higher.values].filter(([item]) => lower.values.has(item)));
    changed.set(lower, []).set(higher, [
      { ...lower, label: undefined, values: new Map([...alone, ...lower.values]), or: higher },
      { ...higher, values: former, onlyWith: lower, isFormerPrice: true },
    ]);
  }
  return columns.flatMap((column) => changed.get(column) ?? column);
}
