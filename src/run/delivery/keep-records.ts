// Decides where a run's records and changes go, by how the run has ended and by what their file holds.

import type { Schema } from '../../model/column-types.ts';
import { columnsOfSchema } from '../../model/column-types.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import type { Pairing } from '../../model/identity.ts';
import { entriesOf, type JsonObject, objectFrom } from '../../model/json.ts';
import { dayOf } from '../../model/moments.ts';
import type { ChangeFiles } from '../../output/changes/change-files.ts';
import type { Placing } from '../../output/destination.ts';
import { holdsData, markedName, partialName } from '../../output/destination.ts';
import type { Earlier, Output } from '../../output/output.ts';
import { RECIPE_FIELD } from '../../output/output.ts';
import type { Transaction } from '../../output/transaction.ts';
import type { AnyRecipe } from '../../recipe/schema.ts';
import type { History } from '../../state/history.ts';
import type { Engine } from '../engine.ts';
import type { OptionsOf } from '../options/options.ts';
import type { Report } from '../report.ts';
import type { Table } from '../table.ts';
import type { Alert } from './alerts.ts';
import { examineFile, type Finding, quoted } from './existing-file.ts';

const MOST_IN_MESSAGE = 50;
const MOST_IN_REPORT = 100;

export interface Destined {
  table: Table;
  output: Output | undefined;
  file: Earlier | undefined;
  finding: Finding;
}

/** A run on its way into its files. */
export interface Keeping {
  engine: Engine;
  /** The records first, and then each child table. One with no output of its own is nested in its parent. */
  tables: Destined[];
  changes: ChangeFiles | undefined;
  files: Transaction;
  options: DeliveryOptions;
  delivery: Delivery;
}

/** A record as a table of several recipes has it. Its own field of that name would pass it off as another recipe's. */
export function withRecipeName(record: JsonObject, name: string | undefined): JsonObject {
  if (name === undefined) return record;
  return objectFrom([[RECIPE_FIELD, name], ...entriesOf(record).filter(([field]) => field !== RECIPE_FIELD)]);
}

function declareColumns({ table, output }: Destined, { append, recipeName }: DeliveryOptions): void {
  const { schema } = table.typing;
  const stamps: Schema = {
    ...(append && { scraped_at: 'string' }),
    ...(recipeName !== undefined && { [RECIPE_FIELD]: 'string' }),
  };
  if (schema) output?.declare?.(new Map([stamps, schema].flatMap((one) => columnsOfSchema(one))));
}

/** An alert on a column that is not there would never go off, and nobody would know. */
function misnamedIn(alerts: Alert[], { name: table, typing, columns }: Table): Doubt | undefined {
  const known = [...new Set([...columns, ...columnsOfSchema(typing.schema ?? {}).map(([name]) => name)])];
  const unknown = alerts
    .flatMap((alert) => (alert.table === table ? alert.names : []))
    .find((name) => !known.some((one) => one === name || one.startsWith(`${name}.`)));
  return unknown === undefined || known.length === 0
    ? undefined
    : doubt(
        'fields',
        `an alert names "${unknown}", which is not a column; name one of ${known.slice(0, 30).join(', ')}`,
      );
}

/** The file stays locked from now until the run's files are in place. */
async function examine({ table, output, file }: Destined, { files, options }: Keeping): Promise<Finding> {
  if (!file || !output) return {};
  const { append = false } = options;
  const isJoined = append || file.recipe !== undefined || table.adding !== undefined;
  try {
    if (isJoined || (await holdsData(file.path))) await files.lock(file.path);
  } catch (error) {
    return { doubt: doubt('file', (error as Error).message) };
  }
  return examineFile(file, output.columns, append, table);
}

async function addChanges(
  { table, finding }: Destined,
  changes: ChangeFiles,
  { engine, options }: Keeping,
): Promise<JsonObject[]> {
  const { ignore = [], ...how } = table.recognition;
  const { mayReplace, isArchive, date } = table.adding?.addition ?? {};
  // Where no row is lost by it, a record with another date counts as an edit.
  const comparing = { ...how, ignore: [...ignore, ...(finding.carried ?? [])], mayReplace, isArchive, date };
  const { counts, lines } = await (table.history as History).changes(
    { ...engine.report, records: table.count },
    comparing,
  );
  const alerts: JsonObject[] = [];
  for (const { change = null, ...line } of lines) {
    const record = withRecipeName(line.record as JsonObject, options.recipeName);
    const whole = { change, ...(table.name !== undefined && { table: table.name }), ...line, record };
    // A run that falls short leaves the baseline, so the next would raise the same alerts again.
    const met = engine.report.status === 'complete' && engine.alerts.find((one) => one.test(whole, counts.firstRun));
    if (met) alerts.push({ alert: met.text, ...whole });
    await changes.add(whole, met ? met.text : undefined);
  }
  table.note({ changes: counts });
  return alerts;
}

async function keepChanges(keeping: Keeping, replaces: boolean): Promise<string[]> {
  const { engine, tables, changes, options, delivery } = keeping;
  const { report } = engine;
  if (changes && report.cache)
    delivery.notes.push('Answers from a cache show no changes of the site, so none are written.');
  if (!changes || report.cache || tables.some(({ table }) => !table.history)) return [];
  if (!engine.hasState && tables[0]?.file?.path.includes(dayOf(new Date(report.startedAt))))
    delivery.notes.push(
      "A file with today's date has no earlier day to compare with; add --state for changes and alerts.",
    );
  let alerts: JsonObject[] = [];
  for (const one of tables) alerts = alerts.concat(await addChanges(one, changes, keeping));
  if (engine.alerts.length > 0) {
    delivery.alerts = alerts;
    engine.table.note({ alerts: { count: alerts.length, changes: alerts.slice(0, MOST_IN_REPORT) } });
  }
  engine.revise();
  const subject = {
    name: options.recipeName ?? report.url ?? 'Changes',
    at: report.startedAt,
    isFirstRun: report.changes?.firstRun ?? false,
    isPart: report.status !== 'complete' || report.limited || engine.table.adding !== undefined,
  };
  const written = await changes.keep(subject, replaces);
  Object.assign(delivery, { changesFile: written[0], digest: changes.digest.markdown(subject, MOST_IN_MESSAGE) });
  if (changes.earlierFile) delivery.notes.push(`The changes of today's earlier runs are in ${changes.earlierFile}.`);
  return written;
}

/** Any other column is plain text, whatever it looks like. */
function markdownColumnOf({ columns, shaping, recipe, job, facts }: Table): string | undefined {
  const { markdown = facts.isMarkdown, fields = job.fields } = recipe.current?.records ?? {};
  const isMarkdown = (field: string): boolean =>
    fields ? /\|>\s*markdown\s*$/.test(`${fields[field]}`) : field === 'text' && markdown === true;
  return columns.find((name) => isMarkdown(shaping.columns.sourceOf(name)));
}

/** Gives the file that the table will be in. */
async function keepOutput(
  { table, output, file, finding }: Destined,
  placing: Placing,
  keeping: Keeping,
): Promise<string | undefined> {
  const { engine, files, delivery } = keeping;
  const { report } = engine;
  const pair: Pairing = async (earlier, now, how) => {
    const { appearanceField } = await import('../recent/record-dates.ts');
    const date = appearanceField(
      table.sample.map(({ record }) => record),
      table.shaping.firstRecords,
    );
    return (await import('../../state/matching.ts')).pairRows(earlier, now, { ...table.recognition, date, ...how });
  };
  const {
    path,
    obstacle,
    lost = [],
  } = await (output as Output).keep({
    ...table.recipe.tracking,
    ...finding,
    dates: table.shaping.dateColumns,
    markdown: markdownColumnOf(table),
    placing,
    isWhole: report.status === 'complete' && !report.limited && !table.adding,
    pair,
    addition: table.adding?.addition,
  });
  if (obstacle) engine.raise(doubt('file', obstacle));
  if (obstacle || placing !== 'over') return path;
  if (finding.carried)
    delivery.notes.push(`${path} keeps its ${quoted(finding.carried)}, which this run does not give.`);
  const loss = lost.length > 0 ? `all that it had under ${quoted(lost)}` : finding.mayLose;
  if (loss && file)
    delivery.notes.push(`The earlier ${file.path}, with ${loss}, is kept as ${await files.keepCopy(file.path)}.`);
  return path;
}

/** All the tables take the place of the earlier ones, or none does. */
async function keepOutputs(keeping: Keeping, isWatched: boolean): Promise<void> {
  const { engine, tables, files, options, delivery } = keeping;
  const harmed = tables.find(({ finding }) => finding.harm);
  const hasEarlier = (await Promise.all(tables.map(({ file }) => file && holdsData(file.path)))).some(Boolean);
  const placingNow = (): Placing => {
    const isComplete = engine.report.status === 'complete';
    // Were a partial run to take a name that is still free, a later run might take its file for a baseline.
    return isComplete && !harmed ? 'over' : hasEarlier || (!isComplete && isWatched) ? 'aside' : 'beside';
  };
  const planned = placingNow();
  const paths = new Map<Table, string | undefined>();
  for (const one of tables.filter(({ output }) => output).reverse())
    paths.set(one.table, await keepOutput(one, placingNow(), keeping));
  const placeOf = ({ table, file }: Destined): string | undefined =>
    planned !== placingNow() && file && paths.get(table) === file.path ? files.setAside(file.path) : paths.get(table);
  delivery.outputFile = placeOf(tables[0] as Destined);
  const children = tables.slice(1).filter(({ output }) => output);
  if (children.length > 0)
    delivery.tableFiles = Object.fromEntries(
      children.map((one) => [one.table.name, one.file?.table ? delivery.outputFile : placeOf(one)]),
    );
  if (harmed)
    delivery.notes.push(
      `The records are in ${delivery.outputFile}, since ${harmed.file?.path ?? options.output} ${harmed.finding.harm}.`,
    );
}

/** Finds what stands against a table's taking the place of its file. */
async function prepare(one: Destined, keeping: Keeping): Promise<void> {
  const { engine, changes, options } = keeping;
  declareColumns(one, options);
  const misnamed = engine.report.status === 'complete' && misnamedIn(engine.alerts, one.table);
  if (misnamed) engine.raise(misnamed);
  if (engine.report.status === 'complete') one.finding = await examine(one, keeping);
  if (one.finding.doubt) engine.raise(one.finding.doubt);
  const isNightly = Boolean(changes ?? engine.table.adding ?? options.append) || engine.hasState;
  if (engine.report.cache && isNightly && one.file && (await holdsData(one.file.path)))
    one.finding.harm = 'is what later runs build on, and these came from a cache';
  // A database that is the baseline cannot be read once it is being changed.
  if (changes) await one.table.history?.earlierCount();
}

/** Readies the files of the records and the changes. Gives whether they will take the place of what is there. */
export async function keepRecords(keeping: Keeping): Promise<boolean> {
  const { engine, tables, changes, files, options, delivery } = keeping;
  const { report } = engine;
  const { recipeName, append } = options;
  for (const one of tables) await prepare(one, keeping);
  const isWatched = Boolean(changes ?? engine.table.adding ?? recipeName ?? engine.table.history?.store.isLasting);
  if (report.status === 'complete' || report.records > 0) await keepOutputs(keeping, isWatched);
  const replaces = report.status === 'complete' && !tables.some(({ finding }) => finding.harm);
  const written = await keepChanges(keeping, replaces);
  const paths = [delivery.outputFile ?? [], Object.values(delivery.tableFiles ?? {}), written].flat();
  for (const path of replaces && !report.limited && isWatched && !append ? paths : [])
    files.remove(partialName(recipeName === undefined ? path : markedName(path, recipeName)));
  return replaces;
}

export type DeliveryOptions = OptionsOf<'deliver'>;

export interface Delivery {
  report: Report;
  /** As the run learned or followed it. */
  recipe?: AnyRecipe;
  /** Where the records, the recipe and the changes went. They go beside a file that has more to lose. */
  outputFile?: string;
  recipeFile?: string;
  changesFile?: string;
  /** The same for each child table, by its name. */
  tableFiles?: Record<string, string>;
  /** With `changes`: the first of them in Markdown, for a message. */
  digest?: string;
  /** With alerts: each line of the changes that met one, with that as `alert`. */
  alerts?: JsonObject[];
  /** What the user should know of the files, such as why one went beside the one that was named. */
  notes: string[];
  /** The reader of the output closed it, as `head` does. */
  readerLeft: boolean;
  /** What went wrong, where the run is not complete. */
  cause?: unknown;
}
