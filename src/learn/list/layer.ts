import { asCount } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import type { Auth } from '../../harvest/credentials.ts';
import { authFrom } from '../../harvest/credentials.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { FetchedPage } from '../../harvest/position.ts';
import { nextPosition, numberedPosition } from '../../harvest/position.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { MOST_IDS } from '../../harvest/sources/id-source.ts';
import { orNothing } from '../../model/errors.ts';
import { shareNew } from '../../model/identity.ts';
import type { Json } from '../../model/json.ts';
import type { Answered } from '../../model/observation.ts';
import { withValues } from '../../model/request-tree.ts';
import { renderedPlan } from '../../network-sniffer/credentials/credential-plan.ts';
import { LayerQueries, layerOf, layerParameter } from '../../network-sniffer/platforms/arcgis.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import type { CredentialPlan, Recipe } from '../../recipe/schema.ts';
import { FORMAT_VERSION } from '../../recipe/schema.ts';
import { keyOfList } from './draft-recipe.ts';
import { keepInHand } from './prove.ts';
import { Unworkable } from './unworkable.ts';

/** A recipe that pages by offset, if the second page proves that the server does. */
async function proveOffsets(
  recipe: Recipe,
  page: FetchedPage,
  total: number,
  fetcher: PageFetcher,
): Promise<Recipe | undefined> {
  const start = numberedPosition(recipe, 0);
  const position = nextPosition(recipe, start, page);
  const second = position && (await fetcher.tryPage(recipe, position));
  if (!second || (second.rows.length === 0 ? page.rows.length < total : shareNew(second.rows, page.rows) < 1))
    return undefined;
  keepInHand(fetcher, [
    { position: start, page },
    { position, page: second },
  ]);
  return { ...recipe, paging: { ...recipe.paging, size: second.rows.length > 0 ? page.rows.length : undefined } };
}

/** The credentials of a layer's query. A token that the user typed stays in the address, as any key does. */
function accessTo(
  url: string,
  seen: Answered,
  context: Context,
): { token: Json | undefined; credentials?: CredentialPlan; auth: Auth } {
  const token = layerParameter(seen, 'token');
  const secrets = token && seen.request.url !== url ? [{ at: 'query.token', value: token, scheme: '' }] : [];
  const hasCookies = seen.request.headers.cookie !== undefined;
  const call = { ...seen, request: withValues(seen.request, [['query.token', token]]) };
  return {
    token: secrets.length > 0 ? '' : token,
    credentials: secrets.length > 0 || hasCookies ? renderedPlan(secrets, hasCookies) : undefined,
    auth: authFrom(
      call,
      secrets.map(({ at }) => at),
      context,
    ),
  };
}

/** Plans to take the whole of a map's feature layer. Throws Unworkable if it answers no query. */
export async function planLayer(url: string, seen: Answered, context: Context): Promise<Plan> {
  const { 'content-type': _, ...headers } = replayable(seen.request, url, context.ownHeaders).headers;
  const { token, credentials, auth } = accessTo(url, seen, context);
  const queries = new LayerQueries(seen, headers, token, seen.request.url === url);
  const fetcher = new PageFetcher(new Client(context, credentials, auth));
  const recipes = queries.byOffset.map(
    (way): Recipe => ({ version: FORMAT_VERSION, page: url, source: 'api', credentials, ...way }),
  );
  const { counted } = queries;
  const answer = await orNothing(fetcher.ask(recipes[0] as Recipe, counted.totalRequest));
  const total = answer && asCount(readReference(counted.total, answer));
  for (const way of recipes) {
    const page = await fetcher.tryPage(way, numberedPosition(way, 0));
    if (!page) continue;
    const recipe = { ...way, key: keyOfList(way.records, [page]) };
    const paged = await proveOffsets({ ...recipe, ...(total !== undefined && counted) }, page, total ?? 0, fetcher);
    return {
      recipe: paged ?? {
        ...recipe,
        ...(total !== undefined && counted),
        paging: { ids: queries.byIds, size: Math.min(page.rows.length || MOST_IDS, MOST_IDS) },
      },
      fetcher,
    };
  }
  throw new Unworkable(`the layer ${layerOf(seen.request.url)} answers no query`);
}
