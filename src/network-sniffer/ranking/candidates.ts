import type { Tab } from '../../browser/tab.ts';
import { linksIn } from '../../extract/controls/links.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { isAboutOneThing } from '../../extract/items/item-page.ts';
import { shownItems, xpathOfList } from '../../extract/lists/list-xpath.ts';
import { type DomList, findLists, nodesOf } from '../../extract/lists/repeats.ts';
import { rowsAround } from '../../extract/lists/siblings.ts';
import { type PageText, SURROUNDINGS } from '../../extract/page-text.ts';
import { Choice } from './choice.ts';
import { type Collection, collectionsOf } from './collections.ts';
import { Region } from './match.ts';
import { holdingText, isChart, rank, rankBySize } from './ranking.ts';

/** What a page could be about, before anything has been pressed. */
export interface Survey {
  text: PageText;
  /** The lists that it shows, likeliest first. */
  lists: DomList[];
  /** Data that it is about without showing it as a list: one thing, or the points of a map. */
  unlisted?: Collection;
}

const LEAST_SHARE = 0.15;
const LEAST_WEIGHT = 10;
const MOST_TEASERS = 6;

/** The elements that show a collection's records, where their markup repeats too little to be found alone. */
function listFrom(text: PageText, anchors: DomNode[], weight: number): DomList | undefined {
  if (anchors.length < 2) return undefined;
  const all = rowsAround(anchors.toSorted((a, b) => a.order - b.order));
  const items = all.filter((item) => item.nodeName === all[0]?.nodeName && item.nodeName !== '#text');
  const isSelectable = items.length >= 2 && shownItems(xpathOfList(text.dom, items), text.dom).length >= items.length;
  return isSelectable ? { items, score: weight } : undefined;
}

/** Where the user has named the data, the list that matters is the one that shows it, if any does. */
function surveyData(text: PageText, collections: Collection[]): Survey {
  const [best] = rank(collections, new Region(text.pieces));
  const shows = ({ items }: DomList): boolean =>
    items.some((item) => best?.anchors.some((anchor) => item.contains(anchor)));
  const list = best && (findLists(text).find(shows) ?? listFrom(text, best.anchors, best.weight));
  return list
    ? { text, lists: [list] }
    : { text, lists: [], unlisted: best?.collection ?? rankBySize(collections)[0] ?? collections[0] };
}

export function survey(tab: Tab, text: PageText, choice = new Choice()): Survey {
  const { want, rowsIn } = choice;
  if (rowsIn) return { text, lists: [{ items: rowsIn(text.dom), score: 1 }].filter(({ items }) => items.length > 0) };
  if (choice.namesData) return surveyData(text, choice.collectionsIn(tab.exchanges));
  const collections = holdingText(tab.exchanges.flatMap(collectionsOf), want);
  // A map's side panel may list its places; a few items there are only the usual suggestions.
  const isTeaser = ({ items }: DomList): boolean =>
    !want && items.length <= MOST_TEASERS && items[0]?.closest(({ nodeName }) => nodeName === 'aside') !== undefined;
  const lists = findLists(text, 4, want).filter((list) => !isTeaser(list));
  const charts = text.showsGraphic ? rankBySize(collections.filter(isChart)) : [];
  const isChartAside = text.dom.nodes
    .filter(({ nodeName, order, end }) => nodeName === 'canvas' || (nodeName === 'svg' && end - order > 20))
    .every((node) => node.closest(({ nodeName }) => nodeName === 'aside'));
  // A chart's ticks and legend, and a few headline figures beside it, are not the page's list.
  const isMinor = ({ items }: DomList): boolean =>
    (items.length <= MOST_TEASERS && !isChartAside && !items.every((item) => linksIn(text.dom, [item]).length > 0)) ||
    items[0]?.closest(({ nodeName }) => nodeName === 'svg') !== undefined;
  if (charts[0] && lists.every(isMinor) && !isAboutOneThing(text, [])) return { text, lists: [], unlisted: charts[0] };
  const main = new Region(
    text.pieces.filter(
      ({ node }) =>
        want ||
        (text.prominenceOf(node) > SURROUNDINGS &&
          (lists.length > 0 || !node.closest(({ nodeName }) => nodeName === 'aside'))),
    ),
  );
  const ranked = rank(collections, main).filter(
    ({ share, weight }) => want || (share >= LEAST_SHARE && weight >= LEAST_WEIGHT),
  );
  const [best] = ranked;
  const shownWeight = (lists[0] ? nodesOf(lists[0]) : []).reduce((sum, item) => sum + text.weightOf(item), 0);
  const inList = (anchor: DomNode): boolean => lists[0]?.items.some((item) => item.contains(anchor)) ?? false;
  if (best && best.weight > shownWeight && !(want && lists.length)) {
    const [anchor] = best.anchors;
    // A list of one is still a list, and explains as much as its only member does.
    const asList = ranked.find(({ collection, weight }) => !collection.isSingle && weight >= best.weight * 0.8) ?? best;
    const list = listFrom(text, asList.anchors, asList.weight);
    if (list) return { text, lists: anchor && best.anchors.every(inList) ? lists : [list, ...lists] };
    return { text, lists: [], unlisted: asList.collection };
  }
  // The rows of a table of details are the fields of one thing.
  const isAboutOne =
    best?.collection.isSingle &&
    !want &&
    best.weight >= shownWeight * 0.5 &&
    !ranked.some((one) => one.anchors.filter(inList).length > 1);
  const title = text.dom.nodes.find(({ nodeName, hidden }) => nodeName === 'h1' && !hidden);
  const fieldsShown =
    best &&
    lists[0] &&
    new Region(lists[0].items.flatMap((item) => text.piecesIn(item))).match(best.collection.records);
  if (isAboutOne && title && best.anchors.length > 0 && (fieldsShown?.share ?? 0) >= 0.3)
    return { text, lists: [], unlisted: best.collection };
  if (lists.length > 0 || !(want || text.showsGraphic)) return { text, lists };
  return { text, lists, unlisted: rankBySize(collections)[0] };
}
