// Which of a request's stored answers a run gets.

import { isTransientStatus } from '../../politeness/status.ts';
import type { StoredAnswer } from './cache-files.ts';

/** So many different answers to one request may be a page with a changing advertisement. More are the pages of a list. */
const MOST_VARIANTS = 3;

export const isFailure = ({ status = 0, failure }: StoredAnswer): boolean =>
  failure !== undefined || isTransientStatus(status) || status === 401 || status === 403;

export interface Asking extends Pick<StoredAnswer, 'sentWith' | 'values'> {
  method: string;
  hasNonce: boolean;
  /** It is sent to see what comes without some credential, so an answer that came with it will not do. */
  isProbe: boolean;
}

/** The answers to the very same credentials and nonces; else to credentials of the same names; else to the most. */
export function fittingAnswers(all: StoredAnswer[], { values, sentWith, isProbe }: Asking): [string, StoredAnswer[]] {
  const exact = all.filter((answer) => values !== undefined && answer.values === values);
  if (exact.length > 0) return [`${values}`, exact];
  const named = all.filter((answer) => answer.sentWith === sentWith);
  if (named.length > 0 || isProbe) return [`${sentWith}`, named];
  // A recipe sends fewer cookies than the browser did.
  const most = Math.max(...all.map((answer) => answer.sentWith?.length ?? 0));
  return ['', all.filter((answer) => (answer.sentWith?.length ?? 0) === most)];
}

/** Answers are given in the order that they came. Past the last, a request with a nonce may be for something else. */
export function answerAt(
  turn: number,
  all: StoredAnswer[],
  { method, hasNonce, values }: Asking,
): StoredAnswer | undefined {
  const last = all.at(-1);
  const isKnown = !hasNonce || last?.values === values;
  const isSteady = isKnown && (all.length === 1 || (all.length <= MOST_VARIANTS && method === 'GET'));
  const inOrder = all.flatMap((answer) => Array<StoredAnswer>(answer.times ?? 1).fill(answer));
  return inOrder[turn] ?? (isSteady || (last && isFailure(last)) ? last : undefined);
}
