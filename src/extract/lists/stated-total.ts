import { FOUND_WORD, INEXACT_WORD, RESULTS_WORD } from '../../model/words/vocabulary.ts';
import type { DomNode } from '../formats/dom.ts';
import { isHeading, within } from '../formats/dom.ts';
import { type PageText, type Piece, SURROUNDINGS } from '../page-text.ts';

const REACH = 25;
/** "4 of 5" is as likely a rating. */
const LEAST_SHOWN = 6;
const COUNT = String.raw`(\d{1,3}(?:\.\d{3})+|\d+)`;
/** A short word between two numbers. Only scripts that have no spaces go without them, or a hash would pass. */
const word = (most: number): string => String.raw`(?: \p{L}{1,${most}} | ?\p{Lo}{1,${most}} ?)`;
export const RANGE = new RegExp(
  String.raw`(?<![\d.a-z])(\d+)(?: ?[-–—] ?|${word(3)})(\d+)(?: ?/ ?|${word(6)})${COUNT}(?![\d+])`,
  'gu',
);
export const COUNTED = new RegExp(
  String.raw`(?<![\d.,])${COUNT} ?(?:${RESULTS_WORD.source}|\p{L}+ (?:\p{L}+ )?(?:${FOUND_WORD.source}))(?!\p{L})(?! ?(?:per|/|pro|par|por|a) )`,
  'giu',
);

const SHOWN_OF =
  /(?<![\d.,–-] ?)(\d+) (?:(?:\p{L}{1,3}|\/) |[^\d.!?]{1,60} out of )(\d{1,3}(?:\.\d{3})+|\d+)(?![\d+%]|[.,]\d| ?(?:per|\p{Sc}))/gu;

/** What follows a heading counts another list. */
function piecesAround(text: PageText, items: DomNode[]): Piece[] {
  const after = text.piecesAfter(items.at(-1) as DomNode, REACH);
  const heading = after.findIndex(({ node }) => node.closest(isHeading));
  return [...text.piecesBefore(items[0] as DomNode, REACH), ...(heading < 0 ? after : after.slice(0, heading + 1))];
}

/** The size that a grid or a feed declares for those who cannot see how far it scrolls. */
export function declaredSize(items: DomNode[]): number | undefined {
  const [first] = items as [DomNode];
  const grid = first.closest(({ attribs }) => 'aria-rowcount' in attribs);
  const isHeader = ({ children }: DomNode): boolean =>
    children.some(
      ({ nodeName, attribs }) => attribs.role === 'columnheader' || (nodeName === 'th' && attribs.scope !== 'row'),
    );
  const above = grid ? within(grid.dom, grid).filter((node) => node.order < first.order && isHeader(node)) : [];
  // The header of pinned columns is drawn apart, under the same index.
  const indexOf = (node: DomNode): unknown =>
    node.closest(({ attribs }) => 'aria-rowindex' in attribs)?.attribs['aria-rowindex'] ?? node;
  const headers = new Set(above.map(indexOf)).size;
  const size = grid ? Number(grid.attribs['aria-rowcount']) - headers : Number(first.attribs['aria-setsize']);
  // Some grids leave their header out of the count, and some count a row for new entries.
  return size > items.length + 1 ? size : undefined;
}

/** The size of the whole list, where the page says it beside the list: "1–20 of 233", "233 results". */
export function statedTotal(text: PageText, items: DomNode[]): number | undefined {
  return items.length > 0 ? (totalInWords(text, items) ?? declaredSize(items)) : undefined;
}

function totalInWords(text: PageText, items: DomNode[]): number | undefined {
  const [first] = items as [DomNode];
  const isFilter = (node: DomNode): boolean =>
    /^(?:a|button|label|select|aside|li)$/.test(node.nodeName) && !node.contains(first);
  // A count in the page's main part is not that of a list beside it.
  const isOfOther = (node: DomNode): boolean =>
    text.prominenceOf(first) <= SURROUNDINGS && text.prominenceOf(node) > SURROUNDINGS;
  const around = piecesAround(text, items).filter(({ node }) => !node.closest(isFilter) && !isOfOther(node));
  const whole = (digits = ''): number => Number(digits.replaceAll('.', ''));
  for (const [, from, to, total] of around
    .map((piece) => piece.text)
    .join(' ')
    .matchAll(RANGE)) {
    if (whole(to) - whole(from) + 1 >= items.length && whole(from) >= 1 && whole(total) >= whole(to))
      return whole(total);
  }
  const main = around
    .filter(({ node }) => text.prominenceOf(node) > SURROUNDINGS)
    .map((piece) => piece.text)
    .join(' ');
  const [, , ofAll] =
    [...main.matchAll(SHOWN_OF)].find(
      ([all, shown, total]) =>
        whole(shown) === items.length && whole(total) > items.length && !/ (?:to|or|and|bis|à) /.test(all),
    ) ?? [];
  if (ofAll && items.length >= LEAST_SHOWN) return whole(ofAll);
  const counts = [...main.matchAll(COUNTED)]
    .filter(({ index }) => !INEXACT_WORD.test(main.slice(Math.max(0, index - 12), index)))
    .map(([, total]) => whole(total))
    .filter((total) => total >= items.length);
  return new Set(counts).size === 1 ? counts[0] : undefined;
}

/** The number of pages, where a page says beside its list that it is not the last: "Page 1 of 5". */
export function statedPages(text: PageText, items: DomNode[]): number | undefined {
  const words = (items.length > 0 ? piecesAround(text, items) : text.pieces).map((piece) => piece.text).join(' ');
  const [, page, pages] =
    /\b(?:page|seite|p[aá]gina|sida|side|strona) (\d+) ?(?:\/|\p{L}{1,4}) ?(\d+)/u.exec(words) ?? [];
  return Number(page) < Number(pages) ? Number(pages) : undefined;
}
