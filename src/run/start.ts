import { readFile } from 'node:fs/promises';
import { decodeBuffer } from 'encoding-sniffer';
import { RecordReader } from '../extract/records.ts';
import { Refiner } from '../extract/refine.ts';
import { selectorOf } from '../extract/spec.ts';
import { Choice } from '../learn/choice.ts';
import type { Context } from '../learn/context.ts';
import type { Lesson } from '../learn/learn.ts';
import { UsageError } from '../model/errors.ts';
import { Secrets } from '../model/secrets.ts';
import { describeFileError } from '../output/file-errors.ts';
import type { Recipe } from '../recipe/schema.ts';
import { withEnvironment, withInputs } from '../recipe/values.ts';
import { checkRecipe, checkSelection, checkSteps, parseRecipe } from '../recipe/yaml.ts';
import { listJob } from './list-job.ts';
import { checkOptions, checkUrl, type RecipeOptions, type ScrapeOptions } from './options.ts';
import { Run } from './run.ts';

/** Learns the list at a URL and gives all its records. Throws a UsageError at once for a bad URL or option. */
export function scrape(url: string, options: ScrapeOptions = {}): Run {
  const [address, checked] = [checkUrl(url), checkOptions(options)];
  const steps = checkSteps(checked.steps ?? []);
  const selection = checkSelection(options);
  // Compiling finds a mistake in an expression before any request is made.
  if (selectorOf(selection) !== undefined) new RecordReader(selection);
  new Refiner(selection);
  const choice = new Choice(checked.want, selection);
  const prepare = async (context: Context): Promise<Lesson> => {
    const { learn } = await import('../learn/learn.ts');
    return learn(address, Object.assign(context, { steps }), choice);
  };
  return new Run(address, checked, listJob(address, checked, prepare));
}

/** Gives all the records of a recipe's list. Throws a UsageError at once for a bad recipe or option. */
export function run(recipe: Recipe, options: RecipeOptions = {}): Run {
  const [saved, checked, secrets] = [checkRecipe(recipe), checkOptions(options), new Secrets()];
  const missing = saved.needsHeaders?.find((name) => !checked.headers?.[name]);
  if (missing)
    throw new UsageError(
      `The recipe was made with a ${missing} header, which it does not hold; add --header "${missing}: …".`,
    );
  // Compiling the expressions finds a mistake in them before any request is made.
  new RecordReader(saved.records);
  new Refiner(saved.records);
  const ready = withInputs(withEnvironment(saved, process.env, secrets), checked.inputs ?? {});
  const prepare = async (context: Context): Promise<Lesson> => {
    Object.assign(context, { steps: ready.steps ?? [], declinesConsent: ready.declineConsent ?? false });
    return { plan: { recipe: ready } };
  };
  return Object.assign(new Run(ready.page, checked, listJob(ready.page, checked, prepare), secrets), { recipe: saved });
}

export async function loadRecipe(file: string): Promise<Recipe> {
  const bytes = await readFile(file).catch((error: unknown) => {
    const advice = /^https?:/.test(file) ? 'for a URL, use "dowser scrape"' : 'check the path';
    throw new UsageError(`Cannot read the recipe ${file} (${describeFileError(error)}); ${advice}.`);
  });
  return parseRecipe(decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' }), file);
}
