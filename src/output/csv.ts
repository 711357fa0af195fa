import { stringify } from 'csv-stringify/sync';
import { asText, type Json } from '../model/json.ts';
import type { Destination } from './destination.ts';
import { printable } from './printable.ts';
import type { SpooledTable } from './spooled-table.ts';

export interface Dialect {
  delimiter: string;
  lineEnd: string;
  hasMark: boolean;
}

export const PLAIN_CSV: Dialect = { delimiter: ',', lineEnd: '\n', hasMark: false };

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
/** A sign before digits in any grouping, with an exponent, a percent sign or a currency's; or the dash of an empty cell. */
const PLAIN_NUMBER =
  /^(?:[+-]?\p{Sc}?(?:\d{1,3}(?:([,.'\u00a0\u202f ])\d{2,3}(?=\1\d{3}))*(?:[,.'\u00a0\u202f ]\d{3})+|\d*)(?:[.,]\d+)?(?<=\d)(?:e[+-]?\d+)?(?:[\u00a0\u202f ]?[%‰\p{Sc}])?|-)$/iu;

/** A leading apostrophe keeps a spreadsheet from running text as a formula. */
export function asCell(value: Json): string {
  if (value === null) return '';
  return typeof value === 'string' && FORMULA.test(value) && !PLAIN_NUMBER.test(value) ? `'${value}` : asText(value);
}

export function fromCell(cell: string): string {
  return cell.startsWith("'") && asCell(cell.slice(1)) === cell ? cell.slice(1) : cell;
}

export function writeRows(to: Destination, rows: string[][], { delimiter, lineEnd } = PLAIN_CSV): Promise<void> {
  // Readers skip a blank line, and some split a line at a semicolon or a lone carriage return.
  const text = stringify(rows, {
    delimiter,
    record_delimiter: lineEnd,
    quoted_match: rows[0]?.length === 1 ? /[;\r\n\t]|^$/ : /[;\r\n\t]/,
    quoted_empty: rows[0]?.length === 1 || undefined,
  });
  return to.write(to.isTerminal ? printable(text, '\n') : text);
}

export async function writeCsv(table: SpooledTable, to: Destination): Promise<void> {
  const { columns } = table;
  if (columns.length === 0) return;
  await writeRows(to, [columns.map(({ name }) => asCell(name))]);
  for await (const rows of table.rows())
    await writeRows(
      to,
      rows.map((row) => row.map(asCell)),
    );
}
