import { asCount } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import {
  type FetchedPage,
  isCounter,
  isNumbered,
  nextPosition,
  numberedPosition,
  requestAt,
} from '../../harvest/position.ts';
import type { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { shareNew, startsWith } from '../../model/identity.ts';
import { asInteger } from '../../model/json.ts';
import type { Address } from '../../model/request-tree.ts';
import { valueAt, withValue, withValues } from '../../model/request-tree.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { PositionedPage } from './prove.ts';
import type { Draft } from './rewind.ts';

// Sizes that divide the usual result caps, so that no page reaches across one.
const SIZES = [50, 100, 200, 250, 500, 1000];
// Finding and proving a size costs about this many requests.
const COST = 4;
/** What frameworks call the size, for a request that leaves it to the server. */
const USUAL_NAMES = ['per_page', 'limit', 'page_size', 'pageSize', 'perPage', 'size'];

/** How far an offset moves from page to page. A page may ask for one row more than that, to see whether more follow. */
export function strideOf({ paging }: Recipe): number {
  const size = paging?.size as number;
  const steps = paging?.set?.flatMap((rule) => (isCounter(rule) ? rule.step : [])) ?? [];
  return size > 2 && steps.length === 1 && steps[0] === size - 1 ? size - 1 : size;
}

function resized(recipe: Recipe, size: number): Recipe {
  const sizeAt = recipe.paging?.sizeAt as string;
  const value = valueAt(requestAt(recipe, numberedPosition(recipe, 0, size), 0), sizeAt);
  const overlaps = strideOf(recipe) !== recipe.paging?.size;
  const set = recipe.paging?.set?.map((rule) => {
    if (!isCounter(rule)) return rule;
    return rule.at === sizeAt
      ? { ...rule, start: asInteger(value) as number }
      : overlaps
        ? { ...rule, step: 'records' as const }
        : rule;
  });
  return { ...recipe, request: withValue(requestOf(recipe), sizeAt, value), paging: { ...recipe.paging, set, size } };
}

class SizeSearch {
  readonly #recipe: Recipe;
  readonly #first: FetchedPage;
  readonly #fetcher: PageFetcher;
  readonly #size: number;
  readonly total: number | undefined;

  constructor({ recipe, pages }: Draft, fetcher: PageFetcher) {
    this.#recipe = recipe;
    this.#first = (pages[0] as PositionedPage).page;
    this.#fetcher = fetcher;
    this.#size = recipe.paging?.size as number;
    this.total = this.#totalOf(this.#first);
  }

  /** The largest size that the server answers with more than its usual page, and that answer. */
  async largest(): Promise<{ asked: number; page: FetchedPage } | undefined> {
    let open = SIZES.filter((size) => size >= this.#size * 1.5);
    let best: { asked: number; page: FetchedPage } | undefined;
    // A server that turns the largest size down most often allows 100.
    const next = (): number | undefined => (open.includes(100) ? 100 : open[Math.floor((open.length - 1) / 2)]);
    for (let asked = open.at(-1); asked !== undefined; asked = next()) {
      const tried = asked;
      const page = await this.#firstPage(tried);
      if (page) best = { asked, page };
      const isSmallList = this.total !== undefined && this.total / tried <= COST * 3;
      if (page && (page.records.length < asked || isSmallList)) break;
      open = open.filter((size) => (page ? size > tried : size < tried));
    }
    return best;
  }

  /** Accepts a size if its pages hold the same records as the site's own, with no gap between two of them. */
  async prove(asked: number, page: FetchedPage): Promise<Draft | undefined> {
    const received = page.records.length;
    const whole = resized(this.#recipe, asked);
    if (received === this.total) return { recipe: whole, pages: [{ position: numberedPosition(whole, 0), page }] };
    // A server that cuts a page short may still work out its cursor and its end marks from the size that was asked for.
    const isAsAsked =
      received === asked || (isNumbered(whole) && !whole.paging?.more && !whole.paging?.last && !whole.paging?.pages);
    const looksLikeALimit =
      received === asked ||
      received % 5 === 0 ||
      received % 8 === 0 ||
      received % this.#size === 0 ||
      received < (this.total ?? 0);
    const sure = looksLikeALimit ? await this.#proveBoundary(received, isAsAsked ? page : undefined) : undefined;
    // The answer may have been the whole list or all that a cap allows, so try a size that gives a second page.
    const smaller = SIZES.findLast((size) => size < received && size > this.#size);
    return sure ?? (smaller ? this.#proveBoundary(smaller, undefined) : undefined);
  }

  async #proveBoundary(size: number, inHand: FetchedPage | undefined): Promise<Draft | undefined> {
    const recipe = resized(this.#recipe, size);
    const first = inHand ?? (await this.#firstPage(size));
    const start = numberedPosition(recipe, 0);
    const position = first?.records.length === size ? nextPosition(recipe, start, first) : undefined;
    const second = position && (await this.#fetcher.tryPage(recipe, position));
    if (!first || !second || shareNew(second.rows, first.rows) < 0.9) return undefined;
    if (isNumbered(recipe)) {
      const stride = strideOf(this.#recipe);
      const index = Math.floor(size / stride);
      const across = await this.#fetcher.tryPage(this.#recipe, numberedPosition(this.#recipe, index));
      const expected = [...first.records, ...second.records].slice(index * stride);
      if (!across || across.records.length === 0 || !startsWith(expected, across.records)) return undefined;
    }
    return {
      recipe,
      pages: [
        { position: start, page: first },
        { position, page: second },
      ],
    };
  }

  /** Asks for another size under each usual name at once. The number of records then says which name counts. */
  async sizePlace(): Promise<Address | undefined> {
    const request = requestOf(this.#recipe);
    const places = USUAL_NAMES.map((name) => `query.${name}`).filter((at) => valueAt(request, at) === undefined);
    const asking = {
      ...this.#recipe,
      request: withValues(
        request,
        places.map((at, index) => [at, this.#size + 1 + index]),
      ),
    };
    const page = await this.#fetcher.tryPage(asking, numberedPosition(asking, 0));
    return page && startsWith(page.records, this.#first.records)
      ? places[page.records.length - this.#size - 1]
      : undefined;
  }

  async #firstPage(size: number): Promise<FetchedPage | undefined> {
    const recipe = resized(this.#recipe, size);
    const page = await this.#fetcher.tryPage(recipe, numberedPosition(recipe, 0));
    if (!page || page.records.length <= this.#size || this.#totalOf(page) !== this.total) return undefined;
    return startsWith(page.records, this.#first.records) ? page : undefined;
  }

  #totalOf({ payload }: FetchedPage): number | undefined {
    return this.#recipe.total ? asCount(readReference(this.#recipe.total, payload)) : undefined;
  }
}

/** The same list in fewer requests, if the server honours a larger page size. */
export async function growPages(start: Draft, fetcher: PageFetcher): Promise<Draft> {
  const withPlace = (sizeAt: Address | undefined): Draft => ({
    ...start,
    recipe: { ...start.recipe, paging: { ...start.recipe.paging, sizeAt } },
  });
  const { size, sizeAt: known, cumulative } = start.recipe.paging ?? {};
  const mayBeAsked =
    start.recipe.source === 'api' &&
    requestOf(start.recipe).method === 'GET' &&
    !start.recipe.records.xpath &&
    !cumulative;
  if (!size || start.recipe.first || !(known || mayBeAsked)) return start;
  const isImplied = !known || valueAt(requestOf(start.recipe), known) === undefined;
  const unchanged = isImplied ? withPlace(undefined) : start;
  const usual = new SizeSearch(start, fetcher);
  const left = usual.total === undefined ? undefined : usual.total / size - start.pages.length;
  if (left !== undefined && left <= COST * (isImplied ? 3 : 1)) return unchanged;
  const sizeAt = known ?? (await usual.sizePlace());
  if (!sizeAt) return unchanged;
  const search = new SizeSearch(withPlace(sizeAt), fetcher);
  const found = await search.largest();
  const grown = found && (await search.prove(found.asked, found.page));
  fetcher.client.gate.log.debug(
    grown ? `Pages of ${grown.recipe.paging?.size} are honoured` : 'No larger page size could be proved',
  );
  return grown ?? unchanged;
}
