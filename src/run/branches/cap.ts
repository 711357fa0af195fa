import { factsOf } from '../../extract/formats/envelope.ts';
import { facetsOf } from '../../extract/formats/facets.ts';
import type { Context, Plan } from '../../harvest/context.ts';
import { type Batches, type Ending, ended, stuck } from '../../harvest/ending.ts';
import { numberedPosition, type Page } from '../../harvest/position.ts';
import { isMiss, type PageFetcher } from '../../harvest/sources/fetcher.ts';
import { HttpWalk } from '../../harvest/sources/http-source.ts';
import { Pass, type Tally } from '../../harvest/tally.ts';
import { isFault, isRefusal, withoutAdvice } from '../../model/errors.ts';
import { withValue } from '../../model/request-tree.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { Splitter } from './split.ts';

const ROUND = 100;

/** What shows that a round total is itself capped; undefined if nothing does. */
function doubtAbout(total: number, first: Page, recipe: Recipe): string | undefined {
  const isFloor = factsOf(first.payload, recipe.records).some(
    ({ name, value }) =>
      (name === 'relation' && value === 'gte') ||
      (/^(?:exhaustive nb hits|num found exact)$/.test(name) && value === false),
  );
  if (isFloor) return `the site counts only up to ${total}`;
  // One filter may count a record several times; all of them counting more means that there is more.
  const least = Math.min(...facetsOf(first.payload, recipe.records).map(({ sum }) => sum));
  return least > total && least < Infinity ? `the site's total is ${total}, but its filters count ${least}` : undefined;
}

/** Elasticsearch limits `from`, but goes on from the sort values that it gives with each hit. */
function searchingAfter(recipe: Recipe, first: Page): Recipe | undefined {
  const at = recipe.paging?.set?.find((rule) => /^body.*\.from$/.test(rule.at))?.at;
  if (!at || !Array.isArray(first.records[0]?.sort)) return undefined;
  const set = [
    { at: at.replace(/from$/, 'search_after'), from: `${recipe.records.path?.replace(/\[\*\]$/, '[-1]')}.sort` },
  ];
  return {
    ...recipe,
    total: undefined,
    request: withValue(requestOf(recipe), at, 0),
    paging: { ...recipe.paging, set },
  };
}

/** Where a cap on results hides records, splits the query by the site's own filters. Gives the final verdict. */
export async function* beyondCap(
  plan: Plan,
  fetcher: PageFetcher,
  context: Context,
  tally: Tally,
  verdict: Ending,
): Batches {
  const { recipe } = plan;
  const [total, cap] = [tally.expected, tally.count];
  const isOutage = isRefusal(verdict.error) || (isFault(verdict.error, 'outage') && verdict.status !== 500);
  if (!recipe.total || recipe.totalRequest || recipe.first?.records || !total || cap === 0 || isOutage) return verdict;
  if (verdict.isEnd ? cap !== total || total % ROUND !== 0 : cap >= total) return verdict;
  const first = tally.firstPage ?? (await fetcher.fetch(recipe, numberedPosition(recipe, 0), { tentative: true }));
  const doubt = isMiss(first) || !verdict.isEnd ? undefined : doubtAbout(total, first, recipe);
  if (isMiss(first) || (verdict.isEnd && !doubt)) return verdict;

  const keyed = searchingAfter(recipe, first);
  if (keyed) {
    context.gate.log.info(`Counting gives only ${cap} records; going by the records' sort values`);
    const ending = yield* new HttpWalk(keyed, fetcher, new Pass(tally, 0)).records();
    if (doubt ? ending.isEnd && tally.count > cap : tally.count >= total)
      return ended(`by their sort values, ${ending.reason}`);
  }

  context.gate.log.info(`One query gives only ${cap} records; looking for a filter to split it by`);
  const { findSplits } = await import('../../learn/inputs/find-splits.ts');
  const passesBefore = tally.passes;
  const splitter = new Splitter(fetcher, tally, cap, doubt ? undefined : total);
  if (doubt) tally.expected = undefined;
  for await (const splits of findSplits(recipe, first, context, plan.offersFilters ?? true)) {
    const areWhole = yield* splitter.cover(recipe, total, splits);
    if (splitter.used.size > 0) recipe.split = [...splitter.used];
    const by = [...splitter.used]
      .map((split) => ('at' in split ? split.at : `${split.min} and ${split.max}`))
      .join(', then ');
    if (tally.count > total && !doubt)
      return stuck(
        `splitting the query by ${by} brought more records than the site's total, so some may not belong to it`,
      );
    if (splitter.isDone)
      return ended(`split by ${by}, the ${tally.count} distinct records reach the site's total of ${total}`);
    // With no true total, the parts are trusted if they are whole and hold every record that the plain query gave.
    if (doubt && areWhole && tally.lastPass.least() > passesBefore) {
      return ended(by ? `${doubt}; split by ${by}, every part came out whole` : verdict.reason);
    }
  }
  const tried =
    splitter.used.size > 0
      ? 'splitting the query by its filters did not reach the rest'
      : 'no filter of the site gets round that';
  return {
    ...stuck(
      `${doubt ?? withoutAdvice(verdict.reason)}, and ${tried}; narrow the list with a filter and run once for each part`,
    ),
  };
}
