// What the first chances of a page's other lines say of one. A text hangs together, so they correct much.

import type { Features } from '../../../model/network.ts';
import { sum } from '../../../model/statistics.ts';
import { type DomNode, isHeading } from '../../formats/dom.ts';
import { forEach, type LinedPage, type LineView } from './line-features.ts';
import { type Line, LineSums } from './lines.ts';

/** The run of lines whose gains add up to the most. */
function bestRunOf(gains: number[]): { from: number; to: number } {
  let best = { from: 0, to: 0, gain: 0 };
  let run = best;
  for (const [at, gain] of gains.entries()) {
    run = run.gain > 0 ? { from: run.from, to: at, gain: run.gain + gain } : { from: at, to: at, gain };
    if (run.gain > best.gain) best = run;
  }
  return best;
}

export class FirstPass {
  readonly chances: number[];
  /** The length of main text that can be expected. */
  readonly expected: LineSums;
  /** The element, and the run of lines, that hold most of it and least else. */
  readonly box: DomNode;
  readonly run: { from: number; to: number };
  /** For each line, the place of the last heading up to it, or -1. */
  readonly headings: number[] = [];
  readonly #groups = new Map<Line[], { length: number; expected: number }>();

  constructor({ lines, length, outline, subject }: LinedPage, chances: number[]) {
    this.chances = chances;
    this.expected = new LineSums(lines, (line) => line.length * (chances[line.at] as number));
    const gainOf = (node: DomNode): number => this.expected.in(node) - length.in(node) / 2;
    this.box = outline.elements.reduce((best, node) => (gainOf(node) >= gainOf(best) ? node : best), subject.dom.root);
    this.run = bestRunOf(lines.map((line) => line.length * ((chances[line.at] as number) - 0.5)));
    for (const { at, block } of lines) this.headings.push(isHeading(block) ? at : (this.headings.at(-1) ?? -1));
  }

  totalOf(group: Line[]): { length: number; expected: number } {
    const total = this.#groups.get(group) ?? {
      length: sum(group.map(({ length }) => length)),
      expected: sum(group.map(({ length, at }) => length * (this.chances[at] as number))),
    };
    this.#groups.set(group, total);
    return total;
  }
}

export type ContextView = LineView & { first: FirstPass };

function chanceBetween({ page, first }: ContextView, from: number, to: number): number {
  return first.expected.between(from, to) / (page.length.between(from, to) || 1);
}

const alike = ({ line, page, first }: ContextView) => first.totalOf(page.builtAlike.get(line) ?? []);

export const CONTEXT_FEATURES: Features<ContextView> = {
  chance: ({ line, first }) => first.chances[line.at] as number,
  chanceAlike: (view) => alike(view).expected / alike(view).length,
  shareAlike: (view) => alike(view).expected / (view.first.expected.all + 1),
  isInBestBox: ({ line, first }) => first.box.contains(line.holder),
  isBesideBestBox: ({ line, page, first }) => page.boxAround(first.box).contains(line.holder),
  depthInBestBox: ({ boxes, first }) => boxes.filter((box) => first.box.contains(box)).length,
  linesBeforeRun: ({ line, first }) => Math.max(0, first.run.from - line.at),
  linesAfterRun: ({ line, first }) => Math.max(0, line.at - first.run.to),
  linesIntoRun: ({ line, first: { run } }) => Math.max(0, Math.min(line.at - run.from, run.to - line.at) + 1),
  shareBefore: ({ line, first }) => first.expected.between(0, line.at) / (first.expected.all + 1),
  expectedBefore: ({ line, first }) => first.expected.between(0, line.at),
  expectedAfter: ({ line, first }) => first.expected.between(line.at + 1, Infinity),
  chanceOfHeading: ({ line, first }) => first.chances[first.headings[line.at] as number] ?? 0,
  ...forEach<ContextView, number>([1, 3, 10], (reach) => ({
    [`chanceBefore${reach}`]: (view) => chanceBetween(view, view.line.at - reach, view.line.at),
    [`chanceAfter${reach}`]: (view) => chanceBetween(view, view.line.at + 1, view.line.at + 1 + reach),
  })),
  ...forEach<ContextView, number>([0, 1, 2, 3], (level) => ({
    [`box${level}Chance`]: ({ boxes, page, first }) =>
      first.expected.in(boxes[level] as DomNode) / (page.length.in(boxes[level] as DomNode) || 1),
    [`box${level}Share`]: ({ boxes, first }) => first.expected.in(boxes[level] as DomNode) / (first.expected.all + 1),
  })),
};
