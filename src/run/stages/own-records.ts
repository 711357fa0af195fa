// Records that the user's own code gives: by a transform, or as an iterable.

import { DowserError, hookError } from '../../model/errors.ts';
import type { Rows } from '../../model/evidence.ts';
import { evidence } from '../../model/evidence.ts';
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from '../../model/json.ts';
import { rowOf } from '../../model/row.ts';
import type { Transform } from '../options/option-table.ts';

/** As JSON would hold it: a date becomes text, and a field that is undefined goes. */
function asRecord(value: unknown, giver: string): JsonObject {
  const record = parseJson(stringifyJson(value as Json));
  if (isObject(record)) return record;
  throw new DowserError(`Your ${giver} gave ${stringifyJson(record).slice(0, 40)}, which is no record; give objects.`);
}

/** It gets a copy, since the checks go by the record as the site gave it. */
export async function transformed(record: JsonObject, transform: Transform): Promise<JsonObject[]> {
  try {
    const given = await transform(asRecord(record, 'transform'));
    if (given === undefined)
      throw new DowserError('Your transform gave nothing; return the record, or null to leave it out.');
    return [given ?? []].flat().map((one) => asRecord(one, 'transform'));
  } catch (error) {
    throw hookError('transform', error);
  }
}

/** An iterable is whole if it ends without an error. */
export async function* rowsOfIterable(records: AsyncIterable<object> | Iterable<object>): Rows {
  try {
    for await (const record of records) yield [rowOf(asRecord(record, 'iterable'))];
  } catch (error) {
    throw hookError('iterable', error);
  }
  return evidence('taken', 'the records that were given have ended');
}
