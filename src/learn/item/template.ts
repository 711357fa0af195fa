import { canonicalOf, linksIn, runsScripts } from '../../extract/controls/links.ts';
import { linkPattern } from '../../extract/controls/record-links.ts';
import { type Dom, readText } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { PageSample } from '../../harvest/items/page-sample.ts';
import { callOfSample } from '../../harvest/items/page-sample.ts';
import { randomLike } from '../../harvest/position.ts';
import { asText, flatEntries, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { type HttpRequest, wasAnswered } from '../../model/observation.ts';
import { EVERY, fieldAt, formatPath, membersOf, type Path, selectAll } from '../../model/path.ts';
import { filled, patternsFor } from '../../model/patterns.ts';
import type { Address } from '../../model/request-tree.ts';
import { isWithin, valueAt, withValues } from '../../model/request-tree.ts';
import type { PageTraffic } from '../../network-sniffer/credentials/credential-plan.ts';
import {
  renderedPlan,
  type Secret,
  scrub,
  secretsIn,
  tracedPlan,
  withoutSecrets,
} from '../../network-sniffer/credentials/credential-plan.ts';
import { clocksIn } from '../../network-sniffer/paging/clocks.ts';
import { partsFor } from '../../network-sniffer/ranking/item-data.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import type { Values } from '../../recipe/each.ts';
import { placeOf } from '../../recipe/inputs.ts';
import type { LinkRule, Recipe, Template } from '../../recipe/schema.ts';
import { FORMAT_VERSION } from '../../recipe/schema.ts';
import type { Counterpart } from '../inputs/bindings.ts';
import { inputsBetween, withBindings } from '../inputs/bindings.ts';
import type { Example } from '../inputs/generalise.ts';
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

type Clean = (request: HttpRequest) => HttpRequest;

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

/** The rules that make some links out of a page's data, and the links that none makes. */
function rulesFor(page: PageSample, wanted: string[], clean: Clean): { links: LinkRule[]; left: string[] } {
  const own =
    page.source === 'api'
      ? page.thing?.main.exchange
      : page.traffic.filter(wasAnswered).find(({ kind }) => kind === 'document');
  const answers = [
    own ?? [],
    page.traffic.filter(wasAnswered).filter((one) => one !== own && one.kind === 'data'),
  ].flat();
  const links: LinkRule[] = [];
  let left = wanted;
  for (const exchange of answers) {
    const { json = null } = Payload.of(exchange.response);
    for (const path of linkSourcesIn(json)) {
      if (left.length === 0 || links.length === MOST_LINK_RULES) return { links, left };
      const values = selectAll(json, path);
      const best = linkPattern(values, left, page.url);
      // One link that a number happens to explain, out of many, is chance.
      if (!best || best.found.size < Math.min(2, values.length, left.length)) continue;
      links.push({
        ...(exchange !== own && { request: clean(exchange.request) }),
        path: formatPath(path),
        url: best.pattern,
      });
      left = left.filter((link) => !best.found.has(link));
    }
  }
  return { links, left };
}

/** How a page's own links can be had with no browser. Undefined if they cannot. */
async function linkRules(
  one: PageSample,
  other: PageSample,
  interest: LinkInterest,
  clean: Clean,
): Promise<Pick<Template['child'], 'links' | 'menu' | 'readsPage'> | undefined> {
  const [shown = [], theirs = []] = [one, other].map(({ text }) => interest.linksIn(text.dom));
  const [sent, sentToOther] = [one, other].map((sample) => Payload.of(sample.sent).dom) as [Dom, Dom];
  const readsPage = one.source !== 'api' || headOf(sent) !== headOf(sentToOther);
  const had = new Set([one.url, ...(readsPage ? linksIn(sent) : [])]);
  const menu = shown.filter((link) => theirs.includes(link) && !had.has(link));
  const { links, left } = rulesFor(
    one,
    shown.filter((link) => !had.has(link) && !menu.includes(link)),
    clean,
  );
  if (left.length > 0 && !(await interest.knew(left))) return undefined;
  return {
    readsPage: (readsPage && one.source === 'api') || undefined,
    links: links.length > 0 ? links : undefined,
    menu: menu.length > 0 ? menu.slice(0, MOST_MENU_LINKS) : undefined,
  };
}

/** A field that repeats a part of the page's address, and so shows that an answer is about the right thing. */
function echoOf(one: PageSample, other: PageSample): Template['child']['echo'] {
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

/** The template's own call, with none of the visit's values in it, and how to get those again. */
function draftCall(
  one: PageSample,
  other: PageSample,
  around: PageTraffic,
  theirs: HttpRequest | undefined,
): { settings: Pick<Template, 'request' | 'fresh' | 'credentials'>; secrets: Secret[] } {
  const call = callOfSample(one);
  if (!call || !theirs) return { settings: {}, secrets: [] };
  const request = around.clean(call.request);
  const textAt = (at: Address): string => asText(valueAt(request, at) ?? '');
  const fresh = clocksIn(request, one.url);
  const { bound, loose } = dependenceOf(
    [request, theirs],
    one,
    other,
    fresh.map(({ at }) => at),
  );
  const secrets = secretsIn(
    request,
    call,
    around,
    bound.map(([at]) => at),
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
    .filter((at) => !looked.some((value) => value.at === at) && /^(?=.*\d).{6}/s.test(textAt(at)))
    .map((at): [Address, Json] => [at, randomLike(textAt(at))]);
  const looksUp =
    looked.length > 0 || (bound.length === 0 && secrets.some(({ at, from }) => from && loose.includes(at)));
  const traced = tracedPlan([...secrets, ...looked], call, around, call.request.headers.cookie !== undefined);
  const isTraced = traced.from?.length && secrets.every(({ from }) => from);
  const rendered = secrets.length > 0 ? { send: renderedPlan(secrets, false).send } : undefined;
  const settings = {
    request: withValues(withoutSecrets(request, [...secrets, ...looked]), madeUp),
    fresh: fresh.length > 0 ? fresh : undefined,
    credentials: looksUp ? { ...traced, perInput: true } : isTraced ? traced : rendered,
  };
  return { settings, secrets };
}

const placesOf = ({ inputs = {} }: Recipe): Set<string> => new Set(Object.values(inputs).flat().map(placeOf));

/** The fields of a page's record that a further call could name it by. */
function fieldValuesOf({ thing }: PageSample): Values {
  const fields = flatEntries(thing?.main.records[0] ?? {})
    .filter(([, value]) => isScalar(value) && /^\S{1,80}$/.test(asText(value)))
    .map(([name, value]) => [`$.${name}`, asText(value)]);
  return Object.fromEntries(fields);
}

/** A further call may name the thing by a field of its record, where the page's address does not give that place. */
function fieldInputs(template: Template, one: Values, other: Values, theirs: Counterpart): Recipe['inputs'] {
  const taken = placesOf(template);
  const moved = Object.entries(one).filter(([name, value]) => name in other && other[name] !== value);
  const { inputs = {} } = withBindings<Recipe>({ ...template, inputs: {} }, Object.fromEntries(moved), other, theirs);
  const free = Object.entries(inputs).flatMap(([name, bindings]) => {
    const own = bindings.filter(
      (binding) => /^(?:also|links)\./.test(placeOf(binding)) && !taken.has(placeOf(binding)),
    );
    for (const binding of own) taken.add(placeOf(binding));
    return own.length > 0 ? [[name, own]] : [];
  });
  return Object.fromEntries(free);
}

/** The template with its requests bound to its page. Undefined if one that should follow from the page does not. */
function withInputsOf(
  draft: Template,
  one: PageSample,
  other: PageSample,
  theirCall?: HttpRequest,
): Template | undefined {
  const { inputs, ...address } = inputsBetween(one.url, other.url);
  const withFields = (sample: PageSample): Example => ({
    ...sample,
    values: new Map([...sample.values, ...Object.entries(fieldValuesOf(sample))]),
  });
  // A request that the other page did not make is taken to be the same for both.
  const counterpart: Counterpart = (key, request) =>
    (key ? counterpartOf(request, withFields(one), withFields(other)) : theirCall) ?? request;
  const bound = withBindings({ ...draft, inputs }, address.one, address.other, counterpart);
  Object.assign(bound.inputs ?? {}, fieldInputs(bound, fieldValuesOf(one), fieldValuesOf(other), counterpart));
  const places = [...placesOf(bound)];
  // The same request for two pages would give the first page's part to every record.
  const hasParts = (draft.also ?? []).every(
    ({ request }, index) => !request || places.some((place) => place.startsWith(`also.${index}.`)),
  );
  const hasCall = places.some((place) => /^(?:path|query|header|body)/.test(place));
  return hasParts && (hasCall || !draft.request || draft.credentials?.perInput) ? bound : undefined;
}

/** How two pages of one kind are read with no browser, as far as comparing them can tell. It is still to be proved. */
export async function draftTemplate(
  one: PageSample,
  other: PageSample,
  ownHeaders: string[],
  interest?: LinkInterest,
): Promise<TemplateDraft | undefined> {
  if (one.source !== other.source || one.spec.path !== other.spec.path || one.spec.thing !== other.spec.thing)
    return undefined;
  const around: PageTraffic = {
    pageUrl: one.url,
    exchanges: one.traffic,
    clean: (request) => replayable(request, one.url, ownHeaders),
  };
  const theirs = callOfSample(other);
  const theirCall = theirs && replayable(theirs.request, other.url, ownHeaders);
  const { settings, secrets } = draftCall(one, other, around, theirCall);
  const scrubbed: Clean = (request) =>
    scrub(
      request,
      around,
      secrets.map(({ at }) => at),
    );
  const rules = interest ? await linkRules(one, other, interest, scrubbed) : {};
  if (!rules) return undefined;
  const draft: Template = {
    version: FORMAT_VERSION,
    page: one.url,
    one: true,
    source: one.source,
    ...settings,
    records: one.spec,
    also: one.thing && partsFor(one.thing, scrubbed),
    child: {
      fields: steadyFields(one.records[0] ?? {}, other.records[0] ?? {}),
      echo: echoOf(one, other),
      // A page that runs no script is what its HTML says, however many of the fields it has.
      plain: (!runsScripts(Payload.of(one.sent).dom) && one.source === 'dom') || undefined,
      ...rules,
    },
  };
  const template = withInputsOf(draft, one, other, theirCall);
  return template && { template, secrets };
}
