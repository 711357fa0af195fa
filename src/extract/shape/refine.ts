import { DowserError } from '../../model/errors.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubtOf } from '../../model/evidence.ts';
import { asText, entriesOf, isObject, isScalar, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { fieldAt, membersOf } from '../../model/path.ts';
import type { Row } from '../../model/row.ts';
import { PART_FIELD } from '../../model/row.ts';
import { compileFields, type FieldInput, type FieldScope, typed } from '../selectors/fields.ts';
import { compileJsonPath, type JsonPath } from '../selectors/jsonpath.ts';
import { Pattern } from '../selectors/pattern.ts';
import { markupSelectorOf, neededFieldsOf, type RecordsSpec } from '../spec.ts';

/** The key of an object that a dotted name begins with, and the rest of the name. */
function step(holder: JsonObject, name: string): [key: string, rest: string] | undefined {
  if (Object.hasOwn(holder, name)) return [name, ''];
  const key = Object.keys(holder).find((one) => name.startsWith(`${one}.`));
  return key === undefined ? undefined : [key, name.slice(key.length + 1)];
}

/** A value with the field of this name changed wherever it is, within lists too. */
function changed(value: Json, name: string, change: (value: Json) => Json): Json {
  if (name === '') return change(value);
  if (Array.isArray(value)) return value.map((member) => changed(member, name, change));
  const [key, rest = ''] = (isObject(value) && step(value, name)) || [];
  if (!isObject(value) || key === undefined) return value;
  return objectFrom(
    entriesOf(value).map(([one, member]) => [one, one === key ? changed(member, rest, change) : member]),
  );
}

function textsIn(value: Json): string[] {
  return isScalar(value) ? [asText(value ?? '')] : membersOf(value).flatMap(([, member]) => textsIn(member));
}

/** A row for each member of a field. A record with none stays, as one row. */
function exploded(record: JsonObject, name: string): JsonObject[] {
  const [key, rest] = step(record, name) ?? [];
  if (key === undefined) return [record];
  const members = [record[key] ?? null].flat();
  const rows = (members.length > 0 ? members : [null]).flatMap((member) =>
    rest && isObject(member) ? exploded(member, rest) : [member],
  );
  return rows.map((member) => {
    const own = isObject(member)
      ? entriesOf(member).map(([inner, value]): [string, Json] => [
          inner !== key && inner in record ? `${key}.${inner}` : inner,
          value,
        ])
      : [[key, member] as [string, Json]];
    return objectFrom(entriesOf(record).flatMap((entry) => (entry[0] !== key ? [entry] : member === null ? [] : own)));
  });
}

function without(record: JsonObject, name: string): JsonObject {
  const [key, rest] = step(record, name) ?? [];
  return objectFrom(
    entriesOf(record).flatMap(([one, value]): [string, Json][] => {
      if (one !== key) return [[one, value]];
      const left = rest && isObject(value) ? without(value, rest) : undefined;
      return left && Object.keys(left).length > 0 ? [[one, left]] : rest && !left ? [[one, value]] : [];
    }),
  );
}

function withField(record: JsonObject, name: string, value: Json): JsonObject {
  const [head = '', ...rest] = name.split('.');
  const inner = record[head];
  return objectFrom([
    ...entriesOf(record),
    [head, rest.length > 0 ? withField(isObject(inner) ? inner : {}, rest.join('.'), value) : value],
  ]);
}

/** The named fields come first, in the order in which they are named. */
function renamed(record: JsonObject, names: [to: string, from: string][]): JsonObject {
  const rest = names.reduce((left, [, from]) => without(left, from), record);
  const moved = names.flatMap(([to, from]): [string, Json][] => {
    const value = fieldAt(record, from);
    return value === undefined ? [] : [[to, value]];
  });
  const own = moved.reduce((result, [to, value]) => withField(result, to, value), rest);
  const heads = moved.map(([to]) => to.split('.')[0] as string);
  return objectFrom([...heads.map((head): [string, Json] => [head, null]), ...entriesOf(own)]);
}

const MOST_MISFITS_KEPT = 20;

/** What is done to records once they are known to be distinct: picking and fields for data, then exploding, then the filter, then types. */
export class Refiner {
  /** Examples of the values that did not fit their type. */
  readonly misfits: string[] = [];
  #misfitCount = 0;
  readonly #selection: RecordsSpec;
  readonly #pick: JsonPath | undefined;
  readonly #names: [to: string, from: string][];
  /** The fields of records that are data; those of markup are read with their elements. */
  readonly #fields: ((item: FieldInput, scope: FieldScope) => JsonObject) | undefined;
  /** The fields that have matched nothing so far. */
  readonly #empty: Set<string>;
  readonly #types: [string, (value: Json, scope: FieldScope) => Json][];
  readonly #keep: [string, Pattern][];
  /** The fields that are named and have not been met. */
  readonly #unmet: Set<string>;
  #known: string[] | undefined;
  #hasKept = false;
  readonly #changesNothing: boolean;

  constructor(selection: RecordsSpec) {
    const { types = {}, keep = {}, explode, fields, pick, path, regex } = selection;
    const isData = path !== undefined && regex === undefined && markupSelectorOf(selection) === undefined;
    this.#pick = pick === undefined ? undefined : compileJsonPath(pick);
    this.#fields = isData && fields ? compileFields(fields, 'jsonpath', selection) : undefined;
    this.#empty = new Set(neededFieldsOf(selection));
    this.#changesNothing = !(fields ?? pick ?? explode ?? selection.rename ?? selection.types ?? selection.keep);
    this.#selection = selection;
    this.#names = Object.entries(selection.rename ?? {});
    this.#types = Object.entries(types).map(([name, type]) => [name, typed(name, type)]);
    this.#keep = Object.entries(keep).map(([name, source]) => [name, new Pattern(source, selection)]);
    this.#unmet = new Set([...Object.keys(types), ...Object.keys(keep), explode ?? '*'].filter((name) => name !== '*'));
  }

  #refine(row: Row, url: string): Row[] {
    const { record, whole, base, misfits = [] } = row;
    if (this.#changesNothing && record === whole) return [row];
    const scope: FieldScope = { base: base ?? url, taken: [], misfits: [...misfits] };
    const picked = this.#pick ? this.#pick([record]).map((value) => (isObject(value) ? value : { value })) : [record];
    const bare = (one: JsonObject): Json =>
      Object.keys(one).join() === 'value' && !isObject(one.value) ? (one.value ?? null) : one;
    const withPart = (one: JsonObject): JsonObject =>
      PART_FIELD in record && !(PART_FIELD in one)
        ? objectFrom([[PART_FIELD, record[PART_FIELD] ?? null], ...entriesOf(one)])
        : one;
    const named = this.#names.length > 0 ? picked.map((one) => renamed(one, this.#names)) : picked;
    return named
      .flatMap((one) => this.#rowsOf(withPart(this.#fields?.(bare(one), scope) ?? one), scope))
      .map((shaped) => ({ record: shaped, whole, base }));
  }

  refine(rows: Row[], url: string): Row[] {
    return rows.flatMap((row) => this.#refine(row, url));
  }

  /** Why the records that were refined are not as they were asked for. */
  get doubt(): Doubt | undefined {
    const fault = this.unmatched() ?? this.misfit();
    return fault && doubtOf(fault, 'fields');
  }

  /** Why the fields that were asked for cannot be trusted: one matched nothing, or was named and is not there. */
  unmatched(): DowserError | undefined {
    const { fields = {}, types = {} } = this.#selection;
    const [empty] = this.#empty;
    const unknown = [...this.#unmet].find((name) => this.#hasKept || !(name in types));
    if (!this.#known) return undefined;
    if (unknown !== undefined)
      return new DowserError(`No record has a field "${unknown}"; name one of ${this.#known.slice(0, 20).join(', ')}.`);
    const field = empty === undefined ? undefined : fields[empty];
    const expression = typeof field === 'string' ? field : field?.select;
    return field === undefined
      ? undefined
      : new DowserError(
          `The field "${empty}" (${expression}) matches nothing in any record; correct it, or end it with "|> optional".`,
        );
  }

  misfit(): DowserError | undefined {
    const message = `${counted(this.#misfitCount, 'value')} did not fit the type asked for and stayed text, such as ${this.misfits[0]}; correct the type or its format.`;
    return this.#misfitCount > 0 ? new DowserError(message) : undefined;
  }

  #rowsOf(record: JsonObject, scope: FieldScope): JsonObject[] {
    this.#known ??= Object.keys(record);
    for (const name of this.#empty) if ([record[name] ?? []].flat().length > 0) this.#empty.delete(name);
    const { explode } = this.#selection;
    const rows = explode
      ? exploded(
          this.#at(record, explode, (value) => value),
          explode,
        )
      : [record];
    // A type or a filter may name a field as it is before exploding, or as it is after.
    const afterExploding = (name: string): string =>
      explode && name.startsWith(`${explode}.`) && !rows.some((row) => name in row)
        ? name.slice(explode.length + 1)
        : name;
    const kept = rows.filter((row) =>
      this.#keep.every(([name, pattern]) =>
        this.#textsAt(row, name, afterExploding(name)).some((text) => pattern.test(text)),
      ),
    );
    const finished = kept.map((row) =>
      this.#types.reduce(
        (one, [name, convert]) => this.#at(one, afterExploding(name), (value) => convert(value, scope), name),
        row,
      ),
    );
    if (finished.length > 0) {
      this.#misfitCount += scope.misfits.length;
      this.misfits.push(...scope.misfits.splice(0).slice(0, MOST_MISFITS_KEPT - this.misfits.length));
    }
    this.#hasKept ||= kept.length > 0;
    return finished;
  }

  #at(record: JsonObject, name: string, change: (value: Json) => Json, given = name): JsonObject {
    return changed(record, name, (value) => {
      this.#unmet.delete(given);
      return change(value);
    }) as JsonObject;
  }

  #textsAt(record: JsonObject, given: string, name: string): string[] {
    if (name === '*') return textsIn(record);
    const texts: string[] = [];
    this.#at(record, name, (value) => texts.push(...textsIn(value)), given);
    return texts;
  }
}
