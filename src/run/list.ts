// Turns a list's recipe into the sources and branches that read it.

import { shownLetter } from '../extract/lists/stated-total.ts';
import { PageText } from '../extract/page-text.ts';
import { Refiner } from '../extract/shape/refine.ts';
import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import { harvest, sourceFor } from '../harvest/harvest.ts';
import { Pass } from '../harvest/pass.ts';
import { HttpSource } from '../harvest/sources/http-source.ts';
import { Tally } from '../harvest/tally.ts';
import type { Learner } from '../learn/learner.ts';
import { isRefusal } from '../model/errors.ts';
import type { Ending, Rows } from '../model/evidence.ts';
import { collect, doubt, mapRows } from '../model/evidence.ts';
import { PAST_CAP_STATUS } from '../network-sniffer/platforms/search-engines.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import { valueRowsOf } from '../recipe/each.ts';
import { withInputs } from '../recipe/inputs.ts';
import type { Recipe } from '../recipe/schema.ts';
import { withEnvironment } from '../recipe/values.ts';
import type { Engine } from './engine.ts';
import type { RecipeOptions } from './options.ts';
import { describeRecipe } from './report.ts';

/** The rows of one query: its pages, and then its parts if the site caps its results. */
export async function* readQuery(plan: Plan, context: Context, tally = new Tally(plan.recipe.key)): Rows {
  const source = await sourceFor(plan, context);
  let ending = yield* harvest(source, Pass.first(plan.recipe, tally), context.gate.log);
  if (source instanceof HttpSource && mayBeCapped(plan.recipe, tally, ending))
    ending = yield* (await import('./branches/cap.ts')).beyondCap(plan, source, context, tally, ending);
  const dom = source instanceof HttpSource ? source.firstPage?.dom : undefined;
  const letter = ending.isEnd && (plan.letter ?? (dom && shownLetter(new PageText(dom), plan.recipe.page)));
  return letter
    ? doubt('coverage', `the page shows only the letter ${letter} of an index; scrape each letter's own address`)
    : ending;
}

/** Whether a list ended short of its total, or at a round total that may itself be the cap. */
function mayBeCapped(
  { total, totalRequest, first }: Recipe,
  { expected, count }: Tally,
  { isEnd, fault }: Ending,
): boolean {
  const isOutage = isRefusal(fault) || (fault?.kind === 'outage' && fault.status !== PAST_CAP_STATUS);
  if (!total || totalRequest || first?.records || !expected || count === 0 || isOutage) return false;
  return isEnd ? count === expected && count % 100 === 0 : count < expected;
}

async function* readOneList(plan: Plan, engine: Engine): Rows {
  const [{ recipe, statedTotal = 0 }, { report }] = [plan, engine];
  const [tally, refiner] = [new Tally(recipe.key), new Refiner(recipe.records)];
  report.misfits = refiner.misfits;
  const ending = yield* mapRows(readQuery(plan, engine.context, tally), (rows) => {
    report.expected = tally.expected ?? null;
    return refiner.refine(rows, recipe.page);
  });
  report.expected = tally.expected ?? null;
  // An API that gives no total has been found to give less than its page counts, so later runs look at the page.
  const totalOnPage = !recipe.total && recipe.source === 'api' && tally.count < statedTotal;
  if (engine.recipe.isNew)
    engine.recipe.amend({ ...(totalOnPage && { totalOnPage }), ...(recipe.split && { split: recipe.split }) });
  return (ending.isEnd && refiner.doubt) || ending;
}

/** The rows of a plan, with the user's fields. `learner` is for a sweep whose recipe is being learned. */
export async function* readPlan(plan: Plan, engine: Engine, learner?: Learner): Rows {
  const [{ report }, { each, area }] = [engine, plan.recipe];
  Object.assign(report, describeRecipe(plan.recipe, engine.secrets));
  engine.log.info(`Reading ${report.endpoint}: ${report.paging}`);
  if (area) return yield* engine.branch(new (await import('./branches/area.ts')).AreaBranch(plan, area, engine));
  if (each)
    return yield* engine.branch(new (await import('./branches/sweep.ts')).SweepBranch(plan, each, engine, learner));
  return yield* readOneList(plan, engine);
}

/** Follows a saved recipe, with the inputs of this run. */
export async function* readRecipe(
  saved: Recipe,
  engine: Engine,
  { inputs = {}, each: given }: Pick<RecipeOptions, 'inputs' | 'each'>,
): Rows {
  const { context } = engine;
  let ready = withEnvironment(saved, context.environment, context.secrets);
  Object.assign(context, { steps: ready.steps ?? [], declinesConsent: ready.declineConsent ?? false });
  if (Object.keys({ ...inputs, ...given }).some((name) => !Object.hasOwn(ready.inputs ?? {}, name))) {
    const rows = (given ? valueRowsOf(given) : [{}]).map((row) => ({ ...inputs, ...row }));
    ready = await (await import('../learn/inputs/learn-sweep.ts')).withNewInputs(ready, rows, context);
  }
  // A value that is given for an input takes the place of the recipe's sweep over it.
  const swept = Object.entries(given ?? ready.each ?? {}).filter(([name]) => !(name in inputs));
  const recipe = { ...withInputs(ready, inputs), each: swept.length > 0 ? Object.fromEntries(swept) : undefined };
  context.steps = recipe.steps ?? [];
  return yield* readPlan({ recipe }, engine);
}

/**
 * A list's rows, each with its own page merged in. The list is read first, so that it has no time to shift.
 * `pattern` gives the pages' addresses; an empty one is learned from the list as it was `seen`.
 */
export async function* withDetails(
  list: Rows,
  pattern: string,
  engine: Engine,
  seen: () => ListView[] = () => [],
): Rows {
  const { limit = Infinity } = engine.options;
  const { rows, ending } = await collect(list, (_, count) => count >= limit);
  engine.signal.throwIfAborted();
  if (rows.length === 0) return ending;
  const { DetailsBranch } = await import('./branches/details.ts');
  const ofDetails = yield* engine.branch(new DetailsBranch(rows.slice(0, limit), pattern, seen(), engine));
  if (!ending.isEnd || !ofDetails.isEnd) return ending.isEnd ? ofDetails : ending;
  if (ofDetails.kind === 'gone') engine.remarks.push(ofDetails);
  return ending;
}
