import { asInteger, asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import type { Exchange, HttpRequest } from '../../model/observation.ts';
import type { Address, Difference } from '../../model/request-tree.ts';
import { changedLeaves, differences, labelOf, leavesOf, valueAt } from '../../model/request-tree.ts';
import { isSameSite } from '../../model/urls.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { TRACKER_PATH } from '../../model/words/request-names.ts';
import { looksOpaque } from '../../model/words/secret-names.ts';

/** How many leaves two requests differ in; Infinity if they do not go to the same server in the same way. */
export function distance(one: HttpRequest, other: HttpRequest): number {
  if (one.method !== other.method || new URL(one.url).origin !== new URL(other.url).origin) return Infinity;
  const changes = changedLeaves(differences({ ...one, headers: {} }, { ...other, headers: {} }));
  // A segment that is put in shifts all that follow it.
  const isSameDepth = new Set([one, other].map(({ url }) => new URL(url).pathname.split('/').length)).size === 1;
  const isOtherCall = ({ at, before, after }: (typeof changes)[number]): boolean =>
    labelOf(at) === 'operationName' ||
    (at.startsWith('path') &&
      isSameDepth &&
      before !== undefined &&
      after !== undefined &&
      !/\d/.test(asText(before) + asText(after)));
  return changes.reduce((sum, change) => sum + (isOtherCall(change) ? 10 : 1), 0);
}

/** Whether a request has every value of a pattern, in which `*` stands for any path segment. */
export function fitsPattern(request: HttpRequest, pattern: HttpRequest): boolean {
  const isRoot = ({ url }: HttpRequest): boolean => new URL(url).pathname === '/';
  if (distance(request, pattern) === Infinity || (isRoot(pattern) && !isRoot(request))) return false;
  return leavesOf({ ...pattern, headers: {} }).every(({ at, value }) => {
    const actual = valueAt(request, at);
    return asText(value) === '*' || (actual !== undefined && asText(actual) === asText(value));
  });
}

/** Whether a call could be the one that brings a page's data, rather than its statistics. */
export function couldCarryData({ request, kind, background }: Exchange, pageUrl: string): boolean {
  if (kind === 'script' || background) return false;
  const url = new URL(request.url);
  const page = new URL(pageUrl);
  if (leavesOf({ ...request, headers: {} }).some(({ at }) => isPagingName(labelOf(at))))
    return !/\/collect\b/.test(url.pathname);
  return (
    (isSameSite(url, page) || /\bapi\b|graphql|search/.test(url.hostname + url.pathname)) &&
    !TRACKER_PATH.test(url.pathname)
  );
}

const isCount = (at: Address, values: string[]): boolean =>
  values.every((value) => /^\d{1,5}$|^1\d{12}$/.test(value)) && !/\bids?\b|ref|code|year/.test(wordsOf(labelOf(at)));

/** Whether two requests ask for pages of one list: what differs is a counter, a cursor or noise, and no filter. */
export function isPageOf(one: HttpRequest, other: HttpRequest): boolean {
  return changedLeaves(differences({ ...one, headers: {} }, { ...other, headers: {} })).every(
    ({ at, before, after }) => {
      const values = [before, after]
        .filter((value) => value !== undefined && value !== null && value !== '')
        .map((value) => asText(value ?? ''));
      return isPagingName(labelOf(at)) || isCount(at, values) || values.every(looksOpaque);
    },
  );
}

/** Whether a later request counts on from an earlier one, and otherwise only gains or loses values. A new filter would start the count again. */
export function countsOn(earlier: HttpRequest, later: HttpRequest): boolean {
  const changes = changedLeaves(differences({ ...earlier, headers: {} }, { ...later, headers: {} })).filter(
    ({ before, after }) => before !== undefined && after !== undefined,
  );
  const isStep = ({ at, before, after }: Difference): boolean =>
    (asInteger(after) ?? -1) > (asInteger(before) ?? Infinity) &&
    isCount(
      at,
      [before, after].map((value) => asText(value ?? '')),
    );
  return changes.length > 0 && changes.every(isStep);
}
