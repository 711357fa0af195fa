// What follows a press or a scroll in the browser: another, evidence of the end, or a doubt.

import { hintOfMore } from '../../extract/formats/envelope.ts';
import { MOST_EMPTY_PERIODS } from '../../extract/lists/calendar.ts';
import type { Doubt, Ending } from '../../model/evidence.ts';
import { doubt, doubtOf, evidence } from '../../model/evidence.ts';
import type { TurnedFacts } from '../page.ts';
import type { Pass } from '../pass.ts';
import { EMPTY_PERIODS, oddEnd, REACHED_TOTAL, SINGLE_PAGE } from './common.ts';

const MOST_REPEATS = 3;
/** Advertisements among the rows do not make a page show this many times the rows that its calls brought. */
const MOST_SHOWN = 1.8;

function signOfMore({ recipe, marks, count }: Pass, facts: TurnedFacts): Doubt | undefined {
  const hint = marks.more ? 'the site says that more follows' : facts.turns === 0 && hintOfMore(marks.envelope, count);
  if (hint) return doubt('more', `${hint}, but the page fetches no more`);
  if (facts.idleTurns > 0 && facts.itemsShown >= count * MOST_SHOWN)
    return doubt('coverage', 'the page shows rows that came by no call that the recipe knows; scrape the page again');
  if (facts.busy) return doubt('unfinished', `the list still ${facts.busy}, and nothing more came`);
  if (facts.promisesMore && !recipe.paging?.scroll)
    return doubt('more', 'the page says that later pages follow, but no way to them was found');
  return undefined;
}

/** For moves that brought something, but no new rows. */
function afterNoNewRows(seen: Pass, { instead }: TurnedFacts): Ending | undefined {
  const { recipe, repeats, last } = seen;
  const isApi = recipe.source === 'api';
  if (instead === 'an empty page' && isApi)
    return oddEnd(seen, seen.marks.oddity) ?? evidence('empty-page', 'the next page is empty');
  // A virtual list draws rows again as it scrolls, so in the DOM one repeat means nothing.
  if (instead !== 'no list' && !(instead && (isApi || repeats >= MOST_REPEATS))) return undefined;
  return last?.isShort
    ? evidence('short-page', `the page brings ${instead} after a short one`)
    : doubt('pager', `the page brings ${instead} after a full page of records`);
}

function afterNothing({ recipe, last }: Pass, { pager, turns }: TurnedFacts): Ending {
  const { press, scroll } = recipe.paging ?? {};
  if (!press) return scroll ? evidence('pager-ended', 'scrolling loads nothing more') : SINGLE_PAGE;
  if (pager === 'live')
    return last?.isShort
      ? evidence('short-page', 'the pager brings nothing after a short page')
      : doubt('pager', `the "${press}" pager is there but brings nothing new`);
  return turns === 0 && !last?.isShort && !pager && !recipe.parts
    ? doubt('pager', `the first page is full but has no "${press}" pager`)
    : evidence('pager-ended', `the "${press}" pager is gone or disabled`);
}

function afterEmptyPeriod(seen: Pass, facts: TurnedFacts): Ending | undefined {
  if (!facts.hasMoved) return afterNothing(seen, facts);
  return seen.barren < MOST_EMPTY_PERIODS ? undefined : EMPTY_PERIODS;
}

function endingAfter(seen: Pass, facts: TurnedFacts): Ending | undefined {
  const isSpent = seen.repeats >= MOST_REPEATS || facts.idleTurns > seen.count + MOST_REPEATS;
  if (facts.hasMoved && !facts.fault && !isSpent) {
    if (seen.marks.more === false) return evidence('end-mark', "the site's flag marks the last page");
    return seen.reachedTotal && seen.last?.isShort && !seen.marks.more ? REACHED_TOTAL : undefined;
  }
  const fault = facts.fault ?? (seen.reachedTotal ? undefined : facts.withheld);
  if (fault) return doubtOf(fault);
  return signOfMore(seen, facts) ?? afterNoNewRows(seen, facts) ?? afterNothing(seen, facts);
}

/** Undefined if the browser is to go on. */
export function afterTurned(seen: Pass, facts: TurnedFacts): Ending | undefined {
  const isEmptyPeriod =
    facts.isPeriod && seen.latest?.count === 0 && !facts.fault && (facts.hasMoved || facts.pager !== 'live');
  const ending = isEmptyPeriod ? afterEmptyPeriod(seen, facts) : endingAfter(seen, facts);
  return ending?.isEnd && facts.withheldBack && !seen.reachedTotal ? doubtOf(facts.withheldBack) : ending;
}
