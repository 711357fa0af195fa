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

/** Any plain words have one pattern, a title's too. They are alike only if they begin alike. */
function likenessOf(lines: string[]): string {
  const pattern = patternOf(lines);
  return pattern === 'a' ? `a ${lines.join(' ').trim().split(/\s/, 1)[0]}` : pattern;
}

/** The ends of a list tell: what the last record lacks after it, the first has before it. */
function byEnds(first: string[], between: string[][], tail: number): number {
  // What goes on in an element's own line belongs to it.
  const isBegun = shareOf(between, (lines) => lines.length > 1 && saysAnything(lines[0])) > 0.5;
  const lacking = median(between.map(countIn)) - Math.max(tail, Number(isBegun));
  const from = lacking > 0 ? first.findLastIndex((_, at) => countIn(first.slice(at)) === lacking) : -1;
  return from < 0 ? 0 : first.length - from;
}

interface Lead {
  /** How many lines of the text before each element belong to that element's record. */
  lines: number;
  /** The page would look the same with a title above the list, and a last record that lacks its text. */
  isGuess?: boolean;
}

export function leadOf(all: DomNode[]): Lead {
  const usual = all[all.length >> 1];
  if (usual?.nodeType !== ELEMENT || !all.slice(1, 9).some(({ previousSibling }) => linesOf(previousSibling).length))
    return { lines: 0 };
  const starts = all.filter(({ parentNode }) => parentNode === usual.parentNode);
  const [first = [], ...between] = starts.map(({ previousSibling }) => linesOf(previousSibling));
  const areMost = (test: (lines: string[]) => boolean): boolean => shareOf(between, test) >= LEAST_ALIKE;
  if (starts.length < 3 || !areMost((lines) => countIn(lines) > 0)) return { lines: 0 };
  const likenesses = (count: number): string[] => between.map((lines) => likenessOf(lines.slice(-count)));
  const fitsFirst = (count: number): boolean => likenesses(count).includes(likenessOf(first.slice(-count)));
  const tail = countIn(linesOf(runsFrom(starts.slice(-3)).at(-1)?.at(-1)));
  const count = byEnds(first, between, tail);
  if (count > 0 && fitsFirst(count)) return { lines: count };
  const standWithinLines = areMost((lines) => lines.length > 1 && saysAnything(lines.at(-1)));
  if (standWithinLines && (fitsFirst(1) || usual.closest(({ nodeName }) => nodeName === 'pre'))) return { lines: 1 };
  const lines = count || Number(standWithinLines && saysAnything(first.at(-1)));
  // Where the others have one form that it lacks, what stands before the first is the list's title.
  if (lines === 0 || new Set(likenesses(lines)).size === 1) return { lines: 0 };
  // Prose under headings has any number of lines, so a short last part says nothing.
  const isGuess = tail === 0 || areMost((one) => patternOf(one.slice(-lines)) === 'a');
  return { lines: isGuess ? lines : 0, isGuess };
}
