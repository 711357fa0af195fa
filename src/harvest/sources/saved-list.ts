import { DowserError } from '../../model/errors.ts';
import { identify } from '../../model/identity.ts';
import type { Json } from '../../model/json.ts';
import { parseJson, stringifyJson } from '../../model/json.ts';
import type { Log } from '../../model/log.ts';
import type { HttpResponse } from '../../model/observation.ts';
import type { PageMemory, SavedPage } from '../../model/page-memory.ts';
import { nameInState } from '../../model/page-memory.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { marksOf } from '../page.ts';
import type { FetchedPage, Position } from '../position.ts';
import { isNumbered, keyOf } from '../position.ts';

/** How a saved page is read, and how it is fetched anew. */
export interface Rereading {
  read(position: Position, response: HttpResponse): FetchedPage | DowserError;
  fetch(position: Position): Promise<FetchedPage | DowserError>;
}

export function logResumption(holds: boolean, log: Log): void {
  log.info(
    holds
      ? 'Going on where the last run stopped'
      : 'The list has changed since the last run stopped, so it is read from its start',
  );
}

/** One list's pages in the state. */
export class SavedList {
  readonly #memory: PageMemory;
  readonly #recipe: Recipe;
  readonly #query: string;

  constructor(memory: PageMemory, recipe: Recipe) {
    this.#memory = memory;
    this.#recipe = recipe;
    this.#query = nameInState(JSON.stringify([requestOf(recipe), recipe.first?.request, recipe.paging?.size]));
  }

  /** Drops the saved pages unless the list can be taken up where they end. */
  async check(site: Rereading, log: Log): Promise<void> {
    const [first, last] = this.#memory.endsOf(this.#query);
    if (!first || !last) return;
    let holds = await this.#stillHolds(last, site);
    if (holds && this.#memory.isStrict && first.position !== last.position) holds = await this.#stillHolds(first, site);
    logResumption(holds, log);
    if (!holds) this.#memory.forget(this.#query);
  }

  replay(position: Position): HttpResponse | undefined {
    return this.#memory.replay(this.#query, nameInState(keyOf(position)));
  }

  validated(position: Position): HttpResponse | undefined {
    return this.#memory.validated(this.#query, nameInState(keyOf(position)));
  }

  keep(position: Position, response: HttpResponse): void {
    const saved = { position: stringifyJson(position as unknown as Json), response };
    this.#memory.keep(this.#query, nameInState(keyOf(position)), position.page, saved);
  }

  async #stillHolds(saved: SavedPage, site: Rereading): Promise<boolean> {
    const recipe = this.#recipe;
    const position = parseJson(saved.position) as unknown as Position;
    const then = site.read(position, saved.response);
    const now = await site.fetch(position);
    // An outage says nothing against the pages that are saved.
    if (now instanceof DowserError && now.wait !== undefined) throw now;
    if (then instanceof DowserError || now instanceof DowserError) return false;
    const [totalThen, totalNow] = [then, now].map(({ payload, dom }) => marksOf(recipe, payload, dom).total);
    if (this.#memory.isStrict)
      return totalThen === totalNow && stringifyJson(then.records) === stringifyJson(now.records);
    const [before = [], after = []] = [then, now].map(({ rows }) => identify(rows, recipe.key));
    // A cursor keeps its place, and a total that has moved sends the run through the list again.
    if (isNumbered(recipe) || recipe.paging?.link !== undefined)
      return before.join() === after.join() || totalThen !== totalNow;
    return before.length === 0 || after.some((identity) => before.includes(identity));
  }
}
