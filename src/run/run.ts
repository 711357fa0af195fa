import { setMaxListeners } from 'node:events';
import { type Batches, type Ending, ended, failed, stuck } from '../harvest/ending.ts';
import { asDowserError, DowserError, isRefusal, UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { counted, type Log } from '../model/log.ts';
import { Secrets } from '../model/secrets.ts';
import type { Earlier } from '../output/read-back.ts';
import { withoutPrivatePrints } from '../recipe/private.ts';
import type { AnyRecipe, CrawlRecipe, Recipe } from '../recipe/schema.ts';
import type { History, Tracking } from '../state/history.ts';
import type { Identity } from '../state/store.ts';
import { maskedLog } from './contexts.ts';
import type { FieldStats, FillRates } from './expectations.ts';
import { usualRates } from './last-run.ts';
import type { RunOptions } from './options.ts';
import { blankReport, queryPrintOf, type Report } from './report.ts';

export interface JobContext {
  run: Run;
  report: Report;
  secrets: Secrets;
  /** Masks secrets. */
  log: Log;
  /** Aborted when the run is stopped, and when it has ended. */
  signal: AbortSignal;
}

/** Yields records a page at a time, says why it stopped, and cleans up after itself. */
export type Job = (context: JobContext) => Batches;

/** A run ended without the whole list. The records that were yielded before it are good. */
export class IncompleteError extends DowserError {
  override name = 'IncompleteError';
  readonly report: Report;

  constructor(report: Report, cause: unknown) {
    super(report.reason, { cause });
    this.report = report;
  }
}

const TIME_UP = new Error('The time limit was reached.');

function sentence(text: string): string {
  return text.replace(/^(?!https?:)./, (first) => first.toUpperCase()) + (/[.!?]$/.test(text) ? '' : '.');
}

/**
 * A list's records, to be iterated once. Nothing happens until the iteration starts, and it ends quietly only if
 * the list is whole: otherwise it throws an IncompleteError after the last record that could be had.
 */
export class Run implements AsyncIterable<JsonObject> {
  /** Final once the iteration has ended, however it ended. */
  readonly report: Report = blankReport();
  /** Known from the first record on. It holds no secret. */
  recipe: AnyRecipe | undefined;
  /** @internal The recipe was learned or healed by this run. */
  isRecipeNew = false;
  /** @internal Set by `deliver`, which then closes the memory itself, once the files are safe. */
  delivery: { output: Earlier | undefined; tracksChanges: boolean } | undefined;
  /** @internal */
  memory: History | undefined;
  /** @internal The job that a recipe would be, with this run's inputs. */
  identify: ((recipe: AnyRecipe) => Identity) | undefined;
  /** @internal For a limited run: how many records or pages it was asked to stop at. */
  limit: number | undefined;
  /** @internal It is limited only by a crawl's depth, which is the same on every run of its job. */
  isCutByDepth = false;
  /** @internal What is wrong with the records so far, for a run that its limit stops before they are judged. */
  shortfallSoFar: (() => string | undefined) | undefined;
  readonly #options: RunOptions;
  readonly #job: Job;
  readonly #secrets: Secrets;
  #hasStarted = false;
  #usualRates: Promise<FillRates | undefined> | undefined;

  constructor(url: string | null, options: RunOptions, job: Job, secrets = new Secrets()) {
    this.#options = options;
    this.#job = job;
    this.#secrets = secrets;
    for (const [name, value] of Object.entries(options.headers ?? {})) secrets.addHeader(name, value);
    Object.assign(this.report, {
      url: url && secrets.mask(url),
      ignoredRobots: options.ignoreRobots ?? [],
      allowPrivate: options.allowPrivate ?? false,
    });
  }

  /** @internal */
  get tracking(): Tracking {
    const { key = this.recipe?.changes?.key, ignore = this.recipe?.changes?.ignore } = this.#options;
    return { key, ignore };
  }

  /** @internal */
  get likelyKey(): string | undefined {
    return this.recipe && 'source' in this.recipe ? this.recipe.key : '_url';
  }

  /** @internal How often each field is usually filled. */
  usualRates(isVariant?: boolean): Promise<FillRates | undefined> {
    this.#usualRates ??= usualRates(this, isVariant);
    return this.#usualRates;
  }

  /** @internal The recipe that an earlier run of this job learned or healed. */
  storedRecipe<T extends AnyRecipe>(): T | undefined {
    return this.memory?.store.note<T>('run recipe') ?? this.memory?.store.note<T>('recipe');
  }

  /** @internal Takes a recipe that was learned or healed. It outlasts the run only if that turns out complete. */
  adopt(recipe: AnyRecipe): void {
    const { key, ignore } = this.tracking;
    this.recipe = withoutPrivatePrints(
      !this.recipe && (key || ignore) ? { ...recipe, changes: { key, ignore } } : recipe,
    );
    this.isRecipeNew = true;
    this.memory?.store.setNote('run recipe', this.recipe);
  }

  /** @internal The run has done something that its recipe would not repeat. */
  disown(): void {
    this.recipe = undefined;
    this.memory?.store.setNote('run recipe', undefined);
  }

  /** @internal Adds what the run has found out to its recipe. */
  amend(settings: Partial<Recipe> | Partial<CrawlRecipe>): void {
    if (this.recipe) this.adopt({ ...this.recipe, ...settings } as AnyRecipe);
  }

  /** @internal Brings the recipe up to date with a run that is complete. `census` is undefined for other inputs than its own. */
  noteComplete(stats: FieldStats | undefined, acceptsCount: boolean): void {
    const { recipe, memory } = this;
    if (!recipe) return;
    const [found, fields] = [stats?.expectations(), stats?.fingerprint()];
    const isFirst = !recipe.expect && !recipe.fingerprint && !this.identify;
    const hasFallen = acceptsCount && stats && stats.count < (recipe.expect?.atLeast ?? 0);
    const accepted = {
      ...(hasFallen && { atLeast: found?.atLeast }),
      ...(acceptsCount && found && recipe.expect?.filled && { filled: found.filled }),
    };
    const expect = isFirst ? found : recipe.expect && { ...recipe.expect, ...accepted };
    const fingerprint =
      (this.isRecipeNew || isFirst) && fields && 'source' in recipe
        ? { query: queryPrintOf(recipe), fields }
        : undefined;
    this.recipe = withoutPrivatePrints({ ...recipe, ...(expect && { expect }), ...(fingerprint && { fingerprint }) });
    if (!this.isRecipeNew && !this.storedRecipe()) return;
    memory?.store.setNote('recipe', this.recipe);
    if (this.identify) memory?.store.answerTo(this.identify(this.recipe));
  }

  async toArray(): Promise<JsonObject[]> {
    const records: JsonObject[] = [];
    for await (const record of this) records.push(record);
    return records;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<JsonObject, void> {
    for await (const batch of this.batches(1)) yield batch[0] as JsonObject;
  }

  /** @internal The records, at most so many at a time. */
  async *batches(most = Infinity): AsyncGenerator<JsonObject[], void> {
    if (this.#hasStarted) throw new UsageError('A run can be iterated only once; start another.');
    this.#hasStarted = true;
    const began = performance.now();
    const finished = new AbortController();
    const { maxTime, signal: interruption } = this.#options;
    const timer = maxTime === undefined ? undefined : setTimeout(() => finished.abort(TIME_UP), maxTime * 1000);
    const signal = AbortSignal.any([finished.signal, ...(interruption ? [interruption] : [])]);
    setMaxListeners(0, signal);
    let ending = stuck('the reader stopped before the end of the list');
    let cause: unknown;
    try {
      ending = yield* this.#records(most, signal, () => finished.abort());
    } catch (error) {
      cause = error;
      ending = failed(asDowserError(error));
    } finally {
      clearTimeout(timer);
      const next = this.memory?.store.isLasting
        ? 'the same command goes on from here'
        : 'with --state, the next run would go on from here';
      if (signal.reason === TIME_UP && !ending.isEnd)
        ending = { ...stuck(`the time limit was reached; ${next}`), isPartial: true };
      else if (interruption?.aborted && !ending.isEnd) ending = stuck('the run was interrupted');
      this.#conclude(ending, performance.now() - began);
      if (!this.delivery) this.memory?.close(this.report, this.isCutByDepth);
    }
    if (ending.error instanceof UsageError && this.report.records === 0) throw ending.error;
    if (!ending.isEnd) throw new IncompleteError(this.report, cause ?? ending.error);
  }

  async *#records(most: number, signal: AbortSignal, finish: () => void): Batches {
    const { report } = this;
    const { limit = Infinity, onProgress } = this.#options;
    const log = maskedLog(this.#options.log, this.#secrets);
    const batches = this.#job({ run: this, report, secrets: this.#secrets, log, signal });
    try {
      for (;;) {
        const { done, value } = await batches.next();
        if (done) return value;
        for (let from = 0; from < value.length; from += most) {
          // What is in hand when a delivery is stopped is still written.
          if (!this.delivery) this.#options.signal?.throwIfAborted();
          const batch = value.slice(from, from + Math.min(most, limit - report.records));
          report.records += batch.length;
          yield batch;
          if (report.records < limit) continue;
          report.limited = true;
          [this.limit, this.isCutByDepth] = [limit, false];
          const shortfall = this.shortfallSoFar?.();
          if (shortfall) return stuck(shortfall);
          return ended(`stopped at the limit of ${counted(limit, 'record')}, as asked`);
        }
        const expected = Math.min(report.expected ?? Infinity, limit);
        onProgress?.({ records: report.records, expected: expected === Infinity ? null : expected });
      }
    } finally {
      finish();
      await batches.return(stuck('stopped'));
    }
  }

  #conclude({ isEnd, reason: cause, error, isPartial: isCounted }: Ending, milliseconds: number): void {
    const { report } = this;
    const isPartial = !isEnd && (report.records > 0 || isCounted);
    const reason =
      !isEnd && report.notHealed ? `${sentence(cause)} The recipe could not be healed: ${report.notHealed}` : cause;
    const got =
      report.expected === null ? counted(report.records, 'record') : `${report.records} of ${report.expected} records`;
    report.status = isEnd ? 'complete' : isPartial ? 'partial' : isRefusal(error) ? 'refused' : 'failed';
    report.reason = this.#secrets.mask(
      sentence(
        isPartial
          ? `Got ${got}, but ${/^[A-Z][a-z ]/.test(reason) ? reason.charAt(0).toLowerCase() + reason.slice(1) : reason}`
          : reason,
      ),
    );
    // Learning may have shown that the address holds a key.
    report.url &&= this.#secrets.mask(report.url);
    report.seconds = Math.round(milliseconds / 100) / 10;
  }
}
