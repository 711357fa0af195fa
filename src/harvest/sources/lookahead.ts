import type { DowserError } from '../../model/errors.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { FetchedPage } from '../position.ts';
import { countedOn, isNumbered, keyOf, type Position } from '../position.ts';
import type { PageFetcher, PageOptions } from './fetcher.ts';

/** Fetches the pages that a known total makes certain ahead of their turn, as far as `--concurrency` allows. */
export class Lookahead {
  readonly #recipe: Recipe;
  readonly #fetcher: PageFetcher;
  #started = new Map<string, Promise<FetchedPage | DowserError>>();

  constructor(recipe: Recipe, fetcher: PageFetcher) {
    this.#recipe = recipe;
    this.#fetcher = fetcher;
  }

  fetch(position: Position, options: PageOptions, total: number | undefined): Promise<FetchedPage | DowserError> {
    const recipe = this.#recipe;
    const start = (at: Position, how?: PageOptions): Promise<FetchedPage | DowserError> =>
      this.#started.get(keyOf(at)) ?? this.#fetcher.fetch(recipe, at, how);
    const wanted = start(position, options);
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
}
