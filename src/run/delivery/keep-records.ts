// Decides where a run's records and changes go, by how the run has ended and by what their file holds.

import { doubt } from '../../model/evidence.ts';
import type { Pairing } from '../../model/identity.ts';
import { entriesOf, type JsonObject, objectFrom } from '../../model/json.ts';
import type { ChangeFiles } from '../../output/changes/change-files.ts';
import { holdsData, markedName, partialName } from '../../output/destination.ts';
import type { Format } from '../../output/formats.ts';
import type { Output } from '../../output/output.ts';
import { RECIPE_FIELD } from '../../output/read-back.ts';
import type { Transaction } from '../../output/transaction.ts';
import type { Engine } from '../engine.ts';
import type { Delivery, DeliveryOptions } from './deliver.ts';
import { examineFile, type Finding, quoted } from './existing-file.ts';

const MOST_IN_MESSAGE = 50;

/** A run on its way into its files. */
export interface Keeping {
  engine: Engine;
  output: Output;
  format: Format;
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

/** The file stays locked from now until the run's files are in place. */
async function examine({ engine, output, format, files, options }: Keeping): Promise<Finding> {
  const { output: path, append = false, recipeName: recipe } = options;
  if (typeof path !== 'string' || engine.report.status !== 'complete') return {};
  const isJoined = append || recipe !== undefined || engine.table.increment !== undefined;
  try {
    if (isJoined || (await holdsData(path))) await files.lock(path);
  } catch (error) {
    return { doubt: doubt('file', (error as Error).message) };
  }
  return examineFile({ path, format, recipe }, output.columns, append, engine.table);
}

async function keepChanges(
  { engine, changes, options, delivery }: Keeping,
  finding: Finding,
  replaces: boolean,
): Promise<string[]> {
  const { report, table } = engine;
  const { history, increment } = table;
  const { recipeName } = options;
  if (!changes || !history) return [];
  const { ignore = [], ...how } = table.recognition;
  const { mayReplace, isArchive, date } = increment?.addition ?? {};
  // Where no row is lost by it, a record with another date counts as an edit.
  const comparing = { ...how, ignore: [...ignore, ...(finding.carried ?? [])], mayReplace, isArchive, date };
  const { counts, lines } = await history.changes(report, comparing);
  for (const line of lines)
    await changes.add({ ...line, record: withRecipeName(line.record as JsonObject, recipeName) });
  table.note({ changes: counts });
  engine.revise();
  const subject = {
    name: recipeName ?? report.url ?? 'Changes',
    at: report.startedAt,
    isFirstRun: report.changes?.firstRun ?? false,
    isPart: report.status !== 'complete' || report.limited || increment !== undefined,
  };
  const written = await changes.keep(subject, replaces);
  Object.assign(delivery, { changesFile: written[0], digest: changes.digest.markdown(subject, MOST_IN_MESSAGE) });
  if (changes.earlierFile) delivery.notes.push(`The changes of today's earlier runs are in ${changes.earlierFile}.`);
  return written;
}

async function keepOutput(
  { engine, output, files, options, delivery }: Keeping,
  finding: Finding,
  isWatched: boolean,
): Promise<void> {
  const { report, table } = engine;
  const { increment } = table;
  const isComplete = report.status === 'complete';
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
  } = await output.keep({
    ...table.recipe.tracking,
    ...finding,
    dates: table.shaping.dateColumns,
    // Were a partial run to take a name that is still free, a later run might take its file for a baseline.
    placing: isComplete && !finding.harm ? 'over' : !isComplete && isWatched ? 'aside' : 'beside',
    isWhole: isComplete && !report.limited && !increment,
    pair,
    addition: increment?.addition,
  });
  delivery.outputFile = path;
  if (obstacle) return engine.raise(doubt('file', obstacle));
  if (finding.harm) delivery.notes.push(`The records are in ${path}, since ${options.output} ${finding.harm}.`);
  if (finding.carried)
    delivery.notes.push(`${path} keeps its ${quoted(finding.carried)}, which this run does not give.`);
  const loss = lost.length > 0 ? `all that it had under ${quoted(lost)}` : finding.mayLose;
  if (loss && path) delivery.notes.push(`The earlier ${path}, with ${loss}, is kept as ${await files.keepCopy(path)}.`);
}

/** Readies the files of the records and the changes. Gives whether they will take the place of what is there. */
export async function keepRecords(keeping: Keeping): Promise<boolean> {
  const { engine, changes, files, options, delivery } = keeping;
  const { report } = engine;
  const { history, increment } = engine.table;
  const { recipeName, append } = options;
  const finding = await examine(keeping);
  if (finding.doubt) engine.raise(finding.doubt);
  // A database that is the baseline cannot be read once it is being changed.
  if (changes) await history?.earlierCount();
  const isWatched = Boolean(changes ?? increment ?? recipeName ?? history?.store.isLasting);
  if (report.status === 'complete' || report.records > 0) await keepOutput(keeping, finding, isWatched);
  const replaces = report.status === 'complete' && !finding.harm;
  const written = await keepChanges(keeping, finding, replaces);
  for (const path of replaces && !report.limited && isWatched && !append
    ? [delivery.outputFile ?? [], written].flat()
    : [])
    files.remove(partialName(recipeName === undefined ? path : markedName(path, recipeName)));
  return replaces;
}
