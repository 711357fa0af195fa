// At the default delay, a run's time is its number of requests.
import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { layout, listPage } from '../fixtures/pages.ts';
import { html, json, redirect, type Site } from '../fixtures/server.ts';
import { archivedBlog, pathOf } from '../fixtures/sites/archives.ts';
import { slice } from '../fixtures/sites/case.ts';
import { here, reported } from './support/command.ts';
import { tagsOf, test } from './support/scraping.ts';

const tagsIn = (records) => tagsOf(records.map((record) => ({ name: JSON.stringify(record) })));

interface Paging {
  /** The sizes that it offers, and what its "Next" makes of the one in force. */
  sizes?: number[];
  forgetsSize?: boolean;
}

function pageOf(data, q, { sizes = [], forgetsSize }: Paging = {}, path = '/') {
  const [at, size] = [q.number('page', 1), q.number('show', 10)];
  const own = new URLSearchParams({ ...Object.fromEntries(q.query), page: at + 1 });
  if (forgetsSize) own.delete('show');
  const next = at * size < data.length ? `<a rel="next" href="${path}?${own}">Next</a>` : '';
  const offers = sizes.map((one) => (one === size ? `<b>${one}</b>` : `<a href="${path}?show=${one}">${one}</a>`));
  return html(listPage(slice(data, (at - 1) * size, size), `${next}<p>${offers.join(' | ')}</p>`));
}

const inHtml = (count: number, paging?: Paging): Site => ({
  count,
  answer: (q, { data }) => q.path === '/' && pageOf(data, q, paging),
});

const posts: Site = {
  count: 1000,
  path: '/api/posts',
  answer(q, { data, origin }) {
    const [at, size] = [q.number('page', 1), q.number('per_page', 10)];
    if (q.path !== '/api/posts') return;
    if (size > 100 || (at - 1) * size >= data.length) return json({ code: 'invalid' }, 400);
    const next = new URLSearchParams({ ...Object.fromEntries(q.query), page: `${at + 1}` });
    const link = at * size < data.length && { link: `<${origin}/api/posts?${next}>; rel="next"` };
    return json(slice(data, (at - 1) * size, size), 200, { 'x-wp-total': `${data.length}`, ...link });
  },
};

const app = (count: number, limit: number, step: number, largest: number): Site => ({
  count,
  app: {
    load: `at ??= 0; const { rows, total } = await ask('/api/rows?limit=${limit}&skip=' + at); return { rows: rows.slice(0, ${step}), next: at + ${step} < total ? at + ${step} : null };`,
  },
  answer: (q, { data }) =>
    q.path === '/api/rows' &&
    json({ total: count, rows: slice(data, q.number('skip'), Math.min(q.number('limit'), largest)) }),
});

for (const [name, site, most] of [
  ['one page of HTML', inHtml(9), 2],
  ['twelve pages of HTML', inHtml(118), 13],
  ['HTML that offers 100 on a page', inHtml(950, { sizes: [10, 50, 100] }), 14],
  ['HTML whose "Next" forgets the size', inHtml(150, { sizes: [10, 50], forgetsSize: true }), 18],
  ['an API whose address names no page size', posts, 15],
  ['an app whose pages can grow to 200', app(2000, 20, 20, 200), 16],
  ['an app that asks for 21 rows to show 20', app(2700, 21, 20, 1000), 8],
] as const)
  test(`${name} takes at most ${most} requests`, async ({ start }) => {
    const live = await start(site);
    const first = await reported(['scrape', live.url, '--save-recipe', 'r.yaml']);
    // The fixtures' apps make a few calls beside their list.
    const asked = live.log.flatMap(({ url }) => (url.startsWith('/side/') ? [] : url));
    expect([first.code, tagsIn(first.records)], first.stderr).toEqual([0, tagsOf(live.data)]);
    expect(asked.length, asked.join('\n')).toBeLessThanOrEqual(most);
    expect((await reported(['run', 'r.yaml'])).records).toEqual(first.records);
  });

test('a page that is blank for all but browsers is asked for again', async ({ start }) => {
  const live = await start({
    count: 9,
    answer: (q, { data }) =>
      q.path === '/' && (q.headers.accept.includes('html') ? pageOf(data, q) : html('<body></body>')),
  });
  expect(tagsIn((await reported(['scrape', live.url])).records)).toEqual(tagsOf(live.data));
});

test.describe('steps that start a session', () => {
  const form = layout(
    '<form method="post" action="/enter"><label>Soil <input name="soil"></label><button>Show</button></form>',
  );
  const searching: Site = {
    count: 200,
    answer(q, { data, state }) {
      if (q.path === '/') return html(form);
      if (q.path === '/enter') {
        state.soils = [...(state.soils ?? []), new URLSearchParams(q.body).get('soil')];
        return { status: 303, headers: { location: '/found', 'set-cookie': `visit=${state.soils.length - 1}` } };
      }
      const soil = state.soils?.[/visit=(\d+)/.exec(q.headers.cookie ?? '')?.[1]];
      return (
        q.path === '/found' &&
        (soil
          ? pageOf(
              data.filter((plant) => plant.soil === soil),
              q,
              {},
              '/found',
            )
          : redirect('/'))
      );
    },
  };
  const on = ({ data }, ...soils: string[]) =>
    soils.flatMap((soil) => tagsOf(data.filter((plant) => plant.soil === soil)));

  test('use the browser for that alone', async ({ start }) => {
    const live = await start(searching);
    const first = await reported([
      'scrape',
      live.url,
      '--fill',
      'Soil=peat',
      '--click',
      'Show',
      '--save-recipe',
      'r.yaml',
    ]);
    live.log.length = 0;
    const again = await reported(['run', 'r.yaml']);
    expect([tagsIn(first.records), tagsIn(again.records)], first.stderr).toEqual([on(live, 'peat'), on(live, 'peat')]);
    expect(live.log.filter(({ headers }) => headers['sec-fetch-dest'] === 'document').map(({ url }) => url)).toEqual([
      '/',
      '/enter',
      '/found',
    ]);
  });

  test('give each input of a sweep its own', async ({ start }) => {
    const live = await start(searching);
    writeFileSync(here('soils.txt'), 'peat\nclay\nsand\n');
    const steps = ['--fill', 'Soil=peat', '--click', 'Show'];
    const sweep = await reported(['scrape', live.url, ...steps, '--each', 'Soil=soils.txt']);
    await reported(['scrape', live.url, ...steps, '--save-recipe', 'r.yaml']);
    const later = await reported(['run', 'r.yaml', '--each', 'Soil=soils.txt']);
    for (const { code, records, stderr } of [sweep, later])
      expect([code, tagsIn(records)], stderr).toEqual([0, on(live, 'peat', 'clay', 'sand')]);
  });
});

test.describe('a crawl of a blog', () => {
  for (const [name, style, most] of [
    ['reads the archives that have more than the sitemap', { isHidden: ({ id }) => id % 7 === 0 }, 300],
    [
      'reads a section that the listing leaves out',
      { hasSitemap: false, isHidden: ({ soil }) => soil === 'loam' },
      300,
    ],
  ] as const)
    test(name, async ({ start }) => {
      const live = await start(archivedBlog(style));
      const { code, records, stderr } = await reported(['crawl', live.url, '--match', '/post/*']);
      expect([code, records.map(({ _url }) => new URL(_url).pathname).sort()], stderr).toEqual([
        0,
        live.data.map(pathOf).sort(),
      ]);
      expect(
        live.log.length,
        live.log.flatMap(({ url }) => (url.startsWith('/post') ? [] : url)).join(' '),
      ).toBeLessThanOrEqual(most);
    });
});

test('a crawl learns a template for each kind of page that one form of address has', async ({ start }) => {
  const prose = ({ name, soil }, count) =>
    `<p>${name} does well on ${soil}, and asks for little else all year round.</p>`.repeat(count);
  const live = await start({
    count: 24,
    answer({ path }, { data }) {
      if (path === '/')
        return html(`<ul>${data.map(({ id, name }) => `<li><a href="/p/${id}">${name}</a>`).join('')}</ul>`);
      const at = data.findIndex(({ id }) => path === `/p/${id}`);
      // The first are notes with no date, and the others are posts, of which every second is short.
      const main =
        at < 4
          ? prose(data[at] ?? {}, 1)
          : `${prose(data[at], at % 2 ? 1 : 12)}<time datetime="2026-01-${at + 6}">then</time>`;
      const remarks = `<ol>${data.map((one, n) => `<li><a href="#c${n}">Reader ${one.id}</a> <time>2026-02-${n + 1}</time>${prose(one, 1)}`).join('')}</ol>`;
      const script = '<script>test([1, 2, 3], [4, 5]); test([6, 7, 8, 9])</script>';
      return (
        at >= 0 &&
        html(
          `<title>Notes</title><main><article><h1>${data[at].name}</h1>${main}</article>${at === 9 ? remarks : ''}</main>${script}`,
        )
      );
    },
  });
  const { code, records, report } = await reported(['crawl', live.url, '--match', '/p/*']);
  expect([code, records.length, records.filter((record) => 'author' in record).length]).toEqual([0, 24, 20]);
  expect(report.pagesRendered).toBeLessThanOrEqual(5);
  const saved = await reported(['extract', `${live.url}p/${live.data[5].id}`]);
  expect(saved.records).toMatchObject([{ title: live.data[5].name, date: '2026-01-11' }]);
});

for (const hasSitemap of [true, false])
  test(`a crawl ${hasSitemap ? 'with' : 'without'} a sitemap names the --exclude that spares its archives`, async ({
    start,
  }) => {
    const live = await start(archivedBlog({ hasSitemap, isHidden: ({ soil }) => soil === 'loam' }));
    const command = ['crawl', live.url, '--match', '/post/*'];
    const whole = await reported(command);
    const flags = whole.report.advice
      .match(/--exclude \S+(?=\s)/g)
      .flatMap((flag) => flag.replaceAll("'", '').split(' '));
    const spared = await reported([...command, ...flags]);
    expect([whole.records.length, spared.records, spared.report.advice]).toEqual([120, whole.records, null]);
    expect(whole.report.requests - spared.report.requests).toBe(Number.parseInt(whole.report.advice, 10));
    expect(flags).toContain('/tag/**');
  });
