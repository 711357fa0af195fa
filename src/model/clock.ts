import { setTimeout as sleep } from 'node:timers/promises';

/** The time of the pace and of back-off, in milliseconds. A test gives one that does not really wait. */
export interface Clock {
  now(): number;
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>;
}

export const REAL_CLOCK: Clock = {
  now: () => performance.now(),
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }),
};

/** A clock that jumps over every wait, for a run that sends nothing. */
export function jumpingClock(): Clock {
  let skipped = 0;
  return {
    now: () => performance.now() + skipped,
    async sleep(milliseconds, signal) {
      signal.throwIfAborted();
      skipped += milliseconds;
    },
  };
}
