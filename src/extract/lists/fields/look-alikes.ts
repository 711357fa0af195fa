// Reads a row that is built unlike the others, such as a lead story, by what the others' values are like.

import { asText, type Json } from '../../../model/json.ts';
import { type DomNode, ELEMENT, isHeading, isShownText, within } from '../../formats/dom.ts';
import { formOfLink } from '../likeness.ts';
import { shareOf, valueTypeOf } from './value-types.ts';

/** A field's value in one row, and the element that it came from. */
export interface Example {
  value: string;
  node: DomNode;
}

/** A field of the usual rows. `read` gives what it would be, were this its element. */
export interface Pattern {
  name: string;
  examples: Example[];
  isInEveryRow: boolean;
  read(node: DomNode): Json;
}

const ADDRESS = /^(?:https?:)?\/\S*$/;
const isTitle = (node: DomNode): boolean =>
  node.closest((one) => isHeading(one) || one.nodeName === 'a') !== undefined ||
  within(node.dom, node).some(({ nodeName }) => nodeName === 'a');
/** "Ravi Shah" gives "Aa Aa", and "€3.50" gives "€0.0". */
const outlineOf = (value: string): string =>
  value
    .replace(/\p{Lu}+/gu, 'A')
    .replace(/[\p{Ll}\p{Lo}]+/gu, 'a')
    .replace(/\d+/g, '0');

/** How surely a value is one more of these; 0 if nothing speaks for it. */
function likenessOf({ value, node }: Example, examples: Example[]): number {
  const isUsual = (test: (example: Example) => boolean): boolean => shareOf(examples, test) >= 0.7;
  if (isUsual((one) => ADDRESS.test(one.value)) || ADDRESS.test(value)) {
    const isSame = (one: Example): boolean =>
      one.node.nodeName === node.nodeName && (node.nodeName === 'img' || formOfLink(one.value) === formOfLink(value));
    return ADDRESS.test(value) && isUsual(isSame) ? 3 : 0;
  }
  if (examples.some((one) => one.value === value)) return 4;
  const valueType = valueTypeOf(value);
  if (!isUsual((one) => valueTypeOf(one.value) === valueType)) return 0;
  const hasOutline = examples.some((one) => outlineOf(one.value) === outlineOf(value));
  if (valueType) return 2 + Number(hasOutline);
  if (!isUsual((one) => isTitle(one.node) === isTitle(node))) return 0;
  const lengths = examples.map((one) => one.value.length);
  const hasLength = value.length * 2 >= Math.min(...lengths) && value.length <= Math.max(...lengths) * 2;
  return hasLength || isTitle(node) ? 1 + Number(hasOutline) / 2 + Number(isTitle(node)) : 0;
}

interface Claim extends Example {
  name: string;
  score: number;
}

/** Whether two claims cannot both hold: they are for one field, or on the same text. */
function clash(one: Claim, other: Claim): boolean {
  const isText = !ADDRESS.test(one.value) && !ADDRESS.test(other.value);
  const holds = (outer: Claim, inner: Claim): boolean =>
    outer.node.contains(inner.node) && outer.value.includes(inner.value);
  return one.name === other.name || (isText && (holds(one, other) || holds(other, one)));
}

/**
 * The element for each field; undefined unless the row has this share of those that every other has. A field with two even
 * claims gets none.
 */
export function placesLike(row: DomNode, patterns: Pattern[], leastShare: number): Map<string, DomNode> | undefined {
  const holdsValue = (node: DomNode): boolean => {
    for (let child = node.firstChild; child; child = child.nextSibling) if (isShownText(child)) return true;
    return /^(?:a|img|time)$/.test(node.nodeName);
  };
  const nodes = [row, ...within(row.dom, row)].filter(
    (one) => one.nodeType === ELEMENT && !one.hidden && holdsValue(one),
  );
  const claims = patterns
    .flatMap((pattern) =>
      nodes.map((node) => {
        const value = asText(pattern.read(node) ?? '');
        return { name: pattern.name, node, value, score: value ? likenessOf({ value, node }, pattern.examples) : 0 };
      }),
    )
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const taken = [] as Claim[];
  const doubtful = new Set<string>();
  const isFree = (claim: Claim): boolean => !taken.some((one) => clash(one, claim));
  for (const claim of claims) {
    const isRival = (other: Claim): boolean =>
      other.score === claim.score &&
      (other.name !== claim.name || other.value !== claim.value) &&
      clash(other, claim) &&
      isFree(other);
    if (!isFree(claim) || doubtful.has(claim.name)) continue;
    if (claims.some(isRival)) doubtful.add(claim.name);
    else taken.push(claim);
  }
  const isFound = ({ name }: Pattern): boolean => doubtful.has(name) || taken.some((one) => one.name === name);
  const isEnough =
    shareOf(
      patterns.filter(({ isInEveryRow }) => isInEveryRow),
      isFound,
    ) >= leastShare;
  return isEnough && taken.length >= 2 ? new Map(taken.map(({ name, node }) => [name, node])) : undefined;
}
