import { createReadStream } from 'node:fs';
import Database from 'libsql';
import { kindOfCell } from '../model/column-types.ts';
import { DowserError, messageOf, UsageError } from '../model/errors.ts';
import { inferKey, KEY_SAMPLE, keyText } from '../model/identity.ts';
import { asText, type Json, type JsonObject, objectFrom } from '../model/json.ts';
import { unusedName } from '../model/names.ts';
import type { Placing } from './destination.ts';
import { type FileDestination, holdsData } from './destination.ts';
import type { Kept, Output, OutputOptions, RunOutcome } from './output.ts';
import { RECIPE_FIELD } from './output.ts';
import { SpooledTable } from './spooled-table.ts';
import type { Transaction } from './transaction.ts';

const KEY = '_key';
/** SQLite's limit, less the key. */
const MOST_COLUMNS = 1999;

const quoted = (name: string): string => `"${name.replaceAll('"', '""').replaceAll('\0', '')}"`;

/** A table of records, and the tables in which Dowser keeps its own notes of it, as SQL names them. */
function tablesOf(
  child?: string,
): Record<'records' | 'columns' | 'key' | 'recipeKeys' | 'removed' | 'isRemoved', string> {
  const own = (name: string): string => (child === undefined ? `dowser_${name}` : quoted(`dowser_${name}_${child}`));
  return {
    records: child === undefined ? 'records' : quoted(child),
    columns: own('columns'),
    key: own('key'),
    recipeKeys: own('recipe_keys'),
    removed: own('removed'),
    isRemoved: `${KEY} IN (SELECT ${KEY} FROM ${own('removed')})`,
  };
}

function stored(value: Json): string | number | bigint | null {
  if (value === null) return null;
  const kind = kindOfCell(value);
  if (kind === 'boolean') return value ? 1n : 0n;
  return kind === 'integer' || kind === 'long'
    ? BigInt(asText(value))
    : kind === 'float'
      ? Number(asText(value))
      : asText(value);
}

function listOf(database: Database.Database, query: string, ...values: unknown[]): string[] {
  return (database.prepare(query).raw(true).all(values) as [string][]).map(([value]) => value);
}

const columnsIn = (database: Database.Database, child = 'records'): string[] =>
  listOf(database, 'SELECT name FROM pragma_table_info(?)', child);

/** The columns that are Dowser's. */
function ownColumnsOf(database: Database.Database, child: string | undefined): string[] {
  const present = columnsIn(database, child);
  const own = present.length > 0 ? listOf(database, `SELECT name FROM ${tablesOf(child).columns}`) : [];
  return present.filter((name) => name !== KEY && own.includes(quoted(name)));
}

/** The records that a query gives. Its first column counts upwards, and it takes the last count that was read. */
function* recordsBy(database: Database.Database, query: string, names: string[]): Generator<JsonObject> {
  // libsql keeps the file locked for a cursor that is left before its end, so each query is read whole.
  const statement = database.prepare(`${query} LIMIT 1000`).raw(true).safeIntegers(true);
  for (
    let rows = statement.all([0]) as unknown[][];
    rows.length > 0;
    rows = statement.all([rows.at(-1)?.[0]]) as unknown[][]
  )
    for (const [, ...row] of rows)
      yield objectFrom(names.map((name, index) => [name, row[index] === null ? null : String(row[index])]));
}

/** The records of a database that Dowser wrote, but for those that its last complete run no longer found. */
export function* readSqlite(path: string, child?: string): Generator<JsonObject> {
  const database = new Database(path);
  try {
    database.exec('PRAGMA busy_timeout = 30000');
    const names = ownColumnsOf(database, child);
    const { records, isRemoved } = tablesOf(child);
    const query = `SELECT _rowid_, ${names.map(quoted)} FROM ${records} WHERE _rowid_ > ? AND NOT ${isRemoved} ORDER BY _rowid_`;
    if (names.length > 0) yield* recordsBy(database, query, names);
  } finally {
    database.close();
  }
}

/** A database, all of whose tables a run changes in one transaction. */
class SqliteFile {
  readonly #path: string;
  /** Stands ready for a database that is new, or goes beside the old one. */
  readonly #file: FileDestination;
  readonly #files: Transaction;
  #open: { database: Database.Database; scratch: FileDestination | undefined } | undefined;

  constructor(path: string, file: FileDestination, files: Transaction) {
    this.#path = path;
    this.#file = file;
    this.#files = files;
  }

  async change(placing: Placing, write: (database: Database.Database) => Promise<void>): Promise<void> {
    try {
      this.#open ??= await this.#begin(placing);
      await write(this.#open.database);
    } catch (error) {
      this.#close();
      throw this.#fault(error);
    }
  }

  /** Gives the path that the database will have. `recipe` names the partial file of one that recipes share. */
  async finish(placing: Placing, recipe: string | undefined): Promise<string> {
    const scratch = this.#open?.scratch;
    if (!scratch) return this.#path;
    this.#commit();
    this.#close();
    for await (const chunk of createReadStream(scratch.workingPath)) await this.#file.writeBytes(chunk);
    return this.#files.put(this.#file.forRecipe(recipe), placing);
  }

  async #begin(placing: Placing): Promise<{ database: Database.Database; scratch: FileDestination | undefined }> {
    const isInPlace = placing === 'over' && (await holdsData(this.#path));
    // libsql lets go of a file only when its statements are collected, and Windows renames no open file. So a new one is copied.
    const scratch = isInPlace ? undefined : await this.#files.open(this.#path);
    const database = new Database(scratch?.workingPath ?? this.#path);
    this.#open = { database, scratch };
    this.#files.include({ commit: () => this.#commit(), close: () => this.#close() });
    database.exec('PRAGMA busy_timeout = 30000; BEGIN IMMEDIATE');
    return this.#open;
  }

  #commit(): void {
    try {
      this.#open?.database.exec('COMMIT');
    } catch (error) {
      throw this.#fault(error);
    }
  }

  #close(): void {
    const database = this.#open?.database;
    this.#open = undefined;
    if (database?.inTransaction) database.exec('ROLLBACK');
    database?.close();
  }

  #fault(error: unknown): DowserError {
    return new DowserError(
      `Cannot write to ${this.#path} (${messageOf(error)}), so it is as it was; name another file.`,
    );
  }
}

/** The outputs for `records`, and for each child table. */
export async function openSqlite(
  path: string,
  children: string[],
  options: OutputOptions,
  files: Transaction,
): Promise<Output[]> {
  const appends = options.append ?? false;
  try {
    const database = (await holdsData(path)) ? new Database(path) : undefined;
    database?.exec('PRAGMA busy_timeout = 30000');
    const unfit = ['records', ...children].find((table) => {
      const names = database ? columnsIn(database, table) : [];
      const isOwn = appends ? names.includes('scraped_at') && !names.includes(KEY) : names.includes(KEY);
      return names.length > 0 && !isOwn;
    });
    database?.close();
    if (unfit)
      throw new Error(
        `its table "${unfit}" was ${appends ? 'written without' : 'not made by Dowser, or with'} --append`,
      );
  } catch (error) {
    throw new UsageError(`Cannot write to ${path} (${messageOf(error)}); name another file.`);
  }
  const file = new SqliteFile(path, await files.open(path), files);
  return [undefined, ...children].map((child) => new SqliteOutput(file, child, options));
}

/** One table of records. Its columns have no type, so each value keeps its own. */
class SqliteOutput implements Output {
  readonly #file: SqliteFile;
  readonly #child: string | undefined;
  readonly #names: ReturnType<typeof tablesOf>;
  readonly #appends: boolean;
  readonly #recipe: string | undefined;
  readonly #table = new SpooledTable();
  readonly #sample: JsonObject[] = [];

  constructor(file: SqliteFile, child: string | undefined, { append = false, recipeName }: OutputOptions) {
    this.#file = file;
    this.#child = child;
    this.#names = tablesOf(child);
    this.#appends = append;
    this.#recipe = recipeName;
  }

  get columns(): string[] {
    return this.#table.columns.map(({ name }) => name);
  }

  async add(records: JsonObject[]): Promise<void> {
    if (this.#sample.length < KEY_SAMPLE && !this.#appends) this.#sample.push(...records);
    await this.#table.add(records);
    this.#table.checkWidth(MOST_COLUMNS, 'SQLite');
  }

  async keep(outcome: RunOutcome): Promise<Kept> {
    const { placing } = outcome;
    await this.#file.change(placing, (database) =>
      this.#appends ? this.#insert(database) : this.#upsert(database, outcome),
    );
    if (this.#child !== undefined) return {};
    const isApart = placing !== 'over' && (this.#appends || this.#recipe !== undefined);
    return { path: await this.#file.finish(isApart ? 'aside' : placing, isApart ? this.#recipe : undefined) };
  }

  close(): Promise<void> {
    return this.#table.close();
  }

  /** Makes sure that the table has a column for each field, and gives their names. SQLite ignores their letter case. */
  #widen(database: Database.Database, first: string): string[] {
    database.exec(`CREATE TABLE IF NOT EXISTS ${this.#names.records} (${first})`);
    const existing = columnsIn(database, this.#child);
    const isTaken = (name: string): boolean =>
      name === KEY || existing.some((one) => one !== name && one.toLowerCase() === name.toLowerCase());
    return this.#table.columns.map((column) => {
      const name = unusedName(column.name.replaceAll('\0', ''), { has: isTaken });
      if (!existing.includes(name)) database.exec(`ALTER TABLE ${this.#names.records} ADD COLUMN ${quoted(name)}`);
      existing.push(name);
      return name;
    });
  }

  async #insert(database: Database.Database): Promise<void> {
    const names = this.#widen(database, 'scraped_at').map(quoted);
    if (names.length === 0) return;
    const insert = database.prepare(`INSERT INTO ${this.#names.records} (${names}) VALUES (${names.map(() => '?')})`);
    for await (const rows of this.#table.rows()) for (const row of rows) insert.run(row.map(stored));
  }

  /** The fields of `_key` are settled by the first run. */
  #keyIn(database: Database.Database, { key, likelyKey }: RunOutcome): string[] {
    database.exec(`CREATE TABLE IF NOT EXISTS ${this.#names.key} (field TEXT)`);
    if (this.#recipe !== undefined) return this.#keyOfRecipe(database, key, likelyKey);
    const known = listOf(database, `SELECT field FROM ${this.#names.key} ORDER BY rowid`);
    const hasRows = listOf(database, `SELECT 1 FROM ${this.#names.records} LIMIT 1`).length > 0;
    if (hasRows && key && key.join() !== known.join())
      throw new Error(`its rows are keyed by ${known.join() || 'their content'}`);
    if (hasRows || known.length > 0) return known;
    const fields = key ?? inferKey(this.#sample, { hint: likelyKey }) ?? [];
    for (const field of fields) database.prepare(`INSERT INTO ${this.#names.key} VALUES (?)`).run([field]);
    return fields;
  }

  /** Each site has a key of its own, and two may use one id. */
  #keyOfRecipe(database: Database.Database, key: string[] | undefined, hint: string | undefined): string[] {
    database.exec(`CREATE TABLE IF NOT EXISTS ${this.#names.recipeKeys} (recipe TEXT PRIMARY KEY, fields TEXT)`);
    const own = key ?? inferKey(this.#sample, { hint });
    const fields = JSON.stringify(own ? [...new Set([RECIPE_FIELD, ...own])] : []);
    if (this.#sample.length > 0)
      database.prepare(`INSERT OR IGNORE INTO ${this.#names.recipeKeys} VALUES (?, ?)`).run([this.#recipe, fields]);
    const [known = fields] = listOf(
      database,
      `SELECT fields FROM ${this.#names.recipeKeys} WHERE recipe = ?`,
      this.#recipe,
    );
    if (key && known !== fields)
      throw new Error(`the rows of ${this.#recipe} are keyed by ${JSON.parse(known).join() || 'their content'}`);
    return JSON.parse(known);
  }

  /** For each of the run's rows, the place in `earlier` of the row that it is. That table has the rows that it may be. */
  async #pair(
    database: Database.Database,
    names: string[],
    settled: string[],
    { pair, addition }: RunOutcome,
  ): Promise<number[]> {
    const [own, values] = this.#recipe === undefined ? ['1', []] : [`${RECIPE_FIELD} = ?`, [this.#recipe]];
    const columns = ownColumnsOf(database, this.#child);
    database.exec(
      'DROP TABLE IF EXISTS temp.dowser_earlier; CREATE TEMP TABLE dowser_earlier (place INTEGER PRIMARY KEY, id, is_met)',
    );
    if (this.#recipe !== undefined && !columns.includes(RECIPE_FIELD)) return [];
    const filling = `INSERT INTO dowser_earlier (id) SELECT ${KEY} FROM ${this.#names.records} WHERE ${own} ORDER BY ${this.#names.isRemoved}, _rowid_`;
    if (database.prepare(filling).run(values).changes === 0 || columns.length === 0) return [];
    const query = `SELECT dowser_earlier.place, ${columns.map((name) => `${this.#names.records}.${quoted(name)}`)}
      FROM dowser_earlier JOIN ${this.#names.records} ON ${KEY} = dowser_earlier.id WHERE dowser_earlier.place > ? ORDER BY dowser_earlier.place`;
    const table = this.#table;
    async function* now(): AsyncGenerator<JsonObject> {
      for await (const rows of table.rows())
        for (const row of rows) yield objectFrom(names.map((name, index) => [name, row[index] ?? null]));
    }
    // Each row of a record's own page is updated by itself.
    const how = { ...addition, ...(addition?.hasGroups && { hasGroups: false, names: undefined, isPartial: false }) };
    const { pairs } = await pair(() => recordsBy(database, query, columns), now, { ...how, isTable: true, settled });
    return pairs.map((index) => index + 1);
  }

  async #upsert(database: Database.Database, outcome: RunOutcome): Promise<void> {
    const { columns } = this.#table;
    const own = this.#widen(database, `${KEY} TEXT PRIMARY KEY`);
    const fields = this.#keyIn(database, outcome);
    database.exec(`CREATE TABLE IF NOT EXISTS ${this.#names.columns} (name TEXT PRIMARY KEY);
      CREATE TABLE IF NOT EXISTS ${this.#names.removed} (${KEY} TEXT PRIMARY KEY)`);
    for (const name of [KEY, ...own.map(quoted)])
      database.prepare(`INSERT OR IGNORE INTO ${this.#names.columns} VALUES (?)`).run([name]);
    // The user may have deleted a row that was marked, and its key may come again.
    database.exec(`DELETE FROM ${this.#names.removed} WHERE ${KEY} NOT IN (SELECT ${KEY} FROM ${this.#names.records})`);
    const places = await this.#pair(database, own, fields, outcome);
    // A field that the site has dropped is emptied. A column that the user added is theirs.
    const dropped = ownColumnsOf(database, this.#child).filter((name) => !own.includes(name));
    const names = [...own, ...dropped].map(quoted);
    const marks = names.map((_, index) => `?${index + 2}`);
    // A row that is the same is not touched, so that the same data leaves the same bytes.
    const update = `UPDATE ${this.#names.records} SET (${names}) = (${marks})
      WHERE ${KEY} = (SELECT dowser_earlier.id FROM dowser_earlier WHERE dowser_earlier.place = ?1) AND (${names}) IS NOT (${marks})`;
    const updating = names.length > 0 ? database.prepare(update) : undefined;
    const meeting = database.prepare('UPDATE dowser_earlier SET is_met = 1 WHERE place = ?');
    const inserting = database.prepare(
      `INSERT INTO ${this.#names.records} (${[KEY, ...names]}) VALUES (${['?1', ...marks]}) ON CONFLICT (${KEY}) DO NOTHING`,
    );
    /** For a key that several rows have, the number of the last. */
    const twins = new Map<string, number>();
    const insert = (row: Json[], values: unknown[]): void => {
      const record = objectFrom(columns.map(({ name }, index) => [name, row[index] ?? null]));
      const key = keyText(record, fields.length > 0 ? fields : undefined);
      for (let name = key; inserting.run([name, ...values]).changes === 0; name = `${key}#${twins.get(key)}`)
        twins.set(key, (twins.get(key) ?? 1) + 1);
    };
    let count = 0;
    for await (const rows of this.#table.rows())
      for (const row of rows) {
        const place = places[count++];
        const values = [...row.map(stored), ...dropped.map(() => null)];
        if (!place) insert(row, values);
        else {
          meeting.run([place]);
          updating?.run([place, ...values]);
        }
      }
    database.exec(`DELETE FROM ${this.#names.removed} WHERE ${KEY} IN (SELECT id FROM dowser_earlier WHERE is_met)`);
    if (outcome.isWhole)
      database.exec(`INSERT OR IGNORE INTO ${this.#names.removed} SELECT id FROM dowser_earlier WHERE is_met IS NULL`);
  }
}
