import type { Tab } from '../browser/tab.ts';
import { complaintIn, hintOfMore } from '../extract/envelope.ts';
import type { PageText } from '../extract/page-text.ts';
import { findPagers, findWayBack, type Pager } from '../extract/pager.ts';
import { Payload } from '../extract/payload.ts';
import { RecordReader } from '../extract/records.ts';
import { selectorOf } from '../extract/spec.ts';
import { statedTotal, statesLaterPages } from '../extract/stated-total.ts';
import { whatWall } from '../extract/walls.ts';
import { type Ending, ended, failed, neverQuiet, stuck } from '../harvest/ending.ts';
import { Signals } from '../harvest/signals.ts';
import type { Pass } from '../harvest/tally.ts';
import { DowserError, RefusedError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { type Answered, type Exchange, nameOf, wasAnswered } from '../model/observation.ts';
import { fitsPattern } from '../network-sniffer/kinship.ts';
import { Backoff } from '../politeness/retry.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { Context } from './context.ts';
import { type Obstacle, obstacleIn, pressPager, scrollPast } from './moves.ts';
import { freshItems, isInScroller, look, regionOf, type Shown } from './shown.ts';
import { survey } from './survey.ts';
import { openPage } from './visit.ts';

const MOST_STEPS_BACK = 500;

/** What the page has come to show and to fetch since the last look. */
interface Gain {
  shown: Shown;
  fresh: Shown['items'];
  /** For an API: its answers, and the calls to it that went wrong. */
  calls: Exchange[];
}

/** One visit, in which the browser turns the pages and Dowser reads what it shows or fetches. */
class BrowserWalk {
  /** How many moves brought something. */
  turns = 0;
  /** What ended the walk, if it was a fault. */
  obstacle: Obstacle | undefined;
  readonly #tab: Tab;
  readonly #recipe: Recipe;
  readonly #pass: Pass;
  readonly #reader: RecordReader;
  readonly #signals: Signals;
  #shown!: Shown;
  #lastRecords: JsonObject[] | undefined;
  #unshown: Answered[] = [];
  #presses = 0;
  #isShort = false;
  #sawEmptyPage = false;

  constructor(tab: Tab, recipe: Recipe, pass: Pass) {
    this.#tab = tab;
    this.#recipe = recipe;
    this.#pass = pass;
    this.#reader = new RecordReader(recipe.records);
    this.#signals = new Signals(recipe);
  }

  async *records(): AsyncGenerator<JsonObject[], Ending> {
    await this.#tab.waitLonger();
    this.#shown = this.#listIn(await look(this.#tab));
    await this.#goBack();
    let gain: Gain | undefined = { shown: this.#shown, fresh: this.#shown.items, calls: this.#calls() };
    const embedded = this.#firstRecords();
    if (!(this.#recipe.first ? embedded : this.#hasRecords(gain) || gain.calls.some(wasAnswered)))
      return this.#nothingThere();
    if (embedded) yield this.#pass.add(embedded, true).unwritten;
    for (; gain; gain = await this.#advance()) {
      yield this.#take(gain);
      if (this.obstacle) break;
      if (this.#signals.more === false) return ended("the site's flag marks the last page");
      if (this.#pass.reachedTotal && this.#isShort) return ended("the records reached the site's total");
    }
    return this.obstacle ? failed(this.obstacle.error) : this.#ending();
  }

  get #readsCalls(): boolean {
    return this.#recipe.source === 'api';
  }

  #calls(): Exchange[] {
    const { request } = this.#recipe;
    const isChatter = (call: Exchange): boolean => call.kind === 'socket' && wasAnswered(call) && !this.#read(call);
    return this.#readsCalls && request
      ? this.#tab.exchanges.filter(
          (call) => !call.background && !call.isSuperseded && fitsPattern(call.request, request) && !isChatter(call),
        )
      : [];
  }

  /** The records of a first page that is part of the HTML. */
  #firstRecords(): JsonObject[] | undefined {
    const spec = this.#recipe.first?.records;
    const document = spec && this.#tab.exchanges.filter(wasAnswered).find(({ kind }) => kind === 'document');
    return document && new RecordReader(spec).read(Payload.of(document.response))?.records;
  }

  #listIn(text: PageText): Shown {
    if (!this.#readsCalls) return { text, items: this.#reader.rowsIn(text.dom) };
    const lists = survey(this.#tab, text).lists.map(({ items }) => ({ text, items }));
    const records = [
      ...(this.#lastRecords ?? this.#firstRecords() ?? []),
      ...this.#calls().flatMap((call) => this.#read(call) ?? []),
    ];
    return lists.find((list) => regionOf(list).match(records).anchors.length > 0) ?? { text, items: [] };
  }

  #read(call: Exchange): JsonObject[] | undefined {
    return wasAnswered(call) ? this.#reader.read(Payload.of(call.response))?.records : undefined;
  }

  #hasRecords({ fresh, calls }: Gain): boolean {
    return this.#readsCalls ? calls.some((call) => this.#read(call)?.length) : fresh.length > 0;
  }

  /** The address may not say which page the list opens at. */
  async #goBack(): Promise<void> {
    for (let steps = 0; steps < MOST_STEPS_BACK && this.#recipe.paging?.press; steps++) {
      const control = findWayBack(this.#shown.text, this.#shown.items);
      if (!control) return;
      const earlier = this.#tab.takeExchanges();
      const gain = await this.#attempt(
        () => pressPager(this.#tab, { control, name: 'back', sure: true }, this.#shown),
        true,
      );
      if (!gain?.fresh.length) {
        this.#tab.exchanges.unshift(...earlier);
        return;
      }
      this.#shown = gain.shown;
    }
  }

  #take({ shown, fresh, calls }: Gain): JsonObject[] {
    const pages: JsonObject[][] = [];
    if (!this.#readsCalls) {
      pages.push(this.#reader.readDom(shown.text.dom, fresh).records);
      this.#pass.noteTotal(statedTotal(shown.text, shown.items));
    }
    this.obstacle = obstacleIn(calls, this.#recipe.page);
    for (const call of this.#shownCalls(calls, shown)) {
      const [payload, records] = [Payload.of(call.response), this.#read(call)];
      const complaint = records?.length ? undefined : complaintIn(payload.data);
      if (!records || complaint) {
        const error = new DowserError(
          `${nameOf(call.request)} answered with ${complaint ?? 'something other than the list'}; try again later.`,
        );
        this.obstacle ??= { error, passesAfter: 0 };
        continue;
      }
      pages.push(records);
      if (call.response.isUnfinished) this.obstacle ??= { error: neverQuiet(call.request) };
      this.#signals.note({ payload, records });
      this.#pass.noteTotal(this.#signals.total);
    }
    const last = pages.at(-1);
    if (last) this.#sawEmptyPage = last.length === 0;
    if (last?.length) [this.#lastRecords, this.#isShort] = [last, last.length < (this.#recipe.paging?.size ?? 0)];
    this.#shown = shown;
    this.#tab.takeExchanges();
    return pages.flatMap((records) => this.#pass.add(records, true).unwritten);
  }

  /** A call made on opening may be for another list, or for the next page ahead of time; it waits until it is shown. */
  #shownCalls(calls: Exchange[], shown: Shown): Answered[] {
    const region = regionOf(shown);
    const answered = [...this.#unshown, ...calls.filter(wasAnswered)];
    const { title } = region.match(answered.flatMap((call) => this.#read(call) ?? []));
    const mayWait = (call: Answered): boolean =>
      title !== undefined && (this.turns === 0 || this.#unshown.includes(call));
    const isShown = (records: JsonObject[] = []): boolean =>
      region.countShown(records, title) >= Math.min(records.length, shown.items.length) / 2;
    this.#unshown = answered.filter((call) => mayWait(call) && !isShown(this.#read(call)));
    if (this.turns === 0 && this.#unshown.length === answered.length && !this.#recipe.first) this.#unshown = [];
    return answered.filter((call) => !this.#unshown.includes(call));
  }

  #pagers(): Pager[] {
    const hints = { known: this.#recipe.paging?.press, page: this.#presses + 1 };
    return findPagers(this.#shown.text, this.#shown.items, hints).filter(({ sure }) => sure);
  }

  /** The pager that worked comes first; if that is disabled, no other is tried. */
  #livePager(): Pager | undefined {
    const [pager] = this.#pagers();
    return pager?.control.disabled ? undefined : pager;
  }

  /** Lists change from buttons to scrolling and back, so where one way ends the other is tried. */
  async #advance(): Promise<Gain | undefined> {
    const press = async (): Promise<Gain | undefined> => {
      const pager = this.#livePager();
      const gain = pager && (await this.#attempt(() => pressPager(this.#tab, pager, this.#shown), true));
      if (gain) this.#presses++;
      const isReplaced = gain && gain.fresh.length === gain.shown.items.length;
      if (!isReplaced || this.#readsCalls || !isInScroller(gain.shown, 'more-above')) return gain;
      return this.#attempt(() => this.#tab.scroll(gain.shown.items[0]?.handle, 'top'), true);
    };
    const scroll = (toEnd: boolean) => (): Promise<Gain | undefined> =>
      this.#attempt(() => scrollPast(this.#tab, this.#shown, toEnd), toEnd);
    // A grid may draw only the rows in view, so its page is scrolled through before the next is asked for.
    const within = !this.#readsCalls && isInScroller(this.#shown, 'more-below') ? [scroll(false)] : [];
    const ways = this.#recipe.paging?.scroll
      ? [scroll(false), scroll(true), press]
      : [...within, press, scroll(true), press];
    for (const way of this.#sawEmptyPage && !this.#signals.more ? [] : ways) {
      const gain = await way();
      if (gain) this.turns++;
      if (gain || this.obstacle) return gain;
    }
    return undefined;
  }

  async #attempt(act: () => Promise<unknown>, isPatient: boolean): Promise<Gain | undefined> {
    const lookAgain = async (): Promise<Gain> => {
      const shown = this.#listIn(await look(this.#tab));
      return { shown, fresh: freshItems(this.#shown, shown), calls: this.#calls() };
    };
    await act();
    let gain = await lookAgain();
    // A page with fewer records than usual may still be drawing them.
    const usual = isPatient && this.#recipe.paging?.press && !this.#readsCalls ? (this.#recipe.paging.size ?? 1) : 1;
    const isPending = !isPatient && obstacleIn(this.#tab.caused, this.#recipe.page);
    if (gain.fresh.length < usual && (isPatient || isPending || this.#tab.caused.length > 0)) {
      await this.#tab.waitLonger();
      gain = await lookAgain();
    }
    const fetchedMore = gain.calls.some(
      (call) => !wasAnswered(call) || this.#read(call)?.length === 0 || !this.#isSeen(call),
    );
    const obstacle =
      gain.fresh.length < 2 && !fetchedMore ? obstacleIn(this.#tab.caused, this.#recipe.page) : undefined;
    if (obstacle && !(this.#isShort && / answered (?:400|404|410|416)/.test(obstacle.error.message)))
      this.obstacle = obstacle;
    if (!this.obstacle && (gain.fresh.length > 0 || fetchedMore)) return gain;
    if (gain.shown.items.length > 0) this.#shown = gain.shown;
    else this.#sawEmptyPage ||= this.#shown.items.length > 0 && this.#noteWall(gain.shown.text);
    return undefined;
  }

  #isSeen(call: Exchange): boolean {
    const records = this.#read(call);
    return records !== undefined && !this.#pass.holdsNew(records);
  }

  /** Gives true if the list's vanishing is not down to a sign-in or block page. */
  #noteWall(text: PageText): boolean {
    const wall = whatWall(text.dom);
    if (wall)
      this.obstacle = {
        error: new RefusedError(`The site shows ${wall} in place of the list; ask its owner for access.`),
      };
    return !wall;
  }

  #nothingThere(): Ending {
    this.#noteWall(this.#shown.text);
    this.obstacle ??= obstacleIn(this.#tab.exchanges, this.#recipe.page);
    const what =
      this.#recipe.request && this.#readsCalls
        ? `The page no longer calls ${nameOf(this.#recipe.request)}`
        : `Nothing on the page matches ${selectorOf(this.#recipe.records)}`;
    return failed(this.obstacle?.error ?? new DowserError(`${what}; if the site has changed, scrape the page again.`));
  }

  #ending(): Ending {
    const { press, scroll } = this.#recipe.paging ?? {};
    const hint = this.#signals.more
      ? 'the site says that more follows'
      : this.turns === 0 && hintOfMore(this.#signals.facts, this.#pass.count);
    if (hint) return stuck(`${hint}, but the page fetches no more`);
    if (statesLaterPages(this.#shown.text) && !scroll && this.turns === 0)
      return stuck('the page says that later pages follow, but no way to them was found');
    if (this.#sawEmptyPage)
      return this.#readsCalls || this.#isShort
        ? ended('the next page is empty')
        : stuck('the list vanished after a full page');
    if (!press)
      return ended(scroll ? 'scrolling loads nothing more' : 'the list has one page, and nothing hints at more');
    if (this.#livePager())
      return this.#isShort
        ? ended('the pager brings nothing after a short page')
        : stuck(`the "${press}" pager is there but brings nothing new`);
    const isMissing = this.turns === 0 && !this.#isShort && this.#pagers().length === 0;
    return isMissing
      ? stuck(`the first page is full but has no "${press}" pager`)
      : ended(`the "${press}" pager is gone or disabled`);
  }
}

/** Walks a list in the browser. After a passing fault it starts again, since the page may have skipped what it lost. */
export async function* walkInBrowser(
  recipe: Recipe,
  context: Context,
  pass: Pass,
): AsyncGenerator<JsonObject[], Ending> {
  let backoff = new Backoff(context.gate, 3);
  let furthest = 0;
  for (;;) {
    const walk = new BrowserWalk(await openPage(recipe.page, context), recipe, pass);
    const ending = yield* walk.records();
    if (walk.turns > furthest) [furthest, backoff] = [walk.turns, new Backoff(context.gate, 3)];
    const wait = walk.obstacle?.passesAfter;
    if (wait === undefined || !(await backoff.wait(ending.reason, wait))) return ending;
  }
}
