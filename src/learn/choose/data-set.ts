// Taking one of a page's data sets by its number, or all of them.

import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { DowserError, orFault, UsageError } from '../../model/errors.ts';
import { counted } from '../../model/log.ts';
import { unusedName, wordsOf } from '../../model/names.ts';
import { nameOf } from '../../model/observation.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import { type Collection, collectionsOf } from '../../network-sniffer/ranking/collections.ts';
import { type DataSet, isBoilerplate } from '../../network-sniffer/ranking/data-sets.ts';
import { isChart } from '../../network-sniffer/ranking/ranking.ts';
import { learn, planUnlisted } from '../learn.ts';
import { mapPage, type PageMap } from './page-map.ts';

async function planFor(
  set: DataSet,
  url: string,
  map: PageMap,
  context: Context,
  choice: Choice,
): Promise<Plan | undefined> {
  const [first] = set.pages;
  const [call] = set.exchanges;
  if (!first)
    throw new DowserError(
      call?.refusal ??
        `${nameOf(call?.request ?? { method: 'GET', url })} delivers no records; choose another of those that "dowser discover" lists.`,
    );
  if (map.plan?.recipe.source === 'api' && set === map.sets[0] && !choice.selection.fields) return map.plan;
  if (first.isSingle && set.pages.length > 1)
    throw new UsageError(
      `${set.endpoint.path} is called once for each thing; take their list with --details, or their pages with "dowser crawl".`,
    );
  const own = new Choice(undefined, choice.selection, { only: first });
  // A list that the page shows may have a pager to learn from.
  const isListed = (set.shown?.anchors.length ?? 0) >= 2 && !isChart(first) && !first.isSingle;
  return isListed ? learn(url, context, own) : planUnlisted(first, url, map.traffic, context, own);
}

/** Learns the list that `discover` gives this number. */
export async function learnNumbered(
  url: string,
  number: number,
  context: Context,
  choice: Choice,
): Promise<Plan | undefined> {
  const map = await mapPage(url, context, new Choice(choice.want));
  const set = map.sets[number - 1];
  if (set) return planFor(set, url, map, context, choice);
  throw map.sets.length === 0 && map.fault
    ? map.fault
    : new UsageError(
        `The page has ${counted(map.sets.length, 'endpoint')}, so none has the number ${number}; see "dowser discover".`,
      );
}

function nameFor({ exchange, spec }: Collection, siblings: Collection[], operation?: string): string {
  const { pathname, searchParams } = new URL(exchange.request.url);
  const others = siblings
    .map((one) => one.exchange.request)
    .filter((request) => nameOf(request) === nameOf(exchange.request));
  const telling = [...searchParams]
    .filter(([key, value]) => others.some((other) => new URL(other.url).searchParams.get(key) !== value))
    .map(([, value]) => value);
  const inner =
    siblings.filter((one) => one.exchange === exchange).length > 1 ? spec.path?.replace(/\[\*\].*/, '') : '';
  const words = wordsOf(
    [
      operation ??
        pathname
          .replace(/\.\w+$|\/$/, '')
          .split('/')
          .slice(/\/\d+\/?$/.test(pathname) ? -2 : -1),
      ...telling,
      inner,
    ].join(' '),
  );
  return words.replaceAll(' ', '-').slice(0, 60) || 'data';
}

/** A plan for each data set that a page shows or draws, or why it has none, by a name that is fit for a file. */
export async function* learnAll(
  url: string,
  context: Context,
): AsyncGenerator<[name: string, plan: Plan | undefined | DowserError]> {
  const map = await mapPage(url, context, new Choice());
  const { sets, plan, text, traffic, anchor } = map;
  const isOwn = (set: DataSet): boolean => {
    const [first] = set.pages;
    if (!first || (first.isSingle && set.pages.length > 1) || first.records.length === 0) return false;
    if (plan?.recipe.source === 'api' && set === sets[0]) return true;
    return (
      !isBoilerplate(set) &&
      ((set.shown?.weight ?? 0) >= 4 || (!first.isSingle && (isChart(first) || text?.showsGraphic === true)))
    );
  };
  const chosen = sets.filter(isOwn);
  const embedded = traffic
    .filter(({ kind }) => kind === 'document')
    .flatMap(collectionsOf)
    .filter((one) => isChart(one) && one.spec.path !== anchor?.spec.path);
  const firsts = [...chosen.map(({ pages }) => pages[0] as Collection), ...embedded];
  const taken = new Set<string>();
  const named = (name: string): string => [...taken.add(unusedName(name, taken))].at(-1) as string;
  if (plan && plan.recipe.source !== 'api') yield [named('page'), plan];
  else if (firsts.length === 0)
    throw map.fault ?? new DowserError('The page has no data set; see what it has with "dowser discover".');
  for (const set of chosen)
    yield [
      named(nameFor(set.pages[0] as Collection, firsts, set.endpoint.operation)),
      await orFault(planFor(set, url, map, context, new Choice())),
    ];
  for (const chart of embedded)
    yield [
      named(wordsOf(chart.spec.path ?? '').replaceAll(' ', '-') || 'chart'),
      await orFault(planUnlisted(chart, url, traffic, context, new Choice())),
    ];
}
