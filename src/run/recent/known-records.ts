import { hash } from 'node:crypto';
import { DigestMap } from '../../model/digest-map.ts';
import { UsageError } from '../../model/errors.ts';
import { inferKey, isWeakKey, KEY_SAMPLE, keyText } from '../../model/identity.ts';
import { flatEntries, type Json, type JsonObject, objectFrom, stringifyJson } from '../../model/json.ts';
import { asHeld } from '../../model/moments.ts';
import { ignoring } from '../../model/names.ts';
import { fieldAt } from '../../model/path.ts';
import type { History, Tracking } from '../../state/history.ts';

export interface Recognition extends Tracking {
  /** Fields that are part of the key whatever else is, such as a sweep's inputs. */
  within: string[];
  /** The field that has the date, which tells two records of one title apart. */
  date?: string;
}

const namesIn = (records: JsonObject[]): string[] => [
  ...new Set(records.flatMap((record) => flatEntries(record).flatMap(([name, value]) => (value === null ? [] : name)))),
];

/** The last run's records, known by what a list's row says of them, before its own page has been read. */
export class KnownRecords {
  /** Undefined if only their whole content tells them apart. */
  key: string[] | undefined;
  readonly #names: string[];
  readonly #counts = new DigestMap();
  readonly #met = new DigestMap();

  private constructor(names: string[]) {
    this.#names = names;
  }

  /** `first` are the list's first rows as they would be written. `onRecord` gets each of the last run's. */
  static async of(
    history: History,
    first: JsonObject[],
    how: Recognition,
    onRecord: (record: JsonObject, known: KnownRecords) => void,
  ): Promise<KnownRecords> {
    const sample: JsonObject[] = [];
    for await (const some of history.earlier()) if (sample.push(...some) >= KEY_SAMPLE) break;
    const [theirs, isIgnored] = [namesIn(sample), ignoring(how.ignore ?? [])];
    const known = new KnownRecords(namesIn(first).filter((name) => theirs.includes(name) && !isIgnored(name)));
    if (sample.length > 0 && known.#names.length === 0)
      throw new UsageError(
        `The last run has the columns "${theirs.slice(0, 3).join('", "')}", and these records have "${namesIn(first).slice(0, 3).join('", "')}"; give the file its header back, or write to another.`,
      );
    known.#chooseKey(first, sample, how);
    for await (const some of history.earlier())
      for (const record of some) {
        const identity = known.identityOf(record);
        if (known.#counts.set(identity, known.#counts.get(identity) + 1) === 0) onRecord(record, known);
      }
    return known;
  }

  identityOf(record: JsonObject): string {
    return hash('md5', keyText(this.#shared(record), this.key), 'binary');
  }

  has(record: JsonObject): boolean {
    return this.#counts.get(this.identityOf(record)) > 0;
  }

  /** As `has`, for each row once. With no key, a row that comes more often than it did is a new one, as a second equal payment is. */
  meet(record: JsonObject): boolean {
    const identity = this.identityOf(record);
    const before = this.key ? 0 : this.#met.set(identity, this.#met.get(identity) + 1);
    return before < this.#counts.get(identity);
  }

  #shared(record: JsonObject): JsonObject {
    return objectFrom(this.#names.map((name): [string, Json] => [name, asHeld(fieldAt(record, name) ?? null)]));
  }

  #chooseKey(first: JsonObject[], sample: JsonObject[], { key, likelyKey, within, date }: Recognition): void {
    // The rows of one record's own page share all that its list's row says.
    const distinct = (records: JsonObject[]): JsonObject[] => [
      ...new Map(records.map((record) => this.#shared(record)).map((one) => [stringifyJson(one), one])).values(),
    ];
    const isOwn = key?.every((name) => this.#names.includes(name));
    const found = isOwn ? key : inferKey(distinct(first), { hint: likelyKey, others: distinct(sample) });
    // A title that is unique so far may come again next month.
    const dated =
      date !== undefined && this.#names.includes(date) && found && !found.includes(date) ? [...found, date] : undefined;
    const fields = !isOwn && found && isWeakKey(found) ? dated : found;
    this.key = fields && [...new Set([...within.filter((name) => this.#names.includes(name)), ...fields])];
  }
}
