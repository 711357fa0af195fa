// The functions in this folder are sent to the page as source text, so each may use nothing from outside itself.

/** What Dowser keeps in each frame. Times are from `Date.now()`. */
export interface Watch {
  lastChange: number;
  /** `isOwn`: the site's own code set it, and not a third party's. */
  timers: Map<number, { set: number; due: number; isOwn: boolean }>;
  /** When each interval first runs. */
  intervals: Map<number, { set: number; due: number; isOwn: boolean }>;
  /** Some script would notice the page being scrolled. */
  heedsScrolling: boolean;
  /** What has a listener for being pressed. */
  heard: WeakSet<EventTarget>;
  shadowRoots: WeakMap<Element, ShadowRoot>;
  /** The elements of the last snapshot, by handle. */
  elements: Element[];
}

declare global {
  var __dowser: Watch;
}

/** Runs before the page's own scripts: notes what the page is busy with, and shuts ways round the gate. */
export function startWatching(): void {
  const watch: Watch = {
    lastChange: 0,
    timers: new Map(),
    intervals: new Map(),
    heedsScrolling: false,
    heard: new WeakSet(),
    shadowRoots: new WeakMap(),
    elements: [],
  };
  Object.defineProperty(globalThis, '__dowser', { value: watch });

  const observer = new MutationObserver((changes) => {
    watch.lastChange = Date.now();
    // Only what has changed is searched, and not its parent, which may be a table of many thousand rows.
    const isRules = 'script[type=speculationrules i]';
    const added = new Set(changes.flatMap(({ addedNodes }) => [...addedNodes]));
    const tops = [...added].filter(
      (node) => node instanceof Element && !added.has(node.parentNode as Node),
    ) as Element[];
    const changed = changes.map(({ target }) => (target instanceof Element ? target : target.parentElement));
    for (const element of [...changed, ...tops]) if (element?.matches(isRules)) element.remove();
    for (const rules of tops.flatMap((top) => [...top.querySelectorAll(isRules)])) rules.remove();
  });
  const everything = { childList: true, subtree: true, characterData: true };
  observer.observe(document, everything);

  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (this: Element, options: ShadowRootInit): ShadowRoot {
    const root = attachShadow.call(this, options);
    watch.shadowRoots.set(this, root);
    observer.observe(root, everything);
    return root;
  };

  // A root that the markup declared is first met when a script asks for it.
  for (const { prototype } of [Element, ElementInternals]) {
    const own = Object.getOwnPropertyDescriptor(prototype, 'shadowRoot');
    Object.defineProperty(prototype, 'shadowRoot', {
      ...own,
      get(): ShadowRoot | null {
        const root: ShadowRoot | null = own?.get?.call(this);
        if (root) observer.observe(root, everything);
        return root;
      },
    });
  }

  const { setTimeout: set, clearTimeout: clear, setInterval: repeat }: WindowOrWorkerGlobalScope = window;
  const timerFor = (delay: number): { set: number; due: number; isOwn: boolean } => {
    // Reading the stack is slow, and short timers are waited for whoever set them.
    const host = delay > 1000 ? /https?:\/\/([^/:]+)/.exec(new Error().stack ?? '')?.[1] : undefined;
    const siteOf = (name: string): string => name.split('.').slice(-2).join('.');
    return { set: Date.now(), due: Date.now() + delay, isOwn: !host || siteOf(host) === siteOf(location.hostname) };
  };
  const forget = (id: number): void => {
    watch.timers.delete(id);
    watch.intervals.delete(id);
    clear.call(window, id);
  };
  Object.assign(window, {
    setTimeout(handler: TimerHandler, delay = 0, ...rest: unknown[]): number {
      const id: number = set.call(window, handler, delay, ...rest);
      if (watch.timers.size > 500)
        for (const [key, { due }] of watch.timers) if (due < Date.now()) watch.timers.delete(key);
      watch.timers.set(id, timerFor(Number(delay)));
      return id;
    },
    setInterval(handler: TimerHandler, delay = 0, ...rest: unknown[]): number {
      const id: number = repeat.call(window, handler, delay, ...rest);
      watch.intervals.set(id, timerFor(Number(delay)));
      return id;
    },
    clearTimeout: forget,
    clearInterval: forget,
  });

  const { addEventListener: listen } = EventTarget.prototype;
  const { observe } = IntersectionObserver.prototype;
  EventTarget.prototype.addEventListener = function (this: EventTarget, ...given: Parameters<typeof listen>): void {
    watch.heedsScrolling ||= /^(?:scroll|scrollend|wheel)$/.test(given[0]);
    if (given[0] === 'click' && this instanceof Element) watch.heard.add(this);
    listen.apply(this, given);
  };
  IntersectionObserver.prototype.observe = function (this: IntersectionObserver, target: Element): void {
    watch.heedsScrolling = true;
    observe.call(this, target);
  };

  // Chromium calls a machine with only a loopback address offline, and apps then ask for nothing.
  Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true });
  for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport'])
    Reflect.deleteProperty(window, name);
}

export interface Activity {
  loading: boolean;
  lastChange: number;
  /** When the last of the short timers that were set before the given time is due. */
  lastTimer: number;
}

export function readActivity(span: { to: number; longest: number }): Activity {
  const dues = [...__dowser.timers.values()]
    .filter(({ set, due }) => set <= span.to && due - set <= span.longest)
    .map(({ due }) => due);
  return {
    loading: document.readyState === 'loading',
    lastChange: __dowser.lastChange,
    lastTimer: Math.max(0, ...dues),
  };
}

/** What a page has set in motion that may yet change it. */
export interface Outlook {
  lastChange: number;
  /** The timers that have not run, and the intervals that have not run once. */
  timers: { due: number; isOwn: boolean }[];
  hasIntervals: boolean;
  heedsScrolling: boolean;
}

export function readOutlook(): Outlook {
  const { lastChange, timers, intervals, heedsScrolling } = __dowser;
  return {
    lastChange,
    timers: [...timers.values(), ...intervals.values()].filter(({ due }) => due > Date.now()),
    hasIntervals: intervals.size > 0,
    heedsScrolling: heedsScrolling || Boolean(window.onscroll ?? document.onscroll),
  };
}
