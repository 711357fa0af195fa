// A record with the rows of its child tables within it, as standard output, the library and a transform have it.

import type { Shaped } from '../../extract/shape/shaper.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { asText, entriesOf, isObject, objectFrom } from '../../model/json.ts';
import { unusedName } from '../../model/names.ts';
import type { Child } from '../../recipe/schema.ts';

/** A field of the record's own that has a table's name gets another. */
export function nested({ record, tables }: Entry, children: Child[]): JsonObject {
  if (!tables) return record;
  const names = new Set([...children.map(({ table }) => table), ...Object.keys(record)]);
  const isTaken = (name: string): boolean => children.some(({ table }) => table === name);
  return objectFrom([
    ...entriesOf(record).map(([name, value]): [string, Json] => [
      isTaken(name) ? unusedName(name, names) : name,
      value,
    ]),
    ...children.map(({ table, children: own = [] }, index): [string, Json] => [
      table,
      (tables[index] ?? []).map((entry) => nested(entry, own)),
    ]),
  ]);
}

/** What a transform has made of a nested record, with the tables' rows taken out again. */
export function unnested(record: JsonObject, source: Entry, children: Child[]): Entry {
  if (children.length === 0) return { ...source, record };
  const entriesIn = ({ table, children: own = [] }: Child): Entry[] =>
    [record[table] ?? []]
      .flat()
      .filter(isObject)
      .map((row) =>
        unnested(row, { record: row, full: row, base: '', address: asText(row._url ?? '') || undefined }, own),
      );
  const own = entriesOf(record).filter(([name]) => !children.some(({ table }) => table === name));
  return { ...source, record: objectFrom(own), tables: children.map(entriesIn) };
}

/** A shaped record, with the rows of each of its table's children. */
export interface Entry extends Shaped {
  tables?: Entry[][];
}
