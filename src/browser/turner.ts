// The one way to turn a list's page in the browser: act, wait for what that brings, and say what is new.

import type { PageOption } from '../extract/controls/choices.ts';
import { leavesRecord } from '../extract/controls/controls.ts';
import type { Pager } from '../extract/controls/pager.ts';
import type { PartRow } from '../extract/controls/part-rows.ts';
import type { DomNode } from '../extract/formats/dom.ts';
import type { DowserError } from '../model/errors.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import { freshItems } from '../network-sniffer/ranking/list-view.ts';
import { obstacleIn } from '../network-sniffer/traffic/obstacles.ts';
import type { Paging } from '../recipe/schema.ts';
import { Mover } from './mover.ts';
import type { Tab } from './tab.ts';

export type Act =
  { press: Pager } | { scroll: 'step' | 'end' | 'top'; of?: ListView } | { choose: PageOption; among: PartRow };

export interface Turn {
  /** The list as the page now shows it, and the items that are new in it. */
  shown: ListView;
  fresh: DomNode[];
  /** What kept the act from bringing rows. One new row may be the page's notice of that. */
  obstacle?: DowserError;
}

/** How a list is found again after an act, and how long its rows are waited for. */
export interface Watch {
  find(): Promise<ListView>;
  /** Whether the first sight has all that the act will bring. Default: it has any new row. */
  isEnough?(turn: Turn): boolean;
  /** Whether the act has brought something, if that need not be a new row. */
  hasCome?(turn: Turn): boolean;
  /** Whether rows that have still not come are worth waiting for the page's own timers. */
  mayBeLate?(): boolean | Promise<boolean>;
}

const hasNewRows = ({ fresh }: Turn): boolean => fresh.length > 0;

/** Turns one list on one visit. Its mover lets out only the requests that read the list. */
export class Turner {
  readonly mover: Mover;
  readonly #tab: Tab;

  constructor(tab: Tab, opening: ListView, trusted?: Paging) {
    this.mover = new Mover(tab, opening, trusted);
    this.#tab = tab;
  }

  async turn(act: Act, before: ListView, watch: Watch): Promise<Turn> {
    const { isEnough = hasNewRows, hasCome = hasNewRows, mayBeLate } = watch;
    const tab = this.#tab;
    const see = async (): Promise<Turn> => {
      const shown = await watch.find();
      const { dom } = shown.text;
      const fresh = leavesRecord(dom, dom.url) ? [] : freshItems(before, shown);
      return { shown, fresh, obstacle: fresh.length < 2 ? obstacleIn(tab.caused, before.text.dom.url) : undefined };
    };
    await this.#perform(act, before);
    let turn = await see();
    if (isEnough(turn)) return turn;
    await tab.waitLonger();
    turn = await see();
    if (hasCome(turn) || turn.obstacle || !(await mayBeLate?.())) return turn;
    await tab.lateness.wait(turn.shown, async () => {
      turn = await see();
      return hasCome(turn);
    });
    return turn;
  }

  #perform(act: Act, shown: ListView): Promise<void> {
    if ('press' in act) return this.mover.press(act.press, shown);
    return 'scroll' in act
      ? this.mover.scroll(act.of ?? shown, act.scroll)
      : this.mover.choosePart(act.choose, act.among, shown);
  }
}
