import { DowserError } from '../../model/errors.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubtOf } from '../../model/evidence.ts';
import { asText, entriesOf, isObject, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import type { Row } from '../../model/row.ts';
import { PART_FIELD } from '../../model/row.ts';
import { boxOf, withCellsAsText } from '../formats/html-cells.ts';
import type { FieldSpecs } from '../selectors/fields.ts';
import { compileFields, type FieldInput, type FieldScope } from '../selectors/fields.ts';
import { compileJsonPath, type JsonPath } from '../selectors/jsonpath.ts';
import { markupSelectorOf, neededFieldsOf, type RecordsSpec } from '../spec.ts';
import { GrowingMapping } from '../standard/find-mapping.ts';
import { renamed } from './dotted-names.ts';
import { unwrapped } from './unwrap.ts';

type Fields = (item: FieldInput, scope: FieldScope) => JsonObject;

export function unmatchedField(name: string, field: FieldSpecs[string], spec: RecordsSpec): DowserError {
  const names = Object.keys(spec.known ?? {});
  const known = names.length > 0 && !names.includes(name) ? ` name one of ${names.join(', ')},` : '';
  return new DowserError(
    `The field "${name}" (${typeof field === 'string' ? field : field.select}) matches nothing in any record; correct it,${known} or end it with "|> optional".`,
  );
}

/** Cuts records of data to their fields, once they are known to be distinct. Notes the fields that match nothing. */
export class Refiner {
  readonly #spec: RecordsSpec;
  readonly #pick: JsonPath | undefined;
  readonly #names: [to: string, from: string][];
  /** The fields of records that are data; those of markup are read with their elements. */
  readonly #fields: Fields | undefined;
  readonly #within: [cell: string, read: Fields][];
  /** The fields that have matched nothing so far. */
  readonly #empty: Set<string>;
  readonly #standard: GrowingMapping | undefined;
  #hasSeenAny = false;

  constructor(spec: RecordsSpec) {
    const { fields, pick, path, regex } = spec;
    const isData = path !== undefined && regex === undefined && markupSelectorOf(spec) === undefined;
    const isName = (head: string): boolean => /^[^$.[@][^[]* /.test(head);
    this.#spec = spec;
    this.#pick = pick === undefined ? undefined : compileJsonPath(pick);
    this.#fields = isData && fields ? compileFields(fields, 'jsonpath', { ...spec, isName }) : undefined;
    this.#within = Object.entries(spec.within ?? {}).map(([cell, own]) => [cell, compileFields(own, 'xpath', spec)]);
    this.#empty = new Set(neededFieldsOf(spec));
    this.#standard = spec.kind && spec.standard && new GrowingMapping(spec.kind, spec.standard, spec.unmapped);
    this.#names = Object.entries(spec.rename ?? {});
  }

  refine(rows: Row[], url: string): Row[] {
    const { html, unwrap, within } = this.#spec;
    const changes = this.#fields ?? this.#pick ?? html ?? unwrap ?? within ?? this.#names.length > 0;
    const cut = changes ? rows.flatMap((row) => this.#refine(row, row.base ?? url)) : rows;
    this.#hasSeenAny ||= cut.length > 0;
    for (const name of this.#empty)
      if (cut.some(({ record }) => [record[name] ?? []].flat().length > 0)) this.#empty.delete(name);
    const standard = this.#standard;
    return standard
      ? cut.map((row) => ({
          ...row,
          record: standard.read(row.record, { base: row.base ?? url, language: row.language }),
        }))
      : cut;
  }

  get doubt(): Doubt | undefined {
    const fault = this.unmatched();
    return fault && doubtOf(fault, 'fields');
  }

  /** Names a field that has matched nothing in any record. */
  unmatched(): DowserError | undefined {
    const [empty] = this.#empty;
    const field = empty === undefined || !this.#hasSeenAny ? undefined : this.#spec.fields?.[empty];
    return field === undefined ? undefined : unmatchedField(empty as string, field, this.#spec);
  }

  #refine(row: Row, base: string): Row[] {
    const { html, unwrap } = this.#spec;
    const parts = this.#within.flatMap(([cell, read]) =>
      entriesOf(read(boxOf(asText(row.record[cell] ?? ''), base), { base, taken: [], misfits: [] })),
    );
    const plain = html ? withCellsAsText(row.record, html, base) : row.record;
    const record = unwrap ? unwrapped(plain, unwrap) : plain;
    const picked = this.#pick ? this.#pick([record]).map((value) => (isObject(value) ? value : { value })) : [record];
    const bare = (one: JsonObject): Json =>
      Object.keys(one).join() === 'value' && !isObject(one.value) ? (one.value ?? null) : one;
    const withPart = (one: JsonObject): JsonObject =>
      PART_FIELD in record && !(PART_FIELD in one)
        ? objectFrom([[PART_FIELD, record[PART_FIELD] ?? null], ...entriesOf(one)])
        : one;
    return picked.map((found) => {
      const own = this.#names.length > 0 ? renamed(found, this.#names) : found;
      const one = parts.length > 0 ? objectFrom([...parts, ...entriesOf(own)]) : own;
      const named = (name: string): Json | undefined => (name.includes(' ') ? one[name] : undefined);
      const scope: FieldScope = { base, taken: [], misfits: [...(row.misfits ?? [])], isData: true, named };
      const fields = this.#fields?.(bare(one), scope) ?? one;
      return { ...row, record: withPart(this.#spec.kind ? { ...one, ...fields } : fields), misfits: scope.misfits };
    });
  }
}

/** Some rows under the names that they are written with, for a look at them outside a run's stages. */
export const refinedRows = (spec: RecordsSpec, rows: Row[], url: string): Row[] => new Refiner(spec).refine(rows, url);
