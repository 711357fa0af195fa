import { asCount } from '../extract/formats/envelope.ts';
import { Payload } from '../extract/formats/payload.ts';
import { readReference } from '../extract/formats/reference.ts';
import { type RecordsSpec, selectorOf } from '../extract/spec.ts';
import { describePaging } from '../harvest/query.ts';
import type { RecordedPlan } from '../learn/list/from-recording.ts';
import { asText, type JsonObject } from '../model/json.ts';
import { type Exchange, type HttpRequest, nameOf } from '../model/observation.ts';
import { valueAt, withValues } from '../model/request-tree.ts';
import type { Secret } from '../network-sniffer/credentials/credential-plan.ts';
import { type DataSet, recordsOf } from '../network-sniffer/ranking/data-sets.ts';
import type { Redactor } from '../network-sniffer/traffic/redactor.ts';
import { replayable } from '../network-sniffer/traffic/replayable.ts';
import type { Recipe } from '../recipe/schema.ts';
import { feedOf, mainFeed } from './feeds.ts';
import type { Credential, EndpointSummary, PagingSummary, RecordsSummary } from './map.ts';
import type { Minimal } from './minimal.ts';
import type { Observation } from './observe.ts';
import { schemaOf } from './record-schema.ts';

const SAMPLES = 5;

export function summariseRecords(spec: RecordsSpec, records: JsonObject[], total: number | undefined): RecordsSummary {
  return {
    path: [spec.path, spec.xpath].filter(Boolean).join(' then ') || (selectorOf(spec) ?? '$'),
    count: records.length,
    total: total ?? null,
    schema: schemaOf(records),
    samples: records.slice(0, SAMPLES),
  };
}

export function summarisePaging(recipe: Recipe, proved: boolean, isSeen = true): PagingSummary | null {
  const description = describePaging(recipe);
  if (description === 'one page') return null;
  return { description: isSeen ? description : `probably ${description}`, proved };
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
  recorded?: RecordedPlan;
  minimal?: Minimal;
  robots: string;
  /** The user's own headers, if they go to this endpoint. */
  ownHeaders: Record<string, string>;
}

export function describeSet(
  set: DataSet,
  { url, traffic, view, plan: learned }: Observation,
  findings: SetFindings,
  redactor: Redactor,
): EndpointSummary {
  const { number, recorded, minimal, robots, ownHeaders } = findings;
  const { endpoint, pages, shown } = set;
  const [page] = pages;
  const call = page?.exchange ?? (set.exchanges[0] as Exchange);
  const records = recordsOf(set);
  const plan = number === 1 && learned?.recipe.source === 'api' ? learned : undefined;
  const recipe = plan?.recipe ?? recorded?.recipe;
  const counted =
    page && recipe?.total ? asCount(readReference(recipe.total, Payload.of(page.exchange.response))) : undefined;
  const exported = (request: HttpRequest): HttpRequest =>
    redactor.request({ ...request, headers: { ...request.headers, ...ownHeaders } });
  const request = exported(
    withValues(replayable(call.request, url, []), [['header.cookie', call.request.headers.cookie]]),
  );
  return {
    number,
    method: endpoint.method,
    url: request.url,
    template: endpoint.origin + endpoint.path,
    operation: endpoint.operation ?? null,
    calls: set.exchanges.length,
    status: call.response?.status ?? null,
    feeds: (plan && mainFeed(plan.seen ?? [], records, view)) ?? (shown ? feedOf(shown, records, view) : null),
    records: page ? summariseRecords(page.spec, records, counted ?? plan?.statedTotal) : null,
    paging: recipe ? summarisePaging(recipe, plan?.isProved ?? false, plan !== undefined || recorded?.isSeen) : null,
    credentials: credentialsOf(call, request, traffic, redactor, Object.keys(ownHeaders), minimal),
    robots,
    request,
    minimal: minimal ? { ...minimal, request: exported(minimal.request) } : null,
  };
}
