import { createReadStream } from 'node:fs';
import Database from 'libsql';
import { DowserError, messageOf, UsageError } from '../model/errors.ts';
import { inferKey, KEY_SAMPLE, keyText } from '../model/identity.ts';
import { asText, type Json, type JsonObject, objectFrom } from '../model/json.ts';
import { unusedName } from '../model/names.ts';
import { FileDestination, holdsData } from './destination.ts';
import type { Output, OutputOptions, RunOutcome } from './output.ts';
import { RECIPE_FIELD } from './read-back.ts';
import { kindOf, Table } from './table.ts';

const KEY = '_key';
/** SQLite's limit, less the key. */
const MOST_COLUMNS = 1999;
const quoted = (name: string): string => `"${name.replaceAll('"', '""').replaceAll('\0', '')}"`;

function stored(value: Json): string | number | bigint | null {
  if (value === null) return null;
  const kind = kindOf(value);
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

/** The records of a database that Dowser wrote, but for those that its last complete run no longer found. */
export function* readSqlite(path: string): Generator<JsonObject> {
  const database = new Database(path);
  try {
    const names = listOf(database, "SELECT name FROM pragma_table_info('records')").filter(
      (name) => name !== KEY && listOf(database, 'SELECT name FROM dowser_columns').includes(quoted(name)),
    );
    if (names.length === 0) return;
    const query = `SELECT _rowid_, ${names.map(quoted)} FROM records
      WHERE _rowid_ > ? AND ${KEY} NOT IN (SELECT ${KEY} FROM dowser_removed) ORDER BY _rowid_ LIMIT 1000`;
    // libsql keeps the file locked for a cursor that is left before its end, so each query is read whole.
    const statement = database.prepare(query).raw(true).safeIntegers(true);
    for (
      let rows = statement.all([0]) as unknown[][];
      rows.length > 0;
      rows = statement.all([rows.at(-1)?.[0]]) as unknown[][]
    )
      for (const [, ...row] of rows)
        yield objectFrom(names.map((name, index) => [name, row[index] === null ? null : String(row[index])]));
  } finally {
    database.close();
  }
}

/** The table `records`, which a run changes in one transaction. Its columns have no type, so each value keeps its own. */
export class SqliteOutput implements Output {
  readonly #path: string;
  readonly #appends: boolean;
  readonly #recipe: string | undefined;
  /** Stands ready for a database that is new, or goes beside the old one. */
  #file: FileDestination;
  #scratch: FileDestination | undefined;
  readonly #table = new Table();
  readonly #sample: JsonObject[] = [];

  private constructor(path: string, { append = false, recipeName }: OutputOptions, file: FileDestination) {
    this.#path = path;
    this.#appends = append;
    this.#recipe = recipeName;
    this.#file = file;
  }

  static async open(path: string, options: OutputOptions): Promise<SqliteOutput> {
    const appends = options.append ?? false;
    try {
      const database = (await holdsData(path)) ? new Database(path) : undefined;
      database?.exec('PRAGMA busy_timeout = 30000');
      const names = database ? listOf(database, "SELECT name FROM pragma_table_info('records')") : [];
      database?.close();
      if (names.length > 0 && names.includes(KEY) === appends)
        throw new Error(
          `its table "records" was ${appends ? 'written without' : 'not made by Dowser, or with'} --append`,
        );
    } catch (error) {
      throw new UsageError(`Cannot write to ${path} (${messageOf(error)}); name another file.`);
    }
    return new SqliteOutput(path, options, await FileDestination.open(path));
  }

  async add(records: JsonObject[]): Promise<void> {
    if (this.#sample.length < KEY_SAMPLE && !this.#appends) this.#sample.push(...records);
    await this.#table.add(records);
    this.#table.checkWidth(MOST_COLUMNS, 'SQLite');
  }

  async keep(outcome: RunOutcome): Promise<string> {
    const isInPlace = outcome.placing === 'over' && (await holdsData(this.#path));
    const isApart = outcome.placing !== 'over' && (this.#appends || this.#recipe !== undefined);
    if (isApart) this.#file = await this.#file.forRecipe(this.#recipe);
    // libsql lets go of a file only when its statements are collected, and Windows renames no open file. So a new one is copied.
    this.#scratch = isInPlace ? undefined : await FileDestination.open(this.#path);
    const database = new Database(this.#scratch?.workingPath ?? this.#path);
    try {
      database.exec('PRAGMA busy_timeout = 30000; BEGIN IMMEDIATE');
      await (this.#appends ? this.#insert(database) : this.#upsert(database, outcome));
      database.exec('COMMIT');
    } catch (error) {
      if (database.inTransaction) database.exec('ROLLBACK');
      throw new DowserError(
        `Cannot write to ${this.#path} (${messageOf(error)}), so it is as it was; name another file.`,
      );
    } finally {
      database.close();
    }
    if (!this.#scratch) return this.#path;
    for await (const chunk of createReadStream(this.#scratch.workingPath)) await this.#file.writeBytes(chunk);
    return this.#file.commit(isApart ? 'aside' : outcome.placing);
  }

  async close(): Promise<void> {
    // What Windows will not remove yet, the next run does.
    await Promise.all([this.#file.discard(), this.#scratch?.discard().catch(() => undefined), this.#table.close()]);
  }

  /** Makes sure that the table has a column for each field, and gives their names. SQLite ignores their letter case. */
  #widen(database: Database.Database, first: string): string[] {
    database.exec(`CREATE TABLE IF NOT EXISTS records (${first})`);
    const existing = listOf(database, "SELECT name FROM pragma_table_info('records')");
    const isTaken = (name: string): boolean =>
      name === KEY || existing.some((one) => one !== name && one.toLowerCase() === name.toLowerCase());
    return this.#table.columns.map((column) => {
      const name = unusedName(column.name, { has: isTaken });
      if (!existing.includes(name)) database.exec(`ALTER TABLE records ADD COLUMN ${quoted(name)}`);
      existing.push(name);
      return quoted(name);
    });
  }

  async #insert(database: Database.Database): Promise<void> {
    const names = this.#widen(database, 'scraped_at');
    if (names.length === 0) return;
    const insert = database.prepare(`INSERT INTO records (${names}) VALUES (${names.map(() => '?')})`);
    for await (const rows of this.#table.rows()) for (const row of rows) insert.run(row.map(stored));
  }

  /** The key is settled by the first run, so that later ones find the same rows. */
  #keyIn(database: Database.Database, { key, likelyKey }: RunOutcome): string[] {
    database.exec('CREATE TABLE IF NOT EXISTS dowser_key (field TEXT)');
    if (this.#recipe !== undefined) return this.#keyOfRecipe(database, key, likelyKey);
    const known = listOf(database, 'SELECT field FROM dowser_key ORDER BY rowid');
    const hasRows = listOf(database, 'SELECT 1 FROM records LIMIT 1').length > 0;
    if (hasRows && key && key.join() !== known.join())
      throw new Error(`its rows are keyed by ${known.join() || 'their content'}`);
    if (hasRows || known.length > 0) return known;
    const fields = key ?? inferKey(this.#sample, { hint: likelyKey }) ?? [];
    for (const field of fields) database.prepare('INSERT INTO dowser_key VALUES (?)').run([field]);
    return fields;
  }

  /** Each site has a key of its own, and two may use one id. */
  #keyOfRecipe(database: Database.Database, key: string[] | undefined, hint: string | undefined): string[] {
    database.exec('CREATE TABLE IF NOT EXISTS dowser_recipe_keys (recipe TEXT PRIMARY KEY, fields TEXT)');
    const own = key ?? inferKey(this.#sample, { hint });
    const fields = JSON.stringify(own ? [...new Set([RECIPE_FIELD, ...own])] : []);
    if (this.#sample.length > 0)
      database.prepare('INSERT OR IGNORE INTO dowser_recipe_keys VALUES (?, ?)').run([this.#recipe, fields]);
    const [known = fields] = listOf(database, 'SELECT fields FROM dowser_recipe_keys WHERE recipe = ?', this.#recipe);
    if (key && known !== fields)
      throw new Error(`the rows of ${this.#recipe} are keyed by ${JSON.parse(known).join() || 'their content'}`);
    return JSON.parse(known);
  }

  async #upsert(database: Database.Database, outcome: RunOutcome): Promise<void> {
    const { columns } = this.#table;
    const names = [KEY, ...this.#widen(database, `${KEY} TEXT PRIMARY KEY`)];
    const fields = this.#keyIn(database, outcome);
    // A field that the site has dropped is emptied. A column that the user added is theirs.
    database.exec('CREATE TABLE IF NOT EXISTS dowser_columns (name TEXT PRIMARY KEY)');
    for (const name of names) database.prepare('INSERT OR IGNORE INTO dowser_columns VALUES (?)').run([name]);
    const present = listOf(database, "SELECT name FROM pragma_table_info('records')").map(quoted);
    const dropped = listOf(database, 'SELECT name FROM dowser_columns').filter(
      (name) => !names.includes(name) && present.includes(name),
    );
    names.push(...dropped);
    database.exec(
      `CREATE TABLE IF NOT EXISTS dowser_removed (${KEY} TEXT PRIMARY KEY); CREATE TEMP TABLE met (${KEY} TEXT PRIMARY KEY, times)`,
    );
    const meet = database
      .prepare('INSERT INTO met VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times')
      .raw(true);
    const meetTwin = database.prepare('INSERT OR IGNORE INTO met VALUES (?, 1)');
    // A row that is the same is not touched, so that the same data leaves the same bytes.
    const [old, now] = ['', 'excluded.'].map((prefix) => names.map((name) => prefix + name));
    const upsert = database.prepare(
      `INSERT INTO records (${names}) VALUES (${names.map(() => '?')}) ON CONFLICT DO UPDATE SET (${old}) = (${now}) WHERE (${old}) IS NOT (${now})`,
    );
    for await (const rows of this.#table.rows()) {
      for (const row of rows) {
        const key = keyText(
          objectFrom(columns.map(({ name }, index) => [name, row[index] ?? null])),
          fields.length > 0 ? fields : undefined,
        );
        const [[times]] = meet.all([key]) as [[number]];
        if (times > 1) meetTwin.run([`${key}#${times}`]);
        upsert.run([times > 1 ? `${key}#${times}` : key, ...row.map(stored), ...dropped.map(() => null)]);
      }
    }
    database.exec(`DELETE FROM dowser_removed WHERE ${KEY} IN (SELECT ${KEY} FROM met)`);
    const [own, values] = this.#recipe === undefined ? ['1', []] : [`${RECIPE_FIELD} = ?`, [this.#recipe]];
    if (outcome.isWhole && (this.#recipe === undefined || present.includes(quoted(RECIPE_FIELD))))
      database
        .prepare(
          `INSERT OR IGNORE INTO dowser_removed SELECT ${KEY} FROM records WHERE ${own} AND ${KEY} NOT IN (SELECT ${KEY} FROM met)`,
        )
        .run(values);
  }
}
