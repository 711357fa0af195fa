import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer } from 'node:tls';
import { expect } from '@playwright/test';
import { Redis } from 'ioredis';
import { RedisLedger } from '../dist/run/tasks/queue/redis-ledger.js';
import { Sql } from '../dist/state/database.js';
import { SqliteLedger } from '../dist/state/sqlite-ledger.js';
import { json } from '../fixtures/server.ts';
import { astray } from '../fixtures/sites/astray.ts';
import { catalogue } from '../fixtures/sites/catalogue.ts';
import { board, hitsFor, search } from '../fixtures/sites/everyday.ts';
import { parts } from '../fixtures/sites/parts.ts';
import { deepShop } from '../fixtures/sites/tree.ts';
import { dowser, here, read, recordsIn, reported } from './support/command.ts';
import { startRedis } from './support/redis.ts';
import { test as base } from './support/scraping.ts';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  async redis({}, use) {
    const redis = await startRedis();
    await use(redis);
    await redis.kill();
  },
  async workers({ redis }, use) {
    const all = [];
    await use(async (count: number, ...flags: string[]) => {
      const some = Array.from({ length: count }, () => dowser(['worker', '--queue', redis.url, '-v', ...flags]));
      all.push(...some);
      for (const { output } of some) await expect.poll(() => output.stderr, { timeout: 30_000 }).toContain('Waiting');
      return some;
    });
    for (const { child } of all) child.kill();
    await Promise.all(all);
  },
});

const task = (url: string, depth = 1) => ({ id: `http://${url}`, url: `http://${url}`, depth, tries: 0 });

for (const kind of ['SQLite', 'Redis']) {
  test(`the ${kind} ledger keeps the contract`, async ({ redis }) => {
    const client = new Redis(redis.url, { maxRetriesPerRequest: null });
    const ledger =
      kind === 'SQLite'
        ? new SqliteLedger(new Sql('', 'SELECT 1'), true)
        : new RedisLedger(client, 'one', { concurrency: 2, reopensShallower: true });
    await ledger.open?.();
    const outcomes = async () => {
      const all = [];
      for await (const some of ledger.outcomes())
        all.push(...some.map(([url, outcome]) => `${url.slice(7)} ${outcome.kind}`));
      return all.sort();
    };
    await ledger.add([task('a/1'), task('a/2'), task('b/1', 3), task('a/1')]);
    expect([
      await ledger.left(),
      (await ledger.hosts()).sort(),
      await ledger.countNew(['http://a/1', 'http://a/9']),
    ]).toEqual([3, ['a', 'b'], 1]);
    const [first, second] = [await ledger.take('a'), await ledger.take('a')];
    expect([first.task, second.task, await ledger.take('a')]).toEqual([task('a/1'), task('a/2'), undefined]);

    await first.finish({ kind: 'taken', records: '[{"é":1}]' }, [task('a/1'), task('a/3')]);
    await first.finish({ kind: 'gone' }, []);
    await second.retry();
    await (await ledger.take('a')).release();
    for (const [wanted, outcome] of [
      [task('a/3'), 'passed'],
      [{ ...task('a/2'), tries: 1 }, 'failed'],
    ]) {
      const claim = await ledger.take('a');
      expect(claim.task).toEqual(wanted);
      await claim.finish({ kind: outcome }, []);
    }
    await (await ledger.take('b')).finish({ kind: 'passed' }, []);
    expect([await ledger.left(), await ledger.hosts(), await outcomes()]).toEqual([
      0,
      [],
      ['a/1 taken', 'a/2 failed', 'a/3 passed', 'b/1 passed'],
    ]);

    await ledger.add([task('b/1', 2), task('a/1', 5)]);
    await ledger.reopenFailed();
    expect([await ledger.left(), (await ledger.take('a')).task, (await ledger.take('b')).task]).toEqual([
      2,
      task('a/2'),
      task('b/1', 2),
    ]);
    expect([
      await ledger.count('n', 2),
      await ledger.count('n', 0),
      await ledger.count('n', 'reset'),
      await ledger.count('n', 1),
    ]).toEqual([2, 2, 0, 1]);
    for (const [name, value] of [
      ['x', '1'],
      ['y', '2'],
      ['x', undefined],
    ])
      await ledger.note('group', name, value);
    expect([...(await ledger.notes('group'))]).toEqual([['y', '2']]);
    await ledger.close?.();
    client.disconnect();
  });
}

const crawlOn = (redis, live, ...flags: string[]) =>
  dowser(['crawl', live.url, '--match', '/plant/*', '--queue', redis.url, '--report', 'r.json', ...flags]);
const idsOf = (list) => list.map(({ id }) => id).sort();
const callsTo = (live) => live.log.filter(({ path }) => path.startsWith('/api/plant/'));

test("three workers keep one host's delay and back-off between them, and share what they learn", async ({
  start,
  redis,
  workers,
}) => {
  const live = await start(
    catalogue(
      30,
      (q, { data, log }) =>
        q.path === `/api/plant/${data[20].id}` &&
        log.filter(({ path }) => path === q.path).length === 1 &&
        json({}, 429, { 'retry-after': '2' }),
    ),
  );
  const three = await workers(3, '--origin', live.origin, '--header', 'X-Key: h34d3r-s3cr3t');
  const { code, stdout, stderr } = await crawlOn(
    redis,
    live,
    '--delay',
    '0.15',
    '--concurrency',
    '6',
    '--header',
    'X-Key: h34d3r-s3cr3t',
  );
  expect([code, idsOf(recordsIn(stdout))], stderr).toEqual([0, idsOf(live.data)]);
  const replayed = callsTo(live).filter(({ headers }) => !headers['sec-fetch-site']);
  const gaps = replayed.slice(1).map(({ at }, index) => at - replayed[index].at);
  // The server shares two cores with all of them, and may note a request late.
  expect(gaps.toSorted((a, b) => a - b)[2]).toBeGreaterThan(130);
  expect(gaps[replayed.findIndex(({ path }) => path.endsWith(`/${live.data[20].id}`))]).toBeGreaterThan(1900);
  expect(three.filter(({ output }) => output.stderr.includes('/api/plant/')).length).toBeGreaterThan(1);
  expect(JSON.parse(read('r.json')).pagesRendered).toBeLessThanOrEqual(6);
  const client = new Redis(redis.url);
  await expect.poll(() => client.keys('dowser:????????-*')).toEqual([]);
  client.disconnect();
  expect(
    readdirSync(here('appendonlydir'))
      .map((name) => read(`appendonlydir/${name}`))
      .join(),
  ).not.toContain('s3cr3t');
});

test('a host has one request at a time, and a killed worker and a Redis restart lose and repeat no record', async ({
  start,
  redis,
  workers,
}) => {
  const open = { now: 0, most: 0 };
  const live = await start(
    catalogue(150, async (q) => {
      if (!q.path.startsWith('/api/')) return;
      open.most = Math.max(open.most, ++open.now);
      await sleep(25);
      open.now--;
    }),
  );
  const [doomed] = await workers(1);
  const crawling = crawlOn(redis, live, '--delay', '0');
  const after = (count: number) =>
    expect.poll(() => callsTo(live).length, { intervals: [5], timeout: 60_000 }).toBeGreaterThan(count);
  await after(20);
  doomed.child.kill('SIGKILL');
  await workers(2);
  await after(80);
  await redis.kill();
  await redis.start();
  const { code, stdout, stderr } = await crawling;
  expect([code, idsOf(recordsIn(stdout)), open.most], stderr).toEqual([0, idsOf(live.data), 1]);
});

test('an unreachable Redis is a clear error, which does not repeat its password', async ({ start, redis }) => {
  const live = await start(catalogue(1));
  await redis.kill();
  const url = redis.url.replace('//', '//:hunter2@');
  for (const { code, stderr } of [await crawlOn({ url }, live), await dowser(['worker', '--queue', url])])
    expect([code, stderr.includes('hunter2'), stderr]).toEqual([
      1,
      false,
      expect.stringContaining('Cannot reach Redis at redis://127.0.0.1'),
    ]);
  expect((await crawlOn({ url: 'localhost' }, live)).code).toBe(2);
});

test('a Redis over TLS is told which host is meant', async () => {
  const names: string[] = [];
  const server = createServer({ SNICallback: (name, done) => done(new Error(`${names.push(name)}`)) }).listen(
    0,
    'localhost',
  );
  await once(server, 'listening');
  await dowser(['worker', '--queue', `rediss://localhost:${server.address().port}`]);
  server.close();
  expect(names[0]).toBe('localhost');
});

test('a Redis that evicts keys is refused, by the crawl and by a worker', async ({ start, redis }) => {
  const [live, client] = [await start(catalogue(3)), new Redis(redis.url)];
  for (const policy of ['allkeys-lru', 'volatile-ttl']) {
    await client.config('SET', 'maxmemory-policy', policy);
    for (const command of [crawlOn(redis, live, '--delay', '0'), dowser(['worker', '--queue', redis.url])])
      expect(await command).toMatchObject({ code: 2, stderr: expect.stringContaining(policy) });
  }
  client.disconnect();
});

for (const lost of [['outcomes'], ['outcomes', 'tasks'], ['waiting']]) {
  test(`a crawl that has lost its ${lost.join(' and ')} is not complete`, async ({ start, redis, workers }) => {
    const client = new Redis(redis.url);
    const live = await start(
      catalogue(20, async (q, { data }) => {
        if (q.path !== `/api/plant/${data[10].id}`) return;
        const [mark] = await client.keys('dowser:*:exists');
        const done = await client.hkeys(mark.replace('exists', 'outcomes'));
        for (const name of lost)
          await (name === 'waiting'
            ? client.del(mark.replace('exists', name))
            : client.hdel(mark.replace('exists', name), ...done.filter((url) => url.includes('/plant/'))));
      }),
    );
    await workers(1);
    expect(await crawlOn(redis, live, '--delay', '0')).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('the queue has lost'),
    });
    client.disconnect();
  });
}

test("a queued crawl asks the last run's pages that nothing links to any more", async ({ start, redis, workers }) => {
  const live = await start(
    catalogue(6, (q, { state }) => state.isUnmapped && q.path === '/sitemap.xml' && json({}, 404)),
  );
  const night = () => crawlOn(redis, live, '--delay', '0', '--state', 'state', '--changes', 'c.jsonl');
  await workers(1, '--once');
  await night();
  live.state.isUnmapped = true;
  live.data.pop();
  await workers(1, '--once');
  const { code, stdout, stderr } = await night();
  expect([code, recordsIn(stdout).length, recordsIn(read('c.jsonl'))], stderr).toMatchObject([
    0,
    5,
    [{ change: 'removed' }],
  ]);
});

test('workers read the inputs of a sweep, and the next run asks only for the one that failed', async ({
  start,
  redis,
  workers,
}) => {
  const live = await start(search());
  const terms = ['Acer', 'Hosta', 'Erica', 'Fagus', 'Betula', 'Cornus'];
  writeFileSync(here('terms.txt'), terms.join('\n'));
  const sweep = () =>
    reported([
      'scrape',
      live.url,
      '--each',
      'q=terms.txt',
      '--queue',
      redis.url,
      '--state',
      'state',
      '--retry-for',
      '0',
    ]);
  const [worker] = await workers(1);
  live.state.broken = 'fagus';
  const first = await sweep();
  expect([first.code, first.report.inputs.map(({ status }) => status)], first.stderr).toEqual([
    3,
    terms.map((term) => (term === 'Fagus' ? 'failed' : 'complete')),
  ]);
  expect(worker.output.stderr).toContain('/find');
  Object.assign(live, { log: [], state: {} });
  const { code, records, stderr } = await sweep();
  expect([code, records.map(({ id }) => id)], stderr).toEqual([
    0,
    terms.flatMap((term) => hitsFor(live, term)).map(({ id }) => id),
  ]);
  expect(live.log.filter(({ path, body }) => path === '/find' && !body.includes('fagus'))).toEqual([]);
});

test('workers read detail pages, and give the records of a run on one machine', async ({ start, redis, workers }) => {
  const live = await start(board(20));
  const alone = await reported(['scrape', live.url, '--details']);
  const [worker] = await workers(1);
  const { code, records, stderr } = await reported(['scrape', live.url, '--details', '--queue', redis.url]);
  expect([code, records.length, records], stderr).toEqual([0, 20, alone.records]);
  expect(worker.output.stderr).toContain('/api/plant/');
});

for (const [tasks, site, flags, path] of [
  ['the pages of a child table', deepShop('loaded by a button'), ['--child', 'products.reviews'], /\/api\/products\//],
  ['the letters of a list', parts['letters, of which some are empty and the later ones have pages'], [], /GET http/],
  ['the parts of a capped query', astray['a capped query in a batch, which its own facets split'], [], /POST http/],
] as const)
  test(`workers read ${tasks}, and give the records of a run on one machine`, async ({ start, redis, workers }) => {
    const live = await start(site);
    const alone = await reported(['scrape', live.url, ...flags, '--save-recipe', 'r.yaml']);
    const [worker] = await workers(1);
    const { code, records, stderr } = await reported(['run', 'r.yaml', '--queue', redis.url]);
    expect([alone.code, code, records], stderr).toEqual([0, 0, alone.records]);
    expect(worker.output.stderr.replace(/.*robots.txt.*/g, '')).toMatch(path);
  });

test('a queued crawl with a failed page is taken up where it stopped', async ({ start, redis, workers }) => {
  const live = await start(
    catalogue(12, (q, { data, state }) => !state.isMended && q.path.endsWith(`/plant/${data[9].id}`) && json({}, 500)),
  );
  const night = () =>
    reported(['crawl', live.url, '--match', '/plant/*', '--queue', redis.url, '--state', 'state', '--retry-for', '0']);
  await workers(1);
  expect(await night()).toMatchObject({ code: 3, report: { records: 11 } });
  Object.assign(live, { log: [], state: { isMended: true } });
  const { code, records, stderr } = await night();
  expect([code, idsOf(records)], stderr).toEqual([0, idsOf(live.data)]);
  expect(callsTo(live).map(({ path }) => path)).toEqual([`/api/plant/${live.data[9].id}`]);
});

test('a worker that lacks a credential says so to the starting command', async ({ start, redis, workers }) => {
  const live = await start(catalogue(3));
  await workers(1);
  const crawling = crawlOn(redis, live, '--delay', '0', '--header', 'X-Key: h34d3r-s3cr3t');
  await expect.poll(() => crawling.output.stderr, { timeout: 30_000 }).toMatch(/could not join.*x-key.*--origin/i);
  await workers(1, '--origin', live.origin, '--header', 'X-Key: h34d3r-s3cr3t');
  expect((await crawling).code).toBe(0);
});
