// Waiting for what comes late. A page can change only through what it has set in motion, so that says how long.

import { busySignIn, hintsAtWait } from '../extract/audit/unfinished.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import type { Outlook } from './in-page/watch.ts';

/** In milliseconds: with no sign on the page, with a hint of a wait, and where it says that it is busy. */
const UNSIGNED = 10_000;
const HINTED = 15_000;
const BUSY = 30_000;
/** As long as for a call. */
const FOR_AN_ANSWER = 20_000;
/** Less than this is a receipt, and no answer. */
const LEAST_ANSWER = 300;
const GLANCE = 250;
const AFTER_EFFECT = 400;

/** A page's timers, and its last message on a socket, with whether the last action sent that. */
export type Prospects = Outlook & { question?: { isCaused: boolean; bytesSince: number } };

interface Watched {
  outlook(): Promise<Prospects>;
  pause(time: number): Promise<void>;
}

/** Waits for one page's list, after the usual patience has brought nothing. */
export class Lateness {
  readonly #tab: Watched;
  /** Whether a wait with no sign on the page has ever brought something; undefined if there has been none. */
  #hasPaid: boolean | undefined;

  constructor(tab: Watched) {
    this.#tab = tab;
  }

  /** Calls `check` whenever the page has changed, until it gives something or nothing more can come. */
  async wait<T>(shown: ListView, check: () => Promise<T | undefined | false>): Promise<T | undefined> {
    const began = Date.now();
    const isBusy = shown.items.length === 0 ? shown.text.isWaiting : busySignIn(shown.text, shown.items) !== undefined;
    let outlook = await this.#tab.outlook();
    let end = this.#endOf(outlook, shown, isBusy, began);
    const hasWaited = end > began;
    let found: T | undefined | false;
    while (!found && Date.now() < end) {
      await this.#tab.pause(GLANCE);
      const seen = outlook.lastChange;
      outlook = await this.#tab.outlook();
      if (outlook.lastChange !== seen || Date.now() >= end) found = await check();
      // A page that says it is busy may go from one timer to the next.
      if (isBusy) end = Math.max(end, this.#endOf(outlook, shown, isBusy, began));
    }
    if (hasWaited && !isBusy) this.#hasPaid ||= Boolean(found);
    return found || undefined;
  }

  #endOf(
    { timers, hasIntervals, question }: Prospects,
    { text, items }: ListView,
    isBusy: boolean,
    began: number,
  ): number {
    if (isBusy && (hasIntervals || question)) return began + BUSY;
    const isHinted = isBusy || hintsAtWait(text, items);
    // A page that polls always has a timer running, and is not waited for again and again.
    const mayCome = isHinted || this.#hasPaid !== false;
    const horizon = began + (isBusy ? BUSY : isHinted ? HINTED : UNSIGNED);
    const dues = timers
      .filter(({ due, isOwn }) => mayCome && due <= horizon && (isOwn || isHinted))
      .map(({ due }) => due + AFTER_EFFECT);
    const isAsked = question && (question.isCaused || items.length === 0);
    const isUnanswered = mayCome && question && question.bytesSince < LEAST_ANSWER;
    return Math.max(began, ...dues, began + (isAsked ? FOR_AN_ANSWER : isUnanswered ? UNSIGNED : 0));
  }
}
