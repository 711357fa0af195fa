// What it means that a page sends its visitor to another kind of page.

import { linksIn } from '../../extract/controls/links.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { noticeOf } from '../../extract/items/item-page.ts';
import { isSignInAddress, wallError, wallIn } from '../../extract/items/walls.ts';
import { findLists } from '../../extract/lists/find-lists.ts';
import { textOfPage } from '../../extract/page-text.ts';
import { DowserError } from '../../model/errors.ts';
import { wordsOf } from '../../model/names.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { getRequest, nameOf } from '../../model/observation.ts';
import { keysOf } from '../../model/request-tree.ts';
import { formOf, isAbove, isSibling, partsOf } from '../../model/urls.ts';
import { isPermanentRedirect } from '../../politeness/status.ts';

const folderOf = (url: string): string => url.split('/', 4).join('/').split('?')[0] as string;

/** Why a page shows nothing of the site: it blocks robots, asks for a password, or reports an outage. */
export function faultOfStandIn(name: string, dom: Dom): DowserError | undefined {
  const wall = wallIn(dom);
  if (wall) return wallError(`${name} shows`, wall);
  const isDown = noticeOf(textOfPage(dom)) === 'outage';
  return isDown
    ? new DowserError(`${name} shows an error or a maintenance notice; try again later.`, { kind: 'outage' })
    : undefined;
}

/** Whether a page's main list leads to pages like the one asked for, as a category or a search does. */
function listsItsLike(dom: Dom, asked: string): boolean {
  const [list] = findLists(textOfPage(dom), 1);
  const isLike = (link: string): boolean => formOf(link) === formOf(asked) && folderOf(link) === folderOf(asked);
  return list !== undefined && linksIn(dom, list.items).filter(isLike).length >= 2;
}

/**
 * The kind is `gone` only on evidence that the page is gone: where it leads says so or is a listing, or the move is for good.
 * A waiting room in any language is none of these.
 */
export function faultOfRedirect(asked: string, landing: HttpResponse): DowserError {
  const name = `${nameOf(getRequest(asked))} redirects to ${landing.url}`;
  const { dom, isHtml } = Payload.of(landing);
  const standIn = isHtml ? faultOfStandIn(`${name}, which`, dom) : undefined;
  if (standIn) return standIn;
  if (isSignInAddress(landing.url)) return wallError(`${name},`, 'sign-in');
  const isGone =
    isAbove(landing.url, asked) ||
    (isSibling(landing.url, asked) && folderOf(landing.url) === folderOf(asked)) ||
    (landing.redirects?.length && landing.redirects.every(({ status }) => isPermanentRedirect(status))) ||
    (isHtml && (noticeOf(textOfPage(dom)) === 'gone' || listsItsLike(dom, asked)));
  return isGone
    ? new DowserError(`${name}.`, { kind: 'gone' })
    : new DowserError(`${name}, which does not show that it is gone; try again later.`);
}

/** Whether a redirect keeps the id or name that the address ends with. */
export function keepsLastPart(landed: string, asked: string): boolean {
  const last = [...partsOf(asked).values()].findLast(Boolean) ?? '';
  const mark = last.match(/\d{3,}/g)?.at(-1) ?? last;
  // A waiting room keeps the whole address in a parameter, to send its visitor back.
  const own = [...partsOf(landed)].filter(([at]) => keysOf(at).length <= 2 || at.startsWith('hash'));
  return own.some(([, part]) => part === mark || wordsOf(part).split(' ').includes(mark));
}
