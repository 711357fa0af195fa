// Takes away the keys that only wrap a value, as `raw` does in `title.raw`, and `attributes` in `attributes.name`.

import { groupBy } from '../../model/groups.ts';
import { asText, entriesOf, flatEntries, isObject, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { momentOf } from '../../model/moments.ts';
import { wordsOf } from '../../model/names.ts';
import { membersOf } from '../../model/path.ts';

const SAMPLE = 50;

function unwrappedValue(value: Json, wrappers: string[]): Json {
  if (Array.isArray(value)) return value.map((member) => unwrappedValue(member, wrappers));
  if (!isObject(value)) return value;
  const [only, other] = entriesOf(value);
  return only && !other && wrappers.includes(only[0]) ? unwrappedValue(only[1], wrappers) : unwrapped(value, wrappers);
}

/** No value is lost: one whose name is taken stays in its wrapper, and `title.snippet` beside `title.raw` is `title_snippet`. */
export function unwrapped(record: JsonObject, wrappers: string[]): JsonObject {
  const taken = new Set(Object.keys(record));
  const isFree = (name: string): boolean => !taken.has(name) && Boolean(taken.add(name));
  const entries = entriesOf(record).flatMap(([key, given]): [string, Json][] => {
    const value = unwrappedValue(given, wrappers);
    if (!isObject(value)) return [[key, value]];
    const members = entriesOf(value);
    if (wrappers.includes(key)) {
      const kept = members.filter(([name]) => !isFree(name));
      const moved = members.filter((member) => !kept.includes(member));
      return kept.length > 0 ? [...moved, [key, objectFrom(kept)]] : moved;
    }
    const main = members.find(([name, one]) => wrappers.includes(name) && !isObject(one));
    const others = members.flatMap((member): [string, Json][] =>
      member === main ? [] : [[`${key}_${member[0]}`, member[1]]],
    );
    return main && others.every(([name]) => isFree(name)) ? [[key, main[1]], ...others] : [[key, value]];
  });
  return objectFrom(entries);
}

const isId = (name: string): boolean => /^_|\b(?:id|uuid|key)$/.test(name.startsWith('_') ? name : wordsOf(name));

/** The key that holds most of each object, where all else is its id, its kind, its times and its links. */
function holderIn(objects: JsonObject[]): string | undefined {
  const sizeOf = (value: Json | undefined): number => (isObject(value) ? flatEntries(value).length : 0);
  const [first = {}] = objects;
  const [holder] = Object.keys(first).sort((a, b) => sizeOf(first[b]) - sizeOf(first[a]));
  if (holder === undefined || sizeOf(first[holder]) < 2) return undefined;
  const others = objects.flatMap((object) =>
    flatEntries(objectFrom(entriesOf(object).filter(([key]) => key !== holder))),
  );
  const isOfEnvelope = ([name, entries]: [string, [string, Json][]]): boolean =>
    name.split('.').some(isId) ||
    new Set(entries.map(([, value]) => asText(value))).size === 1 ||
    entries.every(([, value]) => value === null || momentOf(value) || /^(?:https?:)?\/\S*$/.test(asText(value)));
  return [...groupBy(others, ([name]) => name)].every(isOfEnvelope) ? holder : undefined;
}

/** The keys that most of a record's fields have their values under. A key such as `name` or `id` under a few says what they are. */
function sharedKeysIn(records: JsonObject[]): string[] {
  const fields = [...groupBy(records.flatMap(entriesOf), ([name]) => name).values()].map((entries) =>
    entries.map(([, value]) => value).filter(isObject),
  );
  const alone = new Set(fields.flat().flatMap((one) => (entriesOf(one).length === 1 ? Object.keys(one) : [])));
  const isWrapped = (values: JsonObject[]): boolean =>
    values.length > 0 && values.every((one) => Object.keys(one).some((key) => alone.has(key)));
  const wrapped = fields.filter(isWrapped).length;
  return wrapped >= 3 && wrapped * 3 >= fields.length * 2 && alone.size < wrapped ? [...alone] : [];
}

/** The keys that stand alone above another record, which has the same holder as the first. */
function keysAbove(value: Json, holder: string): string[] {
  const [only, other] = isObject(value) ? entriesOf(value) : [];
  const leadsOn = only && !other && [only[1]].flat().some((one) => isObject(one) && holder in one);
  return [...(leadsOn ? [only[0]] : []), ...membersOf(value).flatMap(([, member]) => keysAbove(member, holder))];
}

/** The keys that say nothing in some records, judged by their structure. */
export function wrappersIn(records: JsonObject[]): string[] {
  const sample = records.slice(0, SAMPLE);
  const holder = sample.length > 1 ? holderIn(sample) : undefined;
  const outer = holder === undefined ? [] : [holder, ...sample.flatMap((record) => keysAbove(record, holder))];
  const inner = holder === undefined ? sample : sample.map((record) => record[holder]).filter(isObject);
  return [...new Set([...outer, ...sharedKeysIn(inner)])];
}
