// Says how well a candidate's rows agree with a page's labels.

import { type Dom, type DomNode, TEXT } from '../src/extract/formats/dom.ts';
import type { Span } from '../src/extract/lists/outline.ts';
import { mean } from '../src/model/statistics.ts';
import type { ValueLabel } from './sets.ts';

export interface Agreement {
  precision: number;
  recall: number;
  /** The share of the labelled values, of every field, that stand in their own row. */
  values: number;
}

/** A labelled value: where each of its parts stands, and how many of them a row must hold. */
export interface Mark {
  places: number[][];
  needed: number;
  /** How many rows have this value. */
  times: number;
}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
/** A long text is looked for in parts, since labels and pages differ in quotes and cut ends. */
const [LONG_TEXT, PART] = [96, 24];

/** Some of each node's text in one string, with the way back to the nodes. */
class Haystack {
  readonly #text: string;
  readonly #nodeAt: number[] = [];

  constructor(nodes: DomNode[], textOf: (node: DomNode) => string) {
    const texts = nodes.map(textOf);
    this.#text = texts.join('');
    for (const [index, text] of texts.entries())
      for (let at = 0; at < text.length; at++) this.#nodeAt.push((nodes[index] as DomNode).order);
  }

  placesOf(needle: string | RegExp): number[] {
    const pattern = typeof needle === 'string' ? new RegExp(needle, 'gu') : needle;
    return needle === '' ? [] : [...this.#text.matchAll(pattern)].map(({ index }) => this.#nodeAt[index] as number);
  }
}

function patternOfDay(day: string): RegExp {
  const [year = '', month, date] = day.split('-').map((part, at) => (at ? Number(part) : part.replaceAll('?', '.')));
  const [m, d, name] = [`0?${month}`, `0?${date}`, `${MONTHS[Number(month) - 1]}[a-z]*\\.?`];
  const ofNoOtherYear = `(?![\\s,.-]*(?!${year})(?:19|20)\\d\\d)`;
  const forms = [
    `${year}[-/.]${m}[-/.]${d}(?!\\d)`,
    `${m}[-/.]${d}[-/.](?:${year}|${`${year}`.slice(2)})(?![\\d/])`,
    `${name}[\\s-]*${d}(?!\\d)(?:\\s?(?:st|nd|rd|th))?(?![a-z]h|st|nd|rd)${ofNoOtherYear}`,
    `${d}(?:st|nd|rd|th)?[\\s-]*${name}(?![a-z])${ofNoOtherYear}`,
  ];
  return new RegExp(`(?<![\\da-z/:])(?:${forms.join('|')})`, 'gi');
}

function decoded(link: string): string {
  try {
    return decodeURIComponent(link);
  } catch {
    return link;
  }
}

/** Finds labelled values on a page. */
class Finder {
  readonly #dom: Dom;
  readonly #others: RegExp;
  readonly #letters: Haystack;
  readonly #words: Haystack;
  readonly #links: [order: number, key: string][];

  constructor(dom: Dom, isAscii: boolean) {
    const shown = dom.nodes.filter(({ hidden }) => !hidden);
    const textOf = ({ nodeType, nodeValue, attribs }: DomNode): string =>
      nodeType === TEXT ? (nodeValue ?? '') : (attribs.alt ?? attribs.title ?? attribs.datetime ?? '');
    this.#dom = dom;
    this.#others = isAscii ? /[^a-z\d]+/g : /[^\p{L}\p{N}]+/gu;
    this.#letters = new Haystack(shown, (node) => this.#squeezed(textOf(node)));
    this.#words = new Haystack(shown, (node) => textOf(node) && `${textOf(node)} `);
    this.#links = shown.flatMap(({ order, attribs: { href } }) => (href ? [[order, this.#linkKey(href)]] : []));
  }

  find(field: string, value: string): Omit<Mark, 'times'> {
    const whole = (places: number[]): Omit<Mark, 'times'> => ({ places: [places], needed: 1 });
    if (field === 'date') return whole(this.#words.placesOf(patternOfDay(value)));
    if (field === 'link') {
      const key = this.#linkKey(value);
      return whole(this.#links.flatMap(([order, other]) => (other === key ? order : [])));
    }
    const key = this.#squeezed(value);
    if (key.length >= LONG_TEXT) {
      const parts = key.match(new RegExp(`.{${PART}}`, 'gu'))?.slice(0, 20) ?? [];
      return { places: parts.map((part) => this.#letters.placesOf(part)), needed: parts.length * 0.6 };
    }
    const places = this.#letters.placesOf(key);
    if (key.length < 5)
      return whole(places.filter((order) => this.#squeezed(this.#dom.nodes[order]?.nodeValue ?? '') === key));
    if (places.length > 0) return whole(places);
    const words = value.split(/\s+/).flatMap((word) => this.#squeezed(word) || []);
    return { places: words.map((word) => this.#letters.placesOf(word)), needed: words.length };
  }

  #squeezed(text: string): string {
    return text.toLowerCase().replace(this.#others, '');
  }

  /** The end of an address, which does not depend on what it was relative to. */
  #linkKey(link: string): string {
    const [path = '', ...rest] = decoded(link.trim()).split(/(?=[?#])/);
    const [name = '', folder = ''] = path.split('/').filter(Boolean).toReversed();
    const key = this.#squeezed(name + rest.join(''));
    return key.length < 12 ? this.#squeezed(folder) + key : key;
  }
}

export class Judge {
  /** The marks of each labelled row. */
  readonly rows: Mark[][];
  readonly #values: Mark[][];
  readonly #spare: Mark[];
  readonly #lost: number;
  readonly #rowAt: Int32Array;

  constructor(dom: Dom, { rows, by, lost = 0, spare, ascii = false }: ValueLabel) {
    const finder = new Finder(dom, ascii);
    const all = rows.map(({ values }) =>
      Object.entries(values).map(([field, value]) => {
        const times = rows.filter((other) => other.values[field] === value).length;
        return { field, times, ...finder.find(field, value) };
      }),
    );
    this.rows = all.map((marks) => marks.filter(({ field }) => by.includes(field)));
    this.#values = all;
    this.#spare = spare?.values.map((value) => ({ ...finder.find(spare.field, value), times: 1 })) ?? [];
    this.#lost = lost;
    this.#rowAt = new Int32Array(dom.nodes.length);
  }

  /** Each labelled row is matched to one span. A span that also holds a row with no span of its own is wrong. */
  agreementOf(spans: Span[]): Agreement {
    this.#rowAt.fill(-1);
    for (const [at, { from, to }] of spans.entries()) this.#rowAt.fill(at, from, to + 1);
    const held = this.rows.map((marks) => marks.map((mark) => ({ ...mark, holders: this.#holdersOf(mark) })));
    const pairs = held.flatMap((marks, row) => {
      const worths = new Map<number, number>();
      for (const { holders, times } of marks)
        for (const at of holders) worths.set(at, (worths.get(at) ?? 0) + 1 / times / holders.length);
      return [...worths].map(([at, worth]) => ({ row, at, worth }));
    });
    const [matched, used] = [new Map<number, number>(), new Set<number>()];
    for (const { row, at } of pairs.sort((a, b) => b.worth - a.worth)) {
      if (matched.has(row) || used.has(at)) continue;
      matched.set(row, at);
      used.add(at);
    }
    const unmatched = held.filter((_, row) => !matched.has(row));
    const isOwn = ({ times, holders }: (typeof held)[0][0]): boolean => times === 1 && holders.length < 3;
    // Two labelled rows may be one line of a table, with the same file or number.
    const isTwin = (marks: (typeof held)[0]): boolean =>
      marks.length > 1 && marks.some(({ times, holders }) => times > 1 && times < 4 && holders.length === 1);
    const missed = unmatched.filter((marks) => !isTwin(marks));
    const merged = new Set(missed.flatMap((marks) => marks.filter(isOwn).flatMap(({ holders }) => holders)));
    const excused = new Set(used);
    for (const mark of this.#spare) excused.add(this.#holdersOf(mark).find((at) => !excused.has(at)) ?? -1);
    excused.delete(-1);
    const hits = matched.size - merged.size;
    const wrong = Math.max(0, spans.length - excused.size - this.#lost) + merged.size;
    const inPlace = [...matched].flatMap(([row, at]) =>
      (this.#values[row] ?? []).map((mark) => Number(this.#holdersOf(mark).includes(at))),
    );
    return {
      precision: hits / (hits + wrong || 1),
      recall: hits / (matched.size + missed.length),
      values: mean(inPlace),
    };
  }

  #holdersOf({ places, needed }: Mark): number[] {
    const counts = new Map<number, number>();
    for (const part of places)
      for (const at of new Set(part.map((order) => this.#rowAt[order] as number)))
        if (at >= 0) counts.set(at, (counts.get(at) ?? 0) + 1);
    return [...counts].flatMap(([at, count]) => (count >= needed ? at : []));
  }
}
