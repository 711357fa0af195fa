import { hash } from 'node:crypto';
import { type Json, parseJson, stringifyJson } from '../../model/json.ts';
import type { Log } from '../../model/log.ts';
import type { HttpRequest, HttpResponse } from '../../model/observation.ts';
import type { PageMemory, SavedPage } from '../../model/page-memory.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { isNumbered, keyOf, type Page, type Position } from '../position.ts';
import { identitiesOf } from '../tally.ts';

/** How a saved page is read, and how it is fetched anew. Each gives undefined for what is no page of the list. */
export interface Rereading {
  read(position: Position, response: HttpResponse): Page | undefined;
  fetch(position: Position): Promise<Page | undefined>;
  totalOf(page: Page): Json | undefined;
}

const short = (text: string): string => hash('sha1', text, 'base64');

type Send = (request: HttpRequest) => Promise<HttpResponse>;

/** Asks for an answer only if it has changed, where the server offers that. */
async function revalidate(earlier: HttpResponse | undefined, request: HttpRequest, send: Send): Promise<HttpResponse> {
  if (!earlier || request.method !== 'GET') return send(request);
  const { etag, 'last-modified': date = '' } = earlier.headers;
  const response = await send({
    ...request,
    headers: { ...request.headers, ...(etag ? { 'if-none-match': etag } : { 'if-modified-since': date }) },
  });
  if (response.status !== 304) return response;
  const { 'content-type': _, ...news } = response.headers;
  return { ...earlier, url: response.url, headers: { ...earlier.headers, ...news } };
}

/** Sends a request that is no page of a list, and keeps its answer if a later run could spare fetching it. */
export async function sendIfChanged(
  memory: PageMemory | undefined,
  request: HttpRequest,
  send: Send,
): Promise<HttpResponse> {
  if (!memory) return send(request);
  const query = short(request.url);
  const response = await revalidate(memory.validated(query, ''), request, send);
  const canValidate =
    request.method === 'GET' && response.status === 200 && (response.headers.etag ?? response.headers['last-modified']);
  if (canValidate) memory.keep(query, '', 0, { position: '', response });
  return response;
}

/** One list's pages in the state. */
export class RememberedList {
  readonly #memory: PageMemory;
  readonly #recipe: Recipe;
  readonly #query: string;

  constructor(memory: PageMemory, recipe: Recipe) {
    this.#memory = memory;
    this.#recipe = recipe;
    this.#query = short(JSON.stringify([requestOf(recipe), recipe.first?.request, recipe.paging?.size]));
  }

  /** Drops the saved pages unless the list can be taken up where they end. */
  async check(site: Rereading, log: Log): Promise<void> {
    const [first, last] = this.#memory.endsOf(this.#query);
    if (!first || !last) return;
    let holds = await this.#stillHolds(last, site);
    if (holds && this.#memory.isStrict && first.position !== last.position) holds = await this.#stillHolds(first, site);
    log.info(
      holds
        ? 'Going on where the last run stopped'
        : 'The list has changed since the last run stopped, so it is read from its start',
    );
    if (!holds) this.#memory.forget(this.#query);
  }

  replay(position: Position): HttpResponse | undefined {
    return this.#memory.replay(this.#query, short(keyOf(position)));
  }

  keep(position: Position, response: HttpResponse): void {
    this.#memory.keep(this.#query, short(keyOf(position)), position.page, {
      position: stringifyJson(position as unknown as Json),
      response,
    });
  }

  sendIfChanged(position: Position, request: HttpRequest, send: Send): Promise<HttpResponse> {
    return revalidate(this.#memory.validated(this.#query, short(keyOf(position))), request, send);
  }

  async #stillHolds(saved: SavedPage, site: Rereading): Promise<boolean> {
    const position = parseJson(saved.position) as unknown as Position;
    const [then, now] = [site.read(position, saved.response), await site.fetch(position)];
    if (!then || !now) return false;
    const [totalThen, totalNow] = [then, now].map((page) => stringifyJson(site.totalOf(page) ?? null));
    if (this.#memory.isStrict)
      return totalThen === totalNow && stringifyJson(then.records) === stringifyJson(now.records);
    const [before = [], after = []] = [then, now].map(({ records }) => identitiesOf(records, this.#recipe.key));
    // A cursor keeps its place, and a total that has moved sends the run through the list again.
    if (isNumbered(this.#recipe) || this.#recipe.paging?.link !== undefined)
      return before.join() === after.join() || totalThen !== totalNow;
    return before.length === 0 || after.some((identity) => before.includes(identity));
  }
}
