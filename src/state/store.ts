// What is kept between runs, in SQLite: the ledger of tasks, saved pages, and the last run's records.

import { hash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DowserError, messageOf, UsageError } from '../model/errors.ts';
import { tryLock } from '../output/lock.ts';
import { Sql } from './database.ts';
import { DONE, LEDGER_TABLES } from './sqlite-ledger.ts';

const INDEX = `
  CREATE TABLE IF NOT EXISTS aliases (identity TEXT PRIMARY KEY, job TEXT);
  CREATE TABLE IF NOT EXISTS first_filters (identity TEXT PRIMARY KEY, filters TEXT);
  CREATE TABLE IF NOT EXISTS outputs (path TEXT PRIMARY KEY, job TEXT)`;

const JOB = `
  CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
  CREATE TABLE IF NOT EXISTS records (seq INTEGER PRIMARY KEY, json TEXT);
  CREATE TABLE IF NOT EXISTS baseline (seq INTEGER PRIMARY KEY, json TEXT);
  CREATE TABLE IF NOT EXISTS pages (
    query TEXT, place TEXT, turn INTEGER, is_current INTEGER, can_validate INTEGER, number INTEGER, position TEXT, response BLOB,
    PRIMARY KEY (query, place, turn));
  CREATE TABLE IF NOT EXISTS details (url TEXT PRIMARY KEY, row TEXT, json TEXT, is_current INTEGER)`;

/** 0.1.0 kept the finished queries of a sweep in `parts`, and marked the finished pages of a list in `details`. */
const TASKS_TO_LEDGER = `${LEDGER_TABLES};
  INSERT OR IGNORE INTO frontier SELECT name, '', ${DONE}, 0, 0, '{}',
    json_object('kind', 'taken', 'reason', json ->> 0, 'records', '' || (json -> 1), 'isShaped', json('true')) FROM parts;
  INSERT OR IGNORE INTO frontier SELECT row || ' ' || url, '', ${DONE}, 0, 0, '{}',
    json_object('kind', 'taken', 'records', '[' || json || ']') FROM details WHERE is_current = 2;
  DROP TABLE parts`;

const nameFor = (identity: string): string => hash('sha256', identity).slice(0, 16);

/** What makes two runs the same job. */
export interface JobIdentity {
  text: string;
  /** What the text leaves out for being named like a key, and is data, as in `session=2021`. */
  filters: string;
}

/** The first job to ask gets the name of its text. One that differs from it only in its filters gets its own. */
function jobFor({ text, filters }: JobIdentity, index: Sql | undefined): string {
  const aliasOf = (identity: string): string | undefined =>
    index?.value('SELECT job FROM aliases WHERE identity = ?', nameFor(identity));
  const own = nameFor(text + filters);
  index?.run('INSERT OR IGNORE INTO first_filters VALUES (?, ?)', nameFor(text), own);
  const isFirst = index?.value('SELECT filters FROM first_filters WHERE identity = ?', nameFor(text)) === own;
  return aliasOf(text + filters) ?? (isFirst ? (aliasOf(text) ?? nameFor(text)) : `${own}f`);
}

/** What is remembered of one job: a recipe with its inputs. With no folder, it lasts for this run only. */
export class Store {
  readonly sql: Sql;
  readonly isLasting: boolean;
  readonly name: string;
  readonly #index: Sql | undefined;
  readonly #unlock: (() => void) | undefined;

  constructor(folder: string | undefined, identity: JobIdentity) {
    this.isLasting = folder !== undefined;
    try {
      if (folder !== undefined) mkdirSync(folder, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new UsageError(
        `Cannot keep the state in ${folder} (${messageOf(error)}); name a folder that you can write to.`,
      );
    }
    this.#index = folder === undefined ? undefined : new Sql(join(folder, 'index.sqlite'), INDEX);
    this.name = jobFor(identity, this.#index);
    this.#unlock = folder === undefined ? undefined : tryLock(join(folder, `${this.name}.lock`));
    try {
      if (folder !== undefined && !this.#unlock)
        throw new DowserError(
          `Another run of the same job is using the state in ${folder}; let it end, and run again.`,
        );
      this.sql = new Sql(folder === undefined ? '' : join(folder, `${this.name}.sqlite`), JOB);
      const { sql } = this;
      if (sql.value("SELECT 1 FROM sqlite_master WHERE name = 'parts'"))
        sql.transaction(() => sql.exec(TASKS_TO_LEDGER));
    } catch (error) {
      this.#unlock?.();
      this.#index?.close();
      throw error;
    }
  }

  note<T>(name: string): T | undefined {
    const text = this.sql.value<string>('SELECT value FROM notes WHERE name = ?', name);
    return text === undefined ? undefined : JSON.parse(text);
  }

  setNote(name: string, value: unknown): void {
    if (value === undefined) this.sql.run('DELETE FROM notes WHERE name = ?', name);
    else this.sql.run('INSERT OR REPLACE INTO notes VALUES (?, ?)', name, JSON.stringify(value));
  }

  /** A recipe that has been healed is still the same job. */
  answerTo({ text, filters }: JobIdentity): void {
    this.#index?.run('INSERT OR REPLACE INTO aliases VALUES (?, ?)', nameFor(text + filters), this.name);
  }

  /** Whether a file is known to hold something other than a complete run of this job. */
  isForeign(path: string): boolean {
    return (this.#index?.value('SELECT job FROM outputs WHERE path = ?', path) ?? this.name) !== this.name;
  }

  isOwn(path: string): boolean {
    return this.#index?.value('SELECT job FROM outputs WHERE path = ?', path) === this.name;
  }

  noteOutput(path: string, isWhole: boolean): void {
    this.#index?.run('INSERT OR REPLACE INTO outputs VALUES (?, ?)', path, isWhole ? this.name : '');
  }

  close(): void {
    try {
      this.sql.close();
      this.#index?.close();
    } finally {
      this.#unlock?.();
    }
  }
}
