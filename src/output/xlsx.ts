import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import writeXlsxFile, { type Cell } from 'write-excel-file/node';
import { getCellAddress, sanitizeAttributeValue } from 'write-excel-file/utility';
import { DowserError } from '../model/errors.ts';
import { asText, type Json } from '../model/json.ts';
import { momentOf } from '../model/moments.ts';
import type { Destination } from './destination.ts';
import { type Column, kindOf, type Table } from './table.ts';

const MOST_ROWS = 1_048_575;
const MOST_COLUMNS = 16_384;
const LONGEST_TEXT = 32_767;
const SHOWN_DIGITS = 15;
/** Excel takes a sheet with more links, or a longer one, for damaged. */
const [MOST_LINKS, LONGEST_LINK] = [65_530, 2000];
const [NARROWEST, WIDEST] = [8, 60];
const SHEET = 'xl/worksheets/sheet1.xml';
const RELATIONSHIPS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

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

/** Undefined for a value that is no date, or one before the spreadsheet's calendar is right. */
function dateCell(value: Json): Cell | undefined {
  const moment = momentOf(value);
  if (!moment || moment.date < new Date('1900-03-01')) return undefined;
  return { type: Date, value: moment.date, format: moment.form === 'day' ? 'yyyy-mm-dd' : 'yyyy-mm-dd hh:mm:ss' };
}

const isLink = (value: Json): value is string =>
  typeof value === 'string' &&
  value.length <= LONGEST_LINK &&
  /^https?:\/\/[\w.-]+(?::\d+)?(?:[/?#][!#-;=?-[\]_a-z~]*)?$/i.test(value) &&
  !/%(?![\da-f]{2})|#.*#/i.test(value);

/** Adds what the library does not write. A link is a relationship, so that no cell is a formula. */
function addFilterAndLinks(
  parts: Record<string, Uint8Array>,
  range: string,
  links: [cell: string, url: string][],
): void {
  const anchors = links.map(
    ([cell], index) => `<hyperlink ref="${cell}" r:id="link${index}" xmlns:r="${RELATIONSHIPS}"/>`,
  );
  const added = `<autoFilter ref="${range}"/>${links.length > 0 ? `<hyperlinks>${anchors.join('')}</hyperlinks>` : ''}`;
  const targets = links.map(
    ([, url], index) =>
      `<Relationship Id="link${index}" Type="${RELATIONSHIPS}/hyperlink" Target="${sanitizeAttributeValue(url)}" TargetMode="External"/>`,
  );
  parts[SHEET] = strToU8(strFromU8(parts[SHEET] as Uint8Array).replace('</sheetData>', (end) => end + added));
  parts['xl/worksheets/_rels/sheet1.xml.rels'] = strToU8(
    `<?xml version="1.0"?><Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${targets.join('')}</Relationships>`,
  );
}

export async function writeXlsx(table: Table, to: Destination, dates: string[]): Promise<void> {
  const { columns } = table;
  if (table.count > MOST_ROWS || columns.length > MOST_COLUMNS)
    throw new DowserError(
      `XLSX holds ${MOST_ROWS} records and ${MOST_COLUMNS} columns at most; choose another format.`,
    );
  const sheet: Cell[][] = [columns.map(({ name }) => ({ type: String, value: escaped(name), fontWeight: 'bold' }))];
  // A heading shares its cell with the filter's button.
  const widths = columns.map(({ name }) => name.length + 2);
  const links: [string, string][] = [];
  const cellAt = (value: Json, index: number): Cell => {
    const { name, kinds } = columns[index] as Column;
    widths[index] = Math.max(widths[index] as number, asText(value ?? '').length);
    if (!isLink(value) || links.length >= MOST_LINKS)
      return (dates.includes(name) && dateCell(value)) || cellOf(value, name, kinds.has('long'));
    links.push([getCellAddress(sheet.length, index), value]);
    return { type: String, value: escaped(value), textColor: '#0563C1' };
  };
  for await (const rows of table.rows()) for (const row of rows) sheet.push(row.map(cellAt));
  const sizes = widths.map((width) => ({ width: Math.min(Math.max(width + 2, NARROWEST), WIDEST) }));
  const parts = unzipSync(
    await writeXlsxFile(sheet, { sheet: 'records', stickyRowsCount: 1, columns: sizes }).toBuffer(),
  );
  if (columns.length > 0) addFilterAndLinks(parts, `A1:${getCellAddress(table.count, columns.length - 1)}`, links);
  // Zipped again with a fixed date and order, so that the same data gives the same bytes.
  const sorted = Object.entries(parts).sort(([a], [b]) => (a < b ? -1 : 1));
  await to.writeBytes(zipSync(Object.fromEntries(sorted), { mtime: new Date(2000, 0, 1) }));
}
