import type { Explorer } from '../../browser/explorer.ts';
import { isHeading } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { RecordReader } from '../../extract/records.ts';
import { shareNew, startsWith } from '../../model/identity.ts';
import { isScalar, type Json } from '../../model/json.ts';
import { type Answered, type HttpRequest, wasAnswered } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import type { Sample } from '../../network-sniffer/paging/explain.ts';
import { type Collection, readLike } from '../../network-sniffer/ranking/collections.ts';
import { type ListView, regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { Region } from '../../network-sniffer/ranking/match.ts';
import { rank } from '../../network-sniffer/ranking/ranking.ts';
import { distance } from '../../network-sniffer/traffic/kinship.ts';

export interface SeenPage extends Sample {
  exchange: Answered;
}

// Cards hold formatted dates and labels too, so the data explains only part of their text.
const LEAST_SHARE = 0.25;
// State that holds less of a record than the page shows, as JSON-LD often will, is worse than the DOM.
const LEAST_THIN_SHARE = 0.92;

export function sampleOf({ exchange, spec }: Pick<Collection, 'exchange' | 'spec'>, request: HttpRequest): SeenPage {
  const payload = Payload.of(exchange.response);
  return { records: [], ...new RecordReader(spec).read(payload), request, payload, spec, exchange };
}

export function isEmbedded({ exchange }: Collection): boolean {
  return exchange.kind === 'document' && Payload.of(exchange.response).isHtml;
}

/** The collections that account for a list's text, best first. */
export function feedersOf(explorer: Explorer, shown: ListView): Collection[] {
  const lists = explorer.choice.collectionsIn(explorer.tab.exchanges).filter(({ isSingle }) => !isSingle);
  const parts = partsPerItem(shown);
  const ranked = rank(lists, regionOf(shown)).filter(({ collection, share, anchors }) => {
    // Several pages may have filled the list, so each is judged on the items that it shows.
    const part = Math.min(1, anchors.length / shown.items.length);
    const isOnePage =
      anchors.length >= 3 && anchors.length >= collection.records.length * 0.8 && !isEmbedded(collection);
    const values = valuesIn(collection.records[0] ?? {});
    const isThin = values < parts && (values <= 1 || isEmbedded(collection));
    if (explorer.choice.namesData) return part >= 0.5 || isOnePage;
    return (part >= 0.5 || isOnePage) && share / part >= (isThin ? LEAST_THIN_SHARE : LEAST_SHARE);
  });
  // The list is of the things that the headings name, however much is said about their sellers or authors.
  const headings = new Region(
    shown.items.flatMap((item) => shown.text.piecesIn(item).filter(({ node }) => node.closest(isHeading))),
  );
  const namesItems = ({ records }: Collection): number => Number(headings.match(records).share >= 0.4);
  return ranked.map(({ collection }) => collection).sort((a, b) => namesItems(b) - namesItems(a));
}

/** How many runs of text an item has that are not the same in most items. */
function partsPerItem({ text, items }: ListView): number {
  const all = items.flatMap((item) => text.piecesIn(item).map((piece) => piece.text));
  const times = new Map<string, number>();
  for (const one of all) times.set(one, (times.get(one) ?? 0) + 1);
  return Math.round(all.filter((one) => (times.get(one) as number) <= items.length * 0.8).length / items.length);
}

/** How many values a record has, apart from those that only say what and where it is. */
function valuesIn(value: Json): number {
  if (isScalar(value)) return 1;
  return membersOf(value).reduce(
    (sum, [key, member]) => sum + (/^(?:@\w+|position|url)$/.test(`${key}`) ? 0 : valuesIn(member)),
    0,
  );
}

/** The pages of the list that one collection belongs to, in the order in which the browser fetched them. */
export function seriesOf(anchor: Collection, explorer: Explorer | undefined): Collection[] {
  if (!explorer) return [anchor];
  const region = regionOf(...explorer.seen);
  const title = explorer.titleOf(anchor.records);
  const { exchanges } = explorer.tab;
  const kin = exchanges
    .filter(wasAnswered)
    .filter(
      (exchange) => exchange !== anchor.exchange && !exchange.isSuperseded && exchange.kind === anchor.exchange.kind,
    )
    .map((exchange) => ({ exchange, far: distance(exchange.request, anchor.exchange.request) }))
    .filter(({ far }) => far < Infinity)
    .sort((a, b) => a.far - b.far);
  const series = [anchor];
  for (const { exchange } of kin) {
    const page = readLike(anchor, exchange);
    if (
      !page ||
      region.countShown(page.records, title) <
        Math.max(1, Math.min(page.records.length, explorer.opening.items.length) / 2)
    )
      continue;
    const isOtherLength = (other: Collection): boolean =>
      other.records.length !== page.records.length &&
      (startsWith(other.records, page.records) || startsWith(page.records, other.records));
    const grows = series.every(isOtherLength) && page.records.length >= explorer.opening.items.length * 0.8;
    if (
      grows ||
      shareNew(
        page.records,
        series.flatMap(({ records }) => records),
      ) >= 0.5
    )
      series.push(page);
  }
  return series.sort((a, b) => exchanges.indexOf(a.exchange) - exchanges.indexOf(b.exchange));
}
