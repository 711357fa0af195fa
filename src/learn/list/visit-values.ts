// Finding the values of a call that belong to one visit, by comparing it with another.

import { unescape as percentDecode } from 'node:querystring';
import { hasSteps } from '../../browser/open-page.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { Context } from '../../harvest/context.ts';
import { fetchAuth } from '../../harvest/credentials.ts';
import { renderAuth } from '../../harvest/sources/rendered.ts';
import { orNothing } from '../../model/errors.ts';
import type { Json } from '../../model/json.ts';
import { asText } from '../../model/json.ts';
import type { Answered, Exchange } from '../../model/observation.ts';
import { callOf, wasAnswered } from '../../model/observation.ts';
import type { Address } from '../../model/request-tree.ts';
import { isWithin, labelOf, leavesOf } from '../../model/request-tree.ts';
import { piecesOf, Secrets } from '../../model/secrets.ts';
import { differingParts, formOf } from '../../model/urls.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import type { PageTraffic, Secret } from '../../network-sniffer/credentials/credential-plan.ts';
import {
  renderedPlan,
  STANDARD_HEADER,
  secretsIn,
  tracedPlan,
} from '../../network-sniffer/credentials/credential-plan.ts';
import { trace } from '../../network-sniffer/credentials/trace.ts';
import { clocksIn } from '../../network-sniffer/paging/clocks.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { Unworkable } from './unworkable.ts';

/** Only such a piece is worth a second render: the page's script may well compose a word or a small number. */
const MADE_UP = /^(?=.*\d).{6,}$/;

/** What a programmer would write: words that can be spoken, in any case style. */
const WRITTEN = /^(?!.*[^aeiouy\d]{5})(?:[A-Z]?[a-z]+(?:[A-Z][a-z]+)*(?:[A-Z]{2,4})?|[A-Z]+)$/;

/** What every visitor gets: the address, the user's steps, and the page's shared scripts. */
function commonTexts({ pageUrl, exchanges }: PageTraffic, { steps }: Context): string[] {
  const scripts = exchanges
    .filter(wasAnswered)
    .filter(
      ({ kind, response }) => kind === 'script' && !/no-store|private/.test(response.headers['cache-control'] ?? ''),
    );
  return [percentDecode(pageUrl), JSON.stringify(steps), ...scripts.map(({ response }) => Payload.of(response).text)];
}

/** The values of a call that nothing shows to be the same for every visitor. */
function suspectsIn(call: Answered, around: PageTraffic, context: Context, ofPage: string): Secret[] {
  const request = around.clean(call.request);
  const common = [...commonTexts(around, context), ofPage];
  const isCommon = (piece: string): boolean =>
    common.some((text) => new RegExp(`(?<![a-zA-Z\\d])${piece}(?![a-zA-Z\\d])`).test(text));
  const known = [...secretsIn(request, call, around, []), ...clocksIn(request, around.pageUrl)];
  const earlier = around.exchanges.slice(0, around.exchanges.indexOf(call)).filter(wasAnswered);
  return leavesOf(request).flatMap(({ at, value }) => {
    const text = asText(value);
    if (STANDARD_HEADER.test(at) || isPagingName(labelOf(at)) || known.some((one) => isWithin(at, one.at))) return [];
    const own = typeof value === 'boolean' || value === null || /\s/.test(text) ? [] : piecesOf(text);
    const unknown = own.filter((piece) => !isCommon(piece));
    const source = unknown.length > 0 ? trace(text, earlier) : undefined;
    // A socket cannot be asked again.
    const from = source?.exchange.kind === 'socket' ? undefined : source;
    // An id from a list is a filter, and a value from the page before is its cursor.
    if (from?.held === 'listed' || (from && callOf(from.exchange.request) === callOf(request))) return [];
    const canAskAgain = from !== undefined && !hasSteps(context);
    return canAskAgain || unknown.some((piece) => MADE_UP.test(piece)) ? [{ at, value, scheme: '', from }] : [];
  });
}

/** What a second visit has in these places: by asking again for the answers that gave them, or else by a render. */
async function secondVisit(
  suspects: Secret[],
  call: Answered,
  around: PageTraffic,
  context: Context,
): Promise<Map<Address, Json>> {
  // Those that turn out steady are no secrets, so the run's own are not told of them.
  const secrets = new Secrets();
  const plan = !hasSteps(context) ? tracedPlan(suspects, call, around, true) : {};
  const values = new Map(plan.send && (await orNothing(fetchAuth(context.gate, plan, secrets)))?.values);
  const left = suspects.filter(
    ({ at, value }) => !values.has(at) && piecesOf(asText(value)).some((piece) => MADE_UP.test(piece)),
  );
  if (left.length === 0) return values;
  // The first visit's page is still needed.
  const renderer = Object.assign(context.renderer.another(), { declinesConsent: context.renderer.declinesConsent });
  const recipe = { page: around.pageUrl, request: around.clean(call.request), credentials: renderedPlan(left, false) };
  const auth = await orNothing(renderAuth(recipe as Recipe, { ...context, secrets, renderer, keepsBrowser: false }));
  context.renderer.pagesRendered += renderer.pagesRendered;
  return new Map([...values, ...(auth?.values ?? [])]);
}

/**
 * Notes the values of a call that differ between two fresh visits, or that repeat the cookie of a sign-in.
 * Throws Unworkable if one cannot outlast the browser.
 */
export async function noteVisitValues(call: Answered, around: PageTraffic, context: Context): Promise<void> {
  const { secrets, gate } = context;
  // Two visits with one saved sign-in share its session.
  for (const { value } of gate.signedIn) if (/^\d{10,}$/.test(value)) secrets.addDifference(value, '');
  const { plainVisit } = context.session;
  const text = plainVisit ? Payload.of(plainVisit).text : '';
  // A page that the browser was given is no second visit, so only the plain words of its addresses count as everyone's.
  const isShared = around.exchanges.some(({ response }) => response === plainVisit);
  const addresses = isShared ? `${text.match(/(?<=["'`])[\w.:-]*\/[\w./?=&%:,-]+/g)}` : '';
  const ofPage = isShared ? [...new Set(piecesOf(addresses))].filter((piece) => WRITTEN.test(piece)).join(' ') : text;
  const suspects = suspectsIn(call, around, context, ofPage);
  if (suspects.length === 0) return;
  gate.log.debug(`Visiting again, to see whether ${suspects.map(({ at }) => at).join(', ')} belongs to one visit`);
  const others = await secondVisit(suspects, call, around, context);
  for (const { at, value } of suspects) secrets.addDifference(asText(value), asText(others.get(at) ?? value));
  const messages = around.exchanges.filter(wasAnswered).filter(({ kind }) => kind === 'socket');
  const isOfSocket = ({ value }: Secret): boolean =>
    secrets.isOfVisit(asText(value)) && messages.some(({ response }) => response.body.includes(asText(value)));
  if (suspects.some(isOfSocket)) throw new Unworkable("it holds a session that ends with the page's socket");
}

/** Notes a session in the address that a site sends its visitors on to. */
export function noteLanding(traffic: Exchange[], { session: { plainVisit }, secrets }: Context): void {
  const landing = traffic.find((exchange) => exchange.kind === 'document' && wasAnswered(exchange))?.request.url;
  // A site may also send a browser and a plain client to different pages.
  if (
    landing &&
    plainVisit &&
    formOf(landing) === formOf(plainVisit.url) &&
    differingParts(landing, plainVisit.url).length <= 2
  )
    secrets.addDifference(
      piecesOf(percentDecode(landing))
        .filter((piece) => MADE_UP.test(piece))
        .join(),
      percentDecode(plainVisit.url),
    );
}
