// What a page of HTML says about where its list ends.

import { findPagers, findWayBack } from '../../extract/controls/pager.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { statesLaterPages } from '../../extract/lists/stated-total.ts';
import type { PageText } from '../../extract/page-text.ts';
import { NOTHING_FOUND } from '../../model/words/vocabulary.ts';

/** HTML with no records is an empty page only if it says so, or comes later in the list and is blank or has its pager. */
export function isEmptyPage(text: PageText, isFirst: boolean): boolean {
  if (text.says(NOTHING_FOUND)) return true;
  return (
    !isFirst &&
    (text.pieces.length === 0 || findWayBack(text, []) !== undefined || findPagers(text, []).some(({ sure }) => sure))
  );
}

export function promisesAnotherPage(text: PageText, items: DomNode[]): boolean {
  return (
    statesLaterPages(text) ||
    findPagers(text, items).some(({ sure, control }) => sure && control.url && !control.disabled)
  );
}

export function hasDisabledPager(text: PageText, items: DomNode[], known: string): boolean {
  return findPagers(text, items, { known }).some(({ sure, control }) => sure && control.disabled);
}
