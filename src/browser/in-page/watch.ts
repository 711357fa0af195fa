// The functions in this folder are sent to the page as source text, so each may use nothing from outside itself.

/** What Dowser keeps in each frame. Times are from `Date.now()`. */
export interface Watch {
  lastChange: number;
  timers: Map<number, { set: number; due: number }>;
  shadowRoots: WeakMap<Element, ShadowRoot>;
  /** The elements of the last snapshot, by handle. */
  elements: Element[];
}

declare global {
  var __dowser: Watch;
}

/** Runs before the page's own scripts: notes what the page is busy with, and shuts ways round the gate. */
export function startWatching(): void {
  const watch: Watch = { lastChange: 0, timers: new Map(), shadowRoots: new WeakMap(), elements: [] };
  Object.defineProperty(globalThis, '__dowser', { value: watch });

  const observer = new MutationObserver((changes) => {
    watch.lastChange = Date.now();
    for (const { target } of changes) {
      const root = target instanceof HTMLScriptElement ? target.parentNode : (target as Partial<ParentNode>);
      for (const rules of root?.querySelectorAll?.('script[type=speculationrules i]') ?? []) rules.remove();
    }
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

  const { setTimeout: set, clearTimeout: clear }: WindowOrWorkerGlobalScope = window;
  Object.assign(window, {
    setTimeout(handler: TimerHandler, delay = 0, ...rest: unknown[]): number {
      const id: number = set.call(window, handler, delay, ...rest);
      const now = Date.now();
      if (watch.timers.size > 500) for (const [key, { due }] of watch.timers) if (due < now) watch.timers.delete(key);
      watch.timers.set(id, { set: now, due: now + Number(delay) });
      return id;
    },
    clearTimeout(id: number): void {
      watch.timers.delete(id);
      clear.call(window, id);
    },
  });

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
