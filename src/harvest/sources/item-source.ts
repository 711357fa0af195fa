import type { Payload } from '../../extract/formats/payload.ts';
import { DowserError } from '../../model/errors.ts';
import { entriesOf, objectFrom } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { parsePath, selectOne } from '../../model/path.ts';
import type { Row } from '../../model/row.ts';
import { rowOf } from '../../model/row.ts';
import type { AddedPart, Recipe } from '../../recipe/schema.ts';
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
      for (const row of page.rows)
        rows.push(await withParts(row, recipe.also, page.payload, (request) => fetcher.ask(recipe, request)));
      return { rows, facts: { kind: 'item' } };
    },
  };
}

/** A record with the parts that other calls, or other places in its own answer, add to it. */
export async function withParts(
  row: Row,
  parts: AddedPart[] | undefined,
  own: Payload,
  ask: (request: HttpRequest) => Promise<Payload>,
): Promise<Row> {
  if (!parts) return row;
  const entries = entriesOf(row.record);
  for (const { as, request, path } of parts) {
    const value = selectOne((request ? await ask(request) : own).json, parsePath(path));
    if (value === undefined)
      throw new DowserError(
        `The answer that gave the record's "${as}" has nothing at ${path}; if the site has changed, scrape the page again.`,
      );
    entries.push([as, value]);
  }
  return rowOf(objectFrom(entries));
}
