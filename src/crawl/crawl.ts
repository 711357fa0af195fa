// Crawls: finding a site's pages by their links and sitemaps, as a branch of the table.

import { refuseExamples } from '../extract/column-examples.ts';
import { shapeOver } from '../extract/shape/shape-over.ts';
import { UsageError } from '../model/errors.ts';
import type { Rows } from '../model/evidence.ts';
import { Secrets } from '../model/secrets.ts';
import type { AnyRecipe, Child } from '../recipe/schema.ts';
import { type CrawlRecipe, FORMAT_VERSION } from '../recipe/schema.ts';
import { withEnvironment } from '../recipe/values.ts';
import { checkRecipe, checkSelection, checkShape } from '../recipe/yaml.ts';
import { addedTo, withChildrenApart } from '../run/children/child-options.ts';
import { checkExpressions, checkNeeds } from '../run/commands/run-recipe.ts';
import { marksOfJob, settingsOf } from '../run/job.ts';
import { recipeIdentity } from '../run/job-name.ts';
import { checkUrl } from '../run/options/option-values.ts';
import type { OptionsOf } from '../run/options/options.ts';
import { checkOptions, type RecipeOptions } from '../run/options/options.ts';
import { Run } from '../run/run.ts';
import { askedShape } from '../run/stages/shaping.ts';
import type { Table } from '../run/table.ts';
import type { JobIdentity } from '../state/store.ts';

export type CrawlOptions = OptionsOf<'crawl'> & Required<Pick<OptionsOf<'crawl'>, 'match'>>;

function runFor(recipe: CrawlRecipe, options: RecipeOptions, children: Child[] | undefined, isGiven = false): Run {
  const checked = checkOptions(options);
  const secrets = new Secrets();
  const { page, crawl } = withEnvironment(recipe, process.env, secrets);
  const urls: [string, ...string[]] = [page, ...(crawl.start ?? [])];
  secrets.addFromUrls([...urls, ...(crawl.sitemaps ?? [])]);
  if (!isGiven) secrets.addFromPaths(urls);
  const added = isGiven ? checkShape(options) : undefined;
  const settings = settingsOf(checked, recipe);
  const marks = [...marksOfJob(settings, checked), ...addedTo(recipe.children, children)];
  const identify = (one: AnyRecipe): JobIdentity =>
    recipeIdentity(one, marks.length > 0 ? [added, marks] : (added ?? {}));
  const shape = added ? shapeOver(recipe.shape, added) : recipe.shape;
  checkExpressions(recipe.records ?? {}, shape);
  if (Object.keys(checked.headers ?? {}).length > 0 && new Set(urls.map((url) => new URL(url).origin)).size > 1)
    throw new UsageError(
      'A --header is bound to one origin, and the crawl starts at several; crawl each site on its own.',
    );
  async function* rows(table: Table): Rows {
    table.runtime.log.info(`Crawling ${new URL(page).host}`);
    return yield* (await import('./crawl-branch.ts')).crawlRows(recipe, table);
  }
  return new Run(
    page,
    {
      site: {
        urls,
        identity: identify(recipe),
        isVariant: Boolean(added?.keep ?? added?.explode),
        isCrawl: true,
      },
      given: isGiven ? { recipe, identify } : undefined,
      shape,
      settings,
      children,
      rows,
    },
    checked,
    secrets,
  );
}

export function runCrawl(recipe: CrawlRecipe, given: RecipeOptions): Run {
  const { children, options } = withChildrenApart(given, recipe.children);
  checkNeeds(recipe, checkOptions(options));
  refuseExamples(options);
  if (Object.keys({ ...options.inputs, ...options.each }).length > 0)
    throw new UsageError('A crawl has no inputs; leave out --input and --each.');
  return runFor(recipe, options, children, true);
}

export function crawl(urls: string | string[], given: CrawlOptions): Run {
  const { children, options } = withChildrenApart(given);
  refuseExamples(options);
  const [page, ...start] = [urls].flat().map(checkUrl);
  const { include, exclude, hosts, depth, maxPages, robotsSitemaps, key, ignore } = options;
  const match = [options.match ?? []].flat().filter(Boolean);
  if (match.length === 0) throw new UsageError("Say which pages become records, as in --match '/item/*'.");
  const selection = JSON.parse(JSON.stringify(checkSelection(options)));
  const headers = Object.keys(checkOptions(options).headers ?? {});
  const recipe = {
    version: FORMAT_VERSION,
    page,
    needsHeaders: headers.length > 0 ? headers : undefined,
    needsSignIn: options.storageState === undefined ? undefined : true,
    crawl: {
      start: start.length > 0 ? start : undefined,
      match,
      include,
      exclude,
      hosts,
      depth,
      maxPages,
      sitemaps: options.sitemaps?.map(checkUrl),
      robotsSitemaps: robotsSitemaps === false ? false : undefined,
    },
    records: Object.keys(selection).length > 0 ? selection : undefined,
    shape: askedShape(options),
    children,
    accept: options.accept,
    changes: key || ignore ? { key, ignore } : undefined,
  };
  return runFor(checkRecipe(recipe, 'The crawl') as CrawlRecipe, options, children);
}
