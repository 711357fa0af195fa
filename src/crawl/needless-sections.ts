// Tag and date archives mostly list the same pages once more. Only a crawl that has read them all can know, and it
// then says which `--exclude` would have spared those requests.

import { counted } from '../model/log.ts';
import { shellWord } from '../model/shell.ts';
import type { Link } from './link.ts';
import type { Scope } from './scope.ts';

const LEAST_SPARED = 10;
/** More would not keep a crawl's memory flat. */
const MOST_LINKS = 100_000;
const MOST_NAMED = 6;
/** Stands for the sitemaps and the start pages. */
const NEEDED = '';

const sectionOf = (url: string): string => /^\/[\w.~-]+(?=\/)/.exec(new URL(url).pathname)?.[0] ?? NEEDED;

export class NeedlessSections {
  readonly #scope: Scope;
  /** For each page, the sections whose listings or menus link to it. */
  readonly #linkers = new Map<string, Set<string>>();
  readonly #pages = new Map<string, number>();
  readonly #needed = new Set([NEEDED]);

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  note({ url, depth, isSitemap }: Link, links: Link[]): void {
    if (this.#linkers.size > MOST_LINKS) return;
    const section = isSitemap ? NEEDED : sectionOf(url);
    const isRecord = this.#scope.matches(url);
    if (depth === 0 || isRecord) this.#needed.add(section);
    this.#pages.set(section, (this.#pages.get(section) ?? 0) + 1);
    // Records that link to each other show no way to reach them.
    const leads = (link: Link): boolean => !(isRecord && this.#scope.matches(link.url));
    for (const link of links.filter(leads))
      this.#linkers.set(link.url, (this.#linkers.get(link.url) ?? new Set<string>()).add(section));
  }

  get advice(): string | undefined {
    if (this.#linkers.size > MOST_LINKS) return undefined;
    const spared = new Set<string>();
    const linkers = [...this.#linkers].map(([url, from]) => ({ own: sectionOf(url), from: [...from] }));
    const isReached = ({ own, from }: (typeof linkers)[number]): boolean =>
      spared.has(own) || from.some((section) => !spared.has(section));
    const largest = [...this.#pages].filter(([section, pages]) => pages > 1 && !this.#needed.has(section));
    for (const [section] of largest.sort(([, a], [, b]) => b - a).slice(0, MOST_NAMED))
      if (spared.add(section) && !linkers.every(isReached)) spared.delete(section);
    const requests = [...spared].reduce((sum, section) => sum + (this.#pages.get(section) ?? 0), 0);
    const flags = [...spared].map((section) => `--exclude ${shellWord(`${section}/**`)}`).join(' ');
    return requests < LEAST_SPARED
      ? undefined
      : `${counted(requests, 'page')} led to no record that the others did not; ${flags} would have spared them.`;
  }
}
