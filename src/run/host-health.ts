import type { Context } from '../harvest/context.ts';
import { DowserError, GoneError, NoBrowserError, RefusedError, TransientError } from '../model/errors.ts';

interface Health {
  failures: number;
  /** Reads again the last page that could be read. */
  control?: () => Promise<unknown>;
  fault?: DowserError;
}

const FAILURES_IN_A_ROW = 4;

function isOutage(error: unknown): error is DowserError {
  if (!(error instanceof DowserError)) return false;
  return (
    error instanceof TransientError ||
    [403, 429, 500, 502, 503, 504].includes(error.status ?? 0) ||
    /blocks robots/.test(error.message)
  );
}

/** Stops asking a host that is down or has shut us out, instead of failing on each of its pages in turn. */
export class HostHealth {
  readonly #hosts = new Map<string, Health>();
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  /** A refusal, and a missing browser, will be the same the next time. */
  mayRetry(error: DowserError): boolean {
    const isFinal =
      error instanceof GoneError ||
      error instanceof NoBrowserError ||
      (error instanceof RefusedError && error.status !== 429);
    return !isFinal && ![...this.#hosts.values()].some(({ fault }) => fault === error);
  }

  /** `isTelling`: a failure says something of the host, which that of a page that has failed before does not. */
  async watch<T>(url: string, isTelling: boolean, read: () => Promise<T>): Promise<T> {
    const { host } = new URL(url);
    const health = this.#hosts.get(host) ?? { failures: 0 };
    this.#hosts.set(host, health);
    if (health.fault) throw health.fault;
    try {
      const result = await read();
      Object.assign(health, { failures: 0, control: read });
      return result;
    } catch (error) {
      if (!isOutage(error)) throw error;
      const asksForLong = Number(/a wait of (\d+) s/.exec(error.message)?.[1]) * 1000 > this.#context.gate.retryBudget;
      if (!asksForLong && (!isTelling || ++health.failures < FAILURES_IN_A_ROW)) throw error;
      health.failures = 0;
      if (
        !asksForLong &&
        (await health.control?.().then(
          () => true,
          () => false,
        ))
      )
        throw error;
      const Fault = error instanceof RefusedError ? RefusedError : TransientError;
      health.fault ??= new Fault(`${host} was asked no further, because ${error.message}`);
      throw health.fault;
    }
  }
}
