import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../model/groups.ts';
import type { Claim, Ledger } from '../../state/ledger.ts';

export interface LaneOptions {
  /** Tasks at a time for each host. */
  concurrency: number;
  signal: AbortSignal;
  /** Asked before each task: false ends the work. */
  mayGoOn(claim: Claim): Promise<boolean>;
}

const MOST_LANES = 200;
// When there are more hosts than lanes, each gives way after this many tasks.
const TASKS_PER_TURN = 20;
const POLL = 50;

/** Works through a ledger with a few lanes for each host, so that a slow host holds up no other. */
export async function workThrough(
  ledger: Ledger,
  visit: (claim: Claim) => Promise<void>,
  { concurrency, signal, mayGoOn }: LaneOptions,
): Promise<void> {
  const lanes = new Map<Promise<void>, string>();
  const served = new Map<string, number>();
  const faults: unknown[] = [];
  let isOver = false;
  const isOpen = (): boolean => !isOver && faults.length === 0 && !signal.aborted;
  const drive = async (host: string, first: Claim): Promise<void> => {
    let claim: Claim | undefined = first;
    for (let count = 1; claim; count++) {
      isOver ||= !isOpen() || !(await mayGoOn(claim));
      if (isOver) return claim.release();
      const { release } = claim;
      await visit(claim).catch((error: unknown) =>
        release()
          .catch(() => undefined)
          .then(() => Promise.reject(error)),
      );
      // Tasks that need no request would otherwise keep timers and signals from being heard.
      await breathe();
      claim = isOpen() && (lanes.size < MOST_LANES || count < TASKS_PER_TURN) ? await ledger.take(host) : undefined;
    }
  };
  const openLanes = async (host: string, count: number): Promise<void> => {
    for (let open = count; open < concurrency && lanes.size < MOST_LANES && isOpen(); open++) {
      const claim = await ledger.take(host);
      if (!claim) return;
      const lane: Promise<void> = drive(host, claim)
        .catch((error: unknown) => void faults.push(error))
        .finally(() => lanes.delete(lane));
      lanes.set(lane, host);
      served.set(host, performance.now());
    }
  };
  try {
    while (isOpen() && (lanes.size > 0 || (await ledger.left()) > 0)) {
      const busy = groupBy([...lanes.values()], (host) => host);
      for (const host of (await ledger.hosts()).sort((a, b) => (served.get(a) ?? 0) - (served.get(b) ?? 0)))
        await openLanes(host, busy.get(host)?.length ?? 0);
      await sleep(POLL);
    }
  } finally {
    isOver = true;
    await Promise.all(lanes.keys());
  }
  if (faults.length > 0 && !signal.aborted) throw faults[0];
}
