// The front end. With data in its page it is an export; with none it is the app, and asks its server.

import { render } from 'preact';
import { App } from './app.tsx';
import { Announcer } from './elements.tsx';
import { ExportView } from './export-view.tsx';

const data = document.getElementById('data')?.textContent;
const root = document.getElementById('root') as HTMLElement;
root.replaceChildren();
render(
  <>
    {data ? <ExportView data={data} /> : <App />}
    <Announcer />
  </>,
  root,
);
