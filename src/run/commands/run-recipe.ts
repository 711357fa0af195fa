import { readFile } from 'node:fs/promises';
import { decodeBuffer } from 'encoding-sniffer';
import { refuseExamples } from '../../extract/column-examples.ts';
import { RecordReader } from '../../extract/records.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import { shapeOver } from '../../extract/shape/shape-over.ts';
import { Shaper } from '../../extract/shape/shaper.ts';
import type { Shape } from '../../extract/spec.ts';
import { type RecordsSpec, selectorOf } from '../../extract/spec.ts';
import { UsageError } from '../../model/errors.ts';
import type { Rows } from '../../model/evidence.ts';
import { Secrets } from '../../model/secrets.ts';
import { addressesIn } from '../../model/step.ts';
import { describeFileError } from '../../output/file-errors.ts';
import { URL_COLUMN, valueRowsOf } from '../../recipe/each.ts';
import { inputNamesOf } from '../../recipe/page-inputs.ts';
import type { AnyRecipe, Recipe } from '../../recipe/schema.ts';
import { withEnvironment } from '../../recipe/values.ts';
import { checkShape, parseRecipe } from '../../recipe/yaml.ts';
import type { JobIdentity } from '../../state/store.ts';
import { addedTo, withChildrenApart } from '../children/child-options.ts';
import { finishList } from '../children/held-list.ts';
import type { Job } from '../engine.ts';
import { marksOfJob, settingsOf } from '../job.ts';
import { recipeIdentity } from '../job-name.ts';
import { checkOptions, type RecipeOptions, type RunOptions } from '../options/options.ts';
import { Run } from '../run.ts';
import { readHealing } from '../sources/trial.ts';
import type { Table } from '../table.ts';
import { withEdits } from './recipe-edits.ts';

/** Compiling finds a mistake in an expression before any request is made. */
export function checkExpressions(spec: RecordsSpec, shape?: Shape): void {
  new Shaper(shape, spec);
  if (selectorOf(spec) !== undefined) new RecordReader(spec);
  new Refiner(spec);
}

export function checkDetails(details: Recipe['details']): void {
  if (details?.records) checkExpressions(details.records);
}

/** A recipe does not hold the user's own credentials, only that it needs them. */
export function checkNeeds(
  { needsHeaders, needsSignIn }: Pick<AnyRecipe, 'needsHeaders' | 'needsSignIn'>,
  { headers, storageState }: RunOptions,
): void {
  const missing = needsHeaders?.find((name) => !headers?.[name]);
  if (missing)
    throw new UsageError(
      `The recipe was made with a ${missing} header, which it does not hold; add --header "${missing}: …".`,
    );
  if (needsSignIn && storageState === undefined)
    throw new UsageError(
      'The recipe was made while signed in; add --storage-state with a file that "dowser login" saved.',
    );
}

function rowsOfRecipe(given: Recipe, table: Table): Rows {
  const healed = table.options.heal === false ? undefined : table.recipe.stored<Recipe>();
  if (healed)
    table.runtime.log.warn(
      'Following the recipe as an earlier run healed it; --update-recipe writes that into its file',
    );
  const accept = [...new Set([...(given.accept ?? []), ...(table.options.accept ?? [])])];
  const recipe = { ...(healed ?? given), accept: accept.length > 0 ? accept : undefined };
  const rows = readHealing(recipe, table, table.options);
  return finishList(rows, recipe.details, table);
}

export function runList(written: Recipe, given: RecipeOptions): Run {
  const { children, options } = withChildrenApart(given, written.children);
  const saved = withEdits(written);
  const checked = checkOptions(options);
  const secrets = new Secrets();
  refuseExamples(options);
  const added = checkShape(options);
  const shape = added ? shapeOver(saved.shape, added) : saved.shape;
  checkNeeds(saved, checked);
  checkExpressions(saved.records, shape);
  checkDetails(saved.details);
  const settings = settingsOf(checked, saved);
  const { page, steps, each } = withEnvironment(saved, process.env, secrets);
  secrets.addFromUrls(
    [page, ...(each?.[URL_COLUMN] ?? []), ...addressesIn(steps)],
    Object.keys({ ...saved.inputs, ...checked.each }),
  );
  const known = [...Object.keys(saved.inputs ?? {}), ...inputNamesOf(page, steps)];
  const unknown = Object.keys({ ...checked.inputs, ...(checked.each && valueRowsOf(checked.each)[0]) }).find(
    (name) => !known.includes(name),
  );
  if (unknown !== undefined)
    throw new UsageError(`The recipe has no input "${unknown}"; add it under "inputs", or leave it out.`);
  const identify = (recipe: AnyRecipe): JobIdentity =>
    recipeIdentity(recipe, [
      checked.inputs ?? {},
      checked.each,
      ...(added ? [added] : []),
      ...marksOfJob(settings, checked),
      ...addedTo(written.children, children),
    ]);
  const isVariant =
    Object.keys({ ...checked.inputs, ...checked.each, ...added?.keep }).length > 0 || added?.explode !== undefined;
  const job: Job = {
    site: { urls: [page], identity: identify(written), isVariant },
    shape,
    settings,
    children,
    given: { recipe: saved, identify },
    rows: (table) => rowsOfRecipe(saved, table),
  };
  return new Run(page, job, checked, secrets);
}

export async function readRecipeText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error: unknown) => {
    const advice = /^https?:/.test(file) ? 'for a URL, use "dowser scrape"' : 'check the path';
    throw new UsageError(`Cannot read the recipe ${file} (${describeFileError(error)}); ${advice}.`);
  });
  return decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' });
}

export async function loadRecipe(file: string): Promise<AnyRecipe> {
  return parseRecipe(await readRecipeText(file), file);
}
