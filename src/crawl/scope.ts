import { unescape as percentDecode } from 'node:querystring';
import picomatch from 'picomatch';
import { namesFile } from '../model/urls.ts';
import type { CrawlSettings } from '../recipe/schema.ts';

const LONGEST_URL = 2000;

type Test = (url: URL) => boolean;

/** `*` stays within a segment and `**` crosses them. A glob sees the query or the hash only if it names one. */
function testFor(glob: string): Test {
  const rooted = /^(?:https?:\/\/|\/|\*\*)/.test(glob) ? glob : `/${glob}`;
  const fits = picomatch(rooted.replaceAll('?', '\\?').replace(/(?<=.)\/$/, ''), {
    dot: true,
    nonegate: true,
    noextglob: true,
  });
  return ({ origin, pathname, search, hash }) => {
    const start = rooted.startsWith('http') ? origin : '';
    const query = rooted.includes('?') ? search.replaceAll('/', '%2F') : '';
    const route = hash.replace(/^#!?/, '').split('?')[0] as string;
    const forms = rooted.includes('#')
      ? [start + pathname + query + hash]
      : [start + pathname + query, ...(route ? [start + route + query] : [])];
    return forms.some((form) => [form, percentDecode(form)].some((text) => fits(text.replace(/(?<=.)\/$/, ''))));
  };
}

/** Which addresses a crawl visits, and which of those it makes records of. */
export class Scope {
  readonly #match: Test[];
  readonly #include: Test[];
  readonly #exclude: Test[];
  readonly #isOwnHost: (host: string) => boolean;

  constructor({ match, include = [], exclude = [], hosts: more = [] }: CrawlSettings, starts: string[]) {
    const hosts = starts.map((url) => new URL(url).host);
    this.#match = match.map(testFor);
    this.#include = include.map(testFor);
    this.#exclude = exclude.map(testFor);
    const isNamed = picomatch(more.map((host) => host.toLowerCase().replace(/^https?:\/\/|\/$/g, '')));
    this.#isOwnHost = (host) => hosts.includes(host) || isNamed(host) || isNamed(host.replace(/:\d+$/, ''));
  }

  matches(address: string): boolean {
    const url = new URL(address);
    return this.#isAllowed(url) && this.#match.some((test) => test(url));
  }

  /** Whether an address would match if it were on one of the crawl's hosts. */
  matchesAnywhere(address: string): boolean {
    const url = new URL(address);
    return this.#match.some((test) => test(url)) && !this.#exclude.some((test) => test(url));
  }

  /** With `isPager`, it need not be among those that the user has included. */
  follows(address: string, isPager = false): boolean {
    const url = new URL(address);
    if (!this.#isAllowed(url) || address.length > LONGEST_URL || namesFile(address)) return false;
    return isPager || this.#include.length === 0 || [...this.#include, ...this.#match].some((test) => test(url));
  }

  /** Whether one of the user's globs covers an address. */
  names(address: string): boolean {
    const url = new URL(address);
    return [...this.#include, ...this.#match].some((test) => test(url));
  }

  /** Whether one of the user's globs covers an address and not the other, and so asks for that kind of link. */
  singlesOut(address: string, other: string): boolean {
    const url = new URL(address);
    const rest = new URL(other);
    return [...this.#include, ...this.#match].some((test) => test(url) && !test(rest));
  }

  /** Whether an address is on one of the crawl's hosts, and not excluded. */
  allows(address: string): boolean {
    return this.#isAllowed(new URL(address));
  }

  #isAllowed(url: URL): boolean {
    return this.#isOwnHost(url.host) && !this.#exclude.some((test) => test(url));
  }
}
