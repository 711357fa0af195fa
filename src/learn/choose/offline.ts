// Takes the records of a saved document or of recorded traffic, by the same ranking as a live page's.

import { examplesIn, withExamplesFound } from '../../extract/column-examples.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { adviceOnComments } from '../../extract/items/lists-beside.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import { type PageText, textOfPage } from '../../extract/page-text.ts';
import type { Reading } from '../../extract/records.ts';
import { RecordReader } from '../../extract/records.ts';
import { refinedRows } from '../../extract/shape/refine.ts';
import type { RecordsSpec, Selection, Shape } from '../../extract/spec.ts';
import { selectorOf } from '../../extract/spec.ts';
import type { Shown } from '../../extract/standard/with-kind.ts';
import { withKind } from '../../extract/standard/with-kind.ts';
import { itemDataOf, markupSpecOf } from '../../harvest/items/page-sample.ts';
import { Tally } from '../../harvest/tally.ts';
import { DowserError } from '../../model/errors.ts';
import { doubt } from '../../model/evidence.ts';
import { inferKey } from '../../model/identity.ts';
import type { JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { quotedAll } from '../../model/names.ts';
import type { Answered, Exchange, HttpRequest } from '../../model/observation.ts';
import { callOf, wasAnswered } from '../../model/observation.ts';
import { type Row, recordsIn } from '../../model/row.ts';
import { rankCandidates, unsureOfText } from '../../network-sniffer/ranking/candidates.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import { collectionsOf, readLike } from '../../network-sniffer/ranking/collections.ts';
import { withColumnNames } from '../../network-sniffer/ranking/columns.ts';
import { dataSetsOf } from '../../network-sniffer/ranking/data-sets.ts';
import { columnLackedBy, feedersOf, lacksRows } from '../../network-sniffer/ranking/feeders.ts';
import { type ListView, specOfView } from '../../network-sniffer/ranking/list-view.ts';
import { holdingText, rankData } from '../../network-sniffer/ranking/ranking.ts';
import { type Unsure, unsureOf } from '../../network-sniffer/ranking/unsure.ts';
import { distance, isPageOf } from '../../network-sniffer/traffic/kinship.ts';
import { isTransientStatus } from '../../politeness/status.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { pageMarks } from '../list/opening.ts';

/** The records of some documents as given, and how they were found. */
export interface Finding {
  /** What else the page has, and how to get it. */
  advice?: string;
  rows: Row[];
  spec: RecordsSpec;
  /** As it was asked for, with what its examples stand for. */
  shape?: Shape;
  source: Recipe['source'];
  /** The first page's, with its document if it has one. */
  reading?: Reading;
  /** Why some records may be missing. */
  flaw?: string;
  /** Why these may not be the records that were meant. */
  unsure?: Unsure;
}

interface Asked {
  want?: string | string[];
  one?: boolean;
  shape?: Shape;
}

/** Where the records are, and the answers that have them. */
type Chosen = Pick<Finding, 'spec' | 'source' | 'advice' | 'unsure'> & { pages: Answered[]; shown?: Shown };

const NO_LIST =
  'No list of records was found; name two of its rows with --want, or select it with --css, --xpath, --table, --jsonpath or --regex.';

const isPage = ({ response }: Answered): boolean => Payload.of(response).isHtml;

/** A script's constants have no field in common, or are runs of numbers in different lengths. */
const areConstants = (records: JsonObject[]): boolean =>
  !Object.keys(records[0] ?? {}).some((name) => name in (records[1] ?? {})) ||
  (records.every((record) => Object.values(record).every((value) => typeof value === 'number')) &&
    new Set(records.map((record) => Object.keys(record).length)).size > 1);

type OfPage = Omit<Chosen, 'pages'>;

/** A saved page with more than this weight of text is no empty shell for its scripts to fill. */
const MOST_IN_SHELL = 1000;

function embedded(state: Collection | undefined, choice: Choice): OfPage | undefined {
  return state && choice.allowsData(state) ? { spec: withColumnNames(state, []).spec, source: 'embedded' } : undefined;
}

/** A saved page may show little, as its scripts have not run, and hold the state that they would draw. */
function undrawnIn(traffic: Exchange[], { want }: Choice): Collection | undefined {
  const lists = traffic.flatMap(collectionsOf).filter(({ records }) => records.length > 1 && !areConstants(records));
  return rankData(lists, [], want)[0];
}

/** A list's records, from the page's state if that holds them all. */
function fromList(list: ListView, page: PageText, traffic: Exchange[], choice: Choice): OfPage {
  const { want } = choice;
  const feeders = feedersOf(list, traffic, choice);
  // One text names any list that holds it. Two have named the very rows.
  const wanted = want?.length === 1 ? undrawnIn(traffic, choice) : undefined;
  const state = want && want.length > 1 ? holdingText(feeders, want) : [...feeders, wanted ?? []].flat();
  const hasAll = (one: Collection): boolean => choice.isSelective || one === wanted || !columnLackedBy(one, list);
  const data = state
    .filter((one) => !lacksRows(one.records, list) && hasAll(one) && !choice.lacksExample([one], list))
    .map((one) => embedded(one, choice))
    .find(Boolean);
  const isCounted = statedTotal(list.text, list.items) === list.items.length;
  const settled = { which: isCounted, rows: isCounted || data !== undefined };
  return {
    ...(data ?? { spec: choice.reaching(specOfView(list), list), source: 'dom' }),
    shown: list,
    unsure: unsureOf(page, choice, list.items, settled),
  };
}

function fromPage(page: Answered, choice: Choice): OfPage | undefined {
  const text = textOfPage(Payload.of(page.response).dom);
  const traffic = [{ ...page, kind: 'document' as const }];
  const { one } = choice.constraints;
  const [best, second] = one ? [] : rankCandidates(text, traffic, page.request.url, choice);
  if (best?.kind === 'list') return fromList(best.list, text, traffic, choice);
  const wanted = choice.want && undrawnIn(traffic, choice);
  if (one || (best?.kind === 'item' && !wanted)) {
    const data = embedded(itemDataOf(text, text.dom, traffic, page.request.url, choice)?.main, choice);
    return {
      ...(data ?? { spec: markupSpecOf(choice, text), source: 'dom' }),
      shown: { text },
      advice: adviceOnComments(text),
      unsure: second?.kind === 'list' && !choice.selection.kind ? unsureOf(text, choice) : undefined,
    };
  }
  if (wanted || best?.kind === 'data')
    return embedded(wanted ?? (best?.kind === 'data' ? best.collection : undefined), choice);
  const unsure = unsureOfText(text, traffic, page.request.url, choice);
  if (unsure) return { spec: markupSpecOf(choice, text), source: 'dom', shown: { text }, unsure };
  const undrawn = embedded(undrawnIn(traffic, choice), choice);
  const reason =
    'they are from state that the page embeds and does not show: for rows that it shows, name two with --want';
  return undrawn && text.weight > MOST_IN_SHELL ? { ...undrawn, unsure: { doubt: doubt('choice', reason) } } : undrawn;
}

function isSameCall(one: HttpRequest, other: HttpRequest): boolean {
  return (
    callOf(one) === callOf(other) ||
    (distance(one, other) < 10 && pageMarks(one.url).length + pageMarks(other.url).length > 0)
  );
}

/** The pages of one list in recorded traffic: the same call, with other paging values. */
function pagesOf(anchor: Collection, exchanges: Answered[], isWanted: boolean): Answered[] {
  const own = anchor.exchange.request;
  const isKin = ({ request }: Answered): boolean => isSameCall(request, own) && (!isWanted || isPageOf(request, own));
  return exchanges.filter((exchange) => isKin(exchange) && readLike(anchor, exchange));
}

function choose(exchanges: Answered[], choice: Choice): Chosen {
  const { want } = choice;
  const calls = exchanges.filter((one) => one.kind !== 'document' && !(exchanges.length === 1 && isPage(one)));
  const anchor =
    want || exchanges.length === 1
      ? rankData(calls.flatMap(collectionsOf), [], want)[0]
      : dataSetsOf(calls, calls[0]?.request.url ?? '', [])[0]?.pages[0];
  if (anchor)
    return { spec: withColumnNames(anchor, []).spec, source: 'api', pages: pagesOf(anchor, calls, want !== undefined) };
  const pages = exchanges.filter(isPage);
  for (const page of pages) {
    const found = fromPage(page, choice);
    if (found) return { ...found, pages };
  }
  const loss = lossIn(exchanges, [], true);
  if (loss) throw new DowserError(loss);
  throw new DowserError(
    want ? `No list holds ${quotedAll(want)}; give --want a text from one of its records.` : NO_LIST,
  );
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

/** A recording may hold a page twice. */
function distinctRows(pages: Reading[]): Row[] {
  const tally = new Tally(
    inferKey(
      pages.flatMap(({ records }) => records),
      { isStrict: true },
    )?.[0],
  );
  return pages.flatMap(({ rows }) => tally.pin(rows));
}

/** What the first page adds to the user's selection: the shape of XML, or the columns that the standard fields are among. */
function specOfGiven(selection: Selection, [page]: Answered[]): RecordsSpec {
  if (page && selection.path !== undefined && Payload.of(page.response).isXml)
    return readLike({ spec: selection, isSingle: false }, page)?.spec ?? selection;
  if (!page || !selection.kind || selection.path !== undefined || selection.regex !== undefined) return selection;
  const choice = new Choice(undefined, selection);
  const { dom } = Payload.of(page.response);
  const items = choice.rowsIn?.(dom) ?? [];
  return items.length > 0 ? choice.over(specOfList({ text: textOfPage(dom), items })) : selection;
}

/** The pages of a list that a recording lacks: with no body, with a cut one, or with a server's error. */
function lossIn(exchanges: Exchange[], read: Answered[], isChosen: boolean): string | undefined {
  const exactly = ({ request }: Exchange): string => `${request.url} ${request.body}`;
  const whole = new Set(read.filter(({ response }) => !response.isUnfinished).map(exactly));
  const isLost = (one: Exchange): boolean => {
    if (!one.response) return false;
    const { status, body, isUnfinished, headers } = one.response;
    const isCut = isUnfinished && !headers['content-type']?.includes('event-stream');
    // A body that was cut cannot be ranked, and may have been the very list that was wanted.
    if (isCut && isChosen && one.kind === 'data') return true;
    const isMissing = isCut || ([200, 304].includes(status) && body.length === 0) || isTransientStatus(status);
    return isMissing && read.some(({ request }) => isSameCall(request, one.request));
  };
  const lost = new Set(exchanges.filter((one) => !whole.has(exactly(one)) && isLost(one)).map(exactly));
  return lost.size > 0
    ? `the recording lacks the bodies of ${counted(lost.size, 'page')} of the list; record it again with the cache off, and in Firefox with devtools.netmonitor.responseBodyLimit at 0`
    : undefined;
}

function withExamplesOn(page: Answered | undefined, spec: RecordsSpec, shape?: Shape): Pick<Finding, 'spec' | 'shape'> {
  if (!page || examplesIn(shape).length === 0) return { spec, shape };
  const { rows = [], items = [] } = new RecordReader(spec).read(Payload.of(page.response)) ?? {};
  const records = recordsIn(refinedRows(spec, rows, page.response.url));
  return withExamplesFound(spec, shape, {
    records,
    list: items.length > 0 ? { items, siblings: spec.siblings } : undefined,
  });
}

/** Takes the records of one document, or of all the pages in recorded traffic. Nothing is fetched. */
export function findRecords(recorded: Exchange[], selection: Selection, { want, one, shape }: Asked = {}): Finding {
  const exchanges = recorded.filter(wasAnswered);
  const selector = selectorOf(selection);
  const choice = new Choice(want, selector === undefined ? selection : {}, { one, examples: examplesIn(shape) });
  const chosen = selector === undefined ? choose(exchanges, choice) : undefined;
  const found = chosen
    ? chosen.spec.xpath === '/*'
      ? chosen.spec
      : choice.over(chosen.spec)
    : specOfGiven(selection, exchanges);
  const pages = chosen?.pages ?? exchanges;
  const { spec, shape: resolved } = withExamplesOn(pages[0], found, shape);
  const reader = new RecordReader(spec);
  const readings = pages.flatMap((page) => {
    const reading = reader.read(Payload.of(page.response));
    return reading ? [{ ...reading, page }] : [];
  });
  const [first] = readings;
  const rows = exchanges.length === 1 ? (first?.rows ?? []) : distinctRows(readings);
  if (rows.length === 0 && chosen && chosen.source !== 'api') throw new DowserError(NO_LIST);
  const isEmptyList = first !== undefined && selection.path !== undefined && selection.regex === undefined;
  if (rows.length === 0 && !chosen && !isEmptyList)
    throw new DowserError(`Nothing matches ${selection.regex ?? selector}; ${adviceFor(exchanges, selection)}.`);
  const ofData = first && isPage(first.page) ? 'embedded' : 'api';
  const flaw = lossIn(
    recorded,
    readings.map(({ page }) => page),
    chosen !== undefined,
  );
  return {
    rows,
    spec: withKind(spec, rows, first?.page.response.url ?? '', chosen?.shown && [chosen.shown]),
    shape: resolved,
    advice: chosen?.advice,
    unsure: chosen?.unsure,
    source: chosen?.source ?? (selection.path === undefined ? 'dom' : ofData),
    reading: first,
    flaw,
  };
}
