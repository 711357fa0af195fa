// A worker reads the tasks that runs put on Redis, with the same sources as a run on one machine.

import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { CrawlSource } from './crawl/crawl-source.ts';
import type { Context } from './harvest/context.ts';
import { messageOf, UsageError } from './model/errors.ts';
import type { Log } from './model/log.ts';
import { Secrets } from './model/secrets.ts';
import { withEnvironment } from './recipe/values.ts';
import { ChildSource } from './run/children/child-source.ts';
import { DetailSource } from './run/children/detail-source.ts';
import { checkNeeds } from './run/commands/run-recipe.ts';
import { closeContext, maskedLog, openContext } from './run/contexts.ts';
import type { OptionsOf } from './run/options/options.ts';
import { checkOptions } from './run/options/options.ts';
import { PartSource } from './run/sources/part-source.ts';
import { QuerySource } from './run/sources/query-source.ts';
import { SplitSource } from './run/sources/split.ts';
import type { Posting } from './run/tasks/queue/board.ts';
import { aliveKey, BOARD, DECLINED, ledgerOf } from './run/tasks/queue/board.ts';
import { Connection } from './run/tasks/queue/connection.ts';
import { RedisPaceStore } from './run/tasks/queue/pace-store.ts';
import type { Assignment, TaskSource } from './run/tasks/task-source.ts';
import { workOn } from './run/tasks/task-source.ts';
import type { Ledger } from './state/ledger.ts';

export type WorkerOptions = OptionsOf<'work'>;

const POLL = 200;
// A starter that only missed its heartbeat, as when Redis restarted, is back well within this.
const ABANDONED_AFTER = 120_000;
const LONGEST_LEAVING = 5000;

/** A task's own recipe names its secrets by their variables. */
function withVariables(source: TaskSource, { environment, secrets }: Context): TaskSource {
  return {
    isSerial: source.isSerial,
    excuse: source.excuse?.bind(source),
    mayRetry: source.mayRetry?.bind(source),
    read: (task, found) => source.read({ ...task, recipe: withEnvironment(task.recipe, environment, secrets) }, found),
  };
}

function sourceOf(assignment: Assignment, context: Context, ledger: Ledger): TaskSource {
  if (assignment.kind === 'crawl') return new CrawlSource(assignment, context, ledger);
  if (assignment.kind === 'parts') return withVariables(new PartSource(context), context);
  if (assignment.kind === 'splits') return withVariables(new SplitSource(context), context);
  if (assignment.kind === 'children') return withVariables(new ChildSource(context), context);
  if (assignment.kind === 'items') return new DetailSource(context, ledger, assignment);
  const recipe = withEnvironment(assignment.recipe, context.environment, context.secrets);
  return new QuerySource({ recipe }, context, assignment.most);
}

async function join(
  redis: Connection['redis'],
  id: string,
  posting: Posting,
  options: WorkerOptions,
  signal: AbortSignal,
): Promise<void> {
  const secrets = new Secrets();
  const isOwnSite = new URL(posting.urls[0]).origin === options.origin;
  const own = {
    ...options,
    ...posting.manners,
    paceStore: new RedisPaceStore(redis),
    ...(!isOwnSite && { headers: {}, storageState: undefined }),
  };
  checkNeeds(posting.needs, own);
  const opened = openContext(posting.urls, own, { secrets, signal, log: maskedLog(options.log, secrets) });
  const context = isOwnSite ? opened : { ...opened, environment: {} };
  const ledger = ledgerOf(redis, id, posting);
  const told = { requests: 0, renders: 0 };
  const tell = async (): Promise<void> => {
    const now = { requests: context.gate.requests, renders: context.renderer.pagesRendered };
    const more = (['requests', 'renders'] as const).map((name) => [name, now[name] - told[name]] as const);
    Object.assign(told, now);
    for (const [name, count] of more) if (count > 0) await ledger.count(name, count);
  };
  await ledger.count('working', 1);
  try {
    const source = sourceOf(posting.assignment, context, ledger);
    context.gate.log.info(`Joining the run on ${posting.urls[0]}`);
    await ledger.count('joined', 1);
    await workOn(ledger, source, context, tell);
  } finally {
    await tell();
    await ledger.count('working', -1);
    await Promise.all([closeContext(context), ledger.close()]);
    // A last count may have come after the starter had removed the run.
    if (!(await ledger.exists())) await ledger.remove();
  }
}

/** Watches the board, and joins and leaves the work on it. */
class BoardWatcher {
  readonly #connection: Connection;
  readonly #options: WorkerOptions;
  readonly #log: Log;
  readonly #joined = new Map<string, { stop: AbortController; done: Promise<void> }>();
  /** The postings that need something which this worker lacks. */
  readonly #declined = new Set<string>();
  readonly #silentSince = new Map<string, number>();
  /** The runs that it has worked for. */
  readonly #runs = new Set<string>();

  constructor(connection: Connection, options: WorkerOptions, log: Log) {
    this.#connection = connection;
    this.#options = options;
    this.#log = log;
  }

  /** Gives false once it has worked, and every run that it worked for has ended. */
  async look(): Promise<boolean> {
    const { redis } = this.#connection;
    const board = new Map(Object.entries(await redis.hgetall(BOARD)));
    for (const [id, { stop }] of this.#joined) if (!board.has(id)) stop.abort();
    for (const [id, text] of board) {
      const posting: Posting = JSON.parse(text);
      await ((await redis.exists(aliveKey(id))) ? this.#join(id, posting) : this.#noteSilence(id, posting));
    }
    const hasWorked = this.#runs.size > 0;
    // A sweep's details are posted only when its queries are done.
    for (const run of this.#runs) if (!(await redis.exists(aliveKey(run)))) this.#runs.delete(run);
    return !hasWorked || this.#runs.size + this.#joined.size > 0;
  }

  async leave(): Promise<void> {
    const joined = [...this.#joined.values()];
    for (const { stop } of joined) stop.abort();
    const leaving = this.#connection.during(Promise.all(joined.map(({ done }) => done)));
    await Promise.race([leaving.catch(() => undefined), sleep(LONGEST_LEAVING, undefined, { ref: false })]);
  }

  async #noteSilence(id: string, posting: Posting): Promise<void> {
    const { redis } = this.#connection;
    const since = this.#silentSince.get(id) ?? performance.now();
    this.#joined.get(id)?.stop.abort();
    this.#silentSince.set(id, since);
    if (posting.isResumable || performance.now() - since < ABANDONED_AFTER) return;
    await ledgerOf(redis, id, posting).remove();
    await redis.hdel(BOARD, id);
  }

  async #join(id: string, posting: Posting): Promise<void> {
    const { redis } = this.#connection;
    const ledger = ledgerOf(redis, id, posting);
    this.#silentSince.delete(id);
    if (
      this.#joined.has(id) ||
      this.#declined.has(id) ||
      (await ledger.left()) === 0 ||
      (await ledger.count('stopped', 0)) > 0
    )
      return;
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const done = join(redis, id, posting, this.#options, stop.signal).catch(async (error: unknown) => {
      this.#log.warn(`Left the run on ${posting.urls[0]}: ${messageOf(error)}`);
      if (!(error instanceof UsageError)) return sleep(1000);
      this.#declined.add(id);
      // If Redis is away, the starting command goes without the reason.
      await ledger.note(DECLINED, 'reason', error.message).catch(() => undefined);
    });
    this.#joined.set(id, { stop, done: done.finally(() => this.#joined.delete(id)) });
    this.#runs.add(posting.run);
  }
}

/** Works for the runs that were started with the same queue, until the signal is aborted. */
export async function work(address: string, given: WorkerOptions = {}): Promise<void> {
  const options = checkOptions(given);
  if (!options.origin && (options.storageState !== undefined || Object.keys(options.headers ?? {}).length > 0))
    throw new UsageError("Say which site a worker's --header or --storage-state is for, with --origin.");
  const log = maskedLog(options.log, new Secrets());
  const connection = await Connection.open(address, log);
  const watcher = new BoardWatcher(connection, options, log);
  log.info('Waiting for work');
  try {
    while (!options.signal?.aborted && ((await connection.during(watcher.look())) || !options.once)) await sleep(POLL);
  } finally {
    await watcher.leave();
    connection.close();
  }
}
