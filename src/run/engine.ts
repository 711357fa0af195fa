// The engine takes every run, of any command, the same way: rows, stages, verdict, report.

import { setMaxListeners } from 'node:events';
import type { Context } from '../harvest/context.ts';
import { PageCache } from '../harvest/page-cache.ts';
import { asDowserError, DowserError } from '../model/errors.ts';
import type { Doubt, Ending, Rows } from '../model/evidence.ts';
import { doubt, doubtOf, evidence, nextPage, STOPPED } from '../model/evidence.ts';
import type { JsonObject } from '../model/json.ts';
import { counted } from '../model/log.ts';
import type { Secrets } from '../model/secrets.ts';
import { checkShape } from '../recipe/yaml.ts';
import type { History } from '../state/history.ts';
import type { AnswerCache } from './cache/answer-cache.ts';
import { nested } from './children/nesting.ts';
import { cacheOf, closeContext, maskedLog, openContext } from './contexts.ts';
import { Alert } from './delivery/alerts.ts';
import type { TableJob, Watcher } from './job.ts';
import type { RecipeOptions } from './options/options.ts';
import type { Report, Usage } from './report.ts';
import { blankReport, reportOf } from './report.ts';
import type { Batches, Stage } from './stages/stage.ts';
import { Table } from './table.ts';
import type { Posted, RunQueue } from './tasks/queue/run-queue.ts';
import { Scheduler } from './tasks/runner.ts';
import type { Assignment } from './tasks/task-source.ts';
import { mayResume } from './verdict.ts';

export interface Job extends TableJob {
  rows(table: Table): Rows;
}

export type Written = [table: Table, records: JsonObject[]];

const TIME_UP = new Error('The time limit was reached.');

export class Engine {
  /** Final once the records have ended. */
  readonly report: Report = blankReport();
  readonly table: Table;
  readonly secrets: Secrets;
  /** It was given a state, which a run with a cache leaves alone. */
  readonly hasState: boolean;
  /** What `deliver` looks for among the changes. */
  readonly alerts: Alert[];
  /** What went wrong, where the run is not complete. */
  cause: unknown;
  /** Set by `deliver`, which then closes the history itself, once the files are safe. */
  delivery: { tracksChanges: boolean; hasTables: boolean; savesRecipe: boolean } | undefined;
  watcher: Watcher | undefined;
  readonly #url: string | null;
  readonly #job: Job;
  readonly #options: RecipeOptions;
  readonly #finished = new AbortController();
  /** Aborted when the run is stopped, and when it has ended. */
  readonly #signal: AbortSignal;
  #endings: Ending[] = [];
  #usage: Usage = { requests: 0, pagesRendered: 0, seconds: 0 };
  #context: Context | undefined;
  #queue: RunQueue | undefined;

  constructor(url: string | null, job: Job, given: RecipeOptions, secrets: Secrets) {
    // What may be yesterday's answers must not become the baseline, nor take up or drop an unfinished run.
    const options = given.cache === undefined ? given : { ...given, state: undefined };
    this.hasState = given.state !== undefined;
    this.table = new Table(job, options);
    this.secrets = secrets;
    const tables = this.table.all.flatMap(({ name }) => name ?? []);
    this.alerts = [options.alert ?? job.given?.recipe.changes?.alert ?? []]
      .flat()
      .map((text) => new Alert(text, tables));
    this.#url = url;
    this.#job = job;
    this.#options = options;
    this.#signal = AbortSignal.any([this.#finished.signal, options.signal ?? []].flat());
    setMaxListeners(0, this.#signal);
    for (const [name, value] of Object.entries(options.headers ?? {})) secrets.addHeader(name, value);
    this.revise();
  }

  /** The records of each table, at most so many at a time. However it ends, the report then has the verdict. */
  async *records(most: number): AsyncGenerator<Written, void> {
    const began = performance.now();
    const { maxTime } = this.#options;
    const timer = maxTime === undefined ? undefined : setTimeout(() => this.#finished.abort(TIME_UP), maxTime * 1000);
    let endings: Ending[] = [STOPPED];
    try {
      await this.#open();
      endings = await this.#examine(yield* this.#write(most));
    } catch (error) {
      this.cause = error;
      endings = [doubtOf(asDowserError(error))];
    } finally {
      clearTimeout(timer);
      this.#endings = this.#wasInterrupted && endings.some(({ isEnd }) => !isEnd) ? [this.#interruption()] : endings;
      await this.#close();
      this.#usage.seconds = Math.round((performance.now() - began) / 100) / 10;
      this.#conclude();
    }
  }

  /** Adds a doubt that the run's files raise, after its records have ended. */
  raise(found: Doubt): void {
    this.#endings.push(found);
    for (const { history } of this.table.all) if (history) history.stop = undefined;
    this.revise();
  }

  /** Makes the report anew from what is known. */
  revise(): void {
    const { startedAt } = this.report;
    const hasList = Boolean(this.#job.given ?? this.#job.site?.isCrawl);
    const run = { ...this.#options, ...this.#usage, url: this.#url, endings: this.#endings, startedAt, hasList };
    Object.assign(this.report, reportOf(run, this.table, this.secrets));
  }

  /** To be called once the records are safe. `isInPlace`: they have the name that the user gave for them. */
  closeHistory(status = this.report.status, isInPlace = true): void {
    for (const { history, count: records, cut } of this.table.all)
      history?.close({ ...this.report, status, records }, cut === 'depth', isInPlace);
    const { jobName, inputs = {} } = this.#options;
    const given = Object.entries(inputs).map(([name, value]) => `${name}=${this.secrets.maskValue(name, value)}`);
    const name = [jobName ?? this.report.url, ...given].join(' ');
    this.table.history?.noteRun({ ...this.report, status }, name, jobName !== undefined);
  }

  get #cache(): AnswerCache | undefined {
    return this.#context && cacheOf(this.#context);
  }

  /** It was stopped from outside, or by its time limit. */
  get #wasInterrupted(): boolean {
    return this.#signal.reason === TIME_UP || this.#options.signal?.aborted === true;
  }

  async #open(): Promise<void> {
    const { table, watcher, secrets } = this;
    const { site, settings = {} } = table.job;
    const base = { secrets, signal: this.#signal, log: maskedLog(this.#options.log, secrets) };
    const opened =
      site &&
      openContext(
        site.urls,
        { ...this.#options, encoding: settings.encoding },
        { ...base, steps: site.steps, recipe: table.job.given?.recipe },
      );
    const context: Context | undefined = opened && {
      ...opened,
      // The state is opened with the table.
      get pages() {
        return table.history?.pages;
      },
      pageCache: table.children.length > 0 ? new PageCache() : undefined,
      onOpen: watcher && ((tab) => watcher.onOpen(tab, table.context)),
      // A row that is written for each input is known only with that input, which its query's rows do not have yet.
      earlyEnd: (recipe) => (settings.perInput ? undefined : table.increment?.earlyEnd(recipe)),
    };
    this.#context = context;
    const scheduler = new Scheduler(base, {
      ledger: (reopensShallower) => (table.history as History).ledger(reopensShallower),
      isLasting: site !== undefined && this.#options.state !== undefined,
      post: this.#options.queue === undefined ? undefined : (assignment) => this.#post(assignment),
    });
    const childrenOf = async (parent: Table): Promise<Stage> =>
      new (await import('./children/children.ts')).Children(parent);
    const keepsRecipe = this.delivery?.savesRecipe ?? true;
    await table.open(
      { ...base, context, scheduler, watcher, keepsRecipe },
      this.delivery?.tracksChanges ?? false,
      childrenOf,
    );
  }

  async #post(assignment: Assignment): Promise<Posted> {
    const { job, history, context } = this.table;
    this.#queue ??= await (await import('./tasks/queue/run-queue.ts')).RunQueue.open(this.#options, {
      context,
      urls: job.site?.urls ?? [],
      store: history?.store,
      wasInterrupted: () => this.#wasInterrupted,
    });
    return this.#queue.post(assignment);
  }

  async *#write(most: number): AsyncGenerator<Written, Ending> {
    const { table } = this;
    const { limit = Infinity, onProgress } = this.#options;
    const rows = this.#job.rows(table);
    try {
      for (;;) {
        const { done, value } = await nextPage(rows).catch((error: unknown) => ({
          done: true as const,
          value: { error },
        }));
        const isEnough = !done && this.watcher?.isEnough(value);
        if (!done) yield* this.#emit(table.pass(value, isEnough), most);
        // What waits in a stage is written however the rows end.
        if (done || isEnough || table.isFull) yield* this.#emit(table.finish(), most);
        if (done && 'error' in value) throw value.error;
        if (done) return value as Ending;
        if (isEnough || table.isFull) {
          table.note({ cut: table.count });
          // Pages that were asked for ahead would otherwise be waited for.
          this.#finished.abort();
          return evidence('limit', `stopped at the limit of ${counted(table.count, 'record')}, as asked`);
        }
        const expected = Math.min(table.facts.expected ?? Infinity, limit);
        onProgress?.({ records: table.count, expected: expected === Infinity ? null : expected });
      }
    } finally {
      await rows.return(STOPPED);
    }
  }

  async *#emit(batches: Batches, most: number): AsyncGenerator<Written> {
    const { table } = this;
    const { hasTables = false } = this.delivery ?? {};
    for await (const batch of batches) {
      const below = table.keep(batch);
      await this.#cache?.noteRecords(
        batch.map(({ full }) => full),
        batch.map((entry) => nested(entry, table.job.children ?? [])),
      );
      const records = batch.map((entry) => (hasTables ? entry.record : nested(entry, table.job.children ?? [])));
      if (hasTables) yield* below;
      for (let from = 0; from < records.length; from += most) {
        // What is in hand when a delivery is stopped is still written.
        if (!this.delivery) this.#options.signal?.throwIfAborted();
        const some = records.slice(from, from + most);
        table.count += some.length;
        yield [table, some];
      }
    }
  }

  async #examine(given: Ending): Promise<Ending[]> {
    const own = await this.table.examine(given, this.#wasInterrupted);
    // What the cache lacks explains whatever else went wrong.
    const ofCache = this.#cache?.doubtIf(this.table.isLimited);
    const endings = ofCache ? [ofCache, ...own.filter(({ isEnd }) => isEnd)] : own;
    const { fault } = endings[0] as Ending;
    if (fault instanceof DowserError) this.cause = fault;
    const { debugDir } = this.#options;
    const url = this.table.job.site?.urls[0];
    if (debugDir !== undefined && url && endings.some(({ isEnd }) => !isEnd) && !this.#signal.aborted) {
      const { writeDebugFiles } = await import('./debug-files.ts');
      await writeDebugFiles(debugDir, url, this.table.context, fault?.kind !== 'rate-limit');
    }
    return endings;
  }

  #interruption(): Doubt {
    if (this.#signal.reason !== TIME_UP) return doubt('stopped', 'the run was interrupted');
    const next = this.table.history?.store.isLasting
      ? 'the same command goes on from here'
      : 'raise --max-time, or keep a state, with which the next run goes on from here';
    const proviso = this.table.recipe.ofList?.browser ? ", if the list's pages have addresses of their own" : '';
    return doubt('time-limit', `the time limit was reached; ${next}${proviso}`);
  }

  async #close(): Promise<void> {
    this.#finished.abort();
    await this.table.close();
    await this.#queue?.close();
    const isComplete = this.#endings.every(({ isEnd }) => isEnd);
    const { jobName, limit, offline, since, newOnly } = this.#options;
    const isAsWritten = !this.table.job.site?.isVariant && !checkShape(this.#options) && !since && !newOnly;
    if (isComplete && jobName !== undefined && isAsWritten && !offline)
      await this.#cache?.saveRecords(jobName, limit).catch(() => undefined);
    this.table.note({ cache: this.#cache?.used });
    if (this.#context) Object.assign(this.#usage, await closeContext(this.#context, isComplete));
  }

  #conclude(): void {
    const { table } = this;
    const { history } = table;
    this.revise();
    const isComplete = this.report.status === 'complete';
    for (const child of isComplete ? table.all.slice(1) : []) child.noteComplete();
    table.noteChildren();
    if (isComplete) table.noteComplete();
    if (history && !this.#endings.some(({ kind }) => kind === 'stopped' || kind === 'time-limit'))
      history.stop = mayResume(this.#endings) ? 'fault' : undefined;
    if (!this.delivery) this.closeHistory();
  }
}
