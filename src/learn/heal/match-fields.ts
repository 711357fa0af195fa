// The one healer of fields: it finds the old ones among new ones by their values, in a list's rows or a template's pages.

import { printOf } from '../../model/identity.ts';
import type { JsonObject } from '../../model/json.ts';
import { flatNames } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { fieldAt } from '../../model/path.ts';

/** The prints of one field's values, a row at a time. */
export type PrintedValues = (string | undefined)[];
export type PrintedFields = Map<string, PrintedValues>;

/** One way to get a field from the site as it is now. Several may have one name, and differ in a stage or a type. */
export interface NewField {
  name: string;
  values: PrintedValues;
}

/** The rows that are the same record, as an old and a new row number. */
export type RowPairs = [old: number, now: number][];

/** Prices and counts move between two runs, so not every value need agree. With two pages to go by, one must. */
const LEAST_AGREEMENT = 0.6;
/** A list changes between two runs, but not by more than this leaves. */
const LEAST_OVERLAP = 0.3;
const LEAST_SHARED = 3;
const MOST_JOINS = 6;
const MOST_COMPARED = 300;

const distinctIn = (values: PrintedValues): number => new Set(values.filter(Boolean)).size;

export function columnOf(records: JsonObject[], name: string): PrintedValues {
  return records.map((record) => printOf(fieldAt(record, name)));
}

/** Every field that some record has. */
export function columnsIn(records: JsonObject[]): NewField[] {
  return [...new Set(records.flatMap(flatNames))].map((name) => ({ name, values: columnOf(records, name) }));
}

/** The new fields that hold an old one's values best, if any does. */
function agreeingWith<T extends NewField>(old: PrintedValues, now: T[], pairs: RowPairs): T[] {
  const filled = pairs.filter(([row]) => old[row] !== undefined).slice(0, MOST_COMPARED);
  const shares = now.map(
    ({ values }) => filled.filter(([one, other]) => old[one] === values[other]).length / filled.length,
  );
  const least = Math.max(pairs.length <= 2 ? 0.5 : LEAST_AGREEMENT, Math.max(...shares) - 0.02);
  return now.filter((_, index) => (shares[index] as number) >= least);
}

function pairsBy(old: PrintedValues, now: PrintedValues): RowPairs {
  const rows = new Map(old.map((value, row) => [value, row]));
  return now.flatMap((value, row): RowPairs => {
    const earlier = value && rows.get(value);
    rows.delete(value);
    return typeof earlier === 'number' ? [[earlier, row]] : [];
  });
}

/**
 * Finds an old list's records among new ones. Undefined if it is not recognisably the same list.
 * `isSubset` says that the old records are only those that a filter kept.
 */
export function pairRows(old: PrintedFields, now: NewField[], isSubset: boolean): RowPairs | undefined {
  const columns = [...old.values()];
  const smaller = Math.min(columns[0]?.length ?? 0, now[0]?.values.length ?? 0);
  const least = Math.max(Math.min(LEAST_SHARED, smaller), isSubset ? 1 : smaller * LEAST_OVERLAP, 1);
  const joins = columns
    .filter((values) => distinctIn(values) >= values.length * 0.9)
    .flatMap((values) => now.map((field) => pairsBy(values, field.values)))
    .filter(({ length }) => length >= least)
    .sort((a, b) => b.length - a.length);
  // Two lists that both count from 1 share their ids, so most of what varies must agree as well.
  const varying = columns.filter((values) => distinctIn(values) > Math.min(1, values.length - 1));
  const [best] = joins
    .slice(0, MOST_JOINS)
    .map((pairs) => ({ pairs, score: varying.filter((values) => agreeingWith(values, now, pairs).length > 0).length }))
    .sort((a, b) => b.score - a.score);
  return best && best.score >= Math.max(varying.length / 2, Math.min(2, varying.length)) ? best.pairs : undefined;
}

interface MatchOptions {
  /** Two old fields may come from one new one, as they can where each has its own expression. */
  mayShare?: boolean;
  /** The names under which a field is taken to be the same, if its values do not show it. Default: its own. */
  namesakesOf?: (field: string) => string[];
}

function likenessOf(field: string, { name }: NewField): number {
  const words = wordsOf(field).split(' ');
  return name === field
    ? 100
    : wordsOf(name)
        .split(' ')
        .filter((word) => words.includes(word)).length;
}

/** For each old field that is still there, in their order, where it is now. `agreed` counts those that values proved. */
function matchFields<T extends NewField>(
  old: PrintedFields,
  now: T[],
  pairs: RowPairs,
  { mayShare, namesakesOf = (field) => [field] }: MatchOptions = {},
): { found: Map<string, T>; agreed: number } {
  const options = new Map([...old].map(([field, values]) => [field, agreeingWith(values, now, pairs)]));
  const chosen = new Map<string, T>();
  const isTaken = ({ name }: T): boolean => [...chosen.values()].some((one) => one.name === name);
  // A field that still has its name goes first, so that no other takes its place by having the same values.
  const keepsName = ([field, all]: [string, T[]]): number => Number(all.some(({ name }) => name === field));
  for (const [field, all] of [...options].sort((a, b) => keepsName(b) - keepsName(a))) {
    const [best] = all
      .filter((one) => mayShare || !isTaken(one))
      .sort((a, b) => likenessOf(field, b) - likenessOf(field, a) || Number(isTaken(a)) - Number(isTaken(b)));
    if (best) chosen.set(field, best);
  }
  const agreed = chosen.size;
  // The values of a field such as a view count never agree, and only its name can tell.
  for (const field of [...old.keys()].filter((name) => !chosen.has(name))) {
    const namesake = now.find(
      (one) => namesakesOf(field).includes(one.name) && one.values.some(Boolean) && !isTaken(one),
    );
    if (namesake) chosen.set(field, namesake);
  }
  return {
    found: new Map([...old.keys()].flatMap((field) => (chosen.has(field) ? [[field, chosen.get(field) as T]] : []))),
    agreed,
  };
}

/** What must be found, for a recipe to count as healed. */
interface Demands<T> extends MatchOptions {
  /** The fields that it cannot do without. */
  needed?: string[];
  /** How many fields values must prove, where the rows were not paired by them. */
  leastProved?: number;
  /** Why a field's new place is not certain; undefined if it is. */
  doubtOf?: (field: string, chosen: T) => string | undefined;
}

export const UNRECOGNISED = 'what the site shows now is not recognisably the same';

/** Where each old field is now. Gives a text if the demands are not met. */
export function findFields<T extends NewField>(
  old: PrintedFields,
  now: T[],
  pairs: RowPairs,
  { needed = [], leastProved = 0, doubtOf, ...options }: Demands<T> = {},
): Map<string, T> | string {
  const { found, agreed } = matchFields(old, now, pairs, options);
  if (agreed < leastProved) return UNRECOGNISED;
  const lost = [...old.keys()].filter((name) => needed.includes(name) && !found.has(name));
  if (lost.length > 0)
    return `nothing holds the values of ${lost.join(', ')} any more; if that is right, take it out of the recipe`;
  return [...found].map(([field, chosen]) => doubtOf?.(field, chosen)).find(Boolean) ?? found;
}

/** The old fields that are now taken from something of another name. */
export function movedIn(found: Map<string, { name: string }>): [field: string, from: string][] {
  return [...found].flatMap(([field, { name }]): [string, string][] => (name === field ? [] : [[field, name]]));
}

export const describeMove = ([field, from]: [string, string]): string => `field ${field}: is now taken from ${from}`;
