// Reads one part of a list: a letter, a range, a group or a section.

import type { PartRow } from '../../extract/controls/part-rows.ts';
import { findPartRow } from '../../extract/controls/part-rows.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import { contextFor } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import type { PartVisit } from '../../harvest/sources/list-visit.ts';
import { Tally } from '../../harvest/tally.ts';
import { collect, doubt, evidence, STOPPED } from '../../model/evidence.ts';
import type { Row } from '../../model/row.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Parts, Recipe } from '../../recipe/schema.ts';
import type { Result, Task, TaskNotes } from '../../state/ledger.ts';
import { keyOfTask } from '../../state/ledger.ts';
import type { Scheduler } from '../tasks/runner.ts';
import type { TaskSource } from '../tasks/task-source.ts';
import { resultWithout } from '../tasks/task-source.ts';
import { readPages } from './pages-of-query.ts';

export interface Part extends Task {
  recipe: Recipe;
  /** Empty for the part that the page opens with. */
  label: string;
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
  #client: Client | undefined;
  #hasFoundRow = false;

  /** `client` has the run's credentials. */
  constructor(context: Context, client?: Client, hooks: PartHooks = {}) {
    this.#context = context;
    this.#client = client;
    this.#hooks = hooks;
  }

  read(part: Part): Promise<Result> {
    const { recipe, label } = part;

    if (label && !recipe.browser && !recipe.request)
      return Promise.resolve(
        resultWithout(doubt('coverage', 'its control is no longer a link; scrape the page again')),
      );
    this.#client ??= new Client(this.#context, recipe.credentials);
    const fetcher = new PageFetcher(this.#client);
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
    const options = { tally, onOpening: noteOpening, scheduler, parent: keyOfTask(part) };
    const { rows, ending } = await collect(
      readPages({ ...plan, part: visit }, contextFor(recipe, this.#context), options),
      isKnown,
    );
    const own = ending === STOPPED ? evidence('parts', 'its records came with an earlier part') : ending;
    return { ...notes, rows, ending: own, expected: tally.expected };
  }
}

/** The parts that can be read. The one that is shown counts only on the list's own `page`. */
function offersOf({ options, current }: PartRow, page: string | undefined): TaskNotes['offers'] {
  return options.flatMap((option) => {
    const { label, control } = option;
    const mayBeRead = (option === current && page) || (control && !control.disabled && control.option !== '');
    return mayBeRead ? { label, url: control?.url } : [];
  });
}
