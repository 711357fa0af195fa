// The ways to get a list, from the cheapest to the dearest. The first that holds is taken.

import type { Explorer } from '../../browser/explorer.ts';
import { hasSteps } from '../../browser/open-page.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { DowserError, withoutAdvice } from '../../model/errors.ts';
import { asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import type { Exchange } from '../../model/observation.ts';
import { callOf, getRequest, nameOf } from '../../model/observation.ts';
import { labelOf, leavesOf } from '../../model/request-tree.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { SORT_NAME, TRACKING_PARAMETER } from '../../model/words/request-names.ts';
import { isSifted, unsentValues } from '../../network-sniffer/ranking/bystanders.ts';
import { withLookups } from '../../network-sniffer/ranking/codes.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import { isEmbedded } from '../../network-sniffer/ranking/collections.ts';
import { withColumnNames, withGroupNames } from '../../network-sniffer/ranking/columns.ts';
import { columnLackedBy } from '../../network-sniffer/ranking/feeders.ts';
import { withoutOtherKinds } from '../../network-sniffer/ranking/other-kinds.ts';
import { domSpecOf, planByLinks } from './by-links.ts';
import { hasPinnedCall, stateLacksRows } from './find-pinned.ts';
import { planCallsInBrowser, planDomInBrowser } from './in-browser.ts';
import { planOverHttp } from './over-http.ts';
import { Unworkable } from './unworkable.ts';

export type Strategy = [name: string, attempt: () => Plan | Promise<Plan>];

const NO_CALL = 'no call delivers the records that the page shows';

export async function firstThatWorks(strategies: Strategy[], { gate }: Context): Promise<Plan> {
  let cause = NO_CALL;
  for (const [name, attempt] of strategies) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Unworkable)) throw error;
      cause = error.message;
      gate.log.info(`Not using ${name}: ${cause}`);
    }
  }
  throw new DowserError(`The page's data could not be taken: ${cause}; run with --verbose to see what was tried.`);
}

/** The ways to get the list that some data is a page of. */
export function strategiesFor(
  found: Collection,
  url: string,
  exchanges: Exchange[],
  context: Context,
  explorer?: Explorer,
): Strategy[] {
  const seen = explorer?.seen ?? [];
  const own = withoutOtherKinds(found, seen);
  // The user's own selectors are written for the site's names.
  const named = explorer?.choice.isSelective || explorer?.choice.constraints.keepsCodes ? own : withLookups(own, seen);
  const anchor = withGroupNames(withColumnNames(named, seen), explorer?.opening);
  const call = { url, anchor, exchanges, explorer };
  if (isEmbedded(anchor)) {
    const byLinks: Strategy[] = explorer
      ? [['the embedded state by links', () => planByLinks(url, explorer, anchor.spec, context)]]
      : [];
    return [...byLinks, ['the embedded state', () => planOverHttp({ ...call, source: 'embedded' }, context)]];
  }
  const name = nameOf(anchor.exchange.request);
  const inBrowser: Strategy = [`${name} through the browser`, () => planCallsInBrowser(url, anchor, explorer, context)];
  if (anchor.exchange.kind === 'socket') return [inBrowser];
  return [[`${name} over HTTP`, () => planOverHttp({ ...call, source: 'api' }, context)], inBrowser];
}

/** The ways to read a list from its markup. */
export function markupStrategies(url: string, explorer: Explorer, context: Context): Strategy[] {
  const inBrowser: Strategy = [
    'the rendered page',
    () => planDomInBrowser(url, explorer, domSpecOf(explorer), context),
  ];
  // Only a browser can scroll each page, or see whether it has finished.
  if (explorer.growsOnScrolling || (!explorer.move && explorer.busySign)) return [inBrowser];
  return [['the HTML over HTTP', () => planByLinks(url, explorer, domSpecOf(explorer), context)], inBrowser];
}

/** The ways to get a list that a page shows from the data behind it. */
export async function dataStrategiesOf(url: string, explorer: Explorer, context: Context): Promise<Strategy[]> {
  const { choice, tab } = explorer;
  const { log } = context.gate;
  // What the pager brought says most about which call matters.
  const feeders = [explorer.turns[0]?.fresh, explorer.opening]
    .flatMap((list) => (list ? explorer.feedersOf(list) : []))
    .filter((one) => choice.allowsData(one))
    // A thing's JSON-LD has a sample of its reviews, which is all of them only while they are few.
    .filter(({ spec }) => !(choice.constraints.list && spec.path?.includes("['ld:")));
  const call = feeders.find((one) => !isEmbedded(one));
  const first = feeders.find(isEmbedded);
  const lacked =
    first && !choice.namesData && !choice.isSelective ? columnLackedBy(first, ...explorer.seen) : undefined;
  if (lacked) log.info(`Not using the embedded state: it lacks the ${lacked} that the page shows`);
  const state = choice.namesData || !first || !(lacked || stateLacksRows(first, explorer)) ? first : undefined;
  const refusal = tab.exchanges.find((exchange) => exchange.kind === 'data' && exchange.refusal)?.refusal;
  if (!call && !choice.rowsIn && !context.isOfChild) log.info(`Not using an API: ${withoutAdvice(refusal ?? NO_CALL)}`);
  const lacksPinned = call !== undefined && hasPinnedCall(call, explorer);
  if (lacksPinned) log.info('Not using an API: the list begins with pinned rows from another call');
  // Another call may fill in a column, such as the names for a list's ids, but its values are in none of the records.
  const own = feeders.filter(
    ({ exchange }) => callOf(exchange.request) === callOf(((call ?? state)?.exchange ?? exchange).request),
  );
  const lacksExample = !choice.namesData && choice.lacksExample(own, explorer.opening);
  if (lacksExample && feeders[0]) log.info('Not using the data behind the list: it lacks a value that like: names');
  const isNarrowed = await isNarrowedBy(url, call ?? state, explorer, context);
  if (isNarrowed) log.info('Not using the data behind the list: the page picks from it for what you asked');
  return (lacksPinned || lacksExample || isNarrowed ? [] : [call, state]).flatMap((anchor) =>
    anchor ? strategiesFor(anchor, url, tab.exchanges, context, explorer) : [],
  );
}

/** All the ways to get it. */
export async function strategiesOf(url: string, explorer: Explorer, context: Context): Promise<Strategy[]> {
  const fromData = await dataStrategiesOf(url, explorer, context);
  if (explorer.choice.namesData) return fromData;
  return [...(explorer.growsOnScrolling ? [] : fromData), ...markupStrategies(url, explorer, context)];
}

// Whether a search or a filter of the user's runs in the browser, on data that has more than it finds.

const MOST_TURNS = 30;

/** Turns a list that the page has in hand, and gives true if it ends before its data does. */
async function endsEarly(explorer: Explorer, { records }: Collection): Promise<boolean> {
  const isShort = (): boolean => explorer.seen.reduce((sum, { items }) => sum + items.length, 0) < records.length;
  while (isShort() && explorer.turns.length < MOST_TURNS) if (!(await explorer.turnAgain())) return !explorer.obstacle;
  return false;
}

export async function isNarrowedBy(
  url: string,
  data: Collection | undefined,
  explorer: Explorer,
  context: Context,
): Promise<boolean> {
  const { choice, parts, tab, move } = explorer;
  if (!data || choice.namesData || parts || choice.constraints.parts === 'all') return false;
  const settings = leavesOf(getRequest(url.replace('#!/', '#/'))).filter(({ at }) => {
    const name = labelOf(at);
    const isFilter = !isPagingName(name) && !SORT_NAME.test(wordsOf(name)) && !TRACKING_PARAMETER.test(`${name}=`);
    return /^(?:query|hash)/.test(at) && isFilter;
  });
  const valuesOf = (all: object[]): string[] =>
    all.flatMap((one) => ('value' in one && asText(one.value as string)) || []);
  const asked = { values: valuesOf([...settings, ...context.steps]), hasSteps: hasSteps(context) };
  if (isSifted(data, explorer.seen, asked, false)) return true;
  // What a filter keeps may be just the data's first records. Only the list's end shows that.
  const mayFilter =
    (asked.hasSteps && !tab.isSignedIn) || unsentValues(data, { ...asked, values: valuesOf(settings) }).length > 0;
  return (
    mayFilter && move !== undefined && (await endsEarly(explorer, data)) && isSifted(data, explorer.seen, asked, true)
  );
}
