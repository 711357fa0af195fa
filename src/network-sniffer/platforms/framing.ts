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
