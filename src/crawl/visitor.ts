import { hash } from 'node:crypto';
import { PageText } from '../extract/page-text.ts';
import { Payload } from '../extract/payload.ts';
import { noticeOf } from '../extract/thing.ts';
import { isSignInAddress } from '../extract/walls.ts';
import { Browsers } from '../learn/browsers.ts';
import { Choice } from '../learn/choice.ts';
import type { Context } from '../learn/context.ts';
import { DowserError, GoneError, RefusedError, TransientError, UsageError } from '../model/errors.ts';
import { type JsonObject, stringifyJson } from '../model/json.ts';
import { canonicalUrl } from '../model/urls.ts';
import type { Cookies } from '../politeness/cookies.ts';
import type { CrawlRecipe } from '../recipe/schema.ts';
import { getPage, MovedError } from '../run/pages/get-page.ts';
import { HostHealth } from '../run/pages/host-health.ts';
import { PageReader } from '../run/pages/page-reader.ts';
import { TemplateBook, type TemplateShelf } from '../run/pages/template-book.ts';
import type { Claim, Frontier, Outcome, Task } from './frontier.ts';
import { HubReader } from './hubs.ts';
import { Scope } from './scope.ts';
import { readSitemap } from './sitemap.ts';
import { familyOf, isRunaway, TrapGuard } from './traps.ts';

/** All that a worker needs to know of a crawl. It holds no secret. */
export interface Brief {
  recipe: Pick<CrawlRecipe, 'crawl' | 'records' | 'needsHeaders' | 'needsSignIn'>;
  /** The start addresses, after any redirect. */
  starts: [string, ...string[]];
  heal: boolean;
}

const ATTEMPTS = 2;
const LINKS_AT_ONCE = 5000;
const DEEPEST_INDEX = 5;

export function shelfIn(frontier: Frontier): TemplateShelf {
  return {
    all: async () => [...(await frontier.notes('templates'))].sort().map(([, text]) => JSON.parse(text)),
    put: (page, template) => frontier.note('templates', page, template && JSON.stringify(template)),
  };
}

/** Visits a crawl's pages, one claim at a time. */
export class Visitor {
  readonly #brief: Brief;
  readonly #context: Context;
  readonly #frontier: Frontier;
  readonly #scope: Scope;
  readonly #browsers: Browsers;
  readonly #book: TemplateBook;
  readonly #pages: PageReader;
  readonly #hubs: HubReader;
  readonly #traps: TrapGuard;
  readonly #health: HostHealth;
  readonly #cookies: Cookies;

  constructor(
    brief: Brief,
    context: Context,
    frontier: Frontier,
    earlier?: (url: string) => Promise<JsonObject | undefined>,
  ) {
    const scope = new Scope(
      brief.recipe.crawl,
      brief.starts.map((url) => new URL(url).host),
    );
    this.#brief = brief;
    this.#context = context;
    this.#frontier = frontier;
    this.#scope = scope;
    this.#browsers = new Browsers(context);
    this.#book = new TemplateBook(context, shelfIn(frontier), {
      follows: (url) => scope.follows(url),
      knew: async (urls) => (await frontier.count('sitemaps', 0)) > 0 && (await frontier.countNew(urls)) === 0,
    });
    // A redirect to another page is queued as a link to it, so that each page is read once, under its own address.
    const mayFollow = (url: string): boolean => /\b(?:log-?in|sign-?in)\b/i.test(url) && scope.follows(url);
    this.#pages = new PageReader(context, this.#browsers, this.#book, {
      choice: new Choice(undefined, brief.recipe.records),
      heal: brief.heal,
      earlier,
      mayFollow,
    });
    this.#hubs = new HubReader(this.#browsers, scope, frontier);
    this.#traps = new TrapGuard(frontier);
    this.#health = new HostHealth(context);
    this.#cookies = context.gate.newCookies();
  }

  prepare(): Promise<void> {
    return this.#book.refresh();
  }

  close(): Promise<void> {
    return this.#browsers.close();
  }

  async visit(claim: Claim): Promise<void> {
    const { task } = claim;
    const { gate, secrets } = this.#context;
    const matches = !task.isSitemap && this.#scope.matches(task.url);
    const links: Task[] = [];
    let outcome: Outcome;
    try {
      outcome = await this.#health.watch(task.url, task.tries === 0, () => this.#read(task, matches, links));
    } catch (error) {
      if (gate.signal.aborted || !(error instanceof DowserError) || error instanceof UsageError || error.cause)
        throw error;
      const reason = secrets.mask(error.message);
      // A part of the site that is closed to robots or to strangers is no part of the crawl, unless it was asked for.
      const isClosed =
        error instanceof RefusedError &&
        !matches &&
        task.depth > 0 &&
        /forbids| answered 40[13]|sign-in/.test(reason) &&
        !/no further|Its list/.test(reason);
      const isShutOut =
        matches && error instanceof MovedError && isSignInAddress(error.target) && !this.#scope.matches(error.target);
      if (isShutOut) outcome = { kind: 'failed', reason: `${reason} That is a sign-in page.`, isRefused: true };
      else if (error instanceof MovedError) {
        links.push(...this.#tasksFor([error.target], task, task.depth));
        outcome =
          links.length > 0 && (!matches || this.#scope.matches(error.target))
            ? { kind: 'passed', identity: links[0]?.url }
            : { kind: matches ? 'gone' : 'passed', reason };
      } else if (
        error instanceof GoneError &&
        (task.depth > 0 || (task.isSitemap && !this.#brief.recipe.crawl.sitemaps?.includes(task.url)) || matches)
      )
        outcome = { kind: 'gone', reason };
      else if (isClosed) outcome = { kind: 'skipped', reason };
      else if (task.tries + 1 < ATTEMPTS && this.#health.mayRetry(error))
        return this.#frontier.add(links).then(claim.retry);
      else outcome = { kind: 'failed', reason, isRefused: error instanceof RefusedError };
    }
    if (outcome.reason) gate.log[outcome.kind === 'failed' ? 'warn' : 'debug'](`${task.url}: ${outcome.reason}`);
    while (links.length > LINKS_AT_ONCE) await this.#frontier.add(links.splice(0, LINKS_AT_ONCE));
    await claim.finish(outcome, links);
    if (outcome.kind === 'taken') await this.#frontier.count('taken', 1);
  }

  #tasksFor(urls: string[], from: Task, depth: number): Task[] {
    const { depth: deepest = Infinity } = this.#brief.recipe.crawl;
    const family = from.isSitemap ? undefined : familyOf(from.url);
    return urls.flatMap((link) => {
      const url = depth > deepest ? undefined : canonicalUrl(link, from.url);
      return url && url !== from.url && this.#scope.follows(url) && !isRunaway(url)
        ? { url, depth, tries: 0, isChained: familyOf(url) === family || undefined }
        : [];
    });
  }

  async #read(task: Task, matches: boolean, links: Task[]): Promise<Outcome> {
    const { url, depth } = task;
    const { depth: deepest = Infinity } = this.#brief.recipe.crawl;
    const queue = (urls: string[], at: number): void => {
      for (const next of this.#tasksFor(urls, task, at)) links.push(next);
    };
    if (await this.#traps.isEndless(task, matches)) {
      const reason = 'It is one of an endless run of pages that bring nothing new, such as a calendar.';
      return matches
        ? { kind: 'failed', reason: `${reason} Leave them out with --exclude, or set --depth.` }
        : { kind: 'skipped', reason };
    }
    if (matches) {
      const { records, links: found, identity, noindex, source, misfits, healing } = await this.#pages.read(url);
      const text = stringifyJson(records);
      queue(found, depth + 1);
      await this.#traps.note(task, { record: text });
      if (noindex) return { kind: 'skipped', reason: 'It asks robots not to index it.' };
      return {
        kind: 'taken',
        records: text,
        source,
        identity: hash('sha1', identity + text, 'base64'),
        healing,
        ...(misfits.length > 0 && { misfits }),
      };
    }
    if (!task.isSitemap && depth >= deepest && depth > 0) return { kind: 'passed' };
    const response = await getPage(url, this.#context, this.#cookies, () => task.isSitemap === true);
    const sitemap = task.isSitemap || depth === 0 ? readSitemap(response) : undefined;
    if (sitemap) {
      await this.#frontier.count('sitemaps', 1);
      for (const next of this.#tasksFor(sitemap.pages, { ...task, isSitemap: true }, 1)) links.push(next);
      if (depth >= DEEPEST_INDEX && sitemap.sitemaps.length > 0)
        throw new DowserError(`${url} is an index within ${DEEPEST_INDEX} others; name its sitemaps with --sitemap.`);
      const inner = sitemap.sitemaps.flatMap((link) => canonicalUrl(link, url) ?? []);
      links.unshift(...inner.map((one) => ({ url: one, depth: depth + 1, tries: 0, isSitemap: true })));
      return { kind: 'passed' };
    }
    if (task.isSitemap) {
      // A single-page app answers every address with its shell, but a sitemap that an index names should be there.
      const isDue = depth > 0 || noticeOf(new PageText(Payload.of(response).dom)) === 'outage';
      throw new (isDue ? TransientError : GoneError)(`${url} is no sitemap${isDue ? '; try again later' : ''}.`);
    }
    const { links: found, onward, flaw } = await this.#hubs.read(url, response);
    queue(onward, depth);
    queue(found, depth + 1);
    await this.#traps.note(task, { links: links.map((next) => next.url).filter((link) => this.#scope.matches(link)) });
    if (flaw) throw flaw;
    return { kind: 'passed' };
  }
}
