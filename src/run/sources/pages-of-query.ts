// Reads one query of a list, or one part of it: its pages, and then what lies beyond a cap on its results.

import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { harvest, sourceFor } from '../../harvest/harvest.ts';
import type { EarlyEnd } from '../../harvest/page.ts';
import { Pass } from '../../harvest/pass.ts';
import { HttpSource } from '../../harvest/sources/http-source.ts';
import { Tally } from '../../harvest/tally.ts';
import { isRefusal } from '../../model/errors.ts';
import type { Ending, Rows } from '../../model/evidence.ts';
import { PAST_CAP_STATUS } from '../../network-sniffer/platforms/search-engines.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { Scheduler } from '../tasks/runner.ts';

/** Whether a list ended short of its total, or at a round total that may itself be the cap. */
function mayBeCapped(
  { total, totalRequest, first }: Recipe,
  { expected, count }: Tally,
  { isEnd, kind, fault }: Ending,
): boolean {
  const isOutage =
    isRefusal(fault) || fault?.kind === 'uncached' || (fault?.kind === 'outage' && fault.status !== PAST_CAP_STATUS);
  if (!total || totalRequest || first?.records || !expected || count === 0 || isOutage) return false;
  return isEnd && kind !== 'accepted' ? count === expected && count % 100 === 0 : count < expected;
}

export interface QueryOptions {
  tally?: Tally;
  /** Gets the list as its first page showed it, however the rows end. */
  onOpening?(view: ListView): void;
  earlyEnd?: EarlyEnd;
  /** With one, the query's parts are kept in the ledger, under the id of the task that is their `parent`. */
  scheduler?: Scheduler;
  parent?: string;
}

export async function* readPages(plan: Plan, context: Context, options: QueryOptions = {}): Rows {
  const { tally = new Tally(plan.recipe.key), onOpening, earlyEnd } = options;
  const source = await sourceFor(plan, context);
  try {
    const ending = yield* harvest(source, Pass.first(plan.recipe, tally), context.gate.log, earlyEnd);
    if (ending.kind === 'recent' || !(source instanceof HttpSource && mayBeCapped(plan.recipe, tally, ending)))
      return ending;
    return yield* (await import('./cap.ts')).beyondCap(plan, source, context, ending, { ...options, tally });
  } finally {
    if (source.opening) onOpening?.(source.opening);
  }
}
