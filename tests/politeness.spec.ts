import { expect } from '@playwright/test';
import { scrape } from 'dowser';
import { appPage, listPage } from '../fixtures/pages.ts';
import { html, json, redirect, reply } from '../fixtures/server.ts';
import { plain, plainApi, plainLoad } from '../fixtures/sites/case.ts';
import { acceptSocket } from '../fixtures/socket.ts';
import { drain, test } from './support/scraping.ts';

const data = { path: '/api/plants', answer: plainApi };
const urls = (live) => live.log.map(({ url }) => url);
// Only lower bounds are asserted on times, so a slow machine cannot fail these.
const gaps = (live, path = '/api/plants') =>
  live.log.filter((q) => q.path === path).flatMap((q, n, all) => (n ? [q.at - all[n - 1].at] : []));

test('no way of making a request gets round robots.txt', async ({ start }) => {
  const socketTo = (path: string) => `new WebSocket('ws://' + location.host + '${path}')`;
  const rules = (path: string) => JSON.stringify({ prefetch: [{ source: 'list', urls: [path] }] });
  const before = `<iframe src="/no/frame"></iframe><iframe src="/hop/frame"></iframe><script src="/no/script"></script>
    <link rel="stylesheet" href="/no/style"><link rel="prefetch" href="/no/prefetch"><link rel="preload" as="fetch" href="/no/preload">
    <script type="speculationrules">${rules('/no/speculation')}</script><div id="host"></div>
    <p><template shadowrootmode="closed"><script type="SpeculationRules">${rules('/no/declared')}</script></template></p>
    <p id="declared"><template shadowrootmode="open"></template></p><link rel="prerender" href="/no/prerender">
    <script>
      fetch('/no/fetch'); fetch('/hop/hop/fetch'); fetch('/%6Eo/escaped'); navigator.sendBeacon('/no/beacon'); new EventSource('/no/events');
      window.open('/no/popup'); new Worker('/worker.js'); new SharedWorker('/worker.js'); navigator.serviceWorker.register('/worker.js');
      new Worker(URL.createObjectURL(new Blob([\`new WebSocket('ws://\${location.host}/no/blob')\`])));
      ${socketTo('/no/socket')}; ${socketTo('/yes/socket')};
      declared.shadowRoot.append(Object.assign(document.createElement('script'), { type: 'speculation' + 'rules', text: '${rules('/no/added')}' }));
      host.attachShadow({ mode: 'open' }).append(Object.assign(document.createElement('script'), { type: 'speculation' + 'rules', text: '${rules('/no/shadow')}' }));
    </script>`;
  const live = await start({
    robots: 'User-agent: *\nDisallow: /no/',
    socket: (q, socket) => acceptSocket(q, socket),
    answer(q, site) {
      if (q.path === '/')
        return html(
          appPage({ before, load: `await new Promise((done) => setTimeout(done, at ? 0 : 800)); ${plainLoad}` }),
          200,
          { 'speculation-rules': '"/rules.json"' },
        );
      if (q.path === '/rules.json') return reply('application/speculationrules+json', rules('/no/header'));
      if (q.path === '/worker.js')
        return reply('text/javascript', `fetch('/no/worker'); fetch('/yes/worker'); ${socketTo('/no/worker-socket')}`);
      return q.path.startsWith('/hop/')
        ? redirect(q.path.startsWith('/hop/hop/') ? q.path.slice(4) : `/no${q.path.slice(4)}`)
        : plainApi(q, site);
    },
  });
  expect((await drain(scrape(live.url, { delay: 0 }))).report.status).toBe('complete');
  expect(urls(live).filter((url) => /^\/(?:no|%6Eo)\//.test(url))).toEqual([]);
  expect(urls(live)).toEqual(expect.arrayContaining(['/hop/fetch', '/yes/worker', '/yes/socket']));
});

test('images, media and fonts are not fetched', async ({ start }) => {
  const before =
    '<img src="/a.png"><video src="/a.mp4" autoplay></video><style>@font-face { font-family: f; src: url(/a.woff) } * { font-family: f }</style>';
  const live = await start({ ...plain, app: { load: plainLoad, before } });
  await scrape(live.url, { delay: 0 }).toArray();
  expect(urls(live).filter((url) => url.startsWith('/a.'))).toEqual([]);
});

test("each origin's robots.txt comes first, once", async ({ start }) => {
  const live = await start({ ...plain, app: { load: plainLoad.replace("'/api", "OTHER + '/api") } });
  await scrape(live.url, { delay: 0 }).toArray();
  for (const isOther of [false, true]) {
    const asked = live.log.filter((q) => q.isOther === isOther).map(({ url }) => url);
    expect([asked[0], asked.lastIndexOf('/robots.txt')]).toEqual(['/robots.txt', 0]);
  }
});

for (const [status, outcome] of [
  [404, 'complete'],
  [403, 'complete'],
  [429, 'refused'],
  [503, 'refused'],
] as const) {
  test(`a robots.txt that answers ${status} makes the run ${outcome}`, async ({ start }) => {
    const live = await start({
      ...data,
      answer: (q, site) => (q.path === '/robots.txt' ? json({}, status) : plainApi(q, site)),
    });
    expect((await drain(scrape(live.url, { delay: 0 }))).report.status).toBe(outcome);
    expect(urls(live).some((url) => url !== '/robots.txt')).toBe(outcome === 'complete');
  });
}

test('a robots.txt that redirects is followed, and one that drops the connection stops everything', async ({
  start,
}) => {
  const moved = await start({
    ...data,
    answer: (q) =>
      ({ '/robots.txt': redirect('/r'), '/r': reply('text/plain', 'User-agent: *\nDisallow: /api') })[q.path],
  });
  const broken = await start({ ...data, answer: (_q, _site, raw) => Boolean(raw.destroy()) });
  expect((await drain(scrape(moved.url))).report.status).toBe('refused');
  expect((await drain(scrape(broken.url))).report.status).toBe('failed');
  expect([urls(moved), new Set(urls(broken))]).toEqual([['/robots.txt', '/r'], new Set(['/robots.txt'])]);
});

test('later pages that robots.txt forbids make the run partial', async ({ start }) => {
  const live = await start({
    robots: 'User-agent: *\nDisallow: /*?',
    answer: (q, site) => q.path === '/' && html(listPage(site.data.slice(0, 10), '<a href="/?p=2">Next</a>')),
  });
  const { report } = await drain(scrape(live.url, { delay: 0 }));
  expect(report).toMatchObject({ status: 'partial', records: 10, reason: expect.stringContaining('Disallow: /*?') });
  expect(urls(live).filter((url) => url.includes('?'))).toEqual([]);
});

test('ignoring robots.txt holds for the named origin alone, and is reported', async ({ start }) => {
  const live = await start({ ...data, robots: 'User-agent: *\nDisallow: /' });
  expect((await drain(scrape(live.url, { delay: 0, ignoreRobots: [live.otherOrigin] }))).report.status).toBe('refused');
  expect((await drain(scrape(live.url, { delay: 0, ignoreRobots: [live.url] }))).report).toMatchObject({
    status: 'complete',
    ignoredRobots: [live.origin],
  });
});

test('the pace holds across presses, probes and replays, and polling does not stall it', async ({ start }) => {
  const live = await start({
    ...plain,
    count: 44,
    app: { load: plainLoad, before: '<script>setInterval(() => fetch("/side/regions?t=" + Date.now()), 100)</script>' },
  });
  await scrape(live.url, { delay: 0.4 }).toArray();
  expect(gaps(live)).toHaveLength(4);
  expect(Math.min(...gaps(live))).toBeGreaterThanOrEqual(395);
});

test('one scroll loads one page', async ({ start }) => {
  const live = await start({
    ...plain,
    count: 44,
    robots: 'User-agent: *\nCrawl-delay: 0.5',
    app: { load: plainLoad, ui: 'scroll' },
  });
  await scrape(live.url, { delay: 0 }).toArray();
  expect(Math.min(...gaps(live))).toBeGreaterThanOrEqual(495);
});

test('the default is a second between requests', async ({ start }) => {
  const live = await start({ ...data, count: 24 });
  await scrape(live.url).toArray();
  expect(Math.min(...gaps(live))).toBeGreaterThanOrEqual(995);
});

test("the API's own Crawl-delay is a floor, whatever the delay and the concurrency", async ({ start }) => {
  const live = await start({
    count: 44,
    app: { load: plainLoad.replace("'/api", "OTHER + '/api") },
    answer: (q, site) =>
      q.isOther && q.path === '/robots.txt'
        ? reply('text/plain', 'User-agent: *\nCrawl-delay: 0.5')
        : plainApi(q, site),
  });
  await scrape(live.url, { delay: 0, concurrency: 4 }).toArray();
  expect(Math.min(...gaps(live))).toBeGreaterThanOrEqual(450);
});

for (const concurrency of [1, 3]) {
  test(`${concurrency} at a time means no more`, async ({ start }) => {
    let [open, most] = [0, 0];
    const live = await start({
      ...data,
      async answer(q, site) {
        most = Math.max(most, ++open);
        await new Promise((done) => setTimeout(done, 80));
        open--;
        return plainApi(q, site);
      },
    });
    expect(await scrape(live.url, { delay: 0, concurrency }).toArray()).toEqual(live.data);
    expect(most).toBe(concurrency);
  });
}

for (const [form, value] of Object.entries({
  seconds: () => '2',
  'a date': () => new Date(Date.now() + 3000).toUTCString(),
})) {
  test(`Retry-After is obeyed, as ${form}`, async ({ start }) => {
    const live = await start({
      ...data,
      answer: (q, site) => (site.log.length === 5 ? json({}, 429, { 'retry-after': value() }) : plainApi(q, site)),
    });
    expect(await scrape(live.url, { delay: 0 }).toArray()).toHaveLength(87);
    expect(live.log[5].at - live.log[4].at).toBeGreaterThanOrEqual(1990);
  });
}

test('fast errors slow the pace, and retries end', async ({ start }) => {
  const live = await start({
    ...data,
    answer: (q, site) => (q.number('page') > 3 ? json({}, 500) : plainApi(q, site)),
  });
  expect((await drain(scrape(live.url, { delay: 0, retryFor: 5 }))).report.status).toBe('partial');
  const retries = gaps({ log: live.log.filter((q) => q.number('page') === 4) });
  expect(retries.length).toBeGreaterThan(0);
  expect(retries.length).toBeLessThan(4);
  for (const [n, gap] of retries.entries()) expect(gap).toBeGreaterThanOrEqual(490 * 2 ** n);
});

test('a slow answer slows the pace', async ({ start }) => {
  const live = await start({
    ...data,
    answer: (q, site) =>
      new Promise((done) => setTimeout(() => done(plainApi(q, site)), q.number('page') === 6 ? 1500 : 0)),
  });
  await scrape(live.url, { delay: 0 }).toArray();
  expect(Math.max(...gaps(live))).toBeGreaterThan(2000);
});

test('every request names Dowser and the contact', async ({ start }) => {
  const live = await start(plain);
  await scrape(live.url, { delay: 0, contact: 'data@example.org', userAgent: 'Survey/2' }).toArray();
  expect([...new Set(live.log.map(({ headers }) => headers['user-agent']))]).toEqual([
    expect.stringMatching(/^Survey\/2 dowser\/[\d.]+ \(\+data@example\.org\)$/),
  ]);
});

test("the page's own writes are stopped", async ({ start }) => {
  const before = `<script>for (const method of ['PUT', 'PATCH', 'DELETE']) fetch('/write', { method });
    for (const body of [{ query: 'mutation Seen { seen }' }, [{ query: '{ a }' }, { query: '# note\\nmutation { b }' }]]) fetch('/write', { method: 'POST', body: JSON.stringify(body) });
    fetch('/read', { method: 'POST', body: JSON.stringify({ query: '{ genes(kind: "mutation {") { mutation { id } } }' }) })</script>`;
  const live = await start({ ...plain, app: { load: plainLoad, before } });
  await scrape(live.url, { delay: 0 }).toArray();
  expect(urls(live).filter((url) => /write|read/.test(url))).toEqual(['/read']);
});

test('headers, cookies and tokens stay with their origin, port included', async ({ start }) => {
  const live = await start({
    app: {
      load: `const page = await ask(at ?? '/l?n=0', { headers: { 'x-token': 'page-secret' } }); fetch(OTHER + '/side'); return page;`,
    },
    answer(q, { data: all, otherOrigin }) {
      const n = q.number('n');
      if (q.path === '/l' && n === 3 && !q.isOther) return redirect(`${otherOrigin}/l?n=3`, 307);
      const next = n < 8 ? `${n === 5 ? otherOrigin : ''}/l?n=${n + 1}` : null;
      return (
        q.path === '/l' &&
        json({ rows: all.slice(n * 10, n * 10 + 10), next }, 200, q.isOther ? {} : { 'set-cookie': 's=cookie-secret' })
      );
    },
  });
  expect(await scrape(live.url, { delay: 0, headers: { 'x-mine': 'user-secret' } }).toArray()).toHaveLength(87);
  const sent = (isOther: boolean) =>
    JSON.stringify(live.log.filter((q) => q.isOther === isOther).map(({ headers }) => headers)).match(/\w+-secret/g);
  expect([new Set(sent(false)), sent(true)]).toEqual([new Set(['user-secret', 'page-secret', 'cookie-secret']), null]);
});

test.describe('a run that starts at a public address', () => {
  // Both names are this machine; the resolver only calls one of them public.
  const resolver = async (name: string) => [{ address: '127.0.0.1', isPrivate: name !== 'localhost' }];
  const asPublic = (url: string) => url.replace('127.0.0.1', 'localhost');
  const inside = (live) => live.log.filter(({ isOther }) => isOther);

  test('does not follow a redirect to a private one, unless allowed', async ({ start }) => {
    const live = await start({
      path: '/go',
      answer: (q, site) =>
        q.path === '/go' ? redirect(`${site.otherOrigin}/api/plants${q.url.slice(3)}`) : plainApi(q, site),
    });
    const { report } = await drain(scrape(asPublic(live.url), { delay: 0, resolver }));
    expect([report.status, report.reason, inside(live)]).toEqual([
      'refused',
      expect.stringContaining('--allow-private'),
      [],
    ]);
    expect((await drain(scrape(asPublic(live.url), { delay: 0, resolver, allowPrivate: true }))).report).toMatchObject({
      records: 87,
      allowPrivate: true,
    });
  });

  test('does not let the page reach one', async ({ start }) => {
    const live = await start({
      ...plain,
      app: { load: `fetch(OTHER); new WebSocket(OTHER.replace('http', 'ws')); ${plainLoad}` },
    });
    expect(await scrape(asPublic(live.url), { delay: 0, resolver }).toArray()).toHaveLength(87);
    expect(inside(live)).toEqual([]);
  });
});

test('only http and https are followed', async ({ start }) => {
  const live = await start({ answer: (q) => q.path === '/' && redirect('file:///etc/passwd') });
  expect((await drain(scrape(live.url, { delay: 0 }))).report.reason).toContain('follows only http and https');
});

test('a host that does not resolve is named', async () => {
  const { report } = await drain(
    scrape('http://nowhere.invalid/', { resolver: () => Promise.reject(new Error('no such host')) }),
  );
  expect(report).toMatchObject({
    status: 'failed',
    requests: 0,
    reason: expect.stringContaining('nowhere.invalid does not resolve'),
  });
});

test('the request after robots.txt waits its turn', async ({ start }) => {
  const live = await start({ ...data, count: 5, robots: 'User-agent: *\nCrawl-delay: 0.5' });
  await scrape(live.url, { delay: 0 }).toArray();
  expect(live.log[1].at - live.log[0].at).toBeGreaterThan(480);
});
