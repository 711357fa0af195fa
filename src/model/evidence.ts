// How a task ended: with evidence that it has all its rows, or with a doubt. docs/verdict.md explains each kind.

import type { DowserError, Fault, Remedy } from './errors.ts';
import { isSiteFault } from './errors.ts';
import type { Row } from './row.ts';

export type EvidenceKind =
  | 'total'
  | 'end-mark'
  | 'empty-page'
  | 'short-page'
  | 'pager-ended'
  | 'single-page'
  | 'declared-empty'
  | 'parts'
  | 'limit'
  | 'recent'
  | 'accepted'
  // For a page or a document: it gave its records, only led to others, is gone, was left out, or lay beyond the depth.
  | 'taken'
  | 'passed'
  | 'gone'
  | 'skipped'
  | 'cut';

/** The doubts that a person can settle by looking at the site. */
export const ACCEPTABLE = ['total', 'more', 'cap', 'pager', 'shifting', 'coverage', 'unfinished', 'choice'] as const;
export type AcceptableKind = (typeof ACCEPTABLE)[number];

export type DoubtKind =
  AcceptableKind | 'fault' | 'tasks' | 'inputs' | 'fields' | 'encoding' | 'history' | 'file' | 'time-limit' | 'stopped';

export interface Evidence {
  isEnd: true;
  kind: EvidenceKind;
  reason: string;
  fault?: undefined;
}

export interface Doubt {
  isEnd: false;
  kind: DoubtKind;
  /** What was seen, and what settles it. */
  reason: string;
  fault?: Fault;
  /** Those that are particular to it, beside the usual ones for its kind. */
  remedies?: Remedy[];
  /** It is about a child table, whose list the options for the records do not choose. */
  isOfChild?: boolean;
}

export type Ending = Evidence | Doubt;

export const evidence = (kind: EvidenceKind, reason: string): Evidence => ({ isEnd: true, kind, reason });

export function doubt(kind: DoubtKind, reason: string, fault?: Fault): Doubt {
  return { isEnd: false, kind, reason, fault };
}

export const doubtOf = (error: DowserError, kind: DoubtKind = 'fault'): Doubt => doubt(kind, error.message, error);

export const isAcceptable = (ending: Ending): ending is Doubt =>
  !ending.isEnd && !ending.fault && ACCEPTABLE.some((kind) => kind === ending.kind);

/** A doubt of a kind that the user has accepted is none. */
export function accepting(kinds: readonly string[] | undefined, ending: Ending): Ending {
  return isAcceptable(ending) && kinds?.includes(ending.kind)
    ? evidence('accepted', `a doubt of the kind "${ending.kind}" is accepted: ${ending.reason}`)
    : ending;
}

/** A doubt that the user could accept says so. */
export function withHowToAccept(ending: Ending): Ending {
  if (!isAcceptable(ending)) return ending;
  const reason = `${ending.reason.replace(/\.$/, '')}. If you have checked the site and nothing is wrong, add --accept ${ending.kind}`;
  const accept = {
    advice: 'Accept this, if you have checked the site and nothing is wrong.',
    options: { accept: [ending.kind] },
  };
  return { ...ending, reason, remedies: [...(ending.remedies ?? []), accept] };
}

export const STOPPED = doubt('stopped', 'the reader stopped before the end of the list');

/** Rows a page at a time, and then why there are no more. */
export type Rows = AsyncGenerator<Row[], Ending>;

/** The same rows, with each page changed. */
export async function* mapRows(rows: Rows, change: (page: Row[]) => Row[]): Rows {
  try {
    for (;;) {
      const { done, value } = await rows.next();
      if (done) return value;
      yield change(value);
    }
  } finally {
    await rows.return(STOPPED);
  }
}

/** The next page, or the ending. A site's fault ends the rows as a doubt. */
export function nextPage(rows: Rows): Promise<IteratorResult<Row[], Ending>> {
  return rows.next().catch((error: unknown) => {
    if (isSiteFault(error)) return { done: true, value: doubtOf(error) };
    throw error;
  });
}

/** Reads to the end, or until `isEnough`, which gets each page in turn. */
export async function collect(
  pages: Rows,
  isEnough: (page: Row[], count: number) => boolean = () => false,
): Promise<{ rows: Row[]; ending: Ending }> {
  const rows: Row[] = [];
  try {
    for (;;) {
      const { done, value } = await nextPage(pages);
      if (done) return { rows, ending: value };
      for (const row of value) rows.push(row);
      if (isEnough(value, rows.length)) return { rows, ending: STOPPED };
    }
  } finally {
    await pages.return(STOPPED);
  }
}
