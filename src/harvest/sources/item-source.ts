import { DowserError } from '../../model/errors.ts';
import type { Row } from '../../model/row.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { withParts } from '../items/also.ts';
import type { ListSource } from '../page.ts';
import { numberedPosition } from '../position.ts';
import type { PageFetcher } from './fetcher.ts';

/** The record of a page about one thing, which further calls add to. */
export function itemSource(recipe: Recipe, fetcher: PageFetcher): ListSource {
  return {
    async read() {
      const page = await fetcher.fetch(recipe, numberedPosition(recipe, 0));
      if (page instanceof DowserError) throw page;
      const rows: Row[] = [];
      for (const row of page.rows)
        rows.push(await withParts(row, recipe.also, page.payload, (request) => fetcher.ask(recipe, request)));
      return { rows, facts: { kind: 'item' } };
    },
  };
}
