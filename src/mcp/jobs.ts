// Work that may outlast a call. A job is known by its tool and arguments, so the same call again waits for the same job.

import PQueue from 'p-queue';
import { UsageError } from '../model/errors.ts';
import type { Log } from '../model/log.ts';
import type { Progress } from '../run/options/option-table.ts';

/** Each may have a browser. */
const MOST_RUNNING = 3;
const MOST_JOBS = 50;

export interface Watching {
  signal: AbortSignal;
  log: Log;
  onProgress(progress: Progress): void;
}

export class Job<T> {
  readonly done: Promise<T>;
  result: T | undefined;
  progress: Progress = { records: 0, expected: null };
  /** What it is doing. */
  note = 'Waiting for its turn';
  /** How many calls wait for it. */
  waiting = 0;
  /** A call has been given its result, or has cancelled it. */
  isCollected = false;
  readonly #stopping = new AbortController();

  /** `work` must not throw. */
  constructor(work: (watching: Watching) => Promise<T>, turns: PQueue, log: Log) {
    const { signal } = this.#stopping;
    const info = (message: string): void => {
      this.note = message;
      log.info(message);
    };
    const watching = {
      signal,
      log: { debug: (message: string) => log.debug(message), warn: (message: string) => log.warn(message), info },
      onProgress: (progress: Progress) => {
        this.progress = progress;
      },
    };
    let started: Promise<T> | undefined;
    const start = (): Promise<T> => {
      started ??= work(watching);
      return started;
    };
    this.done = new Promise<T>((resolve) => {
      // One that is stopped while it waits its turn ends at once.
      signal.addEventListener('abort', () => resolve(start()));
      void turns.add(() => start().then(resolve));
    }).then((result) => {
      this.result = result;
      return result;
    });
  }

  stop(): Promise<T> {
    this.#stopping.abort();
    return this.done;
  }
}

export class Jobs<T> {
  readonly #all = new Map<string, Job<T>>();
  readonly #turns = new PQueue({ concurrency: MOST_RUNNING });
  readonly #log: Log;

  constructor(log: Log) {
    this.#log = log;
  }

  /** The latest job of this name, which may have ended. */
  find(name: string): Job<T> | undefined {
    return this.#all.get(name);
  }

  start(name: string, work: (watching: Watching) => Promise<T>): Job<T> {
    this.#all.delete(name);
    const [oldest = ''] = [...this.#all].find(([, { result }]) => result) ?? [];
    if (this.#all.size >= MOST_JOBS && !this.#all.delete(oldest))
      throw new UsageError(`${MOST_JOBS} jobs have not ended yet; wait for one, or cancel it.`);
    const job = new Job(work, this.#turns, this.#log);
    this.#all.set(name, job);
    return job;
  }

  /** What they have read is written, as by any run that is interrupted. */
  async stopAll(): Promise<void> {
    await Promise.all([...this.#all.values()].map((job) => job.stop()));
  }
}
