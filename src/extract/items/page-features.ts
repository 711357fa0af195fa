// What speaks for a page being about one thing, and not about its likeliest list. page-weights.json says how much.

import { wordsOf } from '../../model/names.ts';
import type { Features } from '../../model/network.ts';
import { least } from '../../model/statistics.ts';
import { LISTING_MARK, ONE_THING_MARK } from '../../model/words/markup-names.ts';
import { findPagers } from '../controls/pager.ts';
import { staysOnList } from '../controls/pager-links.ts';
import type { DomNode } from '../formats/dom.ts';
import { LIST_FEATURES } from '../lists/list-features.ts';
import { type Measure, type Outline, outlineOf } from '../lists/outline.ts';
import { marksOf } from '../lists/page-marks.ts';
import type { RowMeasures } from '../lists/row-measures.ts';
import { statedTotal } from '../lists/stated-total.ts';
import type { PageText, Piece } from '../page-text.ts';
import { isInComments, lengthOf, proseOf, teaserHeadings } from './own-prose.ts';
import { declaredKind, hasRecipeSections, isDatedEntry, labelOfProduct, saysArticle } from './page-kind.ts';
import { cartButtonsOf } from './product.ts';
import { ownPrice, shownPrices } from './shown-prices.ts';
import { marksOn, type Subject, subjectOf } from './subject.ts';

export interface PageView {
  subject: Subject;
  outline: Outline;
  prose: Piece[];
  /** The likeliest list, and its score. */
  list: RowMeasures | undefined;
  score: number;
}

const FAR = 1000;
const NO_SCORE = -20;
const OPENING = 40;

const isOutside = ({ list }: PageView, { order }: DomNode): boolean => !list?.holds(order);
const itemsOf = ({ list }: PageView): DomNode[] => list?.set.items ?? [];
const declares =
  (types: RegExp) =>
  ({ subject }: PageView) =>
    subject.declared.entities.filter((entity) => entity.types.some((type) => types.test(type))).length;
const unlistedProse = (page: PageView): number => lengthOf(page.prose.filter(({ node }) => isOutside(page, node)));
const pathOf = ({ subject }: PageView): string[] =>
  URL.parse(subject.dom.url)?.pathname.split('/').filter(Boolean) ?? [];
/** The words of an address that say what kind of page it leads to. A slug's words are those of a title, and say nothing of that. */
function wordsOfAddress(page: PageView): string {
  const query = [...(URL.parse(page.subject.dom.url)?.searchParams ?? [])];
  const parts = query.map(([name, value]) => (ONE_THING_MARK.test(value) ? value : name));
  return [...pathOf(page), ...parts]
    .map(wordsOf)
    .filter((words) => words.split(' ').length <= 3)
    .join(' ');
}
const unlisted =
  (measure: Measure) =>
  ({ outline, list }: PageView) =>
    outline.total(measure) - (list?.total(measure) ?? 0);

function isPaged(page: PageView): boolean {
  const { text, dom } = page.subject;
  const items = itemsOf(page);
  if (items[0]?.dom !== dom) return false;
  // With no address, nothing tells where a saved page's links lead.
  if (!URL.canParse(dom.url)) return dom.nodes.some(({ attribs }) => /\bpag(?:er|inat)/.test(attribs.class ?? ''));
  return findPagers(text, items).some(
    ({ sure, control: { url }, form }) =>
      sure && (form === 'numbers' || (url !== undefined && staysOnList(dom.url, url))),
  );
}

const marked =
  (words: RegExp) =>
  ({ subject }: PageView) =>
    subject.dom.nodes.some((node) => /^(?:body|main)$/.test(node.nodeName) && words.test(marksOn(node)));
const named =
  (words: RegExp) =>
  ({ subject }: PageView) =>
    subject.dom.nodes.filter(
      ({ nodeName, attribs }) =>
        /^(?:select|input|button)$/.test(nodeName) && words.test(`${attribs.name} ${attribs.id} ${attribs.class}`),
    ).length;

/** A measure of the first runs of text after the heading. */
function openingOf({ text, heading }: Subject, outline: Outline, measure: Measure): number {
  const last = heading && text.piecesAfter(heading, OPENING).at(-1);
  return heading && last ? outline.sum(measure, heading.end + 1, last.node.order) : -1;
}

const OF_THE_PAGE: Features<PageView> = {
  listScore: ({ score }) => score,
  isPaged,
  declaresKind: ({ subject }) => ![undefined, 'product'].includes(declaredKind(subject)),
  declaresProduct: ({ subject }) => declaredKind(subject) === 'product',
  declaresArticle: ({ subject }) => subject.entitiesOf('article').length > 0,
  saysArticle: ({ subject }) => saysArticle(subject),
  declaredProducts: declares(/^Product/),
  declaredLists: declares(/^(?:ItemList|CollectionPage|SearchResultsPage|OfferCatalog|Blog)$/),
  declaredThreads: declares(/^(?:DiscussionForumPosting|QAPage)$/),
  isNamed: ({ subject }) => subject.isNamed,
  headingWords: ({ subject: { heading, text } }) =>
    heading
      ? text
          .piecesIn(heading)
          .map((piece) => piece.text)
          .join(' ')
          .split(' ').length
      : 0,
  headingInArticle: ({ subject }) => subject.heading?.closest(({ nodeName }) => nodeName === 'article') !== undefined,
  headingInList: (page) => page.subject.heading !== undefined && !isOutside(page, page.subject.heading),
  gapFromHeading: (page) =>
    itemsOf(page)[0]?.dom === page.subject.dom ? page.subject.gapTo(itemsOf(page)[0] as DomNode) : FAR,
  isDatedEntry: ({ subject }) => isDatedEntry(subject),
  hasRecipeSections: ({ subject }) => hasRecipeSections(subject),
  ownPrice: (page) => {
    const { price } = ownPrice(page.subject);
    return price && isOutside(page, price.node) ? price.score : -9;
  },
  ownCarts: (page) =>
    cartButtonsOf(page.subject).filter((button) => isOutside(page, button) && page.subject.gapTo(button) <= 150).length,
  hasProductCode: ({ subject }) => labelOfProduct(subject).length > 0,
  prose: ({ prose }) => lengthOf(prose),
  proseShare: ({ prose, outline }) => lengthOf(prose) / outline.total('chars'),
  proseToList: (page) => unlistedProse(page) / (1 + (page.list?.total('chars') ?? 0)),
  code: ({ outline }) => outline.total('codeChars'),
  unlistedPrices: unlisted('prices'),
  unlistedDates: unlisted('dates'),
  subheadings: ({ outline }) =>
    marksOf(outline).headings.filter((node) => outline.text.prominenceOf(node) === 1).length,
  teaserHeadings: ({ subject }) => teaserHeadings(subject).size,
  listInComments: (page) => itemsOf(page)[0] !== undefined && isInComments(itemsOf(page)[0] as DomNode, page.subject),
  markedAsOne: marked(ONE_THING_MARK),
  markedAsList: marked(LISTING_MARK),
  addressOfOne: (page) => ONE_THING_MARK.test(wordsOfAddress(page).replace(/ ?\S+$/, '')),
  addressOfList: (page) => LISTING_MARK.test(wordsOfAddress(page)),
  hasCount: (page) =>
    itemsOf(page)[0]?.dom === page.subject.dom && statedTotal(page.subject.text, itemsOf(page)) !== undefined,
  checkboxes: ({ subject }) => subject.dom.nodes.filter(({ attribs }) => attribs.type === 'checkbox').length,
  sortControls: named(/sort|order_?by/i),
  buyingControls: named(/quantity|qty|add.?to.?(?:cart|bag|basket)|buy.?now/i),
  firstCartGap: ({ subject }) =>
    least([
      FAR,
      ...cartButtonsOf(subject)
        .slice(0, 20)
        .map((button) => subject.gapTo(button)),
    ]),
  firstPriceGap: ({ subject }) =>
    least([
      FAR,
      ...shownPrices(subject)
        .slice(0, 20)
        .map(({ node }) => subject.gapTo(node)),
    ]),
  openingProse: ({ subject, outline }) => openingOf(subject, outline, 'proseChars'),
  openingLinks: ({ subject, outline }) => openingOf(subject, outline, 'links'),
  openingImages: ({ subject, outline }) => openingOf(subject, outline, 'images'),
  headingsWithIds: ({ outline }) => marksOf(outline).headings.filter(({ attribs }) => attribs.id).length,
  wordsInSlug: (page) => pathOf(page).at(-1)?.split(/[-_+]/).length ?? 0,
};

const OF_THE_LIST =
  `rows weightShare textShare imageShare priceShare dateShare piecesPerRow charsPerRow linkText proseText withLink
  withImage withLinkedHeading withDate withPrice tableRows paragraphs sections runs anchorCount usualness queryWords titleWords
  prominence weightBefore weightAfter headingsFromTitle underAsideHeading proseRegion commentsRegion extraRegion
  sliderRegion resultsRegion`.split(/\s+/);

export const PAGE_FEATURES: Features<PageView> = {
  ...Object.fromEntries(
    OF_THE_LIST.map((name) => [name, ({ list }: PageView) => (list ? Number(LIST_FEATURES[name]?.(list)) : -1)]),
  ),
  ...OF_THE_PAGE,
};

export function viewOf(text: PageText, list: { rows: RowMeasures; score: number } | undefined): PageView {
  const subject = subjectOf(text);
  return {
    subject,
    outline: outlineOf(text),
    prose: proseOf(subject),
    list: list?.rows,
    score: list?.score ?? NO_SCORE,
  };
}
