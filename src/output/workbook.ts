// What a workbook holds beside its records' values.

import { readFile } from 'node:fs/promises';
import { Unzip, UnzipInflate, unzipSync } from 'fflate';
import { DomUtils, parseDocument } from 'htmlparser2';
import { FIXED_PARTS, SHEET, SHEET_LINKS, SHEET_NAME, STYLES } from './xlsx-parts.ts';

export interface Workbook {
  /** The sheet with the records, and the others. */
  sheet: string | undefined;
  otherSheets: string[];
  /** If no other program has saved it: its rows, and its columns, of which those with a plain heading are a person's. */
  own?: { count: number; columns: string[]; added: string[] };
}

const elementsIn = (xml: string, name: string): ReturnType<typeof DomUtils.getElementsByTagName> =>
  DomUtils.getElementsByTagName((tag) => tag.replace(/^.*:/, '') === name, parseDocument(xml, { xmlMode: true }));

/** The sheet up to the end of its first row. A large one would take long to unpack. */
function startOfSheet(bytes: Buffer): string {
  const chunks: Uint8Array[] = [];
  const zip = new Unzip((part) => {
    part.ondata = (_, chunk) => chunks.push(chunk);
    if (part.name === SHEET) part.start();
  });
  zip.register(UnzipInflate);
  for (let at = 0; at < bytes.length && !Buffer.concat(chunks).includes('</row>'); at += 4096)
    zip.push(bytes.subarray(at, at + 4096));
  return Buffer.concat(chunks).toString().split('</row>')[0] as string;
}

export async function inspectWorkbook(path: string): Promise<Workbook> {
  const [bytes, names] = [await readFile(path), [] as string[]];
  const parts = unzipSync(bytes, { filter: ({ name }) => names.push(name) > 0 && name === 'xl/workbook.xml' });
  const listing = Buffer.from(parts['xl/workbook.xml'] ?? []).toString();
  const sheets = elementsIn(listing, 'sheet').map(({ attribs }) => attribs.name as string);
  const sheet = sheets.includes(SHEET_NAME) ? SHEET_NAME : sheets[0];
  const otherSheets = sheets.filter((name) => name !== sheet);
  const isOwn =
    listing === FIXED_PARTS['xl/workbook.xml'] &&
    names.every((name) => name in FIXED_PARTS || name === SHEET || name === SHEET_LINKS);
  if (!isOwn) return { sheet, otherSheets };
  const start = startOfSheet(bytes);
  const headings = elementsIn(start, 'c');
  const rows = Number(/\d+$/.exec(elementsIn(start, 'dimension')[0]?.attribs.ref ?? '')?.[0]);
  const added = headings.filter(({ attribs }) => attribs.s !== `${STYLES.heading}`);
  const [columns, theirs] = [headings, added].map((some) => some.map(DomUtils.textContent)) as [string[], string[]];
  return { sheet, otherSheets, own: { count: rows - 1, columns, added: theirs } };
}
