import type { DomNode } from '../extract/dom.ts';
import { comparable, type Piece } from '../extract/page-text.ts';
import { isObject, isScalar, type Json, type JsonObject } from '../model/json.ts';
import { membersOf } from '../model/path.ts';

/** How much of some text on the page a list of records accounts for. */
export interface Match {
  weight: number;
  /** Of the text's whole weight, from 0 to 1. */
  share: number;
  /** For each record that is shown, the text that shows it best. */
  anchors: DomNode[];
}

const MAX_RECORDS = 3000;
const MAX_VALUES = 80;
const MAX_TRIES = 200;
// Pages cut long text short, so its beginning has to do.
const PREFIX = 24;

/** A record's own values. Lists of objects within it are other records. */
function valuesOf(value: Json, into: Json[] = [], depth = 0): Json[] {
  if (isScalar(value)) into.push(value);
  else if (depth < 6 && !(Array.isArray(value) && value.length > 1 && value.some((member) => !isScalar(member)))) {
    for (const [, member] of membersOf(value)) if (into.length < MAX_VALUES) valuesOf(member, into, depth + 1);
  }
  return into;
}

/** The ways in which a page might write a value. */
function spellings(value: Json): string[] {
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
        .map(spellings)
        .filter((ways) => ways.length),
    );
    const holders = new Map<string, number>();
    for (const values of sample)
      for (const text of new Set(values.map(([first]) => first as string)))
        holders.set(text, (holders.get(text) ?? 0) + 1);
    const used = new Uint8Array(this.#text.length);
    const anchors: DomNode[] = [];
    let weight = 0;
    for (const values of sample) {
      const spans: [from: number, to: number, isTelling: boolean][] = [];
      for (const ways of values) {
        const span = this.#find(ways, used);
        if (!span) continue;
        const isRare = (holders.get(ways[0] as string) as number) <= Math.max(1, sample.length / 4);
        spans.push([...span, isRare && span[1] - span[0] >= 2 && /\p{L}/u.test(ways[0] as string)]);
        used.fill(1, ...span);
      }
      // Small numbers and common words turn up anywhere, so they count only for a record that is plainly there.
      const best = spans.filter(([, , isTelling]) => isTelling).sort((a, b) => b[1] - b[0] - (a[1] - a[0]))[0];
      const anchor = best ?? (spans.length >= 2 && spans.length >= values.length * 0.6 ? spans[0] : undefined);
      if (anchor) anchors.push((this.#pieces[this.#pieceAt[anchor[0]] as number] as Piece).node);
      for (const [from, to] of spans) {
        if (anchor) weight += this.#weigh(from, to);
        else used.fill(0, from, to);
      }
    }
    return { weight, share: this.weight ? Math.min(1, weight / this.weight) : 0, anchors };
  }

  #find(ways: string[], used: Uint8Array): [number, number] | undefined {
    const text = this.#text;
    for (const way of ways) {
      const start = way.slice(0, PREFIX);
      const words = start.match(/[a-z]+|\d+/g)?.slice(0, way.length > PREFIX ? -1 : undefined) ?? [];
      if (!words.every((word) => this.#words.has(word))) continue;
      let best: [number, number] | undefined;
      for (
        let at = text.indexOf(start), tries = 0;
        at >= 0 && tries < MAX_TRIES;
        at = text.indexOf(start, at + 1), tries++
      ) {
        let length = start.length;
        while (length < way.length && text[at + length] === way[length]) length++;
        const isWhole = length === way.length && !joinsAWord(text, at + length);
        if (used[at] || joinsAWord(text, at)) continue;
        if (isWhole) return [at, at + length];
        if (/^.?\s?(?:…|\.\.\.)/.test(text.slice(at + length, at + length + 5)) || length >= 60)
          best ??= [at, at + length];
      }
      if (best) return best;
    }
    return undefined;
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
