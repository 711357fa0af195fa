import { comparable } from '../../model/names.ts';
import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { type DomNode, ELEMENT, isHeading, within } from '../formats/dom.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';
import type { DomList } from './dom-list.ts';
import { nodesOf, textOfItem } from './dom-list.ts';
import { isInterloper, overlap, shapeOf } from './likeness.ts';
import { isMeaningful } from './list-xpath.ts';
import { runsFrom } from './siblings.ts';
import { wholeList } from './whole-list.ts';

const NEVER_A_RECORD = /^(?:t[dh]|thead|tfoot|option|label|h[1-6]|br|form|fieldset|head|body)$/;
const ALWAYS_ALIKE = /^(?:li|article)$/;
const MAX_KINDS = 30;
const ALTERNATION_BONUS = 1.5;
const MOST_SIBLINGS = 8;

const LEAST_SHARE = 0.12;

class ListFinder {
  readonly found: DomList[] = [];
  readonly #text: PageText;

  constructor(text: PageText) {
    this.#text = text;
  }

  /** Looks at the children of these elements together, so that a list split over grid rows is found whole. */
  explore(parents: DomNode[]): void {
    const children = parents.flatMap((parent) => parent.children).filter((child) => this.#text.countIn(child) > 0);
    for (const kind of this.#kindsOf(children)) {
      if (kind.length < 2) continue;
      if (parents.length === 1 || this.#areCousinRecords(kind, parents)) this.#consider(kind);
      if (parents.length === 1 && kind.length >= 3 && kind.length < children.length) this.#considerRuns(kind);
      if (parents.length === 1 && this.#alternates(kind))
        this.#considerRuns(
          kind.filter((_, index) => index % 2 === 0),
          ALTERNATION_BONUS,
        );
      if (!this.#areSeparateSections(kind)) this.explore(kind);
    }
  }

  #areAlike(one: DomNode, other: DomNode): boolean {
    if (one.nodeName !== other.nodeName) return false;
    if (one.nodeName === 'tr') {
      const hasData = (row: DomNode): boolean => row.children.some((cell) => cell.nodeName === 'td');
      const [few, many] = [one.children.length, other.children.length].sort((a, b) => a - b) as [number, number];
      const spans = [one, other].some(({ children }) => children.some(({ attribs }) => Number(attribs.rowspan) > 1));
      return hasData(one) === hasData(other) && (few * 2 > many || spans);
    }
    const shape = overlap(shapeOf(one), shapeOf(other));
    const [mine, theirs] = [new Set(one.classes), new Set(other.classes)];
    const classes = overlap(mine, theirs);
    if (mine.size + theirs.size === 0) return shape >= 0.3 || ALWAYS_ALIKE.test(one.nodeName);
    if (classes === 1) return true;
    if (classes > 0) return shape >= 0.3;
    // Elements that a person has named differently are seldom of one kind.
    const isNamed = [...mine, ...theirs].some((name) => isMeaningful(name) && !STATE_CLASS.test(name));
    return shapeOf(one).size > 1 && shape >= (isNamed ? 0.9 : 0.7);
  }

  #kindsOf(nodes: DomNode[]): DomNode[][] {
    const kinds: DomNode[][] = [];
    for (const node of nodes) {
      const kind = kinds.find(
        (members) => this.#areAlike(members[0] as DomNode, node) || this.#areAlike(members.at(-1) as DomNode, node),
      );
      if (kind) kind.push(node);
      else if (kinds.length < MAX_KINDS) kinds.push([node]);
    }
    return kinds;
  }

  /** A cell is a record only in a table that is used as a grid, where every cell is built alike and has several parts. */
  #mayBeRecord(node: DomNode): boolean {
    if (node.nodeName !== 'td') return !NEVER_A_RECORD.test(node.nodeName);
    const cells = (node.parentNode as DomNode).children.filter((cell) => this.#text.countIn(cell) > 0);
    return (
      cells.length >= 2 &&
      cells.every((cell) => this.#text.countIn(cell) >= 2 && this.#standsAlone(cell)) &&
      this.#likeness(cells) > 0.9
    );
  }

  #standsAlone(item: DomNode): boolean {
    return this.#text.countIn(item) >= 3 || [item, ...within(this.#text.dom, item)].some(isLandmark);
  }

  /** Whether an element is little but a list of records itself. */
  #isWrapper(item: DomNode): boolean {
    const text = this.#text;
    const most = text.weightOf(item) * 0.8;
    const inner = item.children.find((child) => text.weightOf(child) >= most);
    if (inner) return this.#isWrapper(inner);
    const isRecord = (node: DomNode): boolean =>
      this.#mayBeRecord(node) && text.countIn(node) >= 2 && this.#standsAlone(node);
    return this.#kindsOf(item.children.slice(0, 200)).some(
      (kind) =>
        kind.length >= 3 &&
        kind.every(isRecord) &&
        kind.reduce((sum, node) => sum + text.weightOf(node), 0) >= Math.min(most, 4000),
    );
  }

  /** Cards in rows are records; the label-and-value lines within cards are not. */
  #areCousinRecords(items: DomNode[], parents: DomNode[]): boolean {
    if (items.length <= parents.length) return false;
    const sample = items.slice(0, 30);
    return (
      sample.filter((item) => this.#standsAlone(item)).length > sample.length * 0.8 && this.#likeness(items) >= 0.7
    );
  }

  /** Two blocks under headings of their own, such as "Featured" and "All", are two lists. */
  #areSeparateSections(kind: DomNode[]): boolean {
    const hasHeading = (node: DomNode): boolean =>
      node.children.some(isHeading) ||
      isHeading(node.parentNode?.children[node.parentNode.children.indexOf(node) - 1] ?? node);
    return kind.length === 2 && kind.some(hasHeading);
  }

  #likeness(items: DomNode[]): number {
    const sample = items.slice(0, 40).map((item) => shapeOf(item));
    const sum = sample
      .slice(1)
      .reduce((total, shape, index) => total + overlap(shape, sample[index] as Set<string>), 0);
    return sum / (sample.length - 1);
  }

  /** Whether rows of two builds take turns, as a title row and a row of details do. Stripes differ only in colour. */
  #alternates(kind: DomNode[]): boolean {
    const builds = kind
      .slice(0, 40)
      .map((node) =>
        node.children.map((child) => `${child.nodeName}.${child.classes}${this.#text.countIn(child) > 1}`).join(),
      );
    const [even, odd] = [0, 1].map((parity) => builds.filter((_, index) => index % 2 === parity)) as [
      string[],
      string[],
    ];
    return (
      kind.length >= 6 &&
      new Set(even).size <= 2 &&
      new Set(odd).size <= 2 &&
      !even.some((build) => odd.includes(build))
    );
  }

  /** Elements that each begin a run of other siblings: a term and its definition, or a title row and a row of details. */
  #considerRuns(starts: DomNode[], factor = 0.95): void {
    const text = this.#text;
    const [first] = starts as [DomNode];
    const runs = runsFrom(starts).map((run) => run.filter((node) => text.countIn(node) > 0));
    const tails = runs.slice(0, 40).map((run) => run.slice(1));
    const isRecordItself = (node: DomNode): boolean =>
      node.nodeName !== 'tr' && (this.#isWrapper(node) || within(text.dom, node).some(isHeading));
    const before = first.parentNode?.children.slice(0, first.place).findLast((node) => text.countIn(node) > 0);
    const beginsLate =
      before &&
      tails.filter((tail) => tail.some((node) => node.nodeType === ELEMENT && this.#areAlike(before, node))).length >
        tails.length / 2;
    const hasTails =
      tails.filter((tail) => tail.length > 0 && tail.length <= MOST_SIBLINGS).length >= tails.length * 0.75;
    if (
      /^t[dh]$/.test(first.nodeName) ||
      !hasTails ||
      tails.flat().some(isRecordItself) ||
      (beginsLate && !isHeading(first) && first.nodeName !== 'dt')
    )
      return;
    // Rows under a heading row are records themselves.
    if (first.nodeName === 'tr' && tails.some((tail) => tail.length > 2)) return;
    if (new Set(starts.slice(0, 40).map((start) => textOfItem(text, start))).size < Math.min(starts.length, 40) / 2)
      return;
    const weights = runs.map((run) => run.reduce((sum, node) => sum + text.weightOf(node), 0));
    const parts = tails.flat().reduce((sum, node) => sum + text.countIn(node), 0) / tails.length + text.countIn(first);
    this.found.push({ items: starts, siblings: true, score: scoreOf(weights, parts, this.#likeness(starts)) * factor });
  }

  #consider(kind: DomNode[]): void {
    const text = this.#text;
    const highest = kind.reduce((most, item) => Math.max(most, text.prominenceOf(item)), 0);
    const interlopers = new Set(kind.filter(isInterloper));
    const isKept = (item: DomNode): boolean => !interlopers.has(item) || interlopers.size > kind.length / 3;
    const items = kind.filter(
      (item) => isKept(item) && (highest <= SURROUNDINGS || text.prominenceOf(item) > SURROUNDINGS),
    );
    const first = items[0] as DomNode;
    if (items.length < 2 || !this.#mayBeRecord(first)) return;
    const sample = items.slice(0, 40);
    const parts = sample.reduce((sum, item) => sum + text.countIn(item), 0) / sample.length;
    const isProse = /^(?:p|span|b|i|em|strong|code|pre)$/.test(first.nodeName) && !sample.every(startsWithElement);
    const labels = sample.map((item) => textOfItem(text, item));
    if (sample.length <= 6 && sample.filter((item) => text.isMenu(item)).length >= sample.length / 2) return;
    if (isProse || (parts < 2 && items.length < 3)) return;
    if (new Set(labels).size < 2 || labels.every((label) => label.length <= 3)) return;
    const weights = items.map((item) => text.weightOf(item));
    const areWrappers =
      sample.slice(0, 4).filter((item) => this.#isWrapper(item)).length >= Math.min(items.length, 4) / 2;
    this.found.push({ items, score: scoreOf(weights, parts, this.#likeness(items)) * (areWrappers ? 0.3 : 1) });
  }
}

function scoreOf(weights: number[], partsPerItem: number, likeness: number): number {
  // Leaving out the largest item keeps a page's few big sections from passing for a list.
  const weight = weights.reduce((sum, one) => sum + one, 0) - weights.reduce((most, one) => Math.max(most, one), 0);
  return weight * Math.min(1, 0.4 + (partsPerItem - 1) * 0.4) * (0.3 + 0.7 * likeness);
}

function isLandmark(node: DomNode): boolean {
  return isHeading(node) || node.nodeName === 'a' || node.nodeName === 'img';
}

function startsWithElement(node: DomNode): boolean {
  return node.children.length > 0 && node.children[0] === node.firstChild;
}

function overlaps(one: DomList, other: DomList): boolean {
  const sample = one.items.slice(0, 50);
  const others = nodesOf(other);
  return sample.some((item) => others.some((theirs) => theirs.contains(item) || item.contains(theirs)));
}

/** The best list that stands between two places in a page. */
export function listWithin(text: PageText, { from, to }: { from: number; to: number }): DomList | undefined {
  const finder = new ListFinder(text);
  for (const node of text.dom.nodes.slice(from + 1, to))
    if (node.children.length > 1 && !node.hidden) finder.explore([node]);
  const [best] = finder.found.filter(({ items }) => items[0]?.nodeName !== 'dt').sort((a, b) => b.score - a.score);
  return best && wholeList(text, best);
}

/** The separate lists that could be what a page is about, likeliest first; or those that hold the wanted text. */
export function findLists(text: PageText, most = 4, want?: string): DomList[] {
  const finder = new ListFinder(text);
  for (const node of text.dom.nodes) if (node.children.length > 1 && !node.hidden) finder.explore([node]);
  const lists: DomList[] = [];
  for (const found of finder.found.sort((a, b) => b.score - a.score)) {
    if (lists.length === most) break;
    const nodes = nodesOf(found);
    const weight = nodes.reduce((sum, item) => sum + text.weightOf(item), 0);
    const isMain = text.prominenceOf(found.items[0] as DomNode) > SURROUNDINGS && weight >= text.weight * LEAST_SHARE;
    const holdsWanted = (item: DomNode): boolean => textOfItem(text, item).includes(comparable(want ?? ''));
    const isNew = (list: DomList): boolean => !lists.some((better) => overlaps(list, better));
    const list =
      (want ? nodes.some(holdsWanted) : isMain) && isNew(found) ? wholeList(text, found, Boolean(want)) : undefined;
    if (list && isNew(list)) lists.push(list);
  }
  return lists;
}
