import { getRequest } from '../model/observation.ts';
import { childOf, withValue } from '../model/request-tree.ts';
import type { Secrets } from '../model/secrets.ts';
import { parametersOf } from '../model/secrets.ts';
import { holdsSecret } from '../model/words/secret-names.ts';
import type { Cookies } from '../politeness/cookies.ts';
import type { Assignment } from '../run/tasks/task-source.ts';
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

/** Some forums repeat their session's cookie in every link, which would put it into each record's address. */
export class LinkSessions {
  readonly #cookies: Cookies;
  readonly #secrets: Secrets;
  /** The browser has a session of its own, which only the parameter's name gives away. */
  readonly #names = new Set<string>();

  constructor(cookies: Cookies, secrets: Secrets) {
    this.#cookies = cookies;
    this.#secrets = secrets;
  }

  without(url: string): string {
    const sessions = parametersOf(url).filter(([name, value]) => {
      if (!holdsSecret(name, value) || this.#secrets.given.has(value)) return false;
      if (this.#cookies.headerFor(url).includes(`=${value}`)) this.#names.add(name);
      return this.#names.has(name);
    });
    return sessions.reduce((request, [name]) => withValue(request, childOf('query', name), undefined), getRequest(url))
      .url;
  }
}
