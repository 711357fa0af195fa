// The pages of a run's records. Details and each child table read the same page, and the site is asked for it once.
import type { HttpResponse } from '../model/observation.ts';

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
