import type { Context } from '../harvest/context.ts';
import type { Batches } from '../harvest/ending.ts';
import { UsageError } from '../model/errors.ts';
import { entriesOf, type JsonObject, objectFrom, parseJson } from '../model/json.ts';
import { getRequest } from '../model/observation.ts';
import { tokenIn } from '../model/secret-names.ts';
import { isMasked } from '../model/secrets.ts';
import { canonicalUrl } from '../model/urls.ts';
import { isSameSite } from '../network-sniffer/traffic/kinship.ts';
import { send } from '../politeness/http-client.ts';
import type { CrawlRecipe } from '../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../recipe/values.ts';
import { withinLimits, workThrough } from '../run/lanes.ts';
import type { JobContext } from '../run/run.ts';
import type { History } from '../state/history.ts';
import type { Ledger, Task } from '../state/ledger.ts';
import { SqliteLedger } from '../state/sqlite-ledger.ts';
import type { CrawlOptions } from './crawl.ts';
import { PLAIN_HUBS } from './hubs.ts';
import { resultsOf } from './results.ts';
import { Scope } from './scope.ts';
import { type Brief, templateStoreIn, Visitor } from './visitor.ts';

const PROGRESS_INTERVAL = 500;

/** Where a start address leads within its own site, such as to `www.` or to https. */
async function landingOf(url: string, { gate }: Context): Promise<string> {
  const followRedirects = (target: string): boolean => isSameSite(new URL(target), new URL(url));
  // Its robots.txt has just been asked for, and shows whether the whole host redirects.
  const isRedirected = await gate.robotsOf(new URL(url)).then(
    (rules) => rules?.wasRedirected ?? true,
    () => false,
  );
  const response = isRedirected
    ? await send(gate, getRequest(url), { cookies: gate.newCookies(), followRedirects, mostRetries: 0 }).catch(
        () => undefined,
      )
    : undefined;
  return response && new URL(response.url).origin !== new URL(url).origin ? response.url : url;
}

async function seed(ledger: Ledger, { recipe, starts }: Brief, saved: CrawlRecipe, { gate }: Context): Promise<void> {
  const { sitemaps = [], robotsSitemaps = true } = recipe.crawl;
  for (const template of saved.templates ?? []) await templateStoreIn(ledger).put(template.page, template);
  for (const [kind, size] of Object.entries(saved.plainPages ?? {})) await ledger.note(PLAIN_HUBS, kind, `2 ${size}`);
  const named = await Promise.all(
    starts.map((url) =>
      robotsSitemaps
        ? gate.robotsOf(new URL(url), true).then(
            (rules) => rules?.sitemaps.map((one) => canonicalUrl(one, url)) ?? [],
            () => [],
          )
        : [],
    ),
  );
  const tasks = (urls: (string | undefined)[], isSitemap?: true): Task[] =>
    urls.flatMap((url) => (url ? { url, depth: 0, tries: 0, isSitemap } : []));
  await ledger.add([...tasks([...sitemaps, ...named.flat()], true), ...tasks(starts.map((url) => canonicalUrl(url)))]);
  await ledger.count('seeded', 1);
}

function earlierIn({ store: { sql } }: History): (url: string) => Promise<JsonObject | undefined> {
  return async (url) => {
    const json = sql.value<string>("SELECT json FROM baseline WHERE json ->> '_url' = ?", url);
    return json === undefined ? undefined : objectFrom(entriesOf(parseJson(json) as JsonObject).slice(1));
  };
}

/** Queues the last run's pages that nothing led to this time, since only a page itself can show that it is gone. */
async function addUnmet(ledger: Ledger, { recipe: { crawl }, starts }: Brief, memory: History): Promise<boolean> {
  // A crawl that its depth cut short reports no removals, and the last run's pages may now lie beyond.
  for await (const outcomes of crawl.depth === undefined ? [] : ledger.outcomes())
    if (outcomes.some(([, { kind }]) => kind === 'cut')) return false;
  const scope = new Scope(
    crawl,
    starts.map((url) => new URL(url).host),
  );
  const isWanted = (url: string): boolean =>
    URL.canParse(url) && !isMasked(url) && scope.matches(url) && scope.follows(url) && !tokenIn(url);
  for await (const urls of memory.earlierAddresses()) {
    const unmet: Task[] = [];
    const wanted = urls.filter(isWanted);
    for (const url of (await ledger.countNew(wanted)) > 0 ? wanted : [])
      if ((await ledger.countNew([url])) > 0) unmet.push({ url, depth: crawl.depth ?? 1, tries: 0 });
    if (unmet.length > 0) await ledger.add(unmet);
  }
  return (await ledger.left()) > 0;
}

/** Crawls here, or waits while workers do, and then gives the records. */
export async function* crawlBatches(
  given: CrawlRecipe,
  options: CrawlOptions,
  context: Context,
  job: JobContext,
): Batches {
  const { run, report, signal } = job;
  const memory = run.memory as History;
  const stored = options.heal === false ? undefined : run.storedRecipe<CrawlRecipe>();
  const saved = stored ? { ...stored, ...(run.identify && { expect: given.expect, changes: given.changes }) } : given;
  const ready = withEnvironment(saved, context.environment, context.secrets);
  run.recipe = run.identify ? saved : withoutGivenSecrets(ready, context.secrets);
  const { page, crawl, records, needsHeaders, needsSignIn } = ready;
  const starts = await Promise.all([page, ...(crawl.start ?? [])].map((url) => landingOf(url, context)));
  const brief: Brief = {
    recipe: { crawl, records, needsHeaders, needsSignIn },
    starts: starts as Brief['starts'],
    heal: options.heal !== false,
  };
  if (options.queue !== undefined && context.secrets.isIn(JSON.stringify(brief)))
    throw new UsageError(
      'A start address holds a secret, which would be left in Redis; give it to each worker with --header instead.',
    );
  report.scope = { match: crawl.match.join(' ') };

  const queued =
    options.queue === undefined
      ? undefined
      : await (await import('../run/queue/starter.ts')).startOnQueue(options.queue, brief, options, memory, job);
  const ledger = queued?.ledger ?? new SqliteLedger(memory.store.sql, crawl.depth !== undefined, context.secrets);
  const showProgress = async (): Promise<void> => {
    const [taken, left] = [await ledger.count('taken', 0), await ledger.left()];
    options.onProgress?.({ records: taken, expected: taken + left });
  };
  const timer = setInterval(() => void showProgress().catch(() => undefined), PROGRESS_INTERVAL);
  try {
    await ledger.count('stopped', 'reset');
    if ((await ledger.count('seeded', 0)) === 0) await seed(ledger, brief, run.recipe as CrawlRecipe, context);
    else await ledger.reopenFailed();
    const visitHere = async (): Promise<void> => {
      const visitor = new Visitor(brief, context, ledger, earlierIn(memory));
      const lanes = {
        concurrency: context.gate.concurrency,
        signal,
        mayGoOn: withinLimits(ledger, { ...crawl, limit: options.limit }),
      };
      await visitor.prepare();
      await workThrough(ledger, (claim) => visitor.visit(claim), lanes).finally(() => visitor.close());
    };
    await (queued ? queued.wait(context) : visitHere());
    // The workers have left by now.
    if (!signal.aborted && (await ledger.left()) === 0 && (await addUnmet(ledger, brief, memory))) await visitHere();
    clearInterval(timer);
    const templates = await templateStoreIn(ledger).all();
    const plain = [...(await ledger.notes(PLAIN_HUBS))]
      .sort()
      .flatMap(([kind, text]) => (Number.parseInt(text, 10) > 0 ? [[kind, Number(text.split(' ')[1])]] : []));
    const learned = {
      templates: templates.length > 0 ? templates : undefined,
      plainPages: plain.length > 0 ? Object.fromEntries(plain) : undefined,
    };
    if (
      !run.identify ||
      JSON.stringify([learned.templates, learned.plainPages]) !== JSON.stringify([saved.templates, saved.plainPages])
    )
      run.amend(learned);
    return yield* resultsOf(ledger, saved, memory.store.sql, job);
  } finally {
    clearInterval(timer);
    await queued?.close();
  }
}
