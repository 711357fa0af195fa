import { hash } from 'node:crypto';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import { REACHED_TOTAL } from '../../harvest/endings/common.ts';
import { harvest } from '../../harvest/harvest.ts';
import { marksOf } from '../../harvest/page.ts';
import { Pass } from '../../harvest/pass.ts';
import type { FetchedPage } from '../../harvest/position.ts';
import { keyOf, numberedPosition } from '../../harvest/position.ts';
import type {} from '../../harvest/sources/fetcher.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { HttpSource } from '../../harvest/sources/http-source.ts';
import type {} from '../../harvest/tally.ts';
import { Tally } from '../../harvest/tally.ts';
import { withoutAdvice } from '../../model/errors.ts';
import type { Ending, Rows } from '../../model/evidence.ts';
import { collect, doubt, evidence } from '../../model/evidence.ts';
import type { Json } from '../../model/json.ts';
import { asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import type { Address } from '../../model/request-tree.ts';
import { labelOf, valueAt } from '../../model/request-tree.ts';
import type { Row } from '../../model/row.ts';
import { SORT_NAME } from '../../model/words/request-names.ts';
import type { Recipe, Split } from '../../recipe/schema.ts';
import { narrowed, requestOf } from '../../recipe/values.ts';
import type { Result, Task } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import type { Branch, Runner } from '../tasks/runner.ts';
import type { Assignment, TaskSource } from '../tasks/task-source.ts';
import { halvesOf } from './ranges.ts';

/** A narrower query, and its first page. */
interface Subquery {
  task: Task & { recipe: Recipe };
  page: FetchedPage;
  total: number;
}

type Edits = [Address, Json | undefined][];

/** Requests that bring no record worth keeping are bounded; those that do are not. */
const MOST_VAIN_PROBES = 120;

/** A list that a site has cut off. */
export interface CappedList {
  recipe: Recipe;
  tally: Tally;
  /** What the site counts. */
  total: number;
  /** What shows that this total is itself capped, so that the true size is unknown. */
  floor?: string;
  /** How its plain query ended. */
  ending: Ending;
  /** The task that it is the list of. */
  parent?: string;
}

const sumOf = (parts: Subquery[]): number => parts.reduce((sum, { total }) => sum + total, 0);

/** Whether the first two parts show that the server ignores or rejects the parameter. */
function changesNothing(parts: Subquery[], total: number, isRange: boolean): boolean {
  const filled = parts.filter((part) => part.total > 0);
  const isAsBefore = (part: Subquery): boolean =>
    part.total === total && asText(part.page.records) === asText(parts[0]?.page.records ?? []);
  return filled.every(isAsBefore) && (parts.length === 0 || (isRange ? filled.length > 1 : filled.length !== 1));
}

/** Walks a narrower query once. Only its total can show that it is whole. */
export class SplitSource implements TaskSource {
  readonly #context: Context;
  #fetcher: PageFetcher | undefined;

  constructor(context: Context, fetcher?: PageFetcher) {
    this.#context = context;
    this.#fetcher = fetcher;
  }

  async read(task: Task): Promise<Result> {
    const recipe = task.recipe as Recipe;
    const pass = new Pass(recipe, new Tally(recipe.key), undefined);
    this.#fetcher ??= new PageFetcher(new Client(this.#context, recipe.credentials));
    const { rows } = await collect(harvest(new HttpSource(recipe, this.#fetcher), pass, this.#context.gate.log));
    return { rows, ending: pass.reachedTotal ? REACHED_TOTAL : doubt('cap', 'a part is capped too') };
  }
}

/** Gets past a cap on results by asking for the same list in parts, and for those parts in parts. */
export class SplitBranch implements Branch<Task> {
  readonly divides = true;
  readonly source: SplitSource;
  readonly assignment: Assignment = { kind: 'splits' };
  readonly #list: CappedList;
  readonly #fetcher: PageFetcher;
  /** Sets of filters to try, the cheapest first. */
  readonly #filters: AsyncIterable<Split[]>;
  /** How many records one query gives. */
  readonly #cap: number;
  readonly #passesBefore: number;
  /** The splits that brought records. */
  readonly #used = new Set<Split>();
  #vainProbes = 0;

  /** The parts are whole, and hold every record that the plain query gave. */
  #holdsAll = false;

  constructor(list: CappedList, context: Context, fetcher: PageFetcher, filters: AsyncIterable<Split[]>) {
    this.source = new SplitSource(context, fetcher);
    this.#list = list;
    this.#fetcher = fetcher;
    this.#filters = filters;
    this.#cap = list.tally.count;
    this.#passesBefore = list.tally.passes;
  }

  async *rows(runner: Runner<Task>): Rows {
    const { recipe, total, tally, floor } = this.#list;
    for await (const splits of this.#filters) {
      const areWhole = yield* this.#cover(recipe, total, splits, runner);
      if (this.#used.size > 0) recipe.split = [...this.#used];
      this.#holdsAll = floor !== undefined && areWhole && tally.lastPass.least() > this.#passesBefore;
      if (this.#reachedTotal || this.#holdsAll) break;
    }
    return this.#ending();
  }

  #ending(): Ending {
    const { tally, total, floor, ending } = this.#list;
    const by = [...this.#used]
      .map((split) => ('at' in split ? split.at : `${split.min} and ${split.max}`))
      .join(', then ');
    if (this.#reachedTotal && tally.count > total)
      return doubt(
        'total',
        `splitting the query by ${by} brought more records than the site's total, so some may not belong to it`,
      );
    if (this.#reachedTotal)
      return evidence(
        'total',
        `split by ${by}, the ${tally.count} distinct records reach the site's total of ${total}`,
      );
    if (this.#holdsAll) return by ? evidence('parts', `${floor}; split by ${by}, every part was complete`) : ending;
    const tried = by
      ? 'splitting the query by its filters did not reach the rest'
      : 'no filter of the site gets past that';
    return doubt(
      'cap',
      `${floor ?? withoutAdvice(ending.reason)}, and ${tried}; narrow the list with a filter and run once for each part`,
    );
  }

  get #reachedTotal(): boolean {
    const { floor, tally, total } = this.#list;
    return floor === undefined && tally.count >= total;
  }

  /** Gives true if some split's parts were all complete and add up to the query. */
  async *#cover(recipe: Recipe, total: number, splits: Split[], runner: Runner<Task>): AsyncGenerator<Row[], boolean> {
    for (const split of splits) {
      if (this.#reachedTotal || this.#vainProbes > MOST_VAIN_PROBES) break;
      const parts = await this.#partsOf(recipe, total, split);
      const before = this.#list.tally.count;
      // A range can be halved again, and a value cannot.
      const further = splits.filter((other) => !('at' in split && 'at' in other && other.at === split.at));
      let areWhole = parts.length > 0 && sumOf(parts) >= total;
      await runner.offer(parts.filter((part) => !this.#isCapped(part)).map(({ task }) => task));
      for (const part of parts) {
        const isNarrower = part.total < total || 'min' in split || this.#list.floor !== undefined;
        areWhole = (yield* this.#coverPart(part, isNarrower ? further : [], runner)) && areWhole;
      }
      if (this.#list.tally.count > before) this.#used.add(split);
      if (areWhole) return true;
    }
    return this.#reachedTotal;
  }

  async *#coverPart(part: Subquery, splits: Split[], runner: Runner<Task>): AsyncGenerator<Row[], boolean> {
    const { task, total, page } = part;
    const isCapped = this.#isCapped(part);
    if (this.#reachedTotal || (isCapped && (yield* this.#cover(task.recipe, total, splits, runner)))) return true;
    this.#fetcher.inHand.set(keyOf(numberedPosition(task.recipe, 0)), page.payload.response);
    const { rows, ending } = await runner.resultOf(task, isCapped);
    yield new Pass(task.recipe, this.#list.tally, undefined).add({ rows, facts: { kind: 'shown' } });
    return ending.isEnd && !isCapped;
  }

  #isCapped({ total }: Subquery): boolean {
    // Where the total is capped too, one that equals the cap may hide more.
    return total > this.#cap || (this.#list.floor !== undefined && total === this.#cap);
  }

  async #probe(whole: Recipe, edits: Edits): Promise<Subquery | undefined> {
    const recipe = narrowed(whole, edits);
    const request = requestOf(recipe);
    const id = `split ${hash('sha1', JSON.stringify(request), 'base64')}`;
    const task = { ...taskAt(request.url, id), parent: this.#list.parent, recipe };
    this.#fetcher.inHand.clear();
    const page = await this.#fetcher.tryPage(recipe, numberedPosition(recipe, 0));
    const total = page && (marksOf(recipe, page.payload).total ?? (page.rows.length === 0 ? 0 : undefined));
    if (!total) this.#vainProbes++;
    return page && total !== undefined ? { task, page, total } : undefined;
  }

  async #partsOf(recipe: Recipe, total: number, split: Split): Promise<Subquery[]> {
    const current = 'at' in split ? asText(valueAt(requestOf(recipe), split.at) ?? '') : undefined;
    const all =
      'min' in split
        ? halvesOf(requestOf(recipe), split)
        : split.values.filter((value) => asText(value) !== current).map((value): Edits => [[split.at, value]]);
    const parts: Subquery[] = [];
    for (const [index, edits] of all.entries()) {
      parts.push(...[(await this.#probe(recipe, edits)) ?? []].flat());
      if (index !== 1 || !changesNothing(parts, total, 'min' in split)) continue;
      this.#vainProbes += 2;
      return [];
    }
    const filled = parts.filter((part) => part.total > 0 && part.total <= total);
    if ('min' in split) return filled;
    const isSorting = SORT_NAME.test(wordsOf(`${labelOf(split.at)} ${split.values.map(asText).join(' ')}`));
    return isSorting ? filled.filter((part) => part.total === total) : this.#narrowing(filled, total, current === '');
  }

  /** A value may widen the query instead, as "sold" does where only what is for sale is shown by default. */
  #narrowing(parts: Subquery[], total: number, isUnfiltered: boolean): Subquery[] {
    const { tally, floor } = this.#list;
    const narrower = parts.filter((part) => part.total < total || floor !== undefined);
    const within = narrower.filter(({ page }) => tally.holdsAny(page.rows));
    return sumOf(narrower) === total || (isUnfiltered && floor !== undefined && within.length > 0) ? narrower : within;
  }
}
