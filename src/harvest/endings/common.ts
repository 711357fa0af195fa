// The evidence that lists end on, whoever pages them.

import { evidence } from '../../model/evidence.ts';

export const ONE_THING = evidence('taken', 'the page is about one thing');
export const SINGLE_PAGE = evidence('single-page', 'the list has one page, and nothing hints at more');
export const DECLARED_EMPTY = evidence('declared-empty', 'the site says that the list is empty');
export const REACHED_TOTAL = evidence('total', "the records reached the site's total");
export const SAYS_EMPTY = evidence('declared-empty', 'the page says that its list is empty');
