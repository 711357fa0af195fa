import { wholeOf } from '../extract/lineage.ts';
import { asText, isScalar, type JsonObject, stringifyJson } from './json.ts';

const KEY_NAMES = [/^[_@]?id$/i, /^(?:uu|gu|u|object_?)id$/i, /^(?:pk|sku|key)$/i];

function keyFields(record: JsonObject | undefined): string[] {
  return KEY_NAMES.flatMap((pattern) => Object.keys(record ?? {}).filter((name) => pattern.test(name)));
}

/** Whether two records are one, seen at two moments: a score or a view count may have moved. */
function isSameRecord(one: JsonObject, other: JsonObject | undefined): boolean {
  if (!other) return false;
  const names = Object.keys(one);
  const equal = names.filter((name) => stringifyJson(one[name] ?? null) === stringifyJson(other[name] ?? null));
  const [key] = keyFields(one);
  return equal.length === names.length || (key !== undefined && equal.includes(key) && equal.length * 2 > names.length);
}

export function startsWith(records: JsonObject[], beginning: JsonObject[]): boolean {
  return beginning.every((record, index) => isSameRecord(record, records[index]));
}

/** The share of these records that are not among the known ones. */
export function shareNew(page: JsonObject[], earlier: JsonObject[]): number {
  const [records, known] = [page.map(wholeOf), earlier.map(wholeOf)];
  const [key] = keyFields(records[0]);
  const bucket = (record: JsonObject): string => stringifyJson(key === undefined ? record : (record[key] ?? null));
  const buckets = new Map<string, JsonObject[]>();
  for (const record of known) buckets.set(bucket(record), [...(buckets.get(bucket(record)) ?? []), record]);
  const novel = records.filter((record) => !buckets.get(bucket(record))?.some((other) => isSameRecord(record, other)));
  return records.length ? novel.length / records.length : 0;
}

/** The field that is named like an id and in these samples behaves like one. */
export function inferKey(records: JsonObject[]): string | undefined {
  return keyFields(records[0]).find((name) => {
    const holders = new Map<string, JsonObject>();
    return records.every((record) => {
      const value = record[name];
      if (!isScalar(value) || value === null) return false;
      const holder = holders.get(asText(value)) ?? record;
      holders.set(asText(value), holder);
      return isSameRecord(record, holder);
    });
  });
}
