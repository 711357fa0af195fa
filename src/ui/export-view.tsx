import type { MapPage } from '../discover/discover.ts';
import { parseJson } from '../model/json.ts';
import type { PreviewPage } from '../session/preview/preview.ts';
import { ApiMapView } from './api-map.tsx';
import { ThemeButton, type View } from './elements.tsx';
import { PreviewExport } from './preview-export.tsx';

type Exported = { title: string } & ({ kind: 'Preview'; content: PreviewPage } | { kind: 'API map'; content: MapPage });

/** `data` is the JSON that the page holds. */
export function ExportView({ data }: { data: string }): View {
  const { kind, title, content } = parseJson(data) as unknown as Exported;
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
