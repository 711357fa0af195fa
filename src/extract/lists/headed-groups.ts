// Records under headings: finding that an item is a group of them, and which heading each one stands under.

import { groupBy } from '../../model/groups.ts';
import { isLetterLabel } from '../../model/names.ts';
import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { type DomNode, fold, isHeading, readText } from '../formats/dom.ts';
import type { PageText, Piece } from '../page-text.ts';
import type { DomList } from './dom-list.ts';
import { linkIn, outermost, shapeOf } from './likeness.ts';
import { runsFrom } from './siblings.ts';

const LONGEST_LABEL = 60;
const MOST_LABEL_PIECES = 3;
const DEEPEST_MEMBER = 4;
const SAMPLE = 200;
const NO_MEMBER = /^(?:t[dh]|thead|tbody|option|label|h[1-6]|br|d[dt]|span|b|i|em|strong|code|[uo]l|table)$/;

const distinctShare = (texts: string[]): number => new Set(texts).size / (texts.length || 1);

const areLetters = (labels: Piece[]): boolean => labels.length > 0 && labels.every(({ text }) => isLetterLabel(text));

/** Within the groups, the elements that stand at one path of tags, the shallowest first. */
function kindsIn(text: PageText, groups: DomNode[][]): DomNode[][] {
  const kinds: DomNode[][] = [];
  let level = groups.flat().map((node) => ({ node, path: node.nodeName }));
  for (let depth = 0; depth < DEEPEST_MEMBER && level.length > 0; depth++) {
    level = level.flatMap(({ node, path }) =>
      node.children
        .filter((child) => text.countIn(child) > 0)
        .map((child) => ({ node: child, path: `${path}/${child.nodeName}` })),
    );
    for (const same of groupBy(level, ({ path }) => path).values()) kinds.push(same.map(({ node }) => node));
  }
  return kinds;
}

/** Whether elements are built alike and say different things, as a card's tags or labelled facts do not. */
function areDistinctFellows(text: PageText, sample: DomNode[]): boolean {
  const longest = sample.map(
    (member) => text.piecesIn(member).toSorted((a, b) => b.text.length - a.text.length)[0]?.text ?? '',
  );
  // One may hold much more than the next, such as its replies.
  const alike = sample.filter((member, at) => {
    const [small, large] = [shapeOf(member), shapeOf(sample[at - 1] ?? member)].sort((a, b) => a.size - b.size) as [
      Set<string>,
      Set<string>,
    ];
    return [...small].filter((path) => large.has(path)).length >= small.size * 0.6;
  });
  return distinctShare(longest) >= 0.7 && alike.length >= sample.length * 0.7;
}

/** Whether the members of some items stand as records, and are not the parts of a card. `labels` is the rest of the items' text. */
function areRecords(text: PageText, items: DomNode[], members: DomNode[], labels: Piece[]): boolean {
  const sample = members.slice(0, SAMPLE);
  if (!areDistinctFellows(text, sample)) return false;
  // The parts of a card are as many in each.
  const sizes = new Set(
    [...groupBy(members, ({ parentNode }) => `${parentNode?.order}`).values()].map(({ length }) => length),
  );
  const isMany = members.length >= items.length * (sizes.size > 1 ? 3 : 8);
  const areBareLists = labels.length === 0 && items.every(({ nodeName }) => /^[uo]l$/.test(nodeName));
  if (areLetters(labels) || (areBareLists && isMany)) return true;
  const hasOwnLinks = new Set(sample.flatMap((member) => linkIn(member) ?? [])).size >= sample.length * 0.8;
  const isRich = sample.filter((member) => text.countIn(member) >= 3).length >= sample.length * 0.8;
  // A heading that links to a page of its own names a thing, and what follows it is likely about that.
  const namesAThing = labels.some(({ node }) => linkIn(node.closest(({ nodeName }) => nodeName === 'a') ?? node));
  if (sample[0]?.nodeName === 'p')
    return isMany && hasOwnLinks && !namesAThing && sample.every((one) => one.firstChild === one.children[0]);
  const signs = [isMany, hasOwnLinks, isRich].filter(Boolean).length;
  return signs >= (namesAThing ? 3 : 2);
}

/** The records within a list's items, if each of those is only a heading over some. */
export function membersOfGroups(text: PageText, list: Pick<DomList, 'items' | 'siblings'>): DomNode[] | undefined {
  const groups = list.siblings ? runsFrom(list.items) : list.items.map((item) => [item]);
  const pieces = groups.flat().flatMap((node) => text.piecesIn(node));
  if (pieces.length < groups.length * 3 || (list.items[0]?.nodeName === 'tr' && !list.siblings)) return undefined;
  return kindsIn(text, groups).find((members) => {
    if (members.length < groups.length * 2 || NO_MEMBER.test((members[0] as DomNode).nodeName)) return false;
    const held = new Set(members.flatMap((member) => text.piecesIn(member)));
    const labels = pieces.filter((piece) => !held.has(piece));
    const isBrief =
      labels.length <= groups.length * MOST_LABEL_PIECES && labels.every((one) => one.text.length <= LONGEST_LABEL);
    return isBrief && held.size >= labels.length * 2 && areRecords(text, list.items, members, labels);
  });
}

/** The elements that head the groups of a list, one before each; none if it has no groups. */
export function headingsOver(text: PageText, all: DomNode[]): DomNode[] {
  const items = outermost(all);
  const gaps = items
    .slice(1)
    .map((item, at) => text.piecesBetween(items[at] as DomNode, item))
    .filter(({ length }) => length > 0);
  if (gaps.length === 0) return [];

  const reach = Math.max(...gaps.slice(0, SAMPLE).map(({ length }) => length)) + MOST_LABEL_PIECES;
  const labelOf = ({ node }: Piece): DomNode =>
    node.closest(
      (one) =>
        isHeading(one) ||
        (/^(?:caption|summary|legend|t[dh])$/.test(one.nodeName) && text.countIn(one) <= MOST_LABEL_PIECES),
    ) ?? (node.parentNode as DomNode);
  const kindOf = (node: DomNode): string =>
    `${node.nodeName} ${node.attribs.colspan ? 'wide' : ''} ${node.classes.find((name) => !STATE_CLASS.test(name) && !/collapsed|\d/.test(name))}`;
  const places = [text.piecesBefore(items[0] as DomNode, reach), ...gaps].map(
    (gap) =>
      new Map(
        gap
          .map(labelOf)
          .filter((node) => text.countIn(node) <= MOST_LABEL_PIECES && /[\p{L}\p{N}#]/u.test(readText(text.dom, node)))
          .map((node) => [kindOf(node), node]),
      ),
  );
  const kinds = [...(places[0]?.keys() ?? [])]
    .map((kind) => places.flatMap((place) => place.get(kind) ?? []))
    .filter((nodes) => nodes.length >= Math.max(2, places.length * 0.6))
    .filter((nodes) => distinctShare(nodes.map((node) => readText(text.dom, node))) > 0.8);
  return kinds.findLast(([node]) => isHeading(node as DomNode)) ?? kinds[0] ?? [];
}

/** The text of the last heading before each row. Both must be in document order. */
export function labelsAbove(rows: DomNode[], headings: DomNode[]): (string | undefined)[] {
  let [at, label]: [number, string | undefined] = [0, undefined];
  return rows.map((row, index) => {
    for (let heading = headings[at]; heading && heading.order < row.order; heading = headings[++at])
      if (!rows[index - 1]?.contains(heading)) label = fold(readText(heading.dom, heading));
    return label;
  });
}
