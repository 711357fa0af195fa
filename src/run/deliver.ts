import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { codeOf, DowserError, UsageError } from '../model/errors.ts';
import { entriesOf, type JsonObject, objectFrom } from '../model/json.ts';
import { checkDistinct, FileDestination, type Placing, partialName } from '../output/destination.ts';
import { describeFileError } from '../output/file-errors.ts';
import { type Format, formatFor, jsonLine } from '../output/formats.ts';
import { type Output, type OutputOptions, openOutput } from '../output/output.ts';
import { variablesOf } from '../recipe/private.ts';
import type { AnyRecipe } from '../recipe/schema.ts';
import type { Engine } from './engine.ts';
import type { Report } from './report.ts';
import { IncompleteError, type Run } from './run.ts';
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
  /** A file for the records that were added, changed or removed since the last complete run. */
  changes?: string;
}

export interface Delivery {
  report: Report;
  /** As the run learned or followed it. */
  recipe?: AnyRecipe;
  /** Where the records, the recipe and the changes went. They go beside a file that has more to lose. */
  outputFile?: string;
  recipeFile?: string;
  changesFile?: string;
  /** What the user should know of the files, such as why one went beside the one that was named. */
  notes: string[];
  /** The reader of the output closed it, as `head` does. */
  readerLeft: boolean;
  /** What went wrong, where the run is not complete. */
  cause?: unknown;
}

const BATCH = 500;
const FILES = ['report', 'saveRecipe', 'updateRecipe', 'changes'] as const;

type Files = Partial<Record<(typeof FILES)[number], FileDestination>>;

async function drain(run: Run, output: Output, isStamped: boolean): Promise<unknown> {
  try {
    const stamped = (record: JsonObject): JsonObject =>
      objectFrom([['scraped_at', run.report.startedAt], ...entriesOf(record)]);
    for await (const records of run.batches(BATCH)) await output.add(isStamped ? records.map(stamped) : records);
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

/** Whether a limited run would leave fewer records in its file than are there. SQLite and --append remove none. */
async function wouldShrink({ delivery, report, cut, history }: Engine): Promise<boolean> {
  const output = delivery?.output;
  if (!report.limited || !output || output.format === 'sqlite' || (cut === 'depth' && history?.ownsOutput))
    return false;
  return (await import('../output/read-back.ts')).holdsMoreThan(output, Math.max(Number(cut) || 0, report.records));
}

/** Puts the records and the changes in their files. Gives whether they took the place of what was there. */
async function keepRecords(
  engine: Engine,
  output: Output,
  files: Files,
  options: DeliveryOptions,
  delivery: Delivery,
): Promise<boolean> {
  const { report, history } = engine;
  const isComplete = report.status === 'complete';
  const isWhole = isComplete && !report.limited;
  const replaces = isComplete && !(await wouldShrink(engine));
  const placing: Placing = replaces ? 'over' : 'beside';
  // The changes are worked out first, as their baseline may be the file that is about to be replaced.
  for await (const line of (files.changes && history?.changes(report)) ?? [])
    await files.changes?.write(`${jsonLine(line)}\n`);
  await files.changes?.flush();
  // Were a partial run to take a name that is still free, a later run might take its file for a baseline.
  const isWatched = files.changes !== undefined || history?.store.isLasting;
  if (isComplete || report.records > 0)
    delivery.outputFile = await output.keep({
      ...engine.recipe.tracking,
      dates: engine.shaping.dateColumns,
      placing: !isComplete && isWatched ? 'aside' : placing,
      isWhole,
    });
  // An empty file of changes is a result too.
  delivery.changesFile = await files.changes?.commit(
    !replaces && existsSync(options.changes ?? '') ? 'aside' : placing,
  );
  if (isWhole && isWatched && !options.append) await removePartials([delivery.outputFile, delivery.changesFile]);
  if (isComplete && !replaces)
    delivery.notes.push(
      `The records are in ${delivery.outputFile}, since ${options.output} holds more than this limited run may replace; remove it first if that is what you want.`,
    );
  return replaces;
}

async function removePartials(paths: (string | undefined)[]): Promise<void> {
  for (const path of paths) if (path) await rm(partialName(path), { force: true });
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

/** Drains a run into files or a stream. An existing file is replaced only by a complete run's. */
export async function deliver(run: Run, options: DeliveryOptions = {}): Promise<Delivery> {
  const [{ output: target = process.stdout, append = false }, { report, engine }] = [options, run];
  const path = typeof target === 'string' ? target : undefined;
  const format = formatFor(path, options.format);
  checkDistinct([path, ...FILES.map((name) => options[name])]);
  const [files, delivery]: [Files, Delivery] = [{}, { report, notes: [], readerLeft: false }];
  const output = await openOutput(target, format, options);
  let isKept = false;
  const write = async (): Promise<void> => {
    delivery.cause = await drain(run, output, append);
    delivery.recipe = run.recipe;
    const hasResult = report.status === 'complete' || report.status === 'partial';
    const replaced = hasResult && (await keepRecords(engine, output, files, options, delivery));
    if (hasResult && options.saveRecipe !== undefined && run.recipe)
      await keepRecipe(run.recipe, options.saveRecipe, replaced, delivery);
    isKept = true;
    if (options.updateRecipe && files.updateRecipe && report.status === 'complete')
      delivery.recipeFile = (await updateRecipe(run, options.updateRecipe, files.updateRecipe)) ?? delivery.recipeFile;
  };
  try {
    for (const name of FILES) if (options[name] !== undefined) files[name] = await FileDestination.open(options[name]);
    engine.delivery = {
      output: path === undefined || append ? undefined : { path, format },
      tracksChanges: files.changes !== undefined,
    };
    await write().catch((error: unknown) => noteWriteFault(error, delivery));
    if (files.report) await writeReport(files.report, report);
    return delivery;
  } finally {
    engine.closeHistory(isKept ? report.status : 'failed', delivery.outputFile === path);
    await output.close();
    for (const file of Object.values(files)) await file.discard();
  }
}
