// Only its own user may drive the app, and only under its own folder.

import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from '@playwright/test';
import { listPage } from '../fixtures/pages.ts';
import { html } from '../fixtures/server.ts';
import { startApp } from './support/app.ts';
import { dowser, here, read } from './support/command.ts';
import { test } from './support/scraping.ts';

const plain = { count: 8, answer: ({ path }, { data }) => path === '/' && html(listPage(data, '')) };

const ask = (url: string, headers = {}, action?: object) =>
  new Promise<[number, string]>((resolve, reject) => {
    request(url, { method: action ? 'POST' : 'GET', headers }, async (answer) =>
      resolve([answer.statusCode, await text(answer)]),
    )
      .on('error', reject)
      .end(action && JSON.stringify(action));
  });

const actOn = (app) => async (action) =>
  JSON.parse((await ask(`${app.url}act`, { origin: new URL(app.url).origin }, action))[1]);

test('the address goes to BROWSER, and nothing is answered without its token, its host and its origin', async () => {
  writeFileSync(here('browser'), '#!/bin/sh\necho "$1" > opened.txt\n');
  chmodSync(here('browser'), 0o755);
  const app = await startApp([], { BROWSER: here('browser') });
  const { origin, hostname } = new URL(app.url);
  await expect.poll(() => existsSync(here('opened.txt')) && read('opened.txt')).toBe(`${app.url}\n`);
  const undo = { type: 'undo' };
  const answers = await Promise.all([
    ask(app.url),
    ask(`${app.url}act`, { host: 'localhost:9000', origin: 'http://localhost:9000' }, undo),
    ask(`${origin}/`),
    ask(app.url.replace(/.\/$/, '~/')),
    ask(app.url, { host: 'site.example' }),
    ask(`${app.url}act`, { origin: 'http://site.example' }, undo),
    ask(`${app.url}act`, {}, undo),
    ask(`${app.url}act`, { origin }, { type: 'shell' }),
    ask(`${app.url}file?name=browser`),
  ]);
  expect([hostname, answers.map(([status]) => status)]).toEqual([
    '127.0.0.1',
    [200, 200, 403, 403, 403, 403, 403, 400, 404],
  ]);
  expect((await app.stop()).code).toBe(0);
});

test('no path, link or recipe leads out of the folder', async ({ start }) => {
  const live = await start(plain);
  const outside = `${here()}-outside`;
  mkdirSync(outside, { recursive: true });
  symlinkSync(outside, here('link'));
  symlinkSync(`${outside}/new.csv`, here('dangling.csv'));
  const app = await startApp([live.url, '--delay', '0']);
  const actions = [
    ...['../a.csv', `${outside}/a.csv`, 'link/a.csv', 'dangling.csv'].map((file) => ({ type: 'run', file })),
    { type: 'save', file: 'link/r.yaml' },
    { type: 'open', source: '../r.yaml' },
  ];
  for (const action of actions) expect((await actOn(app)(action)).fault).toContain('is not a file under');
  await app.stop();
  expect(readdirSync(outside)).toEqual([]);
});

test("the user's header goes only to the site that was opened first, and robots.txt holds for the live page", async ({
  start,
}) => {
  const [own, other, closed] = [
    await start(plain),
    await start(plain),
    await start({ ...plain, robots: 'User-agent: *\nDisallow: /' }),
  ];
  const app = await startApp([own.url, '--delay', '0', '--header', 'X-Pass: 9f8e7d6c5b4a']);
  for (const { url } of [other, closed]) await actOn(app)({ type: 'open', source: url });
  await app.stop();
  const pagesOf = ({ log }) => log.filter(({ path }) => path !== '/robots.txt');
  const passes = (live) => [...new Set(pagesOf(live).map(({ headers }) => headers['x-pass']))];
  expect([own, other, closed].map(passes)).toEqual([['9f8e7d6c5b4a'], [undefined], []]);
});

test('a bad address or recipe ends the command with its cause', async () => {
  const [address, recipe] = await Promise.all([dowser(['open', 'ftp://a']), dowser(['open', 'none.yaml'])]);
  expect([address.code, address.stderr, recipe.code, recipe.stderr]).toEqual([
    2,
    expect.stringContaining('is not an http or https URL'),
    2,
    expect.stringContaining('Cannot read the recipe none.yaml'),
  ]);
});
