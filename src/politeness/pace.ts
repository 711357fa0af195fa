import PQueue from 'p-queue';
import type { Clock } from '../model/clock.ts';
import { REAL_CLOCK } from '../model/clock.ts';

/** When each host was last asked. Processes that share one store keep one pace. */
export interface PaceStore {
  /** Takes the host's turn if `gap` ms have passed since the last, and gives 0; else gives the ms still to wait. */
  claim(host: string, gap: number): Promise<number>;
  /** Counts the next gap from now, and allows no turn for `pause` ms. */
  mark(host: string, pause: number): Promise<void>;
  /** Waits for one of the host's `most` slots, and gives the way to free it. A store that one process has to itself needs none. */
  hold?(host: string, most: number, signal: AbortSignal): Promise<() => Promise<void>>;
}

export class MemoryPaceStore implements PaceStore {
  readonly #hosts = new Map<string, { last: number; notBefore: number }>();
  readonly #clock: Clock;

  constructor(clock = REAL_CLOCK) {
    this.#clock = clock;
  }

  async claim(host: string, gap: number): Promise<number> {
    const now = this.#clock.now();
    const { last, notBefore } = this.#hosts.get(host) ?? { last: -Infinity, notBefore: 0 };
    const wait = Math.max(last + gap, notBefore) - now;
    if (wait > 0) return wait;
    this.#hosts.set(host, { last: now, notBefore });
    return 0;
  }

  async mark(host: string, pause: number): Promise<void> {
    const now = this.#clock.now();
    this.#hosts.set(host, { last: now, notBefore: Math.max(this.#hosts.get(host)?.notBefore ?? 0, now + pause) });
  }
}

export interface PaceSettings {
  /** Milliseconds. Each gap is this plus up to half again. */
  delay: number;
  concurrency: number;
  store: PaceStore;
  clock: Clock;
  signal: AbortSignal;
}

const FIRST_SLOWDOWN = 250;
const MAX_SLOWDOWN = 10_000;
const NOTICEABLE_LATENCY = 250;

/** The pace of one host: how many requests at once, and how far apart. */
export class HostPace {
  readonly #host: string;
  readonly #settings: PaceSettings;
  // p-queue's own interval is fixed and counts from starts; our gap varies and counts from ends too.
  readonly #queue: PQueue;
  #afterErrors = 0;
  #afterLatency = 0;
  /** By the type of the answer, as a site's API may always be slower than its pages. */
  readonly #usualLatencies = new Map<string, number>();

  constructor(host: string, settings: PaceSettings) {
    this.#host = host;
    this.#settings = settings;
    this.#queue = new PQueue({ concurrency: settings.concurrency });
  }

  /** Milliseconds added to each gap because the host seems to struggle. */
  get slowdown(): number {
    return Math.max(this.#afterErrors, this.#afterLatency);
  }

  /** How many requests are under way at a time, going by the delay and the host's speed. */
  get atOnce(): number {
    const { concurrency, delay } = this.#settings;
    return Math.min(concurrency, delay > 0 ? 1 + Math.max(0, ...this.#usualLatencies.values()) / delay : Infinity);
  }

  /** Runs a task in one of the host's slots. */
  inSlot<T>(task: () => Promise<T>): Promise<T> {
    const { store, concurrency, signal } = this.#settings;
    return this.#queue.add(async () => {
      const free = await store.hold?.(this.#host, concurrency, signal);
      return task().finally(free);
    });
  }

  /** Waits for the host's next turn, which is at least `floor` ms after the last. */
  async turn(floor: number): Promise<void> {
    const { delay, store, clock, signal } = this.#settings;
    const gap = Math.max(delay * (1 + Math.random() / 2), floor);
    for (;;) {
      signal.throwIfAborted();
      const wait = await store.claim(this.#host, gap + this.slowdown);
      if (wait <= 0) return;
      await clock.sleep(Math.min(Math.ceil(wait), 60_000), signal);
    }
  }

  mark(pause = 0): Promise<void> {
    return this.#settings.store.mark(this.#host, pause);
  }

  noteSuccess(latency: number, type = ''): void {
    this.#afterErrors = this.#afterErrors > FIRST_SLOWDOWN / 2 ? this.#afterErrors / 2 : 0;
    const usual = this.#usualLatencies.get(type) ?? latency;
    const excess = latency - 2 * usual;
    this.#afterLatency = excess > NOTICEABLE_LATENCY ? Math.min(excess, MAX_SLOWDOWN) : this.#afterLatency / 2;
    if (this.#afterLatency < 10) this.#afterLatency = 0;
    this.#usualLatencies.set(type, usual * 0.9 + latency * 0.1);
  }

  /** An error's latency is not counted: errors come fast, and would make a sick host look well. */
  noteError(): void {
    this.#afterErrors = Math.min(Math.max(this.#afterErrors * 2, FIRST_SLOWDOWN), MAX_SLOWDOWN);
  }
}
