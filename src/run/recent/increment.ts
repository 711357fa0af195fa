// A run for what is recent or new: `--since` and `--new-only`. It adds to the last run's records, and removes none.

import { Refiner } from '../../extract/shape/refine.ts';
import type { Shaped } from '../../extract/shape/shaper.ts';
import type { EarlyEnd, LaterPages } from '../../harvest/harvest.ts';
import { DigestMap } from '../../model/digest-map.ts';
import { UsageError } from '../../model/errors.ts';
import type { Doubt, Evidence, Rows } from '../../model/evidence.ts';
import { doubt, evidence, nextPage, STOPPED } from '../../model/evidence.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { fieldAt } from '../../model/path.ts';
import type { Row } from '../../model/row.ts';
import type { JobSettings, Recipe } from '../../recipe/schema.ts';
import type { History } from '../../state/history.ts';
import type { Engine } from '../engine.ts';
import { KnownRecords } from './known-records.ts';
import type { Placed } from './list-order.ts';
import { hasPassed, isUnordered, liesBelow } from './list-order.ts';
import { RecordDates } from './record-dates.ts';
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

export class Increment {
  readonly since: Since | undefined;
  readonly isNewOnly: boolean;
  readonly hasEarlier: boolean;
  /** A crawl's pages were chosen by their sitemap's dates, so its records need none. */
  hasSitemapDates = false;
  readonly #engine: Engine;
  readonly #history: History;
  readonly #written = new DigestMap();
  readonly #earlier: Record<Measure, Span[]> = { date: [], number: [] };
  /** For each measure, what the last run's records lie within. */
  readonly #range: Partial<Record<Measure, Span>> = {};
  #dates: RecordDates;
  #known: KnownRecords | undefined;
  /** What proved the order of a list that was left before its end. */
  #stoppedBy: Measure | undefined;
  #seen = 0;
  #undated = 0;

  private constructor({ since, newOnly = false }: JobSettings, hasEarlier: boolean, history: History, engine: Engine) {
    // What lies before the first run's date was never wanted, and so is not new.
    const asked = since ?? (hasEarlier ? history.store.note<string>('since') : undefined);
    this.since = asked === undefined ? undefined : parseSince(asked);
    [this.isNewOnly, this.hasEarlier, this.#history, this.#engine] = [newOnly, hasEarlier, history, engine];
    this.#dates = this.#newDates();
  }

  static async open(settings: JobSettings, history: History, engine: Engine): Promise<Increment> {
    if (settings.newOnly && !history.store.isLasting && !engine.delivery?.output && !engine.watcher)
      throw new UsageError(
        '--new-only needs to know the last run; add --state DIR, or name its file with -o and no --append.',
      );
    const increment = new Increment(settings, await history.hasEarlier(), history, engine);
    const { field, from } = increment.since ?? {};
    history.addition = {
      replaces: (record) => increment.replaces(record),
      since: from && (field ? `${field}=${from}` : from),
    };
    return increment;
  }

  /** The list had rows, whether or not any was wanted. */
  get hasSeenRows(): boolean {
    return this.#seen > 0 || this.#engine.report.pages !== null;
  }

  /** Whether a record of the last run has been written again by this one. */
  replaces(record: JsonObject): boolean {
    const known = this.#known;
    if (!known || (this.isNewOnly && !known.key)) return false;
    return this.#written.get(known.identityOf(record)) > 0;
  }

  noteWritten(records: JsonObject[]): void {
    for (const record of this.#known ? records : []) this.#written.set(this.#known?.identityOf(record) as string, 1);
  }

  /** Watches the pages of one query, and ends it once its order shows that the rest is old. */
  earlyEnd(recipe: Recipe): EarlyEnd {
    const [refiner, pages] = [new Refiner(recipe.records), { date: [], number: [] } as Record<Measure, Placed[][]>];
    const waiting: View[][] = [];
    let measures: Measure[] = this.isNewOnly && this.hasEarlier ? [...MEASURES] : this.since ? ['date'] : [];
    const viewsOf = (rows: Row[]): View[] => this.#viewsOf(refiner.refine(rows, recipe.page));
    return async (rows, later) => {
      if (measures.length === 0) return undefined;
      waiting.push(viewsOf(rows));
      if (!(await this.#learnFrom(waiting.at(-1) as View[], waiting.flat(), false))) return undefined;
      for (const views of waiting.splice(0))
        for (const measure of measures) pages[measure].push(views.map((view) => this.#place(view, measure)));
      measures = measures.filter((measure) => !isUnordered(pages[measure]));
      const proved = measures.find((measure) => hasPassed(pages[measure], this.#earlier[measure]));
      if (!proved) return undefined;
      const placed = (some: Row[]): Placed[] => viewsOf(some).map((view) => this.#place(view, proved));
      if (!(await this.#holdsFurtherDown(recipe, pages[proved].at(-1) as Placed[], later, placed))) {
        measures = [];
        return undefined;
      }
      this.#stoppedBy = proved;
      const by = proved === 'date' ? this.#dates.field : this.#known?.key?.at(-1);
      return evidence(
        'recent',
        `the list runs from new to old by "${by}", and a whole page had nothing that was asked for`,
      );
    };
  }

  /**
   * A list in groups, each from new to old, looks ordered at its start. Of pages at doubling numbers, one then lies
   * nearer the top of its group than the one before. A last run that had the whole list has shown its groups already.
   */
  async #holdsFurtherDown(
    recipe: Recipe,
    last: Placed[],
    later: LaterPages,
    placed: (rows: Row[]) => Placed[],
  ): Promise<boolean> {
    if (recipe.ordered || (this.hasEarlier && !this.since)) return true;
    let above: Placed[] | undefined;
    for await (const rows of later) {
      if (!rows) return true;
      const page = placed(rows);
      if (!liesBelow(page, above ?? last)) return false;
      above = page;
    }
    if (above) this.#engine.recipe.amend({ ordered: true });
    // A list that ends so soon is read to its end.
    return above !== undefined;
  }

  /** The rows that are wanted. `isFinal`: no page of their own will add a date to them. */
  async *filter(rows: Rows, isFinal: boolean): Rows {
    const below: View[] = [];
    const ending = yield* this.#sift(rows, isFinal, (view) => {
      this.#seen++;
      const isKnown = this.isNewOnly && view.shaped.filter(({ record }) => !this.#known?.meet(record)).length === 0;
      if (isKnown || !this.#isRecent(view, true)) return false;
      // Below the last run's oldest record lies what it did not take. That is new only in a list with no order.
      return !(MEASURES.some((measure) => this.#isBelowKnown(view, measure)) && below.push(view));
    });
    const by = this.#stoppedBy;
    yield below.flatMap((view) => (by && this.#isBelowKnown(view, by) ? [] : view.row));
    return ending;
  }

  /** For rows that have their own pages merged in: those that are recent, if the list did not say. */
  filterByPage(rows: Rows): Rows {
    if (!this.since || this.#dates.field !== undefined) return rows;
    this.#dates = this.#newDates();
    return this.#sift(rows, true, (view) => this.#isRecent(view, true));
  }

  /** Whether any row of a crawl's page is dated as recent; undefined if none has a date, or no date is asked for. */
  areRecent(rows: Row[]): boolean | undefined {
    const [records, dates, from] = [
      this.#viewsOf(rows).flatMap(({ shaped }) => shaped.map(({ full }) => full)),
      this.#newDates(),
      this.since?.from,
    ];
    dates.note(records, rows[0]?.language, true);
    const found = records.flatMap((record) => dates.of(record) ?? []);
    return from === undefined || found.length === 0 ? undefined : found.some((date) => !isBefore(date, from));
  }

  /** Says in the report what the run is complete for. A list that has no rows at all is no list with nothing new. */
  conclude(): Evidence | Doubt {
    const [{ report, options }, { since }, { field }] = [this.#engine, this, this.#dates];
    if (since) report.scope.since = since.from;
    if (this.isNewOnly) report.scope.records = '(new)';
    report.expected = null;
    if (!this.hasSeenRows && this.hasEarlier && !options.acceptCount)
      return doubt(
        'history',
        'the list is empty, and the last run had records; if that is right, run once with --accept-count',
      );
    const kinds = [
      since &&
        (field === undefined ? `of pages changed since ${since.from}` : `whose "${field}" is ${since.from} or later`),
      this.isNewOnly && 'that no earlier run had',
    ];
    const undated = this.#undated > 0 ? `, and ${counted(this.#undated, 'record')} with no date` : '';
    return evidence('recent', `these are the records ${kinds.filter(Boolean).join(' and ')}${undated}`);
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
    return new RecordDates(field && this.#engine.shaping.columns.sourceOf(field));
  }

  #viewsOf(rows: Row[]): View[] {
    const shaper = this.#engine.shaping.trial({ keep: undefined });
    return rows.map((row) => ({ row, shaped: shaper.add([row], 0) }));
  }

  #noteDates(views: View[], isLast: boolean): void {
    const language = views[0]?.row.language ?? this.#engine.recipe.ofList?.language;
    this.#dates.note(
      views.flatMap(({ shaped }) => shaped.map(({ full }) => full)),
      language,
      isLast,
    );
  }

  /** Gives whether rows can be judged yet. `all` are those that wait for that. */
  async #learnFrom(latest: View[], all: View[], isLast: boolean): Promise<boolean> {
    // Only `--since` is worth reading further to find a date for.
    if (all.length > 0 || isLast) this.#noteDates(latest, isLast || !this.since);
    if (!this.#dates.isSettled) return false;
    if (this.#known || !this.hasEarlier || all.length === 0) return true;
    const { recipe, shaping, job } = this.#engine;
    const first = all.flatMap(({ shaped }) => shaped.map(({ record }) => record));
    const { field } = this.#dates;
    const within = job.settings?.perInput ? Object.keys(first[0] ?? {}).filter((name) => name.startsWith('_')) : [];
    const how = { ...recipe.tracking, within, date: field && shaping.columns.namesOf(field)[0] };
    this.#known = await KnownRecords.of(this.#history, first, how, (record, known) =>
      this.#noteEarlier({ record, full: shaping.columns.unpick(record), base: '' }, known),
    );
    return true;
  }

  #noteEarlier(shaped: Shaped, known: KnownRecords): void {
    for (const measure of MEASURES) {
      const [span, range] = [this.#spanOf(shaped, measure, known), this.#range[measure]];
      if (!span) continue;
      this.#earlier[measure].push(span);
      this.#range[measure] = {
        from: Math.min(span.from, range?.from ?? Infinity),
        to: Math.max(span.to, range?.to ?? -Infinity),
      };
    }
  }

  #checkDates(): void {
    const { field, fault, names } = this.#dates;
    if (!this.since || field !== undefined || (this.hasSitemapDates && !this.since.field)) return;
    const where = this.since.field ? `"${this.since.field}" holds no date` : 'The records have no date';
    const ways = `give one of ${names.slice(0, 20).join(', ')} its format with --type NAME=date:FORMAT, or add --details if their own pages have one`;
    throw fault ?? new UsageError(`${where} that --since can read; ${ways}.`);
  }

  #spanOf({ record, full }: Shaped, measure: Measure, known = this.#known): Span | undefined {
    if (measure === 'date') {
      const date = this.#dates.of(full);
      return date === undefined ? undefined : spanOf(date);
    }
    const [id] = /\d+(?=\D*$)/.exec(asText(fieldAt(record, known?.key?.at(-1) ?? '') ?? '')) ?? [];
    return id === undefined ? undefined : { from: Number(id), to: Number(id) * (1 + Number.EPSILON) + 0.5 };
  }

  /** A record with no date cannot be shown to be old, so it is kept. */
  #isRecent({ shaped }: View, counts: boolean): boolean {
    const [from, dates] = [this.since?.from, shaped.map(({ full }) => this.#dates.of(full))];
    if (from === undefined) return true;
    if (counts && this.#dates.field !== undefined && dates.includes(undefined)) this.#undated++;
    return dates.some((date) => date === undefined || !isBefore(date, from));
  }

  #isBelowKnown({ shaped: [first] }: View, measure: Measure): boolean {
    const span = this.isNewOnly && first ? this.#spanOf(first, measure) : undefined;
    return span !== undefined && span.to <= (this.#range[measure]?.from ?? -Infinity);
  }

  #place(view: View, measure: Measure): Placed {
    const span = view.shaped[0] && this.#spanOf(view.shaped[0], measure);
    const isKnown = view.shaped.every(({ record }) => this.#known?.has(record));
    // A known row with a later date than any of the last run's has been moved up. One that --keep drops is never known.
    const newest = this.#range[measure]?.to;
    const isLeftOut = newest !== undefined && !this.#engine.shaping.trial().mayPass(view.row.record);
    const isMet = (isKnown || isLeftOut) && (span?.from ?? -Infinity) < (newest ?? Infinity);
    const isPast = !this.#isRecent(view, false) || (this.isNewOnly && (isMet || this.#isBelowKnown(view, measure)));
    return { span, isKnown, isPast };
  }
}
