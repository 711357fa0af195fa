import { examplesIn, withExamplesAsColumns } from '../../extract/column-examples.ts';
import { nameOfTarget } from '../../extract/controls/named-pager.ts';
import { languageOf } from '../../extract/formats/dom.ts';
import { partsOfKey } from '../../extract/shape/comparisons.ts';
import type { Context } from '../../harvest/context.ts';
import { SAYS_EMPTY } from '../../harvest/endings/common.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { findExamples, withFieldsOfDetails, withStandardFields } from '../../learn/list/standard-fields.ts';
import { UsageError } from '../../model/errors.ts';
import type { Rows } from '../../model/evidence.ts';
import { Secrets } from '../../model/secrets.ts';
import { shellWord } from '../../model/shell.ts';
import { addressesIn } from '../../model/step.ts';
import { differingParts, partsOf } from '../../model/urls.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { URL_COLUMN, valueRowsOf } from '../../recipe/each.ts';
import { pageInput } from '../../recipe/page-inputs.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import { checkSelection, checkSteps } from '../../recipe/yaml.ts';
import { askedOf, withChildrenApart } from '../children/child-options.ts';
import { askedDetails } from '../children/detail-choice.ts';
import { finishList } from '../children/held-list.ts';
import { savable } from '../contexts.ts';
import { marksOfJob, settingsOf } from '../job.ts';
import { identityOf } from '../job-name.ts';
import { checkUrl } from '../options/option-values.ts';
import { checkOptions, type ScrapeOptions } from '../options/options.ts';
import { Run } from '../run.ts';
import { readPlan } from '../sources/list.ts';
import { readHealing } from '../sources/trial.ts';
import { askedShape } from '../stages/shaping.ts';
import type { Table } from '../table.ts';
import { checkDetails, checkExpressions } from './run-recipe.ts';

/** A recipe that was learned may name a password that only a step on the command line holds. */
function canBeFilledIn(recipe: Recipe, { environment, secrets }: Context): boolean {
  try {
    return Boolean(withEnvironment(recipe, environment, secrets));
  } catch (error) {
    if (error instanceof UsageError) return false;
    throw error;
  }
}

/** The stored recipe with what this command says: which of its values are secrets, and whether details are reused. */
function asAsked(known: Recipe, { reuseDetails, accept }: ScrapeOptions, { environment, secrets }: Context): Recipe {
  const recipe = { ...withoutGivenSecrets(withEnvironment(known, environment, secrets), secrets), accept };
  return recipe.details ? { ...recipe, details: { ...recipe.details, reuse: reuseDetails || undefined } } : recipe;
}

/** What the user has written where a field's name goes. */
function fieldsNamedIn(asked: ScrapeOptions): string[] {
  const { columns, types, keep, explode, key, ignore, download, details, lat, lon } = asked;
  const all = [
    columns,
    Object.keys({ ...types, ...keep }).map((one) => partsOfKey(one)[0]),
    explode,
    key,
    ignore,
    download,
    details,
    lat,
    lon,
  ];
  return all.flat().filter((one) => typeof one === 'string');
}

/** Learns a page's list, and reads it. */
class Scrape {
  /** The list as the page showed it, if this run has rendered that. */
  seen: ListView[] = [];
  readonly #urls: [string, ...string[]];
  readonly #asked: ScrapeOptions;
  readonly #table: Table;

  constructor(urls: [string, ...string[]], asked: ScrapeOptions, table: Table) {
    this.#urls = urls;
    this.#asked = asked;
    this.#table = table;
  }

  async *rows(): Rows {
    const table = this.#table;
    const asked = this.#asked;
    const { context } = table;
    // What an earlier run learned keeps the records in their shape, and spares the browser.
    const known = asked.acceptCount ? undefined : table.recipe.stored<Recipe>();
    if (known && canBeFilledIn(known, context)) {
      table.setShape(known.shape);
      return yield* readHealing(asAsked(known, asked, context), table);
    }
    const { Learner: ForScrape } = await import('../../learn/learner.ts');
    const learner = new ForScrape(
      context,
      new Choice(asked.want, checkSelection(asked), {
        one: asked.one,
        hasDetails: askedDetails(asked) !== undefined,
        hasChildren: table.children.length > 0,
        parts: asked.allParts ? 'all' : 'paging',
        pager: asked.next === undefined ? undefined : nameOfTarget(asked.next),
        swept: this.#swept,
        examples: examplesIn(table.job.shape),
        named: fieldsNamedIn(asked),
      }),
      asked.endpoint,
    );
    const isSweep = this.#urls.length > 1 || asked.each;
    const plan = await (isSweep
      ? learner.learnSweep(this.#urls, asked.each)
      : learner.learnPage(this.#urls[0], { ...context, defers: this.#mayDefer }));
    if (plan) return yield* readPlan(await this.#adopt(plan), table, learner);
    if (!isSweep) return SAYS_EMPTY;
    const { SweepBranch } = await import('../sources/sweep.ts');
    return yield* table.branch(new SweepBranch(undefined, { [URL_COLUMN]: this.#urls }, table, learner));
  }

  /** Whether the plan is read as it is, by this process alone. A limit ends the run before a recipe could be finished. */
  get #mayDefer(): boolean {
    const { area, endpoint, state, queue, limit } = this.#asked;
    const { runtime, increment } = this.#table;
    const isPlain = [area, endpoint, state, queue, increment, runtime.watcher].every((one) => one === undefined);
    return isPlain && !(limit !== undefined && runtime.keepsRecipe);
  }

  /** The values that differ from one input or address to the next. */
  get #swept(): string[] {
    const [first, ...others] = this.#urls;
    const ofUrls = others.flatMap((url) =>
      differingParts(first, url).flatMap((at) => [first, url].flatMap((one) => partsOf(one).get(at) ?? [])),
    );
    return [...ofUrls, ...Object.values(this.#asked.each ?? {}).flat()].map((value) =>
      value.toLowerCase().replace(/\.\w+$/, ''),
    );
  }

  async #adopt(plan: Plan): Promise<Plan> {
    const { recipe, anchor, unsure, seen = [] } = plan;
    const { area, reuseDetails } = this.#asked;
    const table = this.#table;
    const details = askedDetails(this.#asked);
    if (details) recipe.details = { ...details, reuse: reuseDetails || undefined };
    if (area)
      recipe.area = (await import('../../learn/inputs/area-places.ts')).areaFor(
        recipe,
        area,
        anchor?.records ?? [],
        this.#asked,
      );
    recipe.accept = this.#asked.accept;
    if (this.#asked.next !== undefined && recipe.paging && (recipe.paging.press ?? recipe.paging.link))
      recipe.paging.trust = true;
    recipe.records = withStandardFields(plan);
    const shape = findExamples(plan, table.job.shape);
    Object.assign(recipe, details ? withFieldsOfDetails(plan, shape) : { shape });
    table.setShape(recipe.shape);
    if (recipe.source !== 'dom') recipe.language = seen[0] && languageOf(seen[0].text.dom);
    if (this.#asked.allParts && recipe.parts?.of !== 'filters')
      table.runtime.log.warn('The page offers no years or categories beside its list, so --all-parts adds nothing');
    table.recipe.adopt(savable(recipe, table.context));
    this.seen = seen;
    table.note({ alternative: unsure?.alternative });
    if (unsure?.alternative && !unsure.doubt)
      table.runtime.log.warn(
        `The page has another list that is about as large; to take it, add --want ${shellWord(unsure.alternative)}`,
      );
    return plan;
  }
}

function checkPurpose(urls: string[], options: ScrapeOptions): void {
  const { each, area, endpoint, one, perInput, headers = {} } = options;
  const details = askedDetails(options);
  if (urls.length === 0) throw new UsageError('There is nothing to scrape; give the URL of a page.');
  if (Object.keys(headers).length > 0 && new Set(urls.map((url) => new URL(url).origin)).size > 1)
    throw new UsageError('A --header is bound to one origin, and the URLs have several; scrape each site on its own.');
  const sweeps = [urls.length > 1 && 'several URLs', each && '--each', area && '--area'].filter(Boolean);
  const [ofList] = [area && '--area', details && '--details', endpoint && '--endpoint'].filter(Boolean);
  const clash = [sweeps, one && ofList ? ['--one', ofList] : []].find(({ length }) => length > 1);
  if (clash) throw new UsageError(`scrape takes either ${clash.join(' or ')}; leave one out.`);
  if (perInput && !each && urls.length === 1)
    throw new UsageError('--per-input needs several inputs; add --each or more URLs, or leave it out.');
}

export function scrape(url: string | string[], given: ScrapeOptions = {}): Run {
  const { children, options } = withChildrenApart(withExamplesAsColumns(given));
  const secrets = new Secrets();
  const urls = [...new Set(withEnvironment({ start: [url].flat() }, process.env, secrets).start.map(checkUrl))] as [
    string,
  ];
  const checked = checkOptions(options);
  const steps = withEnvironment(checkSteps(checked.steps ?? []), process.env, secrets);
  const shape = askedShape(options);
  checkExpressions(checkSelection(options), shape);
  checkPurpose(urls, checked);
  secrets.addFromUrls([...urls, ...addressesIn(steps)], Object.keys(checked.each ?? {}));
  secrets.addFromPaths(urls);
  for (const name of Object.keys(checked.each ? (valueRowsOf(checked.each)[0] ?? {}) : {}))
    pageInput(name, urls[0], steps);
  const { want, one, each, area, endpoint } = checked;
  const details = askedDetails(checked);
  const settings = settingsOf(checked);
  checkDetails(details);
  const identity = identityOf(
    urls,
    checked.steps,
    { ...checkSelection(checked), ...shape },
    // State format 1 names a job with one text as such.
    want?.length === 1 ? want[0] : want,
    details?.records ? details : checked.details,
    one,
    each,
    area,
    endpoint,
    ...(checked.allParts ? ['all parts'] : []),
    ...(checked.next === undefined ? [] : [nameOfTarget(checked.next)]),
    ...marksOfJob(settings, checked),
    ...(children ? [askedOf(children)] : []),
  );
  const rows = (table: Table): Rows => {
    const list = new Scrape(urls, checked, table);
    return finishList(list.rows(), details, table, () => list.seen);
  };
  return new Run(
    urls[0],
    { site: { urls, identity, steps }, shape, settings, fields: checked.fields, children, rows },
    checked,
    secrets,
  );
}
