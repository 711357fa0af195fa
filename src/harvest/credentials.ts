import { unescape as percentDecode } from 'node:querystring';
import type { Browsing } from '../browser/open-page.ts';
import { Payload } from '../extract/formats/payload.ts';
import { isBlank, readReference } from '../extract/formats/reference.ts';
import { DowserError } from '../model/errors.ts';
import { asText, type Json } from '../model/json.ts';
import type { Exchange } from '../model/observation.ts';
import { nameOf, succeeded } from '../model/observation.ts';
import { type Address, valueAt, withValues } from '../model/request-tree.ts';
import type { Secrets } from '../model/secrets.ts';
import { Cookies } from '../politeness/cookies.ts';
import type { Gate } from '../politeness/gate.ts';
import { send } from '../politeness/http-client.ts';
import { statusError } from '../politeness/status.ts';
import type { CredentialPlan } from '../recipe/schema.ts';

/** The secrets of one visit to a site. They are never saved. */
export interface Auth {
  cookies: Cookies;
  values: Map<Address, Json>;
}

/** The credentials that the browser sent with a call. Other paths of the site may need other cookies of the sign-in. */
export function authFrom(
  { request, cookieScopes }: Exchange,
  places: string[],
  { gate, secrets }: { gate: Gate; secrets: Secrets },
): Auth {
  const auth: Auth = { cookies: gate.newCookies(), values: new Map() };
  const { cookie } = request.headers;
  if (cookie) auth.cookies.adopt(request.url, cookie, cookieScopes);
  for (const pair of cookie?.split(/;\s*/) ?? []) secrets.add(pair.slice(pair.indexOf('=') + 1));
  for (const at of places) {
    const value = valueAt(request, at);
    if (value === undefined) continue;
    auth.values.set(at, value);
    secrets.add(asText(value));
  }
  return auth;
}

function valuesFor(places: CredentialPlan['send'], taken: Map<string, string>): Map<Address, Json> {
  const fill = (_: string, name: string): string => {
    const value = taken.get(name);
    if (value === undefined)
      throw new DowserError(`No request under "credentials.from" takes {${name}}; correct the recipe.`);
    return value;
  };
  return new Map(Object.entries(places ?? {}).map(([at, text]) => [at, text.replace(/\{(\w+)\}/g, fill)]));
}

/** Gets credentials by the requests that the plan lists. */
export async function fetchAuth(gate: Gate, plan: CredentialPlan, secrets: Secrets): Promise<Auth> {
  const cookies = gate.newCookies();
  const taken = new Map<string, string>();
  for (const source of plan.from ?? []) {
    const request = withValues(source.request, valuesFor(source.send, taken));
    const response = await send(gate, request, {
      cookies,
      secretBody: source.send !== undefined || secrets.isIn(request.body ?? ''),
      mostRetries: 3,
    });
    if (!succeeded(response)) throw statusError(request.method, response);
    for (const [name, reference] of Object.entries(source.take ?? {})) {
      const value = reference.startsWith('cookie:')
        ? percentDecode(cookies.valueFor(response.url, reference.slice('cookie:'.length)) ?? '')
        : readReference(reference, Payload.of(response));
      if (isBlank(value))
        throw new DowserError(`${nameOf(request)} no longer gives ${reference}; scrape the page again.`);
      secrets.add(asText(value));
      taken.set(name, asText(value));
    }
  }
  return { cookies, values: valuesFor(plan.send, taken) };
}

/** The cookies that the user's steps have left in the browser. */
export function authOfSteps(url: string, { stepCookies, secrets }: Pick<Browsing, 'stepCookies' | 'secrets'>): Auth {
  const cookies = new Cookies();
  cookies.restore(stepCookies, new URL(url).port);
  for (const { value } of stepCookies) secrets.add(value);
  return { cookies, values: new Map() };
}
