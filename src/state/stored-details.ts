import type { JsonObject } from '../model/json.ts';
import { parseJson, stringifyJson } from '../model/json.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Sql } from './database.ts';

/** The records of a list's own pages as the last run read them, for `--reuse-details` and for healing. */
export class DetailCache {
  readonly #sql: Sql;
  readonly #secrets: Secrets;

  constructor(sql: Sql, secrets: Secrets) {
    this.#sql = sql;
    this.#secrets = secrets;
  }

  /** With `row`, only if the list's row had that print then. */
  get(url: string, row: string | null = null): JsonObject[] | undefined {
    const query = 'SELECT json FROM details WHERE url = ? AND row = coalesce(?, row)';
    const json = this.#sql.value<string>(query, this.#secrets.sealed(url), row);
    return json === undefined ? undefined : ([parseJson(json)].flat() as JsonObject[]);
  }

  /** One that a complete run has not kept is dropped. */
  keep(url: string, row: string, records: JsonObject[]): void {
    this.#sql.run(
      'INSERT OR REPLACE INTO details VALUES (?, ?, ?, 1)',
      this.#secrets.sealed(url),
      row,
      stringifyJson(records.length === 1 ? (records[0] as JsonObject) : records),
    );
  }
}
