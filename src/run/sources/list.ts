// Turns a list's recipe into the sources and branches that read it.

import { globOf, signpostKind } from '../../extract/audit/signposts.ts';
import { findPartRows, valuesOfOption } from '../../extract/controls/part-rows.ts';
import { contextFor } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { Tally } from '../../harvest/tally.ts';
import type { Learner } from '../../learn/learner.ts';
import { DowserError, withoutAdvice } from '../../model/errors.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import { accepting, doubt, doubtOf, mapRows, withHowToAccept } from '../../model/evidence.ts';
import { shellWord } from '../../model/shell.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { valueRowsOf } from '../../recipe/each.ts';
import { withInputs } from '../../recipe/inputs.ts';
import { variablesOf } from '../../recipe/private.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf, withEnvironment } from '../../recipe/values.ts';
import type { RecipeOptions } from '../options/options.ts';
import { pagingInWords } from '../plain-words.ts';
import type { Facts } from '../report.ts';
import type { Table } from '../table.ts';
import { describeRecipe } from './describe-recipe.ts';
import { readGrowing } from './growing.ts';
import { readQuery } from './read-query.ts';

const MOST_NAMED = 8;
const LEAST_SHARE = 0.7;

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

/** Which year or category the page shows, and how to get the others. */
function filterOf({ text, items }: ListView, { parts }: Recipe, scope: Facts['scope'] = {}): Facts {
  const row = findPartRows(text, items).find(({ of, current }) => of === 'filters' && current);
  if (!row?.current) return {};
  const { name, current, options } = row;
  const others = options.filter((option) => option !== current && option.control).map(({ label }) => label);
  const named = others.slice(0, MOST_NAMED).join(', ') + (others.length > MOST_NAMED ? ', …' : '');
  const [place] =
    Object.entries(scope).find(([, value]) => valuesOfOption(current).includes(value.toLowerCase())) ?? [];
  if (parts?.of === 'filters') return { scope: { [place ?? name]: `(all ${others.length + 1})` } };
  return {
    scope: place === undefined ? { [name]: current.label } : {},
    advice: `This is only "${current.label}". The page also offers ${named}; to take those too, scrape it with --all-parts.`,
  };
}

/** What a pager's link has changed on the way to a page, such as a month. That is a position, and no filter. */
function turnedBy(recipe: Recipe, page: string | undefined): string[] {
  if (!page || recipe.paging?.link === undefined || recipe.parts) return [];
  const now = new URL(page).searchParams;
  return [...new URL(requestOf(recipe).url).searchParams].flatMap(([name, value]) =>
    (now.get(name) ?? value) === value ? [] : name,
  );
}

function adviceOnSignposts({ text, items }: ListView): string | undefined {
  const kind = signpostKind(text, items);
  const glob = (kind === 'front' && globOf(items)) || '/item/*';
  const what =
    kind === 'front'
      ? "a shop's front page, which shows only a few of its products"
      : 'a list of categories, and not what is in them';
  return (
    kind &&
    `This looks like ${what}. To get every item, give "dowser crawl" this URL and the path of the items' pages, as in --match ${shellWord(glob)}.`
  );
}

async function* readOneList(plan: Plan, table: Table): Rows {
  const { recipe, statedTotal = 0 } = plan;
  const tally = new Tally(recipe.key);

  let [opening] = plan.seen ?? [];
  const onOpening = (view: ListView): void => {
    opening ??= view;
  };
  const options = { tally, onOpening, scheduler: table.runtime.scheduler };
  const rowsOfQuery = readGrowing(plan, table, (now) => readQuery(now, table.context, options));
  const ofRows = yield* mapRows(rowsOfQuery, (rows) => {
    table.note({ expected: tally.expected });
    for (const name of turnedBy(recipe, rows[0]?.base)) delete table.facts.scope?.[name];
    return table.shaping.refine(rows, recipe);
  });
  table.note({ expected: tally.expected });
  // An API that gives no total has been found to give less than its page counts, so later runs look at the page.
  const isWhole = ofRows.isEnd && ofRows.kind !== 'recent';
  const totalOnPage =
    ofRows.kind !== 'recent' && !recipe.total && !recipe.parts && recipe.source === 'api' && tally.count < statedTotal;
  if (table.recipe.isNew)
    table.recipe.amend({ ...(totalOnPage && { totalOnPage }), ...(recipe.split && { split: recipe.split }) });
  const ending = accepting(recipe.accept, (isWhole && unreadRows(plan, tally)) || ofRows);
  if (opening && !recipe.one) table.note(filterOf(opening, recipe, table.facts.scope));
  if (plan.seen?.[0] && !recipe.paging && !recipe.parts && table.children.length === 0)
    table.note({ advice: adviceOnSignposts(plan.seen[0]) });
  return withHowToAccept(ending);
}

const HAD_LATER_PAGES = doubt(
  'more',
  'the article had later pages when the recipe was saved; give the address of each of its pages',
);

/** The rows of a plan, with the user's fields. `learner` is for a sweep whose recipe is being learned. */
export async function* readPlan(plan: Plan, table: Table, learner?: Learner): Rows {
  const { each, area } = plan.recipe;
  const { log, secrets, watcher } = table.runtime;
  const described = describeRecipe(plan.recipe, secrets);
  table.note({ ...described, advice: described.advice ?? plan.advice });
  log.info(`Reading ${described.endpoint}: ${pagingInWords(plan.recipe)}`);
  log.debug(`Paging: ${described.paging}`);
  await watcher?.onPlan(plan, contextFor(plan.recipe, table.context));
  const ending = yield* area
    ? table.branch(new (await import('./area.ts')).AreaBranch(plan, area, table))
    : each
      ? table.branch(new (await import('./sweep.ts')).SweepBranch(plan, each, table, learner))
      : readOneList(plan, table);
  if (ending.isEnd && table.shaping.unmatched) return table.shaping.unmatched;
  const lack = plan.lack ?? (plan.recipe.hasLaterPages ? HAD_LATER_PAGES : undefined);
  const doubts = ending.isEnd ? [lack, plan.unsure?.doubt] : [];
  const open = doubts.find((one) => one && !accepting(plan.recipe.accept, one).isEnd);
  return open ? withHowToAccept(open) : ending;
}

/** A key that has run out is no change of the site's, so it is a refusal, which starts no healing. */
function keyTurnedDown(saved: Recipe, { fault, reason }: Ending): Doubt | undefined {
  const variables = variablesOf({ request: requestOf(saved) });
  // Some APIs answer a bad key with 400, or with 200 and an error.
  const isTurnedDown = fault?.status === 401 || fault?.status === 403 || fault?.blamesKey;
  if (variables.length === 0 || !isTurnedDown) return undefined;
  const message = `${withoutAdvice(reason)}, so the key in ${variables.join(' or ')} is probably wrong or has expired; set a valid one.`;
  return doubtOf(new DowserError(message, { kind: 'refused' }));
}

/** Follows a saved recipe, with the inputs of this run. */
export async function* readRecipe(
  saved: Recipe,
  table: Table,
  { inputs = {}, each: given }: Pick<RecipeOptions, 'inputs' | 'each'>,
): Rows {
  const { context } = table;
  let ready = withEnvironment(saved, context.environment, context.secrets);
  if (Object.keys({ ...inputs, ...given }).some((name) => !Object.hasOwn(ready.inputs ?? {}, name))) {
    const rows = (given ? valueRowsOf(given) : [{}]).map((row) => ({ ...inputs, ...row }));
    ready = await (await import('../../learn/inputs/learn-sweep.ts')).withNewInputs(
      ready,
      rows,
      contextFor(ready, context),
    );
  }
  // A value that is given for an input takes the place of the recipe's sweep over it.
  const swept = Object.entries(given ?? ready.each ?? {}).filter(([name]) => !(name in inputs));
  const recipe = { ...withInputs(ready, inputs), each: swept.length > 0 ? Object.fromEntries(swept) : undefined };
  const ending = yield* readPlan({ recipe }, table);
  return keyTurnedDown(saved, ending) ?? ending;
}
