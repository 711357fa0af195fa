import type { BrowserPool } from '../browser/pool.ts';
import { canonicalOf, linksIn, runsScripts, saysNofollow } from '../extract/controls/links.ts';
import { Payload } from '../extract/formats/payload.ts';
import { isHollow } from '../extract/items/item-page.ts';
import { redirectWallOf, wallError } from '../extract/items/walls.ts';
import { Refiner } from '../extract/shape/refine.ts';
import type { RecordsSpec } from '../extract/spec.ts';
import type { Context } from '../harvest/context.ts';
import { getPage } from '../harvest/items/get-page.ts';
import { type PageSample, samplePage } from '../harvest/items/page-sample.ts';
import { faultOfRedirect } from '../harvest/items/redirects.ts';
import type { PageReading, TemplateReader } from '../harvest/items/template-reader.ts';
import { mend, type Prints, printsOf } from '../learn/heal/heal-template.ts';
import type { Templates } from '../learn/item/templates.ts';
import { DowserError, isFault, orNothing } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { getRequest, type HttpResponse, nameOf } from '../model/observation.ts';
import { canonicalUrl, formOf, isAbove } from '../model/urls.ts';
import type { Choice } from '../network-sniffer/ranking/choice.ts';
import type { Cookies } from '../politeness/cookies.ts';
import type { Recipe } from '../recipe/schema.ts';

export interface Visit extends PageReading {
  source: Recipe['source'];
  /** Values that did not fit their type. */
  misfits: string[];
  /** What had changed about the page's template, if this page showed that. */
  healing?: string[];
  /** What the page redirected to. */
  landing?: HttpResponse;
}

export interface PageReaderOptions {
  choice: Choice;
  heal: boolean;
  mayFollow?: (url: string) => boolean;
  /** Default: a jar of its own. */
  cookies?: Cookies;
  /** A page's record in the last run. */
  earlier?: (url: string) => Promise<JsonObject | undefined>;
}

/** The templates that a page did not fit: with which credentials, and whether their call said that it is gone. */
type Misfits = Map<TemplateReader, { grant: unknown; gone?: DowserError }>;

const MOST_TRIES = 4;

/** Gets the record of page after page: by a template that fits, and else by rendering it. */
export class PageReader {
  readonly #context: Context;
  readonly #browsers: BrowserPool;
  readonly #templates: Templates;
  readonly #options: PageReaderOptions;
  readonly #cookies: Cookies;
  /** By form of address and path of the record, the names that the fields of healed pages keep. */
  readonly #renames = new Map<string, Record<string, string> | undefined>();
  /** The saved templates that have been found out of date, each with why it could not be healed. */
  readonly #verdicts = new Map<TemplateReader, DowserError | undefined>();

  constructor(context: Context, browsers: BrowserPool, book: Templates, options: PageReaderOptions) {
    this.#context = context;
    this.#browsers = browsers;
    this.#templates = book;
    this.#options = options;
    this.#cookies = options.cookies ?? context.gate.newCookies();
  }

  /** Throws a fault of the kind `gone` for a page that is gone, and another DowserError for one that could not be read. */
  async read(url: string): Promise<Visit> {
    let sent: Promise<HttpResponse> | undefined;
    const page = (): Promise<HttpResponse> => {
      sent ??= this.#get(url);
      return sent;
    };
    const visit = await this.#visit(url, page, () => sent);
    const landing = await sent?.catch(() => undefined);
    return landing?.redirects?.length ? { ...visit, landing } : visit;
  }

  async #visit(
    url: string,
    page: () => Promise<HttpResponse>,
    sent: () => Promise<HttpResponse> | undefined,
  ): Promise<Visit> {
    const misfits: Misfits = new Map();
    for (let tries = 0; ; tries++) {
      // Another page's render may bring a template, or fresh credentials for one.
      const untried = (): TemplateReader | undefined =>
        tries < MOST_TRIES
          ? this.#templates.readersFor(url).find((one) => !misfits.has(one) || misfits.get(one)?.grant !== one.grant)
          : undefined;
      const reader = untried();
      if (!reader) {
        const visit = await this.#browsers.inTurn(url, async () => {
          await this.#templates.refresh();
          return untried() ? undefined : this.#render(url, await page(), misfits);
        });
        if (visit) return visit;
        continue;
      }
      const outcome = await reader
        .read(url, page)
        .catch((error: unknown) => (isFault(error, 'gone') ? error : Promise.reject(error)));
      if (outcome && !isFault(outcome, 'gone'))
        return finished(outcome, reader.template.records, reader.template.source, url);
      // If it is the page itself that is gone, this throws.
      await sent();
      misfits.set(reader, { grant: reader.grant, gone: outcome });
    }
  }

  async #get(url: string): Promise<HttpResponse> {
    const response = await getPage(url, this.#context, this.#cookies, this.#options.mayFollow);
    const wall = redirectWallOf(response);
    if (wall) throw wallError(`${nameOf(getRequest(url))} answered with`, wall);
    if (isAbove(response.url, url)) throw faultOfRedirect(url, response);
    return response;
  }

  async #sample(url: string, sent: HttpResponse): Promise<PageSample> {
    const [{ choice }, payload] = [this.#options, Payload.of(sent)];
    if (!payload.isHtml)
      throw new DowserError(
        `${nameOf(getRequest(url))} is no page (${payload.contentType.split(';')[0] || 'of unknown type'}); leave it out.`,
      );
    const usual = this.#templates.usualPath(url);
    if (!runsScripts(payload.dom)) return samplePage(url, sent, undefined, choice, usual);
    return this.#browsers.use(async ({ renderer }) => samplePage(url, sent, await renderer.visit(url), choice, usual));
  }

  async #render(url: string, sent: HttpResponse, misfits: Misfits): Promise<Visit> {
    const unhealed = [...misfits.keys()].map((reader) => this.#verdicts.get(reader)).find(Boolean);
    if (unhealed) throw unhealed;
    const sample = await this.#sample(url, sent).catch(async (error: unknown) => {
      // With no browser to look, the word of a call that serves other pages must do.
      const [reader, misfit] = [...misfits].find(([, { gone }]) => gone) ?? [];
      throw isFault(error, 'no-browser') && reader && (await this.#works(reader)) ? misfit?.gone : error;
    });
    for (const reader of sample.spec.thing ? misfits.keys() : [])
      if (isHollow(sample.records[0] ?? {}, reader.template.fields) && (await this.#works(reader)))
        throw new DowserError(`${nameOf(getRequest(url))} shows none of what its like show; check it in a browser.`);
    let healing: string[] | undefined;
    for (const reader of misfits.keys()) healing ??= await this.#heal(reader, sample);
    const kind = `${formOf(url)} ${sample.spec.path}`;
    const rename = this.#renames.has(kind)
      ? this.#renames.get(kind)
      : this.#templates.readersFor(url).find(({ template }) => template.records.path === sample.spec.path)?.template
          .records.rename;
    if (rename) sample.spec = { ...sample.spec, rename };
    await this.#templates.learnFrom(sample);
    const { dom } = sample.text;
    const call = sample.source === 'api' ? sample.thing?.main.exchange.request : undefined;
    const identity = call ? nameOf(call) : (canonicalOf(dom) ?? canonicalUrl(dom.url) ?? url);
    return {
      ...finished(
        { records: sample.records, links: saysNofollow(dom, sent) ? [] : linksIn(dom), identity, dom },
        sample.spec,
        sample.source,
        url,
      ),
      healing,
    };
  }

  /** Whether a template has read some page in this run, or still reads one of those that it was learned from. */
  async #works(reader: TemplateReader): Promise<boolean> {
    for (const url of Object.keys(reader.template.prints ?? {}))
      if (reader.fitted === 0) await orNothing(reader.read(url, () => this.#get(url)));
    return reader.fitted > 0;
  }

  /** Where a saved template fits none of its own pages any more, finds its fields again. Gives what changed. */
  async #heal(reader: TemplateReader, sample: PageSample): Promise<string[] | undefined> {
    const { template } = reader;
    const lacksOnlyCredentials =
      template.credentials &&
      this.#templates.predicts(reader, sample) &&
      template.fields.every((name) => name in (sample.records[0] ?? {}));
    if (this.#verdicts.has(reader) || lacksOnlyCredentials || (await this.#works(reader))) return undefined;
    const pages: [Prints, PageSample][] = [];
    for (const [url, saved] of this.#options.heal ? Object.entries(template.prints ?? {}) : []) {
      // A private recipe has no hashes, and the last run's record stands in.
      const prints = Object.keys(saved).length > 0 ? saved : printsOf((await this.#options.earlier?.(url)) ?? {});
      if (Object.keys(prints).length === 0) continue;
      const again =
        url === sample.url ? sample : await orNothing(this.#get(url).then((sent) => this.#sample(url, sent)));
      if (again) pages.push([prints, again]);
    }
    const earlier =
      pages.length === 0 && !template.records.fields ? await this.#options.earlier?.(sample.url) : undefined;
    if (earlier) pages.push([printsOf(earlier), sample]);
    this.#verdicts.set(reader, undefined);
    // With nothing to compare, this may simply be a page of another kind. The recipe's expectations have the last word.
    if (this.#options.heal && pages.length === 0) return undefined;
    const mending = this.#options.heal ? mend(template, pages) : '--no-heal forbids learning it again';
    if (typeof mending === 'string') {
      this.#verdicts.set(
        reader,
        new DowserError(`The template for pages like ${template.page} no longer fits, and ${mending}.`),
      );
      throw this.#verdicts.get(reader);
    }
    this.#renames.set(`${formOf(sample.url)} ${pages[0]?.[1].spec.path}`, mending.rename);
    await this.#templates.drop(reader);
    return mending.changes;
  }
}

function finished(reading: PageReading, spec: RecordsSpec, source: Recipe['source'], url: string): Visit {
  const refiner = new Refiner(spec);
  return {
    ...reading,
    source,
    records: reading.records.flatMap((record) => refiner.refine(record, url)),
    misfits: refiner.misfits,
  };
}
