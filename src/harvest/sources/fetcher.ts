import { setImmediate as nextTurn } from 'node:timers/promises';
import { Payload } from '../../extract/formats/payload.ts';
import { DowserError, isRefusal, orFault } from '../../model/errors.ts';
import { counted } from '../../model/log.ts';
import type { HttpRequest, HttpResponse } from '../../model/observation.ts';
import { askingForHtml, nameOf, succeeded } from '../../model/observation.ts';
import type { PageMemory } from '../../model/page-memory.ts';
import { isAbove, isSibling } from '../../model/urls.ts';
import { Backoff } from '../../politeness/retry.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Client, RequestOptions } from '../client.ts';
import type { Auth } from '../credentials.ts';
import type { FetchedPage, Position } from '../position.ts';
import { keyOf, requestAt } from '../position.ts';
import { AnswerReader } from './answer-reader.ts';
import type { Rereading } from './saved-list.ts';
import { SavedList } from './saved-list.ts';

export interface PageOptions {
  /** The request is a guess, or may lie past the end: an error is an answer, and is not fought. */
  tentative?: boolean;
  /** The list seems to have ended, so an answer that leaves out its empty list counts as an empty page. */
  pastEnd?: boolean;
  /** It is the first page of a child's list, which a record need not have. */
  mayLackList?: boolean;
  /** The state keeps the answer, so that the next run can ask whether it has changed. */
  isCached?: boolean;
}

/** How often an answer of the wrong shape, such as a body that was cut short, is asked for again. */
const SHAPE_RETRIES = 3;
const TENTATIVE_RETRIES = 2;

function isCutShort(response: HttpResponse): boolean {
  const payload = Payload.of(response);
  return response.status === 200 && /^\s*[[{]/.test(payload.text) && !payload.data;
}

function movedAway(request: HttpRequest, { url }: HttpResponse): DowserError | undefined {
  if (!isAbove(url, request.url) && !isSibling(url, request.url)) return undefined;
  const message = `${nameOf(request)} now redirects to ${url}, which is another page; if that is the one that you want, scrape it.`;
  return new DowserError(message, { kind: 'gone', status: 410 });
}

/** Gets the page at a position: from what is in hand, from the state, or over HTTP, until it has the list's shape. */
export class PageFetcher {
  readonly client: Client;
  /** Responses that learning has already fetched, by `keyOf` their position. Each is used once. */
  readonly inHand = new Map<string, HttpResponse>();
  /** Where pages are kept for a later run to resume from. */
  memory: PageMemory | undefined;
  readonly #startedAt = Date.now();
  readonly #lists = new WeakMap<Recipe, Promise<SavedList>>();
  readonly #answers: AnswerReader;

  constructor(client: Client, answers = new AnswerReader(client.gate.encodings)) {
    this.client = client;
    this.#answers = answers;
  }

  async fetch(recipe: Recipe, position: Position, options: PageOptions = {}): Promise<FetchedPage | DowserError> {
    this.client.gate.signal.throwIfAborted();
    return orFault(this.#fetch(recipe, position, options));
  }

  /** A page that is asked for as a guess; undefined if it does not come. */
  async tryPage(recipe: Recipe, position: Position): Promise<FetchedPage | undefined> {
    const page = await this.fetch(recipe, position, { tentative: true });
    return page instanceof DowserError ? undefined : page;
  }

  /** A page that is asked for out of turn. One with rows is kept for its turn. */
  async peek(recipe: Recipe, position: Position): Promise<FetchedPage | DowserError> {
    const page = await orFault(this.#request(recipe, position, { tentative: true, pastEnd: true }));
    if (!(page instanceof DowserError) && page.rows.length > 0) this.inHand.set(keyOf(position), page.payload.response);
    return page;
  }

  /** Makes a call beside the list's own, such as one for its size, with the same credentials. */
  ask(recipe: Recipe, request: HttpRequest): Promise<Payload> {
    return this.client.get(request, { origin: new URL(requestOf(recipe).url).origin });
  }

  async #fetch(recipe: Recipe, position: Position, options: PageOptions): Promise<FetchedPage | DowserError> {
    const list = await this.#savedList(recipe);
    const saved = list?.replay(position);
    const kept = saved ?? this.inHand.get(keyOf(position));
    this.inHand.delete(keyOf(position));
    const pastEnd = saved !== undefined || options.pastEnd;
    const held = kept && this.#answers.read(recipe, position, requestOf(recipe), kept, pastEnd);
    // An empty page in hand may come from a session that has run out.
    const isGood =
      held && !(held instanceof DowserError) && !held.flaw && (held.rows.length > 0 || pastEnd || !recipe.credentials);
    const page = isGood ? held : await this.#request(recipe, position, options, list?.validated(position));
    if (!(page instanceof DowserError) && !page.flaw && !saved) list?.keep(position, page.payload.response);
    return page;
  }

  #savedList(recipe: Recipe): Promise<SavedList> | undefined {
    const known = this.#lists.get(recipe);
    if (known || !this.memory) return known;
    const list = new SavedList(this.memory, recipe);
    const site: Rereading = {
      read: (position, response) => this.#answers.read(recipe, position, requestOf(recipe), response, true),
      fetch: (position) => this.#request(recipe, position, { pastEnd: true }),
    };
    const checked = list.check(site, this.client.gate.log).then(() => list);
    this.#lists.set(recipe, checked);
    return checked;
  }

  async #request(
    recipe: Recipe,
    position: Position,
    options: PageOptions,
    earlier?: HttpResponse,
  ): Promise<FetchedPage | DowserError> {
    const { client } = this;
    const backoff = new Backoff(client.gate, options.tentative ? 1 : SHAPE_RETRIES);
    const isOtherCall = position.page === 0 && recipe.first?.records !== undefined;
    const sending: RequestOptions = {
      origin: isOtherCall ? undefined : new URL(requestOf(recipe).url).origin,
      takes: (at) => !(at in position.values),
      mostRetries: options.tentative ? TENTATIVE_RETRIES : undefined,
      earlier,
      isCached: options.isCached,
    };
    for (let hasRenewed = false; ; ) {
      const request = this.#requestFor(recipe, position);
      const { response, auth } = await client.send(request, sending);
      // The requests that wait for this one's slot go out first, and travel while this answer is read.
      await nextTurn();
      const moved = recipe.one ? movedAway(request, response) : undefined;
      if (moved) return moved;
      const page = this.#answers.read(recipe, position, request, response, options.pastEnd);
      if (await this.#mayAskAgain(page, response, auth, options, backoff)) continue;
      if (page instanceof DowserError) return page;
      // A session that has run out may get an empty list in place of an error.
      const isSuspect: boolean = page.rows.length === 0 && position.page > 0 && !options.pastEnd && !options.tentative;
      if (!isSuspect) client.noteAccepted();
      client.gate.log.debug(`Page ${position.page + 1} holds ${counted(page.rows.length, 'record')}`);
      if (!isSuspect || hasRenewed || !(await client.renew(auth))) return page;
      hasRenewed = true;
    }
  }

  #requestFor(recipe: Recipe, position: Position): HttpRequest {
    const request = requestAt(recipe, position, this.memory?.startedAt ?? this.#startedAt);
    return recipe.source === 'api' ? request : askingForHtml(request);
  }

  /** For an answer that is no whole page of the list: gets new credentials or waits, if either may help. */
  async #mayAskAgain(
    page: FetchedPage | DowserError,
    response: HttpResponse,
    auth: Auth,
    options: PageOptions,
    backoff: Backoff,
  ): Promise<boolean> {
    if (!(page instanceof DowserError)) return page.flaw !== undefined && backoff.wait(page.flaw.reason);
    const isCut = isCutShort(response);
    if (options.mayLackList && !isCut && (page.kind === 'no-list' || page.status === 404)) return false;
    // Some sites answer a stale token with 200 or 400, and a notice.
    const mayBeExpiry = !options.tentative && !options.pastEnd && response.status < 429 && !isCut;
    if (mayBeExpiry && (await this.client.renew(auth))) return true;
    return succeeded(response) && (isCut || !options.tentative) && !isRefusal(page) && backoff.wait(page.message);
  }
}
