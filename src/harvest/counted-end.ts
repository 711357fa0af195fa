// Holds the places where a list's rows break off against the numbers that its pages state.

import type { Breaks } from '../extract/audit/surplus.ts';
import { type Doubt, doubt, type Evidence, evidence } from '../model/evidence.ts';
import { counted } from '../model/log.ts';
import type { Row } from '../model/row.ts';

/** Fewer rows than this meet some number by chance. */
const LEAST_COUNTED = 4;

interface Held {
  rows: Row[];
  doubt: Doubt;
}

const under = (words: string | undefined): string => (words ? ` under "${words}"` : '');

const goesOn = (count: number, words: string | undefined): Doubt =>
  doubt(
    'coverage',
    `the page counts ${count} above its rows, and goes on${under(words)}; if those are others, name one of yours with --want`,
  );

/**
 * Where a list breaks off for the first time just as it reaches the page's own count, the rest is something else.
 * A stated total proves that. A number that has only stood above every page may count anything, such as opening hours,
 * so it needs two more facts: the page says in words that other rows begin, and no later page has any.
 */
export class CountedEnd {
  evidence: Evidence | undefined;
  /** The count is a stated total, so no later page is needed. */
  isFinal = false;
  doubt: Doubt | undefined;
  #standing: number[] | undefined;
  #wasBroken = false;
  /** Rows that are left out unless the list goes on, and the doubt if it does. */
  #held: Held | undefined;

  /** Those of a page's rows that are the list's. `countWith` gives the list's length, were it to end with some rows. */
  own(rows: Row[], breaks: Breaks | undefined, total: number | undefined, countWith: (rows: Row[]) => number): Row[] {
    const after = breaks?.rowsAfter[0] ?? 0;
    const own = rows.slice(0, Math.max(0, rows.length - after));
    if (this.#held) return this.#afterHeld(this.#held, rows, countWith) ?? own;
    if (!breaks) return rows;
    const { rowsAfter, counts, words, isHeaded, isSection } = breaks;
    const isFirstPage = this.#standing === undefined;
    const isFirstBreak = rowsAfter.length === 1 && !this.#wasBroken && after <= rows.length;
    this.#standing = (this.#standing ?? counts).filter((one) => counts.includes(one));
    this.#wasBroken ||= after > 0;
    if (!isFirstBreak) return rows;

    const count = countWith(own);
    const isStanding = !isFirstPage && this.#standing.includes(count);
    this.isFinal = count === total || (!isSection && count === breaks.total);
    if (this.isFinal || (isStanding && words && !isSection)) {
      this.evidence = evidence(
        'total',
        `the page counts ${count}, and not the ${counted(after, 'row')}${under(words)} after those`,
      );
      this.#held = { rows: rows.slice(own.length), doubt: goesOn(count, words) };
      return own;
    }
    const isCounted = isSection ? isStanding : counts.includes(count) && isHeaded && count >= LEAST_COUNTED;
    if (isCounted || (isStanding && breaks.isMoved)) this.doubt = goesOn(count, words);
    return rows;
  }

  /** The held rows and a later page's, if that page shows that the list goes on. */
  #afterHeld(held: Held, rows: Row[], countWith: (rows: Row[]) => number): Row[] | undefined {
    const all = [...held.rows, ...rows];
    if (countWith(all) === countWith(held.rows)) return undefined;
    this.doubt = held.doubt;
    this.#held = this.evidence = undefined;
    return all;
  }
}
