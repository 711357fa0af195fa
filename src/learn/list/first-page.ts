import type { Explorer } from '../../browser/explorer.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import { copiesOf, isCounter, numberedPosition } from '../../harvest/position.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { type Answered, getRequest, wasAnswered } from '../../model/observation.ts';
import { valueAt } from '../../model/request-tree.ts';
import { leadsTo } from '../../model/urls.ts';
import { originsIn, type Sample } from '../../network-sniffer/paging/explain.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { place } from './prove.ts';
import type { Draft } from './rewind.ts';
import { type SeenPage, sampleOf } from './series.ts';

/** Whether records from two sources can stand in one list. */
export function haveOneShape(one: JsonObject[], other: JsonObject[]): boolean {
  const [mine, theirs] = [one, other].map((records) => new Set(records.flatMap(Object.keys))) as [
    Set<string>,
    Set<string>,
  ];
  const shared = [...mine].filter((key) => theirs.has(key)).length;
  return shared >= Math.max(mine.size, theirs.size) * 0.8;
}

/** Where the page's first records came from, if not from the call that brings the rest, and in the same shape. */
export function otherFirstPage(explorer: Explorer, later: Pick<Collection, 'spec' | 'records'>): SeenPage | undefined {
  const document = explorer.tab.exchanges
    .filter(wasAnswered)
    .findLast(({ kind, action }) => kind === 'document' && action <= explorer.openedAt);
  const sources: { exchange: Answered; spec: RecordsSpec }[] = later.spec.xpath
    ? document
      ? [{ exchange: document, spec: { ...later.spec, path: undefined, xpath: explorer.xpath } }]
      : []
    : explorer.feedersOf(explorer.opening).filter(({ exchange }) => exchange.request.method === 'GET');
  const samples = sources.map((source) => sampleOf(source, getRequest(source.exchange.request.url)));
  return samples.find(({ records }) => records.length > 0 && haveOneShape(records, later.records));
}

/** Puts a first page from another source before a recipe's pages; undefined if nothing in it leads to them. */
export function withFirstPage({ recipe, pages }: Draft, first: Sample): Draft | undefined {
  const request = requestOf(recipe);
  const origins = originsIn(first);
  const from = copiesOf(recipe).map(({ at, part }) => [
    at,
    origins.find(({ text, rule }) => rule.part === part && text === asText(valueAt(request, at) ?? null))?.rule.from,
  ]);
  const base = first.payload.response.url;
  const next = recipe.paging?.next && origins.find(({ text }) => leadsTo(text, base, request.url))?.rule.from;
  if (
    recipe.first ||
    !(recipe.paging?.set || recipe.paging?.next) ||
    from.some(([, reference]) => !reference) ||
    (recipe.paging?.next && !next)
  )
    return undefined;
  const set = recipe.paging?.set?.map((rule) =>
    isCounter(rule)
      ? { ...rule, start: rule.start - (rule.step === 'records' ? first.records.length : rule.step) }
      : rule,
  );
  const joined: Recipe = {
    ...recipe,
    paging: { ...recipe.paging, set, sizeAt: undefined },
    first: {
      request: first.request,
      records: first.spec,
      ...(from.length > 0 && { from: Object.fromEntries(from) }),
      ...(next && { next }),
    },
  };
  const placed = place(joined, [
    first,
    ...pages.map(({ page }) => ({ ...first, ...page, request: getRequest(page.payload.response.url) })),
  ]);
  return { recipe: joined, pages: placed ?? [{ position: numberedPosition(joined, 0), page: first }] };
}
