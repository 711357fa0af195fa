import { hash } from 'node:crypto';
import { BrowserPool } from '../browser/pool.ts';
import { linksIn } from '../extract/controls/links.ts';
import { Payload } from '../extract/formats/payload.ts';
import type { Context } from '../harvest/context.ts';
import { getPage, MovedError } from '../harvest/items/get-page.ts';
import { faultOfStandIn } from '../harvest/items/redirects.ts';
import { type TemplateStore, Templates } from '../learn/item/templates.ts';
import { DowserError, isFault, isSiteFault } from '../model/errors.ts';
import { type JsonObject, stringifyJson } from '../model/json.ts';
import type { HttpResponse } from '../model/observation.ts';
import { isCredentialHeader, tokenIn } from '../model/secret-names.ts';
import { canonicalUrl, isAbove } from '../model/urls.ts';
import { Choice } from '../network-sniffer/ranking/choice.ts';
import type { Cookies } from '../politeness/cookies.ts';
import { isPermanentRedirect } from '../politeness/status.ts';
import type { CrawlRecipe } from '../recipe/schema.ts';
import { HostHealth } from '../run/host-health.ts';
import { PageReader } from '../run/item-reader.ts';
import type { Claim, Ledger, Outcome, Task } from '../state/ledger.ts';
import { HubReader } from './hubs.ts';
import { LinkGuard, namesAction } from './link-guard.ts';
import { LinkSessions } from './link-sessions.ts';
import { Scope } from './scope.ts';
import type { Sitemap } from './sitemap.ts';
import { readSitemap } from './sitemap.ts';
import { familyOf, isRunaway, TrapGuard } from './traps.ts';
import { UnreadPages } from './unread-pages.ts';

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

export function templateStoreIn(ledger: Ledger): TemplateStore {
  return {
    all: async () => [...(await ledger.notes('templates'))].sort().map(([, text]) => JSON.parse(text)),
    put: (page, template) => ledger.note('templates', page, template && JSON.stringify(template)),
  };
}

/** Visits a crawl's pages, one claim at a time. */
export class Visitor {
  readonly #brief: Brief;
  readonly #context: Context;
  readonly #ledger: Ledger;
  readonly #scope: Scope;
  readonly #browsers: BrowserPool;
  readonly #templates: Templates;
  readonly #pages: PageReader;
  readonly #hubs: HubReader;
  readonly #traps: TrapGuard;
  readonly #links: LinkGuard;
  readonly #health: HostHealth;
  readonly #cookies: Cookies;
  readonly #sessions: LinkSessions;
  readonly #unread: UnreadPages;

  constructor(
    brief: Brief,
    context: Context,
    ledger: Ledger,
    earlier?: (url: string) => Promise<JsonObject | undefined>,
  ) {
    const scope = new Scope(
      brief.recipe.crawl,
      brief.starts.map((url) => new URL(url).host),
    );
    this.#brief = brief;
    this.#context = context;
    this.#ledger = ledger;
    this.#scope = scope;
    this.#cookies = context.gate.newCookies();
    this.#sessions = new LinkSessions(this.#cookies, context.secrets);
    this.#unread = new UnreadPages(brief.recipe.crawl, scope, ledger, (url) =>
      getPage(url, context, this.#cookies, (target) => scope.allows(target)),
    );
    this.#browsers = new BrowserPool(context);
    this.#links = new LinkGuard(
      scope,
      ledger,
      context.secrets,
      context.hasStorageState || context.ownHeaders.some(isCredentialHeader),
    );
    this.#templates = new Templates(context, templateStoreIn(ledger), {
      linksIn: (dom) => {
        const verdicts = this.#links.judge(dom);
        return linksIn(dom).filter((url) => scope.follows(url) && !verdicts.get(url));
      },
      knew: async (urls) => (await ledger.count('sitemaps', 0)) > 0 && (await ledger.countNew(urls)) === 0,
    });
    // A redirect to another page is queued as a link to it, so that each page is read once, under its own address.
    const mayFollow = (url: string): boolean => /\b(?:log-?in|sign-?in)\b/i.test(url) && scope.follows(url);
    this.#pages = new PageReader(context, this.#browsers, this.#templates, {
      choice: new Choice(undefined, brief.recipe.records),
      heal: brief.heal,
      earlier,
      mayFollow,
      cookies: this.#cookies,
    });
    this.#hubs = new HubReader(this.#browsers, scope, ledger);
    this.#traps = new TrapGuard(ledger);
    this.#health = new HostHealth(context);
  }

  prepare(): Promise<void> {
    return this.#templates.refresh();
  }

  close(): Promise<void> {
    return this.#browsers.close();
  }

  async visit(claim: Claim): Promise<void> {
    const { task } = claim;
    const { gate, secrets } = this.#context;
    const matches = !task.isSitemap && this.#scope.matches(task.url);
    const links: Task[] = [];
    const read = (): Promise<Outcome> =>
      this.#read(task, matches, links).catch((error: unknown) =>
        error instanceof MovedError ? this.#moved(task, matches, error, links) : Promise.reject(error),
      );
    let outcome: Outcome;
    try {
      outcome = this.#isBeyondDepth(task, matches)
        ? { kind: 'cut' }
        : await this.#health.watch(task.url, task.tries === 0, read);
    } catch (error) {
      if (gate.signal.aborted || !isSiteFault(error)) throw error;
      const excuse = await this.#unread.excuseFor(task, matches, error);
      if (!excuse && task.tries + 1 < ATTEMPTS && this.#health.mayRetry(error))
        return this.#ledger.add(links).then(claim.retry);
      outcome = { kind: 'failed', ...excuse, reason: error.message, fault: { kind: error.kind, status: error.status } };
    }
    outcome.reason &&= secrets.mask(outcome.reason);
    if (outcome.reason) gate.log[outcome.kind === 'failed' ? 'warn' : 'debug'](`${task.url}: ${outcome.reason}`);
    while (links.length > LINKS_AT_ONCE) await this.#ledger.add(links.splice(0, LINKS_AT_ONCE));
    await claim.finish(outcome, links);
    if (outcome.kind === 'taken') await this.#ledger.count('taken', 1);
  }

  /** A page that is not wanted itself is of no use at the last depth, as its links would lie beyond. */
  #isBeyondDepth({ depth, isSitemap }: Task, matches: boolean): boolean {
    const { depth: deepest = Infinity } = this.#brief.recipe.crawl;
    return !isSitemap && (depth > deepest || (depth === deepest && depth > 0 && !matches));
  }

  /** Queues where a page redirects to. Throws if that leaves the page unread. */
  async #moved(
    task: Task,
    matches: boolean,
    { target, status = 0, message }: MovedError,
    links: Task[],
  ): Promise<Outcome> {
    const isFollowed = !tokenIn(target)?.guardsAction && (!namesAction(target) || namesAction(task.url));
    const own = canonicalUrl(target);
    // A site that insists on its session in the address gets it.
    const isInsisted = own !== undefined && own !== task.url && this.#sessions.without(own) === task.url;
    const next = isInsisted ? [{ ...task, url: own }] : isFollowed ? this.#tasksFor([target], task, task.depth) : [];
    if (matches && next.length > 0 && this.#scope.matches(target)) {
      links.push(...next);
      return { kind: 'passed', identity: next[0]?.url };
    }
    const isTemporary = !isPermanentRedirect(status);
    if (!matches) {
      // A page past the end may lead back to the list's first.
      const isSameList =
        new URL(target).pathname === new URL(task.url).pathname || familyOf(target) === familyOf(task.url);
      const isElsewhere = next.length === 0 || (!isSameList && !isAbove(target, task.url));
      links.push(...next.map((one) => ({ ...one, onward: isElsewhere ? undefined : task.onward })));
      if (isTemporary && isElsewhere && task.onward?.followsFull)
        throw new DowserError(`The list's next page redirects to ${target}; try again later.`);
      return { kind: 'passed', identity: next[0]?.url, reason: message, mayBeListing: isTemporary && isElsewhere };
    }
    const fault = await this.#unread.faultOfMove(task.url, target, status);
    if (isFault(fault, 'gone')) links.push(...next);
    throw fault;
  }

  #tasksFor(urls: string[], from: Task, depth: number): Task[] {
    const family = from.isSitemap ? undefined : familyOf(from.url);
    return urls.flatMap((link) => {
      const whole = canonicalUrl(link, from.url);
      const url = whole && this.#sessions.without(whole);
      return url && url !== from.url && this.#scope.follows(url) && !isRunaway(url)
        ? { url, depth, tries: 0, isChained: familyOf(url) === family || undefined }
        : [];
    });
  }

  async #read(task: Task, matches: boolean, links: Task[]): Promise<Outcome> {
    if (await this.#traps.isEndless(task, matches)) {
      const reason = 'It is one of an endless run of pages that bring nothing new, such as a calendar.';
      return matches
        ? { kind: 'failed', reason: `${reason} Leave them out with --exclude, or set --depth.` }
        : { kind: 'skipped', reason };
    }
    if (matches) return this.#readRecord(task, links);
    const response = await getPage(task.url, this.#context, this.#cookies, () => task.isSitemap === true);
    const sitemap = task.isSitemap || task.depth === 0 ? readSitemap(response) : undefined;
    if (sitemap) return this.#takeSitemap(task, sitemap, links);
    if (!task.isSitemap) return this.#readHub(task, response, links);
    // A single-page app answers every address with its shell, but a sitemap that an index names should be there.
    const isDue = task.depth > 0 || isFault(faultOfStandIn(task.url, Payload.of(response).dom), 'outage');
    throw new DowserError(`${task.url} is no sitemap${isDue ? '; try again later' : ''}.`, {
      kind: isDue ? 'outage' : 'gone',
    });
  }

  async #readRecord(task: Task, links: Task[]): Promise<Outcome> {
    const { records, links: found, dom, identity, source, misfits, healing } = await this.#pages.read(task.url);
    const text = stringifyJson(records);
    for (const next of this.#tasksFor(await this.#links.readOnly(found, dom ? [dom] : []), task, task.depth + 1))
      links.push(next);
    await this.#traps.note(task, { record: text });
    return {
      kind: 'taken',
      records: text,
      source,
      identity: hash('sha1', identity + text, 'base64'),
      healing,
      ...(misfits.length > 0 && { misfits }),
    };
  }

  async #takeSitemap(task: Task, { pages, sitemaps }: Sitemap, links: Task[]): Promise<Outcome> {
    const { url, depth } = task;
    await this.#ledger.count('sitemaps', 1);
    for (const next of this.#tasksFor(pages, { ...task, isSitemap: true }, 1)) links.push(next);
    if (links.some((next) => this.#scope.matches(next.url))) await this.#ledger.count('mapped', 1);
    if (depth >= DEEPEST_INDEX && sitemaps.length > 0)
      throw new DowserError(`${url} is an index within ${DEEPEST_INDEX} others; name its sitemaps with --sitemap.`);
    const inner = sitemaps.flatMap((link) => canonicalUrl(link, url) ?? []);
    links.unshift(...inner.map((one) => ({ url: one, depth: depth + 1, tries: 0, isSitemap: true })));
    return { kind: 'passed' };
  }

  async #readHub(task: Task, response: HttpResponse, links: Task[]): Promise<Outcome> {
    const {
      links: found,
      onward,
      doms = [],
      listed = 0,
      flaw,
      standIn,
      isBare,
    } = await this.#hubs.read(task.url, response);
    const safe = await this.#links.readOnly([...onward, ...found], doms, onward);
    const size = Math.max(listed, task.onward?.size ?? 0);
    const list = size > 0 ? { size, followsFull: listed === size } : undefined;
    const nextPages = safe.filter((url) => onward.includes(url));
    for (const next of this.#tasksFor(nextPages, task, task.depth)) links.push({ ...next, onward: list });
    for (const next of this.#tasksFor(safe, task, task.depth + 1)) links.push({ ...next, isFromHub: true });
    await this.#traps.note(task, { links: links.map((next) => next.url).filter((link) => this.#scope.matches(link)) });
    // A start page may be a sign-in form with links round it, and the crawl then shows whether they lead anywhere.
    if (flaw || (standIn && !(isFault(standIn, 'sign-in') && task.depth === 0 && !task.onward))) throw flaw ?? standIn;
    if (isBare && task.onward?.followsFull)
      throw new DowserError(`${task.url} follows a full page of a list, and has none of it; try again later.`, {
        kind: 'outage',
      });
    if (isBare && found.length === 0 && !task.onward)
      return { kind: 'passed', mayBeListing: true, reason: 'It has no link at all, as a waiting room has none.' };
    return { kind: 'passed', isListing: listed >= 2 || undefined };
  }
}
