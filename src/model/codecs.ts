import { isUtf8 } from 'node:buffer';
import { unescape as percentDecode } from 'node:querystring';
import {
  asText,
  entriesOf,
  isObject,
  type Json,
  numberFrom,
  objectFrom,
  stringifyJson,
  structureIn,
  tryParseJson,
} from './json.ts';

/** A value seen as named parts. */
export interface Branch {
  parts: [key: string, value: Json][];
  /** The whole value with one part replaced, added, or (for undefined) taken out. */
  with(key: string, value: Json | undefined): Json;
}

/** Opens text in one encoding, or declines. */
type Codec = (text: string) => Branch | undefined;

function replaced<T>(items: readonly T[], index: number, item: T | undefined): T[] {
  const at = index < 0 ? items.length : index;
  return items.toSpliced(at, 1, ...(item === undefined ? [] : [item]));
}

function indexOfKey(parts: Branch['parts'], key: string): number {
  return parts.findIndex(([name]) => name === key);
}

function arrayBranch(items: Json[]): Branch {
  return {
    parts: items.map((item, index) => [String(index), item]),
    with: (key, value) => replaced(items, Number(key), value),
  };
}

function structureBranch(value: Json | undefined): Branch | undefined {
  if (Array.isArray(value)) return arrayBranch(value);
  if (!isObject(value)) return undefined;
  const parts = entriesOf(value);
  return {
    parts,
    with: (key, item) => objectFrom(replaced(parts, indexOfKey(parts, key), item === undefined ? item : [key, item])),
  };
}

function wrapped(inner: Branch | undefined, encode: (value: Json) => string): Branch | undefined {
  return inner && { parts: inner.parts, with: (key, value) => encode(inner.with(key, value)) };
}

/** Tells repeated names apart: `tag`, `tag~2`. */
function numbered(parts: Branch['parts']): Branch['parts'] {
  const seen = new Map<string, number>();
  return parts.map(([name, value]) => {
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return [count === 1 ? name : `${name}~${count}`, value];
  });
}

/** A query string or form. The pairs that an edit does not touch keep their bytes. */
export function pairsBranch(text: string): Branch {
  const raw = text.split('&').filter(Boolean);
  const parts = numbered(raw.map((pair) => [...new URLSearchParams(`&${pair}`)][0] as [string, string]));
  return {
    parts,
    with(key, value) {
      const index = indexOfKey(parts, key);
      const name = raw[index]?.split('=')[0] ?? encodeURIComponent(key.replace(/~\d+$/, ''));
      const pair = value === undefined ? value : `${name}=${encodeURIComponent(asText(value))}`;
      return replaced(raw, index, pair).join('&');
    },
  };
}

/** A URL's path, by segment from 1. */
export function segmentsBranch(text: string): Branch {
  const raw = text.split('/');
  return {
    parts: raw.flatMap((segment, index): Branch['parts'] => (segment ? [[String(index), percentDecode(segment)]] : [])),
    with: (key, value) =>
      replaced(raw, Number(key), value === undefined ? value : encodeURIComponent(asText(value))).join('/'),
  };
}

const URL_PARTS = /^([a-z]+:\/\/[^/?#]*)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/s;

export function urlBranch(text: string): Branch {
  const [, origin = '', path = '', query = '', hash = ''] = URL_PARTS.exec(text) as RegExpExecArray;
  const pieces = { path, query, hash };
  return {
    parts: Object.entries(pieces),
    with(key, value) {
      const next = { ...pieces, [key]: asText(value ?? '') };
      return origin + next.path + (next.query && `?${next.query}`) + (next.hash && `#${next.hash}`);
    },
  };
}

const json: Codec = (text) => wrapped(structureBranch(structureIn(text)), stringifyJson);

const jsonLines: Codec = (text) => {
  if (!/^\{.*\}\r?\n\{/.test(text)) return undefined;
  const lines = text.trimEnd().split('\n').map(tryParseJson);
  if (!lines.every(isObject)) return undefined;
  return wrapped(arrayBranch(lines), (items) => (items as Json[]).map((item) => `${stringifyJson(item)}\n`).join(''));
};

const multipart: Codec = (text) => {
  const boundary = /^(--[^\r\n]+)\r\ncontent-disposition/i.exec(text)?.[1];
  if (!boundary) return undefined;
  const sections = text.split(boundary).slice(1, -1);
  const fields = sections.map((section) => /^(.*?\bname="([^"]*)".*?\r\n\r\n)(.*)\r\n$/s.exec(section));
  if (!fields.every((field) => field !== null)) return undefined;
  const parts = numbered(fields.map((field) => [field[2] as string, field[3] as string]));
  return {
    parts,
    with(key, value) {
      const index = indexOfKey(parts, key);
      const head = fields[index]?.[1] ?? `\r\nContent-Disposition: form-data; name="${key}"\r\n\r\n`;
      const section = value === undefined ? value : `${head}${asText(value)}\r\n`;
      return ['', ...replaced(sections, index, section), '--\r\n'].join(boundary);
    },
  };
};

const BASE64 = /^[\w+/-]{3,}={0,2}$/;

const base64: Codec = (text) => {
  if (!BASE64.test(text)) return undefined;
  const bytes = Buffer.from(text, 'base64');
  const encode = (plain: Buffer): string => {
    const coded = plain.toString(/[-_]/.test(text) ? 'base64url' : 'base64').replace(/=+$/, '');
    const padded = text.endsWith('=') || (text.length % 4 === 0 && !/[-_]/.test(text));
    return padded ? coded.padEnd(Math.ceil(coded.length / 4) * 4, '=') : coded;
  };
  // Nearly any word decodes, so only text that looks written by a program counts.
  const plain = isUtf8(bytes) ? bytes.toString() : '';
  const isStructured = structureIn(plain) || /^(?:[\w.-]+[:=|][ -~]+|\d{2,})$/.test(plain);
  if (!isStructured || encode(bytes) !== text) return undefined;
  return { parts: [['base64', plain]], with: (_, value) => encode(Buffer.from(asText(value ?? ''))) };
};

const link: Codec = (text) => (/^(?:https?:\/\/|\/|\?\w)\S*$/.test(text) ? urlBranch(text) : undefined);

const pairs: Codec = (text) => {
  const isPaddedToken = BASE64.test(text) && text.length % 4 === 0;
  return /^[\w.$%[\]:-]+=/.test(text) && !isPaddedToken ? pairsBranch(text) : undefined;
};

const CODECS: Codec[] = [json, jsonLines, multipart, link, base64, pairs];

/** Opens a value in whichever encoding it has. A plain value gives undefined. */
export function branchOf(value: Json): Branch | undefined {
  if (typeof value !== 'string') return structureBranch(value);
  for (const codec of CODECS) {
    const branch = codec(value);
    if (branch) return branch;
  }
  return undefined;
}

const LITERAL = /("(?:[^"\\]|\\.)*"|\bnull\b|\d+)/;

/** The numbers and quoted strings within any text, as `#1`, `#2`: `page-2.json`, `0-19`, inline GraphQL arguments. */
export function literalsBranch(text: string): Branch & { frame: string[] } {
  const pieces = text.split(LITERAL);
  const literals = pieces.filter((_, index) => index % 2 === 1);
  return {
    frame: pieces.filter((_, index) => index % 2 === 0),
    parts: literals.map((raw, index) => [`#${index + 1}`, numberFrom(raw) ?? parsedOr(raw)]),
    with(key, value) {
      const index = Number(key.slice(1)) * 2 - 1;
      const isBare = /^\d/.test(pieces[index] ?? '');
      return replaced(pieces, index, isBare ? asText(value ?? '') : stringifyJson(value ?? null)).join('');
    },
  };
}

function parsedOr(raw: string): Json {
  const parsed = tryParseJson(raw);
  return parsed === undefined ? raw : parsed;
}
