// Telling records apart: within a run, between two answers, and from one run to the next.

import { hash } from 'node:crypto';
import { groupBy } from './groups.ts';
import type { Json, JsonObject } from './json.ts';
import { asText, flatEntries, flatNames, isScalar, stringifyJson } from './json.ts';
import { comparable, wordsOf } from './names.ts';
import { fieldAt } from './path.ts';
import type { Row } from './row.ts';

/** How many records a key is inferred from. */
export const KEY_SAMPLE = 20_000;
/** A list may hold a record twice, or one that lacks its id, and still have a key. */
const LEAST_DISTINCT = 0.98;

/** Tested against a name's words, the likeliest first. */
const ID_NAMES = [/^id$/, /^(?:uu|gu|u|object ?)id$/, /^(?:pk|sku|key)$/];
const ADDRESS_NAME = /^(?:url|link|href|permalink|slug|isbn|doi)$/;
const KEY_NAMES = [
  ...ID_NAMES,
  ADDRESS_NAME,
  /\b(?:id|uuid|guid|objectid|sku|code|ref|reference|number|nr|url)$/,
  /^(?:title|name|label|headline|date)$/,
];
const TITLE_FIELDS = ['title', 'name', 'label', 'headline'];

const digestOf = (text: string): string => hash('md5', text, 'binary');

const namedLike = (patterns: RegExp[], names: string[]): string[] =>
  patterns.flatMap((pattern) => names.filter((name) => pattern.test(wordsOf(name))));

/** The identity of each row of one answer: by its key, else by its content. */
export function identify(rows: Row[], key?: string): string[] {
  const earlier = new Map<string, JsonObject[]>();
  return rows.map(({ whole }) => {
    const id = key === undefined ? undefined : whole[key];
    const isKeyed = isScalar(id) && id !== null;
    // A key that was unique in the samples may not be in the whole list; the title keeps such records apart.
    const title = whole[TITLE_FIELDS.find((field) => typeof whole[field] === 'string') ?? ''] ?? '';
    const identity = digestOf(isKeyed ? `${id}\n${title}` : stringifyJson(whole));
    const twins = earlier.get(identity);
    if (!twins) return earlier.set(identity, [whole]) && identity;
    // Two equal rows with no key are two rows, as two equal payments are. A keyed record that stands twice is one.
    const twin = isKeyed ? twins.findIndex((other) => stringifyJson(other) === stringifyJson(whole)) : -1;
    const place = twin >= 0 ? twin : twins.push(whole) - 1;
    return place === 0 ? identity : digestOf(`${identity}\n${place}`);
  });
}

/** Whether two records are one, seen at two moments: a score or a view count may have moved. */
function isSameRecord(one: JsonObject, other: JsonObject | undefined): boolean {
  if (!other) return false;
  const names = Object.keys(one);
  const equal = names.filter((name) => stringifyJson(one[name] ?? null) === stringifyJson(other[name] ?? null));
  if (equal.length === names.length) return true;
  return equal.includes(namedLike(ID_NAMES, names)[0] as string) && equal.length * 2 > names.length;
}

export function startsWith(records: JsonObject[], beginning: JsonObject[]): boolean {
  return beginning.every((record, index) => isSameRecord(record, records[index]));
}

/** The share of these rows that are not among the earlier ones. */
export function shareNew(rows: Row[], earlier: Row[]): number {
  const [key] = namedLike(ID_NAMES, Object.keys(rows[0]?.whole ?? {}));
  const groupOf = ({ whole }: Row): string => stringifyJson(key === undefined ? whole : (whole[key] ?? null));
  const groups = groupBy(earlier, groupOf);
  const novel = rows.filter((row) => !groups.get(groupOf(row))?.some((other) => isSameRecord(row.whole, other.whole)));
  return rows.length ? novel.length / rows.length : 0;
}

/** Undefined if the record lacks one of them. */
export function keyValues(record: JsonObject, fields: string[]): Json[] | undefined {
  const values = fields.map((name) => fieldAt(record, name));
  return values.every((value): value is Json => isScalar(value) && value !== null && value !== '') ? values : undefined;
}

export interface Tracking {
  /** The key that the user gave. */
  key?: string[];
  /** Dotted names, in which `*` stands for anything. A field's members are ignored with it. */
  ignore?: string[];
  /** The field to try first, where the key is inferred. */
  likelyKey?: string;
}

/** How a run's rows are known among earlier ones. */
export interface Recognition extends Tracking {
  /** The columns to compare. Default: all, or with `isPartial` those that both sides have. */
  names?: string[];
  isPartial?: boolean;
  /** The earlier rows are a table's, which a spreadsheet may have saved. */
  isTable?: boolean;
  /** An earlier row that is paired will be lost, where it would otherwise be kept. */
  isArchive?: boolean;
  /** Several earlier rows may stand for one of the list's. */
  hasGroups?: boolean;
  /** The column that says when a record appeared. */
  date?: string;
  /** The key that an earlier run inferred. */
  settled?: string[];
  /** Fields that are part of the key whatever else is, such as a sweep's inputs. */
  within?: string[];
  /** Which earlier rows may be paired at all. */
  mayReplace?(record: JsonObject): boolean;
}

/** Records that can be read more than once. */
export type Records = () => AsyncIterable<JsonObject> | Iterable<JsonObject>;

export interface Paired {
  /** For each of the run's rows, the index of the earlier one that it is, or -1. */
  readonly pairs: number[];
  isPaired(earlier: number): boolean;
}

export type Pairing = (earlier: Records, now: Records, how: Recognition) => Promise<Paired>;

export interface KeyNeeds {
  /** Records will be dropped by it, so it must be named like an id and never be shared by two that differ. */
  isStrict?: boolean;
  /** The field to try first. */
  hint?: string;
  /** Records of another run, which it must tell apart as well. */
  others?: JsonObject[];
}

/** What a key's name says: that it is the record's own id, that it names some one thing, or neither. */
export function keyGrade(fields: string[]): 'id' | 'thing' | 'other' {
  const words = wordsOf(fields.at(-1) ?? '');
  if (/^(?:id|(?:uu|gu|u|object ?)id|pk)$/.test(words)) return 'id';
  return [...ID_NAMES, ADDRESS_NAME].some((pattern) => pattern.test(words)) ? 'thing' : 'other';
}

/** The fields that tell these records apart; undefined if only their whole content does. */
export function inferKey(records: JsonObject[], { isStrict, hint, others = [] }: KeyNeeds = {}): string[] | undefined {
  const isKey = (fields: string[]): boolean => tellsApart(records, fields) && tellsApart(others, fields);
  const tellsApart = (some: JsonObject[], fields: string[]): boolean => {
    const groups = groupBy(some, (record) => keyValues(record, fields)?.map(asText).join('\n') ?? '');
    // A page with no rows has one record, which lacks what tells a page's rows apart.
    const blank = fields.length > 1 && fields.at(-1) === hint && fields.includes('_url') ? groups.get('')?.length : 0;
    const lacksSome = groups.delete('');
    if (!isStrict) return groups.size >= (some.length - (blank ?? 0)) * LEAST_DISTINCT;
    return (
      !lacksSome && [...groups.values()].every(([first, ...rest]) => rest.every((one) => isSameRecord(one, first)))
    );
  };
  const alone = (names: string[]): string[][] => names.map((name) => [name]);
  if (isStrict) return alone(namedLike(ID_NAMES, Object.keys(records[0] ?? {}))).find(isKey);
  const names = flatNames(records[0]);
  const candidates = [...names.filter((name) => name === hint), ...namedLike(KEY_NAMES, names)];
  // In a sweep, an id may be unique only together with the input that found it.
  const inputs = names.filter((name) => name.startsWith('_'));
  const withInputs = candidates.map((name) => [...new Set([...inputs, name])]);
  return [...alone(candidates), ...withInputs, ['series', 'label'], ['series', 'x']].find(isKey);
}

/**
 * A record's name in SQLite and among changes. It is the same for the record as a table holds it, flat and all text.
 * SQLite outputs store it, so it may never change.
 */
export function keyText(
  record: JsonObject,
  fields: string[] | undefined,
  isIgnored?: (name: string) => boolean,
): string {
  const values = fields && keyValues(record, fields);
  if (values) return values.map(asText).join('\n');
  const asCell = (value: Json): string => asText(value).replace(/^(?:(true)|false)$/, (_, yes) => (yes ? '1' : '0'));
  const cells = flatEntries(record)
    .filter(([name, value]) => value !== null && value !== '' && !isIgnored?.(name))
    .map(([name, value]) => stringifyJson([name, asCell(value)]));
  return hash('sha1', cells.sort().join()).slice(0, 20);
}

/** A value as it is compared between two versions of a site: too short to be turned back, and blind to its type. */
export function printOf(value: Json | undefined): string | undefined {
  if (value === undefined || value === null || value === '') return undefined;
  const text = comparable(asText(value));
  return hash('sha1', /^\d+\.\d+$/.test(text) ? text.replace(/\.?0+$/, '') : text, 'base64url').slice(0, 5);
}

/** Whether a page's record has none of the values that it had, of which one was in words. */
export function isOtherThing(earlier: JsonObject, now: JsonObject): boolean {
  const pairs = flatEntries(now)
    .filter(([name]) => !name.startsWith('_'))
    .map(([name, value]) => [asText(fieldAt(earlier, name) ?? ''), asText(value ?? '')] as const)
    .filter((pair) => pair.every(Boolean));
  return pairs.some(([before]) => /\p{L}{3}/u.test(before)) && pairs.every(([before, value]) => before !== value);
}
