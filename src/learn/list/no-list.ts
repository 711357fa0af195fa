import { sentHome } from '../../extract/audit/asked-page.ts';
import { emptyNoticeIn, isMeagreList, unfilledSectionAbove } from '../../extract/audit/empty-list.ts';
import { offersCategories } from '../../extract/audit/signposts.ts';
import { asCount, totalFacts } from '../../extract/formats/envelope.ts';
import { wallError, wallIn } from '../../extract/items/walls.ts';
import { nodesOf } from '../../extract/lists/dom-list.ts';
import { DowserError, NAME_ROWS, TAKE_STEPS, withoutAdvice } from '../../model/errors.ts';
import { asText } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { quotedAll } from '../../model/names.ts';
import { getRequest, nameOf, wasAnswered } from '../../model/observation.ts';
import { labelOf, leavesOf } from '../../model/request-tree.ts';
import { ABOUT_THE_USER } from '../../model/words/field-names.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { TRACKER_HOST } from '../../model/words/request-names.ts';
import { CONSENT, TROUBLE } from '../../model/words/vocabulary.ts';
import { factsOfSample } from '../../network-sniffer/paging/guess.ts';
import { type Collection, collectionsOf, isEmbedded } from '../../network-sniffer/ranking/collections.ts';
import { standsAside } from '../../network-sniffer/ranking/list-view.ts';
import { couldCarryData } from '../../network-sniffer/traffic/kinship.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import type { Exploration } from './explore.ts';
import { sampleOf } from './series.ts';

export function saysNothingFound({ text, explorer }: Exploration): boolean {
  return emptyNoticeIn(explorer?.opening.text ?? text, explorer && nodesOf(explorer.opening)) !== undefined;
}

/** Whether what was taken for the list may be only what a page shows around a list that did not come. */
export function looksUnfilled({ explorer, text }: Exploration): boolean {
  if (!explorer || explorer.move) return !explorer;
  const isMeagre = isMeagreList(explorer.opening.text, nodesOf(explorer.opening));
  return (
    isMeagre || standsAside(explorer.opening) || (!explorer.obstacle && (explorer.view.isWaiting || text.says(TROUBLE)))
  );
}

/** The list that the page asked for and was told is empty. */
export function emptyListIn(exploration: Exploration, url: string): Collection | undefined {
  const calls = exploration.tab.exchanges.filter((exchange) => wasAnswered(exchange) && couldCarryData(exchange, url));
  const typed = new Set(
    leavesOf(getRequest(url))
      .filter(({ at }) => !at.startsWith('path'))
      .map(({ value }) => asText(value)),
  );
  const rated = calls.flatMap(collectionsOf).flatMap((collection) => {
    const { records, exchange, spec } = collection;
    if (records.length > 0 || ABOUT_THE_USER.test(new URL(exchange.request.url).pathname + spec.path)) return [];
    const [total] = totalFacts(factsOfSample(sampleOf(collection, exchange.request)));
    if (total && asCount(total.value) !== 0) return [];
    const leaves = leavesOf({ ...exchange.request, headers: {} });
    // Every array in the page's own HTML comes with the page's own address.
    const carriesFilter =
      !isEmbedded(collection) && leaves.some(({ value }) => asText(value).length > 1 && typed.has(asText(value)));
    const isOnlyList = collectionsOf(exchange).filter(({ isSingle }) => !isSingle).length === 1;
    const signs = [
      total,
      carriesFilter,
      leaves.some(({ at }) => isPagingName(labelOf(at))),
      saysNothingFound(exploration),
      isOnlyList && calls.filter(({ kind }) => kind === 'data').length === 1,
    ];
    // A page that found nothing often shows other things in its place, and then the evidence must be plain.
    const isCredible = exploration.explorer
      ? [total, carriesFilter, saysNothingFound(exploration)].filter(Boolean).length >= 2 && !exploration.explorer.move
      : (total || isOnlyList) && signs.some(Boolean);
    return isCredible ? [{ collection, signs: signs.filter(Boolean).length }] : [];
  });
  return rated.sort((a, b) => b.signs - a.signs)[0]?.collection;
}

/** What kept a page from showing its list, if anything did. */
export function whatHindered(exploration: Exploration, url: string): DowserError | undefined {
  const wall = wallIn(exploration.text.dom);
  const advice =
    wall === 'sign-in'
      ? 'sign in with --fill and --click, or with "dowser login" and --storage-state, and check the name and password'
      : "ask the site's owner for access, or pass a credential with --header";
  if (wall) return wallError(`In place of a list, ${new URL(url).host} shows`, wall, advice);
  const obstacle = obstacleIn(exploration.tab.exchanges, url);
  // Many a page asks for something optional that is not there.
  return obstacle?.status === 404 ? undefined : obstacle;
}

export function nothingFound({ tab, text }: Exploration, want: string[] | undefined): DowserError {
  const calls = tab.exchanges.filter(({ kind }) => kind === 'data');
  const lists = calls.flatMap(collectionsOf).filter(({ isSingle, records }) => !isSingle && records.length > 1);
  const unseen = lists.length > 0 ? `, though its data calls hold ${counted(lists.length, 'list')}` : '';
  if (want)
    return new DowserError(
      `No list on the page holds ${quotedAll(want)}; give --want a text from one of the first records.`,
      { remedies: [NAME_ROWS, TAKE_STEPS] },
    );
  if (offersCategories(text))
    return new DowserError(
      `The page shows no list of records, only ways to categories; to get their items, give "dowser crawl" this URL and the path of the items' pages, as in --match '/item/*'.`,
      { kind: 'no-list' },
    );
  return new DowserError(
    `The page shows no list of records${unseen}; check that the list appears in a browser with no click, or name a text from it with --want.`,
    { kind: 'no-list' },
  );
}

/** A redirect to a page that is to send the visitor back, or that is about consent, leads to a gate and not to the list. */
function gateBefore({ text: { dom }, explorer }: Exploration, url: string): DowserError | undefined {
  const asked = new URL(url);
  const landing = new URL(dom.url);
  if (explorer?.move || !/^http/.test(dom.url) || landing.pathname === asked.pathname || wallIn(dom)) return undefined;
  const leadsBack = ([name, value]: [string, string]): boolean =>
    !/from|source|ref|utm/i.test(name) &&
    /^(?:https?:)?\//.test(value) &&
    URL.canParse(value, url) &&
    new URL(value, url).pathname === asked.pathname;
  const isOfConsent = CONSENT.test(landing.hostname + landing.pathname) && !CONSENT.test(url);
  if (!isOfConsent && ![...landing.searchParams].some(leadsBack)) return undefined;
  return new DowserError(
    `${nameOf(getRequest(url))} redirects to ${landing.origin}${landing.pathname}, which must be answered first; do that with --click, or once with "dowser login" and then --storage-state.`,
    { kind: 'refused', remedies: [TAKE_STEPS] },
  );
}

/** Above what was taken for the list, a section is empty, and robots.txt has forbidden a script or a frame. */
function forbiddenWidget({ explorer, tab }: Exploration): DowserError | undefined {
  if (!explorer || explorer.move || explorer.feedersOf(explorer.opening).length > 0) return undefined;
  const forbidden = tab.exchanges.find(
    ({ robotsRule, kind, request }) =>
      robotsRule && kind !== 'data' && !TRACKER_HOST.test(new URL(request.url).hostname),
  );
  const heading = forbidden && unfilledSectionAbove(explorer.opening.text, explorer.opening.items);
  return heading
    ? new DowserError(
        `The section "${heading}" stays empty, as ${withoutAdvice(forbidden.refusal as string)}; ask the site's owner for the data, or name another list with --want.`,
        { kind: 'refused' },
      )
    : undefined;
}

/** Why what the page shows is not what its address was given for. */
export const whatStandsIn = (exploration: Exploration, url: string): DowserError | undefined =>
  gateBefore(exploration, url) ?? sentHome(url, exploration.text.dom.url) ?? forbiddenWidget(exploration);
