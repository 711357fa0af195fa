// The engine takes every run, of any command, the same way: tasks, rows, checks, verdict.

import { setMaxListeners } from 'node:events';
import type { Tab } from '../browser/tab.ts';
import type { FieldSpecs } from '../extract/selectors/fields.ts';
import type { Shaped } from '../extract/shape/shaper.ts';
import { type Shape, selectorOf } from '../extract/spec.ts';
import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import { asDowserError, DowserError } from '../model/errors.ts';
import type { Doubt, Ending, Evidence, Rows } from '../model/evidence.ts';
import { doubt, doubtOf, evidence, nextPage, STOPPED } from '../model/evidence.ts';
import type { Tracking } from '../model/identity.ts';
import type { JsonObject } from '../model/json.ts';
import { flatNames } from '../model/json.ts';
import type { Log } from '../model/log.ts';
import { counted } from '../model/log.ts';
import type { Row } from '../model/row.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Earlier } from '../output/read-back.ts';
import type { AnyRecipe, JobSettings } from '../recipe/schema.ts';
import type { History } from '../state/history.ts';
import type { Task } from '../state/ledger.ts';
import type { JobIdentity } from '../state/store.ts';
import { closeContext, maskedLog, openContext } from './contexts.ts';
import { RunRecipe } from './current-recipe.ts';
import type { DownloadsBranch } from './downloads/downloads.ts';
import { fileColumnsOf, isIncrement } from './job-settings.ts';
import type { RecipeOptions } from './options.ts';
import type { Increment } from './recent/increment.ts';
import type { Report } from './report.ts';
import { blankReport } from './report.ts';
import { Checks } from './stages/checks.ts';
import { transformed } from './stages/own-records.ts';
import { originOf, Shaping } from './stages/shaping.ts';
import type { RunQueue } from './tasks/queue/run-queue.ts';
import type { OrderedBranch, SpreadingBranch } from './tasks/runner.ts';
import { hasDepth, runOrdered, runSpreading } from './tasks/runner.ts';
import { mayResume, verdict } from './verdict.ts';

/** What a command asks of the engine. */
export interface Job {
  /** Where it starts. Undefined if it reads given documents, and so has no site to be held to. */
  site?: {
    urls: [string, ...string[]];
    identity: JobIdentity;
    /** It has other inputs than the recipe's own, so it may have other records and fields. */
    isVariant?: boolean;
    /** It keeps its tasks in SQLite even with no state. */
    needsLedger?: boolean;
  };
  /** The recipe that it was given, and the job that this or another recipe would be with the same inputs. */
  given?: { recipe: AnyRecipe; identify(recipe: AnyRecipe): JobIdentity };
  /** What is done to its final records. */
  shape?: Shape;
  /** Which records it takes, and which files. */
  settings?: JobSettings;
  /** For a job with no recipe: the fields that its records are read by. */
  fields?: FieldSpecs;
  rows(engine: Engine): Rows;
}

/** Looks on at a run, and may end it early. */
export interface Watcher {
  onOpen(tab: Tab, context: Context): Promise<void>;
  onPlan(plan: Plan, context: Context): Promise<void>;
  onRecords(records: Shaped[]): void;
  /** Gets each page's rows in turn. */
  isEnough(rows: Row[]): boolean;
}

/** The report names the columns of so many records. */
const NAMING_RECORDS = 1000;
const TIME_UP = new Error('The time limit was reached.');

export class Engine {
  readonly report: Report = blankReport();
  readonly job: Job;
  readonly options: RecipeOptions;
  readonly secrets: Secrets;
  /** Masks secrets. */
  readonly log: Log;
  /** Aborted when the run is stopped, and when it has ended. */
  readonly signal: AbortSignal;
  readonly recipe: RunRecipe;
  readonly shaping: Shaping;
  /** What went wrong, where the run is not complete. */
  cause: unknown;
  /** Set by `deliver`, which then closes the history itself, once the files are safe. */
  delivery: { output: Earlier | undefined; tracksChanges: boolean } | undefined;
  history: History | undefined;
  watcher: Watcher | undefined;
  /** For a limited run: the count of records or pages that it stopped at, or the depth of a crawl. */
  cut: number | 'depth' | undefined;
  /** For a run that takes only what is recent or new. */
  increment: Increment | undefined;
  /** Doubts about rows that have been written, by subject. Unlike those about rows that are missing, they outlast a limit. */
  readonly flaws = new Map<string, Doubt>();
  /** Evidence beside the one that the rows end on. */
  readonly remarks: Evidence[] = [];
  /** The first records that were written, before any transform. */
  readonly sample: Shaped[] = [];
  #endings: Ending[] = [];
  readonly #url: string | null;
  readonly #finished = new AbortController();
  #context: Context | undefined;
  #checks: Checks | undefined;
  #queue: RunQueue | undefined;
  #downloads: DownloadsBranch | undefined;

  constructor(url: string | null, job: Job, options: RecipeOptions, secrets: Secrets) {
    this.#url = url;
    this.job = job;
    this.options = options;
    this.secrets = secrets;
    this.log = maskedLog(options.log, secrets);
    this.signal = AbortSignal.any([this.#finished.signal, options.signal ?? []].flat());
    this.recipe = new RunRecipe(job.given, options);
    this.shaping = new Shaping(job.shape ?? {}, () => ({
      ...(this.recipe.current
        ? originOf(this.recipe.current)
        : { fields: job.fields, isData: this.report.source === 'api' }),
      later: job.settings?.download?.fields.flatMap(fileColumnsOf),
    }));
    setMaxListeners(0, this.signal);
    for (const [name, value] of Object.entries(options.headers ?? {})) secrets.addHeader(name, value);
    Object.assign(this.report, {
      url: url && secrets.mask(url),
      ignoredRobots: options.ignoreRobots ?? [],
      allowPrivate: options.allowPrivate ?? false,
    });
  }

  get context(): Context {
    return this.#context as Context;
  }

  /** The checks of the records against earlier runs. */
  get checks(): Checks {
    this.#checks ??= new Checks(this);
    return this.#checks;
  }

  /** How its records are known among earlier ones. A crawl's page with one record is known by its address. */
  get recognition(): Tracking {
    const { tracking, current } = this.recipe;
    const isOfPages = current !== undefined && 'crawl' in current && !selectorOf(current.records ?? {});
    return { ...tracking, key: tracking.key ?? (isOfPages && !this.shaping.shape.explode ? ['_url'] : undefined) };
  }

  /** How many rows are enough to reach the limit. Where a later stage drops some, no number is. */
  get rowLimit(): number {
    const { limit = Infinity, transform } = this.options;
    return transform || this.increment ? Infinity : limit;
  }

  /** The pages and files of the last run are taken as they are, without asking the site. */
  get reusesDetails(): boolean {
    const { allDetails, reuseDetails } = this.options;
    return !allDetails && Boolean(reuseDetails || this.recipe.ofList?.details?.reuse);
  }

  /** It was stopped from outside, or by its time limit. */
  get isInterrupted(): boolean {
    return this.signal.reason === TIME_UP || this.options.signal?.aborted === true;
  }

  /** The rows of a branch. With a state it resumes, and with a queue workers read its tasks. */
  async *branch<T extends Task>(branch: OrderedBranch<T> | SpreadingBranch): Rows {
    const { queue: address } = this.options;
    if (address !== undefined && branch.assignment)
      this.#queue ??= await (await import('./tasks/queue/run-queue.ts')).RunQueue.open(address, this);
    const [{ history, signal, secrets }, queue] = [this, this.#queue];
    if ('sourceFor' in branch)
      return yield* runSpreading(branch, (history as History).ledger(hasDepth(branch.assignment)), this.context, queue);
    return yield* runOrdered(branch, {
      signal,
      secrets,
      queue,
      kept: history?.store.isLasting ? history.ledger() : undefined,
    });
  }

  /** The records, at most so many at a time. However it ends, the report then has the verdict. */
  async *records(most: number): AsyncGenerator<JsonObject[], void> {
    const [began, { maxTime }] = [performance.now(), this.options];
    const timer = maxTime === undefined ? undefined : setTimeout(() => this.#finished.abort(TIME_UP), maxTime * 1000);
    let endings: Ending[] = [STOPPED];
    try {
      await this.#open();
      const ending = yield* this.#write(most);
      await this.increment?.finish();
      endings = await this.#examine(ending);
    } catch (error) {
      this.cause = error;
      endings = [doubtOf(asDowserError(error))];
    } finally {
      clearTimeout(timer);
      this.#conclude(endings);
      await this.#close();
      this.report.seconds = Math.round((performance.now() - began) / 100) / 10;
    }
  }

  /** Adds a doubt that the run's files raise, after its records have ended. */
  raise(found: Doubt): void {
    this.#endings.push(found);
    Object.assign(this.report, verdict({ ...this.report, endings: this.#endings }));
    if (this.history) this.history.stop = undefined;
  }

  /** To be called once the records are safe. `isInPlace`: they have the name that the user gave for them. */
  closeHistory(status = this.report.status, isInPlace = true): void {
    this.history?.close({ ...this.report, status }, this.cut === 'depth', isInPlace);
  }

  async #open(): Promise<void> {
    const [{ site, settings = {} }, { options, watcher }] = [this.job, this];
    if (site) {
      const context = openContext(site.urls, { ...options, encoding: settings.encoding }, this);
      context.onOpen = watcher && ((tab) => watcher.onOpen(tab, context));
      this.#context = context;
    }

    const isCompared = (site && options.state !== undefined) || this.delivery?.tracksChanges || isIncrement(settings);
    if (isCompared || site?.needsLedger) await this.#openHistory(isCompared);
    if (isIncrement(settings)) {
      const increment = await (await import('./recent/increment.ts')).Increment.open(
        settings,
        this.history as History,
        this,
      );
      this.increment = increment;
      // A row that is written for each input is known only with that input, which its query's rows do not have yet.
      if (!settings.perInput) this.context.earlyEnd = (recipe) => increment.earlyEnd(recipe);
    }
    // A preview writes nothing.
    if (settings.download && !watcher)
      this.#downloads = await (await import('./downloads/downloads.ts')).DownloadsBranch.open(settings.download, this);
  }

  async #openHistory(isCompared: boolean): Promise<void> {
    const [{ site }, { options, delivery }] = [this.job, this];
    // The next run knows a crawl's pages by their addresses.
    const { shape, columns } = this.shaping;
    if (
      isCompared &&
      site?.needsLedger &&
      shape.columns &&
      !(columns.uses('_url') && columns.namesOf('_url').includes('_url'))
    )
      this.shaping.shape = { ...shape, columns: ['_url', ...shape.columns.filter((one) => one !== '-_url')] };
    const { History: Opened } = await import('../state/history.ts');
    const history = new Opened(
      site && options.state,
      site?.identity ?? { text: '', filters: '' },
      this.secrets,
      isCompared ? delivery?.output : undefined,
    );
    [this.history, this.recipe.store] = [history, history.store];
    if (this.#context) this.#context.pages = history.pages;
    this.report.resumedFrom = history.resumedFrom === undefined ? null : new Date(history.resumedFrom).toISOString();
  }

  async *#write(most: number): AsyncGenerator<JsonObject[], Ending> {
    const [{ report }, { limit = Infinity, transform, onProgress }] = [this, this.options];
    const rows = this.job.rows(this);
    try {
      for (;;) {
        const { done, value } = await nextPage(rows).catch((error: unknown) => ({
          done: true as const,
          value: { error },
        }));
        if (done) {
          // What waits in the shaping stage is written however the rows end.
          yield* this.#pass(this.shaping.finish(), most);
          if ('error' in value) throw value.error;
          return value;
        }
        const isEnough = this.watcher?.isEnough(value);
        const wanted = transform ? Infinity : limit - report.records;
        yield* this.#pass(this.shaping.add(value, isEnough ? 0 : wanted), most);
        if (report.records >= limit || isEnough) {
          [report.limited, this.cut] = [true, report.records];
          return evidence('limit', `stopped at the limit of ${counted(report.records, 'record')}, as asked`);
        }
        const expected = Math.min(report.expected ?? Infinity, limit);
        onProgress?.({ records: report.records, expected: expected === Infinity ? null : expected });
      }
    } finally {
      // Pages that were asked for ahead would otherwise be waited for.
      if (this.cut === report.records) this.#finished.abort();
      await rows.return(STOPPED);
    }
  }

  /** Takes shaped records through the stages that are left: their files, the user's transform, and the checks. */
  async *#pass(shaped: Shaped[], most: number): AsyncGenerator<JsonObject[]> {
    const [{ report }, { limit = Infinity, transform }] = [this, this.options];
    const wanted = transform ? shaped : shaped.slice(0, limit - report.records);
    const batches = this.#downloads?.add(wanted) ?? (transform ? wanted.map((one) => [one]) : [wanted]);
    for await (const some of this.increment?.withNews(batches) ?? batches) {
      this.sample.push(...some.slice(0, NAMING_RECORDS - this.sample.length));
      this.watcher?.onRecords(some);
      if (this.job.site && some.length > 0) await this.checks.add(some);
      const records = transform ? await transformed(some[0] as Shaped, transform) : some.map(({ record }) => record);
      yield* this.#emit(records.slice(0, limit - report.records), most);
      if (report.records >= limit) return;
    }
  }

  *#emit(records: JsonObject[], most: number): Generator<JsonObject[]> {
    const { report } = this;
    this.history?.add(records, this.recipe.tracking);
    const names = records.slice(0, Math.max(0, NAMING_RECORDS - report.records)).flatMap(flatNames);
    if (names.length > 0) report.columns = [...new Set([...report.columns, ...names])];

    for (let from = 0; from < records.length; from += most) {
      // What is in hand when a delivery is stopped is still written.
      if (!this.delivery) this.options.signal?.throwIfAborted();
      const batch = records.slice(from, from + most);
      this.report.records += batch.length;
      yield batch;
    }
  }

  /** All that is known once the rows have ended. */
  async #examine(given: Ending): Promise<Ending[]> {
    const [{ site }, { shaping, increment }] = [this.job, this];
    const ofRows = (given.isEnd && (shaping.doubt(increment?.hasEarlier) ?? (!site && shaping.keptNone))) || given;
    this.report.misfits.push(...shaping.misfits);
    if (ofRows.fault instanceof DowserError) this.cause = ofRows.fault;
    if (!site || (this.isInterrupted && !ofRows.isEnd)) return [ofRows];
    const ending = await this.checks.ofSignIn(ofRows);
    const ofStages = ending.isEnd ? [increment?.conclude() ?? [], this.#downloads?.covers() ?? []].flat() : [];
    const endings = [ending, ...this.remarks, ...this.flaws.values(), ...ofStages];
    const shortfall = endings.every(({ isEnd }) => isEnd) ? await this.checks.ofRecords() : undefined;
    const { debugDir } = this.options;
    if (shortfall) endings.push(shortfall);
    if (debugDir !== undefined && endings.some(({ isEnd }) => !isEnd) && !this.signal.aborted)
      await (await import('./debug-files.ts')).writeDebugFiles(
        debugDir,
        site.urls[0],
        this.context,
        ending.fault?.kind !== 'rate-limit',
      );
    return endings;
  }

  #interruption(): Doubt {
    if (this.signal.reason !== TIME_UP) return doubt('stopped', 'the run was interrupted');
    const next = this.history?.store.isLasting
      ? 'the same command goes on from here'
      : 'with --state, the next run would go on from here';
    const proviso = this.recipe.ofList?.browser ? ", if the list's pages have addresses of their own" : '';
    return doubt('time-limit', `the time limit was reached; ${next}${proviso}`);
  }

  #conclude(found: Ending[]): void {
    const { report, secrets, history } = this;
    const isCutOff = this.isInterrupted && found.some(({ isEnd }) => !isEnd);
    const endings = (isCutOff ? [this.#interruption()] : found).map((one) => ({
      ...one,
      reason: secrets.mask(one.reason),
    }));
    this.#endings = endings;
    const notHealed = report.notHealed && secrets.mask(report.notHealed);
    // Learning may have shown whether the address holds a key.
    Object.assign(report, verdict({ ...report, endings, notHealed }), {
      notHealed,
      url: this.#url && secrets.mask(this.#url),
    });
    if (report.status === 'complete') this.#checks?.noteComplete();
    if (history && !endings.some(({ kind }) => kind === 'stopped' || kind === 'time-limit'))
      history.stop = mayResume(endings) ? 'fault' : undefined;
  }

  async #close(): Promise<void> {
    this.#finished.abort();
    await Promise.all([this.#queue?.close(), this.#downloads?.close()]);
    if (this.#context) Object.assign(this.report, await closeContext(this.#context));
    if (!this.delivery) this.closeHistory();
  }
}
