import type { DomNode } from './dom.ts';
import { type PageText, SURROUNDINGS } from './page-text.ts';
import { RESULTS_WORD } from './vocabulary.ts';

const REACH = 25;
const COUNT = String.raw`(\d{1,3}(?:\.\d{3})+|\d+)`;
const RANGE = new RegExp(
  String.raw`(?<![\d.])(\d+) ?(?:[-–—]|\p{L}{1,3}) ?(\d+) ?(?:/|\p{L}{1,6}) ?${COUNT}(?![\d+])`,
  'gu',
);
const COUNTED = new RegExp(
  String.raw`(?<![\d.,])${COUNT} ?(?:${RESULTS_WORD.source})(?!\p{L})(?! ?(?:per|/|pro|par|por|a) )`,
  'giu',
);
const INEXACT =
  /(?:about|around|over|than|up to|approx\S*|ca\.|etwa|über|environ|plus de|más de|top|last|first|show|load|next|[~>]) ?$/;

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
    if (whole(to) - whole(from) + 1 === items.length && whole(total) >= whole(to)) return whole(total);
  }
  const main = around
    .filter(({ node }) => text.prominenceOf(node) > SURROUNDINGS)
    .map((piece) => piece.text)
    .join(' ');
  const counts = [...main.matchAll(COUNTED)]
    .filter(({ index }) => !INEXACT.test(main.slice(Math.max(0, index - 12), index)))
    .map(([, total]) => whole(total))
    .filter((total) => total >= items.length);
  return new Set(counts).size === 1 ? counts[0] : undefined;
}
