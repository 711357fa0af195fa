import { setMaxListeners } from 'node:events';
import type { LookupFunction } from 'node:net';
import { ReadableStream } from 'node:stream/web';
import { Agent, type Dispatcher, fetch, Headers, ProxyAgent, type Response, request as requestRaw } from 'undici';
import { codeOf, DowserError, messageOf } from '../model/errors.ts';
import { LARGEST_BODY, LARGEST_HEADERS, MIB } from '../model/limits.ts';
import { type HttpRequest, type HttpResponse, nameOf } from '../model/observation.ts';
import { StreamLog } from '../model/stream-log.ts';
import { proxyFor } from './proxy.ts';

const SILENCE_TIMEOUT = 30_000;
/** Fewer bytes than this in the time of a silence are as good as none. */
const LEAST_PROGRESS = 1024;
const TRANSFER_TIMEOUT = 300_000;

type Sending = Omit<HttpRequest, 'url'> & { dispatcher: Dispatcher; signal: AbortSignal };
type Answer = Pick<Response, 'status' | 'headers' | 'body'>;

/** Takes the body of a 200 answer as it comes, in its content coding, so that it is never held whole. */
export type Receiver = (head: HttpResponse, chunks: AsyncIterable<Uint8Array>) => Promise<void>;

export interface TransferLimits {
  /** The answer then has no body, and may take as long as it makes progress. */
  receive?: Receiver;
  /** Keep this many bytes and drop the rest, instead of failing on a large body. */
  truncateAt?: number;
  timeout?: number;
}

/** One request on the wire: no redirects, retries or rules. Only the gate holds one. */
export class Transport {
  /** By the proxy that each goes through. */
  readonly #agents = new Map<string, Dispatcher>();
  readonly #lookup: LookupFunction;
  readonly #signal: AbortSignal;
  readonly #closing = new AbortController();

  constructor(lookup: LookupFunction, signal: AbortSignal) {
    this.#lookup = lookup;
    this.#signal = signal;
    setMaxListeners(0, this.#closing.signal);
  }

  /** An agent lets go of a WebSocket's connection, and the server may never answer its close. So it has its own agent. */
  socketAgentFor(url: string): Dispatcher {
    return this.#newAgent(url, { signal: this.#closing.signal });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#agents.values()].map((agent) => agent.destroy()));
  }

  async send(request: HttpRequest, limits: TransferLimits = {}): Promise<HttpResponse> {
    const { url, ...init } = request;
    const transfer = new AbortController();
    const stop = (): void => transfer.abort();
    const timer = setTimeout(stop, limits.timeout ?? TRANSFER_TIMEOUT);
    this.#signal.addEventListener('abort', stop);
    try {
      this.#signal.throwIfAborted();
      const sending = { ...init, dispatcher: this.#agentFor(url), signal: transfer.signal };
      const response = await (limits.receive ? asSent(url, sending) : fetch(url, { ...sending, redirect: 'manual' }));
      const headers: Record<string, string> = Object.fromEntries(response.headers);
      if (headers['set-cookie']) headers['set-cookie'] = response.headers.getSetCookie().join('\n');
      // A header is bytes. In an address they stay those bytes, as in a browser.
      for (const name of ['location', 'link'].filter((one) => one in headers))
        headers[name] = (headers[name] as string).replace(
          /[\x80-\xff]/g,
          (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`,
        );
      if (limits.receive && response.status === 200) {
        const head = { url, status: response.status, headers, body: Buffer.alloc(0) };
        clearTimeout(timer);
        await limits.receive(head, chunksOf(response, stop));
        return head;
      }
      const isStream = headers['content-type']?.includes('text/event-stream');
      const content = isStream
        ? await readSnapshot(response)
        : { body: await readBody(request, chunksOf(response, stop), limits.truncateAt) };
      return { url, status: response.status, headers, ...content };
    } catch (error) {
      this.#signal.throwIfAborted();
      const fault = error instanceof DowserError ? error : networkError(request, error, transfer.signal.aborted);
      stop();
      throw fault;
    } finally {
      clearTimeout(timer);
      this.#signal.removeEventListener('abort', stop);
    }
  }

  #agentFor(url: string): Dispatcher {
    const proxy = proxyFor(url)?.url.href ?? '';
    const agent = this.#agents.get(proxy) ?? this.#newAgent(url);
    this.#agents.set(proxy, agent);
    return agent;
  }

  #newAgent(url: string, ofSocket: { signal?: AbortSignal } = {}): Dispatcher {
    const proxy = proxyFor(url);
    const settings = {
      headersTimeout: SILENCE_TIMEOUT,
      bodyTimeout: SILENCE_TIMEOUT,
      allowH2: true,
      maxHeaderSize: LARGEST_HEADERS,
    };
    return proxy
      ? new ProxyAgent({
          ...settings,
          uri: proxy.url.href,
          headers: proxy.headers,
          proxyTunnel: false,
          proxyTls: ofSocket as ProxyAgent.Options['proxyTls'],
        })
      : new Agent({ ...settings, connect: { lookup: this.#lookup, ...ofSocket } });
  }
}

/** fetch would undo the answer's coding, and say nothing if that broke off. */
async function asSent(url: string, { method, headers, ...rest }: Sending): Promise<Answer> {
  const answer = await requestRaw(url, { ...rest, method: method as 'GET', headers: { accept: '*/*', ...headers } });
  const entries = Object.entries(answer.headers).flatMap(([name, values]) =>
    [values ?? []].flat().map((value): [string, string] => [name, value]),
  );
  return { status: answer.statusCode, headers: new Headers(entries), body: ReadableStream.from(answer.body) };
}

async function readSnapshot({ body }: Answer): Promise<Pick<HttpResponse, 'body' | 'isUnfinished'>> {
  const reader = body?.getReader();
  const log = new StreamLog();
  await log.readFrom(async () => {
    const chunk = (await reader?.read())?.value;
    return chunk && Buffer.from(chunk);
  });
  await reader?.cancel();
  return { body: log.body, isUnfinished: log.isUnfinished };
}

async function* chunksOf({ body }: Answer, giveUp: () => void): AsyncGenerator<Uint8Array> {
  let progress = 0;
  const watch = setInterval(() => {
    if (progress < LEAST_PROGRESS) giveUp();
    progress = 0;
  }, SILENCE_TIMEOUT);
  try {
    for await (const chunk of body ?? []) {
      progress += chunk.length;
      yield chunk;
    }
  } finally {
    clearInterval(watch);
  }
}

async function readBody(request: HttpRequest, body: AsyncIterable<Uint8Array>, truncateAt?: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (truncateAt && size >= truncateAt) break;
    if (size > LARGEST_BODY)
      throw new DowserError(`${nameOf(request)} sent more than ${LARGEST_BODY / MIB} MiB; ask for smaller pages.`);
  }
  return Buffer.concat(chunks).subarray(0, truncateAt);
}

function networkError(request: HttpRequest, error: unknown, timedOut: boolean): DowserError {
  const proxy = proxyFor(request.url);
  const host = new URL(request.url).host + (proxy ? ` through the proxy ${proxy.url.host}` : '');
  const code = codeOf(error);
  if (timedOut || code?.includes('TIMEOUT') || code === 'ETIMEDOUT') {
    return new DowserError(`${nameOf(request)} did not answer in time; try again later.`, { kind: 'outage' });
  }
  if (code && /CERT|SSL|TLS|SIGNATURE/.test(code)) {
    return new DowserError(`No secure connection to ${host} (${code}); check the address and the site's certificate.`);
  }
  if (code && /REFUSED|UNREACH/.test(code)) {
    return new DowserError(`Cannot connect to ${host} (${code}); check the address and that the site is up.`, {
      kind: 'outage',
    });
  }
  if (code) return new DowserError(`The connection to ${host} broke (${code}); try again later.`, { kind: 'outage' });
  const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
  return new DowserError(`Cannot send ${nameOf(request)} (${cause}); check the address.`);
}
