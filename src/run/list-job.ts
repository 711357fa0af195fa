import { type Batches, ended, stuck } from '../harvest/ending.ts';
import type { Context, Plan } from '../learn/context.ts';
import type { Lesson } from '../learn/learn.ts';
import type { Shown } from '../learn/shown.ts';
import { UsageError } from '../model/errors.ts';
import { withInputs } from '../recipe/inputs.ts';
import type { Expectations, Recipe } from '../recipe/schema.ts';
import { withEnvironment } from '../recipe/values.ts';
import { savable } from './contexts.ts';
import { release, tryFirstPages } from './heal/trial.ts';
import { expectationsOf, type Work } from './managed.ts';
import type { RecipeOptions } from './options.ts';
import { describeRecipe } from './report.ts';
import type { JobContext } from './run.ts';
import { type Findings, takeList } from './take-list.ts';

/** The fields of a record's own page are not the list's to give. */
function listExpectations(recipe: Recipe, isVariant: boolean): Expectations | undefined {
  const expected = expectationsOf(recipe, isVariant);
  const isOwn = (name: string): boolean => !recipe.details || name in (recipe.fingerprint?.fields ?? {});
  return { ...expected, fields: expected?.fields?.filter(isOwn), required: expected?.required?.filter(isOwn) };
}

/** The work of getting one list: by a recipe, or by learning one. */
export abstract class ListJob implements Work {
  readonly urls: [string];
  readonly identity: string;
  readonly isVariant: boolean;
  protected readonly options: RecipeOptions;
  /** The list as the page showed it, if this run has rendered that. */
  protected seen: Shown[] = [];

  constructor(url: string, identity: string, options: RecipeOptions) {
    this.urls = [url];
    this.identity = identity;
    this.options = options;
    this.isVariant = Object.keys(options.inputs ?? {}).length > 0;
  }

  async *batches(context: Context, job: JobContext): Batches {
    const list = this.list(context, job);
    const first = await list.next();
    if (first.done) return first.value;
    const all = release({ held: first.value }, list);
    if (!(job.run.recipe as Recipe).details) return yield* all;
    return yield* (await import('./details.ts')).withDetails(all, () => this.seen, context, job, this.options);
  }

  protected abstract list(context: Context, job: JobContext): Batches;

  /** Follows a saved recipe, and heals it if its first pages show that it no longer fits. */
  protected async *repeat(saved: Recipe, context: Context, job: JobContext): Batches {
    const { run, report, log } = job;
    run.recipe = saved;
    const batches = this.#start(saved, context, job);
    if (this.options.heal === false) return yield* batches;
    const trial = await tryFirstPages(
      batches,
      saved,
      listExpectations(saved, this.isVariant),
      job.signal,
      this.options.limit,
    );
    if (!trial.symptom || job.signal.aborted || (this.options.acceptCount && trial.ending?.isEnd && trial.stillReads))
      return yield* release(trial, batches);
    log.warn(`The recipe may no longer fit (${trial.symptom.split(';')[0]}); learning its page again`);
    const { heal } = await import('./heal/heal.ts');
    const cure = await heal(saved, { isVariant: this.isVariant, stillReads: trial.stillReads }, context, job);
    if (typeof cure === 'string') {
      log.warn(`The recipe was not healed: ${cure}`);
      report.notHealed = cure;
      return yield* release(trial, batches);
    }
    await batches.return(stuck('stopped'));
    for (const change of cure.changes) log.warn(`Healed ${change}`);
    Object.assign(report, { healed: true, healing: cure.changes.map((change) => context.secrets.mask(change)) });
    run.adopt(cure.recipe);
    return yield* this.#start(cure.recipe, context, job);
  }

  protected async *take(lesson: Lesson & { plan: Plan }, context: Context, { run, report, log }: JobContext): Batches {
    Object.assign(report, describeRecipe(lesson.plan.recipe, context.secrets));
    log.info(`Reading ${report.endpoint}: ${report.paging}`);
    const findings: Findings = { expected: null, misfits: [] };
    const batches = takeList(lesson, context, findings);
    try {
      for (;;) {
        const { done, value } = await batches.next();
        Object.assign(report, { expected: findings.expected, misfits: findings.misfits });
        if (!done) yield value;
        else if (run.isRecipeNew) run.recipe = { ...(run.recipe as Recipe), ...findings.amendments };
        if (done) return value;
      }
    } finally {
      await batches.return(stuck('stopped'));
    }
  }

  #start(saved: Recipe, context: Context, job: JobContext): Batches {
    const recipe = withInputs(withEnvironment(saved, context.environment, context.secrets), this.options.inputs ?? {});
    Object.assign(context, { steps: recipe.steps ?? [], declinesConsent: recipe.declineConsent ?? false });
    return this.take({ plan: { recipe } }, context, job);
  }
}

export class RecipeJob extends ListJob {
  readonly #recipe: Recipe;

  constructor(url: string, identity: string, options: RecipeOptions, recipe: Recipe) {
    super(url, identity, options);
    this.#recipe = recipe;
  }

  protected list(context: Context, job: JobContext): Batches {
    const { expect, changes } = this.#recipe;
    const healed = this.options.heal === false ? undefined : job.run.storedRecipe<Recipe>();
    if (healed)
      job.log.warn('Following the recipe as an earlier run healed it; --update-recipe writes that into its file');
    return this.repeat(healed ? { ...healed, expect, changes } : this.#recipe, context, job);
  }
}

export class LearningJob extends ListJob {
  readonly #learn: (context: Context) => Promise<Lesson>;

  constructor(url: string, identity: string, options: RecipeOptions, learn: (context: Context) => Promise<Lesson>) {
    super(url, identity, options);
    this.#learn = learn;
  }

  protected async *list(context: Context, job: JobContext): Batches {
    const { run, report, log } = job;
    // What an earlier run learned keeps the records in their shape, and spares the browser.
    const known = this.options.acceptCount ? undefined : run.storedRecipe<Recipe>();
    if (known && canBeFilledIn(known, context)) return yield* this.repeat(known, context, job);
    const lesson = await this.#learn(context);
    const { plan, rival } = lesson;
    if (!plan) return ended('the page says that its list is empty');
    run.adopt(savable(plan.recipe, context));
    this.seen = lesson.seen ?? [];
    report.alternative = rival ?? null;
    if (rival)
      log.warn(`The page has another list that is about as likely; to take it, add --want ${JSON.stringify(rival)}`);
    return yield* this.take({ ...lesson, plan }, context, job);
  }
}

/** A recipe that was learned may name a password that only a step on the command line holds. */
function canBeFilledIn(recipe: Recipe, { environment, secrets }: Context): boolean {
  try {
    return Boolean(withEnvironment(recipe, environment, secrets));
  } catch (error) {
    if (error instanceof UsageError) return false;
    throw error;
  }
}
