// A page is gone only on evidence that it is.
import { existsSync } from 'node:fs';
import { expect } from '@playwright/test';
import { crawl, scrape } from 'dowser';
import { tiles } from '../fixtures/pages.ts';
import { html, redirect, reply, type Site } from '../fixtures/server.ts';
import { described, plantAt, sheet, urlset } from '../fixtures/sites/catalogue.ts';
import { here, read, recordsIn, reported } from './support/command.ts';
import { drain, test } from './support/scraping.ts';

const STAND_INS = {
  '/maintenance': html('<h1>Down for maintenance</h1><p>Back soon.</p>'),
  '/aros': html('<h1>Ystafell aros</h1><p>Rydych chi yn y ciw.</p>'),
  '/drws': html('<form method="post">Cyfrinair <input type="password" name="c"></form>'),
  '/missing': html('<h1>Page not found</h1>'),
};

/** Twelve plants: on two shelves of two pages each, or with `isMapped` in three sitemaps. `state[address]` answers first. */
const shop = (isMapped = false): Site => ({
  count: 12,
  answer(q, live) {
    const { data, origin, state } = live;
    const xml = (text: string) => reply('application/xml', text);
    const [, kind, number] = /^\/(shelf\/|part)(\d)/.exec(q.path) ?? [];
    const own = state[q.url] ?? STAND_INS[q.path];
    if (own) return own;
    if (q.path === '/robots.txt') return reply('text/plain', isMapped ? `Sitemap: ${origin}/index.xml` : '');
    if (q.path === '/index.xml')
      return xml(
        `<sitemapindex>${[0, 1, 2].map((n) => `<sitemap><loc>${origin}/part${n}</loc></sitemap>`).join('')}</sitemapindex>`,
      );
    if (kind === 'part')
      return xml(urlset(data.slice(number * 4, number * 4 + 4).map(({ id }) => `${origin}/plant/${id}`)));
    if (q.path === '/')
      return html(
        isMapped
          ? '<h1>Welcome</h1>'
          : '<a href="/shelf/0">Trees</a> <a href="/shelf/1">Shrubs</a> <a href="/drws">Members</a> <a href="/old-news">News</a>',
      );
    const from = number * 6 + (q.number('page') ? 3 : 0);
    if (kind)
      return html(
        `<ul>${tiles(data.slice(from, from + 3))}</ul>${q.number('page') ? '' : `<a href="/shelf/${number}?page=2">Next</a>`}`,
      );
    const plant = plantAt(q, live, '/plant/');
    return plant && html(sheet(described(plant)));
  },
});

const crawled = async (live) => (await drain(crawl(live.url, { match: '/plant/*', delay: 0, retryFor: 0 }))).report;
const TROUBLES = {
  404: html('', 404),
  403: html('', 403),
  'a maintenance notice': STAND_INS['/maintenance'],
  'a password form': STAND_INS['/drws'],
  'a redirect to a waiting room': redirect('/aros'),
};

for (const [name, answer] of Object.entries(TROUBLES)) {
  for (const [what, address, records] of [
    ['a child sitemap', '/part2', 8],
    ['a listing page', '/shelf/1', 6],
    ["a listing's next page", '/shelf/1?page=2', 9],
  ]) {
    test(`${what} that answers with ${name} is a failure`, async ({ start }) => {
      const live = await start(shop(address === '/part2'));
      expect(await crawled(live)).toMatchObject({ status: 'complete', records: 12 });
      live.state[address] = answer;
      expect(await crawled(live)).toMatchObject({
        status: 'partial',
        records,
        failures: [{ source: live.origin + address }],
      });
    });
  }
}

test('a listing that shows a waiting room is a failure, and one that says that it is empty is none', async ({
  start,
}) => {
  const live = await start(shop());
  live.state['/shelf/1'] = STAND_INS['/aros'];
  expect(await crawled(live)).toMatchObject({ status: 'partial', records: 6 });
  live.state['/shelf/0?page=2'] = html('<a href="/">Hafan</a><h1>Ystafell aros</h1>');
  expect((await crawled(live)).failures).toHaveLength(2);
  live.state['/shelf/0?page=2'] = undefined;
  live.state['/shelf/1'] = html('<h1>Shrubs</h1><p>No items found.</p>');
  expect(await crawled(live)).toMatchObject({ status: 'complete', records: 6 });
});

test('a redirect shows that a page is gone only by where it leads, in a crawl and among details', async ({ start }) => {
  const live = await start(shop());
  const address = `/plant/${live.data[2].id}`;
  for (const [target, status, verdict] of [
    ['/maintenance', 302, 'failures'],
    ['/maintenance', 301, 'failures'],
    [`/aros?back=${address}`, 302, 'failures'],
    [`${live.otherOrigin}/aros`, 302, 'failures'],
    ['/drws', 302, 'failures'],
    ['/missing', 302, 'gone'],
    ['/nowhere', 302, 'gone'],
    ['/shelf/1', 302, 'gone'],
    ['/', 302, 'gone'],
  ]) {
    live.state[address] = redirect(target, status);
    const details = await drain(scrape(`${live.origin}/shelf/0`, { details: '{url}', delay: 0, retryFor: 0 }));
    for (const report of [await crawled(live), details.report])
      expect(
        [report.status, report[verdict].some(({ source }) => source.endsWith(address))],
        `${target}: ${report.reason}`,
      ).toEqual([verdict === 'gone' ? 'complete' : 'partial', true]);
  }
  live.state['/'] = STAND_INS['/drws'];
  const { report } = await drain(crawl(`${live.origin}/shelf/0`, { match: '/plant/*', delay: 0 }));
  expect([report.status, report.gone]).toEqual(['partial', []]);
});

for (const state of [[], ['--state', 'state']]) {
  test(`a page that nothing links to any more is asked itself, by the ${state.length ? 'state' : 'file'}`, async ({
    start,
  }) => {
    const live = await start(shop(true));
    const night = () =>
      reported(['crawl', live.url, '--match', '/plant/*', '-o', 'out.jsonl', '--changes', 'c.jsonl', ...state]);
    await night();
    live.state['/index.xml'] = html('', 404);
    const removed = live.data.pop();
    const { code, stderr } = await night();
    expect([code, recordsIn(read('out.jsonl')).length], stderr).toEqual([0, 11]);
    expect(recordsIn(read('c.jsonl'))).toMatchObject([
      { change: 'removed', key: `${live.origin}/plant/${removed.id}` },
    ]);
  });
}

test('a crawl that --depth cut short says so, removes nothing, and still works nightly', async ({ start }) => {
  const live = await start(shop());
  const top = (count: number) => html(`<ul>${tiles(live.data.slice(0, count))}</ul><a href="/shelf/1">Shrubs</a>`);
  const night = (depth: number, file = 'out.jsonl') =>
    reported([
      'crawl',
      live.url,
      '--match',
      '/plant/*',
      '--depth',
      `${depth}`,
      '-o',
      file,
      '--changes',
      'c.jsonl',
      '--state',
      'state',
    ]);
  live.state['/'] = top(6);
  expect((await night(2, 'all.jsonl')).report).toMatchObject({ limited: false, records: 12 });
  expect(await night(1, 'all.jsonl')).toMatchObject({
    code: 0,
    report: { limited: true, records: 6, reason: expect.stringContaining('depth 1') },
  });
  expect([recordsIn(read('all.jsonl')).length, existsSync(here('all.partial.jsonl'))]).toEqual([12, true]);

  await night(1);
  live.data[0].cost = 1;
  live.state['/'] = top(5);
  expect((await night(1)).report).toMatchObject({ records: 5, changes: { added: 0, changed: 1, removed: 0 } });
  expect(recordsIn(read('out.jsonl'))).toHaveLength(5);
  live.state['/'] = html(`<ul>${tiles(live.data.slice(7))}</ul><a href="/shelf/1">Shrubs</a>`);
  expect((await night(1)).report).toMatchObject({ records: 5, changes: { added: 5, removed: 0 } });
  expect((await night(1)).report).toMatchObject({ status: 'complete', changes: { added: 0, removed: 0 } });
});
