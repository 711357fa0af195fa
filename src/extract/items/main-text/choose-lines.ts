// Chooses a page's main text in two passes: by each line and its place, and then by what was made of the others.

import { groupBy } from '../../../model/groups.ts';
import { type Model, scoreOf, valuesOf } from '../../../model/network.ts';
import { most, sum } from '../../../model/statistics.ts';
import { type DomNode, isHeading } from '../../formats/dom.ts';
import { CONTEXT_FEATURES, FirstPass } from './context-features.ts';
import { LINE_FEATURES, type LinedPage, type LineView, viewOfLine } from './line-features.ts';
import type { Line } from './lines.ts';

export interface TextModels {
  first: Model;
  second: Model;
}

export const LINE_NAMES = Object.keys(LINE_FEATURES);
export const CONTEXT_NAMES = Object.keys(CONTEXT_FEATURES);
/** A lost paragraph is worse than a stray line, so less than an even chance will do. */
const LEAST_CHANCE = 0.4;
const MOST_CAPTION_LINES = 3;
const MOST_ROW_LINES = 5;

export interface MeasuredPage {
  page: LinedPage;
  views: LineView[];
  values: number[][];
}

export function measured(page: LinedPage): MeasuredPage {
  const views = page.lines.map((line) => viewOfLine(page, line));
  return { page, views, values: views.map((view) => valuesOf(LINE_NAMES, LINE_FEATURES, view)) };
}

const chanceOf = (model: Model, values: number[]): number => 1 / (1 + Math.exp(-scoreOf(model, values)));

/** The values of each line for the second pass. */
export function inContext({ page, views, values }: MeasuredPage, model: Model): number[][] {
  const first = new FirstPass(
    page,
    values.map((own) => chanceOf(model, own)),
  );
  return views.map((view, at) => [
    ...(values[at] as number[]),
    ...valuesOf(CONTEXT_NAMES, CONTEXT_FEATURES, { ...view, first }),
  ]);
}

/** Half a table or half a list would mislead, so the lines of each share one chance. A row of many lines only lays out a page. */
function pooled({ lines, count }: LinedPage, chances: number[]): number[] {
  const isMember = ({ block }: Line): boolean =>
    block.nodeName === 'li' || (block.nodeName === 'tr' && count.in(block) <= MOST_ROW_LINES);
  const wholeOf = (line: Line): DomNode | Line =>
    (isMember(line) && line.block.closest(({ nodeName }) => /^(?:table|[ou]l)$/.test(nodeName))) || line;
  const shared = [...chances];
  for (const own of groupBy(lines, wholeOf).values()) {
    const expected = sum(own.map(({ at, length }) => length * (chances[at] as number)));
    for (const { at } of own) shared[at] = expected / sum(own.map(({ length }) => length));
  }
  return shared;
}

/** The labelled sets disagree on whether a picture's caption is text. Here it is not, as it breaks into the sentences around it. */
function isCaption({ holder }: Line, { count }: LinedPage): boolean {
  const isMarked = ({ nodeName, attribs }: DomNode): boolean =>
    nodeName === 'figcaption' || /caption/i.test(attribs.class ?? '');
  const box = holder.closest((node) => count.in(node) > MOST_CAPTION_LINES || isMarked(node));
  return box !== undefined && count.in(box) <= MOST_CAPTION_LINES;
}

export function chooseLines(one: MeasuredPage, { first, second }: TextModels): Line[] {
  const { lines, titleAt } = one.page;
  const chances = pooled(
    one.page,
    inContext(one, first).map((values) => chanceOf(second, values)),
  );
  const others = lines.filter((line) => line.at !== titleAt && !isCaption(line, one.page));
  // A page that is known to be an article has some text, however little.
  const least = Math.min(LEAST_CHANCE, most(others.map(({ at }) => chances[at] as number)) / 2);
  const chosen = others.filter(({ at }) => (chances[at] as number) >= least);
  // A heading at the end is that of something that was left out.
  return chosen.slice(0, chosen.findLastIndex(({ block }) => !isHeading(block)) + 1);
}
