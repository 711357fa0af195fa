// A pattern that cuts a value out of a longer text, from one example and the texts of the other rows.

import { escapedForRegExp } from '../../model/names.ts';
import { most } from '../../model/statistics.ts';

const TOKEN = /\d(?:[\d.,]*\d)?|[\p{L}\p{M}]+|\s+|./gsu;
const SEPARATOR = String.raw`[|·•–—;,/()[\]:\n]| - `;

const tokensOf = (text: string): string[] => text.match(TOKEN) ?? [];
const literal = (text: string): string => escapedForRegExp(text).replace(/\s+/g, '\\s*');
const isWord = (token = ''): boolean => /^\p{L}/u.test(token);

/** What other values of the same kind have in common with this one: its numbers, words and signs in their order. */
function formOf(value: string): string {
  const forms = tokensOf(value).map((token) =>
    /^\d/.test(token) ? '\\d(?:[\\d.,]*\\d)?' : isWord(token) ? '\\p{L}+' : literal(token),
  );
  return forms.join('');
}

/** The label next to a value: the nearest word with the signs between. A plural's ending may be missing in other rows. */
function labelsIn(tokens: string[], isBefore: boolean): string[] {
  const near = (isBefore ? tokens.toReversed() : tokens).slice(0, 4);
  const at = near.findIndex((token) => /^[\p{L}\d]/u.test(token));
  if (!isWord(near[at])) return [];
  const label = (isBefore ? near.slice(0, at + 1).toReversed() : near.slice(0, at + 1)).join('');
  return [label, ...(isBefore || (near[at]?.length ?? 0) < 4 ? [] : [label.slice(0, -1)])].map(literal);
}

/** Patterns for where a value begins and ends by the separators around it, or by the text's own ends. */
function edgesOf(before: string, after: string): { place?: string; last?: string; stop?: string } {
  const patternOf = (mark: string): string => (mark === '\n' ? '\\n' : escapedForRegExp(mark).replace(/\s/g, '\\s'));
  const opening = new RegExp(`(${SEPARATOR}) ?$`, 'u').exec(before)?.[1];
  const closing = new RegExp(`^ ??(${SEPARATOR})`, 'u').exec(after)?.[1];
  const passed = opening && `^(?:[^]*?${patternOf(opening)}){${before.split(opening).length - 1}}\\s*`;
  const isLast = after.trim() === '';
  return {
    place: before.trim() === '' ? '^\\s*' : passed,
    last: isLast && opening ? `^[^]*${patternOf(opening)}\\s*` : undefined,
    stop: isLast ? '\\s*$' : closing && `\\s*(?:${patternOf(closing)}|$)`,
  };
}

/** Patterns for a value between two texts, in groups. Those that rest on a label come first, since a missing value then shifts nothing. */
function patternsFor(before: string, value: string, after: string): string[][] {
  const starts = labelsIn(tokensOf(before), true);
  const ends = labelsIn(tokensOf(after), false);
  const { place, last, stop } = edgesOf(before, after);
  const form = `(${formOf(value)})`;
  const free = '(.+?)';
  const alone = `(?<![\\p{L}\\d.,])${form}`;
  const between = (lefts: (string | undefined)[], rights: (string | undefined)[]): string[] =>
    lefts.flatMap((left) => rights.flatMap((right) => (left && right ? left + free + right : [])));
  const labelled = [...starts.map((start) => start + form), ...ends.map((end) => alone + end)];
  // A part of a date or a code, such as its month.
  const stem = escapedForRegExp(/\S*$/.exec(before)?.[0] ?? '').replace(/\d+/g, '\\d+');
  const inCode = /^\d+$/.test(value) ? [`(?<!\\S)${stem}(\\d+)`] : [];
  const hasDigit = /\d/.test(value);
  return [
    hasDigit ? labelled : [],
    between(starts, [stop, ...ends]),
    hasDigit && tokensOf(value).length > 1 ? [alone] : [],
    between([last, place], [stop]),
    between([place], ends),
    [...labelled, `${alone}\\s*$`, alone, ...inCode],
  ];
}

/** `text` holds `value`; `others` are the same place in all the rows. Undefined if no pattern gives the value back. */
export function patternLike(value: string, text: string, others: string[]): string | undefined {
  const whole = new RegExp(`(?<![\\p{L}\\d])${escapedForRegExp(value)}(?![\\p{L}\\d])`, 'u');
  const at = whole.exec(text)?.index ?? text.indexOf(value);
  const groups = patternsFor(text.slice(0, at), value, text.slice(at + value.length)).map((sources) =>
    sources.flatMap((source) => {
      const pattern = new RegExp(source, 'u');
      return pattern.exec(text)?.[1] === value
        ? { source, rows: others.filter((one) => pattern.test(one)).length }
        : [];
    }),
  );
  // A word that stands beside the value in few rows is another value, and no label.
  const enough = Math.min(most(groups.flat().map(({ rows }) => rows)), Math.max(2, others.length / 2));
  const fitting = groups.map((group) => group.filter(({ rows }) => rows >= enough)).find(({ length }) => length > 0);
  return fitting?.sort((a, b) => b.rows - a.rows)[0]?.source;
}
