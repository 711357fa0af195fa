// The library: all that a program may import.

import { runCrawl } from './crawl/crawl.ts';
import type { DiscoverOptions, Discovery } from './discover/discover.ts';
import type { Preview, PreviewOptions } from './discover/preview/preview.ts';
import type { Selection as Selector, Shape } from './extract/spec.ts';
import type { Log } from './model/log.ts';
import type { AnyRecipe } from './recipe/schema.ts';
import { checkRecipe } from './recipe/yaml.ts';
import type { DataSetRecipe } from './run/all-sets.ts';
import type { LoginOptions } from './run/login.ts';
import type { RecipeOptions, ScrapeOptions } from './run/options.ts';
import type { Run } from './run/run.ts';
import { runList } from './run/run-recipe.ts';
import { scrape } from './run/scrape.ts';
import type { WorkerOptions } from './worker.ts';

export { type CrawlOptions, crawl } from './crawl/crawl.ts';
export type { DiscoverOptions, Discovery } from './discover/discover.ts';
export type { ApiMap, EndpointSummary } from './discover/map.ts';
export type { Preview, PreviewList, PreviewOptions } from './discover/preview/preview.ts';
export type { PreviewColumn } from './discover/preview/sample.ts';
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
export type { DataSetRecipe } from './run/all-sets.ts';
export { type Delivery, type DeliveryOptions, deliver } from './run/deliver.ts';
export { type Document, type PageNode, type ParseOptions, parse, readDocument } from './run/documents/document.ts';
export { type ExtractOptions, extract, type Source } from './run/documents/extract.ts';
export { type FetchOptions, fetchDocument } from './run/documents/fetch-document.ts';
export type { LoginOptions } from './run/login.ts';
export type { Progress, RecipeOptions, RunOptions, ScrapeOptions } from './run/options.ts';
export type { Report } from './run/report.ts';
export { IncompleteError, type Run } from './run/run.ts';
export { loadRecipe } from './run/run-recipe.ts';
export { scrape } from './run/scrape.ts';
export type { Status } from './run/verdict.ts';
export type { WorkerOptions } from './worker.ts';

/** Records and fields as a person chooses them, and what is done to them. */
export type Selection = Selector & Shape;

/** Makes sure that there is a browser, installing one if need be, and says which. */
export async function installBrowser(log?: Log, headed = false): Promise<string> {
  return (await import('./browser/install.ts')).installBrowser(log, headed);
}

/** Maps the API of the page at a URL, or of the traffic in a HAR file. */
export async function discover(source: string, options?: DiscoverOptions): Promise<Discovery> {
  return (await import('./discover/discover.ts')).discover(source, options);
}

/** Gives all the records of a recipe. Throws a UsageError at once for a bad recipe or option. */
export function run(recipe: AnyRecipe, options: RecipeOptions = {}): Run {
  const checked = checkRecipe(recipe);
  return 'crawl' in checked ? runCrawl(checked, options) : runList(checked, options);
}

/** Reads the first page or two of a URL or a recipe, and tells what a whole run would give. */
export async function preview(source: string | AnyRecipe, options: PreviewOptions = {}): Promise<Preview> {
  const { previewOf } = await import('./discover/preview/preview.ts');
  return previewOf(source, options, (own) => (typeof source === 'string' ? scrape(source, own) : run(source, own)));
}

/** Lets a person sign in, or with `steps` signs in unseen, and saves the browser's cookies and storage in a file. */
export async function login(url: string, path: string, options?: LoginOptions): Promise<void> {
  return (await import('./run/login.ts')).login(url, path, options);
}

/** Works for the runs that are started with the same `queue`, until the signal is aborted. */
export async function work(queue: string, options?: WorkerOptions): Promise<void> {
  return (await import('./worker.ts')).work(queue, options);
}

/** Learns each data set that a page shows or draws, and gives their recipes. */
export async function recipesFor(url: string, options?: ScrapeOptions): Promise<DataSetRecipe[]> {
  return (await import('./run/all-sets.ts')).recipesFor(url, options);
}
