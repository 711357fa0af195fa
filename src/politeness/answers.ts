import type { HttpRequest, HttpResponse } from '../model/observation.ts';

/** `rules` is the gate itself, when it asks for a robots.txt. */
export type Sender = 'client' | 'page' | 'rules';

/** A cache at the gate, for the browser's requests and the client's alike. */
export interface Answers {
  /** Nothing may be sent. */
  readonly isOffline: boolean;
  /** It gives answers, and does not only record them. */
  readonly isRead: boolean;
  /** Throws if what it has is a failure. */
  answerTo(request: HttpRequest, sender: Sender): HttpResponse | undefined;
  /** A request is about to go out; offline, this throws. `isNeeded` is false for a page's own, which it may do without. */
  miss(request: HttpRequest, isNeeded: boolean): void;
  /** A text is why there was no answer. */
  keep(request: HttpRequest, outcome: HttpResponse | string): void;
}
