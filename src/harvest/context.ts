import type { BrowserOptions } from '../browser/launch.ts';
import type { Tab } from '../browser/tab.ts';
import type { HttpResponse } from '../model/observation.ts';
import type { PageMemory } from '../model/page-memory.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Step } from '../model/step.ts';
import type { Collection } from '../network-sniffer/ranking/collections.ts';
import type { Gate } from '../politeness/gate.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { PageFetcher } from './sources/fetcher.ts';

/** A run's browser, started only when a page has to be rendered. */
export class Renderer {
  pagesRendered = 0;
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
    this.#tab ??= import('../browser/tab.ts').then(({ Tab }) => Tab.open(this.#gate, this.#options));
    this.#tab.catch(() => undefined);
  }

  async visit(url: string): Promise<Tab> {
    this.#gate.signal.throwIfAborted();
    if (this.pagesRendered > 0 && (await this.current())?.isGone) await this.close();
    this.warmUp();
    const tab = await (this.#tab as Promise<Tab>);
    await tab.visit(url);
    this.pagesRendered++;
    return tab;
  }

  /** A browser of its own, with the same gate and settings. */
  another(): Renderer {
    return new Renderer(this.#gate, this.#options);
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

/** What every part of one run shares. */
export interface Context {
  gate: Gate;
  secrets: Secrets;
  renderer: Renderer;
  /** The names of the user's own headers. */
  ownHeaders: string[];
  hasStorageState: boolean;
  /** Where a recipe's secrets are taken from. */
  environment: NodeJS.ProcessEnv;
  /** What earlier runs fetched. */
  pages?: PageMemory;
  steps: Step[];
  /** The page that is being learned as plain HTTP got it: a second visit, to hold the browser's against. */
  plainVisit?: HttpResponse;
  /** The page has been found to need its consent notice out of the way. */
  declinesConsent: boolean;
  /** Another query will follow, which may need the browser too. */
  keepsBrowser?: boolean;
  /** Called when learning has opened the page, before it presses anything. */
  onOpen?: (tab: Tab) => Promise<void>;
}

/** A recipe, and what the visit that found it leaves for the first run. */
export interface Plan {
  recipe: Recipe;
  /** Holds the live credentials and the pages in hand. */
  fetcher?: PageFetcher;
  /** Whether the page has filter controls, where that is known. */
  offersFilters?: boolean;
  /** The records by which the list was found, where they are data. */
  anchor?: Collection;
  /** A request that the browser never sent brought the following records. */
  isProved?: boolean;
}

/** A rung of the ladder does not hold; the message says why. */
export class StepDown extends Error {
  override name = 'StepDown';
}
