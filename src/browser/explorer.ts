import { busySignIn } from '../extract/audit/unfinished.ts';
import type { Control } from '../extract/controls/controls.ts';
import { leavesRecord } from '../extract/controls/controls.ts';
import { targetOf } from '../extract/controls/named-pager.ts';
import { findPagers, findWayBack, type Pager } from '../extract/controls/pager.ts';
import { staysOnList } from '../extract/controls/pager-links.ts';
import type { PartRow } from '../extract/controls/part-rows.ts';
import { findPartRow, pagingPartsOf } from '../extract/controls/part-rows.ts';
import { MOST_EMPTY_PERIODS, showsOtherPeriod } from '../extract/lists/calendar.ts';
import { findLists } from '../extract/lists/find-lists.ts';
import { looseXPath, shownItems, xpathOfList } from '../extract/lists/list-xpath.ts';
import { shownRecords, takesNeighbours } from '../extract/lists/neighbours.ts';
import { hasOpenPanels } from '../extract/lists/panels.ts';
import type { PageText } from '../extract/page-text.ts';
import { DowserError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import type { Log } from '../model/log.ts';
import { canonicalUrl } from '../model/urls.ts';
import { Choice } from '../network-sniffer/ranking/choice.ts';
import type { Collection } from '../network-sniffer/ranking/collections.ts';
import { feedersOf } from '../network-sniffer/ranking/feeders.ts';
import { isInScroller, type ListView, regionOf } from '../network-sniffer/ranking/list-view.ts';
import type { Move } from './mover.ts';
import { snapshotOf } from './open-page.ts';
import type { Tab } from './tab.ts';
import type { Act, Turn, Watch } from './turner.ts';
import { Turner } from './turner.ts';

/** A list as it stood after a move, and the items that the move brought. */
export interface Gain extends ListView {
  fresh: ListView;
}

const MOST_SURE_PAGERS = 3;
const MOST_UNSURE_PAGERS = 4;
/** Runs of text in the least page of a list. */
const LEAST_OTHER = 6;

/** One list on a live page, and what pressing and scrolling have shown of it. */
export class Explorer {
  readonly tab: Tab;
  readonly opening: ListView;
  readonly choice: Choice;
  /** The number of the last action before the list was first seen. */
  readonly openedAt: number;
  readonly turns: Gain[] = [];
  xpath: string;
  move: Move | undefined;
  /** What stopped the last move that should have worked. */
  obstacle: DowserError | undefined;
  /** The move that the obstacle stopped. */
  stoppedMove: Move | undefined;
  /** A control that says "next" and did nothing. */
  idlePager: string | undefined;
  /** The controls that have turned out to lead to another page, as a link to the next chapter does. */
  readonly waysOut = new Set<string>();
  /** A pager has left this list as it was, and changed much else. */
  turnsOtherList = false;
  /** The last press took the browser to such a page. */
  hasLeft = false;
  /** Scrolling adds rows to each page, which its pager would skip. */
  growsOnScrolling = false;
  /** The letters, ranges or groups of which the page opened with one. They are no pagers. */
  readonly parts: PartRow | undefined;
  /** The page as it was last seen. */
  view: PageText;
  /** How many controls have been pressed or chosen. */
  #touches = 0;
  readonly #neighbours: boolean;
  readonly #log: Log;
  readonly #turner: Turner;
  /** The first move that might have worked, had its request been let out. */
  #withheld: [DowserError, Move] | undefined;

  constructor(tab: Tab, opening: ListView, log: Log, choice = new Choice()) {
    this.choice = choice;
    this.tab = tab;
    this.opening = opening;
    this.openedAt = tab.exchanges.at(-1)?.action ?? 0;
    this.view = opening.text;
    this.xpath = choice.rowsIn ? '' : xpathOfList(opening.text.dom, opening.items);
    this.#neighbours = !choice.rowsIn && takesNeighbours(this.xpath, opening);
    this.parts = pagingPartsOf(opening.text, opening.items);
    this.#log = log;
    const { pager: press } = choice.constraints;
    this.#turner = new Turner(tab, opening, press === undefined ? undefined : { press });
  }

  /** Every item that the list has shown. */
  get seen(): ListView[] {
    return [this.opening, ...this.turns.map(({ fresh }) => fresh)];
  }

  /** The page still shows every row from its first on, and nothing but its pager has been touched. */
  get showsAllSoFar(): boolean {
    const { text, items } = this.opening;
    const count = this.seen.reduce((sum, list) => sum + list.items.length, 0);
    const isPressed = this.turns.length > 0 && this.turns.length === this.#touches && !this.obstacle;
    return isPressed && !this.growsOnScrolling && this.#current.items.length === count && !findWayBack(text, items);
  }

  /** The field by which records like these show on the page. */
  titleOf(records: JsonObject[]): string | undefined {
    return regionOf(...this.seen).match(records).title;
  }

  feedersOf(list: ListView): Collection[] {
    return feedersOf(list, this.tab.exchanges, this.choice);
  }

  get #current(): ListView {
    const selector = { xpath: this.xpath, siblings: this.opening.siblings, neighbours: this.#neighbours };
    return { text: this.view, items: this.choice.rowsIn?.(this.view.dom) ?? shownRecords(selector, this.view.dom) };
  }

  /** Tries the plain pagers, then scrolling, then the controls that only stand where a pager would. */
  async findMove(mayScroll = true): Promise<boolean> {
    const hasMoved = await this.#tryMoves(mayScroll);
    if (!hasMoved && !this.obstacle && this.#withheld) [this.obstacle, this.stoppedMove] = this.#withheld;
    return hasMoved;
  }

  async #tryMoves(mayScroll: boolean): Promise<boolean> {
    if (this.choice.constraints.pager !== undefined) return this.#pressNamed(this.choice.constraints.pager);
    const tried = new Set<string>();
    const pressEach = async (sure: boolean, most: number): Promise<boolean> => {
      for (let count = 0; count < most && !this.obstacle && !this.hasLeft; count++) {
        const pager = this.#pagers().find(
          (one) => one.sure === sure && !tried.has(one.name) && !this.waysOut.has(one.name),
        );
        if (!pager) break;
        tried.add(pager.name);
        if (await this.#press(pager)) return true;
        if (this.#current.items.length === 0) break;
      }
      return false;
    };
    if (await pressEach(true, MOST_SURE_PAGERS)) return true;
    if (this.obstacle || this.hasLeft) return false;
    if (mayScroll && (await this.#scroll())) return true;
    // Scrolling may have brought a pager into being, and a disabled "next" leaves nothing to guess.
    const saysEnd = findPagers(this.view, this.#current.items).some(({ sure, control }) => sure && control.disabled);
    return (await pressEach(true, 1)) || (!saysEnd && (await pressEach(false, MOST_UNSURE_PAGERS)));
  }

  async #pressNamed(known: string): Promise<boolean> {
    const [pager] = findPagers(this.view, this.#current.items, { known });
    if (!pager)
      throw new DowserError(
        `Nothing on the page matches --next "${targetOf(known)}"; give its CSS selector or its label.`,
      );
    if (pager.control.disabled) return false;
    if ((await this.#press(pager)) || this.obstacle) return !this.obstacle;
    throw new DowserError(`Pressing "${targetOf(known)}" brings no more of the list; check --next.`);
  }

  /** Repeats the move that worked. Gives false if it brings nothing. */
  async turnAgain(): Promise<boolean> {
    if (!this.move || 'scroll' in this.move) return this.move !== undefined && this.#scroll();
    const pager = this.#pagers(this.move.press).find(({ sure }) => sure);
    return pager !== undefined && this.#press(pager);
  }

  #pagers(known?: string): Pager[] {
    const { text, items } = this.#current;
    const isPart = ({ label }: Control): boolean =>
      this.parts?.options.some(({ control }) => control?.label === label && label !== '') ?? false;
    return findPagers(text, items, { known, page: this.turns.length + 1 }).filter(
      ({ control }) => !control.disabled && !isPart(control),
    );
  }

  /** The rows that scrolling adds to a page that also has a pager. It is no move, and spends the visit if there are any. */
  async rowsBelow(): Promise<ListView | undefined> {
    const [pager] = this.#pagers();
    if (!pager?.sure || pager.form === 'more' || this.choice.constraints.pager !== undefined) return undefined;
    if (!this.busySign && !(await this.tab.outlook()).heedsScrolling) return undefined;
    const { shown, fresh } = await this.#turn({ scroll: 'end' }, this.opening, {
      isEnough: (turn) => turn.fresh.length > 0 || !this.busySign,
      mayBeLate: () => true,
    });
    // A grid that draws only the rows in view loses as many as it gains.
    const hasGrown = shown.items.length > this.opening.items.length && !isInScroller(this.opening, 'more-below');
    return hasGrown && fresh.length > 0 ? { text: shown.text, items: fresh } : undefined;
  }

  /** Chooses another part, and gives the rows that it shows in place of the last. */
  async tryPart(row: PartRow, label: string): Promise<ListView | undefined> {
    const before = this.#current;
    const now = findPartRow(before.text, before.items, row);
    const option = now?.options.find((one) => one.label === label && one.control);
    if (!now || !option) return undefined;
    const { shown, fresh } = await this.#turn({ choose: option, among: now }, before);
    return fresh.length > 0 ? { text: shown.text, items: fresh } : undefined;
  }

  /** What shows that the list is still being filled. */
  get busySign(): string | undefined {
    return busySignIn(this.view, this.#current.items);
  }

  async #press(pager: Pager): Promise<boolean> {
    this.#log.debug(`Pressing "${pager.name}"`);
    const before = this.view;
    let moved = await this.#attempt({ press: pager }, pager.sure);
    if (!moved) moved = await this.#pastEmptyPeriods(pager, before);
    // A page that was still waking up may have missed the press.
    const from = this.opening.text.dom.url;
    const to = this.view.dom.url;
    const isElsewhere =
      this.#current.items.length === 0 && canonicalUrl(from) !== canonicalUrl(to) && !staysOnList(from, to);
    this.hasLeft = !moved && !this.move && (isElsewhere || leavesRecord(this.view.dom, to));
    const known = new Set(before.pieces.map(({ text }) => text));
    const gained =
      moved || this.#current.items.length === 0 ? [] : this.view.pieces.filter(({ text }) => !known.has(text));
    this.turnsOtherList ||= gained.length >= LEAST_OTHER;
    if (this.hasLeft) this.waysOut.add(pager.name);
    const hasAsked = !moved && pager.sure && (await this.tab.outlook()).question?.isCaused;
    if (hasAsked) this.idlePager ??= pager.name;
    const isDeaf = !moved && pager.sure && !this.obstacle && this.tab.caused.length === 0 && !hasAsked;
    const again = isDeaf ? this.#pagers().find(({ name }) => name === pager.name) : undefined;
    if (again) moved = await this.#attempt({ press: again }, true);
    if (again && !moved && this.tab.caused.length === 0) this.idlePager ??= pager.name;
    return moved;
  }

  /** The month after the one that a calendar opens with may have nothing on. */
  async #pastEmptyPeriods({ name }: Pager, start: PageText): Promise<boolean> {
    for (let [count, before] = [1, start]; count < MOST_EMPTY_PERIODS && !this.obstacle; count++) {
      const isPeriod = this.#current.items.length === 0 && showsOtherPeriod(this.view, before);
      const pager = isPeriod ? this.#pagers(name).find((one) => one.name === name) : undefined;
      if (!pager) break;
      before = this.view;
      if (await this.#attempt({ press: pager }, false)) return true;
    }
    return false;
  }

  #scroll(): Promise<boolean> {
    this.#log.debug('Scrolling');
    return this.#attempt({ scroll: 'end' }, true);
  }

  async #attempt(act: { press: Pager } | { scroll: 'end' }, shouldWork: boolean): Promise<boolean> {
    const move: Move = 'press' in act ? { press: act.press.name } : { scroll: true };
    // A few new rows may be placeholders, or the first of many.
    const enough = 'press' in act ? Math.min(this.opening.items.length / 2, 5) : 2;
    const { shown, fresh, obstacle } = await this.#turn(act, this.#current, {
      isEnough: (turn) => turn.fresh.length >= enough,
      mayBeLate: async () =>
        'scroll' in act || (shouldWork && Boolean(this.busySign || (await this.tab.outlook()).question?.isCaused)),
    });
    const doubt = fresh.length > 0 ? undefined : this.#turner.mover.doubt;
    this.#withheld ??= doubt && [doubt, move];
    // Once a move is known no other is tried, so none can settle the doubt.
    this.obstacle = (shouldWork ? obstacle : undefined) ?? (this.move && doubt);
    this.stoppedMove = this.obstacle && move;
    if (fresh.length === 0 || this.obstacle) return false;
    this.#turner.mover.noteGain();
    this.turns.push({ ...shown, fresh: { text: shown.text, items: fresh } });
    this.move ??= move;
    return true;
  }

  #turn(act: Act, before: ListView, patience?: Omit<Watch, 'find'>): Promise<Turn> {
    const find = async (): Promise<ListView> => {
      this.view = await snapshotOf(this.tab, hasOpenPanels(this.opening.text.dom));
      if (this.#current.items.length === 0 && !('scroll' in act) && !this.choice.rowsIn) this.#findListAgain();
      return this.#current;
    };
    this.#touches += Number(!('scroll' in act));
    return this.#turner.turn(act, before, { ...patience, find });
  }

  /** The first page may have had a wrapper or class of its own. */
  #findListAgain(): void {
    const [list] = findLists(this.view, 1);
    const xpath = list && xpathOfList(this.view.dom, list.items);
    const fitsBoth = (one: string | undefined): one is string =>
      one !== undefined &&
      shownItems(one, this.opening.text.dom).length === this.opening.items.length &&
      shownItems(one, this.view.dom).length > 0;
    this.xpath = [xpath, looseXPath(this.opening.items)].find(fitsBoth) ?? this.xpath;
  }
}
