import type { Json } from '../../model/json.ts';
import { type JsonObject, objectFrom } from '../../model/json.ts';
import { distinctNames } from '../../model/names.ts';
import { remembered } from '../../model/remembered.ts';
import { type Dom, type DomNode, isShownText, readText, within } from '../formats/dom.ts';
import { type Line, linesOf } from '../formats/table-lines.ts';
import { compileCss } from './css.ts';
import { markupLanguageOf } from './fields.ts';
import { cellLink } from './shown-values.ts';
import { compileXPath, selectNodes } from './xpath.ts';

export interface TableRow {
  row: DomNode;
  record: JsonObject;
}

const MOST_ABOVE = 5;
const isTable = ({ nodeName }: DomNode): boolean => nodeName === 'table';

/** Finds tables by XPath, CSS or their place from 1. An element that is no table stands for the tables in it. */
export function compileTableSelector(written: string | number): (dom: Dom) => DomNode[] {
  const [, prefix, source = ''] = /^(?:(xpath|css):)?(.*)$/s.exec(`${written}`.trim()) ?? [];
  if (/^\d+$/.test(source)) return ({ nodes }) => nodes.filter(isTable).slice(Number(source) - 1, Number(source));
  const select = (prefix ?? markupLanguageOf(source)) === 'css' ? compileCss(source) : compileXPath(source);
  return (dom) => {
    const found = selectNodes(select, dom.root).flatMap((node) =>
      isTable(node) ? [node] : within(dom, node).filter(isTable),
    );
    // A table within a cell is that cell's text, unless it is the only one asked for.
    const all = new Set(found);
    return [...all].filter((table) => !table.parentNode?.closest((node) => all.has(node)));
  };
}

function isBold(cell: DomNode): boolean {
  const texts = within(cell.dom, cell).filter(isShownText);
  const isStress = (node: DomNode): boolean => node.order > cell.order && /^(?:b|strong)$/.test(node.nodeName);
  return texts.length > 0 && texts.every((text) => text.closest(isStress));
}

const isBlankCell = (cell: DomNode): boolean => cell.children.length === 0 && readText(cell.dom, cell) === '';

/** Whether a row is written as a header is: in `th` cells, or in bold. */
export function isHeaderRow(row: DomNode): boolean {
  const cells = row.children.filter((cell) => !isBlankCell(cell));
  return cells.length > 1 && cells.every((cell) => cell.nodeName === 'th' || isBold(cell));
}

interface Layout {
  /** The columns' names, as the header gives them. */
  names: string[];
  /** The lines below the header, but for repeats of it. */
  body: Line[];
  textOf(cell: DomNode | undefined): string;
}

function layOut(table: DomNode): Layout {
  const texts = new Map<DomNode, string>();
  const textOf = (cell: DomNode | undefined): string => {
    if (cell && !texts.has(cell)) texts.set(cell, readText(table.dom, cell));
    return (cell && texts.get(cell)) ?? '';
  };
  const lines = linesOf(table).filter(({ cells }) => cells.some((cell) => cell?.children.length || textOf(cell)));
  const width = lines.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const isTitle = ({ cells }: Line): boolean => width > 1 && new Set(cells).size === 1;
  const isHeader = ({ row, cells }: Line, index: number): boolean =>
    row.parentNode?.nodeName === 'thead' ||
    (cells.some((cell, column) => column >= Math.min(1, width - 1) && textOf(cell) !== '') &&
      cells.every(
        (cell) =>
          !cell ||
          cell.nodeName === 'th' ||
          isBlankCell(cell) ||
          (index === 0 && isBold(cell) && (width < 3 || isHeaderRow(row))),
      ));
  const start = Math.max(
    0,
    lines.findIndex((line) => !isTitle(line)),
  );
  const firstData = lines
    .slice(start)
    .findIndex((line, index) => !isHeader(line, index) || (isTitle(line) && line.row.parentNode?.nodeName !== 'thead'));
  const headers = lines.slice(start, firstData < 0 ? undefined : start + firstData).filter((line) => !isTitle(line));
  const names = Array.from({ length: width }, (_, column) =>
    [...new Set(headers.map(({ cells }) => textOf(cells[column]).replace(/\s+/g, ' ')))].filter(Boolean).join(' '),
  );
  const repeats = (line: Line): boolean =>
    headers.some(
      ({ cells }) =>
        cells.length === line.cells.length && cells.every((cell, at) => textOf(cell) === textOf(line.cells[at])),
    );
  return {
    names,
    textOf,
    body: (firstData < 0 ? [] : lines.slice(start + firstData)).filter((line) => !repeats(line)),
  };
}

const layoutOf = remembered(layOut);

/** One `table` may hold several, each under a header. One that renames a single column only heads a group of rows. */
function findLaterHeaders(table: DomNode): { row: DomNode; names: string[] }[] {
  const { names: first, body, textOf } = layoutOf(table);
  let above = first;
  return (first.some(Boolean) ? body : []).flatMap(({ row, cells }, at) => {
    if (!body[at + 1] || row.children.some(({ nodeName }) => nodeName !== 'th')) return [];
    const names = cells.map((cell) => textOf(cell).replace(/\s+/g, ' '));
    const renamed = names.filter(
      (name, column) => name && name !== above[column] && cells[column] !== cells[column - 1],
    );
    const lost = above.slice(names.length).filter(Boolean);
    // A row of subtotals is written as a header is.
    const areNames = new Set(names).size > 1 && !names.some((name) => /^\P{L}*\d/u.test(name));
    if (!areNames || renamed.length + lost.length < 2) return [];
    above = names;
    return { row, names };
  });
}

const laterHeadersOf = remembered(findLaterHeaders);

const splitTablesOf = remembered(
  ({ nodes }: Dom) => new Set(nodes.filter((node) => isTable(node) && laterHeadersOf(node).length > 0)),
);

/** Where a `table` holds several: the header of the one that a row or a part of it is in. */
export function subtableOf(node: DomNode): string | undefined {
  const tables = splitTablesOf(node.dom);
  const isOfSplit = (row: DomNode): boolean => row.nodeName === 'tr' && tables.has(row.closest(isTable) as DomNode);
  const row = tables.size > 0 && node.closest(isOfSplit);
  return row ? headerOf(row).join() : undefined;
}

/** The names of the columns of the table that a row stands in; none if it has no header. */
export function headerOf(row: DomNode): string[] {
  const table = row.closest(isTable);
  if (!table) return [];
  const { names } = laterHeadersOf(table).findLast((header) => header.row.order <= row.order) ?? layoutOf(table);
  return names.some(Boolean) ? names.slice(0, names.findLastIndex(Boolean) + 1) : [];
}

/** Whether a row stands above the data of its table, as the header and a title over it do. */
export function isAboveData(row: DomNode): boolean {
  const table = row.nodeName === 'tr' && row.closest(isTable);
  if (!table) return false;
  const isFirst =
    row.place < MOST_ABOVE && headerOf(row).length > 1 && row.order < (layoutOf(table).body[0]?.row.order ?? 0);
  return isFirst || laterHeadersOf(table).some((header) => header.row === row);
}

/** A table's data rows, by the names that its header gives. */
export function readTable(table: DomNode): TableRow[] {
  const { names, body, textOf } = layoutOf(table);
  const distinct = distinctNames(names);
  return body.map(({ row, cells }) => ({
    row,
    record: objectFrom(distinct.map((name, column) => [name, cells[column] ? textOf(cells[column]) : null])),
  }));
}

/** The rows that a person would call a table's records, with the links in their cells. */
export function readRecordsOfTable(table: DomNode): TableRow[] {
  const { names, body: all, textOf } = layoutOf(table);
  const body = all.filter(
    ({ row, cells }) => !row.hidden && row.parentNode?.nodeName !== 'tfoot' && new Set(cells).size > 1,
  );
  const linkOf = (cell: DomNode | undefined): string | undefined => cell && cellLink(cell);
  const columns = distinctNames(names)
    .map((name, at) => ({ name, at, hasLinks: body.some(({ cells }) => linkOf(cells[at])) }))
    .filter(({ at }) => names[at] || body.some(({ cells }) => cells[at]));
  return body.map(({ row, cells }) => ({
    row,
    record: objectFrom(
      columns.flatMap(({ name, at, hasLinks }): [string, Json][] => [
        [name, cells[at] ? textOf(cells[at]) : null],
        ...(hasLinks ? [[`${name} url`, linkOf(cells[at]) ?? null] as [string, Json]] : []),
      ]),
    ),
  }));
}
