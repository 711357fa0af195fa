import { setMaxListeners } from 'node:events';
import { type Ending, ended, failed, stuck } from '../harvest/ending.ts';
import { Tally } from '../harvest/tally.ts';
import { type Context, Renderer } from '../learn/context.ts';
import type { Lesson } from '../learn/learn.ts';
import { DowserError, messageOf, RefusedError, UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { counted, type Log } from '../model/log.ts';
import { Secrets } from '../model/secrets.ts';
import { Gate } from '../politeness/gate.ts';
import type { Recipe } from '../recipe/schema.ts';
import { withoutTypedSecrets } from '../recipe/values.ts';
import { follow } from './follow.ts';
import type { RunOptions } from './options.ts';
import { blankReport, describeRecipe, type Report } from './report.ts';

/** A run ended without the whole list. The records that were yielded before it are good. */
export class IncompleteError extends DowserError {
  override name = 'IncompleteError';
  readonly report: Report;

  constructor(report: Report, cause: unknown) {
    super(report.reason, { cause });
    this.report = report;
  }
}

function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? '' : '.');
}

/**
 * A list's records, to be iterated once. Nothing happens until the iteration starts, and it ends quietly only if
 * the list is whole: otherwise it throws an IncompleteError after the last record that could be had.
 */
export class Run implements AsyncIterable<JsonObject> {
  /** Final once the iteration has ended, however it ended. */
  readonly report: Report = blankReport();
  /** Known from the first record on. It holds no secret. */
  recipe: Recipe | undefined;
  readonly #url: string;
  readonly #options: RunOptions;
  readonly #prepare: (context: Context) => Promise<Lesson>;
  readonly #secrets: Secrets;
  #hasStarted = false;

  constructor(
    url: string,
    options: RunOptions,
    prepare: (context: Context) => Promise<Lesson>,
    secrets = new Secrets(),
  ) {
    this.#url = url;
    this.#options = options;
    this.#prepare = prepare;
    this.#secrets = secrets;
    for (const value of Object.values(options.headers ?? {})) secrets.add(value);
    Object.assign(this.report, {
      url: secrets.mask(url),
      ignoredRobots: options.ignoreRobots ?? [],
      allowPrivate: options.allowPrivate ?? false,
    });
  }

  async toArray(): Promise<JsonObject[]> {
    const records: JsonObject[] = [];
    for await (const record of this) records.push(record);
    return records;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<JsonObject, void> {
    if (this.#hasStarted) throw new UsageError('A run can be iterated only once; start another.');
    this.#hasStarted = true;
    const began = performance.now();
    const finished = new AbortController();
    const context = this.#contextFor(
      AbortSignal.any([finished.signal, ...(this.#options.signal ? [this.#options.signal] : [])]),
    );
    // What is waiting on the browser ends only when the browser does.
    context.gate.signal.addEventListener('abort', () => void context.renderer.close());
    let ending = stuck('the reader stopped before the end of the list');
    let cause: unknown;
    try {
      ending = yield* this.#records(context);
    } catch (error) {
      cause = error;
      ending = failed(
        error instanceof DowserError
          ? error
          : new DowserError(`Dowser met an unexpected fault (${messageOf(error).split('\n')[0]}); please report it.`),
      );
    } finally {
      if (this.#options.signal?.aborted && !ending.isEnd) ending = stuck('the run was interrupted');
      finished.abort();
      await Promise.all([context.renderer.close(), context.gate.close()]);
      this.#conclude(ending, context, performance.now() - began);
    }
    if (ending.error instanceof UsageError) throw ending.error;
    if (!ending.isEnd) throw new IncompleteError(this.report, cause ?? ending.error);
  }

  #contextFor(signal: AbortSignal): Context {
    setMaxListeners(0, signal);
    const say = (level: keyof Log) => (message: string) => this.#options.log?.[level](this.#secrets.mask(message));
    const log = { debug: say('debug'), info: say('info'), warn: say('warn') };
    const gate = new Gate(new URL(this.#url), this.#options, log, signal);
    return {
      gate,
      secrets: this.#secrets,
      renderer: new Renderer(gate, this.#options),
      ownHeaders: Object.keys(this.#options.headers ?? {}),
      steps: [],
      declinesConsent: false,
    };
  }

  async *#records(context: Context): AsyncGenerator<JsonObject, Ending> {
    const { report } = this;
    const { limit = Infinity, onProgress } = this.#options;
    const { plan, statedTotal, rival } = await this.#prepare(context);
    if (!plan) return ended('the page says that its list is empty');
    const needsHeaders = plan.recipe.needsHeaders ?? (context.ownHeaders.length > 0 ? context.ownHeaders : undefined);
    const before = {
      steps: context.steps.length > 0 ? context.steps : undefined,
      declineConsent: context.declinesConsent || undefined,
    };
    this.recipe ??= withoutTypedSecrets({ ...plan.recipe, ...before, needsHeaders }, this.#secrets.typed);
    Object.assign(report, describeRecipe(plan.recipe, this.#secrets), { alternative: rival ?? null });
    context.gate.log.info(`Reading ${report.endpoint}: ${report.paging}`);
    if (rival)
      context.gate.log.warn(
        `The page has another list that is about as likely; to take it, add --want ${JSON.stringify(rival)}`,
      );
    const tally = new Tally(plan.recipe.key);
    const batches = follow(plan, context, tally, statedTotal);
    try {
      for (;;) {
        const { done, value } = await batches.next();
        report.expected = tally.expected ?? null;
        if (done) {
          if (plan.recipe.split) this.recipe = { ...this.recipe, split: plan.recipe.split };
          return value;
        }
        for (const record of value) {
          context.gate.signal.throwIfAborted();
          report.records++;
          yield record;
          if (report.records < limit) continue;
          report.limited = true;
          return ended(`stopped at the limit of ${counted(limit, 'record')}, as asked`);
        }
        const expected = Math.min(report.expected ?? Infinity, limit);
        onProgress?.({ records: report.records, expected: expected === Infinity ? null : expected });
      }
    } finally {
      await batches.return(stuck('stopped'));
    }
  }

  #conclude({ isEnd, reason, error }: Ending, { gate, renderer }: Context, milliseconds: number): void {
    const { report } = this;
    const isPartial = !isEnd && report.records > 0;
    const got =
      report.expected === null ? counted(report.records, 'record') : `${report.records} of ${report.expected} records`;
    report.status = isEnd ? 'complete' : isPartial ? 'partial' : error instanceof RefusedError ? 'refused' : 'failed';
    report.reason = this.#secrets.mask(sentence(isPartial ? `Got only ${got}: ${reason}` : reason));
    report.requests = gate.requests;
    report.pagesRendered = renderer.pagesRendered;
    report.seconds = Math.round(milliseconds / 100) / 10;
  }
}
