import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright';
import { type Activity, readActivity } from './in-page/watch.ts';
import type { Tap } from './tap.ts';

/** All in milliseconds. */
export interface Patience {
  /** For how long nothing must have happened. */
  quiet: number;
  /** How long an unanswered call is waited for; it may be a long poll. */
  call: number;
  /** The same for one that is unlikely to matter. Default: no less. */
  doubtful?: number;
  /** The longest of the page's timers that is waited for. */
  timer: number;
  deadline: number;
}

/** Enough when the caller can see for itself whether what it wanted has come. */
export const BRIEF: Patience = { quiet: 80, call: 6000, timer: 0, deadline: 15_000 };
/** The same for a caller that will wait on if it has not. */
export const HASTY: Patience = { ...BRIEF, doubtful: 1800 };
/** For a person who is looking on, and will see the rest come. */
export const GLANCE: Patience = { quiet: 40, call: 600, timer: 0, deadline: 800 };
/** Before concluding that nothing is coming. */
export const PATIENT: Patience = { quiet: 900, call: 20_000, timer: 4000, deadline: 25_000 };

const POLL = 20;
const AFTER_EFFECT = 100;
// Clocks and tickers change the DOM for ever.
const LONGEST_CHURN = 1500;
const MAX_FRAMES = 8;

/** Waits until the page has done what the last action asked of it. The network going idle is no such sign. */
export async function settle(
  page: Page,
  tap: Tap,
  patience: Patience,
  { address, since }: { address: URL; since: number },
  signal: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + patience.deadline;
  const toClock = (time: number): number => time + Date.now() - performance.now();
  const isAwaiting = (): boolean =>
    tap.awaited.some(({ exchange, began }) => {
      const wait = tap.idle.waitFor(exchange, began, address);
      const end = Math.min(
        wait.since + patience.call,
        (wait.doubtedSince ?? Infinity) + (patience.doubtful ?? Infinity),
      );
      return performance.now() < end;
    });
  while (performance.now() < deadline && !page.isClosed()) {
    await sleep(POLL, undefined, { signal });
    const lastTraffic = Math.max(tap.lastActivity, since);
    if (isAwaiting() || performance.now() - lastTraffic < patience.quiet) continue;
    const span = { to: toClock(lastTraffic) + patience.quiet, longest: patience.timer };
    // One with no address has not had its answer, and is waited for as a request.
    const frames = page
      .frames()
      .filter((frame) => frame.url() !== '' || frame === page.mainFrame())
      .slice(0, MAX_FRAMES);
    // A frame that is navigating cannot answer; the main frame is then busy.
    const asked = frames.map((frame) =>
      Promise.race([frame.evaluate(readActivity, span).catch(() => undefined), sleep(1000, undefined, { ref: false })]),
    );
    const activities = await Promise.all(asked);
    const now = Date.now();
    const isBusy = ({ loading, lastChange, lastTimer }: Activity): boolean => {
      const churnsOn = now - Math.max(toClock(lastTraffic), lastTimer) > LONGEST_CHURN;
      return (
        loading ||
        now < lastTimer + AFTER_EFFECT * Math.sign(patience.timer) ||
        (now - lastChange < patience.quiet && !churnsOn)
      );
    };
    const isDone = activities[0] && !activities.some((activity) => activity && isBusy(activity));
    if (isDone && !isAwaiting() && tap.lastActivity <= lastTraffic) return;
  }
}
