// Where a page goes on with other rows after its list: results nearby, a grid of suggestions, or a note that is built like a row.

import { type DomNode, isHeading } from '../formats/dom.ts';
import { linkIn, outermost } from '../lists/likeness.ts';
import { statedTotal } from '../lists/stated-total.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';

/** In runs of text. */
const REACH = 12;
const LONGEST_LINE = 120;

/** The places at which a page's rows break off, and what the page counts above them. */
export interface Breaks {
  /** How many rows follow each break. */
  rowsAfter: number[];
  /** The whole numbers in the lines above the rows. */
  counts: number[];
  /** The count that the page gives in so many words, were the list to end at the first break. */
  total?: number;
  /** What the page says at the first break: between the rows, or in a row that is only a note. */
  words?: string;
  /** Those words are a heading. */
  isHeaded: boolean;
  /** The rows after the first break stand in another element. */
  isMoved: boolean;
  /** The rows before it are headed in the same way, so a count above them may be only theirs. */
  isSection: boolean;
}

export function breaksIn(text: PageText, items: DomNode[]): Breaks | undefined {
  const [first] = items;
  if (!first || outermost(items).length < items.length) return undefined;
  const linked = items.findIndex((item) => !linkIn(item));
  const places = items.flatMap((item, at) => {
    const before = items[at - 1];
    const isApart = before && (item.parentNode !== before.parentNode || text.countBetween(before, item) > 0);
    return isApart || (at === linked && at > 0) ? at : [];
  });
  const [at] = places;
  const last = at === undefined ? undefined : items[at - 1];
  const next = at === undefined ? undefined : items[at];
  const gap = last && next ? text.piecesBetween(last, next) : [];
  // A record may lack its link, but a note lacks most of what the records have too.
  const isNote = (row: DomNode): boolean =>
    !linkIn(row) && items.slice(0, at).every((item) => text.countIn(item) >= 2 * text.countIn(row));
  const said = next && isNote(next) ? [...gap, ...text.piecesIn(next)] : gap;
  const heading = gap.find(({ node }) => node.closest(isHeading));
  const pathOf = (node: DomNode | null | undefined): string =>
    node ? `${pathOf(node.parentNode)}/${node.nodeName}` : '';
  const holderOf = (node: DomNode): string => pathOf(node.closest(isHeading) ?? node.parentNode);
  const lines = text
    .piecesBefore(first, REACH)
    .filter(({ node, text: words }) => words.length <= LONGEST_LINE && text.prominenceOf(node) > SURROUNDINGS);
  return {
    rowsAfter: places.map((place) => items.length - place),
    counts: lines.flatMap(({ text: words }) =>
      (words.match(/(?<![\d.,:/-])\d{1,3}(?:\.?\d{3})*(?![\d:/%-]|[.,]\d)/g) ?? []).map((one) =>
        Number(one.replaceAll('.', '')),
      ),
    ),
    total: statedTotal(text, items.slice(0, at ?? 0)),
    words: (heading ?? said[0])?.node.nodeValue?.trim(),
    isHeaded: heading !== undefined,
    isMoved: last?.parentNode !== next?.parentNode,
    isSection: gap.some((one) => lines.some(({ node }) => holderOf(node) === holderOf(one.node))),
  };
}
