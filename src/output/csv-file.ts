// A CSV file that Dowser wrote, and that a spreadsheet may have saved since.

import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { parse } from 'csv-parse';
import { parse as parseText } from 'csv-parse/sync';
import { DecodeStream } from 'encoding-sniffer';
import { groupBy } from '../model/groups.ts';
import type { Dialect } from './csv.ts';
import { headerIndexIn } from './header.ts';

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

async function isUtf8File(path: string): Promise<boolean> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const chunk of createReadStream(path)) decoder.decode(chunk, { stream: true });
    return decoder.decode() === '';
  } catch {
    return false;
  }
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
  const open = (end?: number): Readable => {
    const bytes = createReadStream(path, { end, encoding: isUtf8 ? 'utf8' : undefined });
    return isUtf8 ? bytes : pipeline(bytes, new DecodeStream({ userEncoding: 'windows-1252' }), () => undefined);
  };
  const start = (await open(65_535).toArray()).join('');
  const [, named] = /^\ufeff?sep=(.)\r?\n/.exec(start) ?? [];
  const unquoted = start.replace(/"[^"]*"/g, '');
  const delimiter = named ?? delimiterOf(start, unquoted);
  // A person types a space after each separator.
  const ltrim = unquoted.includes(', ') && delimiter === ',' && !/,[^\s,]/.test(unquoted);
  const rowsFrom = (from: number): AsyncGenerator<string[]> =>
    pipeline(open(), parse({ ...PARSING, delimiter, ltrim, from }), () => undefined)[Symbol.asyncIterator]() as never;
  const first: string[][] = [];
  for await (const row of rowsFrom(named ? 2 : 1)) if (first.push(row) === TELLING_ROWS) break;
  const at = headerIndexIn(first);
  const mark = Buffer.concat(await createReadStream(path, { end: 1 }).toArray());
  return {
    dialect: {
      delimiter,
      lineEnd: /^(?:[^"\n]|"[^"]*")*\r\n/.test(start.slice(0, 10_000)) ? '\r\n' : '\n',
      hasMark: !isUtf8 || start.startsWith('\ufeff'),
    },
    isLegacy: !isUtf8 && !/^(?:fffe|feff)$/.test(mark.toString('hex')),
    above: first.slice(0, at),
    header: first[at] ?? [],
    rows: () => rowsFrom(at + (named ? 3 : 2)),
  };
}
