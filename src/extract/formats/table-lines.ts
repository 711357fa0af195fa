// A table as a grid, as a browser lays it out.

import type { DomNode } from './dom.ts';

export interface Line {
  row: DomNode;
  /** For each column, the cell that covers it. */
  cells: (DomNode | undefined)[];
}

// As browsers bound it.
const WIDEST_SPAN = 1000;

export const spanOf = (text = ''): number => Math.max(Number.parseInt(text, 10) || 1, 1);

/** Puts one row's cells into every place that they cover, in its line and in those below. */
function placeCells(lines: Line[], index: number): void {
  const { row, cells } = lines[index] as Line;
  let column = 0;
  for (const cell of row.children.filter(({ nodeName }) => /^t[dh]$/.test(nodeName))) {
    while (cells[column]) column++;
    const { colspan, rowspan } = cell.attribs;
    const width = Math.min(spanOf(colspan), WIDEST_SPAN);
    const height = rowspan?.trim() === '0' ? lines.length : spanOf(rowspan);
    for (const line of lines.slice(index, index + height))
      for (let at = column; at < column + width; at++) line.cells[at] ??= cell;
    column += width;
  }
}

/** A table's own rows, with spanning cells repeated in each place that they cover. */
export function linesOf(table: DomNode): Line[] {
  const parts = table.children.filter(({ nodeName }) => /^t(?:head|body|foot)$/.test(nodeName));
  const rank = ({ nodeName }: DomNode): number => ['thead', 'tbody', 'tfoot'].indexOf(nodeName);
  return [table, ...parts.sort((a, b) => rank(a) - rank(b))].flatMap((part) => {
    const lines = part.children.filter(({ nodeName }) => nodeName === 'tr').map((row): Line => ({ row, cells: [] }));
    for (const index of lines.keys()) placeCells(lines, index);
    return lines;
  });
}
