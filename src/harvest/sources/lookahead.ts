import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Dom } from '../../extract/formats/dom.ts';
import { absolute } from '../../extract/formats/dom.ts';
import type { DowserError } from '../../model/errors.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { FetchedPage } from '../position.ts';
import { addressSeriesOf, countedOn, isNumbered, keyOf, type Position } from '../position.ts';
import type { PageFetcher, PageOptions } from './fetcher.ts';

/** Fetches the pages that a total or a pager's numbers make certain ahead of their turn, as far as `--concurrency` allows. */
export class Lookahead {
  readonly #recipe: Recipe;
  readonly #fetcher: PageFetcher;
  #started = new Map<string, Promise<FetchedPage | DowserError>>();
  /** The last page that a pager has linked to. */
  #furthest = 0;

  constructor(recipe: Recipe, fetcher: PageFetcher) {
    this.#recipe = recipe;
    this.#fetcher = fetcher;
  }

  fetch(position: Position, options: PageOptions, total: number | undefined): Promise<FetchedPage | DowserError> {
    const recipe = this.#recipe;
    const start = (at: Position, how?: PageOptions): Promise<FetchedPage | DowserError> =>
      this.#started.get(keyOf(at)) ?? this.#fetcher.fetch(recipe, at, how);
    const wanted = start(position, options);
    if (recipe.paging?.link !== undefined) {
      this.#started.delete(keyOf(position));
      return wanted;
    }
    const size = position.size ?? recipe.paging?.size;
    const ahead = new Map<string, Promise<FetchedPage | DowserError>>();
    if (size && total && isNumbered(recipe) && !recipe.paging?.cumulative) {
      // More are asked for than may run at once, so that no slot stands idle while a page is being written.
      let next = countedOn(recipe, position, size);
      for (
        ;
        ahead.size < (this.#fetcher.client.gate.concurrency - 1) * 2 && next.page * size < total;
        next = countedOn(recipe, next, size)
      ) {
        const page = start(next);
        // A page that is never awaited, because the run stops first, must not bring the process down.
        page.catch(() => undefined);
        ahead.set(keyOf(next), page);
      }
    }
    this.#started = ahead;
    return wanted;
  }

  /** For a list of linked pages. What it fetches counts only if "Next" then leads to that very address. */
  async follow(position: Position, next: Position, dom: Dom, total: number | undefined): Promise<void> {
    const width = (this.#fetcher.client.gate.concurrency - 1) * 2;
    const series = width > 0 ? addressSeriesOf(position, next) : undefined;
    if (!series || this.#recipe.paging?.link === undefined) return;
    const started = this.#started;
    const size = this.#recipe.paging.size;
    this.#started = new Map();
    for (const {
      nodeName,
      attribs: { href },
    } of this.#furthest < next.page + width ? dom.nodes : [])
      if (nodeName === 'a' && href)
        this.#furthest = Math.max(this.#furthest, series.pageOf(absolute(href, dom.base)) ?? 0);
    const last = Math.min(Math.max(this.#furthest, total && size ? Math.ceil(total / size) - 1 : 0), next.page + width);
    for (let page = next.page; page <= last; page++) {
      const at = series.positionAt(page);
      const fetching = started.get(keyOf(at)) ?? this.#fetcher.fetch(this.#recipe, at);
      fetching.catch(() => undefined);
      this.#started.set(keyOf(at), fetching);
    }
    // The requests go out now, and travel while this page is written.
    await nextTurn();
  }
}
