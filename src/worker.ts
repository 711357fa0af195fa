import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { Visitor } from './crawl/visitor.ts';
import { messageOf, UsageError } from './model/errors.ts';
import { Secrets } from './model/secrets.ts';
import { closeContext, maskedLog, openContext } from './run/contexts.ts';
import { withinLimits, workThrough } from './run/lanes.ts';
import { checkOptions, checkUrl, type RunOptions } from './run/options.ts';
import { aliveKey, BOARD, ledgerOf, type Posting } from './run/queue/board.ts';
import { Connection } from './run/queue/connection.ts';
import { RedisPaceStore } from './run/queue/pace-store.ts';
import { checkNeeds } from './run/run-recipe.ts';
import type { Claim } from './state/ledger.ts';

export interface WorkerOptions
  extends Pick<RunOptions, 'signal' | 'log' | 'browser' | 'sandbox' | 'resolver' | 'headers' | 'storageState'> {
  /** The site that `headers` and `storageState` are for. They are used only in crawls that start there. */
  origin?: string;
  /** End when a crawl has ended and no other is waiting. */
  once?: boolean;
}

const POLL = 200;
// A starter that only missed its heartbeat, as when Redis restarted, is back well within this.
const ABANDONED_AFTER = 120_000;

async function join(
  redis: Redis,
  id: string,
  posting: Posting,
  options: WorkerOptions,
  signal: AbortSignal,
): Promise<void> {
  const secrets = new Secrets();
  const isOwnSite = new URL(posting.starts[0]).origin === options.origin;
  const own = {
    ...options,
    ...posting.manners,
    paceStore: new RedisPaceStore(redis),
    ...(!isOwnSite && { headers: {}, storageState: undefined }),
  };
  checkNeeds(posting.recipe, own);
  const context = openContext(posting.starts, own, { secrets, signal, log: maskedLog(options.log, secrets) });
  const ledger = ledgerOf(redis, id, posting);
  const visitor = new Visitor(posting, context, ledger);
  const told = { requests: 0, renders: 0 };
  const tell = async (): Promise<void> => {
    for (const [name, count] of [
      ['requests', context.gate.requests],
      ['renders', context.renderer.pagesRendered],
    ] as const) {
      const more = count - told[name];
      told[name] = count;
      if (more > 0) await ledger.count(name, more);
    }
  };
  context.gate.log.info(`Joining the crawl of ${posting.starts[0]}`);
  await Promise.all([ledger.count('joined', 1), ledger.count('working', 1), visitor.prepare()]);
  try {
    const lanes = {
      concurrency: context.gate.concurrency,
      signal,
      mayGoOn: withinLimits(ledger, { ...posting.recipe.crawl, limit: posting.limit }),
    };
    await workThrough(ledger, (claim: Claim) => visitor.visit(claim).then(tell), lanes);
  } finally {
    await tell();
    await ledger.count('working', -1);
    await Promise.all([visitor.close(), closeContext(context), ledger.close()]);
    // A last count may have come after the starter had removed the crawl.
    if (!(await ledger.exists())) await ledger.remove();
  }
}

/** Works on the crawls that were started with the same queue, until the signal is aborted. */
export async function work(address: string, given: WorkerOptions = {}): Promise<void> {
  const options = { ...checkOptions(given), origin: given.origin && new URL(checkUrl(given.origin)).origin };
  if (!options.origin && (options.storageState !== undefined || Object.keys(options.headers ?? {}).length > 0))
    throw new UsageError("Say which site a worker's --header or --storage-state is for, with --origin.");
  const log = maskedLog(options.log, new Secrets());
  const connection = await Connection.open(address, log);
  const { redis } = connection;
  const jobs = new Map<string, { stop: AbortController; done: Promise<void> }>();
  const [declined, silentSince] = [new Set<string>(), new Map<string, number>()];
  let hasWorked = false;
  const look = async (): Promise<void> => {
    const board = new Map(Object.entries(await redis.hgetall(BOARD)));
    for (const [id, { stop }] of jobs) if (!board.has(id)) stop.abort();
    for (const [id, text] of board) {
      const posting: Posting = JSON.parse(text);
      const ledger = ledgerOf(redis, id, posting);
      if (!(await redis.exists(aliveKey(id)))) {
        jobs.get(id)?.stop.abort();
        silentSince.set(id, silentSince.get(id) ?? performance.now());
        if (!posting.isResumable && performance.now() - (silentSince.get(id) as number) > ABANDONED_AFTER)
          await ledger.remove().then(() => redis.hdel(BOARD, id));
        continue;
      }
      silentSince.delete(id);
      if (jobs.has(id) || declined.has(id) || (await ledger.left()) === 0 || (await ledger.count('stopped', 0)) > 0)
        continue;
      const stop = new AbortController();
      setMaxListeners(0, stop.signal);
      const done = join(redis, id, posting, options, stop.signal).catch((error: unknown) => {
        if (error instanceof UsageError) declined.add(id);
        log.warn(`Left the crawl of ${posting.starts[0]}: ${messageOf(error)}`);
        return sleep(error instanceof UsageError ? 0 : 1000);
      });
      jobs.set(id, { stop, done: done.finally(() => jobs.delete(id)) });
      hasWorked = true;
    }
  };
  log.info('Waiting for crawls');
  try {
    do await connection.during(look().then(() => sleep(POLL)));
    while (!options.signal?.aborted && !(options.once && hasWorked && jobs.size === 0));
  } finally {
    for (const { stop } of jobs.values()) stop.abort();
    const leaving = connection.during(Promise.all([...jobs.values()].map(({ done }) => done)));
    await Promise.race([leaving.catch(() => undefined), sleep(5000, undefined, { ref: false })]);
    connection.close();
  }
}
