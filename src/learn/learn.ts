import type { Explorer } from '../browser/explorer.ts';
import { openPage } from '../browser/open-page.ts';
import type { Dom } from '../extract/formats/dom.ts';
import { complaintIn } from '../extract/formats/envelope.ts';
import { Payload } from '../extract/formats/payload.ts';
import { shownLetter, statedTotal } from '../extract/lists/stated-total.ts';
import { selectorOf } from '../extract/spec.ts';
import { type Context, type Plan, StepDown } from '../harvest/context.ts';
import { DowserError, isRefusal, UsageError } from '../model/errors.ts';
import { type Answered, type Exchange, getRequest, nameOf, succeeded } from '../model/observation.ts';
import { dashboardIn } from '../network-sniffer/platforms/dashboards.ts';
import type { Choice } from '../network-sniffer/ranking/choice.ts';
import type { Collection } from '../network-sniffer/ranking/collections.ts';
import { withColumnNames } from '../network-sniffer/ranking/columns.ts';
import { findItemData } from '../network-sniffer/ranking/item-data.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import { mainCollection } from '../network-sniffer/ranking/ranking.ts';
import { send } from '../politeness/http-client.ts';
import { statusError } from '../politeness/status.ts';
import { offersFilters } from './inputs/find-splits.ts';
import { planOneThing } from './item/item-plan.ts';
import { noteAddressKeys } from './list/address-keys.ts';
import { domSpecOf, planByLinks } from './list/by-links.ts';
import { type Exploration, explore } from './list/explore.ts';
import { hasPinnedCall, withPinned } from './list/find-pinned.ts';
import { planCallsInBrowser, planDomInBrowser } from './list/in-browser.ts';
import { layerOf, mainLayerQuery, planLayer } from './list/layer.ts';
import { emptyListIn, looksUnfilled, nothingFound, saysNothingFound, whatHindered } from './list/no-list.ts';
import { planOverHttp } from './list/over-http.ts';
import { feedersOf, isEmbedded } from './list/series.ts';
import { noteLanding } from './list/visit-values.ts';

/** What learning found. With no plan, the page says that its list is empty. */
export interface Lesson {
  plan?: Plan;
  /** The total that the page shows to a person. */
  statedTotal?: number;
  /** The page chose by itself to show one letter of an index. */
  letter?: string;
  /** Text from another list that was about as likely. */
  rival?: string;
  /** The list as the page opened with it, and what each turn added. */
  seen?: ListView[];
}

const MOST_LEGEND_ITEMS = 8;

type Rung = [name: string, attempt: () => Plan | Promise<Plan>];

async function climbDown(rungs: Rung[], { gate }: Context): Promise<Plan> {
  let cause = 'no call delivers the records that the page shows';
  for (const [name, attempt] of rungs) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof StepDown)) throw error;
      cause = error.message;
      gate.log.info(`Not using ${name}: ${cause}`);
    }
  }
  throw new DowserError(`The page's data could not be taken: ${cause}; run with --verbose to see what was tried.`);
}

function rungsFor(
  found: Collection,
  url: string,
  exchanges: Exchange[],
  explorer: Explorer | undefined,
  context: Context,
): Rung[] {
  const anchor = withColumnNames(found, explorer?.seen ?? []);
  const seen = { url, anchor, exchanges, explorer };
  if (isEmbedded(anchor)) {
    const byLinks: Rung[] = explorer
      ? [['the embedded state by links', () => planByLinks(url, explorer, anchor.spec, context)]]
      : [];
    return [...byLinks, ['the embedded state', () => planOverHttp({ ...seen, source: 'embedded' }, context)]];
  }
  const name = nameOf(anchor.exchange.request);
  const inBrowser: Rung = [`${name} through the browser`, () => planCallsInBrowser(url, anchor, explorer, context)];
  if (anchor.exchange.kind === 'socket') return [inBrowser];
  return [[`${name} over HTTP`, () => planOverHttp({ ...seen, source: 'api' }, context)], inBrowser];
}

function ladder(url: string, exploration: Exploration, explorer: Explorer, context: Context): Rung[] {
  // What the pager brought says most about which call matters.
  const feeders = [explorer.turns[0]?.fresh, explorer.opening].flatMap((shown) =>
    shown ? feedersOf(explorer, shown).filter((one) => explorer.choice.allowsData(one)) : [],
  );
  const [call, state] = [feeders.find((one) => !isEmbedded(one)), feeders.find(isEmbedded)];
  const refusal = exploration.tab.exchanges.find((exchange) => exchange.kind === 'data' && exchange.refusal)?.refusal;
  if (!call && !explorer.choice.rowsIn)
    context.gate.log.info(
      `Not using an API: ${refusal?.split(';')[0] ?? 'no call delivers the records that the page shows'}`,
    );
  const lacksPinned = call !== undefined && hasPinnedCall(call, explorer);
  if (lacksPinned) context.gate.log.info('Not using an API: the list begins with pinned rows from another call');
  const anchors = lacksPinned ? [] : [call, state];
  const fromData = anchors.flatMap((anchor) =>
    anchor ? rungsFor(anchor, url, exploration.tab.exchanges, explorer, context) : [],
  );
  if (explorer.choice.namesData) return fromData;
  return [
    ...fromData,
    ['the HTML over HTTP', () => planByLinks(url, explorer, domSpecOf(explorer), context)],
    ['the rendered page', () => planDomInBrowser(url, explorer, domSpecOf(explorer), context)],
  ];
}

function learnDirect(url: string, exchange: Answered, context: Context, choice: Choice): Promise<Plan> {
  const { want } = choice;
  if (choice.rowsIn)
    throw new UsageError(
      `${nameOf(exchange.request)} answers with data; use --jsonpath, or "dowser extract" for XPath on one document.`,
    );
  const anchor = mainCollection(choice.collectionsIn([exchange]), want);
  const complaint =
    !anchor || anchor.isSingle || anchor.records.length === 0
      ? complaintIn(Payload.of(exchange.response).data)
      : undefined;
  if (complaint)
    throw new DowserError(`${nameOf(exchange.request)} reported an error (${complaint}); check the address.`);
  if (!anchor)
    throw new DowserError(
      `${nameOf(exchange.request)} holds no records${want ? ` with "${want}"` : ''}; check the address.`,
    );
  const seen = {
    url,
    anchor: withColumnNames(anchor, []),
    exchanges: [exchange],
    source: 'api' as const,
    isDirect: true,
  };
  return climbDown([['the address over HTTP', () => planOverHttp(seen, context)]], context);
}

function refuseDashboard(dom: Dom, traffic: Exchange[] = []): void {
  const name = dashboardIn(
    dom,
    traffic.map(({ request }) => request.url),
  );
  if (!name) return;
  throw new DowserError(
    `The page's data is in a ${name} dashboard, whose protocol Dowser does not speak; use its own export, ask its publisher, or name another list on the page with --want.`,
  );
}

async function learnPlan(url: string, context: Context, choice: Choice): Promise<Lesson> {
  const { want } = choice;
  const selector =
    choice.rowsIn || choice.namesData ? selectorOf(choice.constraints.only?.spec ?? choice.selection) : undefined;
  // Asking once over HTTP spares the browser for data, and for an address that is wrong or forbidden.
  const response = await send(context.gate, getRequest(url), { cookies: context.gate.newCookies() });
  if (!succeeded(response)) throw statusError('GET', response);
  const payload = Payload.of(response);
  context.plainVisit = response;
  if (payload.data !== undefined) await noteAddressKeys(url, context);
  const asked = { request: getRequest(url), response, kind: 'data' as const, action: 0, background: false };
  if (layerOf(url)) return { plan: await climbDown([['the layer', () => planLayer(url, asked, context)]], context) };
  if (payload.data !== undefined) {
    const request = getRequest(new URL(response.url).origin === new URL(url).origin ? response.url : url);
    return { plan: { ...(await learnDirect(url, { ...asked, request }, context, choice)), offersFilters: false } };
  }
  if (!payload.isHtml && !payload.contentType.includes('html')) {
    const type = payload.contentType.split(';')[0] || 'of unknown type';
    throw new DowserError(
      `${nameOf(getRequest(url))} is neither a page nor data that Dowser can read (${type}); give the address of the page that shows the list.`,
    );
  }

  context.renderer.warmUp();
  const isUnasked = !want && !selector;
  if (isUnasked) refuseDashboard(payload.dom);
  if (choice.constraints.one)
    return { plan: await planOneThing(url, response, await openPage(url, context), context, choice) };
  const exploration = await explore(url, context, choice);
  const { explorer, unlisted, rival } = exploration;
  noteLanding(exploration.tab.exchanges, context);
  if (isUnasked) refuseDashboard(exploration.text.dom, exploration.tab.exchanges);
  const isOneThing =
    exploration.isOneThing ||
    (unlisted?.isSingle && findItemData(exploration.text, exploration.tab.exchanges, url, choice)?.others.length);
  if (isOneThing) return { plan: await planOneThing(url, response, exploration.tab, context, choice) };
  const layer = want || selector ? undefined : mainLayerQuery(exploration.tab.exchanges);
  // Beside a map, a list that another call feeds or a pager turns is what the page is about; a legend is not.
  const [feeder] = layer && explorer ? feedersOf(explorer, explorer.opening) : [];
  const isOwnList = feeder
    ? !layerOf(feeder.exchange.request.url) && feeder.records.length > MOST_LEGEND_ITEMS
    : explorer?.move;
  if (layer && !isOwnList)
    return { plan: await climbDown([['the layer', () => planLayer(url, layer, context)]], context) };
  const isFed = explorer && feedersOf(explorer, explorer.opening).length > 0;
  const hindrance =
    !explorer || (!isFed && !selector && looksUnfilled(exploration)) ? whatHindered(exploration, url) : undefined;
  const isFromData =
    unlisted && (want || !hindrance || (unlisted.isSingle && !(isRefusal(hindrance) && exploration.text.showsGraphic)));
  if (hindrance && !isFromData) throw hindrance;
  const anchor = (want || selector ? undefined : emptyListIn(exploration, url)) ?? unlisted;
  if (anchor)
    return {
      plan: await climbDown(rungsFor(unlisted ?? anchor, url, exploration.tab.exchanges, undefined, context), context),
    };
  if (!explorer && selector)
    throw new DowserError(`Nothing on the page or in its calls matches ${selector}; check the expression.`);
  if (!want && !selector && !isFed && looksUnfilled(exploration) && saysNothingFound(exploration)) return {};
  if (!explorer) throw nothingFound(exploration, want);
  const plan = await climbDown(ladder(url, exploration, explorer, context), context);
  return {
    plan: {
      ...plan,
      recipe: withPinned(plan.recipe, explorer),
      offersFilters: offersFilters(explorer.opening.text.dom),
    },
    seen: explorer.seen,
    statedTotal: statedTotal(explorer.opening.text, explorer.opening.items),
    letter: shownLetter(explorer.opening.text, url),
    rival: rival?.text
      .piecesIn(rival.items[0] as (typeof rival.items)[number])
      .toSorted((a, b) => b.weight - a.weight)[0]
      ?.node.nodeValue?.trim()
      .slice(0, 60),
  };
}

/** Data is learned from whole records, and only then cut to what the user chose. */
function cutTo(choice: Choice, lesson: Lesson): Lesson {
  if (!lesson.plan || lesson.plan.recipe.source === 'dom') return lesson;
  const { recipe } = lesson.plan;
  const first = recipe.first && { ...recipe.first, records: recipe.first.records && choice.over(recipe.first.records) };
  return { ...lesson, plan: { ...lesson.plan, recipe: { ...recipe, records: choice.over(recipe.records), first } } };
}

/** Finds out how to get the list at a URL, by the highest rung of the ladder that holds. */
export async function learn(url: string, context: Context, choice: Choice): Promise<Lesson> {
  return cutTo(choice, await learnPlan(url, context, choice));
}

/** The same for records in some traffic that the page shows as no list, such as those of a chart. */
export async function planUnlisted(
  anchor: Collection,
  url: string,
  traffic: Exchange[],
  context: Context,
  choice: Choice,
): Promise<Lesson> {
  return cutTo(choice, { plan: await climbDown(rungsFor(anchor, url, traffic, undefined, context), context) });
}
