import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { DowserError, messageOf, orNothing } from '../model/errors.ts';
import { entriesOf, isObject, type Json, type JsonObject, objectFrom, parseJson } from '../model/json.ts';
import { FineDate, plainMoment } from '../model/moments.ts';
import { fromCell } from './csv.ts';
import { openCsv } from './csv-file.ts';
import { holdsData } from './destination.ts';
import type { Format } from './formats.ts';
import { headerIndexIn, namerFor } from './header.ts';
import type { Earlier } from './output.ts';
import { RECIPE_FIELD } from './output.ts';
import { bytesOf, textOfFile } from './packing.ts';

/** How a table's cell is read: by default as text, without the apostrophe that guards one in CSV. */
export type CellReader = (cell: unknown, column: string, isZoned: boolean) => Json;

const asPlainText: CellReader = (cell) => (cell instanceof Date ? plainMoment(cell) : `${cell}`);

/** Makes records of a table's rows. A person may have written to the right of its last heading. */
function recordMaker(header: string[], read: CellReader, zoned: string[] = []): (cells: unknown[]) => JsonObject {
  const nameAt = namerFor(header);
  return (cells) => {
    const entries: [string, Json][] = [];
    for (let index = 0; index < Math.max(header.length, cells.length); index++) {
      const [name, cell = null] = [nameAt(index), cells[index]];
      if (index < header.length || (cell ?? '') !== '')
        entries.push([name, cell === null ? null : read(cell, name, zoned.includes(name))]);
    }
    return objectFrom(entries);
  };
}

const wholeFile = async (path: string): Promise<Json> => parseJson((await textOfFile(path)).trimStart());

const READERS: Record<
  Format,
  (path: string, like: JsonObject | undefined, read: CellReader, table?: string) => AsyncGenerator<Json>
> = {
  async *jsonl(path) {
    for await (const line of createInterface({ input: Readable.from(bytesOf(path)) }))
      if (line.trim()) yield parseJson(line.trim());
  },
  async *json(path) {
    const all = await wholeFile(path);
    if (!Array.isArray(all)) throw new Error('it is not an array of records');
    yield* all;
  },
  async *geojson(path, like) {
    const { isFeature } = await import('./geojson.ts');
    for (const feature of ((await wholeFile(path)) as JsonObject).features as JsonObject[]) {
      const geometry = like && 'geometry' in like && { geometry: feature.geometry ?? null };
      yield like && isFeature(like) ? feature : { ...geometry, ...(feature.properties as JsonObject) };
    }
  },
  async *csv(path, _, read) {
    const { header, rows } = await openCsv(path);
    const recordOf = recordMaker(header.map(fromCell), read === asPlainText ? (cell) => fromCell(`${cell}`) : read);
    for await (const row of rows()) yield recordOf(row);
  },
  async *xlsx(path, _, read, table) {
    const { readSheet } = await import('read-excel-file/node');
    const { sheet, own } = (await import('./workbook.ts')).inspectWorkbook(await readFile(path), table);
    const rows = table !== undefined && sheet === undefined ? [] : await readSheet(path, sheet ?? 1, { trim: false });
    const at = own ? 0 : headerIndexIn(rows.slice(0, 30));
    yield* rows.slice(at + 1).map(recordMaker(rows[at]?.map((name) => `${name ?? ''}`) ?? [], read));
  },
  async *parquet(path, _, read) {
    const { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } = await import('hyparquet');
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    const columns = metadata.schema.slice(1);
    const zoned = columns.flatMap(({ name, logical_type: type }) =>
      type?.type === 'TIMESTAMP' && type.isAdjustedToUTC ? name : [],
    );
    const names = columns.map(({ name }) => name);
    const recordOf = recordMaker(names, read, zoned);
    const parsers = {
      timestampFromMilliseconds: (count: bigint) => new FineDate(count, 3),
      timestampFromMicroseconds: (count: bigint) => new FineDate(count, 6),
      timestampFromNanoseconds: (count: bigint) => new FineDate(count, 9),
    };
    for (const row of await parquetReadObjects({ file, metadata, parsers }))
      yield recordOf(names.map((name) => row[name]));
  },
  async *markdown(path) {
    yield* (await import('./markdown-file.ts')).readMarkdown(await textOfFile(path));
  },
  async *sqlite(path, _, __, table) {
    yield* (await import('./sqlite.ts')).readSqlite(path, table);
  },
};

/** A table holds its records flat, with dotted names, and is read back as text. */
export function isTabular(format: Format): boolean {
  return !format.includes('json');
}

/** The records of an earlier output. `like` is a record of the same kind, which shows how features were made. */
export async function* readBack(
  { path, format, recipe, table }: Earlier,
  like?: JsonObject,
  read = asPlainText,
): AsyncGenerator<JsonObject> {
  try {
    for await (const record of READERS[format](path, like, read, table)) {
      if (!isObject(record)) throw new Error('it holds something other than records');
      // A spreadsheet leaves rows with nothing in them.
      if (
        isTabular(format) &&
        Object.values(record).every((cell) => `${cell ?? ''}`.trim() === '') &&
        Object.keys(record).length > 1
      )
        continue;
      if (recipe === undefined) yield record;
      else if (record[RECIPE_FIELD] === recipe)
        yield objectFrom(entriesOf(record).filter(([name]) => name !== RECIPE_FIELD));
    }
  } catch (error) {
    throw readingAs({ path, format }, error);
  }
}

/** What went wrong with an earlier output, as an error for the user. */
export function readingAs({ path, format }: Earlier, error: unknown): DowserError {
  const message = `Cannot read the earlier records in ${path} as ${format} (${messageOf(error)}); correct it or move it away.`;
  return error instanceof DowserError ? error : new DowserError(message);
}

/** Whether an earlier output is a table of several recipes; undefined if it has no records, or cannot be read. */
export async function isShared({ path, format, table }: Earlier): Promise<boolean | undefined> {
  const records = readBack({ path, format, table });
  const first = (await holdsData(path)) ? await orNothing(records.next()) : undefined;
  await records.return(undefined);
  return first?.value ? RECIPE_FIELD in first.value : undefined;
}
