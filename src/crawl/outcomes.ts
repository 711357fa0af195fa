// Sorting what came of a crawl's pages into its records, its counts and the report's lists.

import { formOf } from '../model/urls.ts';
import { noteProblem } from '../run/report.ts';
import type { JobContext } from '../run/run.ts';
import type { Sql } from '../state/database.ts';
import type { Ledger, Outcome } from '../state/ledger.ts';
import { unreachedIn } from './link-guard.ts';
import { familyOf } from './traps.ts';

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
const LISTS = { failed: 'failures', gone: 'gone', skipped: 'skipped' } as const;
const MOST_MISFITS = 20;

const kindOf = (url: string): string => `${familyOf(url)} ${formOf(url)}`;

export class Outcomes {
  readonly counts = { taken: 0, passed: 0, gone: 0, skipped: 0, failed: 0, cut: 0 };
  readonly sources = { api: 0, embedded: 0, dom: 0 };
  /** Tasks that are still to be done, and those that are neither that nor done. */
  left = 0;
  lost = 0;
  firstFailure: Outcome | undefined;
  readonly #sql: Sql;
  readonly #job: JobContext;
  readonly #listingKinds = new Set<string>();

  private constructor(sql: Sql, job: JobContext) {
    this.#sql = sql;
    this.#job = job;
  }

  static async of(ledger: Ledger, sql: Sql, job: JobContext): Promise<Outcomes> {
    const all = new Outcomes(sql, job);
    sql.exec(TABLES);
    for await (const some of ledger.outcomes())
      sql.transaction(() => some.map(([url, outcome]) => all.#note(url, outcome)));
    all.#judgeUnread();
    all.left = await ledger.left();
    all.lost = (await ledger.size()) - all.left - Object.values(all.counts).reduce((sum, count) => sum + count);
    for (const { url, reason, isDoubt } of await unreachedIn(ledger)) {
      const outcome: Outcome = {
        kind: isDoubt ? 'failed' : 'skipped',
        reason: `It was not followed, nor were its like. ${reason}`,
      };
      all.#note(url, outcome);
    }
    for (const [url] of sql.rows<[string]>(LOOPS))
      all.#note(url, { kind: 'failed', reason: 'It redirects in a loop.' });
    return all;
  }

  /** Each page once, in the order of their addresses, with its records as a JSON array. */
  pages(): Generator<[url: string, records: string][]> {
    return this.#sql.batches<[string, string]>('SELECT url, records FROM results WHERE url > ? ORDER BY url', '');
  }

  #note(url: string, outcome: Outcome): void {
    const [sql, { report, secrets }] = [this.#sql, this.#job];
    if (outcome.mayBeListing) {
      sql.run('INSERT OR IGNORE INTO unread VALUES (?, ?)', url, JSON.stringify(outcome));
      return;
    }
    if (outcome.isListing) {
      this.#listingKinds.add(kindOf(url));
      sql.run('INSERT OR IGNORE INTO listings VALUES (?)', url);
    }
    const { kind, records = '[]', identity, source, reason = '', misfits = [], healing = [] } = outcome;
    this.counts[kind]++;
    if (source) this.sources[source]++;
    if (kind === 'taken') sql.run(KEEP, identity ?? url, url, records);
    else if (kind !== 'passed' && kind !== 'cut') noteProblem(report, LISTS[kind], url, reason, secrets);
    else if (identity) sql.run('INSERT OR IGNORE INTO moves VALUES (?, ?)', url, identity);
    if (kind === 'failed') this.firstFailure ??= outcome;
    report.misfits.push(...misfits.slice(0, MOST_MISFITS - report.misfits.length));
    report.healing.push(...healing.filter((change) => !report.healing.includes(change)));
  }

  /** Only when every page has been visited is it known which kinds are listings. */
  #judgeUnread(): void {
    const sql = this.#sql;
    for (const rows of sql.batches<[string, string]>(
      'SELECT url, outcome FROM unread WHERE url > ? ORDER BY url',
      '',
    )) {
      for (const [url, text] of rows) {
        const { mayBeListing: _, ...outcome }: Outcome = JSON.parse(text);
        const movedToListing = sql.value('SELECT 1 FROM listings WHERE url = ?', outcome.identity ?? '') !== undefined;
        const reason = `${outcome.reason} Pages like it list matching pages; if it has none, --exclude it.`;
        const isMissed = this.#listingKinds.has(kindOf(url)) && !movedToListing;
        this.#note(url, isMissed ? { ...outcome, kind: 'failed', reason } : outcome);
      }
    }
  }
}
