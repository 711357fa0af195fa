// Reading and changing a request or an answer that the browser has paused.

import type { CDPSession } from 'playwright';
import { LARGEST_BODY, MIB } from '../model/limits.ts';
import type { HttpRequest } from '../model/observation.ts';

export interface Header {
  name: string;
  value: string;
}

export interface Paused {
  requestId: string;
  resourceType: string;
  frameId: string;
  request: { url: string; method: string; headers: Record<string, string>; postDataEntries?: { bytes?: string }[] };
  responseStatusCode?: number;
  responseStatusText?: string;
  responseErrorReason?: string;
  responseHeaders?: Header[];
}

export async function readBody(session: CDPSession, requestId: string): Promise<Buffer> {
  const { body, base64Encoded } = await session.send('Fetch.getResponseBody', { requestId });
  return Buffer.from(body, base64Encoded ? 'base64' : 'utf8');
}

/**
 * Takes a body from the browser in pieces, since a small one may unpack to more than a string can hold, which would end
 * the process. Undefined if it is too large.
 */
export async function takeBody(session: CDPSession, requestId: string): Promise<Buffer | undefined> {
  const { stream: handle } = await session.send('Fetch.takeResponseBodyAsStream', { requestId });
  const pieces: Buffer[] = [];
  try {
    for (let size = 0; size <= LARGEST_BODY; ) {
      const { data, base64Encoded, eof } = await session.send('IO.read', { handle, size: 4 * MIB });
      const piece = Buffer.from(data, base64Encoded ? 'base64' : 'utf8');
      pieces.push(piece);
      size += piece.length;
      if (eof) return Buffer.concat(pieces);
    }
    return undefined;
  } finally {
    await session.send('IO.close', { handle }).catch(() => undefined);
  }
}

export async function fulfil(
  session: CDPSession,
  requestId: string,
  responseCode: number,
  headers: Header[],
  body: Buffer,
): Promise<void> {
  await session.send('Fetch.fulfillRequest', {
    requestId,
    responseCode,
    responseHeaders: headers.filter(({ name }) => !/^(?:content-(?:length|encoding)|transfer-encoding)$/i.test(name)),
    body: body.toString('base64'),
  });
}

export function withCharset(headers: Header[], charset: string): Header[] {
  const isType = ({ name }: Header): boolean => name.toLowerCase() === 'content-type';
  const type = headers.find(isType)?.value.split(';')[0] ?? 'text/html';
  return [...headers.filter((one) => !isType(one)), { name: 'content-type', value: `${type}; charset=${charset}` }];
}

/** Speculation rules in a declared shadow root are out of the page watcher's reach, so they are spoilt beforehand. */
export function withoutHiddenRules(body: Buffer | undefined): Buffer | undefined {
  const markup = body?.toString('latin1') ?? '';
  if (!/shadowrootmode/i.test(markup)) return undefined;
  const spoilt = markup.replace(/(type\s*=\s*["']?\s*)speculationrules/gi, '$1text/plain');
  return spoilt === markup ? undefined : Buffer.from(spoilt, 'latin1');
}

export function requestFrom({ method, url, headers, postDataEntries }: Paused['request']): HttpRequest {
  const parts = postDataEntries?.map(({ bytes }) => Buffer.from(bytes ?? '', 'base64'));
  const named = Object.entries(headers).map(([name, value]) => ({ name, value }));
  return { method, url, headers: headersFrom(named), body: parts && Buffer.concat(parts).toString() };
}

export function headersFrom(list: Header[]): Record<string, string> {
  const headers = new Map<string, string>();
  for (const { name, value } of list) {
    const key = name.toLowerCase();
    const earlier = headers.get(key);
    headers.set(key, earlier === undefined ? value : `${earlier}${key === 'set-cookie' ? '\n' : ', '}${value}`);
  }
  return Object.fromEntries(headers);
}

export const headerList = (headers: Record<string, string>): Header[] =>
  Object.entries(headers).flatMap(([name, values]) => values.split('\n').map((value) => ({ name, value })));
