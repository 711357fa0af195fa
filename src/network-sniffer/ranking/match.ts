import type { DomNode } from '../../extract/formats/dom.ts';
import type { Piece } from '../../extract/page-text.ts';
import { isObject, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import { membersOf } from '../../model/path.ts';

/** How much of some text on the page a list of records accounts for. */
export interface Match {
  weight: number;
  /** Of the text's whole weight, from 0 to 1. */
  share: number;
  /** For each record that is shown, the text that shows it best. */
  anchors: DomNode[];
  /** All the text in which their values stand. */
  explained: Set<Piece>;
  /** The field whose distinct values explain most: what a person knows a record by. */
  title: string | undefined;
}

const MAX_RECORDS = 3000;
const MAX_VALUES = 80;
const MAX_TRIES = 200;
// Pages cut long text short, so its beginning has to do.
const PREFIX = 24;

/** A record's own values. Lists of objects within it are other records. */
function valuesOf(value: Json, field = '', into: [field: string, value: Json][] = [], depth = 0): typeof into {
  if (isScalar(value)) into.push([field, value]);
  else if (depth < 6 && !(Array.isArray(value) && value.length > 1 && value.some((member) => !isScalar(member)))) {
    for (const [key, member] of membersOf(value))
      if (into.length < MAX_VALUES) valuesOf(member, `${field}/${key}`, into, depth + 1);
  }
  return into;
}

/** The ways in which a page might write a value. */
export function spellings(value: Json): string[] {
  if (value === null || typeof value === 'boolean' || isObject(value)) return [];
  if (typeof value === 'number') {
    const plain = [
      value.toFixed(2),
      String(value),
      ...(Number.isInteger(value) && value > 99 ? [(value / 100).toFixed(2)] : []),
    ];
    return [...plain, ...plain.map((text) => text.replace('.', ','))];
  }
  const text = comparable(
    `${value}`
      .slice(0, 400)
      .replace(/<[^>]*>/g, ' ')
      .replaceAll('&amp;', '&'),
  );
  return [text, ...(/^\d{4}-\d\d-\d\dt/.test(text) ? [text.slice(0, 10)] : [])].filter(Boolean);
}

function joinsAWord(text: string, at: number): boolean {
  const pair = text.slice(Math.max(0, at - 1), at + 1);
  return at > 0 && /^(?:\d\d|[\p{Script=Latin}\p{Script=Cyrillic}]{2})$/u.test(pair);
}

/** Some of a page's text, ready to be searched for records' values. */
export class Region {
  readonly weight: number;
  readonly #pieces: Piece[];
  readonly #text: string;
  readonly #pieceAt: Uint32Array;
  readonly #words: Set<string>;

  constructor(pieces: Piece[]) {
    this.#pieces = pieces;
    this.#text = pieces.map(({ text }) => text).join(' ');
    this.weight = pieces.reduce((sum, { weight }) => sum + weight, 0);
    this.#pieceAt = new Uint32Array(this.#text.length + 1);
    let at = 0;
    for (const [index, { text }] of pieces.entries()) {
      this.#pieceAt.fill(index, at, at + text.length + 1);
      at += text.length + 1;
    }
    this.#words = new Set(this.#text.match(/[a-z]+|\d+/g));
  }

  match(records: JsonObject[]): Match {
    const sample = records.slice(0, MAX_RECORDS).map((record) =>
      valuesOf(record)
        .map(([field, value]) => ({ field, ways: spellings(value) }))
        .filter(({ ways }) => ways.length),
    );
    const holders = new Map<string | undefined, number>();
    for (const values of sample)
      for (const text of new Set(values.map(({ ways }) => ways[0]))) holders.set(text, (holders.get(text) ?? 0) + 1);
    const used = new Uint8Array(this.#text.length);
    const anchors: DomNode[] = [];
    const explained = new Set<Piece>();
    const byField = new Map<string, number>();
    let weight = 0;
    for (const values of sample) {
      const spans = values.flatMap(({ field, ways }) => {
        const span = this.#find(ways, used);
        return span
          ? [{ ...span, field, holders: holders.get(ways[0]) as number, isWords: /\p{L}./u.test(ways[0] as string) }]
          : [];
      });
      // Small numbers and common words turn up anywhere, so they count only for a record that is plainly there.
      const [telling] = spans
        .filter((span) => span.isWords && span.holders <= Math.max(1, sample.length / 4))
        .sort((a, b) => b.to - b.from - (a.to - a.from));
      const anchor = telling ?? (spans.length >= 2 && spans.length >= values.length * 0.6 ? spans[0] : undefined);
      if (!anchor) {
        for (const { from, to } of spans) used.fill(0, from, to);
        continue;
      }
      anchors.push((this.#pieces[this.#pieceAt[anchor.from] as number] as Piece).node);
      for (const { from, to, field, holders: times } of spans) {
        const own = this.#weigh(from, to);
        weight += own;
        explained.add(this.#pieces[this.#pieceAt[from] as number] as Piece);
        byField.set(field, (byField.get(field) ?? 0) + own / times ** 2);
      }
    }
    const [title] = [...byField].sort((a, b) => b[1] - a[1])[0] ?? [];
    return { weight, share: this.weight ? Math.min(1, weight / this.weight) : 0, anchors, explained, title };
  }

  /** How many of these records the text shows, judged by their title field alone: other pages share cities and prices. */
  countShown(records: JsonObject[], title: string | undefined): number {
    const used = new Uint8Array(this.#text.length);
    const titles = records
      .slice(0, MAX_RECORDS)
      .flatMap((record) => valuesOf(record).filter(([field]) => field === title));
    return titles.filter(([, value]) => this.#find(spellings(value), used)).length;
  }

  /** Finds a value in the text that no other has used, and marks it as used. */
  #find(ways: string[], used: Uint8Array): { from: number; to: number } | undefined {
    for (const way of ways) {
      const span = this.#spanOf(way, used);
      if (!span) continue;
      used.fill(1, span.from, span.to);
      return span;
    }
    return undefined;
  }

  /** Where a value stands whole, or failing that, cut short. */
  #spanOf(way: string, used: Uint8Array): { from: number; to: number } | undefined {
    const text = this.#text;
    const start = way.slice(0, PREFIX);
    const words = start.match(/[a-z]+|\d+/g)?.slice(0, way.length > PREFIX ? -1 : undefined) ?? [];
    if (!words.every((word) => this.#words.has(word))) return undefined;
    let cutShort: { from: number; to: number } | undefined;
    for (
      let from = text.indexOf(start), tries = 0;
      from >= 0 && tries < MAX_TRIES;
      from = text.indexOf(start, from + 1), tries++
    ) {
      if (used[from] || joinsAWord(text, from)) continue;
      let to = from + start.length;
      while (to - from < way.length && text[to] === way[to - from]) to++;
      if (to - from === way.length && !joinsAWord(text, to)) return { from, to };
      if (/^.?\s?\.\.\./.test(text.slice(to, to + 5)) || to - from >= 60) cutShort ??= { from, to };
    }
    return cutShort;
  }

  #weigh(from: number, to: number): number {
    let weight = 0;
    for (let at = from; at < to; at++) {
      const piece = this.#pieces[this.#pieceAt[at] as number] as Piece;
      weight += piece.weight / Math.max(1, piece.text.length);
    }
    return weight;
  }
}
