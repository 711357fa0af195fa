import { DowserError } from '../model/errors.ts';
import {
  ExactNumber,
  entriesOf,
  isObject,
  type Json,
  type JsonObject,
  parseJson,
  stringifyJson,
} from '../model/json.ts';
import { unusedName } from '../model/names.ts';
import { Spool } from './spool.ts';

/** `long` is a whole number that needs 64 bits, and `exact` a number that no machine type holds. */
export type Kind = 'boolean' | 'integer' | 'long' | 'float' | 'exact' | 'text' | 'nested';

export interface Column {
  name: string;
  kinds: Set<Kind>;
  index: number;
}

interface Field {
  /** Its column, if it is ever a value and not an object. */
  column?: Column;
  members: Map<string, Field>;
}

export function kindOf(value: Exclude<Json, null>): Kind {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'integer' : 'float';
  if (typeof value !== 'object') return typeof value === 'string' ? 'text' : 'boolean';
  if (!(value instanceof ExactNumber)) return 'nested';
  if (/^-?\d+$/.test(value.digits))
    return BigInt.asIntN(64, BigInt(value.digits)) === BigInt(value.digits) ? 'long' : 'exact';
  // `1e3` is kept as it was spelt, but a double holds it.
  return value.digits.replace(/e.*|\D/gi, '').length <= 15 && /^[^e]*(?:e[+-]?\d\d?)?$/i.test(value.digits)
    ? 'float'
    : 'exact';
}

/** Records as rows. The columns are the union of all records' fields, so the rows wait on disk until the last is known. */
export class Table {
  count = 0;
  readonly #root: Field = { members: new Map() };
  readonly #fields: Field[] = [];
  readonly #spool = new Spool();
  /** The first column of each name, and those that only an earlier table has so far, in its order. */
  readonly #named = new Map<string, Field>();
  readonly #unclaimed = new Set<Field>();
  #leading: string[] = [];

  add(records: JsonObject[]): Promise<void> {
    this.count += records.length;
    return this.#spool.add(
      records.map((record) => {
        const row: Json[] = this.#fields.map(() => null);
        this.#fill(row, record, this.#root, '');
        return stringifyJson(row);
      }),
    );
  }

  /** Adds rows of an earlier table. Their dotted names are the columns of nested fields, and keep their places. */
  addFlat(records: JsonObject[]): Promise<void> {
    this.count += records.length;
    if (this.#leading.length === 0) this.#leading = entriesOf(records[0] ?? {}).map(([name]) => name);
    const lineOf = (record: JsonObject): string => {
      const row: Json[] = [];
      for (const [name, value] of entriesOf(record)) {
        const field: Field = this.#named.get(name) ?? { members: new Map() };
        if (!field.column) this.#unclaimed.add(field);
        this.#put(row, field, name, value);
      }
      return stringifyJson(Array.from(row, (value) => value ?? null));
    };
    return this.#spool.add(records.map(lineOf));
  }

  get columns(): Column[] {
    const names = new Set<string>();
    // An object that is null in some records needs no column beside those of its fields.
    const columns = this.#fields.flatMap(({ column, members }) => {
      if (!column || (column.kinds.size === 0 && members.size > 0)) return [];
      const name = unusedName(column.name, names);
      names.add(name);
      return { ...column, name };
    });
    const places = new Map(this.#leading.map((name, index) => [name, index]));
    return columns.sort((a, b) => (places.get(a.name) ?? places.size) - (places.get(b.name) ?? places.size));
  }

  /** The rows, some at a time, with a cell for each of these columns. A column with index -1 is empty. */
  async *rows(columns = this.columns): AsyncGenerator<Json[][]> {
    for await (const lines of this.#spool.batches())
      yield (parseJson(`[${lines.join()}]`) as Json[][]).map((row) => columns.map(({ index }) => row[index] ?? null));
  }

  /** Refuses as soon as the records have more columns than a format holds. */
  checkWidth(most: number, format: string): void {
    if (this.#fields.length > most && this.columns.length > most)
      throw new DowserError(
        `The records have more than the ${most} columns that ${format} holds; choose another format, or fewer with --columns.`,
      );
  }

  close(): Promise<void> {
    return this.#spool.close();
  }

  #fill(row: Json[], object: JsonObject, parent: Field, prefix: string): void {
    for (const [key, value] of entriesOf(object)) {
      const field: Field = parent.members.get(key) ?? { members: new Map() };
      parent.members.set(key, field);
      if (isObject(value) && Object.keys(value).length > 0) {
        this.#fill(row, value, field, `${prefix}${key}.`);
        continue;
      }
      const earlier = field.column ? undefined : this.#named.get(prefix + key);
      if (earlier && this.#unclaimed.delete(earlier)) field.column = earlier.column;
      this.#put(row, field, prefix + key, value);
    }
  }

  #put(row: Json[], field: Field, name: string, value: Json): void {
    field.column ??= { name, kinds: new Set(), index: this.#fields.push(field) - 1 };
    if (!this.#named.has(name)) this.#named.set(name, field);
    if (value !== null) field.column.kinds.add(kindOf(value));
    row[field.column.index] = value;
  }
}
