import type { CellKind, ColumnType } from '../model/column-types.ts';
import { kindOfCell } from '../model/column-types.ts';
import { DowserError } from '../model/errors.ts';
import { entriesOf, isObject, type Json, type JsonObject, parseJson, stringifyJson } from '../model/json.ts';
import { unusedName } from '../model/names.ts';
import { Spool } from './spool.ts';

export interface TableColumn {
  name: string;
  kinds: Set<CellKind>;
  index: number;
  type?: ColumnType;
}

interface Field {
  /** Its column, if it is ever a value and not an object. */
  column?: TableColumn;
  members: Map<string, Field>;
}

/** The records do not fit their format. */
export class TooLarge extends DowserError {}

/** Records as rows. The columns are the union of all records' fields, so the rows wait on disk until the last is known. */
export class SpooledTable {
  count = 0;
  /** The columns that come first, whether or not any record has them, each with its type. */
  declared = new Map<string, ColumnType | undefined>();
  readonly #root: Field = { members: new Map() };
  readonly #fields: Field[] = [];
  readonly #spool = new Spool();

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

  get columns(): TableColumn[] {
    const names = new Set<string>();
    // An object that is null in some records needs no column beside those of its fields.
    const own = this.#fields.flatMap(({ column, members }) => {
      if (!column || (column.kinds.size === 0 && members.size > 0)) return [];
      const name = unusedName(column.name, names);
      names.add(name);
      return { ...column, name };
    });
    const byName = new Map(own.map((column) => [column.name, column]));
    const holders = new Set(
      [...names, ...this.declared.keys()].flatMap((name) =>
        [...name.matchAll(/\./g)].map(({ index }) => name.slice(0, index)),
      ),
    );
    const declared = [...this.declared].flatMap(([name, type]) =>
      byName.has(name) || !holders.has(name)
        ? { name, kinds: new Set<CellKind>(), index: -1, ...byName.get(name), type }
        : [],
    );
    return [
      ...declared,
      ...own.filter(({ name, kinds }) => !this.declared.has(name) && (kinds.size > 0 || !holders.has(name))),
    ];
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
      field.column ??= { name: prefix + key, kinds: new Set(), index: this.#fields.push(field) - 1 };
      if (value !== null) field.column.kinds.add(kindOfCell(value));
      row[field.column.index] = value;
    }
  }
}

/** The columns that have the type `date`, those that a person added, and the one whose text is Markdown. */
export interface ColumnFacts {
  dates?: string[];
  added?: string[];
  markdown?: string;
}
