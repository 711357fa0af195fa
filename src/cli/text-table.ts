import { markdownHeader, markdownRow } from '../output/markdown-file.ts';
import { printable } from '../output/printable.ts';

/** Rows in aligned columns, a line each. The first row is the header. */
export function textTable(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(cell)));
  const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export const markdownTable = ([header = [], ...rows]: string[][]): string =>
  markdownHeader(header) + rows.map(markdownRow).join('');
