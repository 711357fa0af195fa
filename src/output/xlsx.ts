import { unzipSync, zipSync } from 'fflate';
import writeXlsxFile, { type Cell } from 'write-excel-file/node';
import { DowserError } from '../model/errors.ts';
import { asText, type Json } from '../model/json.ts';
import type { Destination } from './destination.ts';
import { kindOf, type Table } from './table.ts';

const MOST_ROWS = 1_048_575;
const MOST_COLUMNS = 16_384;
const LONGEST_TEXT = 32_767;
const SHOWN_DIGITS = 15;

/** The format's own escape, for the codes that XML cannot hold or would change. */
function escaped(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\n]|[\ufffe\uffff]|_(?=x[\dA-Fa-f]{4}_)/gu,
    (code) => `_x${code.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}

function cellOf(value: Json, column: string, hasLongIds: boolean): Cell {
  if (value === null || typeof value === 'boolean') return value;
  const [kind, text] = [kindOf(value), asText(value)];
  const isNumber =
    kind === 'float' || (kind === 'integer' && !hasLongIds && text.replace('-', '').length <= SHOWN_DIGITS);
  if (isNumber) return Number(text);
  if (text.length <= LONGEST_TEXT) return { type: String, value: escaped(text) };
  throw new DowserError(
    `A value of "${column}" is longer than the ${LONGEST_TEXT} characters that an XLSX cell holds; choose another format, or leave the field out.`,
  );
}

export async function writeXlsx(table: Table, to: Destination): Promise<void> {
  const { columns } = table;
  if (table.count > MOST_ROWS || columns.length > MOST_COLUMNS)
    throw new DowserError(
      `XLSX holds ${MOST_ROWS} records and ${MOST_COLUMNS} columns at most; choose another format.`,
    );
  const sheet: Cell[][] = [columns.map(({ name }) => ({ type: String, value: escaped(name), fontWeight: 'bold' }))];
  for await (const rows of table.rows())
    for (const row of rows)
      sheet.push(columns.map(({ name, kinds }, index) => cellOf(row[index] ?? null, name, kinds.has('long'))));
  const parts = unzipSync(await writeXlsxFile(sheet, { sheet: 'records', stickyRowsCount: 1 }).toBuffer());
  // Zipped again with a fixed date and order, so that the same data gives the same bytes.
  const sorted = Object.entries(parts).sort(([a], [b]) => (a < b ? -1 : 1));
  await to.writeBytes(zipSync(Object.fromEntries(sorted), { mtime: new Date(2000, 0, 1) }));
}
