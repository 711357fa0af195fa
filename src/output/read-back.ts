import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { DowserError, messageOf, orNothing } from '../model/errors.ts';
import { entriesOf, isObject, type Json, type JsonObject, objectFrom, parseJson } from '../model/json.ts';
import { plainMoment } from '../model/moments.ts';
import { fromCell } from './csv.ts';
import { openCsv } from './csv-file.ts';
import { holdsData } from './destination.ts';
import type { Format } from './formats.ts';

/** An output file that an earlier run wrote. */
export interface Earlier {
  path: string;
  format: Format;
  /** The file is a table of several recipes, and only the rows of this one count. */
  recipe?: string;
}

/** In a table of several recipes, the field that says which one a row is from. */
export const RECIPE_FIELD = '_recipe';

/** How a table's cell is read: by default as text. */
export type CellReader = (cell: unknown, column: string, isZoned: boolean) => Json;

const asPlainText: CellReader = (cell) => (cell instanceof Date ? plainMoment(cell) : `${cell}`);
const flat = (names: unknown[], cells: unknown[], read: CellReader, zoned: string[] = []): JsonObject =>
  objectFrom(
    names.map((name, index) => [
      `${name}`,
      (cells[index] ?? null) === null ? null : read(cells[index], `${name}`, zoned.includes(`${name}`)),
    ]),
  );
const wholeFile = async (path: string): Promise<Json> => parseJson((await readFile(path, 'utf8')).trimStart());

const READERS: Record<Format, (path: string, like: JsonObject | undefined, read: CellReader) => AsyncGenerator<Json>> =
  {
    async *jsonl(path) {
      for await (const line of createInterface({ input: createReadStream(path) }))
        if (line.trim()) yield parseJson(line.trim());
    },
    async *json(path) {
      yield* (await wholeFile(path)) as Json[];
    },
    async *geojson(path, like) {
      const { isFeature } = await import('./geojson.ts');
      for (const feature of ((await wholeFile(path)) as JsonObject).features as JsonObject[]) {
        const geometry = like && 'geometry' in like && { geometry: feature.geometry ?? null };
        yield like && isFeature(like) ? feature : { ...geometry, ...(feature.properties as JsonObject) };
      }
    },
    async *csv(path) {
      const { header, rows } = await openCsv(path);
      const names = header.map(fromCell);
      for await (const row of rows) yield flat(names, row.map(fromCell), asPlainText);
    },
    async *xlsx(path, _, read) {
      const { readSheet } = await import('read-excel-file/node');
      const [header = [], ...rows] = await readSheet(path, { trim: false });
      for (const row of rows)
        yield flat(
          header.map((name) => name ?? ''),
          row,
          read,
        );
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
      for (const row of await parquetReadObjects({ file, metadata }))
        yield flat(
          names,
          names.map((name) => row[name]),
          read,
          zoned,
        );
    },
    async *sqlite(path) {
      yield* (await import('./sqlite.ts')).readSqlite(path);
    },
  };

/** A table holds its records flat, with dotted names, and is read back as text. */
export function isTabular(format: Format): boolean {
  return !format.includes('json');
}

/** The records of an earlier output. `like` is a record of the same kind, which shows how features were made. */
export async function* readBack(
  { path, format, recipe }: Earlier,
  like?: JsonObject,
  read = asPlainText,
): AsyncGenerator<JsonObject> {
  try {
    for await (const record of READERS[format](path, like, read)) {
      if (!isObject(record)) throw new Error('it holds something other than records');
      // A spreadsheet leaves rows with nothing in them.
      if (
        isTabular(format) &&
        Object.values(record).every((cell) => (cell ?? '') === '') &&
        Object.keys(record).length > 1
      )
        continue;
      if (recipe === undefined) yield record;
      else if (record[RECIPE_FIELD] === recipe)
        yield objectFrom(entriesOf(record).filter(([name]) => name !== RECIPE_FIELD));
    }
  } catch (error) {
    if (error instanceof DowserError) throw error;
    throw new DowserError(
      `Cannot read the earlier records in ${path} as ${format} (${messageOf(error)}); correct it or move it away.`,
    );
  }
}

/** Whether an earlier output has more records than this. One that cannot be read may have. */
export async function holdsMoreThan(earlier: Earlier, most: number): Promise<boolean> {
  let count = 0;
  try {
    for await (const _ of (await holdsData(earlier.path)) ? readBack(earlier) : []) if (++count > most) return true;
    return false;
  } catch {
    return true;
  }
}

/** Whether an earlier output is a table of several recipes; undefined if it has no records, or cannot be read. */
export async function isShared({ path, format }: Earlier): Promise<boolean | undefined> {
  const records = readBack({ path, format });
  const first = (await holdsData(path)) ? await orNothing(records.next()) : undefined;
  await records.return(undefined);
  return first?.value ? RECIPE_FIELD in first.value : undefined;
}
