import type { BrowserContext, WebSocketRoute } from 'playwright';
import { messageOf, RobotsError } from '../model/errors.ts';
import { getRequest } from '../model/observation.ts';
import { socketIoAddressOf } from '../network-sniffer/platforms/framing.ts';
import type { Gate } from '../politeness/gate.ts';
import type { Tap } from './tap.ts';

async function bridge(route: WebSocketRoute, context: BrowserContext, gate: Gate, tap: Tap): Promise<void> {
  const address = route.url().replace(/^ws/, 'http');
  const url = socketIoAddressOf(address) ?? address;
  const waiting: (string | Buffer)[] = [];
  let forward = (message: string | Buffer): unknown => waiting.push(message);
  route.onMessage((message) => {
    if (tap.allowsMessage(url, message)) forward(message);
  });
  const cookie = (await context.cookies(url)).map(({ name, value }) => `${name}=${value}`).join('; ');
  const origin = new URL(context.pages()[0]?.url() ?? 'about:blank').origin;
  const socket = await gate.openSocket(route.url(), route.protocols(), { origin, ...(cookie && { cookie }) });
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => {
    tap.lastActivity = performance.now();
    forward = (message) => socket.send(message);
    for (const message of waiting) socket.send(message);
  };
  socket.onmessage = ({ data }) => {
    const message = Buffer.from(data);
    if (!tap.admits(message.length)) return socket.close();
    tap.receive(url, message);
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
