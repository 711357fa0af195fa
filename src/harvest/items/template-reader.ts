import { canonicalOf, linksIn, runsScripts, saysNofollow } from '../../extract/controls/links.ts';
import { linkFor } from '../../extract/controls/record-links.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { factsOf, hintOfMore } from '../../extract/formats/envelope.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { isHollow, noticeOf } from '../../extract/items/item-page.ts';
import { kindOf } from '../../extract/items/page-kind.ts';
import { textOfPage } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { DowserError, isFault } from '../../model/errors.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { type HttpRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import { fieldAt, parsePath, selectAll } from '../../model/path.ts';
import { filled } from '../../model/patterns.ts';
import type { Address } from '../../model/request-tree.ts';
import { withValue } from '../../model/request-tree.ts';
import type { Row } from '../../model/row.ts';
import { differingParts, formOf, partsOf } from '../../model/urls.ts';
import { VITAL_NAME } from '../../model/words/field-names.ts';
import { statusError } from '../../politeness/status.ts';
import { bind } from '../../recipe/inputs.ts';
import type { Template } from '../../recipe/schema.ts';
import { Client, isExpiryStatus, itemError, PAGE_RETRIES } from '../client.ts';
import type { Context } from '../context.ts';
import type { Auth } from '../credentials.ts';
import { requestAt } from '../position.ts';
import { withParts } from '../sources/item-source.ts';

/** What one page gave. */
export interface ItemReading {
  rows: Row[];
  links: string[];
  /** What two addresses of the same page have in common: its canonical address, or the call that fills it. */
  identity: string;
  /** For rows in data: what their answer says of further ones. Null if nothing. */
  more?: string | null;
  /** The page in which the links stand, if it was fetched. */
  dom?: Dom;
}

/** Data that has fewer of a template's fields is of another kind. */
const LEAST_FIELDS = 0.6;

/** A call that names its page as the referrer names the page that is being read. */
function fromPage(request: HttpRequest, url: string): HttpRequest {
  const { origin, pathname } = new URL(url);
  return (request.headers.referer ?? '').length > origin.length + 1
    ? withValue(request, 'header.referer', origin + pathname)
    : request;
}

type Get = (request: HttpRequest) => Promise<Payload>;

/** Makes one of a template's calls. A further call takes only the credentials that it has a place for. */
function ask(client: Client, request: HttpRequest, { request: main, page, looksUp }: Template): Promise<Payload> {
  const isMain = request.url.split('?')[0] === main?.url.split('?')[0];
  const takes = (at: Address): boolean =>
    isMain ||
    at.startsWith('header') ||
    (!looksUp && !at.startsWith('path') && JSON.stringify(request).includes(at.split('.').at(-1) as string));
  // A render may bring the credentials that were turned down, so that is no refusal yet.
  const errorOf: typeof itemError = (method, response) =>
    isExpiryStatus(response.status)
      ? new DowserError(statusError(method, response).message)
      : itemError(method, response);
  return client.get(
    request,
    { origin: new URL(main?.url ?? page).origin, takes, mostRetries: PAGE_RETRIES, isCached: true },
    errorOf,
  );
}

async function linksOf(
  { menu = [], links: rules = [] }: Template,
  url: string,
  own: Payload,
  page: Payload | undefined,
  get: Get,
): Promise<string[]> {
  const links = [...menu, ...(page ? linksIn(page.dom) : [])];
  for (const rule of rules) {
    const { json } = rule.request ? await get(rule.request) : own;
    links.push(...selectAll(json, parsePath(rule.path)).flatMap((value) => linkFor(rule.url, url, value) ?? []));
  }
  return links;
}

/** Reads pages of one kind with no browser. */
export class TemplateReader {
  readonly template: Template;
  /** The credentials that last worked. */
  auth: Auth | undefined;
  /** How many pages it has read in this run. */
  fitted = 0;
  /** One of them had every field that the template's examples both had. */
  hasBeenWhole = false;
  /** No browser is installed, so a field that a page's HTML lacks is taken to be absent. */
  trustsHtml = false;
  readonly #context: Context;
  readonly #reader: RecordReader;
  readonly #form: string;

  constructor(template: Template, context: Context) {
    this.template = template;
    this.#context = context;
    this.#reader = new RecordReader(template.records);
    this.#form = formOf(template.page);
  }

  covers(url: string): boolean {
    return (
      formOf(url) === this.#form &&
      differingParts(this.template.page, url).every((at) => this.template.varies.includes(at))
    );
  }

  /** The template with a page's values put in; undefined if the page lacks one. `record` gives those of its further calls. */
  boundTo(url: string, record?: JsonObject): Template | undefined {
    const parts = partsOf(url);
    const current = (name: string): string | undefined => {
      const value = name.startsWith('$.') ? record && fieldAt(record, name.slice(2)) : parts.get(name);
      return value === undefined || value === null ? undefined : asText(value);
    };
    const patterns = Object.entries(this.template.bind ?? {}).filter(
      ([, pattern]) => record || !pattern.includes('{$.'),
    );
    return bind(this.template, patterns, current);
  }

  /** Undefined if the page does not fit. Throws a fault of the kind `gone` if its call says that there is no such thing. */
  async read(url: string, getPage: () => Promise<HttpResponse>): Promise<ItemReading | undefined> {
    const { source, readsPage, looksUp } = this.template;
    const bound = this.boundTo(url);
    if (!bound) return undefined;
    await this.#context.gate.admit(new URL(url));
    const page = source !== 'api' || readsPage ? Payload.of(await getPage()) : undefined;
    const client = new Client(this.#context, bound.credentials, looksUp ? undefined : this.auth);
    try {
      const reading = await this.#readWith((request) => ask(client, fromPage(request, url), bound), bound, url, page);
      if (reading) this.auth = client.auth;
      return reading;
    } catch (error) {
      // A failure that may pass is tried again later. Any other is for the browser to judge.
      if (isFault(error, 'other', 'unresolved')) return undefined;
      throw error;
    }
  }

  async #readWith(get: Get, bound: Template, url: string, page: Payload | undefined): Promise<ItemReading | undefined> {
    const request = bound.request && requestAt({ ...bound, version: 1 }, { page: 0, values: {} }, Date.now());
    const payload = request ? await get(request) : (page as Payload);
    const [first, ...others] = this.#reader.read(payload)?.rows ?? [];
    // A second block of JSON-LD may be a suggestion's, and only the page can tell which is its own.
    if (!first || (others.length > 0 && /\['ld:\w+'\]$/.test(bound.records.path ?? ''))) return undefined;
    const whole = this.#fits(first.record, url, payload) ? this.boundTo(url, first.record) : undefined;
    if (!whole) return undefined;
    // That a further call finds nothing does not make the page gone.
    const getPart: Get = (one) =>
      get(one).catch((error: unknown) =>
        Promise.reject(isFault(error, 'gone') ? new DowserError(error.message) : error),
      );
    const row = await withParts(first, whole.also, payload, getPart);
    const links =
      page && saysNofollow(page.dom, page.response) ? [] : await linksOf(whole, url, payload, page, getPart);
    this.fitted++;
    this.hasBeenWhole ||= this.#hasAllFields(row.record);
    return {
      rows: [row, ...others],
      links,
      identity: request ? nameOf(request) : (canonicalOf(payload.dom) ?? url),
      dom: page?.dom,
      more:
        request && bound.records.orBlank
          ? (hintOfMore(factsOf(payload, bound.records), others.length + 1) ?? null)
          : undefined,
    };
  }

  #hasAllFields(record: JsonObject): boolean {
    const { fields, prints = {}, records, source } = this.template;
    const [first = {}, ...others] = Object.values(prints);
    const printed = Object.keys(first).filter((name) => others.every((other) => name in other));
    // Data that has a field says so even where it is null; in markup, a selector that finds nothing gives null.
    const has = (name: string): boolean =>
      source === 'dom' ? (fieldAt(record, name) ?? '') !== '' : fieldAt(record, name) !== undefined;
    return [...fields, ...printed.map((name) => records.rename?.[name] ?? name)].every(has);
  }

  #fits(record: JsonObject, url: string, payload: Payload): boolean {
    const { fields, echo, source, plain, records } = this.template;
    const parts = partsOf(url);
    if (records.orBlank && source !== 'dom' && Object.keys(record).length === 0) return true;
    if (echo && asText(fieldAt(record, echo.field) ?? null) !== filled(echo.is, (name) => parts.get(name)))
      return false;
    if (source !== 'dom') return fields.filter((name) => name in record).length >= fields.length * LEAST_FIELDS;
    if (records.thing ? isHollow(record, fields) : noticeOf(textOfPage(payload.dom))) return false;
    // Products and posts may have addresses of one form.
    const own = typeof records.thing === 'string' && !records.kind ? kindOf(textOfPage(payload.dom)) : undefined;
    if (own && own !== records.thing) return false;
    const isScripted = runsScripts(payload.dom);
    const mayLack = typeof records.thing === 'string' && (this.trustsHtml || !isScripted);
    const isWhole = fields.every((name) => (record[name] ?? '') !== '' || (mayLack && !VITAL_NAME.test(name)));
    // Until some page has had them all, a missing field may be one that the site has renamed.
    if (plain && !isScripted) return isWhole || this.fitted > 0 || !records.thing;
    // What is missing from the HTML may be what a script fills in.
    return isWhole && !textOfPage(payload.dom).isWaiting;
  }
}
