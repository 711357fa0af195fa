// The app's link to its session. The server has the only state, so a reload or a second window shows the same.

import { useEffect, useState } from 'preact/hooks';
import type { SessionState } from '../session/session-state.ts';
import type { Action } from '../session/user-actions.ts';
import { say } from './elements.tsx';

/** Each state that is told has a number, and so has the answer to the action that made it. */
type Told = SessionState & { version: number };
type Answer = { said?: string; fault?: string; version?: number };

const GONE = 'Dowser has ended; start it again with "dowser open".';
const drawing = new EventTarget();
let drawn = 0;
let pending = 0;

function notePending(change: number): void {
  pending += change;
  document.body.toggleAttribute('data-pending', pending > 0);
}

/** Asks the session for something, and once its outcome is drawn tells how it went. Gives false if it was refused. */
export async function act(action: Action): Promise<boolean> {
  notePending(1);
  const asking = fetch('act', { method: 'POST', body: JSON.stringify(action) });
  const {
    said,
    fault,
    version = 0,
  }: Answer = await asking.then((answer) => answer.json()).catch(() => ({ fault: GONE }));
  while (drawn < version) await new Promise((resolve) => drawing.addEventListener('drawn', resolve, { once: true }));
  if (fault || action.type !== 'scroll') say(fault ?? said ?? '', fault !== undefined);
  notePending(-1);
  return fault === undefined;
}

export function useSession(): { state: SessionState | undefined; fault: string | undefined } {
  const [state, setState] = useState<Told>();
  const [fault, setFault] = useState<string>();
  useEffect(() => {
    const events = new EventSource('state');
    events.onerror = () => setFault(GONE);
    events.onmessage = ({ data }) => {
      setFault(undefined);
      setState(JSON.parse(data));
    };
    addEventListener('popstate', ({ state: draft }) => typeof draft === 'number' && act({ type: 'revisit', draft }));
  }, []);
  // Each draft is an entry of the browser's history.
  const shown = state?.draft;
  useEffect(() => {
    if (shown !== undefined && history.state !== shown)
      history[history.state === null ? 'replaceState' : 'pushState'](shown, '');
  }, [shown]);
  useEffect(() => {
    drawn = state?.version ?? 0;
    drawing.dispatchEvent(new Event('drawn'));
  }, [state]);
  return { state, fault };
}
