// A person's work on one page: open it, act on it, see its lists, choose, look at a sample, and keep the recipe.
// This folder drives the engine for `preview` and the app, so neither has any logic of its own about pages.

import PQueue from 'p-queue';
import type { MapPage } from '../discover/discover.ts';
import type { DomNode } from '../extract/formats/dom.ts';
import { asDowserError, DowserError } from '../model/errors.ts';
import { unusedName } from '../model/names.ts';
import { remembered } from '../model/remembered.ts';
import type { Step } from '../model/step.ts';
import { MemoryPaceStore } from '../politeness/pace.ts';
import { loadRecipe } from '../run/commands/run-recipe.ts';
import type { OpenDoubt } from './doubt-buttons.ts';
import { type Draft, draftOfAddress, draftOfRecipe, relearned } from './draft.ts';
import * as edits from './draft-edits.ts';
import { commandOf, isAsSaved } from './draft-runs.ts';
import { type Reading, Readings, type SessionOptions } from './draft-samples.ts';
import { LivePage, type Sight } from './live-page.ts';
import { headingAbove, itemsShowing, type OtherList, otherLists } from './other-lists.ts';
import { listPointedAt, pagerPointedAt } from './pointed-rows.ts';
import { valueAt } from './pointed-value.ts';
import { SampleTable } from './sample-table.ts';
import { saveRecipeOf, WholeRun } from './session-files.ts';
import { nameOfList, pageState, type SessionState, type TableState, tableState } from './session-state.ts';
import type { Action, ActionOf } from './user-actions.ts';
import { freeStemFor, inWorkFolder } from './work-folder.ts';

/** What the person should hear of an action. */
type Said = Promise<string | undefined>;

const listsOfRecord = remembered(({ text }: Sight): OtherList[] => otherLists(text, [], []));
/** A pattern of the person's may be stopped for running too long. */
const shownTable = remembered((table: SampleTable): { table?: TableState; fault?: OpenDoubt } => {
  try {
    return { table: tableState(table) };
  } catch (error) {
    return { fault: { reason: asDowserError(error).message, buttons: [] } };
  }
});
/** Which page is looked at is no part of what a draft runs. */
const jobOf = (draft: Draft | undefined): string => JSON.stringify({ ...draft, record: undefined });

export class Session {
  readonly #options: SessionOptions;
  readonly #onChange: () => void;
  readonly #page: LivePage;
  readonly #readings = new Readings();
  readonly #queue = new PQueue({ concurrency: 1 });
  /** Every draft so far, with the number of the one that it was made from. */
  readonly #drafts: { draft?: Draft; from: number }[] = [{ from: 0 }];
  /** The variable of each password field, by its site and target. */
  readonly #variables = new Map<string, string>();
  #at = 0;
  #lastTable: SampleTable | undefined;
  #pageFault: string | undefined;
  #firstRow: DomNode | undefined;
  #run: WholeRun | undefined;
  #saved: { job: string; file: string } | undefined;
  /** The origin that the user's own headers are for: the first that is opened. */
  #home: string | undefined;
  #stem = 'data';

  constructor(options: SessionOptions, onChange: () => void) {
    this.#options = { paceStore: new MemoryPaceStore(), ...options };
    this.#onChange = onChange;
    this.#page = new LivePage(onChange);
    this.#queue.on('active', onChange).on('idle', onChange);
  }

  /** Begins with what the user has named on the command line, so a recipe may be anywhere. It does not wait for the page. */
  async begin(source: string): Promise<void> {
    const draft = await draftOf(source, String);
    void this.#queue.add(() => this.#open(draft));
  }

  /** Does what a person asks, after what they asked before. Throws what went wrong. */
  async act(action: Action): Said {
    if (action.type === 'stop') await this.#run?.stop();
    else return this.#queue.add(() => this.#carryOut(action));
  }

  get picture(): Buffer | undefined {
    return this.#page.sight?.picture.jpeg;
  }

  /** The files that the last run has written. */
  get files(): string[] {
    return this.#run?.state.files ?? [];
  }

  get state(): SessionState {
    const draft = this.#current;
    const { sight, taken } = this.#page;
    const reading = this.#readings.of(draft);
    const table = this.#table;
    const shown = table && shownTable(table);
    const lists = this.#lists;
    const savedAs =
      this.#saved?.job === jobOf(draft) ? this.#saved.file : draft && isAsSaved(draft) && draft.opened?.file;
    return {
      draft: this.#at,
      canUndo: this.#at > 0,
      source: draft?.opened?.file ?? draft?.url ?? '',
      steps: draft?.steps ?? [],
      stepsTaken: taken.length,
      isOnRecord: draft?.record !== undefined,
      page: sight ? pageState(sight, table, lists, this.#page.twinOf(this.#firstRow)) : null,
      pageFault: this.#pageFault ?? null,
      isBusy: this.#queue.pending > 0,
      lists: lists.map((list) => ({ name: nameOfList(list), records: list.records.length })),
      table: shown?.table ?? null,
      reading: reading?.note ?? null,
      fault: reading?.fault ?? shown?.fault ?? null,
      command: (table && commandOf(table, this.#access)) ?? null,
      run: this.#run?.state ?? null,
      folder: process.cwd(),
      stem: this.#stem,
      recipeFile: draft?.opened?.file ?? `${this.#stem}.yaml`,
      savedAs: savedAs || null,
    };
  }

  map(): Promise<MapPage> {
    return this.#read().map(this.#draft, this.#access);
  }

  async close(): Promise<void> {
    await Promise.all([this.#run?.stop(), this.#queue.onIdle()]);
    await Promise.all([this.#page.close(), this.#readings.drop(() => true)]);
  }

  get #current(): Draft | undefined {
    return this.#drafts[this.#at]?.draft;
  }

  get #draft(): Draft {
    if (!this.#current) throw new DowserError('No page is open; give its address.');
    return this.#current;
  }

  get #access(): SessionOptions {
    const { origin } = new URL(this.#draft.url);
    this.#home ??= origin;
    return origin === this.#home ? this.#options : { ...this.#options, headers: undefined };
  }

  get #table(): SampleTable | undefined {
    const draft = this.#current;
    const { sample } = this.#readings.of(draft) ?? {};
    if (!draft || !sample || sample.fault) return undefined;
    if (this.#lastTable?.draft !== draft || this.#lastTable.sample !== sample)
      this.#lastTable = new SampleTable(draft, sample);
    return this.#lastTable;
  }

  get #lists(): OtherList[] {
    const { sight, record } = this.#page;
    if (!this.#current?.record) return this.#readings.of(this.#current)?.sample?.others ?? [];
    return sight && record === this.#current.record ? listsOfRecord(sight) : [];
  }

  #read(): Reading {
    return this.#readings.start(this.#draft, this.#access, this.#onChange);
  }

  async #readTable(): Promise<SampleTable> {
    await this.#read().done;
    if (!this.#table) throw new DowserError('There is no list yet. Choose "Rows", and click two of its rows.');
    return this.#table;
  }

  /** Makes a draft the current one. A sample takes the steps again, so none is taken while the person is still taking them. */
  async #goTo(at: number, reads: boolean): Said {
    const before = this.#current;
    this.#at = Math.min(at, this.#drafts.length - 1);
    this.#firstRow = this.#pageFault = undefined;
    const draft = this.#current;
    void this.#readings.drop((one) => one.note !== undefined && one !== this.#readings.of(draft));
    if (this.#run?.state.status) this.#run = undefined;
    if (draft && draft.url !== before?.url)
      this.#stem = draft.opened?.file.replace(/\.\w+$/, '') ?? freeStemFor(draft.url);
    const showing = draft ? this.#page.show(draft, this.#access) : this.#page.close();
    if (draft && reads) this.#read();
    this.#onChange();
    await showing.catch((error: unknown) => {
      this.#pageFault = asDowserError(error).message;
    });
    return undefined;
  }

  async #adopt({ draft, said }: edits.Outcome, reads = true): Said {
    if (draft) await this.#goTo(this.#drafts.push({ draft, from: this.#at }) - 1, reads);
    return said;
  }

  /** To open a page again is to ask for it afresh. */
  async #open(draft: Draft): Said {
    await Promise.all([this.#readings.drop((one) => one === this.#readings.of(draft)), this.#page.close()]);
    return this.#adopt({ draft });
  }

  async #use({ value, pressesEnter, ...part }: ActionOf<'use'>): Said {
    const draft = this.#draft;
    const [node] = this.#page.nodeAt(part);
    if (draft.record) throw new DowserError("Steps are taken on the list's page; go back to it first.");
    const step = await this.#page.stepAt(node, value);
    const own = 'fill' in step && node.attribs.type === 'password' && value ? this.#asVariable(step) : step;
    try {
      for (const one of [own, ...(pressesEnter ? [{ press: 'Enter' }] : [])]) await this.#page.take(one);
      return undefined;
    } finally {
      await this.#page.look();
      const steps = this.#page.taken;
      if (steps.includes(own)) await this.#adopt({ draft: relearned(draft, { steps }) }, false);
    }
  }

  /** The password stays in this process, where the step finds it as a recipe's would. */
  #asVariable({ fill, value }: { fill: string; value: string }): Step {
    const field = `${new URL(this.#draft.url).origin} ${fill}`;
    const name = this.#variables.get(field) ?? unusedName('DOWSER_PASSWORD', new Set(this.#variables.values()));
    this.#variables.set(field, name);
    process.env[name] = value;
    return { fill, value: `\${${name}}` };
  }

  async #chooseList(at: number): Said {
    const draft = this.#draft;
    const list = this.#lists[at];
    const text = this.#page.sight?.text;
    if (!list || !text) return undefined;
    if (draft.record) return this.#adopt(edits.withTable(draft, text, list.view.items, headingAbove(list.view)));
    await this.#adopt({ draft: edits.withRows(draft, { want: list.want }) });
    await this.#page.bringToView(itemsShowing(text, list.view)[0]);
    return `Taking "${nameOfList(list)}".`;
  }

  async #pointRow(action: ActionOf<'point-row'>): Said {
    const [node, text] = this.#page.nodeAt(action);
    const first = this.#page.twinOf(this.#firstRow);
    this.#firstRow = first ? undefined : node;
    if (!first) return 'Now click the same value in another row.';
    if (first === node) return undefined;
    const { items, heading, rows } = listPointedAt(text, [first, node]);
    const draft = this.#draft;
    if (draft.record) return this.#adopt(edits.withTable(draft, text, items, heading));
    return this.#adopt({ draft: edits.withRows(draft, rows), said: `Taking ${items.length} rows like those.` });
  }

  async #pointValue(action: ActionOf<'point-value'>): Said {
    const [node, text] = this.#page.nodeAt(action);
    const draft = this.#draft;
    const pointing = { ...action, text, value: valueAt(node, action.isFile ?? false) };
    // On a record's page a person clicks several values, and need not wait for the sample of each.
    const earlier =
      draft.record && !draft.options.details && this.#lastTable?.draft.record === draft.record && this.#lastTable;
    const table = this.#table ?? (earlier ? new SampleTable(draft, earlier.sample) : await this.#readTable());
    return this.#adopt(edits.withValue(draft, table, pointing));
  }

  async #startRun({ file, replaces }: ActionOf<'run'>): Said {
    if (this.#run && !this.#run.state.status) throw new DowserError('A run is going on; stop it first.');
    this.#run = new WholeRun(await this.#readTable(), file, { ...this.#access, acceptCount: replaces }, this.#onChange);
    return undefined;
  }

  async #save(typed: string): Said {
    const [file, said] = await saveRecipeOf(await this.#readTable(), typed, this.#access);
    this.#saved = { job: jobOf(this.#draft), file };
    return said;
  }

  async #carryOut(action: Exclude<Action, { type: 'stop' }>): Said {
    const change = (draft: Draft, reads = true): Said => this.#adopt({ draft }, reads);
    const goTo = (at: number): Said => this.#goTo(at, this.#drafts[at]?.draft?.steps.length === 0);
    switch (action.type) {
      case 'open':
        return this.#open(await draftOf(action.source, inWorkFolder));
      case 'undo':
        return goTo(this.#drafts[this.#at]?.from ?? 0);
      case 'revisit':
        return goTo(action.draft);
      case 'read':
        await this.#readings.drop((one) => one.fault !== undefined);
        return void this.#read();
      case 'scroll':
        return void (await this.#page.scroll(action.at, action.by));
      case 'use':
        return this.#use(action);
      case 'remove-step': {
        const steps = this.#draft.steps.toSpliced(action.step, 1);
        return change(relearned(this.#draft, { steps, record: undefined }), steps.length === 0);
      }
      case 'choose-list':
        return this.#chooseList(action.list);
      case 'point-row':
        return this.#pointRow(action);
      case 'point-pager': {
        const [node, text] = this.#page.nodeAt(action);
        const next = pagerPointedAt(node, this.#table?.sample.itemsIn(text) ?? []);
        await change(relearned(this.#draft, { options: { ...this.#draft.options, next } }));
        return `Turning the pages with "${next}".`;
      }
      case 'point-value':
        return this.#pointValue(action);
      case 'edit-column':
        return this.#adopt(
          edits.inTable(await this.#readTable(), action.table, (one) => edits.withColumnEdit(one, action.edit)),
        );
      case 'split-column':
        return this.#adopt(edits.inTable(await this.#readTable(), action.table, (one) => edits.withSplit(one, action)));
      case 'open-record': {
        const record = action.row === undefined ? undefined : (await this.#readTable()).addressOf(action.row);
        return change({ ...this.#draft, record });
      }
      case 'remove-table':
        return change(edits.withoutTable(this.#draft, action.name));
      case 'set':
        return change(edits.withSetting(this.#draft, action));
      case 'run':
        return this.#startRun(action);
      case 'save':
        return this.#save(action.file);
    }
  }
}

/** `pathOf` says where a recipe of that name is. */
async function draftOf(typed: string, pathOf: (name: string) => string): Promise<Draft> {
  const source = typed.trim();
  const isRecipe = !/^https?:/i.test(source) && /\.ya?ml$/i.test(source);
  return isRecipe ? draftOfRecipe(source, await loadRecipe(pathOf(source))) : draftOfAddress(source);
}
