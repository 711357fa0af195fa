// Which unanswered requests are unlikely to change a page: those to a host that has given nothing, and long polls.

import { callOf, type Exchange } from '../model/observation.ts';
import { isSameSite } from '../model/urls.ts';

/** A call that follows its own answer within so many milliseconds was made by that answer. */
const AT_ONCE = 150;

export interface Wait {
  /** When the waiting began. For a silent host's scripts and frames, that is when the host was first asked. */
  since: number;
  /** When it became doubtful that an answer will matter. */
  doubtedSince?: number;
}

export class IdleCalls {
  /** The origins that have answered. */
  readonly heard = new Set<string>();
  readonly #firstAsked = new Map<string, number>();
  /** By call: when it was last answered, and whether a later action had brought that about. */
  readonly #lastAnswers = new Map<string, { at: number; isWoken: boolean }>();
  readonly #reopened = new WeakSet<Exchange>();
  readonly #polls = new Set<string>();

  noteRequest(exchange: Exchange): void {
    const { origin } = new URL(exchange.request.url);
    const call = callOf(exchange.request);
    const last = this.#lastAnswers.get(call);
    if (!this.#firstAsked.has(origin)) this.#firstAsked.set(origin, performance.now());
    if (!last || performance.now() - last.at > AT_ONCE) return;
    this.#reopened.add(exchange);
    if (last.isWoken) this.#polls.add(call);
  }

  /** `action` is the number of the last action. */
  noteAnswer(exchange: Exchange, action: number): void {
    const { request, kind, response } = exchange;
    const isWoken = this.#reopened.has(exchange) && exchange.action < action;
    if (response) this.heard.add(new URL(request.url).origin);
    if (response && kind === 'data') this.#lastAnswers.set(callOf(request), { at: performance.now(), isWoken });
  }

  /** A call that stayed open until an action made news, and was then made again at once, is always open. */
  isPoll(exchange: Exchange): boolean {
    return this.#reopened.has(exchange) && this.#polls.has(callOf(exchange.request));
  }

  waitFor(exchange: Exchange, began: number, page: URL): Wait {
    const url = new URL(exchange.request.url);
    if (this.heard.has(url.origin) || isSameSite(url, page))
      return { since: began, doubtedSince: this.#reopened.has(exchange) ? began : undefined };
    const doubtedSince = this.#firstAsked.get(url.origin) ?? began;
    return { since: exchange.kind === 'data' ? began : doubtedSince, doubtedSince };
  }
}
