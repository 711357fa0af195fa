// What frameworks put around the messages and forms of a page.

import type { HttpRequest } from '../../model/observation.ts';

const HEARTBEAT = /^[\d\W]{0,4}$|^.{0,60}\b(?:ping|pong|heartbeat|keep-?alive)\b.{0,30}$|^\{"type":6\}/is;

/** Whether a message only keeps its socket open. Socket.IO sends a digit, and SignalR a type of 6. */
export const isHeartbeat = (message: string): boolean => HEARTBEAT.test(message);

/** A socket's message without the framing of Socket.IO or SignalR. */
export const unframed = ({ body = '', ...rest }: HttpRequest): HttpRequest => ({
  ...rest,
  body: body.replace(/^\d+(?=[[{])/, '').replaceAll('\x1e', ''),
});

/** WebForms puts what was pressed into two hidden fields. */
export const isPostbackField = (name: string): boolean => name.startsWith('__EVENT');

/**
 * For a request of Socket.IO, the address of its connection as a WebSocket that opens directly has it. A page begins by
 * polling and then changes over, so its first messages may come either way.
 */
export function socketIoAddressOf(url: string): string | undefined {
  if (!/[?&]EIO=\d/.test(url)) return undefined;
  const address = new URL(url);
  for (const name of ['sid', 't', 'b64']) address.searchParams.delete(name);
  address.searchParams.set('transport', 'websocket');
  return address.href;
}

/** The packets in a body of Socket.IO's polling. Older versions put its length before each. */
export function packetsIn(body: string): string[] {
  if (!/^\d+:/.test(body)) return body.split('\x1e');
  const packets: string[] = [];
  for (let rest = body, head = /^(\d+):/.exec(rest); head; head = /^(\d+):/.exec(rest)) {
    packets.push(rest.slice(head[0].length, head[0].length + Number(head[1])));
    rest = rest.slice(head[0].length + Number(head[1]));
  }
  return packets;
}
