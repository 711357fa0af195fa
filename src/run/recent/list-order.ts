// Decides, with no I/O, whether a list's order proves that the pages still to come have nothing that is wanted.

import type { Span } from './since.ts';

/** A row, by its date or by its number. */
export interface Placed {
  /** Undefined if it has none. */
  span: Span | undefined;
  /** It is older than what was asked for. */
  isOld: boolean;
  /** It is that, or the last run had it. */
  isPast: boolean;
  isKnown: boolean;
}

const MOST_PINNED = 10;
/** So many steps down, and none up, are no chance. */
const LEAST_STEPS = 5;
/** Of the last run's records that should have come by now, this share may have been taken off the site. */
const MOST_REMOVED = 0.2;

const isOlder = (one: Span, other: Span): boolean => one.to <= other.from;

/** The rows from the last one that is newer than the one above it. Those before it can only be pinned. */
function inOrder(spans: Span[]): Span[] {
  const rise = spans.findLastIndex((span, index) => index > 0 && isOlder(spans[index - 1] as Span, span));
  return spans.slice(Math.max(rise, 0));
}

/**
 * Whether the rows have run from new to old all the way, below any pinned ones, and a whole later page is past.
 * `earlier` are the places of the last run's records. A list that has newer ones further down, as in a second group, does not end here.
 */
export function hasPassed(pages: Placed[][], earlier: Span[]): boolean {
  const [first = [], last = [], rows] = [pages[0], pages.at(-1), pages.flat()];
  if (pages.length < 2 || last.length === 0 || !last.every(({ isPast }) => isPast)) return false;
  const spans = rows.flatMap(({ span }) => span ?? []);
  const ordered = inOrder(spans);
  const steps = ordered.filter((span, index) => index > 0 && isOlder(span, ordered[index - 1] as Span)).length;
  const pinned = spans.length - ordered.length;
  if (steps < LEAST_STEPS || pinned > Math.min(MOST_PINNED, first.length - 1) || spans.length < rows.length / 2)
    return false;
  const due = earlier.filter((span) => isOlder(ordered.at(-1) as Span, span)).length;
  return due * (1 - MOST_REMOVED) <= rows.filter(({ isKnown }) => isKnown).length + 1;
}

/** Whether no further page could make the order hold. */
export function isUnordered(pages: Placed[][]): boolean {
  const spans = pages.flat().flatMap(({ span }) => span ?? []);
  return spans.length - inOrder(spans).length > MOST_PINNED;
}

/** Whether a page further down goes on with the order of an earlier one. A few rows out of place do not count. */
export function liesBelow(page: Placed[], above: Placed[]): boolean {
  const [own, earlier] = [page, above].map((rows) => {
    const spans = rows.flatMap(({ span }) => span ?? []).sort((a, b) => a.from - b.from);
    return spans[spans.length >> 1];
  });
  return page.every(({ isOld }) => isOld) && own !== undefined && earlier !== undefined && !isOlder(earlier, own);
}

/** Whether a list still ends with the last run's oldest records. One that keeps only its latest so many never grows. */
export function endsAsBefore(end: Placed[], top: Placed[], earlier: Span[]): boolean {
  const startsOf = (rows: Placed[]): number[] => rows.flatMap(({ span }) => span?.from ?? []).sort((a, b) => a - b);
  const oldest = earlier.map(({ from }) => from).sort((a, b) => a - b);
  // An old record may be pinned on top.
  for (const from of startsOf(top.filter(({ isKnown }) => isKnown)))
    if (oldest.includes(from)) oldest.splice(oldest.indexOf(from), 1);
  return end.every(({ isKnown }) => isKnown) && startsOf(end).every((from, at) => from === oldest[at]);
}
