// An XML element with attributes has its text in `#text`, and one without is that text. A column must not depend on which.

import { entriesOf, isObject, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { isListOfOne, oneOrMany } from '../../model/path.ts';

/** Of a longer list, these first members settle the shape. */
const SAMPLE = 200;

const isElement = (key: string): boolean => key[0] !== '@' && key[0] !== '#';
const isPlainText = (value: Json): boolean => typeof value === 'string' && value !== '';
const isMarkedText = (value: Json): value is JsonObject =>
  isObject(value) && '#text' in value && !Object.keys(value).some(isElement);

/** The elements that have attributes in most of the records that have their text, by dotted name. */
export function elementsWithAttributes(records: JsonObject[]): string[] {
  const lead = new Map<string, number>();
  const count = (value: Json, name: string): void => {
    const vote = Number(isMarkedText(value)) - Number(isPlainText(value));
    if (vote !== 0) lead.set(name, (lead.get(name) ?? 0) + vote);
    else if (Array.isArray(value)) for (const one of value.slice(0, SAMPLE)) count(one, name);
    else if (isObject(value)) countIn(value, `${name}.`);
  };
  const countIn = (parent: JsonObject, prefix: string): void => {
    for (const [key, value] of entriesOf(parent)) if (isElement(key)) count(value, prefix + key);
  };
  for (const record of records.slice(0, SAMPLE)) countIn(record, '');
  return [...lead].flatMap(([name, votes]) => (votes > 0 ? name : []));
}

/** Whether a value has its shape already. Most have, and need no copy. */
function hasShape(value: Json, name: string, named: string[]): boolean {
  if (Array.isArray(value)) return value.every((one) => isMarkedText(one) || hasShape(one, name, named));
  if (isMarkedText(value)) return named.includes(name);
  if (!isObject(value)) return !(isPlainText(value) && named.includes(name));
  return Object.keys(value).every((key) => hasShape(value[key] as Json, name ? `${name}.${key}` : key, named));
}

/** Gives the named elements their text in `#text`. Any other is its text, with its attributes beside it. */
export function withOneShape(record: JsonObject, named: string[], own = ''): JsonObject {
  if (isMarkedText(record) || hasShape(record, own, named)) return record;
  const shaped = (value: Json, name: string): Json => {
    if (Array.isArray(value)) return value.map((one) => shaped(one, name));
    if (isObject(value)) return withOneShape(value, named, name);
    return hasShape(value, name, named) ? value : oneOrMany([{ '#text': value }]);
  };
  const entries = entriesOf(record).flatMap(([key, value]): [string, Json][] => {
    const name = own ? `${own}.${key}` : key;
    if (!isMarkedText(value) || named.includes(name)) return [[key, shaped(value, name)]];
    const { '#text': text = null, ...attributes } = value;
    return [[key, text], ...entriesOf(attributes).map(([mark, one]): [string, Json] => [key + mark, one])];
  });
  const whole = objectFrom(entries);
  return isListOfOne(record) ? (oneOrMany([whole]) as JsonObject) : whole;
}
