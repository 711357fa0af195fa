import { readFile } from 'node:fs/promises';
import { decodeBuffer } from 'encoding-sniffer';
import { RecordReader } from '../extract/records.ts';
import { Refiner } from '../extract/shape/refine.ts';
import { type RecordsSpec, selectorOf } from '../extract/spec.ts';
import { UsageError } from '../model/errors.ts';
import { Secrets } from '../model/secrets.ts';
import { addressesIn } from '../model/step.ts';
import { describeFileError } from '../output/file-errors.ts';
import { rowsOf, URL_COLUMN } from '../recipe/each.ts';
import { inputNamesOf } from '../recipe/page-inputs.ts';
import type { AnyRecipe, Recipe } from '../recipe/schema.ts';
import { withEnvironment } from '../recipe/values.ts';
import { parseRecipe } from '../recipe/yaml.ts';
import type { Identity } from '../state/store.ts';
import { recipeIdentity } from './job-name.ts';
import { RecipeJob } from './list-job.ts';
import { managed } from './managed.ts';
import { checkOptions, type RecipeOptions, type RunOptions } from './options.ts';
import { Run } from './run.ts';

/** Compiling finds a mistake in an expression before any request is made. */
export function checkExpressions(spec: RecordsSpec): void {
  if (selectorOf(spec) !== undefined) new RecordReader(spec);
  new Refiner(spec);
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

export function runList(saved: Recipe, options: RecipeOptions): Run {
  const [checked, secrets] = [checkOptions(options), new Secrets()];
  checkNeeds(saved, checked);
  checkExpressions(saved.records);
  const { page, steps, each } = withEnvironment(saved, process.env, secrets);
  secrets.addFromUrls(
    [page, ...(each?.[URL_COLUMN] ?? []), ...addressesIn(steps)],
    Object.keys({ ...saved.inputs, ...checked.each }),
  );
  const known = [...Object.keys(saved.inputs ?? {}), ...inputNamesOf(page, steps)];
  const unknown = Object.keys({ ...checked.inputs, ...(checked.each && rowsOf(checked.each)[0]) }).find(
    (name) => !known.includes(name),
  );
  if (unknown !== undefined)
    throw new UsageError(`The recipe has no input "${unknown}"; add it under "inputs", or leave it out.`);
  const identify = (recipe: AnyRecipe): Identity => recipeIdentity(recipe, [checked.inputs ?? {}, checked.each]);
  const job = managed(new RecipeJob(page, identify(saved), checked, saved), checked);
  return Object.assign(new Run(page, checked, job, secrets), { recipe: saved, identify });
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
