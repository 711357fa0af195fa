// Spares a crawl the tag, date and author pages that list the same pages once more. Their links are held back, and
// are dropped only if two accounts of the site agree on all that matches.

import type { DowserError } from '../model/errors.ts';
import { groupBy } from '../model/groups.ts';
import { counted } from '../model/log.ts';
import type { Secrets } from '../model/secrets.ts';
import type { TaskSource } from '../run/tasks.ts';
import type { Ledger, Result } from '../state/ledger.ts';
import type { CrawlSource } from './crawl-source.ts';
import type { Link } from './link.ts';
import type { Scope } from './scope.ts';
import { familyOf } from './traps.ts';

interface ArchiveLink extends Link {
  /** The family of its listing's first page, and that page. */
  family?: string;
  head?: string;
}

interface Family {
  sampled: number;
  isOpen: boolean;
  /** One of its pages is a listing, or a matching page names one as its own. */
  isArchive: boolean;
}

/** So many pages of each family are read in any case. */
const SAMPLE = 2;
/** A sitemap may have a few matching pages that no listing shows. */
const LEAST_LISTED = 0.9;
/** A crawl of fewer pages proves too little, and one of more would not keep its memory flat. */
const [FEWEST, MOST] = [20, 100_000];
const NOTES = 'held archives';
const HAS_YEAR = /(?<!\d)(?:19|20)\d\d/;

export class Archives implements TaskSource<ArchiveLink> {
  readonly #source: CrawlSource;
  readonly #scope: Scope;
  readonly #ledger: Ledger;
  readonly #secrets: Secrets;
  readonly #held = new Map<string, ArchiveLink>();
  readonly #sent = new Set<string>();
  readonly #families = new Map<string, Family>();
  /** The matching pages: all that are known, those in sitemaps, and those in each listing, by its first page. */
  readonly #known = new Set<string>();
  readonly #mapped = new Set<string>();
  readonly #listings = new Map<string, { family: string; pages: number; links: Set<string> }>();
  /** What the start pages link to. */
  readonly #menu = new Set<string>();
  #readsAll = false;
  #proof: string | undefined;

  constructor(source: CrawlSource, scope: Scope, ledger: Ledger, secrets: Secrets) {
    [this.#source, this.#scope, this.#ledger, this.#secrets] = [source, scope, ledger, secrets];
  }

  /** Why some pages were not read; undefined if all were. */
  get spared(): string | undefined {
    return this.#proof && `it left out ${counted(this.#held.size, 'archive page')}, as ${this.#proof}`;
  }

  /** The tasks to start from, and then one family after another until the rest are needless. */
  async *expand(starts: Link[]): AsyncGenerator<Link[]> {
    // A run that resumes another has not seen its listings.
    for (const text of (await this.#ledger.notes(NOTES)).values())
      for (const link of JSON.parse(this.#secrets.unsealed(text)) as Link[]) this.#held.set(link.id, link);
    this.#readsAll = (await this.#ledger.count(NOTES, 1)) > 1;
    yield* this.release(starts);
  }

  *release(tasks: Link[]): Generator<Link[]> {
    for (let due = tasks; due.length > 0; due = this.#nextDue()) {
      this.#proof = undefined;
      for (const { id } of due) {
        this.#held.delete(id);
        this.#sent.add(id);
      }
      yield due;
    }
  }

  async read(task: ArchiveLink, found: ArchiveLink[]): Promise<Result> {
    if (this.#readsAll) return this.#source.read(task, found);
    const links: Link[] = [];
    let result: Result | undefined;
    try {
      result = await this.#source.read(task, links);
      return result;
    } finally {
      this.#noteMatches(task, links, result);
      const pager = new Set(links.flatMap(({ url, onward }) => (onward ? familyOf(url) : [])));
      const held = links.flatMap((link) => this.#sort(task, link, pager, found));
      if (held.length > 0)
        await this.#ledger.note(NOTES, this.#secrets.sealed(task.id), this.#secrets.sealed(JSON.stringify(held)));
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

  #familyNamed(name: string, isOpen = false): Family {
    const family = this.#families.get(name) ?? { sampled: 0, isOpen, isArchive: false };
    this.#families.set(name, family);
    return family;
  }

  #noteMatches(task: ArchiveLink, links: Link[], result: Result | undefined): void {
    const matching = links.flatMap(({ url, isSitemap }) => (!isSitemap && this.#scope.matches(url) ? url : []));
    for (const url of matching) this.#known.add(url);
    this.#readsAll ||= this.#known.size > MOST || this.#sent.size + this.#held.size > MOST;
    if (task.isSitemap) for (const url of matching) this.#mapped.add(url);
    if (task.isSitemap || this.#scope.matches(task.url)) return;
    if (task.depth === 0 && !task.head) for (const { id } of links) this.#menu.add(id);
    const [head, family] = [task.head ?? task.url, task.family ?? task.url];
    this.#familyNamed(family, !task.family).isArchive ||= result?.isListing === true;
    const listing = this.#listings.get(head) ?? { family, pages: 0, links: new Set() };
    this.#listings.set(head, listing);
    listing.pages++;
    for (const url of matching) listing.links.add(url);
  }

  /** Sends a link on its way, or gives it if it is now held. `pager` has the families of the page's "Next" links. */
  #sort(task: ArchiveLink, link: Link, pager: Set<string>, found: ArchiveLink[]): ArchiveLink[] {
    if (link.isSitemap || this.#scope.matches(link.url) || this.#sent.has(link.id)) {
      found.push(link);
      return [];
    }
    // A pager's numbers wait for its "Next", which keeps a listing's pages together.
    const isOfPager = pager.has(familyOf(link.url));
    const own: ArchiveLink = isOfPager
      ? { ...link, family: task.family ?? task.url, head: task.head ?? task.url }
      : { ...link, family: familyOf(link.url) };
    const family = this.#familyNamed(own.family as string);
    family.isArchive ||= this.#scope.matches(task.url) && !this.#menu.has(link.id);
    const isSample = !isOfPager && !this.#held.has(link.id) && family.sampled++ < SAMPLE;
    if (isOfPager ? family.isOpen && link.onward : family.isOpen || isSample) {
      this.#held.delete(link.id);
      this.#sent.add(link.id);
      found.push(own);
      return [];
    }
    const isNew = !this.#held.has(link.id);
    if (isNew || link.onward) this.#held.set(link.id, own);
    return isNew ? [own] : [];
  }

  #nextDue(): ArchiveLink[] {
    const held = [...this.#held.values()];
    if (this.#readsAll) return held;
    const familyOfLink = ({ family }: ArchiveLink): Family => this.#familyNamed(family as string);
    for (const family of held.map(familyOfLink)) family.isOpen ||= !family.isArchive;
    if (!held.some((link) => familyOfLink(link).isOpen)) {
      const byMap = this.#proofBySitemap();
      const proof = byMap ?? this.#proofByListing();
      // With no sitemap, a section in the menu may have what the listing leaves out. A month cannot.
      const sections = held.filter(({ id, url, head }) => !byMap && !head && this.#menu.has(id) && !HAS_YEAR.test(url));
      if (proof && sections.length === 0 && held.length > 0) this.#proof = proof;
      if (proof) return sections;
      const [smallest] = [...groupBy(held, familyOfLink)].sort(([, a], [, b]) => a.length - b.length);
      if (smallest) smallest[0].isOpen = true;
    }
    const open = held.filter((link) => familyOfLink(link).isOpen);
    const heads = open.filter(({ onward, head }) => onward || !head);
    return heads.length > 0 ? heads : open;
  }

  get #wholeListings(): { pages: number; links: Set<string> }[] {
    const isWhole = ({ family }: { family: string }): boolean => this.#familyNamed(family).isOpen;
    return this.#known.size < FEWEST ? [] : [...this.#listings.values()].filter(isWhole);
  }

  #proofBySitemap(): string | undefined {
    const listed = new Set(this.#wholeListings.flatMap(({ links }) => [...links]));
    const agree = this.#mapped.size === this.#known.size && listed.size >= Math.max(this.#known.size * LEAST_LISTED, 1);
    return agree ? 'the sitemap and the listings agree' : undefined;
  }

  #proofByListing(): string | undefined {
    const hasAll = this.#wholeListings.some(({ pages, links }) => pages > 1 && links.size === this.#known.size);
    return hasAll ? 'one listing has every page that anything links to' : undefined;
  }
}
