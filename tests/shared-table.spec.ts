import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { readBack } from '../dist/output/read-back.js';
import { hitsFor, search } from '../fixtures/sites/everyday.ts';
import { jobBoard } from '../fixtures/sites/newsroom.ts';
import { here, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test as base } from './support/scraping.ts';

const test = base.extend({
  async boards({ start }, use) {
    const boards = {};
    for (const name of ['a', 'b', 'c']) {
      boards[name] = await start(jobBoard(`Town ${name}`));
      await reported(['scrape', boards[name].url, '--save-recipe', `${name}.yaml`, '--type', 'posted=date']);
    }
    await use(boards);
  },
});
const ALL = ['run', 'a.yaml', 'b.yaml', 'c.yaml', '--retry-for', '0'];

async function rowsIn(name: string) {
  const rows = [];
  for await (const row of readBack({ path: here(name), format: name.split('.')[1] })) rows.push(row);
  return rows.map(({ _recipe, id, salary }) => `${_recipe} ${id} ${salary}`);
}

for (const format of ['jsonl', 'json', 'csv', 'xlsx', 'parquet', 'sqlite', 'geojson'])
  test(`recipes share one ${format} file, and one that fails loses none of its rows`, async ({ boards }) => {
    const command = [...ALL, '-o', `all.${format}`, '--changes', 'c.jsonl'];
    const first = await reported(command);
    const before = await rowsIn(`all.${format}`);
    expect([first.code, before.length, before[12], first.report.records], first.stderr).toEqual([
      0,
      36,
      'b 1 30000',
      36,
    ]);
    expect(recordsIn(read('c.jsonl'))).toHaveLength(36);
    const bytes = readFileSync(here(`all.${format}`));
    expect((await reported(command)).report.changes).toMatchObject({ added: 0, changed: 0, removed: 0 });
    expect(readFileSync(here(`all.${format}`)).equals(bytes)).toBe(true);

    boards.a.state.edit = (jobs) => jobs.slice(1);
    boards.b.state.isDown = true;
    boards.c.state.edit = ([job, ...others]) => [{ ...job, salary: 1 }, ...others];
    const { code, report, stderr } = await reported(command);
    expect([code, report.status, report.recipes.b.status], stderr).toEqual([3, 'partial', 'failed']);
    expect(await rowsIn(`all.${format}`)).toEqual(before.slice(1).map((row) => row.replace('c 1 30000', 'c 1 1')));
    expect(recordsIn(read('c.jsonl')).map(({ change, record }) => [change, record._recipe])).toEqual([
      ['removed', 'a'],
      ['changed', 'c'],
    ]);
  });

test('one recipe can be run again into the table, and a file that is no such table is left alone', async ({
  boards,
}) => {
  await reported([...ALL, '-o', 'all.csv', '--state', 'state']);
  boards.b.state.edit = (jobs) => jobs.slice(2);
  const again = await reported(['run', 'b.yaml', '-o', 'all.csv', '--state', 'state', '--changes', 'c.jsonl']);
  expect([again.code, again.report.changes.removed, (await rowsIn('all.csv')).length]).toEqual([0, 2, 34]);
  await reported(['run', 'a.yaml', '-o', 'own.csv']);
  const own = read('own.csv');
  expect([(await reported([...ALL, '-o', 'own.csv'])).code, read('own.csv')]).toEqual([2, own]);
});

test("a limited run's rows go beside the table", async ({ boards: _ }) => {
  await reported([...ALL, '-o', 'all.csv']);
  const before = read('all.csv');
  await reported([...ALL, '-o', 'all.csv', '--limit', '2']);
  expect([read('all.csv'), read('all.b.partial.csv').trim().split('\n').length]).toEqual([before, 3]);
  await reported([...ALL, '-o', 'all.csv']);
  expect(existsSync(here('all.b.partial.csv'))).toBe(false);
});

base('a sweep can write a record for each input that finds it', async ({ start }) => {
  const [live, terms] = [await start(search()), ['Acer', 'clay', 'dwarf']];
  writeFileSync(here('terms.txt'), terms.join('\n'));
  const pairs = terms.flatMap((term) => hitsFor(live, term).map(({ id }) => [term, id]));
  const { records, stderr } = await reported([
    'scrape',
    live.url,
    '--each',
    'q=terms.txt',
    '--per-input',
    '--save-recipe',
    'r.yaml',
  ]);
  expect(
    records.map(({ _q, id }) => [_q, id]),
    stderr,
  ).toEqual(pairs);
  const command = ['run', 'r.yaml', '--new-only', '-o', 'hits.csv'];
  expect([(await reported(command)).report.records, (await reported(command)).report.records]).toEqual([
    pairs.length,
    0,
  ]);
});

test.describe('a digest', () => {
  const command = [
    'run',
    'a.yaml',
    '-o',
    'a.jsonl',
    '--changes',
    'c.jsonl',
    '--changes',
    'c.md',
    '--changes',
    'c.html',
  ];
  const TRICK = '<script>alert(1)</script> [x](javascript:alert(1))\n<!-- run 9 -->';

  test("says what changed, keeps a site's text as text, and is in the CI summary", async ({ boards }) => {
    await reported(command.slice(0, 4));
    boards.a.state.edit = ([, job, ...others]) => [{ ...job, salary: 99 }, ...others, { ...job, id: 77, title: TRICK }];
    await runCommand([...command, '--delay', '0'], { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: here('summary.md') });
    for (const text of [read('c.md'), read('c.html'), read('summary.md')]) {
      for (const said of ['1 added, 1 changed, 1 removed', 'salary: 30500 → 99', 'Harbour keeper in Town a'])
        expect(text).toContain(said);
      expect(text).not.toMatch(/(?<!\\)<script|(?<!\\)<!-- run 9/);
    }
    expect(read('c.md')).toContain('\\[x\\](javascript');
  });

  test("keeps the day's earlier changes, and drops those of the day before", async ({ boards }) => {
    await reported(command.slice(0, 4));
    for (const salary of [1, 2, 2, 2]) {
      boards.a.state.edit = ([job, ...others]) => [{ ...job, salary }, ...others];
      await reported(command);
    }
    const moves = (name: string) => read(name).match(/salary: \d+ → \d+|Nothing has changed/g);
    for (const name of ['c.md', 'c.html'])
      expect(moves(name)).toEqual(['Nothing has changed', 'salary: 1 → 2', 'salary: 30000 → 1']);
    expect([read('c.jsonl'), recordsIn(read('c.earlier.jsonl')).map(({ record }) => record.salary)]).toEqual([
      '',
      [1, 2],
    ]);
    for (const name of ['c.md', 'c.earlier.jsonl'])
      writeFileSync(here(name), read(name).replace(/\d{4}(?=-\d\d-\d\dT)/g, '2001'));
    await reported(command);
    expect([moves('c.md'), existsSync(here('c.earlier.jsonl'))]).toEqual([['Nothing has changed'], false]);
  });
});

test('a board that is suddenly empty keeps its rows, and the digest says so', async ({ boards }) => {
  await reported(['scrape', boards.b.url, '--limit', '2', '--save-recipe', 'short.yaml']);
  const command = ['run', 'a.yaml', 'short.yaml', '-o', 'all.csv'];
  await reported(command);
  boards.b.state.edit = () => [];
  expect([(await reported(command)).code, (await rowsIn('all.csv')).length]).toEqual([3, 24]);
  await reported([...command, '--changes', 'c.md']);
  expect(read('c.md')).toMatch(/## short, .*\n\nIt could not be read whole.*had 12 records/);
});
