// Joins a run's own file with what must stay of the old one: earlier rows, other recipes' rows, and a person's columns.

import type { ColumnType } from '../model/column-types.ts';
import type { Records } from '../model/identity.ts';
import { entriesOf, type Json, type JsonObject, numberFrom, objectFrom } from '../model/json.ts';
import { FineDate, plainMoment } from '../model/moments.ts';
import { asCell, type Dialect, PLAIN_CSV, writeRows } from './csv.ts';
import { openCsv } from './csv-file.ts';
import type { Destination } from './destination.ts';
import { type FileFormat, type Writer, writerFor } from './formats.ts';
import { ownSpelling, withSpelling } from './header.ts';
import type { OutputOptions, RunOutcome } from './output.ts';
import { RECIPE_FIELD } from './output.ts';
import { type CellReader, isTabular, readBack } from './read-back.ts';

export interface Merging {
  format: FileFormat;
  /** The paths of the old file, and of the run's own. */
  old: string;
  own: string;
  /** For a child table in a workbook: its sheet in the old file. */
  sheet?: string;
  options: OutputOptions;
  outcome: RunOutcome;
  /** Of the run's own columns. */
  types?: Map<string, ColumnType | undefined>;
}

const BATCH = 500;
/** With this for a model, a GeoJSON file gives its features as they are. */
const FEATURE = { type: 'Feature', geometry: null, properties: {} };

/** Gives each cell as it was written, and notes the columns that hold dates. */
function typedCells(dates: Set<string>): CellReader {
  return (cell, column, isZoned) => {
    if (typeof cell === 'bigint') return numberFrom(`${cell}`) as Json;
    if (!(cell instanceof Date)) return cell as Json;
    dates.add(column);
    return cell instanceof FineDate && (isZoned || cell.text.includes('.'))
      ? cell.text + (isZoned ? 'Z' : '')
      : plainMoment(cell);
  };
}

/** A format that can only be read whole is read once. */
async function rowsIn(path: string, format: FileFormat, dates: Set<string>, table?: string): Promise<Records> {
  const read = (): AsyncIterable<JsonObject> => readBack({ path, format, table }, FEATURE, typedCells(dates));
  if (format === 'csv' || format === 'jsonl') return read;
  const rows: JsonObject[] = [];
  for await (const row of read()) rows.push(row);
  return () => rows;
}

async function firstOf(rows: Records): Promise<string[]> {
  for await (const row of rows()) return entriesOf(row).map(([name]) => name);
  return [];
}

/** Writes cells as they were read, so that none is guarded twice. */
async function csvWriter(to: Destination, top: string[][], dialect: Dialect): Promise<Writer> {
  if (dialect.hasMark) await to.write('\ufeff');
  await writeRows(to, top, dialect);
  const cellsOf = (row: JsonObject): string[] => entriesOf(row).map(([, cell]) => `${cell ?? ''}`);
  return { add: (rows) => writeRows(to, rows.map(cellsOf), dialect), finish: async () => undefined };
}

class Merge {
  /** The person's columns that have lost a cell, because its row is gone. */
  readonly lost = new Set<string>();
  readonly #merging: Merging;
  readonly #old: Records;
  readonly #own: Records;
  readonly #spelling: (name: string) => string;

  constructor(merging: Merging, old: Records, own: Records, spelling: (name: string) => string) {
    this.#merging = merging;
    this.#old = old;
    this.#own = own;
    this.#spelling = spelling;
  }

  /** The new rows take the place of the first of their recipe, so a list stays newest first. */
  async *rows(): AsyncGenerator<JsonObject> {
    const goes = await this.#superseded();
    const own = await this.#withCarried(goes);
    let index = 0;
    let isWritten = false;
    for await (const row of this.#oldRows()) {
      if (!isWritten && !this.#merging.options.append && this.#isOfList(this.#recordOf(row))) {
        yield* own;
        isWritten = true;
      }
      if (!goes(row, index++)) yield row;
    }
    if (!isWritten) yield* own;
  }

  async *#oldRows(): AsyncGenerator<JsonObject> {
    for await (const row of this.#old()) yield withSpelling(row, this.#spelling);
  }

  #recordOf(row: JsonObject): JsonObject {
    return this.#merging.format === 'geojson' ? (row.properties as JsonObject) : row;
  }

  #isOfList(record: JsonObject): boolean {
    const { recipeName } = this.#merging.options;
    return recipeName === undefined || record[RECIPE_FIELD] === recipeName;
  }

  async *#recordsOf(
    rows: ReturnType<Records>,
    takes = (_: JsonObject, __: number): boolean => true,
  ): AsyncGenerator<JsonObject> {
    let index = 0;
    for await (const row of rows) if (takes(row, index++)) yield this.#recordOf(row);
  }

  /** Which old rows the run has written again. One that does not add to them has written all of its list's. */
  async #superseded(): Promise<(row: JsonObject, index: number) => boolean> {
    const { options, outcome, format } = this.#merging;
    const { addition } = outcome;
    if (options.append) return () => false;
    if (!addition) return (row) => this.#isOfList(this.#recordOf(row));
    const mayReplace = (record: JsonObject): boolean =>
      this.#isOfList(record) && addition.mayReplace?.(record) !== false;
    const paired = await outcome.pair(
      () => this.#recordsOf(this.#oldRows()),
      () => this.#recordsOf(this.#own()),
      { ...addition, isTable: isTabular(format), mayReplace },
    );
    return (_, index) => paired.isPaired(index);
  }

  /** The run's rows, each with the cells that a person added to the row that it replaces. */
  async #withCarried(goes: (row: JsonObject, index: number) => boolean): Promise<AsyncIterable<JsonObject>> {
    const { outcome, format } = this.#merging;
    const { carried = [], uncertain = [] } = outcome;
    const going = (): AsyncIterable<JsonObject> => this.#recordsOf(this.#oldRows(), goes);
    const cells: [string, Json][][] = [];
    for await (const record of carried.length + uncertain.length > 0 ? going() : []) {
      const isFilled = (name: string): boolean => (record[name] ?? '') !== '';
      for (const name of uncertain.filter(isFilled)) this.lost.add(name);
      cells.push(carried.filter(isFilled).map((name) => [name, record[name] as Json]));
    }
    // No row is lost by it, so the cells follow a record whose date has moved.
    const how = { isTable: isTabular(format), isPartial: true, date: undefined };
    const paired = cells.some(({ length }) => length > 0)
      ? await outcome.pair(going, () => this.#recordsOf(this.#own()), how)
      : undefined;
    for (const [index, some] of cells.entries())
      for (const [name] of paired?.isPaired(index) ? [] : some) this.lost.add(name);
    const withCells = (row: JsonObject, added: [string, Json][] = []): JsonObject => {
      if (added.length === 0) return row;
      const record = objectFrom([...entriesOf(this.#recordOf(row)), ...added]);
      return format === 'geojson' ? { ...row, properties: record } : record;
    };
    const own = this.#own;
    return (async function* () {
      let index = 0;
      for await (const row of own()) yield withCells(row, cells[paired?.pairs[index++] ?? -1]);
    })();
  }
}

/** A table's columns: the old ones that stay, in their order, and then the new. */
function columnsOf(old: string[], own: string[], { options, outcome }: Merging): string[] {
  const keepsRows = options.append || options.recipeName !== undefined || outcome.addition;
  const staying = old.filter((name) => keepsRows || own.includes(name) || outcome.carried?.includes(name));
  // An object that is null in a few new records needs no column beside those of its fields.
  const isNeeded = (name: string): boolean =>
    !outcome.emptyColumns?.includes(name) || !staying.some((other) => other.startsWith(`${name}.`));
  return [...staying, ...own.filter((name) => !staying.includes(name) && isNeeded(name))];
}

/** Writes the merged file. Gives the columns of which it lacks cells that may be a person's. */
export async function merge(merging: Merging, to: Destination): Promise<string[]> {
  const { format, options, outcome } = merging;
  const dates = new Set(outcome.dates);
  const old = await rowsIn(merging.old, format, dates, merging.sheet);
  const own = await rowsIn(merging.own, format, dates);
  const theirs = outcome.oldColumns ?? [];
  const ours = await firstOf(own);
  const spelling = ownSpelling(isTabular(format) ? theirs : [], ours);
  const columns = columnsOf(theirs.map(spelling), ours, merging);
  const csv = format === 'csv' ? await openCsv(merging.old) : undefined;
  // A file stays as its spreadsheet saves it for as long as a person works in it.
  const dialect =
    csv && (options.append || outcome.carried?.length)
      ? csv.dialect
      : { ...PLAIN_CSV, hasMark: csv?.isLegacy === true };
  const header = columns.map((name, index) => asCell(options.append ? (theirs[index] ?? name) : name));
  const writer = csv
    ? await csvWriter(to, header.length > 0 ? [...csv.above, header] : [], dialect)
    : writerFor(format, to, options);
  // A column in which this run has no value may have had any type in the old file.
  const typeOf = (name: string): ColumnType | undefined => [merging.types?.get(name)].find((type) => type !== 'any');
  if (writer.table) writer.table.declared = new Map(columns.map((name) => [name, typeOf(name)]));
  const shaped = (row: JsonObject): JsonObject =>
    isTabular(format)
      ? objectFrom(columns.map((name) => [name, Object.hasOwn(row, name) ? (row[name] as Json) : null]))
      : row;
  const merged = new Merge(merging, old, own, spelling);
  const batch = [] as JsonObject[];
  try {
    for await (const row of merged.rows()) if (batch.push(shaped(row)) === BATCH) await writer.add(batch.splice(0));
    await writer.add(batch);
    await writer.finish({ dates: [...dates].map(spelling), added: outcome.carried, markdown: outcome.markdown });
  } finally {
    await writer.dispose?.();
  }
  return [...merged.lost];
}
