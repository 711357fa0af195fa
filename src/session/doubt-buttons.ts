// The remedies of a doubt or a fault, as the app's buttons.

import type { Remedy } from '../model/errors.ts';
import type { AcceptableKind } from '../model/evidence.ts';
import { type ListedDoubt, usualRemedies } from '../run/remedies.ts';

/** Each has one of the members after `label`. */
export interface Button {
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
  buttons: Button[];
}

const FOR_VALUES: Record<string, Button> = {
  want: { label: 'Point at two rows', tool: 'rows' },
  next: { label: 'Point at the pager', tool: 'pager' },
  steps: { label: 'Search or sign in first', tool: 'use' },
};

function buttonFor({ options, needs = '' }: Remedy): Button | undefined {
  const [accept] = (options?.accept ?? []) as AcceptableKind[];
  if (accept)
    return { label: accept === 'choice' ? 'These are the rows I mean' : 'I have looked, and that is fine', accept };
  if (options?.one) return { label: 'Take the page as one record', one: true };
  return options?.acceptCount
    ? { label: 'That is right: run again and replace it', replaces: true }
    : FOR_VALUES[needs];
}

/** Where buttons stand for the remedies, a message ends before the options that it would name. */
export function withButtons({ kind, fault, reason, remedies }: ListedDoubt): OpenDoubt {
  // A person can point at another list even for a recipe, and that is worth trying for any fault with no known cause.
  const isOfList = fault === 'other' || kind === 'fields';
  const usual = isOfList ? usualRemedies('fault', 'no-list') : usualRemedies(kind, fault);
  const all = [...usual, ...remedies].flatMap((remedy) => buttonFor(remedy) ?? []);
  const buttons = [...new Map(all.map((button) => [button.label, button])).values()];
  const [, cause] = /^(.*?)[;:.] (?:(?![;:.] ).)*? --[a-z]/s.exec(reason) ?? [];
  return { reason: cause && buttons.length > 0 ? `${cause}.` : reason, buttons };
}
