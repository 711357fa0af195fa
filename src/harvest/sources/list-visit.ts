import { snapshotOf } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import type { Act, Turn } from '../../browser/turner.ts';
import { Turner } from '../../browser/turner.ts';
import { busySignIn } from '../../extract/audit/unfinished.ts';
import { spanOfGroupNamed } from '../../extract/controls/accordion.ts';
import type { Pager } from '../../extract/controls/pager.ts';
import { findPagers, findWayBack, MOST_STEPS_BACK } from '../../extract/controls/pager.ts';
import type { PartRow } from '../../extract/controls/part-rows.ts';
import { findPartRow } from '../../extract/controls/part-rows.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { wallError, wallIn } from '../../extract/items/walls.ts';
import { showsOtherPeriod } from '../../extract/lists/calendar.ts';
import { textOfItem } from '../../extract/lists/dom-list.ts';
import { statedPages, statedTotal } from '../../extract/lists/stated-total.ts';
import type { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { selectorOf } from '../../extract/spec.ts';
import { DowserError } from '../../model/errors.ts';
import { nameOf } from '../../model/observation.ts';
import { least } from '../../model/statistics.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { isInScroller } from '../../network-sniffer/ranking/list-view.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { PAST_THE_END } from '../endings/fetched.ts';
import type { Page, TurnedFacts } from '../page.ts';
import type { Pass } from '../pass.ts';
import { CallReader } from './call-reader.ts';
import { breaksOf, showsOtherList, uncoveredBy } from './html-pages.ts';

/** How far a visit has got, as its pager counts. */
export interface Advance {
  turns: number;
  presses: number;
}

/** A tab whose list has been turned so often. */
export interface OpenedTab {
  tab: Tab;
  turns: number;
}

/** One part of a list that the browser reads. The parts share a tab, so that the page is loaded once. */
export interface PartVisit {
  /** Undefined for the one that the page opens with. */
  label?: string;
  shared: { tab?: Tab; turner?: Turner };
}

/** One visit, in which the browser turns the pages and Dowser reads what it shows or fetches. */
export class ListVisit {
  readonly advance: Advance;
  readonly #tab: Tab;
  readonly #recipe: Recipe;
  readonly #seen: Pass;
  readonly #reader: RecordReader;
  /** For an API; without it, the records are read from the DOM. */
  readonly #api: CallReader | undefined;
  readonly #facts: Omit<TurnedFacts, 'turns'> = { kind: 'turned', hasMoved: true, idleTurns: 0, itemsShown: 0 };
  /** What the moves since the last page brought, where that was no page at all. */
  #brought: 'a repeat' | 'no list' | undefined;
  readonly #part: PartVisit | undefined;
  /** The list has had a spinner in every view of it, as a mark for scrolling to reach. */
  #isAlwaysBusy = true;
  #isEmptyPart = false;
  /** Runs of text in the barest row so far. */
  #fewestParts = Infinity;
  #shown!: ListView;
  #turner!: Turner;

  /** With `advance`, the tab is open at a later page, and the visit goes on from there. */
  constructor(tab: Tab, seen: Pass, advance: Advance = { turns: 0, presses: 0 }, part?: PartVisit) {
    this.#part = part;
    const { recipe } = seen;
    this.advance = { ...advance };
    this.#tab = tab;
    this.#recipe = recipe;
    this.#seen = seen;
    this.#reader = new RecordReader(recipe.records);
    this.#api = recipe.source === 'api' ? new CallReader(tab, recipe) : undefined;
  }

  get shown(): ListView {
    return this.#shown;
  }

  get address(): string {
    return this.#shown.text.dom.url;
  }

  /** What is known after the last move, once its pages have been taken in. */
  get facts(): TurnedFacts {
    const { turns } = this.advance;
    const { text, items } = this.#shown;
    const [pager] = this.#recipe.paging?.press ? this.#pagers() : [];
    return {
      ...this.#facts,
      turns,
      instead: this.#instead,
      pager: pager && (pager.control.disabled ? 'disabled' : 'live'),
      promisesMore: (statedPages(text, items) ?? 0) > turns + 1 && !this.#isEmptyPart,
      busy:
        this.#facts.hasMoved || this.#seen.reachedTotal || (turns > 0 && this.#isAlwaysBusy)
          ? undefined
          : busySignIn(text, items),
    };
  }

  /** The pages that the list opens with. */
  async open(): Promise<Page[]> {
    const { paging } = this.#recipe;
    const part = this.#part;
    if (!part?.shared.turner) await this.#tab.waitLonger(true);
    this.#shown = await this.#look();
    // A full page with its pager needs nothing more.
    const isWhole = (): boolean => this.#shown.items.length >= (paging?.size ?? Infinity) && this.#pagers().length > 0;
    if (this.#tab.unanswered.length > 0 && !isWhole())
      this.#shown = await this.#tab.waitLonger().then(() => this.#look());
    const hasBegun = (): boolean => this.#api?.hasBegun ?? this.#shown.items.length > 0;
    if (!part?.label && !hasBegun() && this.#recipe.parts?.of !== 'groups')
      await this.#tab.lateness.wait(this.#shown, async () => {
        this.#shown = await this.#look();
        return hasBegun();
      });
    this.#turner = part?.shared.turner ?? new Turner(this.#tab, this.#shown, paging?.trust ? paging : undefined);
    if (part) part.shared.turner = this.#turner;
    if (part?.label) await this.#choosePart(part.label);
    if (this.#facts.fault) return [];
    if (paging?.press && this.advance.turns === 0 && !this.#isEmptyPart) await this.#goBack();
    if (hasBegun()) return this.#take({ shown: this.#shown, fresh: this.#shown.items });
    if (this.#isEmptyPart) return [{ facts: { kind: 'shown' }, rows: [] }];
    this.#facts.fault = this.#whyNoList();
    return [];
  }

  async #choosePart(label: string): Promise<void> {
    const before = this.#shown;
    const rowIn = ({ text, items }: ListView): PartRow | undefined =>
      findPartRow(text, items, this.#recipe.parts ?? {});
    const row = rowIn({ ...before, items: this.#recipe.parts?.of === 'groups' ? [] : before.items });
    const option = row?.options.find((one) => one.label === label);
    if (!row || !option?.control) {
      this.#facts.fault = new DowserError(`The page no longer offers "${label}"; try again later.`, { wait: 0 });
      return;
    }
    // An open group would close.
    if (row.of === 'groups' && option.isMarked) return;
    this.#tab.takeExchanges();
    const { shown, fresh, obstacle } = await this.#turn({ choose: option, among: row }, true);
    const hasChanged = shown.items.length > 0 && (fresh.length > 0 || shown.items.length !== before.items.length);
    const isEmpty = shown.items.length === 0 && (row.of === 'groups' || !showsOtherList(shown.text, row));
    const isChosen =
      hasChanged ||
      isEmpty ||
      this.#api?.hasBegun ||
      (shown.items.length > 0 && row.of === 'filters' && rowIn(shown)?.current?.label === label);
    const idle = isChosen
      ? undefined
      : new DowserError(`Choosing "${label}" brings no rows like the others; check that in your own browser.`);
    this.#facts.fault = fresh.length > 0 ? undefined : (obstacle ?? this.#turner.mover.doubt ?? idle);
    this.#isEmptyPart = shown.items.length === 0;
    this.#shown = shown;
  }

  /** The pages that the next move brings. */
  async turn(): Promise<Page[]> {
    const mayGoOn = this.#seen.marks.more || this.#facts.isPeriod;
    const hasEnded = this.#isEmptyPart || (this.#api && this.#instead === 'an empty page' && !mayGoOn);
    for (const move of hasEnded ? [] : this.#moves()) {
      const gain = await move();
      if (gain) {
        this.advance.turns++;
        return this.#take(gain);
      }
      if (this.#facts.fault) break;
    }
    this.#facts.hasMoved = false;
    return [];
  }

  get #instead(): TurnedFacts['instead'] {
    const { latest } = this.#seen;
    if (this.#brought === 'a repeat' || !latest || latest.novel > 0) return this.#brought;
    return latest.count > 0 ? 'a repeat' : 'an empty page';
  }

  async #look(): Promise<ListView> {
    const text = await snapshotOf(this.#tab, this.#recipe.records.panels);
    const list = this.#api?.listIn(text) ?? { text, items: this.#reader.rowsIn(text.dom) };
    const label = this.#part?.label;
    if (!label || this.#recipe.parts?.of !== 'groups') return list;
    // The groups that were opened before may have stayed open.
    const span = spanOfGroupNamed(text, label);
    return { text, items: span ? list.items.filter(({ order }) => span.from < order && order < span.to) : [] };
  }

  /** The address may not say which page the list opens at. */
  async #goBack(): Promise<void> {
    const visited = new Set<string>();
    while (visited.size < MOST_STEPS_BACK) {
      const { text, items } = this.#shown;
      const pager = findWayBack(text, items, this.#recipe.paging?.press);
      const content = items.map((item) => textOfItem(text, item)).join();
      if (!pager || visited.has(content)) return;
      visited.add(content);
      const earlier = this.#tab.takeExchanges();
      const gain = await this.#attempt({ press: pager }, true);
      if (!gain?.fresh.length) {
        await this.#returnIfPastStart(gain?.shown ?? (await this.#look()));
        this.#tab.exchanges.unshift(...earlier);
        this.#brought = undefined;
        Object.assign(this.#facts, {
          withheldBack: this.#facts.withheld,
          withheld: undefined,
          fault: undefined,
          isPeriod: false,
        });
        return;
      }
      this.#shown = gain.shown;
    }
  }

  /** A calendar goes back for ever. The empty page before its first is left again, or it would pass for the list's end. */
  async #returnIfPastStart(now: ListView): Promise<void> {
    const first = this.#shown;
    // A control that did nothing has left the rows where they were.
    const texts = new Set(now.text.pieces.map((piece) => piece.text));
    const isKept = (item: DomNode): boolean => first.text.piecesIn(item).every((piece) => texts.has(piece.text));
    if (now.items.length > 0 || first.items.every(isKept)) return;
    this.#shown = now;
    const pager = this.#pagers().find(({ control }) => !control.disabled);
    const back = pager && (await this.#turn({ press: pager }, true));
    this.#shown = back?.shown.items.length ? back.shown : first;
    if (this.#shown === first)
      this.#facts.withheld = new DowserError(
        "The page before the list's first is empty, and no way leads on from it; name its pager with --next.",
      );
    this.#tab.takeExchanges();
  }

  #take({ shown, fresh }: Turn): Page[] {
    const fromDom = (): Page => ({
      facts: { kind: 'shown', flaw: uncoveredBy(this.#recipe.records, shown.text, shown.items) },
      rows: this.#reader.readDom(shown.text.dom, fresh).rows,
      marks: { total: statedTotal(shown.text, shown.items), envelope: [] },
      breaks: breaksOf(this.#recipe.records, shown.text, shown.items),
    });
    const { pages, fault } = this.#api?.take(shown) ?? { pages: [fromDom()], fault: undefined };
    this.#shown = shown;
    this.#tab.takeExchanges();
    this.#facts.fault = fault;
    this.#facts.itemsShown += fresh.length;
    this.#fewestParts = least([this.#fewestParts, ...fresh.map((item) => shown.text.countIn(item))]);
    this.#isAlwaysBusy &&= busySignIn(shown.text, shown.items) !== undefined;
    this.#facts.idleTurns = pages.length > 0 ? 0 : this.#facts.idleTurns + 1;
    if (pages.length > 0) this.#brought = undefined;
    return pages;
  }

  /** The pager that worked comes first. */
  #pagers(): Pager[] {
    const hints = { known: this.#recipe.paging?.press, page: this.advance.presses + 1 };
    return findPagers(this.#shown.text, this.#shown.items, hints).filter(({ sure }) => sure);
  }

  /** Lists change from buttons to scrolling and back, so where one way ends the other is tried. */
  #moves(): (() => Promise<Turn | undefined>)[] {
    const press = (): Promise<Turn | undefined> => this.#press();
    const scroll = (way: 'step' | 'end') => (): Promise<Turn | undefined> =>
      this.#attempt({ scroll: way }, way === 'end');
    if (this.#recipe.paging?.scroll) return [scroll('step'), scroll('end'), press];
    // A grid may draw only the rows in view, so its page is scrolled through before the next is asked for.
    const within = !this.#api && isInScroller(this.#shown, 'more-below') ? [scroll('step')] : [];
    return [...within, press, scroll('end'), press];
  }

  async #press(): Promise<Turn | undefined> {
    const all = this.#pagers();
    // Each section of a list may have a pager of its own.
    const pager = all.find(({ name, control }) => name === all[0]?.name && !control.disabled);
    if (!pager) return undefined;
    const gain = await this.#attempt({ press: pager }, true);
    if (!gain) return undefined;
    this.advance.presses++;
    // A grid keeps its scroll position when its page is replaced.
    const startsBelow =
      !this.#api && gain.fresh.length === gain.shown.items.length && isInScroller(gain.shown, 'more-above');
    return startsBelow ? this.#attempt({ scroll: 'top', of: gain.shown }, true) : gain;
  }

  #turn(act: Act, isPatient: boolean): Promise<Turn> {
    const { press, scroll, size = 1 } = this.#recipe.paging ?? {};
    // A page with fewer records than usual may still be drawing them.
    const usual = isPatient && press && !scroll && !this.#api ? size : 1;
    const isIdle = (): boolean => !isPatient && this.#tab.caused.length === 0;
    return this.#turner.turn(act, this.#shown, {
      find: () => this.#look(),
      isEnough: (turn) => (turn.fresh.length >= usual || isIdle()) && !this.#isHalfDrawn(turn),
      hasCome: ({ fresh }) => fresh.length > 0 || Boolean(this.#api?.calls.length),
      mayBeLate: () => isPatient,
    });
  }

  /** A virtual list may draw its rows first, and fill them once the scrolling has stopped. */
  #isHalfDrawn({ shown, fresh }: Turn): boolean {
    return (
      !this.#api && this.#fewestParts < Infinity && fresh.some((item) => shown.text.countIn(item) < this.#fewestParts)
    );
  }

  async #attempt(act: Act, isPatient: boolean): Promise<Turn | undefined> {
    const gain = await this.#turn(act, isPatient);
    const calls = this.#api?.calls.map((call) => this.#api?.readingOf(call)?.rows ?? []) ?? [];
    const fetchedMore = calls.some((rows) => rows.length === 0 || this.#seen.holdsNew(rows));
    if (calls.length > 0 && !fetchedMore) this.#brought = 'a repeat';
    const fault = fetchedMore ? undefined : gain.obstacle;
    if (fault && !(this.#seen.last?.isShort && PAST_THE_END.includes(fault.status ?? 0))) this.#facts.fault = fault;
    const isPeriod = gain.shown.items.length === 0 && showsOtherPeriod(gain.shown.text, this.#shown.text);
    if (this.#facts.fault || (gain.fresh.length === 0 && !fetchedMore && !isPeriod))
      return this.#noteNoGain(gain.shown);
    this.#facts.isPeriod = isPeriod;
    this.#turner.mover.noteGain();
    this.#facts.withheld = undefined;
    return gain;
  }

  #noteNoGain(now: ListView): undefined {
    this.#facts.withheld ??= this.#turner.mover.doubt;
    if (now.items.length > 0) this.#shown = now;
    if (now.items.length > 0 || this.#shown.items.length === 0) return;
    const wall = wallInPlaceOfList(now.text);
    if (wall) this.#facts.fault = wall;
    else this.#brought ??= 'no list';
  }

  #whyNoList(): DowserError {
    const { request, records, page } = this.#recipe;
    const what =
      request && this.#api
        ? `The page no longer calls ${nameOf(request)}`
        : `Nothing on the page matches ${selectorOf(records)}`;
    return (
      wallInPlaceOfList(this.#shown.text) ??
      obstacleIn(this.#tab.exchanges, page) ??
      new DowserError(`${what}; if the site has changed, scrape the page again.`, { kind: 'no-list' })
    );
  }
}

function wallInPlaceOfList({ dom }: PageText): DowserError | undefined {
  const wall = wallIn(dom);
  return wall && wallError('In place of the list, the site shows', wall);
}
