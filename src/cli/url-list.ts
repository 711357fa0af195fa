import { parse as parseCsv } from 'csv-parse/sync';
import { UsageError } from '../model/errors.ts';

const URL_CELL = /^[<"']?(https?:\/\/\S+?)[>"']?$/i;
const DELIMITERS = ['\t', ';', ',', '|'];

/** The URLs in a list as people keep one: a line each, or a column of a spreadsheet, with any title, header or comments. */
export function parseUrlList(text: string, name: string): string[] {
  const lines = text
    .split(/\r\n?|\n/)
    .map((line) => (/^\s*(?:#|```)|^[\s,;|]*$/.test(line) ? '' : line.replace(/ +#\s.*/, '')));
  const start = lines.findIndex(
    (line) => /(?:^|[\s,;"'<|])https?:\/\//i.test(line) || /^"?[\w-]+(?:\.[\w-]+)+\//.test(line),
  );
  if (start < 0) throw new UsageError(`${name} holds no http or https URL; write one on each line.`);
  // A comma is part of a URL, unless a header or the line itself shows that there are columns.
  const [header, first = ''] = [lines.slice(0, start).findLast(Boolean), lines[start]?.trim()];
  const hasColumns = /["\s]|[,;]$/.test(first) || !/^http/i.test(first);
  const delimiter =
    DELIMITERS.find((mark) => header?.includes(mark) && first.includes(mark)) ??
    DELIMITERS.find((mark) => hasColumns && first.includes(mark));
  const options = {
    delimiter: delimiter ?? '\0',
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    info: true,
  };
  let rows: { record: string[]; info: { lines: number } }[];
  try {
    rows = parseCsv(lines.slice(start).join('\n'), options) as unknown as typeof rows;
  } catch {
    throw new UsageError(`${name} has a quotation mark that is never closed; correct it.`);
  }
  return rows.map(({ record, info }) => {
    const urls = record.flatMap((cell) => URL_CELL.exec(cell.trim())?.[1] ?? []);
    if (urls.length === 1) return urls[0] as string;
    throw new UsageError(
      `${name}, line ${start + info.lines}, holds ${urls.length ? 'several URLs' : 'no http or https URL'}; write one on each line.`,
    );
  });
}
