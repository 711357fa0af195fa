import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import type { PaceStore } from '../../../politeness/pace.ts';

/** How long a worker that has died keeps its slot. */
const LEASE = 6000;
const POLL = 10;
// Redis's clock is the one that all workers share.
const NOW = "local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)";
const KEEP = "redis.call('PEXPIRE', KEYS[1], math.max(0, notBefore - now) + 3600000)";
const READ = "local notBefore = tonumber(redis.call('HGET', KEYS[1], 'notBefore') or 0)";

const CLAIM = `${NOW} ${READ}
  local wait = math.max(tonumber(redis.call('HGET', KEYS[1], 'last') or 0) + tonumber(ARGV[1]), notBefore) - now
  if wait > 0 then return math.ceil(wait) end
  redis.call('HSET', KEYS[1], 'last', now) ${KEEP}
  return 0`;

const MARK = `${NOW} ${READ}
  notBefore = math.max(notBefore, now + math.ceil(tonumber(ARGV[1])))
  redis.call('HSET', KEYS[1], 'last', now, 'notBefore', notBefore) ${KEEP}`;

const HOLD = `${NOW}
  redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now)
  if not redis.call('ZSCORE', KEYS[1], ARGV[1]) and redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[2]) then return 0 end
  redis.call('ZADD', KEYS[1], now + ${LEASE}, ARGV[1])
  redis.call('PEXPIRE', KEYS[1], ${LEASE})
  return 1`;

/** One pace for each host, across every worker and every crawl on a Redis. */
export class RedisPaceStore implements PaceStore {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  claim(host: string, gap: number): Promise<number> {
    return this.#redis.eval(CLAIM, 1, `dowser:pace:${host}`, gap) as Promise<number>;
  }

  async mark(host: string, pause: number): Promise<void> {
    await this.#redis.eval(MARK, 1, `dowser:pace:${host}`, pause);
  }

  async hold(host: string, most: number, signal: AbortSignal): Promise<() => Promise<void>> {
    const key = `dowser:slots:${host}`;
    const token = randomUUID();
    const take = (): Promise<unknown> => this.#redis.eval(HOLD, 1, key, token, most);
    while (!(await take())) await sleep(POLL, undefined, { signal });
    const renewing = setInterval(() => void take().catch(() => undefined), LEASE / 4).unref();
    return async () => {
      clearInterval(renewing);
      await this.#redis.zrem(key, token);
    };
  }
}
