// An answer may hold a list's records together with their authors, their tags and the list itself.

import { Payload } from '../../extract/formats/payload.ts';
import { overlap } from '../../extract/lists/likeness.ts';
import { groupBy } from '../../model/groups.ts';
import { asText, flatEntries, flatNames, isObject, type JsonObject } from '../../model/json.ts';
import { containerOf, fieldAt, selectOne, tryParsePath } from '../../model/path.ts';
import { KIND_KEY } from '../../model/words/field-names.ts';
import { type Collection, readLike } from './collections.ts';
import { type ListView, regionOf } from './list-view.ts';

/** Without the kinds of member that are built otherwise, where one kind alone has a record for each row that was shown. */
export function withoutOtherKinds(collection: Collection, seen: ListView[]): Collection {
  const { spec, records, exchange } = collection;
  const map = selectOne(Payload.of(exchange.response).json, containerOf(tryParsePath(spec.path) ?? []));
  const field = flatNames(records[0] ?? {}).find((name) => KIND_KEY.test(name.split('.').at(-1) ?? ''));
  if (spec.order || spec.xpath || !field || seen.length === 0) return collection;
  const shown = (some: JsonObject[]): number[] =>
    seen.map((view) => regionOf(view).match(some).anchors.length / view.items.length);
  const weightOf = (some: JsonObject[]): number => regionOf(...seen).match(some).weight;
  const kinds = [...groupBy(records, (record) => asText(fieldAt(record, field) ?? ''))];
  const [[, main = []] = [], ...others] = kinds.sort(([, a], [, b]) => weightOf(b) - weightOf(a));
  const shapeOf = ([first = {}]: JsonObject[]): Set<string> =>
    new Set(flatEntries(first).flatMap(([name, value]) => (value === null ? [] : name)));
  const except = others.flatMap(([kind, own]) => (overlap(shapeOf(own), shapeOf(main)) < 0.8 ? kind : []));
  // An array may be a feed of several kinds, of which the page has only begun to show some.
  const isPassedOver = isObject(map) || regionOf(...seen).match(main).anchors.length === main.length;
  if (except.length === 0 || !isPassedOver || !shown(main).some((share) => share >= 1)) return collection;
  return readLike({ spec: { ...spec, except: { [field]: except } }, isSingle: false }, exchange) ?? collection;
}
