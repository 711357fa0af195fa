// The crawls that workers may join.
import type { Redis } from 'ioredis';
import type { Brief } from '../../crawl/visitor.ts';
import type { PolitenessOptions } from '../../politeness/gate.ts';
import { RedisLedger } from './redis-ledger.ts';

export const BOARD = 'dowser:crawls';
/** For how long a crawl goes on when the command that started it is no longer heard from. */
export const HEARTBEAT = 15_000;
export const aliveKey = (id: string): string => `dowser:${id}:alive`;

export interface Posting extends Brief {
  /** How the starter asked for the crawl to be made. It holds no header or cookie. */
  manners: Pick<
    PolitenessOptions,
    'delay' | 'concurrency' | 'retryFor' | 'contact' | 'userAgent' | 'ignoreRobots' | 'allowPrivate'
  >;
  limit?: number;
  /** Its starter has a state, and may come back to it. */
  isResumable: boolean;
}

export function ledgerOf(redis: Redis, id: string, { manners, recipe }: Posting): RedisLedger {
  return new RedisLedger(redis, id, {
    concurrency: manners.concurrency ?? 1,
    reopensShallower: recipe.crawl.depth !== undefined,
  });
}
