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
/** What a server most often allows, if it turns the largest size down. */
const COMMONEST = 100;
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

/** The list's first page, as it came for some size. */
interface Sized {
  asked: number;
  page: FetchedPage;
}

class SizeSearch {
  readonly #recipe: Recipe;
  readonly #first: FetchedPage;
  readonly #fetcher: PageFetcher;
  readonly #size: number;
  /** The first page in the commonest large size, if that has been asked for. */
  readonly #inHand: FetchedPage | undefined;
  readonly total: number | undefined;

  constructor({ recipe, pages }: Draft, fetcher: PageFetcher, inHand?: FetchedPage) {
    this.#inHand = inHand;
    this.#recipe = recipe;
    this.#first = (pages[0] as PositionedPage).page;
    this.#fetcher = fetcher;
    this.#size = recipe.paging?.size as number;
    this.total = this.#totalOf(this.#first);
  }

  /** The largest size that the server answers with more than its usual page, and that answer. */
  async largest(): Promise<Sized | undefined> {
    const enough = SIZES.find((size) => size > (this.total ?? Infinity)) ?? Infinity;
    let open = SIZES.filter((size) => size >= this.#size * 1.5 && size <= enough);
    let best: Sized | undefined;
    const next = (): number | undefined =>
      open.includes(COMMONEST) ? COMMONEST : open[Math.floor((open.length - 1) / 2)];
    for (let asked = this.#inHand ? COMMONEST : open.at(-1); asked !== undefined; asked = next()) {
      const tried = asked;
      const page = await this.#firstPage(tried);
      if (page) best = { asked, page };
      const isSmallList = this.total !== undefined && this.total / tried <= COST * 3;
      if (page && (page.records.length < asked || isSmallList)) break;
      open = open.filter((size) => (page ? size > tried : size < tried));
    }
    return best;
  }

  looksCut({ asked, page: { records } }: Sized): boolean {
    const { length } = records;
    return [asked, 5, 8, this.#size].some((unit) => length % unit === 0) || length < (this.total ?? 0);
  }

  /** Accepts a size if its pages hold the same records as the site's own, with no gap between two of them. */
  async prove({ asked, page }: Sized): Promise<Draft | undefined> {
    const received = page.records.length;
    const whole = resized(this.#recipe, asked);
    if (received === this.total) return { recipe: whole, pages: [{ position: numberedPosition(whole, 0), page }] };
    // A server that cuts a page short may still work out its cursor and its end marks from the size that was asked for.
    const isAsAsked =
      received === asked || (isNumbered(whole) && !whole.paging?.more && !whole.paging?.last && !whole.paging?.pages);
    const sure = this.looksCut({ asked, page })
      ? await this.#proveBoundary(received, isAsAsked ? page : undefined)
      : undefined;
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
    // A total shows a gap anywhere in the list, and not only at this boundary.
    if (isNumbered(recipe) && this.total === undefined) {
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
  async sizePlace(): Promise<{ at?: Address; answer?: FetchedPage }> {
    const request = requestOf(this.#recipe);
    const places = USUAL_NAMES.map((name) => `query.${name}`).filter((at) => valueAt(request, at) === undefined);
    const ask = (sizeOf: (index: number) => number): Promise<FetchedPage | undefined> => {
      const sizes = places.map((at, index): [Address, number] => [at, sizeOf(index)]);
      const asking = { ...this.#recipe, request: withValues(request, sizes) };
      return this.#fetcher.tryPage(asking, numberedPosition(asking, 0));
    };
    const countOf = (page?: FetchedPage): number =>
      page && startsWith(page.records, this.#first.records) ? page.records.length : Number.NaN;
    // For the likeliest name, the answer is a page of the harvest. One that points to the next has the other names in it.
    const large = this.total && this.#size * 1.5 <= COMMONEST ? await ask((index) => COMMONEST - index) : undefined;
    const at = places[COMMONEST - countOf(large)];
    if (at) return { at, answer: at === places[0] && isNumbered(this.#recipe) ? large : undefined };
    if (countOf(large) === this.#size) return {};
    return { at: places[countOf(await ask((index) => this.#size + 1 + index)) - this.#size - 1] };
  }

  async #firstPage(size: number): Promise<FetchedPage | undefined> {
    const recipe = resized(this.#recipe, size);
    const page =
      (size === COMMONEST && this.#inHand) || (await this.#fetcher.tryPage(recipe, numberedPosition(recipe, 0)));
    if (!page || page.records.length <= this.#size || this.#totalOf(page) !== this.total) return undefined;
    return startsWith(page.records, this.#first.records) ? page : undefined;
  }

  #totalOf({ payload }: FetchedPage): number | undefined {
    return this.#recipe.total ? asCount(readReference(this.#recipe.total, payload)) : undefined;
  }
}

const withPlace = (recipe: Recipe, sizeAt: Address | undefined): Recipe => ({
  ...recipe,
  paging: { ...recipe.paging, sizeAt },
});

function isImplied(recipe: Recipe): boolean {
  const at = recipe.paging?.sizeAt;
  return !at || valueAt(requestOf(recipe), at) === undefined;
}

/** A place for the size that only the answer names counts only once a larger page has proved it. */
export function withoutImpliedSize(recipe: Recipe): Recipe {
  return recipe.paging?.sizeAt && isImplied(recipe) ? withPlace(recipe, undefined) : recipe;
}

/** The same list in fewer requests, if the server honours a larger page size and finding that out pays. */
export async function growPages({ recipe, pages }: Draft, fetcher: PageFetcher): Promise<Draft | undefined> {
  const { gate } = fetcher.client;
  const { size, sizeAt: known, cumulative } = recipe.paging ?? {};
  const { method, url } = requestOf(recipe);
  const mayBeAsked = recipe.source === 'api' && method === 'GET' && !recipe.records.xpath && !cumulative;
  if (!size || recipe.first || !(known || mayBeAsked)) return undefined;
  // Probes go one by one, where the list's own pages may go several at a time.
  const cost = COST * (isImplied(recipe) ? 3 : 1) * (isNumbered(recipe) ? gate.atOnce(new URL(url)) : 1);
  const pays = (total = Infinity): boolean => total / size - pages.length > cost;
  const usual = new SizeSearch({ recipe, pages }, fetcher);
  if (!pays(usual.total)) return undefined;
  const { at, answer } = known ? { at: known } : await usual.sizePlace();
  if (!at) return undefined;
  const search = new SizeSearch({ recipe: withPlace(recipe, at), pages }, fetcher, answer);
  const found = await search.largest();
  // An answer that no limit has cut is probably the whole list.
  const likelyTotal = found && !search.looksCut(found) ? found.page.records.length : undefined;
  const grown = found && (likelyTotal === usual.total || pays(likelyTotal)) ? await search.prove(found) : undefined;
  gate.log.debug(grown ? `Pages of ${grown.recipe.paging?.size} are honoured` : 'No larger page size could be proved');
  return grown;
}
