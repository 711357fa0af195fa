import type { Context, Plan } from '../harvest/context.ts';
import { type Batches, stuck } from '../harvest/ending.ts';
import type { Lesson } from '../learn/learn.ts';
import { withoutAdvice } from '../model/errors.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import { rowsOf } from '../recipe/each.ts';
import { withInputs } from '../recipe/inputs.ts';
import type { Expectations, Recipe } from '../recipe/schema.ts';
import { withEnvironment } from '../recipe/values.ts';
import type { Identity } from '../state/store.ts';
import type { Learner } from './branches/sweep.ts';
import type { FillRates } from './expectations.ts';
import { expectationsOf, type Work } from './managed.ts';
import type { RecipeOptions } from './options.ts';
import { describeRecipe } from './report.ts';
import type { JobContext } from './run.ts';
import { type Findings, takeList } from './take-list.ts';
import { release, tryFirstPages } from './trial.ts';

/** The fields of a record's own page are not the list's to give. */
function listExpectations(recipe: Recipe, isVariant: boolean, rates: FillRates = {}): Expectations | undefined {
  const expected = expectationsOf(recipe, isVariant);
  const isOwn = (name: string): boolean => !recipe.details || name in (recipe.fingerprint?.fields ?? {});
  return {
    ...expected,
    fields: expected?.fields?.filter(isOwn),
    required: expected?.required?.filter(isOwn),
    filled: Object.fromEntries(Object.entries(rates).filter(([name]) => isOwn(name))),
  };
}

/** The work of getting one list: by a recipe, or by learning one. */
export abstract class ListJob implements Work {
  readonly urls: Work['urls'];
  readonly identity: Identity;
  readonly isVariant: boolean;
  protected readonly options: RecipeOptions;
  /** The list as the page showed it, if this run has rendered that. */
  protected seen: ListView[] = [];

  constructor(urls: Work['urls'], identity: Identity, options: RecipeOptions) {
    this.urls = urls;
    this.identity = identity;
    this.options = options;
    this.isVariant = Object.keys({ ...options.inputs, ...options.each }).length > 0;
  }

  async *batches(context: Context, job: JobContext): Batches {
    const list = this.list(context, job);
    const first = await list.next();
    if (first.done) return first.value;
    const all = release({ held: first.value }, list);
    if (!(job.run.recipe as Recipe | undefined)?.details) return yield* all;
    return yield* (await import('./branches/details.ts')).withDetails(all, () => this.seen, context, job, this.options);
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
      listExpectations(saved, this.isVariant, this.options.acceptCount ? {} : await run.usualRates(this.isVariant)),
      job.signal,
      this.options.limit,
    );
    if (!trial.symptom || job.signal.aborted || (this.options.acceptCount && trial.ending?.isEnd && trial.stillReads))
      return yield* release(trial, batches);
    log.warn(`The recipe may no longer fit (${withoutAdvice(trial.symptom)}); learning its page again`);
    const { heal } = await import('../learn/heal/heal.ts');
    const healed = await heal(
      saved,
      { isVariant: this.isVariant, stillReads: trial.stillReads, thinned: trial.thinned },
      context,
      job,
    );
    if (typeof healed === 'string') {
      log.warn(`The recipe was not healed: ${healed}`);
      report.notHealed = healed;
      return yield* release(trial, batches);
    }
    await batches.return(stuck('stopped'));
    for (const change of healed.changes) log.warn(`Healed ${change}`);
    Object.assign(report, { healed: true, healing: healed.changes.map((change) => context.secrets.mask(change)) });
    run.adopt(healed.recipe);
    return yield* this.#start(healed.recipe, context, job);
  }

  protected async *take(
    lesson: Lesson & { plan: Plan },
    context: Context,
    job: JobContext,
    learner?: Learner,
  ): Batches {
    const [{ run, report, log }, { plan }] = [job, lesson];
    Object.assign(report, describeRecipe(plan.recipe, context.secrets));
    log.info(`Reading ${report.endpoint}: ${report.paging}`);
    const { each, area } = plan.recipe;
    if (area) return yield* (await import('./branches/area.ts')).cover(plan, area, this.options, context, job);
    if (each)
      return yield* new (await import('./branches/sweep.ts')).Sweep(plan, context, job, learner).batches(
        each,
        this.options.limit,
      );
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

  async *#start(saved: Recipe, context: Context, job: JobContext): Batches {
    const { inputs = {}, each: given } = this.options;
    let ready = withEnvironment(saved, context.environment, context.secrets);
    Object.assign(context, { steps: ready.steps ?? [], declinesConsent: ready.declineConsent ?? false });
    if (Object.keys({ ...inputs, ...given }).some((name) => !Object.hasOwn(ready.inputs ?? {}, name))) {
      const rows = (given ? rowsOf(given) : [{}]).map((row) => ({ ...inputs, ...row }));
      ready = await (await import('../learn/inputs/learn-sweep.ts')).withNewInputs(ready, rows, context);
    }
    // A value that is given for an input takes the place of the recipe's sweep over it.
    const swept = Object.entries(given ?? ready.each ?? {}).filter(([name]) => !(name in inputs));
    const recipe = { ...withInputs(ready, inputs), each: swept.length > 0 ? Object.fromEntries(swept) : undefined };
    context.steps = recipe.steps ?? [];
    return yield* this.take({ plan: { recipe } }, context, job);
  }
}

export class RecipeJob extends ListJob {
  readonly #recipe: Recipe;

  constructor(url: string, identity: Identity, options: RecipeOptions, recipe: Recipe) {
    super([url], identity, options);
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
