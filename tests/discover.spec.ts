import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from '@playwright/test';
import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv2020 from 'ajv/dist/2020.js';
import Ajv from 'ajv/dist/ajv.js';
import addFormats from 'ajv-formats';
import { discover, run } from 'dowser';
import harSchemas from 'har-schema';
import { layout, listPage } from '../fixtures/pages.ts';
import { html } from '../fixtures/server.ts';
import { plain } from '../fixtures/sites/case.ts';
import { HOSTILE, SECRETS, storefront } from '../fixtures/sites/storefront.ts';
import { openBrowser, withDisplay } from './support/browser.ts';
import { here, launch, runCommand } from './support/command.ts';
import { drain, test } from './support/scraping.ts';

const read = (name: string) => readFileSync(here(name), 'utf8');
const ENVIRONMENT = {
  SECRET_AUTHORIZATION: SECRETS.bearer,
  SECRET_API_KEY: encodeURIComponent(SECRETS.key),
  SECRET_CSRF: SECRETS.csrf,
  SECRET_COOKIE_VISIT: SECRETS.cookie,
};

async function hostileShop(start) {
  const live = await start(storefront(HOSTILE));
  live.data[0].soil = HOSTILE;
  live.data[0][HOSTILE] = 1;
  return { live, found: await discover(live.url, { delay: 0 }) };
}

test('maps a page: its endpoints, what they feed and need, and what is only named', async ({ start }) => {
  const live = await start(storefront());
  const { map } = await discover(live.url, { delay: 0 });
  const [best, second] = map.endpoints;
  expect(best).toMatchObject({
    number: 1,
    method: 'POST',
    template: `${live.origin}/api/search`,
    feeds: { part: 'the main list, under "In stock"', evidence: expect.stringContaining('24 of the 24 items') },
    records: { path: '$.plants[*]', count: 24, total: 87, samples: live.data.slice(0, 5) },
    paging: { proved: true, description: 'body.page counts up by 1, 12 records a page' },
    robots: 'allowed',
  });
  expect(best.credentials.map(({ at, needed, from }) => [at, needed, from.replace(live.origin, '')]).sort()).toEqual([
    ['body.csrf', true, "xpath://meta[@name='csrf-token']/@content of GET /"],
    ['cookie.theme', false, 'set by GET /'],
    ['cookie.visit', true, 'set by GET /'],
    ['header.authorization', true, '$.access_token of GET /api/token'],
    ['query.api_key', true, '$.config.apiKey of GET /'],
  ]);
  expect(best.minimal.request).toEqual({
    method: 'POST',
    url: `${live.origin}/api/search?api_key=SECRET_API_KEY`,
    headers: {
      authorization: 'Bearer SECRET_AUTHORIZATION',
      'content-type': 'application/json',
      cookie: 'visit=SECRET_COOKIE_VISIT',
    },
    body: '{"filter":{"term":"hardy"},"page":1,"csrf":"SECRET_CSRF"}',
  });
  expect(second).toMatchObject({
    template: `${live.origin}/side/lately`,
    feeds: { part: 'the side column, under "Seen lately"' },
  });
  const named = (path: string) => map.endpoints.filter(({ template }) => template === live.origin + path);
  expect(named('/api/growers/{id}')).toMatchObject([{ calls: 3, records: { count: 3 } }]);
  expect(
    named('/graphql')
      .map(({ operation }) => operation)
      .sort(),
  ).toEqual(['Depot', 'Shop']);
  expect(named('/private/margins')).toMatchObject([
    { robots: 'forbidden (Disallow: /private/), so not called', status: null },
  ]);
  expect(map.analytics).toEqual([{ method: 'POST', url: `${live.origin}/side/track`, calls: 1 }]);
  expect(map.unseen.map(({ method, url, unseen }) => [method, url.replace(live.origin, ''), unseen])).toEqual([
    [null, '/api/wishlist', true],
    ['POST', '/api/plants/{id}/reviews', true],
    [null, '/api/stock/{id}', true],
  ]);
  expect(map.downloads.map(({ type, label }) => `${type} ${label}`)).toEqual([
    'RSS New plants',
    'CSV All stock as CSV',
  ]);
  expect(live.log.filter(({ url }) => /private|wishlist|reviews|stock|news/.test(url))).toEqual([]);
});

test('the terminal view fits a screen and ends with a command that works; no export holds a secret', async ({
  start,
}) => {
  const live = await start({ ...storefront(), path: '/?a=1&b=2' });
  const files = { html: 'a.html', openapi: 'a.json', har: 'a.har', types: 'a.ts', 'save-recipe': 'a.yaml' };
  const flags = Object.entries(files).flatMap(([flag, name]) => [`--${flag}`, name]);
  const { code, stdout, stderr } = await runCommand(['discover', live.url, '--delay', '0', '-v', ...flags]);
  const lines = stdout.trimEnd().split('\n');
  expect([code, lines.length <= 24, lines.at(-1)], stdout + stderr).toEqual([0, true, `dowser scrape '${live.url}'`]);
  const json = await runCommand(['discover', live.url, '--delay', '0', '--json', '--header', 'X-Team: t34m-s3cr3t-99']);
  expect(JSON.parse(json.stdout).command).toContain(`--header 'x-team: '"$SECRET_TEAM"`);
  const written = [stdout, stderr, json.stdout, ...Object.values(files).map(read)].join();
  for (const secret of [...Object.values(SECRETS), encodeURIComponent(SECRETS.key), 't34m'])
    expect(written).not.toContain(secret);
  expect((await runCommand(['run', 'a.yaml', '--delay', '0'])).stdout.trimEnd().split('\n')).toHaveLength(87);
});

test('the OpenAPI document is valid, and the recorded responses satisfy it', async ({ start }) => {
  const { live, found } = await hostileShop(start);
  const document = JSON.parse(found.openApi());
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
  expect(document.paths['/api/growers/{id}'].get.parameters).toMatchObject([
    { name: 'id', in: 'path', required: true },
  ]);
  expect(Object.keys(document.components.securitySchemes)).toContain('bearer');
  const ajv = addFormats(new Ajv2020({ allowUnionTypes: true }));
  const calls = JSON.parse(found.har()).log.entries.filter(({ response }) =>
    response.content.mimeType.includes('json'),
  );
  expect(calls.length).toBeGreaterThan(8);
  for (const { request, response } of calls) {
    const operation =
      document.paths[new URL(request.url).pathname.replace(/\d+$/, '{id}')][request.method.toLowerCase()];
    const { schema } = operation.responses[response.status].content['application/json'];
    expect([ajv.validate(schema, JSON.parse(response.content.text)), ajv.errors]).toEqual([true, null]);
    expect(ajv.validate(schema, 'something else')).toBe(false);
  }
  expect(ajv.validate(found.map.endpoints[0].records.schema, live.data[20])).toBe(true);
});

test('the types compile, and fit the records', async ({ start }) => {
  const { live, found } = await hostileShop(start);
  const use = `export const all: PlantsRecord[] = ${JSON.stringify(live.data)};\n// @ts-expect-error\nall[0].cost.length;`;
  writeFileSync(here('types.ts'), `${found.types()}\n${use}`);
  const tsc = resolve(import.meta.dirname, '../node_modules/.bin/tsc');
  expect(await launch(tsc, ['--noEmit', '--strict', '--ignoreConfig', 'types.ts'])).toMatchObject({
    code: 0,
    stdout: '',
  });
});

test('the HAR file is valid, and discover and extract read it back with no request', async ({ start }) => {
  const live = await start(storefront());
  const found = await discover(live.url, { delay: 0 });
  const schemas = Object.values(harSchemas).map(({ $schema, ...schema }) => schema);
  const ajv = addFormats(new Ajv({ strict: false, unicodeRegExp: false, schemas }));
  expect([ajv.validate('har.json#', JSON.parse(found.har())), ajv.errors]).toEqual([true, null]);
  writeFileSync(here('shop.har'), found.har());
  live.log.length = 0;
  const { map } = await discover(here('shop.har'));
  expect(map.endpoints.map(({ template }) => template)).toEqual(found.map.endpoints.map(({ template }) => template));
  expect(map.endpoints[0]).toMatchObject({
    records: { total: 87 },
    paging: { proved: false },
    robots: 'not checked',
    minimal: null,
  });
  const { stdout } = await runCommand(['extract', 'shop.har']);
  expect(
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(live.data.slice(0, 24));
  expect(live.log).toEqual([]);
});

test("a browser's own recording gives the map and a recipe, unless it lacks the first page", async ({ start }) => {
  const live = await start(storefront());
  const browser = await openBrowser();
  const page = await browser.newPage({ recordHar: { path: here('own.har') } });
  await page.goto(live.url);
  for (const next of [12, 24]) {
    await page.getByText('Next').click();
    await page.getByText(live.data[next].name).waitFor();
  }
  await page.close().finally(() => browser.close());
  const found = await discover(here('own.har'));
  expect(found.map).toMatchObject({ url: live.url, command: `dowser scrape ${live.url}` });
  expect(found.map.endpoints[0]).toMatchObject({
    template: `${live.origin}/api/search`,
    records: { count: 36, total: 87 },
  });
  const written = [found.json(), found.har(), found.html(), found.openApi(), JSON.stringify(found.recipe)].join();
  for (const secret of Object.values(SECRETS)) expect(written).not.toContain(secret);
  expect((await drain(run(found.recipe, { delay: 0 }))).records).toEqual(live.data);

  const har = JSON.parse(read('own.har'));
  har.log.entries = har.log.entries.filter(({ request }) => !request.postData?.text.includes('"page":1'));
  writeFileSync(here('late.har'), `\ufeff${JSON.stringify(har)}`);
  const late = await runCommand(['discover', 'late.har', '--save-recipe', 'r.yaml']);
  expect([late.code, existsSync(here('r.yaml')), late.stderr]).toEqual([
    1,
    false,
    expect.stringContaining('first page'),
  ]);
});

test("the page works by keyboard, in light and dark, and a site's text stays text in it", async ({ start }) => {
  const { live, found } = await hostileShop(start);
  writeFileSync(here('map.html'), found.html());
  const browser = await openBrowser();
  const page = await browser.newPage({ colorScheme: 'light', permissions: ['clipboard-read', 'clipboard-write'] });
  const troubles = [];
  page.on('request', (request) => /^(?:file|data):/.test(request.url()) || troubles.push(request.url()));
  page.on('pageerror', (error) => troubles.push(error)).on('console', (line) => troubles.push(line.text()));
  await page.goto(pathToFileURL(here('map.html')).href);
  await expect(page.locator('#entry-1 td', { hasText: HOSTILE })).toBeVisible();
  await expect(page.locator('img')).toHaveCount(1);
  const [shot, region] = await Promise.all([
    page.locator('.shot').boundingBox(),
    page.locator('.outline.chosen').boundingBox(),
  ]);
  expect([region.width / shot.width > 0.6, region.x + region.width < shot.x + shot.width * 0.8]).toEqual([true, true]);

  await page.getByRole('tab', { name: '/api/search' }).press('ArrowDown');
  await expect(page.getByRole('tab', { name: '/side/lately' })).toBeFocused();
  await expect(page.getByRole('heading', { name: '/side/lately' })).toBeVisible();
  await page.getByRole('button', { name: '1 feeds the main list' }).press('Enter');
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await page.getByRole('button', { name: 'Light or dark' }).press('Space');
  expect(await background()).toBe(light);

  const snippets = {};
  for (const name of ['curl', 'fetch']) {
    await page.getByRole('tab', { name, exact: true }).click();
    await page.getByRole('button', { name: `Copy ${name}`, exact: true }).press('Enter');
    await expect(page.getByRole('status')).toHaveText('Copied');
    snippets[name] = await page.evaluate(() => navigator.clipboard.readText());
  }
  expect([await page.title(), troubles]).toEqual(['Nursery: API map', []]);
  await browser.close();
  const outputs = [
    await launch('bash', ['-c', snippets.curl], ENVIRONMENT),
    await launch(process.execPath, ['--input-type=module', '-e', snippets.fetch], ENVIRONMENT),
  ];
  for (const { stdout } of outputs) expect(JSON.parse(stdout).plants).toEqual(live.data.slice(0, 12));
  expect(existsSync(here('hacked'))).toBe(false);
});

test('a page with no API says so, and shows its list', async ({ start }) => {
  const state = (data) => `<script id="stock" type="application/json">${JSON.stringify({ plants: data })}</script>`;
  const live = await start({
    count: 9,
    answer: ({ path }, { data }) =>
      html(path === '/none' ? layout('<p>Closed.</p>') : listPage(data, '', path === '/state' ? state(data) : '')),
  });
  const [dom, embedded, none] = await Promise.all(
    ['', 'state', 'none'].map((path) => discover(live.url + path, { delay: 0 })),
  );
  expect(dom.map).toMatchObject({
    source: 'dom',
    endpoints: [],
    list: { count: 9 },
    summary: expect.stringMatching(/^No API/),
  });
  expect(dom.html()).toContain(live.data[0].name);
  expect(embedded.map).toMatchObject({
    source: 'embedded',
    list: { path: '$.stock.plants[*]', samples: live.data.slice(0, 5) },
  });
  expect(none.map).toMatchObject({ source: null, list: null, command: null });
});

test('a file that is no use names the cause', async () => {
  const entry = (content) =>
    JSON.stringify({
      log: { version: '1.2', entries: [{ request: { url: 'http://a.test/' }, response: { status: 200, content } }] },
    });
  const files = [
    ['<html></html>', 'is not JSON'],
    ['{"a":1}', 'has no log.entries'],
    ['{"log":{"entries":[', 'cut short'],
    ['PK\x03\x04', 'zip archive'],
    [entry({ size: 9 }), 'no response bodies'],
    [entry({ _file: 'a.json' }), 'in other files'],
  ];
  for (const [content, cause] of files) {
    writeFileSync(here('file.har'), content);
    await expect(discover(here('file.har'))).rejects.toThrow(cause);
  }
  expect(await runCommand(['discover', 'file.har', '--har', 'file.har'])).toMatchObject({ code: 2 });
});

test('--headed records until the person is done', async ({ start }) => {
  const live = await start({
    ...plain,
    app: { ...plain.app, before: '<script>setTimeout(() => turn(), 1200)</script>' },
  });
  const running = withDisplay(['discover', live.url, '--headed', '--json', '--delay', '0']);
  await expect.poll(() => live.log.some(({ url }) => url.endsWith('page=2')), { timeout: 60_000 }).toBe(true);
  running.child.stdin.write('\n');
  const { code, stdout, stderr } = await running;
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).endpoints[0]).toMatchObject({
    template: `${live.origin}/api/plants`,
    records: { count: 20 },
    feeds: { part: expect.stringContaining('main') },
  });
});
