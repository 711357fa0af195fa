import { unescape as percentDecode } from 'node:querystring';

export interface HttpRequest {
  method: string;
  url: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string;
}

export interface HttpResponse {
  /** Where the answer came from, after redirects. */
  url: string;
  status: number;
  /** Names are in lower case; several Set-Cookie values are joined by line feeds. */
  headers: Record<string, string>;
  /** As sent, but decompressed. */
  body: Buffer;
  /** The user's encoding, and the one for a page that declares none. */
  encoding?: { given?: string; usual?: string };
  /** The hops that led here. */
  redirects?: { url: string; status: number }[];
  /** A stream that was still bringing news when Dowser stopped listening, or a recorded body that was cut. */
  isUnfinished?: boolean;
}

/** One request of a page, and what came of it. */
export interface Exchange {
  request: HttpRequest;
  kind: 'document' | 'data' | 'script' | 'socket';
  /** When it was sent, by the calendar's clock, and how long its answer took; both in milliseconds. */
  timing?: { startedAt: number; duration: number };
  /** The number of the action (navigation, press, scroll) that came before it. */
  action: number;
  /** The page makes this call again and again by itself. */
  background: boolean;
  /** A later one of the user's steps made the same call again. */
  isSuperseded?: boolean;
  response?: HttpResponse;
  /** The domains and paths of the browser's cookies, which a Cookie header leaves out. */
  cookieScopes?: CookieScope[];
  /** Why the gate did not let it out. */
  refusal?: string;
  /** The line of robots.txt that was the reason. */
  robotsRule?: string;
  /** It was refused for want of evidence that it only reads. Most such requests are no part of the list. */
  isWithheld?: boolean;
  /** Why it got no answer. */
  failure?: string;
}

export interface CookieScope {
  name: string;
  /** With a leading dot, it covers subdomains. */
  domain: string;
  path: string;
}

export type Answered = Exchange & { response: HttpResponse };

/** The rendered DOM as HTML, with open shadow roots and frames written in place. */
export interface Snapshot {
  url: string;
  html: string;
}

/** A rectangle on a page, in pixels from its top left corner. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The attribute in which a snapshot notes an element's handle, then what only a browser can see of it. */
export const LAYOUT_ATTRIBUTE = 'data-dowser';

export function getRequest(url: string): HttpRequest {
  return { method: 'GET', url, headers: {} };
}

/** Some servers give an app's page only to a request that names HTML. */
export function askingForHtml(request: HttpRequest): HttpRequest {
  return { ...request, headers: { accept: 'text/html,*/*;q=0.8', ...request.headers } };
}

export function succeeded(response: Pick<HttpResponse, 'status'>): boolean {
  return response.status >= 200 && response.status < 300;
}

export function wasAnswered(exchange: Exchange): exchange is Answered {
  return exchange.response !== undefined && succeeded(exchange.response);
}

/** A request as messages name it: without its query, where secrets may be. */
export function nameOf({ method, url }: Pick<HttpRequest, 'method' | 'url'>): string {
  const { protocol, host, pathname } = new URL(url);
  return `${method} ${protocol}//${host}${pathname}`;
}

const OPERATION_MARKS = [
  /\boperationName"?\s*[:=]\s*"?(\w+)(?<!null)\b/,
  /\bquery"?\s*[:=]\s*"?(?:\s|\\n)*(?:query|mutation|subscription)\s+(\w+)\s*[({@]/,
  /\bquery"?\s*[:=]\s*"?(?:\s|\\n)*(?:query\s*(?:\([^)]*\))?\s*)?\{(?:\s|\\n)*(\w+)/,
  /"sha256Hash"\s*:\s*"(\w{8})/,
];

/** The GraphQL operation that a request runs: its name, else its first field, else the start of its hash. */
export function operationOf({ url, body }: HttpRequest): string | undefined {
  const text = body || percentDecode(new URL(url).search.replaceAll('+', ' '));
  return OPERATION_MARKS.map((mark) => mark.exec(text)?.[1]).find(Boolean);
}

/** Which call a request is, whatever its arguments. */
export function callOf(request: HttpRequest): string {
  return `${nameOf(request)} ${operationOf(request) ?? ''}`;
}
