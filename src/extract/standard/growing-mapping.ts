import type { JsonObject } from '../../model/json.ts';
import { flatEntries } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import { partsOfExpression } from '../selectors/fields.ts';
import type { Locale } from '../shape/money.ts';
import { findMapping } from './find-mapping.ts';
import { compileMapping, type Mapping } from './readings.ts';

/** Gives records their standard fields. Those that had no source yet get one when a record first has it. */
export class GrowingMapping {
  readonly #kind: Kind;
  readonly #names = new Set<string>();
  #mapping: Mapping;
  #unmapped: string[];
  #read: ReturnType<typeof compileMapping>;

  constructor(kind: Kind, mapping: Mapping, unmapped: string[] = []) {
    [this.#kind, this.#mapping, this.#unmapped] = [kind, mapping, unmapped.filter((name) => !mapping[name])];
    this.#read = compileMapping(kind, mapping);
  }

  read(record: JsonObject, locale: Locale): JsonObject {
    const filled = this.#unmapped.length > 0 ? flatEntries(record).filter(([, value]) => value !== null) : [];
    const count = this.#names.size;
    for (const [name] of filled) this.#names.add(name);
    if (this.#names.size > count) this.#grow(record, locale);
    return this.#read(record, locale);
  }

  #grow(record: JsonObject, locale: Locale): void {
    const taken = Object.values(this.#mapping).map((expression) => partsOfExpression(expression)[0]);
    const added = Object.entries(findMapping(this.#kind, [record], [], locale)).filter(
      ([name, expression]) => this.#unmapped.includes(name) && !taken.includes(partsOfExpression(expression)[0]),
    );
    if (added.length === 0) return;
    this.#mapping = { ...this.#mapping, ...Object.fromEntries(added) };
    this.#unmapped = this.#unmapped.filter((name) => !this.#mapping[name]);
    this.#read = compileMapping(this.#kind, this.#mapping);
  }
}
