import type { Doubt, Ending } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import { counted } from '../../model/log.ts';
import type { Engine } from '../engine.ts';
import { noteProblem } from '../report.ts';

/** If more than this share is gone, the addresses are wrong. */
const MOSTLY_GONE = 0.5;

/** Counts the records' pages or files that are gone or could not be read. Those records are written all the same. */
export class Unread {
  gone = 0;
  flaw: Doubt | undefined;
  readonly #what: string;
  readonly #engine: Engine;
  #failed = 0;
  #first: Doubt | undefined;

  constructor(what: 'page' | 'file', engine: Engine) {
    this.#what = what;
    this.#engine = engine;
  }

  note(url: string, ending: Ending): void {
    const [engine, { isEnd, reason }] = [this.#engine, ending];
    noteProblem(engine, isEnd ? 'gone' : 'failures', url, reason);
    // A reason names its request without the query, which may be all that tells two files apart.
    const which = new URL(url).search ? ` (${engine.secrets.mask(url)})` : '';
    engine.log[isEnd ? 'info' : 'warn'](reason + which);
    this.gone += Number(isEnd);
    if (ending.isEnd) return;
    this.#first ??= ending;
    const summary = `${counted(++this.#failed, this.#what)} could not be read, the first because: ${this.#first.reason}`;
    this.flaw = doubt('tasks', summary, this.#first.fault);
    engine.flaws.set(this.#what, this.flaw);
  }

  isMostlyGone(count: number): boolean {
    return this.gone > Math.max(2, count * MOSTLY_GONE);
  }
}
