// A sitemap may name a site's pages under another host, such as the one without www, that only redirects back.

import type { Client } from '../harvest/client.ts';
import { PAGE_RETRIES } from '../harvest/client.ts';
import { DowserError, isFault } from '../model/errors.ts';
import { groupBy } from '../model/groups.ts';
import { getRequest } from '../model/observation.ts';
import { isSameSite } from '../model/urls.ts';
import { redirectTarget } from '../politeness/status.ts';
import type { Scope } from './scope.ts';

const MOST_HOSTS = 5;
/** The first pages that a sitemap names may be gone. */
const MOST_PROBES = 3;

const under = (origin: string, url: string): string => origin + url.slice(new URL(url).origin.length);

export class SisterHosts {
  readonly #scope: Scope;
  readonly #client: Client;
  /** For each origin that has been asked, the crawl's own that it leads to. */
  readonly #homes = new Map<string, string | undefined>();

  constructor(scope: Scope, client: Client) {
    this.#scope = scope;
    this.#client = client;
  }

  /** Gives a way to spell a sitemap's addresses as the crawl does. `own` is the sitemap's own address. */
  async spellingOf(pages: string[], own: string): Promise<(url: string) => string> {
    const home = new URL(own);
    const foreign = pages
      .flatMap((page) =>
        /^https?:/i.test(page) && !page.startsWith(`${home.origin}/`) && URL.canParse(page) ? new URL(page).href : [],
      )
      .filter((url) => !this.#scope.allows(url) && this.#scope.matchesAnywhere(url));
    for (const [origin, urls] of groupBy(foreign, (url) => new URL(url).origin))
      if (!this.#homes.has(origin) && this.#homes.size < MOST_HOSTS)
        this.#homes.set(origin, await this.#homeOf(urls, home));
    return (url) => {
      const origin = foreign.length > 0 && URL.canParse(url) ? this.#homes.get(new URL(url).origin) : undefined;
      return origin ? under(origin, new URL(url).href) : url;
    };
  }

  async #homeOf(urls: string[], home: URL): Promise<string | undefined> {
    const followRedirects = (target: string): boolean =>
      !this.#scope.allows(target) && isSameSite(new URL(target), new URL(urls[0] as string));
    for (const url of urls.slice(0, MOST_PROBES)) {
      const { response } = await this.#client
        .send(getRequest(url), { followRedirects, mostRetries: PAGE_RETRIES })
        .catch((error: unknown) =>
          // Another site's trouble is not this crawl's, but its own sister's may hide pages.
          error instanceof DowserError && !(isFault(error, 'outage') && isSameSite(new URL(url), home))
            ? { response: undefined }
            : Promise.reject(error),
        );
      const target = response && redirectTarget(response);
      if (target && this.#scope.allows(target.href)) return target.origin;
      if (response?.status !== 404) break;
    }
    return undefined;
  }
}
