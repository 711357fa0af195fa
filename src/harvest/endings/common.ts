// The evidence that lists end on, whoever pages them.

import { MOST_EMPTY_PERIODS } from '../../extract/lists/calendar.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubt, evidence } from '../../model/evidence.ts';
import type { Pass } from '../pass.ts';

export const ONE_THING = evidence('taken', 'the page is about one thing');
export const EMPTY_PERIODS = evidence('empty-page', `${MOST_EMPTY_PERIODS} pages of the calendar in a row are empty`);
export const SINGLE_PAGE = evidence('single-page', 'the list has one page, and nothing hints at more');
export const DECLARED_EMPTY = evidence('declared-empty', 'the site says that the list is empty');
export const REACHED_TOTAL = evidence('total', "the records reached the site's total");
export const SAYS_EMPTY = evidence('declared-empty', 'the page says that its list is empty');

/** An empty page after a full one is no end if it has something new to say, such as that it timed out. */
export function oddEnd({ last, reachedTotal, reachedPageCount }: Pass, oddity: string | undefined): Doubt | undefined {
  if (!oddity || !last || last.isShort || reachedTotal || reachedPageCount) return undefined;
  return doubt('unfinished', `the page after a full one is empty, and says what no other did: ${oddity}`);
}
