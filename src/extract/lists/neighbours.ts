// Holds the elements that a selector matched against their neighbours, on whichever page they stand.

import { groupBy } from '../../model/groups.ts';
import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { isPressable } from '../controls/controls.ts';
import type { Dom } from '../formats/dom.ts';
import { type DomNode, ELEMENT, isHeading, readText, within } from '../formats/dom.ts';
import { standInsAfter } from '../items/notices.ts';
import { SURROUNDINGS, textOfPage } from '../page-text.ts';
import { headerOf, isHeaderRow, subtableOf } from '../selectors/html-table.ts';
import type { DomList } from './dom-list.ts';
import { inDocumentOrder, isBuiltLike, isInterloper, linkIn, outermost, shapeOf, textsIn } from './likeness.ts';
import { shownItems, xpathOfList } from './list-xpath.ts';
import { runsFrom } from './siblings.ts';
import { repliesIn } from './threads.ts';

/** Fewer records than this do not show what is usual among them. */
const LEAST_FELLOWS = 4;

const cellsOf = (row: DomNode): DomNode[] => row.children.filter(({ nodeName }) => /^t[dh]$/.test(nodeName));
const holdsDigit = (node: DomNode): boolean => textsIn(node).some(({ nodeValue }) => /\d/.test(nodeValue ?? ''));

/** Whether a row has a cell for each of some columns, and is no header, note or pager. */
export function isDataRow(row: DomNode): boolean {
  const cells = cellsOf(row);
  const filled = cells.filter((cell) => textsIn(cell).length > 0);
  if (row.nodeName !== 'tr' || filled.length < 2 || /^t(?:head|foot)$/.test(row.parentNode?.nodeName ?? ''))
    return false;
  // A row of totals may be all headings, but it holds numbers.
  if (cells.every(({ nodeName }) => nodeName === 'th'))
    return row.place > 1 && filled.filter(holdsDigit).length * 2 > filled.length;
  return cells.every(({ attribs }) => !(Number(attribs.colspan) > 2)) || filled.length > 2;
}

function looksLikePager(row: DomNode): boolean {
  const controls = within(row.dom, row).filter((node) => isPressable(node) && readText(row.dom, node).length <= 10);
  return controls.length > 1 && controls.length >= textsIn(row).length * 0.6;
}

/** The siblings of the items that are records too, though they have another class or lack some cells. */
function straysBeside(items: DomNode[]): DomNode[] {
  const own = new Set(items);
  const hasHeader = items[0]?.nodeName === 'tr' && headerOf(items[0]).length > 0;
  return [...new Set(items.map(({ parentNode }) => parentNode as DomNode))].flatMap(({ children }) => {
    const models = children.filter((child) => own.has(child));
    if (models.length === children.length) return [];
    const isStray = (node: DomNode): boolean =>
      models.slice(0, 3).some((model) => isBuiltLike(node, model) && textsIn(node).length > 1) ||
      (hasHeader && node.order > (models[0] as DomNode).order && isDataRow(node) && !looksLikePager(node));
    const subtables = new Set(models.map(subtableOf));
    const mayBelong = (node: DomNode): boolean =>
      !node.hidden && !isInterloper(node) && subtables.has(subtableOf(node));
    return children.filter((node) => !own.has(node) && mayBelong(node) && isStray(node));
  });
}

/** In preformatted text a record is a line, so several links on one line are its heading. */
function onLinesOfTheirOwn(items: DomNode[]): DomNode[] {
  const breaksLine = ({ nodeName, nodeValue }: DomNode): boolean =>
    /^[bh]r$/.test(nodeName) || nodeValue?.includes('\n') === true;
  const sharesLine = (one?: DomNode, next?: DomNode): boolean =>
    one !== undefined && next !== undefined && !one.dom.nodes.slice(one.end + 1, next.order).some(breaksLine);
  const alone = items.filter((item, at) => !sharesLine(items[at - 1], item) && !sharesLine(item, items[at + 1]));
  return alone.length * 2 > items.length ? alone : items;
}

/** A row that says one thing across a table of several columns is its title, a heading or its pager. */
function withoutBars(rows: DomNode[]): DomNode[] {
  const usual = rows[Math.floor(rows.length / 2)] as DomNode;
  const isBar = (row: DomNode): boolean => {
    if (row.children.length === 1) return true;
    const [only, ...others] = textsIn(row);
    const isBold = only?.closest((node) => isHeading(node) || /^(?:b|strong)$/.test(node.nodeName)) !== undefined;
    return (
      only !== undefined &&
      others.length === 0 &&
      !linkIn(row) &&
      (isBold || !row.classes.every((name) => usual.classes.includes(name) || STATE_CLASS.test(name)))
    );
  };
  const others = rows.filter((row) => !isBar(row));
  return others.filter(({ children }) => children.length > 2).length * 2 > rows.length ? others : rows;
}

/** Leaves out the rows of a legend or a summary, whose table has other columns than the largest one. */
function ofOneKindOfTable(rows: DomNode[]): DomNode[] {
  const tables = [...groupBy(rows, (row) => `${row.closest(({ nodeName }) => nodeName === 'table')?.order}`).values()];
  const [main = []] = tables.toSorted((a, b) => b.length - a.length);
  const widthOf = (some: DomNode[]): number => some[Math.floor(some.length / 2)]?.children.length ?? 0;
  const isOther = (some: DomNode[]): boolean =>
    headerOf(main[0] as DomNode).length > 0 &&
    headerOf(some[0] as DomNode).length === 0 &&
    widthOf(some) !== widthOf(main);
  return tables.length > 1 ? inDocumentOrder(tables.filter((some) => !isOther(some)).flat()) : rows;
}

/** Whether the first item is a title bar or a header: it lacks two things that every other one has. */
function isBoilerplate([first, ...others]: DomNode[], siblings: boolean | undefined): boolean {
  if (!first || others.length < LEAST_FELLOWS) return false;
  if (first.nodeName === 'tr' && isHeaderRow(first)) return !others.slice(0, LEAST_FELLOWS).some(isHeaderRow);
  const fellows = others.slice(0, 40);
  const tails = siblings ? runsFrom([first, ...fellows]) : [];
  const hasTail = (_: DomNode, at: number): boolean =>
    (tails[at] ?? []).slice(1).some((node) => textsIn(node).length > 0);
  const usualParts = [...shapeOf(fellows[0] as DomNode)].filter((path) =>
    fellows.every((one) => shapeOf(one).has(path)),
  );
  const traits: ((node: DomNode, at: number) => boolean)[] = [
    hasTail,
    holdsDigit,
    ({ classes, children }) =>
      !classes.some((name) => /head/i.test(name)) && !children.some(({ attribs }) => attribs.role === 'columnheader'),
    // With the link goes its element, which is no second sign.
    (node) => usualParts.every((path) => shapeOf(node).has(path)),
  ];
  return traits.filter((has) => !has(first, 0) && fellows.every((one, at) => has(one, at + 1))).length >= 2;
}

/** The records among and around some matches: with their like and their replies, and without a title bar. */
export function recordsAround(matches: DomNode[], siblings?: boolean): DomNode[] {
  const [first] = matches;
  if (first?.nodeType !== ELEMENT) return matches;
  const rows = !siblings && first.nodeName === 'tr' ? withoutBars(ofOneKindOfTable(matches)) : matches;
  const lines = first.parentNode?.nodeName === 'pre' ? onLinesOfTheirOwn(rows) : rows;
  const outer = outermost(lines);
  const all = siblings ? lines : inDocumentOrder([...lines, ...straysBeside(outer), ...repliesIn(outer)]);
  return isBoilerplate(all, siblings) ? all.slice(1) : all;
}

/** Leaves out look-alikes in a side column or under "You may also like", unless that is where the list is. */
export function inMainPart(all: DomNode[]): DomNode[] {
  const end = (all[0] && standInsAfter(all[0].dom)?.order) ?? Infinity;
  const nodes = all.filter(({ order }) => order < end);
  if (new Set(nodes.map(({ parentNode }) => parentNode)).size < 2) return nodes;
  const text = textOfPage((nodes[0] as DomNode).dom);
  const main = nodes.filter((node) => text.prominenceOf(node) > SURROUNDINGS);
  return main.length > 0 ? main : nodes;
}

/** How an XPath of Dowser's own is read. */
export interface ListSelector {
  xpath: string;
  siblings?: boolean;
  neighbours?: boolean;
}

export function shownRecords({ xpath, siblings, neighbours }: ListSelector, dom: Dom): DomNode[] {
  return neighbours ? recordsAround(shownItems(xpath, dom), siblings) : shownItems(xpath, dom);
}

/** Looking among the neighbours finds the odd records of later pages. It is left out where it would misread this one. */
export function takesNeighbours(xpath: string, { items, siblings }: DomList): boolean {
  const own = new Set(items);
  const matches = shownItems(xpath, (items[0] as DomNode).dom);
  const faultsOf = (found: DomNode[]): number =>
    own.size + found.reduce((faults, node) => faults + (own.has(node) ? -1 : Number(textsIn(node).length > 0)), 0);
  const around = recordsAround(matches, siblings);
  // A row that fills the columns under a table's header is a record, however odd it looks.
  const isHeaded = !siblings && items[0]?.nodeName === 'tr' && headerOf(items[0]).length > 0;
  if (isHeaded && around.filter((row) => own.has(row)).length === own.size) return true;
  return items[0]?.nodeType === ELEMENT && faultsOf(around) <= faultsOf(matches);
}

export function selectorOfList(list: DomList): ListSelector {
  const xpath = xpathOfList((list.items[0] as DomNode).dom, list.items);
  return { xpath, siblings: list.siblings, neighbours: takesNeighbours(xpath, list) };
}
