import type { Fault } from '../model/errors.ts';
import type { Recipe } from '../recipe/schema.ts';

/** An address that is still to be visited. */
export interface Task {
  url: string;
  /** Links followed from a start page. */
  depth: number;
  /** How often it has failed. */
  tries: number;
  isSitemap?: boolean;
  /** A page of the same form linked to it, as in a calendar. */
  isChained?: boolean;
  /** It is the next page of a list of matching pages, whose fullest page so far had `size` of them. */
  onward?: { size: number; followsFull: boolean };
  /** A page that is not itself wanted linked to it, as a menu of categories does. */
  isFromHub?: boolean;
}

/** How a visit ended. `passed` is a page that only led to others, and `cut` one that lay beyond the depth. */
export interface Outcome {
  kind: 'taken' | 'passed' | 'gone' | 'skipped' | 'failed' | 'cut';
  /** For `taken`: the records as a JSON array, where they came from, and what tells two addresses of one page. */
  records?: string;
  source?: Recipe['source'];
  identity?: string;
  misfits?: string[];
  healing?: string[];
  reason?: string;
  fault?: Fault;
  /** Its main list leads to matching pages. */
  isListing?: boolean;
  /** It could not be read. That is a failure if pages like it turn out to be listings. */
  mayBeListing?: boolean;
}

export interface Claim {
  task: Task;
  /** Stores the outcome and queues the links in one step. Doing it twice for a page changes nothing. */
  finish(outcome: Outcome, links: Task[]): Promise<void>;
  /** Puts the task at the back of its host's queue, with one more try counted. */
  retry(): Promise<void>;
  /** Gives it back as it was. */
  release(): Promise<void>;
}

/** The pages of a crawl: those to visit and those visited, and the little else that its workers share. */
export interface Ledger {
  /** Queues the tasks whose addresses are new. */
  add(tasks: Task[]): Promise<void>;
  /** How many of these addresses are new. */
  countNew(urls: string[]): Promise<number>;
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
  outcomes(): AsyncGenerator<[url: string, outcome: Outcome][]>;
  /** For a crawl that is resumed: queues the failed tasks again. */
  reopenFailed(): Promise<void>;
}

export const hostOf = ({ url }: Pick<Task, 'url'>): string => new URL(url).hostname;
