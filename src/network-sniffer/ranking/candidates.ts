// Ranks what a page could be about: the lists that it shows, data that it only draws, or one thing.
// This folder makes sense of a page's traffic, with no I/O.

import { emptyNoticeIn } from '../../extract/audit/empty-list.ts';
import { linksIn } from '../../extract/controls/links.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { within } from '../../extract/formats/dom.ts';
import { oneThingOn } from '../../extract/items/one-thing.ts';
import { LEAST_UNDECLARED, lengthOf, proseOf } from '../../extract/items/own-prose.ts';
import { declaredKind, isPost, kindOf } from '../../extract/items/page-kind.ts';
import { subjectOf } from '../../extract/items/subject.ts';
import type { DomList } from '../../extract/lists/dom-list.ts';
import { nodesOf } from '../../extract/lists/dom-list.ts';
import { findLists, isList, type RankedList, readingsOf, reasonsFor } from '../../extract/lists/find-lists.ts';
import { linkIn } from '../../extract/lists/likeness.ts';
import { shownItems, xpathOfList } from '../../extract/lists/list-xpath.ts';
import { rowsAround } from '../../extract/lists/siblings.ts';
import { type PageText, type Piece, SURROUNDINGS, textOfPage } from '../../extract/page-text.ts';
import { selectorOf } from '../../extract/spec.ts';
import { doubt } from '../../model/evidence.ts';
import { groupBy } from '../../model/groups.ts';
import { asText } from '../../model/json.ts';
import { quotedAll } from '../../model/names.ts';
import { strongest } from '../../model/network.ts';
import type { Exchange } from '../../model/observation.ts';
import { most } from '../../model/statistics.ts';
import { obstacleIn } from '../traffic/obstacles.ts';
import { isBystander } from './bystanders.ts';
import type { ListName } from './choice.ts';
import { Choice } from './choice.ts';
import type { Collection } from './collections.ts';
import { collectionsOf, isEmbedded } from './collections.ts';
import { findItemData } from './item-data.ts';
import { dataNamed, rowsNamed } from './list-name.ts';
import type { ListView } from './list-view.ts';
import { regionOf } from './list-view.ts';
import { Region } from './match.ts';
import type { Ranked } from './ranking.ts';
import { holdingText, isChart, rank, rankBySize, rankData } from './ranking.ts';
import { LEAST_ONE_THING, type Unsure } from './unsure.ts';

/** `reason` says why it stands where it does. A faint list is less likely than none at all. */
export type Candidate = { reason: string } & (
  | { kind: 'list'; list: ListView; weight: number; isFaint?: boolean }
  /** Records that the page does not show as a list: the points of a chart or a map, or one object. An index, as for a site's search, has the page's text among that of many others. */
  | { kind: 'data'; collection: Collection; isIndex?: boolean }
  | { kind: 'item' }
);
export type ListCandidate = Extract<Candidate, { kind: 'list' }>;

// Data must explain this much of the page's main text to compete with a list that the markup shows.
const LEAST_SHARE = 0.15;
const LEAST_WEIGHT = 10;
/** A list no longer than this is a teaser in a side column, and a legend or a row of figures beside a chart. */
const MOST_TEASERS = 6;
const MOST_LISTS = 4;
/** In characters of prose. A shop's text below its list is seldom as long. */
const LEAST_LONG_READ = 5000;
const LEAST_TEXT = 1500;

const isWithin = (node: DomNode | undefined, tag: string): boolean =>
  node?.closest(({ nodeName }) => nodeName === tag) !== undefined;

function listCandidate(text: PageText, list: DomList | RankedList, why = 'its markup repeats'): Candidate {
  const { items, siblings } = list;
  const reason = 'score' in list ? `${why} (score ${list.score.toFixed(1)}: ${strongest(reasonsFor(list))})` : why;
  const isFaint = 'score' in list && list.score < 0;
  return { kind: 'list', list: { text, items, siblings }, weight: weightOfList(text, list), reason, isFaint };
}

const dataCandidate = (collection: Collection | undefined, reason: string): Candidate[] =>
  collection ? [{ kind: 'data', collection, reason }] : [];

/** The elements that show a collection's records, where their markup repeats too little to be found alone. */
function listShowing(text: PageText, { anchors }: Ranked): DomList | undefined {
  if (anchors.length < 2) return undefined;
  const all = rowsAround(anchors.toSorted((a, b) => a.order - b.order));
  const items = all.filter((item) => item.nodeName === all[0]?.nodeName && item.nodeName !== '#text');
  const isSelectable = items.length >= 2 && shownItems(xpathOfList(text.dom, items), text.dom).length >= items.length;
  return isSelectable ? { items } : undefined;
}

/** Where the user has named the data, the list that matters is the one that shows it, if any does. */
function namedData(text: PageText, collections: Collection[]): Candidate[] {
  const [best] = rank(collections, new Region(text.pieces));
  const shows = ({ items }: DomList): boolean =>
    items.some((item) => best?.anchors.some((anchor) => item.contains(anchor)));
  const list = best && (findLists(text).find(shows) ?? listShowing(text, best));
  if (list) return [listCandidate(text, list, 'it shows the data that was asked for')];
  return dataCandidate(best?.collection ?? rankBySize(collections)[0] ?? collections[0], 'it was asked for');
}

/** Whether a list only names the series of a chart that is drawn beside it. */
function isLegend(text: PageText, items: DomNode[], { records }: Collection): boolean {
  const series = [...groupBy(records, (record) => asText(record.series ?? null)).values()];
  const names = series.map(([point = {}]) => point);
  const isPlain = (item: DomNode): boolean =>
    !linkIn(item) && !within(text.dom, item).some((node) => node.nodeName === 'canvas' || node.end - node.order > 20);
  const { anchors } = regionOf({ text, items }).match(names);
  return items.length <= series.length + 1 && anchors.length >= items.length * 0.8 && items.every(isPlain);
}

/** `hasRival`: it may also be about data that it shows in no list, or about a list that has not come. */
function presentsOneThing(text: PageText, best: RankedList | undefined, hasRival: boolean): boolean {
  if (!hasRival && !(best && isList(best)) && declaredKind(subjectOf(text))) return true;
  // Any page may have some paragraphs about its map, its chart or the list that it lacks. A post says that it is one.
  const isPlain = (): boolean => isPost(text) || ![undefined, 'article'].includes(kindOf(text));
  return oneThingOn(text, best).chance >= 0.5 && (!hasRival || isPlain());
}

const proseLengthOf = (text: PageText): number => lengthOf(proseOf(subjectOf(text)));

/** A chapter of a manual is no list for a spinner in its search box, or for the state that its own text is drawn from. */
const isLongRead = (text: PageText, best: RankedList | undefined): boolean =>
  oneThingOn(text, best).chance >= LEAST_ONE_THING && proseLengthOf(text) >= LEAST_LONG_READ;

/** The chart that a page is about, where its only lists are ticks, a legend or a few headline figures. */
function mainChart(text: PageText, collections: Collection[], lists: DomList[]): Collection | undefined {
  const [chart] = text.showsGraphic ? rankBySize(collections.filter(isChart)) : [];
  if (!chart) return undefined;
  const isChartAside = text.dom.nodes
    .filter(({ nodeName, order, end }) => nodeName === 'canvas' || (nodeName === 'svg' && end - order > 20))
    .every((node) => isWithin(node, 'aside'));
  const isMinor = ({ items }: DomList): boolean =>
    isWithin(items[0], 'svg') ||
    (!isChartAside && isLegend(text, items, chart)) ||
    (items.length <= MOST_TEASERS && !isChartAside && !items.every((item) => linksIn(text.dom, [item]).length > 0));
  return lists.every(isMinor) && !presentsOneThing(text, undefined, true) ? chart : undefined;
}

/** The collections that explain much of the page's main text, best first. */
function explaining(text: PageText, collections: Collection[], hasLists: boolean): Ranked[] {
  const isMain = ({ node }: Piece): boolean =>
    text.prominenceOf(node) > SURROUNDINGS && (hasLists || !isWithin(node, 'aside'));
  return rank(collections, new Region(text.pieces.filter(isMain))).filter(
    ({ share, weight }) => share >= LEAST_SHARE && weight >= LEAST_WEIGHT,
  );
}

const weightOfList = (text: PageText, list: DomList | undefined): number =>
  (list ? nodesOf(list) : []).reduce((sum, item) => sum + text.weightOf(item), 0);

const standsIn =
  (list: DomList | undefined) =>
  (node: DomNode): boolean =>
    list?.items.some((item) => item.contains(node)) ?? false;

/** For data that explains more of the page than its best list holds. */
function outweighing(text: PageText, ranked: Ranked[], lists: DomList[]): Candidate[] {
  const best = ranked[0] as Ranked;
  // A list of one is still a list, and explains as much as its only member does.
  const asList = ranked.find(({ collection, weight }) => !collection.isSingle && weight >= best.weight * 0.8) ?? best;
  const others = lists.map((list) => listCandidate(text, list));
  // A side column may show a few of the same records.
  const isFirst = best.anchors.filter(standsIn(lists[0])).length * 3 > best.anchors.length * 2;
  if (isFirst && asList.anchors.length > 1) return others;
  const own = listShowing(text, asList);
  if (own) return [listCandidate(text, own, 'it shows the data that explains most of the page'), ...others];
  const { collection, anchors } = asList;
  const isIndex =
    anchors.length * 2 < collection.records.length && !text.showsGraphic && proseLengthOf(text) >= LEAST_UNDECLARED;
  return [{ kind: 'data', collection, isIndex, reason: 'it explains more of the page than any list holds' }];
}

/** Whether the page's list is a table of details, whose rows are the fields of one object. */
function listsFieldsOfOne(text: PageText, ranked: Ranked[], list: DomList | undefined): boolean {
  const [best] = ranked;
  if (!best?.collection.isSingle || !list || best.anchors.length === 0) return false;
  if (
    best.weight < weightOfList(text, list) / 2 ||
    ranked.some(({ anchors }) => anchors.filter(standsIn(list)).length > 1)
  )
    return false;
  const hasTitle = text.dom.nodes.some(({ nodeName, hidden }) => nodeName === 'h1' && !hidden);
  return hasTitle && regionOf({ text, items: list.items }).match(best.collection.records).share >= 0.3;
}

function holdingWanted(text: PageText, collections: Collection[], lists: DomList[], want: string[]): Candidate[] {
  const reason = `it holds ${quotedAll(want)}`;
  if (lists.length > 0) return lists.map((list) => listCandidate(text, list, reason));
  const ranked = rank(collections, new Region(text.pieces));
  return ranked.length > 0
    ? outweighing(text, ranked, [])
    : dataCandidate(rankData(rankBySize(collections), [], want)[0], reason);
}

function byName(text: PageText, traffic: Exchange[], name: ListName): Candidate[] {
  const list = rowsNamed(text, name);
  if (list) return [listCandidate(list.text, list, 'the page calls it so')];
  const named = dataNamed(traffic, name).filter(({ records }) => records.length > 0);
  if (named.length > 0) return namedData(text, named);
  const want = [name.text ?? []].flat();
  return want.length > 0 ? holdingWanted(text, holdingText(traffic.flatMap(collectionsOf), want), [], want) : [];
}

function listsAndData(text: PageText, traffic: Exchange[], choice: Choice): Candidate[] {
  const { want, rowsIn, constraints } = choice;
  if (constraints.list) return byName(text, traffic, constraints.list);
  const items = rowsIn?.(text.dom);
  if (items) return items.length > 0 ? [listCandidate(textOfPage(text.dom), { items }, 'the selector matches it')] : [];
  if (choice.namesData) return namedData(text, choice.collectionsIn(traffic));
  const collections = holdingText(traffic.flatMap(collectionsOf), want);
  // A map's side panel may list its places; a few items there are only the usual suggestions.
  const lists = findLists(text, MOST_LISTS, want).filter(
    (list) => want || list.items.length > MOST_TEASERS || !isWithin(list.items[0], 'aside'),
  );
  const chart = mainChart(text, collections, lists);
  if (chart) return dataCandidate(chart, 'the page draws it, and shows no list of its own');
  if (want) return holdingWanted(text, collections, lists, want);
  const ranked = explaining(text, collections, lists.length > 0).filter(
    (one) => lists.length === 0 || !isBystander(one, text, traffic),
  );
  if ((ranked[0]?.weight ?? 0) > most(lists.map((list) => weightOfList(text, list))))
    return outweighing(text, ranked, lists);
  if (listsFieldsOfOne(text, ranked, lists[0]))
    return dataCandidate(ranked[0]?.collection, "the page's only list is of its fields");
  if (lists.length > 0 || !text.showsGraphic) return lists.map((list) => listCandidate(text, list));
  return dataCandidate(rankBySize(collections)[0], 'it is the largest, and the page draws more than it says');
}

/** What suggests records that the page shows in no list: a call for them, or only a sign in the page itself. */
function rivalOfText(
  text: PageText,
  first: Candidate | undefined,
  traffic: Exchange[],
  url: string,
): 'call' | 'sign' | undefined {
  if (first?.kind === 'data' && !first.isIndex) return isEmbedded(first.collection) ? 'sign' : 'call';
  if (first) return undefined;
  if (obstacleIn(traffic, url) !== undefined) return 'call';
  return text.isWaiting || emptyNoticeIn(text) ? 'sign' : undefined;
}

/** Why a page is about one thing and not about its first candidate; undefined if it is not. */
function whyOneThing(
  text: PageText,
  traffic: Exchange[],
  url: string,
  choice: Choice,
  first: Candidate | undefined,
): string | undefined {
  if (choice.constraints.pager !== undefined && first?.kind === 'list') return undefined;
  const lone = first?.kind === 'data' && first.collection.isSingle ? first.collection : undefined;
  if (lone && findItemData(text, traffic, url, choice)?.others.length) return 'several answers tell of one thing';
  if (lone && choice.selection.kind && !choice.namesData) return 'one answer tells of one thing';
  if (lone && !isEmbedded(lone)) return undefined;
  const items = first?.kind === 'list' ? first.list.items : [];
  // Things of a kind have a link or several parts. Lines with neither are the details of one.
  const areDetails =
    choice.selection.kind && first?.kind !== 'data' && items.every((item) => text.countIn(item) <= 2 && !linkIn(item));
  const [best] = choice.isOpen ? readingsOf(text) : [];
  const rival = lone ? undefined : rivalOfText(text, first, traffic, url);
  const hasRival = rival === 'call' || (rival === 'sign' && !isLongRead(text, best));
  if (!choice.isOpen || !(areDetails || presentsOneThing(text, best, hasRival))) return undefined;
  return `the page presents one thing (${strongest(oneThingOn(text, best).reasons)})`;
}

/** The likeliest list, if some of its rows are closed or hidden. */
function closedList(text: PageText, { want, rowsIn, namesData, constraints }: Choice): Candidate | undefined {
  const [best] = rowsIn || namesData || constraints.list ? [] : readingsOf(text, want);
  return best?.rows.closed && (want || isList(best))
    ? listCandidate(best.text, best, 'its markup repeats, in parts that are closed')
    : undefined;
}

/** What the page at a URL could be about, the likeliest first. */
export function rankCandidates(text: PageText, traffic: Exchange[], url: string, choice: Choice): Candidate[] {
  const shown = listsAndData(text, traffic, choice);
  const closed = shown[0]?.kind === 'data' && !isEmbedded(shown[0].collection) ? undefined : closedList(text, choice);
  const candidates = closed ? [closed, ...shown.slice(1)] : shown;
  const reason = whyOneThing(text, traffic, url, choice, candidates[0]);
  return reason ? [{ kind: 'item', reason }, ...candidates] : candidates;
}

/** A page on which nothing was found may still have a text, which is then given with this doubt. */
export function unsureOfText(text: PageText, traffic: Exchange[], url: string, choice: Choice): Unsure | undefined {
  const isOnlyText = choice.isOpen && proseLengthOf(text) >= LEAST_TEXT && !rivalOfText(text, undefined, traffic, url);
  const reason =
    'no list was found, so that is the text of the page: if you meant it, add --one; else name two rows with --want';
  return isOnlyText ? { doubt: doubt('choice', reason) } : undefined;
}

export const listsAmong = (candidates: Candidate[]): ListCandidate[] => candidates.filter((one) => one.kind === 'list');

/** The lists of the ranking alone, for a page that is known to have one. */
export function shownLists(text: PageText, traffic: Exchange[]): ListView[] {
  return listsAmong(listsAndData(text, traffic, new Choice())).map(({ list }) => list);
}

export function describeCandidate(candidate: Candidate): string {
  if (candidate.kind === 'item') return `one record, as ${candidate.reason}`;
  if (candidate.kind === 'data') return `the data at ${selectorOf(candidate.collection.spec)}, as ${candidate.reason}`;
  const { items } = candidate.list;
  return `a list of ${items.length} <${items[0]?.nodeName}>, as ${candidate.reason}`;
}
