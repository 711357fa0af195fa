// What a page of HTML says about where its list ends.

import { uncoveredIn } from '../../extract/audit/coverage.ts';
import { emptyNoticeIn } from '../../extract/audit/empty-list.ts';
import { isPressable } from '../../extract/controls/controls.ts';
import { findPagers, findWayBack } from '../../extract/controls/pager.ts';
import type { PartRow } from '../../extract/controls/part-rows.ts';
import { findPartRow } from '../../extract/controls/part-rows.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { findLists } from '../../extract/lists/find-lists.ts';
import { shownItems } from '../../extract/lists/list-xpath.ts';
import type { PageText, Piece } from '../../extract/page-text.ts';
import { SURROUNDINGS } from '../../extract/page-text.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import type { Doubt } from '../../model/evidence.ts';
import { entriesOf, type Json, objectFrom } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import type { Row } from '../../model/row.ts';
import { OF_THE_END } from '../../model/words/field-names.ts';
import { NOTHING_FOUND } from '../../model/words/vocabulary.ts';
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
  { neighbours, siblings, part, fields }: RecordsSpec,
  text: PageText,
  items: DomNode[],
): Doubt | undefined {
  if (!neighbours || siblings || fields?.note) return undefined;
  return uncoveredIn(text, items, part ? shownItems(part, text.dom) : []);
}

export function hasDisabledPager(text: PageText, items: DomNode[], known: string): boolean {
  return findPagers(text, items, { known }).some(({ sure, control }) => sure && control.disabled);
}

/** Whether a page that has none of a recipe's rows shows other ones in their place. */
export function showsOtherList(text: PageText, row: PartRow): boolean {
  const labels = new Set(row.options.map(({ label }) => comparable(label)));
  const isOfRow = (item: DomNode): boolean => text.piecesIn(item).some((piece) => labels.has(piece.text));
  return findLists(text).some(({ items }) => !items.some(isOfRow) && items.every((item) => text.countIn(item) > 1));
}

/** A part with no rows still has the controls for the others. */
function isEmptyPart(text: PageText, parts: Parts): boolean {
  const row = findPartRow(text, [], parts);
  return row !== undefined && !showsOtherList(text, row);
}

/** A row's links may carry the position of the page that it is on. That makes it no other row. */
export function withoutEchoes({ rows, payload }: FetchedPage, first: FetchedPage): Row[] {
  const pairsOf = (address: string): string[] => /\?([^#]*)/.exec(address)?.[1]?.split('&') ?? [];
  const echoes = pairsOf(payload.response.url).filter((pair) => !pairsOf(first.payload.response.url).includes(pair));
  const plain = (value: Json): Json => {
    if (typeof value !== 'string' || !pairsOf(value).some((pair) => echoes.includes(pair))) return value;
    const others = pairsOf(value).filter((pair) => !echoes.includes(pair));
    return value.replace(/\?[^#]*/, () => (others.length > 0 ? `?${others.join('&')}` : ''));
  };
  if (echoes.length === 0 || !payload.isHtml) return rows;
  return rows.map((row) => {
    const entries = entriesOf(row.whole);
    return entries.every(([, value]) => plain(value) === value)
      ? row
      : { ...row, whole: objectFrom(entries.map(([name, value]) => [name, plain(value)])) };
  });
}
