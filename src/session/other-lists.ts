// The lists of a page beside the one that was taken, each with the text by which `--want` picks it.

import type { DomNode } from '../extract/formats/dom.ts';
import { isHeading, readText } from '../extract/formats/dom.ts';
import { textOfItem } from '../extract/lists/dom-list.ts';
import { everyList, isWorthOffering, type RankedList } from '../extract/lists/find-lists.ts';
import { type PageText, SURROUNDINGS } from '../extract/page-text.ts';
import { refinedRows } from '../extract/shape/refine.ts';
import type { JsonObject } from '../model/json.ts';
import type { Exchange } from '../model/observation.ts';
import { recordsIn } from '../model/row.ts';
import { median } from '../model/statistics.ts';
import { Choice } from '../network-sniffer/ranking/choice.ts';
import { isEmbedded } from '../network-sniffer/ranking/collections.ts';
import { withColumnNames } from '../network-sniffer/ranking/columns.ts';
import { columnLackedBy, feedersOf } from '../network-sniffer/ranking/feeders.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import { recordsOfView } from '../network-sniffer/ranking/list-view.ts';
import { wantFor } from '../network-sniffer/ranking/unsure.ts';

export interface OtherList {
  view: ListView;
  want: string[];
  records: JsonObject[];
  isData: boolean;
}

const MOST_OFFERED = 12;

const overlaps = (items: DomNode[], others: DomNode[]): boolean =>
  items.slice(0, 50).some((item) => others.slice(0, 50).some((other) => item.contains(other) || other.contains(item)));

/** The heading that a list stands under. */
export function headingAbove({ text, items: [first] }: ListView): string | undefined {
  const piece = first && text.piecesBefore(first, 12).findLast(({ node }) => node.closest(isHeading));
  const heading = piece?.node.closest(isHeading);
  // One that stands deep in something else, such as the last card of another list, is that thing's.
  const box = heading?.closest(({ parentNode }) => (parentNode?.children.length ?? 2) > 1)?.parentNode;
  return heading && first && box?.parentNode?.contains(first)
    ? readText(text.dom, heading).split('\n')[0]?.slice(0, 60)
    : undefined;
}

/** The elements that show a list in this view of its page, which may be another than the one that it was found in. */
export function itemsShowing(text: PageText, list: ListView): DomNode[] {
  const labels = new Set(list.items.map((item) => textOfItem(list.text, item)));
  const [first] = list.items;
  return text.dom.nodes.filter(
    (node) =>
      node.nodeName === first?.nodeName &&
      node.parentNode?.nodeName === first.parentNode?.nodeName &&
      !node.hidden &&
      text.countIn(node) < 200 &&
      labels.has(textOfItem(text, node)),
  );
}

function recordsOf(view: ListView, traffic: Exchange[]): Pick<OtherList, 'records' | 'isData'> {
  const feeder = feedersOf(view, traffic, new Choice()).find((one) => !isEmbedded(one) || !columnLackedBy(one, view));
  if (!feeder) return { records: recordsOfView(view), isData: false };
  const { spec, rows } = withColumnNames(feeder, [view]);
  return { records: recordsIn(refinedRows(spec, rows, view.text.dom.url)), isData: true };
}

/** Rows of several parts in the body of the page. */
function looksLikeList(list: RankedList): boolean {
  const { rows, score, text, items } = list;
  const isRich = median(rows.each('atoms')) > 1 || rows.shareWith('numbers') > 0.5 || score > 0;
  return (
    isWorthOffering(list) &&
    isRich &&
    text.prominenceOf(items[0] as DomNode) > SURROUNDINGS / 2 &&
    !text.isMenu(rows.box)
  );
}

export function otherLists(text: PageText, traffic: Exchange[], taken: DomNode[]): OtherList[] {
  return everyList(text, MOST_OFFERED, looksLikeList).flatMap((view) => {
    const want =
      view.items.length < 2 || overlaps(view.items, taken) ? undefined : wantFor(text, view, headingAbove(view));
    const list = want && { view, want, ...recordsOf(view, traffic) };
    return list?.records.length ? list : [];
  });
}
