import type { Clock } from '../model/clock.ts';
import { DowserError, isFault } from '../model/errors.ts';
import { type HttpResponse, succeeded } from '../model/observation.ts';
import { RobotsRules } from './robots-rules.ts';
import { redirectTarget, retryAfter } from './status.ts';
import type { TransferLimits } from './transport.ts';

const LIMITS = { truncateAt: 2 ** 20, timeout: 10_000 };
const MAX_REDIRECTS = 10;
const RETRY_WAITS = [300, 1000];
const LONGEST_RETRY_AFTER = 10_000;

type Get = (url: URL, limits: TransferLimits) => Promise<HttpResponse>;

async function follow(origin: string, get: Get): Promise<HttpResponse> {
  let response = await get(new URL('/robots.txt', origin), LIMITS);
  for (let hop = 0; hop < MAX_REDIRECTS; hop++) {
    const target = redirectTarget(response);
    if (!target) break;
    response = await get(target, LIMITS);
  }
  return response;
}

/** Gets an origin's rules as RFC 9309 says. Throws where the RFC allows nothing to be fetched. */
export async function fetchRobots(origin: string, get: Get, clock: Clock, signal: AbortSignal): Promise<RobotsRules> {
  for (let attempt = 0; ; attempt++) {
    let wait = RETRY_WAITS[attempt];
    try {
      const response = await follow(origin, get);
      const wasRedirected = new URL(response.url).origin !== origin;
      if (succeeded(response)) return new RobotsRules(response.body.toString(), wasRedirected);
      if (response.status < 500 && response.status !== 429) return new RobotsRules('', wasRedirected);
      const asked = retryAfter(response.headers);
      if (wait === undefined || asked > LONGEST_RETRY_AFTER) {
        throw new DowserError(
          `${origin}/robots.txt answered ${response.status}, so nothing there may be fetched; try again later.`,
          { kind: 'refused' },
        );
      }
      wait = Math.max(wait, asked);
    } catch (error) {
      if (!isFault(error, 'outage') || wait === undefined) throw error;
    }
    await clock.sleep(wait, signal);
  }
}
