// What is known of ArcGIS. A map asks for tiles of rounded geometry, so nothing on the page says how to get a layer whole.

import type { Json } from '../../model/json.ts';
import type { Answered, Exchange, HttpRequest } from '../../model/observation.ts';
import { wasAnswered } from '../../model/observation.ts';
import { valueAt, withValues } from '../../model/request-tree.ts';
import type { Paging, Recipe } from '../../recipe/schema.ts';

const LAYER = /^.*\/(?:Feature|Map)Server\/\d+(?=(?:\/query)?\/?$)/i;
// The layer's own filters. The map's window and its rounding are left behind.
const KEPT = ['where', 'time', 'gdbVersion', 'layerDefs', 'historicMoment', 'sqlFormat'];
/** What a query says of the form of its answer, and not of which features it is for. */
const OF_THE_ANSWER =
  /^(?:f|token|callback|outFields|outSR|return(?:Geometry|CountOnly|IdsOnly|ExtentOnly)|result(?:Offset|RecordCount|Type)|quantizationParameters|maxAllowableOffset|geometryPrecision|orderByFields)$/i;
/** Esri's own clients post a query that would make a longer address, which IIS turns away. */
const LONGEST_GET = 2000;
/** The ids of one batch need so much more. */
const ROOM_FOR_IDS = 1400;

export function layerOf(url: string): string | undefined {
  return LAYER.exec(url.split('?')[0] as string)?.[0];
}

/** Whether an address is a layer or a query for its features, and not for statistics or distinct values. */
export function asksForFeatures(url: string): boolean {
  const { searchParams } = new URL(url);
  const isSummary = [...searchParams].some(
    ([name, value]) => /^(?:outStatistics|returnDistinctValues)$/i.test(name) && !/^(?:false|\[\]|)$/i.test(value),
  );
  return layerOf(url) !== undefined && !isSummary;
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

  /** `isTyped`: the user gave this very query, so its box and its ids are what they want, and no map's window. */
  constructor(seen: Exchange, headers: HttpRequest['headers'], token: Json | undefined, isTyped: boolean) {
    const typed = [...new URL(seen.request.url).searchParams].filter(
      ([name, value]) => value !== '' && !OF_THE_ANSWER.test(name),
    );
    const kept = isTyped ? typed : KEPT.map((name) => [name, layerParameter(seen, name)]);
    const hasWhere = kept.some(([name, value]) => /^where$/i.test(`${name}`) && value);
    const url = `${layerOf(seen.request.url)}/query`;
    this.#filters = { ...Object.fromEntries(kept), ...(!hasWhere && { where: '1=1' }) };
    this.#token = token;
    const length = url.length + encodeURIComponent(JSON.stringify([this.#filters, token])).length;
    this.#base =
      length + ROOM_FOR_IDS > LONGEST_GET
        ? {
            method: 'POST',
            url,
            headers: { ...headers, 'content-type': 'application/x-www-form-urlencoded' },
            body: 'f=json',
          }
        : { method: 'GET', url, headers };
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
        paging: { set: [{ at: this.#placeOf('resultOffset'), start: 0, step: 'records' }], more },
      }),
    );
  }

  /** For a server that ignores the offset, or rejects it. */
  get byIds(): Paging['ids'] {
    return {
      request: this.#query({ returnIdsOnly: 'true', f: 'json' }),
      path: '$.objectIds[*]',
      at: this.#placeOf('objectIds'),
    };
  }

  #placeOf(name: string): string {
    return `${this.#base.method === 'POST' && name !== 'token' ? 'body' : 'query'}.${name}`;
  }

  #query(parameters: Record<string, Json>): HttpRequest {
    const all = Object.entries({ ...this.#filters, ...parameters, token: this.#token });
    return withValues(
      this.#base,
      all.map(([name, value]) => [this.#placeOf(name), value]),
    );
  }
}
