import * as z from 'zod';
import { DowserError } from '../../model/errors.ts';
import { isObject, type Json, stringifyJson } from '../../model/json.ts';
import type { Exchange, HttpRequest, HttpResponse } from '../../model/observation.ts';

const headers = z.array(z.object({ name: z.string(), value: z.coerce.string() })).catch([]);
const entry = z.object({
  startedDateTime: z.string().catch(''),
  time: z.number().min(0).catch(0),
  _resourceType: z.string().catch(''),
  _refusal: z.string().optional().catch(undefined),
  _robotsRule: z.string().optional().catch(undefined),
  request: z.object({
    method: z.string().catch('GET'),
    url: z.url(),
    headers,
    postData: z
      .object({ mimeType: z.string().catch(''), text: z.string().catch(''), params: headers })
      .optional()
      .catch(undefined),
  }),
  response: z.object({
    status: z.number(),
    headers,
    content: z
      .object({
        mimeType: z.string().catch(''),
        text: z.string().catch(''),
        size: z.number().catch(0),
        encoding: z.string().optional().catch(undefined),
      })
      .catch({ mimeType: '', text: '', size: 0 }),
  }),
});

export function isHar(data: Json | undefined): data is { log: { entries: Json[] } } {
  return (
    isObject(data) &&
    isObject(data.log) &&
    Array.isArray(data.log.entries) &&
    ('version' in data.log || 'creator' in data.log)
  );
}

type Entry = z.infer<typeof entry>;

// A call that starts this long after the last is taken to answer something new that the person did.
const ACTION_GAP = 300;
/** Firefox keeps no more of a body than this. */
const FIREFOX_CUT = 2 ** 20;

function named(list: z.infer<typeof headers>): Record<string, string> {
  const all = new Map<string, string>();
  for (const { name, value } of list) {
    const key = name.toLowerCase();
    const earlier = all.get(name.toLowerCase());
    const joint = key === 'set-cookie' ? '\n' : key === 'cookie' ? '; ' : ', ';
    all.set(key, earlier === undefined ? value : earlier + joint + value);
  }
  return Object.fromEntries(all);
}

function requestOf({ method, url, headers: sent, postData }: Entry['request']): HttpRequest {
  const form = new URLSearchParams(postData?.params.map(({ name, value }) => [name, value])).toString();
  const type = postData?.mimeType ? { 'content-type': postData.mimeType } : undefined;
  return {
    method,
    url: url.replace(/^ws/, 'http'),
    headers: { ...type, ...named(sent) },
    body: postData?.text || form || undefined,
  };
}

/** `size` is of the bytes as they were sent, and UTF-8 is at least half as long as any other encoding. */
function isCut(text: string, { length }: Buffer, size: number): boolean {
  const isShort = size > length * 2 + 2 || (size >= FIREFOX_CUT && size > length + 3);
  return length > 0 && (isShort || [text.length, length].includes(FIREFOX_CUT));
}

function exchangeOf({ request, response, _resourceType: type, _refusal: refusal, ...rest }: Entry): Exchange {
  const { mimeType, text, size, encoding } = response.content;
  const sent = named(response.headers);
  const declared = sent['content-type'] ?? mimeType;
  const body = Buffer.from(text, encoding === 'base64' ? 'base64' : 'utf8');
  // Text in a HAR has been decoded already, whatever charset the server named.
  const contentType = encoding === 'base64' ? declared : `${declared.split(';')[0]}; charset=utf-8`;
  const isPage =
    type === 'document' ||
    (declared.includes('html') && /^\W*<(?:!doctype|html|!--)/i.test(body.toString('latin1', 0, 200)));
  const isAsset =
    /^(?:script|stylesheet|image|font|media|manifest)$/.test(type) ||
    (!/^(?:xhr|fetch)$/.test(type) && /script|css|image|font|video|audio|wasm/.test(declared));
  const answer: HttpResponse = {
    url: request.url,
    // A browser records a 304 with the body from its cache.
    status: response.status === 304 && body.length > 0 ? 200 : response.status,
    headers: { ...sent, 'content-type': contentType },
    body,
    ...(isCut(text, body, size) && { isUnfinished: true }),
  };
  const startedAt = Date.parse(rest.startedDateTime);
  return {
    request: requestOf(request),
    ...(response.status > 0
      ? { response: answer }
      : refusal
        ? { refusal, robotsRule: rest._robotsRule }
        : { failure: 'It got no answer.' }),
    kind: isPage && declared.includes('html') ? 'document' : isAsset ? 'script' : 'data',
    action: 0,
    background: false,
    ...(!Number.isNaN(startedAt) && { timing: { startedAt, duration: rest.time } }),
  };
}

/** The web traffic that a HAR file recorded. */
export function exchangesIn({ log }: { log: { entries: Json[] } }): Exchange[] {
  const entries = log.entries.flatMap((raw) => entry.safeParse(raw).data ?? []);
  const exchanges = entries.filter(({ request }) => /^(?:http|ws)s?:/.test(request.url)).map(exchangeOf);
  for (const [index, exchange] of exchanges.entries()) {
    const { timing, action = 0 } = exchanges[index - 1] ?? {};
    const gap = (exchange.timing?.startedAt ?? Infinity) - (timing?.startedAt ?? 0);
    exchange.action = action + Number(gap > ACTION_GAP);
  }
  if (exchanges.length === 0)
    throw new DowserError('The HAR file holds no requests; reload the page while you record.');
  if (exchanges.some(({ response }) => response?.body.length)) return exchanges;
  throw new DowserError(
    stringifyJson(log.entries).includes('"_file":')
      ? 'The HAR file keeps its response bodies in other files; record it again with Playwright\'s content set to "embed".'
      : 'The HAR file holds no response bodies; save it again with its content.',
  );
}

const page = z.object({
  title: z.string().optional(),
  _renderedHtml: z.string().optional(),
  _mainList: z.object({ entry: z.int(), path: z.string().optional() }).optional(),
});

/** A HAR file's first page. Dowser's own files also hold the page as it was rendered, and where its list was found. */
export type HarPage = z.infer<typeof page>;

export function pageIn({ log }: { log: object }): HarPage {
  return z.object({ pages: z.array(page) }).safeParse(log).data?.pages[0] ?? {};
}
