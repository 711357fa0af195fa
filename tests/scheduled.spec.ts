import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { plants } from '../fixtures/plants.ts';
import { json } from '../fixtures/server.ts';
import { changing } from '../fixtures/sites/changing.ts';
import { dowser, here, NO_BROWSER, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const NIGHTLY = ['run', 'r.yaml', '--state', 'state', '-o', 'out.jsonl', '--changes', 'changes.jsonl'];
const pagesAsked = (live) =>
  live.log
    .splice(0)
    .filter(({ path }) => path === '/api/plants')
    .map((q) => q.number('page', 1));

function writeRecipe({ url, origin }, more = '', name = 'r.yaml') {
  const paging = 'paging: { set: [{ at: query.page, start: 1, step: 1 }], size: 10 }';
  writeFileSync(
    here(name),
    `version: 1\npage: ${url}\nsource: api\nrequest: { url: "${origin}/api/plants?page=1" }\nrecords: { path: "$.plants[*]" }\nkey: id\ntotal: $.total\n${paging}\n${more}`,
  );
}

function edit(live) {
  const [removed] = live.data.splice(30, 1);
  const old = live.data[4].cost;
  live.data[4] = { ...live.data[4], cost: 1.25 };
  live.data[7] = { ...live.data[7], added: 'just now' };
  live.data.push(...plants(1, 500));
  return { removed, old };
}

test('reports exact changes, with no browser, and asks only for pages that changed', async ({ start }) => {
  const live = await start(changing());
  writeRecipe(live);
  expect((await reported(NIGHTLY, NO_BROWSER)).report).toMatchObject({
    pagesRendered: 0,
    changes: { firstRun: true, added: 87, key: ['id'] },
  });
  const before = read('out.jsonl');
  expect((await reported(NIGHTLY, NO_BROWSER)).report.changes).toMatchObject({ firstRun: false, baseline: 'state' });
  expect([read('changes.jsonl'), read('out.jsonl'), live.state.unchanged]).toEqual(['', before, 9]);

  const { removed, old } = edit(live);
  const { code, report } = await reported([...NIGHTLY, '--ignore', 'added'], NO_BROWSER);
  const at = report.startedAt;
  expect([code, recordsIn(read('out.jsonl'))]).toEqual([0, live.data]);
  expect(recordsIn(read('changes.jsonl'))).toEqual([
    { change: 'changed', key: live.data[4].id, at, record: live.data[4], fields: { cost: { old, new: 1.25 } } },
    { change: 'added', key: live.data[86].id, at, record: live.data[86] },
    { change: 'removed', key: removed.id, at, record: removed },
  ]);
});

for (const format of ['jsonl', 'json', 'csv', 'xlsx', 'parquet', 'sqlite', 'geojson']) {
  test(`with the state gone, the ${format} file is the baseline; the same data gives the same bytes`, async ({
    start,
  }) => {
    const live = await start(changing(40));
    live.state.reshape = (plant) => ({
      ...plant,
      lat: 50.5,
      lng: -1,
      note: plant.id % 2 ? '=1+1\r\n_x0041_ ' : null,
      tags: ['a', 1],
    });
    writeRecipe(live);
    const night = async () =>
      (await reported(['run', 'r.yaml', '-o', `out.${format}`, '--changes', 'c.jsonl', '--ignore', 'added'])).report
        .changes;
    expect(await night()).toMatchObject({ firstRun: true });
    const bytes = readFileSync(here(`out.${format}`));
    // A zip file counts time in steps of two seconds.
    if (format === 'xlsx') await sleep(2000);
    expect(await night()).toMatchObject({ baseline: 'output', added: 0, changed: 0, removed: 0 });
    expect(readFileSync(here(`out.${format}`)).equals(bytes)).toBe(true);
    edit(live);
    expect(await night()).toMatchObject({ added: 1, changed: 1, removed: 1 });
    expect(await night()).toMatchObject({ added: 0, changed: 0, removed: 0 });
  });
}

test("an outage leaves yesterday's file and baseline as they were", async ({ start }) => {
  const live = await start(changing());
  writeRecipe(live);
  await reported(NIGHTLY);
  const yesterday = read('out.jsonl');
  for (const [downFrom, exit] of [
    [1, 1],
    [4, 3],
  ]) {
    live.state.downFrom = downFrom;
    const { code, stderr, report } = await reported([...NIGHTLY, '--retry-for', '0']);
    expect([code, read('out.jsonl'), report.healed, report.changes?.removed ?? 0], stderr).toEqual([
      exit,
      yesterday,
      false,
      0,
    ]);
    if (exit === 3)
      expect([recordsIn(read('out.partial.jsonl')).length, stderr]).toEqual([
        30,
        expect.stringContaining('out.partial.jsonl'),
      ]);
  }
  live.state.downFrom = undefined;
  edit(live);
  expect((await reported(NIGHTLY)).report.changes).toMatchObject({ added: 1, changed: 2, removed: 1 });
  expect([recordsIn(read('out.jsonl')), existsSync(here('out.partial.jsonl'))]).toEqual([live.data, false]);
});

test('neither a limited run nor another query is a baseline', async ({ start }) => {
  const live = await start(changing());
  writeRecipe(live, 'inputs: { q: [query.q] }');
  await reported(NIGHTLY);
  expect((await reported([...NIGHTLY, '--limit', '5'])).report.changes).toMatchObject({ added: 0, removed: 0 });
  expect((await reported(NIGHTLY)).report.changes).toMatchObject({ added: 0, removed: 0 });
  live.data.length = 20;
  expect((await reported([...NIGHTLY, '--input', 'q=x', '--accept-count'])).report).toMatchObject({
    status: 'complete',
    changes: { firstRun: true, removed: 0 },
  });
});

test('a collapse in the count is exit 3 until it is accepted', async ({ start }) => {
  const live = await start(changing());
  writeRecipe(live, 'expect: { atLeast: 44 }');
  await reported(NIGHTLY);
  const all = live.data;
  for (const count of [0, 12]) {
    live.data = all.slice(0, count);
    const { code, report } = await reported(NIGHTLY, NO_BROWSER);
    expect([code, report.reason, recordsIn(read('out.jsonl'))]).toEqual([
      3,
      expect.stringContaining('--accept-count'),
      all,
    ]);
  }
  expect((await reported([...NIGHTLY, '--accept-count'])).report).toMatchObject({
    status: 'complete',
    changes: { removed: 75 },
  });
  expect((await reported(NIGHTLY)).code).toBe(0);
});

test('a record without a required field, and a key that no record has, are named', async ({ start }) => {
  const live = await start(changing());
  live.data[50].soil = null;
  writeRecipe(live, 'expect: { required: [soil, grower.code] }');
  expect(await reported(['run', 'r.yaml'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('1 record had no value for "soil"'),
  });
  expect(await reported([...NIGHTLY, '--key', 'sku'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no key sku'),
  });
});

test('20 kills at random moments end in the output of an undisturbed run', async ({ start }) => {
  test.slow();
  const live = await start(changing(3000));
  writeRecipe(live);
  await runCommand(['run', 'r.yaml', '-o', 'calm.csv', '--delay', '0']);
  live.log.length = 0;
  live.state.wait = 4;
  const command = ['run', 'r.yaml', '-o', 'out.csv', '--state', 'state', '--delay', '0'];
  for (let kill = 0, seed = 7; kill < 20; kill++) {
    const [running, asked] = [dowser(command), live.log.length];
    seed = (seed * 48_271) % 2_147_483_647;
    // Most fall while pages are coming, and every fifth while the run starts and opens its state.
    while (kill % 5 && live.log.length < asked + 2 + (seed % 14)) await sleep(2);
    await sleep(seed % (kill % 5 ? 10 : 500));
    running.child.kill('SIGKILL');
    expect([(await running).code, existsSync(here('out.csv'))]).toEqual([null, false]);
  }
  const { code, stderr } = await runCommand(command);
  expect([code, read('out.csv') === read('calm.csv')], stderr).toEqual([0, true]);
  expect(pagesAsked(live).length).toBeLessThan(300 + 21 * 3);
  expect(readdirSync(here()).sort()).toEqual(['calm.csv', 'out.csv', 'r.yaml', 'state']);
});

test('--max-time stops cleanly, and the next run goes on, unless the list has shifted unseen', async ({ start }) => {
  const live = await start(changing(400));
  writeRecipe(live);
  live.state.wait = 100;
  const stopped = await reported([...NIGHTLY, '--max-time', '2']);
  expect([stopped.code, stopped.report.reason, existsSync(here('out.jsonl'))]).toEqual([
    3,
    expect.stringContaining('time limit'),
    false,
  ]);
  const done = stopped.report.records / 10;
  live.state.wait = live.log.length = 0;
  expect((await reported(NIGHTLY)).report).toMatchObject({ status: 'complete', resumedFrom: expect.any(String) });
  expect([recordsIn(read('out.jsonl')), pagesAsked(live)[0]]).toEqual([live.data, done]);

  live.state.wait = 100;
  await reported([...NIGHTLY, '--max-time', '2']);
  live.state.wait = 0;
  live.data = [...live.data.slice(1), ...plants(1, 900)];
  expect([(await reported(NIGHTLY)).code, recordsIn(read('out.jsonl'))]).toEqual([0, live.data]);
});

test('a run whose cursor has expired starts again, and its state holds no secret', async ({ start }) => {
  const live = await start({
    async answer(q, { data, state }) {
      const [era = state.era, from = 0] = q.query.get('after')?.split('-').map(Number) ?? [];
      if (q.path !== '/' || era !== state.era) return json({ error: 'unknown cursor' }, 400);
      if (from >= 30 && era === 1) await sleep(5000);
      const next = from + 10 < data.length ? `/?key=${q.query.get('key')}&after=${era}-${from + 10}` : null;
      return json({ plants: data.slice(from, from + 10), next }, 200, { 'set-cookie': 'a=c00k13-v4lu3' });
    },
    robots: ' ',
  });
  const url = `${live.url}?key=\${DOWSER_KEY}`;
  writeFileSync(
    here('r.yaml'),
    `version: 1\npage: ${live.url}\nsource: api\nrequest: { url: "${url}" }\nrecords: { path: "$.plants[*]" }\npaging: { next: $.next }`,
  );
  const env = { DOWSER_KEY: 's3cr3t-k3y' };
  live.state.era = 1;
  expect((await reported([...NIGHTLY, '--max-time', '2'], env)).report.records).toBe(30);
  expect(
    readdirSync(here('state'))
      .map((name) => read(`state/${name}`))
      .join(),
  ).not.toMatch(/s3cr3t|c00k13/);
  live.state.era = 2;
  expect([(await reported(NIGHTLY, env)).code, recordsIn(read('out.jsonl'))]).toEqual([0, live.data]);
});

test('a second run of one job is turned away, and a state of a later version or a damaged one is named', async ({
  start,
}) => {
  const live = await start(changing());
  writeRecipe(live);
  live.state.wait = 600;
  const first = dowser([...NIGHTLY, '--delay', '0']);
  await expect.poll(() => live.log.length).toBeGreaterThan(1);
  expect(await dowser(NIGHTLY)).toMatchObject({ code: 1, stderr: expect.stringContaining('Another run') });
  live.state.wait = 0;
  expect([(await first).code, recordsIn(read('out.jsonl'))]).toEqual([0, live.data]);
  const index = readFileSync(here('state/index.sqlite'));
  for (const end of ['-wal', '-shm']) rmSync(here(`state/index.sqlite${end}`), { force: true });
  writeFileSync(here('state/index.sqlite'), index.fill(9, 63, 64));
  expect((await runCommand(NIGHTLY)).stderr).toContain('format version 9');
  writeFileSync(here('state/index.sqlite'), 'not a database'.repeat(100));
  expect(await runCommand(NIGHTLY)).toMatchObject({ code: 1, stderr: expect.stringContaining('move it away') });
});

test('several recipes get a file each, and one that fails stops no other', async ({ start }) => {
  const [good, down] = [await start(changing()), await start(changing())];
  down.state.downFrom = 1;
  writeRecipe(down, '', 'a.yaml');
  writeRecipe(good, '', 'b.yaml');
  expect((await runCommand(['run', 'a.yaml', 'b.yaml', '-o', '{name}.csv', '--changes', 'all.jsonl'])).code).toBe(2);
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: here('summary.md') };
  const { code, stderr } = await runCommand(
    ['run', 'a.yaml', 'b.yaml', '-o', 'data/{name}.jsonl', '--delay', '0', '--retry-for', '0', '--debug-dir', 'debug'],
    env,
  );
  expect([code, readdirSync(here('data')), readdirSync(here('debug/a'))]).toEqual([
    1,
    ['b.jsonl'],
    ['cache', 'screenshot.jpg', 'traffic.har'],
  ]);
  expect(stderr).toMatch(/^::error title=Dowser,file=a\.yaml::.* 503/m);
  expect(read('summary.md')).toMatch(/### a\.yaml · Failed[\s\S]*### b\.yaml · Complete: 87 records/);
  expect(JSON.parse(read('debug/a/traffic.har')).log.entries.map(({ response }) => response.status)).toContain(503);
});
