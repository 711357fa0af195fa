/** An expected failure. Its message is one sentence for the user: the cause, then the next step. */
export class DowserError extends Error {
  override name = 'DowserError';
  /** The status of the answer that it is about. */
  status: number | undefined;
}

/** A bad URL, option or recipe. */
export class UsageError extends DowserError {
  override name = 'UsageError';
}

/** robots.txt, the address guard or the site itself said no. */
export class RefusedError extends DowserError {
  override name = 'RefusedError';
}

/** A rule of robots.txt said no. */
export class ForbiddenError extends RefusedError {}

/** A page asks for a password. */
export class ClosedError extends RefusedError {}

/** A fault that asking again may cure: a dropped connection, a timeout, a body cut short. */
export class TransientError extends DowserError {
  override name = 'TransientError';
}

/** A page is no longer there. */
export class GoneError extends DowserError {
  override name = 'GoneError';
}

export class NoBrowserError extends DowserError {
  override name = 'NoBrowserError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's code for an error, such as ENOENT, which fetch buries under `cause`. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return codeOf(error.cause) ?? ('code' in error && typeof error.code === 'string' ? error.code : undefined);
}

/** What some work gives, or undefined if it fails in an expected way. */
export function orNothing<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => (error instanceof DowserError ? undefined : Promise.reject(error)));
}
