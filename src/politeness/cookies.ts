import type { CookieJar } from 'tough-cookie';
import type { HttpResponse } from '../model/observation.ts';
import { onDemand } from '../model/on-demand.ts';

const toughCookie = onDemand<typeof import('tough-cookie')>('tough-cookie');

/** A cookie of Playwright's storage state. */
export interface StoredCookie {
  name: string;
  value: string;
  domain: string;
  path: string;
  /** Seconds since 1970; -1 for one that lasts as long as the browser. */
  expires: number;
  secure: boolean;
}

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

  /** Takes over the Cookie header that a browser sent to a URL, for that host alone. */
  adopt(url: string, header: string): void {
    const secure = url.startsWith('https:') ? '; Secure' : '';
    for (const pair of header.split(/;\s*/)) this.#set(`${pair}; Path=/${secure}`, url);
  }

  /** Takes over the cookies of a sign-in. They name no port, so they are bound to the one given. */
  restore(cookies: StoredCookie[], port: string): void {
    for (const { name, value, domain, path, expires, secure } of cookies) {
      const url = `https://${domain.replace(/^\./, '')}/`;
      const line = [
        `${name}=${value}`,
        `Path=${path}`,
        domain.startsWith('.') && `Domain=${domain}`,
        secure && 'Secure',
      ];
      if (expires < 0 || expires * 1000 > Date.now())
        this.#jarOf(port).setCookieSync(line.filter(Boolean).join('; '), url, { ignoreError: true });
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
