// Finds which of a run's rows are which of an earlier run's. Equal rows are paired first, and a key only pairs what is
// left, so a row that the site still shows is never taken for the old form of another.

import { hash } from 'node:crypto';
import { DigestMap } from '../model/digest-map.ts';
import type { Paired, Recognition, Records } from '../model/identity.ts';
import { inferKey, KEY_SAMPLE, keyGrade } from '../model/identity.ts';
import { asText, flatEntries, type JsonObject, objectFrom, stringifyJson } from '../model/json.ts';
import { ignoring } from '../model/names.ts';
import { fieldAt } from '../model/path.ts';
import { ownSpelling, withSpelling } from '../output/header.ts';
import { type Spelling, spellingFor } from './spellings.ts';

const NONE = -1;

/** The earlier rows that have each digest, in their order. Each is a ring of which the map holds the last. */
class RowIndex {
  readonly #last = new DigestMap();
  readonly #next: number[] = [];

  add(digest: string | undefined, row: number): void {
    const last = digest === undefined ? NONE : this.#last.set(digest, row + 1) - 1;
    this.#next[row] = last === NONE ? row : (this.#next[last] as number);
    if (last !== NONE) this.#next[last] = row;
  }

  has(digest: string | undefined): boolean {
    return digest !== undefined && this.#last.get(digest) > 0;
  }

  /** The first that is not taken. Those before it are dropped. */
  first(digest: string | undefined, isTaken: (row: number) => boolean): number {
    const last = digest === undefined ? NONE : this.#last.get(digest) - 1;
    while (last !== NONE) {
      const row = this.#next[last] as number;
      if (!isTaken(row)) return row;
      if (row === last) break;
      this.#next[last] = this.#next[row] as number;
    }
    return NONE;
  }
}

/** A row by all its cells, by all but those that count the rows, and by its key. */
interface Digests {
  whole: string;
  uncounted?: string;
  keyed?: string;
}

const digestOf = (cells: string[]): string => hash('md5', cells.join('\0'), 'binary');
const countIn = (cell: string | undefined): number => Number(/^\W?(\d{1,9})\W?$/.exec(cell ?? '')?.[1]);

const namesIn = (records: JsonObject[]): string[] => [
  ...new Set(records.flatMap((record) => flatEntries(record).flatMap(([name, value]) => (value === null ? [] : name)))),
];

async function sampleOf(records: Records): Promise<JsonObject[]> {
  const sample: JsonObject[] = [];
  for await (const record of records()) if (sample.push(record) === KEY_SAMPLE) break;
  return sample;
}

/** Whether cells count up or down by one. They may begin again on each page, and a pinned row may have none. */
function steps(cells: string[]): boolean {
  const numbers = cells.map(countIn).filter((number) => !Number.isNaN(number));
  const [first = 0, second = 0] = numbers;
  const follows = (number: number, at: number): boolean =>
    number === first || number - (numbers[at - 1] as number) === second - first;
  return numbers.length > Math.max(2, cells.length / 2) && Math.abs(second - first) === 1 && numbers.every(follows);
}

export class RowMatcher implements Paired {
  /** The columns that are compared. */
  readonly names: string[];
  /** The columns that may only count the rows. */
  readonly counters: string[];
  readonly pairs: number[] = [];
  /** Each earlier row's number in the first of those. */
  readonly numbers: number[] = [];
  key: string[] | undefined;
  /** How many earlier rows there are. Those of one group count once. */
  size = 0;
  readonly #how: Recognition;
  readonly #spelling: (name: string) => string;
  /** For each column, what the earlier rows call it. */
  readonly #theirNames: string[];
  readonly #spellings: Spelling[];
  readonly #indexes = { whole: new RowIndex(), uncounted: new RowIndex(), keyed: new RowIndex() };
  /** For each earlier row, the first of its group. */
  readonly #leaders: number[] = [];
  readonly #taken: boolean[] = [];
  readonly #waiting: [row: number, digests: Digests][] = [];
  /** For each counter, the highest number that a row can have moved to. */
  readonly #highest = new Map<number, number>();
  #keyColumns: number[] = [];
  #needsDrift = false;

  private constructor(earlier: JsonObject[], now: JsonObject[], how: Recognition) {
    const own = namesIn(now);
    const found = namesIn(earlier);
    const isIgnored = ignoring(how.ignore ?? []);
    this.#how = how;
    this.#spelling = ownSpelling(how.isTable ? found : [], own);
    const theirs = found.map(this.#spelling);
    const all = how.isPartial ? own.filter((name) => theirs.includes(name)) : [...new Set([...own, ...theirs])];
    this.names = how.names ?? all.filter((name) => !isIgnored(name) || how.key?.includes(name));
    this.#theirNames = this.names.map((name) => found[theirs.indexOf(name)] ?? name);
    const column = (records: JsonObject[], name: string): string[] =>
      records.map((record) => asText(fieldAt(record, name) ?? ''));
    this.#spellings = this.names.map((name, at) =>
      how.isTable ? spellingFor(column(earlier, this.#theirNames[at] as string), column(now, name)) : (cell) => cell,
    );
    this.counters = this.names.filter((name) => !how.key?.includes(name) && steps(column(now, name)));
    for (const name of this.counters) {
      const [first = 0, second = 0] = column(now, name)
        .map(countIn)
        .filter((number) => number >= 0);
      this.#highest.set(this.names.indexOf(name), first <= 1 && second > first ? Infinity : 0);
    }
    this.#chooseKey(
      earlier.map((record) => this.#cellsOf(record, this.#theirNames)),
      now.map((record) => this.#cellsOf(record)),
    );
  }

  /** `now` are some of this run's first records. `onEarlier` gets each earlier one, with the number of its group. */
  static async of(
    earlier: Records,
    now: JsonObject[],
    how: Recognition,
    onEarlier?: (record: JsonObject, row: number, matcher: RowMatcher) => void,
  ): Promise<RowMatcher> {
    const matcher = new RowMatcher(await sampleOf(earlier), now, how);
    const counter = matcher.names.indexOf(matcher.counters[0] as string);
    let last: { whole: string; record: JsonObject } | undefined;
    for await (const record of matcher.names.length > 0 ? earlier() : []) {
      const cells = matcher.#cellsOf(record, matcher.#theirNames);
      for (const [at, highest] of matcher.#highest)
        matcher.#highest.set(at, Math.max(highest, countIn(cells[at]) || 0));
      if (counter >= 0) matcher.numbers.push(countIn(cells[counter]));
      const digests = matcher.#digestsOf(cells);
      // The rows of one record's own page share all that its list's row says.
      const follows =
        how.hasGroups && last?.whole === digests.whole && stringifyJson(last.record) !== stringifyJson(record);
      const respelt = matcher.respelt(record);
      const isOpen = how.mayReplace?.(respelt) ?? true;
      matcher.#addEarlier(isOpen && !follows ? digests : undefined, follows === true);
      onEarlier?.(respelt, matcher.#leaders.at(-1) as number, matcher);
      last = { whole: digests.whole, record };
    }
    return matcher;
  }

  /** An earlier record with its names as this run spells them. */
  respelt(record: JsonObject): JsonObject {
    return this.#how.isTable ? withSpelling(record, this.#spelling) : record;
  }

  /** A cell in the one spelling in which its column is compared. */
  spelt(name: string, cell: string): string {
    return (this.#spellings[this.names.indexOf(name)] ?? spellingFor([cell], []))(cell);
  }

  /** Whether an earlier row is equal to this one. */
  hasEqual(record: JsonObject): boolean {
    return this.#indexes.whole.has(this.#digestsOf(this.#cellsOf(record)).whole);
  }

  /** Whether an earlier row is, or may be, this one. */
  mayHave(record: JsonObject): boolean {
    return this.#mayHave(this.#digestsOf(this.#cellsOf(record)));
  }

  /** Takes the run's next row. Gives false if what it is will be known only once all have been met. */
  meet(record: JsonObject): boolean {
    const digests = this.#digestsOf(this.#cellsOf(record));
    const row = this.pairs.push(NONE) - 1;
    if (this.#pair(row, 'whole', digests) || !this.#mayHave(digests)) return true;
    this.#waiting.push([row, digests]);
    return false;
  }

  /** Pairs the rows that have moved, and then those that have been edited. */
  settle(): void {
    const left = this.#waiting.splice(0).filter(([row, digests]) => !this.#pair(row, 'uncounted', digests));
    if (this.#needsDrift && left.length < this.pairs.length / 2) return;
    for (const [row, digests] of left) this.#pair(row, 'keyed', digests);
  }

  isPaired(row: number): boolean {
    return this.#taken[this.#leaders[row] ?? NONE] === true;
  }

  #mayHave({ whole, uncounted, keyed }: Digests): boolean {
    const indexes = this.#indexes;
    return indexes.whole.has(whole) || indexes.uncounted.has(uncounted) || indexes.keyed.has(keyed);
  }

  #pair(row: number, by: keyof Digests, digests: Digests): boolean {
    const earlier = this.#indexes[by].first(digests[by], (one) => this.#taken[one] === true);
    if (earlier === NONE) return false;
    this.pairs[row] = earlier;
    this.#taken[earlier] = true;
    return true;
  }

  /** A row with no digests is paired only through the first of its group. */
  #addEarlier(digests: Digests | undefined, follows: boolean): void {
    const row = this.#taken.push(false) - 1;
    this.#leaders.push(follows ? (this.#leaders.at(-1) as number) : row);
    this.size += Number(!follows);
    this.#indexes.whole.add(digests?.whole, row);
    if (this.counters.length > 0) this.#indexes.uncounted.add(digests?.uncounted, row);
    if (this.key) this.#indexes.keyed.add(digests?.keyed, row);
  }

  #cellsOf(record: JsonObject, names = this.names): string[] {
    return names.map((name, at) => (this.#spellings[at] as Spelling)(asText(fieldAt(record, name) ?? '')));
  }

  #digestsOf(cells: string[]): Digests {
    const digests: Digests = { whole: digestOf(cells) };
    // A number above all earlier ones is a new id, unless the numbers count from the top.
    const isPlace = ([at, highest]: [number, number]): boolean => !(countIn(cells[at]) > highest);
    if (this.#highest.size > 0 && this.#highest.size < cells.length && [...this.#highest].some(isPlace))
      digests.uncounted = digestOf(cells.filter((_, at) => !this.#highest.has(at)));
    const key = this.#keyColumns.map((at) => cells[at] as string);
    if (this.key && !key.slice(0, this.key.length).includes('')) digests.keyed = digestOf(key);
    return digests;
  }

  /** An inferred key is a guess. With another date it names another record, as a second inspection of one restaurant is. */
  #chooseKey(earlier: string[][], now: string[][]): void {
    const { key: given, date = '', isArchive, within = [] } = this.#how;
    const isCompared = (name: string): boolean => this.names.includes(name);
    const isGiven = given?.every(isCompared);
    const found = isGiven ? given : this.#inferKey(earlier, now);
    if (!found || (isArchive && !isGiven && found.join() === date)) return;
    const grade = isGiven ? 'given' : keyGrade(found);
    const isDated = isCompared(date) && grade !== 'given' && (grade !== 'id' || isArchive === true);
    this.key = [...new Set([...within.filter(isCompared), ...found])];
    this.#keyColumns = [...this.key, ...(isDated ? [date] : [])].map((name) => this.names.indexOf(name));
    // With no date, an edit and a second record look alike. Only a list whose rows change as a rule has edits.
    this.#needsDrift = isArchive === true && !isDated && grade === 'other';
  }

  #inferKey(earlier: string[][], now: string[][]): string[] | undefined {
    const { likelyKey: hint, settled = [], isArchive } = this.#how;
    const numbering = this.counters.filter((name) => !this.#namesRows(this.names.indexOf(name), earlier, now));
    const recordsOf = (rows: string[][]): JsonObject[] =>
      [...new Map(rows.map((cells) => [cells.join('\0'), cells])).values()].map((cells) =>
        objectFrom(this.names.flatMap((name, at) => (numbering.includes(name) ? [] : [[name, cells[at] as string]]))),
      );
    if (settled.length > 0 && settled.every((name) => this.names.includes(name) && !numbering.includes(name)))
      return settled;
    // A few new records are told apart by almost anything.
    return inferKey(recordsOf(now.length > 0 ? now : earlier), { hint, others: isArchive ? recordsOf(earlier) : [] });
  }

  /** Whether rows that have one number in a counter mostly have the same other cells, as they do under an id. */
  #namesRows(column: number, earlier: string[][], now: string[][]): boolean {
    const byNumber = new Map(earlier.toReversed().map((cells) => [cells[column], cells]));
    const others = this.names.map((_, at) => at).filter((at) => at !== column);
    const pairs = now.flatMap((cells) =>
      byNumber.has(cells[column]) ? { cells, old: byNumber.get(cells[column]) as string[] } : [],
    );
    // Only a column that tells rows apart can show that they are the same.
    const telling = others.filter((at) => new Set(now.map((cells) => cells[at])).size > now.length / 2);
    const agrees = (at: number): boolean =>
      pairs.filter(({ cells, old }) => cells[at] === old[at]).length * 2 >= pairs.length;
    return (telling.length > 0 ? telling : others).some(agrees);
  }
}

/** Pairs all of a run's records. */
export async function pairRows(earlier: Records, now: Records, how: Recognition): Promise<RowMatcher> {
  const matcher = await RowMatcher.of(earlier, await sampleOf(now), how);
  for await (const record of now()) matcher.meet(record);
  matcher.settle();
  return matcher;
}
