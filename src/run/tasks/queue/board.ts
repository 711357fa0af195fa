// The work that is on offer to workers.

import type { Redis } from 'ioredis';
import type { PolitenessOptions } from '../../../politeness/gate.ts';
import type { Recipe } from '../../../recipe/schema.ts';
import type { Assignment } from '../task-source.ts';
import { hasDepth } from '../task-source.ts';
import { RedisLedger } from './redis-ledger.ts';
export const BOARD = 'dowser:board';
/** For how long work goes on when the command that started it is no longer heard from. */
export const HEARTBEAT = 15_000;
/** Stands while a posting has work for workers, or while a run may post more. */
export const aliveKey = (id: string): string => `dowser:${id}:alive`;

/** One branch of a run. It holds no header, cookie or password. */
export interface Posting {
  assignment: Assignment;
  run: string;
  urls: [string, ...string[]];
  needs: Pick<Recipe, 'needsHeaders' | 'needsSignIn'>;
  /** How the starter asked for requests to be made. */
  manners: Pick<
    PolitenessOptions,
    'delay' | 'concurrency' | 'retryFor' | 'contact' | 'userAgent' | 'ignoreRobots' | 'allowPrivate' | 'encoding'
  >;
  /** Its starter has a state, and may come back to it. */
  isResumable: boolean;
}

export function ledgerOf(redis: Redis, id: string, { manners, assignment }: Posting): RedisLedger {
  return new RedisLedger(redis, id, { concurrency: manners.concurrency ?? 1, reopensShallower: hasDepth(assignment) });
}

/** The group of a ledger's notes in which a worker says why it cannot join. */
export const DECLINED = 'declined';
