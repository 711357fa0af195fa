// The ledger holds a run's tasks and what came of each. Resuming, the report and the workers all read it.
// This folder has all the SQL about runs.

import type { Fault } from '../model/errors.ts';
import type { DoubtKind, Ending, EvidenceKind } from '../model/evidence.ts';
import { doubt, evidence } from '../model/evidence.ts';
import type { Row } from '../model/row.ts';
import { packRows, unpackRows } from '../model/row.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Recipe } from '../recipe/schema.ts';

/** A query, a part of one, a page or a file. The pages of one list stay within one task. */
export interface Task {
  /** No two tasks of a run share it. For a crawl's page, its address. */
  id: string;
  /** The task that it is a part of. Its id need only differ from those of that task's other parts. */
  parent?: string;
  /** How it is read, if not as its fellows are. */
  recipe?: Recipe;
  /** Where it is read. Its host decides its lane. */
  url: string;
  /** Links followed from a start page. */
  depth: number;
  /** How often it has failed. */
  tries: number;
}

/** The kinds of list on a record's own page, and the kinds of element around the rows that were chosen on it. */
export interface Layout {
  lists: string[];
  places: string[];
}

/** What a source notes of a task beside its rows. */
export interface TaskNotes {
  source?: Recipe['source'];
  /** A script may show more of it than was read. */
  isScripted?: boolean;
  /** Why the rows that were chosen on a record's own page may go on beyond it. */
  more?: string;
  /** Why the one record of a page may not be whole. */
  lack?: string;
  /** The site's count of its rows. */
  expected?: number;
  /** The parts of the list that its page offers, each with its address if it has one. */
  offers?: { label: string; url?: string }[];
  /** What two addresses of one page have in common; for a redirect, where it leads. */
  identity?: string;
  misfits?: string[];
  healing?: string[];
  layout?: Layout;
  /** The user's fields and filters have been applied to its rows. */
  isShaped?: boolean;
  /** Its main list leads to matching pages. */
  isListing?: boolean;
  /** It could not be read. That is a failure if pages like it turn out to be listings. */
  mayBeListing?: boolean;
}

export interface Result extends TaskNotes {
  rows: Row[];
  ending: Ending;
}

/** A result as it is stored. Part of state format 1. */
export interface Outcome extends TaskNotes {
  kind: EvidenceKind | 'failed';
  reason?: string;
  doubt?: DoubtKind;
  fault?: Fault;
  /** The rows, packed. */
  records?: string;
}

export interface Claim {
  task: Task;
  /** Stores the outcome and adds the tasks that were found, in one step. Doing it twice changes nothing. */
  finish(outcome: Outcome, found: Task[]): Promise<void>;
  /** Puts the task at the back of its host's queue, with one more try counted. */
  retry(): Promise<void>;
  /** Gives it back as it was. */
  release(): Promise<void>;
}

/** In SQLite on one machine, and in Redis on many. It also holds the counts and notes that workers share. */
export interface Ledger {
  /** Queues the tasks that are new. */
  add(tasks: Task[]): Promise<void>;
  /** How many of these ids are new. */
  countNew(ids: string[]): Promise<number>;
  /** The hosts that have tasks left. */
  hosts(): Promise<string[]>;
  take(host: string): Promise<Claim | undefined>;
  /** How many tasks there have been. */
  size(): Promise<number>;
  /** How many tasks are not finished. */
  left(): Promise<number>;
  /** Adds to a counter, or with `reset` sets it to 0, and gives its value. */
  count(name: string, by: number | 'reset'): Promise<number>;
  notes(group: string): Promise<Map<string, string>>;
  note(group: string, name: string, value: string | undefined): Promise<void>;
  outcomeOf(id: string): Promise<Outcome | undefined>;
  outcomes(): AsyncGenerator<[id: string, outcome: Outcome][]>;
  /** For a run that is resumed: queues the failed tasks again. */
  reopenFailed(): Promise<void>;
}

export const keyOfTask = ({ parent, id }: Task): string => (parent === undefined ? id : `${parent} > ${id}`);

export const hostOf = ({ url }: Pick<Task, 'url'>): string => new URL(url).hostname;

export const taskAt = (url: string, id = url, depth = 0): Task => ({ id, url, depth, tries: 0 });

export function outcomeOf({ rows, ending, ...notes }: Result, secrets: Secrets): Outcome {
  const { fault } = ending;
  return {
    ...notes,
    ...(ending.isEnd ? { kind: ending.kind } : { kind: 'failed', doubt: ending.kind }),
    reason: secrets.mask(ending.reason) || undefined,
    fault: fault && { kind: fault.kind, status: fault.status, wait: fault.wait },
    records: rows.length > 0 ? packRows(rows) : undefined,
  };
}

export function resultOf({ kind, reason = '', doubt: doubted = 'fault', fault, records, ...notes }: Outcome): Result {
  const ending = kind === 'failed' ? doubt(doubted, reason, fault) : evidence(kind, reason);
  return { ...notes, ending, rows: records === undefined ? [] : unpackRows(records) };
}
