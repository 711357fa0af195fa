// A workbook that a person may have saved: what it holds, and how its sheet of records is replaced.

import { posix } from 'node:path';
import { Unzip, UnzipInflate, type Unzipped, unzipSync, zipSync } from 'fflate';
import { DomUtils, parseDocument } from 'htmlparser2';
import { DowserError } from '../model/errors.ts';
import { most } from '../model/statistics.ts';
import { entriesOfSheet, FIXED_DATE, SHEET, SHEET_LINKS, SHEET_NAME, SHEET_TOP, withOwnStyles } from './xlsx-parts.ts';

export interface Workbook {
  /** The sheet with the records: its name, and its part of the zip file. */
  sheet: string | undefined;
  part: string;
  otherSheets: string[];
  /** If that sheet is as Dowser wrote it: its rows, and its columns, of which those with a plain heading are a person's. */
  own?: { count: number; columns: string[]; added: string[] };
}

const LISTING = 'xl/workbook.xml';
const RELATIONS = 'xl/_rels/workbook.xml.rels';
const STYLES = 'xl/styles.xml';
const TYPES = '[Content_Types].xml';

const textOf = (bytes: Uint8Array | undefined): string => Buffer.from(bytes ?? []).toString();
const elementsIn = (xml: string, name: string): ReturnType<typeof DomUtils.getElementsByTagName> =>
  DomUtils.getElementsByTagName((tag) => tag.replace(/^.*:/, '') === name, parseDocument(xml, { xmlMode: true }));

/** A sheet up to the end of its first row. A large one would take long to unpack. */
function startOf(name: string, bytes: Uint8Array): string {
  const chunks: Uint8Array[] = [];
  const zip = new Unzip((part) => {
    part.ondata = (_, chunk) => chunks.push(chunk ?? new Uint8Array());
    if (part.name === name) part.start();
  });
  zip.register(UnzipInflate);
  for (let at = 0; at < bytes.length && !/<\/(?:\w+:)?row>/.test(`${Buffer.concat(chunks)}`); at += 4096)
    zip.push(bytes.subarray(at, at + 4096));
  return Buffer.concat(chunks).toString().split('</row>')[0] as string;
}

/** With `child`, it looks at the sheet of that child table, which may not be there. */
export function inspectWorkbook(bytes: Uint8Array, child?: string): Workbook {
  const parts = unzipSync(bytes, { filter: ({ name }) => name === LISTING || name === RELATIONS });
  const sheets = elementsIn(textOf(parts[LISTING]), 'sheet').map(({ attribs }) => attribs);
  const named = sheets.find(({ name }) => name?.toLowerCase() === (child ?? SHEET_NAME).toLowerCase());
  const { name: sheet, 'r:id': id } = named ?? (child === undefined ? sheets[0] : undefined) ?? {};
  const relation = elementsIn(textOf(parts[RELATIONS]), 'Relationship').find(({ attribs }) => attribs.Id === id);
  const part = posix.resolve('/xl', relation?.attribs.Target ?? '').slice(1);
  const book = { sheet, part, otherSheets: sheets.flatMap(({ name = '' }) => (name === sheet ? [] : name)) };
  const start = sheet === undefined ? '' : startOf(part, bytes);
  if (!start.startsWith(SHEET_TOP)) return book;
  const headings = elementsIn(start, 'c');
  const count = Number(/\d+$/.exec(elementsIn(start, 'dimension')[0]?.attribs.ref ?? '')?.[0]) - 1;
  const added = headings.filter(({ attribs }) => !attribs.s).map(DomUtils.textContent);
  return { ...book, own: { count, columns: headings.map(DomUtils.textContent), added } };
}

/** Lists a new sheet in a workbook's parts, and gives the part that it is to be. */
function addSheet(parts: Unzipped, name: string): string {
  const listing = textOf(parts[LISTING]);
  let number = most(elementsIn(listing, 'sheet').map(({ attribs }) => Number(attribs.sheetId))) + 1;
  while (parts[`xl/worksheets/sheet${number}.xml`]) number++;
  for (const [part, [end, entry]] of Object.entries(entriesOfSheet(name, number)))
    parts[part] = Buffer.from(textOf(parts[part]).replace(end, () => entry + end));
  return `xl/worksheets/sheet${number}.xml`;
}

/** A workbook with the sheet of a `fresh` one in place of its records, or of a child table's. `path` is for messages. */
export function withRecordsOf(fresh: Uint8Array, book: Uint8Array, path: string, child?: string): Uint8Array {
  const { sheet, part: known, otherSheets } = inspectWorkbook(book, child);
  const old = unzipSync(book);
  const own = unzipSync(fresh);
  const part = child !== undefined && sheet === undefined ? addSheet(old, child) : known;
  const links = posix.join(posix.dirname(part), '_rels', `${posix.basename(part)}.rels`);
  const styled = withOwnStyles(textOf(old[STYLES]), textOf(own[SHEET]));
  const attached = elementsIn(textOf(old[links]), 'Relationship').filter(({ attribs: { Type = '', Target = '' } }) =>
    // LibreOffice gives a sheet with a filter a drawing that has nothing in it.
    Type.endsWith('/drawing')
      ? /Anchor\b/.test(textOf(old[posix.resolve('/', posix.dirname(part), Target).slice(1)]))
      : !/hyperlink$|printerSettings$/.test(Type),
  );
  if (!styled || attached.length > 0)
    throw new DowserError(
      `${path} has the sheet "${otherSheets[0]}", which may depend on a table, a chart or a comment among the records; move those to another sheet, or name another file.`,
    );
  const edit = (name: string, pattern: RegExp): void => {
    old[name] = Buffer.from(textOf(old[name]).replace(pattern, ''));
  };
  // What formulas gave is out of date, and so is the order in which they are worked out.
  for (const name of Object.keys(old).filter((one) => /^xl\/worksheets\/[^/]+$/.test(one) && one !== part))
    edit(name, /(?<=<\/f>|<f [^<>]*\/>)<v>[^<]*<\/v>/g);
  for (const name of [TYPES, RELATIONS]) edit(name, /<[^<>]*calcChain[^<>]*>/g);
  const { 'xl/calcChain.xml': _, ...kept } = old;
  const replaced = {
    [STYLES]: Buffer.from(styled.styles),
    [part]: Buffer.from(styled.sheet),
    [links]: own[SHEET_LINKS] as Uint8Array,
  };
  return zipSync({ ...kept, ...replaced }, { mtime: FIXED_DATE, level: 4 });
}
