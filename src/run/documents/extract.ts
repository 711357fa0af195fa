import { isUtf8 } from 'node:buffer';
import { findNextLink } from '../../extract/controls/pager.ts';
import { PageText } from '../../extract/page-text.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import { type Batches, type Ending, ended, failed, stuck } from '../../harvest/ending.ts';
import { DowserError, isRefusal, UsageError } from '../../model/errors.ts';
import { entriesOf, type JsonObject, objectFrom, stringifyJson } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { succeeded } from '../../model/observation.ts';
import { Secrets } from '../../model/secrets.ts';
import { statusError } from '../../politeness/status.ts';
import { checkSelection } from '../../recipe/yaml.ts';
import { checkOptions, checkUrl, type RunOptions } from '../options.ts';
import { noteProblem } from '../report.ts';
import type { Job } from '../run.ts';
import { type JobContext, Run } from '../run.ts';
import { checkExpressions } from '../run-recipe.ts';
import { checkParseOptions, Document, type ExtractChoice, readDocument } from './document.ts';
import { Downloader, type FetchOptions } from './fetch-document.ts';

/** A URL, a path, or a document that `parse` or `fetchDocument` gave. */
export type Source = string | Document;

export interface ExtractOptions extends FetchOptions, ExtractChoice, Pick<RunOptions, 'limit' | 'onProgress'> {
  /** Give each URL's status, headers, redirects and final URL, instead of records from its body. */
  response?: boolean;
}

const isUrl = (source: Source): source is string =>
  typeof source === 'string' && /^[a-z][a-z\d+.-]*:\/\//i.test(source);

class Extraction {
  readonly #sources: Source[];
  readonly #options: ExtractOptions;
  readonly #choice: ExtractChoice;
  readonly #context: JobContext;
  readonly #downloader: Downloader;
  readonly #faults: DowserError[] = [];
  #refiner: Refiner | undefined;
  #flaw: string | undefined;
  #found = 0;
  #kept = 0;

  constructor(sources: Source[], options: ExtractOptions, choice: ExtractChoice, context: JobContext) {
    this.#sources = sources;
    this.#options = options;
    this.#choice = choice;
    this.#context = context;
    this.#downloader = new Downloader({ ...options, log: context.log, signal: context.signal });
  }

  async *batches(): Batches {
    const loading = new Map<number, Promise<Document>>();
    try {
      for (const [index, source] of this.#sources.entries()) {
        for (
          let ahead = index;
          ahead < Math.min(index + (this.#options.concurrency ?? 1), this.#sources.length);
          ahead++
        ) {
          if (!loading.has(ahead)) loading.set(ahead, this.#load(this.#sources[ahead] as Source));
          loading.get(ahead)?.catch(() => undefined);
        }
        yield await this.#take(source, index, loading.get(index) as Promise<Document>);
        loading.delete(index);
      }
      return this.#ending();
    } finally {
      this.#context.report.requests = this.#downloader.requests;
      await this.#downloader.close();
    }
  }

  get #isMany(): boolean {
    return this.#sources.length > 1;
  }

  async #load(source: Source): Promise<Document> {
    if (source instanceof Document) return source;
    return isUrl(source) ? this.#downloader.fetch(checkUrl(source)) : readDocument(source, this.#options);
  }

  async #take(source: Source, index: number, loading: Promise<Document>): Promise<JsonObject[]> {
    const { report, secrets, log } = this.#context;
    const name = secrets.inRecord(typeof source === 'string' ? source : source.url || `document ${index + 1}`);
    try {
      const document = await loading;
      const records = this.#options.response ? [this.#responseOf(document)] : this.#recordsOf(document, isUrl(source));
      return this.#isMany ? records.map((record) => objectFrom([['_source', name], ...entriesOf(record)])) : records;
    } catch (error) {
      if (!(error instanceof DowserError) || !this.#isMany) throw error;
      this.#faults.push(error);
      noteProblem(report, 'failures', name, error.message, secrets);
      log.warn(`${name}: ${error.message}`);
      return [];
    }
  }

  #responseOf({ url, status, headers, redirects }: Document): JsonObject {
    const mask = (text: string): string => this.#context.secrets.mask(text);
    const shown = Object.entries(headers).map(([name, value]) => [
      name,
      name === 'set-cookie' ? value.replace(/^([^=]*)=[^;\n]*/gm, '$1=***') : mask(value),
    ]);
    return {
      url: mask(url),
      status,
      redirects: redirects.map((hop) => ({ ...hop, url: mask(hop.url) })),
      headers: Object.fromEntries(shown),
    };
  }

  #recordsOf(document: Document, wasFetched: boolean): JsonObject[] {
    const { report } = this.#context;
    const isWantedRedirect = this.#options.followRedirects === false && document.status >= 300 && document.status < 400;
    if (wasFetched && !succeeded(document) && !isWantedRedirect) throw statusError('GET', document);
    const { records, spec, source, reading, flaw } = document.find(this.#choice);
    // Each source may have a list of its own kind, but the user's fields and types hold for all.
    const refiner =
      this.#refiner ??
      new Refiner({ ...spec, optional: this.#choice.fields ? undefined : Object.keys(spec.fields ?? {}) });
    this.#refiner = refiner;
    const rows = records.flatMap((record) => refiner.refine(record, document.url));
    const unmatched = this.#isMany ? undefined : refiner.unmatched();
    if (unmatched) throw unmatched;
    const isGarbled =
      document.source.includes('\uFFFD') &&
      !isUtf8(document.body) &&
      rows.some((row) => stringifyJson(row).includes('\uFFFD'));
    if (isGarbled && this.#options.encoding === undefined)
      throw new DowserError(
        'The source is not in the encoding that it declares, or UTF-8 if it declares none; name its own with --encoding.',
      );
    this.#found += records.length;
    this.#kept += rows.length;
    this.#flaw ??= flaw;
    report.source ??= source;
    if (!this.#isMany && reading?.dom && reading.items && /^https?:/.test(document.url)) {
      report.next = findNextLink(new PageText(reading.dom), reading.items, { page: 1 }) ?? null;
      if (report.next) this.#context.log.info('The list goes on to a next page; "dowser scrape" takes them all');
    }
    return rows;
  }

  #ending(): Ending {
    const [first] = this.#faults;
    const { misfits = [] } = this.#refiner ?? {};
    this.#context.report.misfits = misfits;
    if (first) {
      const reason = `${this.#faults.length} of ${counted(this.#sources.length, 'source')} failed, the first because: ${first.message}`;
      return {
        ...stuck(reason),
        error: this.#faults.every((fault) => isRefusal(fault)) ? first : undefined,
      };
    }
    if (this.#flaw) return stuck(this.#flaw);
    const patterns = Object.values(this.#choice.keep ?? {}).join(' and ');
    const noneKept =
      patterns && this.#found > 0 && this.#kept === 0
        ? new DowserError(`None of the ${counted(this.#found, 'record')} matches ${patterns}; check the pattern.`)
        : undefined;
    const fault = this.#refiner?.unmatched() ?? noneKept ?? this.#refiner?.misfit();
    return fault
      ? failed(fault)
      : ended(this.#isMany ? `all ${this.#sources.length} sources were read` : 'the source was read as given');
  }
}

/** Takes records from documents as they are: no browser, no paging, and for files no network. */
export function extract(sources: Source | Source[], options: ExtractOptions = {}): Run {
  const all = [sources].flat();
  const checked = checkOptions(options);
  const selection = checkSelection(options);
  checkParseOptions(options);
  if (all.length === 0)
    throw new UsageError('There is nothing to extract from; name a file, a URL, or - for standard input.');
  const origins = new Set(all.filter(isUrl).map((url) => new URL(checkUrl(url)).origin));
  if (origins.size > 1 && Object.keys(checked.headers ?? {}).length > 0) {
    throw new UsageError(
      'A --header is bound to one origin, and the sources have several; extract from each site on its own.',
    );
  }
  checkExpressions(selection);
  const url = all.length === 1 && isUrl(all[0] as Source) ? (all[0] as string) : null;
  const secrets = new Secrets();
  secrets.addFromUrls(
    all.map((source) => (source instanceof Document ? source.url : source)).filter((name) => URL.canParse(name)),
  );
  const job: Job = (context) => new Extraction(all, checked, { ...selection, want: options.want }, context).batches();
  return new Run(url, checked, job, secrets);
}
