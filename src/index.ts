// The library: all that a program may import.

import { type CrawlOptions, crawl as crawlSite, runCrawl } from './crawl/crawl.ts';
import type { DiscoverOptions, Discovery } from './discover/discover.ts';
import type { Selection as Selector, Shape } from './extract/spec.ts';
import type { JsonObject } from './model/json.ts';
import type { Log } from './model/log.ts';
import type { AnyRecipe } from './recipe/schema.ts';
import { checkRecipe } from './recipe/yaml.ts';
import type { DataSetRecipe } from './run/commands/all-sets.ts';
import type { LoginOptions } from './run/commands/login.ts';
import { runList } from './run/commands/run-recipe.ts';
import { scrape as scrapePage } from './run/commands/scrape.ts';
import { deliver as deliverRecords } from './run/delivery/deliver.ts';
import type { Delivery, DeliveryOptions } from './run/delivery/keep-records.ts';
import {
  type Document,
  type ParseOptions,
  parse as parseSource,
  readDocument as readFromDisk,
} from './run/documents/document.ts';
import { type ExtractOptions, extract as extractFrom, type Source } from './run/documents/extract.ts';
import { type FetchOptions, fetchDocument as fetchUrl } from './run/documents/fetch-document.ts';
import type { Transform } from './run/options/option-table.ts';
import type { RecipeOptions, ScrapeOptions } from './run/options/options.ts';
import { known } from './run/options/options.ts';
import type { Run } from './run/run.ts';
import type { Preview } from './session/preview/preview-facts.ts';
import type { PreviewOptions } from './session/sample.ts';
import type { WorkerOptions } from './worker.ts';

export type { CrawlOptions } from './crawl/crawl.ts';
export type { DiscoverOptions, Discovery } from './discover/discover.ts';
export type { ApiMap, EndpointSummary } from './discover/map.ts';
export type { FieldSpec } from './extract/selectors/fields.ts';
export { DowserError, UsageError } from './model/errors.ts';
export { ExactNumber, type Json, type JsonObject, parseJson, stringifyJson } from './model/json.ts';
export type { Log } from './model/log.ts';
export type { Step } from './model/step.ts';
export { VERSION } from './model/version.ts';
export type { Format } from './output/formats.ts';
export type { ResolvedAddress, Resolver } from './politeness/address-guard.ts';
export { MemoryPaceStore, type PaceStore } from './politeness/pace.ts';
export type { AnyRecipe, CrawlRecipe, Recipe } from './recipe/schema.ts';
export { formatRecipe, parseRecipe } from './recipe/yaml.ts';
export type { DataSetRecipe } from './run/commands/all-sets.ts';
export type { LoginOptions } from './run/commands/login.ts';
export { loadRecipe } from './run/commands/run-recipe.ts';
export type { Delivery, DeliveryOptions } from './run/delivery/keep-records.ts';
export type { Document, PageNode, ParseOptions } from './run/documents/document.ts';
export type { ExtractOptions, Source } from './run/documents/extract.ts';
export type { FetchOptions } from './run/documents/fetch-document.ts';
export type { Progress, Transform } from './run/options/option-table.ts';
export type { RecipeOptions, RunOptions, ScrapeOptions } from './run/options/options.ts';
export type { Report } from './run/report.ts';
export { IncompleteError, type Run } from './run/run.ts';
export type { Status } from './run/verdict.ts';
export type { PreviewColumn } from './session/preview/preview-columns.ts';
export type { Preview, PreviewList } from './session/preview/preview-facts.ts';
export type { PreviewOptions } from './session/sample.ts';
export type { WorkerOptions } from './worker.ts';

/** Records and fields as a person chooses them, and what is done to them. */
export type Selection = Selector & Shape;

/** Options for a run of records of the type `T`. Dowser does not check that type; a `transform` must give it. */
export type Giving<T extends object, Options> = Omit<Options, 'transform'> & { transform?: Transform<T> };

/** Learns the list at a URL, or at each of several, and gives all its records. Throws a UsageError at once for a bad URL or option. */
export function scrape<T extends object = JsonObject>(
  url: string | string[],
  options: Giving<T, ScrapeOptions> = {},
): Run<T> {
  return scrapePage(url, known('scrape', options as ScrapeOptions)) as Run<T>;
}

/** Finds pages by links and sitemaps, and gives a record for each whose path matches. Throws a UsageError at once for a bad URL or option. */
export function crawl<T extends object = JsonObject>(
  urls: string | string[],
  options: Giving<T, CrawlOptions>,
): Run<T> {
  return crawlSite(urls, known('crawl', options as CrawlOptions)) as Run<T>;
}

/** Takes records from documents as they are: no browser, no paging, and for files no network. */
export function extract<T extends object = JsonObject>(
  sources: Source | Source[],
  options: Giving<T, ExtractOptions> = {},
): Run<T> {
  return extractFrom(sources, known('extract', options as ExtractOptions)) as Run<T>;
}

/** Drains a run, or any records, into files or a stream. An existing file is replaced only by a complete run's. */
export async function deliver(
  records: AsyncIterable<object> | Iterable<object>,
  options: DeliveryOptions = {},
): Promise<Delivery> {
  return deliverRecords(records, known('deliver', options));
}

/** Fetches a URL politely, with no browser. Any status gives a document; no answer, or a refusal by robots.txt, throws. */
export async function fetchDocument(url: string, options: FetchOptions = {}): Promise<Document> {
  return fetchUrl(url, known('fetchDocument', options));
}

export async function readDocument(path: string, options: ParseOptions = {}): Promise<Document> {
  return readFromDisk(path, known('parse', options, 'readDocument'));
}

export function parse(source: Parameters<typeof parseSource>[0], options: ParseOptions = {}): Document {
  return parseSource(source, known('parse', options));
}

/** Makes sure that there is a browser, installing one if need be, and says which. */
export async function installBrowser(log?: Log, headed = false): Promise<string> {
  return (await import('./browser/install.ts')).installBrowser(log, headed);
}

/** Maps the API of the page at a URL, or of the traffic in a HAR file. */
export async function discover(source: string, options: DiscoverOptions = {}): Promise<Discovery> {
  return (await import('./discover/discover.ts')).discover(source, known('discover', options));
}

/** Gives all the records of a recipe. Throws a UsageError at once for a bad recipe or option. */
export function run<T extends object = JsonObject>(recipe: AnyRecipe, options: Giving<T, RecipeOptions> = {}): Run<T> {
  return runAny(recipe, known('run', options as RecipeOptions)) as Run<T>;
}

function runAny(recipe: AnyRecipe, options: RecipeOptions): Run {
  const checked = checkRecipe(recipe);
  return 'crawl' in checked ? runCrawl(checked, options) : runList(checked, options);
}

/** Reads the first page or two of a URL or a recipe, and tells what a whole run would give. */
export async function preview(source: string | AnyRecipe, options: PreviewOptions = {}): Promise<Preview> {
  const { previewOf } = await import('./session/preview/preview.ts');
  return previewOf(source, known('preview', options), (own) =>
    typeof source === 'string' ? scrapePage(source, own) : runAny(source, own),
  );
}

/** Lets a person sign in, or with `steps` signs in unseen, and saves the browser's cookies and storage in a file. */
export async function login(url: string, path: string, options: LoginOptions = {}): Promise<void> {
  return (await import('./run/commands/login.ts')).login(url, path, known('login', options));
}

/** Works for the runs that are started with the same `queue`, until the signal is aborted. */
export async function work(queue: string, options: WorkerOptions = {}): Promise<void> {
  return (await import('./worker.ts')).work(queue, known('work', options));
}

/** Learns each data set that a page shows or draws, and gives their recipes. */
export async function recipesFor(url: string, options: ScrapeOptions = {}): Promise<DataSetRecipe[]> {
  return (await import('./run/commands/all-sets.ts')).recipesFor(url, known('recipesFor', options));
}
