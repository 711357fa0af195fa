import { canonicalOf, linksIn, runsScripts, saysNofollow } from '../../extract/controls/links.ts';
import { linkFor } from '../../extract/controls/record-links.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { factsOf, hintOfMore } from '../../extract/formats/envelope.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { isHollow, noticeOf } from '../../extract/items/item-page.ts';
import { kindOf } from '../../extract/items/page-kind.ts';
import { textOfPage } from '../../extract/page-text.ts';
import { DowserError, isFault } from '../../model/errors.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { type HttpResponse, nameOf } from '../../model/observation.ts';
import { fieldAt, parsePath, selectAll } from '../../model/path.ts';
import { filled } from '../../model/patterns.ts';
import type { Row } from '../../model/row.ts';
import { partsOf } from '../../model/urls.ts';
import { VITAL_NAME } from '../../model/words/field-names.ts';
import { inputsOfPage, withPage } from '../../recipe/inputs.ts';
import type { Template } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { asItemError, Client, isExpiryStatus } from '../client.ts';
import type { Context } from '../context.ts';
import type { Auth } from '../credentials.ts';
import type { FetchedPage } from '../position.ts';
import { requestAt } from '../position.ts';
import { AnswerReader } from '../sources/answer-reader.ts';
import { PageFetcher } from '../sources/fetcher.ts';
import { askBeside, wholeItem, withParts } from '../sources/item-source.ts';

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

async function linksOf(template: Template, own: Payload, page: Payload | undefined, client: Client): Promise<string[]> {
  const { menu = [], links: rules = [] } = template.child;
  const links = [...menu, ...(page ? linksIn(page.dom) : [])];
  for (const { request, path, url } of rules) {
    const { json } = request ? await askBeside(template, request, client) : own;
    links.push(...selectAll(json, parsePath(path)).flatMap((value) => linkFor(url, template.page, value) ?? []));
  }
  return links;
}

/** A failure that may pass is tried again later, and a refusal stands. Any other is for the browser to judge. */
function isForBrowser(error: unknown): boolean {
  // A render may bring the credentials that were turned down.
  if (error instanceof DowserError && isExpiryStatus(error.status)) return true;
  const isUnexpected = isFault(error, 'challenge', 'sign-in', 'gone') && error.status === undefined;
  return isUnexpected || isFault(error, 'other', 'unresolved', 'no-list');
}

/** Reads pages of one kind with no browser, and tells whether each fits. */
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
  readonly #answers: AnswerReader;

  constructor(template: Template, context: Context) {
    this.template = template;
    this.#context = context;
    this.#answers = new AnswerReader(context.gate.encodings);
  }

  covers(url: string): boolean {
    return inputsOfPage(this.template, url) !== undefined;
  }

  /** Undefined if the page does not fit. Throws a fault of the kind `gone` if its call says that there is no such thing. */
  async read(url: string, getPage: () => Promise<HttpResponse>): Promise<ItemReading | undefined> {
    const { source, child, credentials } = this.template;
    const bound = withPage(this.template, url);
    if (!bound) return undefined;
    await this.#context.gate.admit(new URL(url));
    const page = source !== 'api' || child.readsPage ? Payload.of(await getPage()) : undefined;
    const client = new Client(this.#context, bound.credentials, credentials?.perInput ? undefined : this.auth);
    try {
      const reading = await this.#readingOf(await this.#answerTo(bound, page, client), url, page, client);
      if (reading) this.auth = client.auth;
      return reading;
    } catch (error) {
      if (isForBrowser(error)) return undefined;
      throw error;
    }
  }

  /** What holds the record: the answer to its call, or its page. */
  async #answerTo(bound: Template, page: Payload | undefined, client: Client): Promise<FetchedPage> {
    const position = { page: 0, values: {} };
    const answer =
      page && !bound.request
        ? this.#answers.read(bound, position, requestOf(bound), page.response)
        : await new PageFetcher(client, this.#answers).fetch(bound, position, { tentative: true, isCached: true });
    return wholeItem(answer instanceof DowserError ? asItemError(answer) : answer);
  }

  async #readingOf(
    { rows: [first, ...others], payload }: FetchedPage,
    url: string,
    page: Payload | undefined,
    client: Client,
  ): Promise<ItemReading | undefined> {
    const { records } = this.template;
    // A second block of JSON-LD may be a suggestion's, and only the page can tell which is its own.
    if (!first || (others.length > 0 && /\['ld:\w+'\]$/.test(records.path ?? ''))) return undefined;
    const whole = this.#fits(first.record, url, payload) ? withPage(this.template, url, first.record) : undefined;
    if (!whole) return undefined;
    const row = await withParts(first, whole, payload, client);
    const links = page && saysNofollow(page.dom, page.response) ? [] : await linksOf(whole, payload, page, client);
    this.fitted++;
    this.hasBeenWhole ||= this.#hasAllFields(row.record);
    const { request } = whole;
    return {
      rows: [row, ...others],
      links,
      identity: request
        ? nameOf(requestAt(whole, { page: 0, values: {} }, Date.now()))
        : (canonicalOf(payload.dom) ?? url),
      dom: page?.dom,
      more: request && records.orBlank ? (hintOfMore(factsOf(payload, records), others.length + 1) ?? null) : undefined,
    };
  }

  #hasAllFields(record: JsonObject): boolean {
    const {
      child: { fields, prints = {} },
      records,
      source,
    } = this.template;
    const [first = {}, ...others] = Object.values(prints);
    const printed = Object.keys(first).filter((name) => others.every((other) => name in other));
    // Data that has a field says so even where it is null; in markup, a selector that finds nothing gives null.
    const has = (name: string): boolean =>
      source === 'dom' ? (fieldAt(record, name) ?? '') !== '' : fieldAt(record, name) !== undefined;
    return [...fields, ...printed.map((name) => records.rename?.[name] ?? name)].every(has);
  }

  #fits(record: JsonObject, url: string, payload: Payload): boolean {
    const {
      child: { fields, echo, plain },
      source,
      records,
    } = this.template;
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
