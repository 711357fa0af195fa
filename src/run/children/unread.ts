import type { Doubt, Ending } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import type { Log } from '../../model/log.ts';
import { counted } from '../../model/log.ts';
import type { Facts } from '../report.ts';
import { noteProblem } from '../report.ts';

/** If more than this share is gone, the addresses are wrong. */
const MOSTLY_GONE = 0.5;

/** Counts the records' pages or files that are gone or could not be read. Those records are written all the same. */
export class Unread {
  readonly facts: Facts = {};
  gone = 0;
  flaw: Doubt | undefined;
  readonly #what: string;
  readonly #log: Log;
  #failed = 0;
  #first: Doubt | undefined;

  constructor(what: 'page' | 'file', log: Log) {
    this.#what = what;
    this.#log = log;
  }

  note(url: string, ending: Ending): void {
    const { isEnd, reason } = ending;
    noteProblem(this.facts, isEnd ? 'gone' : 'failures', url, reason);
    // A reason names its request without the query, which may be all that tells two files apart.
    const which = new URL(url).search ? ` (${url})` : '';
    this.#log[isEnd ? 'info' : 'warn'](reason + which);
    this.gone += Number(isEnd);
    if (ending.isEnd) return;
    this.#first ??= ending;
    const summary = `${counted(++this.#failed, this.#what)} could not be read, the first because: ${this.#first.reason}`;
    this.flaw = doubt('tasks', summary, this.#first.fault);
    this.facts.endings = [this.flaw];
  }

  isMostlyGone(count: number): boolean {
    return this.gone > Math.max(2, count * MOSTLY_GONE);
  }
}
