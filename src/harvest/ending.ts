import { DowserError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { type HttpRequest, nameOf } from '../model/observation.ts';
import type { Pass } from './tally.ts';

/** Why a pass stopped. */
export interface Ending {
  /** There is evidence that the list ends here. */
  isEnd: boolean;
  /** The evidence, or the cause. */
  reason: string;
  /** What went wrong, if a page could not be had. */
  error?: DowserError;
  /** The status with which it was answered. */
  status?: number;
  /** It counts as partial even with no records. */
  isPartial?: boolean;
  /** What failed may work next time, so the progress is kept. */
  mayResume?: boolean;
}

/** Records a page at a time, and then why there are no more. */
export type Batches = AsyncGenerator<JsonObject[], Ending>;

/** Walks a list once, adds each page to the pass, and yields the records that are still to be written. */
export type PageSource = (pass: Pass) => Batches;

export function ended(reason: string): Ending {
  return { isEnd: true, reason };
}

export function stuck(reason: string): Ending {
  return { isEnd: false, reason };
}

export function failed(error: DowserError, status?: number): Ending {
  return { isEnd: false, reason: error.message, error, status };
}

export function neverQuiet(request: Pick<HttpRequest, 'method' | 'url'>): DowserError {
  return new DowserError(
    `The stream from ${nameOf(request)} kept bringing new messages, so the list has no visible end.`,
  );
}
