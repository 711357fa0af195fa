// Follows a recipe's list from its first page to its end. This is the only loop over pages.

import type { Doubt, Rows } from '../model/evidence.ts';
import { identify } from '../model/identity.ts';
import type { Log } from '../model/log.ts';
import type { Exchange, HttpResponse } from '../model/observation.ts';
import type { Row } from '../model/row.ts';
import type { Collection } from '../network-sniffer/ranking/collections.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import type { Unsure } from '../network-sniffer/ranking/unsure.ts';
import type { Recipe } from '../recipe/schema.ts';
import { Client } from './client.ts';
import type { Context } from './context.ts';
import { nextStep } from './next-step.ts';
import type { EarlyEnd, PageFacts, RestOfList } from './page.ts';
import type { ListSource } from './pass.ts';
import { Pass } from './pass.ts';
import type { Position } from './position.ts';
import { PageFetcher } from './sources/fetcher.ts';
import { HttpSource } from './sources/http-source.ts';
import { IdSource } from './sources/id-source.ts';
import { itemSource } from './sources/item-source.ts';
import type { OpenedTab, PartVisit } from './sources/list-visit.ts';

/** A recipe, and what the visit that learned it leaves for the first run. */
export interface Plan {
  recipe: Recipe;
  /** Holds the live credentials and the pages in hand. */
  fetcher?: PageFetcher;
  /** What learning has left until the first records are out. Until then, the recipe has all the page's credentials. */
  later?: {
    /** Undefined if the site has none. Else the fetcher then has those in hand. */
    largerPages(): Promise<Pick<Recipe, 'request' | 'paging'> | undefined>;
    leastCredentials(): Promise<Recipe['credentials']>;
  };
  /** Whether the page has filter controls, where that is known. */
  offersFilters?: boolean;
  /** The records by which the list was found, where they are data. */
  anchor?: Collection;
  /** The rows that the page opened with, where they are not the anchor's or the markup of a list. */
  shownRows?: Row[];
  /** A request that the browser never sent brought the following records. */
  isProved?: boolean;
  /** The list as the page itself pages it, before any larger size: its calls, and the answer for its first page. */
  asSent?: { recipe: Recipe; calls: Exchange[]; first: HttpResponse };
  /** For a list that the browser pages, if the run can go on in learning's tab. */
  opened?: OpenedTab;
  /** The total that the page shows to a person. */
  statedTotal?: number;
  /** For a list in parts that the browser reads: the one to choose. */
  part?: PartVisit;
  /** What else the page has, and how to get it. */
  advice?: string;
  /** Why these may not be the records that were meant. A recipe does not keep this. */
  unsure?: Unsure;
  /** Why a thing's record may not be whole, by what only this visit showed. */
  lack?: Doubt;
  /** The list as the page opened with it, and what each turn added. */
  seen?: ListView[];
}

/** Playwright is loaded only for a recipe that needs it. */
export async function sourceFor(
  { recipe, fetcher: given, statedTotal, part, opened }: Plan,
  context: Context,
): Promise<ListSource> {
  context.gate.encodings.kept = recipe.charset;
  if (recipe.browser && recipe.one && recipe.source === 'dom')
    return (await import('./sources/rendered.ts')).renderedItemSource(recipe, context);
  if (recipe.browser)
    return new (await import('./sources/browser-source.ts')).BrowserSource(recipe, context, part, opened);
  const total = recipe.totalOnPage
    ? await (await import('./sources/rendered.ts')).totalOnPage(recipe.page, context)
    : statedTotal;
  // It closes while the first pages are fetched.
  if (!context.keepsBrowser) void context.renderer.close();
  const fetcher = given ?? new PageFetcher(new Client(context, recipe.credentials));
  fetcher.memory = context.pages;
  context.session.client = fetcher.client;
  fetcher.client.render = async () => (await import('./sources/rendered.ts')).renderAuth(recipe, context);
  if (recipe.also) return itemSource(recipe, fetcher);
  return recipe.paging?.ids ? new IdSource(recipe, recipe.paging.ids, fetcher) : new HttpSource(recipe, fetcher, total);
}

function restOf(source: ListSource, seen: Pass, facts: PageFacts): RestOfList {
  const { fullSize: size } = seen;
  const total = seen.total.value;
  const { pageCount } = seen.marks;
  const pages = pageCount ?? (total === undefined ? undefined : Math.ceil(total / size));
  const met = new Map<string, number>();
  return {
    page: facts.kind === 'fetched' ? facts.position.page : 0,
    size,
    total,
    lastPage: pages && pages - 1,
    async peek(page) {
      const far = facts.kind === 'fetched' ? await source.peek?.(facts, page) : undefined;
      if (!far?.rows.length) return far;
      const print = identify(far.rows, seen.tally.key).join();
      if (!met.has(print)) met.set(print, page);
      return met.get(print) === page && seen.holdsNew(far.rows) ? far : { rows: [] };
    },
  };
}

/** The rows of a list, each once, and how it ended. */
export async function* harvest(source: ListSource, first: Pass, log: Log, earlyEnd?: EarlyEnd): Rows {
  let seen = first;
  let at: Position | undefined;
  for (;;) {
    const page = await source.read(seen, at);
    const rows = seen.add(page);
    const enough = page.rows && seen === first ? await earlyEnd?.(rows, restOf(source, seen, page.facts)) : undefined;
    if (page.rows) yield rows;
    const step = nextStep(seen, page.facts, enough);
    if (step.do === 'stop') return step.ending;
    at = step.do === 'continue' ? step.at : undefined;
    if (step.do === 'continue') continue;
    if (step.reason) log.info(`Going through the list again, because ${step.reason}`);
    seen = new Pass(seen.recipe, seen.tally, step.round);
  }
}
