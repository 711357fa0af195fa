import { UsageError } from '../model/errors.ts';
import type { PlaceFields } from '../model/geo.ts';
import { type JsonObject, stringifyJson } from '../model/json.ts';
import type { Destination } from './destination.ts';
import { Features } from './geojson.ts';
import { formatExtensionOf } from './packing.ts';
import { printable } from './printable.ts';
import type { ColumnFacts } from './spooled-table.ts';
import { SpooledTable } from './spooled-table.ts';

export interface Writer {
  add(records: JsonObject[]): Promise<void>;
  /** Where the records of a tabular format wait. */
  readonly table?: SpooledTable;
  /** Makes what has been written a valid document. */
  finish(columns: ColumnFacts): Promise<void>;
  dispose?(): Promise<void>;
}

// JSON leaves some control codes as they are; escaped, they mean the same and cannot reach a terminal.
export const jsonLine = (record: JsonObject): string => printable(stringifyJson(record));

function arrayWriter(to: Destination, before = '', after = ''): Writer {
  let count = 0;
  return {
    add: (records) =>
      to.write(records.map((record) => `${count++ === 0 ? `${before}[` : ','}\n${jsonLine(record)}`).join('')),
    finish: () => to.write(`${count === 0 ? `${before}[` : '\n'}]${after}\n`),
  };
}

/** Each format's library is loaded only when that format is written. */
function tableWriter(
  to: Destination,
  load: () => Promise<(table: SpooledTable, to: Destination, facts: ColumnFacts) => Promise<void>>,
): Writer {
  const table = new SpooledTable();
  return {
    add: (records) => table.add(records),
    table,
    finish: async (facts) => (await load())(table, to, facts),
    dispose: () => table.close(),
  };
}

const WRITERS = {
  jsonl: (to: Destination): Writer => ({
    add: (records) => to.write(records.map((record) => `${jsonLine(record)}\n`).join('')),
    finish: async () => undefined,
  }),
  json: (to: Destination) => arrayWriter(to),
  csv: (to: Destination) => tableWriter(to, async () => (await import('./csv.ts')).writeCsv),
  xlsx: (to: Destination) => tableWriter(to, async () => (await import('./xlsx.ts')).writeXlsx),
  parquet: (to: Destination) => tableWriter(to, async () => (await import('./parquet.ts')).writeParquet),
  markdown: (to: Destination) => tableWriter(to, async () => (await import('./markdown-file.ts')).writeMarkdown),
  geojson(to: Destination, fields: PlaceFields): Writer {
    const features = new Features(fields);
    const array = arrayWriter(to, '{"type":"FeatureCollection","features":', '}');
    return {
      add: (records) => array.add(records.map((record) => features.of(record))),
      finish() {
        features.check();
        return array.finish({});
      },
    };
  },
};

export type FileFormat = keyof typeof WRITERS;
export type Format = FileFormat | 'sqlite';
export const FORMATS = [...Object.keys(WRITERS), 'sqlite'] as Format[];
const OTHER_NAMES: Record<string, Format> = {
  '': 'jsonl',
  ndjson: 'jsonl',
  md: 'markdown',
  db: 'sqlite',
  sqlite3: 'sqlite',
};

export function writerFor(format: FileFormat, destination: Destination, fields: PlaceFields): Writer {
  return WRITERS[format](destination, fields);
}

/** The format that was asked for, or else the one that a file's extension names. */
export function formatFor(path: string | undefined, asked: string | undefined): Format {
  const name = (asked ?? formatExtensionOf(path ?? '').slice(1)).toLowerCase();
  const format = FORMATS.find((one) => one === name || one === OTHER_NAMES[name]);
  if (format) return format;
  const choices = FORMATS.join(', ');
  throw new UsageError(
    asked
      ? `There is no format "${asked}"; choose one of ${choices}.`
      : `The extension of ${path} names no format; use one of ${choices}, or add --format.`,
  );
}

/** For the option `markdown`, which an output in that format implies. */
export function wantsMarkdown({ output, format }: { output?: string; format?: string }): true | undefined {
  return formatFor(output, format) === 'markdown' || undefined;
}
