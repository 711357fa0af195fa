// How one task is read, whether here or by a worker.

import type { Selection } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import { DowserError, orFault } from '../../model/errors.ts';
import type { Ending } from '../../model/evidence.ts';
import { doubtOf } from '../../model/evidence.ts';
import type { CrawlRecipe, Recipe } from '../../recipe/schema.ts';
import type { Claim, Ledger, Result, Task, TaskNotes } from '../../state/ledger.ts';
import { outcomeOf } from '../../state/ledger.ts';
import { workThrough } from './lanes.ts';

export interface TaskSource<T extends Task = Task> {
  /** It has one browser, so it reads one task at a time. */
  readonly isSerial?: boolean;
  /** Adds the tasks that it finds to `found`. They count even if it then throws. */
  read(task: T, found: T[]): Promise<Result>;
  /** How a task that met a fault counts, if it is no failure. */
  excuse?(task: T, fault: DowserError): Promise<Result | undefined>;
  mayRetry?(fault: DowserError): boolean;
  /** Asked before each task of a ledger: false ends the work. */
  mayGoOn?(task: T): Promise<boolean>;
  close?(): Promise<void>;
}

const ATTEMPTS = 2;
const TASKS_AT_ONCE = 5000;

export const resultWithout = (ending: Ending, notes?: TaskNotes): Result => ({ ...notes, rows: [], ending });

/** Reads a task once. A site's fault becomes its doubt; undefined if it is to have another try. */
export async function attempt<T extends Task>(
  source: TaskSource<T>,
  task: T,
  found: T[],
  signal: AbortSignal,
): Promise<Result | undefined> {
  const result = await orFault(source.read(task, found));
  if (!(result instanceof DowserError) && result.ending.isEnd) return result;
  // What the end of the run broke off says nothing about the task.
  signal.throwIfAborted();
  if (!(result instanceof DowserError)) return result;
  const excused = await source.excuse?.(task, result);
  if (excused || (task.tries + 1 < ATTEMPTS && source.mayRetry?.(result))) return excused;
  return resultWithout(doubtOf(result));
}

/** Reads a task, and tries it again at once where that is due. */
export async function perform<T extends Task>(source: TaskSource<T>, task: T, signal: AbortSignal): Promise<Result> {
  return (await attempt(source, task, [], signal)) ?? perform(source, { ...task, tries: task.tries + 1 }, signal);
}

export async function addTasks(ledger: Ledger, tasks: Task[]): Promise<void> {
  for (let from = 0; from < tasks.length; from += TASKS_AT_ONCE)
    await ledger.add(tasks.slice(from, from + TASKS_AT_ONCE));
}

/** Reads a ledger's tasks, and those that they lead to, until none is left. `onTask` is called after each. */
export async function workOn(
  ledger: Ledger,
  source: TaskSource,
  { gate, secrets }: Context,
  onTask?: () => Promise<void>,
): Promise<void> {
  const visit = async ({ task, finish, retry }: Claim): Promise<void> => {
    const found: Task[] = [];
    const result = await attempt(source, task, found, gate.signal);
    if (!result) return addTasks(ledger, found).then(retry);
    const { isEnd, kind, reason } = result.ending;
    if (reason) gate.log[isEnd ? 'debug' : 'warn'](`${task.url}: ${reason}`);
    await addTasks(ledger, found.splice(0, found.length - TASKS_AT_ONCE));
    await finish(outcomeOf(result, secrets), found);
    if (kind === 'taken') await ledger.count('taken', 1);
    await onTask?.();
  };
  const mayGoOn = async ({ task }: Claim): Promise<boolean> => (await source.mayGoOn?.(task)) ?? true;
  const concurrency = source.isSerial ? 1 : gate.concurrency;
  await workThrough(ledger, visit, { concurrency, signal: gate.signal, mayGoOn }).finally(() => source.close?.());
}

/** What a worker needs to read some tasks. It holds no secret. */
export type Assignment =
  | { kind: 'queries'; recipe: Recipe; most?: number }
  | { kind: 'parts' }
  | { kind: 'splits' }
  | { kind: 'children'; table: string }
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
