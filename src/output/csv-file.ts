import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { CsvError, parse } from 'csv-parse';
import { DowserError } from '../model/errors.ts';

/** A CSV file that Dowser wrote, and that a spreadsheet may have saved since. */
export interface CsvFile {
  delimiter: string;
  hasMark: boolean;
  header: string[];
  rows: AsyncGenerator<string[]>;
}

async function* rowsOf(path: string, delimiter: string): AsyncGenerator<string[]> {
  const parser = parse({
    delimiter,
    bom: true,
    relax_column_count_less: true,
    skip_empty_lines: true,
    record_delimiter: ['\r\n', '\n', '\r'],
  });
  pipeline(createReadStream(path), parser, () => undefined);
  try {
    for await (const row of parser as AsyncIterable<string[]>) {
      if (row.some((cell) => cell.includes('\uFFFD')) && !(await buffer(createReadStream(path))).includes('\uFFFD'))
        throw new DowserError(`${path} is not in UTF-8; save it again as "CSV UTF-8".`);
      yield row;
    }
  } catch (error) {
    throw error instanceof CsvError
      ? new DowserError(
          `${path} is no table with its header on the first line (${error.message}); correct it or move it away.`,
        )
      : error;
  }
}

export async function openCsv(path: string): Promise<CsvFile> {
  const start = (await buffer(createReadStream(path, { end: 65_536 }))).toString();
  const firstLine =
    start
      .replace(/"[^"]*"/g, '')
      .trimStart()
      .split(/[\r\n]/)[0] ?? '';
  const [delimiter = ','] = [',', ';', '\t'].sort((a, b) => firstLine.split(b).length - firstLine.split(a).length);
  const rows = rowsOf(path, delimiter);
  return { delimiter, hasMark: start.startsWith('\ufeff'), header: (await rows.next()).value ?? [], rows };
}
