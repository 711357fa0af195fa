// A workbook of one sheet, written as its rows come. Spreadsheet libraries hold the whole sheet in memory.

import { Zip, ZipDeflate } from 'fflate';
import { kindOfCell } from '../model/column-types.ts';
import { asText, type Json } from '../model/json.ts';
import { momentOf } from '../model/moments.ts';
import type { Destination } from './destination.ts';
import type { ColumnFacts } from './spooled-table.ts';
import { type SpooledTable, type TableColumn, TooLarge } from './spooled-table.ts';
import {
  FIXED_DATE,
  FIXED_PARTS,
  linkTargets,
  SHEET,
  SHEET_LINKS,
  STYLES,
  sheetEnd,
  sheetStart,
  xmlText,
} from './xlsx-parts.ts';

const MOST_ROWS = 1_048_575;
const MOST_COLUMNS = 16_384;
const LONGEST_TEXT = 32_767;
const SHOWN_DIGITS = 15;
/** Excel takes a sheet with more links, or a longer one, for damaged. */
const MOST_LINKS = 65_530;
const LONGEST_LINK = 2000;
const NARROWEST = 8;
const WIDEST = 60;
const ROWS_FOR_WIDTHS = 5000;
/** A part of a zip file, without the extension that not every spreadsheet reads. */
const LARGEST_PART = 2 ** 32 - 1;
/** The number that a spreadsheet has for 1 January 1970. */
const EPOCH = 25_569;
const DAY = 86_400_000;

const lettersOf = (index: number): string =>
  (index >= 26 ? lettersOf(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));

/** Codes that XML cannot hold take the format's own escape. */
function textCell(at: string, text: string, style = 0): string {
  const escaped = text.replace(
    /[^\P{Cc}\t\n\r]|[\ufffe\uffff]|_(?=x[\dA-Fa-f]{4}_)/gu,
    (code) => `_x${code.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
  return `<c r="${at}"${style ? ` s="${style}"` : ''} t="inlineStr"><is><t xml:space="preserve">${xmlText(escaped)}</t></is></c>`;
}

function cellOf(at: string, value: Json, { name, kinds }: TableColumn): string {
  if (value === null) return '';
  if (typeof value === 'boolean') return `<c r="${at}" t="b"><v>${Number(value)}</v></c>`;
  const kind = kindOfCell(value);
  const text = asText(value);
  const isNumber =
    kind === 'float' || (kind === 'integer' && !kinds.has('long') && text.replace('-', '').length <= SHOWN_DIGITS);
  if (isNumber) return `<c r="${at}"><v>${Number(text)}</v></c>`;
  if (text.length <= LONGEST_TEXT) return text === '' ? '' : textCell(at, text);
  throw new TooLarge(
    `A value of "${name}" is longer than the ${LONGEST_TEXT} characters that an XLSX cell holds; choose another format, or leave the field out.`,
  );
}

/** Undefined for a value that is no date, or one before the spreadsheet's calendar is right. */
function dateCell(at: string, value: Json): string | undefined {
  const moment = momentOf(value);
  if (!moment || moment.date < new Date('1900-03-01')) return undefined;
  const style = moment.form === 'day' ? STYLES.day : STYLES.time;
  return `<c r="${at}" s="${style}"><v>${EPOCH + moment.date.getTime() / DAY}</v></c>`;
}

const isLink = (value: Json): value is string =>
  typeof value === 'string' &&
  value.length <= LONGEST_LINK &&
  /^https?:\/\/[\w.-]+(?::\d+)?(?:[/?#][!#-;=?-[\]_a-z~]*)?$/i.test(value) &&
  !/%(?![\da-f]{2})|#.*#/i.test(value);

async function widthsOf(table: SpooledTable): Promise<number[]> {
  // A heading shares its cell with the filter's button.
  const widths = table.columns.map(({ name }) => name.length + 2);
  let count = 0;
  for await (const rows of table.rows()) {
    for (const row of rows)
      for (const [index, value] of row.entries())
        widths[index] = Math.max(widths[index] as number, asText(value ?? '').length);
    count += rows.length;
    if (count >= ROWS_FOR_WIDTHS) break;
  }
  return widths.map((width) => Math.min(Math.max(width + 2, NARROWEST), WIDEST));
}

/** The sheet's XML, some rows at a time. `links` gets the cells that are links. */
async function* sheetOf(
  table: SpooledTable,
  { dates = [], added = [] }: ColumnFacts,
  links: [cell: string, url: string][],
): AsyncGenerator<string> {
  const { columns } = table;
  const letters = columns.map((_, index) => lettersOf(index));
  let number = 1;
  const cellAt = (value: Json, index: number): string => {
    const at = `${letters[index]}${number}`;
    const column = columns[index] as TableColumn;
    if (!isLink(value) || links.length >= MOST_LINKS)
      return (dates.includes(column.name) && dateCell(at, value)) || cellOf(at, value, column);
    links.push([at, value]);
    return textCell(at, value, STYLES.link);
  };
  // The next run knows a person's columns by their plain headings.
  const header = columns.map(({ name }, index) =>
    textCell(`${letters[index]}1`, name, added.includes(name) ? 0 : STYLES.heading),
  );
  const range = columns.length > 0 ? `A1:${letters.at(-1)}${table.count + 1}` : undefined;
  yield `${sheetStart(range, await widthsOf(table))}<row r="1">${header.join('')}</row>`;
  for await (const rows of table.rows())
    yield rows.map((row) => `<row r="${++number}">${row.map(cellAt).join('')}</row>`).join('');
  yield sheetEnd(range, links);
}

export async function writeXlsx(table: SpooledTable, to: Destination, facts: ColumnFacts): Promise<void> {
  if (table.count > MOST_ROWS || table.columns.length > MOST_COLUMNS)
    throw new TooLarge(`XLSX holds ${MOST_ROWS} records and ${MOST_COLUMNS} columns at most; choose another format.`);
  const packed = [] as Uint8Array[];
  const links = [] as [string, string][];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    packed.push(bytes);
  });
  const flush = (): Promise<void> => to.writeBytes(Buffer.concat(packed.splice(0)));
  const add = async (name: string, texts: AsyncIterable<string> | string[]): Promise<void> => {
    const part = Object.assign(new ZipDeflate(name, { level: 4 }), { mtime: FIXED_DATE });
    zip.add(part);
    for await (const text of texts) {
      part.push(Buffer.from(text));
      if (part.size > LARGEST_PART)
        throw new TooLarge('An XLSX sheet holds 4 GiB of text at most; choose another format.');
      await flush();
    }
    part.push(new Uint8Array(), true);
  };
  for (const [name, text] of Object.entries(FIXED_PARTS)) await add(name, [text]);
  await add(SHEET, sheetOf(table, facts, links));
  await add(SHEET_LINKS, [linkTargets(links)]);
  zip.end();
  await flush();
}
