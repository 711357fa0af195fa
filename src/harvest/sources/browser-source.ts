import { openPage } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import { isPlainPageLink } from '../../extract/controls/pager-links.ts';
import { DowserError, orNothing } from '../../model/errors.ts';
import { identify } from '../../model/identity.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { Backoff } from '../../politeness/retry.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { Context } from '../context.ts';
import type { Page, TurnedFacts } from '../page.ts';
import type { ListSource, Pass } from '../pass.ts';
import type { OpenedTab, PartVisit } from './list-visit.ts';
import { ListVisit } from './list-visit.ts';
import { logResumption } from './saved-list.ts';
import type { Bookmark } from './saved-turns.ts';
import { SavedTurns } from './saved-turns.ts';

/** How often a list is opened again without getting further than before. */
const MOST_REOPENINGS = 3;

/** The pages of a list that only the browser can turn. It survives a crash and a passing fault by opening the list again. */
export class BrowserSource implements ListSource {
  opening: ListView | undefined;
  readonly #part: PartVisit | undefined;
  readonly #recipe: Recipe;
  readonly #context: Context;
  readonly #saved: SavedTurns | undefined;
  /** The pass that is being read, and its pages. */
  #current: { seen: Pass; pages: AsyncGenerator<Page, Page> } | undefined;
  #bookmark: Bookmark | undefined;
  #backoff: Backoff;
  #furthest = 0;
  #opened: OpenedTab | undefined;

  constructor(recipe: Recipe, context: Context, part?: PartVisit, opened?: OpenedTab) {
    this.#opened = opened;
    this.#part = part;
    this.#recipe = recipe;
    this.#context = context;
    this.#saved = part ? undefined : context.pages && new SavedTurns(context.pages, recipe);
    this.#backoff = new Backoff(context.gate, MOST_REOPENINGS);
  }

  async read(seen: Pass): Promise<Page> {
    if (this.#current?.seen !== seen) this.#current = { seen, pages: this.#pagesOf(seen, !this.#current) };
    return (await this.#current.pages.next()).value;
  }

  async *#pagesOf(seen: Pass, isFirstPass: boolean): AsyncGenerator<Page, Page> {
    const { gate, renderer } = this.#context;
    this.#bookmark = isFirstPass ? this.#saved?.bookmark : undefined;
    for (let isResumed = this.#bookmark !== undefined; ; isResumed = false) {
      const facts = yield* this.#visit(seen, isResumed);
      if (!facts) return { facts: { kind: 'reopened' } };
      const { fault } = facts;
      if (fault?.wait === undefined || !(await this.#backoff.wait(fault.message, fault.wait))) return { facts };
      gate.signal.throwIfAborted();
      if (fault.kind === 'browser-crash') await renderer.close();
      // The page may have skipped the rows that it lost, so it cannot simply be pressed again.
      if (!this.#bookmark) return { facts: { kind: 'reopened' } };
    }
  }

  /** Turns pages until one fails, and gives the facts of that. Undefined if the bookmark no longer holds. */
  async *#visit(seen: Pass, isResumed: boolean): AsyncGenerator<Page, TurnedFacts | undefined> {
    const { gate, renderer } = this.#context;
    try {
      const opened = await (this.#bookmark ? this.#openAt(this.#bookmark, seen) : this.#openAtStart(seen));
      if (isResumed) logResumption(opened !== undefined, gate.log);
      if (!opened) return undefined;
      if (isResumed) yield* this.#saved?.replay() ?? [];
      const { visit } = opened;
      // What the list shows at a bookmark has been reported before.
      const first = this.#bookmark ? opened.pages.filter(({ rows = [] }) => seen.holdsNew(rows)) : opened.pages;
      for (let pages = first; ; pages = await visit.turn()) {
        yield* pages;
        const { facts } = visit;
        this.#noteTurn(visit, pages, facts);
        if (facts.fault) return facts;
        yield { facts };
      }
    } catch (error) {
      if (!(await renderer.hasCrashed())) throw error;
      const fault = new DowserError('The browser crashed; try again.', { kind: 'browser-crash', wait: 0 });
      return { kind: 'turned', hasMoved: false, turns: 0, idleTurns: 0, itemsShown: 0, fault };
    }
  }

  async #openAtStart(seen: Pass): Promise<{ visit: ListVisit; pages: Page[] }> {
    this.#saved?.forget();
    const { tab, turns = 0 } = this.#opened ?? {};
    const shared = this.#part?.shared ?? { tab };
    this.#opened = undefined;
    // A second try at a part begins with a fresh page.
    if (!shared.tab || this.opening)
      Object.assign(shared, { tab: await openPage(this.#recipe.page, this.#context, true), turner: undefined });
    const visit = new ListVisit(shared.tab as Tab, seen, { turns, presses: turns }, this.#part);
    const pages = await visit.open();
    this.opening = visit.shown;
    return { visit, pages };
  }

  /** Undefined unless the address still shows the rows that it did. */
  async #openAt(
    { url, identities, ...advance }: Bookmark,
    seen: Pass,
  ): Promise<{ visit: ListVisit; pages: Page[] } | undefined> {
    const { steps } = this.#context;
    const opening =
      steps.length > 0
        ? openPage(this.#recipe.page, { ...this.#context, steps: [...steps, { goto: url }] })
        : openPage(url, this.#context);
    const tab = await orNothing(opening);
    const visit = tab && new ListVisit(tab, seen, advance);
    const pages = (await visit?.open()) ?? [];
    const shown = new Set(pages.flatMap(({ rows = [] }) => identify(rows, this.#recipe.key)));
    return visit && identities.every((identity) => shown.has(identity)) ? { visit, pages } : undefined;
  }

  #noteTurn({ address, advance }: ListVisit, pages: Page[], { fault, withheldBack }: TurnedFacts): void {
    if (advance.turns > this.#furthest)
      [this.#furthest, this.#backoff] = [advance.turns, new Backoff(this.#context.gate, MOST_REOPENINGS)];
    const rows = pages.findLast((page) => page.rows?.length)?.rows;
    const isOwnAddress =
      !this.#part &&
      advance.turns > 0 &&
      address !== this.#recipe.page &&
      isPlainPageLink(address) &&
      !this.#context.secrets.isOfVisit(address);
    // A visit that could not go back to the first page must not be taken up as one that did.
    if (rows && !fault && !withheldBack)
      this.#bookmark = isOwnAddress
        ? { ...advance, url: address, identities: identify(rows, this.#recipe.key) }
        : undefined;
    if (pages.length > 0) this.#saved?.keep(pages, this.#bookmark);
  }
}
