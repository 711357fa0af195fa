import { STATUS_CODES } from 'node:http';
import { Payload } from '../extract/formats/payload.ts';
import { groupBy } from '../model/groups.ts';
import { type Json, type JsonObject, objectFrom, structureIn, tryParseJson } from '../model/json.ts';
import { unusedName, wordsOf } from '../model/names.ts';
import type { Exchange, HttpRequest, HttpResponse } from '../model/observation.ts';
import type { Endpoint } from '../network-sniffer/traffic/endpoints.ts';
import type { Redactor } from '../network-sniffer/traffic/redactor.ts';
import { replayable } from '../network-sniffer/traffic/replayable.ts';
import type { ApiMap } from './map.ts';
import { schemaOf } from './record-schema.ts';

const METHODS = /^(?:GET|PUT|POST|DELETE|HEAD|PATCH)$/;
// OpenAPI has other ways to say the first three, and a browser sets the rest.
const NO_PARAMETER = /^(?:accept|content-type|authorization|referer|origin|accept-language)$/;

function mediaTypeOf({ headers }: HttpRequest | HttpResponse): string {
  return headers['content-type']?.split(';')[0]?.trim().toLowerCase() || 'text/plain';
}

function parametersOf(place: string, calls: [string, string][][]): JsonObject[] {
  return [...groupBy(calls.flat(), ([name]) => name)].map(([name, pairs]) => {
    const having = calls.filter((call) => call.some(([one]) => one === name)).length;
    const isWhole = pairs.every(([, value]) => /^(?:0|-?[1-9]\d{0,14})$/.test(value));
    const schema = { type: isWhole ? 'integer' : 'string' };
    const example = isWhole ? Number(pairs[0]?.[1]) : (pairs[0]?.[1] ?? '');
    const isList = pairs.length > having;
    return {
      name,
      in: place,
      required: place === 'path',
      schema: isList ? { type: 'array', items: schema } : schema,
      example: isList ? [example] : example,
    };
  });
}

function pathValues(template: string, url: string): [string, string][] {
  const segments = new URL(url).pathname.split('/');
  return template.split('/').flatMap((segment, index): [string, string][] => {
    const [, before = '', name, after = ''] = /^(.*)\{(\w+)\}(.*)$/.exec(segment) ?? [];
    return name ? [[name, segments[index]?.slice(before.length, after ? -after.length : undefined) ?? '']] : [];
  });
}

function contentOf<T extends HttpRequest | HttpResponse>(
  messages: T[],
  read: (message: T, type: string) => Json,
): JsonObject {
  return objectFrom(
    [...groupBy(messages, mediaTypeOf)].map(([type, some]) => [
      type,
      { schema: schemaOf(some.map((one) => read(one, type))) },
    ]),
  );
}

function responsesOf(exchanges: Exchange[]): JsonObject {
  const responses = exchanges.flatMap(({ response }) => response ?? []);
  const read = (response: HttpResponse): Json => {
    const { text } = Payload.of(response);
    const data = tryParseJson(text);
    return data === undefined ? text : data;
  };
  const entries = [...groupBy(responses, ({ status }) => `${status}`)].map(([status, some]): [string, Json] => {
    const filled = some.filter(({ body }) => body.length > 0);
    return [
      status,
      {
        description: STATUS_CODES[status] ?? 'Recorded',
        ...(filled.length > 0 && { content: contentOf(filled, read) }),
      },
    ];
  });
  return entries.length > 0 ? objectFrom(entries) : { default: { description: 'No answer was recorded.' } };
}

function securityOf({ headers }: HttpRequest): [string, JsonObject][] {
  const cookies = headers.cookie?.split(/;\s*/).map((pair) => pair.split('=')[0] as string) ?? [];
  const scheme = /^(Bearer|Basic) /i.exec(headers.authorization ?? '')?.[1]?.toLowerCase();
  const keyed = Object.keys(headers).filter(
    (name) =>
      !/^(?:cookie|referer)$/.test(name) && headers[name]?.includes('SECRET_') && !(scheme && name === 'authorization'),
  );
  return [
    ...(scheme ? [[scheme, { type: 'http', scheme }] as [string, JsonObject]] : []),
    ...[...keyed.map((name) => [name, 'header'] as const), ...cookies.map((name) => [name, 'cookie'] as const)].map(
      ([name, place]): [string, JsonObject] => [
        `${place}_${name.replace(/[^\w.-]/g, '_')}`,
        { type: 'apiKey', in: place, name },
      ],
    ),
  ];
}

/** OpenAPI 3.1 for the calls that were recorded. GraphQL operations at one path are one operation there. */
export function openApiOf(map: ApiMap, endpoints: Endpoint[], redactor: Redactor): JsonObject {
  const schemes = new Map<string, JsonObject>();
  const ids = new Set<string>();
  const operationOf = (path: string, all: Endpoint[]): JsonObject => {
    const { method } = all[0] as Endpoint;
    const exchanges = all.flatMap((endpoint) => endpoint.exchanges);
    const requests = exchanges.map(({ request }) => redactor.request(request));
    const security = new Map(securityOf(requests[0] as HttpRequest));
    for (const [name, scheme] of security) schemes.set(name, scheme);
    const headersOf = (request: HttpRequest): [string, string][] =>
      Object.entries(replayable(request, map.url, []).headers).filter(
        ([name]) => !NO_PARAMETER.test(name) && !security.has(`header_${name}`),
      );
    const sent = requests.filter(({ body }) => body);
    const read = ({ body = '' }: HttpRequest, type: string): Json =>
      structureIn(body) ?? (type.includes('urlencoded') ? objectFrom([...new URLSearchParams(body)]) : body);
    const operationId = unusedName(wordsOf(`${method} ${path}`).replace(/[^a-z\d]+/g, '_'), ids);
    ids.add(operationId);
    const named = all.flatMap(({ operation }) => operation ?? []);
    return {
      operationId,
      ...(named.length > 0 && { summary: `GraphQL: ${named.join(', ')}` }),
      servers: [...new Set(all.map(({ origin }) => origin))].map((url) => ({ url })),
      parameters: [
        ...parametersOf(
          'path',
          requests.map(({ url }) => pathValues(path, url)),
        ),
        ...parametersOf(
          'query',
          requests.map(({ url }) => [...new URL(url).searchParams]),
        ),
        ...parametersOf('header', requests.map(headersOf)),
      ],
      ...(sent.length > 0 && {
        requestBody: { required: sent.length === requests.length, content: contentOf(sent, read) },
      }),
      responses: responsesOf(exchanges),
      ...(security.size > 0 && { security: [objectFrom([...security.keys()].map((name) => [name, []]))] }),
    };
  };
  const described = endpoints.filter(
    ({ method, exchanges }) => METHODS.test(method) && exchanges[0]?.kind !== 'socket',
  );
  // Paths that differ only in the names of their parameters are one path to OpenAPI.
  const paths = [...groupBy(described, ({ path }) => path.replace(/\{\w+\}/g, '{}'))].map(
    ([, some]): [string, Json] => {
      const { path } = some[0] as Endpoint;
      return [
        path,
        objectFrom(
          [...groupBy(some, ({ method }) => method.toLowerCase())].map(([method, all]) => [
            method,
            operationOf(path, all),
          ]),
        ),
      ];
    },
  );
  return redactor.json({
    openapi: '3.1.0',
    info: {
      title: map.title,
      version: '0',
      description: `The calls that ${map.url} was seen to make. The site has not published this.`,
    },
    servers: [{ url: described[0]?.origin ?? new URL(map.url).origin }],
    paths: objectFrom(paths),
    components: { securitySchemes: objectFrom([...schemes]) },
  });
}
