import { canonicalOf, linksIn, runsScripts } from '../../extract/controls/links.ts';
import { linkPattern } from '../../extract/controls/record-links.ts';
import { type Dom, readText } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { PageSample } from '../../harvest/items/page-sample.ts';
import { randomLike } from '../../harvest/position.ts';
import { asText, flatEntries, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { type HttpRequest, wasAnswered } from '../../model/observation.ts';
import { EVERY, fieldAt, formatPath, membersOf, type Path, selectAll } from '../../model/path.ts';
import { filled, patternsFor } from '../../model/patterns.ts';
import type { Address } from '../../model/request-tree.ts';
import { isWithin, valueAt, withValues } from '../../model/request-tree.ts';
import { differingParts } from '../../model/urls.ts';
import {
  type Secret,
  secretsIn,
  tracedPlan,
  withoutSecrets,
} from '../../network-sniffer/credentials/credential-plan.ts';
import { clocksIn } from '../../network-sniffer/paging/clocks.ts';
import { partsFor } from '../../network-sniffer/ranking/item-data.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import { holdersOf } from '../../recipe/inputs.ts';
import type { LinkRule, Template } from '../../recipe/schema.ts';
import { counterpartOf, dependenceOf, tracedValues } from '../inputs/generalise.ts';

/** Which links a crawl cares about. */
export interface LinkInterest {
  /** The links of a page that the crawl would follow. */
  linksIn(dom: Dom): string[];
  /** Whether the crawl had all of these from elsewhere. */
  knew(urls: string[]): Promise<boolean>;
}

export interface TemplateDraft {
  template: Template;
  /** The credentials of its call, which the template does not hold. */
  secrets: Secret[];
}

const MOST_STEADY_FIELDS = 30;
const MOST_MENU_LINKS = 300;
const MOST_LINK_RULES = 4;

/** The paths within some data at which there are values to make links of. */
function linkSourcesIn(value: Json, path: Path = []): Path[] {
  if (path.length > 6 || isScalar(value)) return path.at(-1) === EVERY ? [path] : [];
  if (Array.isArray(value)) return value.length > 0 ? linkSourcesIn(value[0] as Json, [...path, EVERY]) : [];
  return [
    path,
    ...membersOf(value)
      .slice(0, 50)
      .flatMap(([key, member]) => linkSourcesIn(member, [...path, key])),
  ];
}

const headOf = (dom: Dom): string => {
  const title = dom.nodes.find(({ nodeName }) => nodeName === 'title');
  return [title && readText(dom, title), canonicalOf(dom), ...linksIn(dom)].join();
};

/** How a page's own links can be had with no browser. Undefined if they cannot. */
async function linkRules(
  one: PageSample,
  other: PageSample,
  interest: LinkInterest,
  clean: (request: HttpRequest) => HttpRequest,
): Promise<Pick<Template, 'links' | 'menu' | 'readsPage'> | undefined> {
  const [shown = [], theirs = []] = [one, other].map(({ text }) => interest.linksIn(text.dom));
  const [sent, sentToOther] = [one, other].map((sample) => Payload.of(sample.sent).dom) as [Dom, Dom];
  const readsPage = one.source !== 'api' || headOf(sent) !== headOf(sentToOther);
  const had = new Set([one.url, ...(readsPage ? linksIn(sent) : [])]);
  const menu = shown.filter((link) => theirs.includes(link) && !had.has(link));
  let left = shown.filter((link) => !had.has(link) && !menu.includes(link));
  const links: LinkRule[] = [];
  const own = one.thing?.main.exchange;
  for (const exchange of one.traffic.filter(wasAnswered).sort((a, b) => Number(b === own) - Number(a === own))) {
    const { json } = Payload.of(exchange.response);
    const isOwn = exchange === own || (exchange.kind === 'document' && one.source !== 'api');
    for (const path of json === undefined || (!isOwn && exchange.kind !== 'data') ? [] : linkSourcesIn(json)) {
      const best =
        left.length > 0 && links.length < MOST_LINK_RULES
          ? linkPattern(selectAll(json, path), left, one.url)
          : undefined;
      // One link that a number happens to explain, out of many, is chance.
      if (!best || best.found.size < Math.min(2, selectAll(json, path).length, left.length)) continue;
      links.push({ ...(!isOwn && { request: clean(exchange.request) }), path: formatPath(path), url: best.pattern });
      left = left.filter((link) => !best.found.has(link));
    }
  }
  if (left.length > 0 && !(await interest.knew(left))) return undefined;
  return {
    readsPage: (readsPage && one.source === 'api') || undefined,
    links: links.length > 0 ? links : undefined,
    menu: menu.length > 0 ? menu.slice(0, MOST_MENU_LINKS) : undefined,
  };
}

/** A field that repeats a part of the page's address, and so shows that an answer is about the right thing. */
function echoOf(one: PageSample, other: PageSample): Template['echo'] {
  for (const [field, value] of one.source === 'dom' ? [] : flatEntries(one.records[0] ?? {})) {
    const theirs = asText(fieldAt(other.records[0] ?? {}, field) ?? null);
    const patterns = isScalar(value) && theirs !== asText(value) ? patternsFor(asText(value), [...one.values]) : [];
    const is = patterns.find(
      (pattern) => /^\{[^{}]*\}$/.test(pattern) && filled(pattern, (name) => other.values.get(name)) === theirs,
    );
    if (is) return { field, is };
  }
  return undefined;
}

function steadyFields(one: JsonObject, other: JsonObject): string[] {
  return Object.keys(one)
    .filter((name) => name in other && ![one[name], other[name]].some((value) => value === null || value === ''))
    .slice(0, MOST_STEADY_FIELDS);
}

/** How two pages of one kind are read with no browser, as far as comparing them can tell. It is still to be proved. */
export async function draftTemplate(
  one: PageSample,
  other: PageSample,
  ownHeaders: string[],
  interest?: LinkInterest,
): Promise<TemplateDraft | undefined> {
  if (one.source !== other.source || one.spec.path !== other.spec.path) return undefined;
  const around = {
    pageUrl: one.url,
    exchanges: one.traffic,
    clean: (request: HttpRequest) => replayable(request, one.url, ownHeaders),
  };
  const [call, theirs] = [one, other].map(({ source, thing }) => (source === 'api' ? thing?.main.exchange : undefined));
  const secrets: Secret[] = [];
  let template: Template = {
    page: one.url,
    varies: differingParts(one.url, other.url),
    source: one.source,
    records: one.spec,
    fields: steadyFields(one.records[0] ?? {}, other.records[0] ?? {}),
    echo: echoOf(one, other),
    // A page that runs no script is what its HTML says, however many of the fields it has.
    plain: (!runsScripts(Payload.of(one.sent).dom) && one.source === 'dom') || undefined,
  };
  if (call && theirs) {
    const request = around.clean(call.request);
    const fresh = clocksIn(request, one.url);
    const { bound, loose } = dependenceOf(
      [request, replayable(theirs.request, other.url, ownHeaders)],
      one,
      other,
      fresh.map(({ at }) => at),
    );
    secrets.push(
      ...secretsIn(
        request,
        call,
        around,
        bound.map(([at]) => at),
      ),
    );
    const unknown = loose.filter(
      (at) => !secrets.some((secret) => isWithin(at, secret.at)) && valueAt(request, at) !== undefined,
    );
    const looked = tracedValues(
      call,
      unknown.map((at) => [at, valueAt(request, at) ?? null]),
      one,
    ).filter(({ from }) => from);
    // Two pages are two visits. What differs between them for no reason that can be found is never saved.
    const madeUp = unknown
      .filter(
        (at) =>
          !looked.some((one) => one.at === at) &&
          /\d/.test(asText(valueAt(request, at) ?? '')) &&
          asText(valueAt(request, at) ?? '').length >= 6,
      )
      .map((at): [Address, Json] => [at, randomLike(asText(valueAt(request, at) ?? ''))]);
    const isLookedUp =
      looked.length > 0 || (bound.length === 0 && secrets.some(({ at, from }) => from && loose.includes(at)));
    const hasCookies = call.request.headers.cookie !== undefined;
    const plan = tracedPlan([...secrets, ...looked], call, around, hasCookies);
    const isTraced = plan.from?.length && secrets.every(({ from }) => from);
    const rendered = {
      send: secrets.length > 0 ? Object.fromEntries(secrets.map(({ at }) => [at, 'as the page sends it'])) : undefined,
    };
    const credentials = isTraced || isLookedUp ? plan : secrets.length > 0 ? rendered : undefined;
    template = {
      ...template,
      request: withValues(withoutSecrets(request, [...secrets, ...looked]), madeUp),
      fresh: fresh.length > 0 ? fresh : undefined,
      credentials,
      looksUp: isLookedUp || undefined,
    };
  }
  const scrubbed = (request: HttpRequest): HttpRequest => {
    const cleaned = around.clean(request);
    const sent = one.traffic.find((exchange) => exchange.request === request);
    const carried = sent
      ? secretsIn(cleaned, sent, around, []).filter(
          ({ at }) => at.startsWith('header') || secrets.some((secret) => secret.at === at),
        )
      : [];
    return withoutSecrets(cleaned, carried);
  };
  const rules = interest ? await linkRules(one, other, interest, scrubbed) : {};
  if (!rules) return undefined;
  template = { ...template, ...rules, also: one.thing && partsFor(one.thing, scrubbed) };

  const bind: Record<string, string> = {};
  // A call that is about the thing may name it by a field of its record, and not by the page's address.
  const [first, second] = [one, other].map((sample) => {
    const fields = flatEntries(sample.thing?.main.records[0] ?? {}).filter(
      ([, value]) => isScalar(value) && /^\S{1,80}$/.test(asText(value)),
    );
    return {
      ...sample,
      values: new Map([
        ...sample.values,
        ...fields.map(([name, value]): [string, string] => [`$.${name}`, asText(value)]),
      ]),
    };
  }) as [PageSample, PageSample];
  for (const { key, request } of holdersOf(template).filter((holder) => holder.key !== 'page.')) {
    const [a, b] = /^(?:also|links)\./.test(key) ? [first, second] : [one, other];
    const counterpart =
      key === '' && theirs ? replayable(theirs.request, other.url, ownHeaders) : counterpartOf(request, a, b);
    const { bound = [] } = counterpart ? dependenceOf([request, counterpart], a, b, []) : {};
    // The same request for two pages would give the first page's part to every record.
    if (bound.length === 0 && (key.startsWith('also.') || (key === '' && !template.looksUp))) return undefined;
    for (const [at, pattern] of bound) bind[key + at] = pattern;
  }
  return { template: { ...template, bind: Object.keys(bind).length > 0 ? bind : undefined }, secrets };
}
