import type { Payload } from '../../extract/formats/payload.ts';
import { signOfCutArticle } from '../../extract/items/cut-article.ts';
import { DowserError, isFault } from '../../model/errors.ts';
import type { Doubt } from '../../model/evidence.ts';
import type { Json } from '../../model/json.ts';
import { entriesOf, objectFrom } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { parsePath, selectOne } from '../../model/path.ts';
import type { Address } from '../../model/request-tree.ts';
import type { Row } from '../../model/row.ts';
import { rowOf } from '../../model/row.ts';
import type { AddedPart, Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { type Client, PAGE_RETRIES } from '../client.ts';
import type { ListSource } from '../pass.ts';
import type { FetchedPage } from '../position.ts';
import { numberedPosition } from '../position.ts';
import { AnswerReader } from './answer-reader.ts';
import type { PageFetcher } from './fetcher.ts';

/** An answer that holds one record is of use only if it is whole. */
export function wholeItem(answer: FetchedPage | DowserError): FetchedPage {
  if (answer instanceof DowserError) throw answer;
  if (answer.flaw) throw new DowserError(`${answer.flaw.reason}; try again later.`, { kind: 'outage' });
  return answer;
}

/** Why the record in an answer may not be whole, where that answer is its page. */
export const signOnThing = ({ payload, rows }: Pick<FetchedPage, 'payload' | 'rows'>): Doubt | undefined =>
  payload.isHtml ? signOfCutArticle(payload.dom, rows[0]?.record) : undefined;

/** The record of a page about one thing, which further calls add to. */
export function itemSource(recipe: Recipe, fetcher: PageFetcher): ListSource {
  return {
    async read() {
      const page = wholeItem(await fetcher.fetch(recipe, numberedPosition(recipe, 0)));
      const rows: Row[] = [];
      for (const row of page.rows) rows.push(await withParts(row, recipe, page.payload, fetcher.client));
      return { rows, facts: { kind: 'item', sign: signOnThing({ ...page, rows }) } };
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

/** A part is a child with no table: a recipe for one value, which joins its parent's record. */
async function readPart({ as, request, path }: AddedPart, parent: Recipe, own: Payload, client: Client): Promise<Json> {
  const { version, page } = parent;
  const child: Recipe = { version, page, one: true, source: 'api', request, records: { path } };
  const { json, response } = request ? await askBeside(parent, request, client) : own;
  const answers = new AnswerReader(client.gate.encodings);
  const answer = answers.read(child, numberedPosition(child, 0), request ?? requestOf(parent), response);
  // A part may well be null, as the offer for a thing that is sold out.
  if (!isFault(answer, 'no-list')) wholeItem(answer);
  const value = selectOne(json, parsePath(path));
  if (value !== undefined) return value;
  throw new DowserError(
    `The answer that gave the record's "${as}" has nothing at ${path}; if the site has changed, scrape the page again.`,
  );
}

/** A record with the parts that other calls, or other places in its own answer, add to it. */
export async function withParts(row: Row, recipe: Recipe, own: Payload, client: Client): Promise<Row> {
  if (!recipe.also) return row;
  const entries = entriesOf(row.record);
  for (const part of recipe.also) entries.push([part.as, await readPart(part, recipe, own, client)]);
  return rowOf(objectFrom(entries));
}
