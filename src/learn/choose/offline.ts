import { Payload } from '../../extract/formats/payload.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import { findLists } from '../../extract/lists/repeats.ts';
import { PageText } from '../../extract/page-text.ts';
import { type Reading, RecordReader } from '../../extract/records.ts';
import { type RecordsSpec, type Selection, selectorOf } from '../../extract/spec.ts';
import { identitiesOf } from '../../harvest/tally.ts';
import { DowserError } from '../../model/errors.ts';
import { inferKey } from '../../model/identity.ts';
import { asText, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { comparable } from '../../model/names.ts';
import { type Answered, callOf } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import { type Collection, collectionsOf, readLike } from '../../network-sniffer/ranking/collections.ts';
import { withColumnNames } from '../../network-sniffer/ranking/columns.ts';
import { dataSetsOf } from '../../network-sniffer/ranking/data-sets.ts';
import { mainCollection, rankBySize } from '../../network-sniffer/ranking/ranking.ts';
import { distance, isPageOf } from '../../network-sniffer/traffic/kinship.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { pageMarks } from '../list/opening.ts';

/** The records of some documents as given, and how they were found. */
export interface Finding {
  records: JsonObject[];
  spec: RecordsSpec;
  source: Recipe['source'];
  /** The first page's, with its document if it has one. */
  reading?: Reading;
  /** Why some records may be missing. */
  flaw?: string;
}

/** How deep within a record the wanted text lies; Infinity if it does not. */
function depthOf(value: Json, want: string): number {
  if (isScalar(value)) return comparable(asText(value)).includes(want) ? 0 : Infinity;
  // A list within a record is another list, and the better place to have found the text.
  const cost = Array.isArray(value) ? 10 : 1;
  return membersOf(value).reduce((least, [, member]) => Math.min(least, cost + depthOf(member, want)), Infinity);
}

/** The lists that hold a text, the one whose own records hold it most directly first. */
function holding(collections: Collection[], want: string): Collection[] {
  const depths = new Map(
    collections.map((one) => [
      one,
      one.records.reduce((least, record) => Math.min(least, depthOf(record, want)), Infinity),
    ]),
  );
  const rank = (one: Collection): number =>
    Math.floor((depths.get(one) as number) / 10) + (one.records.length < 2 ? 5 : 0);
  return rankBySize(collections.filter((one) => depths.get(one) !== Infinity)).sort((a, b) => rank(a) - rank(b));
}

function fromData(collections: Collection[], want: string | undefined): Collection | undefined {
  return (want ? holding(collections, comparable(want))[0] : undefined) ?? mainCollection(collections, want);
}

function fromPage(exchange: Answered, choice: Choice): Omit<Finding, 'records'> | undefined {
  const text = new PageText(Payload.of(exchange.response).dom);
  const { want } = choice;
  const [list] = findLists(text, 1, want);
  const state =
    list && !want
      ? undefined
      : fromData(
          collectionsOf(exchange).filter((one) => one.records.length > (want ? 0 : 1)),
          want,
        );
  // State has the records' own fields and types, where the page has only their look.
  const prefersState = state && choice.allowsData(state) && (!list || state.records.length > 1);
  if (prefersState) return { spec: state.spec, source: 'embedded' };
  return list && { spec: specOfList(list), source: 'dom' };
}

/** The pages of one list in recorded traffic: the same call, with other paging values. */
function pagesOf(anchor: Collection, exchanges: Answered[], isWanted: boolean): Answered[] {
  const isKin = ({ request }: Answered): boolean => {
    const own = anchor.exchange.request;
    const isSameCall =
      callOf(request) === callOf(own) ||
      (distance(request, own) < 10 && pageMarks(request.url).length + pageMarks(own.url).length > 0);
    return isSameCall && (!isWanted || isPageOf(request, own));
  };
  return exchanges.filter((exchange) => isKin(exchange) && readLike(anchor, exchange));
}

function decide(exchanges: Answered[], choice: Choice): (Omit<Finding, 'records'> & { pages: Answered[] }) | undefined {
  const documents = exchanges.filter(({ response }) => Payload.of(response).isHtml && exchanges.length === 1);
  const calls = exchanges.filter((exchange) => exchange.kind !== 'document' && !documents.includes(exchange));
  const anchor =
    exchanges.length === 1 ? fromData(calls.flatMap(collectionsOf), choice.want) : mainInTraffic(calls, choice.want);
  if (anchor)
    return {
      spec: withColumnNames(anchor, []).spec,
      source: 'api',
      pages: pagesOf(anchor, calls, choice.want !== undefined),
    };
  const pages = exchanges.filter(({ response }) => Payload.of(response).isHtml);
  const found = pages.map((page) => fromPage(page, choice)).find(Boolean);
  return found && { ...found, pages };
}

/** Takes the records of one document, or of all the pages in recorded traffic. Nothing is fetched. */
export function findRecords(exchanges: Answered[], selection: Selection, want: string | undefined): Finding {
  const selector = selectorOf(selection);
  const choice = new Choice(want, selector === undefined ? selection : {});
  const found = selector === undefined ? decide(exchanges, choice) : undefined;
  if (selector === undefined && !found) {
    throw new DowserError(
      want
        ? `No list holds "${want}"; give --want a text from one of its records.`
        : 'No list of records was found; name one with --css, --xpath, --table, --jsonpath or --regex.',
    );
  }
  const spec = found ? choice.over(found.spec) : selection;
  const reader = new RecordReader(spec);
  const readings = (found?.pages ?? exchanges).flatMap(({ request, response }) => {
    const reading = reader.read(Payload.of(response));
    return reading ? [{ ...reading, request, isHtml: Payload.of(response).isHtml }] : [];
  });
  const key = inferKey(readings.flatMap(({ records }) => records));
  const seen = new Set<string>();
  const records = readings.flatMap(({ records: page }) => {
    if (exchanges.length === 1) return page;
    const identities = identitiesOf(page, key);
    return page.filter((_, index) => !seen.has(identities[index] as string) && seen.add(identities[index] as string));
  });
  if (
    records.length === 0 &&
    selector !== undefined &&
    (readings.length === 0 || selection.path === undefined || selection.regex !== undefined)
  ) {
    throw new DowserError(`Nothing matches ${selection.regex ?? selector}; ${adviceFor(exchanges, selection)}.`);
  }
  const source = found?.source ?? (selection.path === undefined ? 'dom' : readings[0]?.isHtml ? 'embedded' : 'api');
  const calls = new Set(readings.map(({ request }) => callOf(request)));
  const lost = exchanges.filter(
    ({ request, response }) => response.status === 200 && response.body.length === 0 && calls.has(callOf(request)),
  );
  const flaw =
    lost.length > 0 ? `the recording lacks the bodies of ${counted(lost.length, 'page')} of the list` : undefined;
  return { records, spec, source, reading: readings[0], flaw };
}

function adviceFor([first, ...others]: Answered[], { xpath, path, regex, table }: Selection): string {
  if (table !== undefined) return 'check that the table is there and has rows of data';
  const payload = first && others.length === 0 ? Payload.of(first.response) : undefined;
  if (payload && path === undefined && regex === undefined && payload.data !== undefined && !payload.isXml)
    return 'this is data, so use --jsonpath';
  if (payload && path !== undefined && payload.json === undefined) return 'this is not valid JSON';
  if (/table(?:\[[^\]]*\])*\/tr/.test(xpath ?? '')) return 'rows stand in a tbody, as in a browser, so write table//tr';
  return payload?.isHtml && payload.text.includes('<script')
    ? 'check it, or use "dowser scrape" if scripts build the page'
    : 'check the expression';
}

function mainInTraffic(calls: Answered[], want: string | undefined): Collection | undefined {
  if (want) return fromData(calls.flatMap(collectionsOf), want);
  return calls[0] && dataSetsOf(calls, calls[0].request.url, [])[0]?.pages[0];
}
