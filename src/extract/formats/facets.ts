import { asInteger, entriesOf, isObject, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { containerOf, membersOf, selectOne, tryParsePath } from '../../model/path.ts';
import { FACET_NAME, FACET_VALUES, NOT_A_FACET } from '../../model/words/field-names.ts';
import type { RecordsSpec } from '../spec.ts';
import type { Payload } from './payload.ts';

/** The values of one filter that a response offers, and how many records they count together. */
export interface Facet {
  name: string;
  values: Json[];
  sum: number;
}

const MAX_DEPTH = 7;

function sumOf(counts: (Json | undefined)[]): number {
  return counts.reduce((sum: number, count) => sum + (asInteger(count) ?? NaN), 0);
}

/** `{Oslo: 3}`, `[{value: "Oslo", count: 3}]` or `["Oslo", 3]`. */
function readings(value: Json): Omit<Facet, 'name'>[] {
  if (isObject(value)) {
    const entries = entriesOf(value);
    const isCounts = entries.every(
      ([key, count]) => typeof count === 'number' && !(NOT_A_FACET.test(key) && /^[a-z_]/.test(key)),
    );
    return isCounts ? [{ values: entries.map(([key]) => key), sum: sumOf(entries.map(([, count]) => count)) }] : [];
  }
  if (!Array.isArray(value)) return [];
  if (value.every((item, index) => typeof item === (index % 2 ? 'number' : 'string'))) {
    return [{ values: value.filter((_, index) => index % 2 === 0), sum: sumOf(value.filter((_, index) => index % 2)) }];
  }
  if (!value.every(isObject)) return [];
  const keys = Object.keys(value[0] as JsonObject).filter((key) => value.every((item) => isScalar(item[key])));
  const numeric = keys.filter((key) => value.every((item) => typeof item[key] === 'number'));
  const count =
    numeric.find((key) => /count|total|^n$|hits|doc/i.test(key)) ??
    (keys.length === 2 && numeric.length === 1 ? numeric[0] : undefined);
  if (count === undefined) return [];
  const isIdLike = (key: string): number => Number(/id|value|key|slug|code/i.test(key));
  return keys
    .filter((key) => key !== count && new Set(value.map((item) => item[key])).size === value.length)
    .sort((a, b) => isIdLike(b) - isIdLike(a))
    .slice(0, 2)
    .map((key) => ({ values: value.map((item) => item[key] ?? null), sum: sumOf(value.map((item) => item[count])) }));
}

/** The filters that a response lists beside its records. */
export function facetsOf({ json }: Payload, spec: RecordsSpec): Facet[] {
  const way = containerOf(tryParsePath(spec.path) ?? []);
  // The other answers of a batch are about other lists.
  const start = way.slice(0, way.findLastIndex((step) => typeof step === 'number') + 1);
  const records = way.slice(start.length).join('\0');
  const facets: Facet[] = [];
  const visit = (value: Json, path: (string | number)[], name: string): void => {
    if (isScalar(value) || path.length > MAX_DEPTH || path.join('\0') === records) return;
    const found = readings(value).filter(({ values, sum }) => values.length >= 2 && sum > 0);
    facets.push(...found.map((facet) => ({ ...facet, name })));
    const own = membersOf(value).find(([key, member]) => typeof member === 'string' && FACET_NAME.test(`${key}`))?.[1];
    for (const [key, member] of found.length ? [] : membersOf(value).slice(0, 50)) {
      visit(member, [...path, key], typeof key === 'number' || FACET_VALUES.test(key) ? `${own ?? name}` : key);
    }
  };
  visit(selectOne(json, start) ?? null, [], '');
  return facets;
}
