// The ways to get a list of which the page shows one part at a time.

import type { Explorer } from '../../browser/explorer.ts';
import { isPlainPageLink } from '../../extract/controls/pager-links.ts';
import type { PartRow } from '../../extract/controls/part-rows.ts';
import { findPartRow, findPartRows, spanOfRange, valuesOfOption, yearsOf } from '../../extract/controls/part-rows.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { textOfPage } from '../../extract/page-text.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { Answered } from '../../model/observation.ts';
import { nameOf, wasAnswered } from '../../model/observation.ts';
import { isEmbedded, readLike } from '../../network-sniffer/ranking/collections.ts';
import { withColumnNames } from '../../network-sniffer/ranking/columns.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { distance } from '../../network-sniffer/traffic/kinship.ts';
import { domSpecOf, planByLinks } from './by-links.ts';
import { planCallsInBrowser, planDomInBrowser } from './in-browser.ts';
import { seriesOf } from './series.ts';
import type { Strategy } from './strategies.ts';
import { Unworkable } from './unworkable.ts';

const MOST_TRIES = 3;

/** The row of controls whose parts are to be read, if there is one. */
export function partsToRead({ parts, opening, move, choice }: Explorer): PartRow | undefined {
  const { parts: wanted, swept = [] } = choice.constraints;
  // Nobody has chosen the year that a record's own page opens with.
  if (opening.text.dom.recordUrl && !wanted) return yearsOf(opening.text, opening.items);
  const filters =
    wanted === 'all' ? findPartRows(opening.text, opening.items).filter(({ of }) => of === 'filters') : [];
  // Beside a pager, ranges that are as long as a page are only its page numbers.
  const isPager =
    parts?.of === 'ranges' && move && parts.options.some(({ label }) => spanOfRange(label) === opening.items.length);
  const row = filters.find(({ current }) => current) ?? (wanted && !isPager ? parts : undefined) ?? filters[0];
  return row?.current && valuesOfOption(row.current).some((value) => swept.includes(value)) ? undefined : row;
}

function withParts(plan: Plan, { of, name }: PartRow): Plan {
  const { recipe } = plan;
  // The part that was learned from may have had one page, and another more.
  const paging = recipe.browser ? recipe.paging : (recipe.paging ?? { link: 'next' });
  return {
    ...plan,
    recipe: { ...recipe, paging, settled: undefined, parts: { of, ...(of === 'filters' && { name }) } },
  };
}

async function planOfLinks(url: string, explorer: Explorer, row: PartRow, context: Context): Promise<Plan> {
  // The page of a letter need not have the index that led to it.
  const isOnIndexOnly = row.of === 'letters' && !explorer.parts;
  const index = isOnIndexOnly && context.session.plainVisit && textOfPage(Payload.of(context.session.plainVisit).dom);
  if (index && !findPartRow(index, [], row)) throw new Unworkable('a script draws its index');
  const plan = await planByLinks(url, explorer, domSpecOf(explorer), context, index ? undefined : row);
  return withParts(index ? { recipe: { ...plan.recipe, request: undefined } } : plan, row);
}

/** Chooses other parts until one shows rows. Gives those, and the calls that the choices made. */
async function tryOthers(explorer: Explorer, row: PartRow): Promise<{ shown?: ListView; calls: Answered[] }> {
  const others = row.options.filter(
    (option) => option !== row.current && option.control && !option.control.disabled && !option.isMarked,
  );
  const calls: Answered[] = [];
  for (const { label } of others.slice(0, MOST_TRIES)) {
    const shown = await explorer.tryPart(row, label);
    calls.push(...explorer.tab.caused.filter(wasAnswered).filter(({ kind }) => kind === 'data'));
    if (shown) return { shown, calls };
  }
  return { calls };
}

/** Undefined if the data behind the list holds every part, which the page only picks from. */
export async function strategiesForParts(
  url: string,
  explorer: Explorer,
  row: PartRow,
  context: Context,
): Promise<Strategy[] | undefined> {
  const [feeder] = explorer.feedersOf(explorer.opening).filter((one) => explorer.choice.allowsData(one));
  const areLinks = row.options.every(
    ({ control }) =>
      !control || control.disabled || (control.url && isPlainPageLink(control.url) && !/#[!/]/.test(control.url)),
  );
  const inBrowser: Strategy = [
    'the rendered page',
    () => withParts(planDomInBrowser(url, explorer, domSpecOf(explorer), context), row),
  ];
  const byLinks: Strategy = ['the HTML over HTTP', () => planOfLinks(url, explorer, row, context)];
  if (areLinks && (!feeder || isEmbedded(feeder))) return [byLinks, inBrowser];
  const series = feeder ? seriesOf(feeder, explorer) : [];
  // Another part may stand in a box of its own, which the XPath must allow for.
  const { shown, calls } = await tryOthers(explorer, row);
  if (!feeder) return [inBrowser];
  const title = explorer.titleOf(feeder.records);
  if (shown && regionOf(shown).countShown(feeder.records, title) >= shown.items.length * 0.8) return undefined;
  const others = calls
    .filter(({ request }) => distance(request, feeder.exchange.request) < 20)
    .flatMap((call) => readLike(feeder, call) ?? []);
  if (isEmbedded(feeder) || others.length === 0) return [inBrowser];
  const anchor = withColumnNames(feeder, explorer.seen);
  const byCalls = (): Plan => withParts(planCallsInBrowser(url, anchor, explorer, context, { series, others }), row);
  return [[`${nameOf(feeder.exchange.request)} through the browser`, byCalls], inBrowser];
}
