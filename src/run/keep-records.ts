// Decides where a run's records and changes go, by how the run has ended.

import { rm } from 'node:fs/promises';
import { entriesOf, type JsonObject, objectFrom } from '../model/json.ts';
import type { ChangeFiles } from '../output/changes/change-files.ts';
import { markedName, partialName } from '../output/destination.ts';
import type { Output } from '../output/output.ts';
import { holdsMoreThan, RECIPE_FIELD } from '../output/read-back.ts';
import type { Delivery, DeliveryOptions } from './deliver.ts';
import type { Engine } from './engine.ts';

const MOST_IN_MESSAGE = 50;

/** A record as a table of several recipes has it. Its own field of that name would pass it off as another recipe's. */
export function withRecipeName(record: JsonObject, name: string | undefined): JsonObject {
  if (name === undefined) return record;
  return objectFrom([[RECIPE_FIELD, name], ...entriesOf(record).filter(([field]) => field !== RECIPE_FIELD)]);
}

/** Why a limited run may not change its file; undefined if it may. SQLite and --append remove no records. */
async function harmOfLimit({ delivery, report, cut, history, increment }: Engine): Promise<string | undefined> {
  const output = delivery?.output;
  if (!report.limited || !output) return undefined;
  // The next run would stop at these records, and never see those between them and the earlier ones.
  if (increment)
    return increment.hasEarlier ? 'would have a gap with them; leave out the limit to add to it' : undefined;
  if (output.format === 'sqlite' || (cut === 'depth' && history?.ownsOutput)) return undefined;
  return (await holdsMoreThan(output, Math.max(Number(cut) || 0, report.records)))
    ? 'holds more than this limited run may replace; remove it first if that is what you want'
    : undefined;
}

async function keepChanges(
  changes: ChangeFiles,
  { report, increment }: Engine,
  replaces: boolean,
  name: string | undefined,
  delivery: Delivery,
): Promise<string[]> {
  const subject = {
    name: name ?? report.url ?? 'Changes',
    at: report.startedAt,
    isFirstRun: report.changes?.firstRun ?? false,
    isPart: report.status !== 'complete' || report.limited || increment !== undefined,
  };
  const written = await changes.commit(subject, replaces);
  Object.assign(delivery, { changesFile: written[0], digest: changes.digest.markdown(subject, MOST_IN_MESSAGE) });
  if (changes.earlierFile) delivery.notes.push(`The changes of today's earlier runs are in ${changes.earlierFile}.`);
  return written;
}

async function removePartials(paths: string[], recipeName: string | undefined): Promise<void> {
  for (const path of paths)
    await rm(partialName(recipeName === undefined ? path : markedName(path, recipeName)), { force: true });
}

/** Puts the records and the changes in their files. Gives whether they took the place of what was there. */
export async function keepRecords(
  engine: Engine,
  output: Output,
  changes: ChangeFiles | undefined,
  options: DeliveryOptions,
  delivery: Delivery,
): Promise<boolean> {
  const [{ report, history, increment }, { recipeName }] = [engine, options];
  const isComplete = report.status === 'complete';
  const [isWhole, harm] = [isComplete && !report.limited, isComplete && (await harmOfLimit(engine))];
  const replaces = isComplete && !harm;
  // The changes are worked out first, as their baseline may be the file that is about to be replaced.
  for await (const line of (changes && history?.changes(report)) ?? [])
    await changes?.add({ ...line, record: withRecipeName(line.record as JsonObject, recipeName) });
  // Were a partial run to take a name that is still free, a later run might take its file for a baseline.
  const isWatched = Boolean(changes ?? increment ?? recipeName ?? history?.store.isLasting);
  const otherwise = !isComplete && isWatched ? 'aside' : 'beside';
  if (isComplete || report.records > 0)
    delivery.outputFile = await output.keep({
      ...engine.recipe.tracking,
      dates: engine.shaping.dateColumns,
      placing: replaces ? 'over' : otherwise,
      isWhole: isWhole && !increment,
      replaces: history?.addition?.replaces,
    });
  const written = changes ? await keepChanges(changes, engine, replaces, recipeName, delivery) : [];
  if (isWhole && isWatched && !options.append)
    await removePartials([delivery.outputFile ?? [], written].flat(), recipeName);
  if (harm) delivery.notes.push(`The records are in ${delivery.outputFile}, since ${options.output} ${harm}.`);
  return replaces;
}
