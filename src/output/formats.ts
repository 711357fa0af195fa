import { extname } from 'node:path';
import { UsageError } from '../model/errors.ts';
import { type JsonObject, stringifyJson } from '../model/json.ts';
import { CsvWriter } from './csv.ts';
import type { Destination } from './destination.ts';
import { printable } from './printable.ts';

export interface Writer {
  add(record: JsonObject): Promise<void>;
  /** Makes what has been written a valid document. */
  finish(): Promise<void>;
  dispose?(): Promise<void>;
}

// JSON leaves some control codes as they are; escaped, they mean the same and cannot reach a terminal.
const line = (record: JsonObject): string => printable(stringifyJson(record));

const WRITERS = {
  jsonl: (to: Destination): Writer => ({
    add: (record) => to.write(`${line(record)}\n`),
    finish: async () => undefined,
  }),
  json(to: Destination): Writer {
    let count = 0;
    return {
      add: (record) => to.write(`${count++ === 0 ? '[' : ','}\n${line(record)}`),
      finish: () => to.write(count === 0 ? '[]\n' : '\n]\n'),
    };
  },
  csv: (to: Destination): Writer => new CsvWriter(to),
};

export type Format = keyof typeof WRITERS;
export const FORMATS = Object.keys(WRITERS) as Format[];

export function writerFor(format: Format, destination: Destination): Writer {
  return WRITERS[format](destination);
}

/** The format that was asked for, or else the one that a file's extension names. */
export function formatFor(path: string | undefined, asked: string | undefined): Format {
  const name = (asked ?? extname(path ?? '').slice(1)).toLowerCase().replace(/^(?:ndjson)?$/, 'jsonl');
  const format = FORMATS.find((one) => one === name);
  if (format) return format;
  const choices = FORMATS.join(', ');
  throw new UsageError(
    asked
      ? `There is no format "${asked}"; choose one of ${choices}.`
      : `The extension of ${path} names no format; use one of ${choices}, or add --format.`,
  );
}
