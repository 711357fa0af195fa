// A list in HTML may offer to show more rows on a page, as in "Show 20 | 50 | 100".

import { choicesNear } from '../../extract/controls/choices.ts';
import type { NextPage } from '../../extract/controls/forms.ts';
import { isPlainPageLink } from '../../extract/controls/pager-links.ts';
import { textOfPage } from '../../extract/page-text.ts';
import type { FetchedPage } from '../../harvest/position.ts';
import type { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { shareNew, startsWith } from '../../model/identity.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { PositionedPage } from './prove.ts';

export interface Resized {
  /** The first page, at the larger size. */
  url: string;
  size: number;
  pages: PositionedPage[];
}

const LARGEST = 1000;

/** The largest of some numbers to choose from, of which one is the present size. */
function largestOffer({ payload, items = [], rows }: FetchedPage): { size: number; url: string } | undefined {
  const offers = choicesNear(textOfPage(payload.dom), items).flatMap(({ options }) => {
    const sizes = options.map(({ label, control }) => ({
      size: Number(/^\D*(\d+)\D*$/.exec(label)?.[1]),
      url: control?.url ?? '',
    }));
    // A pager's numbers count up from 1 or by one.
    const isOfSizes =
      sizes.some(({ size }) => size === rows.length) &&
      !sizes.some(({ size }) => size === 2 || size === rows.length + 1);
    return sizes.filter(
      ({ size, url }) => isOfSizes && size >= rows.length * 2 && size <= LARGEST && url.includes(`${size}`),
    );
  });
  const origin = `${new URL(payload.dom.url).origin}/`;
  return offers.filter(({ url }) => url.startsWith(origin) && isPlainPageLink(url)).sort((a, b) => b.size - a.size)[0];
}

/** Accepts a size if its first page begins with the site's own pages, and its second goes on at that size. */
export async function offeredSize(
  recipe: Recipe,
  own: PositionedPage[],
  fetcher: PageFetcher,
  nextOf: (page: FetchedPage) => NextPage | undefined,
): Promise<Resized | undefined> {
  const known = own.flatMap(({ page }) => page.records);
  const offer = largestOffer((own[0] as PositionedPage).page);
  const first = offer && (await fetcher.tryPage(recipe, { page: 0, values: {}, url: offer.url }));
  if (!first || first.flaw || first.rows.length <= known.length || !startsWith(first.records, known)) return undefined;
  const next = nextOf(first);
  const pages = [{ position: { page: 0, values: {} }, page: first }];
  // A full page with no way on may be all that this view shows.
  if (!next) return first.rows.length < offer.size ? { ...offer, pages } : undefined;
  const position = { page: 1, values: {}, ...next };
  const second = first.rows.length === offer.size ? await fetcher.tryPage(recipe, position) : undefined;
  const isInStep = second?.rows.length && (second.rows.length === offer.size || !nextOf(second));
  return isInStep && shareNew(second.rows, first.rows) >= 0.9
    ? { ...offer, pages: [...pages, { position, page: second }] }
    : undefined;
}
