import { CookieJar } from 'tough-cookie';
import type { HttpResponse } from '../model/observation.ts';

/** Cookies as a browser keeps them, except that none crosses to another port. */
export class Cookies {
  readonly #jars = new Map<string, CookieJar>();

  headerFor(url: string): string {
    return this.#jarFor(url).getCookieStringSync(url);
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

  #set(line: string, url: string): void {
    this.#jarFor(url).setCookieSync(line, url, { ignoreError: true });
  }

  #jarFor(url: string): CookieJar {
    const { port } = new URL(url);
    const jar =
      this.#jars.get(port) ?? new CookieJar(undefined, { looseMode: true, prefixSecurity: 'unsafe-disabled' });
    this.#jars.set(port, jar);
    return jar;
  }
}
