import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { codeOf, DowserError, messageOf } from '../model/errors.ts';

const STATE_VERSION = 1;
type Value = string | number | Buffer | null;

/** One SQLite file of the state. An empty path gives one that is gone when it is closed. */
export class Sql {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #path: string;
  readonly #leftover: string | undefined;

  constructor(path: string, tables: string) {
    this.#path = path;
    // This build of SQLite would keep its own kind of temporary file in memory.
    const file = path || join(tmpdir(), `dowser-${randomUUID()}.sqlite`);
    this.#database = this.#guarded(() => new Database(file));
    // A kill cannot undo a commit in this mode; a power cut can undo the last few, whole.
    this.exec('PRAGMA busy_timeout = 30000; PRAGMA temp_store = FILE');
    const version = this.value<number>('PRAGMA user_version') ?? 0;
    if (version > STATE_VERSION)
      throw new DowserError(
        `${path} has format version ${version}, and this Dowser reads version ${STATE_VERSION}; upgrade Dowser.`,
      );
    this.exec(`PRAGMA journal_mode = ${path ? 'WAL' : 'MEMORY'}; PRAGMA synchronous = ${path ? 'NORMAL' : 'OFF'}`);
    // With no name, it is gone even if the process is killed. Windows lets no open file be removed.
    if (!path && process.platform !== 'win32') rmSync(file);
    else if (!path) this.#leftover = file;
    this.transaction(() => this.exec(`${tables}; PRAGMA user_version = ${STATE_VERSION}`));
  }

  exec(statements: string): void {
    this.#guarded(() => this.#database.exec(statements));
  }

  /** Gives how many rows it changed. */
  run(statement: string, ...values: Value[]): number {
    return this.#guarded(() => this.#prepared(statement).run(values).changes);
  }

  rows<Columns extends unknown[]>(query: string, ...values: Value[]): Columns[] {
    return this.#guarded(() => this.#prepared(query).raw(true).all(values) as Columns[]);
  }

  value<T>(query: string, ...values: Value[]): T | undefined {
    return this.rows<[T]>(query, ...values)[0]?.[0];
  }

  /** All the rows of a query that takes the last value of its first column, and gives the next rows in that order. */
  *batches<Columns extends [Value, ...unknown[]]>(query: string, start: Columns[0]): Generator<Columns[]> {
    for (let after = start; ; ) {
      const rows = this.rows<Columns>(`${query} LIMIT 1000`, after);
      if (rows.length === 0) return;
      after = (rows.at(-1) as Columns)[0];
      yield rows;
    }
  }

  transaction<T>(work: () => T): T {
    this.exec('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.exec('COMMIT');
      return result;
    } finally {
      if (this.#database.inTransaction) this.exec('ROLLBACK');
    }
  }

  close(): void {
    // A cache that saves the folder should find everything in the main file.
    this.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    this.#statements.clear();
    this.#database.close();
    if (this.#leftover) void rm(this.#leftover, { force: true }).catch(() => undefined);
  }

  #prepared(text: string): Database.Statement {
    const statement = this.#statements.get(text) ?? this.#database.prepare(text);
    this.#statements.set(text, statement);
    return statement;
  }

  #guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      const advice = /FULL|IOERR|READONLY|CANTOPEN/.test(codeOf(error) ?? '')
        ? 'make room, or name another folder'
        : 'move it away to start afresh';
      throw new DowserError(
        `The state ${this.#path || 'in the temporary folder'} cannot be used (${messageOf(error)}); ${advice}.`,
        { kind: 'storage', cause: error },
      );
    }
  }
}
