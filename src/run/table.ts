// One table of a run's output: the row of stages that its records pass, and what is known of them.

import type { Shaped } from '../extract/shape/shaper.ts';
import type { Shape } from '../extract/spec.ts';
import type { Ending, Rows } from '../model/evidence.ts';
import type { JsonObject } from '../model/json.ts';
import { flatNames } from '../model/json.ts';
import type { Row } from '../model/row.ts';
import { PARENT_FIELD } from '../model/row.ts';
import type { Child } from '../recipe/schema.ts';
import type { History } from '../state/history.ts';
import type { Task } from '../state/ledger.ts';
import { writtenName } from './children/child-options.ts';
import type { Entry } from './children/nesting.ts';
import type { TableJob } from './job.ts';
import { isIncrement } from './job.ts';
import type { RecipeOptions } from './options/options.ts';
import type { Increment } from './recent/increment.ts';
import type { Facts } from './report.ts';
import { withFacts } from './report.ts';
import { Checks } from './stages/checks.ts';
import type { Batches, Stage } from './stages/stage.ts';
import { Limit, observing, transforming } from './stages/stage.ts';
import type { Adding, Runtime } from './stages/table-state.ts';
import { TableState } from './stages/table-state.ts';
import { Typing } from './stages/typing.ts';
import type { Branch } from './tasks/runner.ts';

/** The report names the columns of so many records. */
const NAMING_RECORDS = 1000;

export class Table extends TableState {
  readonly children: Table[];
  /** For a child table: its parent, what the user has said of it, and the name that it is written under. */
  readonly parent: Table | undefined;
  readonly child: Child | undefined;
  readonly name: string | undefined;
  readonly checks = new Checks(this);
  readonly typing = new Typing(this);
  /** For a run that takes only what is recent or new. */
  increment: Increment | undefined;
  /** How its rows have ended, and what its stages and checks made of them. */
  endings: Ending[] = [];
  readonly #limit: Limit;
  #stages: Stage[] = [];
  #isCompared = false;
  /** For a child table: the pages whose rows have been written. */
  readonly #pages = new Set<string>();

  constructor(job: TableJob, options: RecipeOptions, parent?: Table, path: string[] = []) {
    super(job, options);
    this.parent = parent;
    this.child = parent?.job.children?.find(({ table }) => table === path.at(-1));
    this.name = parent && writtenName(path, parent.root.job.children ?? []);
    this.#limit = new Limit(options.limit);
    this.children = (job.children ?? []).map(({ table, shape, changes = {}, children }) => {
      const { key, ignore } = changes;
      const own = {
        ...options,
        limit: undefined,
        transform: undefined,
        ignore,
        key: key && [...new Set([PARENT_FIELD, ...key])],
      };
      return new Table({ site: job.site, shape, children }, own, this, [...path, table]);
    });
  }

  get root(): Table {
    return this.parent?.root ?? this;
  }

  /** This table and all below it, each before its children. */
  get all(): Table[] {
    return [this, ...this.children.flatMap((child) => child.all)];
  }

  get isHolding(): boolean {
    return this.#stages.some((stage) => stage.isHolding);
  }

  get cut(): Facts['cut'] {
    const { cut } = this.root.facts;
    return this.parent && typeof cut === 'number' ? this.count : cut;
  }

  get isFull(): boolean {
    return this.root.#limit.room === 0;
  }

  /** How many rows are enough to reach the limit. Where a later stage drops some, no number is. */
  get rowLimit(): number {
    const { limit = Infinity, transform } = this.options;
    return transform || this.increment ? Infinity : limit;
  }

  /** `tracksChanges`: the records will be compared with earlier ones even with no state. `childrenOf` makes that stage. */
  async open(runtime: Runtime, tracksChanges: boolean, childrenOf: (table: Table) => Promise<Stage>): Promise<void> {
    const { site, settings = {} } = this.job;
    const { state, transform } = this.options;
    this.runtime = runtime;
    const isCompared = (site && state !== undefined) || tracksChanges || isIncrement(this.root.job.settings);
    const needsLedger = !this.parent && (site?.isCrawl || this.children.length > 0);
    if (isCompared || needsLedger) await this.#openHistory(isCompared);
    if (isIncrement(settings))
      this.increment = await (await import('./recent/increment.ts')).Increment.open(settings, this);
    this.adding = this.increment ?? (this.root.increment && (await this.#addingToEarlier()));
    this.#isCompared = isCompared;
    this.setShape(this.shaping.shape);
    for (const child of this.children) await child.open(runtime, tracksChanges, childrenOf);
    // A preview writes nothing.
    const downloads =
      settings.download &&
      !runtime.watcher &&
      (await (await import('./downloads/downloads.ts')).Downloads.open(settings.download, this));
    const checks = observing((batch) => this.#check(batch));
    const children = this.children.length > 0 ? [await childrenOf(this)] : [];
    const last = transform
      ? [...children, checks, transforming(transform, this.job.children ?? []), this.#limit]
      : [this.#limit, ...children, checks];
    this.#stages = [downloads || [], this.increment ?? [], last].flat();
  }

  note(facts: Facts): void {
    for (const change of facts.healing ?? [])
      if (!this.parent && !this.facts.healing?.includes(change)) this.runtime.log.warn(`Healed ${change}`);
    this.facts = withFacts(this.facts, facts);
  }

  /** What has been read so far must not be taken for a result of what follows. */
  startOver(): void {
    this.history?.forgetTasks();
    this.shaping.startOver();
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
    const warning = isLast || this.increment ? undefined : this.shaping.takeWarning();
    if (warning) this.runtime.log.warn(warning);
    return this.#through(this.shaping.add(rows, isLast ? 0 : this.#room));
  }

  /** The records that still wait in any stage. */
  async *finish(): AsyncGenerator<Entry[]> {
    yield* this.#through(this.shaping.finish());
    for (const [index, stage] of this.#stages.entries())
      yield* this.#stages.slice(index + 1).reduce((batches, next) => next.pass(batches), stage.finish?.() ?? []);
  }

  /** Notes records that are about to be written, and gives the rows that each table below gets with them. */
  keep(entries: Entry[]): [Table, JsonObject[]][] {
    const records = entries.map(({ record }) => record);
    this.history?.add(records, this.recipe.tracking);
    const names = records.slice(0, Math.max(0, NAMING_RECORDS - this.count)).flatMap(flatNames);
    if (names.length > 0) this.columns = [...new Set([...this.columns, ...names])];
    return this.children.flatMap((child, index) => {
      // Two records may have one page, whose rows are written once.
      const isNew = (address: string): boolean => !child.#pages.has(address) && Boolean(child.#pages.add(address));
      const rows = entries.flatMap(({ address, tables }) =>
        !address || isNew(address) ? (tables?.[index] ?? []) : [],
      );
      const below = child.keep(rows);
      child.count += rows.length;
      return [[child, rows.map(({ record }) => record)], ...below];
    });
  }

  /** The evidence and the doubts of its stages and checks, given how its rows have ended. */
  async examine(given: Ending, wasInterrupted: boolean): Promise<Ending[]> {
    this.endings = await this.#examine(given, wasInterrupted);
    return this.endings;
  }

  /** What this run gave is what later ones are held to. */
  noteComplete(): void {
    this.recipe.noteSchema(this.typing.schema);
    this.checks.noteComplete();
  }

  /** Brings the recipe up to date with what its child tables have learned. */
  noteChildren(): void {
    const children = this.#learnedChildren;
    if (JSON.stringify(children) !== JSON.stringify(this.recipe.current?.children)) this.recipe.amend({ children });
  }

  get #learnedChildren(): Child[] | undefined {
    const saved = this.recipe.current?.children;
    const all = this.children.map((table, index) => {
      const { children: _, ...own } = { ...saved?.[index], ...table.child, ...table.recipe.learnedOfChild } as Child;
      return { ...own, children: table.#learnedChildren };
    });
    return all.length > 0 ? JSON.parse(JSON.stringify(all)) : undefined;
  }

  async #examine(given: Ending, wasInterrupted: boolean): Promise<Ending[]> {
    const { shaping, adding, job } = this;
    await adding?.addToHistory();
    const ofRows = (given.isEnd && (shaping.doubt(adding?.hasEarlier) ?? (!job.site && shaping.keptNone))) || given;
    const schemaChanges = this.typing.facts.schemaChanges?.map((change) =>
      this.name ? `${this.name}: ${change}` : change,
    );
    this.note({ misfits: shaping.misfits, schemaChanges });
    if (!job.site || (wasInterrupted && !ofRows.isEnd)) return [ofRows];
    const ending = this.parent ? ofRows : await this.checks.ofSignIn(ofRows);
    const ofStages: Ending[] = [];
    for (const stage of ending.isEnd ? this.#stages : []) ofStages.push(...((await stage.endings?.()) ?? []));
    const flaws = [this, ...this.#stages, this.checks].flatMap(({ facts }) => facts?.endings ?? []);
    const endings = [ending, ...flaws, ...ofStages, ...(ending.isEnd ? this.typing.endings : [])];
    const shortfall = endings.every(({ isEnd }) => isEnd) ? await this.checks.ofRecords() : undefined;
    return shortfall ? [...endings, shortfall] : endings;
  }

  async close(): Promise<void> {
    await Promise.all(this.#stages.map((stage) => stage.close?.()));
    for (const stage of this.#stages) this.note(stage.facts ?? {});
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
    this.typing.add(batch);
    if (!this.parent) this.runtime.watcher?.onRecords(batch);
    if (this.job.site && batch.length > 0) await this.checks.add(batch);
  }

  /** Rows are joined, and a crawl's pages are known to the next run, by their addresses. So those are always written. */
  setShape(shape: Shape = {}): void {
    this.shaping.shape = shape;
    const { columns } = this.shaping;
    const isCrawled = this.#isCompared && !this.parent && this.job.site?.isCrawl;
    const needed = [this.parent ? PARENT_FIELD : [], isCrawled || this.children.length > 0 ? '_url' : []].flat();
    const lacking = needed.filter((name) => !(columns.uses(name) && columns.namesOf(name).includes(name)));
    const others = shape.columns?.filter((one) => !lacking.includes(one.replace(/^-/, '')));
    if (!others || lacking.length === 0) return;
    const rest = others.every((one) => one.startsWith('-')) ? ['*', ...others] : others;
    this.shaping.shape = { ...shape, columns: [...lacking, ...rest] };
  }

  /** A child table adds its rows as its parent does. */
  async #addingToEarlier(): Promise<Adding> {
    const history = this.history as History;
    const addition = { ...this.recognition, within: [PARENT_FIELD], isArchive: true, isPartial: true };
    const addToHistory = (): Promise<void> => history.extend(addition, undefined);
    return { hasEarlier: await history.hasEarlier(), hasSeenRows: true, first: [], addition, addToHistory };
  }

  async #openHistory(isCompared: boolean): Promise<void> {
    const { site } = this.job;
    const ofChild = this.parent && { text: `${this.root.history?.store.name} ${this.name}`, filters: '' };
    this.history = new (await import('../state/history.ts')).History(
      site && this.options.state,
      ofChild ?? site?.identity ?? { text: '', filters: '' },
      this.runtime.secrets,
      isCompared ? this.output : undefined,
    );
    // A child's recipe is kept within its parent's.
    if (!this.parent) this.recipe.store = this.history.store;
  }
}
