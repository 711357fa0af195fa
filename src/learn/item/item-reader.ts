import { isUtf8 } from 'node:buffer';
import { BrowserPool } from '../../browser/pool.ts';
import { canonicalOf, linksIn, runsScripts, saysNofollow } from '../../extract/controls/links.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { isHollow } from '../../extract/items/item-page.ts';
import { listingOn } from '../../extract/items/lists-beside.ts';
import { redirectWallOf, wallError } from '../../extract/items/walls.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import { type PageText, textOfPage } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { refinedRows } from '../../extract/shape/refine.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import { withKind } from '../../extract/standard/with-kind.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import type { PageSample } from '../../harvest/items/page-sample.ts';
import { samplePage } from '../../harvest/items/page-sample.ts';
import { faultOfRedirect } from '../../harvest/items/redirects.ts';
import type { ItemReading, TemplateReader } from '../../harvest/items/template-reader.ts';
import { DowserError, isFault, orNothing } from '../../model/errors.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { getRequest, nameOf } from '../../model/observation.ts';
import { rowOf } from '../../model/row.ts';
import { canonicalUrl, isAbove } from '../../model/urls.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { ItemSite } from './template-trial.ts';
import { TemplateTrial } from './template-trial.ts';
import type { Templates } from './templates.ts';

export interface ItemVisit extends ItemReading {
  source: Recipe['source'];
  /** Values that did not fit their type. */
  misfits: string[];
  /** What had changed about the page's template, if this page showed that. */
  healing?: string[];
  /** What the page redirected to. */
  landing?: HttpResponse;
}

export interface ItemReaderOptions extends Pick<ItemSite, 'earlier' | 'lastRun'> {
  heal: boolean;
  mayFollow?: (url: string) => boolean;
  /** A page that turns out to be a listing gives its rows. */
  takesListings?: boolean;
}

/** The templates that a page did not fit: with which credentials, and whether their call said that it is gone. */
type Misfits = Map<TemplateReader, { auth: unknown; gone?: DowserError }>;

const MOST_TRIES = 4;

/** Gets the record of page after page: by a template that fits, and else by rendering it and learning one. */
export class ItemReader {
  readonly pool: BrowserPool;
  /** Fetches the pages themselves, with one jar of cookies. */
  readonly client: Client;
  readonly #templates: Templates;
  readonly #trial: TemplateTrial;
  readonly #mayFollow: ItemReaderOptions['mayFollow'];
  readonly #takesListings: boolean;

  constructor(
    context: Context,
    templates: Templates,
    { heal, mayFollow, takesListings = false, ...past }: ItemReaderOptions,
  ) {
    this.#takesListings = takesListings;
    this.pool = new BrowserPool(context.renderer, context.gate.signal);
    this.client = new Client(context);
    this.#templates = templates;
    this.#mayFollow = mayFollow;
    const sample = async (url: string, choice: Choice): Promise<PageSample> =>
      this.#sample(url, await this.#get(url), choice);
    this.#trial = new TemplateTrial(templates, { get: (url) => this.#get(url), sample, ...past }, heal);
  }

  /** Throws a fault of the kind `gone` for a page that is gone, and another for one that could not be read. */
  async read(url: string): Promise<ItemVisit> {
    let sent: Promise<HttpResponse> | undefined;
    const page = (): Promise<HttpResponse> => {
      sent ??= this.#get(url);
      return sent;
    };
    const misfits: Misfits = new Map();
    await this.#templates.ready;
    let visit: ItemVisit | undefined;
    for (let tries = 0; !visit; tries++) {
      // Another page's render may bring a template, or fresh credentials for one.
      const isUntried = (one: TemplateReader): boolean =>
        tries < MOST_TRIES && (!misfits.has(one) || misfits.get(one)?.auth !== one.auth);
      const reader = this.#templates.readersFor(url).find(isUntried);
      visit = await (reader
        ? this.#byTemplate(url, reader, page, misfits)
        : this.#byRendering(url, page, misfits, isUntried));
      // If it is the page itself that is gone, this throws.
      if (!visit) await sent;
    }
    const landing = await sent?.catch(() => undefined);
    const healing = this.#trial.changes.splice(0);
    return {
      ...visit,
      landing: landing?.redirects?.length ? landing : undefined,
      healing: healing.length > 0 ? healing : undefined,
    };
  }

  async #get(url: string): Promise<HttpResponse> {
    const response = await this.client.page(url, this.#mayFollow);
    await this.#learnCharset(response);
    const wall = redirectWallOf(response);
    if (wall) throw wallError(`${nameOf(getRequest(url))} answered with`, wall);
    if (isAbove(response.url, url)) throw faultOfRedirect(url, response);
    return response;
  }

  /** A page that runs no script is rendered only if its bytes are no UTF-8, to see what a browser takes them for. */
  async #learnCharset(response: HttpResponse): Promise<void> {
    const { encodings } = this.client.gate;
    const { url, body } = response;
    if (encodings.given || encodings.hasSeen(url) || isUtf8(body) || !Payload.of(response).text.includes('\uFFFD'))
      return;
    if (Payload.of(response).isHtml) await orNothing(this.pool.use((renderer) => renderer.visit(url)));
    encodings.stamp(response, true);
  }

  async #byTemplate(
    url: string,
    reader: TemplateReader,
    page: () => Promise<HttpResponse>,
    misfits: Misfits,
  ): Promise<ItemVisit | undefined> {
    const reading = await reader
      .read(url, page)
      .catch((error: unknown) => (isFault(error, 'gone') ? error : Promise.reject(error)));
    if (!reading || reading instanceof DowserError) {
      misfits.set(reader, { auth: reader.auth, gone: reading });
      return undefined;
    }
    const listing =
      reader.template.records.thing && reading.dom && this.#asListing(url, await page(), textOfPage(reading.dom));
    // A script may add to a listing's rows, and only an item's template has been proved without it.
    if (listing && reading.dom && runsScripts(reading.dom)) return void misfits.set(reader, { auth: reader.auth });
    if (listing) return listing;
    // Until some page has had every field, one that is missing may have been renamed.
    const isAstray = !this.#trial.hasInspected(reader) && (await this.#trial.contradictsLastRun(url, reading.rows));
    if (isAstray || (!reader.hasBeenWhole && !this.#trial.hasInspected(reader)))
      await this.pool.inTurn(url, () => this.#trial.inspect(reader, url, isAstray));
    const { records, source } = reader.template;
    return this.#templates.readersFor(url).includes(reader) ? shaped(reading, records, source, url) : undefined;
  }

  #byRendering(
    url: string,
    page: () => Promise<HttpResponse>,
    misfits: Misfits,
    isUntried: (one: TemplateReader) => boolean,
  ): Promise<ItemVisit | undefined> {
    return this.pool.inTurn(url, async () => {
      await this.#templates.refresh();
      if (this.#templates.readersFor(url).some(isUntried)) return undefined;
      const sent = await page();
      const { dom } = Payload.of(sent);
      const plain = !runsScripts(dom) && this.#asListing(url, sent, textOfPage(dom));
      if (plain) return plain;
      const unhealed = [...misfits.keys()].map((reader) => this.#trial.faultOf(reader)).find(Boolean);
      if (unhealed) throw unhealed;
      // The user's selectors must be healed first, since a page is rendered by them.
      for (const reader of this.#templates.choice.isSelective ? misfits.keys() : [])
        await this.#trial.inspect(reader, url);
      const { choice } = this.#templates;
      const sample = await this.#sampleMisfit(url, sent, misfits);
      if (!sample) return undefined;
      const listing = sample.spec.thing && this.#asListing(url, sent, sample.text);
      if (listing) return listing;
      // A page of another host may have healed them meanwhile.
      return choice === this.#templates.choice ? this.#learnFrom(sample, misfits) : undefined;
    });
  }

  #asListing(url: string, sent: HttpResponse, text: PageText): ItemVisit | undefined {
    const { choice } = this.#templates;
    const { dom } = text;
    // A recipe from before the standard fields keeps its one record for each page.
    const isWhole = choice.selection.markdown || this.#templates.usualFor(url)?.thing === true;
    const isOpen = this.#takesListings && !choice.isSelective && !isWhole;
    const list = isOpen ? listingOn(text) : undefined;
    if (!list) return undefined;
    const spec = choice.over(specOfList({ ...list, text }));
    const { rows } = new RecordReader(spec).readDom(dom);
    const reading = {
      rows,
      links: saysNofollow(dom, sent) ? [] : linksIn(dom),
      identity: canonicalOf(dom) ?? url,
      dom,
    };
    return shaped(reading, withKind(spec, rows, url, [{ ...list, text }]), 'dom', url);
  }

  async #sample(url: string, sent: HttpResponse, choice: Choice): Promise<PageSample> {
    const payload = Payload.of(sent);
    if (!payload.isHtml)
      throw new DowserError(
        `${nameOf(getRequest(url))} is no page (${payload.contentType.split(';')[0] || 'of unknown type'}); leave it out.`,
      );
    const usual = this.#templates.usualFor(url);
    if (!runsScripts(payload.dom)) return samplePage(url, sent, undefined, choice, usual);
    return this.pool.use(async (renderer) => {
      const tab = await renderer.visit(url);
      return samplePage(url, this.client.gate.encodings.stamp(sent, true), tab, choice, usual);
    });
  }

  /** With no browser installed, a template's word is taken: that a field is absent, or that the page is gone. */
  async #doWithoutBrowser(error: unknown, misfits: Misfits): Promise<undefined> {
    if (!isFault(error, 'no-browser')) throw error;
    const [reader, misfit] = [...misfits].find(([, { gone }]) => gone) ?? [];
    if (reader && (await this.#trial.works(reader))) throw misfit?.gone;
    const wary = [...misfits.keys()].find(({ trustsHtml, template }) => !trustsHtml && template.source === 'dom');
    if (!wary) throw error;
    wary.trustsHtml = true;
    misfits.delete(wary);
    return undefined;
  }

  /** Undefined if the page is to be read by a template after all. */
  async #sampleMisfit(url: string, sent: HttpResponse, misfits: Misfits): Promise<PageSample | undefined> {
    const sample = await this.#sample(url, sent, this.#templates.choice).catch((error: unknown) =>
      this.#doWithoutBrowser(error, misfits),
    );
    if (!sample) return undefined;
    for (const reader of sample.spec.thing ? misfits.keys() : [])
      if (isHollow(sample.records[0] ?? {}, reader.template.child.fields) && (await this.#trial.works(reader)))
        throw new DowserError(
          `${nameOf(getRequest(url))} has none of the fields that similar pages have; check it in a browser.`,
        );
    return sample;
  }

  async #learnFrom(sample: PageSample, misfits: Misfits): Promise<ItemVisit> {
    const {
      url,
      sent,
      source,
      thing,
      rows,
      text: { dom },
    } = sample;
    for (const reader of misfits.keys())
      if (this.#templates.readersFor(url).includes(reader)) await this.#trial.heal(reader, sample);
    const rename = this.#trial.renameFor(sample);
    if (rename) sample.spec = { ...sample.spec, rename };
    await this.#templates.learnFrom(sample);
    const call = source === 'api' ? thing?.main.exchange.request : undefined;
    const identity = call ? nameOf(call) : (canonicalOf(dom) ?? canonicalUrl(dom.url) ?? url);
    return shaped(
      { rows, links: saysNofollow(dom, sent) ? [] : linksIn(dom), identity, dom },
      sample.spec,
      source,
      url,
    );
  }
}

function shaped(reading: ItemReading, spec: RecordsSpec, source: Recipe['source'], url: string): ItemVisit {
  const refined = refinedRows(spec, reading.rows, url);
  // A page's records are never compared with another's, so they need not stay whole.
  const rows = refined.map(({ record, language }) => ({ ...rowOf(record), language, base: url }));
  return { ...reading, source, rows, misfits: refined.flatMap(({ misfits = [] }) => misfits) };
}
