import { isIP } from 'node:net';
import { Redis } from 'ioredis';
import { codeOf, DowserError, messageOf, UsageError } from '../../../model/errors.ts';
import type { Log } from '../../../model/log.ts';

const LONGEST_OUTAGE = 60_000;

/** A connection that waits out a restart of Redis, and gives up on one that does not come back. */
export class Connection {
  readonly redis: Redis;
  /** Aborted, with the error, when Redis has been away for too long. */
  readonly lost: AbortSignal;
  readonly #losing = new AbortController();
  readonly #name: string;
  #timer: NodeJS.Timeout | undefined;

  private constructor(address: string) {
    const { protocol, host, hostname } = new URL(address);
    this.#name = `${protocol}//${host}`;
    this.lost = this.#losing.signal;
    this.redis = new Redis(address, {
      lazyConnect: true,
      maxRetriesPerRequest: null,
      connectTimeout: 5000,
      // Hosted services route by this name, and Node sends none unless it is told. An IP address is no such name.
      ...(protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, '')) && { tls: { servername: hostname } }),
      retryStrategy: (times) => Math.min(times * 100, 1000),
    });
  }

  static async open(address: string, log: Log, patience = LONGEST_OUTAGE): Promise<Connection> {
    if (!/^rediss?:\/\//.test(address) || !URL.canParse(address))
      throw new UsageError('--queue takes the URL of a Redis, such as redis://localhost:6379.');
    const connection = new Connection(address);
    const { redis } = connection;
    let fault: unknown;
    redis.on('error', (error) => {
      fault ??= error;
    });
    const silence = new Promise((_, reject) => setTimeout(() => reject(new Error('it does not answer')), 6000).unref());
    await Promise.race([redis.connect(), silence]).catch((error: unknown) => {
      redis.disconnect();
      throw new DowserError(
        `Cannot reach Redis at ${connection.#name} (${codeOf(fault) ?? messageOf(fault ?? error)}); check the address and that it is running.`,
      );
    });
    // Hosted services often turn CONFIG off, but not INFO.
    const policy = /^maxmemory_policy:(\S+)/m.exec(await redis.info('memory').catch(() => ''))?.[1] ?? 'noeviction';
    if (policy !== 'noeviction') {
      redis.disconnect();
      throw new UsageError(
        `Redis at ${connection.#name} drops keys when it is full (maxmemory-policy ${policy}), and a run would lose pages; set the policy to noeviction.`,
      );
    }
    redis.on('reconnecting', () => {
      if (!connection.#timer) log.warn(`The connection to Redis at ${connection.#name} broke; waiting for it`);
      connection.#timer ??= setTimeout(() => {
        connection.#losing.abort(
          new DowserError(
            `Redis at ${connection.#name} has been away for ${patience / 1000} s; start it, and run the same command again.`,
            { kind: 'storage' },
          ),
        );
        redis.disconnect();
      }, patience);
    });
    redis.on('ready', () => {
      clearTimeout(connection.#timer);
      connection.#timer = undefined;
    });
    return connection;
  }

  /** Waits for some work with Redis, but not past the point at which Redis is given up. */
  async during<T>(work: Promise<T>): Promise<T> {
    let giveUp = (): void => undefined;
    const lost = new Promise<never>((_, reject) => {
      giveUp = () => reject(this.lost.reason);
    });
    this.lost.addEventListener('abort', giveUp);
    if (this.lost.aborted) giveUp();
    try {
      return await Promise.race([work, lost]);
    } catch (error) {
      if (this.lost.aborted) throw this.lost.reason;
      throw error instanceof Error && error.name === 'ReplyError'
        ? new DowserError(`Redis at ${this.#name} refused a command (${error.message}); correct that, and run again.`, {
            kind: 'storage',
            cause: error,
          })
        : error;
    } finally {
      this.lost.removeEventListener('abort', giveUp);
    }
  }

  close(): void {
    clearTimeout(this.#timer);
    this.redis.disconnect();
  }
}
