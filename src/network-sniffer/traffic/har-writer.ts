import { STATUS_CODES } from 'node:http';
import type { Exchange } from '../../model/observation.ts';
import { VERSION } from '../../model/version.ts';
import type { HarPage } from './har.ts';

const RESOURCE_TYPES = { document: 'document', data: 'fetch', script: 'script', socket: 'websocket' };
const UNKNOWN_SIZES = { httpVersion: '', cookies: [], headersSize: -1, bodySize: -1 };

function pairsOf(headers: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(headers).flatMap(([name, values]) => values.split('\n').map((value) => ({ name, value })));
}

function entryOf({ request, response, kind, timing, refusal, robotsRule, failure }: Exchange): object {
  const { status = 0, headers = {}, body = Buffer.alloc(0) } = response ?? {};
  const mimeType = request.headers['content-type'] ?? '';
  return {
    pageref: 'page_1',
    startedDateTime: new Date(timing?.startedAt ?? 0).toISOString(),
    time: timing?.duration ?? 0,
    request: {
      ...UNKNOWN_SIZES,
      method: request.method,
      // A browser leaves some characters in a query that no URI may hold.
      url: request.url.replace(/(?<=\/\/.*\/.*)[[\]{}|^`\\]/g, encodeURIComponent),
      headers: pairsOf(request.headers),
      queryString: [...new URL(request.url).searchParams].map(([name, value]) => ({ name, value })),
      ...(request.body !== undefined && { postData: { mimeType, text: request.body } }),
    },
    response: {
      ...UNKNOWN_SIZES,
      status,
      statusText: STATUS_CODES[status] ?? '',
      headers: pairsOf(headers),
      content: { size: body.length, mimeType: headers['content-type'] ?? 'x-unknown', text: body.toString() },
      redirectURL: headers.location ?? '',
    },
    cache: {},
    timings: { send: 0, wait: timing?.duration ?? 0, receive: 0 },
    comment: refusal ?? failure,
    _resourceType: RESOURCE_TYPES[kind],
    _refusal: refusal,
    _robotsRule: robotsRule,
  };
}

/** Traffic that has been redacted, as HAR 1.2. */
export function formatHar(exchanges: Exchange[], page: HarPage): string {
  const startedDateTime = new Date(exchanges[0]?.timing?.startedAt ?? 0).toISOString();
  const log = {
    version: '1.2',
    creator: { name: 'dowser', version: VERSION },
    pages: [{ id: 'page_1', startedDateTime, pageTimings: {}, ...page }],
    entries: exchanges.map(entryOf),
  };
  return `${JSON.stringify({ log }, null, 2)}\n`;
}
