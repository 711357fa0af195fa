// The landmarks of a page, against which the place of each candidate is measured.

import { groupBy } from '../../model/groups.ts';
import { comparable, wordsOf } from '../../model/names.ts';
import { remembered } from '../../model/remembered.ts';
import { most, sum } from '../../model/statistics.ts';
import { REGION_MARKS } from '../../model/words/markup-names.ts';
import { type DomNode, isHeading } from '../formats/dom.ts';
import type { Piece } from '../page-text.ts';
import { rawText } from '../selectors/node-values.ts';
import { formOfLink } from './likeness.ts';
import type { Outline, Span } from './outline.ts';
import { COUNTED, RANGE } from './stated-total.ts';

export type Region = keyof typeof REGION_MARKS;
const REGIONS = Object.keys(REGION_MARKS) as Region[];
const BITS = Object.fromEntries(REGIONS.map((region, at) => [region, 1 << at])) as Record<Region, number>;
const MARGINS = BITS.menu | BITS.edge | BITS.side | BITS.extra | BITS.slider | BITS.overlay | BITS.veiled;

const wordsIn = (text: string): string[] => comparable(text).match(/[\p{L}\p{N}]{4,}/gu) ?? [];

export class PageMarks {
  readonly headings: DomNode[];
  readonly title: DomNode | undefined;
  /** The words of the page's title and of what was searched for. */
  readonly titleWords: Set<string>;
  readonly queryWords: Set<string>;
  /** The places of what may be pagers. */
  readonly pagers: number[];
  /** How many rows the page may say that it shows: as "11-20 of", and as "10 results". */
  readonly rangeSizes = new Set<number>();
  readonly statedCounts = new Set<number>();
  readonly #outline: Outline;
  /** For each link, all those of its form. */
  readonly #likeLinks = new Map<DomNode, DomNode[]>();
  /** For each node, the regions that it is, and those that it stands in. */
  readonly #own: Uint16Array;
  readonly #around: Uint16Array;
  readonly #listed: Float64Array;

  constructor(outline: Outline) {
    const { dom } = outline.text;
    const head = dom.nodes.find(({ nodeName }) => nodeName === 'title');
    const typed = dom.nodes.filter(
      ({ nodeName, attribs }) => nodeName === 'input' && /^(?:text|search|)$/.test(attribs.type ?? ''),
    );
    this.#outline = outline;
    this.#own = new Uint16Array(dom.nodes.length);
    this.#around = new Uint16Array(dom.nodes.length);
    this.#markRegions();
    this.headings = outline.elements.filter(isHeading);
    const titles = this.headings.filter((node) => node.nodeName === 'h1' && outline.of('pieces', node) > 0);
    this.title = titles.find((node) => outline.text.prominenceOf(node) === 1) ?? titles[0];
    this.titleWords = new Set(wordsIn([head, this.title].map((node) => (node ? rawText(node) : '')).join(' ')));
    this.queryWords = new Set(
      wordsIn(
        [...typed.map(({ attribs }) => attribs.value ?? ''), ...(URL.parse(dom.url)?.searchParams.values() ?? [])].join(
          ' ',
        ),
      ),
    );
    this.pagers = outline.elements
      .filter((node) => this.is('pager', node) || node.attribs.rel === 'next' || this.#countsPages(node))
      .map(({ order }) => order);
    this.#noteCounts();
    this.#listed = this.#sizesOfInnerLists();
    const links = dom.nodes.filter(({ order }) => outline.sum('links', order, order) > 0);
    for (const same of groupBy(links, ({ attribs }) => formOfLink(attribs.href as string)).values())
      for (const link of same) this.#likeLinks.set(link, same);
  }

  linksLike(link: DomNode | undefined): DomNode[] {
    return (link && this.#likeLinks.get(link)) ?? [];
  }

  /** Whether an element's tag, role, id or class marks it as such a region. */
  is(region: Region, { order }: DomNode): boolean {
    return ((this.#own[order] as number) & BITS[region]) !== 0;
  }

  /** The kinds of margin that a node stands in, as bits. */
  marginsAround({ order }: DomNode): number {
    return (this.#around[order] as number) & MARGINS;
  }

  /** How much of the nearest such region around a node its list fills; 0 if there is none. */
  shareOfRegion(region: Region, node: DomNode, size: number): number {
    const isWithin = ((this.#around[node.order] as number) & BITS[region]) !== 0;
    const around = isWithin && node.closest((one) => this.is(region, one));
    return around ? Math.min(1, size / this.#outline.of('size', around)) : 0;
  }

  firstIn({ from, to }: Span): Piece | undefined {
    return this.#outline.text.piecesFrom(from, to, 1)[0];
  }

  longestIn({ from, to }: Span): Piece | undefined {
    let longest: Piece | undefined;
    for (const piece of this.#outline.text.piecesFrom(from, to, 30))
      if (piece.text.length > (longest?.text.length ?? 0)) longest = piece;
    return longest;
  }

  /** The size of the lists within a span: like siblings of several parts each, but for the largest. */
  listedIn({ from, to }: Span): number {
    return (this.#listed[to + 1] as number) - (this.#listed[from] as number);
  }

  #markRegions(): void {
    const known = new Map<string, number>();
    const regionsOf = (name: string): number => {
      const words = known.has(name) ? '' : wordsOf(name);
      const bits = known.get(name) ?? sum(REGIONS.map((one) => (REGION_MARKS[one].test(words) ? BITS[one] : 0)));
      known.set(name, bits);
      return bits;
    };
    for (const { order, nodeName, attribs, parentNode } of this.#outline.elements) {
      const names = /^(?:html|body)$/.test(nodeName) ? [] : [nodeName, attribs.role, attribs.id, attribs.class];
      const own = names.reduce((bits, name) => (name ? bits | regionsOf(name) : bits), 0);
      this.#own[order] = own;
      this.#around[order] = own | (this.#around[parentNode?.order ?? 0] as number);
    }
  }

  #noteCounts(): void {
    const { pieces } = this.#outline.text;
    const words = pieces.map(({ text }) => (text.length <= 80 ? text : '|')).join(' ');
    for (const [, from, to, total] of words.matchAll(RANGE))
      if (Number(total) >= Number(to)) this.rangeSizes.add(Number(to) - Number(from) + 1);
    for (const [, count] of words.matchAll(COUNTED)) this.statedCounts.add(Number(count));
  }

  /** Little but numbers, of which some follow one another. */
  #countsPages(node: DomNode): boolean {
    if (node.children.length < 2 || node.end - node.order > 150) return false;
    const numbers = this.#outline.text.piecesIn(node).map(({ text }) => Number(text));
    const steps = numbers.filter((number, at) => number === (numbers[at - 1] ?? Number.NaN) + 1).length;
    return steps >= 1 && steps * 4 >= numbers.length && this.#outline.of('chars', node) < numbers.length * 6;
  }

  #sizesOfInnerLists(): Float64Array {
    const outline = this.#outline;
    const sums = new Float64Array(outline.kinds.length + 1);
    const counted = new Float64Array(outline.kinds.length);
    for (const node of outline.elements.toReversed()) {
      const rich = node.children.filter((child) => outline.of('atoms', child) + outline.of('links', child) > 1);
      const kinds = rich.length > 1 ? [...groupBy(rich, ({ order }) => outline.kinds[order]).values()] : [];
      const sizes = kinds.map((same) => same.map((child) => outline.of('size', child)));
      const own = most(sizes.map((some) => sum(some) - most(some)));
      const below = node.children.reduce((all, child) => all + (counted[child.order] as number), 0);
      counted[node.order] = Math.max(own, below);
      sums[node.order + 1] = Math.max(0, own - below);
    }
    for (let at = 1; at < sums.length; at++) sums[at] = (sums[at] as number) + (sums[at - 1] as number);
    return sums;
  }
}

export const marksOf = remembered((outline: Outline): PageMarks => new PageMarks(outline));
