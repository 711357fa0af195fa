import type { JsonObject } from '../model/json.ts';

interface Lineage {
  /** All of the record, of which the chosen fields may be only a part that others share. */
  whole: JsonObject;
  base: string;
  /** Values that did not fit their type. */
  misfits: string[];
}

const lineages = new WeakMap<JsonObject, Lineage>();

export function withLineage(record: JsonObject, lineage: Lineage): JsonObject {
  lineages.set(record, lineage);
  return record;
}

export function lineageOf(record: JsonObject): Lineage | undefined {
  return lineages.get(record);
}

/** What a record's identity is judged by. */
export function wholeOf(record: JsonObject): JsonObject {
  return lineages.get(record)?.whole ?? record;
}
