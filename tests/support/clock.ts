import { setImmediate as nextTurn } from 'node:timers/promises';

/** A clock that jumps over every wait, and notes it in `waits`. */
export function jumpingClock() {
  const waits: number[] = [];
  return {
    waits,
    now: () => waits.reduce((sum, wait) => sum + wait, performance.now()),
    async sleep(milliseconds: number, signal: AbortSignal) {
      waits.push(milliseconds);
      await nextTurn(undefined, { signal });
    },
  };
}
