// The types that a recipe keeps for its columns, so that every night's file has the same.

import { ExactNumber, entriesOf, type Json } from './json.ts';

/** `decimal` has more digits than a double holds. A `datetime` has no zone, and a `timestamp` has one. */
export const COLUMN_TYPES = [
  'string',
  'boolean',
  'integer',
  'number',
  'decimal',
  'date',
  'datetime',
  'timestamp',
  'array',
  'any',
] as const;
export type ColumnType = (typeof COLUMN_TYPES)[number];

/** It is nested as the records are. */
export interface Schema {
  [name: string]: ColumnType | Schema;
}

/** `long` is a whole number that needs 64 bits, and `exact` a number that no machine type holds. */
export type CellKind = 'boolean' | 'integer' | 'long' | 'float' | 'exact' | 'text' | 'nested';

export function kindOfCell(value: Exclude<Json, null>): CellKind {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'integer' : 'float';
  if (typeof value !== 'object') return typeof value === 'string' ? 'text' : 'boolean';
  if (!(value instanceof ExactNumber)) return 'nested';
  if (/^-?\d+$/.test(value.digits))
    return BigInt.asIntN(64, BigInt(value.digits)) === BigInt(value.digits) ? 'long' : 'exact';
  // `1e3` is kept as it was spelt, but a double holds it.
  return value.digits.replace(/e.*|\D/gi, '').length <= 15 && /^[^e]*(?:e[+-]?\d\d?)?$/i.test(value.digits)
    ? 'float'
    : 'exact';
}

/** A schema's columns, by their dotted names. */
export function columnsOfSchema(schema: Schema, prefix = ''): [name: string, type: ColumnType][] {
  return (entriesOf(schema) as [string, Schema[string]][]).flatMap(([name, type]) =>
    typeof type === 'string' ? [[prefix + name, type]] : columnsOfSchema(type, `${prefix}${name}.`),
  );
}
