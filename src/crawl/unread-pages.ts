// What it means for a crawl that a page could not be read, or has moved.

import { isSignInAddress } from '../extract/items/walls.ts';
import { faultOfRedirect } from '../harvest/items/redirects.ts';
import type { DowserError, Fault } from '../model/errors.ts';
import { evidence } from '../model/evidence.ts';
import type { HttpResponse } from '../model/observation.ts';
import { tokenIn } from '../model/words/secret-names.ts';
import type { CrawlSettings } from '../recipe/schema.ts';
import { resultWithout } from '../run/tasks/task-source.ts';
import type { Ledger, Result, TaskNotes } from '../state/ledger.ts';
import type { Link } from './link.ts';
import { namesAction } from './link-guard.ts';
import type { Scope } from './scope.ts';

export class UnreadPages {
  readonly #settings: CrawlSettings;
  readonly #scope: Scope;
  readonly #ledger: Ledger;
  readonly #get: (url: string) => Promise<HttpResponse>;
  /** The last page that a matching one redirected to. Many that are gone lead to the same. */
  #landing: { url: string; response: Promise<HttpResponse> } | undefined;

  constructor(settings: CrawlSettings, scope: Scope, ledger: Ledger, get: (url: string) => Promise<HttpResponse>) {
    this.#settings = settings;
    this.#scope = scope;
    this.#ledger = ledger;
    this.#get = get;
  }

  /** How a page that could not be read counts, if it is no failure. */
  async excuseFor(link: Link, matches: boolean, fault: DowserError): Promise<Result | undefined> {
    const ending = evidence(fault.kind === 'gone' ? 'gone' : 'skipped', fault.message);
    // robots.txt may name a sitemap that is long gone. An index or the user knows better.
    const mayBeGone = matches || (link.depth === 0 && !this.#settings.sitemaps?.includes(link.url));
    if (matches || link.isSitemap) return fault.kind === 'gone' && mayBeGone ? resultWithout(ending) : undefined;
    const notes = link.depth > 0 || link.onward ? await this.#excuseForHub(link, fault) : undefined;
    return notes && resultWithout(ending, notes);
  }

  async #excuseForHub({ onward, isFromHub }: Link, { kind, status }: Fault): Promise<TaskNotes | undefined> {
    if (kind === 'sign-in' || (kind === 'refused' && (status === 401 || status === 403)))
      return onward ? undefined : { mayBeListing: true };
    if (kind !== 'gone' && kind !== 'robots') return undefined;
    // A sitemap names the pages that a list would have led to.
    if ((await this.#ledger.count('mapped', 0)) > 0) return {};
    // Some lists link to a next page even from their last.
    if (onward) return kind === 'gone' && !onward.followsFull ? {} : undefined;
    return { mayBeListing: status === 404 && isFromHub };
  }

  /** For a matching page that redirects to another kind: a fault of the kind `gone` if that shows it to be gone, and else another. */
  async faultOfMove(asked: string, target: string, status: number): Promise<DowserError> {
    const mayLook =
      this.#scope.allows(target) && !isSignInAddress(target) && !namesAction(target) && !tokenIn(target)?.guardsAction;
    if (mayLook && this.#landing?.url !== target) this.#landing = { url: target, response: this.#get(target) };
    const unseen: HttpResponse = { url: target, status: 200, headers: {}, body: Buffer.alloc(0) };
    const landing = (mayLook && (await this.#landing?.response)) || unseen;
    return faultOfRedirect(asked, { ...landing, redirects: [{ url: asked, status }, ...(landing.redirects ?? [])] });
  }
}
