// Reads one part of a list: a letter, a range, a group, or a narrower query.

import type { PartRow } from '../../extract/controls/part-rows.ts';
import { findPartRow } from '../../extract/controls/part-rows.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import { REACHED_TOTAL } from '../../harvest/endings/common.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { harvest } from '../../harvest/harvest.ts';
import { Pass } from '../../harvest/pass.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { HttpSource } from '../../harvest/sources/http-source.ts';
import type { PartVisit } from '../../harvest/sources/list-visit.ts';
import { Tally } from '../../harvest/tally.ts';
import { collect, doubt, evidence, STOPPED } from '../../model/evidence.ts';
import type { Json } from '../../model/json.ts';
import type { Address } from '../../model/request-tree.ts';
import { withValues } from '../../model/request-tree.ts';
import type { Row } from '../../model/row.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Parts, Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Result, Task, TaskNotes } from '../../state/ledger.ts';
import { keyOfTask } from '../../state/ledger.ts';
import type { Scheduler } from '../tasks/runner.ts';
import type { TaskSource } from '../tasks/task-source.ts';
import { resultWithout } from '../tasks/task-source.ts';
import { readPages } from './pages-of-query.ts';

export interface Part extends Task {
  recipe: Recipe;
  /** Empty for the part that the page opens with. Undefined for a narrower query, which is walked only once. */
  label?: string;
}

/** What the command that starts a run knows of the list, and a worker does not. */
interface PartHooks {
  /** Gets the list as a part's first page showed it. */
  onOpening?(view: ListView, row: PartRow | undefined): void;
  /** Whether a page shows that the rest of its part has come with another. */
  isKnown?(page: Row[]): boolean;
  /** For the tasks within a part. */
  scheduler?: Scheduler;
}

export class PartSource implements TaskSource<Part> {
  readonly isSerial = true;
  readonly #context: Context;
  readonly #hooks: PartHooks;
  readonly #shared: PartVisit['shared'] = {};
  #fetcher: PageFetcher | undefined;
  #hasFoundRow = false;

  /** `fetcher` has the run's credentials, and the pages that are in hand. */
  constructor(context: Context, fetcher?: PageFetcher, hooks: PartHooks = {}) {
    this.#context = context;
    this.#fetcher = fetcher;
    this.#hooks = hooks;
  }

  fetcherFor({ credentials }: Recipe): PageFetcher {
    this.#fetcher ??= new PageFetcher(new Client(this.#context, credentials));
    return this.#fetcher;
  }

  read(part: Part): Promise<Result> {
    const { recipe, label } = part;
    if (label === undefined) return this.#walk(recipe);
    if (label && !recipe.browser && !recipe.request)
      return Promise.resolve(
        resultWithout(doubt('coverage', 'its control is no link any more; scrape the page again')),
      );
    const fetcher = new PageFetcher(this.fetcherFor(recipe).client);
    return this.readPlan(part, recipe.browser && !recipe.parts?.queries ? { recipe } : { recipe, fetcher });
  }

  /** The first part is read by the plan that has its pages in hand. */
  async readPlan(part: Part, plan: Plan): Promise<Result> {
    const { recipe, label } = part;
    const { onOpening, isKnown, scheduler } = this.#hooks;
    const tally = new Tally(recipe.key);
    const notes: TaskNotes = {};
    const noteOpening = (view: ListView): void => {
      const parts = recipe.parts as Parts;
      const row = findPartRow(view.text, parts.of === 'groups' && this.#hasFoundRow ? [] : view.items, parts);
      this.#hasFoundRow ||= row !== undefined;
      Object.assign(notes, {
        identity: view.text.dom.url,
        offers: row && offersOf(row, label ? undefined : recipe.page),
      });
      onOpening?.(view, row);
    };
    const visit = recipe.parts?.queries ? undefined : { label: label || undefined, shared: this.#shared };
    const steps = {
      steps: recipe.steps ?? this.#context.steps,
      declinesConsent: recipe.declineConsent ?? this.#context.declinesConsent,
    };
    const options = { tally, onOpening: noteOpening, scheduler, parent: keyOfTask(part) };
    const { rows, ending } = await collect(
      readPages({ ...plan, part: visit }, { ...this.#context, ...steps }, options),
      isKnown,
    );
    const own = ending === STOPPED ? evidence('parts', 'its records came with an earlier part') : ending;
    return { ...notes, rows, ending: own, expected: tally.expected };
  }

  async #walk(recipe: Recipe): Promise<Result> {
    const pass = new Pass(recipe, new Tally(recipe.key), undefined);
    const { rows } = await collect(
      harvest(new HttpSource(recipe, this.fetcherFor(recipe)), pass, this.#context.gate.log),
    );
    return { rows, ending: pass.reachedTotal ? REACHED_TOTAL : doubt('cap', 'a part is capped too') };
  }
}

/** A recipe with other values in its requests. Null takes a value out. */
export function narrowed(recipe: Recipe, set: [Address, Json | undefined][]): Recipe {
  const edits = set.map(([at, value]): [Address, Json | undefined] => [at, value ?? undefined]);
  const first = recipe.first && { ...recipe.first, request: withValues(recipe.first.request, edits) };
  return { ...recipe, request: withValues(requestOf(recipe), edits), first };
}

/** The parts that can be read. The one that is shown counts only on the list's own `page`. */
function offersOf({ options, current }: PartRow, page: string | undefined): TaskNotes['offers'] {
  return options.flatMap((option) => {
    const { label, control } = option;
    const mayBeRead = (option === current && page) || (control && !control.disabled && control.option !== '');
    return mayBeRead ? { label, url: control?.url } : [];
  });
}
