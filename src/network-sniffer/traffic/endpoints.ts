import { Payload } from '../../extract/formats/payload.ts';
import { isObject, isScalar, type Json } from '../../model/json.ts';
import { unusedName, wordsOf } from '../../model/names.ts';
import { type Exchange, operationOf, wasAnswered } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import { isSameSite } from '../../model/urls.ts';
import { TRACKER_HOST, TRACKER_PATH } from '../../model/words/request-names.ts';
import { looksOpaque } from '../../model/words/secret-names.ts';
import { collectionsOf } from '../ranking/collections.ts';
import { isBare } from '../ranking/ranking.ts';

/** Calls that differ only in their arguments. */
export interface Endpoint {
  method: string;
  origin: string;
  /** Such as `/items/{id}`. */
  path: string;
  /** For GraphQL. */
  operation?: string;
  exchanges: Exchange[];
}

const LEAST_SLUGS = 3;

function templateOf(pathname: string): string {
  const segments = pathname.split('/').map((segment, index, all) => {
    const [, stem = '', extension = ''] = /^(.*?)(\.[a-z]{2,7})?$/.exec(segment) ?? [];
    const isPage = /^(?:p|pages?)$/.test(all[index - 1] ?? '');
    const isVersion = /^\d$/.test(segment) && index < all.length - 1 && /^(?:|api|rest)$/.test(all[index - 1] ?? '');
    if (/^\d+$/.test(stem) && !isVersion) return `{${isPage ? 'page' : 'id'}}${extension}`;
    if (/^pages?[-_]?\d+$/.test(stem)) return segment.replace(/\d+/, '{page}');
    return looksOpaque(stem) || /^[\w-]*\d{4,}[\w-]*$/.test(stem.replace(/^\d{4}-\d\d(?:-\d\d)?$/, ''))
      ? `{id}${extension}`
      : segment;
  });
  return segments.join('/');
}

function withDistinctNames(path: string): string {
  const taken = new Set<string>();
  return path.replace(/\{(\w+)\}/g, (_, name: string) => `{${[...taken.add(unusedName(name, taken))].at(-1)}}`);
}

function shapeOf(value: Json | undefined, depth = 0): string {
  if (value === undefined || isScalar(value) || depth > 2) return '';
  if (Array.isArray(value)) return `[${shapeOf(value[0], depth + 1)}]`;
  return membersOf(value)
    .map(([key, member]) => `${key}(${shapeOf(member, depth + 1)})`)
    .join();
}

/** Paths that differ in one word and answer alike, such as those of several users, are one endpoint. */
function mergeSlugs(paths: Map<Exchange, string>): void {
  const families = new Map<string, { path: string; members: Exchange[] }>();
  for (const [exchange, path] of paths) {
    const shape = wasAnswered(exchange) ? shapeOf(Payload.of(exchange.response).data) : '';
    const segments = path.split('/');
    for (let index = 2; shape && index < segments.length; index++) {
      const parent = segments[index - 1] as string;
      if (/^(?:api|v\d+|rest)$/.test(parent) || segments[index]?.includes('{')) continue;
      const merged = segments.with(index, '{slug}').join('/');
      const key = [exchange.request.method, new URL(exchange.request.url).origin, merged, shape].join(' ');
      const family = families.get(key) ?? { path: merged, members: [] };
      families.set(key, family);
      family.members.push(exchange);
    }
  }
  for (const { path, members } of families.values()) {
    if (new Set(members.map((member) => paths.get(member))).size < LEAST_SLUGS) continue;
    for (const member of members) paths.set(member, path);
  }
}

/** Markup with places for values, which a page fetches to draw with. */
function isTemplate(exchange: Exchange): boolean {
  const payload =
    wasAnswered(exchange) && exchange.request.method === 'GET' ? Payload.of(exchange.response) : undefined;
  return (
    payload !== undefined &&
    payload.data === undefined &&
    /<\w/.test(payload.text) &&
    /\{\{[^{}]+\}\}|<%[^%]+%>|\sng-[a-z]+=/.test(payload.text)
  );
}

/** A drawing and a source map are full of lists, and neither is a site's data. */
function isDrawingOrSourceMap(exchange: Exchange): boolean {
  if (!wasAnswered(exchange)) return false;
  const { data, isXml } = Payload.of(exchange.response);
  const isSourceMap = (map: Json | undefined): boolean =>
    isObject(map) &&
    map.version === 3 &&
    (typeof map.mappings === 'string' || [map.sections].flat().some((one) => isObject(one) && isSourceMap(one.map)));
  return isXml ? isObject(data) && 'svg' in data : isSourceMap(data);
}

/** Whether an exchange is a call for data, as opposed to a page or an asset. JSONP is one. */
function isCall(exchange: Exchange): boolean {
  if (exchange.request.method === 'OPTIONS' || exchange.kind === 'document' || isDrawingOrSourceMap(exchange))
    return false;
  if (exchange.kind === 'script') {
    const isJsonp = /[?&](?:callback|jsonp|cb)=/i.test(exchange.request.url);
    return collectionsOf(exchange).some(
      (one) => isJsonp || (one.records.length > 1 && !isBare(one) && !one.spec.xpath),
    );
  }
  if (isTemplate(exchange)) return false;
  const type = exchange.response?.headers['content-type'] ?? '';
  const isAsset =
    /^(?:image|font|video|audio)\/|css|wasm/.test(type) ||
    /\.(?:m?js|css|svg|woff2?|map|pbf|mvt)$/.test(new URL(exchange.request.url).pathname);
  return !isAsset || collectionsOf(exchange).length > 0;
}

/** The calls of some traffic by endpoint, in the order in which each was first called. */
export function endpointsOf(exchanges: Exchange[]): Endpoint[] {
  const paths = new Map(exchanges.filter(isCall).map((one) => [one, templateOf(new URL(one.request.url).pathname)]));
  mergeSlugs(paths);
  const endpoints = new Map<string, Endpoint>();
  for (const [exchange, template] of paths) {
    const { method, url } = exchange.request;
    const own = {
      method,
      origin: new URL(url).origin,
      path: withDistinctNames(template),
      operation: operationOf(exchange.request),
    };
    const endpoint = endpoints.get(JSON.stringify(own)) ?? { ...own, exchanges: [] };
    endpoints.set(JSON.stringify(own), endpoint);
    endpoint.exchanges.push(exchange);
  }
  return [...endpoints.values()];
}

/** Whether an endpoint reports on the visitor. One that answers with records does not, whatever it is called. */
export function isAnalytics({ origin, path, method, exchanges }: Endpoint, pageUrl: string): boolean {
  const isOwn = isSameSite(new URL(origin), new URL(pageUrl));
  if (!isOwn && TRACKER_HOST.test(origin)) return true;
  if (exchanges.some((one) => collectionsOf(one).some(({ isSingle, records }) => !isSingle && records.length > 1)))
    return false;
  const saysLittle = exchanges.every(({ response, refusal }) =>
    response ? response.status < 400 && response.body.length < 80 : !refusal || method !== 'GET',
  );
  const saysNothing = exchanges.every(({ response, refusal, failure }) =>
    response ? response.status < 300 && response.body.length === 0 : !refusal && !failure,
  );
  return (
    (saysLittle && TRACKER_PATH.test(wordsOf(path))) ||
    (saysNothing && method === 'POST' && !exchanges[0]?.request.body?.includes('query'))
  );
}
