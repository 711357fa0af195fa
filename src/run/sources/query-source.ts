import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import type { Auth } from '../../harvest/credentials.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { collect, doubt } from '../../model/evidence.ts';
import type { Row } from '../../model/row.ts';
import type { Values } from '../../recipe/each.ts';
import { URL_COLUMN } from '../../recipe/each.ts';
import { bind, inputsOfPage, withInputs } from '../../recipe/inputs.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { Result, Task } from '../../state/ledger.ts';
import type { Scheduler } from '../tasks/runner.ts';
import type { TaskSource } from '../tasks/task-source.ts';
import { resultWithout } from '../tasks/task-source.ts';
import { readQuery } from './read-query.ts';

/** One query of a list: the values that its recipe is bound to. */
export interface Query extends Task {
  values: Values;
}

const OTHER_FORM = "Its address has another form than the recipe's page; scrape it by itself.";

/** The values of a recipe's inputs for one of a sweep's rows. Undefined for an address that the recipe does not fit. */
export function inputsFor(recipe: Recipe, values: Values): Values | undefined {
  const url = values[URL_COLUMN];
  return url === undefined ? values : inputsOfPage(recipe, url);
}

/** Asks one list many queries, with one set of credentials. */
export class QuerySource implements TaskSource<Query> {
  readonly isSerial = true;
  recipe: Recipe | undefined;
  /** A query is read no further once it has this many rows. */
  most: number;
  readonly #context: Context;
  readonly #scheduler: Scheduler | undefined;
  #auth: Auth | undefined;

  /** With a scheduler, the parts of a query are tasks of their own. */
  constructor(plan: Plan | undefined, context: Context, most = Infinity, scheduler?: Scheduler) {
    this.#scheduler = scheduler;
    this.recipe = plan?.recipe;
    this.most = most;
    this.#context = context;
    this.#auth = plan?.fetcher?.client.auth;
  }

  async read({ id, values }: Query): Promise<Result> {
    const bound = this.recipe && this.#bound(this.recipe, values);
    return bound ? this.ask(bound, this.most, id) : resultWithout(doubt('inputs', OTHER_FORM));
  }

  async ask(recipe: Recipe, most = this.most, parent?: string): Promise<Result> {
    const client = new Client(this.#context, recipe.credentials, recipe.credentials?.perInput ? undefined : this.#auth);
    const context = {
      ...this.#context,
      keepsBrowser: recipe.browser || recipe.totalOnPage || recipe.credentials?.perInput,
    };
    const isEnough = (_: Row[], count: number): boolean => count >= most;
    const options = { parent, scheduler: parent === undefined ? undefined : this.#scheduler };
    const result = await collect(readQuery({ recipe, fetcher: new PageFetcher(client) }, context, options), isEnough);
    this.#auth = client.auth ?? this.#auth;
    return result;
  }

  #bound(recipe: Recipe, values: Values): Recipe | undefined {
    if (recipe.area) return bind(recipe, Object.entries(recipe.area.set), (name) => values[name] ?? '0');
    const inputs = inputsFor(recipe, values);
    return inputs && withInputs(recipe, inputs);
  }
}
