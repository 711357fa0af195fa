import type { Ending } from '../harvest/ending.ts';
import { type Batches, ended, failed, stuck } from '../harvest/ending.ts';
import { DowserError } from '../model/errors.ts';
import { entriesOf, type JsonObject, objectFrom, parseJson } from '../model/json.ts';
import { counted } from '../model/log.ts';
import type { CrawlRecipe } from '../recipe/schema.ts';
import type { Report } from '../run/report.ts';
import type { JobContext } from '../run/run.ts';
import type { Sql } from '../state/database.ts';
import type { Ledger } from '../state/ledger.ts';
import { Outcomes } from './outcomes.ts';

/** Why a crawl's pages are not all that were asked for; undefined if they are. */
function shortfallOf(
  { counts, left, lost, firstFailure }: Outcomes,
  wasStopped: boolean,
  { crawl }: CrawlRecipe,
  report: Report,
): Ending | undefined {
  if (lost > 0)
    return stuck(
      `the queue has lost what came of ${counted(lost, 'page')}; see that nothing removes its keys, and run again`,
    );
  if (firstFailure) {
    const reason = `${counted(counts.failed, 'page')} could not be read, such as ${report.failures[0]?.source}: ${report.failures[0]?.reason}`;
    return { ...failed(new DowserError(reason, firstFailure.fault)), mayResume: true };
  }
  if (left > 0 && !wasStopped) return stuck(`${counted(left, 'page')} had not been visited`);
  if (counts.taken > 0) return undefined;
  const aside =
    counts.gone + counts.skipped > 0
      ? `${counts.gone} more are gone and ${counts.skipped} were skipped, as --report lists; `
      : '';
  const [skipped] = report.skipped;
  const hint = skipped ? `such as ${skipped.source} (${skipped.reason}); ` : '';
  return stuck(
    `none of the ${counted(counts.passed, 'page')} that were visited matches ${crawl.match.join(' or ')}; ${aside}${hint}a glob is matched against the path, as in --match '/item/*'`,
  );
}

function howItEnded({ counts: { taken, passed, gone, skipped, cut }, left }: Outcomes, { crawl }: CrawlRecipe): string {
  const visited = counted(taken + passed, 'page');
  if (left > 0) return `stopped after ${visited}, as asked`;
  const aside = [gone > 0 && `${gone} gone`, skipped > 0 && `${skipped} skipped`].filter(Boolean).join(', ');
  const through = `through ${visited}${aside && ` (${aside})`}`;
  return cut > 0
    ? `stopped at depth ${crawl.depth}, as asked, ${through}, with ${counted(cut, 'page')} left beyond it`
    : `every link and sitemap was followed, ${through}`;
}

/** A crawl's records in the order of their addresses, each page once, and its verdict. */
export async function* resultsOf(ledger: Ledger, recipe: CrawlRecipe, sql: Sql, job: JobContext): Batches {
  const { run, report, secrets, log } = job;
  const outcomes = await Outcomes.of(ledger, sql, job);
  const {
    counts: { taken, gone, skipped, failed: failures, cut },
    sources,
    left,
  } = outcomes;
  for (const change of report.healing) log.warn(`Healed ${change}`);
  const [source] = (['api', 'embedded', 'dom'] as const).toSorted((a, b) => sources[b] - sources[a]);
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
  for (const pages of outcomes.pages()) {
    const records = pages.flatMap(([url, text]) =>
      (parseJson(text) as JsonObject[]).map((record) =>
        objectFrom([['_url', secrets.inRecord(url)], ...entriesOf(record)]),
      ),
    );
    for (const name of unmatched)
      if (records.some((record) => [record[name] ?? []].flat().length > 0)) unmatched.delete(name);
    yield records;
  }

  const shortfall = shortfallOf(outcomes, (await ledger.count('stopped', 0)) > 0, recipe, report);
  if (shortfall) return shortfall;
  if (unmatched.size > 0)
    return stuck(
      `the field "${[...unmatched][0]}" matches nothing on any page; correct it, or end it with "|> optional"`,
    );
  if (report.misfits.length > 0)
    return stuck(`some values did not fit the type asked for and stayed text, such as ${report.misfits[0]}`);
  report.limited = left + cut > 0;
  run.limit = left > 0 ? recipe.crawl.maxPages : undefined;
  run.isCutByDepth = left === 0 && cut > 0;
  return ended(howItEnded(outcomes, recipe));
}
