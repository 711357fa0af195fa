// An XML element with attributes has its text in `#text`, and one without is that text. A column must not depend on which.

import { entriesOf, isObject, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { isListOfOne, oneOrMany } from '../../model/path.ts';

const isPlainText = (value: Json): boolean => typeof value === 'string' && value !== '';
const isMarkedText = (value: Json): value is JsonObject =>
  isObject(value) && '#text' in value && Object.keys(value).every((key) => /^[@#]/.test(key));
const isElement = (key: string): boolean => !/^[@#]/.test(key);

/** The elements that have attributes in most of the records that have their text, by dotted name. */
export function elementsWithAttributes(records: JsonObject[]): string[] {
  const lead = new Map<string, number>();
  const count = (value: Json, name: string): void => {
    const vote = Number(isMarkedText(value)) - Number(isPlainText(value));
    if (vote !== 0) lead.set(name, (lead.get(name) ?? 0) + vote);
    else if (Array.isArray(value)) for (const one of value) count(one, name);
    else if (isObject(value)) countIn(value, `${name}.`);
  };
  const countIn = (parent: JsonObject, prefix: string): void => {
    for (const [key, value] of entriesOf(parent)) if (isElement(key)) count(value, prefix + key);
  };
  for (const record of records) countIn(record, '');
  return [...lead].flatMap(([name, votes]) => (votes > 0 ? name : []));
}

/** Gives the named elements their text in `#text`. Any other is its text, with its attributes beside it. */
export function withOneShape(record: JsonObject, named: string[], prefix = ''): JsonObject {
  const shaped = (value: Json, name: string): Json => {
    if (Array.isArray(value)) return value.map((one) => shaped(one, name));
    if (isObject(value)) return withOneShape(value, named, `${name}.`);
    return isPlainText(value) && named.includes(name) ? oneOrMany([{ '#text': value }]) : value;
  };
  const entries = entriesOf(record).flatMap(([key, value]): [string, Json][] => {
    if (!isMarkedText(value) || named.includes(prefix + key)) return [[key, shaped(value, prefix + key)]];
    const { '#text': text = null, ...attributes } = value;
    return [[key, text], ...entriesOf(attributes).map(([name, one]): [string, Json] => [key + name, one])];
  });
  const whole = objectFrom(entries);
  return isListOfOne(record) ? (oneOrMany([whole]) as JsonObject) : whole;
}
