import type { Context } from '../../harvest/context.ts';
import { DowserError, isFault, isRefusal } from '../../model/errors.ts';

interface Health {
  failures: number;
  /** Reads again the last page that could be read. */
  control?: () => Promise<unknown>;
  fault?: DowserError;
}

const FAILURES_IN_A_ROW = 4;

function isHostFault(error: unknown): error is DowserError {
  return isFault(error, 'outage', 'rate-limit', 'challenge') || (isFault(error, 'refused') && error.status === 403);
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
    const isFinal = isFault(error, 'gone', 'no-browser') || (isRefusal(error) && error.kind !== 'rate-limit');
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
      if (!isHostFault(error)) throw error;
      const asksForLong = (error.wait ?? 0) > this.#context.gate.retryBudget;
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
      const kind = isRefusal(error) ? 'shut-out' : 'outage';
      health.fault ??= new DowserError(`${host} was asked no further, because ${error.message}`, {
        kind,
        status: error.status,
      });
      throw health.fault;
    }
  }
}
