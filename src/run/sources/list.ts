// Turns a list's recipe into the sources and branches that read it.

import { globOf, signpostKind } from '../../extract/audit/signposts.ts';
import { findPartRows, isNamedBy, pagingPartsOf, valuesOfOption } from '../../extract/controls/part-rows.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { Tally } from '../../harvest/tally.ts';
import type { Learner } from '../../learn/learner.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import { accepting, collect, doubt, mapRows, withHowToAccept } from '../../model/evidence.ts';
import type { Row } from '../../model/row.ts';
import { shellWord } from '../../model/shell.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { valueRowsOf } from '../../recipe/each.ts';
import { withInputs } from '../../recipe/inputs.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { withEnvironment } from '../../recipe/values.ts';
import type { Engine } from '../engine.ts';
import type { RecipeOptions } from '../options.ts';
import { pagingInWords } from '../plain-words.ts';
import { describeRecipe } from '../report.ts';
import { runOrdered } from '../tasks/runner.ts';
import { readPages } from './pages-of-query.ts';

const MOST_NAMED = 8;
const LEAST_SHARE = 0.7;

/** A page may show one letter or range of a list that its recipe takes for the whole. */
function unreadParts({ page, steps, parts, paging }: Recipe, { text, items }: ListView): Doubt | undefined {
  const row = parts && parts.of !== 'filters' ? undefined : pagingPartsOf(text, items);
  if (!row?.current || row.isInferred || steps || isNamedBy(page, row.current) || (row.of === 'ranges' && paging))
    return undefined;
  return doubt(
    'coverage',
    `the page shows only "${row.current.label}" of its ${row.of}; scrape the page again to take them all`,
  );
}

/** The data that was chosen for a list must give about as many records as the page has shown, advertisements aside. */
function unreadRows({ recipe, seen = [] }: Plan, { count, pinned }: Tally): Doubt | undefined {
  const shown = seen.reduce((sum, { items }) => sum + items.length, 0);
  if (recipe.source === 'dom' || recipe.parts || recipe.records.pick || count + pinned.size >= shown * LEAST_SHARE - 2)
    return undefined;
  return doubt(
    'coverage',
    `the page shows ${shown} rows, which is more than its data gives; choose the rows with --css`,
  );
}

/** The rows of one query, with all its parts. `onOpening` gets the list as its first page showed it. */
export async function* readQuery(
  plan: Plan,
  context: Context,
  tally = new Tally(plan.recipe.key),
  onOpening?: (view: ListView) => void,
): Rows {
  const { recipe } = plan;
  let opening: ListView | undefined;
  const note = (view: ListView): void => {
    opening ??= view;
    onOpening?.(opening);
  };
  const ending = yield* recipe.parts
    ? runOrdered(new (await import('./parts.ts')).PartsBranch(plan, context, note), {
        signal: context.gate.signal,
        secrets: context.secrets,
      })
    : readPages(plan, context, tally, note, recipe.area ? undefined : context.earlyEnd?.(recipe));
  const unread = ending.isEnd && opening && !recipe.one ? unreadParts(recipe, opening) : undefined;
  return accepting(recipe.accept, unread ?? ending);
}

/** Says in the report which year or category the page shows, and how to get the others. */
function noteFilter({ text, items }: ListView, { parts }: Recipe, { report, secrets }: Engine): void {
  const row = findPartRows(text, items).find(({ of, current }) => of === 'filters' && current);
  if (!row?.current) return;
  const { name, current, options } = row;
  const others = options.filter((option) => option !== current && option.control).map(({ label }) => label);
  const named = others.slice(0, MOST_NAMED).join(', ') + (others.length > MOST_NAMED ? ', …' : '');
  const [place] =
    Object.entries(report.scope).find(([, value]) => valuesOfOption(current).includes(value.toLowerCase())) ?? [];
  if (parts?.of === 'filters') {
    report.scope[place ?? name] = `(all ${others.length + 1})`;
    return;
  }
  if (place === undefined) report.scope[name] = secrets.mask(current.label);
  report.advice ??= secrets.mask(
    `This is only "${current.label}". The page also offers ${named}; to take those too, scrape it with --all-parts.`,
  );
}

function noteSignposts({ text, items }: ListView, { report }: Engine): void {
  const kind = signpostKind(text, items);
  const glob = (kind === 'front' && globOf(items)) || '/item/*';
  const what =
    kind === 'front'
      ? "a shop's front page, which shows only a few of its products"
      : 'a list of categories, and not what is in them';
  if (kind)
    report.advice ??= `This looks like ${what}. To get every item, give "dowser crawl" this URL and the path of the items' pages, as in --match ${shellWord(glob)}.`;
}

async function* readOneList(plan: Plan, engine: Engine): Rows {
  const [{ recipe, statedTotal = 0 }, { report }] = [plan, engine];
  const [tally, refiner] = [new Tally(recipe.key), new Refiner(recipe.records)];

  let [opening] = plan.seen ?? [];
  const rowsOfQuery = readQuery(plan, engine.context, tally, (view) => {
    opening ??= view;
  });
  const ofRows = yield* mapRows(rowsOfQuery, (rows) => {
    report.expected = tally.expected ?? null;
    return refiner.refine(rows, recipe.page);
  });
  report.expected = tally.expected ?? null;
  // An API that gives no total has been found to give less than its page counts, so later runs look at the page.
  const isWhole = ofRows.isEnd && ofRows.kind !== 'recent';
  const totalOnPage =
    ofRows.kind !== 'recent' && !recipe.total && !recipe.parts && recipe.source === 'api' && tally.count < statedTotal;
  if (engine.recipe.isNew)
    engine.recipe.amend({ ...(totalOnPage && { totalOnPage }), ...(recipe.split && { split: recipe.split }) });
  const ending = accepting(recipe.accept, (isWhole && unreadRows(plan, tally)) || ofRows);
  if (opening && !recipe.one) noteFilter(opening, recipe, engine);
  if (plan.seen?.[0] && !recipe.paging && !recipe.parts) noteSignposts(plan.seen[0], engine);
  return (ending.isEnd && refiner.doubt) || withHowToAccept(ending);
}

/** The rows of a plan, with the user's fields. `learner` is for a sweep whose recipe is being learned. */
export async function* readPlan(plan: Plan, engine: Engine, learner?: Learner): Rows {
  const [{ report }, { each, area }] = [engine, plan.recipe];
  Object.assign(report, describeRecipe(plan.recipe, engine.secrets));
  if (plan.advice) report.advice ??= engine.secrets.mask(plan.advice);
  engine.log.info(`Reading ${report.endpoint}: ${pagingInWords(plan.recipe)}`);
  engine.log.debug(`Paging: ${report.paging}`);
  await engine.watcher?.onPlan(plan, engine.context);
  const ending = yield* area
    ? engine.branch(new (await import('./area.ts')).AreaBranch(plan, area, engine))
    : each
      ? engine.branch(new (await import('./sweep.ts')).SweepBranch(plan, each, engine, learner))
      : readOneList(plan, engine);
  const choice = ending.isEnd && plan.unsure?.doubt && accepting(plan.recipe.accept, plan.unsure.doubt);
  return choice && !choice.isEnd ? withHowToAccept(choice) : ending;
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
    ready = await (await import('../../learn/inputs/learn-sweep.ts')).withNewInputs(ready, rows, context);
  }
  // A value that is given for an input takes the place of the recipe's sweep over it.
  const swept = Object.entries(given ?? ready.each ?? {}).filter(([name]) => !(name in inputs));
  const recipe = { ...withInputs(ready, inputs), each: swept.length > 0 ? Object.fromEntries(swept) : undefined };
  context.steps = recipe.steps ?? [];
  return yield* readPlan({ recipe }, engine);
}

/** Reads a list before anything that takes long is done with its rows, so that it has no time to shift. */
async function readFirst(list: Rows, engine: Engine): Promise<{ rows: Row[]; ending: Ending }> {
  const [limit, shaper, { gate, stepCookies }] = [engine.rowLimit, engine.shaping.trial(), engine.context];
  const isEnough = (page: Row[]): boolean => limit < Infinity && shaper.add(page, 0).length > 0 && shaper.kept >= limit;
  const read = await collect(list, isEnough);
  engine.signal.throwIfAborted();
  // The pages and files of a list that steps have signed in to need that sign-in too.
  if (stepCookies.length > 0) gate.signedIn = [...gate.signedIn, ...stepCookies];
  return read;
}

/** `pattern` gives the pages' addresses; an empty one is learned from the list as it was `seen`. */
async function* withDetails(list: Rows, pattern: string, engine: Engine, seen: () => ListView[]): Rows {
  const { rows: all, ending } = await readFirst(list, engine);
  const rows = engine.shaping.beforeDetails(all);
  if (rows.length === 0) return ending;
  const { DetailsBranch } = await import('../children/details.ts');
  const most = engine.shaping.shape.keep ? Infinity : engine.rowLimit;
  const pages = engine.branch(new DetailsBranch(rows.slice(0, most), pattern, seen(), engine));
  const ofDetails = yield* engine.increment?.filterByPage(pages) ?? pages;
  if (!ending.isEnd || !ofDetails.isEnd) return ending.isEnd ? ofDetails : ending;
  if (ofDetails.kind === 'gone') engine.remarks.push(ofDetails);
  return ending;
}

/** A list's rows as its job wants them: only the recent ones, and each with its own page merged in. */
export async function* finishList(
  list: Rows,
  details: Recipe['details'],
  engine: Engine,
  seen = (): ListView[] => [],
): Rows {
  const wanted = engine.increment?.filter(list, !details) ?? list;
  if (details) return yield* withDetails(wanted, details.url, engine, seen);
  if (!engine.job.settings?.download) return yield* wanted;
  const { rows, ending } = await readFirst(wanted, engine);
  yield rows;
  return ending;
}
