import { printOf } from '../../model/identity.ts';
import { flatEntries, flatNames, type Json, type JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { fieldAt } from '../../model/path.ts';
import { VITAL_NAME } from '../../model/words/field-names.ts';
import type { Expectations } from '../../recipe/schema.ts';

const MOST_FIELDS = 40;
// The first record may lack a field that most have.
const NAMING_RECORDS = 50;
// A few records say little about which fields every record has, or how many records there usually are.
const ENOUGH_RECORDS = 10;
const LEAST_FALL = 5;
const FINGERPRINT_ROWS = 8;

/** For each field, the share of records that have a value for it. */
export type FillRates = Record<string, number>;

/** A field that fewer records have than this, such as a sale price, may come and go. */
const LEAST_RATE = 0.25;

const hasValue = (value: Json | undefined): boolean => value !== undefined && value !== null && value !== '';
// A table that is read back has an empty array as text.
const isEmptyList = (value: Json | undefined): boolean =>
  value === '[]' || (Array.isArray(value) && value.length === 0);

export function isCollapse(count: number, earlier: number): boolean {
  return count * 2 < earlier && earlier - count >= LEAST_FALL;
}

/** Notes which fields a run's records have, to hold them to a recipe's expectations or to make those. */
export class FieldStats {
  count = 0;
  readonly #first: JsonObject[] = [];
  /** For each field that is followed, how many records have a value for it. */
  readonly #filled = new Map<string, number>();
  /** How many of those values are empty lists, which a fill rate does not count. */
  readonly #emptyLists = new Map<string, number>();
  readonly #named = new Set<string>();
  readonly #expected: Expectations;

  constructor(expected: Expectations = {}) {
    this.#expected = expected;
    for (const name of [
      ...(expected.required ?? []),
      ...(expected.fields ?? []),
      ...Object.keys(expected.filled ?? {}),
    ])
      this.#filled.set(name, 0);
  }

  add(records: JsonObject[]): void {
    for (const record of records) {
      const own = this.count++ < NAMING_RECORDS ? flatEntries(record).filter(([name]) => !/\d{3}|^_/.test(name)) : [];
      for (const [name] of own.slice(0, MOST_FIELDS))
        if (!this.#filled.has(name) && this.#filled.size < MOST_FIELDS * 2) this.#filled.set(name, 0);
      if (this.#first.length < FINGERPRINT_ROWS) this.#first.push(record);
    }
    for (const [name, count] of this.#filled) {
      const values = records.map((record) => fieldAt(record, name));
      this.#filled.set(name, count + values.filter(hasValue).length);
      this.#emptyLists.set(name, (this.#emptyLists.get(name) ?? 0) + values.filter(isEmptyList).length);
      if (values.some((value) => value !== undefined)) this.#named.add(name);
    }
  }

  /** The expected fields that no record has. Among a few records, one that is there but empty still counts. */
  get vanished(): string[] {
    const { required = [], fields = [] } = this.#expected;
    const isGone = (name: string): boolean =>
      !this.#filled.get(name) &&
      (this.count >= ENOUGH_RECORDS || !this.#named.has(name) || VITAL_NAME.test(name) || required.includes(name));
    return this.count > 0 ? [...new Set([...required, ...fields])].filter(isGone) : [];
  }

  /** The fields whose fill rate has collapsed. In a part of a list, only one that nearly all had can be missed. */
  thinned(isPart = false): string[] {
    return Object.entries(this.#expected.filled ?? {}).flatMap(([name, rate]) => {
      const now = this.#countOf(name);
      const usual = rate * this.count;
      return rate >= (isPart ? 0.8 : LEAST_RATE) && isCollapse(now, usual) && usual - now >= this.count * LEAST_RATE
        ? name
        : [];
    });
  }

  /** Names a fill rate that has collapsed. */
  thinning(isPart: boolean): string | undefined {
    const [name] = this.thinned(isPart);
    const usual = Math.round((this.#expected.filled?.[name ?? ''] ?? 0) * 100);
    return name && `only ${this.#countOf(name)} of them had a value for "${name}", where ${usual}% used to`;
  }

  /** Undefined for too few records to tell. */
  get rates(): FillRates | undefined {
    const rates = [...this.#filled.keys()].map((name): [string, number] => [
      name,
      Math.floor((this.#countOf(name) / this.count) * 100) / 100,
    ]);
    return this.count < ENOUGH_RECORDS ? undefined : Object.fromEntries(rates.filter(([, rate]) => rate >= LEAST_RATE));
  }

  /** How the records fall short of the fields that are expected. */
  get shortfall(): string | undefined {
    const { vanished } = this;
    if (vanished.length > 0)
      return `no record has ${vanished.join(', ')} any more; if that is right, take it out of the recipe's "expect" and run once with --accept-count`;
    const name = this.#expected.required?.find((one) => (this.#filled.get(one) ?? 0) < this.count);
    return (
      name &&
      `${counted(this.count - (this.#filled.get(name) ?? 0), 'record')} had no value for "${name}", which the recipe requires`
    );
  }

  /** What later runs should be held to. */
  expectations(): Expectations | undefined {
    const isEnough = this.count >= ENOUGH_RECORDS;
    const fields = [...this.#filled]
      .filter(([name, count]) => count === this.count && (isEnough || VITAL_NAME.test(name)))
      .map(([name]) => name);
    if (!isEnough && (this.count === 0 || fields.length === 0)) return undefined;
    return {
      ...(isEnough && { atLeast: Math.ceil(this.count / 2) }),
      ...(fields.length > 0 && { fields }),
      ...(isEnough && { filled: this.rates }),
    };
  }

  /** For each field, the prints of its first values. */
  fingerprint(): Record<string, string> | undefined {
    const names = flatNames(this.#first[0]);
    // What follows a record's address, if it is not the first field, came from the record's own page.
    const own = names.slice(0, names.indexOf('_url') > 0 ? names.indexOf('_url') : undefined);
    const prints = own
      .filter((name) => this.#filled.has(name))
      .map((name) => [name, this.#first.map((record) => printOf(fieldAt(record, name)) ?? '.').join(' ')]);
    return this.count > 0 ? Object.fromEntries(prints) : undefined;
  }

  #countOf(name: string): number {
    return (this.#filled.get(name) ?? 0) - (this.#emptyLists.get(name) ?? 0);
  }
}
