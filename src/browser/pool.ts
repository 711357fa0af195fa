import PQueue from 'p-queue';
import type { Renderer } from './renderer.ts';

const MOST_BROWSERS = 3;
// A browser's memory creeps up however many of its contexts are closed.
const PAGES_PER_BROWSER = 200;

/** The browsers of a run that renders many pages. Each host has one at a time, so a slow host holds up no other. */
export class BrowserPool {
  readonly #main: Renderer;
  readonly #idle: Renderer[] = [];
  readonly #all = new Set<Renderer>();
  readonly #slots = new PQueue({ concurrency: MOST_BROWSERS });
  readonly #hosts = new Map<string, PQueue>();

  /** What its browsers render is counted by `main`. */
  constructor(main: Renderer, signal: AbortSignal) {
    this.#main = main;
    signal.addEventListener('abort', () => void this.close());
  }

  /** Does some work when the host's earlier work is done. */
  inTurn<T>(url: string, work: () => Promise<T>): Promise<T> {
    const { host } = new URL(url);
    const queue = this.#hosts.get(host) ?? new PQueue({ concurrency: 1 }).on('idle', () => this.#hosts.delete(host));
    this.#hosts.set(host, queue);
    return queue.add(work);
  }

  /** Lends a browser. If it crashes, the work is done again in another. */
  use<T>(work: (renderer: Renderer) => Promise<T>): Promise<T> {
    return this.#slots.add(async () => {
      const renderer = this.#idle.pop() ?? this.#main.another();
      const before = renderer.pagesRendered;
      this.#all.add(renderer);
      try {
        return await renderer.despiteCrashes(() => work(renderer));
      } finally {
        this.#main.pagesRendered += renderer.pagesRendered - before;
        if (renderer.pagesRendered < PAGES_PER_BROWSER) this.#idle.push(renderer);
        else await renderer.close().then(() => this.#all.delete(renderer));
      }
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#all].map((renderer) => renderer.close()));
  }
}
