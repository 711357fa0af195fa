import { PageText } from '../extract/page-text.ts';
import { Refiner } from '../extract/refine.ts';
import { shownLetter } from '../extract/stated-total.ts';
import { type Ending, ended, failed, stuck } from '../harvest/ending.ts';
import { Tally } from '../harvest/tally.ts';
import type { Context } from '../learn/context.ts';
import type { Lesson } from '../learn/learn.ts';
import type { JsonObject } from '../model/json.ts';
import { closeContext, openContext, savable } from './contexts.ts';
import { follow } from './follow.ts';
import type { RunOptions } from './options.ts';
import { describeRecipe } from './report.ts';
import type { Job, JobContext } from './run.ts';

async function* takeList(
  { plan, statedTotal, rival, letter }: Lesson,
  context: Context,
  { run, report, log }: JobContext,
): AsyncGenerator<JsonObject[], Ending> {
  if (!plan) return ended('the page says that its list is empty');
  const { recipe } = plan;
  run.recipe ??= savable(recipe, context);
  Object.assign(report, describeRecipe(recipe, context.secrets), { alternative: rival ?? null });
  log.info(`Reading ${report.endpoint}: ${report.paging}`);
  if (rival)
    log.warn(`The page has another list that is about as likely; to take it, add --want ${JSON.stringify(rival)}`);
  const [tally, refiner] = [new Tally(recipe.key), new Refiner(recipe.records)];
  const batches = follow(plan, context, tally, statedTotal);
  try {
    for (;;) {
      const { done, value } = await batches.next();
      Object.assign(report, { expected: tally.expected ?? null, misfits: refiner.misfits });
      if (!done) {
        yield value.flatMap((record) => refiner.refine(record, recipe.page));
        continue;
      }
      if (!recipe.total && recipe.source === 'api' && tally.count < (statedTotal ?? 0))
        run.recipe = { ...run.recipe, totalOnPage: true };
      if (recipe.split) run.recipe = { ...run.recipe, split: recipe.split };
      const dom = tally.firstPage?.dom;
      const shown = letter ?? (dom && shownLetter(new PageText(dom), recipe.page));
      if (shown && value.isEnd)
        return stuck(`the page shows only the letter ${shown} of an index; scrape each letter's own address`);
      const fault = value.isEnd ? (refiner.unmatched() ?? refiner.misfit()) : undefined;
      return fault ? failed(fault) : value;
    }
  } finally {
    await batches.return(stuck('stopped'));
  }
}

/** The job of getting one list. `prepare` learns its plan, or has it from a recipe. */
export function listJob(url: string, options: RunOptions, prepare: (context: Context) => Promise<Lesson>): Job {
  return async function* batches(job) {
    const context = openContext(url, options, job);
    try {
      return yield* takeList(await prepare(context), context, job);
    } finally {
      Object.assign(job.report, await closeContext(context));
    }
  };
}
