// What follows a page that was asked for over HTTP: another position, evidence of the end, or a doubt.

import { hintOfMore, isUsualCap } from '../../extract/formats/envelope.ts';
import { MOST_EMPTY_PERIODS } from '../../extract/lists/calendar.ts';
import { selectorOf } from '../../extract/spec.ts';
import type { Fault } from '../../model/errors.ts';
import { DowserError } from '../../model/errors.ts';
import type { AcceptableKind, Ending, Evidence } from '../../model/evidence.ts';
import { doubt, doubtOf, evidence } from '../../model/evidence.ts';
import { asText } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import type { Copy, Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { FailedFacts, FetchedFacts } from '../page.ts';
import { neverQuiet } from '../page.ts';
import { inSmallerPages, overlapping } from '../page-edges.ts';
import type { Pass } from '../pass.ts';
import type { Position } from '../position.ts';
import { copiesOf, countedOn, countersOf, isNumbered, isPagedOverHttp, keyOf } from '../position.ts';
import { DECLARED_EMPTY, EMPTY_PERIODS, ONE_THING, oddEnd, REACHED_TOTAL, SINGLE_PAGE } from './common.ts';

export const PAST_THE_END = [400, 404, 410, 416];
/** How a server rejects a page that reaches across its cap on results. */
const CAP_STATUS = [400, 413, 416, 422];
// How many pages with nothing new are looked through: behind a fresh cursor or a has-more flag, short of a total,
// and where short pages have shown that the server drops rows.
const MOST_EMPTY_PAGES = 25;
const MOST_BARREN_PAGES = 2;
const MOST_HOLES = 4;

const numberOf = ({ position }: { position: Position }): number => position.page + 1;
const isShort = ({ latest, fullSize }: Pass): boolean => (latest?.count ?? 0) < fullSize;
const isUnvisited = (seen: Pass, at: Position | undefined): at is Position =>
  at !== undefined && !seen.visited.has(keyOf(at));
const pointsNowhere = (facts: FetchedFacts): Evidence =>
  evidence('end-mark', `page ${numberOf(facts)} points to no next page`);

/** Evidence that the last page with rows was the end, where what came after it is none. */
function earlierEndMark({ marks, reachedPageCount }: Pass): Evidence | undefined {
  if (marks.more) return undefined;
  if (reachedPageCount)
    return evidence('end-mark', `all ${counted(marks.pageCount as number, 'page')} that the site counts were fetched`);
  return marks.turnedFlag
    ? evidence('end-mark', `the site's flag ${marks.turnedFlag} turned on the last page`)
    : undefined;
}

function afterOnlyPage({ recipe, marks, latest, total }: Pass, facts: FetchedFacts): Ending {
  const count = latest?.count ?? 0;
  const limit = recipe.paging?.size;
  if (recipe.one && count > 0) return facts.sign ?? ONE_THING;
  const hint = hintOfMore(marks.envelope, count);
  if (hint) return doubt('more', `${hint}, and Dowser cannot reach the rest`);
  if (limit && count >= limit)
    return doubt('cap', `the answer fills its limit of ${limit}, and Dowser cannot get past that`);
  const isBare = recipe.source === 'api' && !facts.isFile && total.value === undefined && marks.more === undefined;
  const sign =
    isBare && isUsualCap(count)
      ? doubt('cap', `the answer holds exactly ${count} records and no total, which looks like a cap on results`)
      : facts.sign;
  if (sign && count > (recipe.settled?.[sign.kind as AcceptableKind] ?? -1)) return sign;
  return count > 0 ? SINGLE_PAGE : DECLARED_EMPTY;
}

function hasFreshCursor(recipe: Recipe, position: Position, next: Position): boolean {
  if (isNumbered(recipe)) return false;
  if (next.url !== undefined) return next.url !== position.url;
  return copiesOf(recipe).some(({ at }) => asText(next.values[at] ?? null) !== asText(position.values[at] ?? null));
}

function afterEmpty(seen: Pass, facts: FetchedFacts): Position | Ending {
  const { recipe, barren } = seen;
  const { position, next } = facts;
  if (facts.isPeriod && isUnvisited(seen, next)) return barren < MOST_EMPTY_PERIODS ? next : EMPTY_PERIODS;
  if (facts.isPeriod) return pointsNowhere(facts);
  const isPromised = seen.marks.more || (next !== undefined && hasFreshCursor(recipe, position, next));
  const patience = isPromised ? MOST_EMPTY_PAGES : Number(seen.expectsMore) * MOST_BARREN_PAGES;
  const mayBeHole = seen.hasHoles && seen.total.value === undefined && barren <= MOST_HOLES;
  const isWorthIt = (!seen.reachedTotal && barren <= patience) || mayBeHole;
  if (isWorthIt && isUnvisited(seen, next) && recipe.paging?.link === undefined) return next;
  const from = numberOf(facts) - barren + 1;
  const odd = oddEnd(seen, facts.oddity);
  if (odd) return odd;
  if (patience > 0)
    return doubt('more', `the pages from ${from} on are empty, though the site says that there is more`);
  return seen.last ? evidence('empty-page', `page ${from} is empty`) : DECLARED_EMPTY;
}

/** For a list whose one answer grows with its limit. */
function afterLargerLimit(seen: Pass): Ending {
  const count = seen.latest?.count ?? 0;
  return count % 50 === 0 && !isShort(seen) && !seen.reachedTotal
    ? doubt('cap', `a larger limit gives the same ${count} records, which looks like a cap`)
    : evidence('short-page', 'a larger limit gives no more records');
}

/** Some servers round an offset down to a whole page, so after a short page the next whole one is tried too. */
function nextWholePage(seen: Pass, { position }: FetchedFacts): Position | undefined {
  const { recipe, last } = seen;
  const isByOffset = isNumbered(recipe) && countersOf(recipe).some(({ step }) => step === 'records');
  if (!last?.position || !last.isShort || seen.barren !== 1 || !isByOffset) return undefined;
  const whole = countedOn(recipe, last.position, seen.fullSize);
  return isUnvisited(seen, whole) ? { ...whole, page: position.page + 1 } : undefined;
}

function afterRepeat(seen: Pass, facts: FetchedFacts): Position | Ending {
  const { recipe, latest, last, expectsMore } = seen;
  const { next } = facts;
  if (seen.isCumulative) return afterLargerLimit(seen);
  const whole = nextWholePage(seen, facts);
  if (whole) return whole;
  if (expectsMore && isUnvisited(seen, next) && seen.barren <= MOST_BARREN_PAGES && !latest?.isRepeat) return next;
  const isTail = isShort(seen) && (latest?.isRepeat || last?.isShort || !isNumbered(recipe));
  if (isTail && !seen.marks.more)
    return evidence('short-page', 'asking past the short last page gives its records again');
  if (!next && !isNumbered(recipe) && !expectsMore) return pointsNowhere(facts);
  return (
    earlierEndMark(seen) ??
    doubt('cap', `page ${numberOf(facts)} repeats earlier records, which looks like a cap on results`)
  );
}

function afterNoLink(seen: Pass, facts: FetchedFacts, link: string): Ending {
  if (facts.link === 'withheld' && !seen.reachedTotal)
    return doubt(
      'pager',
      `Dowser did not send the one-time token in the "${link}" link of page ${numberOf(facts)}, as nothing shows that it only reads the list; if it does, add "trust: true" under "paging" in the recipe that --save-recipe writes`,
    );
  if (facts.sign) return facts.sign;
  // On the first page the pager has not worked yet, so its absence may mean that the site has changed.
  if (
    facts.position.page === 0 &&
    !isShort(seen) &&
    facts.link !== 'disabled' &&
    !seen.recipe.parts &&
    !seen.recipe.child
  )
    return doubt('pager', `the first page is full but has no "${link}" link`);
  return evidence('pager-ended', `the "${link}" link is gone or disabled on page ${numberOf(facts)}`);
}

function afterNoCursor({ recipe, marks, latest }: Pass, facts: FetchedFacts): Ending {
  // A cursor that is a field of the last record is there even on the last page.
  const isOfRecord = ({ from }: Copy): boolean =>
    (from.includes('[-1]') && !recipe.records.having) || from.includes('descendant-or-self');
  if (copiesOf(recipe).some(isOfRecord))
    return doubt('pager', `the last record of page ${numberOf(facts)} lacks the value to go on from`);
  const hint = marks.more
    ? 'the site says that more follows'
    : facts.position.page === 0 && hintOfMore(marks.envelope, latest?.count ?? 0);
  return hint
    ? doubt('more', `${hint}, but page ${numberOf(facts)} gives no cursor or link where the recipe looks`)
    : pointsNowhere(facts);
}

function afterNewRows(seen: Pass, facts: FetchedFacts): Position | Ending {
  const link = seen.recipe.paging?.link;
  const { position, next } = facts;
  if (!next) return link === undefined ? afterNoCursor(seen, facts) : afterNoLink(seen, facts, link);
  if (isShort(seen) && seen.reachedPageCount && !seen.expectsMore)
    return evidence('end-mark', `page ${numberOf(facts)} is the last that the site counts`);
  if (!seen.visited.has(keyOf(next))) return next;
  if (keyOf(next) === keyOf(position) && isShort(seen) && !seen.marks.more)
    return evidence('short-page', 'the short last page points only to itself');
  // An icon is known by its place, which the way back takes once there is no way on.
  if (link !== undefined && isShort(seen) && !seen.hasHoles && !seen.expectsMore)
    return evidence('short-page', 'the short last page points only back');
  return (
    earlierEndMark(seen) ?? doubt('pager', `page ${numberOf(facts)} points back to a page that was already fetched`)
  );
}

export function afterFetched(seen: Pass, given: FetchedFacts): Position | Ending {
  const { recipe, latest, round } = seen;
  const { paging } = seen.recipe;
  if (given.isUnfinished) return doubtOf(neverQuiet(requestOf(recipe)));
  if (given.lacksList && !seen.last?.isShort) {
    const message = `Nothing on page ${numberOf(given)} matches ${selectorOf(recipe.records)}; if the site has changed, scrape the page again.`;
    return earlierEndMark(seen) ?? doubtOf(new DowserError(message, { kind: 'no-list' }));
  }
  if (!isPagedOverHttp(recipe)) return afterOnlyPage(seen, given);
  if (seen.marks.more === false)
    return evidence(
      'end-mark',
      `the site's flag ${paging?.more ?? paging?.last} marks page ${numberOf(given)} as the last`,
    );
  if (seen.reachedTotal && isShort(seen) && !seen.marks.more) return REACHED_TOTAL;
  const overlap = isShort(seen)
    ? undefined
    : overlapping(recipe, given.position, latest?.count ?? 0, round?.number ?? 0);
  const facts = { ...given, next: overlap ?? given.next };
  if (!latest?.count) return afterEmpty(seen, facts);
  return latest.novel === 0 ? afterRepeat(seen, facts) : afterNewRows(seen, facts);
}

/** Whether a page's failure would be the list's end, if the short page before it still answers. */
export function mayLiePastEnd(seen: Pass, { status = 0 }: Fault): boolean {
  return PAST_THE_END.includes(status) && seen.last?.isShort === true && !seen.expectsMore && !earlierEndMark(seen);
}

export function afterFailed(seen: Pass, { position, fault, lastStillAnswers }: FailedFacts): Position | Ending {
  const { status = 0 } = fault;
  if (lastStillAnswers) return evidence('short-page', `the last page is short, and the one after it answers ${status}`);
  const mark = seen.last && PAST_THE_END.includes(status) ? earlierEndMark(seen) : undefined;
  const mayBeCap = CAP_STATUS.includes(status) && seen.last?.isShort === false && !seen.reachedTotal;
  return mark ?? (mayBeCap ? inSmallerPages(seen.recipe, position, seen.count) : undefined) ?? doubtOf(fault);
}
