import type { CDPSession } from 'playwright';
import { DowserError, isRefusal, messageOf, RobotsError } from '../model/errors.ts';
import { LARGEST_TRAFFIC } from '../model/limits.ts';
import { type Exchange, type HttpRequest, nameOf, succeeded } from '../model/observation.ts';
import { isHeartbeat } from '../network-sniffer/platforms/framing.ts';
import type { Gate } from '../politeness/gate.ts';
import { whyItWrites } from '../politeness/read-only.ts';
import { isTransientStatus } from '../politeness/status.ts';
import { BackgroundCalls } from './background.ts';

interface Header {
  name: string;
  value: string;
}

interface Paused {
  requestId: string;
  resourceType: string;
  frameId: string;
  request: { url: string; method: string; headers: Record<string, string>; postDataEntries?: { bytes?: string }[] };
  responseStatusCode?: number;
  responseStatusText?: string;
  responseErrorReason?: string;
  responseHeaders?: Header[];
}

interface Flight {
  exchange: Exchange;
  began: number;
  /** An action caused it, so the pace counts from it. */
  caused: boolean;
}

/** Why a request must not go out; undefined if it may. */
export type Objection = (request: HttpRequest) => string | undefined;

/** What may go out as a result of something that Dowser did by itself. */
export interface Guard {
  request(request: HttpRequest, kind: Exchange['kind']): string | undefined;
  /** Whether a message may go out on a WebSocket. */
  allowsMessage(url: string, message: string | Buffer): boolean;
}

const MOST_MESSAGES_KEPT = 50;
const KINDS: Record<string, Exchange['kind']> = {
  Document: 'document',
  XHR: 'data',
  Fetch: 'data',
  EventSource: 'data',
  Script: 'script',
};
const NEVER_FETCHED = /^(?:Image|Media|Font|TextTrack|Prefetch)$/;
const FOR_THE_EYE = /^(?:Image|Font)$/;
const NOT_WORTH_READING = /^(?:text\/event-stream|multipart\/x-mixed|image\/|video\/|audio\/|font\/|application\/wasm)/;
const NO_RECONNECT = 'retry: 86400000\n\n';
const BLANK_GIF = 'R0lGODlhAQABAIAAAAAAAAAAACH5BAEAAAAALAAAAAABAAEAAAIBRAA7';

/**
 * Holds every request of the browser at the gate, and records the traffic. It works on the whole browser because
 * Playwright's route() misses redirect hops and shared workers.
 */
export class Tap {
  exchanges: Exchange[] = [];
  /** Stylesheets, beacons and the like, whose answers are not read. */
  asides: Exchange[] = [];
  /** A person who looks at the page needs its images and fonts. */
  isWatched = false;
  action = 0;
  /** Whether the requests that start now are the doing of Dowser's last action. */
  acting = false;
  /** The user's own code is acting, and may cause any number of requests. */
  pacesEach = false;
  lastActivity = 0;
  objection: Objection = () => undefined;
  /** In force from a press or a scroll until the next action, or until a new page loads and makes its own calls. */
  guard: Guard | undefined;
  /** The last messages that the page sent on its WebSockets while no guard was in force. */
  readonly ownMessages: HttpRequest[] = [];
  /** The last message that the page sent on a WebSocket, and how much has come since. */
  question: { action: number; bytesSince: number } | undefined;
  #mainFrame: string | undefined;
  /** Bytes since the traffic was last taken: as they were sent, and as they are kept. */
  bytes = { sent: 0, kept: 0 };
  readonly #session: CDPSession;
  readonly #gate: Gate;
  readonly #flights = new Map<string, Flight>();
  readonly #background = new BackgroundCalls();

  constructor(session: CDPSession, gate: Gate) {
    this.#session = session;
    this.#gate = gate;
  }

  async start(): Promise<void> {
    this.#session.on('Fetch.requestPaused', (event: Paused) => {
      const isResponse = event.responseStatusCode !== undefined || event.responseErrorReason !== undefined;
      // A page may drop a request, or close, while we hold it.
      (isResponse ? this.#onResponse(event) : this.#onRequest(event)).catch(() => this.#land(event.requestId));
    });
    await this.#session.send('Fetch.enable', { patterns: [{ urlPattern: '*' }] });
  }

  /** The calls of the last action that have no answer yet, and when each began. */
  get awaited(): Flight[] {
    return [...this.#flights.values()].filter(
      ({ exchange }) => !exchange.background && exchange.action === this.action,
    );
  }

  get isOverfull(): boolean {
    return Math.max(this.bytes.sent, this.bytes.kept) > LARGEST_TRAFFIC;
  }

  /** Counts bytes on their way in. Gives false once there have been too many. */
  admits(count: number): boolean {
    // A person's visit is long, and most of it is pictures, which are not kept.
    if (!this.isWatched) this.bytes.sent += count;
    return !this.isOverfull;
  }

  /** Another page is about to open. */
  forgetPage(): void {
    this.#mainFrame = undefined;
    this.ownMessages.length = 0;
    this.question = undefined;
  }

  /** Whether a message may go out on one of the page's WebSockets. */
  allowsMessage(url: string, message: string | Buffer): boolean {
    const request = { method: 'POST', url, headers: {}, body: message.toString() };
    if (whyItWrites(request)) return false;
    if (this.guard && !this.guard.allowsMessage(url, message)) return false;
    if (!isHeartbeat(request.body)) this.question = { action: this.action, bytesSince: 0 };
    if (!this.guard && this.ownMessages.push(request) > MOST_MESSAGES_KEPT) this.ownMessages.shift();
    return true;
  }

  /** The page gave up a request, which interception does not report. */
  abandon(url: string): void {
    for (const [id, { exchange }] of this.#flights) if (exchange.request.url === url) this.#land(id);
  }

  #land(requestId: string): void {
    const flight = this.#flights.get(requestId);
    this.#flights.delete(requestId);
    if (!flight) return;
    this.#noteActivity(flight);
    if (flight.exchange.timing) flight.exchange.timing.duration = Math.round(performance.now() - flight.began);
  }

  #noteActivity({ exchange, caused }: Flight): void {
    if (exchange.background) return;
    this.lastActivity = performance.now();
    if (caused) void this.#gate.noteRequest(new URL(exchange.request.url));
  }

  /** Puts a request to the guard and the gate, and notes in its exchange why it may not go out. */
  async #mayGoOut(exchange: Exchange): Promise<boolean> {
    const { request, kind } = exchange;
    try {
      const withheld = this.guard?.request(request, kind);
      if (withheld) exchange.isWithheld = true;
      const objection = this.objection(request) ?? withheld;
      if (objection) throw new DowserError(objection, { kind: 'refused' });
      await this.#gate.admit(new URL(request.url));
      if (this.pacesEach && kind !== 'script') await this.#gate.turn(new URL(request.url));
      return true;
    } catch (error) {
      exchange[error instanceof DowserError && isRefusal(error) ? 'refusal' : 'failure'] = messageOf(error);
      if (error instanceof RobotsError) exchange.robotsRule = error.rule;
      this.#gate.log.debug(`Not sent: ${messageOf(error)}`);
      return false;
    }
  }

  async #onRequest({ requestId, resourceType, frameId, request: sent }: Paused): Promise<void> {
    if (resourceType === 'Document') this.#mainFrame ??= frameId;
    if (resourceType === 'Image' && !this.isWatched) {
      // A failed image would make pages swap its address for a placeholder's.
      const responseHeaders = [{ name: 'content-type', value: 'image/gif' }];
      await this.#session.send('Fetch.fulfillRequest', {
        requestId,
        responseCode: 200,
        responseHeaders,
        body: BLANK_GIF,
      });
      return;
    }
    if (this.isOverfull || (NEVER_FETCHED.test(resourceType) && !(this.isWatched && FOR_THE_EYE.test(resourceType))))
      return this.#stop(requestId);
    const request = requestFrom(sent);
    const kind = KINDS[resourceType];
    const background = kind === 'data' && this.#background.has(request);
    const timing = { startedAt: Date.now(), duration: 0 };
    const exchange: Exchange = {
      request,
      kind: kind ?? (resourceType === 'Ping' ? 'data' : 'script'),
      action: this.action,
      background,
      timing,
    };
    const flight = { exchange, began: performance.now(), caused: this.acting };
    (kind ? this.exchanges : this.asides).push(exchange);
    // Workers' scripts and stylesheets are waited for; beacons are not.
    if (resourceType !== 'Ping') this.#flights.set(requestId, flight);
    if (!(await this.#mayGoOut(exchange))) {
      this.#flights.delete(requestId);
      return this.#stop(requestId);
    }
    this.#noteActivity(flight);
    if (request.headers.accept === 'text/event-stream') return this.#relayStream(requestId, exchange);
    this.#gate.requests++;
    const own = this.#gate.headersFor(new URL(request.url));
    const merged = Object.entries({ ...request.headers, ...own }).map(([name, value]) => ({ name, value }));
    const headers = Object.keys(own).length ? merged : undefined;
    await this.#session.send('Fetch.continueRequest', { requestId, headers, interceptResponse: true });
  }

  async #stop(requestId: string): Promise<void> {
    // "Aborted" leaves the page where it is; any other reason would put an error page in its place.
    await this.#session.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
  }

  async #onResponse(event: Paused): Promise<void> {
    const { requestId, responseStatusCode: responseCode, responseHeaders = [] } = event;
    const exchange = this.#flights.get(requestId)?.exchange;
    const isStream =
      responseCode === 200 && headersFrom(responseHeaders)['content-type']?.includes('text/event-stream');
    if (exchange?.request.method === 'GET' && isStream) return this.#relayStream(requestId, exchange);
    if (exchange && KINDS[event.resourceType]) await this.#record(exchange, event);
    else if (exchange && responseCode)
      exchange.response = {
        url: exchange.request.url,
        status: responseCode,
        headers: headersFrom(responseHeaders),
        body: Buffer.alloc(0),
      };
    if (
      exchange?.kind === 'document' &&
      event.frameId === this.#mainFrame &&
      responseCode === 200 &&
      /html/.test(exchange.response?.headers['content-type'] ?? '')
    )
      this.guard = undefined;
    this.#land(requestId);
    // Prefetches that this header asks for would not pass the gate.
    const kept = responseHeaders.filter(({ name }) => name.toLowerCase() !== 'speculation-rules');
    const markup = exchange?.kind === 'document' && withoutHiddenRules(exchange.response?.body);
    if (markup && responseCode) await this.#fulfil(requestId, responseCode, kept, markup);
    else if (kept.length === responseHeaders.length) await this.#session.send('Fetch.continueRequest', { requestId });
    else await this.#session.send('Fetch.continueResponse', { requestId, responseCode, responseHeaders: kept });
  }

  /** The browser gives no stream's body before its end, so we listen ourselves, and hand the page the snapshot. */
  async #relayStream(requestId: string, exchange: Exchange): Promise<void> {
    const response = await this.#gate.relay(exchange.request).catch((error: unknown) => {
      exchange.failure = messageOf(error);
    });
    exchange.response = response ?? undefined;
    this.#land(requestId);
    if (!response) return this.#stop(requestId);
    const isStream = response.headers['content-type']?.includes('event-stream');
    const headers = Object.entries(response.headers).flatMap(([name, values]) =>
      values.split('\n').map((value) => ({ name, value })),
    );
    const body = Buffer.concat([response.body, Buffer.from(isStream ? NO_RECONNECT : '')]);
    await this.#fulfil(requestId, response.status, headers, body);
  }

  async #fulfil(requestId: string, responseCode: number, headers: Header[], body: Buffer): Promise<void> {
    await this.#session.send('Fetch.fulfillRequest', {
      requestId,
      responseCode,
      responseHeaders: headers.filter(({ name }) => !/^(?:content-(?:length|encoding)|transfer-encoding)$/i.test(name)),
      body: body.toString('base64'),
    });
  }

  async #record(exchange: Exchange, event: Paused): Promise<void> {
    const { request } = exchange;
    const { requestId, responseStatusCode: status, responseErrorReason } = event;
    const headers = headersFrom(event.responseHeaders ?? []);
    if (exchange.kind !== 'script' && !exchange.background && (!status || isTransientStatus(status))) {
      await this.#gate.noteTrouble(new URL(request.url), headers);
    }
    if (!status) {
      exchange.failure = `${nameOf(request)} failed (${responseErrorReason}); try again later.`;
      return;
    }
    const hasBody = (status < 300 || status >= 400) && !NOT_WORTH_READING.test(headers['content-type'] ?? '');
    try {
      // Read here, the body is the wire's own bytes, at any size, even if the page navigates straight after.
      const read = hasBody ? await this.#session.send('Fetch.getResponseBody', { requestId }) : undefined;
      const body = Buffer.from(read?.body ?? '', read?.base64Encoded ? 'base64' : 'utf8');
      exchange.response = { url: request.url, status, headers, body };
      this.bytes.kept += body.length;
      if (exchange.kind === 'data' && succeeded(exchange.response))
        this.#background.note(request, body.length, this.action);
    } catch {
      exchange.failure = `The answer to ${nameOf(request)} broke off; try again later.`;
    }
  }
}

/** Speculation rules in a declared shadow root are out of the page watcher's reach, so they are spoilt beforehand. */
function withoutHiddenRules(body: Buffer | undefined): Buffer | undefined {
  const markup = body?.toString('latin1') ?? '';
  if (!/shadowrootmode/i.test(markup)) return undefined;
  const spoilt = markup.replace(/(type\s*=\s*["']?\s*)speculationrules/gi, '$1text/plain');
  return spoilt === markup ? undefined : Buffer.from(spoilt, 'latin1');
}

function requestFrom({ method, url, headers, postDataEntries }: Paused['request']): HttpRequest {
  const parts = postDataEntries?.map(({ bytes }) => Buffer.from(bytes ?? '', 'base64'));
  const named = Object.entries(headers).map(([name, value]) => ({ name, value }));
  return { method, url, headers: headersFrom(named), body: parts && Buffer.concat(parts).toString() };
}

function headersFrom(list: Header[]): Record<string, string> {
  const headers = new Map<string, string>();
  for (const { name, value } of list) {
    const key = name.toLowerCase();
    const earlier = headers.get(key);
    headers.set(key, earlier === undefined ? value : `${earlier}${key === 'set-cookie' ? '\n' : ', '}${value}`);
  }
  return Object.fromEntries(headers);
}
