import type { Sql } from './database.ts';
import type { Outcome } from './ledger.ts';

const TABLES = `
  DROP TABLE IF EXISTS results; DROP TABLE IF EXISTS moves; DROP TABLE IF EXISTS listings; DROP TABLE IF EXISTS unread;
  CREATE TEMP TABLE results (identity TEXT PRIMARY KEY, url TEXT, records TEXT);
  CREATE INDEX results_urls ON results (url);
  CREATE TEMP TABLE moves (url TEXT PRIMARY KEY, target TEXT);
  CREATE TEMP TABLE listings (url TEXT PRIMARY KEY);
  CREATE TEMP TABLE unread (url TEXT PRIMARY KEY, outcome TEXT)`;
// Of two addresses of one page, the shorter is kept.
const KEEP =
  'INSERT INTO results VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET url = excluded.url WHERE (length(excluded.url), excluded.url) < (length(url), url)';
const LOOPS =
  'WITH RECURSIVE way(url, at) AS (SELECT url, target FROM moves UNION SELECT way.url, target FROM way JOIN moves ON moves.url = at) SELECT url FROM way WHERE url = at';

/** A finished crawl's pages on disk, where they can be sorted and compared however many there are. */
export class CrawlPages {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
    sql.exec(TABLES);
  }

  add(outcomes: [url: string, outcome: Outcome][]): void {
    const sql = this.#sql;
    const put = ([url, outcome]: [string, Outcome]): void => {
      const { kind, identity, records = '[]', isListing, mayBeListing } = outcome;
      if (mayBeListing) sql.run('INSERT OR IGNORE INTO unread VALUES (?, ?)', url, JSON.stringify(outcome));
      if (isListing) sql.run('INSERT OR IGNORE INTO listings VALUES (?)', url);
      if (kind === 'taken') sql.run(KEEP, identity ?? url, url, records);
      else if (identity) sql.run('INSERT OR IGNORE INTO moves VALUES (?, ?)', url, identity);
    };
    sql.transaction(() => outcomes.forEach(put));
  }

  isListing(url: string): boolean {
    return this.#sql.value('SELECT 1 FROM listings WHERE url = ?', url) !== undefined;
  }

  /** The pages that could not be read and may be listings. */
  *unread(): Generator<[url: string, outcome: Outcome]> {
    for (const rows of this.#sql.batches<[string, string]>(
      'SELECT url, outcome FROM unread WHERE url > ? ORDER BY url',
      '',
    ))
      for (const [url, outcome] of rows) yield [url, JSON.parse(outcome)];
  }

  /** The addresses whose redirects lead back to them. */
  loops(): string[] {
    return this.#sql.rows<[string]>(LOOPS).flat();
  }

  /** The addresses of the taken pages that have a query. */
  withQueries(): string[] {
    return this.#sql.rows<[string]>("SELECT url FROM results WHERE url LIKE '%?%' ORDER BY url").flat();
  }

  /** A taken page's packed rows. */
  rowsOf(url: string): string | undefined {
    return this.#sql.value('SELECT records FROM results WHERE url = ?', url) as string | undefined;
  }

  /** Each page once, in the order of their addresses, with its packed rows. */
  taken(): Generator<[url: string, rows: string][]> {
    return this.#sql.batches<[string, string]>('SELECT url, records FROM results WHERE url > ? ORDER BY url', '');
  }
}
