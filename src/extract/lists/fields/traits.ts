// Tells apart the parts of a record that have the same tag and class, so that a missing one does not shift the rest.

import { groupBy } from '../../../model/groups.ts';
import { type DomNode, fold, isBlock, isHeading, isShownText, TEXT, within } from '../../formats/dom.ts';
import { normalized, rawText } from '../../selectors/node-values.ts';
import { isForScreenReaders, seenText } from '../../selectors/shown-values.ts';
import { quoted } from '../../selectors/xpath.ts';
import { linkFormOf } from '../likeness.ts';
import { classTest, isMeaningful, tagOf } from '../list-xpath.ts';
import { shareOf, valueTypeOf } from './value-types.ts';

/** An XPath predicate, the same test on a node, and the page's label for what passes it. */
export interface Trait {
  test: string;
  holds(node: DomNode): boolean;
  label?: string;
}

/** The elements of one tag and class, by parent. */
export type Twins = DomNode[][];
type Finder = (node: DomNode) => Trait | undefined;

const LONGEST_BADGE = 25;
const MOST_LABELS = 30;
const LONGEST_FACT = 120;
const LABEL = /^[^\d:：]{1,30}[:：](?!\/)/;

const piecesIn = (node: DomNode): DomNode[] => within(node.dom, node).filter(isShownText);
const variesInNumber = (twins: Twins): boolean => new Set(twins.map(({ length }) => length)).size > 1;
const areSeveral = (twins: Twins): boolean => twins.some(({ length }) => length > 1);

export function linkOf(node: DomNode): DomNode | undefined {
  const links = [node, ...within(node.dom, node)].filter(({ nodeName }) => nodeName === 'a');
  return links.length === 1 ? links[0] : undefined;
}

export const beginningWith = (text: string, label?: string): Trait => ({
  test: `starts-with(normalize-space(), ${quoted(text)})`,
  holds: (node) => normalized(node).startsWith(text),
  label,
});

const saying = (text: string): Trait => ({
  test: `normalize-space() = ${quoted(text)}`,
  holds: (node) => normalized(node) === text,
});

/** The share of these nodes that has each key. Undefined keys and those that only one has are left out. */
function recurring(nodes: DomNode[], keyOf: (node: DomNode) => string | undefined): Map<string | undefined, number> {
  const groups = [...groupBy(nodes, keyOf)].filter(([key, { length }]) => key !== undefined && length > 1);
  return new Map(groups.map(([key, { length }]) => [key, length / nodes.length]));
}

const sumOf = (shares: Map<unknown, number>): number => [...shares.values()].reduce((sum, share) => sum + share, 0);

function isLabel(node: DomNode): boolean {
  const text = node.end - node.order < 12 ? normalized(node) : '';
  return node.nodeName === 'dt' || (/^[^\d]{1,32}[:：]\s?$/.test(text) && /\p{L}/u.test(text));
}

function nearestLabel(node: DomNode): DomNode | undefined {
  let before = node.previousSibling;
  for (let steps = 0; before && !isLabel(before); before = before.previousSibling) if (++steps > 60) return undefined;
  return before ?? undefined;
}

/** A value that follows its label: a `dd`, a cell after a `th`, or what goes on in the label's line. */
export function afterLabel(node: DomNode): Trait | undefined {
  const label = isLabel(node) ? undefined : nearestLabel(node);
  if (!label || (label.nodeName === 'dt' && node.nodeName !== 'dd')) return undefined;
  const between = node.dom.nodes.slice(label.end + 1, node.order);
  const isNext = !between.some((one) => /\S/.test(one.nodeValue ?? ''));
  if (node.nodeName !== 'dd' && !isNext && [...between, node].some(isBlock)) return undefined;
  const text = normalized(label);
  const axis =
    label.nodeName === 'dt'
      ? 'dt'
      : `node()[ends-with(normalize-space(), ${quoted(/[:：]\s?$/.exec(text)?.[0] ?? ':')})]`;
  return {
    test: `preceding-sibling::${axis}[1][normalize-space() = ${quoted(text)}]`,
    holds: (one) => normalized(nearestLabel(one) ?? one) === text && nearestLabel(one) !== undefined,
    label: text,
  };
}

/** Where each record has one term of its own, or one that is a link, that is its title and no label. */
function byLabelBefore(twins: Twins): Finder | undefined {
  const labelOf = (node: DomNode): string | undefined => afterLabel(node)?.label;
  const termsOf = (some: DomNode[]): DomNode[] => [...new Set(some.flatMap((node) => nearestLabel(node) ?? []))];
  if (shareOf(twins.map(termsOf), ([term, other]) => term && !other && linkOf(term)) > 0.5) return undefined;
  if (!areSeveral(twins)) return recurring(twins.flat(), labelOf).size > 1 ? afterLabel : undefined;
  const labels = twins.flatMap((some) => [...new Set(some.map(labelOf))]);
  const areTitles = twins.length > 2 && labels.length === twins.length && new Set(labels).size === twins.length;
  return areTitles ? undefined : afterLabel;
}

/** A run of text is known by the element before it. */
function afterElement(node: DomNode): Trait {
  const elementBefore = (one: DomNode): DomNode | undefined =>
    one.parentNode?.children.findLast(({ order }) => order < one.order);
  const before = elementBefore(node);
  return {
    test: before ? `preceding-sibling::*[1][self::${tagOf(before)}]` : 'not(preceding-sibling::*)',
    holds: (one) => elementBefore(one)?.nodeName === before?.nodeName,
  };
}

/** "Weight: 3 kg". A title may have a colon too, but not the same words before it in many records. */
function byOwnLabel(twins: Twins): Finder {
  const labelOf = (node: DomNode): string | undefined => {
    const pieces = node.nodeType === TEXT ? [node] : piecesIn(node);
    const isLinkedHeading = pieces[0]?.closest(isHeading) && pieces[0].closest(({ nodeName }) => nodeName === 'a');
    const isTitle = isLinkedHeading || node.closest((one) => isHeading(one) || one.nodeName === 'a');
    const hasOne = pieces.filter((piece) => LABEL.test(normalized(piece))).length <= 1 && pieces.length <= 24;
    const isFirst = /[:：]/.test(pieces[0]?.nodeValue ?? '') || /^\s*[:：]/.test(pieces[1]?.nodeValue ?? '');
    return isTitle || !hasOne || !isFirst || isLabel(node) ? undefined : LABEL.exec(normalized(node))?.[0];
  };
  const nodes = twins.flat();
  const shares = recurring(nodes, labelOf);
  const areFacts = shareOf(nodes, labelOf) >= 0.7;
  const isOwnElement = (node: DomNode): boolean => node.children.length > 0 && isLabel(piecesIn(node)[0] ?? node);
  return (node) => {
    const label = labelOf(node);
    const share = shares.get(label) ?? 0;
    const isCommon = share > 0 && (share * nodes.length >= twins.length * 0.3 || sumOf(shares) >= 0.7);
    const isTelling =
      isCommon || (isOwnElement(node) && normalized(node).length <= LONGEST_FACT && (share > 0 || areFacts));
    return label && isTelling && (areSeveral(twins) || (areFacts && share < 1))
      ? beginningWith(label, label)
      : undefined;
  };
}

/** Facts whose labels have no colon: "Rooms | 3", or "3 rooms". */
function byBareLabel(twins: Twins): Finder | undefined {
  const nodes = twins.flat();
  const leading = (node: DomNode): string | undefined => {
    const pieces = piecesIn(node);
    const text = pieces.length >= 2 && pieces.length <= 3 ? normalized(pieces[0] as DomNode) : '';
    const isLink = pieces[0]?.closest(({ nodeName }) => nodeName === 'a');
    return /^\p{L}[^\d]{1,29}$/u.test(text) && !isLink && normalized(node).startsWith(text) ? text : undefined;
  };
  const unit = (node: DomNode): string | undefined =>
    /^\d[\d.,]*k?\s*(\p{L}{2,}?)(?:e?s)?$/u.exec(fold(seenText(node)))?.[1];
  const fits = (keyOf: (node: DomNode) => string | undefined): boolean => {
    const shares = recurring(nodes, keyOf);
    const repeats = (some: DomNode[]): boolean => recurring(some, keyOf).size > 0;
    const areUsual = Math.max(...shares.values()) * nodes.length >= twins.length * 0.6;
    return sumOf(shares) >= 0.8 && shares.size <= MOST_LABELS && areUsual && !twins.some(repeats);
  };
  if (fits(leading))
    return (node) => (leading(node) ? beginningWith(leading(node) as string, leading(node)) : undefined);
  const containing = (word: string): Trait => ({
    test: `contains(., ${quoted(word)})`,
    holds: (one) => rawText(one).includes(word),
  });
  return fits(unit) ? (node) => (unit(node) ? containing(unit(node) as string) : undefined) : undefined;
}

/** Links such as "Edit" or "Minutes" say the same in each record and lead elsewhere in each. Tags do not. */
function byLinkText(twins: Twins): Finder {
  // The words for screen readers that may follow differ from one record to the next.
  const wordsIn = (node: DomNode): string => {
    const seen = within(node.dom, node).some(isForScreenReaders) ? seenText(node) : '';
    return seen && normalized(node).startsWith(seen) ? seen : normalized(node);
  };
  const isTag = (node: DomNode): boolean => /\btag\b/.test(linkOf(node)?.attribs.rel ?? '');
  const links = twins.flat().filter((node) => linkOf(node) && !isTag(node) && /^[^\d]{1,30}$/.test(wordsIn(node)));
  const areNamed = (same: DomNode[]): boolean => {
    const targets = same.map((node) => linkOf(node)?.attribs.href ?? '#');
    const isScripted = targets.every((href) => /^(?:#$|javascript:)/.test(href));
    // Every record may have the same link at its top and its bottom. What only some repeat is a value, such as "Closed".
    const isInEach = new Set(same.map(({ parentNode }) => parentNode)).size === twins.length;
    return (
      same.length >= Math.max(Math.min(3, Math.max(2, twins.length)), twins.length * 0.1) &&
      (isScripted || new Set(targets).size > (isInEach ? twins : same).length * 0.8)
    );
  };
  const traitOf = (text: string, same: DomNode[]): Trait =>
    same.every((node) => normalized(node) === text) ? saying(text) : beginningWith(text);
  const named = [...groupBy(links, wordsIn)].flatMap(([text, same]) => (areNamed(same) ? traitOf(text, same) : []));
  const none: Trait = {
    test: named.map(({ test }) => `not(${test})`).join(' and '),
    holds: (node) => !named.some(({ holds }) => holds(node)),
  };
  return (node) => named.find(({ holds }) => holds(node)) ?? (named.length > 0 ? none : undefined);
}

/** `meta author` beside `meta date`. A class for each value, as in `tag tag-red`, is no role. */
function bySecondClass(twins: Twins): Finder | undefined {
  const nodes = twins.flat();
  const isTelling = (name: string): boolean => {
    const own = nodes.filter(({ classes }) => classes.includes(name));
    const isSingle = new Set(own.map(({ parentNode }) => parentNode)).size === own.length;
    return isMeaningful(name) && isSingle && own.length > 1 && new Set(own.map(normalized)).size > 1;
  };
  const names = [...new Set(nodes.flatMap(({ classes }) => classes))].slice(0, 40).filter(isTelling);
  const nameOf = (node: DomNode): string | undefined => names.find((name) => node.classes.includes(name));
  const withClass = (name: string): Trait => ({
    test: classTest(name).slice(1, -1),
    holds: ({ classes }) => classes.includes(name),
  });
  return shareOf(nodes, nameOf) === 1 ? (node) => withClass(nameOf(node) as string) : undefined;
}

const formOf = (node: DomNode): string =>
  normalized(node)
    .replace(/\p{L}+(?: \p{L}+)*/gu, 'a')
    .replace(/\d+/g, '0')
    .slice(0, 8) + node.children.length;

/** The texts of parts that only some records have, before their usual ones: "Featured", "Sold out". */
function badgesIn(twins: Twins): string[] {
  const byLength = groupBy(twins, ({ length }) => length);
  const badges = twins.flatMap((group) => {
    const usual = byLength.get(group.length - 1) ?? [];
    if (usual.length < twins.length / 2 || group.length > 20) return [];
    const fit = (without: DomNode): number =>
      group.filter((one) => one !== without).filter((one, at) => formOf(one) === formOf(usual[0]?.[at] as DomNode))
        .length;
    const [extra] = group.toSorted((a, b) => fit(b) - fit(a));
    const isShift = extra && extra !== group.at(-1) && fit(extra) > fit(group.at(-1) as DomNode);
    return isShift && normalized(extra).length <= LONGEST_BADGE ? [normalized(extra)] : [];
  });
  return [...new Set(badges)].filter((text) => !LABEL.test(text) && valueTypeOf(text) === undefined).slice(0, 4);
}

/** Twins with nothing else to go by are told apart by being a badge or a price, or by being neither. */
function byContent(twins: Twins): (node: DomNode) => Trait[] {
  const sign = /\p{Sc}/u.exec(
    twins
      .flat()
      .map(rawText)
      .find((text) => valueTypeOf(text.trim()) === 'price') ?? '',
  )?.[0];
  const isPriced = (node: DomNode): boolean => sign !== undefined && rawText(node).includes(sign);
  const hasPrices = shareOf(twins, (some) => some.some(isPriced)) > 0.5 && !twins.flat().every(isPriced);
  const traits = [
    ...badgesIn(twins).map(saying),
    ...(hasPrices && twins.flat().every(({ children }) => children.length === 0)
      ? [{ test: `contains(., '${sign}')`, holds: isPriced }]
      : []),
  ];
  return (node) => {
    const own = traits.find(({ holds }) => holds(node));
    return own ? [own] : traits.map(({ test, holds }) => ({ test: `not(${test})`, holds: (one) => !holds(one) }));
  };
}

/** The traits by which each of these nodes is known among its twins. */
export function traitFinder(twins: Twins): (node: DomNode) => Trait[] {
  const isText = twins[0]?.[0]?.nodeType === TEXT;
  const areElements = areSeveral(twins) && !isText;
  const finders = [
    byOwnLabel(twins),
    byLabelBefore(twins),
    isText && areSeveral(twins) && afterElement,
    areElements && variesInNumber(twins) && bySecondClass(twins),
    areElements && byBareLabel(twins),
    areElements && byLinkText(twins),
  ];
  const forms = new Set(areElements ? twins.flat().map((node) => linkOf(node) && linkFormOf(node)) : []);
  const areLikeLinks = forms.size === 1 && !forms.has(undefined);
  const last = areElements && !areLikeLinks ? byContent(twins) : () => [];
  return (node) => {
    const trait = finders.reduce(
      (found: Trait | undefined, find) => found ?? (find ? find(node) : undefined),
      undefined,
    );
    return trait ? [trait] : last(node);
  };
}
