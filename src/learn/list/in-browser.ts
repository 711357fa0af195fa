import type { Explorer } from '../../browser/explorer.ts';
import { looksFull } from '../../extract/audit/list-end.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { Json } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { getRequest } from '../../model/observation.ts';
import { type Address, changedLeaves, differences, labelOf, leavesOf, withValues } from '../../model/request-tree.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { secretsIn } from '../../network-sniffer/credentials/credential-plan.ts';
import { clocksIn } from '../../network-sniffer/paging/clocks.ts';
import { endMarksOf } from '../../network-sniffer/paging/end-marks.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import { fitsPattern } from '../../network-sniffer/traffic/kinship.ts';
import { FORMAT_VERSION, type Paging, type Recipe } from '../../recipe/schema.ts';
import { keyOfList } from './draft-recipe.ts';
import { otherFirstPage } from './first-page.ts';
import { firstPageUrl, openingOf } from './opening.ts';
import { sampleOf, seriesOf } from './series.ts';
import { Unworkable } from './unworkable.ts';

function pagingOf(explorer: Explorer | undefined, size: number): Paging | undefined {
  const move = explorer?.move ?? explorer?.stoppedMove;
  if (move) return { ...move, ...(explorer?.growsOnScrolling && { scroll: true }), size };
  // A "next" that does nothing under a full-looking page is not evidence of an end.
  return explorer?.idlePager && looksFull(size) ? { press: explorer.idlePager, size } : undefined;
}

function baseRecipe(
  url: string,
  explorer: Explorer | undefined,
  { secrets, steps }: Context,
): Pick<Recipe, 'version' | 'page' | 'browser'> {
  const following = explorer?.turns[0]?.text.dom.url;
  const landing = explorer?.opening.text.dom.url ?? url;
  const rewound = firstPageUrl(landing, following);
  // The steps belong to the page that the user named, and not to the one that they lead to.
  const isRewound = steps.length === 0 && explorer?.move && rewound !== landing && !secrets.isOfVisit(rewound);
  return { version: FORMAT_VERSION, page: isRewound ? rewound : url, browser: true };
}

export function planDomInBrowser(url: string, explorer: Explorer, records: RecordsSpec, context: Context): Plan {
  const size = Math.min(
    explorer.opening.items.length,
    ...explorer.turns.slice(0, -1).map(({ fresh }) => fresh.items.length),
  );
  return {
    recipe: { ...baseRecipe(url, explorer, context), source: 'dom', records, paging: pagingOf(explorer, size) },
  };
}

/** What stays the same in a list's calls, by which they are known among the page's others. */
function patternOf(
  series: Collection[],
  url: string,
  explorer: Explorer | undefined,
  { secrets }: Context,
): HttpRequest {
  const [first, ...later] = series.map(({ exchange }) => ({ ...exchange.request, headers: {} })) as [
    HttpRequest,
    ...HttpRequest[],
  ];
  const around = {
    pageUrl: url,
    exchanges: explorer?.tab.exchanges ?? [],
    clean: (request: HttpRequest) => request,
    secrets,
  };
  const unsteady = [
    ...later.flatMap((request) => changedLeaves(differences(first, request))),
    ...secretsIn(first, (series[0] as Collection).exchange, around, []),
    ...clocksIn(first, url),
    ...leavesOf(first).filter(({ at }) => isPagingName(labelOf(at))),
  ];
  // Taking a member out of an array moves the rest, so those are starred like path segments.
  const edits = unsteady.map(({ at }): [Address, Json | undefined] => {
    const whole = at.replace(/\.#\d+$/, '');
    return [whole, /^path\.|\.\d+$/.test(whole) ? '*' : undefined];
  });
  // Taking out `token` would make `token` of `token~2`, so the later ones go first.
  return withValues(
    first,
    [...new Map(edits)].sort(([a], [b]) => b.localeCompare(a, 'en', { numeric: true })),
  );
}

/** Plans to let the page make its own calls, as it must where it signs them, and to read the answers. */
export function planCallsInBrowser(
  url: string,
  anchor: Collection,
  explorer: Explorer | undefined,
  context: Context,
  ofParts?: { series: Collection[]; others: Collection[] },
): Plan {
  const series = ofParts?.series ?? seriesOf(anchor, explorer);
  const samples = series.map((page) => sampleOf(page, page.exchange.request));
  const records = samples.flatMap((sample) => sample.records);
  const isWhole = openingOf(url, explorer, anchor.records).beganWith(records);
  const other = isWhole || !explorer ? undefined : otherFirstPage(explorer, anchor);
  if (!isWhole && other?.exchange.kind !== 'document')
    throw new Unworkable('the page opens with records that no call delivers');
  const first = other && {
    request: context.secrets.isOfVisit(other.request.url) ? getRequest(url) : other.request,
    records: other.spec,
  };
  const request = patternOf([...series, ...(ofParts?.others ?? [])], url, explorer, context);
  if (!series.every(({ exchange }) => fitsPattern(exchange.request, request)))
    throw new Unworkable('its calls have no steady form');
  const stated = explorer && statedTotal(explorer.opening.text, explorer.opening.items);
  const { total, paging: marks } = anchor.isSingle
    ? { total: undefined, paging: {} }
    : endMarksOf(samples, anchor.records.length, stated);
  const paging = pagingOf(explorer, samples[0]?.records.length ?? 0);
  const key = keyOfList(anchor.spec, samples);
  return {
    recipe: {
      ...baseRecipe(url, explorer, context),
      source: 'api',
      request,
      first,
      records: anchor.spec,
      key,
      total,
      paging: paging && { ...paging, ...marks },
    },
    anchor,
  };
}
