// Whether pages of one kind can be read with no browser. A script may add rows on only some of them.
import type { Exchange } from '../../model/observation.ts';
import { collectionsOf } from '../../network-sniffer/ranking/collections.ts';
import { asksAbout } from '../../network-sniffer/ranking/item-data.ts';

/** How many renders have shown nothing that plain HTTP lacked; the longest list among them; and how many had one so long. */
export type Proofs = [count: number, longest: number, atLongest: number];

const NEEDED = 2;
/** A page that asked for more about itself and got nothing has not shown what that call adds on others. */
const WEAK = 0.2;

export const NO_PROOFS: Proofs = [0, 0, 0];

/** What a recipe knows of lists up to some length. */
export const provedUpTo = (longest: number): Proofs => [NEEDED, longest, NEEDED];

/** A list as long as any that was tried may be a full page, with more to load. */
export function isProved([count, longest, atLongest]: Proofs, size: number): boolean {
  return count >= NEEDED && (size < longest || (size === longest && atLongest >= NEEDED));
}

export function withProof([count, longest, atLongest]: Proofs, size: number, traffic: Exchange[], url: string): Proofs {
  const isEmpty = (call: Exchange): boolean => {
    const lists = collectionsOf(call).filter(({ isSingle }) => !isSingle);
    return lists.length > 0 && lists.every(({ records }) => records.length === 0);
  };
  const hasAskedInVain = traffic.some((call) => call.kind === 'data' && asksAbout(call, url) && isEmpty(call));
  const weight = hasAskedInVain ? WEAK : 1;
  const plus = (sum: number): number => Math.round((sum + weight) * 10) / 10;
  return [plus(count), Math.max(longest, size), size < longest ? atLongest : plus(size === longest ? atLongest : 0)];
}
