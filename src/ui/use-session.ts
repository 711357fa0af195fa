// The app's link to its session. The server has the only state, so a reload or a second window shows the same.

import { useEffect, useState } from 'preact/hooks';
import type { SessionState } from '../session/session-state.ts';
import type { Action } from '../session/user-actions.ts';
import { say } from './elements.tsx';

const GONE = 'Dowser has ended; start it again with "dowser open".';

/** Asks the session for something, and tells the person how that went. Gives false if it was refused. */
export async function act(action: Action): Promise<boolean> {
  const { said, fault }: { said?: string; fault?: string } = await fetch('act', {
    method: 'POST',
    body: JSON.stringify(action),
  })
    .then((answer) => answer.json())
    .catch(() => ({ fault: GONE }));
  if (fault || action.type !== 'scroll') say(fault ?? said ?? '', fault !== undefined);
  return fault === undefined;
}

export function useSession(): { state: SessionState | undefined; fault: string | undefined } {
  const [state, setState] = useState<SessionState>();
  const [fault, setFault] = useState<string>();
  useEffect(() => {
    const events = new EventSource('state');
    events.onerror = () => setFault(GONE);
    events.onmessage = ({ data }) => {
      setFault(undefined);
      setState(JSON.parse(data));
    };
    // Each draft is an entry of the browser's history.
    addEventListener('popstate', ({ state: draft }) => typeof draft === 'number' && act({ type: 'revisit', draft }));
  }, []);
  const shown = state?.draft;
  useEffect(() => {
    if (shown !== undefined && history.state !== shown)
      history[history.state === null ? 'replaceState' : 'pushState'](shown, '');
  }, [shown]);
  return { state, fault };
}
