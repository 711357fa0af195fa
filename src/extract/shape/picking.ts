// What `--columns` says: which fields are written, in which order and under which names.

import { UsageError } from '../../model/errors.ts';
import { entriesOf, isObject, isScalar, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { ignoring } from '../../model/names.ts';
import { fieldAt } from '../../model/path.ts';
import { compileField, type Field, type FieldScope, partsOfExpression } from '../selectors/fields.ts';
import type { PatternOptions } from '../selectors/pattern.ts';
import { without } from './dotted-names.ts';

export interface ColumnSpec {
  name: string;
  expression: string;
}

const isPath = (head: string): boolean => /^\$[.[]|^[\w.]+(?:\[(?:\*|-?\d+|\?.*)\][\w.]*)+$/.test(head);
const isGlob = ({ name, expression }: ColumnSpec): boolean =>
  name === expression && name.includes('*') && !isPath(name);
const isLeftOut = ({ name, expression }: ColumnSpec): boolean => name === expression && /^-./.test(name);
const isPlain = ({ expression }: ColumnSpec): boolean =>
  partsOfExpression(expression).length === 1 && !isPath(expression) && !/^value:/.test(expression);

const unescaped = (text: string): string => text.replace(/\\([\\,=-])/g, '$1');

export function parseColumn(entry: string): ColumnSpec {
  const [head, ...stages] = partsOfExpression(entry);
  const [, given, source = head] = /^((?:\\.|\[(?!\?)|[^=\\[])*)=(.*)$/s.exec(head) ?? [];
  const name = unescaped((given ?? source).trim());
  if (name === '' || source.trim() === '')
    throw new UsageError(`The column "${entry}" lacks a name or a field; write it as NAME or NEW=NAME.`);
  return {
    name,
    expression: [unescaped(source.trim()), ...stages.map((stage) => stage.replaceAll('\\,', ','))].join(' |> '),
  };
}

export class Columns {
  /** The columns that are worked out from others. */
  readonly computed: (ColumnSpec & { read: Field })[];
  /** For each column that is a field as it is, the name of that field. */
  readonly #sources: Map<string, string>;
  readonly #written: ColumnSpec[];
  readonly #isLeftOut: string[];

  constructor(entries: string[] = ['*'], options: PatternOptions = {}) {
    const all = entries.map((entry) => ({ ...parseColumn(entry), isEscaped: entry.startsWith('\\-') }));
    const leftOut = all.filter((column) => isLeftOut(column) && !column.isEscaped);
    const written: ColumnSpec[] = all.filter((column) => !leftOut.includes(column));
    const twice = written.find(({ name }, index) => written.findIndex((other) => other.name === name) < index);
    if (twice) throw new UsageError(`--columns names "${twice.name}" twice; give it once.`);
    const isName = (head: string): boolean => !isPath(head);
    this.#isLeftOut = leftOut.map(({ name }) => name.slice(1));
    this.#written = written.length > 0 ? written : [{ name: '*', expression: '*' }];
    this.#sources = new Map(
      written.filter((one) => isPlain(one) && !isGlob(one)).map(({ name, expression }) => [name, expression]),
    );
    this.computed = written
      .filter((column) => !isPlain(column))
      .map((column) => ({
        ...column,
        read: compileField(column.name, column.expression, 'jsonpath', { ...options, isName }),
      }));
  }

  /** The fields that some record must have. */
  get needed(): string[] {
    const ofComputed = this.computed.flatMap(({ expression }) => {
      const [head, ...stages] = partsOfExpression(expression);
      const names = [head, ...stages.flatMap((stage) => /^or:(.*)/s.exec(stage)?.[1] ?? [])];
      return stages.includes('optional') ? [] : names.filter((name) => !isPath(name) && !/^\w+:/.test(name));
    });
    return [...this.#sources.values(), ...ofComputed, ...this.#isLeftOut.filter((name) => !name.includes('*'))];
  }

  /** The field that a column is written from. */
  sourceOf(name: string): string {
    const head = this.#sources.has(name) ? name : [...this.#sources.keys()].find((one) => name.startsWith(`${one}.`));
    return head === undefined ? name : this.#sources.get(head) + name.slice(head.length);
  }

  /** The name that `sourceOf` was given, if that is a member of the field which a column has displaced. */
  displacedIn(record: JsonObject, source: string): string | undefined {
    for (const [name, one] of this.#sources)
      if (source.startsWith(`${one}.`) && isScalar(fieldAt(record, one) ?? null) && isObject(record[name]))
        return name + source.slice(one.length);
    return undefined;
  }

  /** The columns that a field is written as. */
  namesOf(source: string): string[] {
    const named = [...this.#sources].flatMap(([name, one]) => (one === source ? name : []));
    return named.length > 0 ? named : [source];
  }

  /** Whether a field, or a part of it, goes into a column. */
  uses(name: string): boolean {
    const used = [
      ...this.needed,
      ...this.#written.map((column) => (isPlain(column) ? column.expression : column.name)),
    ];
    const isWithin = ignoring(used)(name) || used.some((one) => one.startsWith(`${name}.`));
    return isWithin && !ignoring(this.#isLeftOut)(name);
  }

  /** Which of the entries writes a column of this name; -1 if none does. */
  placeOf(name: string): number {
    const isTaken = [...this.#sources.values()].includes(name) || ignoring(this.#isLeftOut)(name);
    const named = this.#written.findIndex((column) => !isGlob(column) && column.name === name);
    return named >= 0 || isTaken
      ? named
      : this.#written.findIndex((column) => isGlob(column) && ignoring([column.name])(name));
  }

  /** A record with the computed columns beside its own fields. */
  withComputed(record: JsonObject, scope: FieldScope): JsonObject {
    if (this.computed.length === 0) return record;
    const own = { ...scope, named: (name: string) => fieldAt(record, name) };
    return objectFrom([
      ...entriesOf(record),
      ...this.computed.map(({ name, read }): [string, Json] => [name, read(record, own)]),
    ]);
  }

  pick(full: JsonObject, valueAt: (record: JsonObject, name: string) => Json | undefined): JsonObject {
    const [first] = this.#written;
    if (this.#written.length === 1 && first?.name === '*' && this.#isLeftOut.length === 0) return full;
    const named = this.#written.filter((column) => !isGlob(column));
    const isDropped = ignoring(this.#isLeftOut);
    const others = (glob: string): [string, Json][] => {
      const rest = [...this.#sources.values(), ...this.#isLeftOut].reduce(without, full);
      const left = named.reduce((record, { name }) => this.#givingWay(record, name), rest);
      return entriesOf(left).filter(([name]) => ignoring([glob])(name) && !isDropped(name));
    };
    return objectFrom(
      this.#written.flatMap((column): [string, Json][] =>
        isGlob(column)
          ? others(column.name)
          : [[column.name, valueAt(full, this.#sources.get(column.name) ?? column.name) ?? null]],
      ),
    );
  }

  /** A column takes the place of a field of its name. But `data.rows` is another column than `data`, and stays. */
  #givingWay(record: JsonObject, name: string): JsonObject {
    const displaced = this.#sources.has(name) ? record[name] : undefined;
    if (!isObject(displaced)) return without(record, name);
    const members = entriesOf(displaced).map(([key, value]): [string, Json] => [`${name}.${key}`, value]);
    return objectFrom(entriesOf(record).flatMap((entry) => (entry[0] === name ? members : [entry])));
  }

  /** A record that was written, under the names of its fields. */
  unpick(record: JsonObject): JsonObject {
    return this.#sources.size === 0
      ? record
      : objectFrom(entriesOf(record).map(([name, value]) => [this.sourceOf(name), value]));
  }
}
