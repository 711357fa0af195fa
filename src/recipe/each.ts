import { UsageError } from '../model/errors.ts';

/** The values of a sweep: a column for each input. */
export type Each = Record<string, string[]>;

/** One row of them. */
export type Values = Record<string, string>;

/** The column of a sweep over whole addresses. */
export const URL_COLUMN = '_url';
export const MOST_ROWS = 1_000_000;

/** The distinct rows. */
export function valueRowsOf(each: Each): Values[] {
  const columns = Object.entries(each);
  const length = columns[0]?.[1].length ?? 0;
  if (length === 0 || columns.some(([, values]) => values.length !== length))
    throw new UsageError('Every input of "each" needs the same number of values, and at least one; correct them.');
  const rows = Array.from({ length }, (_, index) =>
    Object.fromEntries(columns.map(([name, values]) => [name, `${values[index]}`])),
  );
  return [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()];
}
