// What a page of HTML says about where its list ends.

import { uncoveredIn } from '../../extract/audit/coverage.ts';
import { emptyNoticeIn } from '../../extract/audit/empty-list.ts';
import { looksFull } from '../../extract/audit/list-end.ts';
import { type Breaks, breaksIn } from '../../extract/audit/surplus.ts';
import { type Control, isPressable } from '../../extract/controls/controls.ts';
import { isOfLaterSection } from '../../extract/controls/near.ts';
import { NUMBERS } from '../../extract/controls/page-numbers.ts';
import { findPagers, findWayBack, type Pager } from '../../extract/controls/pager.ts';
import { staysOnList } from '../../extract/controls/pager-links.ts';
import type { PartRow } from '../../extract/controls/part-rows.ts';
import { findPartRow } from '../../extract/controls/part-rows.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { foldAmong } from '../../extract/lists/calendar.ts';
import { findLists } from '../../extract/lists/find-lists.ts';
import { shownItems } from '../../extract/lists/list-xpath.ts';
import type { PageText, Piece } from '../../extract/page-text.ts';
import { SURROUNDINGS } from '../../extract/page-text.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import { type Doubt, doubt } from '../../model/evidence.ts';
import { entriesOf, type Json, objectFrom } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import type { Row } from '../../model/row.ts';
import { pairsIn, withoutPairs } from '../../model/urls.ts';
import { OF_THE_END } from '../../model/words/field-names.ts';
import { NOTHING_FOUND } from '../../model/words/vocabulary.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Parts, Recipe } from '../../recipe/schema.ts';
import type { FetchedPage } from '../position.ts';

/** Texts in a page's menus and footer. */
const LEAST_FRAME = 3;

/** HTML with no records is an empty page only if it says so, or comes later in the list and is blank or has its pager. */
export function isEmptyPage(text: PageText, isFirst: boolean, { parts }: Recipe): boolean {
  if (emptyNoticeIn(text) || (parts && isEmptyPart(text, parts))) return true;
  return (
    !isFirst &&
    (text.pieces.length === 0 || findWayBack(text, []) !== undefined || findPagers(text, []).some(({ sure }) => sure))
  );
}

/** What an empty page says that the page before it did not, other than that it has nothing. */
export function newNoticeIn(text: PageText, earlier: PageText): string | undefined {
  const wordsIn = (piece: Piece): string => piece.text.replace(/\d+/g, '');
  const known = new Set(earlier.pieces.map(wordsIn));
  const isNotice = (piece: Piece): boolean =>
    /\p{L}{2}/u.test(piece.text) &&
    !known.has(wordsIn(piece)) &&
    text.prominenceOf(piece.node) > SURROUNDINGS &&
    !piece.node.closest(isPressable);
  const frame = new Set(earlier.pieces.filter(({ node }) => earlier.prominenceOf(node) <= SURROUNDINGS).map(wordsIn));
  const hasLostFrame = frame.size >= LEAST_FRAME && !text.pieces.some((piece) => frame.has(wordsIn(piece)));
  const notices = text.pieces.filter(isNotice).map((piece) => piece.text);
  const isAboutEnd = notices.some((words) => NOTHING_FOUND.test(words) || OF_THE_END.test(words));
  if (isAboutEnd) return undefined;
  return notices[0] ? `"${notices[0].slice(0, 80)}"` : hasLostFrame ? "nothing, not even the site's menus" : undefined;
}

/** For rows that Dowser chose itself: what they leave out. */
export function uncoveredBy(
  { visible, neighbours, siblings, part, fields }: RecordsSpec,
  text: PageText,
  items: DomNode[],
): Doubt | undefined {
  const note = visible && foldAmong(text, items);
  if (note)
    return doubt('coverage', `a day of the calendar folds some events away, as "${note}"; scrape its list view`);
  if (!neighbours || siblings || fields?.note) return undefined;
  return uncoveredIn(text, items, part ? shownItems(part, text.dom) : []);
}

/** Rows that the user's own selector matches are all meant. */
export const breaksOf = (
  { visible, siblings, table }: RecordsSpec,
  text: PageText,
  items: DomNode[],
): Breaks | undefined => (visible && !siblings && table === undefined ? breaksIn(text, items) : undefined);

export function hasDisabledPager(text: PageText, items: DomNode[], known: string): boolean {
  return findPagers(text, items, { known }).some(({ sure, control }) => sure && control.disabled);
}

const leadsOnIn = ({ dom }: PageText, { url }: Control): boolean => url !== undefined && staysOnList(dom.url, url);

/** The name of a pager whose address, if it has one, says nothing, where the page looks full or numbers its pages. */
export function unusedPagerIn(text: PageText, items: DomNode[]): string | undefined {
  const isLive = ({ sure, control, form }: Pager): boolean =>
    sure && !control.disabled && !leadsOnIn(text, control) && (form === 'numbers' || looksFull(items.length));
  return items.length > 0 ? findPagers(text, items).find(isLive)?.name : undefined;
}

/** A pager that the page has now, and that the recipe does not follow. `count` is how many pages have been read. */
export function pagerLeftIn({ text, items }: ListView, count: number, isPaged: boolean): Doubt | undefined {
  // Learning has followed such a pager, and found that it leaves this list as it is.
  const isForeign = (control: Control): boolean => !isPaged && isOfLaterSection(text, items, control);
  const pagers = findPagers(text, items).filter(
    ({ sure, control }) => sure && !control.disabled && !isForeign(control),
  );
  const row = pagers.find(({ name, form }) => name === NUMBERS && form === 'numbers');
  const isOn = isPaged
    ? Number(/\d+/.exec(row?.control.label ?? '')?.[0]) > count
    : pagers.some(({ control }) => leadsOnIn(text, control));
  if (isOn) return doubt('more', 'the page shows that another follows, and Dowser cannot reach it');
  const unused = isPaged ? undefined : unusedPagerIn(text, items);
  return unused === undefined
    ? undefined
    : doubt('pager', `the page has a "${unused}" pager that the recipe does not use`);
}

/** Whether a page that has none of a recipe's rows shows other ones in their place. */
export function showsOtherList(text: PageText, row: PartRow): boolean {
  const labels = new Set(row.options.map(({ label }) => comparable(label)));
  const isOfRow = (item: DomNode): boolean => text.piecesIn(item).some((piece) => labels.has(piece.text));
  return findLists(text).some(({ items }) => !items.some(isOfRow) && items.every((item) => text.countIn(item) > 1));
}

export const showsRecords = (text: PageText): boolean =>
  !emptyNoticeIn(text) && findLists(text, 1).some(({ score }) => score > 0);

/** A part with no rows still has the controls for the others. */
function isEmptyPart(text: PageText, parts: Parts): boolean {
  const row = findPartRow(text, [], parts);
  return row !== undefined && !showsOtherList(text, row);
}

/** A row's links may carry the position of the page that it is on. That makes it no other row. */
export function withoutEchoes({ rows, payload }: FetchedPage, first: FetchedPage): Row[] {
  const opening = pairsIn(first.payload.response.url);
  const echoes = pairsIn(payload.response.url).filter((pair) => !opening.includes(pair));
  if (echoes.length === 0 || !payload.isHtml) return rows;
  return rows.map((row) => {
    const entries = entriesOf(row.whole).map(([name, value]): [string, Json] => [name, withoutPairs(value, echoes)]);
    return entries.every(([name, value]) => row.whole[name] === value) ? row : { ...row, whole: objectFrom(entries) };
  });
}
