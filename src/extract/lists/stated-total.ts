import { FOUND_WORD, INEXACT_WORD, RESULTS_WORD } from '../../model/words/vocabulary.ts';
import type { DomNode } from '../formats/dom.ts';
import { type PageText, type Piece, SURROUNDINGS } from '../page-text.ts';

const REACH = 25;
const COUNT = String.raw`(\d{1,3}(?:\.\d{3})+|\d+)`;
const RANGE = new RegExp(
  String.raw`(?<![\d.])(\d+) ?(?:[-–—]|\p{L}{1,3}) ?(\d+) ?(?:/|\p{L}{1,6}) ?${COUNT}(?![\d+])`,
  'gu',
);
const COUNTED = new RegExp(
  String.raw`(?<![\d.,])${COUNT} ?(?:${RESULTS_WORD.source}|\p{L}+ (?:\p{L}+ )?(?:${FOUND_WORD.source}))(?!\p{L})(?! ?(?:per|/|pro|par|por|a) )`,
  'giu',
);

/** The size of the whole list, where the page says it beside the list: "1–20 of 233", "233 results". */
export function statedTotal(text: PageText, items: DomNode[]): number | undefined {
  const [first, last] = [items[0], items.at(-1)];
  if (!first || !last) return undefined;
  const before = text.pieces.filter(({ node }) => node.order < first.order).slice(-REACH);
  const after = text.pieces.filter(({ node }) => node.order > last.end).slice(0, REACH);
  const isFilter = (node: DomNode): boolean =>
    /^(?:a|button|label|select|aside|li)$/.test(node.nodeName) && !node.contains(first);
  const around = [...before, ...after].filter(({ node }) => !node.closest(isFilter));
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
  const counts = [...main.matchAll(COUNTED)]
    .filter(({ index }) => !INEXACT_WORD.test(main.slice(Math.max(0, index - 12), index)))
    .map(([, total]) => whole(total))
    .filter((total) => total >= items.length);
  return new Set(counts).size === 1 ? counts[0] : undefined;
}

/** Whether the page says that it is not the last: "Page 1 of 5". */
export function statesLaterPages({ pieces }: PageText): boolean {
  const [, page, pages] =
    /\b(?:page|seite|p[aá]gina|sida|side|strona) (\d+) ?(?:\/|\p{L}{1,4}) ?(\d+)/u.exec(
      pieces.map(({ text }) => text).join(' '),
    ) ?? [];
  return Number(page) < Number(pages);
}

/** The letter that a page shows, where its list is cut up by an index of letters and the address named none. */
export function shownLetter({ pieces }: PageText, askedFor: string): string | undefined {
  if (/[=/]\p{L}\/?(?:$|[&#])/u.test(askedFor)) return undefined;
  const letters = pieces.filter(({ text }) => /^\p{L}$/u.test(text));
  const row = letters.filter(({ text }, index) => index === 0 || text > (letters[index - 1]?.text ?? ''));
  const isCurrent = ({ node }: Piece): boolean =>
    !node.closest(({ nodeName }) => nodeName === 'a') ||
    node.parentNode?.classes.some((name) => /active|current|selected/.test(name)) === true;
  const current = row.filter(isCurrent);
  return row.length >= 5 && row.length === letters.length && current.length === 1 && current[0] === row[0]
    ? current[0]?.text.toUpperCase()
    : undefined;
}
