import type { HttpRequest } from '../../model/observation.ts';

// What the client sets itself, what belongs to one connection or cache, and what only traces a request.
const NOT_REPLAYED =
  /^(?::|sec-|if-|proxy-|x-datadog-|x-b3-|x-amzn-trace|(?:host|connection|content-length|transfer-encoding|accept-encoding|cookie|user-agent|upgrade-insecure-requests|priority|pragma|cache-control|traceparent|tracestate|sentry-trace|baggage|newrelic)$)/;

/** A browser's request as the HTTP client can send it again. `own` are the user's headers, which the gate adds. */
export function replayable(request: HttpRequest, pageUrl: string, own: string[]): HttpRequest {
  const headers = Object.entries(request.headers).filter(
    ([name, value]) => !NOT_REPLAYED.test(name) && !own.includes(name) && !(name === 'accept' && value === '*/*'),
  );
  const page = new URL(pageUrl);
  const steady = headers.map(([name, value]) => {
    // The page's own address changes as it pages, and its query may hold a secret.
    const isOwnPage = name === 'referer' && value.startsWith(`${page.origin}/`) && value !== `${page.origin}/`;
    return [name, isOwnPage ? page.origin + page.pathname : name === 'referer' ? value.split('?')[0] : value];
  });
  const url = request.url.split('#')[0] as string;
  return {
    method: request.method,
    url,
    headers: Object.fromEntries(steady),
    ...(request.body !== undefined && { body: request.body }),
  };
}
