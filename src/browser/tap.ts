import type { CDPSession } from 'playwright';
import { asDowserError, DowserError, isRefusal, messageOf, orFault, RobotsError } from '../model/errors.ts';
import { LARGEST_HANDED, LARGEST_TRAFFIC, MIB } from '../model/limits.ts';
import type { HttpResponse } from '../model/observation.ts';
import { type Exchange, getRequest, type HttpRequest, nameOf, succeeded } from '../model/observation.ts';
import { StreamLog } from '../model/stream-log.ts';
import { isHeartbeat, packetsIn, socketIoAddressOf } from '../network-sniffer/platforms/framing.ts';
import type { Answers } from '../politeness/answers.ts';
import type { Gate } from '../politeness/gate.ts';
import { whyItWrites } from '../politeness/read-only.ts';
import { isTransientStatus } from '../politeness/status.ts';
import { BackgroundCalls } from './background.ts';
import { IdleCalls } from './idle-calls.ts';
import {
  fulfil,
  type Header,
  headerList,
  headersFrom,
  type Paused,
  readBody,
  requestFrom,
  takeBody,
  withCharset,
  withoutHiddenRules,
} from './paused.ts';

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

/** A browser with tabs asks for the page's icon too, which has no type of its own. */
const isImage = ({ resourceType, request }: Paused): boolean =>
  resourceType === 'Image' || (resourceType === 'Other' && /^image\//.test(request.headers.Accept ?? ''));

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
  /** The answer for the next page that is opened, if it is to this address. */
  inHand: HttpResponse | undefined;
  readonly idle = new IdleCalls();
  #mainFrame: string | undefined;
  /** Bytes since the traffic was last taken: as they were sent, and as they are kept. */
  bytes = { sent: 0, kept: 0 };
  readonly #session: CDPSession;
  readonly #gate: Gate;
  readonly #flights = new Map<string, Flight>();
  readonly #background = new BackgroundCalls();
  /** Addresses whose packed answer has just proved small enough to be read in one piece. */
  readonly #measured = new Set<string>();
  readonly #recorders = new Map<string, (message: Buffer) => void>();
  /** For each https origin that has answered: whether it takes Node, which trusts more certificates, to reach it. */
  readonly #needsNode = new Map<string, boolean>();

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
      ({ exchange }) => !exchange.background && exchange.action === this.action && !this.idle.isPoll(exchange),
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
    this.#recorders.clear();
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

  /** Records a message that one of the page's sockets has received. */
  receive(url: string, message: Buffer): void {
    const record = this.#recorders.get(url) ?? recorderFor(url, this);
    this.#recorders.set(url, record);
    record(message);
    if (this.question) this.question.bytesSince += message.length;
  }

  /** The page gave up a request, which interception does not report. */
  abandon(url: string): void {
    for (const [id, { exchange }] of this.#flights) if (exchange.request.url === url) this.#land(id);
  }

  #land(requestId: string): void {
    const flight = this.#flights.get(requestId);
    this.#flights.delete(requestId);
    if (!flight) return;
    this.idle.noteAnswer(flight.exchange, this.action);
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
      const socket = socketIoAddressOf(request.url);
      const withheld = socket ? this.#withheldMessage(socket, request) : this.guard?.request(request, kind);
      if (withheld) exchange.isWithheld = true;
      const objection = this.objection(request) ?? withheld;
      if (objection) throw new DowserError(objection, { kind: 'refused' });
      this.#gate.checkConfined(new URL(request.url), [request.body, ...Object.values(request.headers)]);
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

  /** What Socket.IO posts while it polls is judged as its socket's messages would be. */
  #withheldMessage(socket: string, { body }: HttpRequest): string | undefined {
    const isAllowed = body === undefined || packetsIn(body).every((packet) => this.allowsMessage(socket, packet));
    return isAllowed ? undefined : `A message to ${socket} was not sent, as nothing shows that it only reads.`;
  }

  async #onRequest(paused: Paused): Promise<void> {
    const { requestId, resourceType, frameId, request: sent } = paused;
    if (resourceType === 'Document') this.#mainFrame ??= frameId;
    if (isImage(paused) && !this.isWatched) {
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
    // A poll is answered only when there is news, and that is recorded as its socket's.
    const background =
      kind === 'data' && (this.#background.has(request) || socketIoAddressOf(request.url) !== undefined);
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
    this.idle.noteRequest(exchange);
    // Workers' scripts and stylesheets are waited for; beacons are not.
    if (resourceType !== 'Ping') this.#flights.set(requestId, flight);
    if (!(await this.#mayGoOut(exchange))) {
      this.#flights.delete(requestId);
      return this.#stop(requestId);
    }
    this.#noteActivity(flight);
    const { inHand } = this;
    if (kind === 'document') this.inHand = undefined;
    if (kind === 'document' && inHand?.url.split('#')[0] === request.url) {
      exchange.response = inHand;
      return this.#handOn(paused, exchange, headerList(inHand.headers), inHand.body);
    }
    return this.#send(paused, exchange);
  }

  /** Answers a request from the cache, or lets it go out. */
  async #send(paused: Paused, exchange: Exchange): Promise<void> {
    const { requestId } = paused;
    const { request } = exchange;
    const cached = this.#gate.answers?.isRead && (await orFault(this.#gate.cachedForPage(request)));
    if (cached) return this.#answer(paused, exchange, cached);
    if (request.headers.accept === 'text/event-stream' || this.#needsNode.get(new URL(request.url).origin))
      return this.#relay(paused, exchange);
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
    const { requestId, responseStatusCode: status, responseHeaders = [] } = event;
    const exchange = this.#flights.get(requestId)?.exchange;
    const headers = headersFrom(responseHeaders);
    const isStream = status === 200 && headers['content-type']?.includes('text/event-stream');
    if (exchange && ((exchange.request.method === 'GET' && isStream) || this.#mayBeUntrusted(event)))
      return this.#relay(event, exchange);
    const taken = exchange && KINDS[event.resourceType] ? await this.#record(exchange, event) : undefined;
    if (exchange && status && !KINDS[event.resourceType])
      exchange.response = { url: exchange.request.url, status, headers, body: Buffer.alloc(0) };
    if (exchange && this.#gate.answers) await this.#keep(exchange, event, this.#gate.answers);
    const answer = taken && exchange?.response;
    await this.#handOn(event, exchange, answer ? headerList(answer.headers) : responseHeaders, taken);
  }

  /** A stylesheet is not read otherwise, and a replay needs it to know what is shown. */
  async #keep(
    { request, response, failure }: Exchange,
    { requestId, resourceType }: Paused,
    answers: Answers,
  ): Promise<void> {
    const isUnread = response && succeeded(response) && resourceType === 'Stylesheet';
    const body = isUnread ? await readBody(this.#session, requestId).catch(() => undefined) : response?.body;
    const isOwnRedirect = response?.status === 307 && response.headers.location === request.url;
    const outcome = response && body ? { ...response, body } : failure;
    if (outcome && !isOwnRedirect) answers.keep(request, outcome);
  }

  /** The browser reads no NODE_EXTRA_CA_CERTS, and does not say why a connection failed. Node then tries, and checks the certificate. */
  #mayBeUntrusted({ request: { url }, responseErrorReason: reason }: Paused): boolean {
    if (!process.env.NODE_EXTRA_CA_CERTS || !url.startsWith('https:')) return false;
    const { origin } = new URL(url);
    if (reason === undefined) this.#needsNode.set(origin, false);
    return reason === 'Failed' && this.#needsNode.get(origin) !== false;
  }

  /** Lets the page have an answer. `taken` is its body, where the browser no longer has that. */
  async #handOn(
    event: Paused,
    exchange: Exchange | undefined,
    headers: Header[],
    taken: Buffer | 'lost' | undefined,
  ): Promise<void> {
    const { requestId, frameId } = event;
    const page = exchange?.kind === 'document' ? exchange.response : undefined;
    if (frameId === this.#mainFrame && page?.status === 200 && /html/.test(page.headers['content-type'] ?? ''))
      this.guard = undefined;
    this.#land(requestId);
    if (taken === 'lost') return this.#stop(requestId);
    const responseCode = exchange?.response?.status ?? event.responseStatusCode;
    // Prefetches that this header asks for would not pass the gate.
    const allowed = headers.filter(({ name }) => name.toLowerCase() !== 'speculation-rules');
    const charset = page && this.#gate.encodings.given;
    const responseHeaders = charset ? withCharset(allowed, charset) : allowed;
    const body = withoutHiddenRules(page?.body) ?? taken ?? (charset ? page.body : undefined);
    if (exchange && body && body.length > LARGEST_HANDED) {
      exchange.failure = `The browser cannot be given ${nameOf(exchange.request)}: it is more than ${LARGEST_HANDED / MIB} MiB.`;
      await this.#stop(requestId);
    } else if (body && responseCode) await fulfil(this.#session, requestId, responseCode, responseHeaders, body);
    else if (allowed.length === headers.length) await this.#session.send('Fetch.continueRequest', { requestId });
    else await this.#session.send('Fetch.continueResponse', { requestId, responseCode, responseHeaders });
  }

  /** Sends a request from here. The browser gives no stream's body before its end, so for a stream the page gets our snapshot. */
  async #relay(event: Paused, exchange: Exchange): Promise<void> {
    const outcome = await this.#gate.relay(exchange.request).catch(asDowserError);
    const isAnswer = !(outcome instanceof DowserError);
    if (isAnswer && event.responseErrorReason) this.#needsNode.set(new URL(outcome.url).origin, true);
    this.#gate.answers?.keep(exchange.request, isAnswer ? outcome : outcome.message);
    await this.#answer(event, exchange, outcome);
  }

  /** Gives the page an answer that the browser has not fetched itself. */
  async #answer(event: Paused, exchange: Exchange, outcome: HttpResponse | DowserError): Promise<void> {
    const response = outcome instanceof DowserError ? undefined : outcome;
    Object.assign(exchange, response ? { response } : { failure: messageOf(outcome) });
    const isStream = response?.headers['content-type']?.includes('event-stream');
    if (response && !isStream) this.#noteAnswer(exchange, response);
    const body = response && Buffer.concat([response.body, Buffer.from(isStream ? NO_RECONNECT : '')]);
    await this.#handOn(event, exchange, headerList(response?.headers ?? {}), body ?? 'lost');
  }

  /** Gives the body if the browser has given it up, and `lost` if the page cannot have it either. */
  async #record(exchange: Exchange, event: Paused): Promise<Buffer | 'lost' | undefined> {
    const { request } = exchange;
    const { requestId, responseStatusCode: status, responseErrorReason } = event;
    const headers = headersFrom(event.responseHeaders ?? []);
    if (exchange.kind !== 'script' && !exchange.background && (!status || isTransientStatus(status))) {
      await this.#gate.noteTrouble(new URL(request.url), headers);
    }
    if (!status) {
      exchange.failure = `${nameOf(request)} failed (${responseErrorReason}); try again later.`;
      return undefined;
    }
    const hasBody = (status < 300 || status >= 400) && !NOT_WORTH_READING.test(headers['content-type'] ?? '');
    const isPacked = hasBody && 'content-encoding' in headers && !this.#measured.delete(request.url);
    try {
      // Read here, the body is the wire's own bytes, even if the page navigates straight after.
      const body = hasBody ? await (isPacked ? takeBody : readBody)(this.#session, requestId) : Buffer.alloc(0);
      if (!body) {
        this.bytes.kept = Infinity;
        return 'lost';
      }
      if (isPacked && body.length > LARGEST_HANDED) {
        // It cannot be given back, so the page asks once more.
        this.#measured.add(request.url);
        const again = { ...headers, location: request.url };
        exchange.response = { url: request.url, status: 307, headers: again, body: Buffer.alloc(0) };
        return exchange.response.body;
      }
      exchange.response = this.#gate.encodings.stamp({ url: request.url, status, headers, body }, false);
      this.#noteAnswer(exchange, exchange.response);
      return isPacked ? body : undefined;
    } catch {
      exchange.failure = `The answer to ${nameOf(request)} broke off; try again later.`;
      return isPacked ? 'lost' : undefined;
    }
  }

  #noteAnswer({ request, kind }: Exchange, response: HttpResponse): void {
    this.bytes.kept += response.body.length;
    if (kind !== 'data' || !succeeded(response)) return;
    this.#background.note(request, response.body.length, this.action);
    const socket = request.method === 'GET' ? socketIoAddressOf(request.url) : undefined;
    if (socket) for (const packet of packetsIn(response.body.toString())) this.receive(socket, Buffer.from(packet));
  }
}

/** Records what a socket receives after each action as one answer. */
function recorderFor(url: string, tap: Tap): (message: Buffer) => void {
  let current: { exchange: Exchange; log: StreamLog } | undefined;
  return (message) => {
    const isContinued = current?.exchange.action === tap.action && tap.exchanges.includes(current.exchange);
    if (!current || !isContinued) {
      current = {
        exchange: {
          request: getRequest(url),
          kind: 'socket',
          action: tap.action,
          background: false,
          timing: { startedAt: Date.now(), duration: 0 },
        },
        log: new StreamLog(),
      };
      tap.exchanges.push(current.exchange);
    }
    const { exchange, log } = current;
    if (log.add(Buffer.from(`data: ${message.toString().replace(/[\r\n]+/g, '\ndata: ')}\n\n`)))
      tap.lastActivity = performance.now();
    let body: Buffer | undefined;
    exchange.response = {
      url,
      status: 200,
      headers: { 'content-type': 'text/event-stream' },
      isUnfinished: log.isUnfinished,
      // Joined only if it is read, not once for every message.
      get body(): Buffer {
        body ??= log.body;
        return body;
      },
    };
  };
}
