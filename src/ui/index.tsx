// The front end. With data in its page it is an export; with none it is the app, and asks its server.

import { render } from 'preact';
import type { MapPage } from '../discover/discover.ts';
import { parseJson } from '../model/json.ts';
import type { PreviewPage } from '../session/preview/preview.ts';
import { ApiMapView } from './api-map.tsx';
import { App } from './app.tsx';
import { Announcer, ThemeButton, type View } from './elements.tsx';
import { PreviewExport } from './preview-export.tsx';

type Exported = { title: string } & ({ kind: 'Preview'; content: PreviewPage } | { kind: 'API map'; content: MapPage });

function Export({ kind, title, content }: Exported): View {
  return (
    <div class="export">
      <header>
        <div>
          <p class="brand">Dowser · {kind}</p>
          <h1>{title}</h1>
          <code>{kind === 'Preview' ? content.url : content.map.url}</code>
        </div>
        <ThemeButton />
      </header>
      <main>{kind === 'Preview' ? <PreviewExport {...content} /> : <ApiMapView {...content} />}</main>
    </div>
  );
}

const data = document.getElementById('data')?.textContent;
render(
  <>
    {data ? <Export {...(parseJson(data) as unknown as Exported)} /> : <App />}
    <Announcer />
  </>,
  document.body.appendChild(document.createElement('div')),
);
