// A list that comes in parts: letters, ranges, the groups of an accordion, sections with a call each, or a filter's choices.

import { hash } from 'node:crypto';
import type { PageOption } from '../../extract/controls/choices.ts';
import type { PartRow } from '../../extract/controls/part-rows.ts';
import { findPartRow } from '../../extract/controls/part-rows.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import type { PartVisit } from '../../harvest/sources/list-visit.ts';
import { Tally } from '../../harvest/tally.ts';
import type { Doubt, Ending } from '../../model/evidence.ts';
import { collect, doubt, evidence, STOPPED } from '../../model/evidence.ts';
import { identify } from '../../model/identity.ts';
import type { Json } from '../../model/json.ts';
import { entriesOf, objectFrom } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { getRequest } from '../../model/observation.ts';
import type { Address } from '../../model/request-tree.ts';
import { withValues } from '../../model/request-tree.ts';
import type { Row } from '../../model/row.ts';
import { PART_FIELD } from '../../model/row.ts';
import { leadsTo } from '../../model/urls.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Parts } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Result, Task } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import type { OrderedBranch } from '../tasks/runner.ts';
import type { TaskSource } from '../tasks/task-source.ts';
import { perform, resultWithout } from '../tasks/task-source.ts';
import { readPages } from './pages-of-query.ts';
import { Union } from './union.ts';

interface Part extends Task {
  label: string;
  plan: Plan;
  /** The site's count, as the part stated it. */
  expected?: number;
}

/** A page of at least so many rows, all of them known, shows that an index leads into a list that has been read. */
const LEAST_KNOWN = 5;

export class PartsBranch implements OrderedBranch<Part> {
  readonly source: TaskSource<Part> = { isSerial: true, read: (part) => this.#read(part) };
  /** A part may state the total of the whole list. */
  readonly divides = true;
  readonly #plan: Plan;
  readonly #parts: Parts;
  readonly #context: Context;
  readonly #onOpening: (view: ListView) => void;
  readonly #shared: PartVisit['shared'] = {};
  readonly #written: Tally;
  readonly #union: Union;
  /** The parts that the pages have offered so far. */
  readonly #offered = new Map<string, PageOption>();
  /** What each part held, whatever its order. */
  readonly #contents = new Set<string>();
  readonly #doubts: { part: Part; ending: Doubt }[] = [];
  #shown: { label: string; result: Result } | undefined;
  #row: PartRow | undefined;
  #count = 0;
  #records = 0;
  #copies = 0;

  constructor(plan: Plan, context: Context, onOpening: (view: ListView) => void) {
    this.#plan = plan;
    this.#parts = plan.recipe.parts as Parts;
    this.#context = context;
    this.#onOpening = onOpening;
    this.#written = new Tally(plan.recipe.key);
    this.#union = new Union([plan.recipe.key ?? []].flat());
  }

  async *expand(): AsyncGenerator<Part[]> {
    const { queries } = this.#parts;
    if (queries) {
      yield queries.map(({ label, set }) => this.#partOf(label, this.#planOfQuery(set)));
      return;
    }
    const opened = this.#partOf('', { ...this.#plan, part: { shared: this.#shared } });
    const result = await perform(this.source, opened, this.#context.gate.signal);
    // With no part chosen there may be no rows, and that is no fault.
    const isClosed = this.#row && !this.#row.current && result.rows.length === 0;
    const label = this.#row?.current?.label ?? '';
    this.#shown = { label, result };
    if (!isClosed && !this.#offered.has(label)) yield [opened];
    // A page may offer only the parts near its own.
    for (let done = 0; done < this.#offered.size; ) {
      const options = [...this.#offered.values()].slice(done);
      done += options.length;
      yield options.map((option) => ({
        ...this.#partOf(option.label, this.#planOfOption(option)),
        expected: option.label === label ? opened.expected : undefined,
      }));
    }
  }

  recall({ label }: Part): Result | undefined {
    return label === this.#shown?.label ? this.#shown.result : undefined;
  }

  merge(part: Part, { rows, ending }: Result): Row[] {
    const { label } = part;
    if (!ending.isEnd) this.#doubts.push({ part, ending });
    this.#context.gate.log[ending.isEnd ? 'debug' : 'info'](
      `${label}: ${counted(rows.length, 'record')}; ${ending.reason}`,
    );
    const content = hash('sha1', identify(rows, this.#plan.recipe.key).sort().join());
    // A group shows its rows itself, so even the same rows are its own.
    const isCopy = rows.length > 0 && this.#contents.has(content) && this.#parts.of !== 'groups';
    this.#contents.add(content);
    // Two days or years may well have equal rows, where two letters cannot.
    const isFilter = this.#parts.of === 'filters';
    const fresh = isCopy ? [] : isFilter ? this.#union.add(rows) : this.#mayOverlap ? this.#written.pin(rows) : rows;
    this.#count++;
    this.#copies += Number(isCopy);
    this.#records += fresh.length;
    return fresh.map((row) => withPart(row, label, isFilter));
  }

  covers(): Ending {
    const isOfWhole = ({ part, ending }: { part: Part; ending: Doubt }): boolean =>
      ending.kind === 'total' && this.#records >= (part.expected ?? Infinity);
    const [first, ...others] = this.#doubts.filter((one) => !isOfWhole(one));
    if (first && !first.part.label) return first.ending;
    if (first) {
      const { kind, reason, fault } = first.ending;
      return doubt(
        kind,
        `${others.length + 1} of ${counted(this.#count, 'part')} did not come out whole, first "${first.part.label}": ${reason}`,
        fault,
      );
    }
    if (!this.#parts.queries && !this.#row)
      return doubt(
        'coverage',
        `the page no longer offers the ${this.#parts.of} that its list came in; scrape it again`,
      );
    if (this.#parts.of !== 'filters' && !this.#row?.isInferred && this.#copies * 2 >= this.#count)
      return doubt('coverage', 'most parts gave the same records as another, so theirs were not reached');
    return evidence('parts', `each of the list's ${counted(this.#count, 'part')} came out whole`);
  }

  get #mayOverlap(): boolean {
    return this.#parts.of === 'letters' || this.#parts.of === 'ranges';
  }

  #partOf(label: string, plan: Plan): Part {
    return { ...taskAt(this.#plan.recipe.page, `part ${label}`), label, plan };
  }

  /** A fetcher with the run's credentials, and none of the first part's pages in hand. */
  get #fetcher(): PageFetcher {
    this.#plan.fetcher ??= new PageFetcher(new Client(this.#context, this.#plan.recipe.credentials));
    return new PageFetcher(this.#plan.fetcher.client);
  }

  #planOfQuery(set: Record<Address, Json>): Plan {
    const { recipe } = this.#plan;
    const edited = (request: HttpRequest): HttpRequest =>
      withValues(
        request,
        Object.entries(set).map(([at, value]) => [at, value ?? undefined]),
      );
    const first = recipe.first && { ...recipe.first, request: edited(recipe.first.request) };
    return { recipe: { ...recipe, request: edited(requestOf(recipe)), first }, fetcher: this.#fetcher };
  }

  #planOfOption({ label, control }: PageOption): Plan {
    const { recipe } = this.#plan;
    if (recipe.browser) return { recipe, part: { label, shared: this.#shared } };
    return {
      recipe: { ...recipe, request: control?.url ? getRequest(control.url) : undefined },
      fetcher: this.#fetcher,
    };
  }

  /** The other part whose page a request has ended at. */
  #partAt(landing: string, asked: string): string | undefined {
    if (!landing || leadsTo(landing, asked, asked)) return undefined;
    const isThere = (option: PageOption): boolean => {
      const url = option.control?.url ?? (option === this.#row?.current ? this.#plan.recipe.page : undefined);
      return url !== undefined && leadsTo(url, landing, landing);
    };
    return [...this.#offered.values()].find(isThere)?.label;
  }

  #noteOffers(view: ListView): void {
    const row = findPartRow(view.text, this.#parts.of === 'groups' && this.#row ? [] : view.items, this.#parts);
    this.#row ??= row;
    this.#onOpening(view);
    for (const option of row?.options ?? []) {
      const mayBeRead =
        option === this.#row?.current || (option.control && !option.control.disabled && option.control.option !== '');
      if (mayBeRead && !this.#offered.has(option.label)) this.#offered.set(option.label, option);
    }
  }

  async #read(part: Part): Promise<Result> {
    const { plan, label } = part;
    if (label && !plan.recipe.browser && !plan.recipe.request)
      return resultWithout(doubt('coverage', 'its control is no link any more; scrape the page again'));
    const tally = new Tally(plan.recipe.key);
    let landing = '';
    const isKnown = (page: Row[]): boolean =>
      this.#mayOverlap &&
      page.length >= LEAST_KNOWN &&
      identify(page, plan.recipe.key).every((identity) => this.#written.pinned.has(identity));
    const result = await collect(
      readPages(plan, this.#context, tally, (view) => {
        landing = view.text.dom.url;
        this.#noteOffers(view);
      }),
      isKnown,
    );
    part.expected = tally.expected;
    const other = plan.recipe.browser || !label ? undefined : this.#partAt(landing, requestOf(plan.recipe).url);
    if (other !== undefined) return resultWithout(doubt('coverage', `it redirects to "${other}"`));
    return result.ending === STOPPED
      ? { ...result, ending: evidence('parts', 'its records came with an earlier part') }
      : result;
  }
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
