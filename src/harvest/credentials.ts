import { unescape as percentDecode } from 'node:querystring';
import { Payload } from '../extract/formats/payload.ts';
import { isBlank, readReference } from '../extract/formats/reference.ts';
import { DowserError, messageOf } from '../model/errors.ts';
import { asText, type Json } from '../model/json.ts';
import { type HttpRequest, nameOf, succeeded } from '../model/observation.ts';
import { type Address, withValues } from '../model/request-tree.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Cookies } from '../politeness/cookies.ts';
import type { Gate } from '../politeness/gate.ts';
import { send } from '../politeness/http-client.ts';
import { statusError } from '../politeness/status.ts';
import type { CredentialPlan } from '../recipe/schema.ts';

/** The secrets of one visit to a site. They are never saved. */
export interface Grant {
  cookies: Cookies;
  values: Map<Address, Json>;
}

export function emptyGrant(gate: Gate): Grant {
  return { cookies: gate.newCookies(), values: new Map() };
}

function filled(places: CredentialPlan['send'], taken: Map<string, string>): Map<Address, Json> {
  const fill = (_: string, name: string): string => {
    const value = taken.get(name);
    if (value === undefined)
      throw new DowserError(`No request under "credentials.from" takes {${name}}; correct the recipe.`);
    return value;
  };
  return new Map(Object.entries(places ?? {}).map(([at, text]) => [at, text.replace(/\{(\w+)\}/g, fill)]));
}

/** Gets credentials by the requests that the plan lists. */
export async function fetchGrant(gate: Gate, plan: CredentialPlan, secrets: Secrets): Promise<Grant> {
  const cookies = gate.newCookies();
  const taken = new Map<string, string>();
  for (const source of plan.from ?? []) {
    const request = withValues(source.request, filled(source.send, taken));
    const response = await send(gate, request, {
      cookies,
      secretBody: source.send !== undefined || secrets.isIn(request.body ?? ''),
      mostRetries: 3,
    });
    if (!succeeded(response)) throw statusError(request.method, response);
    for (const [name, reference] of Object.entries(source.take ?? {})) {
      const cookie =
        reference.startsWith('cookie:') && percentDecode(cookies.valueFor(response.url, reference.slice(7)) ?? '');
      const value = cookie === false ? readReference(reference, Payload.of(response)) : cookie;
      if (isBlank(value))
        throw new DowserError(`${nameOf(request)} no longer gives ${reference}; scrape the page again.`);
      secrets.add(asText(value));
      taken.set(name, asText(value));
    }
  }
  return { cookies, values: filled(plan.send, taken) };
}

/** The credentials in use, and the ways to get new ones: over HTTP where they were traced, else by a render. */
export class Credentials {
  grant: Grant | undefined;
  /** Renders the page and takes the credentials from its call. */
  render: (() => Promise<Grant>) | undefined;
  readonly #gate: Gate;
  readonly #plan: CredentialPlan | undefined;
  readonly secrets: Secrets;
  /** The ways that have been tried since credentials last worked. */
  readonly #tried = new Set<'http' | 'render'>();
  #renewing: Promise<boolean> | undefined;

  constructor(gate: Gate, plan: CredentialPlan | undefined, secrets: Secrets, grant?: Grant) {
    this.#gate = gate;
    this.#plan = plan;
    this.secrets = secrets;
    this.grant = grant ?? (plan ? undefined : emptyGrant(gate));
  }

  async current(): Promise<Grant> {
    if (!this.grant) await this.renew(undefined);
    if (!this.grant)
      throw new DowserError('The credentials that the call needs could not be had; scrape the page again.');
    return this.grant;
  }

  noteAccepted(): void {
    this.#tried.clear();
  }

  /** Replaces credentials that were turned down. Gives false if there is no way left to try. */
  async renew(stale: Grant | undefined): Promise<boolean> {
    if (this.grant !== stale) return true;
    this.#renewing ??= this.#obtain().finally(() => {
      this.#renewing = undefined;
    });
    return this.#renewing;
  }

  async #obtain(): Promise<boolean> {
    const plan = this.#plan;
    if (!plan) return false;
    const ways = { http: plan.from && (() => fetchGrant(this.#gate, plan, this.secrets)), render: this.render };
    let fault: unknown;
    for (const name of ['http', 'render'] as const) {
      const way = ways[name];
      if (!way || this.#tried.has(name)) continue;
      this.#tried.add(name);
      this.#gate.log.info(`Getting what the call needs ${name === 'http' ? 'over HTTP' : 'by rendering the page'}`);
      try {
        this.grant = await way();
        return true;
      } catch (error) {
        if (!(error instanceof DowserError)) throw error;
        this.#gate.log.debug(messageOf(error));
        fault ??= error;
      }
    }
    if (fault && !this.grant) throw fault;
    return false;
  }
}

/** Puts credentials into a request, unless it is bound for another origin than theirs. */
export function withGrant(request: HttpRequest, grant: Grant, origin: string, except: Address[]): HttpRequest {
  if (new URL(request.url).origin !== origin) return request;
  return withValues(
    request,
    [...grant.values].filter(([at]) => !except.includes(at)),
  );
}
