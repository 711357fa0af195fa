// What a recipe may need from one render of its page: its one record, its total, or its credentials.

import { Explorer } from '../../browser/explorer.ts';
import { hasSteps, openPage, snapshotOf } from '../../browser/open-page.ts';
import { signOfCutArticle } from '../../extract/items/cut-article.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import { DowserError } from '../../model/errors.ts';
import { KINDS } from '../../model/kinds.ts';
import type { Exchange, HttpRequest, HttpResponse } from '../../model/observation.ts';
import { wasAnswered } from '../../model/observation.ts';
import type { Address } from '../../model/request-tree.ts';
import { valueAt } from '../../model/request-tree.ts';
import { shownLists } from '../../network-sniffer/ranking/candidates.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import { distance } from '../../network-sniffer/traffic/kinship.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Context } from '../context.ts';
import type { Auth } from '../credentials.ts';
import { authFrom, authOfSteps } from '../credentials.ts';
import { samplePage, showsLittle, signOfFailedCall } from '../items/page-sample.ts';
import type { Page } from '../page.ts';
import type { ListSource } from '../pass.ts';

/** A request that differs from the recipe's in more than this is another call. */
const MOST_DIFFERENCES = 19;

export function renderedItemSource({ page, records }: Recipe, context: Context): ListSource {
  const selection =
    records.thing || records.visible
      ? {
          fields: records.fields,
          regex: records.regex,
          kind: KINDS.find((kind) => kind === records.thing) ?? records.kind,
        }
      : records;
  const read = async (): Promise<Page> => {
    const tab = await openPage(page, context);
    const sent = tab.exchanges.filter(wasAnswered).find(({ kind }) => kind === 'document')?.response as HttpResponse;
    const sample = await samplePage(
      page,
      sent,
      tab,
      new Choice(undefined, selection, { markupOnly: true, usual: records }),
    );
    const failed = signOfFailedCall(sample);
    const sign = failed && showsLittle(sample) ? failed : signOfCutArticle(sample.text.dom, sample.records[0]);
    return { rows: sample.rows, facts: { kind: 'item', sign } };
  };
  return { read: () => context.renderer.despiteCrashes(read) };
}

/** The size of the list as the page states it to a person. */
export async function totalOnPage(url: string, context: Context): Promise<number | undefined> {
  const tab = await openPage(url, context);
  await tab.waitLonger();
  const text = await snapshotOf(tab);
  return statedTotal(text, shownLists(text, tab.exchanges)[0]?.items ?? []);
}

function callLike(wanted: HttpRequest, places: Address[], traffic: Exchange[]): Exchange | undefined {
  const carriesAll = ({ request, response, isSuperseded }: Exchange): boolean =>
    !isSuperseded && (response?.status ?? 500) < 400 && places.every((at) => valueAt(request, at) !== undefined);
  return traffic
    .filter(carriesAll)
    .map((exchange) => ({ exchange, far: distance(exchange.request, wanted) }))
    .filter(({ far }) => far <= MOST_DIFFERENCES)
    .sort((a, b) => a.far - b.far)[0]?.exchange;
}

/** Renders the recipe's page, and takes the credentials from the call that it makes. */
export async function renderAuth(recipe: Recipe, context: Context): Promise<Auth> {
  const wanted = requestOf(recipe);
  const places = Object.keys(recipe.credentials?.send ?? {});
  try {
    const tab = await openPage(recipe.page, context);
    if (recipe.paging?.link !== undefined && places.length === 0 && hasSteps(context))
      return authOfSteps(recipe.page, context);
    const findCall = (): Exchange | undefined => callLike(wanted, places, tab.exchanges);
    const hasCalled = (): boolean =>
      new URL(findCall()?.request.url ?? 'about:').pathname === new URL(wanted.url).pathname;
    if (!hasCalled() || recipe.credentials?.perInput) await tab.waitLonger();
    // Where the first page is part of the HTML, the call is made only for the second.
    const [list] = hasCalled() ? [] : shownLists(await snapshotOf(tab), tab.exchanges);
    if (list) await new Explorer(tab, list, context.gate.log).findMove();
    const call = findCall();
    if (call) return authFrom(call, places, context);
    throw new DowserError(
      "The recipe's page no longer makes the call that gives the credentials; scrape the page again.",
    );
  } finally {
    if (!context.keepsBrowser) await context.renderer.close();
  }
}
