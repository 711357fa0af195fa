// What the features of a list share: a sample of its rows, how alike they are, and what stands around them.

import { mean, most, sum } from '../../model/statistics.ts';
import type { DomNode } from '../formats/dom.ts';
import type { Piece } from '../page-text.ts';
import { subtableOf } from '../selectors/html-table.ts';
import { type Measure, type Outline, overlapOf, type Parts, type Span } from './outline.ts';
import type { PageMarks } from './page-marks.ts';
import { commonAncestor, type RowSet } from './row-sets.ts';

const SAMPLE = 24;
const EDGE = 3;
const MOST_ANCHORS = 8;
const MOST_OUTSIDERS = 8;

/** An element outside the list that is built like its rows. */
interface Outsider {
  likeness: number;
  /** Runs of text between it and the list. */
  gap: number;
  prominence: number;
}

export type Standing = Record<'weight' | 'size', number>;

export class RowMeasures {
  readonly set: RowSet;
  readonly outline: Outline;
  readonly page: PageMarks;
  /** Its weight and its size, as shares of the most that any candidate has. */
  readonly standing: Standing;
  /** The rows that are looked into: those at the ends, and some between. */
  readonly sample: Span[];
  readonly items: DomNode[];
  /** From the first row to the last. */
  readonly hull: Span;
  /** The element that holds all the rows. */
  readonly box: DomNode;
  /** For each row of the sample, how much of what is usual it has, and how much of it is usual. */
  readonly completeness: number[];
  readonly usualness: number[];
  /** The kinds of node that nearly every row has, the rarest on the page first. */
  readonly anchors: number[];
  /** The elements next to the rows that are in none, and how like a row each is. */
  readonly neighbours: DomNode[];
  readonly siblingsLeftOut: number[];
  readonly outsiders: Outsider[];
  readonly longest: (Piece | undefined)[];
  /** Each row's first link. */
  readonly links: DomNode[];
  /** The share of the rows that show only once something has been laid open. */
  closed = 0;
  readonly #shares = new Map<number, number>();
  readonly #each: Partial<Record<Measure, number[]>> = {};
  readonly #totals: Partial<Record<Measure, number>> = {};
  #norm = 0;

  constructor(set: RowSet, outline: Outline, page: PageMarks, standing: Standing) {
    const { spans, items } = set;
    const stride = Math.ceil(spans.length / SAMPLE);
    const isTaken = (_: unknown, at: number): boolean => at < EDGE || at >= spans.length - EDGE || at % stride === 0;
    this.set = set;
    this.outline = outline;
    this.page = page;
    this.standing = standing;
    this.sample = spans.filter(isTaken);
    this.items = items.filter(isTaken);
    this.hull = { from: (spans[0] as Span).from, to: most(spans.map(({ to }) => to)) };
    this.box = commonAncestor(items[0]?.parentNode as DomNode, items.at(-1) as DomNode);
    const parts = this.sample.map((span) => outline.partsOf(span));
    this.#weighParts(parts);
    const others = parts.length - 1;
    const shared = parts.map((own) =>
      sum([...own.keys()].map((kind) => (this.#shareOf(kind) * parts.length - 1) / others)),
    );
    const usual = mean(shared) || 1;
    this.completeness = shared.map((one) => one / usual);
    this.usualness = shared.map((one, at) => one / (parts[at]?.size || 1));
    const rarity = (kind: number): number => outline.places[kind]?.length ?? 0;
    this.anchors = [...this.#shares]
      .flatMap(([kind, share]) => (share >= 0.85 ? kind : []))
      .sort((a, b) => rarity(a) - rarity(b));
    this.neighbours = this.#findNeighbours();
    this.siblingsLeftOut = this.neighbours.map((node) => this.#likenessOf(node));
    this.outsiders = this.#findOutsiders();
    this.links = this.sample.flatMap((span) => outline.firstLinkIn(span) ?? []);
    this.longest = this.sample.map((span) => page.longestIn(span));
  }

  /** A measure of each row in the sample. */
  each(measure: Measure): number[] {
    this.#each[measure] ??= this.sample.map(({ from, to }) => this.outline.sum(measure, from, to));
    return this.#each[measure];
  }

  /** A measure of all the rows. Replies count once. */
  total(measure: Measure): number {
    let end = -1;
    this.#totals[measure] ??= this.set.spans.reduce((all, { from, to }) => {
      const own = to > end ? this.outline.sum(measure, from, to) : 0;
      end = Math.max(end, to);
      return all + own;
    }, 0);
    return this.#totals[measure];
  }

  shareOfPage(measure: Measure): number {
    return this.total(measure) / this.outline.total(measure);
  }

  shareWith(measure: Measure): number {
    return mean(this.each(measure).map((count) => Math.min(1, count)));
  }

  shareOf(test: (item: DomNode) => unknown): number {
    return this.items.filter(test).length / this.items.length;
  }

  /** A measure of what stands between the rows. */
  between(measure: Measure): number {
    return this.outline.sum(measure, this.hull.from, this.hull.to) - this.total(measure);
  }

  /** The heading just before the list. */
  get heading(): DomNode | undefined {
    return this.page.headings.findLast(({ end }) => end < this.hull.from);
  }

  /** The headings that stand between the rows. */
  get innerHeadings(): DomNode[] {
    const { from, to } = this.hull;
    return this.between('headings') === 0
      ? []
      : this.page.headings.filter(({ order }) => order > from && order < to && !this.holds(order));
  }

  /** How like it the likest other row of the sample is. */
  likestRowTo(span: Span): number {
    const parts = this.outline.partsOf(span);
    return most(this.sample.map((row) => (row === span ? 0 : overlapOf(parts, this.outline.partsOf(row)))));
  }

  holds(order: number): boolean {
    const { from, to } = this.#lastRowFrom(order);
    return from <= order && order <= to;
  }

  hasRowIn({ order, end }: DomNode): boolean {
    const { from } = this.#lastRowFrom(end);
    return from >= order && from <= end;
  }

  /** The last row that begins at or before a place, or else the first. */
  #lastRowFrom(order: number): Span {
    const { spans } = this.set;
    let low = 0;
    let high = spans.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((spans[middle] as Span).from <= order) low = middle;
      else high = middle - 1;
    }
    return spans[low] as Span;
  }

  #shareOf(kind: number): number {
    return this.#shares.get(kind) ?? 0;
  }

  #weighParts(parts: Parts[]): void {
    for (const own of parts)
      for (const kind of own.keys()) this.#shares.set(kind, this.#shareOf(kind) + 1 / parts.length);
    for (const share of this.#shares.values()) this.#norm += share * share;
  }

  /** The cosine between an element's parts and those of the usual row. */
  #likenessOf({ order, end }: DomNode): number {
    const parts = this.outline.partsOf({ from: order, to: end });
    let shared = 0;
    for (const kind of parts.keys()) shared += this.#shareOf(kind);
    return shared / Math.sqrt(parts.size * this.#norm || 1);
  }

  /** What stands under another header of the same table is no row that was missed. */
  #mayBelong(node: DomNode): boolean {
    const own = subtableOf(this.items[0] as DomNode);
    return own === undefined || own === (subtableOf(node) ?? own);
  }

  #findNeighbours(): DomNode[] {
    const { outline, set } = this;
    const parents = [...new Set(set.items.map(({ parentNode }) => parentNode as DomNode))].slice(0, SAMPLE);
    const others = parents
      .flatMap(({ children }) =>
        children.filter((child) => outline.of('atoms', child) > 0 && !this.holds(child.order) && !this.hasRowIn(child)),
      )
      .filter((node) => this.#mayBelong(node));
    return others.length > SAMPLE ? [...others.slice(0, SAMPLE / 2), ...others.slice(-SAMPLE / 2)] : others;
  }

  /** Where a part that every row has stands outside the rows, a row may have been missed. */
  #findOutsiders(): Outsider[] {
    const { outline, hull } = this;
    const { nodes } = outline.text.dom;
    const middle = this.sample[this.sample.length >> 1] as Span;
    const gapTo = (order: number): number =>
      Math.max(0, outline.sum('pieces', order, hull.from - 1), outline.sum('pieces', hull.to + 1, order));
    const found = this.anchors.slice(0, MOST_ANCHORS).flatMap((kind) => {
      const places = outline.places[kind] ?? [];
      let steps = 0;
      const model = nodes[places.find((order) => order >= middle.from) ?? 0];
      for (let node = model; node && node.order > middle.from; node = node.parentNode ?? undefined) steps++;
      const outside =
        places.length > this.set.spans.length * 8 + 100 ? [] : places.filter((order) => !this.holds(order));
      return outside
        .sort((a, b) => gapTo(a) - gapTo(b))
        .slice(0, MOST_OUTSIDERS)
        .map((order) => {
          let node = nodes[order] as DomNode;
          let left = steps;
          while (left-- > 0 && node.parentNode && !this.hasRowIn(node.parentNode)) node = node.parentNode;
          return node;
        });
    });
    return [...new Set(found)]
      .filter((node) => this.#mayBelong(node))
      .map((node) => ({
        likeness: this.#likenessOf(node),
        gap: gapTo(node.order < hull.from ? node.end + 1 : node.order - 1),
        prominence: outline.text.prominenceOf(node),
      }));
  }
}
