import { asFlag } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { type FetchedPage, keyOf, nextPosition, numberedPosition, type Position } from '../../harvest/position.ts';
import type { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { DowserError } from '../../model/errors.ts';
import { shareNew, startsWith } from '../../model/identity.ts';
import { asText } from '../../model/json.ts';
import { getRequest } from '../../model/observation.ts';
import { differences, valueAt } from '../../model/request-tree.ts';
import type { Sample } from '../../network-sniffer/paging/explain.ts';
import type { Recipe } from '../../recipe/schema.ts';

export interface PositionedPage {
  position: Position;
  page: FetchedPage;
}

/** What came of asking for the page that follows those that the browser fetched. */
export interface Proof {
  /** The browser's pages, and the new one if it came. */
  pages: PositionedPage[];
  /** `proved`: the following records came. `ended`: the list seems to stop there. `failed`: an error or a repeat. */
  outcome: 'proved' | 'ended' | 'failed';
  fault?: DowserError;
}

/** The samples with their positions; undefined if the recipe would not have asked for them as the browser did. */
export function place(recipe: Recipe, samples: Sample[]): PositionedPage[] | undefined {
  const pages: PositionedPage[] = [];
  for (const sample of samples) {
    const last = pages.at(-1);
    const position = last ? nextPosition(recipe, last.position, last.page) : numberedPosition(recipe, 0);
    if (!position) return undefined;
    const valuesAgree = Object.entries(position.values).every(
      ([at, value]) => asText(valueAt(sample.request, at) ?? value) === asText(value),
    );
    const urlAgrees =
      !position.url || differences(getRequest(position.url), getRequest(sample.request.url)).length === 0;
    // After a short page we count by the records received, where the browser counts whole pages.
    const afterShort = last && last.page.records.length < (recipe.paging?.size ?? 0);
    if (!(valuesAgree && urlAgrees) && !afterShort) return undefined;
    pages.push({ position, page: sample });
  }
  return pages;
}

/** Sends a request that the browser never sent, and sees whether the following records come. */
export async function tryNextPage(recipe: Recipe, pages: PositionedPage[], fetcher: PageFetcher): Promise<Proof> {
  const last = pages.at(-1) as PositionedPage;
  const position = nextPosition(recipe, last.position, last.page);
  const more = recipe.paging?.more && asFlag(readReference(recipe.paging.more, last.page.payload));
  if (!position || (more === false && pages.length > 1)) return { pages, outcome: 'ended' };
  const isShort = last.page.records.length < (recipe.paging?.size ?? 0);
  const page = await fetcher.fetch(recipe, position, { tentative: true, pastEnd: isShort });
  if (page instanceof DowserError) return { pages, outcome: 'failed', fault: page };
  const known = pages.flatMap((one) => one.page.rows);
  const novel = shareNew(page.rows, known);
  const follows = recipe.paging?.cumulative ? novel > 0 : novel >= 0.4;
  if (!follows && page.records.length > 0) return { pages, outcome: 'failed' };
  return { pages: [...pages, { position, page }], outcome: follows ? 'proved' : 'ended' };
}

/** Whether the recipe, over plain HTTP, gets a page that the browser got. */
export async function replays(
  recipe: Recipe,
  { position, page }: PositionedPage,
  fetcher: PageFetcher,
): Promise<boolean> {
  const again = await fetcher.tryPage(recipe, position);
  if (!again) return false;
  return page.records.length === 0
    ? again.records.length === 0
    : startsWith(again.records, page.records) || shareNew(page.rows, again.rows) < 0.5;
}

export function keepInHand(fetcher: PageFetcher, pages: PositionedPage[]): void {
  fetcher.inHand.clear();
  for (const { position, page } of pages) fetcher.inHand.set(keyOf(position), page.payload.response);
}
