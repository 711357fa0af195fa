// The stage that gives each record the rows of its child tables.

import type { DowserError } from '../../model/errors.ts';
import { orNothing } from '../../model/errors.ts';
import type { Doubt, Ending } from '../../model/evidence.ts';
import { accepting, doubt, doubtOf, evidence, withHowToAccept } from '../../model/evidence.ts';
import { counted } from '../../model/log.ts';
import type { Row } from '../../model/row.ts';
import { PARENT_FIELD, tagged } from '../../model/row.ts';
import type { Child } from '../../recipe/schema.ts';
import { withEnvironment } from '../../recipe/values.ts';
import type { Task } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import type { Facts } from '../report.ts';
import { withFacts } from '../report.ts';
import { describeRecipe } from '../sources/describe-recipe.ts';
import { earlierRecords } from '../stages/last-run.ts';
import type { Batches, Stage } from '../stages/stage.ts';
import type { Table } from '../table.ts';
import type { Runner, Work } from '../tasks/runner.ts';
import { asClause } from '../verdict.ts';
import { ChildRecipes } from './child-recipes.ts';
import { ChildSource } from './child-source.ts';
import { Addresses } from './detail-address.ts';
import type { Entry } from './nesting.ts';
import { Unread } from './unread.ts';

/** Enough pages at a time to keep the connections busy, and few enough for all the tables to share each page. */
const PAGES_PER_CONNECTION = 8;

/** A preview takes so many rows of each child table. */
const PREVIEWED = 8;

/** Reads one child table, for one batch of its parent's records after another. */
class ChildReader {
  readonly table: Table;
  readonly #name: string;
  readonly #source: ChildSource;
  readonly #unread: Unread;
  readonly #doubts: { url: string; ending: Doubt }[] = [];
  /** The pages that wait until the list has been learned. */
  readonly #waiting: string[] = [];
  /** By page, where its rows go once they have passed the table's stages. */
  readonly #rows = new Map<string, Entry[]>();
  readonly #counted = new Set<string>();
  #recipes: ChildRecipes | undefined;
  #runner: Runner | undefined;
  #addresses: Addresses | undefined;
  #empty = 0;
  /** How many more rows are wanted. */
  #room: number;

  constructor(table: Table) {
    this.table = table;
    this.#name = table.child?.table as string;
    this.#source = new ChildSource(table.context, table.runtime.watcher && PREVIEWED);
    this.#room = table.runtime.watcher ? PREVIEWED : Infinity;
    this.#unread = new Unread('page', table.runtime.log);
  }

  get isIdle(): boolean {
    return this.#waiting.length === 0 && !this.table.isHolding;
  }

  get facts(): Facts {
    return { ...this.#unread.facts, endings: [], healing: this.#recipes?.healing };
  }

  /** The list that a page's rows will be in. */
  rowsOf(url: string | undefined): Entry[] {
    const shown = url && this.table.runtime.secrets.inRecord(url);
    if (url && shown && !this.#rows.has(shown) && this.#room > 0) {
      this.#rows.set(shown, []);
      this.#waiting.push(url);
    }
    return this.#rows.get(shown ?? '') ?? [];
  }

  async read(isLast: boolean): Promise<void> {
    const { table } = this;
    const recipes = this.#recipesAsSaved();
    if (this.#waiting.length > 0 && (await recipes.learn(this.#waiting, isLast))) {
      this.#runner ??= await this.#open(recipes);
      const size = table.context.gate.concurrency * PAGES_PER_CONNECTION;
      while (this.#waiting.length > 0) await this.#readPages(this.#waiting.splice(0, size), recipes, this.#runner);
    }
    if (isLast) await this.#place(table.finish());
    if (this.isIdle) this.#rows.clear();
  }

  async endings(): Promise<Ending[]> {
    const endings = await this.table.examine(this.#ending(), false);
    const isOwn = (ending: Ending): boolean => !ending.isEnd || ending === endings[0] || ending.kind === 'parts';
    return endings
      .filter(isOwn)
      .map((ending) =>
        ending.reason.startsWith('in "')
          ? ending
          : { ...ending, reason: `in "${this.#name}", ${asClause(ending.reason)}`, isOfChild: true },
      );
  }

  async close(): Promise<void> {
    await this.#runner?.close();
    await this.table.close();
  }

  /** The parent's recipe is known only once its first records are. */
  #recipesAsSaved(): ChildRecipes {
    const { table } = this;
    const { environment, secrets } = table.context;
    if (this.#recipes) return this.#recipes;
    const isOwn = ({ table: name, what }: Child): boolean => name === this.#name && what === table.child?.what;
    const saved = table.parent?.recipe.current?.children?.find(isOwn);
    const child = {
      ...(table.child as Child),
      recipes: withEnvironment(saved?.recipes, environment, secrets),
      proved: saved?.proved,
      expect: saved?.expect,
    };
    this.#recipes = new ChildRecipes(child, this.#source, {
      mayHeal: table.options.heal !== false,
      earlierOn: async (url) =>
        ((await orNothing(earlierRecords(table))) ?? []).filter((record) => record[PARENT_FIELD] === url),
    });
    table.recipe.takeChild(saved);
    return this.#recipes;
  }

  #open(recipes: ChildRecipes): Promise<Runner> {
    const { context, runtime } = this.table;
    const work: Work<Task> = {
      source: this.#source,
      assignment: { kind: 'children', table: this.table.name as string },
      width: context.gate.concurrency,
      settle: (task, result) => recipes.settle(task, result),
    };
    // Two records may have one page, which is read once.
    return runtime.scheduler.open(work, true);
  }

  async #readPages(urls: string[], recipes: ChildRecipes, runner: Runner): Promise<void> {
    const { table } = this;
    const { secrets } = table.runtime;
    const tasks = urls.map((url) => ({ ...taskAt(url), parent: table.name, recipe: recipes.recipeFor(url) }));
    const pages: Row[][] = [];
    for await (const [{ url }, { rows, ending }] of runner.results(tasks)) {
      if (!this.#counted.has(url)) this.#note(url, rows, ending);
      this.#counted.add(url);
      pages.push(rows.map((row) => tagged(row, [[PARENT_FIELD, secrets.inRecord(url)]])));
    }
    const [first] = recipes.all;
    if (!first) return;
    table.recipe.setForChild(recipes.saved);
    table.note({ ...describeRecipe(first, secrets), scope: {}, advice: null });
    if (table.children.length > 0)
      this.#addresses ??= new Addresses(table, () => recipes.learner.example?.plan.seen ?? []);
    const rows = pages.flat().slice(0, this.#room);
    this.#room -= rows.length;
    await this.#place(table.pass(this.#addresses?.add(rows) ?? rows, true));
  }

  async #place(batches: Batches): Promise<void> {
    for await (const batch of batches)
      for (const entry of batch) this.#rows.get(`${entry.full[PARENT_FIELD]}`)?.push(entry);
  }

  #note(url: string, rows: Row[], given: Ending): void {
    const { options, root } = this.table;
    const ending = accepting([...(options.accept ?? []), ...(root.recipe.current?.accept ?? [])], given);
    if (ending.kind === 'gone' || ending.fault) this.#unread.note(url, ending);
    else if (!ending.isEnd) this.#doubts.push({ url, ending });
    else this.#empty += Number(rows.length === 0);
  }

  #ending(): Ending {
    const { size } = this.#counted;
    const { flaw, gone } = this.#unread;
    const [first] = this.#doubts;
    const unlearned = this.#recipes?.all.length === 0 ? this.#recipes.learner.fault : undefined;
    if (flaw || unlearned) return flaw ?? doubtOf(unlearned as DowserError, 'fields');
    if (first) {
      const reason = `${this.#doubts.length} of ${counted(size, 'page')} fell short, first ${first.url}: ${first.ending.reason}`;
      return withHowToAccept(doubt(first.ending.kind, reason));
    }
    if (this.#unread.isMostlyGone(size))
      return doubt(
        'inputs',
        `${gone} of ${counted(size, 'page')} are gone, so those are probably not the records' addresses`,
      );
    const asides = [this.#empty > 0 && `, ${this.#empty} with no rows`, gone > 0 && `, ${gone} gone`];
    return evidence(
      'parts',
      `the list was complete on each of ${counted(size, 'page')}${asides.filter(Boolean).join('')}`,
    );
  }
}

export class Children implements Stage {
  readonly #readers: ChildReader[];
  readonly #size: number;
  /** Records that come one at a time are gathered, so that several of their pages are read at once. */
  readonly #gathers: boolean;
  readonly #gathered: Entry[] = [];
  /** The records whose rows have not all come. */
  readonly #held: Entry[] = [];

  constructor({ children, context, parent }: Table) {
    const { concurrency } = context.gate;
    this.#readers = children.map((table) => new ChildReader(table));
    this.#size = concurrency === 1 ? 1 : concurrency * PAGES_PER_CONNECTION;
    this.#gathers = !parent;
  }

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  get facts(): Facts {
    const problems = this.#readers.flatMap(({ facts, table }) => [facts, table.facts]);
    return problems
      .map(
        ({ failures, gone, healing, misfits, schemaChanges }): Facts => ({
          failures,
          gone,
          healing,
          misfits,
          schemaChanges,
        }),
      )
      .reduce(withFacts, {});
  }

  async *pass(batches: Batches): AsyncGenerator<Entry[]> {
    const gathered = this.#gathered;
    for await (const batch of batches) {
      for (const entry of batch) gathered.push(entry);
      while (gathered.length >= (this.#gathers ? this.#size : 1))
        yield await this.#read(gathered.splice(0, this.#size), false);
    }
  }

  async *finish(): AsyncGenerator<Entry[]> {
    yield await this.#read(this.#gathered.splice(0), true);
  }

  async endings(): Promise<Ending[]> {
    const all: Ending[] = [];
    for (const reader of this.#readers) all.push(...(await reader.endings()));
    return all;
  }

  async close(): Promise<void> {
    for (const reader of this.#readers) await reader.close();
  }

  async #read(entries: Entry[], isLast: boolean): Promise<Entry[]> {
    for (const entry of entries)
      this.#held.push({ ...entry, tables: this.#readers.map((reader) => reader.rowsOf(entry.address)) });
    for (const reader of this.#readers) await reader.read(isLast);
    return this.#readers.every(({ isIdle }) => isIdle) ? this.#held.splice(0) : [];
  }
}
