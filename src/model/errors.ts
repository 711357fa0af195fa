/** What went wrong. Code decides by this, and never by a message. */
export type FaultKind =
  /** A bad URL, option or recipe. */
  | 'usage'
  /** A rule of robots.txt forbids the address. */
  | 'robots'
  /** The site or the address guard said no. */
  | 'refused'
  | 'rate-limit'
  /** A page that blocks robots stands in place of the one asked for. */
  | 'challenge'
  /** A page that asks for a password does. */
  | 'sign-in'
  /** A host refused so many requests that it is asked no further. */
  | 'shut-out'
  /** Dowser held a request back, as nothing showed that it only reads. */
  | 'withheld'
  /** A dropped connection, a timeout, a server's error or a maintenance notice. */
  | 'outage'
  | 'unresolved'
  | 'gone'
  /** A page or an answer has none of the list, and does not say that it is empty. */
  | 'no-list'
  /** A step's target is not on the page, or cannot be used as the step says. */
  | 'no-target'
  /** The run is offline, and its cache has no answer. */
  | 'uncached'
  | 'no-browser'
  | 'browser-crash'
  /** The state or the queue cannot be used, so no task can be finished. */
  | 'storage'
  | 'bug'
  | 'other';

/** A way to settle a doubt or get past a fault. */
export interface Remedy {
  advice: string;
  /** What to add to the options, by the library's names. Empty for the same run again; null if no option helps. */
  options: Record<string, true | string | string[]> | null;
  /** One more option, whose value only the caller can give. */
  needs?: string;
}

export interface Fault {
  kind: FaultKind;
  /** The status of the answer that it is about. */
  status?: number;
  /** Trying again may get past it, after this many milliseconds. Undefined if that is of no use. */
  wait?: number;
  /** The answer's own words find fault with a key. */
  blamesKey?: boolean;
  /** Those that are particular to it, beside the usual ones for its kind. */
  remedies?: Remedy[];
}

/** An expected failure. Its message is one sentence for the user: the cause, a semicolon, then the next step. */
export class DowserError extends Error implements Fault {
  override name = 'DowserError';
  readonly kind: FaultKind;
  readonly status: number | undefined;
  readonly wait: number | undefined;
  readonly blamesKey: boolean | undefined;
  readonly remedies: Remedy[] | undefined;

  constructor(message: string, fault: Partial<Fault> & ErrorOptions = {}) {
    const { kind = 'other', status, wait, blamesKey, remedies, cause } = fault;
    super(message, cause === undefined ? undefined : { cause });
    this.kind = kind;
    this.status = status;
    this.blamesKey = blamesKey;
    this.remedies = remedies;
    this.wait = wait ?? (kind === 'outage' ? 0 : undefined);
  }
}

export class RobotsError extends DowserError {
  /** The line of robots.txt that forbids the address. */
  readonly rule: string;

  constructor({ origin, pathname }: URL, rule: string) {
    const advice = `with the owner's leave, add --ignore-robots ${origin}`;
    super(`robots.txt of ${origin} forbids ${pathname} ("${rule}"); ${advice}.`, {
      kind: 'robots',
      remedies: [
        { advice: "Ignore robots.txt, if the site's owner allows that.", options: { ignoreRobots: [origin] } },
      ],
    });
    this.rule = rule;
  }
}

/** A bad URL, option or recipe. */
export class UsageError extends DowserError {
  override name = 'UsageError';

  constructor(message: string) {
    super(message, { kind: 'usage' });
  }
}

const REFUSALS: FaultKind[] = ['robots', 'refused', 'rate-limit', 'challenge', 'sign-in', 'shut-out', 'withheld'];

export function isFault<K extends FaultKind>(error: unknown, ...kinds: K[]): error is DowserError & { kind: K } {
  return error instanceof DowserError && kinds.includes(error.kind as K);
}

export function isRefusal(fault: Fault | undefined): boolean {
  return fault !== undefined && REFUSALS.includes(fault.kind);
}

/** Whether an error is about the one page or query that met it, so that a run may go on with others. */
export function isSiteFault(error: unknown): error is DowserError & { kind: Exclude<FaultKind, 'usage'> } {
  return error instanceof DowserError && error.kind !== 'usage' && error.kind !== 'storage';
}

/** Any error as one for the user. */
export function asDowserError(error: unknown): DowserError {
  if (error instanceof DowserError) return error;
  const message = `Dowser met an unexpected fault (${messageOf(error).split('\n')[0]}); please report it.`;
  return new DowserError(message, { kind: 'bug', cause: error });
}

/** An error that the user's own code threw. */
export function hookError(name: string, cause: unknown): DowserError {
  if (cause instanceof DowserError) return cause;
  return new DowserError(`Your ${name} threw an error (${messageOf(cause).split('\n')[0]}); correct it.`, { cause });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A message without its advice, to be quoted within another. */
export function withoutAdvice(message: string): string {
  return message.split(';')[0] as string;
}

/** The system's code for an error, such as ENOENT, which fetch buries under `cause`. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return codeOf(error.cause) ?? ('code' in error && typeof error.code === 'string' ? error.code : undefined);
}

/** What some work gives, or the expected way in which it failed. */
export function orFault<T>(work: Promise<T>): Promise<T | DowserError> {
  return work.catch((error: unknown) => (isSiteFault(error) ? error : Promise.reject(error)));
}

/** What some work gives, or undefined if it fails in an expected way. */
export function orNothing<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => (error instanceof DowserError ? undefined : Promise.reject(error)));
}

export const needing = (needs: string, advice: string): Remedy => ({ advice, options: {}, needs });

export const NAME_ROWS = needing('want', 'Name two of the wanted rows, by a text from each.');
export const TAKE_PAGE: Remedy = { advice: 'Take the page as one record.', options: { one: true } };
export const TAKE_STEPS = needing('steps', 'Search, sign in or answer the page first.');
