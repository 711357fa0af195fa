// What is known of ArcGIS. A map asks for tiles of rounded geometry, so no evidence on the page says how to get a layer whole.
import { asCount } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { type Context, type Plan, StepDown } from '../../harvest/context.ts';
import { Credentials } from '../../harvest/credentials.ts';
import { nextPosition, numberedPosition } from '../../harvest/position.ts';
import { isMiss, PageFetcher } from '../../harvest/sources/fetcher.ts';
import { orNothing } from '../../model/errors.ts';
import { inferKey, shareNew } from '../../model/identity.ts';
import type { Json } from '../../model/json.ts';
import { type Answered, type Exchange, type HttpRequest, wasAnswered } from '../../model/observation.ts';
import { valueAt, withValues } from '../../model/request-tree.ts';
import { renderedPlan } from '../../network-sniffer/credentials/credential-plan.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import { FORMAT_VERSION, type Recipe } from '../../recipe/schema.ts';
import { grantFrom } from './least-credentials.ts';
import { keepInHand } from './prove.ts';

const LAYER = /^.*\/(?:Feature|Map)Server\/\d+(?=(?:\/query)?\/?$)/i;
const MOST_IDS = 150;
// The layer's own filters. The map's window and its rounding are left behind.
const KEPT = ['where', 'time', 'gdbVersion', 'layerDefs'];

export function layerOf(url: string): string | undefined {
  return LAYER.exec(url.split('?')[0] as string)?.[0];
}

/** A query of the layer that delivered most to the page. */
export function mainLayerQuery(exchanges: Exchange[]): Answered | undefined {
  const queries = exchanges
    .filter(wasAnswered)
    .filter(({ request, isSuperseded }) => layerOf(request.url) && /\/query\b/.test(request.url) && !isSuperseded);
  const bytes = (query: Answered): number =>
    queries
      .filter(({ request }) => layerOf(request.url) === layerOf(query.request.url))
      .reduce((sum, { response }) => sum + response.body.length, 0);
  return queries.toSorted((a, b) => bytes(b) - bytes(a) || b.response.body.length - a.response.body.length)[0];
}

/** Plans to take a whole feature layer, with its geometry in full and in WGS84. */
export async function planLayer(url: string, seen: Answered, context: Context): Promise<Plan> {
  const layer = layerOf(seen.request.url) as string;
  const { 'content-type': _, ...headers } = replayable(seen.request, url, context.ownHeaders).headers;
  const given = (name: string): Json | undefined =>
    valueAt(seen.request, `query.${name}`) ?? valueAt(seen.request, `body.${name}`);
  const isTyped = seen.request.url === url;
  const token = given('token');
  const query = (parameters: Record<string, Json | undefined>): HttpRequest => {
    const all = {
      ...Object.fromEntries(KEPT.map((name) => [name, given(name)])),
      where: given('where') || '1=1',
      ...parameters,
      token: token && (isTyped ? token : ''),
    };
    return withValues(
      { method: 'GET', url: `${layer}/query`, headers },
      Object.entries(all).map(([name, value]) => [`query.${name}`, value]),
    );
  };
  const secrets = token && !isTyped ? [{ at: 'query.token', value: token, scheme: '' }] : [];
  const hasCookies = seen.request.headers.cookie !== undefined;
  const grant = grantFrom(
    { ...seen, request: withValues(seen.request, [['query.token', token]]) },
    secrets.map(({ at }) => at),
    context,
  );
  const credentials = secrets.length > 0 || hasCookies ? renderedPlan(secrets, hasCookies) : undefined;
  const fetcher = new PageFetcher(context.gate, new Credentials(context.gate, credentials, context.secrets, grant));
  const base: Recipe = {
    version: FORMAT_VERSION,
    page: url,
    source: 'api',
    request: query({}),
    credentials,
    records: { path: '$.features[*]' },
  };
  const lookUp = async (request: HttpRequest, reference: string): Promise<Json | undefined> => {
    const payload = await orNothing(fetcher.ask(base, request));
    return payload ? readReference(reference, payload) : undefined;
  };

  const totalRequest = query({ returnCountOnly: 'true', f: 'json' });
  const total = asCount(await lookUp(totalRequest, '$.count'));
  const counted = total === undefined ? {} : { total: '$.count', totalRequest };
  for (const f of ['geojson', 'json']) {
    const whole = { outFields: '*', returnGeometry: 'true', outSR: 4326, f };
    const more = f === 'json' ? '$.exceededTransferLimit' : '$.properties.exceededTransferLimit';
    const paged: Recipe = {
      ...base,
      ...counted,
      request: query(whole),
      paging: { set: [{ at: 'query.resultOffset', start: 0, step: 'records' }], more },
    };
    const position = numberedPosition(paged, 0);
    const page = await fetcher.fetch(paged, position, { tentative: true });
    if (isMiss(page)) continue;
    const recipe = { ...paged, key: inferKey(page.records) };
    const following = nextPosition(recipe, position, page);
    const second = following && (await fetcher.fetch(recipe, following, { tentative: true }));
    const pages =
      second &&
      !isMiss(second) &&
      (second.records.length === 0
        ? page.records.length >= (total ?? 0)
        : shareNew(second.records, page.records) === 1);
    if (pages) {
      keepInHand(fetcher, [
        { position, page },
        { position: following, page: second },
      ]);
      return {
        recipe: {
          ...recipe,
          paging: { ...recipe.paging, size: second.records.length ? page.records.length : undefined },
        },
        fetcher,
      };
    }
    // An older server ignores the offset, or rejects it.
    const ids = { request: query({ returnIdsOnly: 'true', f: 'json' }), path: '$.objectIds[*]', at: 'query.objectIds' };
    return {
      recipe: {
        ...base,
        key: recipe.key,
        request: query(whole),
        paging: { ids, size: Math.min(page.records.length || MOST_IDS, MOST_IDS) },
      },
      fetcher,
    };
  }
  throw new StepDown(`the layer ${layer} answers no query`);
}
