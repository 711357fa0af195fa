// The parts of a map that are about the page as a whole.

import { readText } from '../extract/formats/dom.ts';
import { Payload } from '../extract/formats/payload.ts';
import { RecordReader } from '../extract/records.ts';
import { findRecords } from '../learn/choose/offline.ts';
import { DowserError } from '../model/errors.ts';
import { counted } from '../model/log.ts';
import { type Exchange, wasAnswered } from '../model/observation.ts';
import { recordsIn } from '../model/row.ts';
import type { Step } from '../model/step.ts';
import { isBoilerplate } from '../network-sniffer/ranking/data-sets.ts';
import { endpointsOf, isAnalytics } from '../network-sniffer/traffic/endpoints.ts';
import { summarisePaging, summariseRecords } from './describe.ts';
import { mainFeed } from './feeds.ts';
import { downloadsIn, unseenIn } from './leads.ts';
import type { ApiMap, EndpointSummary, TrafficLine } from './map.ts';
import type { Observation } from './observe.ts';

type MainList = Pick<ApiMap, 'source' | 'list'>;

function recordedList({ traffic, sets: [best], view, anchor }: Observation): MainList {
  const isLikely = best?.pages[0] && !isBoilerplate(best) && (!view || best.shown || view.text.showsGraphic);
  if (isLikely || (anchor && best?.pages.includes(anchor))) return { source: 'api', list: null };
  const page = traffic.filter(wasAnswered).find(({ kind }) => kind === 'document');
  try {
    const { spec, rows, source } = findRecords(page ? [page] : [], {});
    return { source, list: { ...summariseRecords(spec, recordsIn(rows), undefined), feeds: null, paging: null } };
  } catch (error) {
    if (!(error instanceof DowserError)) throw error;
    return { source: best?.pages[0] ? 'api' : null, list: null };
  }
}

function mainListOf(observation: Observation): MainList {
  const { plan, isEmpty, fault, view } = observation;
  if (!plan && !isEmpty && !fault) return recordedList(observation);
  const { recipe, anchor } = plan ?? {};
  if (!recipe || recipe.source === 'api') return { source: recipe?.source ?? null, list: null };
  const reader = new RecordReader(recipe.records);
  const page = observation.traffic.filter(wasAnswered).find(({ kind }) => kind === 'document');
  const dom = (plan?.seen?.[0] ?? view)?.text.dom;
  const records =
    anchor?.records ??
    (recipe.source === 'dom' ? dom && reader.readDom(dom) : page && reader.read(Payload.of(page.response)))?.records ??
    [];
  const feeds = mainFeed(plan?.seen ?? [], undefined, view);
  const paging = summarisePaging(recipe, !recipe.browser && (plan?.seen?.length ?? 0) > 1);
  return {
    source: recipe.source,
    list: { ...summariseRecords(recipe.records, records, plan?.statedTotal, view?.text), feeds, paging },
  };
}

function summaryOf(
  { source }: MainList,
  endpoints: EndpointSummary[],
  { fault, plan, isEmpty, isOffline }: Observation,
): string {
  if (source === 'api') {
    const { size } = new Set(endpoints.map(({ method, template, operation }) => method + template + operation));
    const count =
      counted(size, 'endpoint') +
      (size < endpoints.length ? ` for ${endpoints.length} sets of data, each with a number` : '');
    return plan || isEmpty
      ? `The page calls ${count}. Number 1 delivers its main data.`
      : `The recording calls ${count}. Number 1 is the likeliest to deliver its main data.`;
  }
  if (source)
    return `No API delivers this page's list; it is ${source === 'dom' ? "in the page's HTML" : 'in state that the page embeds'}.`;
  return (
    fault?.message ??
    (isOffline
      ? 'No call in the recording delivers records.'
      : 'No API delivers a list to this page, and it shows none.')
  );
}

function trafficOf({ traffic, sets }: Observation, tracking: Set<Exchange>): TrafficLine[] {
  const began = traffic.reduce((least, { timing }) => Math.min(least, timing?.startedAt ?? Infinity), Infinity);
  const numbers = new Map(
    sets.flatMap(({ exchanges }, index) => exchanges.map((one): [Exchange, number] => [one, index + 1])).reverse(),
  );
  const called = new Set(sets.flatMap(({ endpoint }) => endpoint.exchanges));
  return traffic.map((exchange) => {
    const { request, response, timing, refusal, failure } = exchange;
    return {
      method: request.method,
      url: request.url,
      kind: tracking.has(exchange)
        ? 'analytics'
        : called.has(exchange)
          ? 'data'
          : exchange.kind === 'document'
            ? 'page'
            : 'asset',
      status: response?.status ?? null,
      bytes: response?.body.length ?? 0,
      start: timing ? timing.startedAt - began : 0,
      duration: Math.round(timing?.duration ?? 0),
      endpoint: numbers.get(exchange) ?? null,
      sent: !refusal,
      note: refusal ?? failure ?? null,
    };
  });
}

/** The flags that repeat some steps. */
export function flagsFor(steps: Step[]): string[] {
  return steps.flatMap((step) => {
    const [[name, target] = []] = Object.entries(step);
    return [`--${name}`, 'value' in step ? `${target}=${step.value}` : `${target}`];
  });
}

/** `command` scrapes the page's main list. */
export function overviewOf(observation: Observation, endpoints: EndpointSummary[], command: string): ApiMap {
  const { url, traffic, view, sets } = observation;
  const pages = traffic
    .filter(wasAnswered)
    .filter(({ kind, response }) => kind === 'document' && Payload.of(response).isHtml);
  const documents = [...(view ? [view.text.dom] : []), ...pages.map(({ response }) => Payload.of(response).dom)];
  const title = documents[0]?.nodes.find(({ nodeName }) => nodeName === 'title');
  const ranked = new Set(sets.flatMap(({ endpoint }) => endpoint.exchanges));
  const tracking = endpointsOf(traffic).filter(
    (endpoint) => !ranked.has(endpoint.exchanges[0] as Exchange) && isAnalytics(endpoint, url),
  );
  const main = mainListOf(observation);
  return {
    url,
    title: (title && readText(title.dom, title)) || new URL(url).host,
    source: main.source,
    summary: summaryOf(main, endpoints, observation),
    endpoints,
    list: main.list,
    unseen: unseenIn(traffic, url),
    downloads: downloadsIn(documents),
    analytics: tracking.map(({ method, origin, path, exchanges }) => ({
      method,
      url: origin + path,
      calls: exchanges.length,
    })),
    traffic: trafficOf(observation, new Set(tracking.flatMap(({ exchanges }) => exchanges))),
    command: main.source ? command : endpoints[0]?.records?.count ? `${command} --endpoint 1` : null,
  };
}
