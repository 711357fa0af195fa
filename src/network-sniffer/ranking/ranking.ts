import { asText, isScalar } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import { leavesOf } from '../../model/request-tree.ts';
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

export function holdingText(collections: Collection[], want: string | undefined): Collection[] {
  return collections.filter(({ records }) => !want || comparable(asText(records)).includes(comparable(want)));
}

/** Whether a call only looks up the ids that another list gave, as a table does for a column of names. */
function looksUp(lookup: Collection, list: Collection): boolean {
  if (lookup.exchange === list.exchange) return false;
  const asked = new Set(
    leavesOf({ ...lookup.exchange.request, headers: {} }).flatMap(({ value }) => asText(value).split(/[,|]/)),
  );
  const mentioned = list.records.filter((record) =>
    Object.values(record).some((value) => isScalar(value) && asked.has(asText(value))),
  );
  return (
    asked.size >= lookup.records.length && lookup.records.length >= 3 && mentioned.length >= list.records.length * 0.9
  );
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

/** For a page that shows no text to compare with, such as a map: the lists with the most in them. */
export function rankBySize(collections: Collection[]): Collection[] {
  const size = ({ records, spec }: Collection): number =>
    records.length *
    Math.min(asText(records[0] ?? '').length, 2000) *
    (spec.path?.match(/\[\*\].*\[\*\]|\[\d+\]/) ? 0.5 : 1);
  const hasPlace = ({ records }: Collection): boolean =>
    /"(?:lat|latitude|geometry|coordinates)"/i.test(asText(records[0] ?? ''));
  const lists = collections.filter(({ isSingle, records }) => !isSingle && records.length > 0);
  return lists.sort((a, b) => Number(hasPlace(b)) - Number(hasPlace(a)) || size(b) - size(a));
}

/** What a response is about, where there is no page to compare it with. */
export function mainCollection(collections: Collection[], want: string | undefined): Collection | undefined {
  const wanted = holdingText(collections, want);
  const root = wanted.find(({ isSingle, spec }) => isSingle && spec.path === '$');
  // An object with an id of its own is one thing, and the lists in it are its parts.
  const [self] = root?.records ?? [];
  const isOneThing = self && !want && 'id' in self && Object.values(self).filter(isScalar).length >= 4;
  const lists = rankBySize(wanted);
  const empty = wanted.find(({ records }) => records.length === 0);
  if (isOneThing && (lists[0]?.records.length ?? 0) < 10) return root;
  return lists.find((list) => !isBare(list)) ?? empty ?? lists[0] ?? wanted[0];
}
