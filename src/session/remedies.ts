// What a person can do about a doubt or a fault, as data.

import { asDowserError, DowserError, type FaultKind } from '../model/errors.ts';
import { ACCEPTABLE, type AcceptableKind, type DoubtKind } from '../model/evidence.ts';

/** Each has one of the members after `label`. */
export interface Remedy {
  label: string;
  /** The doubt that the person vouches is no fault. */
  accept?: AcceptableKind;
  /** The tool to take up. */
  tool?: 'rows' | 'pager' | 'use';
  /** The page is one record. */
  one?: true;
  /** The run may replace a file that has far more records. */
  replaces?: true;
}

export interface OpenDoubt {
  reason: string;
  remedies: Remedy[];
}

const ROWS: Remedy = { label: 'Point at two rows', tool: 'rows' };
const PAGER: Remedy = { label: 'Point at the pager', tool: 'pager' };
const USE: Remedy = { label: 'Search or sign in first', tool: 'use' };
const ONE: Remedy = { label: 'Take the page as one record', one: true };
const REPLACE: Remedy = { label: 'That is right: run again and replace it', replaces: true };
const OF_DOUBTS: Partial<Record<DoubtKind, Remedy[]>> = {
  choice: [ROWS, ONE],
  coverage: [ROWS],
  pager: [PAGER],
  more: [PAGER],
  total: [PAGER, ROWS],
  fields: [ROWS],
  history: [REPLACE],
  file: [REPLACE],
};
const OF_FAULTS: Partial<Record<FaultKind, Remedy[]>> = {
  'sign-in': [USE],
  refused: [USE],
  'no-target': [USE],
  'no-list': [ROWS, USE, ONE],
  other: [ROWS, USE, ONE],
};

/** Where buttons stand for the remedies, a message ends before the options that it would name. */
function offering(message: string, remedies: Remedy[] = []): OpenDoubt {
  const [, cause] = /^(.*?)[;:.] (?:(?![;:.] ).)*? --[a-z]/s.exec(message) ?? [];
  return { reason: cause && remedies.length > 0 ? `${cause}.` : message, remedies };
}

export function withRemedies({ kind, reason }: { kind: DoubtKind; reason: string }): OpenDoubt {
  const accept = ACCEPTABLE.find((one) => one === kind);
  const label = kind === 'choice' ? 'These are the rows I mean' : 'I have looked, and that is fine';
  return offering(reason, [...(accept ? [{ label, accept }] : []), ...(OF_DOUBTS[kind] ?? [])]);
}

/** The same for an error that has left no table. */
export function faultWithRemedies(error: unknown): OpenDoubt {
  const { message, cause, kind } = asDowserError(error);
  return offering(message, OF_FAULTS[cause instanceof DowserError ? cause.kind : kind]);
}
