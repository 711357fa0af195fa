import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const PAGE_SIZE = 8;
const KINDS = ['Spring', 'Well', 'Fountain', 'Cistern', 'Pump', 'Brook'];
const PLACES = ['Alder', 'Birch', 'Cedar', 'Hazel', 'Linden', 'Rowan', 'Willow'];

const SOURCES = PLACES.flatMap((place) => KINDS.map((kind) => `${place} ${kind}`)).map((name, index) => ({
  id: 101 + index,
  name,
  depthMetres: 3 + ((index * 37) % 400) / 10,
  water: { drinkable: index % 3 !== 0, ph: (62 + ((index * 7) % 19)) / 10 },
}));

const PAGE = `<!doctype html><meta charset="utf-8"><title>Water sources</title>
<main><h1>Water sources</h1><ul id="list"></ul><button id="more">Load more</button></main>
<script>
  let cursor = '';
  async function load() {
    const page = await (await fetch('/api/sources' + (cursor && '?cursor=' + cursor))).json();
    for (const source of page.sources) {
      list.insertAdjacentHTML('beforeend', '<li><h2>' + source.name + '</h2><p>' + source.depthMetres + ' m deep</p></li>');
    }
    cursor = page.next;
    more.hidden = !cursor;
  }
  more.onclick = load;
  load();
</script>`;

function answer({ pathname, searchParams }: URL): [type: string, body: string] | undefined {
  if (pathname === '/') return ['text/html', PAGE];
  if (pathname === '/robots.txt') return ['text/plain', 'User-agent: *\nDisallow: /admin\n'];
  if (pathname !== '/api/sources') return undefined;
  const from = Number(
    Buffer.from(searchParams.get('cursor') ?? '', 'hex')
      .toString()
      .slice('row '.length),
  );
  const next = from + PAGE_SIZE < SOURCES.length ? Buffer.from(`row ${from + PAGE_SIZE}`).toString('hex') : null;
  return [
    'application/json',
    JSON.stringify({ sources: SOURCES.slice(from, from + PAGE_SIZE), total: SOURCES.length, next }),
  ];
}

/** Serves a single-page app whose list comes from a cursor API, on loopback. */
export async function serveDemoSite(): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    const [type, body] = answer(new URL(request.url ?? '/', 'http://demo')) ?? [];
    response.writeHead(type ? 200 : 404, { 'content-type': type ?? 'text/plain' }).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  };
}
