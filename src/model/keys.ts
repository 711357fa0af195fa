import { hash } from 'node:crypto';
import { asText, flatEntries, isScalar, type Json, type JsonObject, stringifyJson } from './json.ts';
import { wordsOf } from './names.ts';
import { fieldAt } from './path.ts';

/** How many records a key is inferred from. */
export const KEY_SAMPLE = 20_000;

const KEY_NAMES = [
  /^(?:id|(?:uu|gu|u|object ?)id|pk|sku|key)$/,
  /^(?:url|link|href|permalink|slug|isbn|doi)$/,
  /\b(?:id|uuid|guid|objectid|sku|code|ref|reference|number|nr|url)$/,
  /^(?:title|name|label|headline|date)$/,
];

/** The fields that tell these records apart; undefined if only their whole content does. */
export function inferKeyFields(records: JsonObject[], hint?: string): string[] | undefined {
  const names = flatEntries(records[0] ?? {}).map(([name]) => name);
  const candidates = [
    ...names.filter((name) => name === hint),
    ...KEY_NAMES.flatMap((pattern) => names.filter((name) => pattern.test(wordsOf(name)))),
  ];
  const isKey = (fields: string[]): boolean => {
    const keys = records.map((record) => keyValues(record, fields));
    // A list may hold a record twice, or one that lacks its id, and still have a key.
    return (
      new Set(keys.flatMap((values) => (values ? values.map(asText).join('\n') : []))).size >= records.length * 0.98
    );
  };
  const inputs = names.filter((name) => name.startsWith('_'));
  const together = [...candidates.map((name) => [...new Set([...inputs, name])]), ['series', 'label'], ['series', 'x']];
  return [...candidates.map((name) => [name]), ...together].find(isKey);
}

/** Undefined if the record lacks one of them. */
export function keyValues(record: JsonObject, fields: string[]): Json[] | undefined {
  const values = fields.map((name) => fieldAt(record, name));
  return values.every((value): value is Json => isScalar(value) && value !== null && value !== '') ? values : undefined;
}

/** A record's identity as text. It is the same for the record as a table holds it, flat and all text. */
export function keyText(
  record: JsonObject,
  fields: string[] | undefined,
  isIgnored?: (name: string) => boolean,
): string {
  const values = fields && keyValues(record, fields);
  if (values) return values.map(asText).join('\n');
  const cells = flatEntries(record)
    .filter(([name, value]) => value !== null && value !== '' && !isIgnored?.(name))
    .map(([name, value]) =>
      stringifyJson([
        name,
        typeof value === 'boolean'
          ? `${Number(value)}`
          : asText(value).replace(/^(?:(true)|false)$/, (_, yes) => (yes ? '1' : '0')),
      ]),
    );
  return hash('sha1', cells.sort().join()).slice(0, 20);
}
