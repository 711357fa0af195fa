// A record as a table holds it, so that it can be compared with one that is read back.

import { flatEntries, type Json, type JsonObject, objectFrom } from '../model/json.ts';
import { unusedName } from '../model/names.ts';
import { asCell, fromCell } from './csv.ts';
import type { Format } from './formats.ts';

/** Flat, under the names of its columns, and with text as it comes back. Other values keep their types. */
export function heldIn(format: Format, record: JsonObject): JsonObject {
  const textOf = (text: string): string => {
    // UTF-8 has no form for half of a surrogate pair.
    const whole = Buffer.from(text).toString();
    return format === 'csv' ? fromCell(asCell(whole)) : whole;
  };
  const folded = (name: string): string => (format === 'sqlite' ? name.toLowerCase() : name);
  const taken = new Set(format === 'sqlite' ? ['_key'] : []);
  return objectFrom(
    flatEntries(record).map(([name, value]): [string, Json] => {
      const column = unusedName(textOf(format === 'sqlite' ? name.replaceAll('\0', '') : name), {
        has: (one) => taken.has(folded(one)),
      });
      taken.add(folded(column));
      return [column, typeof value === 'string' ? textOf(value) : value];
    }),
  );
}
