import type { Clock } from '../model/clock.ts';
import { isFault, withoutAdvice } from '../model/errors.ts';
import { seconds } from '../model/log.ts';
import type { HttpResponse } from '../model/observation.ts';
import type { Gate } from './gate.ts';
import { isTransientStatus, retryAfter } from './status.ts';

const FIRST_WAIT = 500;
// Rate limits often last exactly a minute, which the default budget should cover.
const GRACE = 1.05;

/** The waits between the tries of one request: each twice the last, all within the run's retry budget. */
export class Backoff {
  readonly clock: Clock;
  readonly #gate: Gate;
  readonly #most: number;
  #began: number | undefined;
  #tries = 0;

  constructor(gate: Gate, mostRetries = Infinity) {
    this.clock = gate.clock;
    this.#gate = gate;
    this.#most = mostRetries;
  }

  /** Waits before another try, or gives false if there is to be none. */
  async wait(cause: string, asked = 0, spent = 0): Promise<boolean> {
    const { clock, signal, log, retryBudget } = this.#gate;
    this.#began ??= clock.now() - spent;
    const wait = Math.max(FIRST_WAIT * 2 ** this.#tries, asked);
    // Half of the budget is kept back for our own waits, since the next try takes time as well.
    const budget = retryBudget * (asked ? GRACE : 0.5);
    const elapsed = clock.now() - this.#began;
    if (this.#tries++ >= this.#most || elapsed + wait > budget + Math.min(spent, budget)) return false;
    log.warn(`${withoutAdvice(cause)}; trying again in ${seconds(wait)}`);
    await clock.sleep(wait, signal);
    return true;
  }
}

/** Repeats a request while it fails in a way that may pass. The last answer is returned, whatever its status. */
export async function withRetries(
  backoff: Backoff,
  name: string,
  attempt: () => Promise<HttpResponse>,
): Promise<HttpResponse> {
  for (;;) {
    const began = backoff.clock.now();
    try {
      const response = await attempt();
      if (!isTransientStatus(response.status)) return response;
      if (!(await backoff.wait(`${name} answered ${response.status}`, retryAfter(response.headers)))) return response;
    } catch (error) {
      const spent = backoff.clock.now() - began;
      if (!(isFault(error, 'outage') && (await backoff.wait(error.message, 0, spent)))) throw error;
    }
  }
}
