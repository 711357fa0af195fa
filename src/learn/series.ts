import { Payload } from '../extract/payload.ts';
import { RecordReader } from '../extract/records.ts';
import { type Answered, type HttpRequest, wasAnswered } from '../model/observation.ts';
import { type Collection, collectionsOf, readLike } from '../network-sniffer/collections.ts';
import type { Sample } from '../network-sniffer/explain.ts';
import { distance } from '../network-sniffer/kinship.ts';
import { rank } from '../network-sniffer/ranking.ts';
import { shareNew, startsWith } from '../network-sniffer/sameness.ts';
import type { Explorer } from './explorer.ts';
import { regionOf, type Shown } from './shown.ts';

export interface SeenPage extends Sample {
  exchange: Answered;
}

// Cards hold formatted dates and labels too, so the data explains only part of their text.
const LEAST_SHARE = 0.25;
// State that names the records but holds less of them than the page does, as JSON-LD often will, is worse than the DOM.
const LEAST_EMBEDDED_SHARE = 0.6;
const LEAST_BARE_SHARE = 0.9;
const MOST_DIFFERENCES = 9;

export function sampleOf({ exchange, spec }: Collection, request: HttpRequest): SeenPage {
  const payload = Payload.of(exchange.response);
  return { records: [], ...new RecordReader(spec).read(payload), request, payload, spec, exchange };
}

export function isEmbedded({ exchange }: Collection): boolean {
  return exchange.kind === 'document' && Payload.of(exchange.response).isHtml;
}

/** The collections that account for a list's text, best first. */
export function feedersOf(explorer: Explorer, shown: Shown): Collection[] {
  const lists = explorer.tab.exchanges.flatMap(collectionsOf).filter(({ isSingle }) => !isSingle);
  const ranked = rank(lists, regionOf(shown)).filter(({ collection, share, anchors }) => {
    // Several pages may have filled the list, so each is judged on the items that it shows.
    const part = Math.min(1, anchors.length / shown.items.length);
    const isBare = Object.keys(collection.records[0] ?? {}).length === 1;
    const isSubstantial =
      part >= 0.5 ||
      (anchors.length >= 3 && anchors.length >= collection.records.length * 0.8 && !isEmbedded(collection));
    return (
      isSubstantial &&
      share / part >= (isBare ? LEAST_BARE_SHARE : isEmbedded(collection) ? LEAST_EMBEDDED_SHARE : LEAST_SHARE)
    );
  });
  return ranked.map(({ collection }) => collection);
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
    .filter(({ far }) => far <= MOST_DIFFERENCES)
    .sort((a, b) => a.far - b.far);
  const series = [anchor];
  for (const { exchange } of kin) {
    const page = readLike(anchor, exchange);
    if (!page || region.countShown(page.records, title) === 0) continue;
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
