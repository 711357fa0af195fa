// What an address gives: data, or a page. Some give each client what it asks for.

import { hasSteps } from '../browser/open-page.ts';
import { isSignInForm, Payload } from '../extract/formats/payload.ts';
import { textOfPage } from '../extract/page-text.ts';
import { Client } from '../harvest/client.ts';
import type { Context } from '../harvest/context.ts';
import { orNothing } from '../model/errors.ts';
import { flatEntries } from '../model/json.ts';
import { LARGEST_HANDED } from '../model/limits.ts';
import { askingForHtml, getRequest, type HttpResponse, succeeded } from '../model/observation.ts';
import type { Choice } from '../network-sniffer/ranking/choice.ts';
import { collectionsOf } from '../network-sniffer/ranking/collections.ts';
import { Region } from '../network-sniffer/ranking/match.ts';
import { rankData } from '../network-sniffer/ranking/ranking.ts';
import { statusError } from '../politeness/status.ts';

/** An index of calls has a name, an address and a note for each. */
const MOST_INDEX_FIELDS = 3;

/** The app that an address gives to browsers, where it gives other clients only an index of its calls. */
async function appBehind(url: string, response: HttpResponse, client: Client): Promise<HttpResponse | undefined> {
  const request = getRequest(url);
  const mayVary = /\baccept\s*(?:,|$)/i.test(response.headers.vary ?? '') || new URL(url).pathname === '/';
  if (!mayVary || Payload.of(response).data === undefined) return undefined;
  const [main] = rankData(collectionsOf({ request, response, kind: 'data', action: 0, background: false }), []);
  const records = main?.records ?? [];
  const isIndex = (record: (typeof records)[0]): boolean =>
    flatEntries(record).length <= MOST_INDEX_FIELDS &&
    flatEntries(record).some(([, value]) => /^(?:https?:)?\//.test(`${value}`));
  if (main && !main.isSingle && !(records.length > 0 && records.every(isIndex))) return undefined;
  const { response: page } = (await orNothing(client.send(askingForHtml(request), { mostRetries: 0 }))) ?? {};
  if (!page || !succeeded(page) || !Payload.of(page).isHtml) return undefined;
  // A page that shows the same values is only the data, made readable.
  return new Region(textOfPage(Payload.of(page).dom).pieces).match(records).explained.size > 1 ? undefined : page;
}

export async function firstAnswer(url: string, context: Context, { namesData }: Choice): Promise<Payload> {
  const client = new Client(context);
  let { response } = await client.send(getRequest(url));
  // Asked for HTML at once, some APIs would answer with a page about themselves.
  if (response.status === 404 || response.status === 406)
    ({ response } = await client.send(askingForHtml(getRequest(url))));
  else if (succeeded(response) && !namesData) response = (await appBehind(url, response, client)) ?? response;
  if (succeeded(response) || (hasSteps(context) && isSignInForm(response))) return Payload.of(response);
  throw statusError('GET', response);
}

/** Whether the browser would get this very answer. After a redirect, two visits are needed to see a session in the address. */
function suitsBrowser({ status, redirects = [], headers, body }: HttpResponse): boolean {
  const varies = /\*|\b(?:accept|accept-language|user-agent|sec-[\w-]+)\s*(?:,|$)/i.test(headers.vary ?? '');
  return status === 200 && redirects.length === 0 && !varies && body.length <= LARGEST_HANDED;
}

/** Spares the site a second request for the page, where the browser may be given this answer. */
export function handToBrowser(sent: HttpResponse, { renderer }: Context): void {
  renderer.inHand = suitsBrowser(sent) ? sent : undefined;
}
