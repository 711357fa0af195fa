import type { Context } from '../harvest/context.ts';
import type { Batches } from '../harvest/ending.ts';
import type { Lesson } from '../learn/learn.ts';
import { DowserError, isRefusal, UsageError, withoutAdvice } from '../model/errors.ts';
import { Secrets } from '../model/secrets.ts';
import type { Step } from '../model/step.ts';
import { addressesIn } from '../model/step.ts';
import { formOf } from '../model/urls.ts';
import type { Choice } from '../network-sniffer/ranking/choice.ts';
import { type Each, rowsOf, URL_COLUMN } from '../recipe/each.ts';
import { pageInput } from '../recipe/page-inputs.ts';
import type { Recipe } from '../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../recipe/values.ts';
import { checkSelection, checkSteps } from '../recipe/yaml.ts';
import type { Learner } from './branches/sweep.ts';
import { savable } from './contexts.ts';
import { identityOf } from './job-name.ts';
import { ListJob } from './list-job.ts';
import { managed } from './managed.ts';
import { checkOptions, checkUrl, type ScrapeOptions } from './options.ts';
import { type JobContext, Run } from './run.ts';
import { checkExpressions } from './run-recipe.ts';

/** A recipe that was learned may name a password that only a step on the command line holds. */
function canBeFilledIn(recipe: Recipe, { environment, secrets }: Context): boolean {
  try {
    return Boolean(withEnvironment(recipe, environment, secrets));
  } catch (error) {
    if (error instanceof UsageError) return false;
    throw error;
  }
}

/** Learns a page's list, and reads it. */
class LearningJob extends ListJob {
  readonly #asked: ScrapeOptions;
  readonly #steps: Step[];

  constructor(urls: [string, ...string[]], asked: ScrapeOptions, steps: Step[]) {
    const { want, details, one, each, area, endpoint } = asked;
    super(urls, identityOf(urls, asked.steps, checkSelection(asked), want, details, one, each, area, endpoint), {
      ...asked,
      each: undefined,
      inputs: {},
    });
    this.#asked = asked;
    this.#steps = steps;
  }

  protected async *list(context: Context, job: JobContext): Batches {
    const { run, report, log } = job;
    // What an earlier run learned keeps the records in their shape, and spares the browser.
    const known = this.options.acceptCount ? undefined : run.storedRecipe<Recipe>();
    if (known && canBeFilledIn(known, context)) return yield* this.repeat(this.#asAsked(known, context), context, job);
    const { Choice } = await import('../network-sniffer/ranking/choice.ts');
    const choice = new Choice(this.#asked.want, checkSelection(this.#asked), { one: this.#asked.one });
    context.steps = this.#steps;
    const learner: Learner = {
      learnPage: (url) => this.#learn(url, context, choice),
      learnPaging: async (recipe, values) =>
        (await import('../learn/inputs/learn-sweep.ts')).learnPaging(recipe, values, context, choice),
    };
    const lesson = await this.#lesson(context, learner);
    if (!lesson)
      return yield* new (await import('./branches/sweep.ts')).Sweep(undefined, context, job, learner).batches(
        { [URL_COLUMN]: this.urls },
        this.options.limit,
      );
    const { plan, rival } = lesson;
    if (!plan) return { isEnd: true, reason: 'the page says that its list is empty' };
    const { details, area } = this.#asked;
    if (details)
      plan.recipe.details = { url: details === true ? '' : details, reuse: this.#asked.reuseDetails || undefined };
    if (area)
      plan.recipe.area = (await import('../learn/inputs/area-places.ts')).areaFor(
        plan.recipe,
        area,
        plan.anchor?.records ?? [],
        this.options,
      );
    run.adopt(savable(plan.recipe, context));
    this.seen = lesson.seen ?? [];
    report.alternative = rival ?? null;
    if (rival)
      log.warn(`The page has another list that is about as likely; to take it, add --want ${JSON.stringify(rival)}`);
    return yield* this.take({ ...lesson, plan }, context, job, learner);
  }

  /** The stored recipe with what this command says: which of its values are secrets, and whether details are reused. */
  #asAsked(known: Recipe, { environment, secrets }: Context): Recipe {
    const recipe = withoutGivenSecrets(withEnvironment(known, environment, secrets), secrets);
    return recipe.details
      ? { ...recipe, details: { ...recipe.details, reuse: this.#asked.reuseDetails || undefined } }
      : recipe;
  }

  async #learn(url: string, context: Context, choice: Choice): Promise<Lesson> {
    const { endpoint } = this.#asked;
    if (endpoint !== undefined)
      return (await import('../learn/choose/data-set.ts')).learnNumbered(url, endpoint, context, choice);
    return (await import('../learn/learn.ts')).learn(url, context, choice);
  }

  /** Undefined for addresses that share no template. */
  async #lesson(context: Context, { learnPage }: Learner): Promise<Lesson | undefined> {
    const [url, ...others] = this.urls;
    if (others.length === 0 && !this.#asked.each) return learnPage(url);
    const { learnSweep } = await import('../learn/inputs/learn-sweep.ts');
    if (others.length === 0) return learnSweep(url, this.#asked.each as Each, context, learnPage);
    const alike = this.urls.filter((one) => formOf(one) === formOf(url));
    const lesson =
      alike.length < 2
        ? undefined
        : await learnSweep(url, { [URL_COLUMN]: alike }, context, learnPage).catch((error: unknown) => {
            if (!(error instanceof DowserError) || isRefusal(error) || error instanceof UsageError) throw error;
            context.gate.log.info(`Learning each address by itself: ${withoutAdvice(error.message)}`);
          });
    if (lesson?.plan) lesson.plan.recipe.each = { [URL_COLUMN]: this.urls };
    return lesson ?? undefined;
  }
}

function checkPurpose(urls: string[], { each, area, endpoint, one, details, headers = {} }: ScrapeOptions): void {
  if (urls.length === 0) throw new UsageError('There is nothing to scrape; give the URL of a page.');
  if (Object.keys(headers).length > 0 && new Set(urls.map((url) => new URL(url).origin)).size > 1)
    throw new UsageError('A --header is bound to one origin, and the URLs have several; scrape each site on its own.');
  const ways = [urls.length > 1 && 'several URLs', each && '--each', area && '--area'].filter(Boolean);
  const clash =
    ways.length > 1
      ? ways
      : one && (area || details || endpoint)
        ? ['--one', area ? '--area' : details ? '--details' : '--endpoint']
        : undefined;
  if (clash) throw new UsageError(`scrape takes either ${clash.join(' or ')}; leave one out.`);
  if (endpoint !== undefined && !(Number.isInteger(endpoint) && endpoint >= 1))
    throw new UsageError(`--endpoint cannot be ${endpoint}; give a number that "dowser discover" shows.`);
  const [west = Number.NaN, south = Number.NaN, east = Number.NaN, north = Number.NaN] = area ?? [];
  if (
    area &&
    !(
      area.length === 4 &&
      south < north &&
      south >= -90 &&
      north <= 90 &&
      west !== east &&
      Math.abs(west) <= 180 &&
      Math.abs(east) <= 180
    )
  )
    throw new UsageError(
      `--area cannot be ${area}; give WEST,SOUTH,EAST,NORTH in degrees, such as -88.3,41.5,-87.3,42.2.`,
    );
}

/** Learns the list at a URL, or at each of several, and gives all its records. Throws a UsageError at once for a bad URL or option. */
export function scrape(url: string | string[], options: ScrapeOptions = {}): Run {
  const [urls, checked, secrets] = [
    [...new Set([url].flat().map(checkUrl))] as [string],
    checkOptions(options),
    new Secrets(),
  ];
  const steps = withEnvironment(checkSteps(checked.steps ?? []), process.env, secrets);
  checkExpressions(checkSelection(options));
  checkPurpose(urls, checked);
  secrets.addFromUrls([...urls, ...addressesIn(steps)], Object.keys(checked.each ?? {}));
  for (const name of Object.keys(checked.each ? (rowsOf(checked.each)[0] ?? {}) : {})) pageInput(name, urls[0], steps);
  return new Run(urls[0], checked, managed(new LearningJob(urls, checked, steps), checked), secrets);
}
