// Text, sitemaps and recordings as their standards have them. The lists are in fixtures/sites/standards.ts.
import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { layout } from '../fixtures/pages.ts';
import { type Plant, plants } from '../fixtures/plants.ts';
import { html, redirect, reply, type Site } from '../fixtures/server.ts';
import { slice } from '../fixtures/sites/case.ts';
import { accentsLast, standards, undeclared } from '../fixtures/sites/standards.ts';
import { here, NO_BROWSER, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const namesIn = (records: object[]) =>
  records.map((record) => JSON.stringify(record).match(/[^"]+ PL-\d+/)?.[0]).sort();
const itemPage = ({ name, cost, soil }: Plant) =>
  layout(`<p class="price">€${cost}</p><dl><dt>Soil</dt><dd>${soil}</dd></dl>`).replace('In stock', name);

/** A site whose item pages only its sitemap names. */
const mapped = (sitemap: (urls: string[], live) => string, page = html): Site => ({
  count: 12,
  answer(q, live) {
    const plant = live.data.find(({ id }) => q.path === `/plant/${id}`);
    if (plant) return q.isOther ? redirect(live.origin + q.path, 301) : page(itemPage(plant));
    const urls = accentsLast(live.data).map(({ id }) => `${live.origin}/plant/${id}`);
    if (q.path === '/robots.txt') return reply('text/plain', `Sitemap: ${live.origin}/sitemap.xml`);
    if (q.path === '/sitemap.xml' && !q.isOther) return reply('text/xml', sitemap(urls, live));
    return q.path === '/' && page(layout('<p>Welcome to the nursery.</p>'));
  },
});

const each = (urls: string[], entry: (url: string) => string) => urls.map(entry).join('');
const urlset = (urls: string[]) => `<urlset>${each(urls, (url) => `<url><loc>${url}</loc></url>`)}</urlset>`;

for (const [name, site] of Object.entries({
  'an RSS feed': mapped(
    (urls) =>
      `<rss version="2.0"><channel><link>/</link>${each(urls, (url) => `<item><link>${url}</link></item>`)}</channel></rss>`,
  ),
  'an Atom feed': mapped(
    (urls) =>
      `<feed xmlns="http://www.w3.org/2005/Atom">${each(urls, (url) => `<entry><link rel="edit" href="/x"/><link href="${url}"/></entry>`)}</feed>`,
  ),
  'a sitemap that names a sister host': mapped((urls, live) =>
    urlset(urls.map((url) => url.replace(live.origin, live.otherOrigin))),
  ),
  'a sitemap of pages in windows-1252 that declare nothing': mapped(urlset, undeclared),
})) {
  test(`a crawl finds every page in ${name}, and so does its recipe`, async ({ start }) => {
    const live = await start(site);
    const first = await reported(['crawl', live.url, '--match', '/plant/*', '--save-recipe', 'r.yaml']);
    const again = await reported(['run', 'r.yaml'], NO_BROWSER);
    for (const { code, records, stderr } of [first, again])
      expect([code, namesIn(records)], stderr).toEqual([0, namesIn(live.data)]);
  });
}

test.describe('bytes that do not decode', () => {
  const inLatin = (data: Plant[]) => Buffer.from(JSON.stringify(data), 'latin1');

  test('are a doubt that names --encoding, which mends them and is kept in the recipe', async ({ start }) => {
    const live = await start({
      path: '/all',
      answer: (q, { data }) => q.path === '/all' && reply('application/json', inLatin(data)),
    });
    const { code, report } = await reported(['scrape', live.url]);
    expect([code, report.reason]).toEqual([3, expect.stringContaining('--encoding')]);
    const mended = await reported(['scrape', live.url, '--encoding', 'latin1', '--save-recipe', 'r.yaml']);
    expect(mended).toMatchObject({ code: 0, records: live.data });
    expect(await reported(['run', 'r.yaml'])).toMatchObject({ code: 0, records: live.data });
  });

  test('are refused in a saved file', async () => {
    writeFileSync(here('saved.json'), inLatin(plants(9)));
    expect(await runCommand(['extract', 'saved.json'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--encoding'),
    });
    const { code, stdout } = await runCommand(['extract', 'saved.json', '--encoding', 'windows-1252']);
    expect([code, recordsIn(stdout)]).toEqual([0, plants(9)]);
  });

  test('are not confused with a replacement character that the site itself sends', async () => {
    const records = plants(9).map((plant) => ({ ...plant, soil: 'cl\uFFFDy' }));
    writeFileSync(here('saved.json'), JSON.stringify(records));
    const { code, stdout } = await runCommand(['extract', 'saved.json']);
    expect([code, recordsIn(stdout)]).toEqual([0, records]);
  });
});

test('a recipe keeps the charset that the browser used', async ({ start }) => {
  await reported(['scrape', (await start(Object.values(standards)[0])).url, '--save-recipe', 'r.yaml']);
  expect(read('r.yaml')).toMatch(/^charset: windows-1252$/m);
});

test('an unknown encoding is refused before any request', async ({ start }) => {
  const live = await start({});
  expect([(await runCommand(['scrape', live.url, '--encoding', 'klingon'])).code, live.log]).toEqual([2, []]);
});

test.describe('a recording', () => {
  const data = plants(30);
  const bodyOf = (page: number) => JSON.stringify({ plants: slice(data, page * 10 - 10, 10) });

  function extracted(second: object) {
    const entries = [1, 2, 3].map((page) => ({
      startedDateTime: `2026-01-01T00:00:0${page}Z`,
      _resourceType: 'fetch',
      request: { method: 'GET', url: `http://shop.invalid/api/plants?page=${page}`, headers: [] },
      response: {
        status: 200,
        headers: [],
        content: { mimeType: 'application/json', text: bodyOf(page) },
        ...(page === 2 && second),
      },
    }));
    writeFileSync(here('saved.har'), JSON.stringify({ log: { version: '1.2', entries } }));
    return runCommand(['extract', 'saved.har']);
  }

  test('takes no drawing and no source map for its data', async () => {
    const map = { version: 3, names: data.map(({ name }) => name), mappings: 'AAAA' };
    const entries = [
      ['icons', 'image/svg+xml', `<svg>${data.map((_, n) => `<path id="p${n}" d="M${n} 0h2"/>`).join('')}</svg>`],
      ['app', 'application/json', JSON.stringify(map)],
      [
        'all',
        'application/json',
        JSON.stringify({ version: 3, sections: data.map((_, line) => ({ offset: { line }, map })) }),
      ],
      ['plants', 'application/json', JSON.stringify([{ id: 1 }, { id: 2 }])],
    ].map(([name, mimeType, text]) => ({
      request: { method: 'GET', url: `http://shop.invalid/${name}`, headers: [] },
      response: { status: 200, headers: [], content: { mimeType, text } },
    }));
    writeFileSync(here('saved.har'), JSON.stringify({ log: { version: '1.2', entries } }));
    expect(recordsIn((await runCommand(['extract', 'saved.har'])).stdout)).toEqual([{ id: 1 }, { id: 2 }]);
  });

  test('gives the page of a 304 that has its body', async () => {
    const { code, stdout } = await extracted({ status: 304 });
    expect([code, recordsIn(stdout)]).toEqual([0, data]);
  });

  for (const [name, second] of Object.entries({
    'a 304 with no body': { status: 304, content: { mimeType: 'application/json' } },
    'a body that was cut': {
      content: { mimeType: 'application/json', text: bodyOf(2).slice(0, 300), size: 2_000_000 },
    },
    "a server's error": { status: 503, content: { mimeType: 'text/plain', text: 'Busy' } },
  })) {
    test(`is partial with ${name} among its pages`, async () => {
      const { code, stdout, stderr } = await extracted(second);
      expect([code, recordsIn(stdout).length, stderr]).toEqual([3, 20, expect.stringContaining('1 page of the list')]);
    });
  }
});
