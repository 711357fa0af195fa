// What each part of a page holds, counted once, so that hundreds of candidates can be measured quickly.

import { remembered } from '../../model/remembered.ts';
import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { type DomNode, ELEMENT, isHeading } from '../formats/dom.ts';
import type { PageText, Piece } from '../page-text.ts';
import { showsPrice } from '../shape/money.ts';

/** A record's nodes, by their places in the document. */
export interface Span {
  from: number;
  to: number;
}

/** How many nodes of each kind there are. */
export type Parts = Map<number, number>;

/** The share of all their kinds that two rows have in common. */
export function overlapOf(one: Parts, other: Parts): number {
  let shared = 0;
  for (const kind of one.keys()) if (other.has(kind)) shared++;
  return shared / (one.size + other.size - shared || 1);
}

const MEASURES = [
  /** Runs of text and pictures. */
  'atoms',
  'pieces',
  'chars',
  /** Characters, where long and repeated texts count less. */
  'size',
  /** Size, where the page's margins count less. */
  'weight',
  'unlinkedWeight',
  'linkChars',
  'proseChars',
  'codeChars',
  'boldChars',
  'links',
  'images',
  'headings',
  'linkedHeadings',
  'digits',
  'numbers',
  'dates',
  'prices',
  'fields',
] as const;
export type Measure = (typeof MEASURES)[number];

const IN_LINK = 1;
const IN_HEADING = 2;
const IN_CODE = 4;
const IN_BOLD = 8;
const IN_MENU = 16;
const FLAGS: Record<string, number> = {
  pre: IN_CODE,
  code: IN_CODE,
  b: IN_BOLD,
  strong: IN_BOLD,
  th: IN_BOLD,
  select: IN_MENU,
  svg: IN_MENU,
};
const LONGEST_COUNTED = 80;
/** A picture counts as so many characters. */
const PICTURE_SIZE = 8;
const DATE =
  /\d\d?[-./]\d\d?[-./]\d\d|\d{4}[-./年]\d|\d\d?\.? ?\p{L}{3,10}\.?,? (?:19|20)\d\d|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\d (?:\p{L}+ ago|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|\d:\d\d/u;

const leadsAway = ({ nodeName, attribs }: DomNode): boolean =>
  nodeName === 'a' && /^(?!#[^/!]*$|javascript:)./.test(attribs.href ?? '');

function valueTypeOfPiece({ node, text }: Piece): 'words' | 'numbers' | 'dates' | 'prices' {
  if (!/\d/.test(text)) return 'words';
  if (text.length <= 30 && showsPrice(node.nodeValue?.trim() ?? '')) return 'prices';
  return DATE.test(text.slice(0, 120)) ? 'dates' : 'numbers';
}

/** The elements that the same steps lead to from the root. */
class Paths {
  readonly groups: DomNode[][] = [[]];
  readonly #ids: Int32Array;

  constructor(elements: DomNode[], size: number, stepTo: (node: DomNode) => string | number | undefined) {
    const known = new Map<string, number>();
    this.#ids = new Int32Array(size);
    for (const node of elements) {
      const path = `${this.#ids[node.parentNode?.order ?? 0]} ${stepTo(node)}`;
      const id = known.get(path) ?? this.groups.push([]) - 1;
      known.set(path, id);
      this.#ids[node.order] = id;
      this.groups[id]?.push(node);
    }
  }

  twinsOf({ order }: DomNode): DomNode[] {
    return this.groups[this.#ids[order] as number] ?? [];
  }
}

export class Outline {
  readonly text: PageText;
  /** The shown elements that hold a text or a picture. */
  readonly elements: DomNode[];
  /** For each node, a number for what it is: its tag and class, or for a text its parent and its look. 0 if it shows nothing. */
  readonly kinds: Int32Array;
  /** The places of the nodes of each kind. */
  readonly places: number[][] = [[]];
  /** For each element, a number for the tags from the root to it; and one for their kinds. */
  readonly tagPaths: Paths;
  readonly kindPaths: Paths;
  readonly #classes = new Map<string | undefined, string[]>();
  readonly #kindIds = new Map<string, number>();
  readonly #sums: Record<Measure, Float64Array>;
  readonly #parts = new Map<number, Parts>();

  constructor(text: PageText) {
    const { nodes } = text.dom;
    this.text = text;
    this.kinds = new Int32Array(nodes.length);
    this.#sums = Object.fromEntries(MEASURES.map((name) => [name, new Float64Array(nodes.length + 1)])) as never;
    const looks = this.#count();
    for (const sums of Object.values(this.#sums))
      for (let at = 1; at < sums.length; at++) sums[at] = (sums[at] as number) + (sums[at - 1] as number);
    this.elements = nodes.filter((node) => node.nodeType === ELEMENT && this.of('atoms', node) > 0);
    for (const node of nodes) if (node.parentNode && this.of('atoms', node) > 0) this.#classify(node, looks.get(node));
    this.tagPaths = new Paths(this.elements, nodes.length, ({ nodeName }) => nodeName);
    this.kindPaths = new Paths(this.elements, nodes.length, ({ order }) => this.kinds[order]);
  }

  sum(measure: Measure, from: number, to: number): number {
    const sums = this.#sums[measure];
    return (sums[to + 1] as number) - (sums[from] as number);
  }

  of(measure: Measure, { order, end }: DomNode): number {
    return this.sum(measure, order, end);
  }

  total(measure: Measure): number {
    return this.of(measure, this.text.dom.root);
  }

  /** Leaving out the largest row keeps a page's few big sections from passing for a list. Replies count once. */
  besideLargest(measure: Measure, spans: Span[]): number {
    let all = 0;
    let largest = 0;
    let end = -1;
    for (const { from, to } of spans) {
      const own = to > end ? this.sum(measure, from, to) : 0;
      all += own;
      largest = Math.max(largest, own);
      end = Math.max(end, to);
    }
    return all - largest;
  }

  firstLinkIn({ from, to }: Span): DomNode | undefined {
    if (this.sum('links', from, to) === 0) return undefined;
    let at = from;
    while (this.sum('links', at, at) === 0) at++;
    return this.text.dom.nodes[at];
  }

  /** The classes that do not come and go. */
  classesOf(node: DomNode): string[] {
    const written = node.attribs.class;
    const classes = this.#classes.get(written) ?? node.classes.filter((name) => !STATE_CLASS.test(name));
    this.#classes.set(written, classes);
    return classes;
  }

  /** Those of a span, but for its first node. */
  partsOf({ from, to }: Span): Parts {
    const key = from * this.kinds.length + to;
    const known = this.#parts.get(key);
    if (known) return known;
    const parts = new Map<number, number>();
    for (let at = from + Number(to > from); at <= to; at++) {
      const kind = this.kinds[at] as number;
      if (kind) parts.set(kind, (parts.get(kind) ?? 0) + 1);
    }
    this.#parts.set(key, parts);
    return parts;
  }

  #add(measure: Measure, node: DomNode, amount: number | boolean): void {
    this.#sums[measure][node.order + 1] = Number(amount);
  }

  #count(): Map<DomNode, string> {
    const { dom, pieces } = this.text;
    const flags = new Uint8Array(dom.nodes.length);
    for (const node of dom.nodes) {
      if (node.hidden || !node.parentNode) continue;
      const own = node.nodeType === ELEMENT ? this.#countElement(node) : 0;
      flags[node.order] = (flags[node.parentNode.order] as number) | own;
    }
    const times = new Map<string, number>();
    for (const { text } of pieces) times.set(text, (times.get(text) ?? 0) + 1);
    const looks = new Map<DomNode, string>();
    for (const piece of pieces) {
      const { node, text } = piece;
      const around = flags[piece.node.order] as number;
      const look = valueTypeOfPiece(piece);
      if (around & IN_MENU) continue;
      looks.set(node, look);
      this.#countText(node, text.length, around);
      this.#add('size', node, Math.min(text.length, LONGEST_COUNTED) / Math.sqrt(times.get(text) as number));
      this.#add('weight', node, piece.weight);
      if (!(around & IN_LINK) || look !== 'words') this.#add('unlinkedWeight', node, piece.weight);
      this.#add('numbers', node, look !== 'words');
      if (look !== 'words') this.#add('digits', node, text.replace(/\D+/g, '').length);
      if (look === 'dates' || look === 'prices') this.#add(look, node, 1);
    }
    return looks;
  }

  #countText(node: DomNode, length: number, around: number): void {
    this.#add('atoms', node, 1);
    this.#add('pieces', node, 1);
    this.#add('chars', node, length);
    if (around & IN_LINK) this.#add('linkChars', node, length);
    else if (around & IN_CODE) this.#add('codeChars', node, length);
    else if (length >= LONGEST_COUNTED) this.#add('proseChars', node, length);
    if (around & (IN_BOLD | IN_HEADING)) this.#add('boldChars', node, length);
    if (around & IN_LINK && around & IN_HEADING) this.#add('linkedHeadings', node, 1);
  }

  /** Gives the flags that the element passes on to its text. */
  #countElement(node: DomNode): number {
    const { nodeName, attribs } = node;
    if (nodeName === 'img') {
      this.#add('atoms', node, 1);
      this.#add('images', node, 1);
      this.#add('size', node, PICTURE_SIZE);
      this.#add('weight', node, PICTURE_SIZE * this.text.prominenceOf(node));
    } else if (nodeName === 'a') this.#add('links', node, leadsAway(node));
    else if (/^(?:input|select|textarea)$/.test(nodeName)) this.#add('fields', node, attribs.type !== 'hidden');
    else if (isHeading(node)) {
      this.#add('headings', node, 1);
      return IN_HEADING;
    }
    return leadsAway(node) ? IN_LINK : (FLAGS[nodeName] ?? 0);
  }

  #classify(node: DomNode, look: string | undefined): void {
    const parent = node.parentNode as DomNode;
    const tagOf = ({ nodeName, place }: DomNode): string => (nodeName === 'td' ? `td${place}` : nodeName);
    const mark = look ? undefined : this.classesOf(node).find((name) => !/\d\d|-\d$/.test(name));
    const name = look
      ? `${this.kinds[parent.order]} ${look}`
      : mark
        ? `${tagOf(node)}.${mark}`
        : `${node.nodeName === 'td' ? '' : tagOf(parent)}>${tagOf(node)}`;
    const kind = this.#kindIds.get(name) ?? this.places.push([]) - 1;
    this.#kindIds.set(name, kind);
    this.kinds[node.order] = kind;
    this.places[kind]?.push(node.order);
  }
}

export const outlineOf = remembered((text: PageText): Outline => new Outline(text));
