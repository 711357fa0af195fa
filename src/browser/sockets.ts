import type { BrowserContext, WebSocketRoute } from 'playwright';
import { messageOf } from '../model/errors.ts';
import type { Gate } from '../politeness/gate.ts';

async function bridge(route: WebSocketRoute, context: BrowserContext, gate: Gate): Promise<void> {
  const waiting: (string | Buffer)[] = [];
  let forward = (message: string | Buffer): unknown => waiting.push(message);
  route.onMessage((message) => forward(message));
  const cookies = await context.cookies(route.url().replace(/^ws/, 'http'));
  const cookie = cookies.map(({ name, value }) => `${name}=${value}`).join('; ');
  const origin = new URL(context.pages()[0]?.url() ?? 'about:blank').origin;
  const socket = await gate.openSocket(route.url(), route.protocols(), { origin, ...(cookie && { cookie }) });
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => {
    forward = (message) => socket.send(message);
    for (const message of waiting) socket.send(message);
  };
  socket.onmessage = ({ data }) => route.send(typeof data === 'string' ? data : Buffer.from(data));
  socket.onclose = () => void route.close().catch(() => undefined);
  route.onClose(() => socket.close());
  context.once('close', () => socket.close());
}

/** Opens the page's WebSockets from here, through the gate. Those of workers stay shut. */
export async function bridgeSockets(context: BrowserContext, gate: Gate): Promise<void> {
  await context.routeWebSocket(/./, (route) =>
    bridge(route, context, gate).catch((error: unknown) => {
      gate.log.debug(`Socket not opened: ${messageOf(error)}`);
      return route.close().catch(() => undefined);
    }),
  );
}
