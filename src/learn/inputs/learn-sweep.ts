import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { isPaged } from '../../harvest/position.ts';
import { DowserError, isRefusal, orFault } from '../../model/errors.ts';
import { WHOLE_FORMS } from '../../model/patterns.ts';
import { differingParts, partsOf } from '../../model/urls.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Values } from '../../recipe/each.ts';
import { type Each, URL_COLUMN, valueRowsOf } from '../../recipe/each.ts';
import { exampleOf, isOnPage, withInputs } from '../../recipe/inputs.ts';
import { pageInput } from '../../recipe/page-inputs.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { learn } from '../learn.ts';
import { proveInputs } from './prove-inputs.ts';

const MOST_EXAMPLES = 5;

/** Values that differ from these in every input: from the rows where they can, else made up. */
function otherThan(one: Values, rows: Values[]): Values {
  const row = rows.find((values) =>
    Object.keys(one).every((name) => values[name]?.toLowerCase() !== one[name]?.toLowerCase()),
  );
  const otherFor = (name: string, value: string): string =>
    rows.find((values) => values[name] !== value)?.[name] ??
    (/\d$/.test(value) ? value.replace(/\d$/, (digit) => `${(Number(digit) + 1) % 10}`) : `${value}s`);
  return row ?? Object.fromEntries(Object.entries(one).map(([name, value]) => [name, otherFor(name, value)]));
}

/** Gives a recipe the inputs that it lacks, where its page's address or steps have them. */
export async function withNewInputs(recipe: Recipe, rows: Values[], context: Context): Promise<Recipe> {
  const added = Object.keys(rows[0] ?? {})
    .filter((name) => !Object.hasOwn(recipe.inputs ?? {}, name))
    .map((name) => ({ name, ...pageInput(name, recipe.page, recipe.steps ?? []) }));
  if (added.length === 0) return recipe;
  const one = Object.fromEntries(added.map(({ name, example = '' }) => [name, example]));
  const other = otherThan(
    one,
    rows.map((row) => Object.fromEntries(added.map(({ name }) => [name, row[name] as string]))),
  );
  const proved = await proveInputs(
    { ...recipe, inputs: Object.fromEntries(added.map(({ name, bindings }) => [name, bindings])) },
    one,
    other,
    context,
    WHOLE_FORMS,
  );
  return { ...proved, inputs: { ...recipe.inputs, ...proved.inputs } };
}

/** Learns a page's list with one row of values, and how its requests depend on them. */
export async function learnSweep(
  url: string,
  each: Each,
  context: Context,
  learnPage: (url: string, context: Context) => Promise<Plan | undefined>,
): Promise<Plan> {
  const urls = each[URL_COLUMN];
  const parts = urls && [...new Set(urls.flatMap((one) => differingParts(url, one)))];
  const rows = urls
    ? urls.map((one) => Object.fromEntries([...partsOf(one)].filter(([at]) => parts?.includes(at))))
    : valueRowsOf(each);
  const inputs = Object.keys(rows[0] ?? {}).map((name) => ({
    name,
    ...(urls ? { bindings: [`page.${name}`], example: undefined } : pageInput(name, url, context.steps)),
  }));
  const base = {
    page: url,
    steps: context.steps,
    inputs: Object.fromEntries(inputs.map(({ name, bindings }) => [name, bindings])),
  } as Recipe;
  const typed = Object.fromEntries(inputs.map(({ name, example }) => [name, example ?? (rows[0]?.[name] as string)]));
  const examples = [typed, ...rows.filter((row) => JSON.stringify(row) !== JSON.stringify(typed))].slice(
    0,
    MOST_EXAMPLES,
  );
  let fault: DowserError | undefined;
  for (const one of examples) {
    const { page, steps = [] } = withInputs(base, one);
    // A value with no hits shows nothing of the list.
    const plan = await orFault(learnPage(page, { ...context, steps }));
    if (plan instanceof DowserError) {
      if (isRefusal(plan)) throw plan;
      fault ??= plan;
      continue;
    }
    if (!plan || plan.anchor?.records.length === 0) continue;
    const recipe = { ...plan.recipe, inputs: base.inputs, steps: steps.length > 0 ? steps : undefined };
    const proved = await proveInputs(
      recipe,
      one,
      otherThan(one, rows),
      { ...context, steps },
      urls ? undefined : WHOLE_FORMS,
    );
    return { ...plan, recipe: { ...proved, each } };
  }
  throw (
    fault ??
    new DowserError(
      `None of the first ${examples.length} values has any hits to learn from; put one that has in the page's address.`,
    )
  );
}

/** A recipe that was learned from a value with few hits may not know how the list pages. This learns it from one with more. */
export async function learnPaging(
  recipe: Recipe,
  values: Values,
  context: Context,
  choice: Choice,
): Promise<Recipe | undefined> {
  const { page, steps = [] } = withInputs(recipe, values);
  const plan = await learn(page, { ...context, steps }, choice);
  if (
    !plan ||
    !isPaged(plan.recipe) ||
    plan.recipe.source !== recipe.source ||
    plan.recipe.records.path !== recipe.records.path
  )
    return undefined;
  const onPage = Object.entries(recipe.inputs ?? {}).map(([name, bindings]) => [name, bindings.filter(isOnPage)]);
  const learned = {
    ...recipe,
    ...plan.recipe,
    records: recipe.records,
    steps: steps.length > 0 ? steps : undefined,
    inputs: Object.fromEntries(onPage),
  };
  const other = Object.fromEntries(Object.keys(values).map((name) => [name, exampleOf(recipe, name) ?? '']));
  return proveInputs(
    learned,
    values,
    otherThan(values, [other]),
    context,
    recipe.each?.[URL_COLUMN] ? undefined : WHOLE_FORMS,
  );
}
