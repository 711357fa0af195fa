// Reads CSV as servers send it and as spreadsheets save it.

import { type JsonObject, objectFrom } from '../../model/json.ts';
import { distinctNames } from '../../model/names.ts';
import { onDemand } from '../../model/on-demand.ts';

const csvParser = onDemand<typeof import('csv-parse/sync')>('csv-parse/sync');

const DELIMITERS = [',', ';', '\t', '|'];
const HEADER_WITHIN = 12;

/** By the delimiter that a line has most of. None if a quotation mark is never closed. */
function rowsOf(text: string, line: string): string[][] {
  const [delimiter] = DELIMITERS.toSorted((a, b) => line.split(b).length - line.split(a).length);
  try {
    return csvParser().parse(text, {
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
      relax_column_count: true,
      relax_quotes: true,
    });
  } catch {
    return [];
  }
}

const isEven = (rows: string[][]): boolean => rows.length > 0 && rows.every(({ length }) => length === rows[0]?.length);

/** A title or a note has one cell. In two columns, that may as well be a header with a name missing. */
const isNote = ([first, ...others]: string[]): boolean =>
  first !== '' && (others.length !== 1 || first === 'sep=') && others.every((cell) => cell === '');

/** The table below some notes. It must be longer than they are, or they may be its first rows. */
function belowNotes(text: string, lines: string[]): string[][] {
  const rows = rowsOf(text, lines.find((line) => /[,;\t|]/.test(line) && !line.startsWith('# ')) ?? '');
  const start = rows.slice(0, HEADER_WITHIN).findIndex((row) => !isNote(row));
  return start > 0 && rows.length - start - 1 > start ? rows.slice(start) : [];
}

export function decodeCsv(text: string, type: string): JsonObject[] | undefined {
  const isDeclared = /csv|tab-separated/.test(type);
  if (!isDeclared && (/script|json|css/.test(type) || /^\s*[<[{]/.test(text))) return undefined;
  const lines = text.split(/[\r\n]+/, HEADER_WITHIN);
  const [first = ''] = lines;
  const whole = rowsOf(text, first);
  const [head = []] = whole;
  // A lone cell may also head a table of one column, but then no empty line follows it.
  const mayHaveNotes =
    isDeclared && isNote(head) && (head.length > 1 || !isEven(whole) || /^.+(?:\r?\n){2}/.test(text));
  const table = [mayHaveNotes ? belowNotes(text, lines) : [], whole].find(isEven);
  if (!table) return isDeclared && text.trim() === '' ? [] : undefined;
  const [names = [], ...rows] = table;
  const isTable =
    isDeclared ||
    (names.length > 1 && names.every((name) => name.length < 60) && (rows.length > 0 || !first.includes(' ')));
  const distinct = distinctNames(names.map((name) => name.trim()));
  return isTable ? rows.map((row) => objectFrom(row.map((cell, at) => [distinct[at] as string, cell]))) : undefined;
}
