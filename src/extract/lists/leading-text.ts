// Bare text between two elements may end one record, begin the next, or both. Taken for the wrong one, it shifts a whole column.

import { median } from '../../model/statistics.ts';
import { type DomNode, ELEMENT, isShownText } from '../formats/dom.ts';
import { shareOf } from './fields/value-types.ts';
import { runsFrom } from './siblings.ts';

const LEAST_ALIKE = 0.8;

/** By the source's line ends, which follow its template even where they are not shown. */
const linesOf = (node: DomNode | null | undefined): string[] =>
  node && isShownText(node) ? (node.nodeValue as string).split('\n') : [];
const saysAnything = (line = ''): boolean => /[\p{L}\p{N}]/u.test(line);
const countIn = (lines: string[]): number => lines.filter(saysAnything).length;

const patternOf = (lines: string[]): string =>
  lines
    .join('')
    .replace(/\s/g, '')
    .replace(/[\p{L}\p{M}]+/gu, 'a')
    .replace(/\p{N}+/gu, '0');

const wordsOf = (lines: string[]): string[] => lines.join(' ').trim().split(/\s+/);
const capitalsOf = (words: string[]): string =>
  words
    .slice(0, 4)
    .map((word) => Number(/^\p{Lu}/u.test(word)))
    .join('');

/** Any plain words have one pattern, a title's too. They must begin as the others do, or where those vary, be written like some. */
function isLike(own: string[], others: string[][]): boolean {
  const pattern = patternOf(own);
  const fellows = others.filter((lines) => patternOf(lines) === pattern).map(wordsOf);
  if (pattern !== 'a') return fellows.length > 0;
  const words = wordsOf(own);
  const beginnings = new Set(fellows.map(([first]) => first));
  return (
    beginnings.has(words[0]) || (beginnings.size > 1 && fellows.some((one) => capitalsOf(one) === capitalsOf(words)))
  );
}

/** The ends of a list tell: what the last record lacks after it, the first has before it. */
function byEnds(starts: DomNode[], between: string[][]): number {
  const first = linesOf(starts[0]?.previousSibling);
  // What goes on in an element's own line belongs to it.
  const isBegun = shareOf(between, (lines) => lines.length > 1 && saysAnything(lines[0])) > 0.5;
  const tail = countIn(linesOf(runsFrom(starts.slice(-3)).at(-1)?.at(-1)));
  const lacking = median(between.map(countIn)) - Math.max(tail, Number(isBegun));
  const from = lacking > 0 ? first.findLastIndex((_, at) => countIn(first.slice(at)) === lacking) : -1;
  return from < 0 ? 0 : first.length - from;
}

/** How many lines of the text before each of some elements belong to that element's record. */
export function countLinesBefore(all: DomNode[]): number {
  const usual = all[all.length >> 1];
  if (usual?.nodeType !== ELEMENT || !all.slice(1, 9).some(({ previousSibling }) => linesOf(previousSibling).length))
    return 0;
  const starts = all.filter(({ parentNode }) => parentNode === usual.parentNode);
  const between = starts.slice(1).map(({ previousSibling }) => linesOf(previousSibling));
  const areMost = (test: (lines: string[]) => boolean): boolean => shareOf(between, test) >= LEAST_ALIKE;
  if (starts.length < 3 || !areMost((lines) => countIn(lines) > 0)) return 0;
  // Otherwise what stands before the first is the list's title.
  const fitsFirst = (count: number): boolean =>
    isLike(
      linesOf(starts[0]?.previousSibling).slice(-count),
      between.map((lines) => lines.slice(-count)),
    );
  const count = byEnds(starts, between);
  if (count > 0 && fitsFirst(count)) return count;
  const standWithinLines = areMost((lines) => lines.length > 1 && saysAnything(lines.at(-1)));
  return Number(
    standWithinLines && (fitsFirst(1) || usual.closest(({ nodeName }) => nodeName === 'pre') !== undefined),
  );
}
