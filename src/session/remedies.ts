// What a person can do about a doubt, as data.

import { ACCEPTABLE, type AcceptableKind, type DoubtKind } from '../model/evidence.ts';

export interface Remedy {
  label: string;
  /** The doubt that the person vouches is no fault; or what they should point at; or that the page is one record. */
  accept?: AcceptableKind;
  point?: 'rows' | 'pager';
  one?: true;
}

export interface OpenDoubt {
  reason: string;
  remedies: Remedy[];
}

const ROWS: Remedy = { label: 'Point at two rows', point: 'rows' };
const PAGER: Remedy = { label: 'Point at the pager', point: 'pager' };
const BY_KIND: Partial<Record<DoubtKind, Remedy[]>> = {
  choice: [ROWS, { label: 'Take the page as one record', one: true }],
  coverage: [ROWS],
  pager: [PAGER],
  more: [PAGER],
  total: [PAGER, ROWS],
  fault: [ROWS],
  fields: [ROWS],
};

export function withRemedies({ kind, reason }: { kind: DoubtKind; reason: string }): OpenDoubt {
  const accept = ACCEPTABLE.find((one) => one === kind);
  const label = kind === 'choice' ? 'These are the rows I mean' : 'I have looked, and that is fine';
  return {
    // A button stands for the option.
    reason: reason.replace(/ If you have looked and that is no fault, add --accept \w+\.$/, ''),
    remedies: [...(accept ? [{ label, accept }] : []), ...(BY_KIND[kind] ?? [])],
  };
}
