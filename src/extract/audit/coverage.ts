// Whether the records account for what stands among them.

import type { Doubt } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import { type DomNode, fold, isHeading, readText } from '../formats/dom.ts';
import { textOfItem } from '../lists/dom-list.ts';
import { isInterloper } from '../lists/likeness.ts';
import type { PageText } from '../page-text.ts';
import { isHeaderRow } from '../selectors/html-table.ts';

/** Of the records' number and of their text: less than this among them is advertising, or a note. */
const LEAST_SHARE = 0.4;

/** Text in the list's own box that is in no record, where there is too much of it to be a stray note. */
export function uncoveredIn(text: PageText, items: DomNode[], headings: DomNode[]): Doubt | undefined {
  const first = items[0];
  const last = items.at(-1);
  if (!first || !last) return undefined;
  const own = new Set(items);
  const isLeftOut = (node: DomNode): boolean =>
    node.order > first.order &&
    node.order < last.order &&
    !own.has(node) &&
    !isInterloper(node) &&
    !isHeading(node) &&
    !isHeaderRow(node) &&
    text.countIn(node) > 0 &&
    ![...items, ...headings].some((inner) => node.contains(inner));
  const left = [...new Set(items.map(({ parentNode }) => parentNode as DomNode))].flatMap(({ children }) =>
    children.filter(isLeftOut),
  );
  const distinct = new Set(left.map((node) => textOfItem(text, node).replace(/^\W*\d+\W*$/, ''))).size;
  const weightOf = (nodes: DomNode[]): number => nodes.reduce((sum, node) => sum + text.weightOf(node), 0);
  if (distinct < Math.max(3, items.length * LEAST_SHARE) || weightOf(left) < weightOf(items) * LEAST_SHARE)
    return undefined;
  const example = fold(readText(text.dom, left[0] as DomNode)).slice(0, 40);
  return doubt(
    'coverage',
    `${left.length} rows among the records are in none of them, such as "${example}"; choose the rows with --css`,
  );
}
