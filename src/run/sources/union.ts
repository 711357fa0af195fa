import { hash } from 'node:crypto';
import { DigestMap } from '../../model/digest-map.ts';
import type { Point } from '../../model/geo.ts';
import { distanceBetween, pointOf } from '../../model/geo.ts';
import { identify, keyValues } from '../../model/identity.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { flatEntries, flatNames, stringifyJson } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { fieldAt } from '../../model/path.ts';
import type { Row } from '../../model/row.ts';
import { rowOf } from '../../model/row.ts';
import { ABOUT_QUERY, IDENTIFYING_NAME, MAYBE_ABOUT_QUERY } from '../../model/words/field-names.ts';

const NAMING = /\b(?:name|title)$/;
const MOST_COMPARED = 25;
// A road is longer than a straight line, but not by this much.
const DETOUR = 1.5;

type Fields = [name: string, value: Json][];

const digestOf = (value: Json): string => hash('sha1', stringifyJson(value), 'base64');
const isNamed = (name: string, pattern: RegExp): boolean => pattern.test(wordsOf(name));

/** Whether numbers could be the distances of these places from one point, in some unit: every triangle must close. */
function fitsDistances(places: { point: Point; value: number }[]): boolean {
  const rounding = places.every(({ value }) => Number.isInteger(value)) ? 1 : 0.1;
  const pairs = places.flatMap((one, index) =>
    places
      .slice(index + 1)
      .map((other) => ({ one: one.value, other: other.value, apart: distanceBetween(one.point, other.point) })),
  );
  const leastUnit = Math.max(...pairs.map(({ one, other, apart }) => apart / (one + other + rounding)));
  const mostUnit = Math.min(
    ...pairs.map(({ one, other, apart }) => (other - one > rounding ? apart / (other - one - rounding) : Infinity)),
  );
  return leastUnit <= mostUnit * DETOUR;
}

/** A field by which an answer about a place is sorted is its distance, whatever it is called, if the places bear that out. */
function distanceFields(records: JsonObject[], isArea: boolean): string[] {
  const points = records.slice(0, MOST_COMPARED).map((record) => pointOf(record));
  if (records.length < 5 || !points[0]) return [];
  return flatEntries(records[0] as JsonObject)
    .filter(
      ([name, value]) =>
        typeof value === 'number' && !isNamed(name, IDENTIFYING_NAME) && !isNamed(name, /\b(?:lat|lng|lon)/),
    )
    .map(([name]) => name)
    .filter((name) => {
      const values = records.map((record) => Number(fieldAt(record, name)));
      const isSorted =
        values.every((value, index) => value >= (values[index - 1] ?? 0)) && new Set(values).size > values.length / 2;
      return (
        isSorted &&
        (isArea ||
          fitsDistances(points.flatMap((point, index) => (point ? { point, value: values[index] as number } : []))))
      );
    });
}

/** Merges what several queries have found. Rows that differ are distinct, unless their key proves them one. */
export class Union {
  readonly #seen = new DigestMap();
  readonly #distances = new Set<string>();
  readonly #key: string[];
  /** The queries differ only in where they look. */
  readonly #isArea: boolean;
  /** For each thing in the last answer, what was said of it. */
  #last = new Map<string, string>();

  /** `key` are the fields that the site or the user tells records apart by. */
  constructor(key: string[] | 'by place') {
    this.#isArea = key === 'by place';
    this.#key = key === 'by place' ? [] : key;
  }

  /** Those of a query's rows that no earlier one has found. */
  add(rows: Row[]): Row[] {
    const wholes = rows.map(({ whole }) => whole);
    for (const name of distanceFields(wholes, this.#isArea)) this.#distances.add(name);
    if (!this.#isArea && this.#measuresAgain(wholes)) return rows;
    const compared = rows.map((row) => this.#comparedPartOf(row));
    const identities = identify(compared.map((part) => rowOf({ part: part ?? null })));
    return rows.filter((_, index) => !compared[index] || this.#seen.set(identities[index] as string, 1) === 0);
  }

  /** What a row says of its record, whichever query found it. Undefined for one that is no repeat whatever it holds. */
  #comparedPartOf({ record, whole }: Row): Json | undefined {
    const names = flatNames(whole);
    const hasKey = this.#isArea || (this.#key.length > 0 && [record, whole].some((one) => keyValues(one, this.#key)));
    const isIdentified =
      hasKey || pointOf(whole) !== undefined || names.some((name) => isNamed(name, IDENTIFYING_NAME));
    // Two queries may share a row with nothing to name it, such as a month's count, by chance.
    if (!isIdentified && !names.some((name) => isNamed(name, NAMING))) return undefined;
    const own = (one: JsonObject): Fields =>
      (isIdentified ? this.#withoutQuery(one) : flatEntries(one)).filter(
        ([name]) => !(hasKey && isNamed(name, MAYBE_ABOUT_QUERY)),
      );
    // The rows that one record was exploded into share it.
    return [own(whole), record === whole ? null : own(record)];
  }

  #withoutQuery(record: JsonObject): Fields {
    return flatEntries(record).filter(([name]) => !this.#distances.has(name) && !isNamed(name, ABOUT_QUERY));
  }

  /** Whether an answer has much the same things as the last with other values, as the teams of another season do. */
  #measuresAgain(records: JsonObject[]): boolean {
    const isName = ([name]: Fields[number]): boolean =>
      this.#key.includes(name) || isNamed(name, IDENTIFYING_NAME) || isNamed(name, NAMING);
    const last = this.#last;
    const now = new Map(
      records
        .map((record) => this.#withoutQuery(record))
        .map((fields) => [digestOf(fields.filter(isName)), digestOf(fields)]),
    );
    if (now.size > 0) this.#last = now;
    const shared = [...now.keys()].filter((thing) => last.has(thing));
    const changed = shared.filter((thing) => last.get(thing) !== now.get(thing));
    return (
      shared.length >= 3 &&
      shared.length * 1.5 >= last.size + now.size - shared.length &&
      changed.length * 2 > shared.length
    );
  }
}
