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
import { counted } from '../../model/log.ts';
import type { Answered } from '../../model/observation.ts';
import { callOf } from '../../model/observation.ts';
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

function fromPage(page: Answered, choice: Choice): Omit<Chosen, 'pages'> | undefined {
  const text = textOfPage(Payload.of(page.response).dom);
  const traffic = [{ ...page, kind: 'document' as const }];
  const embedded = (state: Collection | undefined): Omit<Chosen, 'pages'> | undefined =>
    state && choice.allowsData(state) ? { spec: withColumnNames(state, []).spec, source: 'embedded' } : undefined;
  const [best] = rankCandidates(text, traffic, page.request.url, choice);
  // A saved page may show little, as its scripts have not run, and hold the state that they would draw.
  const undrawn = (): Collection[] => {
    const lists = traffic.flatMap(collectionsOf).filter(({ records }) => records.length > 1);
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

/** The pages of one list in recorded traffic: the same call, with other paging values. */
function pagesOf(anchor: Collection, exchanges: Answered[], isWanted: boolean): Answered[] {
  const own = anchor.exchange.request;
  const isKin = ({ request }: Answered): boolean => {
    const isNumberedPath = distance(request, own) < 10 && pageMarks(request.url).length + pageMarks(own.url).length > 0;
    return (callOf(request) === callOf(own) || isNumberedPath) && (!isWanted || isPageOf(request, own));
  };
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

/** Takes the records of one document, or of all the pages in recorded traffic. Nothing is fetched. */
export function findRecords(exchanges: Answered[], selection: Selection, want: string | undefined): Finding {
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
  const calls = new Set(readings.map(({ page }) => callOf(page.request)));
  const lost = exchanges.filter(
    ({ request, response }) => response.status === 200 && response.body.length === 0 && calls.has(callOf(request)),
  );
  const flaw =
    lost.length > 0 ? `the recording lacks the bodies of ${counted(lost.length, 'page')} of the list` : undefined;
  return {
    rows,
    spec: withKind(spec, rows, first?.page.response.url ?? '', chosen?.shown),
    advice: chosen?.advice,
    source: chosen?.source ?? (selection.path === undefined ? 'dom' : ofData),
    reading: first,
    flaw,
  };
}
