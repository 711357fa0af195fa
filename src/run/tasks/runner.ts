// A branch turns one job into many tasks. This runs any branch: here or on workers, afresh or from where it stopped.

import type { Selection } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import type { Row } from '../../model/row.ts';
import type { Secrets } from '../../model/secrets.ts';
import type { CrawlRecipe, Recipe } from '../../recipe/schema.ts';
import type { Ledger, Result, Task } from '../../state/ledger.ts';
import { outcomeOf, resultOf } from '../../state/ledger.ts';
import type { SqliteLedger } from '../../state/sqlite-ledger.ts';
import type { Posted, RunQueue } from './queue/run-queue.ts';
import type { TaskSource } from './task-source.ts';
import { addTasks, perform, workOn } from './task-source.ts';

/** What a worker needs to read a branch's tasks. It holds no secret. */
export type Assignment =
  | { kind: 'queries'; recipe: Recipe; most?: number }
  | { kind: 'items'; heal: boolean; selection?: Selection }
  | {
      kind: 'crawl';
      recipe: Pick<CrawlRecipe, 'crawl' | 'records'>;
      starts: [string, ...string[]];
      heal: boolean;
      limit?: number;
    };

/** In a crawl with a depth, it matters how near the start a page was found. */
export const hasDepth = (assignment?: Assignment): boolean =>
  assignment?.kind === 'crawl' && assignment.recipe.crawl.depth !== undefined;

interface BranchBase {
  /** Undefined if only this process can read its tasks. */
  readonly assignment?: Assignment;
  /** Whether its tasks account for all that was asked. */
  covers(): Ending;
}

/** A branch whose rows are written as its tasks end, in their order. */
export interface OrderedBranch<T extends Task = Task> extends BranchBase {
  readonly source: TaskSource<T>;
  /** How many tasks are read at a time. Default 1. */
  readonly width?: number;
  /** Its tasks are overlapping parts of one list, so that further parts may settle the doubt about one. */
  readonly divides?: boolean;
  /** It wants no more of the tasks that it has given. */
  readonly isDone?: boolean;
  /** Its tasks, some at a time. The next are asked for when the last have been merged. `shared` is the workers' ledger. */
  expand(shared?: Ledger): Iterable<T[]> | AsyncIterable<T[]>;
  /** A result that needs no reading. */
  recall?(task: T): Result | undefined;
  /** Probes a result that is in doubt, and gives the one that stands. */
  settle?(task: T, result: Result): Promise<Result>;
  /** The rows to write for a task. */
  merge(task: T, result: Result): Row[];
}

/** A branch whose tasks find further tasks, and whose rows are written when none is left. */
export interface SpreadingBranch extends BranchBase {
  sourceFor(ledger: Ledger): TaskSource;
  /** The tasks that it starts from. The next are asked for when all that those led to are done. */
  expand(ledger: Ledger): AsyncIterable<Task[]>;
  merge(ledger: Ledger): AsyncIterable<Row[]>;
}

/** What a branch is run with. */
export interface Runner {
  signal: AbortSignal;
  secrets: Secrets;
  /** Where whole results are kept, for a run that resumes this one. */
  kept?: SqliteLedger;
  queue?: RunQueue;
}

/** The results of some tasks in their order, with a few read ahead. */
async function* inOrder<T>(tasks: T[], width: number, read: (task: T) => Promise<Result>): AsyncGenerator<[T, Result]> {
  const ahead: Promise<Result>[] = [];
  for (const [index, task] of tasks.entries()) {
    for (const next of tasks.slice(index + ahead.length, index + width)) {
      // A result that is never awaited, because the run stops first, must not bring the process down.
      ahead[ahead.push(read(next)) - 1]?.catch(() => undefined);
    }
    yield [task, await (ahead.shift() as Promise<Result>)];
  }
}

async function* resultsOf<T extends Task>(
  branch: OrderedBranch<T>,
  runner: Runner,
  posted?: Posted,
): AsyncGenerator<[T, Result]> {
  const { signal, secrets, kept } = runner;
  const recall = async (task: T): Promise<Result | undefined> => {
    const outcome = await kept?.outcomeOf(task.id);
    return outcome ? resultOf(outcome) : branch.recall?.(task);
  };
  const read = async (task: T): Promise<Result> => {
    const known = await recall(task);
    if (known) return known;
    const fresh = await (posted ? posted.resultOf(task) : perform(branch.source, task, signal));
    const result = (await branch.settle?.(task, fresh)) ?? fresh;
    if (result.ending.isEnd) kept?.keep(task, outcomeOf(result, secrets));
    return result;
  };
  for await (const tasks of branch.expand(posted?.ledger)) {
    const open: T[] = [];
    for (const task of posted ? tasks : []) if (!(await recall(task))) open.push(task);
    await posted?.add(open);
    for await (const done of inOrder(tasks, posted ? 1 : (branch.width ?? 1), read)) {
      yield done;
      if (branch.isDone) return;
    }
  }
}

export async function* runOrdered<T extends Task>(branch: OrderedBranch<T>, runner: Runner): Rows {
  const posted = branch.assignment && (await runner.queue?.post(branch.assignment));
  let open: Doubt | undefined;
  try {
    for await (const [task, result] of resultsOf(branch, runner, posted)) {
      if (!result.ending.isEnd && !branch.divides) open ??= result.ending;
      yield branch.merge(task, result);
    }
  } finally {
    await Promise.all([posted?.close(), branch.source.close?.()]);
  }
  // A branch words the doubt about its tasks, but cannot wave it away.
  const ending = branch.covers();
  return ending.isEnd ? (open ?? ending) : ending;
}

export async function* runSpreading(branch: SpreadingBranch, own: Ledger, context: Context, queue?: RunQueue): Rows {
  const posted = branch.assignment && (await queue?.post(branch.assignment));
  const ledger = posted?.ledger ?? own;
  let ending: Ending | undefined;
  try {
    await ledger.count('stopped', 'reset');
    if (!posted) await own.reopenFailed();
    let workers = posted;
    for await (const tasks of branch.expand(ledger)) {
      await (workers ? workers.add(tasks) : addTasks(ledger, tasks));
      await (workers ? workers.drained() : workOn(ledger, branch.sourceFor(ledger), context));
      // The workers have left by now, and may not come back.
      workers = undefined;
    }
    yield* branch.merge(ledger);
    ending = branch.covers();
    return ending;
  } finally {
    await posted?.close(ending?.kind === 'tasks');
  }
}
