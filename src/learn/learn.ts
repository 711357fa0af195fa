// Finds out how to get the records at a URL, and writes that down as a recipe.

import type { Explorer } from '../browser/explorer.ts';
import { hasSteps, openPage, unheededTyping } from '../browser/open-page.ts';
import type { Dom } from '../extract/formats/dom.ts';
import { complaintIn } from '../extract/formats/envelope.ts';
import { Payload } from '../extract/formats/payload.ts';
import { statedTotal } from '../extract/lists/stated-total.ts';
import { selectorOf } from '../extract/spec.ts';
import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import { DowserError, isRefusal, UsageError } from '../model/errors.ts';
import { quotedAll } from '../model/names.ts';
import type { Answered, Exchange, HttpResponse } from '../model/observation.ts';
import { getRequest, nameOf } from '../model/observation.ts';
import { asksForFeatures, layerOf, mainLayerQuery } from '../network-sniffer/platforms/arcgis.ts';
import { dashboardIn } from '../network-sniffer/platforms/dashboards.ts';
import { unsureOfText } from '../network-sniffer/ranking/candidates.ts';
import type { Choice } from '../network-sniffer/ranking/choice.ts';
import type { Collection } from '../network-sniffer/ranking/collections.ts';
import { withColumnNames } from '../network-sniffer/ranking/columns.ts';
import { rankData } from '../network-sniffer/ranking/ranking.ts';
import { unsureOf, unsureOfDrawn } from '../network-sniffer/ranking/unsure.ts';
import type { Recipe } from '../recipe/schema.ts';
import { firstAnswer, handToBrowser } from './first-answer.ts';
import { offersFilters } from './inputs/find-splits.ts';
import { planOneThing, withLaterPage } from './item/item-plan.ts';
import { noteAddressKeys } from './list/address-keys.ts';
import type { Exploration } from './list/explore.ts';
import { explore } from './list/explore.ts';
import { withPinned } from './list/find-pinned.ts';
import { partsToRead, strategiesForParts } from './list/in-parts.ts';
import { planLayer } from './list/layer.ts';
import {
  emptyListIn,
  looksUnfilled,
  nothingFound,
  saysNothingFound,
  whatHindered,
  whatStandsIn,
} from './list/no-list.ts';
import type { ObservedCall } from './list/over-http.ts';
import { planOverHttp } from './list/over-http.ts';
import { withPlainNames } from './list/plain-names.ts';
import type { FedSection } from './list/sections-by-call.ts';
import { fullest, shareOneCall, withQueries } from './list/sections-by-call.ts';
import type { Strategy } from './list/strategies.ts';
import { firstThatWorks, markupStrategies, strategiesFor, strategiesOf } from './list/strategies.ts';
import { Unworkable } from './list/unworkable.ts';
import { noteLanding } from './list/visit-values.ts';

/** A list beside a map that has no more items than this is its legend. */
const MOST_LEGEND_ITEMS = 8;

const LOOKS_LIKE_DATA = /\bapi\b|json|\.(?:csv|tsv|xml|rss|atom)\b/i;

/** What the user named the records by, if anything. */
function selectorIn({ rowsIn, namesData, constraints, selection }: Choice): string | undefined {
  return rowsIn || namesData ? selectorOf(constraints.only?.spec ?? selection) : undefined;
}

const planOfLayer = (url: string, query: Answered, context: Context): Promise<Plan> =>
  firstThatWorks([['the layer', () => planLayer(url, query, { ...context, defers: false })]], context);

/** For an address that answers with data. */
async function learnCall(url: string, exchange: Answered, context: Context, choice: Choice): Promise<Plan> {
  const { want } = choice;
  const name = nameOf(exchange.request);
  if (choice.rowsIn)
    throw new UsageError(`${name} answers with data; use --jsonpath, or "dowser extract" for XPath on one document.`);
  const all = choice.collectionsIn([exchange]);
  const own = choice.constraints.one && all.find(({ isSingle, spec }) => isSingle && !/\[\d/.test(spec.path ?? ''));
  const [anchor] = own ? [own] : rankData(all, [], want);
  const isList = anchor && !anchor.isSingle && anchor.records.length > 0;
  const complaint = isList ? undefined : complaintIn(Payload.of(exchange.response).data);
  if (complaint) throw new DowserError(`${name} reported an error (${complaint}); check the address.`);
  if (!anchor)
    throw new DowserError(`${name} holds no records${want ? ` with ${quotedAll(want)}` : ''}; check the address.`);
  const call: ObservedCall = {
    url,
    anchor: withColumnNames(anchor, []),
    exchanges: [exchange],
    source: 'api',
    isDirect: true,
  };
  return {
    ...(await firstThatWorks([['the address over HTTP', () => planOverHttp(call, context)]], context)),
    offersFilters: false,
  };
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

/** The map layer that a page is about. Beside a map, a list that another call feeds or a pager turns comes first. */
function mainLayerOf({ tab, explorer }: Exploration): Answered | undefined {
  const layer = mainLayerQuery(tab.exchanges);
  const [feeder] = (layer && explorer?.feedersOf(explorer.opening)) ?? [];
  const hasOwnList = feeder
    ? !layerOf(feeder.exchange.request.url) && feeder.records.length > MOST_LEGEND_ITEMS
    : explorer?.move;
  return hasOwnList ? undefined : layer;
}

/** Throws what kept a page from showing its list, unless the page has its data all the same. */
function checkUnhindered(found: Exploration, url: string, data: Collection | undefined, choice: Choice): void {
  const fault = whatHindered(found, url);
  if (!fault || (data && choice.want)) return;
  // Where a map's own call was refused, the one object that came is its settings.
  if (!data?.isSingle || (isRefusal(fault) && found.text.showsGraphic)) throw fault;
}

/** One recipe with a query for each section, or else the markup of them all. */
async function planOfSections(
  url: string,
  explorer: Explorer,
  sections: FedSection[],
  context: Context,
): Promise<Plan> {
  if (!shareOneCall(sections)) return firstThatWorks(markupStrategies(url, explorer, context), context);
  const [[name, overHttp]] = strategiesFor(
    fullest(sections).feeder as Collection,
    url,
    explorer.tab.exchanges,
    context,
    explorer,
  ) as [Strategy];
  const asMarkup = async (): Promise<Plan> => {
    const whole = await explore(url, context, explorer.choice, true);
    if (!whole.explorer) throw new Unworkable('the page no longer shows its list');
    return firstThatWorks(markupStrategies(url, whole.explorer, context), context);
  };
  return firstThatWorks(
    [
      [name, async () => withQueries(await overHttp(), sections)],
      ['the markup', asMarkup],
    ],
    context,
  );
}

function openedBy(
  { tab, turns, showsAllSoFar }: Explorer,
  { browser, page, first }: Recipe,
  url: string,
): Plan['opened'] {
  return browser && page === url && !first && showsAllSoFar ? { tab, turns: turns.length } : undefined;
}

async function planOfList(url: string, explorer: Explorer, found: Exploration, context: Context): Promise<Plan> {
  const { sections, index } = found;
  const row = sections ? undefined : (partsToRead(explorer) ?? index);
  const forQueries = { ...context, defers: false };
  const ofParts = row && (await strategiesForParts(url, explorer, row, forQueries));
  const plan = await (sections
    ? planOfSections(url, explorer, sections, forQueries)
    : firstThatWorks(ofParts ?? (await strategiesOf(url, explorer, context)), context));
  const { text, items } = explorer.opening;
  const total = statedTotal(text, items);
  const unheeded = unheededTyping(found.tab, text, context.steps);
  const isCounted = total === items.length;
  const settled = {
    which: isCounted || explorer.move !== undefined || plan.recipe.paging !== undefined,
    rows: isCounted || plan.recipe.source !== 'dom',
  };
  return {
    ...plan,
    recipe: withPinned(plan.recipe, explorer),
    offersFilters: offersFilters(text.dom),
    seen: explorer.seen,
    opened: context.defers && !sections && !row ? openedBy(explorer, plan.recipe, url) : undefined,
    shownRows:
      plan.anchor && explorer.choice.constraints.examples?.length
        ? explorer.feedersOf(explorer.opening)[0]?.rows
        : undefined,
    statedTotal: total,
    unsure: unheeded ? { doubt: unheeded } : unsureOf(found.text, explorer.choice, items, settled),
  };
}

/** For a page that is not about one thing. Undefined if it says that its list is empty. */
async function planOfRecords(
  url: string,
  found: Exploration,
  context: Context,
  choice: Choice,
): Promise<Plan | undefined> {
  const {
    explorer,
    tab,
    candidates: [best],
  } = found;
  const selector = selectorIn(choice);
  const isUnasked = choice.isOpen;
  const data = best?.kind === 'data' ? best.collection : undefined;
  const mayBeMissing =
    !explorer || (!selector && looksUnfilled(found) && explorer.feedersOf(explorer.opening).length === 0);
  if (mayBeMissing) checkUnhindered(found, url, data, choice);
  const anchor = data ?? (isUnasked ? emptyListIn(found, url) : undefined);
  if (anchor) {
    const plan = await firstThatWorks(strategiesFor(anchor, url, tab.exchanges, context), context);
    const checked = anchor.isSingle ? withLaterPage(plan, found.text.dom, anchor.records[0]) : plan;
    return { ...checked, unsure: isUnasked ? unsureOfDrawn(anchor) : undefined };
  }
  if (isUnasked && mayBeMissing && saysNothingFound(found)) return undefined;
  if (explorer) return planOfList(url, explorer, found, context);
  throw selector
    ? new DowserError(`Nothing on the page or in its calls matches ${selector}; check the expression.`, {
        kind: 'no-list',
      })
    : nothingFound(found, choice.want);
}

async function learnPage(url: string, sent: HttpResponse, context: Context, choice: Choice): Promise<Plan | undefined> {
  if (!context.isOfChild) context.gate.log.info('Rendering the page, to find its list');
  context.renderer.warmUp();
  handToBrowser(sent, context);
  const isUnasked = choice.isOpen;
  if (isUnasked) refuseDashboard(Payload.of(sent).dom);
  // Only the render shows what a page that declares no charset is in.
  const decoded = <T>(rendered: T): T => context.gate.encodings.stamp(sent, true) && rendered;
  if (choice.constraints.one)
    return planOneThing(url, sent, await openPage(url, context).then(decoded), context, choice);
  const found = await explore(url, context, choice).then(decoded);
  noteLanding(found.tab.exchanges, context);
  if (isUnasked) refuseDashboard(found.text.dom, found.tab.exchanges);
  const standIn = isUnasked && !hasSteps(context) ? whatStandsIn(found, url) : undefined;
  if (standIn) throw standIn;
  if (found.candidates[0]?.kind === 'item') {
    const plan = await planOneThing(url, sent, found.tab, context, choice);
    const hasRival = !choice.selection.kind && found.candidates[1]?.kind === 'list';
    return { ...plan, unsure: hasRival ? unsureOf(found.text, choice) : undefined };
  }
  const layer = isUnasked ? mainLayerOf(found) : undefined;
  if (layer) return planOfLayer(url, layer, context);
  const isBare =
    found.candidates.length === 0 && !found.explorer && !whatHindered(found, url) && !emptyListIn(found, url);
  const unsure = isBare ? unsureOfText(found.text, found.tab.exchanges, url, choice) : undefined;
  if (unsure) return { ...(await planOneThing(url, sent, found.tab, context, choice)), unsure };
  const plan = await planOfRecords(url, found, context, choice);
  return plan && withPlainNames(plan, found.text, found.tab.exchanges, choice);
}

async function learnAddress(url: string, context: Context, choice: Choice): Promise<Plan | undefined> {
  if (!context.isOfChild) context.gate.log.info(`Opening ${nameOf(getRequest(url)).slice(4)}`);
  // The browser starts while the first request waits for its turn.
  if (context.gate.delay > 0 && !LOOKS_LIKE_DATA.test(url)) context.renderer.warmUp();
  // Asking once over HTTP spares the browser for data, and for an address that is wrong or forbidden.
  const payload = await firstAnswer(url, context, choice);
  const { response } = payload;
  const exchangeFor = (address: string): Answered => ({
    request: getRequest(address),
    response,
    kind: 'data',
    action: 0,
    background: false,
  });
  context.session.plainVisit = response;
  await noteAddressKeys(url, payload.data !== undefined, context);
  if (asksForFeatures(url)) return planOfLayer(url, exchangeFor(url), context);
  if (payload.data !== undefined)
    return learnCall(
      url,
      exchangeFor(new URL(response.url).origin === new URL(url).origin ? response.url : url),
      context,
      choice,
    );
  if (payload.isHtml || payload.contentType.includes('html'))
    return context.renderer.despiteCrashes(() => learnPage(url, response, context, choice));
  const type = payload.contentType.split(';')[0] || 'of unknown type';
  throw new DowserError(
    `${nameOf(getRequest(url))} is neither a page nor data that Dowser can read (${type}); give the address of the page that shows the list.`,
  );
}

/** Data is learned from whole records, and only then cut to what the user chose. */
function cutTo(choice: Choice, plan: Plan): Plan {
  const { recipe } = plan;
  if (recipe.source === 'dom') return plan;
  const first = recipe.first && { ...recipe.first, records: recipe.first.records && choice.over(recipe.first.records) };
  return {
    ...plan,
    recipe: { ...recipe, records: recipe.records.xpath === '/*' ? recipe.records : choice.over(recipe.records), first },
  };
}

/** Undefined if the page says that its list is empty, and so does not show where its records would be. */
export async function learn(url: string, context: Context, choice: Choice): Promise<Plan | undefined> {
  const plan = await learnAddress(url, context, choice);
  return plan && cutTo(choice, plan);
}

/** The same for records in some traffic that the page shows as no list, such as those of a chart. */
export async function planUnlisted(
  anchor: Collection,
  url: string,
  traffic: Exchange[],
  context: Context,
  choice: Choice,
): Promise<Plan> {
  return cutTo(choice, await firstThatWorks(strategiesFor(anchor, url, traffic, context), context));
}
