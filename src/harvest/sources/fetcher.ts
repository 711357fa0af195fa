import { setImmediate as nextTurn } from 'node:timers/promises';
import { asCount, complaintIn, factsOf, totalFacts } from '../../extract/formats/envelope.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { noticeOf } from '../../extract/items/item-page.ts';
import { redirectWallOf, wallError, wallIn } from '../../extract/items/walls.ts';
import { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { type RecordsSpec, selectorOf } from '../../extract/spec.ts';
import { TROUBLE } from '../../extract/words/vocabulary.ts';
import { DowserError, isRefusal, UsageError } from '../../model/errors.ts';
import { isObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { type HttpRequest, type HttpResponse, nameOf, succeeded } from '../../model/observation.ts';
import type { PageMemory } from '../../model/page-memory.ts';
import { selectAll, tryParsePath } from '../../model/path.ts';
import { isAbove, isSibling } from '../../model/urls.ts';
import type { Gate } from '../../politeness/gate.ts';
import { send } from '../../politeness/http-client.ts';
import { Backoff } from '../../politeness/retry.ts';
import { isTransientStatus, statusError } from '../../politeness/status.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { type Credentials, withGrant } from '../credentials.ts';
import { keyOf, type Page, type Position, requestAt } from '../position.ts';
import { RememberedList, type Rereading } from './remembered.ts';

/** A page that could not be had. */
export interface Miss {
  error: DowserError;
  /** The status of the answer, if there was one. */
  status?: number;
}

export interface PageOptions {
  /** The request is a guess, or may lie past the end: an error is an answer, and is not fought. */
  tentative?: boolean;
  /** The list seems to have ended, so an answer that leaves out its empty list counts as an empty page. */
  pastEnd?: boolean;
}

const EXPIRY_STATUS = [401, 403, 419, 440, 498];
const SHAPE_RETRIES = 3;

export function isMiss(outcome: Page | Miss): outcome is Miss {
  return 'error' in outcome;
}

/** Gets the page at a position over HTTP: with credentials, renewed when they expire, and checked for its shape. */
export class PageFetcher {
  readonly gate: Gate;
  readonly credentials: Credentials;
  /** Responses that learning has already fetched, by `keyOf` their position. Each is used once. */
  readonly inHand = new Map<string, HttpResponse>();
  /** Where pages are kept for a later run to resume from. */
  memory: PageMemory | undefined;
  readonly #startedAt = Date.now();
  readonly #lists = new WeakMap<Recipe, Promise<RememberedList>>();
  readonly #readers = new WeakMap<RecordsSpec, RecordReader>();
  readonly #envelopeKeys = new Set<string>();

  constructor(gate: Gate, credentials: Credentials) {
    this.gate = gate;
    this.credentials = credentials;
  }

  readerFor(recipe: Recipe, position: Position): RecordReader {
    const spec = (position.page === 0 && recipe.first?.records) || recipe.records;
    const reader = this.#readers.get(spec) ?? new RecordReader(spec);
    this.#readers.set(spec, reader);
    return reader;
  }

  async fetch(recipe: Recipe, position: Position, options: PageOptions = {}): Promise<Page | Miss> {
    this.gate.signal.throwIfAborted();
    try {
      const list = await this.#remembered(recipe);
      const saved = list?.replay(position);
      const kept = saved ?? this.inHand.get(keyOf(position));
      this.inHand.delete(keyOf(position));
      const held =
        kept &&
        this.#read(this.readerFor(recipe, position), requestOf(recipe), kept, saved ? { pastEnd: true } : options);
      const isGood =
        held &&
        !isMiss(held) &&
        !held.flaw &&
        (saved || held.records.length > 0 || options.pastEnd || !recipe.credentials);
      const page = isGood ? held : await this.#request(recipe, position, options, list);
      if (!isMiss(page) && !page.flaw && !saved) list?.keep(position, page.payload.response);
      return page;
    } catch (error) {
      if (error instanceof DowserError && !(error instanceof UsageError)) return { error };
      throw error;
    }
  }

  /** Makes a call beside the list's own, such as one for its size, with the same credentials. */
  async ask(recipe: Recipe, bare: HttpRequest): Promise<Payload> {
    const grant = await this.credentials.current();
    const request = withGrant(bare, grant, new URL(requestOf(recipe).url).origin, []);
    const response = await send(this.gate, request, { cookies: grant.cookies, secretBody: request.body !== bare.body });
    if (!succeeded(response)) throw statusError(request.method, response);
    return Payload.of(response);
  }

  #remembered(recipe: Recipe): Promise<RememberedList> | undefined {
    const known = this.#lists.get(recipe);
    if (known || !this.memory) return known;
    const list = new RememberedList(this.memory, recipe);
    const pageOf = (outcome: Page | Miss): Page | undefined => (isMiss(outcome) ? undefined : outcome);
    const site: Rereading = {
      read: (position, response) =>
        pageOf(this.#read(this.readerFor(recipe, position), requestOf(recipe), response, { pastEnd: true })),
      fetch: async (position) => {
        const outcome = await this.#request(recipe, position, { pastEnd: true });
        // An outage says nothing against the pages that are saved.
        if (isMiss(outcome) && isTransientStatus(outcome.status ?? 0))
          throw new DowserError(outcome.error.message, { kind: 'outage' });
        return pageOf(outcome);
      },
      totalOf: ({ payload, dom }) => (recipe.total ? readReference(recipe.total, payload, dom) : undefined),
    };
    const checked = list.check(site, this.gate.log).then(() => list);
    this.#lists.set(recipe, checked);
    return checked;
  }

  async #request(
    recipe: Recipe,
    position: Position,
    options: PageOptions,
    list?: RememberedList,
  ): Promise<Page | Miss> {
    const { origin } = new URL(requestOf(recipe).url);
    const backoff = new Backoff(this.gate, options.tentative ? 1 : SHAPE_RETRIES);
    const isOtherCall = position.page === 0 && recipe.first?.records !== undefined;
    let hasRenewed = false;
    for (;;) {
      const grant = await this.credentials.current();
      const bare = requestAt(recipe, position, this.memory?.startedAt ?? this.#startedAt);
      const request = isOtherCall ? bare : withGrant(bare, grant, origin, Object.keys(position.values));
      const secretBody =
        [...grant.values.keys()].some((at) => at.startsWith('body')) ||
        this.credentials.secrets.isIn(request.body ?? '');
      const mostRetries = options.tentative ? 2 : undefined;
      const ask = (one: HttpRequest): Promise<HttpResponse> =>
        send(this.gate, one, { cookies: grant.cookies, secretBody, mostRetries });
      const response = await (list ? list.sendIfChanged(position, request, ask) : ask(request));
      // The requests that wait for this one's slot go out first, and travel while this answer is read.
      await nextTurn();
      const isMoved = recipe.one && [isAbove, isSibling].some((test) => test(response.url, request.url));
      if (isMoved) {
        const message = `${nameOf(request)} now redirects to ${response.url}, which is another page; if that is the one that you want, scrape it.`;
        return { status: 410, error: new DowserError(message, { kind: 'gone' }) };
      }
      const outcome = this.#read(this.readerFor(recipe, position), request, response, options);
      if (!isMiss(outcome)) {
        if (outcome.flaw && (await backoff.wait(outcome.flaw))) continue;
        // A session that has run out may get an empty list instead of an error.
        const isSuspect: boolean =
          outcome.records.length === 0 && position.page > 0 && !options.pastEnd && !options.tentative && !hasRenewed;
        hasRenewed ||= isSuspect;
        if (isSuspect && (await this.credentials.renew(grant))) continue;
        if (outcome.records.length > 0 || !hasRenewed) this.credentials.noteAccepted();
        this.gate.log.debug(`Page ${position.page + 1} holds ${counted(outcome.records.length, 'record')}`);
        return outcome;
      }
      const { status } = response;
      const isCutShort = status === 200 && /^\s*[[{]/.test(Payload.of(response).text) && !Payload.of(response).data;
      const mayBeExpiry =
        EXPIRY_STATUS.includes(status) || (!options.tentative && !options.pastEnd && status < 429 && !isCutShort);
      if (mayBeExpiry && (await this.credentials.renew(grant))) continue;
      const mayPass = succeeded(response) && (isCutShort || !options.tentative) && !isRefusal(outcome.error);
      if (!mayPass || !(await backoff.wait(outcome.error.message))) return outcome;
    }
  }

  #read(reader: RecordReader, request: HttpRequest, response: HttpResponse, { pastEnd }: PageOptions): Page | Miss {
    const { status } = response;
    if (!succeeded(response)) return { status, error: statusError(request.method, response) };
    const payload = Payload.of(response);
    if (status === 204) return { payload, records: [] };
    const reading = reader.read(payload);
    const { data } = payload;
    if (reading?.records.length) {
      for (const key of isObject(data) ? Object.keys(data) : []) this.#envelopeKeys.add(key);
      const lacksSome = complaintIn(data) && selectAll(data, tryParsePath(reader.spec.path) ?? []).includes(null);
      return {
        ...reading,
        payload,
        flaw: lacksSome ? `${nameOf(request)} left out records (${complaintIn(data)})` : undefined,
      };
    }
    const name = nameOf(request);
    const wall = payload.isHtml ? (wallIn(payload.dom) ?? redirectWallOf(response)) : undefined;
    if (wall) return { status, error: wallError(`${name} answered with`, wall) };
    const text = payload.isHtml ? new PageText(payload.dom) : undefined;
    const notice = text && noticeOf(text);
    if (notice === 'gone' && reader.spec.thing)
      return { status, error: new DowserError(`${name} shows that it is gone.`, { kind: 'gone' }) };
    const complaint = notice === 'outage' || text?.says(TROUBLE) ? 'on an error page' : complaintIn(data);
    if (complaint)
      return { status, error: new DowserError(`${name} reported an error (${complaint}); try again later.`) };
    if (reading) return { ...reading, payload };
    const saysNothingNew = isObject(data)
      ? Object.keys(data).every((key) => this.#envelopeKeys.has(key))
      : /^\s*(?:0|null|false)?\s*$/.test(payload.text);
    const [total] = totalFacts(factsOf(payload, { path: '$.none' }));
    // Some servers leave out a list that is empty.
    const countsNone = total && asCount(total.value) === 0 && !payload.text.includes('[{');
    if ((pastEnd && saysNothingNew) || countsNone) return { payload, records: [] };
    const what = reader.spec.thing ? 'the record' : `the list at ${reader.spec.path ?? selectorOf(reader.spec)}`;
    const message = `${name} answered with something other than ${what}; if the site has changed, scrape the page again.`;
    return { status, error: new DowserError(message) };
  }
}
