import { readFile } from 'node:fs/promises';
import { decodeBuffer } from 'encoding-sniffer';
import { RecordReader } from '../extract/records.ts';
import { Refiner } from '../extract/refine.ts';
import { type RecordsSpec, selectorOf } from '../extract/spec.ts';
import type { Context } from '../learn/context.ts';
import type { Lesson } from '../learn/learn.ts';
import { UsageError } from '../model/errors.ts';
import { Secrets } from '../model/secrets.ts';
import { describeFileError } from '../output/file-errors.ts';
import { withInputs } from '../recipe/inputs.ts';
import type { AnyRecipe, Recipe } from '../recipe/schema.ts';
import { withEnvironment } from '../recipe/values.ts';
import { checkSelection, checkSteps, parseRecipe } from '../recipe/yaml.ts';
import { identityOf, recipeIdentity } from './identity.ts';
import { LearningJob, RecipeJob } from './list-job.ts';
import { managed } from './managed.ts';
import { checkOptions, checkUrl, type RecipeOptions, type RunOptions, type ScrapeOptions } from './options.ts';
import { Run } from './run.ts';

/** Compiling finds a mistake in an expression before any request is made. */
export function checkExpressions(spec: RecordsSpec): void {
  if (selectorOf(spec) !== undefined) new RecordReader(spec);
  new Refiner(spec);
}

/** Learns the list at a URL and gives all its records. Throws a UsageError at once for a bad URL or option. */
export function scrape(url: string, options: ScrapeOptions = {}): Run {
  const [address, checked, secrets] = [checkUrl(url), checkOptions(options), new Secrets()];
  const steps = withEnvironment(checkSteps(checked.steps ?? []), process.env, secrets);
  const selection = checkSelection(options);
  checkExpressions(selection);
  const prepare = async (context: Context): Promise<Lesson> => {
    const [{ learn }, { Choice }] = await Promise.all([import('../learn/learn.ts'), import('../learn/choice.ts')]);
    const lesson = await learn(address, Object.assign(context, { steps }), new Choice(checked.want, selection));
    if (lesson.plan && checked.details)
      lesson.plan.recipe.details = { url: checked.details === true ? '' : checked.details };
    return lesson;
  };
  const identity = identityOf(address, checked.steps, selection, checked.want, checked.details);
  return new Run(
    address,
    checked,
    managed(new LearningJob(address, identity, { ...checked, inputs: {} }, prepare), checked),
    secrets,
  );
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
  const { page } = withInputs(withEnvironment(saved, process.env, secrets), checked.inputs ?? {});
  const identify = (recipe: AnyRecipe): string => recipeIdentity(recipe, checked.inputs ?? {});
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
