// Data may explain a list's text and yet not be its source, as a site's search index is for any of its pages.

import { Payload } from '../../extract/formats/payload.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import { type PageText, textOfPage } from '../../extract/page-text.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import { type Exchange, wasAnswered } from '../../model/observation.ts';
import { leavesOf } from '../../model/request-tree.ts';
import { type Collection, isEmbedded } from './collections.ts';
import { type ListView, regionOf } from './list-view.ts';
import { Region } from './match.ts';
import type { Ranked } from './ranking.ts';

/** The share of the rows that may go unmatched, or be matched by chance. */
const SLACK = 0.1;

/**
 * Whether the server drew the rows, and chose them from among a call's records. Those that it left out are then no part
 * of the list. A first page would have the call's first records, and a map draws the rest.
 */
export function isBystander({ collection, anchors, explained }: Ranked, text: PageText, traffic: Exchange[]): boolean {
  const { records } = collection;
  const shown = anchors.length;
  if (isEmbedded(collection) || shown < 2 || records.length <= shown * (1 + SLACK) || text.showsGraphic) return false;
  const sent = traffic.findLast(
    ({ kind, response }) => kind === 'document' && response?.url === text.dom.url.split('#')[0],
  );
  if (!sent || !wasAnswered(sent)) return false;
  const isMost = (count: number): boolean => count >= shown * (1 - SLACK);
  const served = new Set(textOfPage(Payload.of(sent.response).dom).pieces.map((piece) => piece.text));
  const titles = new Set(anchors);
  const rows = [...explained].filter(({ node }) => titles.has(node));
  return (
    isMost(rows.filter((piece) => served.has(piece.text)).length) &&
    !isMost(new Region([...explained]).match(records.slice(0, shown)).anchors.length)
  );
}

/** What the user has asked a page for, by its address or by steps. */
export interface Asked {
  /** The values that were typed or chosen. */
  values: string[];
  hasSteps: boolean;
}

/** What the user has asked for that the call for some data does not carry. */
export function unsentValues({ exchange }: Collection, { values }: Asked): string[] {
  const leaves = exchange.kind === 'document' ? [] : leavesOf({ ...exchange.request, headers: {} });
  const carried = leaves.map(({ value }) => comparable(asText(value)));
  return values
    .map(comparable)
    .filter((value) => !carried.some((one) => one === value || (value.length > 2 && one.includes(value))));
}

/**
 * Whether the page has picked among some data's records for what the user asked, which the call for them does not carry.
 * `seen` are the rows that it opened with, and those that each turn added. `hasEnded`: its pager has been turned to the end.
 */
export function isSifted(data: Collection, seen: ListView[], asked: Asked, hasEnded: boolean): boolean {
  const { records } = data;
  const [{ text, items }] = seen as [ListView];
  const region = regionOf(...seen);
  const { anchors, title } = region.match(records);
  const values = unsentValues(data, asked);
  if (text.showsGraphic || (values.length === 0 && !asked.hasSteps)) return false;
  const shown = records.filter((record) => region.countShown([record], title) > 0);
  const isMost = (count: number, all: unknown[]): boolean => count >= all.length * (1 - SLACK);
  if (
    shown.length === 0 ||
    shown.length === records.length ||
    seen.flatMap((view) => view.items).length >= records.length
  )
    return false;
  const holding = (some: JsonObject[], value: string): number =>
    some.filter((record) => comparable(asText(Object.values(record))).includes(value)).length;
  const isFoundBy = (value: string): boolean =>
    /\p{L}/u.test(value) && isMost(holding(shown, value), shown) && !isMost(holding(records, value), records);
  const skips = !isMost(records.slice(0, shown.length).filter((record) => shown.includes(record)).length, shown);
  // Rows in another order were only sorted, unless no page follows to bring the rest.
  const keepsOrder = isMost(
    anchors.filter((node, at) => node.dom !== anchors[at - 1]?.dom || node.order > (anchors[at - 1]?.order ?? 0))
      .length,
    anchors,
  );
  const isCounted = (statedTotal(text, items) ?? Infinity) < records.length;
  return hasEnded || values.some(isFoundBy) || isCounted || (skips && (keepsOrder || seen.length === 1));
}
