import PQueue from 'p-queue';
import type { Context, Renderer } from '../harvest/context.ts';

const MOST_BROWSERS = 3;
// A browser's memory creeps up however many of its contexts are closed.
const PAGES_PER_BROWSER = 200;
const MOST_CRASHES = 2;

/** The browsers of a run that renders many pages. Each host has one at a time, so a slow host holds up no other. */
export class BrowserPool {
  readonly #context: Context;
  readonly #idle: Renderer[] = [];
  readonly #all = new Set<Renderer>();
  readonly #slots = new PQueue({ concurrency: MOST_BROWSERS });
  readonly #hosts = new Map<string, PQueue>();

  constructor(context: Context) {
    this.#context = context;
    context.gate.signal.addEventListener('abort', () => void this.close());
  }

  /** Does some work when the host's earlier work is done. `work` gets a way to borrow a browser. */
  inTurn<T>(url: string, work: () => Promise<T>): Promise<T> {
    const { host } = new URL(url);
    const queue = this.#hosts.get(host) ?? new PQueue({ concurrency: 1 }).on('idle', () => this.#hosts.delete(host));
    this.#hosts.set(host, queue);
    return queue.add(work);
  }

  /** Lends a browser. If it crashes, the work is done again in another. */
  use<T>(work: (context: Context) => Promise<T>): Promise<T> {
    return this.#slots.add(async () => {
      for (let crashes = 0; ; crashes++) {
        const renderer = this.#idle.pop() ?? this.#context.renderer.another();
        const before = renderer.pagesRendered;
        this.#all.add(renderer);
        const hasCrashed = async (): Promise<boolean> =>
          crashes < MOST_CRASHES && !this.#context.gate.signal.aborted && (await renderer.current())?.isGone === true;
        try {
          const result = await work({ ...this.#context, renderer, pages: undefined });
          if (!(await hasCrashed())) return result;
        } catch (error) {
          if (!(await hasCrashed())) throw error;
        } finally {
          this.#context.renderer.pagesRendered += renderer.pagesRendered - before;
          if (renderer.pagesRendered < PAGES_PER_BROWSER) this.#idle.push(renderer);
          else await renderer.close().then(() => this.#all.delete(renderer));
        }
        this.#context.gate.log.warn('The browser crashed; going on in a new one');
      }
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#all].map((renderer) => renderer.close()));
  }
}
