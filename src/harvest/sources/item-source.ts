import type { Payload } from '../../extract/formats/payload.ts';
import { DowserError } from '../../model/errors.ts';
import { entriesOf, objectFrom } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { parsePath, selectOne } from '../../model/path.ts';
import type { Address } from '../../model/request-tree.ts';
import type { Row } from '../../model/row.ts';
import { rowOf } from '../../model/row.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { type Client, PAGE_RETRIES } from '../client.ts';
import type { ListSource } from '../pass.ts';
import { numberedPosition } from '../position.ts';
import type { PageFetcher } from './fetcher.ts';

/** The record of a page about one thing, which further calls add to. */
export function itemSource(recipe: Recipe, fetcher: PageFetcher): ListSource {
  return {
    async read() {
      const page = await fetcher.fetch(recipe, numberedPosition(recipe, 0));
      if (page instanceof DowserError) throw page;
      const rows: Row[] = [];
      for (const row of page.rows) rows.push(await withParts(row, recipe, page.payload, fetcher.client));
      return { rows, facts: { kind: 'item' } };
    },
  };
}

/** Makes a call beside a record's own. It takes only the credentials that it has a place for. */
export function askBeside(recipe: Recipe, request: HttpRequest, client: Client): Promise<Payload> {
  const main = requestOf(recipe).url;
  const hasPlace = (at: Address): boolean =>
    !at.startsWith('path') && JSON.stringify(request).includes(at.split('.').at(-1) as string);
  const takes = (at: Address): boolean =>
    request.url.split('?')[0] === main.split('?')[0] ||
    at.startsWith('header') ||
    (!recipe.credentials?.perInput && hasPlace(at));
  return client.get(request, { origin: new URL(main).origin, takes, mostRetries: PAGE_RETRIES, isCached: true });
}

/** A record with the parts that other calls, or other places in its own answer, add to it. */
export async function withParts(row: Row, recipe: Recipe, own: Payload, client: Client): Promise<Row> {
  if (!recipe.also) return row;
  const entries = entriesOf(row.record);
  for (const { as, request, path } of recipe.also) {
    const value = selectOne((request ? await askBeside(recipe, request, client) : own).json, parsePath(path));
    if (value === undefined)
      throw new DowserError(
        `The answer that gave the record's "${as}" has nothing at ${path}; if the site has changed, scrape the page again.`,
      );
    entries.push([as, value]);
  }
  return rowOf(objectFrom(entries));
}
