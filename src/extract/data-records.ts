import {
  asText,
  entriesOf,
  isObject,
  isScalar,
  type Json,
  type JsonObject,
  objectFrom,
  structureIn,
} from '../model/json.ts';
import {
  containerOf,
  EVERY,
  fieldAt,
  membersOf,
  type Path,
  selectAll,
  selectOne,
  tryParsePath,
} from '../model/path.ts';
import type { Row } from '../model/row.ts';
import { PART_FIELD, rowOf, tagged } from '../model/row.ts';
import { rowsOfSeries } from './formats/chart-series.ts';
import { compileLookups } from './formats/lookups.ts';
import type { Payload } from './formats/payload.ts';
import { withOneShape } from './formats/xml-text.ts';
import { compileJsonPath } from './selectors/jsonpath.ts';
import type { RecordsSpec } from './spec.ts';
import { markupSelectorOf } from './spec.ts';

const LEAST_FELLOWS = 3;
const MOST_FELLOWS = 10;

/** The rows of an object's longest arrays. */
export function zipped(holder: Json): JsonObject[] {
  const arrays = membersOf(holder).filter((entry): entry is [string, Json[]] => Array.isArray(entry[1]));
  const length = Math.max(0, ...arrays.map(([, items]) => items.length));
  const columns = arrays.filter(([, items]) => items.length === length);
  return Array.from({ length }, (_, row) =>
    objectFrom(columns.map(([name, items]) => [`${name}`, items[row] ?? null])),
  );
}

/** A stream sends a record again whenever it changes; the snapshot is each one's first version. */
function firstVersions(records: JsonObject[]): JsonObject[] {
  const seen = new Set<string>();
  return records.filter((record) => {
    const identity = asText(record.id ?? record._id ?? record);
    return !seen.has(identity) && seen.add(identity);
  });
}

/** Takes records from data by a path. */
export class DataReader {
  readonly #spec: RecordsSpec;
  readonly #path: Path | undefined;
  readonly #select: (root: Json) => Json[];
  #earlier: JsonObject[] = [];

  constructor(spec: RecordsSpec, source: string) {
    const path = tryParsePath(source);
    this.#spec = spec;
    this.#path = path;
    this.#select = path ? (root) => selectAll(root, path) : compileJsonPath(source);
  }

  /** All that the path selects; undefined if the list that it names is not there. */
  valuesIn({ json }: Payload): Json[] | undefined {
    const values = json === undefined ? [] : this.#select(json);
    const isEmptyList = this.#path?.includes(EVERY) && Array.isArray(selectOne(json, containerOf(this.#path)));
    return values.length > 0 || isEmptyList ? values : undefined;
  }

  /** Undefined if the data has another shape, which is not the same as an empty list. */
  read(payload: Payload): Row[] | undefined {
    const isList =
      this.#path &&
      (this.#path.includes(EVERY) ||
        !isScalar(structureIn(selectOne(payload.json, this.#path)) ?? selectOne(payload.json, this.#path)));
    const found =
      this.#path && isList
        ? this.#readList(payload, this.#path)
        : this.valuesIn(payload)?.map((value) => this.#asRecord(value));
    const { withAttributes } = this.#spec;
    const records = withAttributes ? found?.map((record) => withOneShape(record, withAttributes)) : found;
    // One value from each record may well repeat, so the record that it came from is what tells it apart.
    const owners =
      this.#path?.includes(EVERY) &&
      this.#path.at(-1) !== EVERY &&
      records?.every((record) => Object.keys(record).join() === 'value')
        ? selectAll(payload.json, this.#path.slice(0, this.#path.lastIndexOf(EVERY) + 1))
        : [];
    const named = this.#spec.lookups && compileLookups(this.#spec.lookups, payload.json);
    if (owners.length !== records?.length)
      return records && this.#underGroups((named ? records.map(named) : records).map(rowOf), payload);
    return records.map((record, index) => ({
      record,
      whole: this.#asRecord(owners[index] ?? null),
      base: payload.response.url,
    }));
  }

  /** Gives each row the name of the group that it stands in. */
  #underGroups(rows: Row[], { json }: Payload): Row[] {
    const [{ part }, path = []] = [this.#spec, this.#path];
    const depth = path.indexOf(EVERY) + 1;
    if (part === undefined || markupSelectorOf(this.#spec) !== undefined) return rows;
    const labels = selectAll(json, path.slice(0, depth)).flatMap((group) =>
      selectAll(group, path.slice(depth))
        .filter((member) => member !== null)
        .map(() => (isObject(group) && fieldAt(group, part)) || null),
    );
    return labels.length === rows.length
      ? rows.map((row, index) => tagged(row, [[PART_FIELD, labels[index] ?? null]]))
      : rows;
  }

  #readList({ json, contentType }: Payload, path: Path): JsonObject[] | undefined {
    const found = selectOne(json, containerOf(path));
    const container = this.#inOrder(structureIn(found) ?? found, json);
    if (!Array.isArray(container) && !isObject(container)) {
      // XML has no way to write an empty list but to leave its elements out.
      const isEmptyXml =
        contentType.includes('xml') && path.length > 2 && selectOne(json, containerOf(path).slice(0, -1)) !== undefined;
      return isEmptyXml ? [] : undefined;
    }
    if (this.#spec.series && !rowsOfSeries(container)) return undefined;
    // Groups or messages that have no list at all are not an empty one.
    const inner = path.slice(containerOf(path).length, path.lastIndexOf(EVERY));
    if (
      inner.length > 0 &&
      path.includes(EVERY) &&
      membersOf(container).length > 0 &&
      selectAll(container, inner).length === 0
    )
      return undefined;
    const members = this.#membersOf(
      container,
      path.includes(EVERY) ? path.slice(containerOf(path).length) : Array.isArray(container) ? [EVERY] : [],
    );
    if (
      members.length === 0 &&
      membersOf(container).length > 0 &&
      typeof path.at(-1) === 'string' &&
      !this.#spec.parallel
    )
      return undefined;
    const { having, columns } = this.#spec;
    const others = Object.entries(this.#spec.except ?? {});
    // Among plain values a null is one of them; among records it is a gap.
    const keepsNulls = members.every(isScalar) && members.some((member) => member !== null);
    const isNote = (member: Json, index: number): boolean =>
      (having !== undefined &&
        (index === 0 || index === members.length - 1) &&
        !(isObject(member) && having in member)) ||
      (index === 0 && columns !== undefined && asText(member) === asText(columns));
    const records = members
      .filter((member, index) => (member !== null || keepsNulls) && !isNote(member, index))
      .map((member) => this.#asRecord(member))
      .filter((record) => !others.some(([name, kinds]) => kinds.includes(asText(fieldAt(record, name) ?? ''))));
    return contentType.includes('event-stream') ? firstVersions(records) : this.#withoutLoneNote(records);
  }

  /** An answer past the end may have one member, with only what all the records of an answer share, such as its time. */
  #withoutLoneNote(records: JsonObject[]): JsonObject[] {
    const [first = {}, second] = records;
    const earlier = this.#earlier;
    if (records.length >= LEAST_FELLOWS) this.#earlier = records.slice(0, MOST_FELLOWS);
    if (second || !earlier[0] || Object.keys(first).length >= Object.keys(earlier[0]).length) return records;
    const isShared = (name: string): boolean =>
      earlier.every((one) => name in one && asText(one[name] ?? null) === asText(earlier[0]?.[name] ?? null));
    return Object.keys(first).every(isShared) ? [] : records;
  }

  /** Those of a map's members that a list of ids names. Undefined if that list is gone, or names one that is not there. */
  #inOrder(map: Json | undefined, json: Json | undefined): Json | undefined {
    const order = tryParsePath(this.#spec.order);
    if (!order || !isObject(map)) return map;
    const ids = selectAll(json, order).map(asText);
    const isWhole = Array.isArray(selectOne(json, containerOf(order))) && ids.every((id) => Object.hasOwn(map, id));
    return isWhole ? objectFrom(ids.map((id) => [id, map[id] as Json])) : undefined;
  }

  #membersOf(container: JsonObject | Json[], rest: Path): Json[] {
    const { keyAs, parallel, series } = this.#spec;
    if (parallel) return zipped(container);
    if (series) return rowsOfSeries(container, series === 'labelled') ?? [];
    if (!keyAs) return selectAll(container, rest);
    return membersOf(container).map(([key, value]) =>
      objectFrom([[keyAs, asText(key)], ...entriesOf(this.#asRecord(value))]),
    );
  }

  #asRecord(value: Json): JsonObject {
    if (isObject(value)) return value;
    if (!Array.isArray(value)) return { value };
    return objectFrom(value.map((cell, index) => [this.#spec.columns?.[index] ?? `column_${index + 1}`, cell]));
  }
}
