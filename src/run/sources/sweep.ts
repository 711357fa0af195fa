import { Refiner } from '../../extract/shape/refine.ts';
import { SAYS_EMPTY } from '../../harvest/endings/common.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { isPaged } from '../../harvest/position.ts';
import type { Learner } from '../../learn/learner.ts';
import { DowserError, isRefusal, orFault } from '../../model/errors.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import { doubt, doubtOf, evidence } from '../../model/evidence.ts';
import { stringifyJson } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import type { Row } from '../../model/row.ts';
import { recordsIn, tagged } from '../../model/row.ts';
import type { Each, Values } from '../../recipe/each.ts';
import { URL_COLUMN, valueRowsOf } from '../../recipe/each.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { Result } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import { savable } from '../contexts.ts';
import type { Facts, Report } from '../report.ts';
import type { Table } from '../table.ts';
import type { Branch, Runner } from '../tasks/runner.ts';
import type { Assignment } from '../tasks/task-source.ts';
import { resultWithout } from '../tasks/task-source.ts';
import { verdict } from '../verdict.ts';
import type { Query } from './query-source.ts';
import { inputsFor, QuerySource } from './query-source.ts';
import { Union } from './union.ts';

/** After this many inputs in a row have failed, the site is taken to be down. */
const MOST_FAILURES_IN_A_ROW = 3;
/** No site cuts its list into pages smaller than this. */
const LEAST_PAGE = 5;
const UNTRIED = doubt('stopped', 'It was not tried, as the last ones before it had failed.');

/** Reads a list once for each row of values, and writes a record with the first input that finds it, or with each. */
export class SweepBranch implements Branch<Query> {
  readonly source: QuerySource;
  readonly assignment: Assignment | undefined;
  readonly #table: Table;
  readonly #learner: Learner | undefined;
  readonly #queries: Query[];
  readonly #inputs: NonNullable<Report['inputs']> = [];
  readonly facts: Facts = { inputs: this.#inputs };

  readonly #union: Union;
  /** The first two different answers. A site that ignores the input gives only one. */
  readonly #answers = new Set<string>();
  #firstDoubt: Doubt | undefined;
  #failuresInARow = 0;
  #withHits = 0;
  /** The most rows that have been seen to come on one page with no pager. */
  #unpagedUpTo: number;
  #control: Promise<Result> | undefined;

  /** With no plan, each row is an address that the learner learns by itself. */
  constructor(plan: Plan | undefined, each: Each, table: Table, learner?: Learner) {
    const { context, rowLimit } = table;
    const recipe = plan?.recipe;
    // A filter that comes later may need any number of rows to reach a limit.
    const most = table.shaping.shape.keep || rowLimit === Infinity ? undefined : rowLimit;
    this.source = new QuerySource(plan, context, most, table.runtime.scheduler.local);
    // A worker cannot know how many of its rows are repeats, but there are fewer than the limit.
    this.assignment = recipe && {
      kind: 'queries',
      recipe: savable({ ...recipe, each: undefined }, context),
      most: most && most * 2,
    };
    this.#table = table;
    this.#learner = learner;
    this.#queries = valueRowsOf(each).map((values) => ({
      ...taskAt(context.gate.start, JSON.stringify(values)),
      values,
    }));

    this.#union = new Union(
      table.recipe.tracking.key?.map((name) => table.shaping.columns.sourceOf(name)) ?? [recipe?.key ?? []].flat(),
    );
    this.#unpagedUpTo = plan?.anchor?.records.length ?? 0;
  }

  async *rows(runner: Runner<Query>): Rows {
    for await (const [query, result] of runner.results(this.#queries)) {
      yield this.#merge(query, result);
      if (this.#failuresInARow >= MOST_FAILURES_IN_A_ROW) break;
    }
    return this.#ending();
  }

  async settle({ values }: Query, result: Result): Promise<Result> {
    const { recipe } = this.source;
    const url = values[URL_COLUMN];
    const { rows, ending } = result;
    // An address that only looks like the others may be a page of another kind.
    if (url !== undefined && rows.length === 0)
      return this.#learner && !isRefusal(ending.fault) ? this.#learnAlone(url, this.#learner) : result;
    if (!recipe || recipe.one) return result;
    if (rows.length === 0 && ending.fault?.status === 404 && (await this.#stillAnswers(recipe)))
      return resultWithout(
        evidence('declared-empty', 'the site answers 404 for it, and still answers for the example'),
      );
    const paged =
      this.#learner &&
      this.#mayHaveMorePages(result) &&
      (await this.#withPaging(recipe, values, rows.length, this.#learner));
    return paged ? this.source.read({ values } as Query) : result;
  }

  #merge({ values }: Query, { rows: raw, ending, isShaped }: Result): Row[] {
    const {
      runtime: { log },
      job,
      rowLimit: limit,
    } = this.#table;
    const { recipe } = this.source;
    const rows = isShaped || !recipe ? raw : this.#table.shaping.refine(raw, recipe);
    const fresh = this.#union.add(rows);
    const input = this.#note(values, ending, rows.length, rows.length - fresh.length);
    log[ending.isEnd ? 'debug' : 'warn'](
      `${Object.values(input).join(', ')}: ${counted(rows.length, 'record')}; ${ending.reason}`,
    );
    // A few values that the site rejects are no reason to stop, once others have worked.
    const isDown = this.#withHits === 0 || ending.fault?.wait !== undefined;
    this.#failuresInARow =
      !ending.isEnd && rows.length === 0 && isDown && !values[URL_COLUMN] ? this.#failuresInARow + 1 : 0;
    this.#withHits += Number(rows.length > 0);
    if (rows.length > 0 && this.#answers.size < 2) this.#answers.add(stringifyJson(recordsIn(rows)));
    if (this.source.most < Infinity) this.source.most = Math.min(this.source.most + fresh.length, limit * 2);
    const tags = Object.entries(input).map(([name, value]): [string, string] => [name.replace(/^_?/, '_'), value]);
    return (job.settings?.perInput ? rows : fresh).map((row) => tagged(row, tags));
  }

  #ending(): Ending {
    for (const { values } of this.#queries.slice(this.#inputs.length)) this.#note(values, UNTRIED, 0, 0);
    const first = this.#firstDoubt;
    const all = this.#queries;
    const unfinished = this.#inputs.filter(({ status }) => status !== 'complete');
    const name = Object.values(unfinished[0]?.input ?? {}).join(', ');
    if (first)
      return doubt(
        'tasks',
        `${unfinished.length} of ${counted(all.length, 'input')} fell short, first ${name}: ${first.reason}`,
        first.fault,
      );
    if (this.#withHits >= 3 && this.#answers.size === 1 && !all[0]?.values[URL_COLUMN])
      return doubt('inputs', 'every input gave the same records, so the site ignores them');
    const empty = this.#withHits < all.length ? `, ${all.length - this.#withHits} with no hits` : '';
    return evidence('parts', `each of the ${counted(all.length, 'input')} was complete${empty}`);
  }

  /** Puts an input's verdict in the report, and gives its values as they may be shown. */
  #note(values: Values, ending: Ending, records: number, repeats: number): Values {
    const { secrets } = this.#table.runtime;
    const input = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, secrets.inRecord(value)]));
    const { status } = verdict({ endings: [ending], records });
    this.#inputs.push({ input, status, records, repeats, reason: ending.reason });
    if (!ending.isEnd) this.#firstDoubt ??= ending;
    return input;
  }

  async #stillAnswers(recipe: Recipe): Promise<boolean> {
    this.#control ??= this.source.ask(recipe, 1);
    const { rows, ending } = await this.#control;
    return rows.length > 0 || ending.isEnd;
  }

  /** Whether a query was read by a recipe that knows no paging, and is long enough to be only a first page. */
  #mayHaveMorePages({ rows, ending }: Result): boolean {
    const wasUnpaged = this.assignment?.kind === 'queries' && !isPaged(this.assignment.recipe);
    const isOpen = ending.isEnd
      ? ending.kind === 'single-page' && rows.length >= LEAST_PAGE
      : !ending.fault && ending.kind !== 'stopped';
    return wasUnpaged && isOpen && rows.length > this.#unpagedUpTo;
  }

  /** Whether the recipe pages, once it has been learned again with these values if need be. */
  async #withPaging(recipe: Recipe, values: Values, count: number, learner: Learner): Promise<boolean> {
    if (isPaged(recipe)) return this.#table.options.queue !== undefined;
    const paged = await learner.learnPaging(recipe, inputsFor(recipe, values) ?? values);
    if (!paged) this.#unpagedUpTo = count;
    else this.#table.recipe.amend(savable(paged, this.#table.context));
    this.source.recipe = paged ?? recipe;
    return paged !== undefined;
  }

  async #learnAlone(url: string, learner: Learner): Promise<Result> {
    const plan = await orFault(learner.learnPage(url));
    this.#table.runtime.signal.throwIfAborted();
    if (!plan || plan instanceof DowserError) return resultWithout(plan ? doubtOf(plan) : SAYS_EMPTY);
    const { rows, ending } = await new QuerySource(plan, this.#table.context).ask(plan.recipe, this.source.most);
    // The recipe would not repeat this.
    if (rows.length > 0) this.#table.recipe.disown();
    const refiner = new Refiner(plan.recipe.records);
    return { rows: refiner.refine(rows, url), ending: (ending.isEnd && refiner.doubt) || ending, isShaped: true };
  }
}
