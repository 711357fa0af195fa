import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { JsonObject } from '../model/json.ts';
import { parseJson, stringifyJson } from '../model/json.ts';
import type { HttpResponse } from '../model/observation.ts';
import type { PageMemory, SavedPage } from '../model/page-memory.ts';
import type { Secrets } from '../model/secrets.ts';
import { withoutTokens } from '../model/secrets.ts';
import { isSecretName } from '../model/words/secret-names.ts';
import type { Sql } from './database.ts';

/**
 * Each page is one row, with its position and its records, and so is committed whole or not at all. A run resumes by
 * reading these again, which gives the same records and the same verdict as fetching them did.
 */
export class StoredPages implements PageMemory {
  readonly startedAt: number;
  readonly isStrict: boolean;
  readonly #sql: Sql;
  readonly #secrets: Secrets;
  /** How often each page has been had in this run. A list that shifts is walked more than once. */
  readonly #turns = new Map<string, number>();

  constructor(sql: Sql, secrets: Secrets, startedAt: number, isStrict: boolean) {
    this.startedAt = startedAt;
    this.isStrict = isStrict;
    this.#sql = sql;
    this.#secrets = secrets;
  }

  endsOf(query: string): SavedPage[] {
    return ['ASC', 'DESC'].flatMap((order) =>
      this.#sql
        .rows<[string, Buffer]>(
          `SELECT position, response FROM pages WHERE query = ? AND is_current ORDER BY turn DESC, number ${order} LIMIT 1`,
          query,
        )
        .map(([position, packed]) => ({ position: this.#secrets.unsealed(position), response: this.#unpack(packed) })),
    );
  }

  forget(query: string): void {
    this.#sql.run('UPDATE pages SET is_current = 0 WHERE query = ?', query);
    for (const name of this.#turns.keys()) if (name.startsWith(query)) this.#turns.delete(name);
  }

  replay(query: string, place: string): HttpResponse | undefined {
    const turn = this.#turns.get(query + place) ?? 0;
    const packed = this.#sql.value<Buffer>(
      'SELECT response FROM pages WHERE query = ? AND place = ? AND turn = ? AND is_current',
      query,
      place,
      turn,
    );
    if (packed) this.#turns.set(query + place, turn + 1);
    return packed && this.#unpack(packed);
  }

  validated(query: string, place: string): HttpResponse | undefined {
    const packed = this.#sql.value<Buffer>(
      'SELECT response FROM pages WHERE query = ? AND place = ? AND turn = 0 AND can_validate AND NOT is_current',
      query,
      place,
    );
    return packed && this.#unpack(packed);
  }

  keep(query: string, place: string, number: number, { position, response }: SavedPage): void {
    const turn = this.#turns.get(query + place) ?? 0;
    if (place) this.#turns.set(query + place, turn + 1);
    const canValidate = Number(Boolean(response.headers.etag ?? response.headers['last-modified']));
    this.#sql.run(
      'INSERT OR REPLACE INTO pages VALUES (?, ?, ?, 1, ?, ?, ?, ?)',
      query,
      place,
      turn,
      canValidate,
      number,
      this.#secrets.sealed(position),
      this.#pack(response),
    );
  }

  #pack({ url, status, headers, body, isUnfinished }: HttpResponse): Buffer {
    const kept = Object.entries(headers).filter(([name]) => name !== 'set-cookie' && !isSecretName(name));
    // A token in the address is of no use to a later run.
    const head = Buffer.from(
      JSON.stringify({ url: withoutTokens(url), status, headers: Object.fromEntries(kept), isUnfinished }),
    );
    const text = this.#secrets.sealed(`${head.toString('latin1')}\n${body.toString('latin1')}`);
    return deflateRawSync(Buffer.from(text, 'latin1'), { level: 1 });
  }

  #unpack(packed: Buffer): HttpResponse {
    const bytes = Buffer.from(this.#secrets.unsealed(inflateRawSync(packed).toString('latin1')), 'latin1');
    const end = bytes.indexOf('\n');
    return { ...JSON.parse(bytes.toString('utf8', 0, end)), body: bytes.subarray(end + 1) };
  }
}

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
