import { type DomNode, isHeading, readText } from '../extract/formats/dom.ts';
import { shownItems, xpathOfList } from '../extract/lists/list-xpath.ts';
import { type PageText, SURROUNDINGS } from '../extract/page-text.ts';
import type { JsonObject } from '../model/json.ts';
import type { Box } from '../model/observation.ts';
import { type ListView, regionOf } from '../network-sniffer/ranking/list-view.ts';
import { type Match, Region } from '../network-sniffer/ranking/match.ts';
import type { Feed } from './map.ts';
import type { PageView } from './observe.ts';

const PARTS = { nav: 'navigation', aside: 'side column', header: 'header', footer: 'footer', select: 'menu' };
const LEAST_WEIGHT = 1;
/** In percent. A few values stand in any large part of a page by chance. */
const LEAST_SHARE = 5;

export function boxAround(nodes: DomNode[], view: PageView | undefined): Box | null {
  const boxOf = (node: DomNode): Box | undefined =>
    node.dom === view?.text.dom ? view.boxes?.get(node.handle ?? '') : undefined;
  const boxes = nodes
    .flatMap((node) => boxOf(node.closest((one) => Boolean(boxOf(one)?.height)) ?? node) ?? [])
    .slice(0, 2000);
  if (boxes.length === 0) return null;
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x: Math.round(x), y: Math.round(y), width: Math.round(right - x), height: Math.round(bottom - y) };
}

function withHeading(part: string, first: DomNode, holder: DomNode): string {
  const { dom } = first;
  const section =
    holder.closest(({ nodeName }) => /^(?:main|section|aside|nav|footer)$/.test(nodeName)) ??
    holder.parentNode?.parentNode ??
    holder;
  const heading = dom.nodes.findLast(
    (node) =>
      node.end < Math.min(first.order, holder.order + 3) && isHeading(node) && !node.hidden && section.contains(node),
  );
  const words = heading && readText(dom, heading).replace(/\s+/g, ' ').slice(0, 50);
  return words ? `${part}, under "${words}"` : part;
}

/** The list that learning took as the page's own. `seen` is that list as it opened and as each turn left it. */
export function mainFeed(seen: ListView[], records: JsonObject[] | undefined, view: PageView | undefined): Feed | null {
  const [opening, ...turns] = seen;
  const [first] = opening?.items ?? [];
  if (!opening || !first) return null;
  const match = records && regionOf(...seen).match(records);
  const count = seen.reduce((sum, { items }) => sum + items.length, 0);
  const evidence = [
    match
      ? `${match.anchors.length} of the ${count} items shown are its records, which explain ${Math.round(match.share * 100)}% of their text`
      : `the page shows ${opening.items.length} items of one structure`,
    turns.length > 0 && (match ? 'turning the page called it again' : 'turning the page changed them'),
  ];
  const items = view ? shownItems(xpathOfList(first.dom, opening.items), view.text.dom) : [];
  return {
    part: withHeading('the main list', first, first.parentNode ?? first),
    evidence: evidence.filter(Boolean).join('; '),
    box: boxAround(items, view),
  };
}

/** The part of the page in which some records' values stand. */
export function feedOf(
  { anchors, weight, text }: Match & { text: PageText },
  records: JsonObject[],
  view: PageView | undefined,
): Feed | null {
  if (weight < LEAST_WEIGHT) return null;
  const sorted = anchors.toSorted((a, b) => a.order - b.order);
  // A value or two may stand elsewhere by chance.
  const spare = Math.floor(sorted.length / 8);
  const [first, last] = [sorted[spare], sorted.at(-1 - spare)] as [DomNode, DomNode];
  const within = (node: DomNode): Match => new Region(text.piecesIn(node)).match(records);
  const holdsIt = (node: DomNode): boolean =>
    node.contains(last) && (first !== last || within(node).weight >= weight * 0.7);
  const holder = first.parentNode?.closest(holdsIt) ?? text.dom.root;
  const landmark = holder.closest(({ nodeName }) => Object.hasOwn(PARTS, nodeName))?.nodeName as
    | keyof typeof PARTS
    | undefined;
  const prominence = text.prominenceOf(first);
  const part = landmark
    ? PARTS[landmark]
    : prominence >= 1
      ? 'main content'
      : prominence > SURROUNDINGS
        ? 'side column'
        : 'surroundings';
  const share = Math.round(within(holder).share * 100);
  if (share < LEAST_SHARE) return null;
  const count = records.length;
  return {
    part: withHeading(`the ${part}`, first, holder),
    evidence: `${count === 1 ? 'its values are' : `${anchors.length} of its ${count} records are`} shown there, and explain ${share}% of that text`,
    box: boxAround([holder], view),
  };
}
