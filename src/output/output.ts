// Writes records in each format, so that a file is whole or as it was.

import type { Writable } from 'node:stream';
import { UsageError } from '../model/errors.ts';
import type { PlaceFields } from '../model/geo.ts';
import type { Pairing, Recognition } from '../model/identity.ts';
import type { JsonObject } from '../model/json.ts';
import { type Placing, StreamDestination } from './destination.ts';
import { FileOutput } from './file-output.ts';
import { type Format, writerFor } from './formats.ts';
import type { Transaction } from './transaction.ts';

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
  /** Finds which of the run's rows are which of the file's. */
  pair: Pairing;
  /** For a run that adds to the earlier records: how it knows those that it has written again. */
  addition?: Recognition;
  oldColumns?: string[];
  /** Of those, the ones that a person added, and the ones that the site may as well have dropped. */
  carried?: string[];
  uncertain?: string[];
  /** The old file is a workbook with other sheets, which stay. */
  hasSheets?: boolean;
  /** The run's own columns that have no value. */
  emptyColumns?: string[];
}

export interface Kept {
  /** The file that the records will be in. */
  path?: string;
  /** Why that cannot be the one that was named. */
  obstacle?: string;
  /** The columns of the old file that have cells which the new one lacks, and which may be a person's. */
  lost?: string[];
}

/** Where a run's records go. A file is as it was until its transaction is committed. */
export interface Output {
  readonly columns: string[];
  add(records: JsonObject[]): Promise<void>;
  keep(outcome: RunOutcome): Promise<Kept>;
  close(): Promise<void>;
}

function streamOutput(stream: Writable, format: Format, options: OutputOptions): Output {
  const destination = new StreamDestination(stream);
  if (format === 'sqlite' || (destination.isTerminal && ['xlsx', 'parquet'].includes(format)))
    throw new UsageError(`The ${format} format needs a file; name one with -o.`);
  const writer = writerFor(format, destination, options);
  return {
    columns: [],
    add: (records) => writer.add(records),
    async keep(outcome) {
      await writer.finish(outcome);
      await destination.flush();
      return {};
    },
    close: async () => writer.dispose?.(),
  };
}

export async function openOutput(
  target: string | Writable,
  format: Format,
  options: OutputOptions,
  files: Transaction,
): Promise<Output> {
  if ((options.lat === undefined) !== (options.lon === undefined))
    throw new UsageError('--lat and --lon go together; give both.');
  if (options.append && !(typeof target === 'string' && ['jsonl', 'csv', 'sqlite'].includes(format)))
    throw new UsageError('--append adds to a JSON Lines, CSV or SQLite file; name one with -o.');
  if (typeof target !== 'string') return streamOutput(target, format, options);
  const isOfMany = options.recipeName !== undefined && !options.append;
  if (isOfMany && (await (await import('./read-back.ts')).isShared({ path: target, format })) === false)
    throw new UsageError(
      `${target} has rows with no _recipe, so it is no table of several recipes; move it away, or name another file.`,
    );
  return format === 'sqlite'
    ? (await import('./sqlite.ts')).SqliteOutput.open(target, options, files)
    : new FileOutput(target, format, options, files, await files.open(target));
}
