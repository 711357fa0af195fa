// A run for what is recent or new: `--since` and `--new-only`. It adds to the last run's records, and removes none.

import { Refiner } from '../../extract/shape/refine.ts';
import type { Shaped } from '../../extract/shape/shaper.ts';
import { selectorOf } from '../../extract/spec.ts';
import type { EarlyEnd, RestOfList } from '../../harvest/page.ts';
import { UsageError } from '../../model/errors.ts';
import type { Ending, Rows } from '../../model/evidence.ts';
import { doubt, evidence, nextPage, STOPPED } from '../../model/evidence.ts';
import type { Recognition } from '../../model/identity.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { fieldAt } from '../../model/path.ts';
import type { Row } from '../../model/row.ts';
import type { JobSettings, Recipe } from '../../recipe/schema.ts';
import type { History } from '../../state/history.ts';
import type { Facts } from '../report.ts';
import type { Batches, Stage } from '../stages/stage.ts';
import type { TableState } from '../stages/table-state.ts';
import { endAt, holdsToTheEnd } from './far-pages.ts';
import { Gaps } from './gaps.ts';
import { KnownRecords } from './known-records.ts';
import type { Placed } from './list-order.ts';
import { endsAsBefore, hasPassed, isUnordered } from './list-order.ts';
import { appearanceField, RecordDates } from './record-dates.ts';
import type { Since, Span } from './since.ts';
import { isBefore, parseSince, spanOf } from './since.ts';

/** A row as it would be written. With `--explode` it is several records. */
interface View {
  row: Row;
  shaped: Shaped[];
}

/** What a list may be ordered by. */
const MEASURES = ['date', 'number'] as const;
type Measure = (typeof MEASURES)[number];

const recordsIn = (views: View[]): JsonObject[] => views.flatMap(({ shaped }) => shaped.map(({ record }) => record));

export class Increment implements Stage {
  readonly facts: Facts = {};
  readonly since: Since | undefined;
  readonly isNewOnly: boolean;
  readonly hasEarlier: boolean;
  readonly gaps: Gaps;
  /** A crawl's pages were chosen by their sitemap's dates, so its records need none. */
  hasSitemapDates = false;
  /** The list's first records, wanted or not. */
  first: JsonObject[] = [];
  readonly #table: TableState;
  readonly #history: History;
  /** For each measure, where the last run's records lie. */
  readonly #earlier: Record<Measure, Span[]> = { date: [], number: [] };
  #dates: RecordDates;
  #known: KnownRecords | undefined;
  #seen = 0;
  #undated = 0;

  private constructor(
    { since, newOnly = false }: JobSettings,
    hasEarlier: boolean,
    history: History,
    table: TableState,
  ) {
    // What lies before the first run's date was never wanted, and so is not new.
    const asked = since ?? (hasEarlier ? history.store.note<string>('since') : undefined);
    this.since = asked === undefined ? undefined : parseSince(asked);
    this.isNewOnly = newOnly;
    this.hasEarlier = hasEarlier;
    this.#history = history;
    this.#table = table;
    this.#dates = this.#newDates();
    this.gaps = new Gaps(table);
  }

  static async open(settings: JobSettings, table: TableState): Promise<Increment> {
    const history = table.history as History;
    if (settings.newOnly && !history.store.isLasting && !table.output && !table.runtime.watcher)
      throw new UsageError(
        '--new-only needs to know the last run; add --state DIR, or name its file with -o and no --append.',
      );
    return new Increment(settings, await history.hasEarlier(), history, table);
  }

  /** The list had rows, whether or not any was wanted. */
  get hasSeenRows(): boolean {
    return this.#seen > 0 || this.#table.facts.pages !== undefined;
  }

  /** How the earlier records that this run has written again are known. */
  get addition(): Recognition {
    return this.#known?.addition(this.isNewOnly) ?? { ...this.#table.recognition, isArchive: true, isPartial: true };
  }

  /** To be called once the records have ended. */
  addToHistory(): Promise<void> {
    const { field, from } = this.since ?? {};
    return this.#history.extend(this.addition, from && (field ? `${field}=${from}` : from));
  }

  /** Watches the pages of one query, and ends it once the rest is proved to have nothing that is wanted. */
  earlyEnd(recipe: Recipe): EarlyEnd {
    const refiner = new Refiner(recipe.records);
    const pages = { date: [], number: [] } as Record<Measure, Placed[][]>;
    const waiting = [] as View[][];
    const lengths = new Set<number>();
    let measures: Measure[] = this.isNewOnly && this.hasEarlier ? [...MEASURES] : this.since ? ['date'] : [];
    const viewsOf = (rows: Row[]): View[] => this.#viewsOf(refiner.refine(rows, recipe.page));
    /** A record may be put far down, under an old date. The list is then longer than the known and the new ones. */
    const addsUp = async (known: KnownRecords, measure: Measure, rest: RestOfList): Promise<boolean> => {
      const rows = pages[measure].flat();
      const length = known.size + rows.filter(({ isKnown }) => !isKnown).length;
      const isTried = lengths.has(length) || (this.since !== undefined && rest.total === undefined);
      const end = !known.awaitsGaps && !isTried && lengths.add(length) ? await endAt(rest, length) : undefined;
      const placed = end && viewsOf(end).map((view) => this.#place(view, measure));
      return placed !== undefined && endsAsBefore(placed, rows, this.#earlier[measure]);
    };
    return async (rows, rest) => {
      if (measures.length === 0) return undefined;
      waiting.push(viewsOf(rows));
      if (!(await this.#learnFrom(waiting.at(-1) as View[], waiting.flat(), false))) return undefined;
      for (const views of waiting.splice(0))
        for (const measure of measures) pages[measure].push(views.map((view) => this.#place(view, measure)));
      measures = measures.filter((measure) => !isUnordered(pages[measure]));
      const measure = measures.find((one) => hasPassed(pages[one], this.#earlier[one]));
      const [last = [], { field }] = [measure && pages[measure].at(-1), this.#dates];
      const isOld = measure === 'date' && last.every((row) => row.isOld);
      if (isOld && (await this.#isOrdered(recipe, last, rest, viewsOf)))
        return evidence(
          'recent',
          `the list runs from new to old by "${field}", and a whole page was older than asked for`,
        );
      if (isOld) measures = [];
      return measure && this.isNewOnly && this.#known && (await addsUp(this.#known, measure, rest))
        ? evidence('recent', 'the list runs from new to old, and the known and the new records add up to its length')
        : undefined;
    };
  }

  /** The recipe keeps the field that far pages have shown the list to be ordered by. */
  async #isOrdered(
    recipe: Recipe,
    last: Placed[],
    rest: RestOfList,
    viewsOf: (rows: Row[]) => View[],
  ): Promise<boolean> {
    const { field } = this.#dates;
    if (recipe.ordered === field) return true;
    const holds = await holdsToTheEnd(rest, last, (rows) => viewsOf(rows).map((view) => this.#place(view, 'date')));
    if (holds) this.#table.recipe.amend({ ordered: field });
    return holds;
  }

  /** The rows that are wanted. `isFinal`: no page of their own will add a date to them. */
  async *filter(rows: Rows, isFinal: boolean): Rows {
    const unsure: [View, () => boolean][] = [];
    const ending = yield* this.#sift(rows, isFinal, (view) => {
      this.#seen++;
      const isWanted = this.isNewOnly ? this.#known?.meet(recordsIn([view])) : undefined;
      if (typeof isWanted === 'function') unsure.push([view, isWanted]);
      return (isWanted ?? true) === true && this.#isRecent(view, true);
    });
    this.#known?.settle();
    yield unsure.flatMap(([view, isWanted]) => (isWanted() && this.#isRecent(view, true) ? view.row : []));
    return ending;
  }

  /** For rows that have their own pages merged in: those that are recent, if the list did not say. */
  filterByPage(rows: Rows): Rows {
    if (!this.since || this.#dates.field !== undefined) return rows;
    this.#dates = this.#newDates();
    return this.#sift(rows, true, (view) => this.#isRecent(view, true));
  }

  /** Final records, less the known ones that were read again for a page or a file that has still not come. */
  pass(batches: Batches): Batches {
    return this.isNewOnly && this.#known ? this.#known.withNews(batches) : batches;
  }

  /** Whether any row of a crawl's page is dated as recent; undefined if none has a date, or no date is asked for. */
  areRecent(rows: Row[]): boolean | undefined {
    const { since } = this;
    const dates = this.#newDates();
    const records = this.#viewsOf(rows).flatMap(({ shaped }) => shaped.map(({ full }) => full));
    dates.note(records, rows[0]?.language, true);
    const found = records.flatMap((record) => dates.of(record) ?? []);
    return !since || found.length === 0 ? undefined : found.some((date) => !isBefore(date, since));
  }

  /** Says in the report what the run is complete for. A list that has no rows at all is no list with nothing new. */
  endings(): Ending[] {
    const { since } = this;
    const { field } = this.#dates;
    this.facts.scope = { ...(since && { since: since.from }), ...(this.isNewOnly && { records: '(new)' }) };
    this.facts.expected = null;
    if (!this.hasSeenRows && this.hasEarlier && !this.#table.options.acceptCount)
      return [
        doubt(
          'history',
          'the list is empty, and the last run had records; if that is right, run once with --accept-count',
        ),
      ];
    const kinds = [
      since &&
        (field === undefined ? `of pages changed since ${since.from}` : `whose "${field}" is ${since.from} or later`),
      this.isNewOnly && 'that no earlier run had',
    ];
    const undated = this.#undated > 0 ? `, and ${counted(this.#undated, 'record')} with no date` : '';
    return [evidence('recent', `these are the records ${kinds.filter(Boolean).join(' and ')}${undated}`)];
  }

  /** Rows wait until they have shown which field is their date. */
  async *#sift(rows: Rows, needsDates: boolean, isWanted: (view: View) => boolean): Rows {
    const waiting: View[] = [];
    try {
      for (;;) {
        const { done, value } = await nextPage(rows);
        const views = done ? [] : this.#viewsOf(value);
        for (const view of views) waiting.push(view);
        const ready = (await this.#learnFrom(views, waiting, done === true)) ? waiting.splice(0) : [];
        if (ready.length > 0 && needsDates) this.#checkDates();
        yield ready.filter(isWanted).map(({ row }) => row);
        if (done) return value;
      }
    } finally {
      await rows.return(STOPPED);
    }
  }

  #newDates(): RecordDates {
    const field = this.since?.field;
    return new RecordDates(field && this.#table.shaping.columns.sourceOf(field));
  }

  #viewsOf(rows: Row[]): View[] {
    const shaper = this.#table.shaping.trial({ keep: undefined });
    return rows.map((row) => ({ row, shaped: shaper.add([row], 0) }));
  }

  /** Gives whether rows can be judged yet. `all` are those that wait for that. */
  async #learnFrom(latest: View[], all: View[], isLast: boolean): Promise<boolean> {
    const { recipe, shaping, job, recognition } = this.#table;
    const fullOf = (views: View[]): JsonObject[] => views.flatMap(({ shaped }) => shaped.map(({ full }) => full));
    // Only `--since` is worth reading further to find a date for.
    if (all.length > 0 || isLast)
      this.#dates.note(fullOf(latest), latest[0]?.row.language ?? recipe.ofList?.language, isLast || !this.since);
    if (!this.#dates.isSettled) return false;
    if (this.#known || !this.hasEarlier || all.length === 0) return true;
    this.first = recordsIn(all);
    const date = appearanceField(
      fullOf(all),
      all.map(({ row }) => row.record),
    );
    const how: Recognition = {
      ...recognition,
      date: date && shaping.columns.namesOf(date)[0],
      within: job.settings?.perInput ? Object.keys(this.first[0] ?? {}).filter((name) => name.startsWith('_')) : [],
      hasGroups: selectorOf(recipe.ofList?.details?.records ?? {}) !== undefined,
    };
    this.#known = await KnownRecords.of(this.#history, this.first, how, this.gaps, (record, key) => {
      for (const measure of MEASURES) {
        const span = this.#spanOf({ record, full: shaping.columns.unpick(record), base: '' }, measure, key);
        if (span) this.#earlier[measure].push(span);
      }
    });
    return true;
  }

  #checkDates(): void {
    const { field, fault, names } = this.#dates;
    if (!this.since || field !== undefined || (this.hasSitemapDates && !this.since.field)) return;
    const where = this.since.field ? `"${this.since.field}" holds no date` : 'The records have no date';
    const ways = `give one of ${names.slice(0, 20).join(', ')} its format with --type NAME=date:FORMAT, or add --details if their own pages have one`;
    throw fault ?? new UsageError(`${where} that --since can read; ${ways}.`);
  }

  #spanOf({ record, full }: Shaped, measure: Measure, key = this.#known?.key): Span | undefined {
    if (measure === 'date') {
      const date = this.#dates.of(full);
      return date === undefined ? undefined : spanOf(date);
    }
    const [id] = /\d+(?=\D*$)/.exec(asText(fieldAt(record, key?.at(-1) ?? '') ?? '')) ?? [];
    return id === undefined ? undefined : { from: Number(id), to: Number(id) * (1 + Number.EPSILON) + 0.5 };
  }

  /** A record with no date cannot be shown to be old, so it is kept. */
  #isRecent({ shaped }: View, counts: boolean): boolean {
    const { since } = this;
    const dates = shaped.map(({ full }) => this.#dates.of(full));
    if (!since) return true;
    if (counts && this.#dates.field !== undefined && dates.includes(undefined)) this.#undated++;
    return dates.some((date) => date === undefined || !isBefore(date, since));
  }

  #place(view: View, measure: Measure): Placed {
    const span = view.shaped[0] && this.#spanOf(view.shaped[0], measure);
    const isKnown = view.shaped.every(({ record }) => this.#known?.mayHave(record));
    const isOld = !this.#isRecent(view, false);
    return { span, isKnown, isOld, isPast: isOld || (this.isNewOnly && isKnown) };
  }
}
