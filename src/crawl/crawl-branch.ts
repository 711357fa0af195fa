import { neededFieldsOf } from '../extract/spec.ts';
import { Client } from '../harvest/client.ts';
import type { Context } from '../harvest/context.ts';
import { knowledgeIn, shareTemplates } from '../learn/item/template-store.ts';
import { noteAddressKeys } from '../learn/list/address-keys.ts';
import { orNothing } from '../model/errors.ts';
import type { Ending, Rows } from '../model/evidence.ts';
import { doubt } from '../model/evidence.ts';
import { getRequest } from '../model/observation.ts';
import type { Row } from '../model/row.ts';
import { tagged, unpackRows } from '../model/row.ts';
import { isMasked } from '../model/secrets.ts';
import { canonicalUrl, isSameSite } from '../model/urls.ts';
import { tokenIn } from '../model/words/secret-names.ts';
import type { CrawlRecipe } from '../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../recipe/values.ts';
import type { Facts } from '../run/report.ts';
import { earlierRecords } from '../run/stages/last-run.ts';
import type { Table } from '../run/table.ts';
import type { Branch, Runner } from '../run/tasks/runner.ts';
import type { TaskSource } from '../run/tasks/task-source.ts';
import { CrawlPages } from '../state/crawl-pages.ts';
import type { History } from '../state/history.ts';
import type { Ledger, Task } from '../state/ledger.ts';
import { CrawlSource, signInTest } from './crawl-source.ts';
import { notePlainHubs, plainHubsIn } from './hubs.ts';
import type { CrawlAssignment, Link } from './link.ts';
import { linkTo } from './link.ts';
import { LinkGuard } from './link-guard.ts';
import { NeedlessSections } from './needless-sections.ts';
import { CrawlOutcomes } from './outcomes.ts';
import { RecentPages } from './recent-pages.ts';
import { Scope } from './scope.ts';
import { viewsAmong } from './views.ts';

const PROGRESS_INTERVAL = 500;

/** Where a start address leads within its own site, such as to `www.` or to https. */
async function landingOf(url: string, context: Context): Promise<string> {
  // Its robots.txt has just been asked for, and shows whether the whole host redirects.
  const isRedirected = await orNothing(
    context.gate.robotsOf(new URL(url)).then((rules) => rules?.wasRedirected ?? true),
  );
  if (!isRedirected) return url;
  const followRedirects = (target: string): boolean => isSameSite(new URL(target), new URL(url));
  const { response } =
    (await orNothing(new Client(context).send(getRequest(url), { followRedirects, mostRetries: 0 }))) ?? {};
  return response && new URL(response.url).origin !== new URL(url).origin ? response.url : url;
}

/** Follows a site's links and sitemaps, and writes the matching pages in the order of their addresses. */
class CrawlBranch implements Branch {
  /** Set once the ledger is open, which it reads and writes. */
  source!: TaskSource;
  readonly facts: Facts = {};
  readonly assignment: CrawlAssignment;
  readonly #saved: CrawlRecipe;
  readonly #table: Table;
  readonly #history: History;
  #outcomes: CrawlOutcomes | undefined;
  #recent: RecentPages | undefined;
  readonly #sections: NeedlessSections;
  #wasStopped = false;
  /** The user's fields that have matched nothing so far. */
  readonly #unmatched: Set<string>;

  constructor(assignment: CrawlAssignment, saved: CrawlRecipe, table: Table) {
    this.assignment = assignment;
    this.#saved = saved;
    this.#table = table;
    this.#sections = new NeedlessSections(new Scope(assignment.recipe.crawl, assignment.starts));
    this.#history = table.history as History;
    this.#unmatched = new Set(neededFieldsOf(saved.records ?? {}));
  }

  #newSource(ledger: Ledger): CrawlSource {
    return new CrawlSource(this.assignment, this.#table.context, ledger, {
      earlier: async (url) => (this.#table.shaping.shape.columns ? undefined : this.#history.earlierRecordOf(url)),
      // What was shaped is no longer what the selectors found.
      lastRun: async () => (!this.#table.job.shape && (await orNothing(earlierRecords(this.#table)))) || [],
      onLinks: (task, links) => this.#sections.note(task, links),
      countKept: (url, rows) =>
        this.#table.shaping.trial().add(
          rows.map((row) => tagged(row, [['_url', url]])),
          0,
        ).length,
    });
  }

  async *rows(runner: Runner): Rows {
    const ledger = await runner.frontier();
    await this.#visitAll(ledger, runner);
    await this.#noteLearned(ledger);
    yield* this.#records(ledger);
    return this.#ending();
  }

  async #visitAll(ledger: Ledger, runner: Runner): Promise<void> {
    const showProgress = async (): Promise<void> => {
      const taken = await ledger.count('taken', 0);
      const left = await ledger.left();
      this.#table.options.onProgress?.({ records: taken, expected: taken + left });
    };
    const timer = setInterval(() => void showProgress().catch(() => undefined), PROGRESS_INTERVAL);
    try {
      if (await shareTemplates(ledger, this.#saved.templates)) await notePlainHubs(ledger, this.#saved.plainPages);
      let round = 0;
      for await (const tasks of this.#tasks(ledger)) {
        this.source = this.#recent ?? this.#newSource(ledger);
        // The workers leave after the first round, and may not come back.
        await runner.drain(tasks, this.#table.context, round++ > 0);
      }
    } finally {
      clearInterval(timer);
    }
  }

  async *#records(ledger: Ledger): AsyncGenerator<Row[]> {
    const pages = new CrawlPages(this.#history.store.sql);
    const { secrets } = this.#table.runtime;
    this.#outcomes = await CrawlOutcomes.of(ledger, pages);
    Object.assign(this.facts, this.#outcomes.facts);
    this.#wasStopped = (await ledger.count('stopped', 0)) > 0;
    const views = viewsAmong(pages, this.#table.children.length > 0);
    for (const some of pages.taken()) {
      const rows = some
        .filter(([url]) => !views.has(url))
        .flatMap(([url, packed]) =>
          unpackRows(packed).map((row) => tagged({ ...row, address: url }, [['_url', secrets.inRecord(url)]])),
        );
      for (const name of this.#unmatched)
        if (rows.some(({ record }) => [record[name] ?? []].flat().length > 0)) this.#unmatched.delete(name);
      yield rows;
    }
  }

  #ending(): Ending {
    const outcomes = this.#outcomes as CrawlOutcomes;
    const table = this.#table;
    const { crawl } = this.#saved;
    const [unmatched] = this.#unmatched;
    const [misfit] = outcomes.facts.misfits;
    const spared = this.#recent?.evidence();
    const shortfall = outcomes.shortfall(this.#wasStopped, crawl, spared !== undefined);
    if (shortfall) return shortfall;
    if (unmatched && !(table.increment && (table.increment.hasEarlier || !outcomes.facts.pages?.taken)))
      return doubt(
        'fields',
        `the field "${unmatched}" matches nothing on any page; correct it, or end it with "|> optional"`,
      );
    if (misfit) return doubt('fields', `some values did not fit the type asked for and stayed text, such as ${misfit}`);
    const ending = outcomes.evidence(crawl);
    const hasSeenAll =
      ending.kind === 'parts' && !table.increment && !this.#history.resumedFrom && !table.options.queue;
    if (hasSeenAll) this.facts.advice = this.#sections.advice;
    if (ending.kind === 'limit') this.facts.cut = outcomes.left > 0 ? (crawl.maxPages ?? 0) : 'depth';
    return ending.kind === 'limit' ? ending : (spared ?? ending);
  }

  async *#tasks(ledger: Ledger): AsyncGenerator<Task[]> {
    const {
      increment,
      options,
      runtime: { signal },
    } = this.#table;
    const starts = await this.#starts();
    const { recipe, starts: urls } = this.assignment;
    const hasStopped = async (): Promise<boolean> => signal.aborted || (await ledger.left()) > 0;
    // Workers know nothing of the last run, so with them every page is read.
    if (increment && options.queue === undefined) {
      this.#recent = new RecentPages(this.#newSource(ledger), new Scope(recipe.crawl, urls), ledger, this.#table);
      for await (const tasks of this.#recent.expand(starts)) {
        yield tasks;
        if (await hasStopped()) return;
      }
      return;
    }
    yield starts;
    const unmet = increment || (await hasStopped()) ? [] : await this.#unmet(ledger);
    if (unmet.length > 0) yield unmet;
  }

  async #starts(): Promise<Link[]> {
    const { recipe, starts } = this.assignment;
    const { gate } = this.#table.context;
    const { sitemaps = [], robotsSitemaps = true } = recipe.crawl;
    const namedBy = async (url: string): Promise<string[]> =>
      (await orNothing(gate.robotsOf(new URL(url), true)))?.sitemaps.flatMap((one) => canonicalUrl(one, url) ?? []) ??
      [];
    const named = robotsSitemaps ? await Promise.all(starts.map(namedBy)) : [];
    const pages = starts.flatMap((url) => canonicalUrl(url) ?? []);
    return [...[sitemaps, ...named].flat().map((url) => linkTo(url, 0, true)), ...pages.map((url) => linkTo(url, 0))];
  }

  /** The last run's pages that nothing led to this time, since only a page itself can show that it is gone. */
  async #unmet(ledger: Ledger): Promise<Link[]> {
    const {
      recipe: { crawl },
      starts,
    } = this.assignment;
    // A crawl that its depth cut short reports no removals, and the last run's pages may now lie beyond.
    for await (const outcomes of crawl.depth === undefined ? [] : ledger.outcomes())
      if (outcomes.some(([, { kind }]) => kind === 'cut')) return [];
    const scope = new Scope(crawl, starts);
    const isWanted = (url: string): boolean =>
      URL.canParse(url) && !isMasked(url) && scope.matches(url) && scope.follows(url) && !tokenIn(url);
    const unmet: string[] = [];
    for await (const urls of this.#history.earlierAddresses()) {
      const wanted = urls.filter(isWanted);
      for (const url of (await ledger.countNew(wanted)) > 0 ? wanted : [])
        if ((await ledger.countNew([url])) > 0) unmet.push(url);
    }
    const { context } = this.#table;
    const safe = await new LinkGuard(scope, ledger, context.secrets, signInTest(context)).safeAgain(unmet);
    return safe.map((url) => linkTo(url, crawl.depth ?? 1));
  }

  async #noteLearned(ledger: Ledger): Promise<void> {
    const saved = this.#saved;
    const { recipe, job } = this.#table;
    const { templates, selection, notHealed = null } = await knowledgeIn(ledger, saved.records);
    this.facts.notHealed = notHealed;
    const learned = {
      records: selection,
      templates: templates.length > 0 ? templates : undefined,
      plainPages: await plainHubsIn(ledger),
      charset: this.#table.context.gate.encodings.kept,
    };
    const hasChanged = Object.entries(learned).some(
      ([name, now]) => JSON.stringify(now) !== JSON.stringify(saved[name as keyof CrawlRecipe]),
    );
    if (hasChanged || !job.given) recipe.amend(learned);
  }
}

/** Crawls here, or waits while workers do, and then gives the records. */
export async function* crawlRows(given: CrawlRecipe, table: Table): Rows {
  const { context, options, job } = table;
  const saved = (options.heal === false ? undefined : table.recipe.stored<CrawlRecipe>()) ?? given;
  const ready = withEnvironment(saved, context.environment, context.secrets);
  for (const url of [ready.page, ...(ready.crawl.start ?? [])]) await noteAddressKeys(url, false, context);
  const recipe = job.given ? saved : withoutGivenSecrets(ready, context.secrets);
  const { page, crawl, records } = ready;
  const starts = (await Promise.all([page, ...(crawl.start ?? [])].map((url) => landingOf(url, context)))) as [string];
  table.recipe.current = recipe;
  context.gate.encodings.kept = saved.charset;
  table.note({ scope: { match: crawl.match.join(' ') } });
  const assignment: CrawlAssignment = {
    kind: 'crawl',
    recipe: { crawl, records },
    starts,
    heal: options.heal !== false,
    // Workers do not know which records the user keeps.
    limit: table.rowLimit < Infinity && !(options.queue && table.shaping.shape.keep) ? table.rowLimit : undefined,
  };
  const rows = table.branch(new CrawlBranch(assignment, recipe, table));
  return yield* table.increment?.filter(rows, true) ?? rows;
}
