// The one way in which a run asks for data: with its credentials, renewed when they expire, and conditionally.

import { Payload } from '../extract/formats/payload.ts';
import { DowserError, orFault } from '../model/errors.ts';
import type { HttpRequest, HttpResponse } from '../model/observation.ts';
import { getRequest, succeeded } from '../model/observation.ts';
import type { PageMemory } from '../model/page-memory.ts';
import { nameInState } from '../model/page-memory.ts';
import type { Address } from '../model/request-tree.ts';
import { withValues } from '../model/request-tree.ts';
import type { Secrets } from '../model/secrets.ts';
import { canonicalUrl } from '../model/urls.ts';
import type { Gate } from '../politeness/gate.ts';
import type { SendOptions } from '../politeness/http-client.ts';
import { send } from '../politeness/http-client.ts';
import { redirectTarget, statusError } from '../politeness/status.ts';
import type { CredentialPlan } from '../recipe/schema.ts';
import type { Auth } from './credentials.ts';
import { fetchAuth } from './credentials.ts';
import type { PageCache } from './page-cache.ts';

export interface RequestOptions
  extends Pick<SendOptions, 'mostRetries' | 'followRedirects' | 'receive' | 'validatorsFor'> {
  /** The origin that the credentials belong to. With none, only cookies are sent. */
  origin?: string;
  /** Whether the request takes the credential of a place. Default: all. */
  takes?: (at: Address) => boolean;
  /** An earlier answer, which is used again if the server says that it has not changed. */
  earlier?: HttpResponse;
  /** The state keeps the answer, as the `earlier` one of the next run. */
  isCached?: boolean;
}

/** What a client needs of its run. */
export interface Access {
  gate: Gate;
  secrets: Secrets;
  /** What earlier runs fetched. */
  pages?: PageMemory;
  /** For a run with child tables. */
  pageCache?: PageCache;
}

/** One of many pages is soon given up, and has a second attempt later. */
export const PAGE_RETRIES = 2;
const EXPIRY_STATUS = [401, 403, 419, 440, 498];

export const isExpiryStatus = (status: number | undefined): boolean => EXPIRY_STATUS.includes(status ?? 0);

/** A page redirects to an address that is not to be followed from here. */
export class MovedError extends DowserError {
  override name = 'MovedError';
  readonly target: string;

  constructor(target: string, status: number) {
    super(`It redirects to ${target}.`, { status });
    this.target = target;
  }
}

/** For a page or its call, 404 and 410 mean that it is gone. */
export function asItemError(error: DowserError): DowserError {
  const { status } = error;
  return status === 404 || status === 410 ? new DowserError(error.message, { kind: 'gone', status }) : error;
}

function unchanged(earlier: HttpResponse, { url, headers, encoding }: HttpResponse): HttpResponse {
  const { 'content-type': _, ...news } = headers;
  return { ...earlier, url, encoding, headers: { ...earlier.headers, ...news } };
}

/** A function works the plan out, once the credentials in hand no longer do. */
type PlanOrLater = CredentialPlan | (() => Promise<CredentialPlan | undefined>);

export class Client {
  readonly gate: Gate;
  auth: Auth | undefined;
  /** Renders the page and takes the credentials from its call. */
  render: (() => Promise<Auth>) | undefined;
  readonly #secrets: Secrets;
  readonly #pages: PageMemory | undefined;
  readonly #cache: PageCache | undefined;
  readonly #plan: PlanOrLater | undefined;
  /** The ways to get credentials that have been tried since some last worked. */
  readonly #tried = new Set<'http' | 'render'>();
  #renewing: Promise<boolean> | undefined;

  constructor({ gate, secrets, pages, pageCache }: Access, plan?: PlanOrLater, auth?: Auth) {
    this.gate = gate;
    this.#secrets = secrets;
    this.#pages = pages;
    this.#cache = pageCache;
    this.#plan = plan;
    this.auth = auth ?? (plan ? undefined : { cookies: gate.newCookies(), values: new Map() });
  }

  /** Gives the answer whatever its status, and the credentials that were sent for it. */
  async send(bare: HttpRequest, options: RequestOptions = {}): Promise<{ response: HttpResponse; auth: Auth }> {
    for (;;) {
      if (!this.auth) await this.renew(undefined);
      const { auth } = this;
      if (!auth)
        throw new DowserError('Dowser could not get the credentials that the call needs; scrape the page again.');
      const response = await this.#sendWith(auth, bare, options);
      if (!isExpiryStatus(response.status) || !(await this.renew(auth))) return { response, auth };
    }
  }

  /** Throws unless the answer is a success. */
  async get(request: HttpRequest, options: RequestOptions, errorOf = statusError): Promise<Payload> {
    const { response } = await this.send(request, options);
    if (!succeeded(response)) throw errorOf(request.method, response);
    return Payload.of(response);
  }

  /** Fetches one of many pages. Throws a MovedError for a redirect that it may not follow. */
  async page(address: string, mayFollow: (url: string) => boolean = () => true): Promise<HttpResponse> {
    const url = address.split('#')[0] as string;
    // A redirect that only sets a cookie leads to another spelling of the same page.
    const followRedirects = (target: string): boolean =>
      canonicalUrl(target) === canonicalUrl(url) || mayFollow(target);
    const errorOf = (method: string, response: HttpResponse): DowserError => {
      const target = redirectTarget(response);
      return target ? new MovedError(target.href, response.status) : asItemError(statusError(method, response));
    };
    const { response } = await this.get(
      getRequest(url),
      { mostRetries: PAGE_RETRIES, followRedirects, isCached: true },
      errorOf,
    );
    const page = this.gate.encodings.stamp(response, true);
    this.#cache?.keep(address, page);
    return page;
  }

  noteAccepted(): void {
    this.#tried.clear();
  }

  /** Replaces credentials that were turned down. Gives false if there is no way left to try. */
  async renew(stale: Auth | undefined): Promise<boolean> {
    if (this.auth !== stale) return true;
    this.#renewing ??= this.#obtain().finally(() => {
      this.#renewing = undefined;
    });
    return this.#renewing;
  }

  async #sendWith({ cookies, values }: Auth, bare: HttpRequest, options: RequestOptions): Promise<HttpResponse> {
    const { origin, takes = () => true, isCached, mostRetries, followRedirects, receive } = options;
    const own = new URL(bare.url).origin === origin ? [...values].filter(([at]) => takes(at)) : [];
    const request = own.length > 0 ? withValues(bare, own) : bare;
    const secretBody = own.some(([at]) => at.startsWith('body')) || this.#secrets.isIn(request.body ?? '');
    const cache = isCached && request.method === 'GET' ? this.#pages : undefined;
    const earlier =
      request.method === 'GET' ? (options.earlier ?? cache?.validated(nameInState(request.url), '')) : undefined;
    // A clock or a token in the query may have changed since, and the state keeps no token.
    const isOfEarlier = (url: string, isFirst: boolean): boolean =>
      url === earlier?.url || (isFirst && url.split('?')[0] === earlier?.url.split('?')[0]);
    const { validatorsFor = (url, isFirst) => (isOfEarlier(url, isFirst) ? earlier?.headers : undefined) } = options;
    const sending = { cookies, secretBody, mostRetries, followRedirects, receive, validatorsFor };
    const answer = await send(this.gate, request, sending);
    const response = earlier && answer.status === 304 ? unchanged(earlier, answer) : answer;
    // A replay has no state, so it needs the page itself.
    if (response !== answer && !receive) this.gate.answers?.keep({ ...request, url: answer.url }, response);
    if (response.status === 200 && (response.headers.etag ?? response.headers['last-modified']))
      cache?.keep(nameInState(request.url), '', 0, { position: '', response });
    return response;
  }

  /** Over HTTP where the credentials were traced to their source, else by a render. */
  async #obtain(): Promise<boolean> {
    const plan = typeof this.#plan === 'function' ? await this.#plan() : this.#plan;
    if (!plan) return false;
    const ways = { http: plan.from && (() => fetchAuth(this.gate, plan, this.#secrets)), render: this.render };
    let fault: DowserError | undefined;
    for (const name of ['http', 'render'] as const) {
      const way = ways[name];
      if (!way || this.#tried.has(name)) continue;
      this.#tried.add(name);
      this.gate.log[plan.perInput ? 'debug' : 'info'](
        `Getting what the call needs ${name === 'http' ? 'over HTTP' : 'by rendering the page'}`,
      );
      const auth = await orFault(way());
      if (!(auth instanceof DowserError)) {
        this.auth = auth;
        return true;
      }
      this.gate.log.debug(auth.message);
      fault ??= auth;
    }
    if (fault && !this.auth) throw fault;
    return false;
  }
}
