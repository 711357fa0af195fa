// How a list's call pages, in terms that a few lines of any language can follow.

import { Payload } from '../../extract/formats/payload.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { isCounter } from '../../harvest/position.ts';
import { strideOf } from '../../learn/list/page-size.ts';
import { type Json, tryParseJson } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { EVERY, tryParsePath } from '../../model/path.ts';
import { withValues } from '../../model/request-tree.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import type { Recipe } from '../../recipe/schema.ts';

/** A value of an answer: by its keys in the JSON, or a header, or the next page in a Link header. */
export type Source = { keys: (string | number)[] } | { header: string } | { link: true };

/** `mark` stands for it in the later request. */
export type Variable = { name: string; mark: string } & (
  | { start: number; step: number | 'records' }
  | { from: Source }
);

export interface Loop {
  first: HttpRequest;
  /** Every later request. */
  later: HttpRequest;
  variables: Variable[];
  records: (string | number)[];
  /** Where each answer has the next address, and what goes before that. */
  next?: { from: Source; base: string };
  ends: Partial<Record<'total' | 'pages' | 'more' | 'last', Source>>;
}

const COUNTER_MARK = 918_273_640;
/** Its `+` shows whether the place is percent-encoded. */
const cursorMark = (index: number): string => `dowser${index}+cursor`;

function keysOf(path: ReturnType<typeof tryParsePath>): (string | number)[] | undefined {
  return path?.every((step) => typeof step === 'string' || typeof step === 'number')
    ? (path as (string | number)[])
    : undefined;
}

function sourceOf(reference: string | undefined): Source | undefined {
  const keys = keysOf(tryParsePath(reference));
  const header = /^header:([\w-]+)$/.exec(reference ?? '')?.[1];
  return reference === 'link:next' ? { link: true } : header ? { header } : keys && { keys };
}

/** The keys of the list, if plain JSON has it just there. */
function recordKeysOf({ spec, exchange, records }: Collection): (string | number)[] | undefined {
  const path = spec.xpath ? undefined : tryParsePath(spec.path);
  const at = path?.lastIndexOf(EVERY) ?? -1;
  const keys = at < 0 ? undefined : keysOf(path?.slice(0, at));
  const list = keys?.reduce<Json | undefined>(
    (outer, key) => (typeof outer === 'object' ? (outer as Record<string, Json> | null)?.[key] : undefined),
    tryParseJson(Payload.of(exchange.response).text),
  );
  return Array.isArray(list) && list.length === records.length ? keys : undefined;
}

function nextOf(reference: string, { exchange: { response } }: Collection): Loop['next'] {
  const from = sourceOf(reference);
  const link = readReference(reference, Payload.of(response));
  const whole = typeof link === 'string' && link !== '' ? URL.parse(link, response.url)?.href : undefined;
  return from && whole?.endsWith(`${link}`) ? { from, base: whole.slice(0, -`${link}`.length) } : undefined;
}

function variablesOf(recipe: Recipe): Variable[] | undefined {
  const rules = recipe.paging?.set ?? [];
  const overlaps = strideOf(recipe) !== recipe.paging?.size;
  const variables = rules.flatMap((rule, index): Variable[] => {
    const suffix = rules.length > 1 ? `${index + 1}` : '';
    if (isCounter(rule)) {
      const step = overlaps ? 'records' : rule.step;
      return [
        {
          name: `${step === 1 ? 'page' : 'offset'}${suffix}`,
          mark: `${COUNTER_MARK + index}`,
          start: rule.start,
          step,
        },
      ];
    }
    const from =
      rule.part || rule.plus || rule.decode || rule.keep || rule.at.startsWith('header')
        ? undefined
        : sourceOf(rule.from);
    return from ? [{ name: `cursor${suffix}`, mark: cursorMark(index), from }] : [];
  });
  return variables.length === rules.length ? variables : undefined;
}

/** Undefined where a short loop would not give the whole list. `first` and `later` are two of the page's own requests. */
export function loopOf(recipe: Recipe, page: Collection, first: HttpRequest, later: HttpRequest): Loop | undefined {
  const { paging = {}, total, totalRequest } = recipe;
  const needsMore = recipe.browser || recipe.parts || recipe.first?.records || paging.cumulative || paging.ids;
  const records = recordKeysOf(page);
  const variables = variablesOf(recipe);
  const next = paging.next ? nextOf(paging.next, page) : undefined;
  if (needsMore || recipe.fresh?.some((rule) => 'random' in rule) || !records || !variables) return undefined;
  if (paging.next ? !next || variables.length > 0 : variables.length === 0) return undefined;
  const marked = withValues(
    later,
    variables.map((one, index) => [paging.set?.[index]?.at as string, 'start' in one ? Number(one.mark) : one.mark]),
  );
  // Within base64, or encoded twice, a mark cannot be found again.
  const text = JSON.stringify(marked);
  const isFound = (one: Variable): boolean =>
    'start' in one
      ? text.includes(one.mark)
      : text.includes(encodeURIComponent(one.mark)) || (marked.body ?? '').includes(`"${one.mark}"`);
  const ends = { total: totalRequest ? undefined : total, pages: paging.pages, more: paging.more, last: paging.last };
  const sources = Object.entries(ends).flatMap(([name, reference]) =>
    sourceOf(reference) ? [[name, sourceOf(reference)]] : [],
  );
  return variables.every(isFound)
    ? { first, later: marked, variables, records, next, ends: Object.fromEntries(sources) }
    : undefined;
}
