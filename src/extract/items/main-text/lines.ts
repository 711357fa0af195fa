// A page's text as lines, such as paragraphs, headings and rows. Each is taken into the main text whole, or not at all.

import { sum } from '../../../model/statistics.ts';
import { type DomNode, isBlock } from '../../formats/dom.ts';
import { formulasIn } from '../../formats/formulas.ts';
import type { PageText, Piece } from '../../page-text.ts';
import { isForScreenReaders, isLigature } from '../../selectors/shown-values.ts';
import { lengthOf } from '../own-prose.ts';

export interface Line {
  /** Its place among the page's lines. */
  at: number;
  /** The smallest element that holds all of it. */
  holder: DomNode;
  block: DomNode;
  pieces: Piece[];
  text: string;
  length: number;
  /** How much of that length is in links. */
  linked: number;
}

const isNoText = (node: DomNode): boolean =>
  /^(?:svg|select|textarea)$/.test(node.nodeName) || isForScreenReaders(node) || isLigature(node);

const MOST_CELL_BREAKS = 4;

/** Older pages set their menu and their text side by side in the cells of a table. */
const isLayoutCell = ({ nodeName, children }: DomNode): boolean =>
  nodeName === 'td' && children.filter(isBlock).length > MOST_CELL_BREAKS;

function lineOf(pieces: Piece[], block: DomNode, at: number, isInLink: Uint8Array): Line {
  const [first, last] = [pieces[0], pieces.at(-1)] as [Piece, Piece];
  return {
    at,
    holder: first.node.parentNode?.closest((node) => node.contains(last.node)) as DomNode,
    block,
    pieces,
    text: pieces.map(({ text }) => text).join(' '),
    length: lengthOf(pieces),
    linked: lengthOf(pieces.filter(({ node }) => isInLink[node.order])),
  };
}

export function linesOf({ dom, pieces }: PageText): Line[] {
  const runs: { block: DomNode; pieces: Piece[] }[] = [];
  const blocks = [dom.root];
  const formulas = formulasIn(dom);
  const isInLink = new Uint8Array(dom.nodes.length);
  let next = 0;
  let skipTo = 0;
  let isBroken = false;
  for (const node of dom.nodes.slice(1)) {
    const { order } = node.parentNode as DomNode;
    const around = blocks[order] as DomNode;
    // Code is one line, however it is laid out.
    const breaks = (isBlock(node) || isLayoutCell(node)) && around.nodeName !== 'pre';
    const block = breaks ? node : around;
    blocks[node.order] = block;
    isInLink[node.order] = isInLink[order] || Number(node.nodeName === 'a' && 'href' in node.attribs);
    isBroken ||= breaks && !node.hidden;
    if (node.order > skipTo && (isNoText(node) || formulas.has(node))) skipTo = node.end;
    const piece = pieces[next]?.node === node ? pieces[next++] : undefined;
    if (!piece || node.order <= skipTo) continue;
    if (isBroken || runs.at(-1)?.block !== block) runs.push({ block, pieces: [] });
    runs.at(-1)?.pieces.push(piece);
    isBroken = false;
  }
  return runs.map((run, at) => lineOf(run.pieces, run.block, at, isInLink));
}

/** An amount for each line, added up so that any element's or any run's is known at once. */
export class LineSums {
  readonly all: number;
  readonly #lines: Line[];
  /** For each node, the sum of the lines that begin before it. */
  readonly #before: Float64Array;

  constructor(lines: Line[], amountOf: (line: Line) => number) {
    const amounts = lines.map(amountOf);
    const before = new Float64Array((lines[0]?.block.dom.nodes.length ?? 0) + 1);
    for (const { pieces, at } of lines) before[(pieces[0] as Piece).node.order + 1] = amounts[at] as number;
    for (let at = 1; at < before.length; at++) before[at] = (before[at] as number) + (before[at - 1] as number);
    this.all = sum(amounts);
    this.#lines = lines;
    this.#before = before;
  }

  in({ order, end }: DomNode): number {
    return (this.#before[end + 1] as number) - (this.#before[order] as number);
  }

  /** Of the lines from one place up to another. Either may lie outside the page. */
  between(from: number, to: number): number {
    return this.#upTo(to) - this.#upTo(from);
  }

  #upTo(at: number): number {
    const start = this.#lines[Math.max(0, at)]?.pieces[0]?.node.order;
    return start === undefined ? this.all : (this.#before[start] as number);
  }
}
