// Every request passes this gate. The folder keeps robots.txt, the pace and the address guard, and has the HTTP client.

import { WebSocket } from 'undici';
import type { Clock } from '../model/clock.ts';
import { jumpingClock, REAL_CLOCK } from '../model/clock.ts';
import { Encodings } from '../model/encodings.ts';
import { DowserError, isFault, messageOf, RobotsError } from '../model/errors.ts';
import { type Log, seconds } from '../model/log.ts';
import { type Exchange, getRequest, type HttpRequest, type HttpResponse } from '../model/observation.ts';
import { formsOf } from '../model/secrets.ts';
import { VERSION } from '../model/version.ts';
import { AddressGuard, type Resolver } from './address-guard.ts';
import type { Answers } from './answers.ts';
import { Cookies, type StoredCookie } from './cookies.ts';
import { HostPace, MemoryPaceStore, type PaceSettings, type PaceStore } from './pace.ts';
import type { Relay } from './relay.ts';
import { fetchRobots } from './robots-fetch.ts';
import type { RobotsRules } from './robots-rules.ts';
import { isTransientStatus, retryAfter } from './status.ts';
import type { Receiver } from './transport.ts';
import { type TransferLimits, Transport } from './transport.ts';

export interface PolitenessOptions {
  /** Seconds between requests to a host, plus up to half again at random. Default 1. */
  delay?: number;
  /** Requests at a time for each host. Default 1. */
  concurrency?: number;
  /** Seconds for which a failing request is tried again. Default 60. */
  retryFor?: number;
  /** An address or URL at which the site's owner can reach you; it goes into the user agent. */
  contact?: string;
  /** Text that goes before `dowser/VERSION` in the user agent. */
  userAgent?: string;
  /** Headers for the start URL's origin alone. They are treated as secrets. */
  headers?: Record<string, string>;
  /** Origins whose robots.txt is not applied: for sites that you run or have leave to scrape. */
  ignoreRobots?: string[];
  /** Lets a run that starts at a public address reach private ones. */
  allowPrivate?: boolean;
  /** A private address is refused even as a start. */
  publicOnly?: boolean;
  /** For some secrets, by their values: the only origins that may get them. */
  confined?: Record<string, string[]>;
  /** Overrides the charset that the site declares. */
  encoding?: string;
  /** Replaces the system's DNS look-up. */
  resolver?: Resolver;
  /** Share one store between runs, and they keep one pace and ask for a robots.txt once. */
  paceStore?: PaceStore;
  /** @internal */
  clock?: Clock;
  /** @internal */
  answers?: Answers;
}

const ROBOTS_LIFETIME = 24 * 3_600_000;
const MOST_RECENT = 30;
const LONGEST_CRAWL_DELAY = 600;

type KnownRobots = Map<string, { rules: Promise<RobotsRules>; expires: number }>;

/** The rules that the gates of one pace have fetched or are fetching, by origin. */
const sharedRobots = new WeakMap<PaceStore, KnownRobots>();

/** What every request passes, from the browser and the HTTP client alike: addresses, robots.txt and the pace. */
export class Gate {
  readonly userAgent: string;
  readonly signal: AbortSignal;
  readonly log: Log;
  readonly clock: Clock;
  readonly encodings: Encodings;
  readonly answers: Answers | undefined;
  /** Milliseconds. */
  readonly retryBudget: number;
  /** How many requests have gone out. */
  requests = 0;
  /** The cookies of a sign-in, with which every visit begins. */
  signedIn: StoredCookie[] = [];
  /** If it is set, the last exchanges of the HTTP client are kept in it. */
  recent: Exchange[] | undefined;
  /** The origin of each host and port that has been admitted. */
  readonly #admitted = new Map<string, string>();
  readonly #start: URL;
  readonly #options: PolitenessOptions;
  readonly #guard: AddressGuard;
  readonly #transport: Transport;
  readonly #pace: PaceSettings;
  readonly #hosts = new Map<string, HostPace>();
  readonly #robots: KnownRobots = new Map();
  /** With a cache: the origins whose rules are the cache's, and those that have been asked for what it lacks. */
  readonly #cachedRules = new Set<string>();
  readonly #liveOrigins = new Set<string>();
  /** With a cache: by host, the turn that the browser's last action has taken, once it needed one. */
  readonly #lateTurns = new Map<string, Promise<void>>();

  /** The first of `starts` gets the user's headers and cookies. */
  constructor(starts: [URL, ...URL[]], options: PolitenessOptions, log: Log, signal: AbortSignal) {
    const { delay = 1, concurrency = 1, retryFor = 60, contact, answers } = options;
    const { clock = answers?.isOffline ? jumpingClock() : REAL_CLOCK } = options;
    const paceStore = (!answers?.isOffline && options.paceStore) || new MemoryPaceStore(clock);
    this.answers = answers;
    this.userAgent = [options.userAgent, `dowser/${VERSION}`, contact && `(+${contact})`].filter(Boolean).join(' ');
    this.signal = signal;
    this.log = log;
    this.clock = clock;
    this.encodings = new Encodings(options.encoding);
    this.retryBudget = retryFor * 1000;
    this.#start = starts[0];
    this.#options = options;
    // A look-up is a request too.
    const resolver = answers?.isOffline ? async () => [] : options.resolver;
    this.#guard = new AddressGuard(options.publicOnly ? [] : starts, options.allowPrivate ?? false, resolver);
    this.#transport = new Transport(this.#guard.lookup, signal);
    this.#pace = { delay: delay * 1000, concurrency, store: paceStore, clock, signal };
  }

  /** The origin that the run starts at. */
  get start(): string {
    return this.#start.origin;
  }

  get concurrency(): number {
    return this.#pace.concurrency;
  }

  /** Milliseconds between requests, at the least. */
  get delay(): number {
    return this.#pace.delay;
  }

  /** How many requests to a host are under way at a time, when enough wait. */
  atOnce(url: URL): number {
    return this.#paceOf(url).atOnce;
  }

  /** Throws unless the URL may be requested. The first call for an origin fetches its robots.txt. */
  async admit(url: URL): Promise<void> {
    this.checkConfined(url, [url.href]);
    await this.#guard.check(url);
    const rule = (await this.#rulesFor(url))?.forbidding(url);
    this.#admitted.set(
      `${url.hostname.replace(/^\[|\]$/g, '')} ${url.port || (url.protocol === 'https:' ? 443 : 80)}`,
      url.origin,
    );
    if (rule) throw new RobotsError(url, rule);
  }

  /** Throws if one of these texts, which are for this URL, holds a secret that is confined to other origins. */
  checkConfined({ origin }: URL, texts: (string | undefined)[]): void {
    for (const [secret, origins] of Object.entries(this.#options.confined ?? {})) {
      const forms = formsOf(secret);
      const holds = (text: string | undefined): boolean =>
        text === secret || forms.some((form) => text?.includes(form));
      if (!origins.includes(origin) && texts.some(holds))
        throw new DowserError(
          `A secret for ${origins.join(' and ')} was not sent to ${origin}; use it only at its own origin.`,
          {
            kind: 'refused',
          },
        );
    }
  }

  /** An origin's robots.txt; undefined if it is ignored, unless it is asked for `evenIfIgnored`. */
  async robotsOf(url: URL, evenIfIgnored = false): Promise<RobotsRules | undefined> {
    await this.#guard.check(url);
    return this.#rulesFor(url, evenIfIgnored);
  }

  /** The cookies that a visit begins with. */
  newCookies(): Cookies {
    const cookies = new Cookies();
    cookies.restore(this.signedIn, this.#start.port);
    return cookies;
  }

  /** Opens a way out for a browser. */
  async openRelay(): Promise<Relay> {
    return (await import('./relay.ts')).openRelay(
      (host, port) => this.#admitted.get(`${host} ${port}`),
      this.#guard.lookup,
    );
  }

  /** The user's own headers, if they are meant for this URL. */
  headersFor(url: URL): Record<string, string> {
    return url.origin === this.#start.origin ? (this.#options.headers ?? {}) : {};
  }

  /**
   * Runs an action of the browser's, whose requests then count for the pace. With a cache, it waits for a host's turn only
   * if it comes to ask that host. `hasHadTurn`: it only loads a page that has just been fetched.
   */
  act<T>(url: URL, alsoReaches: URL[], task: () => Promise<T>, hasHadTurn = false): Promise<T> {
    this.#lateTurns.clear();
    return this.#paceOf(url).inSlot(async () => {
      if (!this.answers?.isRead && !hasHadTurn) await this.#turns([url, ...alsoReaches]);
      return task();
    });
  }

  /** The cache's answer to a page's own request. Undefined once the request may go out. */
  async cachedForPage(request: HttpRequest): Promise<HttpResponse | undefined> {
    const cached = await this.#cached(request, false);
    if (cached || !this.answers?.isRead) return cached;
    const url = new URL(request.url);
    const turn = this.#lateTurns.get(url.hostname) ?? this.turn(url);
    this.#lateTurns.set(url.hostname, turn);
    await turn;
    return undefined;
  }

  /** The cache's answer; undefined if the request is to go out. */
  async #cached(request: HttpRequest, isNeeded: boolean): Promise<HttpResponse | undefined> {
    const cached = this.answers?.answerTo(request, isNeeded ? 'client' : 'page');
    if (!cached) await this.#goLive(request, isNeeded);
    return cached && this.encodings.stamp(cached, false);
  }

  /** A request that goes out must pass today's robots.txt, and not only the cache's. */
  async #goLive(request: HttpRequest, isNeeded: boolean): Promise<void> {
    if (!this.answers?.isRead) return;
    const url = new URL(request.url);
    this.answers.miss(request, isNeeded);
    if (this.#cachedRules.delete(url.origin)) this.#robots.delete(url.origin);
    this.#liveOrigins.add(url.origin);
    await this.admit(url);
  }

  /** Waits until each of these hosts has its turn. */
  async #turns(urls: URL[]): Promise<void> {
    const floors = new Map<HostPace, number>();
    for (const url of urls) {
      const pace = this.#paceOf(url);
      floors.set(pace, Math.max(floors.get(pace) ?? 0, await this.#crawlDelay(url)));
    }
    for (const [pace, floor] of floors) await pace.turn(floor);
  }

  /** Waits for the host's next turn, for a request within an action that has had its own. */
  async turn(url: URL): Promise<void> {
    await this.#paceOf(url).turn(await this.#crawlDelay(url));
  }

  /** Counts the host's next gap from now, because an action caused a request to it. */
  noteRequest(url: URL): Promise<void> {
    return this.#paceOf(url).mark();
  }

  /** Slows the pace after a failed request, and holds the host for as long as it asks. */
  async noteTrouble(url: URL, headers: Record<string, string> = {}): Promise<void> {
    this.#paceOf(url).noteError();
    // Through the store, so that other workers back off too.
    await this.#paceOf(url).mark(Math.max(retryAfter(headers), this.#paceOf(url).slowdown));
  }

  /** Sends one request, admitted and paced, and follows no redirect. */
  async send(request: HttpRequest, receiver?: Receiver): Promise<HttpResponse> {
    const url = new URL(request.url);
    await this.admit(url);
    const cached = this.answers && (await this.#cached(request, true));
    if (cached) return cached;
    return this.#paceOf(url).inSlot(async () => {
      await this.turn(url);
      const began = performance.now();
      const headers = { ...request.headers, ...this.headersFor(url) };
      // A large file takes long without its host being slow.
      let answered: number | undefined;
      const receive: Receiver | undefined =
        receiver &&
        ((head, chunks) => {
          answered = performance.now();
          return receiver(head, chunks);
        });
      const response = await this.#transmit({ ...request, headers }, { receive })
        .finally(() => this.noteRequest(url))
        .catch(async (error: unknown) => {
          if (isFault(error, 'outage')) this.answers?.keep(request, error.message);
          if (answered === undefined || isFault(error, 'outage')) await this.noteTrouble(url);
          throw error;
        });
      if (!receiver && response.status !== 304) this.answers?.keep(request, response);
      if (isTransientStatus(response.status)) await this.noteTrouble(url, response.headers);
      else if (response.status < 300)
        this.#paceOf(url).noteSuccess(
          (answered ?? performance.now()) - began,
          response.headers['content-type']?.split(';')[0],
        );
      return response;
    });
  }

  /** Sends a page's own request for it. Like the rest of a page's burst, it does not wait for the pace. */
  async relay(request: HttpRequest): Promise<HttpResponse> {
    const url = new URL(request.url);
    await this.admit(url);
    return this.#transmit({ ...request, headers: { ...request.headers, ...this.headersFor(url) } });
  }

  /** Opens a WebSocket for a page, which cannot open one itself. */
  async openSocket(address: string, protocols: string[], headers: Record<string, string>): Promise<WebSocket> {
    const url = new URL(address.replace(/^ws/, 'http'));
    await this.admit(url);
    await this.#goLive(getRequest(url.href), false);
    this.requests++;
    const all = { ...headers, ...this.headersFor(url), 'user-agent': this.userAgent };
    return new WebSocket(address, { protocols, headers: all, dispatcher: this.#transport.socketAgentFor(url.href) });
  }

  /** Closes the connections. */
  close(): Promise<void> {
    return this.#transport.close();
  }

  async #transmit(bare: HttpRequest, limits?: TransferLimits): Promise<HttpResponse> {
    if (this.#options.confined) this.checkConfined(new URL(bare.url), [bare.body, ...Object.values(bare.headers)]);
    this.requests++;
    const request = { ...bare, headers: { ...bare.headers, 'user-agent': this.userAgent } };
    const timing = { startedAt: Date.now(), duration: 0 };
    const exchange: Exchange = { request, kind: 'data', action: 0, background: false, timing };
    if ((this.recent?.push(exchange) ?? 0) > MOST_RECENT) this.recent?.shift();
    try {
      exchange.response = this.encodings.stamp(await this.#transport.send(request, limits), false);
      return exchange.response;
    } catch (error) {
      exchange.failure = messageOf(error);
      throw error;
    } finally {
      timing.duration = Date.now() - timing.startedAt;
    }
  }

  #paceOf({ hostname }: URL): HostPace {
    const pace = this.#hosts.get(hostname) ?? new HostPace(hostname, this.#pace);
    this.#hosts.set(hostname, pace);
    return pace;
  }

  async #crawlDelay(url: URL): Promise<number> {
    const delay = (await this.#rulesFor(url))?.crawlDelay ?? 0;
    if (delay <= LONGEST_CRAWL_DELAY) return delay * 1000;
    throw new DowserError(
      `robots.txt of ${url.origin} asks for ${delay} s between requests, and Dowser waits at most ${LONGEST_CRAWL_DELAY} s; ask the site's owner for the data.`,
      { kind: 'refused' },
    );
  }

  #rulesFor({ origin }: URL, evenIfIgnored = false): Promise<RobotsRules> | undefined {
    if (this.#options.ignoreRobots?.includes(origin) && !evenIfIgnored) return undefined;
    const known = this.#robots.get(origin);
    if (known && known.expires > Date.now()) return known.rules;
    // Rules from a cache are not for another run to go by.
    const store = this.answers?.isRead ? new MemoryPaceStore() : this.#pace.store;
    const shared = sharedRobots.get(store) ?? (new Map() as KnownRobots);
    const theirs = shared.get(origin);
    const isFirst = this.#robots.size === 0;
    const fetchOwn = (): Promise<RobotsRules> => this.#fetchRules(origin, isFirst);
    // Another run's failure, or its end, is not this one's.
    const entry =
      theirs && theirs.expires > Date.now()
        ? { ...theirs, rules: theirs.rules.catch(fetchOwn) }
        : { rules: fetchOwn(), expires: Date.now() + ROBOTS_LIFETIME };
    this.#robots.set(origin, entry);
    sharedRobots.set(store, shared.set(origin, entry));
    return entry.rules;
  }

  async #fetchRules(origin: string, isFirst: boolean): Promise<RobotsRules> {
    const get = async (url: URL, limits: TransferLimits): Promise<HttpResponse> => {
      await this.#guard.check(url);
      const request = getRequest(url.href);
      const cached = this.#liveOrigins.has(origin) ? undefined : this.answers?.answerTo(request, 'rules');
      if (cached) this.#cachedRules.add(origin);
      if (cached || this.answers?.isOffline)
        return cached ?? { url: url.href, status: 404, headers: {}, body: Buffer.alloc(0) };
      // A later origin's rules are asked for by a request that is already on its way, and has had its turn.
      if (isFirst) await this.#paceOf(url).turn(0);
      const response = await this.#transmit(request, limits).finally(() => this.#paceOf(url).mark());
      this.answers?.keep(request, response);
      return response;
    };
    const rules = await fetchRobots(origin, get, this.clock, this.signal);
    if (rules.crawlDelay) this.log.info(`${origin} asks for ${seconds(rules.crawlDelay * 1000)} between requests`);
    return rules;
  }
}
