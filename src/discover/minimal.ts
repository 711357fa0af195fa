import { Payload } from '../extract/formats/payload.ts';
import { readReference } from '../extract/formats/reference.ts';
import { RecordReader } from '../extract/records.ts';
import type { Context } from '../harvest/context.ts';
import { orNothing } from '../model/errors.ts';
import { startsWith } from '../model/identity.ts';
import { isObject, type JsonObject, stringifyJson } from '../model/json.ts';
import { type HttpRequest, succeeded } from '../model/observation.ts';
import { type Address, childOf, isWithin, keysOf, leavesOf, valueAt, withValues } from '../model/request-tree.ts';
import type { Collection } from '../network-sniffer/ranking/collections.ts';
import { replayable } from '../network-sniffer/traffic/replayable.ts';
import { Cookies } from '../politeness/cookies.ts';
import { send } from '../politeness/http-client.ts';
import type { Recipe } from '../recipe/schema.ts';

export interface Minimal {
  request: HttpRequest;
  dropped: Address[];
  /** Every place was tried. */
  isExhaustive: boolean;
}

const MOST_TRIES = 30;
// Cookies are tried one by one, and each client has its own idea of a body's type if it is given none.
const KEPT = ['header.cookie', 'header.content-type'];

/** The headers, cookies and parameters of a request, each as a whole. */
function partsOf(request: HttpRequest): Address[] {
  const parts = leavesOf(request).flatMap(({ at }) => {
    const keys = keysOf(at);
    const prefixes = keys.map((_, index) => keys.slice(0, index + 1).reduce(childOf, ''));
    // Members of JSON objects can be left out one by one; anything within a text or an array cannot.
    const part = prefixes.find((prefix, index) => index > 0 && !isObject(valueAt(request, prefix)));
    return /^(?:header|query|body)\./.test(part ?? '') && !/^body\.\d+$/.test(part ?? '') ? (part as Address) : [];
  });
  const cookies = request.headers.cookie?.split(/;\s*/).map((pair) => `cookie.${pair.split('=')[0]}`) ?? [];
  return [...new Set(parts)].filter((at) => !KEPT.includes(at)).concat(cookies);
}

export function without(request: HttpRequest, places: Address[]): HttpRequest {
  const cookie = request.headers.cookie
    ?.split(/;\s*/)
    .filter((pair) => !places.includes(`cookie.${pair.split('=')[0]}`));
  // From the back, since leaving out `tag` would rename `tag~2`.
  const edits = places
    .filter((at) => !at.startsWith('cookie.'))
    .sort()
    .reverse();
  return withValues(request, [
    ...edits.map((at): [Address, undefined] => [at, undefined]),
    ['header.cookie', cookie?.join('; ') || undefined],
  ]);
}

/** Leaves out of a call all that its answer does not depend on. Undefined if the call cannot be repeated at all. */
export async function minimise(
  page: Collection,
  recipe: Recipe | undefined,
  pageUrl: string,
  context: Context,
): Promise<Minimal | undefined> {
  const sent = page.exchange.request;
  const { total, paging } = recipe ?? ({} as Recipe);
  const clean = replayable(sent, pageUrl, context.ownHeaders);
  const whole = withValues(clean, [
    ['header.cookie', context.ownHeaders.includes('cookie') ? undefined : sent.headers.cookie],
  ]);
  const reader = new RecordReader(page.spec);
  const gistOf = (payload: Payload, records: JsonObject[]): string =>
    stringifyJson([records.length, Object.keys(records[0] ?? {}), (total && readReference(total, payload)) ?? null]);
  const wanted = gistOf(Payload.of(page.exchange.response), page.records);
  let tries = 0;
  const ask = async (request: HttpRequest): Promise<JsonObject[] | undefined> => {
    tries++;
    const response = await orNothing(
      send(context.gate, request, {
        cookies: new Cookies(),
        mostRetries: 0,
        secretBody: true,
      }),
    );
    if (response?.status === 429) tries = MOST_TRIES;
    const records = response && succeeded(response) ? reader.read(Payload.of(response))?.records : undefined;
    return response && records && gistOf(Payload.of(response), records) === wanted && startsWith(records, page.records)
      ? records
      : undefined;
  };
  const again = await ask(whole);
  if (!again) return undefined;
  // A parameter may set no more than the currency, so every value that is steady must stay the same.
  const steadyPart = (records: JsonObject[]): string =>
    stringifyJson(
      records.map((record, index) =>
        Object.keys(record)
          .filter(
            (name) =>
              stringifyJson(again[index]?.[name] ?? null) === stringifyJson(page.records[index]?.[name] ?? null),
          )
          .map((name) => record[name] ?? null),
      ),
    );

  const dropped: Address[] = [];
  // The first page comes without its number too, but the next does not.
  const ofPaging = [...(paging?.set ?? []).map(({ at }) => at), paging?.sizeAt ?? []].flat();
  const all = partsOf(whole).filter((part) => !ofPaging.some((at) => isWithin(at, part)));
  const pending = ['header', 'cookie', 'query', 'body']
    .map((kind) => all.filter((at) => at.startsWith(kind)))
    .filter(({ length }) => length);
  while (pending.length > 0 && tries < MOST_TRIES) {
    const group = pending.shift() as Address[];
    const records = await ask(without(whole, [...dropped, ...group]));
    const half = Math.ceil(group.length / 2);
    if (records && steadyPart(records) === steadyPart(again)) dropped.push(...group);
    else if (group.length > 1)
      pending.push(...(group.length <= 4 ? group.map((at) => [at]) : [group.slice(0, half), group.slice(half)]));
  }
  return { request: without(whole, dropped), dropped, isExhaustive: pending.length === 0 };
}
