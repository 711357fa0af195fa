import type { BrowserContext, WebSocketRoute } from 'playwright';
import { messageOf, RobotsError } from '../model/errors.ts';
import { type Exchange, getRequest } from '../model/observation.ts';
import { StreamLog } from '../model/stream-log.ts';
import type { Gate } from '../politeness/gate.ts';
import type { Tap } from './tap.ts';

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

async function bridge(route: WebSocketRoute, context: BrowserContext, gate: Gate, tap: Tap): Promise<void> {
  const url = route.url().replace(/^ws/, 'http');
  const waiting: (string | Buffer)[] = [];
  let forward = (message: string | Buffer): unknown => waiting.push(message);
  route.onMessage((message) => {
    if (tap.allowsMessage(url, message)) forward(message);
  });
  const cookie = (await context.cookies(url)).map(({ name, value }) => `${name}=${value}`).join('; ');
  const origin = new URL(context.pages()[0]?.url() ?? 'about:blank').origin;
  const socket = await gate.openSocket(route.url(), route.protocols(), { origin, ...(cookie && { cookie }) });
  const record = recorderFor(url, tap);
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => {
    tap.lastActivity = performance.now();
    forward = (message) => socket.send(message);
    for (const message of waiting) socket.send(message);
  };
  socket.onmessage = ({ data }) => {
    const message = Buffer.from(data);
    if (!tap.admits(message.length)) return socket.close();
    record(message);
    if (tap.question) tap.question.bytesSince += message.length;
    route.send(typeof data === 'string' ? data : message);
  };
  socket.onclose = () => void route.close().catch(() => undefined);
  route.onClose(() => socket.close());
  context.once('close', () => socket.close());
}

/** Opens the page's WebSockets from here, through the gate. Those of workers stay shut. */
export async function bridgeSockets(context: BrowserContext, gate: Gate, tap: Tap): Promise<void> {
  await context.routeWebSocket(/./, (route) =>
    bridge(route, context, gate, tap).catch((error: unknown) => {
      const request = getRequest(route.url().replace(/^ws/, 'http'));
      const why = { refusal: messageOf(error), robotsRule: error instanceof RobotsError ? error.rule : undefined };
      tap.exchanges.push({ request, kind: 'socket', action: tap.action, background: false, ...why });
      return route.close().catch(() => undefined);
    }),
  );
}
