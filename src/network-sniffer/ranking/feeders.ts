// Finds the data behind a list that a page shows.

import type { DomNode } from '../../extract/formats/dom.ts';
import { isHeading } from '../../extract/formats/dom.ts';
import { commonValueType, shareOf } from '../../extract/lists/fields/value-types.ts';
import { isPrice, statedAmount } from '../../extract/shape/money.ts';
import { groupBy } from '../../model/groups.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { isScalar } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import type { Exchange } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import { isBystander } from './bystanders.ts';
import type { Choice } from './choice.ts';
import type { Collection } from './collections.ts';
import { isEmbedded } from './collections.ts';
import type { ListView } from './list-view.ts';
import { recordsOfView, regionOf } from './list-view.ts';
import { Region, spellings } from './match.ts';
import type { Ranked } from './ranking.ts';
import { rank } from './ranking.ts';

// Cards hold formatted dates and labels too, so the data explains only part of their text.
const LEAST_SHARE = 0.25;
// State that holds less of a record than the page shows, as JSON-LD often will, is worse than the DOM.
const LEAST_THIN_SHARE = 0.92;

/** How many runs of text an item has that are not the same in most items. */
function partsPerItem({ text, items }: ListView): number {
  const all = items.flatMap((item) => text.piecesIn(item).map((piece) => piece.text));
  const times = groupBy(all, (one) => one);
  return Math.round(all.filter((one) => (times.get(one)?.length ?? 0) <= items.length * 0.8).length / items.length);
}

/** How many values a record has, apart from those that only say what and where it is. */
function countValues(value: Json): number {
  if (isScalar(value)) return 1;
  return membersOf(value).reduce(
    (sum, [key, member]) => sum + (/^(?:@\w+|position|url)$/.test(`${key}`) ? 0 : countValues(member)),
    0,
  );
}

/** The collections that account for a list's text, best first. */
export function feedersOf(list: ListView, traffic: Exchange[], choice: Choice): Collection[] {
  const parts = partsPerItem(list);
  const feeds = ({ collection, share, anchors }: Ranked): boolean => {
    // Several pages may have filled the list, so each is judged on the items that it shows.
    const part = Math.min(1, anchors.length / list.items.length);
    const isOnePage =
      anchors.length >= 3 && anchors.length >= collection.records.length * 0.8 && !isEmbedded(collection);
    const values = countValues(collection.records[0] ?? {});
    const isThin = values < parts && (values <= 1 || isEmbedded(collection));
    return (
      (part >= 0.5 || isOnePage) && (choice.namesData || share / part >= (isThin ? LEAST_THIN_SHARE : LEAST_SHARE))
    );
  };
  const collections = choice.collectionsIn(traffic).filter(({ isSingle }) => !isSingle);
  // The list is of the things that the headings name, however much is said about their sellers or authors.
  const headings = new Region(
    list.items.flatMap((item) => list.text.piecesIn(item).filter(({ node }) => node.closest(isHeading))),
  );
  const namesItems = ({ records }: Collection): number => Number(headings.match(records).share >= 0.4);
  return rank(collections, regionOf(list))
    .filter((one) => feeds(one) && (choice.namesData || !isBystander(one, list.text, traffic)))
    .map(({ collection }) => collection)
    .sort((a, b) => namesItems(b) - namesItems(a));
}

/** Whether a list has rows that these records lack, as when a server draws 24 and embeds 20. A promotion is built differently. */
export function lacksRows(records: JsonObject[], list: ListView): boolean {
  if (records.length >= list.items.length) return false;
  const { anchors } = regionOf(list).match(records);
  const buildOf = (item: DomNode): string =>
    list.text
      .piecesIn(item)
      .map(({ node: { parentNode } }) => `${parentNode?.nodeName}.${parentNode?.attribs.class}`)
      .join();
  const isHeld = (item: DomNode): boolean => anchors.some((anchor) => item.contains(anchor));
  const builds = new Set(list.items.filter(isHeld).map(buildOf));
  return list.items.some((item) => builds.has(buildOf(item)) && !isHeld(item));
}

/** A record's values as a page might write them. Cents stand for a price only as the record's own. */
function spellingsIn(value: Json, isOwn = true): string[] {
  if (isScalar(value))
    return spellings(value).filter(
      (_, index) => isOwn || typeof value !== 'number' || index % 3 !== 2 || !Number.isInteger(value),
    );
  return membersOf(value).flatMap(([, member]) => spellingsIn(member, isOwn && !Array.isArray(value)));
}

/** A column that a list shows and that a page's state lacks, as one does that was embedded for analytics. */
export function columnLackedBy({ records }: Collection, ...views: ListView[]): string | undefined {
  const showing = (view: ListView): number => regionOf(view).match(records).share;
  const list = views.reduce((best, view) => (showing(view) > showing(best) ? view : best));
  const shown = recordsOfView(list).slice(0, 30);
  const held = [...new Set(records.slice(0, 200).flatMap((record) => spellingsIn(record)))];
  const isHeld = (text: string): boolean => {
    const own = comparable(text);
    const amount = isPrice(text) ? statedAmount(text) : undefined;
    return amount === undefined
      ? held.some(
          (value) =>
            value.includes(own.slice(0, 20)) ||
            (own.includes(value) && (value.length * 3 >= own.length || /\d/.test(value))),
        )
      : held.some(
          (value) =>
            /^\D{0,4}\d/.test(value) &&
            Math.abs(Number(statedAmount(value)) - amount) < (Number.isInteger(amount) ? 1 : 0.005),
        );
  };
  return Object.keys(shown[0] ?? {}).find((name) => {
    const texts = shown.map((record) => record[name]).filter((value) => typeof value === 'string');
    const valueType = commonValueType(texts);
    // A date, a count or a status may be drawn from a value that looks quite different.
    const isOwnText =
      new Set(texts).size > shown.length / 2 &&
      (valueType === undefined || valueType === 'price') &&
      !/^https?:|^\//.test(texts[0] ?? '');
    return !name.startsWith('_') && isOwnText && shareOf(texts, isHeld) < 0.3;
  });
}
