// What it means for a crawl that a page could not be read, or has moved.

import { isSignInAddress } from '../extract/items/walls.ts';
import { faultOfRedirect } from '../harvest/items/redirects.ts';
import type { DowserError } from '../model/errors.ts';
import { isFault } from '../model/errors.ts';
import type { HttpResponse } from '../model/observation.ts';
import { tokenIn } from '../model/secret-names.ts';
import type { CrawlSettings } from '../recipe/schema.ts';
import type { Ledger, Outcome, Task } from '../state/ledger.ts';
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
  async excuseFor(task: Task, matches: boolean, error: DowserError): Promise<Outcome | undefined> {
    const isGone = isFault(error, 'gone');
    if (matches) return isGone ? { kind: 'gone' } : undefined;
    // robots.txt may name a sitemap that is long gone. An index or the user knows better.
    if (task.isSitemap)
      return isGone && task.depth === 0 && !this.#settings.sitemaps?.includes(task.url) ? { kind: 'gone' } : undefined;
    const isForbidden = isFault(error, 'robots');
    const isClosed = isFault(error, 'sign-in') || (error.kind === 'refused' && [401, 403].includes(error.status ?? 0));
    if (!(isGone || isForbidden || isClosed) || (task.depth === 0 && !task.onward)) return undefined;
    // A sitemap names the pages that a list would have led to.
    const hasOtherWay = !isClosed && (await this.#ledger.count('mapped', 0)) > 0;
    // Some lists link to a next page even from their last.
    if (task.onward && !hasOtherWay && (task.onward.followsFull || !isGone)) return undefined;
    const mayBeListing = isClosed || (error.status === 404 && task.isFromHub && !task.onward && !hasOtherWay);
    return { kind: isGone ? 'gone' : 'skipped', mayBeListing };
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
