// Decides, with no I/O, whether a list goes on, is walked again, or has ended, and on what evidence.

import type { Doubt, Ending, Evidence } from '../model/evidence.ts';
import { accepting, doubt, evidence } from '../model/evidence.ts';
import { DECLARED_EMPTY, ONE_THING, REACHED_TOTAL } from './endings/common.ts';
import { afterFailed, afterFetched, PAST_THE_END } from './endings/fetched.ts';
import { afterTurned } from './endings/turned.ts';
import type { PageFacts } from './page.ts';
import type { Pass, Round, Total } from './pass.ts';
import { TOTAL_SLACK, withTotal } from './pass.ts';
import type { Position } from './position.ts';

export type NextStep =
  | { do: 'continue'; at?: Position }
  | { do: 'restart'; round: Round | undefined; reason?: string }
  | { do: 'stop'; ending: Ending };

// A list that keeps changing is not chased for ever.
const MOST_PASSES = 8;
const MOST_FRUITLESS_PASSES = 2;
const MOVED = 'records moved between pages';

/** Undefined if the browser is to go on. */
function afterPage(seen: Pass, facts: Exclude<PageFacts, { kind: 'reopened' }>): Position | Ending | undefined {
  const { round, total, tally } = seen;
  // A later pass is only for what the first one missed.
  const hasTheRest = round?.number && !round.hasShrunk && !total.shrank && tally.count >= (total.value ?? Infinity);
  if (hasTheRest && facts.kind !== 'failed' && !seen.marks.more) return REACHED_TOTAL;
  if (seen.counted.isFinal) return seen.counted.evidence;
  switch (facts.kind) {
    case 'fetched':
      return afterFetched(seen, facts);
    case 'failed':
      return afterFailed(seen, facts);
    case 'turned':
      return afterTurned(seen, facts);
    case 'shown':
      return undefined;
    case 'batch':
      return facts.next ?? evidence('total', 'every id was asked for');
    case 'item':
      return facts.sign ?? ONE_THING;
  }
}

/** The site's total. Where none is named so, a number that stayed close to the count on every page is one. */
function totalOf(seen: Pass, ending: Ending): Total {
  const mayBeUnnamed = seen.total.value === undefined && ending.isEnd && seen.recipe.paging && seen.visited.size > 0;
  return mayBeUnnamed ? seen.marks.unnamedTotal(seen.count).reduce(withTotal, {}) : seen.total;
}

/** A cap cuts a list at a round number, and the true count may stand under a name that says nothing. */
function hiddenCap({ recipe, marks, last, count }: Pass, ending: Evidence): Doubt | undefined {
  const isRound = recipe.paging && last?.position && (!last.isShort || count % 10 === 0);
  const larger = isRound ? marks.unnamedCountAbove(count, recipe) : undefined;
  return (
    larger &&
    doubt(
      'cap',
      `${ending.reason}, but every page gave ${larger.value} at ${larger.reference}, which may be the true count`,
    )
  );
}

/**
 * Whether a total that the rows have reached answers a doubt about the page after them. A server may well fail when it
 * is asked past its end; but a total that the rows have passed, or that a has-more flag denies, cancels no outage.
 */
function outweighs(total: number, held: number, seen: Pass, { fault }: Doubt): boolean {
  const isOutage = fault !== undefined && !PAST_THE_END.includes(fault.status ?? 0);
  if (isOutage) return held === total && !seen.marks.more;
  return held - total <= total * TOTAL_SLACK;
}

/** A count that a person sees holds both ways. One that is far off counts something else, such as one page. */
function surplusOf(
  { recipe, uncounted, fullSize, total: { value: stated, grew } }: Pass,
  total: number,
  held: number,
  { isEnd }: Ending,
): Doubt | undefined {
  const isSeen = stated !== undefined && !recipe.total;
  const isOfList = isEnd && isSeen && !recipe.parts && !grew && total > fullSize && held <= total * 1.5;
  return isOfList && held - uncounted > total
    ? doubt('total', `the page counts only ${total}, so some of the rows may not belong to the list`)
    : undefined;
}

/** A text is the reason to walk the list again. */
function againstTotal(seen: Pass, { value, grew, shrank }: Total, ending: Ending): Ending | string {
  const total = value as number;
  const held = seen.round?.hasShrunk ? seen.count : seen.tally.count;
  const reached =
    total === 0 ? DECLARED_EMPTY : evidence('total', `the distinct records reach the site's total of ${total}`);
  if (held >= total && !shrank) {
    const isReached = ending.isEnd ? held === total : outweighs(total, held, seen, ending);
    return isReached ? reached : (surplusOf(seen, total, held, ending) ?? ending);
  }
  if (ending.fault) return ending;
  if (shrank || grew) return `the total ${shrank ? 'fell' : 'rose'} during the run`;
  if (seen.sawShift) return MOVED;
  if (seen.sawGap) return 'a page in the middle was empty';
  if (!ending.isEnd) return ending;
  return held + seen.tally.pinned.size === total
    ? reached
    : doubt('total', `the site gives no more of its ${total}: ${ending.reason}`);
}

function withoutTotal(seen: Pass, round: Round, ending: Ending): Ending | string {
  if (!ending.isEnd) return ending;
  const { count, delivered, sawShift, tally } = seen;
  // In a list that is shuffled for each request, a pass may find nothing new by chance. Its pages say how long it is.
  const isShuffled = sawShift && count < tally.count;
  const hasMoved = round.number === 0 ? sawShift : tally.count > round.countBefore;
  const isUnsettled = isShuffled ? tally.count !== delivered : hasMoved;
  return hiddenCap(seen, ending) ?? (isUnsettled ? MOVED : ending);
}

function afterPass(seen: Pass, round: Round, ending: Ending): NextStep {
  const total = totalOf(seen, ending);
  const outcome = total.value === undefined ? withoutTotal(seen, round, ending) : againstTotal(seen, total, ending);
  if (typeof outcome !== 'string') return { do: 'stop', ending: outcome };
  const { count } = seen.tally;
  const next: Round = {
    number: round.number + 1,
    countBefore: count,
    fruitless: count > round.countBefore ? 0 : round.fruitless + 1,
    hasShrunk: round.hasShrunk || total.shrank === true,
  };
  if (next.number < MOST_PASSES && next.fruitless < MOST_FRUITLESS_PASSES)
    return { do: 'restart', round: next, reason: outcome };
  return {
    do: 'stop',
    ending: doubt('shifting', `${outcome}, and ${next.number} passes through the list did not settle it`),
  };
}

/** `seen` has taken in the page that the facts are about. `enough` shows that no later page is wanted. */
export function nextStep(seen: Pass, facts: PageFacts, enough?: Evidence): NextStep {
  if (facts.kind === 'reopened') return { do: 'restart', round: seen.round };
  const step = afterPage(seen, facts);
  // Where rows have left the list meanwhile, a wanted one may have slipped back a page.
  const mayLeave = enough && !seen.total.shrank && (!step || !('isEnd' in step));
  if (mayLeave) return { do: 'stop', ending: seen.flaw ? accepting(seen.recipe.accept, seen.flaw) : enough };
  if (!step || !('isEnd' in step)) return { do: 'continue', at: step };
  const [own, flaw] = [step, seen.flaw].map((one) => one && accepting(seen.recipe.accept, one)) as [Ending, Ending?];
  const ending = own.isEnd ? (flaw ?? seen.counted.evidence ?? own) : own;
  return seen.round ? afterPass(seen, seen.round, ending) : { do: 'stop', ending };
}
