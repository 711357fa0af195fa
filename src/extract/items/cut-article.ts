// An article that is cut into pages: the record of one holds only a part of its text.

import { type Doubt, doubt } from '../../model/evidence.ts';
import { flatEntries, type JsonObject } from '../../model/json.ts';
import { declaredNext } from '../controls/pager.ts';
import { isLaterPage } from '../controls/pager-links.ts';
import type { Dom } from '../formats/dom.ts';
import { textOfPage } from '../page-text.ts';
import { LEAST_TEXT } from './item-page.ts';
import { adviceOnComments } from './lists-beside.ts';
import { kindOf } from './page-kind.ts';

/** A record of the title and the date alone lacks nothing. */
const hasProse = (record: JsonObject): boolean =>
  'text' in record || flatEntries(record).some(([, value]) => typeof value === 'string' && value.length >= LEAST_TEXT);

/** Why the record of a page may lack the rest of its article. A page with comments declares their next page. */
export function signOfCutArticle(dom: Dom, record: JsonObject = {}): Doubt | undefined {
  const next = declaredNext(dom);
  if (!next || !isLaterPage(dom.url, next) || !hasProse(record)) return undefined;
  const text = textOfPage(dom);
  return kindOf(text) === 'article' && !adviceOnComments(text)
    ? doubt('more', `the article goes on at ${next}; give the address of each of its pages`)
    : undefined;
}
