// What a source reports of each page of a list. Sources state facts; next-step.ts judges them.

import type { Breaks } from '../extract/audit/surplus.ts';
import type { Dom } from '../extract/formats/dom.ts';
import type { Fact } from '../extract/formats/envelope.ts';
import { asCount, asFlag, factsOf } from '../extract/formats/envelope.ts';
import type { Payload } from '../extract/formats/payload.ts';
import { readReference } from '../extract/formats/reference.ts';
import { DowserError } from '../model/errors.ts';
import type { Doubt, Evidence } from '../model/evidence.ts';
import type { Json } from '../model/json.ts';
import type { HttpRequest } from '../model/observation.ts';
import { nameOf } from '../model/observation.ts';
import type { Row } from '../model/row.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { Position } from './position.ts';

/** What an answer says of its list beside the rows, read from where the recipe points. */
export interface Marks {
  more?: boolean;
  total?: number;
  pageCount?: number;
  /** All its other values. */
  envelope: Fact[];
}

export interface FarPage {
  rows: Row[];
  /** Whether another page follows, if it says. */
  goesOn?: boolean;
  /** It has no rows because it answered as a page past the end may, or one past a cap. */
  isRefused?: boolean;
}

/** A page came over HTTP. */
export interface FetchedFacts {
  kind: 'fetched';
  position: Position;
  /** Where its cursor, link or number leads. */
  next?: Position;
  /** Why some of its rows may be missing. */
  flaw?: Doubt;
  /** It is a stream that never went quiet. */
  isUnfinished?: boolean;
  /** It is HTML with none of the list, and does not say that it is empty. */
  lacksList?: boolean;
  /** For HTML that leads nowhere: what it shows of later pages. */
  sign?: Doubt;
  /** For an empty page: what it says that the pages before it did not. */
  oddity?: string;
  /** It is an empty month or week of a calendar. */
  isPeriod?: boolean;
  /** The server gave it as a file, which is whole. */
  isFile?: boolean;
  /** Why the link that the recipe follows gives no `next`, if it is there at all. */
  link?: 'disabled' | 'withheld';
}

export interface FailedFacts {
  kind: 'failed';
  position: Position;
  fault: DowserError;
  /** The short page before it was asked for again, and still has rows. */
  lastStillAnswers?: boolean;
}

/** The browser has made a move, and all the pages that it brought have been reported. */
export interface TurnedFacts {
  kind: 'turned';
  /** False if no move brought anything. */
  hasMoved: boolean;
  /** How many moves have brought something. */
  turns: number;
  /** Moves since the last page of rows. A page may show one large answer a part at a time. */
  idleTurns: number;
  itemsShown: number;
  /** What the last moves brought in place of more rows. */
  instead?: 'an empty page' | 'no list' | 'a repeat';
  /** The last move brought another month or week of a calendar. */
  isPeriod?: boolean;
  pager?: 'live' | 'disabled';
  promisesMore?: boolean;
  /** What shows that the list is still being filled, after all waiting. */
  busy?: string;
  fault?: DowserError;
  /** A request that a move onward, or one back to the first page, was not allowed to send. */
  withheld?: DowserError;
  withheldBack?: DowserError;
}

export type PageFacts =
  | FetchedFacts
  | FailedFacts
  | TurnedFacts
  /** Rows that the browser showed or fetched. */
  | { kind: 'shown'; flaw?: Doubt }
  /** The browser had to open the list at its start again. */
  | { kind: 'reopened' }
  /** The records of some ids, and where the next ids begin. */
  | { kind: 'batch'; next?: Position; flaw?: Doubt }
  /** The record of a page that is about one thing, and why it may not be whole. */
  | { kind: 'item'; sign?: Doubt };

export interface Page {
  facts: PageFacts;
  /** Undefined where the facts are of no page, as for a fault. */
  rows?: Row[];
  /** Rows that the list shows but its paging does not count. */
  pinned?: Row[];
  marks?: Marks;
  /** For rows that Dowser found in markup. */
  breaks?: Breaks;
}

export function marksOf({ paging, total, records }: Recipe, payload: Payload, dom?: Dom): Marks {
  const read = (reference: string | undefined): Json | undefined =>
    reference === undefined ? undefined : readReference(reference, payload, dom);
  const isLast = asFlag(read(paging?.last));
  return {
    more: asFlag(read(paging?.more)) ?? (isLast === undefined ? undefined : !isLast),
    total: asCount(read(total)),
    pageCount: asCount(read(paging?.pages)),
    envelope: factsOf(payload, records),
  };
}

export function neverQuiet(request: Pick<HttpRequest, 'method' | 'url'>): DowserError {
  return new DowserError(
    `The stream from ${nameOf(request)} kept bringing new messages, so the list has no visible end.`,
  );
}

/** Gets each page's new rows, and gives evidence once the pages that follow have nothing that is wanted. */
export type EarlyEnd = (rows: Row[], rest: RestOfList) => Promise<Evidence | undefined>;

/** What is known of a list beyond the page in hand. Pages count from 0. */
export interface RestOfList {
  page: number;
  size: number;
  /** The site's count of the rows, and the last page by its counts. */
  total: number | undefined;
  lastPage: number | undefined;
  /** Undefined if the page fails, or cannot be asked for. Past its end, a list may give an earlier page again, which has no rows here. */
  peek(page: number): Promise<FarPage | undefined>;
}
