import { asCount } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { DowserError } from '../../model/errors.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import { asText, isObject } from '../../model/json.ts';
import { nameOf } from '../../model/observation.ts';
import { containerOf, parsePath, selectAll, selectOne } from '../../model/path.ts';
import type { Paging, Recipe } from '../../recipe/schema.ts';
import type { Page } from '../page.ts';
import type { ListSource, Pass } from '../pass.ts';
import type { FetchedPage, Position } from '../position.ts';
import type { PageFetcher } from './fetcher.ts';

// More ids than this would make a URL that some servers refuse.
export const MOST_IDS = 150;

/** For a server that cannot page: asks for all the ids, then for their records a batch at a time. */
export class IdSource implements ListSource {
  readonly #recipe: Recipe;
  readonly #rule: NonNullable<Paging['ids']>;
  readonly #fetcher: PageFetcher;
  #ids: string[] = [];
  /** The server's own count, and whether it says that it has cut its list of ids short. */
  #total = 0;
  #flaw: Doubt | undefined;

  constructor(recipe: Recipe, rule: NonNullable<Paging['ids']>, fetcher: PageFetcher) {
    this.#recipe = recipe;
    this.#rule = rule;
    this.#fetcher = fetcher;
  }

  async read(_: Pass, at?: Position): Promise<Page> {
    if (!at) this.#ids = await this.#fetchIds();
    const position = at ?? this.#batch(0);
    const page = position && (await this.#fetcher.fetch(this.#recipe, position));
    if (position && page instanceof DowserError) return { facts: { kind: 'failed', position, fault: page } };
    return {
      rows: (page as FetchedPage | undefined)?.rows ?? [],
      marks: { total: this.#total, envelope: [] },
      facts: { kind: 'batch', next: position && this.#batch(position.page), flaw: this.#flaw },
    };
  }

  #batch(index: number): Position | undefined {
    const size = this.#recipe.paging?.size ?? MOST_IDS;
    const ids = this.#ids.slice(index * size, (index + 1) * size);
    // Page 0 would be sent as the recipe has it, with no ids.
    return ids.length > 0 ? { page: index + 1, values: { [this.#rule.at]: ids.join(',') } } : undefined;
  }

  async #fetchIds(): Promise<string[]> {
    const { request, path: source } = this.#rule;
    const { json } = await this.#fetcher.ask(this.#recipe, request);
    const path = parsePath(source);
    if (selectOne(json, containerOf(path)) === undefined)
      throw new DowserError(`${nameOf(request)} gives no ids at ${source}; scrape the page again.`);
    const ids = selectAll(json, path).map(asText);
    const { total, totalRequest } = this.#recipe;
    const count =
      total && totalRequest && asCount(readReference(total, await this.#fetcher.ask(this.#recipe, totalRequest)));
    const isCut = isObject(json) && json.exceededTransferLimit === true;
    this.#total = count || ids.length;
    this.#flaw = isCut
      ? doubt(
          'cap',
          `${nameOf(request)} says that it has more ids than the ${ids.length} that it gives; narrow the query`,
        )
      : undefined;
    return ids.sort((a, b) => Number(a) - Number(b));
  }
}
