import { DowserError } from '../../model/errors.ts';
import { getRequest, type HttpResponse, succeeded } from '../../model/observation.ts';
import { canonicalUrl } from '../../model/urls.ts';
import type { Cookies } from '../../politeness/cookies.ts';
import { send } from '../../politeness/http-client.ts';
import { redirectTarget, statusError } from '../../politeness/status.ts';
import type { Context } from '../context.ts';
import { sendIfChanged } from '../sources/remembered.ts';
import { PAGE_RETRIES } from './template-reader.ts';

/** A page redirects to an address that is not to be followed from here. */
export class MovedError extends DowserError {
  override name = 'MovedError';
  readonly target: string;

  constructor(target: string, status: number) {
    super(`It redirects to ${target}.`, { status });
    this.target = target;
  }
}

/** Fetches one of many pages. Throws a fault of the kind `gone` for 404 and 410. */
export async function getPage(
  url: string,
  { gate, pages }: Context,
  cookies: Cookies,
  mayFollow: (url: string) => boolean = () => true,
): Promise<HttpResponse> {
  // A redirect to another spelling of the same page, as one that sets a cookie may be, is always followed.
  const followRedirects = (target: string): boolean =>
    canonicalUrl(target) === canonicalUrl(url.split('#')[0] as string) || mayFollow(target);
  const options = { cookies, mostRetries: PAGE_RETRIES, followRedirects };
  const response = await sendIfChanged(pages, getRequest(url.split('#')[0] as string), (request) =>
    send(gate, request, options),
  );
  if (succeeded(response)) return response;
  const target = redirectTarget(response);
  if (target) throw new MovedError(target.href, response.status);
  const error = statusError('GET', response);
  throw [404, 410].includes(response.status)
    ? new DowserError(error.message, { kind: 'gone', status: response.status })
    : error;
}
