// Conditions such as `price<40` and `date>=2026-03`, for `--keep` and `--alert`.

import { UsageError } from '../../model/errors.ts';
import { asText, type Json } from '../../model/json.ts';
import { readNumber } from './numbers.ts';
import { FieldType, type TypeScope } from './types.ts';

const OPERATORS: Record<string, (order: number) => boolean> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
  '==': (order) => order === 0,
  '!=': (order) => order !== 0,
};
const ISO_DATE = /^\d{4}-\d\d(?:-\d\d(?:T|$)|$)/;
const ZONE = /(?<=T.*)(?:Z|[+-]\d\d:\d\d)$/;

/** A key of `keep` is a field's name. For a comparison it ends in the operator, as in `price<`. */
export function partsOfKey(key: string): [name: string, operator: string] {
  const [, name = key, operator = ''] = /^(.+?)\s*([<>]=?|[=!]=)$/s.exec(key) ?? [];
  return [name, operator];
}

/** The key and the bound of a comparison as it is typed. Undefined for other text, such as the pattern `a<br`. */
export function typedComparison(text: string): [key: string, bound: string] | undefined {
  if (/^[\p{L}\p{N}_. -]+<>\s*[-+]?\d/u.test(text)) throw new UsageError(`In "${text}", write != for "is not".`);
  const [, word, other] = /^([\p{L}\p{N}_. -]+?)\s*[!=]=\s*(\D+)$/u.exec(text) ?? [];
  if (other)
    throw new UsageError(
      `"${text}" compares no number or date; for text, write a pattern: '${word}=${text.includes('!=') ? `^(?!${other}$)` : `^${other}$`}'.`,
    );
  const [, name, operator, bound] =
    /^([\p{L}\p{N}_][\p{L}\p{N}_. -]*?)\s*([<>]=?|[=!]=)\s*([^\\|<>=[\]{}*?^]*\d[^\\|<>=[\]{}*?^]*)$/u.exec(text) ?? [];
  return bound === undefined ? undefined : [`${name}${operator}`, bound.trim()];
}

/** `price=<12` is the pattern "<12", which a column of age groups may have. */
export const looksLikeComparison = (pattern: string): boolean => /^[<>]\s*[-+]?\d/.test(pattern);

/** The entries of `keep` as they are typed. */
export const typedFilters = (keep: Record<string, string | number> = {}): string[] =>
  Object.entries(keep).map(([key, value]) => `${key}${partsOfKey(key)[1] ? '' : '='}${value}`);

function readBound(typed: string): { kind: 'number' | 'date'; bound: string } | undefined {
  // To half the world, 4.000 is four thousand.
  const number = /^\D*[1-9]\d{0,2}\.000\D*$/.test(typed)
    ? undefined
    : (readNumber(typed, '.') ?? readNumber(typed, ','));
  if (number !== undefined) return { kind: 'number', bound: asText(number) };
  const scope: TypeScope = { base: '', misfits: [] };
  const date = ISO_DATE.test(typed) && typed.length === 7 ? typed : new FieldType('', 'date').convert(typed, scope);
  return scope.misfits.length === 0 && !/^\W*\d+\.000/.test(typed) ? { kind: 'date', bound: asText(date) } : undefined;
}

function orderOfNumbers(one: string, other: string): number {
  // An id may have more digits than a double holds.
  return /^-?\d+ -?\d+$/.test(`${one} ${other}`) ? Number(BigInt(one) - BigInt(other)) : Number(one) - Number(other);
}

/** Dates are compared as far as the shorter goes, and by their own clocks unless both have a zone. */
function orderOfDates(one: string, other: string): number {
  if (ZONE.test(one) && ZONE.test(other)) return Date.parse(one) - Date.parse(other);
  const length = Math.min(...[one, other].map((date) => date.replace(ZONE, '').length));
  return Number(one.slice(0, length) > other.slice(0, length)) - Number(one.slice(0, length) < other.slice(0, length));
}

export class Comparison {
  /** Reads the field's values, as a column of the bound's type. */
  readonly type: FieldType;
  readonly #holds: (order: number) => boolean;
  readonly #bound: string;

  constructor(name: string, operator: string, typed: string) {
    const read = readBound(typed.trim());
    if (!read)
      throw new UsageError(
        `In ${name}${operator}${typed}, "${typed}" is not a plain number or date; write it as 4000, 4.5 or 2026-03-31.`,
      );
    this.type = new FieldType(name, read.kind);
    this.#holds = OPERATORS[operator] as (order: number) => boolean;
    this.#bound = read.bound;
  }

  /** False for a value with no digit, such as "On request". Undefined for another that cannot be read, which is then noted. */
  test(value: Json, scope: TypeScope): boolean | undefined {
    if (Array.isArray(value)) return anyOf(value.map((member) => this.test(member, scope)));
    const text = asText(value ?? '');
    // A bound such as 2026 may be a year, and a month is a date that has been read already.
    if (ISO_DATE.test(text) && /^\d{4}(?:-|$)/.test(this.#bound)) return this.#holds(orderOfDates(text, this.#bound));
    const own: TypeScope = { ...scope, misfits: [] };
    const read = this.type.convert(value, own);
    if (read !== null && own.misfits.length === 0)
      return this.#holds((this.type.kind === 'date' ? orderOfDates : orderOfNumbers)(asText(read), this.#bound));
    if (!/\d/.test(text)) return false;
    scope.misfits.push(...own.misfits.filter((misfit) => !scope.misfits.includes(misfit)));
    return undefined;
  }
}

/** True if any is, and else undefined if any is. */
export const anyOf = (results: (boolean | undefined)[]): boolean | undefined =>
  results.includes(true) || (results.includes(undefined) ? undefined : false);
