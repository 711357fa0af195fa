import { STATUS_CODES } from 'node:http';
import type { FaultKind } from '../model/errors.ts';
import { DowserError } from '../model/errors.ts';
import { type HttpResponse, nameOf } from '../model/observation.ts';
import { TELLS_OF_KEY } from '../model/words/secret-names.ts';

export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

function isRefusalStatus(status: number): boolean {
  return [401, 403, 407, 419, 451].includes(status);
}

/** The milliseconds that a Retry-After header asks for, in seconds or as a date. */
export function retryAfter(headers: Record<string, string>): number {
  const value = headers['retry-after']?.trim() ?? '';
  if (/^\d+(?:\.\d+)?$/.test(value)) return Number(value) * 1000;
  // Measured against the server's own clock, which may differ from ours.
  const wait = Date.parse(value) - (Date.parse(headers.date ?? '') || Date.now());
  return Number.isNaN(wait) ? 0 : Math.max(wait, 0);
}

function advice({ status, headers }: HttpResponse): string {
  const wait = Math.ceil(retryAfter(headers) / 1000);
  if (wait) return `it asks for a wait of ${wait} s, so try later or raise --retry-for`;
  if (status === 429) return 'try later with a longer --delay';
  if (isRefusalStatus(status))
    return 'the site refuses this client, so ask its owner or pass a credential with --header';
  return status >= 500 ? 'try again later' : 'check the address in a browser';
}

function kindOfStatus(status: number): FaultKind {
  if (status === 429) return 'rate-limit';
  if (isRefusalStatus(status)) return 'refused';
  return isTransientStatus(status) ? 'outage' : 'other';
}

/** An answer that is no success, as an error for the user. */
export function statusError(method: string, response: HttpResponse): DowserError {
  const { status, headers, url } = response;
  const answer = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const wait = isTransientStatus(status) ? retryAfter(headers) : undefined;
  const message = `${nameOf({ method, url })} answered ${answer}; ${advice(response)}.`;
  const blamesKey = status === 400 && TELLS_OF_KEY.test(response.body.toString('utf8', 0, 2000));
  return new DowserError(message, { kind: kindOfStatus(status), status, wait, blamesKey });
}

export function isPermanentRedirect(status: number): boolean {
  return status === 301 || status === 308;
}

/** Where a response redirects to, if it does. */
export function redirectTarget({ status, headers, url }: HttpResponse): URL | undefined {
  const { location } = headers;
  const redirects = [301, 302, 303, 307, 308].includes(status) && location !== undefined;
  return redirects && URL.canParse(location, url) ? new URL(location, url) : undefined;
}
