// The sizes past which input is refused. docs/politeness.md states them.
import { DowserError } from './errors.ts';

export const MIB = 2 ** 20;
export const LARGEST_BODY = 256 * MIB;
/** For one page, or one turn of a list in the browser. Playwright cannot hand over a body of half as much again. */
export const LARGEST_TRAFFIC = 256 * MIB;
/** As in Chromium. */
export const LARGEST_HEADERS = 256 * 1024;
export const LARGEST_FILE = 4096 * MIB;
/** What the browser can be given in one message, which crashes it past 100 MB of base64. */
export const LARGEST_HANDED = 64 * MIB;
export const DEEPEST_DATA = 500;
/** A tag that is never closed nests every later row, so markup gets more room than data. */
export const DEEPEST_MARKUP = 10_000;

export class TooDeepError extends DowserError {
  override name = 'TooDeepError';

  constructor(what: string, limit: number) {
    super(`The ${what} is nested more than ${limit} levels deep, which Dowser does not read; check the source.`);
  }
}
