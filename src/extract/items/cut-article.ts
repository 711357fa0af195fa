// An article that is cut into pages: the record of one holds only a part of its text.

import { type Doubt, doubt } from '../../model/evidence.ts';
import { asText, flatEntries, type JsonObject } from '../../model/json.ts';
import { sum } from '../../model/statistics.ts';
import { declaredNext } from '../controls/pager.ts';
import { isLaterPage } from '../controls/pager-links.ts';
import type { Dom } from '../formats/dom.ts';
import { textOfPage } from '../page-text.ts';
import { LEAST_TEXT } from './item-page.ts';
import { adviceOnComments } from './lists-beside.ts';
import { kindOf, saysArticle } from './page-kind.ts';
import { subjectOf } from './subject.ts';

/** A record of the title and the date alone lacks nothing. */
const hasProse = (record: JsonObject): boolean =>
  'text' in record || sum(flatEntries(record).map(([, value]) => asText(value).length)) >= LEAST_TEXT;

/** Why the record of a page may lack the rest of its article. A page with comments declares their next page. */
export function signOfCutArticle(dom: Dom, record: JsonObject = {}): Doubt | undefined {
  const next = declaredNext(dom);
  if (!next || !isLaterPage(dom.url, next) || !hasProse(record)) return undefined;
  const text = textOfPage(dom);
  const kind = kindOf(text);
  // Verse and short lines are no prose, so such an article has no kind.
  const isArticle = kind ? kind === 'article' : saysArticle(subjectOf(text));
  return isArticle && !adviceOnComments(text)
    ? doubt('more', `the article goes on at ${next}; give the address of each of its pages`)
    : undefined;
}
