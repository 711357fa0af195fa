import { Secrets } from '../model/secrets.ts';
import type { Sql } from './database.ts';
import { type Claim, hostOf, type Ledger, type Outcome, type Task } from './ledger.ts';

const WAITING = 0;
const TAKEN = 1;
const FAILED = 3;
export const DONE = 2;

// State format 1 knows the ledger as a crawl's frontier, and a task's id as its `url`.
export const LEDGER_TABLES = `
  CREATE TABLE IF NOT EXISTS frontier (url TEXT PRIMARY KEY, host TEXT, stage INTEGER, place INTEGER, depth INTEGER, task TEXT, outcome TEXT) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS frontier_waiting ON frontier (host, place) WHERE stage = ${WAITING};
  CREATE TABLE IF NOT EXISTS frontier_notes (kind TEXT, name TEXT, value, PRIMARY KEY (kind, name)) WITHOUT ROWID`;

/** The ledger of a run on one machine. Only a count for each host is kept in memory. */
export class SqliteLedger implements Ledger {
  readonly #sql: Sql;
  /** The user's keys are sealed in all that is stored. */
  readonly #secrets: Secrets;
  readonly #reopensShallower: number;
  readonly #left = new Map<string, number>();
  #place: number;

  constructor(sql: Sql, reopensShallower: boolean, secrets = new Secrets()) {
    this.#sql = sql;
    this.#secrets = secrets;
    this.#reopensShallower = Number(reopensShallower);
    sql.exec(`${LEDGER_TABLES}; UPDATE frontier SET stage = ${WAITING} WHERE stage = ${TAKEN}`);
    this.#place = sql.value<number>('SELECT max(place) FROM frontier') ?? 0;
    this.#recount();
  }

  async add(tasks: Task[]): Promise<void> {
    this.#sql.transaction(() => this.#insert(tasks));
  }

  async countNew(ids: string[]): Promise<number> {
    return (
      this.#sql.value<number>(
        'SELECT count(*) FROM json_each(?) WHERE value NOT IN (SELECT url FROM frontier)',
        JSON.stringify(ids.map((id) => this.#secrets.sealed(id))),
      ) ?? 0
    );
  }

  async hosts(): Promise<string[]> {
    return [...this.#left.keys()];
  }

  async take(host: string): Promise<Claim | undefined> {
    const sql = this.#sql;
    const next = `SELECT url FROM frontier WHERE host = ? AND stage = ${WAITING} ORDER BY place LIMIT 1`;
    const [row] = sql.rows<[string, string, number]>(
      `UPDATE frontier SET stage = ${TAKEN} WHERE url = (${next}) RETURNING url, task, depth`,
      host,
    );
    if (!row) return undefined;
    const id = this.#secrets.unsealed(row[0]);
    const task: Task = { id, url: id, ...JSON.parse(row[1]), depth: row[2] };
    const giveBack = async (tries: number, place: number | null): Promise<void> => {
      sql.run(
        `UPDATE frontier SET stage = ${WAITING}, task = json_set(task, '$.tries', ?), place = coalesce(?, place) WHERE url = ? AND stage = ${TAKEN}`,
        tries,
        place,
        row[0],
      );
    };
    return {
      task,
      finish: async (outcome, found) =>
        sql.transaction(() => {
          const stage = outcome.kind === 'failed' ? FAILED : DONE;
          // If it has been found nearer the start meanwhile, it waits again.
          const [[now] = []] = sql.rows<[number]>(
            `UPDATE frontier SET stage = iif(depth < ?, ${WAITING}, ?), outcome = ? WHERE url = ? AND stage = ${TAKEN} RETURNING stage`,
            task.depth,
            stage,
            this.#secrets.sealed(JSON.stringify(outcome)),
            row[0],
          );
          if (now) this.#countLeft(host, -1);
          this.#insert(found);
        }),
      retry: () => giveBack(task.tries + 1, ++this.#place),
      release: () => giveBack(task.tries, null),
    };
  }

  async size(): Promise<number> {
    return this.#sql.value<number>("SELECT count(*) FROM frontier WHERE host != ''") ?? 0;
  }

  async left(): Promise<number> {
    return [...this.#left.values()].reduce((sum, count) => sum + count, 0);
  }

  async count(name: string, by: number | 'reset'): Promise<number> {
    const change =
      'INSERT INTO frontier_notes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = value * ? + excluded.value RETURNING value';
    return this.#sql.value<number>(change, 'count', name, by === 'reset' ? 0 : by, Number(by !== 'reset')) ?? 0;
  }

  async notes(group: string): Promise<Map<string, string>> {
    return new Map(this.#sql.rows<[string, string]>('SELECT name, value FROM frontier_notes WHERE kind = ?', group));
  }

  async note(group: string, name: string, value: string | undefined): Promise<void> {
    if (value === undefined) this.#sql.run('DELETE FROM frontier_notes WHERE kind = ? AND name = ?', group, name);
    else this.#sql.run('INSERT OR REPLACE INTO frontier_notes VALUES (?, ?, ?)', group, name, value);
  }

  /** Notes a task that was read without being queued. It has no host, and is none of the frontier's. */
  keep(id: string, outcome: Outcome): void {
    const [sealed, text] = [id, JSON.stringify(outcome)].map((one) => this.#secrets.sealed(one)) as [string, string];
    this.#sql.run(`INSERT OR REPLACE INTO frontier VALUES (?, '', ${DONE}, 0, 0, '{}', ?)`, sealed, text);
  }

  async outcomeOf(id: string): Promise<Outcome | undefined> {
    const text = this.#sql.value<string | null>('SELECT outcome FROM frontier WHERE url = ?', this.#secrets.sealed(id));
    return text ? JSON.parse(this.#secrets.unsealed(text)) : undefined;
  }

  async *outcomes(): AsyncGenerator<[string, Outcome][]> {
    for (const rows of this.#sql.batches<[string, string]>(
      "SELECT url, outcome FROM frontier WHERE url > ? AND outcome NOT NULL AND host != '' ORDER BY url",
      '',
    ))
      yield rows.map(([url, outcome]) => [this.#secrets.unsealed(url), JSON.parse(this.#secrets.unsealed(outcome))]);
  }

  async reopenFailed(): Promise<void> {
    this.#sql.exec(
      `UPDATE frontier SET stage = ${WAITING}, outcome = NULL, task = json_set(task, '$.tries', 0) WHERE stage = ${FAILED}`,
    );
    this.#recount();
  }

  #recount(): void {
    this.#left.clear();
    for (const [host, count] of this.#sql.rows<[string, number]>(
      `SELECT host, count(*) FROM frontier WHERE stage = ${WAITING} GROUP BY host`,
    ))
      this.#left.set(host, count);
  }

  #countLeft(host: string, by: number): void {
    const count = (this.#left.get(host) ?? 0) + by;
    if (count > 0) this.#left.set(host, count);
    else this.#left.delete(host);
  }

  #insert(tasks: Task[]): void {
    if (tasks.length === 0) return;
    const rows = JSON.stringify(
      tasks.map(({ id, url, depth, ...rest }) => [
        this.#secrets.sealed(id),
        hostOf({ url }),
        ++this.#place,
        depth,
        JSON.stringify(url === id ? rest : { ...rest, url }),
      ]),
    );
    const added = this.#sql.rows<[string]>(
      `INSERT OR IGNORE INTO frontier SELECT value ->> 0, value ->> 1, ${WAITING}, value ->> 2, value ->> 3, value ->> 4, NULL FROM json_each(?) RETURNING host`,
      rows,
    );
    for (const [host] of added) this.#countLeft(host, 1);
    for (const { id, url, depth } of this.#reopensShallower && added.length < tasks.length ? tasks : []) {
      const sealed = this.#secrets.sealed(id);
      const stage = this.#sql.value<number>('SELECT stage FROM frontier WHERE url = ? AND depth > ?', sealed, depth);
      if (stage === undefined) continue;
      this.#sql.run(
        'UPDATE frontier SET depth = ?, stage = ? WHERE url = ?',
        depth,
        stage === TAKEN ? TAKEN : WAITING,
        sealed,
      );
      if (stage >= DONE) this.#countLeft(hostOf({ url }), 1);
    }
  }
}
