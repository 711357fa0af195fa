// Every way in which some of a page's elements could be the rows of a list. Ranking decides between them.

import { groupBy } from '../../model/groups.ts';
import type { DomNode } from '../formats/dom.ts';
import { headerOf, isAboveData, subtableOf } from '../selectors/html-table.ts';
import { inDocumentOrder, isInterloper, outermost } from './likeness.ts';
import type { Outline, Span } from './outline.ts';
import { runsFrom } from './siblings.ts';
import { repliesIn } from './threads.ts';

/** How a set of rows was come by. */
type Origin = 'group' | 'subset' | 'runs' | 'turns' | 'lines' | 'replies';

export interface RowSet {
  items: DomNode[];
  /** Each item only begins a record, which goes on in its siblings. */
  siblings?: boolean;
  spans: Span[];
  origin: Origin;
}

/** Where to look, if not everywhere. */
export interface Focus {
  /** Whether a group of like elements is worth reading as rows, in one way or another. */
  mayGive?(items: DomNode[]): boolean;
  takes?(set: RowSet): boolean;
  /** Groups that were found in another way. */
  groups?: DomNode[][];
  /** The user has named the rows. */
  isPointed?: boolean;
}

/** How many groups of like elements are kept, and how many of those are also read in other ways. */
const MOST_GROUPS = 70;
const MOST_VARIED = 16;
const MOST_SUBSETS = 4;
const NO_ROW = /^(?:html|body|thead|tfoot|th|svg|select|img)$/;

const spanOf = ({ order, end }: DomNode): Span => ({ from: order, to: end });
const parentsOf = (items: DomNode[]): DomNode[][] => [...groupBy(items, ({ parentNode }) => parentNode).values()];

/** Rows under unlike headers of one table would put each other's values under the wrong names. */
function bySubtable(items: DomNode[]): DomNode[][] {
  const isSplit = items.some((item) => subtableOf(item) !== undefined);
  return isSplit ? [...groupBy(items, (item) => subtableOf(item) ?? headerOf(item).join()).values()] : [items];
}

export function commonAncestor(one: DomNode, other: DomNode): DomNode {
  return one.closest((node) => node.contains(other)) as DomNode;
}

/** A group, and each part of it that is all that some element holds of it. */
function withScopes(group: DomNode[]): DomNode[][] {
  const scopes: DomNode[][] = [];
  const open: { scope: DomNode; start: number }[] = [];
  for (let at = 1; at <= group.length; at++) {
    const next = group[at];
    const scope = next && commonAncestor(group[at - 1] as DomNode, next);
    let start = at - 1;
    for (let last = open.at(-1); last && (!next || !last.scope.contains(next)); last = open.at(-1)) {
      start = last.start;
      scopes.push(group.slice(start, at));
      open.pop();
    }
    if (scope && open.at(-1)?.scope !== scope) open.push({ scope, start });
  }
  return scopes;
}

/** The ancestors of some nodes, as far up as each still holds one alone: by equal steps, and each as far as it goes. */
function liftings(anchors: DomNode[]): DomNode[][] {
  const chains = anchors.map((anchor, at) => {
    const fellows = [anchors[at - 1], anchors[at + 1]].filter((one) => one !== undefined);
    const chain = [anchor];
    for (let up = anchor.parentNode; up && !fellows.some((one) => up?.contains(one)); up = up.parentNode)
      chain.push(up);
    return chain;
  });
  const steps = chains.reduce((least, { length }) => Math.min(least, length), Infinity) - 1;
  return [chains.map((chain) => chain[steps] as DomNode), chains.map((chain) => chain.at(-1) as DomNode)];
}

class RowSetFinder {
  readonly sets: RowSet[] = [];
  readonly #outline: Outline;
  readonly #isWanted: (items: DomNode[]) => boolean;
  readonly #seen = new Set<number>();

  constructor(outline: Outline, { mayGive = () => true }: Focus) {
    this.#outline = outline;
    this.#isWanted = mayGive;
  }

  find(more: DomNode[][]): RowSet[] {
    const groups = [
      ...this.#largest(this.#groups(), MOST_GROUPS),
      ...more.map(outermost).filter(({ length }) => length > 1),
    ];
    for (const items of [...groups, ...groups.flatMap(liftings)])
      this.add(
        items.filter((item) => !isAboveData(item)),
        'group',
      );
    for (const items of this.#largest(
      this.sets.map(({ items }) => items),
      MOST_VARIED,
    ))
      this.#vary(items);
    for (const items of groups) this.#addRuns(items, 'runs');
    this.#addLines();
    return this.sets;
  }

  /** Two sets that part the same texts and pictures in the same way are one. */
  add(items: DomNode[], origin: Origin, spans = items.map(spanOf), siblings?: boolean): void {
    const key = this.#keyOf(spans);
    if (items.length < 2 || this.#seen.has(key) || bySubtable(items).length > 1) return;
    this.#seen.add(key);
    this.sets.push({ items, spans, origin, ...(siblings && { siblings }) });
  }

  #keyOf(spans: Span[]): number {
    const atomsTo = (at: number): number => this.#outline.sum('atoms', 0, at);
    return spans.reduce((key, { from, to }) => (key * 8191 + atomsTo(from - 1) * 131 + atomsTo(to)) % 1099511627689, 1);
  }

  /** Elements with the same path of tags, the same class, or in tables the same columns. */
  #groups(): DomNode[][] {
    const { elements, kinds, tagPaths, kindPaths } = this.#outline;
    const named = elements.flatMap((node) => this.#outline.classesOf(node).map((name) => ({ node, name })));
    const ofClass = [...groupBy(named, ({ node, name }) => `${node.nodeName}.${name}`).values()];
    const rows = elements.filter(({ nodeName }) => nodeName === 'tr');
    const columnsOf = (row: DomNode): string => headerOf(row).join() || `${row.children.length}`;
    const columns = new Map(parentsOf(rows).map(([row]) => [row?.parentNode, columnsOf(row as DomNode)]));
    const groups = [
      ...tagPaths.groups,
      ...kindPaths.groups,
      ...ofClass.map((same) => same.map(({ node }) => node)),
      ...groupBy(elements, ({ order, parentNode }) => `${kinds[parentNode?.order ?? 0]} ${kinds[order]}`).values(),
      ...groupBy(rows, ({ parentNode }) => columns.get(parentNode)).values(),
    ];
    return groups
      .filter(([first, second]) => first && second && !NO_ROW.test(first.nodeName))
      .flatMap((group) => withScopes(outermost(group)).flatMap(bySubtable));
  }

  /** The largest groups by several measures in turn, so that a huge menu cannot crowd out a small table. */
  #largest(groups: DomNode[][], count: number): DomNode[][] {
    const distinct = new Map<number, DomNode[]>();
    for (const items of groups) {
      const key = this.#keyOf(items.map(spanOf));
      const known = distinct.get(key)?.[0];
      const isOuter = !known || (known !== items[0] && items[0]?.contains(known));
      if (isOuter && this.#isWanted(items)) distinct.set(key, items);
    }
    const spans = [...distinct.values()].map((items) => ({ items, spans: items.map(spanOf) }));
    const orders = (['weight', 'size', 'unlinkedWeight'] as const).map((measure) =>
      spans
        .map(({ items, spans }) => ({ items, size: this.#outline.besideLargest(measure, spans) }))
        .sort((a, b) => b.size - a.size),
    );
    const inTurn = spans.slice(0, count).flatMap((_, at) => orders.map((order) => order[at]?.items as DomNode[]));
    return [...new Set(inTurn)].slice(0, count);
  }

  /** The same rows without those that may be headers, pagers or adverts; with their replies; and taken in twos or threes. */
  #vary(items: DomNode[]): void {
    const families = parentsOf(items);
    for (const subset of this.#subsetsOf(items)) {
      this.add(subset, 'subset');
      this.#addRuns(subset, 'runs');
    }
    for (const [first, last] of [[1], [0, -1], [1, -1], [2]])
      this.add(
        families.flatMap((family) => family.slice(first, last)),
        'subset',
      );
    for (const every of families.length === 1 && items.length >= 6 ? [2, 3] : [])
      this.#addRuns(
        items.filter((_, at) => at % every === 0),
        'turns',
      );
    const { kinds } = this.#outline;
    const nests = items.some((item) => kinds.subarray(item.order + 1, item.end + 1).includes(kinds[item.order] ?? 0));
    const replies = nests || items[0]?.nodeName === 'li' ? repliesIn(items) : [];
    if (replies.length > 0) this.add(inDocumentOrder([...items, ...replies]), 'replies');
  }

  /** The items that have some part which the others lack. The more parts agree on a subset, the earlier it comes. */
  #subsetsOf(items: DomNode[]): DomNode[][] {
    const holders = new Map<number | string, DomNode[]>();
    const note = (part: number | string, item: DomNode): unknown =>
      holders.get(part)?.push(item) ?? holders.set(part, [item]);
    for (const item of items) {
      for (const part of this.#outline.partsOf(spanOf(item)).keys()) note(part, item);
      for (const measure of ['links', 'dates'] as const) if (this.#outline.of(measure, item) > 0) note(measure, item);
      if (!isInterloper(item)) note('plain', item);
      note(`${item.children.length} children`, item);
    }
    const subsets = [...holders.values()].filter(({ length }) => length < items.length && length * 3 >= items.length);
    return [...groupBy(subsets, (subset) => this.#keyOf(subset.map(spanOf))).values()]
      .map((same) => ({ subset: same[0] as DomNode[], votes: same.length }))
      .sort((a, b) => b.votes * b.subset.length ** 3 - a.votes * a.subset.length ** 3)
      .slice(0, MOST_SUBSETS)
      .map(({ subset }) => subset);
  }

  #spansOfRuns(starts: DomNode[]): Span[] {
    return runsFrom(starts).map((run) => ({ from: (run[0] as DomNode).order, to: (run.at(-1) as DomNode).end }));
  }

  /** Elements that each begin a run of siblings: a term and its definition, or a heading and its paragraphs. */
  #addRuns(starts: DomNode[], origin: Origin): void {
    const goesOn = (start: DomNode, at: number): boolean => {
      const next = starts[at + 1];
      const to = next?.parentNode === start.parentNode ? next.order - 1 : (start.parentNode as DomNode).end;
      return this.#outline.sum('atoms', start.end + 1, to) > 0;
    };
    const areSiblings = parentsOf(starts).length * 1.5 <= starts.length;
    if (areSiblings && starts[0]?.nodeName !== 'td' && starts.filter(goesOn).length * 2 >= starts.length)
      this.add(starts, origin, this.#spansOfRuns(starts), true);
  }

  /** What stands between line breaks or rules. */
  #addLines(): void {
    const outline = this.#outline;
    for (const tag of ['br', 'hr']) {
      const breaks = outline.text.dom.nodes.filter(({ nodeName, hidden }) => nodeName === tag && !hidden);
      const boxes = outermost(
        [...new Set(breaks.map(({ parentNode }) => parentNode as DomNode))].sort((a, b) => a.order - b.order),
      );
      const groups = [...groupBy(boxes, (box) => `${box.parentNode?.order} ${box.nodeName}`).values()];
      const choices = [...boxes.map((box) => [box]), ...groups.filter(({ length }) => length > 1)]
        .map((some) => some.flatMap((box) => this.#linesIn(box, tag)))
        .filter(
          (lines) =>
            lines.length > 2 && this.#isWanted([...new Set(lines.map(({ parentNode }) => parentNode as DomNode))]),
        )
        .sort((a, b) => b.length - a.length)
        .slice(0, 6);
      for (const lines of choices)
        for (const starts of [lines, lines.filter((start) => outline.of('dates', start) > 0)])
          this.add(starts, 'lines', this.#spansOfRuns(starts), true);
    }
  }

  /** The nodes that begin a line with something in it. */
  #linesIn(box: DomNode, tag: string): DomNode[] {
    const starts = new Set<DomNode>();
    let start: DomNode | undefined;
    for (let node = box.firstChild; node; node = node.nextSibling) {
      start = node.nodeName === tag ? undefined : (start ?? node);
      if (start && this.#outline.of('atoms', node) > 0) starts.add(start);
    }
    return [...starts];
  }
}

export function rowSetsIn(outline: Outline, focus: Focus = {}): RowSet[] {
  return new RowSetFinder(outline, focus).find(focus.groups ?? []).filter(focus.takes ?? (() => true));
}
