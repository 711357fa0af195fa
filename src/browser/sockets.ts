import type { BrowserContext, WebSocketRoute } from 'playwright';
import { messageOf, RobotsError } from '../model/errors.ts';
import type { HttpRequest, HttpResponse } from '../model/observation.ts';
import { getRequest } from '../model/observation.ts';
import { isHeartbeat, socketIoAddressOf } from '../network-sniffer/platforms/framing.ts';
import type { Answers } from '../politeness/answers.ts';
import type { Gate } from '../politeness/gate.ts';
import type { Tap } from './tap.ts';

type Message = string | Buffer;

/** To a cache, each message that the page sends is a request, and what arrives until the next is its answer. */
const asRequest = (url: string, message?: Message): HttpRequest => ({
  method: 'SOCKET',
  url,
  headers: {},
  body: message?.toString('latin1'),
});

function asAnswer(url: string, messages: Message[]): HttpResponse {
  const stored = messages.map((message) => (typeof message === 'string' ? message : [message.toString('latin1')]));
  return { url, status: 200, headers: {}, body: Buffer.from(JSON.stringify(stored)) };
}

/** Returns what sends a message, which the cache then answers. */
function replay(url: string, answers: Answers, deliver: (message: Message) => void): (message: Message) => void {
  const ask = (message?: Message): void => {
    const answer = answers.answerTo(asRequest(url, message), 'page');
    if (!answer && message === undefined) answers.miss(asRequest(url), false);
    const stored: (string | [string])[] = JSON.parse(answer?.body.toString() ?? '[]');
    for (const one of stored) deliver(typeof one === 'string' ? one : Buffer.from(one[0], 'latin1'));
  };
  ask();
  return ask;
}

async function bridge(route: WebSocketRoute, context: BrowserContext, gate: Gate, tap: Tap): Promise<void> {
  const address = route.url().replace(/^ws/, 'http');
  const url = socketIoAddressOf(address) ?? address;
  const { answers } = gate;
  const waiting: Message[] = [];
  let forward = (message: Message): unknown => waiting.push(message);
  const deliver = (message: Message): void => {
    tap.receive(url, Buffer.from(message));
    route.send(message);
  };
  route.onMessage((message) => {
    if (tap.allowsMessage(url, message)) forward(message);
  });
  if (answers?.isOffline) {
    forward = replay(address, answers, deliver);
    return;
  }
  const cookie = (await context.cookies(url)).map(({ name, value }) => `${name}=${value}`).join('; ');
  const origin = new URL(context.pages()[0]?.url() ?? 'about:blank').origin;
  const socket = await gate.openSocket(route.url(), route.protocols(), { origin, ...(cookie && { cookie }) });
  let turn: { request: HttpRequest; messages: Message[] } | undefined = answers && {
    request: asRequest(address),
    messages: [],
  };
  const endTurn = (next?: Message): void => {
    if (turn) answers?.keep(turn.request, asAnswer(address, turn.messages));
    turn = turn && next !== undefined ? { request: asRequest(address, next), messages: [] } : undefined;
  };
  const close = (): void => {
    endTurn();
    socket.close();
  };
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => {
    tap.lastActivity = performance.now();
    forward = (message) => {
      if (!isHeartbeat(message.toString())) endTurn(message);
      socket.send(message);
    };
    for (const message of waiting) forward(message);
  };
  socket.onmessage = ({ data }) => {
    const message = typeof data === 'string' ? data : Buffer.from(data);
    if (!tap.admits(Buffer.byteLength(message))) return close();
    turn?.messages.push(message);
    deliver(message);
  };
  socket.onclose = () => void route.close().catch(() => undefined);
  route.onClose(close);
  context.once('close', close);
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
