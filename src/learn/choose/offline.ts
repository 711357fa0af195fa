// Takes the records of a saved document or of recorded traffic, by the same ranking as a live page's.

import { Payload } from '../../extract/formats/payload.ts';
import { adviceOnComments } from '../../extract/items/lists-beside.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import { textOfPage } from '../../extract/page-text.ts';
import type { Reading } from '../../extract/records.ts';
import { RecordReader } from '../../extract/records.ts';
import type { RecordsSpec, Selection } from '../../extract/spec.ts';
import { selectorOf } from '../../extract/spec.ts';
import type { Shown } from '../../extract/standard/with-kind.ts';
import { withKind } from '../../extract/standard/with-kind.ts';
import { itemDataOf, markupSpecOf } from '../../harvest/items/page-sample.ts';
import { Tally } from '../../harvest/tally.ts';
import { DowserError } from '../../model/errors.ts';
import { inferKey } from '../../model/identity.ts';
import type { JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import type { Answered, Exchange, HttpRequest } from '../../model/observation.ts';
import { callOf, wasAnswered } from '../../model/observation.ts';
import type { Row } from '../../model/row.ts';
import { rankCandidates } from '../../network-sniffer/ranking/candidates.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import { collectionsOf, readLike } from '../../network-sniffer/ranking/collections.ts';
import { withColumnNames } from '../../network-sniffer/ranking/columns.ts';
import { dataSetsOf } from '../../network-sniffer/ranking/data-sets.ts';
import { columnLackedBy, feedersOf, lacksRows } from '../../network-sniffer/ranking/feeders.ts';
import { rankData } from '../../network-sniffer/ranking/ranking.ts';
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
  source: Recipe['source'];
  /** The first page's, with its document if it has one. */
  reading?: Reading;
  /** Why some records may be missing. */
  flaw?: string;
}

/** Where the records are, and the answers that have them. */
type Chosen = Pick<Finding, 'spec' | 'source' | 'advice'> & { pages: Answered[]; shown?: Shown };

const isPage = ({ response }: Answered): boolean => Payload.of(response).isHtml;

/** Runs of numbers in different lengths are a script's constants, and no table. */
const areRuns = (records: JsonObject[]): boolean =>
  records.every((record) => Object.values(record).every((value) => typeof value === 'number')) &&
  new Set(records.map((record) => Object.keys(record).length)).size > 1;

function fromPage(page: Answered, choice: Choice): Omit<Chosen, 'pages'> | undefined {
  const text = textOfPage(Payload.of(page.response).dom);
  const traffic = [{ ...page, kind: 'document' as const }];
  const embedded = (state: Collection | undefined): Omit<Chosen, 'pages'> | undefined =>
    state && choice.allowsData(state) ? { spec: withColumnNames(state, []).spec, source: 'embedded' } : undefined;
  const [best] = rankCandidates(text, traffic, page.request.url, choice);
  // A saved page may show little, as its scripts have not run, and hold the state that they would draw.
  const undrawn = (): Collection[] => {
    const lists = traffic.flatMap(collectionsOf).filter(({ records }) => records.length > 1 && !areRuns(records));
    return rankData(lists, [], choice.want).slice(0, 1);
  };
  const wanted = choice.want ? undrawn() : [];
  if (best?.kind === 'item' && wanted.length === 0) {
    const data = embedded(itemDataOf(text, text.dom, traffic, page.request.url, choice)?.main);
    return {
      ...(data ?? { spec: markupSpecOf(choice, text), source: 'dom' }),
      shown: { text },
      advice: adviceOnComments(text),
    };
  }
  if (best?.kind !== 'list') return embedded(wanted[0] ?? (best?.kind === 'data' ? best.collection : undrawn()[0]));
  const state = [...feedersOf(best.list, traffic, choice), ...wanted];
  const hasAll = (one: Collection): boolean =>
    choice.isSelective || wanted.includes(one) || !columnLackedBy(one, best.list);
  const whole = state.filter((one) => !lacksRows(one.records, best.list) && hasAll(one));
  return { ...(whole.map(embedded).find(Boolean) ?? { spec: specOfList(best.list), source: 'dom' }), shown: best.list };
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
    want
      ? `No list holds "${want}"; give --want a text from one of its records.`
      : 'No list of records was found; name one with --css, --xpath, --table, --jsonpath or --regex.',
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

/** The standard fields of rows that the user selects are found among their automatic columns. */
function specOfGiven(selection: Selection, [page]: Answered[]): RecordsSpec {
  if (!page || !selection.kind || selection.path !== undefined || selection.regex !== undefined) return selection;
  const [choice, { dom }] = [new Choice(undefined, selection), Payload.of(page.response)];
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

/** Takes the records of one document, or of all the pages in recorded traffic. Nothing is fetched. */
export function findRecords(recorded: Exchange[], selection: Selection, want: string | undefined): Finding {
  const exchanges = recorded.filter(wasAnswered);
  const selector = selectorOf(selection);
  const choice = new Choice(want, selector === undefined ? selection : {});
  const chosen = selector === undefined ? choose(exchanges, choice) : undefined;
  const spec = chosen
    ? chosen.spec.xpath === '/*'
      ? chosen.spec
      : choice.over(chosen.spec)
    : specOfGiven(selection, exchanges);
  const reader = new RecordReader(spec);
  const readings = (chosen?.pages ?? exchanges).flatMap((page) => {
    const reading = reader.read(Payload.of(page.response));
    return reading ? [{ ...reading, page }] : [];
  });
  const [first] = readings;
  const rows = exchanges.length === 1 ? (first?.rows ?? []) : distinctRows(readings);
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
    advice: chosen?.advice,
    source: chosen?.source ?? (selection.path === undefined ? 'dom' : ofData),
    reading: first,
    flaw,
  };
}
