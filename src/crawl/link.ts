import type { Assignment } from '../run/tasks/runner.ts';
import type { Task } from '../state/ledger.ts';
import { taskAt } from '../state/ledger.ts';

/** A page or a sitemap that a crawl has found. Its id is its address. */
export interface Link extends Task {
  isSitemap?: boolean;
  /** A page of the same form linked to it, as in a calendar. */
  isChained?: boolean;
  /** It is the next page of a list of matching pages, whose fullest page so far had `size` of them. */
  onward?: { size: number; followsFull: boolean };
  /** A page that is not itself wanted linked to it, as a menu of categories does. */
  isFromHub?: boolean;
  /** When it last changed, by the sitemap that names it. */
  lastmod?: string;
}

export type CrawlAssignment = Extract<Assignment, { kind: 'crawl' }>;

export const linkTo = (url: string, depth: number, isSitemap?: true): Link => ({
  ...taskAt(url, url, depth),
  isSitemap,
});
