import { asMarkdown, printable } from '../output/printable.ts';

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

export function markdownTable([header = [], ...rows]: string[][]): string {
  const lineOf = (cells: string[]): string => `| ${cells.join(' | ')} |\n`;
  return [header, header.map(() => '---'), ...rows.map((row) => row.map(asMarkdown))].map(lineOf).join('');
}
