import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { expect } from '@playwright/test';
import { plain } from '../fixtures/sites/case.ts';
import { members, PASSWORD } from '../fixtures/sites/members.ts';
import { withDisplay } from './support/browser.ts';
import { dowser, here, NO_BROWSER, read, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

const STEPS = ['--fill', `Password=\${DOWSER_PASSWORD}`, '--click', 'Enter'];
const SIGNED_IN = ['--storage-state', 'storage-state.json'];

test('a saved sign-in serves the browser and the HTTP client, and its end is reported as that', async ({ start }) => {
  const live = await start(members);
  const signIn = (password: string) =>
    dowser(['login', `${live.url}login`, ...STEPS, '--delay', '0'], { DOWSER_PASSWORD: password });
  expect([(await signIn('wrong')).code, existsSync(here('storage-state.json'))]).toEqual([1, false]);
  expect([(await signIn(PASSWORD)).code, statSync(here('storage-state.json')).mode & 0o777]).toEqual([0, 0o600]);
  const first = await reported(['scrape', live.url, ...SIGNED_IN, '--save-recipe', 'r.yaml', '-v']);
  expect(first.records).toEqual(live.data);
  expect(read('r.yaml') + first.stderr).not.toContain(live.state.ticket);
  expect((await reported(['run', 'r.yaml', ...SIGNED_IN], NO_BROWSER)).records).toEqual(live.data);
  expect(await reported(['run', 'r.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--storage-state'),
  });

  live.data = [];
  expect((await reported(['scrape', live.url, ...SIGNED_IN])).code).toBe(0);
  live.state.ticket = 'another';
  for (const strangers of [undefined, 'empty']) {
    live.state.strangers = strangers;
    for (const command of [
      ['run', 'r.yaml'],
      ['scrape', live.url],
    ])
      expect(await reported([...command, ...SIGNED_IN])).toMatchObject({
        code: 4,
        report: { reason: expect.stringMatching(/sign-in .*expired/) },
      });
  }
});

test('steps sign in from the environment, and the recipe holds no password', async ({ start }) => {
  const live = await start(members);
  const env = { DOWSER_PASSWORD: PASSWORD };
  const first = await reported(['scrape', live.url, ...STEPS, '--goto', live.url, '--save-recipe', 'r.yaml'], env);
  expect(first.records, first.stderr).toEqual(live.data);
  expect(read('r.yaml')).not.toMatch(/p4ss|tk-4f/);
  expect((await reported(['run', 'r.yaml'], env)).records).toEqual(live.data);
  expect(await reported(['run', 'r.yaml'], { DOWSER_PASSWORD: 'wrong' })).toMatchObject({
    code: 4,
    report: { reason: expect.stringContaining('sign-in was turned down') },
  });
});

test('login waits for a person in a window', async ({ start }) => {
  const live = await start(members);
  live.state.script = `<script>setTimeout(() => { localStorage.theme = 'dark'; document.forms[0].p.value = ${JSON.stringify(PASSWORD)}; document.forms[0].submit(); }, 1500)</script>`;
  const running = withDisplay(['login', `${live.url}login`, '--delay', '0']);
  await expect.poll(() => live.log.some(({ path }) => path === '/welcome'), { timeout: 60_000 }).toBe(true);
  running.child.stdin.write('\n');
  expect((await running).code).toBe(0);
  expect(JSON.parse(read('storage-state.json'))).toMatchObject({
    cookies: [{ value: live.state.ticket }],
    origins: [{ localStorage: [{ name: 'theme' }] }],
  });
});

test('the browser and the HTTP client both follow the proxy variables', async ({ start }) => {
  const live = await start(plain);
  const passed: string[] = [];
  const proxy = createServer((asked, answer) => {
    if (asked.headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`) return answer.writeHead(407).end();
    const { pathname, search } = new URL(asked.url);
    passed.push(pathname + search);
    asked.pipe(
      request(live.origin + pathname + search, { method: asked.method, headers: asked.headers }, (real) =>
        real.pipe(answer.writeHead(real.statusCode, real.headers)),
      ),
    );
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const env = { HTTP_PROXY: `http://me:p%40ss@127.0.0.1:${proxy.address().port}` };
  const { records, stderr } = await reported(['scrape', live.url], env);
  expect(records, stderr).toEqual(live.data);
  expect(passed.toSorted()).toEqual(live.log.map(({ url }) => url).sort());
  passed.length = 0;
  expect([(await reported(['scrape', live.url], { ...env, NO_PROXY: '127.0.0.1' })).code, passed]).toEqual([0, []]);
  proxy.close().closeAllConnections();
});
