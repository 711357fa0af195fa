import { factsOf, totalFacts } from '../../extract/formats/envelope.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { PageText } from '../../extract/page-text.ts';
import { shareNew } from '../../model/identity.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { type Answered, type Exchange, wasAnswered } from '../../model/observation.ts';
import { labelOf, leavesOf } from '../../model/request-tree.ts';
import { APP_DATA, LOOKUP_DATA } from '../../model/words/field-names.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { type Endpoint, endpointsOf, isAnalytics } from '../traffic/endpoints.ts';
import { countsOn, isPageOf } from '../traffic/kinship.ts';
import { type Collection, collectionsOf, readLike } from './collections.ts';
import { type Match, Region } from './match.ts';
import type { SearchedPage } from './ranking.ts';
import { isBare, rankData } from './ranking.ts';

/** One list, or one kind of thing, that an endpoint delivers. An endpoint that delivers nothing has one with no pages. */
export interface DataSet {
  endpoint: Endpoint;
  exchanges: Exchange[];
  pages: Collection[];
  /** How much of the page it explains, in the view of it that shows it best. */
  shown?: Match & { text: PageText };
}

const MOST_QUERIES = 8;
const MOST_LISTS = 8;

/** An endpoint's calls by what they ask for: the pages of one query stay together. */
function queriesOf({ exchanges, path }: Endpoint, series: Exchange[]): Answered[][] {
  const answered = exchanges.filter((one): one is Answered => wasAnswered(one) && !one.isSuperseded);
  const queries: Answered[][] = [];
  for (const exchange of answered) {
    // Numbered paths that a page loads together are different things; it turns its pages one at a time.
    const follows = ({ request, action }: Answered): boolean =>
      (isPageOf(request, exchange.request) || (action < exchange.action && countsOn(request, exchange.request))) &&
      (action !== exchange.action ||
        path.includes('{page') ||
        request.url.split('?')[0] === exchange.request.url.split('?')[0]);
    const isOfSeries = (calls: Answered[]): boolean =>
      series.includes(exchange) && calls.some((one) => series.includes(one));
    const query = queries.find(isOfSeries) ?? queries.find((one) => follows(one.at(-1) as Answered));
    if (query) query.push(exchange);
    else if (queries.push([exchange]) > MOST_QUERIES) return [answered];
  }
  return queries;
}

function overlaps(one: Collection, other: Collection): boolean {
  const [a, b] = [one, other].map(({ spec }) =>
    `${spec.path?.replace(/\[\*\].*/, '') ?? ''}.`.replaceAll('[', '.['),
  ) as [string, string];
  const isBeside =
    one.spec.path?.includes('[*]') &&
    other.spec.path?.includes('[*]') &&
    a !== b &&
    !/\.\[/.test(a.startsWith(b) ? a.slice(b.length - 1) : b.slice(a.length - 1));
  return (a.startsWith(b) || b.startsWith(a)) && !isBeside;
}

/** The best of a response's collections that hold different records. */
function separateLists(exchange: Answered, pages: SearchedPage[], anchor: Collection | undefined): Collection[] {
  const ranked = rankData(collectionsOf(exchange), pages);
  const lists: Collection[] = [];
  for (const next of anchor ? [anchor, ...ranked.slice(1)] : ranked)
    if (!lists.some((one) => overlaps(one, next))) lists.push(next);
  return lists.slice(0, MOST_LISTS);
}

function setsOf(
  endpoint: Endpoint,
  views: SearchedPage[],
  anchor: Collection | undefined,
  series: Exchange[],
): DataSet[] {
  const queries = queriesOf(endpoint, series);
  const sets = queries.flatMap((exchanges): DataSet[] => {
    const own = anchor && exchanges.includes(anchor.exchange) ? anchor : undefined;
    const first = own?.exchange ?? exchanges.find((one) => collectionsOf(one).length > 0);
    return (first ? separateLists(first, views, own) : []).map((list) => ({
      endpoint,
      exchanges,
      pages: exchanges.flatMap((exchange) => (exchange === list.exchange ? list : (readLike(list, exchange) ?? []))),
    }));
  });
  // Calls for one thing each are one set of things.
  const things = sets.filter(({ pages }) => pages[0]?.isSingle && !pages.includes(anchor as Collection));
  const merged = things[0] && {
    endpoint,
    exchanges: things.flatMap((set) => set.exchanges),
    pages: things.flatMap((set) => set.pages),
  };
  const all = [...sets.filter((set) => !things.includes(set)), ...(merged ? [merged] : [])];
  return all.length > 0 ? all : [{ endpoint, exchanges: endpoint.exchanges, pages: [] }];
}

/** The distinct records of a set's pages. */
export function recordsOf({ pages }: DataSet): JsonObject[] {
  const seen = new Set<string>();
  return pages.flatMap(({ records }) => {
    const novel = records.filter((record) => !seen.has(asText(record)));
    for (const record of records) seen.add(asText(record));
    return novel;
  });
}

/** How much a set looks like what a site is about, where there is no text to compare it with. */
function promiseOf(set: DataSet): number {
  const [first, second] = set.pages;
  if (!first) return 0;
  const records = recordsOf(set);
  const size = Math.sqrt(records.length) * Math.min(asText(records[0] ?? '').length, 1000);
  const wasPaged = second && !first.isSingle && shareNew(second.rows, first.rows) > 0.5;
  const canPage =
    leavesOf({ ...first.exchange.request, headers: {} }).some(({ at }) => isPagingName(labelOf(at))) ||
    totalFacts(factsOf(Payload.of(first.exchange.response), first.spec)).length > 0;
  const hasPlaces = /"(?:lat|latitude|geometry|coordinates)"/i.test(asText(records[0] ?? ''));
  const name = wordsOf(`${set.endpoint.path.split('/').slice(-2)} ${set.endpoint.operation ?? ''}`);
  const isAside = APP_DATA.test(name) || LOOKUP_DATA.test(name);
  return (
    size *
    (wasPaged ? 20 : canPage || hasPlaces ? 3 : 1) *
    (isAside ? 0.1 : 1) *
    (first.isSingle || isBare(first) ? 0.2 : 1)
  );
}

/** Whether a set is plainly a page's boilerplate: its menus, settings or suggestions. */
export function isBoilerplate({ endpoint, pages, shown }: DataSet): boolean {
  const name = wordsOf(`${endpoint.path.split('/').at(-1)} ${endpoint.operation ?? ''} ${pages[0]?.spec.path}`);
  const isInMainPart = shown && shown.anchors.filter((node) => shown.text.prominenceOf(node) === 1).length >= 2;
  const isMeasured = Object.entries(pages[0]?.records[0] ?? {}).some(
    ([field, value]) => typeof value === 'number' && !/id$|code|order|sort|position|count$/i.test(field),
  );
  return APP_DATA.test(name) || (LOOKUP_DATA.test(name) && !isInMainPart && !isMeasured);
}

/**
 * The data sets of some traffic, best first: the one of `anchor`, then by how much of the page's text each explains,
 * then by its shape. `texts` are the page as it was seen, and `series` the calls that are known to page the anchor's list.
 */
export function dataSetsOf(
  exchanges: Exchange[],
  pageUrl: string,
  texts: PageText[],
  anchor?: Collection,
  series: Exchange[] = [],
): DataSet[] {
  const views = texts.map((text) => ({ text, region: new Region(text.pieces) }));
  const sets = endpointsOf(exchanges)
    .filter((endpoint) => endpoint.exchanges.includes(anchor?.exchange as Exchange) || !isAnalytics(endpoint, pageUrl))
    .flatMap((endpoint) => setsOf(endpoint, views, anchor, series));
  const main = sets.find(({ pages }) => pages.includes(anchor as Collection));
  // Suggestions share prices and towns with the main list, and must not be credited with its text.
  const rest = views.map(({ text, region }) => {
    const { explained } = region.match(main ? recordsOf(main) : []);
    return { text, region: new Region(text.pieces.filter((piece) => !explained.has(piece))) };
  });
  const ofMain = new Set(main && recordsOf(main).map(asText));
  for (const set of sets) {
    const own = recordsOf(set).filter((record) => set === main || !ofMain.has(asText(record)));
    const matches = (set === main ? views : rest).map(({ text, region }) => ({ text, ...region.match(own) }));
    set.shown = matches.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight)[0];
  }
  const draws = texts.some((text) => text.showsGraphic);
  const scores = new Map(
    sets.map((set) => {
      const isDrawn = draws && !isBoilerplate(set) && set.pages[0]?.isSingle === false;
      const weight = Math.round(set.shown?.weight ?? 0);
      return [set, [Number(set.pages.includes(anchor as Collection)), Number(isDrawn), weight, promiseOf(set)]];
    }),
  );
  const compare = (a: DataSet, b: DataSet): number =>
    scores
      .get(b)
      ?.map((score, index) => score - (scores.get(a)?.[index] ?? 0))
      .find(Boolean) ?? 0;
  // The order in which calls happen to go out must not decide a number.
  const nameOf = ({ exchanges: [first], pages }: DataSet): string => `${first?.request.url} ${pages[0]?.spec.path}`;
  return sets.sort((a, b) => compare(a, b) || nameOf(a).localeCompare(nameOf(b)));
}
