import { DowserError } from '../model/errors.ts';
import { type HttpRequest, type HttpResponse, nameOf } from '../model/observation.ts';
import type { Cookies } from './cookies.ts';
import type { Gate } from './gate.ts';
import { Backoff, withRetries } from './retry.ts';
import { redirectTarget } from './status.ts';
import type { Receiver } from './transport.ts';

const MAX_REDIRECTS = 10;
const HARMLESS_HEADERS = [
  'accept',
  'accept-encoding',
  'accept-language',
  'cache-control',
  'content-type',
  'x-requested-with',
];

export interface SendOptions {
  cookies: Cookies;
  /** The body holds a secret, so a redirect may not carry it to another origin. */
  secretBody?: boolean;
  /** Fewer tries than the retry budget would allow, for a request that is only a guess. */
  mostRetries?: number;
  /** Where this is false, or gives false for its target, a redirect is itself the answer. */
  followRedirects?: boolean | ((url: string) => boolean);
  receive?: Receiver;
  /** The headers of an earlier answer from an address. A validator belongs to one address, so each hop has its own. */
  validatorsFor?(url: string, isFirst: boolean): Record<string, string> | undefined;
}

/** The request as it may be sent to another URL: any header could be a credential, so few cross to another origin. */
export function retargeted(request: HttpRequest, target: URL): HttpRequest {
  if (new URL(request.url).origin === target.origin) return { ...request, url: target.href };
  const headers = Object.entries(request.headers).filter(([name]) => HARMLESS_HEADERS.includes(name));
  return { ...request, url: target.href, headers: Object.fromEntries(headers) };
}

/** The headers that ask only for what has changed since an answer with these. */
function conditionsFor({ etag, 'last-modified': date }: Record<string, string> = {}): Record<string, string> {
  // With no word on caching, fetch adds "no-cache", to which Express never answers 304.
  const caching = { 'cache-control': 'max-age=0' };
  if (etag) return { 'if-none-match': etag, ...caching };
  return date ? { 'if-modified-since': date, ...caching } : {};
}

function redirected(request: HttpRequest, status: number, target: URL, { secretBody }: SendOptions): HttpRequest {
  const next = retargeted(request, target);
  const { referer = '' } = request.headers;
  if (!next.headers.referer && URL.canParse(referer) && (target.protocol === 'https:' || referer.startsWith('http:')))
    next.headers = { ...next.headers, referer: `${new URL(referer).origin}/` };
  if (status < 307) {
    const { 'content-type': _, ...headers } = next.headers;
    return { method: 'GET', url: next.url, headers };
  }
  if (!secretBody || new URL(request.url).origin === target.origin) return next;
  throw new DowserError(
    `${nameOf(request)} redirects to ${target.origin}, which may not be sent its credential; scrape the page again to learn the new address.`,
  );
}

async function follow(gate: Gate, first: HttpRequest, options: SendOptions): Promise<HttpResponse> {
  let request = first;
  const redirects: NonNullable<HttpResponse['redirects']> = [];
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const cookie = options.cookies.headerFor(request.url);
    const conditions = conditionsFor(options.validatorsFor?.(request.url, hop === 0));
    const headers = { ...request.headers, ...conditions, ...(cookie && { cookie }) };
    const response = await gate.send({ ...request, headers }, options.receive);
    gate.log.debug(`${nameOf(request)} answered ${response.status}, ${response.body.length} bytes`);
    options.cookies.keep(response);
    const target = redirectTarget(response);
    const { followRedirects: follows = true } = options;
    if (!target || !(typeof follows === 'function' ? follows(target.href) : follows)) return { ...response, redirects };
    redirects.push({ url: response.url, status: response.status });
    request = redirected(request, response.status, target, options);
  }
  throw new DowserError(`${nameOf(first)} redirects more than ${MAX_REDIRECTS} times; check the address in a browser.`);
}

/** The one HTTP client: every hop passes the gate, and passing faults are retried. */
export async function send(gate: Gate, request: HttpRequest, options: SendOptions): Promise<HttpResponse> {
  // A host whose robots.txt cannot be had has been retried enough.
  await gate.admit(new URL(request.url));
  return withRetries(new Backoff(gate, options.mostRetries), nameOf(request), () => follow(gate, request, options));
}
