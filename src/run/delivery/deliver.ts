import type { Writable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { codeOf, DowserError, UsageError } from '../../model/errors.ts';
import { doubt } from '../../model/evidence.ts';
import { entriesOf, type JsonObject, objectFrom } from '../../model/json.ts';
import { dayOf } from '../../model/moments.ts';
import { Secrets } from '../../model/secrets.ts';
import { checkDistinct, FileDestination, isDevice } from '../../output/destination.ts';
import { describeFileError } from '../../output/file-errors.ts';
import { formatFor } from '../../output/formats.ts';
import { openOutputs, placeOfTable } from '../../output/open-outputs.ts';
import { Transaction } from '../../output/transaction.ts';
import { variablesOf } from '../../recipe/private.ts';
import type { AnyRecipe } from '../../recipe/schema.ts';
import { readRecipeText } from '../commands/run-recipe.ts';
import { listedDoubt } from '../remedies.ts';
import type { Report } from '../report.ts';
import { IncompleteError, Run } from '../run.ts';
import { rowsOfIterable } from '../stages/own-records.ts';
import type { Delivery, DeliveryOptions, Destined } from './keep-records.ts';
import { type Keeping, keepRecords, withRecipeName } from './keep-records.ts';
import { withPathsFilled } from './paths.ts';
import { saveRecipe } from './save-recipe.ts';

const BATCH = 500;
const FILES = ['report', 'saveRecipe', 'updateRecipe'] as const;

type Files = Partial<Record<(typeof FILES)[number], FileDestination>>;

function runOfIterable(
  records: AsyncIterable<object> | Iterable<object>,
  { key, ignore, acceptCount }: DeliveryOptions,
): Run {
  if (!(Symbol.asyncIterator in Object(records) || (Symbol.iterator in Object(records) && typeof records !== 'string')))
    throw new UsageError('deliver takes a run, an array or another iterable of records; give one of those.');
  return new Run(null, { rows: () => rowsOfIterable(records) }, { key, ignore, acceptCount }, new Secrets());
}

async function drain(run: Run, tables: Destined[], { append, recipeName }: DeliveryOptions): Promise<unknown> {
  const stamped = (record: JsonObject): JsonObject =>
    append ? objectFrom([['scraped_at', run.report.startedAt], ...entriesOf(record)]) : record;
  try {
    for await (const [table, records] of run.batches(BATCH))
      await tables
        .find((one) => one.table === table)
        ?.output?.add(records.map((record) => stamped(withRecipeName(record, recipeName))));
    return undefined;
  } catch (error) {
    if (!(error instanceof IncompleteError)) throw error;
    return error.cause;
  }
}

const textOf = (report: Report): string => `${JSON.stringify(report, null, 2)}\n`;

export const writeReport = (path: string, report: Report): Promise<void> =>
  FileDestination.replace(path, textOf(report));

async function keepRecipe(
  recipe: AnyRecipe,
  path: string,
  mayReplace: boolean,
  { files, delivery }: Keeping,
): Promise<void> {
  delivery.recipeFile = await saveRecipe(recipe, path, files, mayReplace);
  const unset = variablesOf(recipe).filter((name) => !process.env[name]);
  if (unset.length > 0) delivery.notes.push(`The recipe holds no secret; set ${unset.join(' and ')} to run it.`);
  if (delivery.recipeFile !== path)
    delivery.notes.push(
      `The recipe is in ${delivery.recipeFile}, and ${path} is as it was${mayReplace ? ', since it may have been edited' : ''}.`,
    );
}

/** Gives false if the run has not changed its recipe. */
async function updateRecipe({ engine, recipe }: Run, path: string, file: FileDestination): Promise<boolean> {
  if (!recipe || isDeepStrictEqual(recipe, engine.table.job.given?.recipe)) return false;
  const { updatedRecipe } = await import('../../recipe/update.ts');
  await file.write(updatedRecipe(await readRecipeText(path), recipe));
  return true;
}

/** A file that cannot be written undoes the run's verdict, and leaves all the others as they were. */
function noteWriteFault(error: unknown, delivery: Delivery): void {
  if (error instanceof UsageError || !(error instanceof DowserError || codeOf(error))) throw error;
  const { report } = delivery;
  const message = `The output could not be written (${describeFileError(error)}); make room or choose another place.`;
  Object.assign(delivery, { cause: error, readerLeft: codeOf(error) === 'EPIPE', notes: [] });
  for (const name of ['outputFile', 'tableFiles', 'recipeFile', 'changesFile', 'digest', 'alerts'] as const)
    delete delivery[name];
  report.status = delivery.readerLeft ? 'partial' : 'failed';
  if (delivery.readerLeft) report.reason = 'The reader of the output closed it before the end.';
  else report.reason = error instanceof DowserError ? error.message : message;
  report.doubts = [listedDoubt(doubt(delivery.readerLeft ? 'stopped' : 'fault', report.reason))];
}

/** Writes every file under a temporary name, and only then gives them their own. */
async function write(run: Run, keeping: Keeping, opened: Files): Promise<void> {
  const { tables, changes, files, options, delivery } = keeping;
  const { report } = run;
  const { recipeName: name, saveRecipe: saving, updateRecipe: updating } = options;
  delivery.cause = await drain(run, tables, options);
  delivery.recipe = run.recipe;
  const hasResult = report.status === 'complete' || report.status === 'partial';
  const replaces = hasResult && (await keepRecords(keeping));
  if (hasResult && saving !== undefined && run.recipe) await keepRecipe(run.recipe, saving, replaces, keeping);
  if (name !== undefined && report.status !== 'complete')
    await changes?.noteFault({ name, at: report.startedAt, isFirstRun: false, isPart: true, fault: report.reason });
  if (
    updating &&
    opened.updateRecipe &&
    report.status === 'complete' &&
    (await updateRecipe(run, updating, opened.updateRecipe))
  )
    delivery.recipeFile = await files.put(opened.updateRecipe);
  await opened.report?.write(textOf(report));
  if (opened.report) await files.put(opened.report);
  await files.commit();
}

async function openTables(
  tables: Destined[],
  target: string | Writable,
  options: DeliveryOptions,
  files: Transaction,
): Promise<void> {
  const format = formatFor(typeof target === 'string' ? target : undefined, options.format);
  const children = tables.flatMap(({ table, file }) => (file && table.name) ?? []);
  const outputs = await openOutputs(target, format, children, options, files);
  for (const [index, one] of tables.entries()) {
    one.output = outputs[index];
    one.table.output = options.append ? undefined : one.file;
  }
}

export async function deliver(
  records: AsyncIterable<object> | Iterable<object>,
  given: DeliveryOptions = {},
): Promise<Delivery> {
  const run = records instanceof Run ? records : runOfIterable(records, given);
  const options = await withPathsFilled(given, { date: dayOf(new Date(run.report.startedAt)) });
  const { output: target = process.stdout, recipeName } = options;
  const { report, engine } = run;
  const path = typeof target === 'string' ? target : undefined;
  const format = formatFor(path, options.format);
  const changePaths = [options.changes ?? []].flat();
  if (recipeName !== undefined && !/^[^/\\]+$/.test(recipeName))
    throw new UsageError(`A recipe's name cannot be "${recipeName}"; give one that a file could have.`);
  // A stream has one table, with the others nested in it.
  const hasTables = path !== undefined && !isDevice(path);
  const tables = engine.table.all.map(
    (table): Destined => ({
      table,
      output: undefined,
      finding: {},
      file:
        path !== undefined && (hasTables || !table.parent)
          ? { ...placeOfTable(path, format, table.name), recipe: recipeName }
          : undefined,
    }),
  );
  checkDistinct([
    ...new Set(tables.map(({ file }) => file?.path)),
    target === process.stdout ? '-' : undefined,
    ...changePaths,
    ...FILES.map((name) => options[name]),
  ]);
  const files = new Transaction();
  const opened = {} as Files;
  const delivery: Delivery = { report, notes: [], readerLeft: false };
  const changes =
    changePaths.length > 0 || engine.alerts.length > 0
      ? new (await import('../../output/changes/change-files.ts')).ChangeFiles(options, files)
      : undefined;

  let isKept = false;
  try {
    await openTables(tables, target, options, files);
    for (const name of FILES) if (options[name] !== undefined) opened[name] = await files.open(options[name]);
    await changes?.open(changePaths);

    engine.delivery = {
      tracksChanges: changes !== undefined,
      hasTables,
      savesRecipe: options.saveRecipe !== undefined,
    };
    await write(run, { engine, tables, changes, files, options, delivery }, opened);
    isKept = true;
  } catch (error) {
    if (!engine.delivery) throw error;
    noteWriteFault(error, delivery);
  } finally {
    await Promise.all([...tables.map(({ output }) => output?.close()), changes?.close(), files.close()]);
    engine.closeHistory(isKept ? report.status : 'failed', delivery.outputFile === path);
  }
  if (!isKept && options.report !== undefined) await writeReport(options.report, report);
  return delivery;
}
