import { comparable, wordsOf } from '../model/names.ts';
import { PAGE_HEADER, SURROUNDING_NAME, SURROUNDING_ROLE } from '../model/words/markup-names.ts';
import { ASIDE_HEADING } from '../model/words/vocabulary.ts';
import { consentOverlays } from './controls/consent.ts';
import { type Dom, type DomNode, ELEMENT, isHeading, isShownText, perView, readText, within } from './formats/dom.ts';
import { standInsAfter } from './items/notices.ts';

/** A run of visible text, and how much it counts as what the page is about. */
export interface Piece {
  node: DomNode;
  text: string;
  weight: number;
}

/** How prominent a part of the page is. Lists at or below `SURROUNDINGS` are never the main one. */
export const SURROUNDINGS = 0.1;
const MARGIN = 0.4;
const LONGEST_MENU = 40;
/** Runs of text in a side column that is the content, and characters in the main part beside it. */
const LEAST_CONTENT = 20;
const LONGEST_PROMPT = 160;
// A long paragraph counts no more than a title, or prose would outweigh any list.
const LONGEST_COUNTED = 80;

/** The visible text of a page, weighed by where it stands. */
export class PageText {
  readonly dom: Dom;
  readonly pieces: Piece[];
  /** For each node, how many pieces come before it. */
  readonly #piecesBefore: Uint32Array;
  readonly #weightBefore: Float64Array;
  readonly #prominence: Float64Array;

  constructor(dom: Dom) {
    this.dom = dom;
    this.#piecesBefore = new Uint32Array(dom.nodes.length + 1);
    this.pieces = [];
    for (const node of dom.nodes) {
      if (isShownText(node)) this.pieces.push({ node, text: comparable(node.nodeValue ?? ''), weight: 0 });
      this.#piecesBefore[node.order + 1] = this.pieces.length;
    }
    this.#prominence = new Float64Array(dom.nodes.length).fill(1);
    this.#rateRegions();
    this.#weightBefore = new Float64Array(this.pieces.length + 1);
    this.#weighPieces();
  }

  get weight(): number {
    return this.weightOf(this.dom.root);
  }

  piecesIn(node: DomNode): Piece[] {
    return this.pieces.slice(...this.#range(node));
  }

  /** At most so many of the pieces from one place in the document to another. */
  piecesFrom(from: number, to: number, most = Infinity): Piece[] {
    const first = this.#piecesBefore[from] as number;
    return this.pieces.slice(first, Math.min(first + most, this.#piecesBefore[to + 1] as number));
  }

  /** At most so many of the pieces before a node, and after it. */
  piecesBefore(node: DomNode, most: number): Piece[] {
    const [from] = this.#range(node);
    return this.pieces.slice(Math.max(0, from - most), from);
  }

  piecesAfter(node: DomNode, most: number): Piece[] {
    const [, to] = this.#range(node);
    return this.pieces.slice(to, to + most);
  }

  piecesBetween(earlier: DomNode, later: DomNode): Piece[] {
    return this.pieces.slice(this.#range(earlier)[1], this.#range(later)[0]);
  }

  countBetween(earlier: DomNode, later: DomNode): number {
    return Math.max(0, this.#range(later)[0] - this.#range(earlier)[1]);
  }

  countIn(node: DomNode): number {
    const [from, to] = this.#range(node);
    return to - from;
  }

  weightOf(node: DomNode): number {
    const [from, to] = this.#range(node);
    return (this.#weightBefore[to] as number) - (this.#weightBefore[from] as number);
  }

  prominenceOf(node: DomNode): number {
    return this.#prominence[node.order] as number;
  }

  /** Whether an element holds nothing but a few short links. */
  isMenu(node: DomNode): boolean {
    const pieces =
      this.countIn(node) <= LONGEST_MENU ? this.piecesIn(node).filter(({ text }) => /\p{L}/u.test(text)) : [];
    const links = pieces.map(
      (piece) =>
        piece.text.length <= 24 && !/\d/.test(piece.text) && piece.node.closest(({ nodeName }) => nodeName === 'a'),
    );
    return new Set(links.filter(Boolean)).size >= Math.max(3, pieces.length * 0.75);
  }

  /** Whether the main part of the page says something. */
  says(words: RegExp): boolean {
    return this.pieces.some(
      ({ node, text }) => text.length < 160 && this.prominenceOf(node) > SURROUNDINGS && words.test(text),
    );
  }

  /** The main part of the page shows placeholders for something that is still to come. */
  get isWaiting(): boolean {
    const isPlaceholder = ({ attribs }: DomNode): boolean =>
      attribs['aria-busy'] === 'true' || /skeleton|shimmer|spinner/i.test(attribs.class ?? '');
    return (
      this.says(/^loading\W*$/) ||
      this.dom.nodes.some((node) => !node.hidden && isPlaceholder(node) && this.prominenceOf(node) > SURROUNDINGS)
    );
  }

  /** The main part of the page shows a map or a chart. */
  get showsGraphic(): boolean {
    return this.dom.nodes.some(
      (node) =>
        !node.hidden &&
        (node.nodeName === 'canvas' ||
          (node.nodeName === 'svg' && node.end - node.order > 20) ||
          /\b(?:leaflet-container|gm-style)\b/.test(node.attribs.class ?? '')),
    );
  }

  #range(node: DomNode): [number, number] {
    return [this.#piecesBefore[node.order] as number, this.#piecesBefore[node.end + 1] as number];
  }

  /** Choices, each with its count in brackets. */
  #holdsFacets(node: DomNode): boolean {
    const pieces = this.piecesIn(node);
    return pieces.filter(({ text }) => /\(\d[\d,.]*\)$/.test(text)).length >= pieces.length * 0.45;
  }

  /** Whether a side column is the page's content, as an inbox is beside a pane that waits for a choice. */
  #isAllThereIs(aside: DomNode): boolean {
    const isFrame = ({ nodeName }: DomNode): boolean => /^(?:aside|nav|header|footer|button)$/.test(nodeName);
    const own = this.piecesIn(aside);
    const linked = own.filter(({ node }) => node.closest(({ nodeName }) => nodeName === 'a' || nodeName === 'label'));
    if (own.length < LEAST_CONTENT || linked.length > own.length * 0.8 || this.#holdsFacets(aside)) return false;
    const rest = this.pieces.filter(({ node }) => !node.closest(isFrame));
    return rest.reduce((sum, { text }) => sum + text.length, 0) <= LONGEST_PROMPT;
  }

  #isAtTheEdge(node: DomNode, title: DomNode | undefined): boolean {
    const [from, to] = this.#range(node);
    // The last of several like columns is no more a menu than the others.
    const before = node.parentNode?.children[node.place - 1];
    const isColumn =
      before?.nodeName === node.nodeName &&
      node.attribs.class !== undefined &&
      before.attribs.class === node.attribs.class;
    return (
      !(isColumn && this.prominenceOf(before) === 1) &&
      !(title && node.contains(title)) &&
      (node.end < (title?.order ?? 0) || (from <= 2 && !title) || to >= this.pieces.length - 2)
    );
  }

  #lower(from: number, to: number, level: number): void {
    for (let at = from; at <= to; at++) this.#prominence[at] = Math.min(this.#prominence[at] as number, level);
  }

  #rateRegions(): void {
    const elements = this.dom.nodes.filter((node) => node.nodeType === ELEMENT && !node.hidden);
    const main = elements.find((node) => node.nodeName === 'main' || node.attribs.role === 'main');
    const title = elements.find((node) => node.nodeName === 'h1');
    if (main) {
      this.#lower(0, main.order - 1, MARGIN);
      this.#lower(main.end + 1, this.dom.nodes.length - 1, MARGIN);
    }
    for (const overlay of consentOverlays(this.dom)) this.#lower(overlay.order, overlay.end, 0);
    const notice = standInsAfter(this.dom);
    const end = notice?.closest(isHeading)?.end ?? notice?.end;
    if (end !== undefined) this.#lower(end + 1, this.dom.nodes.length - 1, SURROUNDINGS);
    const showsGraphic = this.showsGraphic;
    for (const node of elements) {
      if (this.prominenceOf(node) <= SURROUNDINGS || (main && node.contains(main)) || holdsContent(node)) continue;
      const level = this.#levelOf(node, main, title, showsGraphic);
      if (level !== undefined) this.#lower(node.order, node.end, level);
      else if (isHeading(node) && node !== title) this.#rateSection(node);
    }
  }

  /** How little an element counts for what it is or where it stands; undefined if it counts in full. */
  #levelOf(
    node: DomNode,
    main: DomNode | undefined,
    title: DomNode | undefined,
    showsGraphic: boolean,
  ): number | undefined {
    const { role = '', id = '', class: classes = '' } = node.attribs;
    const isPagePart = /^(?:header|footer)$/.test(node.nodeName) && !node.closest(isRecordLike);
    if (/^(?:nav|select|dialog)$/.test(node.nodeName) || isPagePart || SURROUNDING_ROLE.test(role)) return SURROUNDINGS;
    // Beside a map, the list that matters is often in the side panel.
    if (node.nodeName === 'aside') return showsGraphic || this.#isAllThereIs(node) ? MARGIN : SURROUNDINGS;
    // A wrapper is often named for what it holds: `with-sidebar`.
    const isWrapper =
      (title && node.contains(title)) || (this.countIn(node) > this.pieces.length * 0.6 && !this.#holdsFacets(node));
    const isNamed =
      SURROUNDING_NAME.test(wordsOf(`${id} ${classes}`)) ||
      [id, ...node.classes].some((name) => PAGE_HEADER.test(name));
    if (isNamed && !isWrapper) return MARGIN / 2;
    if (!main?.contains(node) && this.#isAtTheEdge(node, title) && this.isMenu(node)) return SURROUNDINGS;
    return node.layout.includes('side') ? MARGIN : undefined;
  }

  /** What follows "You may also like" is not what the page is about. */
  #rateSection(heading: DomNode): void {
    const words = readText(this.dom, heading);
    if (words.length > 50 || !ASIDE_HEADING.test(words) || heading.closest((node) => node.nodeName === 'a')) return;
    if (heading.children.some((child) => child.nodeName === 'a')) return;
    const section = heading.closest((node) => this.countIn(node) > this.countIn(heading) + 2) ?? heading;
    const after = this.dom.nodes.slice(heading.end + 1, section.end + 1);
    const nextHeading = after.find(
      (node) => node.nodeName === heading.nodeName && node.parentNode === heading.parentNode,
    );
    const end = Math.min(nextHeading ? nextHeading.order - 1 : section.end, this.#endOfSuggestions(heading, section));
    this.#lower(heading.order, end, SURROUNDINGS);
  }

  /** Suggestions that stand in a box end with it, where a much larger box follows with no heading of its own. */
  #endOfSuggestions(heading: DomNode, section: DomNode): number {
    const [box, ...others] = section.children.filter((child) => child.order > heading.end && this.countIn(child) > 2);
    const isMain = (other: DomNode): boolean => this.countIn(other) > this.countIn(box as DomNode) * 3;
    const links = box ? within(this.dom, box).filter(({ nodeName }) => nodeName === 'a') : [];
    return ((links.length > 1 && others.find(isMain)?.order) || Infinity) - 1;
  }

  #weighPieces(): void {
    const repeats = new Map<string, number>();
    for (const { text } of this.pieces) repeats.set(text, (repeats.get(text) ?? 0) + 1);
    for (const [index, piece] of this.pieces.entries()) {
      // Text that stands many times, such as "Add to cart", is the template's and not the data's.
      const times = repeats.get(piece.text) as number;
      piece.weight = (Math.min(piece.text.length, LONGEST_COUNTED) * this.prominenceOf(piece.node)) / Math.sqrt(times);
      this.#weightBefore[index + 1] = (this.#weightBefore[index] as number) + piece.weight;
    }
  }
}

function isRecordLike(node: DomNode): boolean {
  return /^(?:article|li|section|main)$/.test(node.nodeName);
}

/** Some grid libraries call themselves complementary, and some accordions a list of tabs. */
function holdsContent(node: DomNode): boolean {
  const inner = { complementary: 'grid', tablist: 'tabpanel' }[node.attribs.role ?? ''];
  return inner !== undefined && within(node.dom, node).some(({ attribs }) => attribs.role === inner);
}

export const textOfPage = perView((dom): PageText => new PageText(dom));
