// Writes records in each format, so that a file is whole or as it was.

import type { Writable } from 'node:stream';
import { UsageError } from '../model/errors.ts';
import type { PlaceFields } from '../model/geo.ts';
import type { JsonObject } from '../model/json.ts';
import { FileDestination, type Placing, StreamDestination } from './destination.ts';
import { type Format, writerFor } from './formats.ts';

export interface OutputOptions extends PlaceFields {
  /** Add the records to those in the file, each with `scraped_at`. For JSON Lines, CSV and SQLite. */
  append?: boolean;
  /** Write the records into a table that other recipes share, with this name as `_recipe`. The others' rows stay. */
  recipeName?: string;
}

/** What a run turned out to be, as far as its output cares. */
export interface RunOutcome {
  placing: Placing;
  /** The records are all that the site has. */
  isWhole: boolean;
  /** The fields that the user named as the key, and the one that the recipe has. */
  key?: string[];
  likelyKey?: string;
  /** The columns that have the type `date`. */
  dates?: string[];
  /** For a run that adds to the earlier records: whether it has written one of them again. */
  replaces?: (record: JsonObject) => boolean;
}

/** Where a run's records go. A file is as it was until `keep`. */
export interface Output {
  add(records: JsonObject[]): Promise<void>;
  /** Gives the file that the records are in. */
  keep(outcome: RunOutcome): Promise<string | undefined>;
  close(): Promise<void>;
}

/** `adds`: the run keeps the records that the file has. */
export async function openOutput(
  target: string | Writable,
  format: Format,
  options: OutputOptions,
  adds = false,
): Promise<Output> {
  const path = typeof target === 'string' ? target : undefined;
  if ((options.lat === undefined) !== (options.lon === undefined))
    throw new UsageError('--lat and --lon go together; give both.');
  if (options.append && !(path && ['jsonl', 'csv', 'sqlite'].includes(format)))
    throw new UsageError('--append adds to a JSON Lines, CSV or SQLite file; name one with -o.');
  const isShared = options.recipeName !== undefined;
  if (
    path &&
    isShared &&
    !options.append &&
    (await (await import('./read-back.ts')).isShared({ path, format })) === false
  )
    throw new UsageError(
      `${path} has rows with no _recipe, so it is no table of several recipes; move it away, or name another file.`,
    );
  if (format === 'sqlite' && path) return (await import('./sqlite.ts')).SqliteOutput.open(path, options);
  if (options.append && path) return (await import('./append.ts')).openAppending(path, format);
  if (path && format !== 'sqlite' && (adds || isShared))
    return (await import('./merging.ts')).MergingOutput.open(path, format, options);
  const destination = path === undefined ? new StreamDestination(target as Writable) : await FileDestination.open(path);
  if (format === 'sqlite' || (destination.isTerminal && ['xlsx', 'parquet'].includes(format)))
    throw new UsageError(`The ${format} format needs a file; name one with -o.`);
  const writer = writerFor(format, destination, options);
  return {
    add: (records) => writer.add(records),
    async keep({ placing, dates }) {
      await writer.finish(dates);
      await destination.flush();
      return destination instanceof FileDestination ? destination.commit(placing) : undefined;
    },
    async close() {
      await writer.dispose?.();
      if (destination instanceof FileDestination) await destination.discard();
    },
  };
}
