import type { PageText } from '../../extract/page-text.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { asText, isObject, isScalar } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import type { Exchange } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import { leavesOf } from '../../model/request-tree.ts';
import { least, most } from '../../model/statistics.ts';
import type { Collection } from './collections.ts';
import type { Match, Region } from './match.ts';

export interface Ranked extends Match {
  collection: Collection;
}

/** Whether a list is of plain values, not of records. */
export function isBare({ records }: Pick<Collection, 'records'>): boolean {
  return records.length > 0 && records.every((record) => Object.keys(record).join() === 'value');
}

export function isChart({ spec }: Collection): boolean {
  return Boolean(spec.series ?? spec.parallel);
}

export function holdingText(collections: Collection[], want: string[] | undefined): Collection[] {
  const holdsAll = (all: string): boolean => (want ?? []).every((one) => all.includes(comparable(one)));
  return collections.filter(({ records }) => !want || holdsAll(comparable(asText(records))));
}

/** The values in each request. Every list is held against every other, so they are worked out once. */
const askedBy = new WeakMap<Exchange, Set<string>>();

/** Whether a call only looks up the ids that another list gave, as a table does for a column of names. */
function looksUp(lookup: Collection, list: Collection): boolean {
  if (lookup.exchange === list.exchange || lookup.records.length < 3) return false;
  const asked =
    askedBy.get(lookup.exchange) ??
    new Set(leavesOf({ ...lookup.exchange.request, headers: {} }).flatMap(({ value }) => asText(value).split(/[,|]/)));
  askedBy.set(lookup.exchange, asked);
  const isMentioned = (record: JsonObject): boolean =>
    Object.values(record).some((value) => isScalar(value) && asked.has(asText(value)));
  return asked.size >= lookup.records.length && list.records.filter(isMentioned).length >= list.records.length * 0.9;
}

/** What a collection's weight is multiplied by, for its shape. */
function plausibility({ spec, exchange, records }: Collection): number {
  const isStream = exchange.response.headers['content-type']?.includes('event-stream');
  const isGrouped = !isStream && (spec.path?.split('[*]').length ?? 0) > 2;
  // The results of a batch are different lists, not sections of one.
  const isBatch =
    isGrouped &&
    leavesOf(exchange.request).some(({ at }) => /^body\.(?:\w+\.)?1\./.test(at) || /^query\.input\.1\./.test(at));
  return (
    (isBatch ? 0.3 : isGrouped ? 0.8 : 1) *
    (isBare({ records }) ? 0.6 : 1) *
    (/\.include[ds]\b/.test(spec.path ?? '') ? 0.2 : 1)
  );
}

function fieldCount({ records }: Collection): number {
  return Object.keys(records[0] ?? {}).length;
}

/** Lists by how much of a region's text their values explain. Size and shape only break ties. */
export function rank(collections: Collection[], region: Region): Ranked[] {
  const matched = collections
    .map((collection) => ({ collection, ...region.match(collection.records) }))
    .filter(({ weight }) => weight > 0);
  const scores = new Map(
    matched.map((one) => {
      const serves = (other: Ranked): boolean =>
        other.weight >= one.weight / 4 &&
        looksUp(one.collection, other.collection) &&
        !looksUp(other.collection, one.collection);
      return [one, Math.round(one.weight * plausibility(one.collection) * (matched.some(serves) ? 0.2 : 1))];
    }),
  );
  const score = (one: Ranked): number => scores.get(one) as number;
  return matched.sort((a, b) => score(b) - score(a) || fieldCount(b.collection) - fieldCount(a.collection));
}

/** Long as these are, they say little. */
const LINK_OR_MARKUP = /"(?:https?:|\s*<[a-z])(?:[^"\\]|\\.)*"/g;

/** For a page that shows no text to compare with, such as a map: the lists with the most in them. */
export function rankBySize(collections: Collection[]): Collection[] {
  const size = ({ records, spec }: Collection): number =>
    records.length *
    Math.min(asText(records[0] ?? '').replace(LINK_OR_MARKUP, '""').length, 2000) *
    (spec.path?.match(/\[\*\].+\[\*\]|\[\d+\]/) ? 0.5 : 1);
  const hasPlace = ({ records }: Collection): boolean =>
    /"(?:lat|latitude|geometry|coordinates)"/i.test(asText(records[0] ?? ''));
  const lists = collections.filter(({ isSingle, records }) => !isSingle && records.length > 0);
  return lists.sort((a, b) => Number(hasPlace(b)) - Number(hasPlace(a)) || size(b) - size(a));
}

/** How deep within a record the wanted text lies; Infinity if it does not. */
function depthOf(value: Json, want: string): number {
  if (isScalar(value)) return comparable(asText(value)).includes(want) ? 0 : Infinity;
  // A list within a record is another list, and the better place to have found the text.
  const cost = Array.isArray(value) ? 10 : 1;
  return membersOf(value).reduce((least, [, member]) => Math.min(least, cost + depthOf(member, want)), Infinity);
}

/** The list whose own records hold some texts most directly, each in a record of its own. */
function holdingBest(collections: Collection[], want: string[]): Collection | undefined {
  const rated = rankBySize(collections).map((collection) => {
    const { records } = collection;
    const depths = want.map((one) => records.map((record) => depthOf(record, comparable(one))));
    const holders = new Set(depths.flatMap((each) => each.flatMap((depth, at) => (depth < Infinity ? at : []))));
    const areApart = records.length > 1 && holders.size >= want.length;
    return { collection, cost: Math.floor(most(depths.map(least)) / 10) + (areApart ? 0 : 5) };
  });
  return rated.filter(({ cost }) => cost < Infinity).sort((a, b) => a.cost - b.cost)[0]?.collection;
}

const isThing = (record: JsonObject): boolean => Object.values(record).filter(isScalar).length >= 4;

/** What some data is about, by its shape alone. */
function mainByShape(collections: Collection[], mayBeOneThing: boolean): Collection | undefined {
  const root = collections.find(({ isSingle, spec }) => isSingle && spec.path === '$');
  // An object with an id of its own is one thing, and the lists in it are its parts.
  const [self] = root?.records ?? [];
  const isOneThing = self && mayBeOneThing && 'id' in self && isThing(self);
  // A lone record that says little itself only wraps the list within it.
  const isWrapper = ({ records: [first = {}, second] }: Collection): boolean =>
    !second &&
    !isThing(first) &&
    Object.values(first).some((value) => Array.isArray(value) && value.filter(isObject).length > 1);
  const lists = rankBySize(collections).filter((list) => !isWrapper(list));
  if (isOneThing && (lists[0]?.records.length ?? 0) < 10) return root;
  const main = lists.find((list) => !isBare(list));
  // Links only lead on from a thing, however little it says itself.
  if (self && mayBeOneThing && 'id' in self && main?.records.every((link) => 'rel' in link && 'href' in link))
    return root;
  const empty = collections.find(({ records }) => records.length === 0);
  return main ?? empty ?? lists[0] ?? collections[0];
}

/** A page's text, ready to be searched. */
export interface SearchedPage {
  text: PageText;
  region: Region;
}

/**
 * What a person would call the data of some answers: the main collection, then the others that a page shows or draws.
 * With no page to compare them with, the wanted text decides, and then their shape.
 */
export function rankData(all: Collection[], pages: SearchedPage[], want?: string[]): Collection[] {
  const collections = holdingText(all, want);
  const shown = pages.flatMap(({ region }) => rank(collections, region));
  const draws = pages.some(({ text }) => text.showsGraphic);
  const drawn = draws ? rankBySize(collections).filter((one) => one.records.length >= 3 && !isBare(one)) : [];
  const listed = shown.filter(({ anchors, collection }) => anchors.length >= 2 && !collection.isSingle);
  // Of a chart, the page's text shows only the title.
  const onPage = shown[0]?.collection.isSingle && drawn[0] ? drawn[0] : shown[0]?.collection;
  const main = onPage ?? (want ? holdingBest(collections, want) : undefined) ?? mainByShape(collections, !want);
  return [main ?? [], listed.map(({ collection }) => collection), drawn, collections.filter(isChart)].flat();
}
