// Puts words in place of codes, from the tables of names that an answer holds beside its records.

import { asText, entriesOf, isObject, isScalar, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { parsePath, selectAll } from '../../model/path.ts';

/** By a field's dotted name, the path to the things that its codes stand for. `a.*` is for the keys of the object `a`. */
export type Lookups = Record<string, string>;

export const ID_ENDING = /(?:[_-]ids?|Ids?|IDs?)$/;

/** The name of each of some things, by its id. */
export function namesOf(things: Json[]): Map<string, string> {
  return new Map(
    things.filter(isObject).flatMap(({ id, name, label, title }) => {
      const words = name ?? label ?? title;
      return isScalar(id) && id !== null && typeof words === 'string' ? [[asText(id), words]] : [];
    }),
  );
}

/** A field that is called an id keeps it, and the name stands beside it. A code that no table has stays as it is. */
export function compileLookups(lookups: Lookups, json: Json | undefined): (record: JsonObject) => JsonObject {
  const tables = new Map(
    Object.entries(lookups).map(([field, path]) => [field, namesOf(selectAll(json, parsePath(path)))]),
  );
  const named = (object: JsonObject, prefix: string): JsonObject => {
    const keys = tables.get(`${prefix}*`);
    const taken = new Set(Object.keys(object));
    const entries = entriesOf(object).flatMap(([key, value]): [string, Json][] => {
      const table = tables.get(prefix + key);
      const wanted = keys?.get(key);
      const name = wanted !== undefined && !taken.has(wanted) && taken.add(wanted) ? wanted : key;
      const wordsOf = (code: Json): Json =>
        Array.isArray(code) ? code.map(wordsOf) : (table?.get(asText(code)) ?? code);
      if (!table) return [[name, isObject(value) ? named(value, `${prefix}${key}.`) : value]];
      return ID_ENDING.test(key) && !wanted
        ? [
            [key, value],
            [key.replace(ID_ENDING, '_name'), wordsOf(value)],
          ]
        : [[name, wordsOf(value)]];
    });
    return objectFrom(entries);
  };
  return (record) => named(record, '');
}
