import { lineageOf, withLineage } from '../../extract/lineage.ts';
import type { Context, Plan } from '../../harvest/context.ts';
import { type Batches, type Ending, ended, failed, stuck } from '../../harvest/ending.ts';
import type { Lesson } from '../../learn/learn.ts';
import { DowserError, isFault, isRefusal, orNothing } from '../../model/errors.ts';
import { entriesOf, type JsonObject, objectFrom, stringifyJson } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { formOf, partsOf } from '../../model/urls.ts';
import { type Each, rowsOf, URL_COLUMN } from '../../recipe/each.ts';
import { withInputs } from '../../recipe/inputs.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { savable } from '../contexts.ts';
import type { JobContext } from '../run.ts';
import { type Answer, Queries } from './queries.ts';
import { Sightings } from './union.ts';

type Row = Record<string, string>;

/** What a sweep can do about a row that its recipe does not serve, when it is learning. */
export interface Learner {
  /** A plan that pages, from values that have more hits than those that the recipe was learned from. */
  learnPaging(recipe: Recipe, values: Row): Promise<Plan | undefined>;
  learnPage(url: string): Promise<Lesson>;
}

const MOST_FAILURES_IN_A_ROW = 3;
const LEAST_PAGE = 5;

const isPaged = ({ paging }: Recipe): boolean =>
  Boolean(paging && (paging.set ?? paging.next ?? paging.link ?? paging.press ?? paging.scroll ?? paging.ids));

/** Reads a list once for each row of values. */
export class Sweep {
  #recipe: Recipe | undefined;
  readonly #queries: Queries;
  readonly #context: Context;
  readonly #job: JobContext;
  readonly #learner: Learner | undefined;
  /** The most records that have been seen to come on one page with no pager. */
  #unpagedUpTo: number;

  /** With no plan, each row is an address that is learned by itself. */
  constructor(plan: Plan | undefined, context: Context, job: JobContext, learner?: Learner) {
    this.#recipe = plan?.recipe;
    this.#queries = new Queries(plan ?? { recipe: { records: {} } as Recipe }, context, job);
    this.#context = context;
    this.#job = job;
    this.#learner = learner;
    this.#unpagedUpTo = plan?.anchor?.records.length ?? 0;
  }

  async *batches(each: Each, limit = Infinity): Batches {
    const { report, secrets, log } = this.#job;
    const key = this.#job.run.tracking.key ?? (this.#recipe?.key === undefined ? [] : [this.#recipe.key]);
    const [rows, sightings, firsts] = [rowsOf(each), new Sightings(key), new Set<string>()];
    const faults: Ending[] = [];
    let [failuresInARow, written, hits] = [0, 0, 0];
    report.inputs = [];
    for (const row of rows) {
      const input = Object.fromEntries(Object.entries(row).map(([name, value]) => [name, secrets.inRecord(value)]));
      if (failuresInARow >= MOST_FAILURES_IN_A_ROW) {
        report.inputs.push({
          input,
          status: 'failed',
          records: 0,
          repeats: 0,
          reason: 'It was not tried, as the last ones before it had failed.',
        });
        continue;
      }
      const { rows: found, ending } = await this.#queries.remembered(JSON.stringify(row), () =>
        this.#answer(row, limit + written),
      );
      const identities = sightings.identitiesOf(found);
      const fresh = found.filter((_, index) => sightings.isNew(identities[index]));
      const status = ending.isEnd
        ? 'complete'
        : found.length > 0
          ? 'partial'
          : isRefusal(ending.error)
            ? 'refused'
            : 'failed';
      report.inputs.push({
        input,
        status,
        records: found.length,
        repeats: found.length - fresh.length,
        reason: secrets.mask(ending.reason),
      });
      log[ending.isEnd ? 'debug' : 'warn'](
        `${Object.values(input).join(', ')}: ${counted(found.length, 'record')}; ${ending.reason}`,
      );
      if (!ending.isEnd) faults.push(ending);
      // A few values that the site rejects are no reason to stop, once others have worked.
      const isOutage = isFault(ending.error, 'outage') || (ending.status ?? 0) >= 429 || hits === 0;
      failuresInARow =
        status === 'complete' || status === 'partial' || !isOutage || row[URL_COLUMN] ? 0 : failuresInARow + 1;
      hits += Number(found.length > 0);
      if (found.length > 0 && firsts.size < 2) firsts.add(stringifyJson(found));
      written += fresh.length;
      const tags = Object.entries(input).map(([name, value]): [string, string] => [
        name.startsWith('_') ? name : `_${name}`,
        value,
      ]);
      yield fresh.map((record) =>
        withLineage(
          objectFrom([...tags, ...entriesOf(record)]),
          lineageOf(record) ?? { whole: record, base: '', misfits: [] },
        ),
      );
    }
    const [first] = faults;
    const unfinished = report.inputs.filter(({ status }) => status !== 'complete');
    if (first) {
      const reason = `${unfinished.length} of ${counted(rows.length, 'input')} did not come out whole, first ${Object.values(unfinished[0]?.input ?? {}).join(', ')}: ${first.reason}`;
      return { ...first, reason, mayResume: true };
    }
    if (hits >= 3 && firsts.size === 1 && !each[URL_COLUMN])
      return stuck('every input gave the same records, so the site does not heed them');
    const fault = this.#queries.refiner.unmatched() ?? this.#queries.refiner.misfit();
    return fault
      ? failed(fault)
      : ended(
          `each of the ${counted(rows.length, 'input')} came out whole${hits < rows.length ? `, ${rows.length - hits} with no hits` : ''}`,
        );
  }

  #valuesOf(recipe: Recipe, row: Row): Row | undefined {
    const url = row[URL_COLUMN];
    if (url === undefined) return row;
    const [parts, own] = [partsOf(url), partsOf(recipe.page)];
    const fits =
      formOf(url) === formOf(recipe.page) &&
      [...parts].every(([at, value]) => at in (recipe.inputs ?? {}) || own.get(at) === value);
    return fits ? Object.fromEntries([...parts].filter(([at]) => at in (recipe.inputs ?? {}))) : undefined;
  }

  async #answer(row: Row, most: number): Promise<Answer> {
    const [recipe, url] = [this.#recipe, row[URL_COLUMN]];
    const values = recipe && this.#valuesOf(recipe, row);
    const answer = recipe && values && (await this.#ask(recipe, values, most));
    // An address that only looks like the others may be a page of another kind.
    if (
      url !== undefined &&
      this.#learner &&
      (!answer || (answer.rows.length === 0 && !isRefusal(answer.ending.error)))
    )
      return this.#learnAlone(url, this.#learner, most);
    return (
      answer || {
        rows: [],
        ending: failed(new DowserError("Its address has another form than the recipe's page; scrape it by itself.")),
      }
    );
  }

  async #ask(recipe: Recipe, values: Row, most: number): Promise<Answer> {
    const answer = await this.#queries.ask(withInputs(recipe, values), most);
    const { rows, ending } = answer;
    if (
      ending.status === 404 &&
      rows.length === 0 &&
      !recipe.one &&
      !recipe.each?.[URL_COLUMN] &&
      (await this.#stillAnswers(recipe))
    )
      return { rows, ending: ended('the site answers 404 for it, and still answers for the example') };
    const looksFull = ending.isEnd
      ? rows.length > this.#unpagedUpTo && rows.length >= LEAST_PAGE && !recipe.total
      : !ending.error && rows.length > 0 && rows.length < most;
    if (!this.#learner || isPaged(recipe) || recipe.one || !looksFull || rows.length <= this.#unpagedUpTo)
      return answer;
    this.#unpagedUpTo = rows.length;
    const plan = await orNothing(this.#learner.learnPaging(recipe, values));
    if (!plan) return answer;
    this.#recipe = plan.recipe;
    this.#job.run.amend(savable(plan.recipe, { ...this.#context, steps: plan.recipe.steps ?? [] }));
    return this.#queries.ask(withInputs(plan.recipe, values), most);
  }

  #control: Promise<boolean> | undefined;

  #stillAnswers(recipe: Recipe): Promise<boolean> {
    this.#control ??= this.#queries.ask(recipe, 1).then(({ rows, ending }) => rows.length > 0 || ending.isEnd);
    return this.#control;
  }

  async #learnAlone(url: string, learner: Learner, most: number): Promise<Answer> {
    try {
      const { plan } = await learner.learnPage(url);
      if (!plan) return { rows: [] as JsonObject[], ending: ended('the page says that its list is empty') };
      const answer = await new Queries(plan, this.#context, this.#job).ask(plan.recipe, most);
      // The recipe would not repeat this.
      if (answer.rows.length > 0) this.#job.run.disown();
      return answer;
    } catch (error) {
      if (!(error instanceof DowserError) || this.#job.signal.aborted) throw error;
      return { rows: [], ending: failed(error, error.status) };
    }
  }
}
