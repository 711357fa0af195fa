import { canonicalOf, linksIn, runsScripts, saysNofollow } from '../../extract/controls/links.ts';
import { linkFor } from '../../extract/controls/record-links.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { isHollow, noticeOf } from '../../extract/items/item-page.ts';
import { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { DowserError, isFault } from '../../model/errors.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { type HttpRequest, type HttpResponse, nameOf, succeeded } from '../../model/observation.ts';
import { fieldAt, parsePath, selectAll } from '../../model/path.ts';
import { filled } from '../../model/patterns.ts';
import { withValue } from '../../model/request-tree.ts';
import { differingParts, formOf, partsOf } from '../../model/urls.ts';
import { send } from '../../politeness/http-client.ts';
import { statusError } from '../../politeness/status.ts';
import { withPlace } from '../../recipe/inputs.ts';
import type { Template } from '../../recipe/schema.ts';
import type { Context } from '../context.ts';
import { Credentials, type Grant, withGrant } from '../credentials.ts';
import { requestAt } from '../position.ts';
import { sendIfChanged } from '../sources/remembered.ts';
import { withParts } from './also.ts';

/** What one page gave. */
export interface PageReading {
  records: JsonObject[];
  links: string[];
  /** What two addresses of the same page have in common: its canonical address, or the call that fills it. */
  identity: string;
  /** The page in which the links stand, if it was fetched. */
  dom?: Dom;
}

export const PAGE_RETRIES = 2;
const LEAST_FIELDS = 0.6;
const EXPIRY_STATUS = [401, 403, 419, 440, 498];

/** A call that names its page as the referrer names the page that is being read. */
function fromPage(request: HttpRequest, url: string): HttpRequest {
  const { origin, pathname } = new URL(url);
  return (request.headers.referer ?? '').length > origin.length + 1
    ? withValue(request, 'header.referer', origin + pathname)
    : request;
}

/** Reads pages of one kind with no browser. */
export class TemplateReader {
  readonly template: Template;
  /** The credentials that last worked. */
  grant: Grant | undefined;
  /** How many pages it has read in this run. */
  fitted = 0;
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
    return Object.entries(this.template.bind ?? {}).reduce<Template | undefined>((bound, [place, pattern]) => {
      const value = filled(pattern, current);
      if (value === undefined) return !record && pattern.includes('{$.') ? bound : undefined;
      return bound && withPlace(bound, place, value);
    }, this.template);
  }

  /** Undefined if the page does not fit. Throws a fault of the kind `gone` if its call says that there is no such thing. */
  async read(url: string, getPage: () => Promise<HttpResponse>): Promise<PageReading | undefined> {
    const { gate, secrets } = this.#context;
    const { source, readsPage, looksUp, menu = [] } = this.template;
    const bound = this.boundTo(url);
    if (!bound) return undefined;
    await gate.admit(new URL(url));
    const page = source !== 'api' || readsPage ? Payload.of(await getPage()) : undefined;
    const credentials = new Credentials(gate, bound.credentials, secrets, looksUp ? undefined : this.grant);
    const ask = (request: HttpRequest): Promise<Payload> => this.#ask(fromPage(request, url), bound, credentials);
    try {
      const request = bound.request && requestAt({ ...bound, version: 1 }, { page: 0, values: {} }, Date.now());
      const payload = request ? await ask(request) : (page as Payload);
      const { records = [] } = this.#reader.read(payload) ?? {};
      // A second block of JSON-LD may be a suggestion's, and only the page can tell which is its own.
      if (records.length > 1 && /\['ld:\w+'\]$/.test(this.template.records.path ?? '')) return undefined;
      const whole = records[0] && this.#fits(records[0], url, payload) ? this.boundTo(url, records[0]) : undefined;
      if (!whole) return undefined;
      const askPart = (one: HttpRequest): Promise<Payload> =>
        ask(one).catch((error: unknown) =>
          Promise.reject(isFault(error, 'gone') ? new DowserError(error.message) : error),
        );
      const first = await withParts(records[0] as JsonObject, whole.also, payload, askPart);
      const nofollow = page && saysNofollow(page.dom, page.response);
      const links = [...menu, ...(page ? linksIn(page.dom) : [])];
      for (const rule of nofollow ? [] : (whole.links ?? [])) {
        const { json } = rule.request ? await askPart(rule.request) : payload;
        links.push(...selectAll(json, parsePath(rule.path)).flatMap((value) => linkFor(rule.url, url, value) ?? []));
      }
      this.grant = credentials.grant;
      this.fitted++;
      const identity = request ? nameOf(request) : (canonicalOf(payload.dom) ?? url);
      return {
        records: records.with(0, first),
        links: nofollow ? [] : links,
        identity,
        dom: page?.dom,
      };
    } catch (error) {
      // Any plain failure is for the browser to judge. One that may pass is tried again later.
      if (isFault(error, 'other', 'unresolved')) return undefined;
      throw error;
    }
  }

  async #ask(bare: HttpRequest, bound: Template, credentials: Credentials): Promise<Payload> {
    const { gate, pages, secrets } = this.#context;
    for (;;) {
      const grant = await credentials.current();
      const isMain = bare.url.split('?')[0] === bound.request?.url.split('?')[0];
      const values = [...grant.values].filter(
        ([at]) =>
          isMain ||
          at.startsWith('header') ||
          (!bound.looksUp && !at.startsWith('path') && JSON.stringify(bare).includes(at.split('.').at(-1) as string)),
      );
      const request = withGrant(
        bare,
        { ...grant, values: new Map(values) },
        new URL(bound.request?.url ?? bound.page).origin,
        [],
      );
      const options = {
        cookies: grant.cookies,
        secretBody: request.body !== bare.body || secrets.isIn(request.body ?? ''),
        mostRetries: PAGE_RETRIES,
      };
      const response = await sendIfChanged(pages, request, (one) => send(gate, one, options));
      if (succeeded(response)) return Payload.of(response);
      if (EXPIRY_STATUS.includes(response.status) && (await credentials.renew(grant))) continue;
      const error = statusError(request.method, response);
      if ([404, 410].includes(response.status)) throw new DowserError(error.message, { kind: 'gone' });
      throw EXPIRY_STATUS.includes(response.status) ? new DowserError(error.message) : error;
    }
  }

  #fits(record: JsonObject, url: string, payload: Payload): boolean {
    const { fields, echo, source, plain, records } = this.template;
    const parts = partsOf(url);
    if (echo && asText(fieldAt(record, echo.field) ?? null) !== filled(echo.is, (name) => parts.get(name)))
      return false;
    if (source !== 'dom') return fields.filter((name) => name in record).length >= fields.length * LEAST_FIELDS;
    if (records.thing ? isHollow(record, fields) : noticeOf(new PageText(payload.dom))) return false;
    const isWhole = fields.every((name) => (record[name] ?? '') !== '');
    // Until some page has had them all, a missing field may be one that the site has renamed.
    if (plain && !runsScripts(payload.dom)) return isWhole || this.fitted > 0 || !records.thing;
    // What is missing from the HTML may be what a script fills in.
    return isWhole && !new PageText(payload.dom).isWaiting;
  }
}
