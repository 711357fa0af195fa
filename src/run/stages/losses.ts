// What a run can lose with its count and its fill rates as they were: a whole part, or the values of a field.

import { groupBy } from '../../model/groups.ts';
import type { JsonObject } from '../../model/json.ts';
import { asText, flatEntries } from '../../model/json.ts';
import { fieldAt } from '../../model/path.ts';
import { PART_FIELD } from '../../model/row.ts';

const LEAST_RECORDS = 10;
/** A part with fewer records than this may well run empty. */
const LEAST_PART = 5;

/** Notes which parts a run's records are from, and which fields have had one value throughout. */
export class Losses {
  readonly #parts = new Set<string>();
  #uniform: [name: string, value: string][] | undefined;
  #count = 0;

  add(records: JsonObject[]): void {
    for (const record of records) {
      this.#count++;
      if (PART_FIELD in record) this.#parts.add(asText(record[PART_FIELD] ?? ''));
      this.#uniform ??= flatEntries(record).flatMap(([name, value]) =>
        typeof value === 'string' && /\p{L}{3}|\p{Sc}/u.test(value) ? [[name, value] as [string, string]] : [],
      );
      if (this.#uniform.length > 0)
        this.#uniform = this.#uniform.filter(([name, value]) => fieldAt(record, name) === value);
    }
  }

  /** Whether there is anything to compare, which spares reading the last run. */
  mayHaveAny(hasLetters: boolean): boolean {
    return hasLetters || (this.#count >= LEAST_RECORDS && Boolean(this.#uniform?.length));
  }

  /** What is lost since these records of the last run. Only letters are parts that stay; ranges and headings come and go. */
  since(earlier: JsonObject[], hasLetters: boolean): string | undefined {
    const parts = hasLetters
      ? groupBy(earlier, (record) => asText(record[PART_FIELD] ?? ''))
      : new Map<string, JsonObject[]>();
    const [part, had] =
      [...parts].find(([label, { length }]) => label && length >= LEAST_PART && !this.#parts.has(label)) ?? [];
    if (had) return `the part "${part}" has no records, and had ${had.length} in the last run`;
    if (Math.min(this.#count, earlier.length) < LEAST_RECORDS) return undefined;
    const varied = ([name]: [string, string]): boolean =>
      new Set(earlier.map((record) => asText(fieldAt(record, name) ?? ''))).size > earlier.length / 2;
    const [name, value] = this.#uniform?.find(varied) ?? [];
    return name && `every record has "${value?.slice(0, 60)}" for "${name}", which used to differ from one to the next`;
  }
}
