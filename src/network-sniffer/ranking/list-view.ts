import { type DomNode, within } from '../../extract/formats/dom.ts';
import { textOfItem } from '../../extract/lists/dom-list.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import type { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import type { JsonObject } from '../../model/json.ts';
import { remembered } from '../../model/remembered.ts';
import { Region } from './match.ts';

/** A list as the page showed it at one moment. */
export interface ListView {
  text: PageText;
  items: DomNode[];
  /** Each item only begins a record, which goes on in its siblings. */
  siblings?: boolean;
}

export function regionOf(...all: ListView[]): Region {
  return new Region(all.flatMap(({ text, items }) => items.flatMap((item) => text.piecesIn(item))));
}

/** How a list is read from its markup alone, and the records that this gives. */
export const specOfView = remembered((view: ListView): RecordsSpec => specOfList(view));
export const recordsOfView = remembered(
  (view: ListView): JsonObject[] => new RecordReader(specOfView(view)).readDom(view.text.dom).records,
);

function labelsOf({ text, items }: ListView): string[] {
  const linkIn = (item: DomNode): string =>
    [item, ...within(text.dom, item)].find(({ nodeName }) => nodeName === 'a')?.attribs.href ?? '';
  return items.map((item) => `${textOfItem(text, item)}\n${linkIn(item)}`);
}

/** The items that a list has gained, whether it grew, was replaced or slid along. */
export function freshItems(before: ListView, now: ListView): DomNode[] {
  const old = labelsOf(before);
  const current = labelsOf(now);
  // An item whose price or age ticks is still the same item, provided that its words tell it from the others.
  const steady = (label = ''): string =>
    label.replace(/[$€£¥]\s?[\d.,]+|\d+[.,:]\d+|\d+ ?(?=sec|min|s ago|m ago)/g, '');
  const areDistinct = new Set(old.map(steady)).size === old.length;
  const kept = old.filter(
    (label, index) => label === current[index] || (areDistinct && steady(label) === steady(current[index])),
  );
  if (current.length >= old.length && kept.length >= old.length * 0.9) {
    // The last rows may have been placeholders.
    const firstChanged = old.findLastIndex((label, index) => steady(label) === steady(current[index])) + 1;
    if (kept.length === old.length || kept.length === firstChanged) return now.items.slice(firstChanged);
  }
  const left = new Map<string, number>();
  for (const label of old) left.set(label, (left.get(label) ?? 0) + 1);
  return now.items.filter((_, index) => {
    const label = current[index] as string;
    left.set(label, (left.get(label) ?? 0) - 1);
    return (left.get(label) as number) < 0;
  });
}

/** Whether a list stands in a box of its own that can be scrolled further down, or back up. */
export function isInScroller({ items }: ListView, way: 'more-below' | 'more-above'): boolean {
  return items[0]?.parentNode?.closest(({ layout }) => layout.includes(way)) !== undefined;
}

export const standsAside = ({ items }: ListView): boolean =>
  items[0]?.closest(({ nodeName }) => nodeName === 'aside') !== undefined;
