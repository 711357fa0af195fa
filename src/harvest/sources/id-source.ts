import { DowserError } from '../../model/errors.ts';
import { asText } from '../../model/json.ts';
import { nameOf } from '../../model/observation.ts';
import { containerOf, parsePath, selectAll, selectOne } from '../../model/path.ts';
import type { Paging, Recipe } from '../../recipe/schema.ts';
import { type Batches, ended, failed } from '../ending.ts';
import type { Pass } from '../tally.ts';
import { isMiss, type PageFetcher } from './fetcher.ts';

// More ids than this would make a URL that some servers refuse.
const DEFAULT_BATCH = 150;

/** For a server that cannot page: asks for all the ids, then for their records a batch at a time. */
export async function* walkByIds(
  recipe: Recipe,
  source: NonNullable<Paging['ids']>,
  fetcher: PageFetcher,
  pass: Pass,
): Batches {
  const { json } = await fetcher.ask(recipe, source.request);
  const path = parsePath(source.path);
  if (selectOne(json, containerOf(path)) === undefined) {
    return failed(new DowserError(`${nameOf(source.request)} gives no ids at ${source.path}; scrape the page again.`));
  }
  const ids = selectAll(json, path)
    .map(asText)
    .sort((a, b) => Number(a) - Number(b));
  const batch = recipe.paging?.size ?? DEFAULT_BATCH;
  pass.noteTotal(ids.length);
  for (let from = 0; from < ids.length; from += batch) {
    const page = await fetcher.fetch(recipe, {
      page: from / batch + 1,
      values: { [source.at]: ids.slice(from, from + batch).join(',') },
    });
    if (isMiss(page)) return failed(page.error);
    yield pass.add(page.records).unwritten;
  }
  return ended('every id was asked for');
}
