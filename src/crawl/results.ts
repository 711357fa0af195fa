import { type Batches, ended, failed, stuck } from '../harvest/ending.ts';
import { DowserError, RefusedError } from '../model/errors.ts';
import { entriesOf, type JsonObject, objectFrom, parseJson } from '../model/json.ts';
import { counted } from '../model/log.ts';
import { formOf } from '../model/urls.ts';
import type { CrawlRecipe } from '../recipe/schema.ts';
import { noteProblem } from '../run/report.ts';
import type { JobContext } from '../run/run.ts';
import type { Sql } from '../state/database.ts';
import type { Frontier, Outcome } from './frontier.ts';
import { unfollowedIn } from './link-guard.ts';
import { familyOf } from './traps.ts';

const KINDS = ['taken', 'passed', 'gone', 'skipped', 'failed', 'cut'] as const;
const kindOf = (url: string): string => `${familyOf(url)} ${formOf(url)}`;
const LISTS = { failed: 'failures', gone: 'gone', skipped: 'skipped' } as const;

/** A crawl's records in the order of their addresses, each page once, and its verdict. */
export async function* resultsOf(
  frontier: Frontier,
  recipe: CrawlRecipe,
  sql: Sql,
  { run, report, secrets, log }: JobContext,
): Batches {
  const counts = { taken: 0, passed: 0, gone: 0, skipped: 0, failed: 0, cut: 0, api: 0, embedded: 0, dom: 0 };
  let firstFailure: Outcome | undefined;
  sql.exec(
    'DROP TABLE IF EXISTS results; CREATE TEMP TABLE results (identity TEXT PRIMARY KEY, url TEXT, records TEXT); CREATE INDEX results_urls ON results (url)',
  );
  sql.exec('DROP TABLE IF EXISTS moves; CREATE TEMP TABLE moves (url TEXT PRIMARY KEY, target TEXT)');
  const keep =
    'INSERT INTO results VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET url = excluded.url WHERE (length(excluded.url), excluded.url) < (length(url), url)';
  const listings = new Set<string>();
  sql.exec(
    'DROP TABLE IF EXISTS unread; CREATE TEMP TABLE unread (url TEXT PRIMARY KEY, outcome TEXT); DROP TABLE IF EXISTS listings; CREATE TEMP TABLE listings (url TEXT PRIMARY KEY)',
  );
  const note = (url: string, outcome: Outcome): void => {
    if (outcome.isListing) {
      listings.add(kindOf(url));
      sql.run('INSERT OR IGNORE INTO listings VALUES (?)', url);
    }
    if (outcome.mayBeListing)
      return void sql.run('INSERT OR IGNORE INTO unread VALUES (?, ?)', url, JSON.stringify(outcome));
    const { kind, records = '[]', identity, source, reason = '', misfits = [], healing = [] } = outcome;
    counts[kind]++;
    if (source) counts[source]++;
    if (kind === 'taken') sql.run(keep, identity ?? url, url, records);
    else if (kind !== 'passed' && kind !== 'cut') noteProblem(report, LISTS[kind], url, reason, secrets);
    else if (identity) sql.run('INSERT OR IGNORE INTO moves VALUES (?, ?)', url, identity);
    if (kind === 'failed') firstFailure ??= outcome;
    report.misfits.push(...misfits.slice(0, 20 - report.misfits.length));
    report.healing.push(...healing.filter((change) => !report.healing.includes(change)));
  };
  for await (const outcomes of frontier.outcomes())
    sql.transaction(() => outcomes.map(([url, outcome]) => note(url, outcome)));
  for (const rows of sql.batches<[string, string]>('SELECT url, outcome FROM unread WHERE url > ? ORDER BY url', '')) {
    for (const [url, text] of rows) {
      const { mayBeListing: _, ...outcome }: Outcome = JSON.parse(text);
      const leadsToListing = sql.value('SELECT 1 FROM listings WHERE url = ?', outcome.identity ?? '') !== undefined;
      const reason = `${outcome.reason} Pages like it list matching pages; if it has none, --exclude it.`;
      note(url, listings.has(kindOf(url)) && !leadsToListing ? { ...outcome, kind: 'failed', reason } : outcome);
    }
  }
  const left = await frontier.left();
  const lost = (await frontier.size()) - left - KINDS.reduce((sum, kind) => sum + counts[kind], 0);
  for (const { url, reason, isDoubt } of await unfollowedIn(frontier)) {
    const isKnown = (await frontier.countNew([url])) === 0;
    if (!isKnown)
      note(url, { kind: isDoubt ? 'failed' : 'skipped', reason: `It was not followed, nor were its like. ${reason}` });
  }
  const loops =
    'WITH RECURSIVE way(url, at) AS (SELECT url, target FROM moves UNION SELECT way.url, target FROM way JOIN moves ON moves.url = at) SELECT url FROM way WHERE url = at';
  for (const [url] of sql.rows<[string]>(loops)) note(url, { kind: 'failed', reason: 'It redirects in a loop.' });
  for (const change of report.healing) log.warn(`Healed ${change}`);
  const [source] = (['api', 'embedded', 'dom'] as const).toSorted((a, b) => counts[b] - counts[a]);
  const { taken, gone, skipped, failed: failures, cut } = counts;
  Object.assign(report, {
    healed: report.healing.length > 0,
    source: taken > 0 ? source : null,
    pages: { taken, gone, skipped, failed: failures, left: left + cut },
  });

  const unmatched = new Set(
    Object.entries(recipe.records?.fields ?? {}).flatMap(([name, field]) =>
      /\|>\s*optional/.test(JSON.stringify(field)) ? [] : name,
    ),
  );
  for (const rows of sql.batches<[string, string]>('SELECT url, records FROM results WHERE url > ? ORDER BY url', '')) {
    const records = rows.flatMap(([url, text]) =>
      (parseJson(text) as JsonObject[]).map((record) =>
        objectFrom([['_url', secrets.inRecord(url)], ...entriesOf(record)]),
      ),
    );
    for (const name of unmatched)
      if (records.some((record) => [record[name] ?? []].flat().length > 0)) unmatched.delete(name);
    yield records;
  }
  if (lost > 0)
    return stuck(
      `the queue has lost what came of ${counted(lost, 'page')}; see that nothing removes its keys, and run again`,
    );
  if (firstFailure) {
    const reason = `${counted(failures, 'page')} could not be read, such as ${report.failures[0]?.source}: ${report.failures[0]?.reason}`;
    return { ...failed(new (firstFailure.isRefused ? RefusedError : DowserError)(reason)), mayResume: true };
  }
  if (left > 0 && (await frontier.count('stopped', 0)) === 0)
    return stuck(`${counted(left, 'page')} had not been visited`);
  const visited = counted(taken + counts.passed, 'page');
  if (taken === 0)
    return stuck(
      `none of the ${visited} that were visited matches ${recipe.crawl.match.join(' or ')}; ${counts.gone + counts.skipped > 0 ? `${counts.gone} more are gone and ${counts.skipped} were skipped, as --report lists; ` : ''}a glob is matched against the path, as in --match '/item/*'`,
    );
  if (unmatched.size > 0)
    return stuck(
      `the field "${[...unmatched][0]}" matches nothing on any page; correct it, or end it with "|> optional"`,
    );
  if (report.misfits.length > 0)
    return stuck(`some values did not fit the type asked for and stayed text, such as ${report.misfits[0]}`);
  report.limited = left + cut > 0;
  run.limit = left > 0 ? recipe.crawl.maxPages : undefined;
  run.isCutByDepth = left === 0 && cut > 0;
  const aside = [gone > 0 && `${gone} gone`, skipped > 0 && `${skipped} skipped`].filter(Boolean).join(', ');
  if (left > 0) return ended(`stopped after ${visited}, as asked`);
  const through = `through ${visited}${aside && ` (${aside})`}`;
  return ended(
    cut > 0
      ? `stopped at depth ${recipe.crawl.depth}, as asked, ${through}; ${cut} more lie beyond it`
      : `every link and sitemap was followed, ${through}`,
  );
}
