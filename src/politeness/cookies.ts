import type { CookieJar } from 'tough-cookie';
import type { CookieScope, HttpResponse } from '../model/observation.ts';
import { onDemand } from '../model/on-demand.ts';

const toughCookie = onDemand<typeof import('tough-cookie')>('tough-cookie');

/** A cookie of Playwright's storage state. */
export interface StoredCookie extends CookieScope {
  value: string;
  /** Seconds since 1970; -1 for one that lasts as long as the browser. */
  expires: number;
  secure: boolean;
}

const lineOf = (pair: string, { domain, path }: Omit<CookieScope, 'name'>, isSecure: boolean): string =>
  `${pair}; Path=${path}${domain.startsWith('.') ? `; Domain=${domain}` : ''}${isSecure ? '; Secure' : ''}`;

/** Cookies as a browser keeps them, except that none crosses to another port. */
export class Cookies {
  readonly #jars = new Map<string, CookieJar>();

  headerFor(url: string): string {
    return this.#jars.size === 0 ? '' : this.#jarFor(url).getCookieStringSync(url);
  }

  valueFor(url: string, name: string): string | undefined {
    return this.#jarFor(url)
      .getCookiesSync(url)
      .find(({ key }) => key === name)?.value;
  }

  keep({ url, headers }: HttpResponse): void {
    for (const line of headers['set-cookie']?.split('\n') ?? []) this.#set(line, url);
  }

  /** Takes over the Cookie header that a browser sent to a URL. A cookie whose scope is not known is for that host alone. */
  adopt(url: string, header: string, scopes: CookieScope[] = []): void {
    const { protocol, hostname, pathname } = new URL(url);
    const { domainMatch, pathMatch } = toughCookie();
    // Of two cookies with one name, a browser sends that with the longer path first.
    const open = scopes
      .filter(({ domain, path }) => domainMatch(hostname, domain) && pathMatch(pathname, path))
      .sort((a, b) => b.path.length - a.path.length);
    for (const pair of header.split(/;\s*/)) {
      const at = open.findIndex(({ name }) => pair.startsWith(`${name}=`));
      const [scope = { domain: hostname, path: '/' }] = at < 0 ? [] : open.splice(at, 1);
      this.#set(lineOf(pair, scope, protocol === 'https:'), url);
    }
  }

  /** Takes over the cookies of a sign-in. They name no port, so they are bound to the one given. */
  restore(cookies: StoredCookie[], port: string): void {
    for (const cookie of cookies) {
      const { name, value, domain, expires, secure } = cookie;
      const url = `https://${domain.replace(/^\./, '')}/`;
      if (expires < 0 || expires * 1000 > Date.now())
        this.#jarOf(port).setCookieSync(lineOf(`${name}=${value}`, cookie, secure), url, { ignoreError: true });
    }
  }

  #set(line: string, url: string): void {
    this.#jarFor(url).setCookieSync(line, url, { ignoreError: true });
  }

  #jarFor(url: string): CookieJar {
    return this.#jarOf(new URL(url).port);
  }

  #jarOf(port: string): CookieJar {
    const jar =
      this.#jars.get(port) ??
      new (toughCookie().CookieJar)(undefined, { looseMode: true, prefixSecurity: 'unsafe-disabled' });
    this.#jars.set(port, jar);
    return jar;
  }
}
