import type { Tab } from '../browser/tab.ts';
import type { Objection } from '../browser/tap.ts';
import type { Pager } from '../extract/pager.ts';
import { type DowserError, RefusedError, TransientError } from '../model/errors.ts';
import { asInteger } from '../model/json.ts';
import { isPagingName, wordsOf } from '../model/names.ts';
import { type Exchange, nameOf, wasAnswered } from '../model/observation.ts';
import { labelOf, leavesOf } from '../model/request-tree.ts';
import { couldCarryData, distance } from '../network-sniffer/kinship.ts';
import { isTransientStatus, retryAfter, statusError } from '../politeness/status.ts';
import type { Shown } from './shown.ts';

const HARMFUL_PATH =
  /\b(?:cart|basket|checkout|purchase|buy|(?:un)?subscribe|newsletter|delete|remove|log ?out|sign ?(?:up|out)|consent)\b/;
const NO_PAGER = 'The control turned out to be no pager, so Dowser stopped';

/** Stops what a control sends if it turns out to do something other than page. */
function guard(tab: Tab, { sure }: Pager, shown: Shown): Objection {
  const familiar = new Set(tab.exchanges.filter(wasAnswered).map(({ request }) => nameOf(request)));
  return (request) => {
    const isGet = request.method === 'GET';
    if ((sure && isGet) || familiar.has(nameOf(request))) return undefined;
    const pages = leavesOf({ ...request, headers: {} }).some(
      ({ at, value }) => isPagingName(labelOf(at)) || asInteger(value) === 2 || asInteger(value) === shown.items.length,
    );
    const isHarmful = HARMFUL_PATH.test(wordsOf(new URL(request.url).pathname)) || !(sure || isGet || pages);
    return isHarmful ? `${NO_PAGER} ${nameOf(request)}.` : undefined;
  };
}

export async function pressPager(tab: Tab, pager: Pager, shown: Shown): Promise<void> {
  const {
    node: { handle = '' },
    option,
  } = pager.control;
  const objection = guard(tab, pager, shown);
  await (option === undefined ? tab.press(handle, objection) : tab.choose(handle, option, objection));
}

export function scrollPast(tab: Tab, { items }: Shown, toEnd: boolean): Promise<void> {
  return tab.scroll(items.at(-1)?.handle, toEnd ? 'end' : 'step');
}

/** Something that kept a page from getting its data. */
export interface Obstacle {
  error: DowserError;
  /** Trying again may get past it, after this many milliseconds at the least. */
  passesAfter?: number;
}

/** The first of these calls that could have carried data and was stopped or failed, unless the page made it good. */
export function obstacleIn(exchanges: Exchange[], pageUrl: string): Obstacle | undefined {
  const obstacles = exchanges.flatMap((exchange, index): Obstacle[] => {
    const { refusal, failure, response, request } = exchange;
    const isMadeGood = exchanges
      .slice(index + 1)
      .some(
        (later) =>
          wasAnswered(later) && distance(later.request, request) < 4 && nameOf(later.request) === nameOf(request),
      );
    if (!couldCarryData(exchange, pageUrl) || isMadeGood || refusal?.startsWith(NO_PAGER)) return [];
    if (refusal) return [{ error: new RefusedError(refusal) }];
    if (failure) return [{ error: new TransientError(failure), passesAfter: 0 }];
    if (!response || response.status < 400) return [];
    const error: DowserError = statusError(request.method, response);
    return [{ error, ...(isTransientStatus(response.status) && { passesAfter: retryAfter(response.headers) }) }];
  });
  return obstacles.find(({ error }) => error instanceof RefusedError) ?? obstacles[0];
}
