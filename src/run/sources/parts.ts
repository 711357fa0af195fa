// A list that comes in parts: letters, ranges, the groups of an accordion, sections with a call each, or a filter's choices.

import { hash } from 'node:crypto';
import type { PartRow } from '../../extract/controls/part-rows.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { Tally } from '../../harvest/tally.ts';
import { DowserError, orFault } from '../../model/errors.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import { doubt, doubtOf, evidence } from '../../model/evidence.ts';
import { identify } from '../../model/identity.ts';
import { entriesOf, objectFrom } from '../../model/json.ts';
import type { Log } from '../../model/log.ts';
import { counted } from '../../model/log.ts';
import { getRequest } from '../../model/observation.ts';
import type { Row } from '../../model/row.ts';
import { PART_FIELD } from '../../model/row.ts';
import { leadsTo } from '../../model/urls.ts';
import type { Parts, Recipe } from '../../recipe/schema.ts';
import { narrowed } from '../../recipe/values.ts';
import type { Result } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import type { Branch, Runner } from '../tasks/runner.ts';
import { Scheduler } from '../tasks/runner.ts';
import type { Assignment } from '../tasks/task-source.ts';
import { resultWithout } from '../tasks/task-source.ts';
import type { QueryOptions } from './pages-of-query.ts';
import type { Part } from './part-source.ts';
import { PartSource } from './part-source.ts';
import { Union } from './union.ts';

/** A page of at least so many rows, all of them known, shows that an index leads into a list that has been read. */
const LEAST_KNOWN = 5;

class PartsBranch implements Branch<Part> {
  readonly source: PartSource;
  readonly assignment: Assignment = { kind: 'parts' };
  /** A part may state the total of the whole list. */
  readonly divides = true;
  readonly #plan: Plan;
  readonly #parts: Parts;
  readonly #parent: string | undefined;
  readonly #log: Log;
  readonly #written: Tally;
  readonly #union: Union;
  /** The parts that the pages have offered so far, with their addresses. */
  readonly #offered = new Map<string, string | undefined>();
  /** What each part held, whatever its order. */
  readonly #contents = new Set<string>();
  readonly #doubts: { label: string; expected: number | undefined; ending: Doubt }[] = [];
  #row: PartRow | undefined;
  #count = 0;
  #records = 0;
  #copies = 0;

  constructor(plan: Plan, context: Context, { onOpening, scheduler, parent }: QueryOptions) {
    this.#plan = plan;
    this.#parts = plan.recipe.parts as Parts;
    this.#parent = parent;
    this.#log = context.gate.log;
    this.#written = new Tally(plan.recipe.key);
    this.#union = new Union([plan.recipe.key ?? []].flat());
    this.source = new PartSource(context, plan.fetcher?.client, {
      scheduler: scheduler?.local,
      isKnown: (page) => this.#isKnown(page),
      onOpening: (view, row) => {
        this.#row ??= row;
        onOpening?.(view);
      },
    });
  }

  async *rows(runner: Runner<Part>): Rows {
    const parts = this.#parts.queries?.map(({ label, set }) =>
      this.#partOf(label, narrowed(this.#plan.recipe, Object.entries(set))),
    );
    if (!parts) yield* this.#offeredRows(runner);
    else for await (const [{ label }, result] of runner.results(parts)) yield this.#merge(label, result);
    return this.#ending();
  }

  async *#offeredRows(runner: Runner<Part>): AsyncGenerator<Row[]> {
    const { recipe } = this.#plan;
    const opened = await this.#open();
    const shown = this.#row?.current?.label ?? '';
    // With no part chosen there may be no rows, and that is no fault.
    const isClosed = this.#row && !this.#row.current && opened.rows.length === 0;
    this.#noteOffers(opened);
    if (!isClosed && !this.#offered.has(shown)) yield this.#merge('', opened);
    // Workers cannot see that an index leads into one list, so they get the parts only once one has shown that it does not.
    let isLocal = this.#mayOverlap;
    let offered = 0;
    // A page may offer only the parts near its own, so the map grows while it is read.
    for (const [label, url] of this.#offered) {
      const others = isLocal ? [] : [...this.#offered].slice(offered).filter(([other]) => other !== shown);
      if (others.length > 0) await runner.offer(others.map(([other, at]) => this.#partOf(other, recipeAt(recipe, at))));
      offered = isLocal ? offered + 1 : this.#offered.size;
      const result =
        label === shown ? opened : await runner.resultOf(this.#partOf(label, recipeAt(recipe, url)), isLocal);
      this.#noteOffers(result);
      isLocal &&= label === shown || result.rows.length === 0 || result.ending.kind === 'parts';
      const other = label === shown || recipe.browser ? undefined : this.#partAt(result.identity, url);
      yield this.#merge(
        label,
        other === undefined ? result : resultWithout(doubt('coverage', `it redirects to "${other}"`)),
      );
    }
  }

  /** The part that the page opens with shows what parts there are, so it is read anew even in a run that resumes. */
  async #open(): Promise<Result> {
    const result = await orFault(this.source.readPlan(this.#partOf('', this.#plan.recipe), this.#plan));
    return result instanceof DowserError ? resultWithout(doubtOf(result)) : result;
  }

  #merge(label: string, { rows, ending, expected }: Result): Row[] {
    if (!ending.isEnd) this.#doubts.push({ label, expected, ending });
    this.#log[ending.isEnd ? 'debug' : 'info'](`${label}: ${counted(rows.length, 'record')}; ${ending.reason}`);
    const content = hash('sha1', identify(rows, this.#plan.recipe.key).sort().join());
    // A group shows its rows itself, so even the same rows are its own.
    const isCopy = rows.length > 0 && this.#contents.has(content) && this.#parts.of !== 'groups';
    this.#contents.add(content);
    // Equal rows under two years may be different records. Under two index letters they are duplicates.
    const isFilter = this.#parts.of === 'filters';
    const fresh = isCopy ? [] : isFilter ? this.#union.add(rows) : this.#mayOverlap ? this.#written.pin(rows) : rows;
    this.#count++;
    this.#copies += Number(isCopy);
    this.#records += fresh.length;
    return fresh.map((row) => withPart(row, label, isFilter));
  }

  #ending(): Ending {
    const [first, ...others] = this.#doubts.filter(
      ({ ending, expected = Infinity }) => ending.kind !== 'total' || this.#records < expected,
    );
    if (first && !first.label) return first.ending;
    if (first) {
      const { kind, reason, fault } = first.ending;
      return doubt(
        kind,
        `${others.length + 1} of ${counted(this.#count, 'part')} fell short, first "${first.label}": ${reason}`,
        fault,
      );
    }
    // A record may have rows of only one year, or none.
    if (!this.#parts.queries && !this.#row && !this.#plan.recipe.child)
      return doubt(
        'coverage',
        `the page no longer offers the ${this.#parts.of} that its list came in; scrape it again`,
      );
    if (this.#parts.of !== 'filters' && !this.#row?.isInferred && this.#copies * 2 >= this.#count)
      return doubt('coverage', 'most parts gave the same records as another, so theirs were not reached');
    return evidence('parts', `each of the list's ${counted(this.#count, 'part')} was complete`);
  }

  get #mayOverlap(): boolean {
    return this.#parts.of === 'letters' || this.#parts.of === 'ranges';
  }

  #partOf(label: string, recipe: Recipe): Part {
    return { ...taskAt(recipe.page, `part ${label}`), parent: this.#parent, label, recipe };
  }

  #noteOffers({ offers = [] }: Result): void {
    for (const { label, url } of offers) if (!this.#offered.has(label)) this.#offered.set(label, url);
  }

  #isKnown(page: Row[]): boolean {
    const isWritten = (identity: string): boolean => this.#written.pinned.has(identity);
    return this.#mayOverlap && page.length >= LEAST_KNOWN && identify(page, this.#plan.recipe.key).every(isWritten);
  }

  /** The other part whose page a request has ended at. */
  #partAt(landing: string | undefined, asked: string | undefined): string | undefined {
    if (!landing || !asked || leadsTo(landing, asked, asked)) return undefined;
    const isThere = ([label, own]: [string, string | undefined]): boolean => {
      const url = own ?? (label === this.#row?.current?.label ? this.#plan.recipe.page : undefined);
      return url !== undefined && leadsTo(url, landing, landing);
    };
    return [...this.#offered].find(isThere)?.[0];
  }
}

/** The browser chooses a part by its label. Over HTTP, a part is at its link's address. */
function recipeAt(recipe: Recipe, url: string | undefined): Recipe {
  return recipe.browser ? recipe : { ...recipe, request: url ? getRequest(url) : undefined };
}

export function readParts(plan: Plan, context: Context, options: QueryOptions): Rows {
  return (options.scheduler ?? Scheduler.of(context)).run(new PartsBranch(plan, context, options));
}

/** A heading within a letter says more than the letter does, and one within a year says something else. */
function withPart(row: Row, label: string, isFilter: boolean): Row {
  const { [PART_FIELD]: own } = row.record;
  const part = own && own !== label && isFilter && label ? `${label} / ${own}` : own || label || null;
  return {
    ...row,
    record: objectFrom([[PART_FIELD, part], ...entriesOf(row.record).filter(([name]) => name !== PART_FIELD)]),
  };
}
