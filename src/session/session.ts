// A person's work on one page: open it, act on it, see its lists, choose, look at a sample, and keep the recipe.
// This folder drives the engine for `preview` and the app, so neither has any logic of its own about pages.

import PQueue from 'p-queue';
import { type MapPage, mapOfVisit } from '../discover/discover.ts';
import { type DomNode, readText } from '../extract/formats/dom.ts';
import { asDowserError, DowserError } from '../model/errors.ts';
import { unusedName } from '../model/names.ts';
import { remembered } from '../model/remembered.ts';
import type { Step } from '../model/step.ts';
import { MemoryPaceStore } from '../politeness/pace.ts';
import { loadRecipe } from '../run/commands/run-recipe.ts';
import { checkUrl } from '../run/options/option-values.ts';
import type { RunOptions } from '../run/options/options.ts';
import { type Draft, draftOfRecipe, relearned } from './draft.ts';
import * as edits from './draft-edits.ts';
import { commandOf, firstSampleOf, isAsSaved, keyOf } from './draft-runs.ts';
import { LivePage, type Sight } from './live-page.ts';
import { headingAbove, itemsShowing, type OtherList, otherLists } from './other-lists.ts';
import { listPointedAt, pagerPointedAt } from './pointed-rows.ts';
import { valueAt } from './pointed-value.ts';
import type { Sample } from './sample.ts';
import { SampleTable } from './sample-table.ts';
import { saveRecipeOf, WholeRun } from './session-files.ts';
import { nameOfList, pageState, type SessionState, tableState } from './session-state.ts';
import type { Action, ActionOf } from './user-actions.ts';
import { freeStemFor, inWorkFolder } from './work-folder.ts';

export type SessionOptions = RunOptions & { signal: AbortSignal };

/** A sample, or the taking of one. */
interface Reading {
  note: string;
  sample?: Sample;
  fault?: string;
  map?: Promise<MapPage>;
  done: Promise<unknown>;
  stopping: AbortController;
}

/** Each holds its page and its traffic. */
const MOST_SAMPLES = 12;

const listsOfRecord = remembered(({ text }: Sight): OtherList[] => otherLists(text, [], []));
const shownTable = remembered((table: SampleTable) => tableState(table));

export class Session {
  readonly #options: SessionOptions;
  readonly #onChange: () => void;
  readonly #page = new LivePage();
  readonly #queue = new PQueue({ concurrency: 1 });
  /** Every draft so far, with the number of the one that it was made from. */
  readonly #drafts: { draft?: Draft; from: number }[] = [{ from: 0 }];
  readonly #readings = new Map<string, Reading>();
  readonly #pictures = new WeakMap<Sight, number>();
  /** The variable of each password field, by its site and target. */
  readonly #variables = new Map<string, string>();
  #at = 0;
  #pictureCount = 0;
  #table: SampleTable | undefined;
  #pageFault: string | undefined;
  #firstRow: DomNode | undefined;
  #run: WholeRun | undefined;
  #saved: { draft: Draft; file: string } | undefined;
  /** The site that the user's own headers are for: the first that is opened. */
  #home: { origin: string } | undefined;
  #stem = { url: '', name: 'data' };

  constructor(options: SessionOptions, onChange: () => void) {
    this.#options = { paceStore: new MemoryPaceStore(), ...options };
    this.#onChange = onChange;
    this.#page.onLook = onChange;
    this.#queue.on('active', onChange).on('idle', onChange);
  }

  /** Does what a person asks, after what they asked before. Gives what to tell them, and throws what went wrong. */
  async act(action: Action): Promise<string> {
    if (action.type === 'stop') await this.#run?.stop();
    return (await this.#queue.add(() => this.#carryOut(action))) ?? '';
  }

  get picture(): Buffer | undefined {
    return this.#page.sight?.picture.jpeg;
  }

  get state(): SessionState {
    const { draft } = this.#drafts[this.#at] ?? {};
    const { sight, taken } = this.#page;
    const reading = draft && this.#readings.get(keyOf(draft));
    const table = this.#currentTable;
    const lists = this.#lists;
    const isSaved = draft && this.#saved && [this.#saved.draft, draft].every((one) => this.#isSame(one, draft));
    return {
      draft: this.#at,
      canUndo: this.#at > 0,
      source: draft?.opened?.file ?? draft?.url ?? '',
      steps: draft?.steps ?? [],
      stepsTaken: taken.length,
      isOnRecord: draft?.record !== undefined,
      page: sight ? pageState(sight, this.#numberOf(sight), table, lists, this.#marked) : null,
      pageFault: this.#pageFault ?? null,
      isBusy: this.#queue.pending > 0,
      lists: lists.map((list) => ({ name: nameOfList(list), records: list.records.length })),
      table: table ? shownTable(table) : null,
      reading: reading && !reading.sample && !reading.fault ? reading.note : null,
      fault: reading?.fault ?? null,
      command: (table && commandOf(table, this.#accessFor(table.draft))) ?? null,
      run: this.#run?.state ?? null,
      folder: process.cwd(),
      stem: this.#stem.name,
      recipeFile: draft?.opened?.file ?? `${this.#stem.name}.yaml`,
      savedAs: isSaved ? (this.#saved?.file ?? null) : draft && isAsSaved(draft) ? (draft.opened?.file ?? null) : null,
    };
  }

  /** The API map of the visit that the sample made. */
  async map(): Promise<MapPage> {
    const draft = this.#draft;
    const reading = this.#read(draft);
    await reading.done;
    const { opened, plan, run } = reading.sample ?? {};
    if (!opened || !run)
      throw new DowserError(reading.fault ?? 'That address shows no page, so it has no calls to map.');
    const options = { ...this.#accessFor(draft), steps: draft.steps, want: draft.rows.want };
    reading.map ??= mapOfVisit(
      { ...opened, plan },
      run.engine.table.job.site?.urls[0] ?? draft.url,
      options,
      run.engine.secrets,
    );
    return reading.map;
  }

  async close(): Promise<void> {
    await this.#run?.stop();
    await this.#queue.onIdle();
    await Promise.all([this.#page.close(), ...[...this.#readings.values()].map(({ done }) => done)]);
  }

  get #draft(): Draft {
    const { draft } = this.#drafts[this.#at] ?? {};
    if (!draft) throw new DowserError('No page is open; give its address.');
    return draft;
  }

  get #currentTable(): SampleTable | undefined {
    const { draft } = this.#drafts[this.#at] ?? {};
    const { sample } = (draft && this.#readings.get(keyOf(draft))) ?? {};
    if (!draft || !sample || sample.fault) return undefined;
    if (this.#table?.draft !== draft || this.#table.sample !== sample) this.#table = new SampleTable(draft, sample);
    return this.#table;
  }

  get #lists(): OtherList[] {
    const { draft } = this.#drafts[this.#at] ?? {};
    const { sight } = this.#page;
    if (draft?.record) return sight && this.#page.record === draft.record ? listsOfRecord(sight) : [];
    return (draft && this.#readings.get(keyOf(draft))?.sample?.others) ?? [];
  }

  /** The first of two rows, in the page as it is now. */
  get #marked(): DomNode | undefined {
    const first = this.#firstRow;
    const isSame = (node: DomNode): boolean =>
      node.nodeName === first?.nodeName && readText(node.dom, node) === readText(first.dom, first);
    const same = (first && this.#page.sight?.text.dom.nodes.filter(isSame)) ?? [];
    return same.find(({ handle }) => handle === first?.handle) ?? same[0];
  }

  #isSame = (one: Draft, other: Draft): boolean =>
    JSON.stringify({ ...one, record: undefined }) === JSON.stringify({ ...other, record: undefined });

  #numberOf(sight: Sight): number {
    if (!this.#pictures.has(sight)) this.#pictures.set(sight, ++this.#pictureCount);
    return this.#pictures.get(sight) as number;
  }

  #accessFor({ url }: Draft): SessionOptions {
    this.#home ??= new URL(url);
    return new URL(url).origin === this.#home.origin ? this.#options : { ...this.#options, headers: undefined };
  }

  /** Starts a draft's sample, unless it has one. */
  #read(draft: Draft): Reading {
    const key = keyOf(draft);
    const known = this.#readings.get(key);
    if (known) return known;
    const access = this.#accessFor(draft);
    const stopping = new AbortController();
    const debug = (message: string): unknown => access.log?.debug(message);
    const info = (note: string): void => {
      reading.note = note;
      debug(note);
      this.#onChange();
    };
    const signal = AbortSignal.any([access.signal, stopping.signal]);
    const done = firstSampleOf(draft, { ...access, signal, log: { debug, info, warn: info } })
      .then(
        (sample) => Object.assign(reading, { sample, fault: sample.fault?.message }),
        (error: unknown) => Object.assign(reading, { fault: asDowserError(error).message }),
      )
      .then(this.#onChange);
    const reading: Reading = { note: 'Reading the page', stopping, done };
    this.#readings.set(key, reading);
    if (this.#readings.size > MOST_SAMPLES) this.#readings.delete(this.#readings.keys().next().value as string);
    return reading;
  }

  async #readTable(): Promise<SampleTable> {
    const reading = this.#read(this.#draft);
    await reading.done;
    const table = this.#currentTable;
    if (!table) throw new DowserError('There is no list yet. Choose "Rows", and click two of its rows.');
    return table;
  }

  /** Makes a draft the current one. A sample takes the steps again, so none is taken while the person is still taking them. */
  async #goTo(at: number, reads: boolean): Promise<void> {
    const { draft } = this.#drafts[at] ?? {};
    this.#at = Math.min(at, this.#drafts.length - 1);
    this.#firstRow = this.#pageFault = undefined;
    for (const [key, { sample, fault, stopping }] of this.#readings) {
      if (sample ?? fault ?? (draft && key === keyOf(draft))) continue;
      stopping.abort();
      this.#readings.delete(key);
    }
    if (this.#run?.state.status) this.#run = undefined;
    if (!draft) return this.#page.close();
    if (draft.url !== this.#stem.url)
      this.#stem = { url: draft.url, name: draft.opened?.file.replace(/\.\w+$/, '') ?? freeStemFor(draft.url) };
    const showing = this.#page.show(draft, this.#accessFor(draft));
    if (reads) this.#read(draft);
    this.#onChange();
    await showing.catch((error: unknown) => {
      this.#pageFault = asDowserError(error).message;
    });
  }

  async #adopt({ draft, said }: Partial<edits.Outcome>, reads = true): Promise<string | undefined> {
    if (draft) await this.#goTo(this.#drafts.push({ draft, from: this.#at }) - 1, reads);
    return said;
  }

  #nodeAt({ picture, part }: { picture: number; part: string }): [DomNode, Sight] {
    const { sight } = this.#page;
    const node = sight?.text.dom.nodes.find(({ handle }) => handle === part);
    if (!sight || !node || this.#numberOf(sight) !== picture) throw new DowserError('The page has moved; click again.');
    return [node, sight];
  }

  /** `isOwn`: the user named it on the command line, so a recipe may be anywhere. */
  async open(typed: string, isOwn = false): Promise<void> {
    const source = typed.trim();
    const isRecipe = !/^https?:/i.test(source) && /\.ya?ml$/i.test(source);
    const draft = isRecipe
      ? draftOfRecipe(source, await loadRecipe(isOwn ? source : inWorkFolder(source)))
      : {
          url: checkUrl(/^[\w.-]+\.[a-z]+(?:[/?#]|$)/i.test(source) ? `https://${source}` : source),
          steps: [],
          rows: {},
          options: {},
        };
    // To open a page again is to ask for it afresh.
    this.#readings.get(keyOf(draft))?.stopping.abort();
    this.#readings.delete(keyOf(draft));
    const opening = (): Promise<unknown> => this.#page.close().then(() => this.#adopt({ draft }));
    if (isOwn) void this.#queue.add(opening);
    else await opening();
  }

  async #use({ value, pressesEnter, ...part }: ActionOf<'use'>): Promise<void> {
    const draft = this.#draft;
    const [node] = this.#nodeAt(part);
    if (draft.record) throw new DowserError("Steps are taken on the list's page; go back to it first.");
    const step = await this.#page.stepAt(node, value);
    const own = 'fill' in step && node.attribs.type === 'password' && value ? this.#asVariable(step) : step;
    try {
      for (const one of [own, ...(pressesEnter ? [{ press: 'Enter' }] : [])]) await this.#page.take(one);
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

  async #chooseList(at: number): Promise<string | undefined> {
    const draft = this.#draft;
    const [list, text] = [this.#lists[at], this.#page.sight?.text];
    if (!list || !text) return undefined;
    if (draft.record) return this.#adopt(edits.withTable(draft, text, list.view.items, headingAbove(list.view)));
    await this.#adopt({ draft: edits.withRows(draft, { want: list.want }) });
    await this.#page.bringToView(itemsShowing(text, list.view)[0]);
    return `Taking "${nameOfList(list)}".`;
  }

  async #pointRow(action: ActionOf<'point-row'>): Promise<string | undefined> {
    const [node, { text }] = this.#nodeAt(action);
    const first = this.#marked;
    this.#firstRow = first ? undefined : node;
    if (!first) return 'Now click the same value in another row.';
    if (first === node) return undefined;
    const { items, heading, rows } = listPointedAt(text, [first, node]);
    const draft = this.#draft;
    const said = `Taking ${items.length} rows like those.`;
    return this.#adopt(
      draft.record ? edits.withTable(draft, text, items, heading) : { draft: edits.withRows(draft, rows), said },
    );
  }

  async #startRun(file: string): Promise<void> {
    if (this.#run && !this.#run.state.status) throw new DowserError('A run is going on; stop it first.');
    const table = await this.#readTable();
    this.#run = new WholeRun(table, file, this.#accessFor(table.draft), this.#onChange);
  }

  async #save(file: string): Promise<string> {
    const table = await this.#readTable();
    const saved = await saveRecipeOf(table, file, this.#accessFor(table.draft));
    this.#saved = { draft: table.draft, file: saved };
    return saved === inWorkFolder(file) ? `Saved ${saved}.` : `Saved ${saved}, since ${file} has been edited by hand.`;
  }

  async #carryOut(action: Action): Promise<string | undefined> {
    const change = (draft: Draft): Promise<string | undefined> => this.#adopt({ draft });
    switch (action.type) {
      case 'open':
        return this.open(action.source).then(() => undefined);
      case 'undo':
      case 'revisit': {
        const at = action.type === 'undo' ? (this.#drafts[this.#at]?.from ?? 0) : action.draft;
        return this.#goTo(at, this.#drafts[at]?.draft?.steps.length === 0).then(() => undefined);
      }
      case 'read':
        if (this.#readings.get(keyOf(this.#draft))?.fault) this.#readings.delete(keyOf(this.#draft));
        return void this.#read(this.#draft);
      case 'scroll':
        return this.#page.scroll(action.at, action.by).then(() => undefined);
      case 'use':
        return this.#use(action).then(() => undefined);
      case 'remove-step': {
        const steps = this.#draft.steps.toSpliced(action.step, 1);
        return this.#adopt({ draft: relearned(this.#draft, { steps, record: undefined }) }, steps.length === 0);
      }
      case 'choose-list':
        return this.#chooseList(action.list);
      case 'point-row':
        return this.#pointRow(action);
      case 'point-pager': {
        const next = pagerPointedAt(this.#nodeAt(action)[0]);
        const draft = relearned(this.#draft, { options: { ...this.#draft.options, next } });
        return this.#adopt({ draft, said: `Turning the pages with "${next}".` });
      }
      case 'point-value': {
        const [node, { text }] = this.#nodeAt(action);
        const pointing = { ...action, text, value: valueAt(node, action.isFile ?? false) };
        return this.#adopt(edits.withValue(this.#draft, await this.#readTable(), pointing));
      }
      case 'edit-column':
        return change(edits.withColumnEdit(this.#draft, await this.#readTable(), action.edit));
      case 'split-column':
        return this.#adopt(edits.withSplit(this.#draft, await this.#readTable(), action));
      case 'open-record': {
        const record = action.row === undefined ? undefined : (await this.#readTable()).addressOf(action.row);
        return change({ ...this.#draft, record });
      }
      case 'remove-table':
        return change(edits.withoutTable(this.#draft, action.name));
      case 'set':
        return change(edits.withSetting(this.#draft, action));
      case 'run':
        return this.#startRun(action.file).then(() => undefined);
      case 'save':
        return this.#save(action.file);
      case 'stop':
        return undefined;
    }
  }
}
