import { randomInt, randomUUID } from 'node:crypto';
import { unescape as unescapeQuery } from 'node:querystring';
import type { Payload } from '../extract/formats/payload.ts';
import { isBlank, readReference } from '../extract/formats/reference.ts';
import type { Reading } from '../extract/records.ts';
import type { Doubt } from '../model/evidence.ts';
import { asInteger, asText, type Json, numberFrom, stringifyJson } from '../model/json.ts';
import { getRequest, type HttpRequest } from '../model/observation.ts';
import { type Address, valueAt, withValue, withValues } from '../model/request-tree.ts';
import { formatTime } from '../model/time-format.ts';
import { retargeted } from '../politeness/http-client.ts';
import type { ClockRule, Copy, Counter, Fresh, Recipe } from '../recipe/schema.ts';
import { requestOf } from '../recipe/values.ts';

/** A place in a list: plain data, from which the recipe makes the request. */
export interface Position {
  /** How many pages came before. */
  page: number;
  values: Record<Address, Json>;
  /** The whole address, where the site gives it. */
  url?: string;
  /** The form that is posted to that address. */
  body?: string;
  /** Another page size than the recipe's. */
  size?: number;
}

const LARGEST_STEP = 1000;

/** An answer, read as a page of its list. */
export interface FetchedPage extends Reading {
  payload: Payload;
  /** Why some of its records may be missing. */
  flaw?: Doubt;
}

export function isCounter(rule: Counter | Copy): rule is Counter {
  return 'step' in rule;
}

export function countersOf(recipe: Recipe): Counter[] {
  return recipe.paging?.set?.filter(isCounter) ?? [];
}

export function copiesOf(recipe: Recipe): Copy[] {
  return recipe.paging?.set?.filter((rule): rule is Copy => !isCounter(rule)) ?? [];
}

export function isPagedOverHttp({ paging }: Recipe): boolean {
  return Boolean(paging?.set || paging?.next) || paging?.link !== undefined;
}

export function isPaged(recipe: Recipe): boolean {
  return isPagedOverHttp(recipe) || Boolean(recipe.paging?.press ?? recipe.paging?.scroll ?? recipe.paging?.ids);
}

/** Whether any page can be asked for without the one before it. */
export function isNumbered(recipe: Recipe): boolean {
  const { next, link } = recipe.paging ?? {};
  return countersOf(recipe).length > 0 && copiesOf(recipe).length === 0 && !next && link === undefined;
}

/** The position after `page` full pages. */
export function numberedPosition(recipe: Recipe, page: number, size = recipe.paging?.size ?? 0): Position {
  const values = countersOf(recipe).map(({ at, start, step }) => [
    at,
    start + page * (step === 'records' ? size : step),
  ]);
  return { page, values: Object.fromEntries(values), ...(size !== (recipe.paging?.size ?? 0) && { size }) };
}

/** How a list's addresses go on, where two successive ones differ in one number. */
export interface AddressSeries {
  positionAt(page: number): Position;
  /** Undefined for an address that is not of the series. */
  pageOf(url: string): number | undefined;
}

export function addressSeriesOf(from: Position, next: Position): AddressSeries | undefined {
  const [before = [], after = []] = [from, next].map(({ url }) => url?.split(/(\d+)/));
  const [at = 0, other] = after.flatMap((part, index) => (part === before[index] ? [] : index));
  const number = Number(after[at]);
  const step = Number(after[at]) - Number(before[at]);
  // A large step is one of ids or times, which only the site can continue.
  if (other !== undefined || next.body !== undefined || !(step > 0 && step <= LARGEST_STEP)) return undefined;
  const head = after.slice(0, at).join('');
  const tail = after.slice(at + 1).join('');
  return {
    positionAt: (page) => ({ ...next, page, url: `${head}${number + step * (page - next.page)}${tail}` }),
    pageOf(url) {
      const own = url.startsWith(head) && url.endsWith(tail) ? url.slice(head.length, url.length - tail.length) : '';
      return /^\d+$/.test(own) ? next.page + (Number(own) - number) / step : undefined;
    },
  };
}

export function keyOf({ values, url, size, body }: Position): string {
  return stringifyJson([
    Object.keys(values)
      .sort()
      .map((at) => asText(values[at] as Json)),
    url ?? null,
    size ?? null,
    ...(body === undefined ? [] : [body]),
  ]);
}

function copiedValue({ from, part, plus, decode }: Copy, page: FetchedPage): Json | undefined {
  const whole = readReference(from, page.payload, page.dom);
  if (isBlank(whole)) return undefined;
  if (decode) return unescapeQuery(asText(whole));
  const value = part ? valueAt({ ...getRequest('/'), body: asText(whole) }, `body.${part}`) : whole;
  if (!plus || value === undefined) return value;
  return /^-?\d+$/.test(asText(value)) ? numberFrom(String(BigInt(asText(value)) + BigInt(plus))) : undefined;
}

/** A position with its counters moved past a page of so many records. */
export function countedOn(recipe: Recipe, position: Position, received: number): Position {
  const values = { ...position.values };
  const size = position.size ?? recipe.paging?.size ?? 1;
  for (const { at, step } of countersOf(recipe)) {
    values[at] = (asInteger(values[at]) as number) + (step === 'records' ? received || size : step);
  }
  return { ...position, page: position.page + 1, values };
}

/** The position that follows a page; undefined where the page gives no cursor or address to go on with. */
export function nextPosition(recipe: Recipe, position: Position, page: FetchedPage): Position | undefined {
  const next = countedOn(recipe, position, page.records.length);
  for (const copy of copiesOf(recipe)) {
    const from = (position.page === 0 && recipe.first?.from?.[copy.at]) || copy.from;
    const value = copiedValue({ ...copy, from }, page);
    if (!isBlank(value)) next.values[copy.at] = value;
    else if (!copy.keep) return undefined;
  }
  if (!recipe.paging?.next) return recipe.paging?.set?.length ? next : undefined;
  const link = readReference((position.page === 0 && recipe.first?.next) || recipe.paging.next, page.payload, page.dom);
  const base = page.payload.response.url;
  return typeof link === 'string' && link && URL.canParse(link, base)
    ? { ...next, url: new URL(link, base).href }
    : undefined;
}

function clockValue({ now: format, ago = 0, zone }: ClockRule, now: number, sample: Json | undefined): Json {
  const time = now - ago * 1000;
  if (format === 'fractional') return time / 1000;
  if (format === 'milliseconds' || format === 'seconds') return Math.floor(format === 'seconds' ? time / 1000 : time);
  if (format === 'iso') return new Date(time).toISOString();
  const text = formatTime(format === 'date' ? '%Y-%m-%d' : format, time, zone);
  return (typeof sample !== 'string' && numberFrom(text)) || text;
}

/** Random text of the same form as a sample. */
export function randomLike(sample: string): string {
  if (/^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(sample)) return randomUUID();
  const alphabet = /^[\d.]+$/.test(sample) ? '123456789' : '0123456789abcdef';
  return sample.replace(/(?!^0\.)[a-z\d]/gi, () => alphabet[randomInt(alphabet.length)] as string);
}

function freshValue(rule: Fresh, template: HttpRequest, startedAt: number): Json {
  if ('now' in rule) return clockValue(rule, rule.once ? startedAt : Date.now(), valueAt(template, rule.at));
  return randomLike(asText(valueAt(template, rule.at) ?? '0'.repeat(16)));
}

function formPost(url: string, body: string): HttpRequest {
  const { origin, pathname } = new URL(url);
  const headers = { 'content-type': 'application/x-www-form-urlencoded', origin, referer: origin + pathname };
  return { method: 'POST', url, headers, body };
}

/** The request for a position, before credentials. */
export function requestAt(recipe: Recipe, position: Position, startedAt: number): HttpRequest {
  const isFirst = position.page === 0;
  const template = (isFirst && recipe.first?.request) || requestOf(recipe);
  // The first request stays as the site sent it: what it lacks is not added.
  const belongs = ([at]: [Address, Json]): boolean => !isFirst || valueAt(template, at) !== undefined;
  const fresh = (recipe.fresh ?? []).map((rule): [Address, Json] => [rule.at, freshValue(rule, template, startedAt)]);
  const values = isFirst && recipe.first ? [] : Object.entries(position.values);
  const request = withValues(template, [...fresh, ...values].filter(belongs));
  if (position.url && position.body !== undefined) return formPost(position.url, position.body);
  if (position.url) return retargeted(request, new URL(position.url));
  const { sizeAt, size = 0 } = recipe.paging ?? {};
  if (!sizeAt || position.size === undefined) return request;
  // The place may hold the size itself, or the end of a range.
  return withValue(request, sizeAt, (asInteger(valueAt(request, sizeAt)) ?? size) + position.size - size);
}
