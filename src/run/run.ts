import { DowserError, UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import type { Secrets } from '../model/secrets.ts';
import type { AnyRecipe } from '../recipe/schema.ts';
import { checkSettings } from '../recipe/yaml.ts';
import type { Job, Written } from './engine.ts';
import { Engine } from './engine.ts';
import type { RecipeOptions } from './options/options.ts';
import type { Report } from './report.ts';

/** A run ended without the whole list. The records that were yielded before it are good. */
export class IncompleteError extends DowserError {
  override name = 'IncompleteError';
  readonly report: Report;

  constructor(report: Report, cause: unknown) {
    super(report.reason, { cause });
    this.report = report;
  }
}

/**
 * A list's records, to be iterated once. Nothing happens until the iteration starts, and it ends quietly only if
 * the list is whole: otherwise it throws an IncompleteError after the last record that could be had.
 */
export class Run<T extends object = JsonObject> implements AsyncIterable<T> {
  /** Final once the iteration has ended, however it ended. */
  readonly report: Report;
  /** @internal */
  readonly engine: Engine;
  #hasStarted = false;

  constructor(url: string | null, job: Job, options: RecipeOptions, secrets: Secrets) {
    this.engine = new Engine(url, job, options, secrets);
    this.report = this.engine.report;
  }

  /** Known from the first record on. It holds no secret. */
  get recipe(): AnyRecipe | undefined {
    const { recipe, job } = this.engine.table;
    const { since, newOnly, perInput, download, encoding, ...read } = recipe.current ?? ({} as AnyRecipe);
    // What one run of a recipe was told is not kept in it.
    return (
      recipe.current && ({ ...read, ...(job.given ? checkSettings(job.given.recipe) : job.settings) } as AnyRecipe)
    );
  }

  async toArray(): Promise<T[]> {
    const records: T[] = [];
    for await (const record of this) records.push(record);
    return records;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T, void> {
    for await (const [, records] of this.batches(1)) yield records[0] as T;
  }

  /** @internal The records, at most so many at a time. */
  async *batches(most: number): AsyncGenerator<Written, void> {
    if (this.#hasStarted) throw new UsageError('A run can be iterated only once; start another.');
    this.#hasStarted = true;
    yield* this.engine.records(most);
    const { report } = this;
    const { cause } = this.engine;
    if (cause instanceof UsageError && report.records === 0) throw cause;
    if (report.status !== 'complete') throw new IncompleteError(report, cause);
  }
}
