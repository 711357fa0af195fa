// A run's browser. This folder launches it, opens pages, and presses and scrolls them; no other imports Playwright.

import type { HttpResponse } from '../model/observation.ts';
import type { Gate } from '../politeness/gate.ts';
import type { BrowserOptions } from './launch.ts';
import type { Tab, Visit } from './tab.ts';

/** A browser that crashes more often than this on the same work is crashed by that work. */
const MOST_CRASHES = 2;

/** Starts the browser only when a page has to be rendered. */
export class Renderer {
  pagesRendered = 0;
  /** The site has been found to need its consent notice out of the way. */
  declinesConsent = false;
  /** A page as plain HTTP has just got it. The next visit takes it, and does not ask the site again. */
  inHand: HttpResponse | undefined;
  readonly #gate: Gate;
  readonly #options: BrowserOptions;
  #tab: Promise<Tab> | undefined;
  #closing: Promise<unknown> | undefined;

  constructor(gate: Gate, options: BrowserOptions) {
    this.#gate = gate;
    this.#options = options;
  }

  /** Starts the browser, which may then take its time while other work is done. */
  warmUp(): void {
    // Loading Playwright takes longer than many a run that needs no browser.
    this.#tab ??= import('./tab.ts').then(({ Tab }) => Tab.open(this.#gate, this.#options));
    this.#tab.catch(() => undefined);
  }

  async visit(url: string, how: Visit = {}): Promise<Tab> {
    const { inHand } = this;
    this.inHand = undefined;
    this.#gate.signal.throwIfAborted();
    if (this.pagesRendered > 0 && (await this.hasCrashed())) await this.close();
    this.warmUp();
    const tab = await (this.#tab as Promise<Tab>);
    await tab.visit(url, { ...how, inHand });
    if (this.#options.onPage) await tab.lend(this.#options.onPage);
    this.pagesRendered++;
    return tab;
  }

  async hasCrashed(): Promise<boolean> {
    return !this.#gate.signal.aborted && (await this.current())?.isGone === true;
  }

  /** Does some work again in a new browser, if this one crashes during it. */
  async despiteCrashes<T>(work: () => Promise<T>): Promise<T> {
    for (let crashes = 0; crashes < MOST_CRASHES; crashes++) {
      // A dead page shows nothing, which the work may take for an answer.
      const [outcome] = await Promise.allSettled([work()]);
      if (!(await this.hasCrashed()))
        return outcome.status === 'fulfilled' ? outcome.value : Promise.reject(outcome.reason);
      this.#gate.log.warn('The browser crashed; going on in a new one');
      await this.close();
    }
    return work();
  }

  /** A browser of its own, with the same gate and settings. */
  another(): Renderer {
    return new Renderer(this.#gate, this.#options);
  }

  /** The user's own code acts on each page. */
  get hasHook(): boolean {
    return this.#options.onPage !== undefined;
  }

  get isOpen(): boolean {
    return this.#tab !== undefined;
  }

  /** The tab as the last visit left it, if the browser is still there. */
  async current(): Promise<Tab | undefined> {
    return this.#tab?.catch(() => undefined);
  }

  async close(): Promise<void> {
    const tab = this.#tab;
    this.#tab = undefined;
    if (tab) this.#closing = Promise.all([this.#closing, tab.then((open) => open.close()).catch(() => undefined)]);
    await this.#closing;
  }
}
