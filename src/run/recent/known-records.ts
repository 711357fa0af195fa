import type { Shaped } from '../../extract/shape/shaper.ts';
import { UsageError } from '../../model/errors.ts';
import type { Recognition } from '../../model/identity.ts';
import { asText, flatNames, type JsonObject, stringifyJson } from '../../model/json.ts';
import { fieldAt } from '../../model/path.ts';
import type { History } from '../../state/history.ts';
import { RowMatcher } from '../../state/matching.ts';
import type { Gaps } from './gaps.ts';

/** The last run's records, known by what a list's row says of them, before its own page has been read. */
export class KnownRecords {
  readonly #matcher: RowMatcher;
  readonly #how: Recognition;
  readonly #gaps: Gaps;
  /** For each earlier row that lacks a page or a file, how much it lacks. */
  readonly #lacking: Map<number, number>;
  /** The same for those that are read again, by what their list's row says. */
  readonly #retried = new Map<string, number>();

  private constructor(matcher: RowMatcher, how: Recognition, gaps: Gaps, lacking: Map<number, number>) {
    this.#matcher = matcher;
    this.#how = { ...how, names: matcher.names };
    this.#gaps = gaps;
    this.#lacking = lacking;
  }

  /** `first` are the list's first rows as they would be written. `onRecord` gets each of the last run's. */
  static async of(
    history: History,
    first: JsonObject[],
    given: Recognition,
    gaps: Gaps,
    onRecord: (record: JsonObject, key: string[] | undefined) => void,
  ): Promise<KnownRecords> {
    const how = { ...given, isArchive: true, isPartial: true };
    const lacking = new Map<number, number>();
    gaps.listed = [...new Set(first.flatMap(flatNames))];
    let last: number | undefined;
    const note = (record: JsonObject, row: number, matcher: RowMatcher): void => {
      const missing = gaps.in(record);
      if (missing > 0) lacking.set(row, (lacking.get(row) ?? 0) + missing);
      if (row !== last) onRecord(record, matcher.key);
      last = row;
    };
    const matcher = await RowMatcher.of(() => history.earlier(), first, { ...how, isTable: history.isTable }, note);
    if (matcher.names.length > 0) return new KnownRecords(matcher, how, gaps, lacking);
    const [theirs, ours] = [(await history.earlier().next()).value, first[0]].map((one) =>
      flatNames(one).slice(0, 3).join('", "'),
    );
    throw new UsageError(
      `The last run has the columns "${theirs}", and these records have "${ours}"; give the file its header back, or write to another.`,
    );
  }

  get key(): string[] | undefined {
    return this.#matcher.key;
  }

  /** How many of the list's rows they stand for. */
  get size(): number {
    return this.#matcher.size;
  }

  /** Some that lack a page or a file have not come in the list yet. */
  get awaitsGaps(): boolean {
    return [...this.#lacking.keys()].some((row) => !this.#matcher.isPaired(row));
  }

  mayHave(record: JsonObject): boolean {
    return this.#matcher.mayHave(record);
  }

  /** Whether a row's records are new, or lack something. A function says so once all rows have been met and settled. */
  meet(records: JsonObject[]): boolean | (() => boolean) {
    const { pairs } = this.#matcher;
    const from = pairs.length;
    const isSure = !records.map((record) => this.#matcher.meet(record)).includes(false);
    const isWanted = (record: JsonObject, at: number): boolean => {
      const earlier = pairs[from + at] as number;
      const missing = this.#lacking.get(earlier);
      if (missing) this.#retried.set(this.#printOf(record), missing);
      return earlier < 0 || missing !== undefined;
    };
    const decide = (): boolean => records.map(isWanted).includes(true);
    return isSure ? decide() : decide;
  }

  settle(): void {
    this.#matcher.settle();
  }

  /** A record that is read again is written only if it now lacks less. The rows of its page come together. */
  async *withNews(batches: AsyncIterable<Shaped[]> | Shaped[][]): AsyncGenerator<Shaped[]> {
    const held = new Map<string, Shaped[]>();
    for await (const batch of batches) {
      const fresh = batch.filter((one) => {
        const print = this.#retried.size > 0 ? this.#printOf(one.record) : '';
        return !(this.#retried.has(print) && held.set(print, [...(held.get(print) ?? []), one]));
      });
      if (fresh.length > 0) yield fresh;
    }
    for (const [print, group] of held) {
      const missing = group.reduce((sum, { record }) => sum + this.#gaps.in(record), 0);
      if (missing < (this.#retried.get(print) as number)) yield* group.map((one) => [one]);
    }
  }

  /** A new record is none of those that were known, but another run may have written it meanwhile. */
  addition(isNewOnly: boolean): Recognition {
    const mayReplace = (record: JsonObject): boolean =>
      (this.#retried.size > 0 && this.#retried.has(this.#printOf(record))) ||
      this.#gaps.in(record) > 0 ||
      !this.#matcher.hasEqual(record);
    return isNewOnly ? { ...this.#how, mayReplace } : this.#how;
  }

  #printOf(record: JsonObject): string {
    return stringifyJson(
      this.#matcher.names.map((name) => this.#matcher.spelt(name, asText(fieldAt(record, name) ?? ''))),
    );
  }
}
