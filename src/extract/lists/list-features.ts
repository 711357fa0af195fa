// What speaks for or against some rows being the list that a page is about. list-weights.json says how much.

import type { Features } from '../../model/network.ts';
import { agreement, distinctShare, least, mean, median, most, sum } from '../../model/statistics.ts';
import { REGION_MARKS } from '../../model/words/markup-names.ts';
import { ASIDE_HEADING, STAND_INS } from '../../model/words/vocabulary.ts';
import type { DomNode } from '../formats/dom.ts';
import { headerOf, isHeaderRow } from '../selectors/html-table.ts';
import { isInterloper } from './likeness.ts';
import { type Measure, overlapOf, type Parts, type Span } from './outline.ts';
import type { Region } from './page-marks.ts';
import type { RowMeasures as Rows } from './row-measures.ts';

const FAR = 1000;
const MOST_LINKS = 300;
const WEIGHED = (Object.keys(REGION_MARKS) as Region[]).filter((region) => region !== 'pager');

const tagged = (tags: RegExp) => (rows: Rows) => rows.shareOf(({ nodeName }) => tags.test(nodeName));
const parentsOf = ({ set }: Rows): number => new Set(set.items.map(({ parentNode }) => parentNode)).size;
const ofChars = (measure: Measure) => (rows: Rows) => rows.total(measure) / rows.total('chars');
const before = ({ outline, hull }: Rows, measure: Measure): number => outline.sum(measure, 0, hull.from - 1);
const toMedian = (values: number[], at: number): number => (values.at(at) ?? 0) / (median(values) || 1);
const likeOutsiders = ({ outsiders }: Rows): Rows['outsiders'] => outsiders.filter(({ likeness }) => likeness > 0.7);
const pathsOf = ({ links }: Rows): string[] =>
  links.map(({ attribs }) => attribs.href?.replace(/^https?:\/\/[^/]*/, '') ?? '');
const usualLinks = ({ page, links }: Rows): DomNode[] => page.linksLike(links[links.length >> 1]);

/** How much more of the first row's text is of some kind than of the others'. */
const firstHasMore = (measure: Measure) => (rows: Rows) => {
  const [first = 0, ...others] = rows.each(measure).map((count, at) => count / (rows.each('chars')[at] || 1));
  return (first - median(others)) / (first + median(others) || 1);
};

function depthOf(node: DomNode): number {
  let depth = 0;
  for (let up = node.parentNode; up; up = up.parentNode) depth++;
  return depth;
}

function says(rows: Rows, heading: DomNode | undefined, words: RegExp): boolean {
  return (
    heading !== undefined &&
    heading.nodeName !== 'h1' &&
    rows.outline.text.piecesIn(heading).some(({ text }) => words.test(text))
  );
}

/** How much of the sample has one of these words. */
function mentioning(rows: Rows, words: Set<string>): number {
  const wanted = [...words].slice(0, 12);
  const holds = ({ from, to }: Span): number =>
    Number(rows.outline.text.piecesFrom(from, to, 15).some(({ text }) => wanted.some((word) => text.includes(word))));
  return wanted.length > 0 ? mean(rows.sample.slice(0, 12).map(holds)) : -1;
}

/** How many things the first row lacks that the others have, as a header lacks their links and numbers. */
function firstLacks(rows: Rows): number {
  const lacks = (measure: Measure): boolean => {
    const [first, ...others] = rows.each(measure);
    return first === 0 && others.filter(Boolean).length >= others.length * 0.9;
  };
  return (['links', 'numbers', 'dates', 'images', 'headings', 'prices'] as const).filter(lacks).length;
}

/** The elements that stand just as a row does, but under another parent and in no row, as a share of all. */
function twinsLeftOut(rows: Rows, paths: 'kindPaths' | 'tagPaths'): number {
  const { items, outline } = rows;
  const model = items[items.length >> 1] as DomNode;
  const parents = new Set(items.map(({ parentNode }) => parentNode));
  const twins = outline[paths].twinsOf(model);
  const isLeftOut = (twin: DomNode): boolean =>
    !parents.has(twin.parentNode) &&
    !rows.holds(twin.order) &&
    outline.text.prominenceOf(twin) >= outline.text.prominenceOf(model);
  return twins.filter(isLeftOut).length / twins.length;
}

/** The pages of the rows' kind that are linked from as prominent a place, and from no row. */
function linksLeftOut(rows: Rows): number {
  const { text } = rows.outline;
  const links = usualLinks(rows).slice(0, MOST_LINKS);
  const level = text.prominenceOf(rows.items[0] as DomNode);
  const own = new Set(links.flatMap((link) => (rows.holds(link.order) ? link.attribs.href : [])));
  const others = links.filter((link) => !own.has(link.attribs.href) && text.prominenceOf(link) >= level);
  return new Set(others.map(({ attribs }) => attribs.href)).size;
}

/** How much more a row is like the next but one than like the next, as when each record has two. */
function alternation({ set: { spans }, outline }: Rows): number {
  const first = spans.slice(0, 10).map((span) => outline.partsOf(span));
  const likenessAt = (step: number): number =>
    mean(first.slice(step).map((parts, at) => overlapOf(parts, first[at] as Parts)));
  return first.length < 4 ? 0 : likenessAt(2) - likenessAt(1);
}

/** The share of the first and last rows that begin with the number after that of the row before. */
function countsUp({ set: { spans }, page }: Rows): number {
  const numberOf = (span: Span): number => Number.parseInt(page.firstIn(span)?.text ?? '', 10);
  const steps = [spans.slice(0, 4), spans.slice(-4)].flatMap((some) =>
    some.slice(1).map((span, at) => numberOf(span) - numberOf(some[at] as Span)),
  );
  return mean(steps.map((step) => Number(Math.abs(step) === 1)));
}

const SIZE: Features<Rows> = {
  rows: ({ set }) => set.items.length,
  rangeFits: ({ set, page }) => page.rangeSizes.has(set.items.length),
  numberFits: ({ set, page }) => page.statedCounts.has(set.items.length),
  weightShare: (rows) => rows.shareOfPage('weight'),
  textShare: (rows) => rows.shareOfPage('chars'),
  imageShare: (rows) => rows.shareOfPage('images'),
  dateShare: (rows) => rows.shareOfPage('dates'),
  priceShare: (rows) => rows.shareOfPage('prices'),
  weightBesideLargest: ({ outline, set }) => outline.besideLargest('weight', set.spans) / outline.total('weight'),
  sizeBesideLargest: ({ outline, set }) => outline.besideLargest('size', set.spans) / outline.total('size'),
  weightToHeaviest: ({ standing }) => standing.weight,
  sizeToHeaviest: ({ standing }) => standing.size,
  closed: ({ closed }) => closed,
  size: (rows) => rows.total('size'),
  shareOfBox: (rows) => rows.total('size') / rows.outline.of('size', rows.box),
};

const CONTENT: Features<Rows> = {
  piecesPerRow: (rows) => median(rows.each('pieces')),
  charsPerRow: (rows) => median(rows.each('chars')),
  longestText: ({ longest }) => median(longest.map((piece) => piece?.text.length ?? 0)),
  distinctTexts: ({ longest }) => distinctShare(longest.map((piece) => piece?.text)),
  linkText: ofChars('linkChars'),
  proseText: ofChars('proseChars'),
  digitText: ofChars('digits'),
  boldText: ofChars('boldChars'),
  withLink: (rows) => rows.shareWith('links'),
  withImage: (rows) => rows.shareWith('images'),
  withHeading: (rows) => rows.shareWith('headings'),
  withLinkedHeading: (rows) => rows.shareWith('linkedHeadings'),
  withNumber: (rows) => rows.shareWith('numbers'),
  withDate: (rows) => rows.shareWith('dates'),
  withPrice: (rows) => rows.shareWith('prices'),
  withField: (rows) => rows.shareWith('fields'),
  linksPerRow: (rows) => mean(rows.each('links')),
  headingsPerRow: (rows) => mean(rows.each('headings')),
  imagesPerRow: (rows) => mean(rows.each('images')),
  datesPerRow: (rows) => mean(rows.each('dates')),
  beginsWithLink: ({ sample, page, outline }) =>
    mean(sample.map((span) => Number(outline.of('linkChars', page.firstIn(span)?.node ?? outline.text.dom.root) > 0))),
  unlinkedWeightShare: (rows) => rows.shareOfPage('unlinkedWeight'),
  distinctLinks: ({ links }) => distinctShare(links.map(({ attribs }) => attribs.href)),
  sameLinkForm: ({ links, page }) => agreement(links.map((link) => page.linksLike(link))),
  linkLength: (rows) => median(pathsOf(rows).map(({ length }) => length)),
  linksWithDigits: (rows) => mean(pathsOf(rows).map((path) => Number(/\d\d/.test(path)))),
  linksToFiles: (rows) => mean(pathsOf(rows).map((path) => Number(/\.(?:pdf|docx?|xlsx?|zip|mp3)\b/i.test(path)))),
  titleWords: (rows) => mentioning(rows, rows.page.titleWords),
  queryWords: (rows) => mentioning(rows, rows.page.queryWords),
};

const BUILD: Features<Rows> = {
  tableRows: tagged(/^tr$/),
  listItems: tagged(/^li$/),
  articles: tagged(/^article$/),
  sections: tagged(/^(?:section|table|tbody|[oud]l)$/),
  paragraphs: tagged(/^(?:p|pre|blockquote)$/),
  cells: tagged(/^td$/),
  namedRecord: (rows) => rows.shareOf((item) => rows.page.is('record', item)),
  runs: ({ set }) => set.siblings === true,
  lines: ({ set }) => set.origin === 'lines',
  turns: ({ set }) => set.origin === 'turns',
  isCut: ({ set }) => set.origin === 'subset',
  tableHeader: ({ items: [first] }) => first?.nodeName === 'tr' && headerOf(first).length > 0,
  parents: parentsOf,
  rowsPerParent: (rows) => rows.set.items.length / parentsOf(rows),
  levelsToBox: ({ items, box }) => depthOf(items[0] as DomNode) - depthOf(box),
  sameDepth: ({ items }) => agreement(items.map(depthOf)),
  sameKind: ({ items, outline }) => agreement(items.map(({ order }) => outline.kinds[order])),
  sameChildren: ({ items }) => agreement(items.map(({ children }) => children.length)),
  sameLength: (rows) => agreement(rows.each('pieces')),
  sameStart: ({ sample, page, outline }) =>
    agreement(sample.map((span) => outline.kinds[page.firstIn(span)?.node.order ?? 0])),
  startsAfterText: ({ set: { spans, items, siblings }, outline }) =>
    siblings ? outline.sum('pieces', items[0]?.parentNode?.order ?? 0, (spans[0] as Span).from - 1) : -1,
  alternation,
  countsUp,
  anchorCount: ({ anchors }) => anchors.length,
  usualness: ({ usualness }) => mean(usualness),
  repeatsWithin: ({ sample, outline }) =>
    median(sample.map((span) => outline.partsOf(span)).map((parts) => sum([...parts.values()]) / parts.size)),
  listsWithin: (rows) => sum(rows.sample.map((span) => rows.page.listedIn(span))) / sum(rows.each('size')),
};

/** Whether something that is no record has been taken for one. */
const INTRUDERS: Features<Rows> = {
  leastUsual: ({ usualness }) => least(usualness) / (median(usualness) || 1),
  leastComplete: ({ completeness }) => least(completeness),
  firstComplete: ({ completeness }) => toMedian(completeness, 0),
  lastComplete: ({ completeness }) => toMedian(completeness, -1),
  firstUsual: ({ usualness }) => toMedian(usualness, 0),
  lastUsual: ({ usualness }) => toMedian(usualness, -1),
  oddestHasTwin: (rows) => rows.likestRowTo(rows.sample[rows.usualness.indexOf(least(rows.usualness))] as Span),
  barestHasTwin: (rows) => rows.likestRowTo(rows.sample[rows.completeness.indexOf(least(rows.completeness))] as Span),
  firstLacks,
  firstBold: firstHasMore('boldChars'),
  firstDigits: firstHasMore('digits'),
  firstLinked: firstHasMore('linkChars'),
  oddRows: ({ completeness }) => mean(completeness.map((one) => Number(one < 0.5))),
  smallest: (rows) => least(rows.each('size')) / (median(rows.each('size')) || 1),
  largest: (rows) => most(rows.each('atoms')) / median(rows.each('atoms')),
  headerRows: ({ items }) => items.filter((item) => item.nodeName === 'tr' && isHeaderRow(item)).length,
  interlopers: ({ set: { items } }) => items.some(isInterloper) && !items.every(isInterloper),
  holdsPager: (rows) => rows.page.pagers.some((order) => rows.holds(order)),
  widestGap: ({ set: { spans }, outline }) =>
    most(spans.slice(1).map(({ from }, at) => outline.sum('pieces', (spans[at] as Span).to + 1, from - 1))),
  sameParents: ({ items, outline }) => agreement(items.map(({ parentNode }) => outline.kinds[parentNode?.order ?? 0])),
  sameAncestors: ({ items, box, outline }) => {
    const lineOf = ({ parentNode: up }: DomNode): string =>
      up && up !== box ? `${outline.kinds[up.order]} ${lineOf(up)}` : '';
    return agreement(items.map(lineOf));
  },
  inOtherRegions: ({ items, page }) => 1 - agreement(items.map((item) => page.marginsAround(item))),
  holdsOwnKind: ({ set, sample, items, outline }) =>
    set.origin !== 'replies' &&
    sample.some(
      (span, at) => span.to > span.from && outline.partsOf(span).has(outline.kinds[items[at]?.order ?? 0] ?? 0),
    ),
  doubleRows: ({ sample, anchors, outline }) =>
    most(
      sample.map((span) => mean(anchors.slice(0, 8).map((kind) => Number((outline.partsOf(span).get(kind) ?? 0) > 1)))),
    ),
  leastProminent: ({ items, outline }) => least(items.map((item) => outline.text.prominenceOf(item))),
};

/** Whether a record, or a part of each, has been left out. */
const OMISSIONS: Features<Rows> = {
  textBetween: (rows) => rows.between('size') / rows.total('size'),
  piecesBetween: (rows) => rows.between('pieces') / (rows.set.items.length - 1),
  linksBetween: (rows) => rows.between('links') / (rows.set.items.length - 1),
  headingsBetween: (rows) => rows.between('headings'),
  siblingsLeftOut: (rows) => rows.siblingsLeftOut.length / rows.sample.length,
  likestSibling: ({ siblingsLeftOut }) => most(siblingsLeftOut),
  siblingHasTwin: (rows) => {
    const likest = rows.neighbours[rows.siblingsLeftOut.indexOf(most(rows.siblingsLeftOut))];
    return likest ? rows.likestRowTo({ from: likest.order, to: likest.end }) : 0;
  },
  likestOutsider: ({ outsiders }) => most(outsiders.map(({ likeness }) => likeness)),
  likestNearOutsider: ({ outsiders }) => most(outsiders.map(({ likeness, gap }) => (gap <= 8 ? likeness : 0))),
  likeOutsiders: (rows) => likeOutsiders(rows).length,
  gapToOutsider: (rows) => least([FAR, ...likeOutsiders(rows).map(({ gap }) => gap)]),
  outsiderProminence: (rows) => most(likeOutsiders(rows).map(({ prominence }) => prominence)),
  siblingsOfTag: ({ neighbours, items, hull }) =>
    neighbours.filter(({ nodeName, order }) => nodeName === items.at(-1)?.nodeName && order > hull.from).length,
  siblingAtoms: (rows) =>
    median(rows.neighbours.map((node) => rows.outline.of('atoms', node))) / median(rows.each('atoms')),
  likeSiblings: (rows) => rows.siblingsLeftOut.filter((likeness) => likeness > 0.6).length / rows.sample.length,
  siblingsOfKind: ({ neighbours, items, outline }) =>
    neighbours.filter(({ order }) => outline.kinds[order] === outline.kinds[items.at(-1)?.order ?? 0]).length,
  siblingsWithLinks: ({ neighbours, outline }) => neighbours.filter((node) => outline.of('links', node) > 0).length,
  siblingsOfClass: ({ neighbours, items }) =>
    neighbours.filter(({ attribs }) => attribs.class && attribs.class === items.at(-1)?.attribs.class).length,
  siblingsLinkedAlike: (rows) =>
    rows.neighbours.filter(
      ({ order, end }) => rows.page.linksLike(rows.outline.firstLinkIn({ from: order, to: end })) === usualLinks(rows),
    ).length,
  linksLeftOut,
  twinsLeftOut: (rows) => twinsLeftOut(rows, 'kindPaths'),
  cousinsLeftOut: (rows) => twinsLeftOut(rows, 'tagPaths'),
  anchorsOnPage: ({ anchors, outline, set }) => (outline.places[anchors[0] ?? 0]?.length ?? 0) / set.items.length,
  piecesBeforeInBox: ({ outline, box, hull }) => outline.sum('pieces', box.order, hull.from - 1),
  piecesAfterInBox: ({ outline, box, hull }) => outline.sum('pieces', hull.to + 1, box.end),
};

const PLACE: Features<Rows> = {
  prominence: (rows) => rows.total('weight') / rows.total('size'),
  textBefore: (rows) => before(rows, 'size') / rows.outline.total('size'),
  weightBefore: (rows) => before(rows, 'weight') / rows.outline.total('weight'),
  weightAfter: ({ outline, hull }) => 1 - outline.sum('weight', 0, hull.to) / outline.total('weight'),
  proseBefore: (rows) => before(rows, 'proseChars'),
  gapFromTitle: (rows) => {
    const { title } = rows.page;
    return title ? before(rows, 'pieces') - rows.outline.sum('pieces', 0, title.end) : FAR;
  },
  headingsFromTitle: ({ page, outline, hull }) => outline.sum('headings', (page.title?.end ?? 0) + 1, hull.from - 1),
  gapToPager: ({ page, outline, hull }) =>
    least([
      FAR,
      ...page.pagers.map((order) =>
        Math.max(outline.sum('pieces', hull.to + 1, order), outline.sum('pieces', order, hull.from)),
      ),
    ]),
  headingIsTitle: ({ heading, page }) => heading !== undefined && heading === page.title,
  underAsideHeading: (rows) => says(rows, rows.heading, ASIDE_HEADING) || says(rows, rows.heading, STAND_INS),
  acrossAsideHeading: (rows) =>
    rows.innerHeadings.some((one) => says(rows, one, ASIDE_HEADING) || says(rows, one, STAND_INS)),
  ...Object.fromEntries(
    WEIGHED.map((region) => [
      `${region}Region`,
      (rows: Rows) =>
        rows.page.shareOfRegion(region, rows.items[rows.items.length >> 1] as DomNode, rows.total('size')),
    ]),
  ),
};

export const LIST_FEATURES: Features<Rows> = { ...SIZE, ...CONTENT, ...BUILD, ...INTRUDERS, ...OMISSIONS, ...PLACE };
