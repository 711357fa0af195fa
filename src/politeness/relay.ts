import { once } from 'node:events';
import {
  createServer as createHttpServer,
  request as httpRequest,
  type IncomingMessage,
  type RequestOptions,
} from 'node:http';
import { request as httpsRequest } from 'node:https';
import { type AddressInfo, connect, createServer, type LookupFunction, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { LARGEST_HEADERS } from '../model/limits.ts';
import { proxyFor, type WebProxy } from './proxy.ts';

export interface Relay {
  port: number;
  /** Told of each piece that a server sends. Where it gives false, that connection is cut. */
  admitsBytes(count: number): boolean;
  close(): void;
}

const NO_AUTHENTICATION = Buffer.from([5, 0]);
const CONNECTED = Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const ignore = (): void => undefined;

function askProxy({ url, headers }: WebProxy, options: RequestOptions): ReturnType<typeof httpRequest> {
  return (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, {
    ...options,
    agent: false,
    maxHeaderSize: LARGEST_HEADERS,
    headers: { ...options.headers, ...headers },
  });
}

async function tunnel(proxy: WebProxy, target: string): Promise<Duplex> {
  const asking = askProxy(proxy, { method: 'CONNECT', path: target, headers: { host: target } }).end();
  const [{ statusCode }, socket] = (await once(asking, 'connect')) as [IncomingMessage, Duplex];
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`The proxy answered ${statusCode}.`);
}

/** Many proxies tunnel only to port 443, so plain requests are handed over one by one. */
function forward(client: Socket, origin: string, proxy: WebProxy, meter: (piece: Buffer) => void): void {
  const server = createHttpServer({ maxHeaderSize: LARGEST_HEADERS }, (request, response) => {
    const onward = askProxy(proxy, { method: request.method, path: origin + request.url, headers: request.headers });
    onward.on('response', (answer) =>
      pipeline(answer.on('data', meter), response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), ignore),
    );
    onward.on('error', () => client.destroy());
    request.pipe(onward);
  });
  server.emit('connection', client);
}

/**
 * The browser's only way out: a SOCKS5 server on loopback. It connects to nothing that the gate has not admitted, and
 * then to the very address that was checked, or through the user's proxy.
 */
export async function openRelay(
  originOf: (host: string, port: number) => string | undefined,
  lookup: LookupFunction,
): Promise<Relay> {
  const clients = new Set<Socket>();
  const serve = async (client: Socket): Promise<void> => {
    await once(client, 'data');
    client.write(NO_AUTHENTICATION);
    // Chromium always names its target as text, even where that is an address.
    const [asked] = (await once(client, 'data')) as [Buffer];
    const host = asked.toString('latin1', 5, asked.length - 2);
    const port = asked.readUInt16BE(asked.length - 2);
    const origin = originOf(host, port);
    if (!origin) throw new Error('The gate has not admitted this host.');
    const proxy = proxyFor(origin);
    const meter = (piece: Buffer): void => {
      if (!relay.admitsBytes(piece.length)) client.resetAndDestroy();
    };
    if (proxy && origin.startsWith('http:')) {
      forward(client, origin, proxy, meter);
      client.write(CONNECTED);
      return;
    }
    const server = proxy
      ? await tunnel(proxy, `${new URL(origin).hostname}:${port}`)
      : connect({ host, port, lookup, noDelay: true });
    client.once('close', () => server.destroy());
    if (!proxy) await once(server, 'connect');
    client.write(CONNECTED);
    // A reset must reach the browser as one, or a body that broke off would look whole.
    server.on('error', () => client.resetAndDestroy());
    client.pipe(server).pipe(client);
    server.on('data', meter);
  };
  const listener = createServer({ noDelay: true }, (client) => {
    clients.add(client.on('error', ignore).on('close', () => clients.delete(client)));
    serve(client).catch(() => client.destroy());
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const relay: Relay = {
    port: (listener.address() as AddressInfo).port,
    admitsBytes: () => true,
    close() {
      listener.close();
      for (const client of clients) client.destroy();
    },
  };
  return relay;
}
