// One list in several boxes, such as a table under each month's heading.

import { comparable } from '../../model/names.ts';
import { PINNED_ROWS } from '../../model/words/field-names.ts';
import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { ASIDE_HEADING, STAND_INS } from '../../model/words/vocabulary.ts';
import { type DomNode, isHeading, readText } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { headerOf, isHeaderRow } from '../selectors/html-table.ts';
import { textOfItem } from './dom-list.ts';
import { isBuiltLike, isInterloper, overlap } from './likeness.ts';
import { isDataRow } from './neighbours.ts';
import { panelOf } from './panels.ts';

const MOST_LEVELS = 6;
const HEADING_REACH = 12;

/** The heading that a box stands under, if one is near. */
function headingOf(text: PageText, box: DomNode): DomNode | undefined {
  return text
    .piecesBefore(box, HEADING_REACH)
    .map(({ node }) => node.closest(isHeading))
    .findLast(Boolean);
}

function isSetApart(heading: DomNode | undefined): boolean {
  const words = heading && heading.nodeName !== 'h1' ? comparable(readText(heading.dom, heading)) : '';
  return ASIDE_HEADING.test(words) || STAND_INS.test(words) || PINNED_ROWS.test(words);
}

/** Whether two boxes are wrapped alike, up to the element that holds both. */
function areWrappedAlike(one: DomNode, other: DomNode): boolean {
  const lasting = ({ classes }: DomNode): Set<string> =>
    new Set(classes.filter((name) => !STATE_CLASS.test(name) && !/hidden|collapse|\d$/.test(name)));
  let [mine, theirs]: (DomNode | null)[] = [one, other];
  for (let level = 0; level < MOST_LEVELS && mine && theirs && mine !== theirs; level++) {
    if (mine.nodeName !== theirs.nodeName || overlap(lasting(mine), lasting(theirs)) < 0.5) return false;
    [mine, theirs] = [mine.parentNode, theirs.parentNode];
  }
  return mine === theirs;
}

function rowsLike(text: PageText, model: DomNode, box: DomNode): DomNode[] {
  const home = model.parentNode as DomNode;
  const rows = box.children.filter((child) => child.nodeName === model.nodeName && text.countIn(child) > 0);
  const [first] = rows;
  if (!first) return [];
  const header = model.nodeName === 'tr' ? headerOf(model).join() : '';
  // Tables with the same columns are one, wherever they stand.
  if (header) return headerOf(first).join() === header ? rows.filter((row) => isDataRow(row) && !isHeaderRow(row)) : [];
  const [mine, theirs] = [home, box].map((one) => headingOf(text, one));
  const areHeadedAlike = panelOf(home)
    ? panelOf(box) !== undefined
    : mine !== theirs && mine?.nodeName === theirs?.nodeName;
  const isAlike = (row: DomNode): boolean => isBuiltLike(row, model) && row.classes[0] === model.classes[0];
  return areHeadedAlike && areWrappedAlike(home, box) && rows.some(isAlike)
    ? rows.filter((row) => !isInterloper(row))
    : [];
}

/** The rows of the other boxes that continue a list. A box that repeats its records only features them. */
export function rowsOfOtherSections(text: PageText, items: DomNode[]): DomNode[] {
  const model = items[Math.floor(items.length / 2)] as DomNode;
  const homes = new Set(items.map(({ parentNode }) => parentNode));
  const home = model.parentNode as DomNode;
  if (isSetApart(headingOf(text, home))) return [];
  const known = new Set(items.map((item) => textOfItem(text, item)));
  return text.dom.nodes
    .filter((box) => box.nodeName === home.nodeName && !box.hidden && !homes.has(box))
    .filter((box) => text.prominenceOf(box) >= text.prominenceOf(home) && !box.contains(home))
    .flatMap((box) => {
      const rows = rowsLike(text, model, box);
      if (rows.length === 0 || items.some((item) => item.contains(box)) || isSetApart(headingOf(text, box))) return [];
      const repeated = rows.filter((row) => known.has(textOfItem(text, row)));
      return repeated.length * 2 > rows.length && (!panelOf(box) || repeated.length === rows.length) ? [] : rows;
    });
}
