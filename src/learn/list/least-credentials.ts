import { readReference } from '../../extract/formats/reference.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import { fetchGrant } from '../../harvest/credentials.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { orNothing } from '../../model/errors.ts';
import { shareNew } from '../../model/identity.ts';
import { stringifyJson } from '../../model/json.ts';
import type { Exchange } from '../../model/observation.ts';
import {
  type PageTraffic,
  renderedPlan,
  type Secret,
  tracedPlan,
} from '../../network-sniffer/credentials/credential-plan.ts';
import type { CredentialPlan, Recipe } from '../../recipe/schema.ts';
import type { PositionedPage } from './prove.ts';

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
    const fetcher = grant && new PageFetcher(new Client(context, undefined, grant));
    const again = await fetcher?.tryPage(recipe, position);
    if (!again || again.records.length !== page.records.length) return false;
    // A cookie may set no more than the currency or the region, so without it every value must be the same.
    const gist = (one: PositionedPage['page']): string =>
      stringifyJson([one.records, (recipe.total && readReference(recipe.total, one.payload)) ?? null]);
    const dropsCookies = hasCookies && !plan.cookies;
    return dropsCookies ? gist(again) === gist(page) : shareNew(again.rows, page.rows) < 0.5;
  };
  const traced = tracedPlan(secrets, exchange, around, hasCookies);
  if (!traced.send && (await works({ from: [] }))) return undefined;
  if (traced.from?.length && (await works(traced))) return traced;
  return renderedPlan(secrets, hasCookies);
}
