import { isUtf8 } from 'node:buffer';
import { parse as parseCsv } from 'csv-parse/sync';
import { UsageError } from '../model/errors.ts';
import { wordsOf } from '../model/names.ts';
import { HEADER_WORD } from '../model/words/vocabulary.ts';
import { type Each, MOST_ROWS } from '../recipe/each.ts';
import type { Document } from '../run/documents/document.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const HEADER_WITHIN = 12;

const tidy = (cell: string): string =>
  cell
    .normalize('NFC')
    .replace(/[\u200b\ufeff]/g, '')
    .replaceAll('\u00a0', ' ')
    .trim();
const isSame = (cell: string, name: string): boolean =>
  wordsOf(cell).replaceAll(' ', '') === wordsOf(name).replaceAll(' ', '') && wordsOf(cell) !== '';

function cellsOf(text: string, delimiter: string, file: string): { record: string[]; line: number }[] {
  const options = { delimiter, relax_quotes: true, relax_column_count: true, trim: delimiter !== '\t', info: true };
  try {
    const rows = parseCsv(text, options) as unknown as { record: string[]; info: { lines: number } }[];
    return rows
      .map(({ record, info }) => ({ record: record.map(tidy), line: info.lines }))
      .filter(({ record }) => record.some(Boolean));
  } catch {
    throw new UsageError(`${file} has a quotation mark that is never closed; correct it.`);
  }
}

function fromColumns(lines: string[], start: number, delimiter: string, names: string[], file: string): Each {
  const [header, ...rows] = cellsOf(
    lines.map((line, index) => (index < start ? '' : line)).join('\n'),
    delimiter,
    file,
  );
  const heads = header?.record ?? [];
  const columns = names.flatMap((name) =>
    heads.flatMap((cell, index): [string, number][] => (isSame(cell, name) ? [[name, index]] : [])),
  );
  const twice = columns.find(([name], at) => columns.findIndex(([other]) => other === name) < at);
  if (twice) throw new UsageError(`${file} has two columns named ${twice[0]}; rename one.`);
  const width = heads.findLastIndex(Boolean) + 1;
  const values = rows.filter(({ record }) => !heads.every((cell, index) => cell === (record[index] ?? '')));
  for (const { record, line } of values) {
    const [empty] = columns.find(([, index]) => !record[index]) ?? [];
    if (record.findLastIndex(Boolean) >= Math.max(width, heads.length))
      throw new UsageError(
        `${file}, line ${line}, has more cells than its header; put a value that holds "${delimiter}" in quotes.`,
      );
    if (empty)
      throw new UsageError(`${file}, line ${line}, has no value for ${empty}; fill it in, or remove the line.`);
  }
  return Object.fromEntries(
    columns.map(([name, index]) => [name, values.map(({ record }) => record[index] as string)]),
  );
}

function fromLines(lines: string[], name: string, file: string): Each {
  const isTable = /\.[ct]sv$/i.test(file);
  const values = lines.flatMap((line, index) => {
    const cells =
      isTable || line.includes('\t')
        ? cellsOf(
            line,
            DELIMITERS.find((mark) => (isTable || mark === '\t') && line.replace(/"[^"]*"/g, '').includes(mark)) ?? ',',
            file,
          )[0]?.record.filter(Boolean)
        : [tidy(line).replace(/^"(.*)"$/, '$1')];
    if ((cells?.length ?? 0) > 1)
      throw new UsageError(
        `${file}, line ${index + 1}, has several columns, and no header above it names one "${name}"; add one, or give one value a line.`,
      );
    return cells?.[0] || [];
  });
  const [first = '', ...rest] = values;
  const standsOut = !/\d/.test(first) && rest.length >= 2 && rest.every((value) => /\d/.test(value));
  if (rest.length > 0 && (standsOut || HEADER_WORD.test(wordsOf(first)) || first.endsWith(':')))
    throw new UsageError(
      `${file} begins with "${first}", which looks like a heading; remove it, or put "${name}" on the line above the values.`,
    );
  return { [name]: values };
}

/**
 * The values in a file as people keep them: one a line, or the columns of a spreadsheet. `name` is the input that the
 * user named, and `known` are the others that a column may set.
 */
export function parseEachFile(
  { source, body }: Document,
  file: string,
  name: string | undefined,
  known: string[],
): Each {
  if (source.startsWith('PK\x03')) throw new UsageError(`${file} is a workbook; save it as CSV.`);
  if (source.includes('\0') || (source.includes('\uFFFD') && !isUtf8(body)))
    throw new UsageError(`${file} is not in UTF-8; save it again as UTF-8.`);
  const lines = source
    .split(/\r\n?|\n/)
    .map((line) => (/^\s*(?:#(?:\s|$)|```|sep=.$)|^[\s,;|"]*$/.test(line) ? '' : line));
  const names = [
    ...new Set([
      ...(name === undefined ? [] : [name]),
      ...known.filter((one) => name === undefined || !isSame(one, name)),
    ]),
  ];
  const filled = lines.flatMap((line, index) => (line ? index : [])).slice(0, HEADER_WITHIN);
  const headers = filled.flatMap((start) =>
    DELIMITERS.flatMap((delimiter) => {
      const cells = (lines[start] as string).split(delimiter);
      const fits = cells.some((cell) => (name === undefined ? names : [name]).some((one) => isSame(cell, one)));
      // A lone word further down is a value that happens to be the input's name.
      return fits && (cells.length > 1 || start === filled[0] || /\.[ct]sv$/i.test(file) || !lines[start - 1])
        ? { start, delimiter: cells.length > 1 ? delimiter : '\0', width: cells.length }
        : [];
    }),
  );
  const [header] = headers.filter(({ start }) => start === headers[0]?.start).sort((a, b) => b.width - a.width);
  if (!header && name === undefined)
    throw new UsageError(
      `No column of ${file} is named for an input (${known.join(', ') || 'there is none'}); write --each NAME=${file}.`,
    );
  const each = header
    ? fromColumns(lines, header.start, header.delimiter, names, file)
    : fromLines(lines, name as string, file);
  if (Object.values(each)[0]?.length) return each;
  throw new UsageError(`${file} holds no values; write one on each line.`);
}

/** Every row of one table with every row of another. */
export function crossed(one: Each, other: Each): Each {
  const [rows = 1, times = 1] = [one, other].map((each) => Object.values(each)[0]?.length);
  const twice = Object.keys(other).find((name) => name in one);
  if (twice) throw new UsageError(`--each gives values for ${twice} twice; give them once.`);
  if (rows * times > MOST_ROWS)
    throw new UsageError(`--each makes ${rows * times} rows, and the limit is ${MOST_ROWS}; split it.`);
  return Object.fromEntries([
    ...Object.entries(one).map(([name, values]) => [name, values.flatMap((value) => Array(times).fill(value))]),
    ...Object.entries(other).map(([name, values]) => [name, Array.from({ length: rows }, () => values).flat()]),
  ]);
}
