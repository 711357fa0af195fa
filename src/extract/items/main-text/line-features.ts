// What speaks for a line being part of a page's main text. text-weights.json says how much.

import { groupBy } from '../../../model/groups.ts';
import { comparable, wordsOf } from '../../../model/names.ts';
import type { Features } from '../../../model/network.ts';
import { sum } from '../../../model/statistics.ts';
import { ARTICLE_MARKS, REGION_MARKS } from '../../../model/words/markup-names.ts';
import { type Dom, type DomNode, ELEMENT, isHeading, readText } from '../../formats/dom.ts';
import { type Outline, outlineOf } from '../../lists/outline.ts';
import { looksLikeButton } from '../../selectors/shown-values.ts';
import { lettersOf, type Subject } from '../subject.ts';
import { type Line, LineSums, linesOf } from './lines.ts';

const LEAST_SENTENCE = 60;
/** A site's own "comments" and "related" are named by their headings too. */
const LEAST_NAMED = 3;
const FAR = 500;
const SENTENCE_END = /[.!?…。！？؟।]["'”’»)\]」]?$/;

/** Where ids are made from the author's headings, a word in one says nothing of what its element is. */
function namedByHeadings(dom: Dom): Set<DomNode> {
  const named = dom.nodes.filter(isHeading).flatMap((heading) => {
    const words = lettersOf(readText(dom, heading)).replace(/^\d+/, '');
    const isNamed = (node: DomNode | null | undefined): node is DomNode =>
      words !== '' &&
      lettersOf(node?.attribs.id ?? '')
        .replace(/^(?:sec|\d+)/, '')
        .startsWith(words.replace(/^sec/, ''));
    return [heading, heading.parentNode, heading.parentNode?.parentNode].filter(isNamed);
  });
  return new Set(named.length >= LEAST_NAMED ? named : []);
}

const { main, record, comments, prose, menu, edge, side, extra, slider, overlay, veiled, pager } = REGION_MARKS;
const MARKS = Object.entries({
  ...{ main, record, comments, prose, menu, edge, side, extra, slider, overlay, veiled, pager },
  ...ARTICLE_MARKS,
});
const TAGS = ['article', 'main', 'aside', 'nav', 'header', 'footer', 'form', 'figure', 'blockquote', 'table', 'li'];

/** For each region that a node stands in, the nearest element of that kind. */
type Regions = Record<string, DomNode | undefined>;

/** The regions that an element is by the standards, and not by a site's own words. */
function plainRegionsOf(node: DomNode): string[] {
  const { role, itemprop, property } = node.attribs;
  return [
    TAGS.includes(node.nodeName) && node.nodeName,
    role === 'main' && 'main',
    /\barticleBody\b/.test(itemprop ?? property ?? '') && 'declaredBody',
    (looksLikeButton(node) || node.nodeName === 'label') && 'control',
  ].flatMap((region) => region || []);
}

function regionsIn(dom: Dom, named: Set<DomNode>): Regions[] {
  const known = new Map<string, string[]>();
  const marksOf = (name: string | undefined = ''): string[] => {
    const words = known.has(name) ? '' : wordsOf(name);
    const marks = known.get(name) ?? MARKS.flatMap(([mark, pattern]) => (pattern.test(words) ? `${mark}Mark` : []));
    known.set(name, marks);
    return marks;
  };
  const regions: Regions[] = [{}];
  for (const node of dom.nodes) {
    if (node.nodeType !== ELEMENT || node.hidden) continue;
    const { role, id, class: classes, itemprop, 'data-testid': testId } = node.attribs;
    const names = [role, named.has(node) ? '' : id, classes, itemprop, testId];
    const own = /^(?:html|body)$/.test(node.nodeName) ? [] : names.flatMap(marksOf);
    own.push(...plainRegionsOf(node), ...(named.has(node) ? ['named'] : []));
    const around = regions[node.parentNode?.order ?? 0] ?? {};
    regions[node.order] = own.length > 0 ? { ...around, ...Object.fromEntries(own.map((one) => [one, node])) } : around;
  }
  return regions;
}

const proseIn = ({ text, length, linked }: Line): number =>
  length - linked >= LEAST_SENTENCE || (length >= 25 && SENTENCE_END.test(text)) ? length - linked : 0;

const buildOf = ({ block }: Line): string =>
  [block, block.parentNode, block.parentNode?.parentNode].map((node) => `${node?.nodeName}.${node?.classes[0]}`).join();

const longWordsIn = (text: string): string[] => text.match(/[\p{L}\p{N}]{4,}/gu) ?? [];

/** What is worked out once for all of a page's lines. */
export class LinedPage {
  readonly subject: Subject;
  readonly outline: Outline;
  readonly lines: Line[];
  readonly count: LineSums;
  readonly length: LineSums;
  readonly linked: LineSums;
  readonly prose: LineSums;
  /** For each line, those that are built like it, and those that say the same. */
  readonly builtAlike: Map<Line, Line[]>;
  readonly repeats: Map<Line, Line[]>;
  /** The place of the line with the page's title, or -1. */
  readonly titleAt: number;
  /** The element whose own paragraphs have the most prose. */
  readonly densest: DomNode;
  readonly summary: string;
  readonly topicWords: Set<string>;
  readonly #regions: Regions[];

  constructor(subject: Subject) {
    const { dom, text, heading, declared } = subject;
    const lines = linesOf(text);
    const byLine = (keyOf: (line: Line) => string): Map<Line, Line[]> =>
      new Map([...groupBy(lines, keyOf).values()].flatMap((same) => same.map((line) => [line, same] as const)));
    this.subject = subject;
    this.outline = outlineOf(text);
    this.lines = lines;
    this.count = new LineSums(lines, () => 1);
    this.length = new LineSums(lines, ({ length }) => length);
    this.linked = new LineSums(lines, ({ linked }) => linked);
    this.prose = new LineSums(lines, proseIn);
    this.builtAlike = byLine(buildOf);
    this.repeats = byLine((line) => line.text);
    this.titleAt = lines.findIndex(({ pieces }) => pieces.some(({ node }) => heading?.contains(node)));
    this.summary = comparable(declared.meta('description', 'og:description') ?? '');
    this.topicWords = new Set(longWordsIn(`${lines[this.titleAt]?.text ?? ''} ${this.summary}`));
    this.#regions = regionsIn(dom, namedByHeadings(dom));
    const boxes = [...groupBy(lines, (line) => this.boxAround(line.block))].map(([box, own]) => ({
      box,
      prose: sum(own.map((line) => proseIn(line) * text.prominenceOf(line.holder))),
    }));
    this.densest = boxes.sort((a, b) => b.prose - a.prose)[0]?.box ?? dom.root;
  }

  regionAround({ holder }: Line, region: string): DomNode | undefined {
    return this.#regions[holder.order]?.[region];
  }

  /** The nearest element around a node that holds more lines than it. Mere wrappers are passed over. */
  boxAround(node: DomNode): DomNode {
    const count = this.count.in(node);
    return node.closest((one) => this.count.in(one) > count) ?? node.dom.root;
  }

  proseShareOf(node: DomNode | undefined): number {
    return node ? (this.prose.in(node) + 1) / (this.prose.all + 1) : 0;
  }
}

export interface LineView {
  line: Line;
  page: LinedPage;
  /** The elements around the line, each with more lines than the one before. */
  boxes: DomNode[];
}

export function viewOfLine(page: LinedPage, line: Line): LineView {
  const boxes = [page.count.in(line.block) > 1 ? line.block : page.boxAround(line.block)];
  while (boxes.length < 4) boxes.push(page.boxAround(boxes.at(-1) as DomNode));
  return { line, page, boxes };
}

/** The same features for each of several things, such as the boxes around a line. */
export const forEach = <View, Key>(keys: Key[], featuresOf: (key: Key) => Features<View>): Features<View> =>
  Object.assign({}, ...keys.map(featuresOf));

const isTag =
  (names: RegExp) =>
  ({ line }: LineView) =>
    names.test(line.block.nodeName);

const OF_THE_LINE: Features<LineView> = {
  length: ({ line }) => line.length,
  prose: ({ line }) => proseIn(line),
  linkShare: ({ line }) => line.linked / line.length,
  isLink: ({ line }) => line.linked === line.length,
  leadsWithin: ({ line }) =>
    line.linked * 2 > line.length &&
    line.holder.closest(({ nodeName }) => nodeName === 'a')?.attribs.href?.startsWith('#') === true,
  endsSentence: ({ line }) => SENTENCE_END.test(line.text),
  endsWithColon: ({ line }) => /[:：]$/.test(line.text),
  isCutOff: ({ line }) => /(?:\.\.\.|…)\]?(?: \p{L}+ \p{L}+)?\W*$/u.test(line.text),
  commas: ({ line }) => line.text.split(/[,，、]/).length - 1,
  digitShare: ({ line }) => line.text.replace(/\D+/g, '').length / line.length,
  isCapitals: ({ line }) => line.pieces.every(({ node }) => /^\P{Ll}*\p{Lu}\P{Ll}*$/u.test(node.nodeValue ?? '')),
  unlinked: ({ line }) => line.length - line.linked,
  endsInBrackets: ({ line }) => /[)\]]$/.test(line.text),
  isCaption: isTag(/^figcaption$/),
  hasSigns: ({ line }) => /[©|·•»›→@]/.test(line.text),
  hasDate: ({ line, page }) => line.length < 100 && page.outline.of('dates', line.holder) > 0,
  isParagraph: isTag(/^p$/),
  isHeading: ({ line }) => isHeading(line.block),
  isMinorHeading: isTag(/^h[4-6]$/),
  isItem: isTag(/^(?:li|d[dt])$/),
  isRow: isTag(/^tr$/),
  isCode: ({ line }) => line.holder.closest(({ nodeName }) => nodeName === 'pre' || nodeName === 'code') !== undefined,
  isLoose: ({ line, page }) => page.count.in(line.block) > 1,
  isStressed: ({ line }) => /^(?:i|em)$/.test(line.holder.nodeName),
  isBold: ({ line }) => /^(?:b|strong)$/.test(line.holder.nodeName),
  isSmall: ({ line }) => /^(?:small|span|time|cite)$/.test(line.holder.nodeName),
  hasClass: ({ line }) => line.block.classes.length > 0,
  followsPicture: ({ line: { at, pieces }, page }) =>
    page.outline.sum('images', page.lines[at - 1]?.pieces.at(-1)?.node.order ?? 0, pieces[0]?.node.order ?? 0) > 0,
  repeats: ({ line, page }) => (page.repeats.get(line)?.length ?? 1) - 1,
  isSummary: ({ line, page }) => page.summary.length > 40 && line.text.includes(page.summary.slice(0, 40)),
  topicWords: ({ line, page }) => new Set(longWordsIn(line.text).filter((word) => page.topicWords.has(word))).size,
  prominence: ({ line, page }) => (page.regionAround(line, 'named') ? 1 : page.subject.text.prominenceOf(line.holder)),
};

const OF_ITS_PLACE: Features<LineView> = {
  linesFromTitle: ({ line, page }) => (page.titleAt < 0 ? 0 : Math.max(-FAR, Math.min(FAR, line.at - page.titleAt))),
  proseBefore: ({ line, page }) => page.prose.between(0, line.at) / (page.prose.all + 1),
  linksSinceTitle: ({ line, page }) =>
    page.linked.between(page.titleAt, line.at) / (page.length.between(page.titleAt, line.at) || 1),
  /** How much of the page's prose is in the smallest element that holds both the line and the title. */
  proseWithTitle: ({ line, page }) =>
    page.proseShareOf(page.subject.heading?.closest((node) => node.contains(line.holder))),
  linksWithTitle: ({ line, page }) => {
    const shared = page.subject.heading?.closest((node) => node.contains(line.holder));
    return shared ? page.linked.in(shared) / (page.linked.all + 1) : 1;
  },
  isInDensest: ({ line, page }) => page.densest.contains(line.holder),
  isBesideDensest: ({ line, page }) => page.boxAround(page.densest).contains(line.holder),
  linksWithDensest: ({ line, page }) =>
    page.linked.in(page.densest.closest((node) => node.contains(line.holder)) as DomNode) / (page.linked.all + 1),
  builtAlike: ({ line, page }) => page.builtAlike.get(line)?.length ?? 0,
  ...forEach<LineView, number>([-8, -2, -1, 1, 2, 8], (reach) => {
    const near = (sums: LineSums, { at }: Line): number =>
      reach < 0 ? sums.between(at + reach, at) : sums.between(at + 1, at + 1 + reach);
    return {
      [`prose${reach}`]: ({ line, page }) => near(page.prose, line),
      [`links${reach}`]: ({ line, page }) => near(page.linked, line) / (near(page.length, line) || 1),
    };
  }),
};

const OF_ITS_BOXES = forEach<LineView, number>([0, 1, 2, 3], (level) => {
  const of =
    (measure: (box: DomNode, page: LinedPage) => number | boolean) =>
    ({ boxes, page }: LineView) =>
      measure(boxes[level] as DomNode, page);
  return {
    [`box${level}Lines`]: of((box, { count }) => count.in(box)),
    [`box${level}ProseShare`]: of((box, page) => page.proseShareOf(box)),
    [`box${level}Prose`]: of((box, { prose, length }) => prose.in(box) / (length.in(box) || 1)),
    [`box${level}Links`]: of((box, { linked, length }) => linked.in(box) / (length.in(box) || 1)),
    [`box${level}HasTitle`]: of((box, { subject: { heading } }) => heading !== undefined && box.contains(heading)),
    [`box${level}Twins`]: of((box, { outline }) => outline.kindPaths.twinsOf(box).length),
    ...(level < 2 && {
      [`box${level}Pictures`]: of((box, { outline, count }) => outline.of('images', box) / (count.in(box) || 1)),
      [`box${level}Fields`]: of((box, { outline, count }) => outline.of('fields', box) / (count.in(box) || 1)),
      [`box${level}Teasers`]: of((box, { outline, count }) => outline.of('linkedHeadings', box) / (count.in(box) || 1)),
      [`box${level}Dates`]: of((box, { outline, count }) => outline.of('dates', box) / (count.in(box) || 1)),
    }),
  };
});

// A mark on a small box says what the box is. One on a wrapper of all the prose says little, or that this is the text.
const OF_ITS_REGIONS = forEach<LineView, string>(
  [...TAGS, ...MARKS.map(([mark]) => `${mark}Mark`), 'declaredBody', 'control', 'named'],
  (region) => ({
    [region]: ({ line, page }) => {
      const around = page.regionAround(line, region);
      return around ? 1 - page.proseShareOf(around) : 0;
    },
    ...(/^(?:article|main|proseMark|mainMark|declaredBody)$/.test(region) && {
      [`${region}Prose`]: ({ line, page }) => page.proseShareOf(page.regionAround(line, region)),
    }),
  }),
);

export const LINE_FEATURES: Features<LineView> = {
  ...OF_THE_LINE,
  ...OF_ITS_PLACE,
  ...OF_ITS_BOXES,
  ...OF_ITS_REGIONS,
};
