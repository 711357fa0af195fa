// The last stage of every run: explode, work out columns, filter, give types, and pick.

import { DowserError } from '../../model/errors.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { fieldAt } from '../../model/path.ts';
import type { Row } from '../../model/row.ts';
import { type FieldScope, type FieldSpecs, lastTypeOf } from '../selectors/fields.ts';
import { Pattern } from '../selectors/pattern.ts';
import type { Shape } from '../spec.ts';
import { anyOf, Comparison, partsOfKey } from './comparisons.ts';
import { changed, exploded, textsIn } from './dotted-names.ts';
import type { NumberHints } from './numbers.ts';
import { Columns } from './picking.ts';
import { FieldType, readsColumn } from './types.ts';

/** What the records come from. */
export interface Origin extends NumberHints {
  /** The fields that they were read by. */
  fields?: FieldSpecs;
  page?: string;
  /** They have been exploded already. */
  isExploded?: boolean;
  /** The fields that a later stage adds, which columns may name. */
  later?: string[];
}

/** A record as it is written, and with all its fields under their own names. */
export interface Shaped {
  record: JsonObject;
  full: JsonObject;
  /** What its links are relative to. */
  base: string;
  address?: string;
}

interface Waiting {
  record: JsonObject;
  address: string | undefined;
  scope: FieldScope;
}

const MOST_MISFITS_KEPT = 20;
/** So many records wait at most for a value that shows how a column writes its numbers. */
const MOST_WAITING = 500;

/** The types that expressions end with, by dotted name. */
function typesIn(fields: FieldSpecs, prefix = ''): [name: string, type: string][] {
  return Object.entries(fields).flatMap(([name, field]): [string, string][] => {
    if (typeof field !== 'string') return typesIn(field.fields, `${prefix}${name}.`);
    const type = lastTypeOf(field);
    return type ? [[prefix + name, type]] : [];
  });
}

export class Shaper {
  /** Examples of the values that did not fit their type. */
  readonly misfits: string[] = [];
  readonly columns: Columns;
  /** How many records came, and how many passed the filter. */
  found = 0;
  kept = 0;
  readonly #origin: Origin;
  readonly #explode: string | undefined;
  readonly #keep: [string, Pattern][];
  readonly #comparisons: [string, Comparison][];
  readonly #types: [string, FieldType][];
  /** Those, and the types by which columns that have none are compared. */
  readonly #readers: [string, FieldType][];
  /** Every field that has a type, by a stage or by the shape. */
  readonly #asked: [name: string, type: string][];
  /** The fields that are named and have not been met. */
  readonly #unmet: Set<string>;
  #known: string[] | undefined;
  #misfitCount = 0;
  #waiting: Waiting[] = [];

  constructor(shape: Shape = {}, origin: Origin = {}) {
    const columns = new Columns(shape.columns, shape);
    const bySource = <T>(named: Record<string, T> = {}): [string, T][] =>
      Object.entries(named).map(([name, value]) => [columns.sourceOf(name), value]);
    const computed = Object.fromEntries(columns.computed.map(({ name, expression }) => [name, expression]));
    const ofStages = [...typesIn(origin.fields ?? {}), ...typesIn(computed)];
    const asked = bySource(shape.types);
    this.columns = columns;
    this.#origin = origin;
    this.#explode = shape.explode && columns.sourceOf(shape.explode);
    const filters = Object.entries(shape.keep ?? {}).map(([key, value]) => [...partsOfKey(key), `${value}`] as const);
    this.#keep = filters.flatMap(([name, operator, source]) =>
      operator ? [] : [[columns.sourceOf(name), new Pattern(source, shape)]],
    );
    this.#comparisons = filters.flatMap(([name, operator, bound]) =>
      operator ? [[columns.sourceOf(name), new Comparison(name, operator, bound)]] : [],
    );
    this.#types = [...ofStages.filter(([, type]) => readsColumn(type)), ...asked].map(([name, type]) => [
      name,
      new FieldType(name, type),
    ]);
    this.#readers = [
      ...this.#types,
      ...this.#comparisons.flatMap(([name, { type }]): [string, FieldType][] =>
        this.#types.some(([typed]) => typed === name) ? [] : [[name, type]],
      ),
    ];
    this.#asked = [...ofStages, ...asked];
    this.#unmet = new Set(
      [...asked, ...this.#keep, ...this.#comparisons]
        .map(([name]) => name)
        .concat((!origin.isExploded && this.#explode) || [], columns.needed),
    );
    for (const name of ['*', ...(origin.later ?? [])]) this.#unmet.delete(name);
  }

  /** The columns that have a type, each with that type's name. */
  get typedColumns(): Map<string, string> {
    return new Map(
      this.#asked.flatMap(([field, type]) =>
        [field, this.#asExploded(field)]
          .flatMap((name) => this.columns.namesOf(name))
          .map((name) => [name, type.trim().replace(/\W.*/s, '')] as const),
      ),
    );
  }

  get dateColumns(): string[] {
    return [...this.typedColumns].flatMap(([name, type]) => (type === 'date' ? name : []));
  }

  /** The records that are ready. `most` is how many more are wanted; with 0, all are, and none waits for a later value. */
  add(rows: Row[], most = Infinity): Shaped[] {
    const { language, isData, page = '' } = this.#origin;
    for (const row of rows) {
      const scope = {
        base: row.base ?? page,
        taken: [],
        misfits: [...(row.misfits ?? [])],
        language: row.language ?? language,
        isData,
      };
      for (const record of this.#prepare(row.record, scope).filter((one) => this.#passes(one))) {
        for (const [name, type] of this.#readers)
          for (const value of this.#valuesAt(record, name)) type.note(value, scope);
        this.#waiting.push({ record, scope, address: row.address });
      }
    }
    this.found += rows.length;
    const isUnsure = this.#readers.some(([, { column }]) => column.isUnsure);
    return isUnsure && this.#waiting.length < Math.min(most, MOST_WAITING) ? [] : this.finish(most || Infinity);
  }

  /** The records that still wait, up to a limit. */
  finish(most = Infinity): Shaped[] {
    const shown = new Set(this.#readers.flatMap(([, { column }]) => column.shownMark ?? []));
    for (const [, { column }] of this.#readers) column.settle(shown.size === 1 ? [...shown][0] : undefined);
    const shaped: Shaped[] = [];
    for (const { record, scope, address } of this.#waiting.splice(0)) {
      if (shaped.length >= most) break;
      const full = this.#typed(record, scope);
      const passes = this.#compared(full, scope) === true;
      this.#misfitCount += scope.misfits.length;
      this.misfits.push(...scope.misfits.splice(0).slice(0, MOST_MISFITS_KEPT - this.misfits.length));
      if (!passes) continue;
      const picked = this.columns.pick(full, (one, name) => this.#valueAt(one, name));
      shaped.push({ full, base: scope.base, address, record: picked });
    }
    this.kept += shaped.length;
    return shaped;
  }

  /** Whether a record may pass the filter once its own page is merged in. */
  mayPass(record: JsonObject): boolean {
    const isOpen = (one: JsonObject, name: string): boolean =>
      name === '*' || this.#valuesAt(one, name).every((value) => value === null);
    const scope: FieldScope = { base: '', taken: [], misfits: [] };
    return this.#prepare(record, scope).some(
      (one) => this.#passes(one, isOpen) && this.#compared(this.#typed(one, scope), scope, isOpen) !== false,
    );
  }

  /** Names a field that was asked for and that no record has. */
  unmatched(): DowserError | undefined {
    const isTypeOnly = (name: string): boolean =>
      ![...this.#keep, ...this.#comparisons].some(([one]) => one === name) && name !== this.#explode;
    const unknown = [...this.#unmet].find((name) => this.kept > 0 || !isTypeOnly(name));
    if (!this.#known || unknown === undefined) return undefined;
    return new DowserError(`No record has a field "${unknown}"; name one of ${this.#known.slice(0, 30).join(', ')}.`);
  }

  misfit(): DowserError | undefined {
    const message = `${counted(this.#misfitCount, 'value')} did not fit the type asked for and stayed text, such as ${this.misfits[0]}; correct the type or its format, or end its name with -or-null.`;
    return this.#misfitCount > 0 ? new DowserError(message) : undefined;
  }

  #prepare(record: JsonObject, scope: FieldScope): JsonObject[] {
    const explode = this.#explode;
    this.#known ??= Object.keys(record);
    const isLate = this.columns.computed.some(({ name }) => name === explode);
    const noteMet = (one: JsonObject): JsonObject => {
      for (const name of this.#unmet) if (this.#valuesAt(one, name).length > 0) this.#unmet.delete(name);
      return one;
    };
    const complete = (one: JsonObject): JsonObject => noteMet(this.columns.withComputed(one, scope));
    if (explode === undefined || this.#origin.isExploded) return [complete(record)];
    return isLate ? exploded(complete(record), explode) : exploded(noteMet(record), explode).map(complete);
  }

  #passes(record: JsonObject, isOpen?: (record: JsonObject, name: string) => boolean): boolean {
    return this.#keep.every(
      ([name, pattern]) =>
        isOpen?.(record, name) ||
        (name === '*' ? [record] : this.#valuesAt(record, name)).flatMap(textsIn).some((text) => pattern.test(text)),
    );
  }

  #typed(record: JsonObject, scope: FieldScope): JsonObject {
    return this.#types.reduce(
      (one, [name, type]) => changed(one, this.#nameIn(one, name), (value) => type.convert(value, scope)) as JsonObject,
      record,
    );
  }

  /** Whether a record meets every comparison. Undefined if that hangs on a value which cannot be read. */
  #compared(
    full: JsonObject,
    scope: FieldScope,
    isOpen?: (record: JsonObject, name: string) => boolean,
  ): boolean | undefined {
    const results = this.#comparisons.map(
      ([name, comparison]) =>
        isOpen?.(full, name) || anyOf(this.#valuesAt(full, name).map((one) => comparison.test(one, scope))),
    );
    return !results.includes(false) && (results.includes(undefined) ? undefined : true);
  }

  #asExploded(name: string): string {
    return this.#explode && name.startsWith(`${this.#explode}.`) ? name.slice(this.#explode.length + 1) : name;
  }

  /** A field may be named as it is before exploding, or as it is after. */
  #nameIn(record: JsonObject, name: string): string {
    return name in record ? name : (this.columns.displacedIn(record, name) ?? this.#asExploded(name));
  }

  #valuesAt(record: JsonObject, name: string): Json[] {
    const values: Json[] = [];
    changed(record, this.#nameIn(record, name), (value) => values.push(value));
    return values;
  }

  /** A name that leads through a list gives a list. */
  #valueAt(record: JsonObject, name: string): Json | undefined {
    const value = fieldAt(record, this.#nameIn(record, name));
    const within = value === undefined ? this.#valuesAt(record, name) : [];
    return within.length > 0 ? within : value;
  }
}

/** Some rows as the checks and healing see them: shaped, but under their own names. */
export function fullRecordsOf(rows: Row[], shape: Shape | undefined, origin?: Origin): JsonObject[] {
  return new Shaper(shape, origin).add(rows, 0).map(({ full }) => full);
}
