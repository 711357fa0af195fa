// Changes to a record's fields by dotted name, within lists too.

import { asText, entriesOf, isObject, isScalar, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { fieldAt, membersOf } from '../../model/path.ts';

/** The key of an object that a dotted name begins with, and the rest of the name. */
function step(holder: JsonObject, name: string): [key: string, rest: string] | undefined {
  if (Object.hasOwn(holder, name)) return [name, ''];
  const key = Object.keys(holder).find((one) => name.startsWith(`${one}.`));
  return key === undefined ? undefined : [key, name.slice(key.length + 1)];
}

/** A value with the field of this name changed wherever it is, within lists too. */
export function changed(value: Json, name: string, change: (value: Json) => Json): Json {
  if (name === '') return change(value);
  if (Array.isArray(value)) return value.map((member) => changed(member, name, change));
  const [key, rest = ''] = (isObject(value) && step(value, name)) || [];
  if (!isObject(value) || key === undefined) return value;
  return objectFrom(
    entriesOf(value).map(([one, member]) => [one, one === key ? changed(member, rest, change) : member]),
  );
}

export function textsIn(value: Json): string[] {
  return isScalar(value) ? [asText(value ?? '')] : membersOf(value).flatMap(([, member]) => textsIn(member));
}

/** A row for each member of a field. A record with none stays, as one row. */
export function exploded(record: JsonObject, name: string): JsonObject[] {
  const [key, rest] = step(record, name) ?? [];
  if (key === undefined) return [record];
  const members = [record[key] ?? null].flat();
  const rows = (members.length > 0 ? members : [null]).flatMap((member) =>
    rest && isObject(member) ? exploded(member, rest) : [member],
  );
  return rows.map((member) => {
    const own = isObject(member)
      ? entriesOf(member).map(([inner, value]): [string, Json] => [
          inner !== key && inner in record ? `${key}.${inner}` : inner,
          value,
        ])
      : [[key, member] as [string, Json]];
    return objectFrom(entriesOf(record).flatMap((entry) => (entry[0] !== key ? [entry] : member === null ? [] : own)));
  });
}

export function without(record: JsonObject, name: string): JsonObject {
  const [key, rest] = step(record, name) ?? [];
  return objectFrom(
    entriesOf(record).flatMap(([one, value]): [string, Json][] => {
      if (one !== key) return [[one, value]];
      const left = rest && isObject(value) ? without(value, rest) : undefined;
      return left && Object.keys(left).length > 0 ? [[one, left]] : rest && !left ? [[one, value]] : [];
    }),
  );
}

function withField(record: JsonObject, name: string, value: Json): JsonObject {
  const [head = '', ...rest] = name.split('.');
  const inner = record[head];
  return objectFrom([
    ...entriesOf(record),
    [head, rest.length > 0 ? withField(isObject(inner) ? inner : {}, rest.join('.'), value) : value],
  ]);
}

/** The named fields come first, in the order in which they are named. */
export function renamed(record: JsonObject, names: [to: string, from: string][]): JsonObject {
  const rest = names.reduce((left, [, from]) => without(left, from), record);
  const moved = names.flatMap(([to, from]): [string, Json][] => {
    const value = fieldAt(record, from);
    return value === undefined ? [] : [[to, value]];
  });
  const own = moved.reduce((result, [to, value]) => withField(result, to, value), rest);
  const heads = moved.map(([to]) => to.split('.')[0] as string);
  return objectFrom([...heads.map((head): [string, Json] => [head, null]), ...entriesOf(own)]);
}
