import { Mover } from '../../browser/mover.ts';
import { openPage } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import { findPagers, findWayBack, type Pager } from '../../extract/controls/pager.ts';
import { hintOfMore } from '../../extract/formats/envelope.ts';
import { wallError, wallIn } from '../../extract/items/walls.ts';
import { statedTotal, statesLaterPages } from '../../extract/lists/stated-total.ts';
import type { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { selectorOf } from '../../extract/spec.ts';
import { DowserError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { nameOf } from '../../model/observation.ts';
import { freshItems, isInScroller, type ListView, look } from '../../network-sniffer/ranking/list-view.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import { Backoff } from '../../politeness/retry.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { Context } from '../context.ts';
import { type Batches, type Ending, ended, failed, stuck } from '../ending.ts';
import { Pass, Tally } from '../tally.ts';
import { CallReader } from './call-reader.ts';

const MOST_STEPS_BACK = 500;

const MOST_REPEATS = 3;

/** The list as the page now shows it, and the items that are new in it. */
interface Gain {
  shown: ListView;
  fresh: ListView['items'];
}

/** One visit, in which the browser turns the pages and Dowser reads what it shows or fetches. */
class BrowserWalk {
  /** How many moves brought something. */
  turns = 0;
  /** What ended the walk, if it was a fault. */
  obstacle: DowserError | undefined;
  readonly #tab: Tab;
  readonly #recipe: Recipe;
  readonly #pass: Pass;
  /** The records of this visit alone; the pass may have them from an earlier one. */
  readonly #visit: Pass;
  readonly #reader: RecordReader;
  /** For an API; without it, the records are read from the DOM. */
  readonly #api: CallReader | undefined;
  #shown!: ListView;
  #mover!: Mover;
  /** Why the moves that brought nothing are no evidence of an end. */
  #withheld: DowserError | undefined;
  /** Why the pages before the one that the list opens at were not reached. */
  #withheldBack: DowserError | undefined;
  #presses = 0;
  #isShort = false;
  /** What the last moves brought instead of more records. */
  #instead: 'an empty page' | 'no list' | 'a repeat' | undefined;
  #repeats = 0;
  /** Moves since the last page of records. A page may show a large answer a part at a time. */
  #idleTurns = 0;
  #itemsShown = 0;

  constructor(tab: Tab, recipe: Recipe, pass: Pass) {
    this.#tab = tab;
    this.#recipe = recipe;
    this.#pass = pass;
    this.#visit = new Pass(new Tally(recipe.key), 0);
    this.#reader = new RecordReader(recipe.records);
    this.#api = recipe.source === 'api' ? new CallReader(tab, recipe) : undefined;
  }

  async *records(): Batches {
    await this.#tab.waitLonger();
    this.#shown = this.#listIn(await look(this.#tab));
    this.#mover = new Mover(this.#tab, this.#shown, this.#recipe.paging?.trust ? this.#recipe.paging : undefined);
    await this.#goBack();
    if (!(this.#api?.hasBegun ?? this.#shown.items.length > 0)) return this.#nothingThere();
    const ending = yield* this.#goOn();
    if (!ending.isEnd || !this.#withheldBack || this.#pass.reachedTotal) return ending;
    return failed(this.#withheldBack);
  }

  async *#goOn(): Batches {
    for (
      let gain: Gain | undefined = { shown: this.#shown, fresh: this.#shown.items };
      gain;
      gain = await this.#advance()
    ) {
      yield this.#take(gain);
      if (this.obstacle || this.#repeats >= MOST_REPEATS || this.#idleTurns > this.#visit.count + MOST_REPEATS) break;
      if (this.#api?.signals.more === false) return ended("the site's flag marks the last page");
      if (this.#pass.reachedTotal && this.#isShort) return ended("the records reached the site's total");
    }
    if (!this.#pass.reachedTotal) this.obstacle ??= this.#withheld;
    return this.obstacle ? failed(this.obstacle) : this.#ending();
  }

  #listIn(text: PageText): ListView {
    return this.#api?.listIn(text) ?? { text, items: this.#reader.rowsIn(text.dom) };
  }

  /** The address may not say which page the list opens at. */
  async #goBack(): Promise<void> {
    for (let steps = 0; steps < MOST_STEPS_BACK && this.#recipe.paging?.press; steps++) {
      const pager = findWayBack(this.#shown.text, this.#shown.items);
      if (!pager) return;
      const earlier = this.#tab.takeExchanges();
      const gain = await this.#attempt(() => this.#mover.press(pager, this.#shown), true);
      if (!gain?.fresh.length) {
        this.#tab.exchanges.unshift(...earlier);
        this.#withheldBack = this.#withheld;
        [this.obstacle, this.#instead, this.#withheld] = [undefined, undefined, undefined];
        return;
      }
      this.#shown = gain.shown;
    }
  }

  #take({ shown, fresh }: Gain): JsonObject[] {
    const fromDom = (): ReturnType<CallReader['take']> => ({
      pages: [
        { records: this.#reader.readDom(shown.text.dom, fresh).records, total: statedTotal(shown.text, shown.items) },
      ],
    });
    const { pages, obstacle } = this.#api?.take(shown) ?? fromDom();
    [this.obstacle, this.#shown] = [obstacle, shown];
    this.#tab.takeExchanges();
    this.#itemsShown += fresh.length;
    this.#idleTurns = pages.length > 0 ? 0 : this.#idleTurns + 1;
    return pages.flatMap(({ records, pinned = [], total }) => {
      const { novel } = this.#visit.add(records, true);
      this.#instead = novel > 0 ? undefined : records.length > 0 ? 'a repeat' : 'an empty page';
      this.#repeats = novel > 0 ? 0 : this.#repeats + Number(records.length > 0 || !this.#api?.signals.more);
      if (novel > 0) this.#isShort = records.length < (this.#recipe.paging?.size ?? 0);
      const newlyPinned = this.#pass.tally.pin(pinned);
      const { unwritten } = this.#pass.add(records, true);
      this.#pass.noteTotal(total);
      return [...newlyPinned, ...unwritten];
    });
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
      const gain = pager && (await this.#attempt(() => this.#mover.press(pager, this.#shown), true));
      if (gain) this.#presses++;
      const isReplaced = gain && gain.fresh.length === gain.shown.items.length;
      if (!isReplaced || this.#api || !isInScroller(gain.shown, 'more-above')) return gain;
      return this.#attempt(() => this.#mover.scroll(gain.shown, 'top'), true);
    };
    const scroll = (toEnd: boolean) => (): Promise<Gain | undefined> =>
      this.#attempt(() => this.#mover.scroll(this.#shown, toEnd ? 'end' : 'step'), toEnd);
    // A grid may draw only the rows in view, so its page is scrolled through before the next is asked for.
    const within = !this.#api && isInScroller(this.#shown, 'more-below') ? [scroll(false)] : [];
    const ways = this.#recipe.paging?.scroll
      ? [scroll(false), scroll(true), press]
      : [...within, press, scroll(true), press];
    for (const way of this.#api && this.#instead === 'an empty page' && !this.#api.signals.more ? [] : ways) {
      const gain = await way();
      if (gain) this.turns++;
      if (gain || this.obstacle) return gain;
    }
    return undefined;
  }

  async #attempt(act: () => Promise<unknown>, isPatient: boolean): Promise<Gain | undefined> {
    const lookAgain = async (): Promise<Gain> => {
      const shown = this.#listIn(await look(this.#tab));
      return { shown, fresh: freshItems(this.#shown, shown) };
    };
    await act();
    let gain = await lookAgain();
    // A page with fewer records than usual may still be drawing them.
    const usual = isPatient && this.#recipe.paging?.press && !this.#api ? (this.#recipe.paging.size ?? 1) : 1;
    const isPending = !isPatient && obstacleIn(this.#tab.caused, this.#recipe.page);
    if (gain.fresh.length < usual && (isPatient || isPending || this.#tab.caused.length > 0)) {
      await this.#tab.waitLonger();
      gain = await lookAgain();
    }
    const calls = this.#api?.calls ?? [];
    const isSeen = (records: JsonObject[] | undefined): boolean =>
      Boolean(records?.length) && !this.#visit.holdsNew(records ?? []);
    const fetchedMore = calls.some((call) => !isSeen(this.#api?.recordsOf(call)));
    if (calls.length > 0 && !fetchedMore) this.#instead = 'a repeat';
    const obstacle =
      gain.fresh.length < 2 && !fetchedMore ? obstacleIn(this.#tab.caused, this.#recipe.page) : undefined;
    if (obstacle && !(this.#isShort && [400, 404, 410, 416].includes(obstacle.status ?? 0))) this.obstacle = obstacle;
    if (!this.obstacle && (gain.fresh.length > 0 || fetchedMore)) {
      this.#mover.noteGain();
      this.#withheld = undefined;
      return gain;
    }
    this.#withheld ??= this.#mover.doubt;
    if (gain.shown.items.length > 0) this.#shown = gain.shown;
    else if (this.#shown.items.length > 0 && this.#noteWall(gain.shown.text)) this.#instead ??= 'no list';
    return undefined;
  }

  /** Gives true if the list's vanishing is not down to a sign-in or block page. */
  #noteWall(text: PageText): boolean {
    const wall = wallIn(text.dom);
    if (wall) this.obstacle = wallError('In place of the list, the site shows', wall);
    return !wall;
  }

  #nothingThere(): Ending {
    this.#noteWall(this.#shown.text);
    this.obstacle ??= obstacleIn(this.#tab.exchanges, this.#recipe.page);
    const what =
      this.#recipe.request && this.#api
        ? `The page no longer calls ${nameOf(this.#recipe.request)}`
        : `Nothing on the page matches ${selectorOf(this.#recipe.records)}`;
    return failed(this.obstacle ?? new DowserError(`${what}; if the site has changed, scrape the page again.`));
  }

  #ending(): Ending {
    const { press, scroll } = this.#recipe.paging ?? {};
    const { more, facts = [] } = this.#api?.signals ?? {};
    const hint = more ? 'the site says that more follows' : this.turns === 0 && hintOfMore(facts, this.#pass.count);
    if (hint) return stuck(`${hint}, but the page fetches no more`);
    // Advertisements among the rows do not explain this many.
    if (this.#idleTurns > 0 && this.#itemsShown >= this.#visit.count * 1.8)
      return stuck('the page shows rows that came by no call that the recipe knows; scrape the page again');
    if (statesLaterPages(this.#shown.text) && !scroll && this.turns === 0)
      return stuck('the page says that later pages follow, but no way to them was found');
    if (this.#instead === 'an empty page' && this.#api) return ended('the next page is empty');
    const isOff = this.#instead === 'no list' || (this.#instead && (this.#api || this.#repeats >= MOST_REPEATS));
    if (isOff && !this.#isShort) return stuck(`the page brings ${this.#instead} after a full page of records`);
    if (isOff) return ended(`the page brings ${this.#instead} after a short one`);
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
export async function* walkInBrowser(recipe: Recipe, context: Context, pass: Pass): Batches {
  let backoff = new Backoff(context.gate, 3);
  let furthest = 0;
  for (;;) {
    const walk = new BrowserWalk(await openPage(recipe.page, context), recipe, pass);
    const ending = yield* walk.records();
    if (walk.turns > furthest) [furthest, backoff] = [walk.turns, new Backoff(context.gate, 3)];
    const wait = walk.obstacle?.wait;
    if (wait === undefined || !(await backoff.wait(ending.reason, wait))) return ending;
  }
}
