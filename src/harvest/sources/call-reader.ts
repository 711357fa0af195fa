import type { Tab } from '../../browser/tab.ts';
import { complaintIn } from '../../extract/formats/envelope.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { PageText } from '../../extract/page-text.ts';
import { pinnedIn } from '../../extract/pinned.ts';
import { RecordReader } from '../../extract/records.ts';
import { DowserError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { type Answered, type Exchange, nameOf, wasAnswered } from '../../model/observation.ts';
import { survey } from '../../network-sniffer/ranking/candidates.ts';
import { type ListView, regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { fitsPattern } from '../../network-sniffer/traffic/kinship.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { neverQuiet } from '../ending.ts';
import { Signals } from './signals.ts';

interface TakenPage {
  records: JsonObject[];
  pinned?: JsonObject[];
  total?: number;
}

/** Reads a list's pages out of the calls that the page makes itself. */
export class CallReader {
  readonly signals: Signals;
  readonly #tab: Tab;
  readonly #recipe: Recipe;
  readonly #reader: RecordReader;
  #lastRecords: JsonObject[] | undefined;
  #unshown: Answered[] = [];
  #title: string | undefined;
  #isOpening = true;

  constructor(tab: Tab, recipe: Recipe) {
    this.#tab = tab;
    this.#recipe = recipe;
    this.#reader = new RecordReader(recipe.records);
    this.signals = new Signals(recipe);
  }

  /** The list's calls that have not been taken yet. */
  get calls(): Exchange[] {
    const isChatter = (call: Exchange): boolean => call.kind === 'socket' && wasAnswered(call) && !this.recordsOf(call);
    return this.#tab.exchanges.filter(
      (call) =>
        !call.background &&
        !call.isWithheld &&
        !call.isSuperseded &&
        fitsPattern(call.request, requestOf(this.#recipe)) &&
        !isChatter(call),
    );
  }

  /** Whether the list's first page has come. */
  get hasBegun(): boolean {
    return this.#recipe.first ? this.#embeddedRecords() !== undefined : this.calls.some(wasAnswered);
  }

  recordsOf(call: Exchange): JsonObject[] | undefined {
    return wasAnswered(call) ? this.#reader.read(Payload.of(call.response))?.records : undefined;
  }

  /** Where the page shows the records, which is where its pager is to be looked for. */
  listIn(text: PageText): ListView {
    const lists = survey(this.#tab, text).lists.map(({ items }) => ({ text, items }));
    const records = [
      ...(this.#lastRecords ?? this.#embeddedRecords() ?? []),
      ...this.calls.flatMap((call) => this.recordsOf(call) ?? []),
    ];
    return lists.find((list) => regionOf(list).match(records).anchors.length > 0) ?? { text, items: [] };
  }

  /** The pages that have come since the last take, each with the total that it gave, and what went wrong. */
  take(shown: ListView): { pages: TakenPage[]; obstacle?: DowserError } {
    const embedded = this.#isOpening ? this.#embeddedRecords() : undefined;
    const document = embedded && this.#document;
    const pages: TakenPage[] = document
      ? [{ records: embedded, pinned: pinnedIn(document, this.#recipe.records) }]
      : [];
    let obstacle = obstacleIn(this.calls, this.#recipe.page);
    for (const call of this.#shownCalls(shown)) {
      const [payload, records] = [Payload.of(call.response), this.recordsOf(call)];
      const complaint = records?.length ? undefined : complaintIn(payload.data);
      if (!records || complaint) {
        const error = new DowserError(
          `${nameOf(call.request)} answered with ${complaint ?? 'something other than the list'}; try again later.`,
          { wait: 0 },
        );
        obstacle ??= error;
        continue;
      }
      if (call.response.isUnfinished) obstacle ??= neverQuiet(call.request);
      if (records.length > 0) this.#lastRecords = records;
      this.signals.note({ payload, records });
      pages.push({ records, pinned: pinnedIn(payload, this.#recipe.records), total: this.signals.total });
    }
    this.#lastRecords ??= embedded;
    this.#isOpening = false;
    return { pages, obstacle };
  }

  /** The records of a first page that is part of the HTML. */
  #embeddedRecords(): JsonObject[] | undefined {
    const spec = this.#recipe.first?.records;
    const document = spec && this.#document;
    return document && new RecordReader(spec).read(document)?.records;
  }

  get #document(): Payload | undefined {
    const exchange = this.#tab.exchanges.filter(wasAnswered).find(({ kind }) => kind === 'document');
    return exchange && Payload.of(exchange.response);
  }

  /** A call made on opening may be for another list, or for the next page ahead of time; it waits until it is shown. */
  #shownCalls(shown: ListView): Answered[] {
    const region = regionOf(shown);
    const answered = [...this.#unshown, ...this.calls.filter(wasAnswered)];
    // Once only another list's call is left, its prices might pass for the title.
    this.#title ??= region.match(answered.flatMap((call) => this.recordsOf(call) ?? [])).title;
    const title = this.#title;
    const mayWait = (call: Answered): boolean =>
      title !== undefined && (this.#isOpening || this.#unshown.includes(call));
    const isShown = (records: JsonObject[] = []): boolean =>
      region.countShown(records, title) >= Math.min(records.length, shown.items.length) / 2;
    this.#unshown = answered.filter((call) => mayWait(call) && !isShown(this.recordsOf(call)));
    if (this.#isOpening && this.#unshown.length === answered.length && !this.#recipe.first) this.#unshown = [];
    return answered.filter((call) => !this.#unshown.includes(call));
  }
}
