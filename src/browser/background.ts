import { callOf, type HttpRequest } from '../model/observation.ts';

const CHATTER_BYTES = 600;
const CHATTER_REPEATS = 3;
// Frameworks send some calls twice at once, which is no rhythm.
const SHORTEST_PERIOD = 60;

/** Tells the calls that a page repeats by itself (polling, heartbeats) from those that an action caused. */
export class BackgroundCalls {
  readonly #known = new Set<string>();
  readonly #seen = new Map<string, { times: number; last: number; action: number }>();

  has(request: HttpRequest): boolean {
    return this.#known.has(exactly(request)) || this.#known.has(callOf(request));
  }

  /** Notes a call that succeeded. */
  note(request: HttpRequest, bytes: number, action: number): void {
    this.#count(exactly(request), 2, action);
    // A list that loads page after page by itself also repeats one path, but its answers are large.
    if (bytes < CHATTER_BYTES) this.#count(callOf(request), CHATTER_REPEATS, action);
  }

  #count(signature: string, enough: number, action: number): void {
    const now = performance.now();
    const earlier = this.#seen.get(signature);
    if (earlier?.action === action && now - earlier.last < SHORTEST_PERIOD) return;
    const times = earlier?.action === action ? earlier.times + 1 : 1;
    this.#seen.set(signature, { times, last: now, action });
    if (times >= enough) this.#known.add(signature);
  }
}

function exactly({ method, url, body }: HttpRequest): string {
  return `${method} ${url} ${body ?? ''}`.replace(/\b1\d{9}(?:\d{3})?\b|\b0\.\d{8,}/g, '');
}
