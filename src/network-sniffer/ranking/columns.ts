import type { DomNode } from '../../extract/formats/dom.ts';
import { holdsMarkup } from '../../extract/formats/html-cells.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { textOfItem } from '../../extract/lists/dom-list.ts';
import { columnName } from '../../extract/lists/fields/headings.ts';
import { headingsOver } from '../../extract/lists/headed-groups.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import { RecordReader } from '../../extract/records.ts';
import { headerOf } from '../../extract/selectors/html-table.ts';
import { asText, isObject, isScalar, type Json } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import { EVERY, membersOf, parsePath, selectAll, tryParsePath } from '../../model/path.ts';
import type { Collection } from './collections.ts';
import { readLike } from './collections.ts';
import type { ListView } from './list-view.ts';
import { Region } from './match.ts';

const MAX_DEPTH = 4;
const SAMPLE = 10;

function asName(value: Json): string | undefined {
  const name = isObject(value) ? (value.name ?? value.title ?? value.label ?? value.id) : value;
  return typeof name === 'string' && name !== '' && !/^[\d.]+$/.test(name) ? name : undefined;
}

function asNames(value: Json | undefined, width: number): string[] | undefined {
  const names = Array.isArray(value) && value.length === width ? value.map(asName) : [];
  return new Set(names).size === width && names.every((name) => name !== undefined) ? names : undefined;
}

/** A list of names, as long as a row, that the response gives beside its rows. */
function namesInResponse(value: Json, rows: Json[][], depth = 0): string[] | undefined {
  const width = rows[0]?.length ?? 0;
  if (isScalar(value) || depth > MAX_DEPTH || (Array.isArray(value) && value.some(Array.isArray))) return undefined;
  return (
    asNames(value, width) ??
    membersOf(value)
      .map(([, member]) => namesInResponse(member, rows, depth + 1))
      .find(Boolean)
  );
}

/** The heading of the column in which the page shows each cell of the rows. */
function namesOnPage(rows: Json[][], { text, items }: ListView): (string | undefined)[] {
  const lines = items.filter(({ nodeName }) => nodeName === 'tr').slice(0, SAMPLE * 10);
  const taken = new Set<number>();
  const found = (rows[0] ?? []).map((_, index) => {
    const values = rows.slice(0, SAMPLE).map((row) => ({ cell: row[index] ?? null }));
    const fits = (lines[0]?.children ?? []).map((_, column) => {
      const cells = lines.flatMap((line) => line.children[column] ?? []);
      const count = new Region(cells.flatMap((cell) => text.piecesIn(cell))).countShown(values, '/cell');
      const exact = values.filter(({ cell }) =>
        cells.some((one) => textOfItem(text, one) === comparable(asText(cell))),
      ).length;
      return { column, cell: cells[0], count, exact };
    });
    const [best] = fits
      .filter(({ column, count }) => !taken.has(column) && count >= values.length * 0.7)
      .sort((a, b) => b.exact - a.exact);
    if (best) taken.add(best.column);
    return best?.cell;
  });
  // Where the cells that were found stand in their own places, so do those that show no text.
  const own = lines[0]?.children ?? [];
  const isInOrder =
    own.length === found.length && taken.size > 1 && found.every((cell, index) => !cell || cell === own[index]);
  return (isInOrder ? own : found).map((cell) => cell && columnName(cell));
}

/** Where records come in groups, the field of those that the page shows as their headings. */
export function withGroupNames(collection: Collection, opening: ListView | undefined): Collection {
  const path = tryParsePath(collection.spec.path) ?? [];
  if (!opening || collection.spec.xpath || path.indexOf(EVERY) === path.lastIndexOf(EVERY)) return collection;
  const groups = selectAll(
    Payload.of(collection.exchange.response).json,
    path.slice(0, path.indexOf(EVERY) + 1),
  ).filter(isObject);
  const headings = headingsOver(opening.text, opening.items).flatMap((heading) => opening.text.piecesIn(heading));
  const isShown = (name: string): boolean =>
    groups.filter(
      (group) => typeof group[name] === 'string' && headings.some(({ text }) => text === comparable(`${group[name]}`)),
    ).length > 1;
  const part = Object.keys(groups[0] ?? {}).find(isShown);
  return (
    (part !== undefined && readLike({ spec: { ...collection.spec, part }, isSingle: false }, collection.exchange)) ||
    collection
  );
}

/** Rows that come as a fragment of HTML have their headings on the page. */
function withHeadingsOfPage(collection: Collection, [shown]: ListView[]): Collection {
  const { spec, exchange } = collection;
  const { items = [] } = new RecordReader(spec).read(Payload.of(exchange.response)) ?? {};
  const isSameRows = shown?.items[0]?.nodeName === 'tr' && items[0]?.nodeName === 'tr' && !spec.siblings;
  if (!isSameRows || headerOf(shown.items[0] as DomNode).length === 0) return collection;
  const { fields, optional, known, skip, rest } = specOfList(shown, [items]);
  const named = fields && { ...spec, fields, optional, known, skip, rest, fallback: undefined };
  return (named && readLike({ spec: named, isSingle: false }, exchange)) || collection;
}

/** Where a table's API sends cells as HTML, their text and links are written. */
function withHtmlCells(collection: Collection, isTable: boolean): Collection {
  const { records, spec } = collection;
  const names = new Set(
    isTable ? records.flatMap((record) => Object.keys(record).filter((name) => holdsMarkup(record[name]))) : [],
  );
  return names.size > 0 ? { ...collection, spec: { ...spec, html: [...names] } } : collection;
}

/** Gives records the columns that a person sees. */
export function withColumnNames(collection: Collection, seen: ListView[]): Collection {
  if (collection.spec.xpath) return withHeadingsOfPage(collection, seen);
  const named = withCellNames(collection, seen);
  const isRow = ({ nodeName, attribs }: DomNode): boolean => nodeName === 'tr' || attribs.role === 'row';
  const areArrays = 'column_1' in (collection.records[0] ?? {});
  return withHtmlCells(named, !collection.isSingle && (areArrays || seen.some(({ items }) => items.some(isRow))));
}

/** Where records are arrays, names their cells: from the response, from a first row of names, or from the page's table. */
function withCellNames(collection: Collection, seen: ListView[]): Collection {
  const payload = Payload.of(collection.exchange.response);
  const rows =
    collection.spec.path && !collection.spec.xpath ? selectAll(payload.json, parsePath(collection.spec.path)) : [];
  if (collection.isSingle || rows.length === 0 || !rows.every(Array.isArray)) return collection;
  const [first = [], ...others] = rows;
  const isHeaderRow =
    others.length > 0 && first.some((_, index) => others.every((row) => /^-?[\d.]+$/.test(asText(row[index] ?? ''))));
  const given = namesInResponse(payload.json ?? null, rows) ?? (isHeaderRow ? asNames(first, first.length) : undefined);
  const onPage = seen
    .map((shown) => namesOnPage(rows, shown))
    .sort((a, b) => b.filter(Boolean).length - a.filter(Boolean).length);
  const names = given ?? onPage[0] ?? [];
  if (!names.some(Boolean)) return collection;
  const columns = names.map((name, index) => (name && names.indexOf(name) === index ? name : `column_${index + 1}`));
  const spec = { ...collection.spec, columns };
  return readLike({ spec, isSingle: false }, collection.exchange) ?? collection;
}
