import type { Explorer } from '../../browser/explorer.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { RecordReader, readingOf } from '../../extract/records.ts';
import { shareNew, startsWith } from '../../model/identity.ts';
import { type Answered, type HttpRequest, wasAnswered } from '../../model/observation.ts';
import type { Sample } from '../../network-sniffer/paging/explain.ts';
import { type Collection, readLike } from '../../network-sniffer/ranking/collections.ts';
import { regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { distance } from '../../network-sniffer/traffic/kinship.ts';

export interface SeenPage extends Sample {
  exchange: Answered;
}

export function sampleOf({ exchange, spec }: Pick<Collection, 'exchange' | 'spec'>, request: HttpRequest): SeenPage {
  const payload = Payload.of(exchange.response);
  return { ...(new RecordReader(spec).read(payload) ?? readingOf([])), request, payload, spec, exchange };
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
        page.rows,
        series.flatMap(({ rows }) => rows),
      ) >= 0.5
    )
      series.push(page);
  }
  return series.sort((a, b) => exchanges.indexOf(a.exchange) - exchanges.indexOf(b.exchange));
}
