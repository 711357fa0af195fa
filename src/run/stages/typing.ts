// Holds a table's records against the types that its recipe keeps, and works out those of new columns.

import type { Shaped } from '../../extract/shape/shaper.ts';
import { type CellKind, type ColumnType, kindOfCell, type Schema } from '../../model/column-types.ts';
import { doubt, type Ending } from '../../model/evidence.ts';
import { entriesOf, isObject, type Json, type JsonObject, objectFrom, stringifyJson } from '../../model/json.ts';
import { type Moment, momentOf } from '../../model/moments.ts';
import { wordsOf } from '../../model/names.ts';
import { MEASURE_NAME } from '../../model/words/field-names.ts';
import type { Facts } from '../report.ts';
import type { TableState } from './table-state.ts';

type Kind = CellKind | Moment['form'] | 'object';

/** What a field's values have been, and those of its members. */
interface Seen {
  kinds: Set<Kind>;
  members: Map<string, Seen>;
}

/** The kinds of value that each type holds, the narrowest type first. Each one's last kind stands for it. */
const HOLDS: Record<Exclude<ColumnType, 'any'>, Kind[]> = {
  boolean: ['boolean'],
  integer: ['long', 'integer'],
  number: ['integer', 'float'],
  decimal: ['integer', 'long', 'float', 'exact'],
  date: ['day'],
  datetime: ['day', 'local'],
  timestamp: ['zoned'],
  string: ['day', 'local', 'zoned', 'text'],
  array: ['nested'],
};
/** For each type that a user may give a column: those that it may then have, and first the one that it has by default. */
const ASKED: Record<string, ColumnType[]> = {
  number: ['number', 'integer', 'decimal', 'array'],
  scale: ['number', 'integer', 'decimal', 'array'],
  boolean: ['boolean', 'array'],
  url: ['string', 'array'],
  date: ['date', 'datetime', 'timestamp', 'array', 'any'],
};
/** An object with more members is keyed by data, such as ids. */
const MOST_MEMBERS = 300;
const MOST_TOLD = 20;

const unseen = (): Seen => ({ kinds: new Set(), members: new Map() });
const holds = (type: ColumnType, kinds: Kind[]): boolean =>
  type === 'any' || kinds.every((kind) => HOLDS[type].includes(kind));

/** Dates of several forms are `any`, since `string` would read as a column that has not been given its type yet. */
function narrowest(kinds: Kind[], asked: string | undefined): ColumnType {
  const types = (Object.keys(HOLDS) as ColumnType[]).filter((type) => asked !== 'date' || type !== 'string');
  return types.find((type) => kinds.length > 0 && holds(type, kinds)) ?? 'any';
}

/** The type for a column that has none yet. Whole prices tonight may have cents tomorrow. */
function newType(name: string, kinds: Kind[], asked: string | undefined): ColumnType {
  const usual =
    ASKED[asked ?? '']?.[0] ?? (kinds.length > 0 && MEASURE_NAME.test(wordsOf(name)) ? 'number' : undefined);
  return usual && holds(usual, kinds) ? usual : narrowest(kinds, asked);
}

/** A site may come to send its numbers as text. Such a text is its number if no digit is lost, so "007" stays. */
function inType(value: Json, type: Schema[string] | undefined, isParquet: boolean): Json {
  // Its members would take the place of the column that earlier files have.
  if (isParquet && type === 'any' && isObject(value)) return stringifyJson(value);
  if (typeof value !== 'string' || (type !== 'integer' && type !== 'number')) return value;
  return /^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$/.test(value) && value.length <= 16 ? Number(value) : value;
}

/** A recipe's schema with what one run has seen: its new columns, and wider types where a value needs one. */
class Merger {
  readonly added: string[] = [];
  readonly widened: { name: string; was: string; is: ColumnType }[] = [];
  readonly #asked: Map<string, string>;

  constructor(asked: Map<string, string>) {
    this.#asked = asked;
  }

  /** The schema gives the order, unless the records have one that the user has `chosen`. */
  merge(kept: Schema, { members }: Seen, prefix: string, chosen = false): Schema {
    // An object does not keep the place of a key such as "2026".
    const first = chosen || Object.keys(kept).some((name) => /^\d+$/.test(name)) ? members.keys() : [];
    const names = [...new Set([...first, ...Object.keys(kept), ...members.keys()])];
    const keptAt = (name: string): Schema[string] | undefined => (Object.hasOwn(kept, name) ? kept[name] : undefined);
    return objectFrom(
      names.map((name) => [name, this.#typeOf(prefix + name, keptAt(name), members.get(name) ?? unseen())]),
    ) as Schema;
  }

  #typeOf(name: string, kept: Schema[string] | undefined, seen: Seen): Schema[string] {
    const kinds = [...seen.kinds];
    const asked = this.#asked.get(name);
    const isObjects = kinds.every((kind) => kind === 'object') && seen.members.size <= MOST_MEMBERS;
    if (isObjects && (typeof kept === 'object' || (kept === undefined && seen.members.size > 0)))
      return this.merge(kept ?? {}, seen, `${name}.`);
    if (kept === undefined) this.added.push(name);
    // The user may have given the column a type since.
    if (kept === undefined || (asked && !ASKED[asked]?.includes(kept as ColumnType)))
      return newType(name, kinds, asked);
    if (typeof kept === 'string' && holds(kept, kinds)) return kept;
    const is =
      typeof kept === 'string' ? narrowest([...kinds, HOLDS[kept as keyof typeof HOLDS].at(-1) as Kind], asked) : 'any';
    this.widened.push({ name, was: typeof kept === 'string' ? kept : 'object', is });
    return is;
  }
}

export class Typing {
  readonly #table: TableState;
  readonly #seen = unseen();
  #dates: Set<string> | undefined;

  constructor(table: TableState) {
    this.#table = table;
  }

  add(batch: Shaped[]): void {
    if (batch.length === 0 || this.#table.options.transform) return;
    this.#dates ??= new Set(this.#table.shaping.dateColumns);
    const kept = this.#kept;
    for (const { record } of batch) this.#note(record, this.#seen, '', kept);
  }

  /** The table's columns with their types. Undefined if none is known. */
  get schema(): Schema | undefined {
    const { schema } = this.#merged();
    const { length } = Object.keys(schema);
    return length > 0 && length <= MOST_MEMBERS ? schema : undefined;
  }

  get facts(): Facts {
    const { added, widened } = this.#merged().merger;
    const changes = [
      ...widened.map(({ name, was, is }) => `"${name}" was ${was}, and is ${is}`),
      ...(this.#kept ? added.map((name) => `"${name}" is new`) : []),
    ];
    return { schemaChanges: changes.slice(0, MOST_TOLD) };
  }

  /** A reader takes the first night's type for all, and would round a later night's values to it. Text holds any. */
  get endings(): Ending[] {
    const { output, options } = this.#table;
    const isTyped = output?.format === 'parquet' && !options.acceptCount;
    const misfit = isTyped && this.#merged().merger.widened.find(({ was }) => !/^(?:string|decimal|array)$/.test(was));
    if (!misfit) return [];
    const reason = `"${misfit.name}" has a value that does not fit ${misfit.was}, its type in earlier files; to make it ${misfit.is}, change it under "schema" in the recipe, or run once with --accept-count`;
    return [doubt('history', reason)];
  }

  /** The recipe's schema, without the columns that this run does not write. */
  get #kept(): Schema | undefined {
    const { recipe, shaping, options, job } = this.#table;
    const { schema, shape } = recipe.current ?? {};
    const isReshaped = options.transform !== undefined || (job.given && shaping.shape.explode !== shape?.explode);
    const written = Object.entries(schema ?? {}).filter(([name]) => shaping.columns.placeOf(name) >= 0);
    return schema && !isReshaped ? Object.fromEntries(written) : undefined;
  }

  #merged(): { schema: Schema; merger: Merger } {
    const { shaping, recipe } = this.#table;
    const merger = new Merger(shaping.typedColumns);
    const types = merger.merge(this.#kept ?? {}, this.#seen, '', recipe.current?.records?.fields !== undefined);
    const placeOf = ([name]: [string, Json]): number => shaping.columns.placeOf(name);
    return { schema: objectFrom(entriesOf(types).sort((a, b) => placeOf(a) - placeOf(b))) as Schema, merger };
  }

  #note(record: JsonObject, { members }: Seen, prefix: string, kept: Schema | undefined): void {
    for (const [name, given] of entriesOf(record)) {
      const type = kept?.[name];
      const value = inType(given, type, this.#table.output?.format === 'parquet');
      if (value !== given) record[name] = value;
      if (!members.has(name) && members.size <= MOST_MEMBERS) members.set(name, unseen());
      const seen = members.get(name);
      if (!seen) continue;
      if (isObject(value)) this.#note(value, seen, `${prefix}${name}.`, typeof type === 'object' ? type : undefined);
      if (value !== null) seen.kinds.add(this.#kindOf(value, prefix, name));
    }
  }

  #kindOf(value: Exclude<Json, null>, prefix: string, name: string): Kind {
    if (typeof value !== 'string') return isObject(value) ? 'object' : kindOfCell(value);
    return (this.#dates?.size && this.#dates.has(prefix + name) && momentOf(value)?.form) || 'text';
  }
}
