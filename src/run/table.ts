// One table of a run's output: the row of stages that its records pass, and what is known of them.

import type { Shaped } from '../extract/shape/shaper.ts';
import { selectorOf } from '../extract/spec.ts';
import type { Context } from '../harvest/context.ts';
import type { Ending, Rows } from '../model/evidence.ts';
import type { Tracking } from '../model/identity.ts';
import type { JsonObject } from '../model/json.ts';
import { flatNames } from '../model/json.ts';
import type { Row } from '../model/row.ts';
import type { Earlier } from '../output/read-back.ts';
import type { History } from '../state/history.ts';
import type { Task } from '../state/ledger.ts';
import type { ContextBase } from './contexts.ts';
import { RunRecipe } from './current-recipe.ts';
import type { Job, Watcher } from './job.ts';
import { fileColumnsOf, isIncrement } from './job.ts';
import type { RecipeOptions } from './options.ts';
import type { Increment } from './recent/increment.ts';
import type { Facts } from './report.ts';
import { withFacts } from './report.ts';
import { Checks } from './stages/checks.ts';
import { originOf, Shaping } from './stages/shaping.ts';
import type { Batches, Stage } from './stages/stage.ts';
import { Limit, observing, transforming } from './stages/stage.ts';
import type { Branch, Scheduler } from './tasks/runner.ts';

/** What the tables of one run share. */
export interface Runtime extends ContextBase {
  /** Undefined for a job that reads given documents. */
  context: Context | undefined;
  scheduler: Scheduler;
  watcher: Watcher | undefined;
}

/** The report names the columns of so many records. */
const NAMING_RECORDS = 1000;

export class Table {
  readonly job: Job;
  readonly options: RecipeOptions;
  readonly recipe: RunRecipe;
  readonly shaping: Shaping;
  readonly checks = new Checks(this);
  /** The first records that were written, before any transform. */
  readonly sample: Shaped[] = [];
  facts: Facts = {};
  /** How many records have been written, and the names of their fields. */
  count = 0;
  columns: string[] = [];
  /** The file that the records would replace. */
  output: Earlier | undefined;
  history: History | undefined;
  /** For a run that takes only what is recent or new. */
  increment: Increment | undefined;
  runtime!: Runtime;
  readonly #limit: Limit;
  #stages: Stage[] = [];

  constructor(job: Job, options: RecipeOptions) {
    this.job = job;
    this.options = options;
    this.recipe = new RunRecipe(job.given, options);
    this.shaping = new Shaping(job.shape ?? {}, () => ({
      ...(this.recipe.current
        ? originOf(this.recipe.current)
        : { fields: job.fields, isData: this.facts.source === 'api' }),
      later: job.settings?.download?.fields.flatMap(fileColumnsOf),
    }));
    this.#limit = new Limit(options.limit);
  }

  get context(): Context {
    return this.runtime.context as Context;
  }

  /** How its records are known among earlier ones. A crawl's page with one record is known by its address. */
  get recognition(): Tracking {
    const { tracking, current } = this.recipe;
    const isOfPages = current !== undefined && 'crawl' in current && !selectorOf(current.records ?? {});
    return { ...tracking, key: tracking.key ?? (isOfPages && !this.shaping.shape.explode ? ['_url'] : undefined) };
  }

  /** For a limited run: the count of records or pages that it stopped at, or the depth of a crawl. */
  get cut(): Facts['cut'] {
    return this.facts.cut;
  }

  get isLimited(): boolean {
    return this.cut !== undefined;
  }

  /** It has as many records as the user asked for. */
  get isFull(): boolean {
    return this.#limit.room === 0;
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

  /** `tracksChanges`: the records will be compared with earlier ones even if there is no state. */
  async open(runtime: Runtime, tracksChanges: boolean): Promise<void> {
    const { site, settings = {} } = this.job;
    const { state, transform } = this.options;
    this.runtime = runtime;
    const isCompared = (site && state !== undefined) || tracksChanges || isIncrement(settings);
    if (isCompared || site?.needsLedger) await this.#openHistory(isCompared);
    if (isIncrement(settings))
      this.increment = await (await import('./recent/increment.ts')).Increment.open(settings, this);
    // A preview writes nothing.
    const downloads =
      settings.download &&
      !runtime.watcher &&
      (await (await import('./downloads/downloads.ts')).Downloads.open(settings.download, this));
    const checks = observing((batch) => this.#check(batch));
    const last = transform ? [checks, transforming(transform), this.#limit] : [this.#limit, checks];
    this.#stages = [downloads || [], this.increment ?? [], last].flat();
  }

  note(facts: Facts): void {
    for (const change of facts.healing ?? [])
      if (!this.facts.healing?.includes(change)) this.runtime.log.warn(`Healed ${change}`);
    this.facts = withFacts(this.facts, facts);
  }

  /** What has been read so far must not be taken for a result of what follows. */
  startOver(): void {
    this.history?.forgetTasks();
    this.facts = {};
  }

  /** The rows of a branch. With a state it resumes, and with a queue workers read its tasks. */
  async *branch<T extends Task>(branch: Branch<T>): Rows {
    try {
      return yield* this.runtime.scheduler.run(branch);
    } finally {
      this.note(branch.facts ?? {});
    }
  }

  /** Takes a page of rows through the stages. With `isLast`, none waits for a later page. */
  pass(rows: Row[], isLast = false): Batches {
    return this.#through(this.shaping.add(rows, isLast ? 0 : this.#room));
  }

  /** The records that still wait in any stage. */
  async *finish(): AsyncGenerator<Shaped[]> {
    yield* this.#through(this.shaping.finish());
    for (const [index, stage] of this.#stages.entries())
      yield* this.#stages.slice(index + 1).reduce((batches, next) => next.pass(batches), stage.finish?.() ?? []);
  }

  /** Notes records that are about to be written. */
  keep(records: JsonObject[]): void {
    this.history?.add(records, this.recipe.tracking);
    const names = records.slice(0, Math.max(0, NAMING_RECORDS - this.count)).flatMap(flatNames);
    if (names.length > 0) this.columns = [...new Set([...this.columns, ...names])];
  }

  /** The evidence and the doubts of its stages and checks, given how its rows have ended. */
  async examine(given: Ending, wasInterrupted: boolean): Promise<Ending[]> {
    const { shaping, increment, job } = this;
    await increment?.addToHistory();
    const ofRows = (given.isEnd && (shaping.doubt(increment?.hasEarlier) ?? (!job.site && shaping.keptNone))) || given;
    this.note({ misfits: shaping.misfits });
    if (!job.site || (wasInterrupted && !ofRows.isEnd)) return [ofRows];
    const ending = await this.checks.ofSignIn(ofRows);
    const ofStages = ending.isEnd ? this.#stages.flatMap((stage) => stage.ending?.() ?? []) : [];
    const flaws = [this, ...this.#stages, this.checks].flatMap(({ facts }) => facts?.endings ?? []);
    const endings = [ending, ...flaws, ...ofStages];
    const shortfall = endings.every(({ isEnd }) => isEnd) ? await this.checks.ofRecords() : undefined;
    return shortfall ? [...endings, shortfall] : endings;
  }

  async close(): Promise<void> {
    for (const stage of this.#stages) this.note(stage.facts ?? {});
    await Promise.all(this.#stages.map((stage) => stage.close?.()));
  }

  /** A transform may drop any number of records. */
  get #room(): number {
    return this.options.transform ? Infinity : this.#limit.room;
  }

  #through(shaped: Shaped[]): Batches {
    const wanted = shaped.slice(0, this.#room);
    return this.#stages.reduce<Batches>((batches, stage) => stage.pass(batches), [wanted]);
  }

  async #check(batch: Shaped[]): Promise<void> {
    this.sample.push(...batch.slice(0, NAMING_RECORDS - this.sample.length));
    this.runtime.watcher?.onRecords(batch);
    if (this.job.site && batch.length > 0) await this.checks.add(batch);
  }

  async #openHistory(isCompared: boolean): Promise<void> {
    const { site } = this.job;
    const { shape, columns } = this.shaping;
    const writesAddress = columns.uses('_url') && columns.namesOf('_url').includes('_url');
    // The next run knows a crawl's pages by their addresses.
    if (isCompared && site?.needsLedger && shape.columns && !writesAddress)
      this.shaping.shape = { ...shape, columns: ['_url', ...shape.columns.filter((one) => one !== '-_url')] };
    this.history = new (await import('../state/history.ts')).History(
      site && this.options.state,
      site?.identity ?? { text: '', filters: '' },
      this.runtime.secrets,
      isCompared ? this.output : undefined,
    );
    this.recipe.store = this.history.store;
  }
}
