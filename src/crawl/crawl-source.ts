import { hash } from 'node:crypto';
import { linksIn } from '../extract/controls/links.ts';
import { Payload } from '../extract/formats/payload.ts';
import { MovedError } from '../harvest/client.ts';
import type { Context } from '../harvest/context.ts';
import type { Auth } from '../harvest/credentials.ts';
import { faultOfStandIn } from '../harvest/items/redirects.ts';
import { ItemReader } from '../learn/item/item-reader.ts';
import type { ItemSite } from '../learn/item/template-trial.ts';
import { Templates } from '../learn/item/templates.ts';
import { DowserError, isFault } from '../model/errors.ts';
import { doubt, evidence } from '../model/evidence.ts';
import { stringifyJson } from '../model/json.ts';
import type { HttpResponse } from '../model/observation.ts';
import { type Row, recordsIn } from '../model/row.ts';
import { canonicalUrl, isAbove } from '../model/urls.ts';
import { isCredentialHeader, tokenIn } from '../model/words/secret-names.ts';
import { isPermanentRedirect } from '../politeness/status.ts';
import { HostHealth } from '../run/tasks/host-health.ts';
import type { TaskSource } from '../run/tasks/task-source.ts';
import { resultWithout } from '../run/tasks/task-source.ts';
import type { Ledger, Result, TaskNotes } from '../state/ledger.ts';
import { HubReader } from './hubs.ts';
import type { CrawlAssignment, Link } from './link.ts';
import { LinkSessions, linkTo } from './link.ts';
import { LinkGuard, namesAction } from './link-guard.ts';
import { Scope } from './scope.ts';
import { SisterHosts } from './sister-hosts.ts';
import type { Sitemap } from './sitemap.ts';
import { readSitemap } from './sitemap.ts';
import { familyOf, isRunaway, TrapGuard } from './traps.ts';
import { UnreadPages } from './unread-pages.ts';

const DEEPEST_INDEX = 5;
const ENDLESS = 'It is one of an endless run of pages that bring nothing new, such as a calendar.';

/** A page that only led to others. */
const passed = (notes?: TaskNotes, reason = ''): Result => resultWithout(evidence('passed', reason), notes);

/** What the starting command knows, and a worker does not. */
interface Hooks extends Pick<ItemSite, 'earlier' | 'lastRun'> {
  onLinks?(task: Link, links: Link[]): void;
  /** How many records a page's rows will give. */
  countKept?(url: string, rows: Row[]): number;
}

/** A sign-in may be a header, a cookie for a whole domain, or a token in the browser's storage. */
export function signInTest({ gate, hasStorageState, ownHeaders }: Context): (url: string) => boolean {
  if (!hasStorageState && !ownHeaders.some(isCredentialHeader)) return () => false;
  const cookies = gate.newCookies();
  return (url) => url.startsWith(`${gate.start}/`) || cookies.headerFor(url) !== '';
}

/** Reads a crawl's pages: the record of each that matches, and the links of all. */
export class CrawlSource implements TaskSource<Link> {
  readonly #assignment: CrawlAssignment;
  readonly #ledger: Ledger;
  readonly #scope: Scope;
  readonly #items: ItemReader;
  readonly #hubs: HubReader;
  readonly #traps: TrapGuard;
  readonly #links: LinkGuard;
  readonly #health: HostHealth;
  readonly #sessions: LinkSessions;
  readonly #unread: UnreadPages;
  readonly #sisters: SisterHosts;
  readonly #hooks: Hooks;

  constructor(
    assignment: CrawlAssignment,
    context: Context,
    ledger: Ledger,
    { onLinks, countKept, ...past }: Hooks = {},
  ) {
    const { recipe, starts, heal } = assignment;
    const scope = new Scope(recipe.crawl, starts);
    const templates = new Templates(context, ledger, recipe.records, {
      linksIn: (dom) => {
        const unfollowed = this.#links.judge(dom);
        return linksIn(dom).filter((url) => scope.follows(url) && !unfollowed.get(url));
      },
      knew: async (urls) => (await ledger.count('sitemaps', 0)) > 0 && (await ledger.countNew(urls)) === 0,
    });
    // A redirect to another page is queued as a link to it, so that each page is read once, under its own address.
    const mayFollow = (url: string): boolean => /\b(?:log-?in|sign-?in)\b/i.test(url) && scope.follows(url);
    this.#hooks = { onLinks, countKept };
    this.#assignment = assignment;
    this.#ledger = ledger;
    this.#scope = scope;
    this.#items = new ItemReader(context, templates, { heal, mayFollow, takesListings: true, ...past });
    const { client, pool } = this.#items;
    this.#sessions = new LinkSessions((client.auth as Auth).cookies, context.secrets);
    this.#unread = new UnreadPages(recipe.crawl, scope, ledger, (url) =>
      client.page(url, (target) => scope.allows(target)),
    );
    this.#links = new LinkGuard(scope, ledger, context.secrets, signInTest(context));
    this.#hubs = new HubReader(context, pool, scope, ledger);
    this.#sisters = new SisterHosts(scope, client);
    this.#traps = new TrapGuard(ledger);
    this.#health = new HostHealth(context);
  }

  async read(task: Link, links: Link[]): Promise<Result> {
    const matches = this.#matches(task);
    if (this.#isBeyondDepth(task, matches)) return resultWithout(evidence('cut', ''));
    const result = await this.#health.watch(task.url, task.tries === 0, () =>
      this.#read(task, matches, links).catch((error: unknown) =>
        error instanceof MovedError ? this.#moved(task, matches, error, links) : Promise.reject(error),
      ),
    );
    const { onLinks, countKept = () => 1 } = this.#hooks;
    onLinks?.(task, links);
    if (this.#assignment.limit !== undefined && result.ending.kind === 'taken')
      await this.#ledger.count('kept', countKept(task.url, result.rows));
    return result;
  }

  excuse(task: Link, fault: DowserError): Promise<Result | undefined> {
    return this.#unread.excuseFor(task, this.#matches(task), fault);
  }

  mayRetry(fault: DowserError): boolean {
    return this.#health.mayRetry(fault);
  }

  /** Whether one more page may be visited, under the limits that the user set. */
  async mayGoOn(task: Link): Promise<boolean> {
    const ledger = this.#ledger;
    const {
      limit,
      recipe: {
        crawl: { maxPages, depth = Infinity },
      },
    } = this.#assignment;
    if (task.depth > depth && !task.isSitemap) return true;
    const isPast =
      (limit !== undefined && (await ledger.count('kept', 0)) >= limit) ||
      (maxPages !== undefined && !task.isSitemap && task.tries === 0 && (await ledger.count('pages', 1)) > maxPages);
    if (isPast) await ledger.count('stopped', 1);
    return !isPast;
  }

  close(): Promise<void> {
    return this.#items.pool.close();
  }

  #matches({ url, isSitemap }: Link): boolean {
    return !isSitemap && this.#scope.matches(url);
  }

  /** A page that is not wanted itself is of no use at the last depth, as its links would lie beyond. */
  #isBeyondDepth({ depth, isSitemap }: Link, matches: boolean): boolean {
    const { depth: deepest = Infinity } = this.#assignment.recipe.crawl;
    return !isSitemap && (depth > deepest || (depth === deepest && depth > 0 && !matches));
  }

  /** Queues where a page redirects to. Throws if that leaves the page unread. */
  async #moved(
    task: Link,
    matches: boolean,
    { target, status = 0, message }: MovedError,
    links: Link[],
  ): Promise<Result> {
    const isFollowed = !tokenIn(target)?.guardsAction && (!namesAction(target) || namesAction(task.url));
    const own = canonicalUrl(target);
    // A site that insists on its session in the address gets it.
    const isInsisted = own !== undefined && own !== task.url && this.#sessions.without(own) === task.url;
    const next = isInsisted
      ? [{ ...task, id: own, url: own }]
      : isFollowed
        ? this.#tasksFor([target], task, task.depth)
        : [];
    if (matches && next.length > 0 && this.#scope.matches(target)) {
      links.push(...next);
      return passed({ identity: next[0]?.url });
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
      return passed({ identity: next[0]?.url, mayBeListing: isTemporary && isElsewhere }, message);
    }
    const fault = await this.#unread.faultOfMove(task.url, target, status);
    if (isFault(fault, 'gone')) links.push(...next);
    throw fault;
  }

  /** `isJudged`: the guard has chosen them. */
  #tasksFor(urls: string[], from: Link, depth: number, isJudged = false): Link[] {
    const family = from.isSitemap ? undefined : familyOf(from.url);
    return urls.flatMap((link) => {
      const whole = canonicalUrl(link, from.url);
      const url = whole && this.#sessions.without(whole);
      return url && url !== from.url && this.#scope.follows(url, isJudged) && !isRunaway(url)
        ? { ...linkTo(url, depth), isChained: familyOf(url) === family || undefined }
        : [];
    });
  }

  async #read(task: Link, matches: boolean, links: Link[]): Promise<Result> {
    if (await this.#traps.isEndless(task, matches))
      return resultWithout(
        matches
          ? doubt('coverage', `${ENDLESS} Leave them out with --exclude, or set --depth.`)
          : evidence('skipped', ENDLESS),
      );
    if (matches) return this.#readRecord(task, links);
    const response = await this.#items.client.page(task.url, () => task.isSitemap === true);
    const sitemap = task.isSitemap || task.depth === 0 ? readSitemap(response) : undefined;
    if (sitemap) return this.#takeSitemap(task, sitemap, links);
    if (!task.isSitemap) return this.#readHub(task, response, links);
    // A single-page app answers every address with its shell, but a sitemap that an index names should be there.
    const isDue = task.depth > 0 || isFault(faultOfStandIn(task.url, Payload.of(response).dom), 'outage');
    throw new DowserError(`${task.url} is no sitemap${isDue ? '; try again later' : ''}.`, {
      kind: isDue ? 'outage' : 'gone',
    });
  }

  async #readRecord(task: Link, links: Link[]): Promise<Result> {
    const { rows, links: found, dom, identity, source, misfits, healing } = await this.#items.read(task.url);
    // Pages that differ in nothing but their address are the same.
    const text = stringifyJson(
      recordsIn(rows).map((record) =>
        [task.url, identity].includes(`${record.url}`) ? { ...record, url: null } : record,
      ),
    );
    for (const next of this.#tasksFor(await this.#links.readOnly(found, dom ? [dom] : []), task, task.depth + 1))
      links.push(next);
    await this.#traps.note(task, { record: text });
    return {
      ending: evidence('taken', ''),
      rows,
      source,
      identity: hash('sha1', identity + text, 'base64'),
      healing,
      ...(misfits.length > 0 && { misfits }),
    };
  }

  async #takeSitemap(task: Link, { pages, sitemaps, lastmods }: Sitemap, links: Link[]): Promise<Result> {
    const { url, depth } = task;
    await this.#ledger.count('sitemaps', 1);
    const spelt = await this.#sisters.spellingOf(pages, url);
    for (const page of pages)
      for (const next of this.#tasksFor([spelt(page)], { ...task, isSitemap: true }, 1))
        if (await this.#links.isCovered(next.url)) links.push({ ...next, lastmod: lastmods.get(page) });
    if (links.some((next) => this.#scope.matches(next.url))) await this.#ledger.count('mapped', 1);
    if (depth >= DEEPEST_INDEX && sitemaps.length > 0)
      throw new DowserError(`${url} is an index within ${DEEPEST_INDEX} others; name its sitemaps with --sitemap.`);
    const inner = sitemaps.flatMap((link) => {
      const own = canonicalUrl(link, url);
      return own ? { ...linkTo(own, depth + 1, true), lastmod: lastmods.get(link) } : [];
    });
    links.unshift(...inner);
    return passed();
  }

  async #readHub(task: Link, response: HttpResponse, links: Link[]): Promise<Result> {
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
    for (const next of this.#tasksFor(nextPages, task, task.depth, true)) links.push({ ...next, onward: list });
    for (const next of this.#tasksFor(safe, task, task.depth + 1)) links.push({ ...next, isFromHub: true });
    await this.#traps.note(task, { links: links.map((next) => next.url).filter((link) => this.#scope.matches(link)) });
    // A start page may be a sign-in form with links round it, and the crawl then shows whether they lead anywhere.
    if (flaw || (standIn && !(isFault(standIn, 'sign-in') && task.depth === 0 && !task.onward))) throw flaw ?? standIn;
    if (isBare && task.onward?.followsFull)
      throw new DowserError(`${task.url} follows a full page of a list, and has none of it; try again later.`, {
        kind: 'outage',
      });
    if (isBare && found.length === 0 && !task.onward)
      return passed({ mayBeListing: true }, 'It has no links at all, like a waiting room.');
    return passed({ isListing: listed >= 2 || undefined });
  }
}
