import { type JsonObject, objectFrom } from '../../model/json.ts';
import { distinctNames } from '../../model/names.ts';
import { type Dom, type DomNode, readText, within } from '../formats/dom.ts';
import { compileCss } from './css.ts';
import { markupLanguageOf } from './fields.ts';
import { compileXPath, selectNodes } from './xpath.ts';

export interface TableRow {
  row: DomNode;
  record: JsonObject;
}

interface Line {
  row: DomNode;
  /** For each column, the cell that covers it. */
  cells: (DomNode | undefined)[];
}

// As browsers bound it.
const WIDEST_SPAN = 1000;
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

const spanOf = (text = ''): number => Math.max(Number.parseInt(text, 10) || 1, 1);

/** Puts one row's cells into every place that they cover, in its line and in those below. */
function placeCells(lines: Line[], index: number): void {
  const { row, cells } = lines[index] as Line;
  let column = 0;
  for (const cell of row.children.filter(({ nodeName }) => /^t[dh]$/.test(nodeName))) {
    while (cells[column]) column++;
    const { colspan, rowspan } = cell.attribs;
    const [width, height] = [
      Math.min(spanOf(colspan), WIDEST_SPAN),
      rowspan?.trim() === '0' ? lines.length : spanOf(rowspan),
    ];
    for (const line of lines.slice(index, index + height))
      for (let at = column; at < column + width; at++) line.cells[at] ??= cell;
    column += width;
  }
}

/** A table's own rows, with spanning cells repeated in each place that they cover. */
function linesOf(table: DomNode): Line[] {
  const parts = table.children.filter(({ nodeName }) => /^t(?:head|body|foot)$/.test(nodeName));
  const rank = ({ nodeName }: DomNode): number => ['thead', 'tbody', 'tfoot'].indexOf(nodeName);
  return [table, ...parts.sort((a, b) => rank(a) - rank(b))].flatMap((part) => {
    const lines = part.children.filter(({ nodeName }) => nodeName === 'tr').map((row): Line => ({ row, cells: [] }));
    for (const index of lines.keys()) placeCells(lines, index);
    return lines;
  });
}

/** A table's data rows, by the names that its header gives. */
export function readTable(table: DomNode): TableRow[] {
  const texts = new Map<DomNode, string>();
  const textOf = (cell: DomNode | undefined): string => {
    if (cell && !texts.has(cell)) texts.set(cell, readText(table.dom, cell));
    return (cell && texts.get(cell)) ?? '';
  };
  const lines = linesOf(table).filter(({ cells }) => cells.some((cell) => textOf(cell) || cell?.children.length));
  const width = lines.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const isTitle = ({ cells }: Line): boolean => width > 1 && new Set(cells).size === 1;
  const isBold = (cell: DomNode): boolean =>
    cell.children.length === 1 &&
    /^(?:b|strong)$/.test(cell.children[0]?.nodeName ?? '') &&
    textOf(cell.children[0]) === textOf(cell);
  const isHeader = ({ row, cells }: Line, index: number): boolean =>
    row.parentNode?.nodeName === 'thead' ||
    (cells.some((cell, column) => column >= Math.min(1, width - 1) && textOf(cell) !== '') &&
      cells.every(
        (cell) =>
          !cell ||
          cell.nodeName === 'th' ||
          (textOf(cell) === '' && cell.children.length === 0) ||
          (index === 0 && isBold(cell)),
      ));
  const start = Math.max(
    0,
    lines.findIndex((line) => !isTitle(line)),
  );
  const firstData = lines
    .slice(start)
    .findIndex((line, index) => !isHeader(line, index) || (isTitle(line) && line.row.parentNode?.nodeName !== 'thead'));
  const headers = lines.slice(start, firstData < 0 ? undefined : start + firstData).filter((line) => !isTitle(line));
  const names = distinctNames(
    Array.from({ length: width }, (_, column) =>
      [...new Set(headers.map(({ cells }) => textOf(cells[column]).replace(/\s+/g, ' ')))].filter(Boolean).join(' '),
    ),
  );
  const spelt = ({ cells }: Line): string => cells.map(textOf).join('\0');
  const repeats = new Set(headers.map(spelt));
  return (firstData < 0 ? [] : lines.slice(start + firstData))
    .filter((line) => !repeats.has(spelt(line)))
    .map(({ row, cells }) => ({
      row,
      record: objectFrom(names.map((name, column) => [name, cells[column] ? textOf(cells[column]) : null])),
    }));
}
