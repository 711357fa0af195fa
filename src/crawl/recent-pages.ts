// Spares a crawl for what is recent or new the pages that cannot have any. Links are held back, not dropped, until
// the pages that were read have shown that this is safe.

import { dateWithin } from '../extract/shape/dates.ts';
import type { DowserError } from '../model/errors.ts';
import type { Evidence } from '../model/evidence.ts';
import { evidence } from '../model/evidence.ts';
import { counted } from '../model/log.ts';
import type { Increment } from '../run/recent/increment.ts';
import { wasChangedBefore } from '../run/recent/since.ts';
import type { Table } from '../run/table.ts';
import type { TaskSource } from '../run/tasks/task-source.ts';
import { resultWithout } from '../run/tasks/task-source.ts';
import type { Ledger, Result } from '../state/ledger.ts';
import type { CrawlSource } from './crawl-source.ts';
import type { Link } from './link.ts';
import type { Scope } from './scope.ts';
import { familyOf } from './traps.ts';

/** Why a link waits: the sitemap calls it old; the last run had it; or it could only lead to what the sitemap has. */
type Hold = 'old' | 'known' | 'mapped';

interface RecentLink extends Link {
  isListed?: boolean;
  /** It is old by the sitemap, and is read to see whether that is so. */
  isProbe?: boolean;
}

interface Held {
  link: RecentLink;
  why: Hold;
}

/** Known pages need not be read for their links, if other pages have led to this share of them. */
const LEAST_REACHED = 0.9;
const NOTES = 'held links';

export class RecentPages implements TaskSource<RecentLink> {
  readonly #source: CrawlSource;
  readonly #ledger: Ledger;
  readonly #scope: Scope;
  readonly #table: Table;
  readonly #increment: Increment;
  readonly #known = new Set<string>();
  readonly #held = new Map<string, Held>();
  readonly #released = new Set<Hold>();

  constructor(source: CrawlSource, scope: Scope, ledger: Ledger, table: Table) {
    this.#source = source;
    this.#scope = scope;
    this.#ledger = ledger;
    this.#table = table;
    this.#increment = table.increment as Increment;
  }

  /** The tasks to start from, and then those that turn out to be needed after all. */
  async *expand(starts: Link[]): AsyncGenerator<Link[]> {
    const count = (name: string): Promise<number> => this.#ledger.count(name, 0);
    await this.#recall();
    yield starts.filter(({ isSitemap }) => isSitemap);
    const isMapped = async (): Promise<boolean> =>
      (await count('dated')) + (this.#known.size > 0 ? await count('mapped') : 0) > 0 &&
      (await count('unlisted')) === 0;
    if (!(await isMapped())) yield* this.#release('mapped');
    yield starts;
    const isMisdated = (await count('misdated')) > 0;
    if (isMisdated) yield* this.#release('old');
    if (isMisdated || !(await isMapped())) yield* this.#release('mapped');
    const reached = [...this.#held.values()].filter(({ why }) => why === 'known').length;
    if (this.#released.has('mapped') && reached < this.#known.size * LEAST_REACHED) yield* this.#release('known');
    this.#increment.hasSitemapDates = (await count('dated')) > 0 && !this.#released.has('old');
  }

  async read(task: RecentLink, found: RecentLink[]): Promise<Result> {
    const links: RecentLink[] = [];
    let result: Result | undefined;
    try {
      result = await this.#source.read(task, links);
      return result.ending.kind === 'taken' ? await this.#audit(task, result) : result;
    } finally {
      // A page that has moved is still the one that was wanted.
      const hasMoved = result?.ending.kind === 'passed' && result.identity !== undefined;
      if (hasMoved) found.push(...links.map((link) => ({ ...link, isListed: task.isListed, isProbe: task.isProbe })));
      else await this.#sort(task, links, result?.ending.kind === 'taken', found);
    }
  }

  excuse(task: Link, fault: DowserError): Promise<Result | undefined> {
    return this.#source.excuse(task, fault);
  }

  mayRetry(fault: DowserError): boolean {
    return this.#source.mayRetry(fault);
  }

  mayGoOn(task: Link): Promise<boolean> {
    return this.#source.mayGoOn(task);
  }

  close(): Promise<void> {
    return this.#source.close();
  }

  /** Why what was left unread has nothing that is wanted; undefined if nothing was. */
  evidence(): Evidence | undefined {
    const held = [...this.#held.values()];
    const pages = (why: Hold): number => held.filter((one) => one.why === why && !one.link.isSitemap).length;
    const reasons = [
      !this.#released.has('mapped') && 'the sitemap has every recent page that the first pages link to',
      pages('old') > 0 && `the sitemap calls ${counted(pages('old'), 'other page')} older`,
      pages('known') > 0 && `earlier runs have ${counted(pages('known'), 'other page')}`,
    ];
    return held.some(({ link, why }) => why !== 'mapped' || link.isSitemap)
      ? evidence('recent', reasons.filter(Boolean).join('; '))
      : undefined;
  }

  async #recall(): Promise<void> {
    const {
      history,
      runtime: { secrets },
    } = this.#table;
    const lacking = new Set<string>();
    for await (const record of (this.#increment.isNewOnly && history?.earlier()) || [])
      if (typeof record._url === 'string')
        (this.#increment.gaps.in(record) > 0 ? lacking : this.#known).add(record._url);
    for (const url of lacking) this.#known.delete(url);
    for (const text of (await this.#ledger.notes(NOTES)).values())
      for (const one of JSON.parse(secrets.unsealed(text)) as Held[])
        if (one.why !== 'mapped' || !this.#held.has(one.link.id)) this.#held.set(one.link.id, one);
  }

  /** Sitemaps go first, so that their dates are known before any link leads to their pages. */
  *#release(why: Hold): Generator<Link[]> {
    this.#released.add(why);
    for (const isSitemap of [true, false]) {
      const due = [...this.#held.values()].filter(
        (one) => one.why === why && Boolean(one.link.isSitemap) === isSitemap,
      );
      for (const { link } of due) this.#held.delete(link.id);
      // A link that waited for one reason may have to wait for another.
      const links = due.flatMap(({ link }) => {
        const other = this.#holdFor(link, false);
        if (other) this.#held.set(link.id, { link, why: other });
        return other ? [] : link;
      });
      if (links.length > 0) yield links;
    }
  }

  /** Holds a page's record against the sitemap: one that it lacks, or calls old, should not be recent. */
  async #audit({ url, isListed, isProbe }: RecentLink, result: Result): Promise<Result> {
    const isRecent = isListed && !isProbe ? undefined : this.#increment.areRecent(result.rows);
    if (isProbe && isRecent) await this.#ledger.count('misdated', 1);
    if (!isListed && isRecent !== false && !this.#isKnown(url)) await this.#ledger.count('unlisted', 1);
    return isProbe && !isRecent ? resultWithout(evidence('passed', '')) : result;
  }

  /** Which of a page's links could only lead to what the sitemap has, if that is whole. */
  #needlessOn(task: Link, links: Link[], kind: 'sitemap' | 'record' | 'hub'): (link: Link) => boolean {
    const matches = ({ url }: Link): boolean => this.#scope.matches(url);
    if (kind === 'sitemap') return (link) => !link.isSitemap && !matches(link);
    // A start page leads to the site's sections. Their first pages are what the sitemap is checked against.
    const pager = new Set(links.flatMap(({ url, onward }) => (onward ? familyOf(url) : [])));
    if (task.depth === 0) return (link) => !matches(link) && pager.has(familyOf(link.url));
    const isListing = links.some(matches);
    return (link) => kind === 'record' || (isListing && !matches(link));
  }

  async #sort(task: RecentLink, links: RecentLink[], isRecord: boolean, found: RecentLink[]): Promise<void> {
    const isSitemap = task.isSitemap || links.some(({ lastmod }) => lastmod !== undefined);
    const isNeedless = this.#needlessOn(task, links, isSitemap ? 'sitemap' : isRecord ? 'record' : 'hub');
    const held: Held[] = [];
    for (const link of isSitemap ? links.map((one) => ({ ...one, isListed: true })) : links) {
      const earlier = this.#held.get(link.id)?.why;
      const why = earlier && earlier !== 'mapped' ? earlier : this.#holdFor(link, isNeedless(link));
      if (!why) found.push(link);
      else if (earlier !== why) held.push({ link, why });
    }
    await this.#hold(task, held);
    const matching = links.filter((link) => !link.isSitemap && this.#scope.matches(link.url));
    if (matching.some(({ lastmod }) => lastmod) || held.some(({ link }) => link.isSitemap))
      await this.#ledger.count('dated', 1);
    const probe = task.depth === 0 && !isSitemap ? this.#held.get(matching[0]?.id ?? '') : undefined;
    if (probe?.why === 'old') found.push({ ...probe.link, isProbe: true });
  }

  /** They are noted in the ledger too, as a run that resumes this one does not read their page again. */
  async #hold({ id }: Link, held: Held[]): Promise<void> {
    const { secrets } = this.#table.runtime;
    for (const one of held) this.#held.set(one.link.id, one);
    if (held.length > 0) await this.#ledger.note(NOTES, secrets.sealed(id), secrets.sealed(JSON.stringify(held)));
  }

  #holdFor({ url, lastmod, isSitemap }: Link, isNeedless: boolean): Hold | undefined {
    const { since } = this.#increment;
    const changed = lastmod && dateWithin(lastmod);
    const isOld = Boolean(since && changed && wasChangedBefore(changed, since));
    const holds: [Hold, boolean][] = [
      ['known', this.#isKnown(url)],
      ['old', isOld && !isSitemap && this.#scope.matches(url)],
      ['mapped', isSitemap ? isOld : isNeedless],
    ];
    return holds.find(([why, applies]) => applies && !this.#released.has(why))?.[0];
  }

  #isKnown(url: string): boolean {
    return this.#known.has(this.#table.runtime.secrets.inRecord(url));
  }
}
