import { asText, flatEntries } from '../../model/json.ts';
import type { Row } from '../../model/row.ts';

const MOST_COMPARED = 30;
const WORD = /\p{Lo}|\p{L}{2,}|\d[\d.,:-]*\d/gu;

/** For each row, its words that most other rows lack. */
function ownWordsOf(rows: Row[]): string[][] {
  const words = rows.map(({ record }) => {
    const texts = flatEntries(record).map(([, value]) => asText(value));
    return new Set(texts.flatMap((text) => (/^https?:\S*$/.test(text) ? [] : (text.toLowerCase().match(WORD) ?? []))));
  });
  const some = words.slice(0, MOST_COMPARED);
  const isCommon = (word: string): boolean => some.filter((one) => one.has(word)).length > Math.max(1, some.length / 2);
  return words.map((one) => [...one].filter((word) => !isCommon(word)));
}

function areAlike(one: string[], other: string[]): boolean {
  const shared = one.filter((word) => other.includes(word)).length;
  return shared > 0 && shared * 2 >= Math.min(one.length, other.length);
}

/**
 * Whether two readings of one page are of different lists. They may come from data and from markup, under other names, so
 * rows are paired by their words.
 */
export function areOtherRows(rows: Row[], known: Row[]): boolean {
  const [mine = [], theirs = []] = [rows, known].map(ownWordsOf);
  if (theirs.every(({ length }) => length === 0)) return false;
  const some = (mine.length < theirs.length ? mine : theirs).slice(0, MOST_COMPARED);
  const more = mine.length < theirs.length ? theirs : mine;
  return some.length > 0 && some.filter((one) => more.some((other) => areAlike(one, other))).length * 2 <= some.length;
}
