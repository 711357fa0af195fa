// Finds the fields of some records that hold codes, where the page shows the words that the same answer gives for them.

import { ID_ENDING, type Lookups, namesOf } from '../../extract/formats/lookups.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { textOfItem } from '../../extract/lists/dom-list.ts';
import { groupBy } from '../../model/groups.ts';
import { asText, flatEntries, isObject } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import { containerOf, fieldAt, formatPath, selectAll, tryParsePath } from '../../model/path.ts';
import { type Collection, collectionsOf, readLike } from './collections.ts';
import { type ListView, regionOf } from './list-view.ts';

const SAMPLE = 200;
const ROWS = 20;

export function withLookups(collection: Collection, [opening]: ListView[]): Collection {
  const { spec, exchange, records } = collection;
  const own = tryParsePath(spec.path);
  if (!opening || !own || spec.xpath) return collection;
  const { json } = Payload.of(exchange.response);
  const shown = new Set(opening.text.pieces.map(({ text }) => text));
  const tables = collectionsOf(exchange).flatMap(({ spec: { path = '' }, isSingle }) => {
    const isApart = !isSingle && !path.startsWith(formatPath(containerOf(own)));
    const names = namesOf(isApart ? selectAll(json, tryParsePath(path) ?? []).filter(isObject) : []);
    return names.size > 1 ? { path, names } : [];
  });
  const standsInRows = (field: string, names: Map<string, string>): boolean => {
    const region = regionOf(opening);
    const found = records.slice(0, ROWS).flatMap((record) => {
      const [anchor] = region.match([record]).anchors;
      const [code = null] = [fieldAt(record, field) ?? []].flat();
      const item = anchor && opening.items.find((one) => one.contains(anchor));
      const name = names.get(asText(code));
      return item && name ? textOfItem(opening.text, item).includes(comparable(name)) : [];
    });
    return found.length > 1 && found.every(Boolean);
  };
  /** The one table that has all of some codes, and whose names the page shows. */
  const tableFor = (codes: string[], inRows?: string): string | undefined => {
    const isShown = (names: Map<string, string>): boolean =>
      codes.filter((code) => shown.has(comparable(names.get(code) ?? ''))).length >= Math.min(2, codes.length);
    const [table, other] = tables.filter(
      ({ names }) =>
        codes.every((code) => names.has(code)) && isShown(names) && (!inRows || standsInRows(inRows, names)),
    );
    return codes.length > 1 && !other ? table?.path : undefined;
  };
  const fields = groupBy(
    records.slice(0, SAMPLE).flatMap((record) => flatEntries(record)),
    ([name]) => name,
  );
  const lookups: Lookups = {};
  for (const [name, entries] of fields) {
    const codes = [...new Set(entries.flatMap(([, value]) => value ?? []).map(asText))];
    const isOwnId =
      /(?:^|\.)_?id$/i.test(name) || (fields.has(name.replace(ID_ENDING, '_name')) && ID_ENDING.test(name));
    const isOpaque = codes.every((code) => /\p{L}/u.test(code) && !shown.has(comparable(code)));
    // Any small number is also some thing's id, so its name must stand in the record's own row.
    const table =
      isOwnId || !(isOpaque || ID_ENDING.test(name)) ? undefined : tableFor(codes, isOpaque ? undefined : name);
    if (table) lookups[name] = table;
  }
  for (const [prefix, names] of groupBy([...fields.keys()], (name) => name.replace(/[^.]*$/, ''))) {
    const path = tableFor(names.map((name) => name.slice(prefix.length)));
    if (path) lookups[`${prefix}*`] = path;
  }
  const joined = Object.keys(lookups).length > 0 && readLike({ spec: { ...spec, lookups }, isSingle: false }, exchange);
  return joined || collection;
}
