import type { Tab } from '../../browser/tab.ts';
import { complaintIn } from '../../extract/formats/envelope.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { PageText } from '../../extract/page-text.ts';
import type { Reading } from '../../extract/records.ts';
import { RecordReader } from '../../extract/records.ts';
import { DowserError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { type Answered, type Exchange, nameOf, wasAnswered } from '../../model/observation.ts';
import { shownLists } from '../../network-sniffer/ranking/candidates.ts';
import { type ListView, regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { fitsPattern } from '../../network-sniffer/traffic/kinship.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Page } from '../page.ts';
import { marksOf, neverQuiet } from '../page.ts';

/** Reads a list's pages out of the calls that the page makes itself. */
export class CallReader {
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
  }

  /** The list's calls that have not been taken yet. */
  get calls(): Exchange[] {
    // A socket may have the page's own address.
    const isChatter = (call: Exchange): boolean =>
      (call.kind === 'socket' || call.request.url === this.#recipe.page) && wasAnswered(call) && !this.readingOf(call);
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
    return this.#recipe.first ? this.#embedded !== undefined : this.calls.some(wasAnswered);
  }

  readingOf(call: Exchange): Reading | undefined {
    return wasAnswered(call) ? this.#reader.read(Payload.of(call.response)) : undefined;
  }

  /** Where the page shows the records, which is where its pager is to be looked for. */
  listIn(text: PageText): ListView {
    const lists = shownLists(text, this.#tab.exchanges);
    const records = [
      ...(this.#lastRecords ?? this.#embedded?.records ?? []),
      ...this.calls.flatMap((call) => this.readingOf(call)?.records ?? []),
    ];
    return lists.find((list) => regionOf(list).match(records).anchors.length > 0) ?? { text, items: [] };
  }

  /** The pages that have come since the last take, and what went wrong. */
  take(shown: ListView): { pages: Page[]; fault?: DowserError } {
    const embedded = this.#isOpening ? this.#embedded : undefined;
    const document = embedded && this.#document;
    const pageOf = ({ rows }: Reading, payload: Payload): Page => ({
      facts: { kind: 'shown' },
      rows,
      pinned: this.#reader.pinnedIn(payload),
    });
    const pages = document ? [pageOf(embedded, document)] : [];
    let fault = obstacleIn(this.calls, this.#recipe.page);
    for (const call of this.#shownCalls(shown)) {
      const payload = Payload.of(call.response);
      const reading = this.readingOf(call);
      const complaint = reading?.rows.length ? undefined : complaintIn(payload.data);
      if (!reading || complaint) {
        const message = `${nameOf(call.request)} answered with ${complaint ?? 'something other than the list'}; try again later.`;
        fault ??= new DowserError(message, { wait: 0 });
        continue;
      }
      if (call.response.isUnfinished) fault ??= neverQuiet(call.request);
      if (reading.rows.length > 0) this.#lastRecords = reading.records;
      pages.push({ ...pageOf(reading, payload), marks: marksOf(this.#recipe, payload) });
    }
    this.#lastRecords ??= embedded?.records;
    this.#isOpening = false;
    return { pages, fault };
  }

  /** A first page that is part of the HTML. */
  get #embedded(): Reading | undefined {
    const spec = this.#recipe.first?.records;
    const document = spec && this.#document;
    return document && new RecordReader(spec).read(document);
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
    this.#title ??= region.match(answered.flatMap((call) => this.readingOf(call)?.records ?? [])).title;
    const title = this.#title;
    const mayWait = (call: Answered): boolean =>
      title !== undefined && (this.#isOpening || this.#unshown.includes(call));
    const isShown = (records: JsonObject[] = []): boolean =>
      region.countShown(records, title) >= Math.min(records.length, shown.items.length) / 2;
    this.#unshown = answered.filter((call) => mayWait(call) && !isShown(this.readingOf(call)?.records));
    if (this.#isOpening && this.#unshown.length === answered.length && !this.#recipe.first) this.#unshown = [];
    return answered.filter((call) => !this.#unshown.includes(call));
  }
}
