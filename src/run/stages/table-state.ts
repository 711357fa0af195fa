// What is known of one table of a run's output, for its sources and its stages to go by.

import type { Shaped } from '../../extract/shape/shaper.ts';
import { selectorOf } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import type { Recognition, Tracking } from '../../model/identity.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Earlier } from '../../output/output.ts';
import type { History } from '../../state/history.ts';
import type { ContextBase } from '../contexts.ts';
import { RunRecipe } from '../current-recipe.ts';
import type { TableJob, Watcher } from '../job.ts';
import { fileColumnsOf } from '../job.ts';
import type { RecipeOptions } from '../options/options.ts';
import type { Facts } from '../report.ts';
import type { Scheduler } from '../tasks/runner.ts';
import { originOf, Shaping } from './shaping.ts';

/** What the tables of one run share. */
export interface Runtime extends ContextBase {
  /** The recipe may be saved, so it is worth finishing. */
  keepsRecipe?: boolean;
  /** Undefined for a job that reads given documents. */
  context: Context | undefined;
  scheduler: Scheduler;
  watcher: Watcher | undefined;
}

/** What a table that adds to its earlier records knows of them. */
export interface Adding {
  hasEarlier: boolean;
  /** The list had rows, whether or not any was wanted. */
  hasSeenRows: boolean;
  /** The list's first records, wanted or not. */
  first: JsonObject[];
  /** How the earlier records that this run has written again are known. */
  addition: Recognition;
  addToHistory(): Promise<void>;
}

export abstract class TableState {
  readonly job: TableJob;
  readonly options: RecipeOptions;
  readonly recipe: RunRecipe;
  readonly shaping: Shaping;
  /** The first records that were written, before any transform. */
  readonly sample: Shaped[] = [];
  facts: Facts = {};
  /** How many records have been written, and the names of their fields. */
  count = 0;
  columns: string[] = [];
  /** The file that the records would replace. */
  output: Earlier | undefined;
  history: History | undefined;
  /** For a run that takes only what is recent or new. */
  adding: Adding | undefined;
  runtime!: Runtime;

  constructor(job: TableJob, options: RecipeOptions) {
    this.job = job;
    this.options = options;
    this.recipe = new RunRecipe(job.given, options);
    this.shaping = new Shaping(job.shape ?? {}, () => ({
      ...(this.recipe.current
        ? originOf(this.recipe.current)
        : { fields: job.fields, isData: this.facts.source === 'api' }),
      later: job.settings?.download?.fields.flatMap(fileColumnsOf),
    }));
  }

  /** For a limited run: the count of records or pages that it stopped at, or the depth of a crawl. */
  abstract get cut(): Facts['cut'];

  /** The run has as many records as the user asked for. */
  abstract get isFull(): boolean;

  get isLimited(): boolean {
    return this.cut !== undefined;
  }

  get context(): Context {
    return this.runtime.context as Context;
  }

  /** How its records are known among earlier ones. A crawl's page with one record is known by its address. */
  get recognition(): Tracking {
    const { tracking, current } = this.recipe;
    const isOfPages = current !== undefined && 'crawl' in current && !selectorOf(current.records ?? {});
    return { ...tracking, key: tracking.key ?? (isOfPages && !this.shaping.shape.explode ? ['_url'] : undefined) };
  }

  /** The pages and files of the last run are taken as they are, without asking the site. */
  get reusesDetails(): boolean {
    const { allDetails, reuseDetails } = this.options;
    return !allDetails && Boolean(reuseDetails || this.recipe.ofList?.details?.reuse);
  }
}
