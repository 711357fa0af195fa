// The one way in which tasks are read: here or on workers, afresh or from where an earlier run stopped.

import type { Context } from '../../harvest/context.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import type { Ledger, Result, Task } from '../../state/ledger.ts';
import { keyOfTask, outcomeOf, resultOf } from '../../state/ledger.ts';
import type { SqliteLedger } from '../../state/sqlite-ledger.ts';
import type { ContextBase } from '../contexts.ts';
import type { Facts } from '../report.ts';
import type { Posted } from './queue/run-queue.ts';
import type { Assignment, TaskSource } from './task-source.ts';
import { addTasks, hasDepth, perform, workOn } from './task-source.ts';

/** Tasks of one kind, and how they are read. */
export interface Work<T extends Task> {
  readonly source: TaskSource<T>;
  /** Undefined if only this process can read them. */
  readonly assignment?: Assignment;
  /** How many are read at a time. Default 1. */
  readonly width?: number;
  /** A result that needs no reading. */
  recall?(task: T): Result | undefined;
  /** Probes a result that is in doubt, and gives the one that stands. */
  settle?(task: T, result: Result): Promise<Result>;
}

/** Turns one job into many tasks, and merges their rows. */
export interface Branch<T extends Task = Task> extends Work<T> {
  /** Its tasks are overlapping parts of one list, so further parts may settle the doubt about one. */
  readonly divides?: boolean;
  /** What it has found out for the report, however its rows end. */
  readonly facts?: Facts;
  rows(runner: Runner<T>): Rows;
}

/** Where a run's tasks go. With none of these, they are read here and forgotten. */
export interface Keeping {
  ledger?(reopensShallower?: boolean): SqliteLedger;
  /** The ledger outlasts the run, so results are worth storing. */
  isLasting?: boolean;
  post?(assignment: Assignment): Promise<Posted>;
}

type Base = Pick<ContextBase, 'signal' | 'secrets'>;

export class Runner<T extends Task = Task> {
  /** The first doubt that a task has ended with. */
  doubt: Doubt | undefined;
  readonly #work: Work<T>;
  readonly #base: Base;
  readonly #keeping: Keeping;
  readonly #posted: Posted | undefined;
  readonly #kept: SqliteLedger | undefined;
  #frontier: Ledger | undefined;

  constructor(work: Work<T>, base: Base, keeping: Keeping, posted: Posted | undefined) {
    this.#work = work;
    this.#base = base;
    this.#keeping = keeping;
    this.#posted = posted;
    this.#kept = keeping.isLasting ? keeping.ledger?.() : undefined;
  }

  /** The workers' ledger, if there are workers. */
  get shared(): Ledger | undefined {
    return this.#posted?.ledger;
  }

  /** Lets workers begin on tasks whose results will be asked for. */
  async offer(tasks: T[]): Promise<void> {
    const open: T[] = [];
    for (const task of this.#posted ? tasks : []) if (!(await this.#recall(task))) open.push(task);
    await this.#posted?.add(open);
  }

  /** With `isLocal` it is read here, whether or not there are workers. */
  async resultOf(task: T, isLocal = false): Promise<Result> {
    const result = (await this.#recall(task)) ?? (await this.#read(task, isLocal ? undefined : this.#posted));
    if (!result.ending.isEnd) this.doubt ??= result.ending;
    return result;
  }

  /** The results of some tasks in their order, with a few read ahead. */
  async *results(tasks: T[]): AsyncGenerator<[T, Result]> {
    await this.offer(tasks);
    const width = this.#posted ? 1 : (this.#work.width ?? 1);
    const ahead: Promise<Result>[] = [];
    for (const [index, task] of tasks.entries()) {
      for (const next of tasks.slice(index + ahead.length, index + width)) {
        // A result that is never awaited, because the run stops first, must not bring the process down.
        ahead[ahead.push(this.resultOf(next)) - 1]?.catch(() => undefined);
      }
      yield [task, await (ahead.shift() as Promise<Result>)];
    }
  }

  /** The ledger for tasks that find further tasks. Those that failed in an earlier run wait again. */
  async frontier(): Promise<Ledger> {
    if (this.#frontier) return this.#frontier;
    const ledger = this.shared ?? (this.#keeping.ledger?.(hasDepth(this.#work.assignment)) as Ledger);
    await ledger.count('stopped', 'reset');
    if (!this.#posted) await ledger.reopenFailed();
    this.#frontier = ledger;
    return ledger;
  }

  /** Reads tasks and all that they lead to. The results stay in the frontier. */
  async drain(tasks: T[], context: Context, isLocal = false): Promise<void> {
    const workers = isLocal ? undefined : this.#posted;
    const ledger = await this.frontier();
    await (workers ? workers.add(tasks) : addTasks(ledger, tasks));
    await (workers ? workers.drained() : workOn(ledger, this.#work.source, context));
  }

  /** With `hasFailedTasks`, workers' results are kept for a run that takes this one up. */
  async close(hasFailedTasks = false): Promise<void> {
    await Promise.all([this.#posted?.close(hasFailedTasks), this.#work.source?.close?.()]);
  }

  async #recall(task: T): Promise<Result | undefined> {
    const outcome = await this.#kept?.outcomeOf(keyOfTask(task));
    return outcome ? resultOf(outcome) : this.#work.recall?.(task);
  }

  async #read(task: T, workers: Posted | undefined): Promise<Result> {
    const { signal, secrets } = this.#base;
    const fresh = await (workers ? workers.resultOf(task) : perform(this.#work.source, task, signal));
    const result = (await this.#work.settle?.(task, fresh)) ?? fresh;
    if (result.ending.isEnd) this.#kept?.keep(keyOfTask(task), outcomeOf(result, secrets));
    return result;
  }
}

/** Gives each kind of task its runner. */
export class Scheduler {
  readonly #base: Base;
  readonly #keeping: Keeping;

  constructor(base: Base, keeping: Keeping = {}) {
    this.#base = base;
    this.#keeping = keeping;
  }

  /** One that keeps nothing, and has no workers. */
  static of({ gate, secrets }: Context): Scheduler {
    return new Scheduler({ signal: gate.signal, secrets });
  }

  /** For the tasks within a task, which stay with the process that reads that. */
  get local(): Scheduler {
    return new Scheduler(this.#base, { ...this.#keeping, post: undefined });
  }

  /** With `keepsResults`, each is stored even if the ledger lasts only for this run. */
  async open<T extends Task>(work: Work<T>, keepsResults = false): Promise<Runner<T>> {
    const posted = work.assignment && (await this.#keeping.post?.(work.assignment));
    return new Runner(work, this.#base, keepsResults ? { ...this.#keeping, isLasting: true } : this.#keeping, posted);
  }

  async *run<T extends Task>(branch: Branch<T>): Rows {
    const runner = await this.open(branch);
    let ending: Ending | undefined;
    try {
      ending = yield* branch.rows(runner);
    } finally {
      await runner.close(branch.assignment?.kind === 'crawl' && ending?.kind === 'tasks');
    }
    // A branch words the doubt about its tasks, but cannot wave it away.
    return (ending.isEnd && !branch.divides && runner.doubt) || ending;
  }
}
