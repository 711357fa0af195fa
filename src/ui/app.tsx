import { useEffect, useState } from 'preact/hooks';
import type { MapPage } from '../discover/discover.ts';
import { parseJson } from '../model/json.ts';
import type { SessionState } from '../session/session-state.ts';
import { ApiMapView } from './api-map.tsx';
import { Tabs, ThemeButton, type View } from './elements.tsx';
import { PagePane, type Tool } from './page-pane.tsx';
import { TablePane } from './table-pane.tsx';
import { act, useSession } from './use-session.ts';

function AddressBar({ source }: { source: string }): View {
  const open = (event: SubmitEvent): void => {
    event.preventDefault();
    void act({ type: 'open', source: `${new FormData(event.currentTarget as HTMLFormElement).get('source')}` });
  };
  return (
    <form class="address-bar" onSubmit={open}>
      <input
        key={source}
        ref={(input) => void (source === '' && document.activeElement === document.body && input?.focus())}
        type="text"
        name="source"
        aria-label="Address or recipe"
        placeholder="Paste the address of a page, or name a recipe"
        spellcheck={false}
        defaultValue={source}
        required
      />
      <button type="submit">Open</button>
    </form>
  );
}

function MapOfVisit(): View {
  const [found, setFound] = useState<MapPage | { fault: string }>();
  useEffect(() => {
    void fetch('map')
      .then((answer) => answer.text())
      .then((text) => setFound(parseJson(text) as unknown as MapPage));
  }, []);
  if (!found) return <p class="reading">Mapping the page's calls…</p>;
  return 'fault' in found ? <p class="doubt">{found.fault}</p> : <ApiMapView {...found} />;
}

function Workbench({ state }: { state: SessionState }): View {
  const [tool, setTool] = useState<Tool>({ name: 'value' });
  const choose = (next: Tool): void => {
    // A person who is done with the page wants to see what it gives.
    if (tool.name === 'use' && next.name !== 'use' && !state.table && !state.reading && !state.fault)
      void act({ type: 'read' });
    setTool(next);
  };
  // Two rows have made a list, or another page is shown, and columns come next.
  useEffect(() => setTool((now) => (now.name === 'use' ? now : { name: 'value' })), [state.draft]);
  useEffect(() => setTool({ name: 'value' }), [state.source, state.isOnRecord]);
  return (
    <main class="workbench">
      <PagePane state={state} tool={tool} onTool={choose} />
      <TablePane state={state} onTool={choose} />
    </main>
  );
}

export function App(): View {
  const { state, fault } = useSession();
  const [view, setView] = useState(0);
  useEffect(() => {
    addEventListener('keydown', (event) => {
      const isUndo = (event.ctrlKey || event.metaKey) && event.key === 'z';
      if (isUndo && !(event.target instanceof HTMLInputElement)) void act({ type: 'undo' });
    });
  }, []);
  if (!state) return fault && <p class="doubt bad">{fault}</p>;
  const { source, canUndo, isBusy, draft } = state;
  return (
    <div class="app">
      <header class={isBusy ? 'busy' : ''}>
        <h1 class="brand">Dowser</h1>
        <AddressBar source={source} />
        <button type="button" disabled={!canUndo} onClick={() => act({ type: 'undo' })}>
          Undo
        </button>
        {source && <Tabs label="View" class="tabs" tabs={['Table', 'API map']} chosen={view} onChoose={setView} />}
        <ThemeButton />
      </header>
      {fault && (
        <p class="doubt bad" role="alert">
          {fault}
        </p>
      )}
      {source === '' ? (
        <main class="welcome">
          <h2>Paste the address of a page that shows a list.</h2>
          <p>Dowser reads it into a table. If that is not what you meant, point at what you want on the page.</p>
          <p class="hint">
            Files and recipes are saved in <code>{state.folder}</code>.
          </p>
        </main>
      ) : view === 0 ? (
        <Workbench state={state} />
      ) : (
        <main class="export">
          <MapOfVisit key={draft} />
        </main>
      )}
    </div>
  );
}
