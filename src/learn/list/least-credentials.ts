import { Explorer } from '../../browser/explorer.ts';
import { openPage } from '../../browser/open-page.ts';
import { readReference } from '../../extract/formats/reference.ts';
import type { Context } from '../../harvest/context.ts';
import { Credentials, fetchGrant, type Grant } from '../../harvest/credentials.ts';
import { isMiss, PageFetcher } from '../../harvest/sources/fetcher.ts';
import { DowserError, orNothing } from '../../model/errors.ts';
import { shareNew } from '../../model/identity.ts';
import { asText, stringifyJson } from '../../model/json.ts';
import type { Exchange } from '../../model/observation.ts';
import { valueAt } from '../../model/request-tree.ts';
import {
  type PageTraffic,
  renderedPlan,
  type Secret,
  tracedPlan,
} from '../../network-sniffer/credentials/credential-plan.ts';
import { survey } from '../../network-sniffer/ranking/candidates.ts';
import { look } from '../../network-sniffer/ranking/list-view.ts';
import { distance } from '../../network-sniffer/traffic/kinship.ts';
import { Cookies } from '../../politeness/cookies.ts';
import type { CredentialPlan, Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { PositionedPage } from './prove.ts';

const MOST_DIFFERENCES = 19;

/** The credentials that the browser sent with a call. */
export function grantFrom({ request }: Exchange, places: string[], { secrets }: Context): Grant {
  const grant: Grant = { cookies: new Cookies(), values: new Map() };
  const { cookie } = request.headers;
  if (cookie) grant.cookies.adopt(request.url, cookie);
  for (const pair of cookie?.split(/;\s*/) ?? []) secrets.add(pair.slice(pair.indexOf('=') + 1));
  for (const at of places) {
    const value = valueAt(request, at);
    if (value === undefined) continue;
    grant.values.set(at, value);
    secrets.add(asText(value));
  }
  return grant;
}

/** Renders the recipe's page, and takes the credentials from the call that it makes. */
export async function renderGrant(recipe: Recipe, context: Context): Promise<Grant> {
  const places = Object.keys(recipe.credentials?.send ?? {});
  try {
    const tab = await openPage(recipe.page, context);
    const findCall = (): Exchange | undefined =>
      tab.exchanges
        .filter(
          ({ request, response, isSuperseded }) =>
            !isSuperseded &&
            response &&
            response.status < 400 &&
            places.every((at) => valueAt(request, at) !== undefined),
        )
        .map((exchange) => ({ exchange, far: distance(exchange.request, requestOf(recipe)) }))
        .filter(({ far }) => far <= MOST_DIFFERENCES)
        .sort((a, b) => a.far - b.far)[0]?.exchange;
    const isTheCall = (): boolean =>
      new URL(findCall()?.request.url ?? 'about:').pathname === new URL(requestOf(recipe).url).pathname;
    if (!isTheCall() || recipe.credentials?.perInput) await tab.waitLonger();
    // Where the first page is part of the HTML, the call is made only for the second.
    const found = isTheCall() ? undefined : survey(tab, await look(tab));
    if (found?.lists[0])
      await new Explorer(tab, { text: found.text, items: found.lists[0].items }, context.gate.log).findMove();
    const call = findCall();
    if (call) return grantFrom(call, places, context);
    throw new DowserError(
      "The recipe's page no longer makes the call that gives the credentials; scrape the page again.",
    );
  } finally {
    if (!context.keepsBrowser) await context.renderer.close();
  }
}

/** The least that gets a page: no credentials, then those that can be fetched, and only then a render. */
export async function leastCredentials(
  recipe: Recipe,
  { position, page }: PositionedPage,
  call: { exchange: Exchange; secrets: Secret[]; around: PageTraffic },
  context: Context,
): Promise<CredentialPlan | undefined> {
  const { exchange, secrets, around } = call;
  const hasCookies = exchange.request.headers.cookie !== undefined;
  if (!hasCookies && secrets.length === 0) return undefined;
  const works = async (plan: CredentialPlan): Promise<boolean> => {
    const grant = await orNothing(fetchGrant(context.gate, plan, context.secrets));
    const fetcher =
      grant && new PageFetcher(context.gate, new Credentials(context.gate, undefined, context.secrets, grant));
    const again = await fetcher?.fetch(recipe, position, { tentative: true });
    if (!again || isMiss(again) || again.records.length !== page.records.length) return false;
    // A cookie may set no more than the currency or the region, so without it every value must be the same.
    const gist = (one: PositionedPage['page']): string =>
      stringifyJson([one.records, (recipe.total && readReference(recipe.total, one.payload)) ?? null]);
    const dropsCookies = hasCookies && !plan.cookies;
    return dropsCookies ? gist(again) === gist(page) : shareNew(again.records, page.records) < 0.5;
  };
  const traced = tracedPlan(secrets, exchange, around, hasCookies);
  if (!traced.send && (await works({ from: [] }))) return undefined;
  if (traced.from?.length && (await works(traced))) return traced;
  return renderedPlan(secrets, hasCookies);
}
