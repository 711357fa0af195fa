import type { Writable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { codeOf, DowserError, UsageError } from '../model/errors.ts';
import { entriesOf, type JsonObject, objectFrom } from '../model/json.ts';
import { Secrets } from '../model/secrets.ts';
import { checkDistinct, FileDestination } from '../output/destination.ts';
import { describeFileError } from '../output/file-errors.ts';
import { type Format, formatFor } from '../output/formats.ts';
import { type Output, type OutputOptions, openOutput } from '../output/output.ts';
import { variablesOf } from '../recipe/private.ts';
import type { AnyRecipe } from '../recipe/schema.ts';
import { isIncrement } from './job-settings.ts';
import { keepRecords, withRecipeName } from './keep-records.ts';
import { rowsOfIterable } from './own-records.ts';
import type { Report } from './report.ts';
import { IncompleteError, Run } from './run.ts';
import { readRecipeText } from './run-recipe.ts';
import { saveRecipe } from './save-recipe.ts';

export interface DeliveryOptions extends OutputOptions {
  /** A file, or a stream, which is left open. Default: standard output. */
  output?: string | Writable;
  /** Default: by the file's extension, else JSON Lines. */
  format?: Format;
  /** A file for the report, written for every outcome. */
  report?: string;
  /** A file for the recipe. */
  saveRecipe?: string;
  /** The recipe's own file, to be brought up to date if a complete run has healed it. */
  updateRecipe?: string;
  /** Files for what was added, changed or removed since the last complete run: JSON Lines, or a digest as `.md` or `.html`. */
  changes?: string | string[];
  /** For records that are no run: the fields that tell them apart, and those whose changes are not reported. */
  key?: string[];
  ignore?: string[];
  /** @internal When the command began that runs this recipe after others. */
  batchStart?: string;
}

export interface Delivery {
  report: Report;
  /** As the run learned or followed it. */
  recipe?: AnyRecipe;
  /** Where the records, the recipe and the changes went. They go beside a file that has more to lose. */
  outputFile?: string;
  recipeFile?: string;
  changesFile?: string;
  /** With `changes`: the first of them in Markdown, for a message. */
  digest?: string;
  /** What the user should know of the files, such as why one went beside the one that was named. */
  notes: string[];
  /** The reader of the output closed it, as `head` does. */
  readerLeft: boolean;
  /** What went wrong, where the run is not complete. */
  cause?: unknown;
}

const BATCH = 500;
const FILES = ['report', 'saveRecipe', 'updateRecipe'] as const;

type Files = Partial<Record<(typeof FILES)[number], FileDestination>>;

function runOfIterable(records: AsyncIterable<object> | Iterable<object>, { key, ignore }: DeliveryOptions): Run {
  if (!(Symbol.asyncIterator in Object(records) || (Symbol.iterator in Object(records) && typeof records !== 'string')))
    throw new UsageError('deliver takes a run, an array or another iterable of records; give one of those.');
  return new Run(null, { rows: () => rowsOfIterable(records) }, { key, ignore }, new Secrets());
}

async function drain(run: Run, output: Output, { append, recipeName }: DeliveryOptions): Promise<unknown> {
  const stamped = (record: JsonObject): JsonObject =>
    append ? objectFrom([['scraped_at', run.report.startedAt], ...entriesOf(record)]) : record;
  try {
    for await (const records of run.batches(BATCH))
      await output.add(records.map((record) => stamped(withRecipeName(record, recipeName))));
    return undefined;
  } catch (error) {
    if (!(error instanceof IncompleteError)) throw error;
    return error.cause;
  }
}

export async function writeReport(file: FileDestination, report: Report): Promise<void> {
  await file.write(`${JSON.stringify(report, null, 2)}\n`);
  await file.commit();
}

async function keepRecipe(recipe: AnyRecipe, path: string, mayReplace: boolean, delivery: Delivery): Promise<void> {
  delivery.recipeFile = await saveRecipe(recipe, path, mayReplace);
  const unset = variablesOf(recipe).filter((name) => !process.env[name]);
  if (unset.length > 0) delivery.notes.push(`The recipe holds no secret; set ${unset.join(' and ')} to run it.`);
  if (delivery.recipeFile !== path)
    delivery.notes.push(
      `The recipe is in ${delivery.recipeFile}, and ${path} is as it was${mayReplace ? ', since it may have been edited' : ''}.`,
    );
}

async function updateRecipe({ engine, recipe }: Run, path: string, file: FileDestination): Promise<string | undefined> {
  if (!recipe || isDeepStrictEqual(recipe, engine.job.given?.recipe)) return undefined;
  const { updatedRecipe } = await import('../recipe/update.ts');
  await file.write(updatedRecipe(await readRecipeText(path), recipe));
  return file.commit();
}

/** A file that cannot be written undoes the run's verdict. */
function noteWriteFault(error: unknown, delivery: Delivery): void {
  if (error instanceof UsageError || !(error instanceof DowserError || codeOf(error))) throw error;
  const { report } = delivery;
  const message = `The output could not be written (${describeFileError(error)}); make room or choose another place.`;
  Object.assign(delivery, { cause: error, readerLeft: codeOf(error) === 'EPIPE' });
  report.status = delivery.readerLeft ? 'partial' : 'failed';
  if (delivery.readerLeft) report.reason = 'The reader of the output closed it before the end.';
  else report.reason = error instanceof DowserError ? error.message : message;
  report.doubts = [{ kind: delivery.readerLeft ? 'stopped' : 'fault', reason: report.reason }];
}

export async function deliver(
  records: AsyncIterable<object> | Iterable<object>,
  options: DeliveryOptions = {},
): Promise<Delivery> {
  const run = records instanceof Run ? records : runOfIterable(records, options);
  const [{ output: target = process.stdout, append = false, recipeName }, { report, engine }] = [options, run];
  const path = typeof target === 'string' ? target : undefined;
  const [format, changePaths] = [formatFor(path, options.format), [options.changes ?? []].flat()];
  if (recipeName !== undefined && !/^[^/\\]+$/.test(recipeName))
    throw new UsageError(`A recipe's name cannot be "${recipeName}"; give one that a file could have.`);
  checkDistinct([path, ...changePaths, ...FILES.map((name) => options[name])]);
  const [files, delivery]: [Files, Delivery] = [{}, { report, notes: [], readerLeft: false }];
  const changes =
    changePaths.length > 0 ? new (await import('../output/changes/change-files.ts')).ChangeFiles(options) : undefined;
  const output = await openOutput(target, format, options, isIncrement(engine.job.settings));
  let isKept = false;
  const write = async (): Promise<void> => {
    delivery.cause = await drain(run, output, options);
    delivery.recipe = run.recipe;
    const hasResult = report.status === 'complete' || report.status === 'partial';
    const replaced = hasResult && (await keepRecords(engine, output, changes, options, delivery));
    if (hasResult && options.saveRecipe !== undefined && run.recipe)
      await keepRecipe(run.recipe, options.saveRecipe, replaced, delivery);
    isKept = true;
    if (recipeName !== undefined && report.status !== 'complete')
      await changes?.noteFault({
        name: recipeName,
        at: report.startedAt,
        isFirstRun: false,
        isPart: true,
        fault: report.reason,
      });
    if (options.updateRecipe && files.updateRecipe && report.status === 'complete')
      delivery.recipeFile = (await updateRecipe(run, options.updateRecipe, files.updateRecipe)) ?? delivery.recipeFile;
  };
  try {
    for (const name of FILES) if (options[name] !== undefined) files[name] = await FileDestination.open(options[name]);
    await changes?.open(changePaths);
    engine.delivery = {
      output: path === undefined || append ? undefined : { path, format, recipe: recipeName },
      tracksChanges: changes !== undefined,
    };
    await write().catch((error: unknown) => noteWriteFault(error, delivery));
    if (files.report) await writeReport(files.report, report);
    return delivery;
  } finally {
    engine.closeHistory(isKept ? report.status : 'failed', delivery.outputFile === path);
    await Promise.all([output.close(), changes?.close()]);
    for (const file of Object.values(files)) await file.discard();
  }
}
