// Holds the places where a list's rows break off against the numbers that its pages state.

import type { Breaks } from '../extract/audit/surplus.ts';
import { type Doubt, doubt } from '../model/evidence.ts';
import type { Row } from '../model/row.ts';

/** Fewer rows than this meet some number by chance. */
const LEAST_COUNTED = 4;

/**
 * Where a list breaks off for the first time just as it reaches the page's own count, the rest is something else. A number
 * is that count if the page says so, or if it has stood above every page. Any other number is only a doubt.
 */
export class CountedEnd {
  /** The count, once other rows have followed it. */
  count: number | undefined;
  doubt: Doubt | undefined;
  #standing: number[] | undefined;
  #wasBroken = false;

  /** Those of a page's rows that are the list's. `countWith` gives the list's length, were it to end with some rows. */
  own(rows: Row[], breaks: Breaks, total: number | undefined, countWith: (rows: Row[]) => number): Row[] {
    const [{ rowsAfter, counts, heading, isSection }, standing] = [breaks, this.#standing];
    const [after = 0] = rowsAfter;
    const isFirstBreak = rowsAfter.length === 1 && !this.#wasBroken && after <= rows.length;
    this.#standing = (standing ?? counts).filter((one) => counts.includes(one));
    this.#wasBroken ||= after > 0;
    if (!isFirstBreak) return rows;
    const own = rows.slice(0, -after);
    const count = countWith(own);
    const isStanding = this.#standing.includes(count) && standing !== undefined;
    if (count === total || (!isSection && (count === breaks.total || isStanding))) {
      this.count = count;
      return own;
    }
    if (isSection ? isStanding : counts.includes(count) && heading && count >= LEAST_COUNTED)
      this.doubt = doubt(
        'coverage',
        `the page counts ${count} above its rows, and goes on${heading ? ` under "${heading}"` : ''}; if those are others, name one of yours with --want`,
      );
    return rows;
  }
}
