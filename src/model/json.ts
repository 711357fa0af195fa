import { DEEPEST_DATA, TooDeepError } from './limits.ts';

/** Lets `stringifyJson` see whether the native function has met one. */
let exactNumbersWritten = 0;

/** A JSON number that a JavaScript number cannot hold, such as a 64-bit id. `String(value)` gives its digits. */
export class ExactNumber {
  readonly digits: string;

  constructor(digits: string) {
    this.digits = digits;
  }

  toString(): string {
    return this.digits;
  }

  /** `JSON.stringify` can keep the digits only as a string; `stringifyJson` writes them as a number. */
  toJSON(): string {
    exactNumbersWritten++;
    return this.digits;
  }
}

export type Scalar = string | number | boolean | null | ExactNumber;
export type Json = Scalar | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

export function isScalar(value: Json | undefined): value is Scalar {
  return value !== undefined && !Array.isArray(value) && !isObject(value);
}

// JavaScript sorts keys that look like array indexes, so their true order is kept on the side.
const keyOrders = new WeakMap<JsonObject, string[]>();
const INDEX_LIKE = /^\d+$/;

export function objectFrom(entries: [string, Json][]): JsonObject {
  const object: JsonObject = Object.fromEntries(entries);
  if (entries.some(([key]) => INDEX_LIKE.test(key))) keyOrders.set(object, [...new Set(entries.map(([key]) => key))]);
  return object;
}

/** An object's entries in the order that its source gave them. */
export function entriesOf(object: JsonObject): [string, Json][] {
  const order = keyOrders.get(object);
  if (!order) return Object.entries(object);
  // The caller may have added or deleted keys since.
  const keys = new Set([...order.filter((key) => Object.hasOwn(object, key)), ...Object.keys(object)]);
  return [...keys].map((key) => [key, object[key] as Json]);
}

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** The number that a JSON token spells, losing no digit; undefined if it is no number. */
export function numberFrom(token: string): number | ExactNumber | undefined {
  if (!NUMBER.test(token)) return undefined;
  const value = Number(token);
  if (token.length <= 15 && !/e/i.test(token)) return value;
  return String(value) === token && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : new ExactNumber(token);
}

const NEEDS_CARE = /\d(?:[\d.]{15}|[eE][+-]?\d+\s*(?:[,\]}]|$)|"\s*:(?<="\d+"\s*:))/;
const MARK = `~${Math.random().toString(36).slice(2)}~`;

/** `JSON.parse`, but every digit and the order of keys survive. */
export function parseJson(text: string): Json {
  const needsCare = NEEDS_CARE.test(text);
  const value: Json = JSON.parse(needsCare ? mark(text) : text);
  checkDepth(value, 1);
  return needsCare ? unmark(value) : value;
}

function checkDepth(value: Json, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > DEEPEST_DATA) throw new TooDeepError('JSON', DEEPEST_DATA);
  for (const member of Array.isArray(value) ? value : Object.values(value)) checkDepth(member, depth + 1);
}

export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof TooDeepError) throw error;
    return undefined;
  }
}

/** Turns the numbers and keys that `JSON.parse` would spoil into marked strings. */
function mark(text: string): string {
  const token = /"(\d+"\s*:)?|-?\d[\d.eE+-]*/g;
  const parts: string[] = [];
  let copied = 0;
  for (let found = token.exec(text); found; found = token.exec(text)) {
    if (found[0] === '"') {
      token.lastIndex = endOfString(text, token.lastIndex);
    } else if (found[1] || numberFrom(found[0]) instanceof ExactNumber) {
      parts.push(text.slice(copied, found.index), `"${MARK}${found[1] ?? `${found[0]}"`}`);
      copied = token.lastIndex;
    }
  }
  return parts.join('') + text.slice(copied);
}

function endOfString(text: string, from: number): number {
  for (let quote = text.indexOf('"', from); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (text[quote - 1 - slashes] === '\\') slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

function unmark(value: Json): Json {
  if (typeof value === 'string') return value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(unmark);
  const object = value as JsonObject;
  const keys = Object.keys(value);
  for (const key of keys) object[key] = unmark(object[key] as Json);
  return keys.some((key) => key.startsWith(MARK) || INDEX_LIKE.test(key))
    ? objectFrom(keys.map((key) => [key.startsWith(MARK) ? key.slice(MARK.length) : key, object[key] as Json]))
    : object;
}

function spellOut(value: Json): string {
  if (value instanceof ExactNumber) return value.digits;
  // A program's own record may hold one.
  if (value instanceof Date) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(spellOut).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? 'null';
  return `{${entriesOf(value)
    .map(([key, item]) => `${JSON.stringify(key)}:${spellOut(item)}`)
    .join(',')}}`;
}

/** `JSON.stringify`, but exact numbers stay numbers and keys keep their order. */
export function stringifyJson(value: Json): string {
  const before = exactNumbersWritten;
  const text = JSON.stringify(value) ?? 'null';
  return before === exactNumbersWritten && !/\{"\d+":/.test(text) ? text : spellOut(value);
}

/** A value as it would stand in a URL or a header. */
export function asText(value: Json): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

/** The safe whole number that a value is or spells. */
export function asInteger(value: Json | undefined): number | undefined {
  const number = typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value;
  return typeof number === 'number' && Number.isSafeInteger(number) ? number : undefined;
}

/** The object or array that a string holds as JSON. */
export function structureIn(value: Json | undefined): JsonObject | Json[] | undefined {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return undefined;
  return tryParseJson(value) as JsonObject | Json[] | undefined;
}

/** As `stringifyJson`, with a line for each member. */
export function indentJson(value: Json, indent = ''): string {
  if (isScalar(value) || (Array.isArray(value) && value.every(isScalar))) return stringifyJson(value);
  const inner = `${indent}  `;
  const members = Array.isArray(value)
    ? value.map((item) => indentJson(item, inner))
    : entriesOf(value).flatMap(([key, item]) =>
        item === undefined ? [] : `${JSON.stringify(key)}: ${indentJson(item, inner)}`,
      );
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  return members.length > 0 ? `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}` : `${open}${close}`;
}

/** A record's values by dotted name. Arrays are values. */
export function flatEntries(record: JsonObject, prefix = ''): [string, Json][] {
  const entries = entriesOf(record);
  if (prefix === '' && !entries.some(([, value]) => isObject(value))) return entries;
  return entries.flatMap(([key, value]): [string, Json][] =>
    isObject(value) && Object.keys(value).length > 0 ? flatEntries(value, `${prefix}${key}.`) : [[prefix + key, value]],
  );
}

export function flatNames(record: JsonObject = {}): string[] {
  return flatEntries(record).map(([name]) => name);
}

type Change = (text: string) => string;

/** A copy with each string changed, at any depth. */
export function withEachText(value: Json, change: Change, changeKey: Change = (key) => key): Json {
  const changed = (member: Json): Json => withEachText(member, change, changeKey);
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map(changed);
  return isObject(value) ? objectFrom(entriesOf(value).map(([key, one]) => [changeKey(key), changed(one)])) : value;
}
