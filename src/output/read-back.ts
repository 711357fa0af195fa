import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { DowserError, messageOf } from '../model/errors.ts';
import { isObject, type Json, type JsonObject, objectFrom, parseJson } from '../model/json.ts';
import { plainMoment } from '../model/moments.ts';
import { fromCell } from './csv.ts';
import { openCsv } from './csv-file.ts';
import { holdsData } from './destination.ts';
import type { Format } from './formats.ts';

/** An output file that an earlier run wrote. */
export interface Earlier {
  path: string;
  format: Format;
}

const textOf = (cell: unknown): string => (cell instanceof Date ? plainMoment(cell) : `${cell}`);
const flat = (names: unknown[], cells: unknown[]): JsonObject =>
  objectFrom(names.map((name, index) => [`${name}`, (cells[index] ?? null) === null ? null : textOf(cells[index])]));
const wholeFile = async (path: string): Promise<Json> => parseJson((await readFile(path, 'utf8')).trimStart());

const READERS: Record<Format, (path: string, like?: JsonObject) => AsyncGenerator<Json>> = {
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
    for await (const row of rows) yield flat(names, row.map(fromCell));
  },
  async *xlsx(path) {
    const { readSheet } = await import('read-excel-file/node');
    const [header = [], ...rows] = await readSheet(path, { trim: false });
    for (const row of rows) yield flat(header, row);
  },
  async *parquet(path) {
    const { asyncBufferFromFile, parquetReadObjects } = await import('hyparquet');
    for (const row of await parquetReadObjects({ file: await asyncBufferFromFile(path) }))
      yield flat(Object.keys(row), Object.values(row));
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
export async function* readBack({ path, format }: Earlier, like?: JsonObject): AsyncGenerator<JsonObject> {
  try {
    for await (const record of READERS[format](path, like)) {
      if (!isObject(record)) throw new Error('it holds something other than records');
      yield record;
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
