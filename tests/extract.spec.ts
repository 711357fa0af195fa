import { readFileSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { extract, fetchDocument, parse } from 'dowser';
import { listPage } from '../fixtures/pages.ts';
import { otherPlants, plants } from '../fixtures/plants.ts';
import { html, redirect, reply } from '../fixtures/server.ts';
import { described, sheet, thingPage } from '../fixtures/sites/catalogue.ts';
import { embedded } from '../fixtures/sites/embedded.ts';
import { dowser, here, launch, MAIN, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const recordsIn = (stdout: string) =>
  stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const site = {
  robots: 'User-agent: *\nDisallow: /private',
  answer: ({ path }) =>
    ({
      '/one': html('<h1>One</h1><a href="next">on</a>', 200, {
        'x-note': 'hello',
        'set-cookie': 'sid=verysecret; Path=/',
      }),
      '/two': reply('text/html; charset=utf-8', Buffer.from('<h1>Zwölf €</h1>'.replace('€', '\x80'), 'latin1')),
      '/old': redirect('/older', 301),
      '/older': redirect('/one'),
      '/list': html(listPage(plants(5), '<a href="/list?p=2">Next</a>')),
    })[path],
};

test('one failing source does not stop the rest', async ({ start }) => {
  const live = await start(site);
  writeFileSync(here('local.html'), '<h1>Local</h1>');
  writeFileSync(here('urls.txt'), ['one', 'gone', 'private', 'old'].map((path) => live.url + path).join('\n'));
  const { code, stdout } = await runCommand([
    'extract',
    'local.html',
    'none.html',
    '--urls',
    'urls.txt',
    '--css',
    'h1',
    '--delay',
    '0',
    '--report',
    'r.json',
  ]);
  expect([code, recordsIn(stdout)]).toEqual([
    3,
    [
      { _source: 'local.html', text: 'Local' },
      { _source: `${live.url}one`, text: 'One' },
      { _source: `${live.url}old`, text: 'One' },
    ],
  ]);
  expect(JSON.parse(readFileSync(here('r.json'), 'utf8')).failures).toEqual([
    { source: 'none.html', reason: expect.stringContaining('no such file') },
    { source: `${live.url}gone`, reason: expect.stringContaining('404') },
    { source: `${live.url}private`, reason: expect.stringContaining('Disallow: /private') },
  ]);
  expect(live.log.map(({ url }) => url)).toEqual(['/robots.txt', '/one', '/gone', '/old', '/older', '/one']);
});

test('standard input is a source', async () => {
  const { stdout } = await launch('bash', [
    '-c',
    `printf '<p>é</p>' | "$0" "$1" extract - --css p`,
    process.execPath,
    MAIN,
  ]);
  expect(stdout).toBe('{"text":"é"}\n');
});

test('a wrong charset is named, and --encoding overrides it', async ({ start }) => {
  const url = `${(await start(site)).url}two`;
  expect(await runCommand(['extract', url, '--css', 'h1'])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('--encoding'),
  });
  expect((await runCommand(['extract', url, '--css', 'h1', '--encoding', 'windows-1252'])).stdout).toBe(
    '{"text":"Zwölf €"}\n',
  );
});

test('the command gives the response, with or without following redirects', async ({ start }) => {
  const { url } = await start(site);
  const [followed] = recordsIn((await runCommand(['extract', `${url}old`, '--response', '--delay', '0'])).stdout);
  expect(followed).toMatchObject({
    url: `${url}one`,
    status: 200,
    redirects: [
      { url: `${url}old`, status: 301 },
      { url: `${url}older`, status: 302 },
    ],
    headers: { 'x-note': 'hello', 'set-cookie': 'sid=***; Path=/' },
  });
  expect(recordsIn((await runCommand(['extract', `${url}old`, '--response', '--no-redirects'])).stdout)).toMatchObject([
    { status: 301, redirects: [], headers: { location: '/older' } },
  ]);
});

test('the library fetches first and parses later', async ({ start }) => {
  const live = await start(site);
  const [page, gone] = await Promise.all(['old', 'gone'].map((path) => fetchDocument(live.url + path, { delay: 0 })));
  live.close();
  expect([page.status, page.url, page.redirects.length, gone.status]).toEqual([200, `${live.url}one`, 2, 404]);
  expect(page.css('a')[0].attr('href')).toBe(`${live.url}next`);
  expect(await extract([page, parse('<h1>Text</h1>')], { css: 'h1' }).toArray()).toEqual([
    { _source: page.url, text: 'One' },
    { _source: 'document 2', text: 'Text' },
  ]);
});

test('the report gives the next page of a list', async ({ start }) => {
  const { url } = await start(site);
  const run = extract(`${url}list`);
  expect([(await run.toArray()).length, run.report.next]).toEqual([5, `${url}list?p=2`]);
});

test('a value that does not fit its type stays, is reported, and makes exit 3', async () => {
  writeFileSync(here('t.html'), '<table><tr><th>N<tr><td>many<tr><td>2</table>');
  const { code, stdout } = await runCommand([
    'extract',
    't.html',
    '--table',
    '1',
    '--type',
    'N=number',
    '--report',
    'r.json',
  ]);
  expect([code, recordsIn(stdout), JSON.parse(readFileSync(here('r.json'), 'utf8')).misfits]).toEqual([
    3,
    [{ N: 'many' }, { N: 2 }],
    ['N: "many" is not a number'],
  ]);
});

test('no match is exit 1, a bad expression is exit 2, and neither touches a file', async () => {
  for (const name of ['t.html', 'out.csv']) writeFileSync(here(name), '<p>x</p>');
  const codes = await Promise.all(
    [
      ['--css', 'li', '-o', 'out.csv'],
      ['--xpath', '//[', '-o', 'out.csv'],
      ['--css', 'p', '-o', 't.html', '--format', 'csv'],
    ].map(async (args) => (await dowser(['extract', 't.html', ...args])).code),
  );
  expect([codes, ...['t.html', 'out.csv'].map((name) => readFileSync(here(name), 'utf8'))]).toEqual([
    [1, 2, 2],
    '<p>x</p>',
    '<p>x</p>',
  ]);
});

test.describe('a HAR file', () => {
  const entry = (url: string, body: unknown, encoding?: 'base64') => ({
    request: { method: 'GET', url: `https://example.org${url}`, headers: [] },
    response: {
      status: 200,
      headers: [],
      content: {
        mimeType: 'application/json',
        encoding,
        text: body && Buffer.from(JSON.stringify(body)).toString(encoding),
      },
    },
  });
  const har = (entries: object[]) => parse(JSON.stringify({ log: { version: '1.2', entries } }));
  const stock = plants(25);
  const page = (n: number, encoding?: 'base64') =>
    entry(`/l?page=${n}`, { rows: stock.slice(n * 10 - 10, n * 10) }, encoding);
  const recorded = har([entry('/side', otherPlants(12)), page(1), page(2, 'base64'), page(2), page(3)]);

  test('gives the records of all its pages once', () => expect(recorded.records()).toEqual(stock));
  test('gives another list when that is wanted', () =>
    expect(recorded.records({ want: otherPlants(1)[0].name })).toEqual(otherPlants(12)));
  test('applies a path to every response', () =>
    expect(recorded.records({ path: '$.rows[*].soil' })).toEqual(stock.map(({ soil }) => ({ value: soil }))));
  test('that lacks the body of one page is partial', async () => {
    await expect(extract(har([page(1), entry('/l?page=2', undefined)])).toArray()).rejects.toThrow(
      'lacks the bodies of 1 page',
    );
  });
  test('with no bodies says so', () =>
    expect(() => har([entry('/l', undefined)]).records()).toThrow('no response bodies'));
});

test('--want picks among the lists in the DOM and in embedded state', () => {
  const page = parse(
    listPage(plants(6), '', `<script>window.S = { towns: [{ n: 'Ghent' }, { n: 'Porto' }] }</script>`),
  );
  expect([
    page.records().length,
    page.records({ want: 'porto' }),
    page.records({ want: otherPlants(1)[0].name }).length,
  ]).toEqual([6, [{ n: 'Ghent' }, { n: 'Porto' }], 3]);
});

for (const [name, site] of Object.entries({
  'a list in the markup': { answer: (q, { data }) => q.path === '/' && html(listPage(data, '')) },
  'a list in embedded state': embedded['the whole list embedded, and paged in the browser'],
  'a list that the markup and embedded state both hold': {
    answer: (q, { data }) =>
      q.path === '/' &&
      html(listPage(data, '', `<script type="application/json">${JSON.stringify({ plants: data })}</script>`)),
  },
  'a list of which embedded state holds only a part': {
    answer: (q, { data }) =>
      q.path === '/' &&
      html(
        listPage(data, '', `<script type="application/json">${JSON.stringify({ plants: data.slice(0, 9) })}</script>`),
      ),
  },
  'one thing': { answer: (q, { data }) => q.path === '/' && html(thingPage('', sheet(described(data[0])))) },
})) {
  test(`${name} gives the same records by scrape and by extract`, async ({ start }) => {
    const live = await start({ ...site, count: 12 });
    const [scraped, extracted] = [await reported(['scrape', live.url]), await reported(['extract', live.url])];
    expect(scraped.records).toHaveLength(name === 'one thing' ? 1 : 12);
    expect([extracted.code, extracted.records]).toEqual([0, scraped.records]);
  });
}

test('wanted text takes a whole list from embedded state, where a saved page has drawn only its start', async () => {
  const state = `<script type="application/json">${JSON.stringify({ plants: plants(12) })}</script>`;
  const links = plants(4).map(
    ({ name }) => `<li><a href="/x">${name}</a>, a fine choice for ${name.length} gardens in the north</li>`,
  );
  const records = parse(`<main><ul>${links.join('')}</ul></main>${state}`).records({ want: plants(1)[0].name });
  expect(records).toEqual(plants(12));
});
