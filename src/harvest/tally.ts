import { hash } from 'node:crypto';
import { wholeOf } from '../extract/lineage.ts';
import { DigestMap } from '../model/digest-map.ts';
import { isScalar, type JsonObject, stringifyJson } from '../model/json.ts';
import type { Page } from './position.ts';

const TITLE_FIELDS = ['title', 'name', 'label', 'headline'];

function short(text: string): string {
  return hash('md5', text, 'binary');
}

/** The identities of one page's records. */
export function identitiesOf(records: JsonObject[], key: string | undefined): string[] {
  const earlier = new Map<string, JsonObject[]>();
  return records.map((own) => {
    const record = wholeOf(own);
    const id = key === undefined ? undefined : record[key];
    const isKeyed = isScalar(id) && id !== null;
    // A key that was unique in the samples may not be in the whole list; the title keeps such records apart.
    const title = record[TITLE_FIELDS.find((field) => typeof record[field] === 'string') ?? ''] ?? '';
    const identity = short(isKeyed ? `${id}\n${title}` : stringifyJson(record));
    const twins = earlier.get(identity);
    if (!twins) return earlier.set(identity, [record]) && identity;
    // Within a page, keyless rows are distinct even if identical; a keyed record that stands twice is one.
    const twin = isKeyed ? twins.findIndex((other) => stringifyJson(other) === stringifyJson(record)) : -1;
    const place = twin >= 0 ? twin : twins.push(record) - 1;
    return place === 0 ? identity : short(`${identity}\n${place}`);
  });
}

/** The distinct records of a run, and the pass that last met each. */
export class Tally {
  readonly key: string | undefined;
  readonly lastPass = new DigestMap();
  passes = 0;
  /** Pinned rows that were written and have not come in a page. The site's total may or may not count them. */
  readonly pinned = new Set<string>();
  /** The site's latest word on the size of the whole list. */
  expected: number | undefined;
  firstPage: Page | undefined;

  constructor(key: string | undefined) {
    this.key = key;
  }

  get count(): number {
    return this.lastPass.size;
  }

  /** Gives those of these pinned rows that the run has not written yet. */
  pin(records: JsonObject[]): JsonObject[] {
    const identities = identitiesOf(records, this.key);
    return records.filter((_, index) => {
      const identity = identities[index] as string;
      return !this.lastPass.get(identity) && !this.pinned.has(identity) && this.pinned.add(identity);
    });
  }
}

/** What one page added. */
export interface Added {
  /** The records that the run has not written yet. */
  unwritten: JsonObject[];
  /** How many this pass had not met. */
  novel: number;
  /** It holds the same records as the page before. */
  isRepeat: boolean;
}

/** One walk through a list from its start. A run makes another when the list shifted under it. */
export class Pass {
  readonly tally: Tally;
  /** 0 for a run's first. */
  readonly round: number;
  /** Distinct records met. */
  count = 0;
  total: number | undefined;
  totalGrew = false;
  totalShrank = false;
  /** Records followed a page that had none. */
  sawGap = false;
  /** How often each record came again. */
  readonly #returns = new Map<string, number>();
  readonly #number: number;
  #previous = '';

  constructor(tally: Tally, round: number) {
    this.tally = tally;
    this.round = round;
    this.#number = ++tally.passes;
  }

  get reachedTotal(): boolean {
    return this.total !== undefined && (this.count >= this.total || this.count + this.tally.pinned.size === this.total);
  }

  /** Records came twice, so others may have slipped the other way. One that is pinned to every page is no such sign. */
  get sawShift(): boolean {
    return [...this.#returns.values()].some((times) => times === 1);
  }

  /** `overlaps` says that the page is meant to repeat earlier records. */
  add(records: JsonObject[], overlaps = false): Added {
    const identities = identitiesOf(records, this.tally.key);
    const before = this.count;
    const returned: string[] = [];
    const unwritten = records.filter((_, index) => {
      const identity = identities[index] as string;
      const lastPass = this.tally.lastPass.set(identity, this.#number);
      if (lastPass !== this.#number) this.count++;
      else if (!overlaps && identities.indexOf(identity) === index) returned.push(identity);
      return lastPass === 0 && !this.tally.pinned.delete(identity);
    });
    const novel = this.count - before;
    if (novel > 0) for (const identity of returned) this.#returns.set(identity, (this.#returns.get(identity) ?? 0) + 1);
    const fingerprint = identities.join();
    const isRepeat = fingerprint === this.#previous;
    this.#previous = fingerprint;
    return { unwritten, novel, isRepeat };
  }

  holdsNew(records: JsonObject[]): boolean {
    return identitiesOf(records, this.tally.key).some((identity) => this.tally.lastPass.get(identity) !== this.#number);
  }

  noteTotal(total: number | undefined): void {
    // Some servers count only for the first page, and say 0 after it.
    if (total === undefined || (total === 0 && this.count > 0)) return;
    if (this.total !== undefined) {
      this.totalGrew ||= total > this.total;
      this.totalShrank ||= total < this.total;
    }
    this.total = total;
  }
}
