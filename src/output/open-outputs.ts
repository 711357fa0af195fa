// Opens the output of each of a run's tables, in its format.

import type { Writable } from 'node:stream';
import { UsageError } from '../model/errors.ts';
import { type FileDestination, StreamDestination } from './destination.ts';
import { FileOutput } from './file-output.ts';
import type { FileFormat, Format } from './formats.ts';
import { writerFor } from './formats.ts';
import type { Earlier, Output, OutputOptions } from './output.ts';
import { extensionOf, isPackedName, withoutExtension } from './packing.ts';
import type { Transaction } from './transaction.ts';

function streamOutput(stream: Writable, format: Format, options: OutputOptions): Output {
  const destination = new StreamDestination(stream);
  if (format === 'sqlite' || (destination.isTerminal && ['xlsx', 'parquet'].includes(format)))
    throw new UsageError(`The ${format} format needs a file; name one with -o.`);
  const writer = writerFor(format, destination, options);
  return {
    columns: [],
    add: (records) => writer.add(records),
    declare(columns) {
      if (writer.table) writer.table.declared = columns;
    },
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
  const stem = `${withoutExtension(path)}-${table}`;
  // A child's rows need not have a place on a map.
  return format === 'geojson'
    ? { path: `${stem}.json${isPackedName(path) ? '.gz' : ''}`, format: 'json' }
    : { path: stem + extensionOf(path), format };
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
  if (typeof target === 'string' && isPackedName(target) && ['xlsx', 'parquet', 'sqlite'].includes(format))
    throw new UsageError(`Only a text format is packed; leave .gz out of ${target}.`);
  if (typeof target !== 'string') return [streamOutput(target, format, options)];
  const isOfMany = options.recipeName !== undefined && !options.append;
  if (isOfMany && (await (await import('./read-back.ts')).isShared({ path: target, format })) === false)
    throw new UsageError(
      `${target} has rows with no _recipe, so it is not a table of several recipes; move it away, or name another file.`,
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
