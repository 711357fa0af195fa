// Writes records in each format, so that a file is whole or as it was.

import { extname } from 'node:path';
import type { Writable } from 'node:stream';
import { UsageError } from '../model/errors.ts';
import type { PlaceFields } from '../model/geo.ts';
import type { Pairing, Recognition } from '../model/identity.ts';
import type { JsonObject } from '../model/json.ts';
import { type FileDestination, type Placing, StreamDestination } from './destination.ts';
import { FileOutput } from './file-output.ts';
import type { FileFormat } from './formats.ts';
import { type Format, writerFor } from './formats.ts';
import type { Earlier } from './read-back.ts';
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

/** Where a child table goes: into the same database or workbook, or into `shop-reviews.csv` beside `shop.csv`. */
export function placeOfTable(path: string, format: Format, table: string | undefined): Earlier {
  if (table === undefined || format === 'sqlite' || format === 'xlsx') return { path, format, table };
  const stem = `${path.slice(0, path.length - extname(path).length)}-${table}`;
  // A child's rows need not have a place on a map.
  return format === 'geojson' ? { path: `${stem}.json`, format: 'json' } : { path: stem + extname(path), format };
}

/** The output for the records, and one for each child table. Those are to be kept first. */
export async function openOutputs(
  target: string | Writable,
  format: Format,
  children: string[],
  options: OutputOptions,
  files: Transaction,
): Promise<Output[]> {
  if ((options.lat === undefined) !== (options.lon === undefined))
    throw new UsageError('--lat and --lon go together; give both.');
  if (options.append && !(typeof target === 'string' && ['jsonl', 'csv', 'sqlite'].includes(format)))
    throw new UsageError('--append adds to a JSON Lines, CSV or SQLite file; name one with -o.');
  if (typeof target !== 'string') return [streamOutput(target, format, options)];
  const isOfMany = options.recipeName !== undefined && !options.append;
  if (isOfMany && (await (await import('./read-back.ts')).isShared({ path: target, format })) === false)
    throw new UsageError(
      `${target} has rows with no _recipe, so it is no table of several recipes; move it away, or name another file.`,
    );
  if (format === 'sqlite') return (await import('./sqlite.ts')).openSqlite(target, children, options, files);
  const sheets = new Map<string, FileDestination>();
  const outputs: Output[] = [];
  for (const child of [undefined, ...children]) {
    const { path, format: own, table } = placeOfTable(target, format, child);

    outputs.push(
      new FileOutput(path, own as FileFormat, options, files, await files.open(path), { files: sheets, own: table }),
    );
  }
  return outputs;
}
