import { hash } from 'node:crypto';
import { partsOf } from '../model/urls.ts';
import type { Ledger } from '../state/ledger.ts';
import type { Link } from './link.ts';

const MOST_BARREN = 40;
// Pages that are wanted get more patience: records may well differ in their numbers alone.
const MOST_BARREN_MATCHES = 500;
const MOST_REPEATS = 3;
const MANY_FILTERS = 3;

/** Addresses that one calendar or one search makes have one family. */
export function familyOf(url: string): string {
  const { origin, pathname, search, hash: route } = new URL(url);
  const segments = (pathname + route)
    .split('/')
    .map((segment, index) => (/\d/.test(segment) ? '0' : index > 1 ? '*' : segment));
  return `${origin}${search ? pathname.replace(/\d+/g, '0') : segments.join('/')}${search && '?'}`;
}

/** A relative link that is wrong makes ever longer paths of the same few segments. */
export function isRunaway(url: string): boolean {
  const segments = new URL(url).pathname.split('/').filter((segment) => /\p{L}/u.test(segment));
  return segments.some((segment) => segments.filter((other) => other === segment).length > MOST_REPEATS);
}

/** Stops following pages that only lead to more of their own kind, once many in a row have brought nothing new. */
export class TrapGuard {
  readonly #ledger: Ledger;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  async isEndless({ url, isChained }: Link, matches: boolean): Promise<boolean> {
    return (
      isChained === true &&
      (await this.#ledger.count(`barren ${familyOf(url)}`, 0)) >= (matches ? MOST_BARREN_MATCHES : MOST_BARREN)
    );
  }

  /** `yield` is what the page gave that is wanted: its record, or its links to matching pages. */
  async note({ url, isChained }: Link, gave: { record: string } | { links: string[] }): Promise<void> {
    if (!isChained) return;
    const isNew = async (text: string): Promise<boolean> =>
      (await this.#ledger.count(`seen ${hash('sha1', text, 'base64')}`, 1)) === 1;
    const filters = [...partsOf(url).keys()].filter((at) => at.startsWith('query')).length;
    // A sitemap may have named every page on a list's first pages, so a new set of links counts too, but for a search's endless combinations.
    const isFruitful =
      'record' in gave
        ? await isNew(gave.record.replace(/\d+/g, ''))
        : gave.links.length > 0 &&
          ((await this.#ledger.countNew(gave.links)) > 0 ||
            (filters < MANY_FILTERS && (await isNew(gave.links.toSorted().join()))));
    await this.#ledger.count(`barren ${familyOf(url)}`, isFruitful ? 'reset' : 1);
  }
}
