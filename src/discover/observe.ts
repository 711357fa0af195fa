import { setTimeout as sleep } from 'node:timers/promises';
import { openPage, snapshotOf } from '../browser/open-page.ts';
import type { Picture } from '../browser/picture.ts';
import type { Tab } from '../browser/tab.ts';
import { parseHtml } from '../extract/formats/dom.ts';
import { Payload } from '../extract/formats/payload.ts';
import { findLists } from '../extract/lists/find-lists.ts';
import { type PageText, textOfPage } from '../extract/page-text.ts';
import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import { numberedPosition, requestAt } from '../harvest/position.ts';
import { mapPage, type PageMap } from '../learn/choose/page-map.ts';
import { DowserError } from '../model/errors.ts';
import type { Answered } from '../model/observation.ts';
import { type Box, succeeded } from '../model/observation.ts';
import { changedLeaves, differences, isWithin, withValues } from '../model/request-tree.ts';
import type { Choice } from '../network-sniffer/ranking/choice.ts';
import { collectionsOf, readLike } from '../network-sniffer/ranking/collections.ts';
import type { DataSet } from '../network-sniffer/ranking/data-sets.ts';
import { dataSetsOf } from '../network-sniffer/ranking/data-sets.ts';
import { exchangesIn, isHar, pageIn } from '../network-sniffer/traffic/har.ts';
import { Redactor } from '../network-sniffer/traffic/redactor.ts';
import { readDocument } from '../run/documents/document.ts';

/** The page at one moment, and where its parts stood. */
export interface PageView {
  text: PageText;
  boxes?: Map<string, Box>;
  picture?: Picture;
}

export interface Observation extends Omit<PageMap, 'text'> {
  url: string;
  view?: PageView;
  /** It came from a file, so nothing was tried. */
  isOffline?: boolean;
}

const TALLEST_PICTURE = 2400;
const LIST_HEADROOM = 400;
const LOOK_INTERVAL = 400;
const MOST_VIEWS = 40;

export async function viewOf(
  tab: Tab,
  text: PageText,
  url: string,
  { secrets }: Context,
  mayGrow: boolean,
): Promise<PageView> {
  const boxes = await tab.boxes();
  const top = boxes.get(findLists(text, 1)[0]?.items[0]?.handle ?? '')?.y ?? 0;
  const covered = new Redactor(tab.exchanges, url, secrets).shownIn(text.dom);
  const picture = await tab.picture(covered, mayGrow ? Math.min(top + LIST_HEADROOM, TALLEST_PICTURE) : 0);
  return { text, boxes, picture };
}

/** Opens a page and learns it, as `scrape` would. */
export async function observePage(url: string, context: Context, choice: Choice): Promise<Observation> {
  let view: PageView | undefined;
  const map = await mapPage(url, context, choice, async (tab, text) => {
    view = await viewOf(tab, text, url, context, true).catch(() => ({ text }));
  });
  return observationOf(url, map, view);
}

export function observationOf(url: string, map: PageMap, view: PageView | undefined): Observation {
  const { plan } = map;
  const sets = map.sets.map((set, index) =>
    index === 0 && plan?.recipe.source === 'api' ? fromFirstPage(set, plan) : set,
  );
  return { ...map, sets, url, view };
}

/** Records while a person uses the page, until they close its window or `until` is aborted. */
export async function observePerson(url: string, context: Context, until?: AbortSignal): Promise<Observation> {
  const tab = await openPage(url, context);
  tab.handOver();
  context.gate.log.info('Recording. Use the page, then close its window or press Enter here');
  const views: PageView[] = [];
  const answers = (): number => tab.exchanges.filter(({ response, background }) => response && !background).length;
  for (let looked = 0, isLast = false; !tab.isGone && !isLast; ) {
    const before = answers();
    await sleep(LOOK_INTERVAL, undefined, { signal: context.gate.signal });
    isLast = until?.aborted ?? false;
    if (answers() === looked || (answers() > before && !isLast)) continue;
    looked = answers();
    // The window may close, or the page move on, at any moment.
    const view = await snapshotOf(tab)
      .then((text) => viewOf(tab, text, url, context, false))
      .catch(() => undefined);
    if (view && views.push(view) > MOST_VIEWS) views.splice(1, 1);
  }
  const traffic = tab.allTraffic;
  const sets = dataSetsOf(
    traffic,
    url,
    views.map(({ text }) => text),
  );
  const view = views.find(({ text }) => text === sets[0]?.shown?.text) ?? views.at(-1);
  return { url: view?.text.dom.url ?? url, traffic, sets, view };
}

export async function observeFile(path: string): Promise<Observation> {
  const { body, source } = await readDocument(path, { type: 'har' });
  const { data } = Payload.of({ url: '', status: 200, headers: { 'content-type': 'application/json' }, body });
  if (!isHar(data)) {
    const cause = source.startsWith('PK')
      ? 'it is a zip archive; record to a file whose name ends in .har'
      : source.trim() === ''
        ? 'it is empty; export it again from the network tab'
        : data === undefined && /^\s*\{/.test(source)
          ? 'its JSON is damaged or cut short; export it again from the network tab'
          : `it ${data === undefined ? 'is not JSON' : 'has no log.entries'}; save one from the network tab, or give a URL`;
    throw new DowserError(`${path} is not a HAR file, as ${cause}.`);
  }
  const traffic = exchangesIn(data);
  const { title = '', _renderedHtml: html, _mainList: main } = pageIn(data);
  const page = traffic.find(({ kind, response }) => kind === 'document' && response && succeeded(response));
  const referer = traffic.map(({ request }) => request.headers.referer).find(Boolean);
  const url = [title, page?.request.url, referer, traffic[0]?.request.url].find(
    (one) => /^https?:\/\//.test(one ?? '') && URL.canParse(one ?? ''),
  ) as string;
  const view = html ? { text: textOfPage(parseHtml(html, url)) } : undefined;
  const anchor = traffic
    .filter((_, index) => index === main?.entry)
    .flatMap(collectionsOf)
    .find(({ spec }) => spec.path === main?.path);
  return {
    url,
    traffic,
    view,
    anchor,
    sets: dataSetsOf(traffic, url, view ? [view.text] : [], anchor),
    isOffline: true,
  };
}

// The main list's first page, which the browser may never have asked for: the HTML had it, or the page opened further on.

/** The set, beginning with the page that learning found to be the first. */
export function fromFirstPage(set: DataSet, { asSent }: Plan): DataSet {
  const [seen] = set.pages;
  if (!asSent || !seen || asSent.recipe.first?.records) return set;
  const { recipe, first: response } = asSent;
  const own = set.pages.find(({ exchange }) => exchange.response === response);
  if (own) return { ...set, pages: [...new Set([own, ...set.pages])] };
  // The recipe's request lacks the visit's secrets, which stay as the browser sent them.
  const kept = ['header', ...Object.keys(recipe.credentials?.send ?? {}), ...(recipe.fresh ?? []).map(({ at }) => at)];
  const position = numberedPosition(recipe, 0);
  const edits = changedLeaves(differences(seen.exchange.request, requestAt(recipe, position, Date.now()))).filter(
    ({ at }) => at in position.values || !kept.some((place) => isWithin(at, place)),
  );
  const request = withValues(
    seen.exchange.request,
    edits.map(({ at, after }) => [at, after]),
  );
  const exchange: Answered = { ...seen.exchange, request, response };
  const page = readLike(seen, exchange);
  return page ? { ...set, pages: [page, ...set.pages] } : set;
}
