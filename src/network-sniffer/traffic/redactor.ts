import { unescape as percentDecode } from 'node:querystring';
import type { Dom } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import {
  asText,
  entriesOf,
  isObject,
  isScalar,
  type Json,
  objectFrom,
  stringifyJson,
  structureIn,
} from '../../model/json.ts';
import { escapedForRegExp, unusedName, wordsOf } from '../../model/names.ts';
import type { Exchange, HttpRequest, HttpResponse } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import { type Address, labelOf, leavesOf, withValues } from '../../model/request-tree.ts';
import type { Secrets } from '../../model/secrets.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { holdsSecret, isSecretName, looksOpaque, PLAINLY_SECRET } from '../../model/words/secret-names.ts';
import { type Secret, secretsIn } from '../credentials/credential-plan.ts';
import { replayable } from './replayable.ts';

const NAMED_IN_TEXT = /([A-Za-z_][\w.-]{1,40})\\?["']?\s*[:=]\s*\\?["'`](?:Bearer )?([\w+/=.~:%|-]{8,4096})\\?["'`]/g;
const NAMED_IN_URL = /[?&;#]([\w.[\]-]{1,40})=([^&#\s"'<>\\]{1,4096})/g;
const JWT = /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g;
// A shorter value, or a plain word, would be found all over the data.
const isDistinctive = (value: string): boolean =>
  value.length >= 8 || (value.length >= 6 && /\d/.test(value) && /\D/.test(value));
const isMadeUp = (value: string): boolean =>
  value.length >= 6 && (looksOpaque(value) || (/\d/.test(value) && /[a-z]/i.test(value)));

/** The ways in which a value stands in an address, a form, JSON and markup. */
export function spellingsOf(value: string): string[] {
  if (/^[\w.-]*$/.test(value)) return [value];
  return [value, percentDecode(value)].flatMap((plain) => {
    const inJson = JSON.stringify(plain).slice(1, -1);
    const inForm = new URLSearchParams({ a: plain }).toString().slice(2);
    const inMarkup = [plain.replaceAll('&', '&amp;'), plain.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`)];
    return [plain, inForm, inForm.replaceAll('+', '%20'), inJson, inJson.replaceAll('/', '\\/'), ...inMarkup];
  });
}

/** Finds the secrets in some traffic, and puts a named placeholder wherever one stands. */
export class Redactor {
  /** The credentials of each call, each traced to where the page got it. */
  readonly credentials = new Map<Exchange, Secret[]>();
  /** The secrets that are replaced wherever they stand. */
  readonly values = new Set<string>();
  readonly #names = new Map<string, string>();
  /** Every spelling of the secrets that are replaced wherever they stand, with its placeholder. */
  readonly #spellings = new Map<string, string>();
  readonly #pattern: RegExp;
  readonly #secrets: Secrets;

  constructor(exchanges: Exchange[], pageUrl: string, secrets: Secrets) {
    this.#secrets = secrets;
    for (const [value, name] of secrets.given)
      this.#note(value.replace(/^[A-Za-z-]+ (?=\S+$)/, ''), name.replace(/^DOWSER_/, ''), value.length >= 4);
    this.#findInText(pageUrl);
    for (const exchange of exchanges) this.#findInRequest(exchange, exchanges, pageUrl);
    for (const { response } of exchanges) if (response) this.#findInResponse(response);
    const spellings = [...this.#spellings.keys()].sort((a, b) => b.length - a.length);
    this.#pattern = new RegExp(spellings.map(escapedForRegExp).join('|') || '(?!)', 'g');
  }

  get placeholders(): string[] {
    return [...this.#names.values()];
  }

  /** The secrets that a page shows. */
  shownIn({ nodes }: Dom): string[] {
    const text = nodes.map(({ nodeValue, attribs }) => nodeValue ?? attribs.value ?? '').join('\n');
    return [...new Set(text.match(this.#pattern))];
  }

  text(text: string): string {
    return text.replace(this.#pattern, (found) => this.#spellings.get(found) as string);
  }

  json<T extends Json>(value: T, name = ''): T {
    if (Array.isArray(value)) return value.map((member) => this.json(member, name)) as T;
    if (isObject(value))
      return objectFrom(entriesOf(value).map(([key, member]) => [this.text(key), this.json(member, key)])) as T;
    const own = isSecretName(name) ? this.#names.get(asText(value)) : undefined;
    // A number stays a number, so that the data keeps its schema.
    if (typeof value !== 'string') return (own || this.#spellings.has(asText(value)) ? 0 : value) as T;
    return (own ?? this.text(value)) as T;
  }

  request(request: HttpRequest): HttpRequest {
    const { cookie: _, ...headers } = request.headers;
    // Through the tree first, since a secret may stand within base64 or be too short to search for.
    const edits = leavesOf({ ...request, headers }).flatMap(({ at, value }): [Address, Json][] => {
      const text = asText(value);
      const own = at.startsWith('header') || isSecretName(labelOf(at)) ? this.#names.get(text) : undefined;
      return (own ?? this.text(text)) === text ? [] : [[at, own ?? this.text(text)]];
    });
    const whole = { ...request, url: this.text(request.url), headers: this.#headers(request.headers) };
    const { url, body } = withValues(
      request,
      edits.filter(([at]) => !at.startsWith('header')),
    );
    return { ...whole, url: this.text(url), ...(body !== undefined && { body: this.text(body) }) };
  }

  /** A body that is not text is left out, since a secret in it could not be seen. */
  response(response: HttpResponse): HttpResponse {
    const { text } = Payload.of(response);
    const data = structureIn(text);
    const [before, after] = data ? [data, this.json(data)].map(stringifyJson) : [];
    const body = text.includes('\0') ? '' : this.text(after === before ? text : (after as string));
    const type = `${response.headers['content-type']?.split(';')[0] ?? 'text/plain'}; charset=utf-8`;
    const headers = { ...this.#headers(response.headers), ...(body && { 'content-type': type }) };
    return { url: this.text(response.url), status: response.status, headers, body: Buffer.from(body) };
  }

  exchange({ request, response, refusal, failure, ...rest }: Exchange): Exchange {
    return {
      ...rest,
      request: this.request(request),
      response: response && this.response(response),
      refusal: refusal && this.text(refusal),
      failure: failure && this.text(failure),
    };
  }

  #headers(headers: Record<string, string>): Record<string, string> {
    const cookie = (_: string, name: string, value: string): string => `${name}=${this.#names.get(value) ?? value}`;
    const edit = (name: string, value: string): string => {
      if (name === 'cookie') return value.replace(/([^=;]*)=([^;]*)/g, cookie);
      if (name === 'set-cookie') return value.replace(/^([^=;\n]*)=([^;\n]*)/gm, cookie);
      const [, scheme = '', token = ''] = /^([A-Za-z-]+ (?=\S+$))?(.*)$/s.exec(value) ?? [];
      const own = isSecretName(name) ? this.#names.get(token) : undefined;
      return own ? scheme + own : value;
    };
    return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, this.text(edit(name, value))]));
  }

  #note(value: string, name: string, isEverywhere = isDistinctive(value)): void {
    if (!value || /^SECRET_[A-Z\d_]+$/.test(value)) {
      if (value) this.#names.set(value, value);
      return;
    }
    const base = `SECRET_${
      wordsOf(name)
        .replace(/^x /, '')
        .replace(/[^a-z\d]+/g, '_')
        .toUpperCase() || 'VALUE'
    }`;
    const placeholder = this.#names.get(value) ?? unusedName(base, new Set(this.#names.values()));
    this.#names.set(value, placeholder);
    if (!isEverywhere) return;
    this.values.add(value);
    for (const spelling of spellingsOf(value)) this.#spellings.set(spelling, placeholder);
  }

  #noteCookie(pair: string): void {
    const [, name = '', value = ''] = /^\s*([^=;]*)=([^;]*)/.exec(pair) ?? [];
    this.#note(value, `cookie ${name}`, isMadeUp(value) || (isSecretName(name) && isDistinctive(value)));
  }

  #findInHeaders(headers: Record<string, string>): void {
    for (const [name, value] of Object.entries(headers)) {
      if (/^(?:set-)?cookie$/.test(name))
        for (const pair of value.split(name === 'cookie' ? ';' : '\n')) this.#noteCookie(pair);
      else if ((isSecretName(name) || holdsSecret(name, value)) && !/^(?:access-control|sec-)/.test(name))
        this.#note(value.replace(/^[A-Za-z-]+ (?=\S+$)/, ''), name);
      else this.#findInText(value);
    }
  }

  #findInRequest(exchange: Exchange, exchanges: Exchange[], pageUrl: string): void {
    const request = replayable(exchange.request, pageUrl, []);
    const leaves = leavesOf(request).filter(({ at }) => !at.startsWith('header'));
    if (exchange.kind === 'data' || exchange.kind === 'socket') {
      const paging = leavesOf(request).flatMap(({ at }) => (isPagingName(labelOf(at)) ? at : []));
      const secrets = secretsIn(
        request,
        exchange,
        { pageUrl, exchanges, clean: (one) => one, secrets: this.#secrets },
        paging,
      );
      this.credentials.set(exchange, secrets);
      for (const { at, value, scheme, from } of secrets)
        this.#note(asText(value).slice(scheme.length), at.startsWith('path') ? (from?.name ?? 'path') : labelOf(at));
    }
    this.#findInHeaders(exchange.request.headers);
    for (const { at, value } of leaves) {
      const isSet = value !== null && typeof value !== 'boolean';
      if (isSet && holdsSecret(labelOf(at), asText(value))) this.#note(asText(value), labelOf(at));
    }
    this.#findInText(`${request.url} ${request.body ?? ''}`);
  }

  #findInResponse(response: HttpResponse): void {
    const payload = Payload.of(response);
    this.#findInHeaders(response.headers);
    if (payload.data !== undefined) {
      this.#findInData(payload.data, '', 0);
      return;
    }
    this.#findInText(payload.text);
    for (const [, name = '', value = ''] of payload.text.matchAll(NAMED_IN_TEXT))
      if (isSecretName(name) && (isMadeUp(value) || /^(?:csrf|xsrf)|nonce/i.test(name))) this.#note(value, name);
    for (const { nodeName, attribs } of payload.isHtml ? payload.dom.nodes : []) {
      const [name = '', value = ''] = [attribs.name ?? attribs.id, attribs.content ?? attribs.value];
      if (/^(?:meta|input)$/.test(nodeName) && isSecretName(name) && value.length >= 6) this.#note(value, name);
    }
  }

  /** In a list, `token` may be a word or a coin; there the name or the look must leave no doubt. */
  #findInData(value: Json, name: string, lists: number): void {
    if (!isScalar(value) || structureIn(value)) {
      for (const [key, member] of membersOf(value))
        this.#findInData(member, typeof key === 'string' ? key : name, lists + Number(typeof key === 'number'));
      return;
    }
    if (typeof value !== 'string') return;
    const isAboutOne = !/\b(?:type|url|uri|expires?|name|label|hint)\b/.test(wordsOf(name));
    const isSecret =
      isSecretName(name) && isAboutOne && (PLAINLY_SECRET.test(wordsOf(name)) || (lists === 0 && value.length >= 6));
    if (isSecret) this.#note(value.replace(/^Bearer /, ''), name, isMadeUp(value));
    else if (value.length > 12) this.#findInText(value);
  }

  #findInText(text: string): void {
    for (const [token] of text.matchAll(JWT)) this.#note(token, 'jwt');
    for (const [, name = '', value = ''] of text.matchAll(NAMED_IN_URL))
      if (holdsSecret(name, percentDecode(value)) && !/[$({]/.test(value))
        this.#note(percentDecode(value), name, isMadeUp(value) || value.length >= 12);
  }
}
