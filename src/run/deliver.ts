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

type Files = Partial<Record<'report' | 'saveRecipe' | 'updateRecipe' | 'changes', FileDestination>>;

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
async function wouldShrink({ delivery, report, limit = 0, isCutByDepth, memory }: Run): Promise<boolean> {
  const output = delivery?.output;
  if (!report.limited || !output || output.format === 'sqlite' || (isCutByDepth && memory?.ownsOutput)) return false;
  return (await import('../output/read-back.ts')).holdsMoreThan(output, Math.max(limit, report.records));
}

async function keepResults(
  run: Run,
  output: Output,
  files: Files,
  options: DeliveryOptions,
  delivery: Delivery,
): Promise<void> {
  const { report, memory } = run;
  const isComplete = report.status === 'complete';
  const isWhole = isComplete && !report.limited;
  const isTrial = isComplete && (await wouldShrink(run));
  const placing: Placing = isComplete && !isTrial ? 'over' : 'beside';
  // The changes are worked out first, as their baseline may be the file that is about to be replaced.
  if (files.changes && memory)
    for await (const line of memory.changes(report)) await files.changes.write(`${jsonLine(line)}\n`);
  // Were a partial run to take a name that is still free, a later run might take its file for a baseline.
  const isWatched = files.changes !== undefined || memory?.store.isLasting;
  const keys = { key: run.tracking.key, likelyKey: run.likelyKey };
  await files.changes?.flush();
  if (isComplete || report.records > 0)
    delivery.outputFile = await output.keep({
      placing: !isComplete && isWatched ? 'aside' : placing,
      isWhole,
      ...keys,
    });
  delivery.changesFile = await files.changes?.commit(
    // An empty file of changes is a result too.
    placing !== 'over' && existsSync(options.changes ?? '') ? 'aside' : placing,
  );
  for (const path of isWhole && isWatched && !options.append ? [delivery.outputFile, delivery.changesFile] : [])
    if (path) await rm(partialName(path), { force: true });
  if (isTrial)
    delivery.notes.push(
      `The records are in ${delivery.outputFile}, since ${options.output} holds more than this limited run may replace; remove it first if that is what you want.`,
    );
  if (options.saveRecipe === undefined || !run.recipe) return;
  delivery.recipeFile = await saveRecipe(run.recipe, options.saveRecipe, placing === 'over');
  const unset = variablesOf(run.recipe).filter((name) => !process.env[name]);
  if (unset.length > 0) delivery.notes.push(`The recipe holds no secret; set ${unset.join(' and ')} to run it.`);
  if (delivery.recipeFile !== options.saveRecipe)
    delivery.notes.push(
      `The recipe is in ${delivery.recipeFile}, and ${options.saveRecipe} is as it was${placing === 'over' ? ', since it may have been edited' : ''}.`,
    );
}

/** Drains a run into files or a stream. An existing file is replaced only by a complete run's. */
export async function deliver(run: Run, options: DeliveryOptions = {}): Promise<Delivery> {
  const { output: target = process.stdout, append = false } = options;
  const path = typeof target === 'string' ? target : undefined;
  const format = formatFor(path, options.format);
  const names = ['report', 'saveRecipe', 'updateRecipe', 'changes'] as const;
  checkDistinct([path, ...names.map((name) => options[name])]);
  const { report, recipe: given } = run;
  const [files, delivery]: [Files, Delivery] = [{}, { report, notes: [], readerLeft: false }];
  let output: Output | undefined;
  let isKept = false;
  try {
    output = await openOutput(target, format, options);
    for (const name of names) if (options[name] !== undefined) files[name] = await FileDestination.open(options[name]);
    run.delivery = {
      output: path === undefined || append ? undefined : { path, format },
      tracksChanges: files.changes !== undefined,
    };
    try {
      delivery.cause = await drain(run, output, append);
      if (report.status === 'complete' || report.status === 'partial')
        await keepResults(run, output, files, options, delivery);
      isKept = true;
      if (options.updateRecipe && run.recipe && report.status === 'complete' && !isDeepStrictEqual(run.recipe, given)) {
        const { updatedRecipe } = await import('../recipe/update.ts');
        await files.updateRecipe?.write(updatedRecipe(await readRecipeText(options.updateRecipe), run.recipe));
        delivery.recipeFile = await files.updateRecipe?.commit();
      }
    } catch (error) {
      if (error instanceof UsageError || !(error instanceof DowserError || codeOf(error))) throw error;
      delivery.readerLeft = codeOf(error) === 'EPIPE';
      delivery.cause = error;
      report.status = delivery.readerLeft ? 'partial' : 'failed';
      if (error instanceof DowserError) report.reason = error.message;
      else if (delivery.readerLeft) report.reason = 'The reader of the output closed it before the end.';
      else
        report.reason = `The output could not be written (${describeFileError(error)}); make room or choose another place.`;
    }
    if (files.report) await writeReport(files.report, report);
    return delivery;
  } finally {
    run.memory?.close(
      isKept ? report : { ...report, status: 'failed' },
      run.isCutByDepth,
      delivery.outputFile === path,
    );
    await output?.close();
    for (const file of Object.values(files)) await file.discard();
  }
}
