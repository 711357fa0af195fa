import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import { DowserError, isRefusal, orFault, orNothing, withoutAdvice } from '../model/errors.ts';
import { formOf } from '../model/urls.ts';
import type { Choice } from '../network-sniffer/ranking/choice.ts';
import type { Each, Values } from '../recipe/each.ts';
import { URL_COLUMN } from '../recipe/each.ts';
import type { Recipe } from '../recipe/schema.ts';
import { learnNumbered } from './choose/data-set.ts';
import { learnPaging, learnSweep } from './inputs/learn-sweep.ts';
import { learn } from './learn.ts';

/** Learns the pages of one `scrape`, as its user asked for them. */
export class Learner {
  readonly #context: Context;
  readonly #choice: Choice;
  readonly #endpoint: number | undefined;

  constructor(context: Context, choice: Choice, endpoint?: number) {
    this.#context = context;
    this.#choice = choice;
    this.#endpoint = endpoint;
  }

  /** Undefined if the page says that its list is empty. */
  learnPage(url: string, context = this.#context): Promise<Plan | undefined> {
    const choice = this.#choice;
    return this.#endpoint === undefined
      ? learn(url, context, choice)
      : learnNumbered(url, this.#endpoint, context, choice);
  }

  /** For one address and values for its inputs, or for several addresses. Undefined if those share no recipe. */
  async learnSweep(urls: [string, ...string[]], each: Each | undefined): Promise<Plan | undefined> {
    const learnWith = (values: Each): Promise<Plan> =>
      learnSweep(urls[0], values, this.#context, (url, context) => this.learnPage(url, context));
    if (each) return learnWith(each);
    const alike = urls.filter((url) => formOf(url) === formOf(urls[0]));
    const plan = alike.length < 2 ? undefined : await orFault(learnWith({ [URL_COLUMN]: alike }));
    if (!(plan instanceof DowserError))
      return plan && { ...plan, recipe: { ...plan.recipe, each: { [URL_COLUMN]: urls } } };
    if (isRefusal(plan)) throw plan;
    this.#context.gate.log.info(`Learning each address by itself: ${withoutAdvice(plan.message)}`);
    return undefined;
  }

  /** A recipe that pages, from values that have more hits than those that it was learned from. */
  learnPaging(recipe: Recipe, values: Values): Promise<Recipe | undefined> {
    return orNothing(learnPaging(recipe, values, this.#context, this.#choice));
  }
}
