// The pages of a run's records. Details and each child table read the same page, and the site is asked for it once.

import { redirectWallOf, wallError } from '../../extract/items/walls.ts';
import type { Answered, HttpResponse } from '../../model/observation.ts';
import { getRequest, nameOf } from '../../model/observation.ts';
import { Client } from '../client.ts';
import type { Context } from '../context.ts';
import { faultOfRedirect, keepsLastPart } from './redirects.ts';

const MOST_BYTES = 64 * 2 ** 20;

export class PageCache {
  readonly #pages = new Map<string, HttpResponse>();
  #bytes = 0;

  /** A copy, since whatever is parsed from an answer lives as long as that answer does. */
  get(url: string): HttpResponse | undefined {
    const page = this.#pages.get(url);
    return page && { ...page };
  }

  keep(url: string, page: HttpResponse): void {
    this.#bytes += page.body.length - (this.#pages.get(url)?.body.length ?? 0);
    this.#pages.set(url, { ...page });
    for (const [oldest, { body }] of this.#pages) {
      if (this.#bytes <= MOST_BYTES) break;
      this.#pages.delete(oldest);
      this.#bytes -= body.length;
    }
  }
}

/** Gets records' pages with one jar of cookies. */
export class RecordPages {
  readonly #client: Client;
  readonly #recent: PageCache | undefined;

  constructor(context: Context) {
    this.#client = new Client(context);
    this.#recent = context.pageCache;
  }

  /** Throws a fault of the kind `gone` for a page that is gone. */
  async get(url: string): Promise<HttpResponse> {
    const page = this.#recent?.get(url) ?? (await this.#client.page(url));
    const wall = redirectWallOf(page);
    if (wall) throw wallError(`${nameOf(getRequest(url))} answered with`, wall);
    if (page.redirects?.length && !keepsLastPart(page.url, url)) throw faultOfRedirect(url, page);
    return page;
  }
}

export const documentOf = (response: HttpResponse, url = response.url): Answered => ({
  request: getRequest(url),
  response,
  kind: 'document',
  action: 0,
  background: false,
});
