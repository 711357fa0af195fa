// The header of a table that a person may have edited.

import { entriesOf, type JsonObject, objectFrom } from '../model/json.ts';

const filledIn = (row: unknown[]): number => row.filter((cell) => `${cell ?? ''}`.trim() !== '').length;

/** Which of a table's first rows is its header. A title or a note above it fills few cells. */
export function headerIndexIn(rows: unknown[][]): number {
  const most = Math.max(...rows.map(filledIn));
  return Math.max(
    rows.findIndex((row) => filledIn(row) > most / 2),
    0,
  );
}

/** A name for each column, also for one whose heading is missing or stands twice. */
export function namerFor(header: string[]): (index: number) => string {
  // Which recipe a row is from must be known whatever has become of the heading.
  const names = header.map((name, index) =>
    header.indexOf(name) < index ? undefined : name.replace(/^\s*_recipe\s*$/i, '_recipe'),
  );
  return (index) => names[index] ?? `${header[index] || 'column'}_${index + 1}`;
}

/** For each of a file's names, the own name that differs from it at most in letter case and in spaces round it. */
export function ownSpelling(theirs: Iterable<string>, own: string[]): (name: string) => string {
  const folded = (name: string): string => name.trim().toLowerCase();
  const present = new Set(theirs);
  const missing = new Map(own.filter((name) => !present.has(name)).map((name) => [folded(name), name]));
  const spellings = new Map<string, string>();
  for (const name of present) {
    const spelling = own.includes(name) ? undefined : missing.get(folded(name));
    if (spelling !== undefined && missing.delete(folded(name))) spellings.set(name, spelling);
  }
  return (name) => spellings.get(name) ?? name;
}

/** A table's row with its names so spelt. */
export function withSpelling(row: JsonObject, spelling: (name: string) => string): JsonObject {
  const isRespelt = Object.keys(row).some((name) => spelling(name) !== name);
  return isRespelt ? objectFrom(entriesOf(row).map(([name, cell]) => [spelling(name), cell])) : row;
}
