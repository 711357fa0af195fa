// The plain data that every layer shares: JSON, requests, rows, errors and evidence. This folder does no I/O.

import type { Json, JsonObject } from './json.ts';
import { entriesOf, objectFrom, parseJson, stringifyJson } from './json.ts';

/** A record on its way to the output, with what is known of it. */
export interface Row {
  record: JsonObject;
  /** All that the source said of it. It decides the row's identity, since the chosen fields may be shared by others. */
  whole: JsonObject;
  /** What its links are relative to, if not the list's page. */
  base?: string;
  /** Its own page, on which its child tables have their rows. */
  address?: string;
  /** Values that did not fit their type. */
  misfits?: string[];
  /** The language that its page declares, which says how numbers are written. */
  language?: string;
}

/** The field that says which part of its list a record is from. */
export const PART_FIELD = '_part';

export const rowOf = (record: JsonObject): Row => ({ record, whole: record });

export const recordsIn = (rows: Row[]): JsonObject[] => rows.map(({ record }) => record);

/** A row with fields put before its own, such as the input that found it. */
export function tagged(row: Row, tags: [name: string, value: Json][]): Row {
  return { ...row, record: objectFrom([...tags, ...entriesOf(row.record)]) };
}

/** Rows as text. One that has nothing but its record is stored as that. */
export function packRows(rows: Row[]): string {
  return stringifyJson(
    rows.map(({ record, whole, base = null, misfits = [], language = null }) =>
      whole === record && !language && !base
        ? record
        : [record, whole === record ? null : whole, base, misfits, language],
    ),
  );
}

export function unpackRows(text: string): Row[] {
  return (parseJson(text) as (JsonObject | [JsonObject, JsonObject?, string?, string[]?, string?])[]).map((packed) => {
    if (!Array.isArray(packed)) return rowOf(packed);
    const [record, whole, base, misfits, language] = packed;
    return { record, whole: whole ?? record, base: base ?? undefined, misfits, language: language ?? undefined };
  });
}

/** The fields of a record that have a value. */
export function filledNamesOf(record: JsonObject): string[] {
  return Object.keys(record).filter((name) => [record[name] ?? []].flat().some((value) => value !== ''));
}

/** In a child table, the field with the address of the page that a row is on. */
export const PARENT_FIELD = '_parent';
