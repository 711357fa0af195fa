import { asText, isScalar, type Json } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { type Answered, type Exchange, getRequest, type HttpRequest, wasAnswered } from '../../model/observation.ts';
import {
  type Address,
  childOf,
  isWithin,
  keysOf,
  labelOf,
  leavesOf,
  valueAt,
  withValues,
} from '../../model/request-tree.ts';
import type { Secrets } from '../../model/secrets.ts';
import { holdsSecret, isSecretName, looksOpaque } from '../../model/words/secret-names.ts';
import type { CredentialPlan, CredentialSource } from '../../recipe/schema.ts';
import { type Provenance, trace } from './trace.ts';

/** A value of a request that a recipe must not hold. */
export interface Secret {
  at: Address;
  value: Json;
  /** What stands before the token, such as "Bearer ". */
  scheme: string;
  from?: Provenance;
}

export interface PageTraffic {
  pageUrl: string;
  exchanges: Exchange[];
  /** Makes a browser's request fit to be sent again. */
  clean(request: HttpRequest): HttpRequest;
  /** Knows the values that were seen to differ between two visits. */
  secrets?: Pick<Secrets, 'isOfVisit'>;
}

export const STANDARD_HEADER =
  /^header\.(?:accept|accept-language|content-type|origin|referer|range|prefer|x-requested-with)(?:\.|$)/;
const MAX_CHAIN = 3;

/** The place that is taken as one value: a whole header, or the outermost part with a credential's name. */
function unitOf(request: HttpRequest, at: Address): Address {
  const keys = keysOf(at);
  const prefixes = keys.map((_, index) => keys.slice(0, index + 1).reduce(childOf, ''));
  if (keys[0] === 'header') return prefixes[1] as Address;
  return prefixes.find((prefix) => isSecretName(labelOf(prefix)) && isScalar(valueAt(request, prefix))) ?? at;
}

/** The values that the user typed into the page's URL as filters. */
function typedValues(pageUrl: string): Set<string> {
  return new Set(
    leavesOf(getRequest(pageUrl))
      .filter(({ at, value }) => !(isSecretName(labelOf(at)) && holdsSecret(labelOf(at), asText(value))))
      .map(({ value }) => asText(value)),
  );
}

function isCredential(at: Address, token: string, from: Provenance | undefined): boolean {
  // A header's name is the programmer's word for it; a parameter's may be the subject's, as with a `session` of 2021.
  const name = labelOf(at).replace(/~\d+$/, '');
  if (isSecretName(name) && (at.startsWith('header') || holdsSecret(name, token))) return true;
  // An id from a list is a filter, and a constant of the site's code is public; both are safe to replay.
  if (
    from?.held === 'listed' ||
    (from?.exchange.kind === 'script' && !isSecretName(from.name) && !at.startsWith('header'))
  )
    return false;
  if (from && ((isSecretName(from.name) && holdsSecret(from.name, token)) || /build/i.test(from.name))) return true;
  if (/hash|query ?id|doc id/.test(wordsOf(labelOf(at)))) return false;
  if (looksOpaque(token)) return from !== undefined || !at.startsWith('path');
  return (
    from?.held === 'named' &&
    token.length >= 8 &&
    (at.startsWith('header') || (/\d/.test(token) && /[a-z]/i.test(token) && !/^\d{4}-\d\d/.test(token)))
  );
}

/** The credentials in a request, each traced to where the page got it. `except` are places that paging sets. */
export function secretsIn(request: HttpRequest, sent: Exchange, around: PageTraffic, except: Address[]): Secret[] {
  const earlier = around.exchanges.slice(0, Math.max(0, around.exchanges.indexOf(sent))).filter(wasAnswered);
  const typed = typedValues(around.pageUrl);
  const units = new Set(leavesOf(request).map(({ at }) => unitOf(request, at)));
  return [...units].flatMap((at) => {
    const value = valueAt(request, at) ?? null;
    const isOurs = except.some((place) => isWithin(at, place) || isWithin(place, at));
    if (isOurs || STANDARD_HEADER.test(at) || value === null || typeof value === 'boolean') return [];
    const [, scheme = '', token = ''] = /^([A-Za-z-]+ (?=\S+$))?(.*)$/s.exec(asText(value)) ?? [];
    if (token.length < 4 || typed.has(asText(value))) return [];
    const from = token.length <= 4096 && !/\s/.test(token) ? trace(token, earlier) : undefined;
    return around.secrets?.isOfVisit(token) || isCredential(at, token, from) ? [{ at, value, scheme, from }] : [];
  });
}

export function withoutSecrets(request: HttpRequest, secrets: Secret[]): HttpRequest {
  // A path cannot lose a segment, and in a body the empty value keeps the place and its type.
  const blank = ({ at, value }: Secret): Json | undefined =>
    at.startsWith('header') ? undefined : at.startsWith('path') ? '_' : typeof value === 'string' ? '' : 0;
  return withValues(
    request,
    secrets.map((secret) => [secret.at, blank(secret)]),
  );
}

class PlanBuilder {
  readonly sources = new Map<Answered, CredentialSource>();
  readonly #around: PageTraffic;
  readonly #names = new Map<string, string>();

  constructor(around: PageTraffic) {
    this.#around = around;
  }

  /** What to send at each place. A secret that cannot be traced is left out; the proof shows whether it is missed. */
  placesFor(secrets: Secret[], depth: number): Record<Address, string> | undefined {
    const entries = secrets.flatMap(({ at, scheme, value, from }) => {
      if (!from || depth >= MAX_CHAIN) return [];
      const token = asText(value).slice(scheme.length);
      const name = this.#names.get(token) ?? this.#nameFor(at);
      this.#names.set(token, name);
      const source = this.add(from.exchange, depth + 1);
      source.take = { ...source.take, [name]: from.reference };
      return [[at, `${scheme}{${name}}`]];
    });
    return entries.length ? Object.fromEntries(entries) : undefined;
  }

  add(exchange: Answered, depth: number): CredentialSource {
    const known = this.sources.get(exchange);
    if (known) return known;
    const isPage = exchange.kind !== 'data' && exchange.request.method === 'GET';
    // A site that keeps its session in the address sends the next visitor to another.
    const url = this.#around.secrets?.isOfVisit(exchange.request.url) ? this.#around.pageUrl : exchange.request.url;
    const request = isPage ? getRequest(url) : this.#around.clean(exchange.request);
    const secrets = isPage ? [] : secretsIn(request, exchange, this.#around, []);
    const source = { request: withoutSecrets(request, secrets), send: this.placesFor(secrets, depth) };
    this.sources.set(exchange, source);
    return source;
  }

  #nameFor(at: Address): string {
    const base = labelOf(at).replace(/^x-/, '').replace(/\W+/g, '_');
    return [...this.#names.values()].includes(base) ? `${base}_${this.#names.size + 1}` : base;
  }
}

/** The requests that would get a call its secrets, and with `cookies` its cookies, with no browser. */
export function tracedPlan(secrets: Secret[], sent: Exchange, around: PageTraffic, cookies: boolean): CredentialPlan {
  const builder = new PlanBuilder(around);
  const send = builder.placesFor(secrets, 0);
  const names = cookies ? (sent.request.headers.cookie?.split(/;\s*/).map((pair) => pair.split('=')[0]) ?? []) : [];
  const earlier = around.exchanges.slice(0, around.exchanges.indexOf(sent));
  for (const name of names) {
    const setter = earlier.find(({ response }) => `\n${response?.headers['set-cookie']}`.includes(`\n${name}=`));
    // A POST is repeated only if it was seen to deliver something that the call plainly needs.
    const isSafe =
      setter && (setter.request.method === 'GET' || /sess|auth|token|guest|init|anon/i.test(setter.request.url + name));
    if (isSafe) builder.add(setter as Answered, 1);
  }
  const inOrder = [...builder.sources].sort(([a], [b]) => around.exchanges.indexOf(a) - around.exchanges.indexOf(b));
  return { ...(cookies && { cookies }), send, from: inOrder.map(([, source]) => source) };
}

/** The plan that has the page rendered for the secrets. */
export function renderedPlan(secrets: Secret[], cookies: boolean): CredentialPlan {
  const send = secrets.map(({ at }) => [at, 'as the page sends it']);
  return { ...(cookies && { cookies }), ...(send.length > 0 && { send: Object.fromEntries(send) }) };
}

/** A further call of a page as a recipe may hold it: with no secret in its headers, nor in the places of the main call's. */
export function scrub(sent: HttpRequest, around: PageTraffic, places: Address[]): HttpRequest {
  const request = around.clean(sent);
  const exchange = around.exchanges.find((one) => one.request === sent);
  const secrets = exchange ? secretsIn(request, exchange, around, []) : [];
  return withoutSecrets(
    request,
    secrets.filter(({ at }) => at.startsWith('header') || places.includes(at)),
  );
}
