// What is done about a list that a site cuts off, as a search does at its first thousand hits.

import { factsOf } from '../../extract/formats/envelope.ts';
import { facetsOf } from '../../extract/formats/facets.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { harvest } from '../../harvest/harvest.ts';
import { Pass } from '../../harvest/pass.ts';
import type { FetchedPage } from '../../harvest/position.ts';
import { HttpSource } from '../../harvest/sources/http-source.ts';
import type { Tally } from '../../harvest/tally.ts';
import type { Ending, Rows } from '../../model/evidence.ts';
import { evidence } from '../../model/evidence.ts';
import { bySortValues, marksLowerBound } from '../../network-sniffer/platforms/search-engines.ts';
import type { Recipe, Split } from '../../recipe/schema.ts';
import { Scheduler } from '../tasks/runner.ts';
import { SplitBranch } from './split.ts';

/** What shows that a round total is itself capped; undefined if nothing does. */
function floorOf(total: number, { payload }: FetchedPage, { records }: Recipe): string | undefined {
  if (factsOf(payload, records).some(marksLowerBound)) return `the site counts only up to ${total}`;
  // One filter may count a record several times; all of them counting more means that there is more.
  const least = Math.min(...facetsOf(payload, records).map(({ sum }) => sum));
  return least > total && least < Infinity ? `the site's total is ${total}, but its filters count ${least}` : undefined;
}

/** The rest of a list that may be capped, and how it then ends. `ending` is that of its plain query. */
export async function* beyondCap(
  plan: Plan,
  { fetcher, firstPage: first }: HttpSource,
  context: Context,
  ending: Ending,
  { tally, scheduler, parent }: { tally: Tally; scheduler?: Scheduler; parent?: string },
): Rows {
  const { recipe } = plan;
  const { log } = context.gate;
  const total = tally.expected as number;
  const cap = tally.count;
  const floor = first && ending.isEnd ? floorOf(total, first, recipe) : undefined;
  if (!first || (ending.isEnd && !floor)) return ending;

  const keyed = bySortValues(recipe, first.records);
  if (keyed) {
    log.info(`Counting gives only ${cap} records; going by the records' sort values`);
    const last = yield* harvest(new HttpSource(keyed, fetcher), new Pass(keyed, tally, undefined), log);
    const reason = `by their sort values, ${last.reason}`;
    if (!floor && tally.count >= total) return evidence('total', reason);
    if (last.isEnd && floor && tally.count > cap) return { ...last, reason };
  }

  log.info(`One query gives only ${cap} records; looking for a filter to split it by`);
  if (floor) tally.expected = undefined;
  async function* filters(page: FetchedPage): AsyncGenerator<Split[]> {
    if (recipe.split) yield recipe.split;
    yield* (await import('../../learn/inputs/find-splits.ts')).findSplits(
      recipe,
      page,
      context,
      plan.offersFilters ?? true,
    );
  }
  const branch = new SplitBranch({ recipe, tally, total, floor, ending, parent }, context, fetcher, filters(first));
  return yield* (scheduler ?? Scheduler.of(context)).run(branch);
}
