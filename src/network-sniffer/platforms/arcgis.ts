// What is known of ArcGIS. A map asks for tiles of rounded geometry, so nothing on the page says how to get a layer whole.

import type { Json } from '../../model/json.ts';
import type { Answered, Exchange, HttpRequest } from '../../model/observation.ts';
import { wasAnswered } from '../../model/observation.ts';
import { valueAt, withValues } from '../../model/request-tree.ts';
import type { Paging, Recipe } from '../../recipe/schema.ts';

const LAYER = /^.*\/(?:Feature|Map)Server\/\d+(?=(?:\/query)?\/?$)/i;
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

/** A parameter of a query that the page made. */
export function layerParameter({ request }: Exchange, name: string): Json | undefined {
  return valueAt(request, `query.${name}`) ?? valueAt(request, `body.${name}`);
}

/** The ways to take a whole layer, with its geometry in full and in WGS84, each as the settings of a recipe. */
export class LayerQueries {
  readonly #base: HttpRequest;
  readonly #filters: Record<string, Json | undefined>;
  readonly #token: Json | undefined;

  constructor(seen: Exchange, headers: HttpRequest['headers'], token: Json | undefined) {
    const kept = KEPT.map((name) => [name, layerParameter(seen, name)]);
    this.#base = { method: 'GET', url: `${layerOf(seen.request.url)}/query`, headers };
    this.#filters = { ...Object.fromEntries(kept), where: layerParameter(seen, 'where') || '1=1' };
    this.#token = token;
  }

  get counted(): Required<Pick<Recipe, 'total' | 'totalRequest'>> {
    return { total: '$.count', totalRequest: this.#query({ returnCountOnly: 'true', f: 'json' }) };
  }

  /** GeoJSON first, which older servers lack. */
  get byOffset(): Required<Pick<Recipe, 'request' | 'records' | 'paging'>>[] {
    return Object.entries({ geojson: '$.properties.exceededTransferLimit', json: '$.exceededTransferLimit' }).map(
      ([f, more]) => ({
        request: this.#query({ outFields: '*', returnGeometry: 'true', outSR: 4326, f }),
        records: { path: '$.features[*]' },
        paging: { set: [{ at: 'query.resultOffset', start: 0, step: 'records' }], more },
      }),
    );
  }

  /** For a server that ignores the offset, or rejects it. */
  get byIds(): Paging['ids'] {
    return {
      request: this.#query({ returnIdsOnly: 'true', f: 'json' }),
      path: '$.objectIds[*]',
      at: 'query.objectIds',
    };
  }

  #query(parameters: Record<string, Json>): HttpRequest {
    const all = Object.entries({ ...this.#filters, ...parameters, token: this.#token });
    return withValues(
      this.#base,
      all.map(([name, value]) => [`query.${name}`, value]),
    );
  }
}
