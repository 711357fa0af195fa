// A table's columns as a person arranges them, and the options that say the same. It runs in the browser too.

import { escapedForRegExp, escapedName } from '../model/names.ts';

export interface ChosenColumn {
  /** Stays as it is, whatever else changes. */
  id: string;
  name: string;
  /** What `--columns` says for it after the equals sign. */
  source: string;
  isWritten: boolean;
  type?: string;
  /** As it was typed: comparisons such as `>3 <10`, and then a text or a `/pattern/`. */
  filter?: string;
  isDownloaded?: boolean;
}

export type ColumnEdit = Partial<Omit<ChosenColumn, 'source'>> & { id: string; move?: -1 | 1 };

export interface ColumnOptions {
  columns?: string[];
  types?: Record<string, string>;
  keep?: Record<string, string>;
  download?: string[];
}

export function edited<T extends ChosenColumn>(columns: T[], { move, ...edit }: ColumnEdit): T[] {
  const all = columns.map((one) =>
    one.id === edit.id ? { ...one, ...edit, name: edit.name?.trim() || one.name } : one,
  );
  const written = all.filter(({ isWritten }) => isWritten);
  const at = written.findIndex(({ id }) => id === edit.id);
  const [own, other] = [written[at], move && written[at + move]];
  return own && other ? all.map((one) => (one === own ? other : one === other ? own : one)) : all;
}

/** Why no run could write these columns. */
export function faultIn(columns: ChosenColumn[]): string | undefined {
  const written = columns.filter(({ isWritten }) => isWritten);
  const twice = written.find(({ name }, index) => written.findIndex((other) => other.name === name) < index);
  // --keep would read any other name as a part of its pattern.
  const odd = written.find(({ name, filter }) => filter && !/^[\p{L}\p{N}_][\p{L}\p{N}_. -]*$/u.test(name));
  if (twice) return `Two columns are named "${twice.name}"; rename one.`;
  if (odd) return `To filter by "${odd.name}", first give it a name of letters and digits.`;
  return columns.length > 0 && written.length === 0 ? 'A table needs a column; keep at least one.' : undefined;
}

function conditionsOf({ name, filter = '' }: ChosenColumn): [key: string, value: string][] {
  const comparisons = [...filter.matchAll(/\s*([<>]=?|[=!]=)\s*([-+]?\d[^\s<>=!]*)/gy)];
  const text = filter.slice(comparisons.map(([whole]) => whole).join('').length).trim();
  const pattern = /^\/(.+)\/$/.exec(text)?.[1] ?? (text && `(?i)${escapedForRegExp(text)}`);
  const conditions = comparisons.map(([, operator, bound = '']): [string, string] => [name + operator, bound]);
  return pattern ? [...conditions, [name, pattern]] : conditions;
}

/** A stage keeps its backslashes and equals signs as they are. */
const entryOf = ({ name, source }: ChosenColumn): string =>
  name === source
    ? escapedName(name)
    : `${escapedName(name)}=${escapedName(source).replace(/(?<=\|>.*)\\([\\=])/g, '$1')}`;

/** `found` are the columns that a run with no such options writes. */
export function optionsOfColumns(columns: ChosenColumn[], found: string[]): ColumnOptions {
  const written = columns.filter(({ isWritten }) => isWritten);
  const isAsFound =
    written.length === found.length && written.every(({ name, source }, at) => name === source && name === found[at]);
  const orNone = (entries: [string, string][]): Record<string, string> | undefined =>
    entries.length > 0 ? Object.fromEntries(entries) : undefined;
  const download = written.flatMap(({ name, isDownloaded }) => (isDownloaded ? name : []));
  return {
    columns: isAsFound || written.length === 0 ? undefined : written.map(entryOf),
    types: orNone(written.flatMap(({ name, type }): [string, string][] => (type ? [[name, type]] : []))),
    keep: orNone(written.flatMap(conditionsOf)),
    download: download.length > 0 ? download : undefined,
  };
}
