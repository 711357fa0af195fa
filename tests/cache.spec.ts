// The cache: what it replays, what it leaves alone, and what it never holds.

import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from '@playwright/test';
import { scrape } from 'dowser';
import { json, type Site } from '../fixtures/server.ts';
import { plain, plainApi } from '../fixtures/sites/case.ts';
import { changing } from '../fixtures/sites/changing.ts';
import { credentials } from '../fixtures/sites/credentials.ts';
import { payloads } from '../fixtures/sites/payloads.ts';
import { here, launch, MAIN, NO_BROWSER, read, reported, runCommand } from './support/command.ts';
import { drain, tagsOf, test } from './support/scraping.ts';

function filesIn(folder: string) {
  const files = readdirSync(here(folder), { recursive: true, encoding: 'utf8' }).filter((name) =>
    /\.jsonl?$/.test(name),
  );
  return Object.fromEntries(files.map((name) => [name, read(`${folder}/${name}`)]));
}

async function withRecipe(start, site = changing(25), ...more: string[]) {
  const live = await start(site);
  const { code, stderr } = await reported([
    'scrape',
    `${live.origin}/api/plants?page=1`,
    '--save-recipe',
    'r.yaml',
    ...more,
  ]);
  expect(code, stderr).toBe(0);
  return live;
}

const cached = (...more: string[]) => reported(['run', 'r.yaml', '--cache', 'cache', ...more], NO_BROWSER);

const replayed = {
  'a clock and a nonce in every call': {
    app: {
      load: `at ??= 1; const page = await ask('/api/plants?page=' + at + '&_=' + Date.now() + '&rid=' + crypto.randomUUID());
        return { rows: page.plants, next: at * 10 < page.total ? at + 1 : null };`,
    },
    answer: plainApi,
  },
  ...Object.fromEntries(
    Object.entries({ ...credentials, ...payloads }).filter(([name]) =>
      /^(?:JSONP$|a guest token|a session that runs out|a snapshot over a WebSocket)/.test(name),
    ),
  ),
};

for (const [name, site] of Object.entries(replayed))
  test(`learning offline gives the same records: ${name}`, async ({ start }) => {
    const live = await start(site);
    const options = { delay: 0, cache: here('cache') };
    const first = await drain(scrape(live.url, options));
    live.close();
    const second = await drain(scrape(live.url, { ...options, offline: true }));
    expect([second.report.status, second.tags, second.report.requests]).toEqual(['complete', tagsOf(live.data), 0]);
    expect([second.lines, second.report.source]).toEqual([first.lines, first.report.source]);
    for (const secret of site.secrets ?? []) expect(JSON.stringify(filesIn('cache'))).not.toContain(secret);
  });

test('the commands of docs/scheduling.md work, and the second waits for nothing', async ({ start }) => {
  const live = await start({ ...plain, count: 25, robots: 'User-agent: *\nCrawl-delay: 0.2' });
  const page = readFileSync(resolve(import.meta.dirname, '../docs/scheduling.md'), 'utf8');
  const [first, second] = /```sh\n(.*?)```/s.exec(page)[1].replaceAll('https://example.org', live.origin).split('\n');
  const shell = (line: string) =>
    launch('bash', ['-c', line.replace('dowser', '"$NODE" "$MAIN"')], { NODE: process.execPath, MAIN });
  expect((await shell(`${first} --delay 0`)).code).toBe(0);
  live.log = [];
  const { code, stderr } = await shell(`${second} --delay 600`);
  expect([code, live.log, read('prices.csv').trim().split('\n').length], stderr).toEqual([0, [], 26]);
  expect(stderr).toMatch(/answers came from the cache, which is 0 minutes old/);
});

test('a run asks only for what the cache lacks, and offline that is an error that names it', async ({ start }) => {
  const live = await withRecipe(start);
  await cached('--limit', '5');
  const missed = await cached('--offline');
  expect([missed.code, missed.report.reason]).toEqual([3, expect.stringMatching(/no answer to GET \S+page=2/)]);
  live.log = [];
  const { records, report } = await cached();
  expect([records, report.cache.answers]).toEqual([live.data, 1]);
  expect(live.log.map(({ url }) => url)).toEqual(['/robots.txt', '/api/plants?page=2', '/api/plants?page=3']);
});

test("a request that goes out passes today's robots.txt, and not the cache's", async ({ start }) => {
  const site = changing(25);
  const live = await withRecipe(start, site);
  await cached('--limit', '5');
  site.robots = 'User-agent: *\nDisallow: /api';
  live.log = [];
  expect((await cached()).code).not.toBe(0);
  expect(live.log.map(({ url }) => url)).toEqual(['/robots.txt']);
});

test.describe('a site that keeps a choice in its session', () => {
  const sessions: Site = {
    count: 60,
    answer(q, { data, state }) {
      state.soils ??= {};
      if (q.path === '/find') {
        const id = `s3ss10n${Object.keys(state.soils).length}x7k2m9q4`;
        state.soils[id] = q.query.get('soil');
        return { status: 302, headers: { location: '/found', 'set-cookie': `sid=${id}` } };
      }
      const soil = q.headers['x-soil'] ?? state.soils[q.headers.cookie?.slice(4)];
      const rows = data.filter((plant) => !soil || plant.soil === soil);
      return q.path === '/found' && json({ rows: rows.slice(Math.max(0, q.number('page', 1) * 4 - 4)).slice(0, 4) });
    },
  };
  const paging = 'paging: { set: [{ at: query.page, start: 1, step: 1 }], size: 4 }';
  const writeRecipe = (live, soil: string) =>
    writeFileSync(
      here('r.yaml'),
      `version: 1\npage: ${live.origin}/find?soil=${soil}\nsource: api\nrequest: { url: "${live.origin}/found?page=1" }\nrecords: { path: "$.rows[*]" }\n${paging}\ncredentials: { cookies: true, from: [{ request: { url: "${live.origin}/find?soil=${soil}" } }] }\n`,
    );
  const on = ({ data }, soil: string) => data.filter((plant) => plant.soil === soil);

  test("gives no job another's records, and goes on from a limit in a session of its own", async ({ start }) => {
    const live = await start(sessions);
    writeRecipe(live, 'peat');
    expect((await cached()).records).toEqual(on(live, 'peat'));
    writeRecipe(live, 'clay');
    expect((await cached('--limit', '3')).records).toEqual(on(live, 'clay').slice(0, 3));
    expect((await cached()).records).toEqual(on(live, 'clay'));
    live.log = [];
    expect([(await cached()).records, live.log]).toEqual([on(live, 'clay'), []]);
  });

  test("nor those of another header's value", async ({ start }) => {
    const live = await start(sessions);
    for (const soil of ['peat', 'clay']) {
      const given = ['--header', `X-Soil: ${soil}`, '--cache', 'cache'];
      expect((await reported(['scrape', `${live.origin}/found?page=1`, ...given])).records).toEqual(on(live, soil));
    }
  });
});

test('a key in the address, which the site repeats, is replayed and not kept', async ({ start }) => {
  const key = 'qQ7wE8rT9yU0iO1p';
  const live = await start({
    count: 9,
    answer: (q, { data }) =>
      q.path === '/api' && (q.query.get('k') === key ? json({ self: q.url, data }) : json({}, 401)),
  });
  for (const [value, more] of [
    [key, []],
    [key, ['--offline']],
    [`\${DOWSER_K}`, []],
  ] as const) {
    const { records } = await reported(['scrape', `${live.origin}/api?k=${value}`, '--cache', 'cache', ...more], {
      DOWSER_K: key,
    });
    expect(records).toEqual(live.data);
  }
  expect(JSON.stringify(filesIn('cache'))).not.toContain(key);
});

test("a word that a page sends as its token stays in the site's code", async ({ start }) => {
  const live = await start({
    count: 25,
    app: {
      load: `if (typeof at !== 'undefined' && at > 9) return; at ??= 1;
        const page = await (await fetch('/api/plants?page=' + at, { headers: { 'x-csrftoken': undefined } })).json();
        return { rows: page.plants, next: at * 10 < page.total ? at + 1 : null };`,
    },
    answer: plainApi,
  });
  await drain(scrape(live.url, { delay: 0, cache: here('cache') }));
  expect(JSON.stringify(filesIn('cache'))).toContain("typeof at !== 'undefined'");
});

test('an outage is asked again, unless the run is offline', async ({ start }) => {
  const live = await withRecipe(start);
  live.state.downFrom = 2;
  await cached('--retry-for', '0');
  live.state.downFrom = undefined;
  expect((await cached('--offline')).report.reason).toContain('503');
  expect((await cached()).records).toEqual(live.data);
});

test("a cached result changes no state, no changes and no night's file", async ({ start }) => {
  const live = await withRecipe(start);
  const nightly = ['-o', 'out.jsonl', '--state', 'state', '--changes', 'changes.jsonl'];
  await cached();
  live.data[0].cost = 1;
  await reported(['run', 'r.yaml', ...nightly]);
  const kept = async () => [
    read('out.jsonl'),
    read('changes.jsonl'),
    (await runCommand(['status', '--state', 'state', '--json'])).stdout,
  ];
  const before = await kept();
  const { report } = await cached(...nightly);
  expect([await kept(), report.changes]).toEqual([before, null]);
});

test("two recordings have the same bytes, and hold neither the user's key nor the site's cookie", async ({ start }) => {
  let visits = 0;
  const live = await start({
    count: 25,
    answer(asked, site) {
      if (asked.path !== '/api/plants') return;
      const key = asked.query.get('api_key');
      const headers = { 'set-cookie': `sid=c00k1e${++visits}x9y8z7w6; Max-Age=60`, 'x-request-id': `${visits}` };
      return key ? json({ ...JSON.parse(plainApi(asked, site).body), self: asked.url }, 200, headers) : json({}, 401);
    },
  });
  const env = { DOWSER_API_KEY: 'k3y-0f-the-u5er' };
  await reported([
    'scrape',
    `${live.origin}/api/plants?page=1&api_key=${env.DOWSER_API_KEY}`,
    '--save-recipe',
    'r.yaml',
  ]);
  for (const folder of ['one', 'two']) expect((await reported(['run', 'r.yaml', '--cache', folder], env)).code).toBe(0);
  expect(filesIn('one')).toEqual(filesIn('two'));
  expect(JSON.stringify(filesIn('one'))).not.toMatch(/k3y-0f|c00k1e/);
  expect((await runCommand(['check', 'r.yaml', '--cache', 'one'])).stdout).toMatch(/Same records +25/);
});

test('--debug-dir leaves a cache that replays the failure, also of pages that the state had', async ({ start }) => {
  const live = await withRecipe(start);
  const night = () =>
    reported(['run', 'r.yaml', '--state', 'state', '--debug-dir', 'debug', '--retry-for', '0'], NO_BROWSER);
  await night();
  expect(existsSync(here('debug'))).toBe(false);
  live.state.downFrom = 3;
  const failed = await night();
  live.close();
  const again = await reported(
    ['run', 'r.yaml', '--cache', 'debug/cache', '--offline', '--retry-for', '0'],
    NO_BROWSER,
  );
  expect([live.state.unchanged, again.code, again.records]).toEqual([2, failed.code, failed.records]);
  expect(again.report.reason).toContain('503');
});

test('check tells valid, broken and changed recipes apart, with no request', async ({ start }) => {
  const live = await withRecipe(start);
  await cached();
  live.log = [];
  writeFileSync(here('new.yaml'), read('r.yaml'));
  writeFileSync(here('r.yaml'), `${read('r.yaml')}shape: { keep: { cost>: ${live.data[0].cost} } }\n`);
  writeFileSync(here('bad.yaml'), 'version: 1\npage: http://127.0.0.1:9/\nsource: dom\nrecords: { xpath: "//li[" }\n');
  const { code, stdout } = await runCommand(['check', '.', '--cache', 'cache']);
  const removed = live.data.filter(({ cost }) => cost <= live.data[0].cost).length;
  expect([code, live.log], stdout).toEqual([2, []]);
  expect(stdout).toMatch(
    new RegExp(`bad.yaml +Not valid\\s+new.yaml +Valid; not in the cache\\s+r.yaml +Differs: ${removed} removed`),
  );
});

test('a damaged file of the cache is named', async ({ start }) => {
  await withRecipe(start);
  await cached();
  for (const name of Object.keys(filesIn('cache/answers')))
    writeFileSync(here(`cache/answers/${name}`), '<<<<<<< HEAD');
  const { code, stderr } = await runCommand(['run', 'r.yaml', '--cache', 'cache']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/\.json cannot be read as a cached answer/)]);
});

test('--offline needs a cache that exists', async () => {
  const scraping = ['scrape', 'http://127.0.0.1:9/', '--offline'];
  expect(await runCommand(scraping)).toMatchObject({ code: 2, stderr: expect.stringContaining('add --cache') });
  expect(await runCommand([...scraping, '--cache', 'typo'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('typo'),
  });
});
