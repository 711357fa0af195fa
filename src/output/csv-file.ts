// A CSV file that Dowser wrote, and that a spreadsheet may have saved since.

import { pipeline, Readable } from 'node:stream';
import { parse } from 'csv-parse';
import { parse as parseText } from 'csv-parse/sync';
import { DecodeStream } from 'encoding-sniffer';
import { groupBy } from '../model/groups.ts';
import type { Dialect } from './csv.ts';
import { headerIndexIn } from './header.ts';
import { bytesOf } from './packing.ts';

export interface CsvFile {
  dialect: Dialect;
  /** It is not in Unicode, and was read as Windows-1252, which is Excel's plain "CSV" in the West. */
  isLegacy: boolean;
  /** The rows above the header. */
  above: string[][];
  header: string[];
  rows(): AsyncGenerator<string[]>;
}

const PARSING = {
  bom: true,
  relax_column_count: true,
  skip_empty_lines: true,
  record_delimiter: ['\r\n', '\n', '\r'],
};
const TELLING_ROWS = 30;
const TELLING_BYTES = 65_536;

async function isUtf8File(path: string): Promise<boolean> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const chunk of bytesOf(path)) decoder.decode(chunk, { stream: true });
    return decoder.decode() === '';
  } catch {
    return false;
  }
}

async function headOf(path: string): Promise<Buffer> {
  let head = Buffer.alloc(0);
  for await (const chunk of bytesOf(path)) {
    head = Buffer.concat([head, chunk]);
    if (head.length >= TELLING_BYTES) break;
  }
  return head;
}

/** The separator that gives the most rows one width. */
function delimiterOf(start: string, unquoted: string): string {
  const scoreOf = (delimiter: string): number => {
    const rows = parseText(start, { ...PARSING, delimiter, relax_quotes: true, skip_records_with_error: true });
    const widths = groupBy(rows.slice(0, TELLING_ROWS), ({ length }) => length);
    return Math.max(0, ...[...widths].map(([width, { length }]) => (width > 1 ? length + width / 1e5 : 0)));
  };
  // Dowser quotes a value with one of the others.
  const candidates = [',', ';', '\t'].filter((mark) => mark === ',' || unquoted.includes(mark));
  return candidates.sort((a, b) => scoreOf(b) - scoreOf(a))[0] as string;
}

export async function openCsv(path: string): Promise<CsvFile> {
  const isUtf8 = await isUtf8File(path);
  const decoded = (chunks: AsyncIterable<Buffer> | Buffer[]): Readable => {
    const bytes = Readable.from(chunks, { objectMode: false });
    return isUtf8
      ? bytes.setEncoding('utf8')
      : pipeline(bytes, new DecodeStream({ userEncoding: 'windows-1252' }), () => undefined);
  };
  const head = await headOf(path);
  const start = (await decoded([head]).toArray()).join('');
  const [, named] = /^\ufeff?sep=(.)\r?\n/.exec(start) ?? [];
  const unquoted = start.replace(/"[^"]*"/g, '');
  const delimiter = named ?? delimiterOf(start, unquoted);
  // A person types a space after each separator.
  const ltrim = unquoted.includes(', ') && delimiter === ',' && !/,[^\s,]/.test(unquoted);
  const rowsFrom = (from: number): AsyncGenerator<string[]> =>
    pipeline(decoded(bytesOf(path)), parse({ ...PARSING, delimiter, ltrim, from }), () => undefined)[
      Symbol.asyncIterator
    ]() as never;
  const first: string[][] = [];
  for await (const row of rowsFrom(named ? 2 : 1)) if (first.push(row) === TELLING_ROWS) break;
  const at = headerIndexIn(first);
  return {
    dialect: {
      delimiter,
      lineEnd: /^(?:[^"\n]|"[^"]*")*\r\n/.test(start.slice(0, 10_000)) ? '\r\n' : '\n',
      hasMark: !isUtf8 || start.startsWith('\ufeff'),
    },
    isLegacy: !isUtf8 && !/^(?:fffe|feff)$/.test(head.toString('hex', 0, 2)),
    above: first.slice(0, at),
    header: first[at] ?? [],
    rows: () => rowsFrom(at + (named ? 3 : 2)),
  };
}
