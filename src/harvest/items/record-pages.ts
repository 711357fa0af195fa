import { redirectWallOf, wallError } from '../../extract/items/walls.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { getRequest, nameOf } from '../../model/observation.ts';
import { Client } from '../client.ts';
import type { Context } from '../context.ts';
import type { PageCache } from '../page-cache.ts';
import { faultOfRedirect, keepsLastPart } from './redirects.ts';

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
