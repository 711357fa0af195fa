import { parse as parseCsv } from 'csv-parse/sync';
import { UsageError } from '../model/errors.ts';

const URL_CELL = /^<?(https?:\/\/\S+?)>?$/i;

/** The URLs in a list as people keep one: a line each, or a column of a spreadsheet, with any title, header or comments. */
export function parseUrlList(text: string, name: string): string[] {
  const lines = text
    .split(/\r\n?|\n/)
    .map((line, index) => ({ line: line.trim(), number: index + 1 }))
    .filter(({ line }) => /[^\s,;"|]/.test(line) && !line.startsWith('#'));
  const start = lines.findIndex(({ line }) => /(?:^|[\s,;"'<|])https?:\/\//i.test(line));
  if (start < 0) throw new UsageError(`${name} holds no http or https URL; write one on each line.`);
  const hostOnly = lines.slice(0, start).find(({ line }) => /^"?[\w-]+(?:\.[\w-]+)+\//.test(line));
  // A comma is part of a URL, unless a header or the line itself shows that there are columns.
  const header = lines[start - 1]?.line ?? '';
  const delimiterOf = (line: string): string | undefined =>
    ['\t', ';', ',', '|'].find(
      (mark) =>
        line.includes(mark) &&
        (header.includes(mark) ||
          line.includes('"') ||
          /\s/.test(line.replace(/\s+#.*/, '')) ||
          !/^http/i.test(line) ||
          line.endsWith(mark)),
    );
  return [...(hostOnly ? [hostOnly] : []), ...lines.slice(start)].map(({ line, number }) => {
    const bare = line.replace(/\s+#.*/, '');
    const [cells = []] = parseCsv(bare, {
      delimiter: delimiterOf(bare) ?? '\0',
      relax_quotes: true,
      relax_column_count: true,
      quote: bare.split('"').length % 2 === 1 && '"',
    });
    const urls = cells.flatMap((cell) => URL_CELL.exec(cell.trim().replace(/^'|'$/g, ''))?.[1] ?? []);
    if (urls.length === 1) return urls[0] as string;
    throw new UsageError(
      `${name}, line ${number}, holds ${urls.length ? 'several URLs' : 'no http or https URL'}; write one on each line.`,
    );
  });
}
