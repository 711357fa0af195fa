// The headings of a list's columns: in a table, in a grid, or on each cell.

import { type DomNode, fold, within } from '../../formats/dom.ts';
import { headerOf } from '../../selectors/html-table.ts';
import { isControl, labelOfIcon, seenText } from '../../selectors/shown-values.ts';
import { isCell } from './roles.ts';

const COLUMN_KEYS = [
  'data-label',
  'data-th',
  'data-colname',
  'data-field',
  'col-id',
  'tabulator-field',
  'data-column-id',
];
const SORT_MARKS = /[\s▲▼△▽↑↓⇅↕▴▾⇵=:]+$|^[\s▲▼△▽↑↓⇅↕▴▾]+/gu;

function textOfHeading(cell: DomNode): string {
  const menus = within(cell.dom, cell).filter(({ nodeName }) => nodeName === 'select');
  const hasBox = within(cell.dom, cell).some((node) => isControl(node) && node.attribs.type === 'checkbox');
  return fold(seenText(cell, new Set(menus))) || (hasBox ? '' : (labelOfIcon(cell) ?? ''));
}

/** The heading of the table column that a cell stands in. */
export function columnName(cell: DomNode): string | undefined {
  const { dom } = cell;
  // A table with a fixed header keeps that in a table of its own, just before.
  const own = cell.closest((node) => node.nodeName === 'table');
  const table = own?.children.some(({ nodeName }) => nodeName === 'thead')
    ? own
    : (own?.parentNode?.closest((node) => within(dom, node).some(({ nodeName }) => nodeName === 'th')) ?? own);
  const row = cell.parentNode as DomNode;
  const widthOf = ({ attribs }: DomNode): number => Math.min(Number(attribs.colspan) || 1, 1000);
  const spread = (line: DomNode): DomNode[] => line.children.flatMap((one) => Array(widthOf(one)).fill(one));
  const headers = (table ? dom.nodes.slice(table.order, row.order) : []).filter(
    (node) =>
      node.nodeName === 'tr' &&
      !node.contains(row) &&
      (node.parentNode?.nodeName === 'thead' || node.children.every((one) => one.nodeName === 'th')) &&
      node.children.length > 1 &&
      seenText(node) !== '',
  );
  const header = headers.at(-1);
  const above = headers.at(-2);
  const isStacked =
    above?.parentNode === header?.parentNode &&
    above?.children.some(({ attribs }) => attribs.colspan || attribs.rowspan);
  const column = spread(row).indexOf(cell);
  const heading =
    header && !isStacked && spread(header).length === spread(row).length ? spread(header)[column] : undefined;
  return fold(heading ? textOfHeading(heading) : (headerOf(row)[column] ?? '')).replace(SORT_MARKS, '') || undefined;
}

/** A title bar that is not marked as a table's header. It stands just before them, with as many parts. */
function barAbove(item: DomNode): DomNode | undefined {
  const before = [item, item.parentNode, item.parentNode?.parentNode].flatMap(
    (node) => node?.parentNode?.children[node.place - 1] ?? [],
  );
  const isBar = (node: DomNode): boolean =>
    node.children.length === item.children.length &&
    node.children.length >= 3 &&
    node.children.every((part) => /^[^\d\n]{0,30}$/.test(seenText(part))) &&
    (node.children.some(({ attribs }) => attribs.role === 'columnheader') ||
      (node.nodeName === 'tr' &&
        node.place <= 1 &&
        node.children.filter((part) => seenText(part)).length > node.children.length / 2) ||
      /head(?!line)/i.test(
        `${node.attribs.class} ${node.parentNode?.children.length === 1 && node.parentNode.attribs.class}`,
      ));
  return before
    .slice(0, 1)
    .flatMap((node) => [node, ...within(node.dom, node)])
    .find(isBar);
}

/** The heading for a part of an item, if it is a cell. `first` is the first item of the list. */
export function headingOf(node: DomNode, item: DomNode, first: DomNode): string | undefined {
  const isOwn = node.parentNode === item;
  const bar = isOwn && item.children.length === first.children.length ? barAbove(first) : undefined;
  const heading = bar?.children[node.place];
  const drawn =
    (isOwn && isCell(node) && columnName(node)) || (heading && textOfHeading(heading).replace(SORT_MARKS, ''));
  return drawn || COLUMN_KEYS.map((name) => node.attribs[name]?.trim()).find(Boolean);
}
