// What a link's address shows about where it leads in a list.

import { asInteger, asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { getRequest } from '../../model/observation.ts';
import type { Difference } from '../../model/request-tree.ts';
import { changedLeaves, differences, labelOf } from '../../model/request-tree.ts';
import { isSameSite } from '../../model/urls.ts';
import { isPageName, isPagingName, isPositionParameter, OFFSET_NAME } from '../../model/words/position-names.ts';
import { looksOpaque, tokenIn } from '../../model/words/secret-names.ts';

const PAGE_IN_PATH = /(?:^|[/_-])(?:page|seite|pagina|p)[/_-]?(\d+)(?=\/|\.\w+$|$)/g;

function pageInPath(pathname: string, other: string): RegExpExecArray | undefined {
  const theirs = `${URL.parse(other)?.pathname}/`;
  const isOwn = ({ index, 0: text }: RegExpExecArray): boolean =>
    !theirs.startsWith(`${pathname.slice(0, index) + text}/`);
  return [...pathname.matchAll(PAGE_IN_PATH)].find(isOwn);
}

/** A site may name itself by a sister host, as `www` and `http` links do. */
export const isOnSite = (from: string, to: string): boolean =>
  /^https?:/.test(to) &&
  URL.canParse(to) &&
  (to.startsWith(`${new URL(from).origin}/`) || isSameSite(new URL(from), new URL(to)));

function changesTo(from: string, to: string): Difference[] {
  const { origin, pathname, search, hash } = new URL(to);
  const own = new URL(from).origin;
  return changedLeaves(differences(getRequest(from), getRequest(origin === own ? to : own + pathname + search + hash)));
}

/** The page number or offset that an address names as such. A number in the path that `other` has too is an id: `/p/717`. */
export function positionIn(url: string, other = ''): number | undefined {
  const { pathname, searchParams } = new URL(URL.canParse(url) ? url : 'about:');
  const named = [...searchParams].find(
    ([name, value]) =>
      /^\d+$/.test(value) &&
      (isPageName(wordsOf(name)) || OFFSET_NAME.test(wordsOf(name))) &&
      name !== 'p' &&
      name !== 'from',
  );
  const digits = named?.[1] ?? pageInPath(pathname, other)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** Whether a link changes nothing but a position, and that to the following page's. */
export function isStepOn(from: string, to: string, size: number): boolean {
  const here = positionIn(from, to);
  const there = positionIn(to, from) ?? 0;
  const isNext =
    here === undefined
      ? there === 2 || (size > 2 && [size, size + 1].includes(there))
      : [1, size].includes(there - here);
  return isNext && changesTo(from, to).filter(({ at }) => !at.startsWith('path')).length <= 1;
}

/** The same, where the rest of its path is the page's own too. */
export function onlyTurnsPage(from: string, to: string | undefined, size: number): boolean {
  if (to === undefined || !URL.canParse(from) || !isOnSite(from, to) || positionIn(to, from) === undefined)
    return false;
  const restOf = (url: string, other: string): string => {
    const { pathname } = new URL(url);
    return pathname.replace(pageInPath(pathname, other)?.[0] ?? '', '').replace(/\/$/, '');
  };
  return restOf(from, to) === restOf(to, from) && isStepOn(from, to, size);
}

/** Whether a link stays with the list that the page shows: the same address, but for a number or a few parameters. */
export function staysOnList(from: string, to: string): boolean {
  if (!isOnSite(from, to)) return false;
  const stem = (url: string): string => {
    const { pathname, hash } = new URL(url);
    const route = pathname + (/^#!?\//.test(hash) ? hash.split('?')[0] : '');
    return route
      .replace(/(?:\/?index)?(?:[/_-]?\p{L}{1,8})?[/_,-]?\d+(?=\/?$|\.\w+$)/u, '')
      .replace(/\/?(?:index)?(?:\.\w+)?$/, '');
  };
  const here = stem(from);
  const there = stem(to);
  const numbered = /\d/.test(new URL(to).pathname + new URL(to).hash);
  const isNested = numbered && (here.startsWith(there) || there.startsWith(here));
  return (here === there || isNested) && changesTo(from, to).length > 0;
}

/** Whether a link's address alone shows that it leads one page on: by a number, or by a cursor. */
export function leadsOn(from: string, to: string, size: number): boolean {
  return changesTo(from, to).some(({ at, before, after }) => {
    const old = asInteger(before);
    const now = asInteger(Number(/\d+/.exec(asText(after ?? ''))?.[0]));
    const isNumberOn =
      now !== undefined && (old === undefined ? [1, 2, size, size + 1].includes(now) : [1, size].includes(now - old));
    return (
      isNumberOn ||
      (at.startsWith('query') &&
        (isPagingName(labelOf(at)) || looksOpaque(asText(after ?? ''))) &&
        asInteger(after) === undefined &&
        after !== undefined)
    );
  });
}

/** Whether a link can be followed with no browser: a one-time token is harmless only beside a page's number or cursor. */
export function isPlainPageLink(url: string): boolean {
  return (
    !URL.canParse(url) ||
    !tokenIn(url) ||
    [...new URL(url).searchParams].some(isPositionParameter) ||
    /\/page\/\d/.test(url)
  );
}

/** Whether a link leads to a numbered page of the same address, and not to another post or chapter. */
export const isLaterPage = (from: string, to: string): boolean =>
  staysOnList(from, to) && (positionIn(to, from) ?? 0) > (positionIn(from, to) ?? 1);
