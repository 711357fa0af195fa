import { asCount } from '../extract/formats/envelope.ts';
import { Payload } from '../extract/formats/payload.ts';
import { readReference } from '../extract/formats/reference.ts';
import type { PageText } from '../extract/page-text.ts';
import { type RecordsSpec, selectorOf } from '../extract/spec.ts';
import type { Plan } from '../harvest/harvest.ts';
import { describePaging } from '../harvest/query.ts';
import type { RecordedPlan } from '../learn/list/from-recording.ts';
import { groupBy } from '../model/groups.ts';
import { asInteger, asText, flatEntries, type JsonObject } from '../model/json.ts';
import { comparable } from '../model/names.ts';
import { type Exchange, type HttpRequest, nameOf } from '../model/observation.ts';
import { leavesOf, valueAt, withValues } from '../model/request-tree.ts';
import type { Secret } from '../network-sniffer/credentials/credential-plan.ts';
import type { Collection } from '../network-sniffer/ranking/collections.ts';
import { type DataSet, recordsOf } from '../network-sniffer/ranking/data-sets.ts';
import type { Redactor } from '../network-sniffer/traffic/redactor.ts';
import { replayable } from '../network-sniffer/traffic/replayable.ts';
import type { Recipe } from '../recipe/schema.ts';
import { requestOf } from '../recipe/values.ts';
import { feedOf, mainFeed } from './feeds.ts';
import type { Credential, EndpointSummary, PagingSummary, RecordsSummary } from './map.ts';
import { type Minimal, without } from './minimal.ts';
import type { Observation } from './observe.ts';
import { schemaOf } from './record-schema.ts';
import type { Loop } from './snippets/loop.ts';
import { loopOf } from './snippets/loop.ts';

const SAMPLES = 5;

/** A field is shown if the page has its value for half of the first records. */
function shownFields(records: JsonObject[], text: PageText | undefined): string[] {
  const places = new Map(text?.pieces.map((piece, index) => [piece.text, index] as const).reverse());
  const all = records.slice(0, SAMPLES).flatMap((record) => flatEntries(record));
  const fields = [...groupBy(all, ([name]) => name)].flatMap(([name, entries]) => {
    const texts = entries.map(([, value]) => comparable(asText(value ?? '')));
    const found = texts.flatMap((one) => places.get(one) ?? []);
    // A 0 or a "true" stands somewhere on most pages.
    const isTelling = texts.some((one) => one.length > 1 && !/^(?:true|false)$/.test(one));
    const isOwn = new Set(texts).size > 1 || texts.length === 1;
    return isTelling && found.length * 2 >= texts.length ? { name, isOwn, at: Math.min(...found) } : [];
  });
  return fields.sort((a, b) => Number(b.isOwn) - Number(a.isOwn) || a.at - b.at).map(({ name }) => name);
}

export function summariseRecords(
  spec: RecordsSpec,
  records: JsonObject[],
  total: number | undefined,
  text?: PageText,
): RecordsSummary {
  return {
    path: [spec.path, spec.xpath].filter(Boolean).join(' then ') || (selectorOf(spec) ?? '$'),
    count: records.length,
    total: total ?? null,
    schema: schemaOf(records),
    samples: records.slice(0, SAMPLES),
    shown: shownFields(records, text),
  };
}

/** `grown` is the recipe that Dowser would run, if that is another. */
export function summarisePaging(recipe: Recipe, proved: boolean, grown = recipe): PagingSummary | null {
  const description = describePaging(recipe);
  const { set = [], sizeAt, size = 0 } = recipe.paging ?? {};
  if (description === 'one page') return null;
  const largest = grown.paging?.size ?? 0;
  const equal = leavesOf({ ...requestOf(recipe), headers: {} }).filter(
    ({ at, value }) => asInteger(value) === size && !set.some((rule) => rule.at === at),
  );
  const sent = equal.find(({ at }) => at === sizeAt || equal.length === 1)?.at;
  return {
    description: recipe.first?.records
      ? `${description}; the first page comes from ${nameOf(recipe.first.request)}`
      : description,
    proved,
    position: set.map(({ at }) => at),
    size: (largest > size ? grown.paging?.sizeAt : sent) ?? null,
    largestSize: largest > size ? largest : null,
  };
}

function originOf({ from }: Secret): string {
  return from
    ? `${from.reference.replace(/^regex:.*/, `"${from.name}" in the code`)} of ${nameOf(from.exchange.request)}`
    : 'the page makes it, or had it stored';
}

function credentialsOf(
  call: Exchange,
  request: HttpRequest,
  traffic: Exchange[],
  redactor: Redactor,
  own: string[],
  minimal?: Minimal,
): Credential[] {
  const needs = (at: string): boolean | null =>
    minimal?.dropped.includes(at) ? false : minimal?.isExhaustive ? true : null;
  const placeholderIn = (text: string): string => /SECRET_\w+/.exec(text)?.[0] ?? '';
  const traced = (redactor.credentials.get(call) ?? []).filter(({ at }) => !own.includes(at.replace(/^header\./, '')));
  const cookies = own.includes('cookie') ? [] : (request.headers.cookie?.split(/;\s*/) ?? []);
  return [
    ...own.map((name) => ({
      at: `header.${name}`,
      placeholder: placeholderIn(request.headers[name] ?? ''),
      from: 'your --header',
      needed: null,
    })),
    ...traced.map((secret) => ({
      at: secret.at,
      placeholder: placeholderIn(asText(valueAt(request, secret.at) ?? '')),
      from: originOf(secret),
      needed: needs(secret.at),
    })),
    ...cookies.map((pair) => {
      const name = pair.split('=')[0] as string;
      const setter = traffic.find(({ response }) => `\n${response?.headers['set-cookie']}`.includes(`\n${name}=`));
      const from = setter ? `set by ${nameOf(setter.request)}` : 'set by a script, or before the recording';
      return { at: `cookie.${name}`, placeholder: placeholderIn(pair), from, needed: needs(`cookie.${name}`) };
    }),
  ];
}

/** What was found out about a data set, beyond its traffic. */
export interface SetFindings {
  number: number;
  /** For the main list: what learning made of it. */
  plan?: Plan;
  recorded?: RecordedPlan;
  minimal?: Minimal;
  robots: string;
  /** The user's own headers, if they go to this endpoint. */
  ownHeaders: Record<string, string>;
}

/** How a set pages, as far as that was proved or seen. A guess counts for nothing. */
export function pagedRecipeOf(plan: Plan | undefined, recorded: RecordedPlan | undefined): Recipe | undefined {
  if (plan?.asSent) return { ...plan.asSent.recipe, parts: plan.recipe.parts };
  return plan?.recipe ?? (recorded?.isSeen ? recorded.recipe : undefined);
}

/** In a lesser entry that was not paged, a number that is named like a total may count something else. */
function totalOf(
  { exchange }: Collection,
  recipe: Recipe | undefined,
  { number, plan, recorded }: SetFindings,
): number | undefined {
  const reference = recipe?.total ?? (number === 1 ? recorded?.recipe.total : undefined);
  return (
    (reference ? asCount(readReference(reference, Payload.of(exchange.response))) : undefined) ?? plan?.statedTotal
  );
}

export function describeSet(
  set: DataSet,
  { url, traffic, view }: Observation,
  findings: SetFindings,
  redactor: Redactor,
): { summary: EndpointSummary; loop: Loop | undefined } {
  const { number, plan, recorded, minimal, robots, ownHeaders } = findings;
  const { endpoint, pages, shown } = set;
  const [page, second = page] = pages;
  const call = page?.exchange ?? (set.exchanges[0] as Exchange);
  const records = recordsOf(set);
  const recipe = pagedRecipeOf(plan, recorded);

  const exported = (request: HttpRequest): HttpRequest =>
    redactor.request({ ...request, headers: { ...request.headers, ...ownHeaders } });
  const whole = ({ request: sent }: Exchange): HttpRequest =>
    withValues(replayable(sent, url, []), [['header.cookie', sent.headers.cookie]]);
  // A parameter that the first page can do without may matter to later ones, but a header hardly does.
  const needless = minimal?.dropped.filter((at) => /^(?:header|cookie)\./.test(at)) ?? [];
  const [request, first, later] = [
    whole(call),
    ...[call, second?.exchange ?? call].map((one) => without(whole(one), needless)),
  ].map(exported) as [HttpRequest, HttpRequest, HttpRequest];
  const summary = {
    number,
    method: endpoint.method,
    url: request.url,
    template: endpoint.origin + endpoint.path,
    operation: endpoint.operation ?? null,
    calls: set.exchanges.length,
    status: call.response?.status ?? null,
    feeds: (plan && mainFeed(plan.seen ?? [], records, view)) ?? (shown ? feedOf(shown, records, view) : null),
    records: page
      ? summariseRecords(page.spec, records, totalOf(page, recipe, findings), shown?.text ?? view?.text)
      : null,
    paging: recipe ? summarisePaging(recipe, plan?.isProved ?? false, plan?.recipe) : null,
    credentials: credentialsOf(call, request, traffic, redactor, Object.keys(ownHeaders), minimal),
    robots,
    request,
    minimal: minimal ? { ...minimal, request: exported(minimal.request) } : null,
  };
  const startsAtFirst = plan ? plan.asSent !== undefined : recorded?.startsAtFirst;
  const loop = recipe && page && startsAtFirst ? loopOf(recipe, page, first, later) : undefined;
  return {
    summary,
    loop: loop?.next ? { ...loop, next: { ...loop.next, base: redactor.text(loop.next.base) } } : loop,
  };
}
