import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CrawlOptions } from '../../crawl/crawl.ts';
import type { Brief } from '../../crawl/visitor.ts';
import type { Context } from '../../harvest/context.ts';
import { DowserError } from '../../model/errors.ts';
import type { History } from '../../state/history.ts';
import type { Ledger } from '../../state/ledger.ts';
import type { JobContext } from '../run.ts';
import { aliveKey, BOARD, HEARTBEAT, ledgerOf, type Posting } from './board.ts';
import { Connection } from './connection.ts';

export interface QueuedCrawl {
  ledger: Ledger;
  /** Until the workers are done, or the run is stopped. */
  wait(context: Context): Promise<void>;
  close(): Promise<void>;
}

const POLL = 100;
const QUIET = 5000;
const LAST_WORDS = 2000;

/** Puts a crawl on Redis for workers, or takes up the one that the state names. */
export async function startOnQueue(
  address: string,
  brief: Brief,
  options: CrawlOptions,
  memory: History,
  { log, signal, secrets }: JobContext,
): Promise<QueuedCrawl> {
  const connection = await Connection.open(
    address,
    log,
    options.retryFor === undefined ? undefined : Math.max(options.retryFor * 1000, 1000),
  );
  const { redis } = connection;
  const { delay, concurrency, retryFor, contact, userAgent, ignoreRobots, allowPrivate, limit } = options;
  const posting: Posting = {
    ...brief,
    manners: { delay, concurrency, retryFor, contact, userAgent, ignoreRobots, allowPrivate },
    limit,
    isResumable: memory.store.isLasting,
  };
  const id = memory.store.note<string>('run queue') ?? randomUUID();
  const ledger = ledgerOf(redis, id, posting);
  secrets.add(decodeURIComponent(new URL(address).password));
  memory.store.setNote('run queue', id);
  await connection.during(ledger.create());
  let isDone = false;

  const watch = async ({ gate, renderer }: Context): Promise<void> => {
    await redis.multi().set(aliveKey(id), 1, 'PX', HEARTBEAT).hset(BOARD, id, JSON.stringify(posting)).exec();
    log.info('The crawl is on the queue; waiting for its workers');
    let [last, movedAt, patience] = ['', performance.now(), QUIET];
    while (!signal.aborted && (await ledger.left()) > 0 && (await ledger.count('stopped', 0)) === 0) {
      await redis.set(aliveKey(id), 1, 'PX', HEARTBEAT);
      await sleep(POLL);
      const now = `${await ledger.left()} ${await ledger.count('taken', 0)}`;
      if (now !== last) [last, movedAt, patience] = [now, performance.now(), QUIET];
      if (performance.now() - movedAt < patience) continue;
      if ((await ledger.count('joined', 0)) === 0)
        log.warn('No worker has joined; start one with "dowser worker --queue" and the same URL');
      await ledger.reconcile();
      patience *= 2;
    }
    // An empty Redis has no tasks left either.
    if (!(await ledger.exists()))
      throw new DowserError(
        'Redis has lost the crawl, as it does when it restarts with no persistence; turn on "appendonly", and run again.',
      );
    await redis.del(aliveKey(id));
    for (
      const until = performance.now() + LAST_WORDS;
      performance.now() < until && (await ledger.count('working', 0)) > 0;
    )
      await sleep(POLL / 5);
    gate.requests += await ledger.count('requests', 0);
    renderer.pagesRendered += await ledger.count('renders', 0);
    isDone = !signal.aborted;
  };
  return {
    ledger,
    wait: (context) => connection.during(watch(context)),
    async close() {
      const tidy = async (): Promise<void> => {
        await ledger.close();
        if (posting.isResumable && !isDone) return;
        await redis.hdel(BOARD, id);
        await ledger.remove();
      };
      if (redis.status === 'ready') await connection.during(tidy()).catch(() => undefined);
      connection.close();
    },
  };
}
