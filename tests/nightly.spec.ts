// Many recipes, night after night: folders, types, alerts and their status.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from '@playwright/test';
import Ajv from 'ajv/dist/2020.js';
import { formatRecipe, parseRecipe } from 'dowser';
import { parse } from 'yaml';
import { json, reply, type Site } from '../fixtures/server.ts';
import { changing } from '../fixtures/sites/changing.ts';
import { here, NO_BROWSER, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

/** An API that gives `state.rows`, or `state.answer`. */
const api = (host?: string): Site => ({
  host,
  path: '/api',
  answer: ({ path }, { state }) => path === '/api' && (state.answer ?? json({ rows: state.rows ?? [] })),
});
const fern = { id: 1, title: 'Fern', price: 20, stock: 3, grower: { town: 'Ghent' } };
const moss = { id: 2, title: 'Moss', price: 5, stock: 0, grower: { town: 'Leiden' } };

function writeRecipe(file: string, url: string, more = '') {
  mkdirSync(here('recipes'), { recursive: true });
  const list = `source: api\nrequest: { url: "${url}" }\nrecords: { path: "$.rows[*]" }`;
  writeFileSync(here(file), `version: 1\npage: ${new URL(url).origin}/\n${list}\n${more}`);
}

async function shop(start, more = '') {
  const live = await start(api());
  live.state.rows = [fern, moss];
  writeRecipe('r.yaml', live.url, more);
  return live;
}

const night = (...more: string[]) => reported(['run', 'r.yaml', ...more], NO_BROWSER);

test("every night's Parquet has the recipe's columns and types, so that all read as one table", async ({ start }) => {
  const live = await shop(start, 'shape: { types: { seen: date } }');
  const nights = [
    [{ ...fern, seen: '2026-03-01' }],
    [],
    [{ id: 1, price: 19.99, title: 7, grower: null, seen: null, colour: 'green' }],
  ];
  const told = [];
  for (const [index, rows] of nights.entries()) {
    live.state.rows = rows;
    const { code, report, stderr } = await night('-o', `${index}.parquet`, '--update-recipe', '--accept-count');
    expect(code, stderr).toBe(0);
    told.push(report.schemaChanges);
  }
  expect(told).toEqual([[], [], ['"title" was string, and is any', '"colour" is new']]);
  const duck = await (await DuckDBInstance.create()).connect();
  const rowsOf = async (query: string) => (await duck.runAndReadAll(query)).getRowsJson();
  for (const index of nights.keys())
    expect(
      (await rowsOf(`DESCRIBE FROM '${here(`${index}.parquet`)}'`))
        .slice(0, 6)
        .map(([name, type]) => `${name} ${type}`),
    ).toEqual(['id BIGINT', 'title VARCHAR', 'price DOUBLE', 'stock BIGINT', 'grower.town VARCHAR', 'seen DATE']);
  expect(await rowsOf(`SELECT price, seen FROM '${here('*.parquet')}'`)).toEqual([
    [20, '2026-03-01'],
    [19.99, null],
  ]);
});

test("a value that Parquet's column cannot hold keeps the file as it was, and is only a warning in CSV", async ({
  start,
}) => {
  const live = await shop(start);
  await night('-o', 'shop.parquet', '--update-recipe');
  const before = readFileSync(here('shop.parquet'));
  live.state.rows = [{ ...fern, stock: 2.5 }, moss];
  const { code, report } = await night('-o', 'shop.parquet', '--update-recipe');
  expect([code, report.reason]).toEqual([3, expect.stringContaining('"stock" has a value that does not fit integer')]);
  expect([readFileSync(here('shop.parquet')).equals(before), parse(read('r.yaml')).schema.stock]).toEqual([
    true,
    'integer',
  ]);
  expect(await night('-o', 'shop.csv')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('"stock" was integer, and is number'),
  });
  writeFileSync(here('r.yaml'), read('r.yaml').replace('stock: integer', 'stock: number'));
  expect((await night('-o', 'shop.parquet')).code).toBe(0);
});

test('numbers that a site comes to send as text stay numbers, unless a digit would be lost', async ({ start }) => {
  const live = await shop(start, 'schema: { id: integer, price: number }');
  live.state.rows = [
    { id: '1', price: '19.90' },
    { id: '007', price: '0.12345678901234567891' },
  ];
  expect((await night()).records).toEqual([{ id: 1, price: 19.9 }, live.state.rows[1]]);
});

test('a column of nulls that comes to hold objects stays one column in Parquet', async ({ start }) => {
  const live = await shop(start, 'schema: { id: integer, note: any }');
  live.state.rows = [{ id: 1, note: { text: 'new' } }];
  await night('-o', 'out.parquet');
  const duck = await (await DuckDBInstance.create()).connect();
  expect((await duck.runAndReadAll(`FROM '${here('out.parquet')}'`)).getRowsJson()).toEqual([['1', '{"text":"new"}']]);
});

test('alerts with no earlier day, and a comparison that is taken for a pattern, are told of', async ({ start }) => {
  await shop(start);
  expect((await night('-o', '{date}.csv', '--alert', 'price<-10%')).stderr).toContain('add --state');
  expect((await night('--keep', 'price=<12')).code).toBe(1);
});

test('a table has the columns of the schema in its order, but for those that a run leaves out', async ({ start }) => {
  const live = await shop(start, 'schema: { title: string, price: number, grower: { town: string } }');
  live.state.rows = [{ price: 5, title: 'Moss', grower: null }];
  const csvOf = async (...more: string[]) =>
    (await runCommand(['run', 'r.yaml', '--format', 'csv', '--delay', '0', ...more])).stdout;
  expect(await csvOf()).toBe('title,price,grower.town\nMoss,5,\n');
  expect(await csvOf('--columns', 'price,name=title')).toBe('price,name\n5,Moss\n');
  expect(await csvOf('--columns', 'price,title')).toBe('price,title\n5,Moss\n');
  live.state.rows = [];
  expect(await csvOf()).toBe('title,price,grower.town\n');
});

test('a column that is named by a number keeps its place', async ({ start }) => {
  const live = await shop(start);
  live.state.answer = reply('application/json', '{"rows":[{"town":"Ghent","2026":5,"2025":4}]}');
  for (const file of ['first.csv', 'later.csv']) {
    await night('-o', file, '--update-recipe');
    expect(read(file)).toBe('town,2026,2025\nGhent,5,4\n');
  }
});

test('`schema RECIPE` describes the records', async ({ start }) => {
  await shop(start);
  expect(await runCommand(['schema', 'r.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--update-recipe'),
  });
  const { records } = await night('--update-recipe');
  const isValid = new Ajv({ strict: false }).compile(JSON.parse((await runCommand(['schema', 'r.yaml'])).stdout));
  const wrong = [{ price: '20' }, { stock: 0.5 }, { grower: { town: 1 } }];
  expect([...records, { price: null }, ...wrong].map((one) => isValid(one))).toEqual([
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
});

for (const format of ['csv', 'jsonl', 'json'])
  test(`a ${format}.gz is packed, and is the next night's baseline`, async ({ start }) => {
    const live = await shop(start);
    const file = `shop.${format}.gz`;
    await night('-o', file);
    live.state.rows = [{ ...fern, price: 21 }, moss];
    const { report } = await night('-o', file, '--changes', 'c.jsonl.gz');
    await night('-o', `plain.${format}`);
    const unpacked = (name: string) => gunzipSync(readFileSync(here(name))).toString();
    expect([report.changes.changed, recordsIn(unpacked('c.jsonl.gz')).length, unpacked(file)]).toEqual([
      1,
      1,
      read(`plain.${format}`),
    ]);
    live.state.rows = [{ ...fern, id: 3 }, ...live.state.rows];
    await night('-o', file, '--new-only');
    await night('-o', file, '--limit', '1');
    expect([unpacked(file).match(/Fern/g).length, existsSync(here(`shop.partial.${format}.gz`))]).toEqual([2, true]);
  });

test('{date} gives each day its file, in a folder that is made', async ({ start }) => {
  await shop(start);
  await night('-o', 'data/{name}/{date}.csv');
  expect(readdirSync(here('data/r'))).toEqual([`${new Date().toLocaleDateString('sv-SE')}.csv`]);
  expect((await night('-o', 'shop.parquet.gz')).code).toBe(2);
});

test("an alert tops the digest, is in the report, and reaches a command's stdin once", async ({ start }) => {
  const live = await shop(start, "changes: { alert: 'price<-10%' }");
  const flags = ['-o', 'shop.csv', '--state', 's', '--changes', 'c.md', '--on-alert', 'cat >> alerts.jsonl'];
  await night(...flags);
  const title = '$(touch hacked)';
  live.state.rows = [
    { ...fern, title, price: 15 },
    { ...moss, price: 4.9 },
  ];
  const { report } = await night(...flags);
  await night(...flags);
  const alert = { alert: 'price<-10%', change: 'changed', record: { title }, fields: { price: { old: 20, new: 15 } } };
  expect(report.alerts).toMatchObject({ count: 1, changes: [alert] });
  expect(recordsIn(read('alerts.jsonl'))).toMatchObject([{ job: 'r', ...alert }]);
  expect([
    read('c.md')
      .match(/^### .*/gm)
      .slice(0, 2),
    existsSync(here('hacked')),
  ]).toEqual([['### Alerts', '### Changed'], false]);

  live.state.rows = [fern, { ...moss, price: 1 }];
  const failed = await night('-o', 'shop.csv', '--state', 's', '--on-alert', 'exit 9');
  expect([failed.code, failed.stderr, read('shop.csv')]).toEqual([
    1,
    expect.stringContaining('exit 9'),
    expect.stringContaining('Moss,1'),
  ]);
  expect((await night('-o', 'shop.csv', '--alert', 'cost<4')).report.reason).toContain('"cost", which is not a column');
});

test('a recipe holds no command, and a command needs an alert', async ({ start }) => {
  const live = await shop(start, 'changes: { onAlert: "touch x" }');
  expect((await night()).code).toBe(2);
  expect((await reported(['scrape', live.url, '--on-alert', 'cat'])).code).toBe(2);
});

test('a folder runs its hosts side by side, each recipe with its own header, and ends with one table', async ({
  start,
}) => {
  // Each host answers only once the other has been asked.
  let meet: () => void;
  const met = new Promise<void>((resolve) => {
    let asked = 0;
    meet = () => ++asked === 2 && resolve();
  });
  const waiting = (host: string): Site => ({
    host,
    path: '/api',
    async answer({ path, headers }) {
      if (path !== '/api') return;
      meet();
      await met;
      return json({ rows: [{ ...fern, title: headers['x-team'] ? 'Ours' : 'Fern' }] });
    },
  });
  const [one, other] = [await start(waiting('127.0.0.1')), await start(waiting('127.0.0.2'))];
  writeRecipe('recipes/a.yaml', one.url);
  writeRecipe('recipes/b.yml', other.url, 'needsHeaders: [x-team]');
  writeFileSync(here('recipes/broken.yaml'), 'version: 1\n');
  writeFileSync(here('recipes/a.new.yaml'), 'version: 1\n');
  const { code, report, stderr } = await reported(['run', 'recipes', '-o', 'data/{name}.jsonl', '--state', 's'], {
    DOWSER_B_X_TEAM: 'green-team',
  });
  expect([code, Object.keys(report.recipes), report.records], stderr).toEqual([2, ['a', 'b', 'broken'], 2]);
  expect(['a', 'b'].map((name) => recordsIn(read(`data/${name}.jsonl`))[0].title)).toEqual(['Fern', 'Ours']);
  expect(stderr).toContain('[b] Complete');
  const table = stderr
    .trim()
    .split('\n')
    .slice(-4)
    .map((line) => line.split(/ +/).slice(2, 5).join(' '));
  expect(table).toEqual(['Recipe Verdict Records', 'a Complete 1', 'b Complete 1', 'broken Failed 0']);
  const { jobs } = JSON.parse((await runCommand(['status', '--state', 's', '--json'])).stdout);
  expect(jobs.map(({ name, runs }) => `${name} ${runs[0].status}`)).toEqual([
    'a complete',
    'b complete',
    'broken failed',
  ]);
});

test("status shows each job's runs and its last doubt, as text, JSON and a page", async ({ start }) => {
  const live = await shop(start);
  expect((await runCommand(['status', '--state', 's'])).code).toBe(2);
  const flags = ['-o', 'shop.csv', '--state', 's', '--changes', 'c.jsonl', '--no-heal'];
  await night(...flags);
  live.state.answer = json({ error: '<script>gone</script>' });
  await night(...flags, '--retry-for', '0');
  // An edit makes another job of the state, and the same one to a person.
  writeRecipe('r.yaml', `${live.url}?all`);
  live.state.answer = undefined;
  await night(...flags);
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: here('summary.md') };
  const { stdout } = await runCommand(['status', '--state', 's', '--html', 'status.html'], env);
  expect(stdout).toMatch(/^r +\S+ \S+ +Complete +2 .* \.X\.$[\s\S]*^r: Failed on .*gone.*try again later/m);
  expect(read('summary.md')).toMatch(/^\| r \|.*\| Complete \| 2 \|/m);
  expect([read('status.html').match(/<rect/g).length, read('status.html').includes('<script>')]).toEqual([3, false]);
  const { jobs } = JSON.parse((await runCommand(['status', '--state', 's', '--json'])).stdout);
  expect(jobs).toMatchObject([{ name: 'r', runs: [{ records: 2 }, { status: 'failed' }, { changes: { added: 2 } }] }]);
});

for (const answer of [json({}, 401), json({ message: 'API key not valid' }, 400), json({ error: 'Invalid api_key' })])
  test(`a key that gets ${answer.status} is named as its variable, and starts no healing`, async ({ start }) => {
    const live = await shop(start);
    writeRecipe('r.yaml', `${live.url}?key=\${DOWSER_SHOP_KEY}`);
    live.state.answer = answer;
    const { code, report } = await reported(['run', 'r.yaml', '--retry-for', '0'], { DOWSER_SHOP_KEY: 'k3y-of-old' });
    expect([code, report.reason, report.notHealed]).toEqual([4, expect.stringContaining('DOWSER_SHOP_KEY'), null]);
    expect(live.log.filter(({ path }) => path === '/')).toEqual([]);
  });

test('the job takes recipes/ as a folder, and ends with the status', async ({ start }) => {
  writeRecipe('recipes/a.yaml', (await start(changing())).url);
  await runCommand(['init-ci', '--from', 'dowser', '-o', 'nights/{name}/{date}.parquet']);
  const scripts = parse(read('.github/workflows/dowser.yml')).jobs.scrape.steps.flatMap((step) => step.run ?? []);
  expect(scripts.slice(1)).toEqual([
    expect.stringMatching(/run recipes \\\n +-o 'nights\/\{name\}\/\{date\}.parquet'/),
    expect.stringContaining('git add -- nights changes files recipes'),
    expect.stringContaining('status --state'),
  ]);
  expect((await runCommand(['init-ci', '--force', '--from', 'dowser', '-o', 'all.csv'])).code).toBe(2);
});

test("a recipe's file has what a person writes first, and what Dowser learned last", () => {
  const list = { version: 1, page: 'https://example.org/', source: 'dom' };
  const recipe = {
    ...list,
    fingerprint: { query: 'x', fields: { title: 'abcde' } },
    records: { xpath: '//li', fields: { title: 'a' }, known: { title: 'a' } },
    children: ['sizes', 'reviews'].map((table) => ({ table, recipes: [{ ...list, records: { css: `.${table}` } }] })),
    shape: { keep: { 'price<': '40' } },
  };
  const text = formatRecipe(recipe);
  const [top, rest] = text.split('# ---- What Dowser has learned for itself');
  expect(Object.keys(parse(top))).toEqual(['version', 'page', 'shape', 'children', 'source', 'records']);
  expect([/known|recipes|abcde/.test(top), rest.includes('abcde'), parseRecipe(text)]).toEqual([false, true, recipe]);
  expect(parseRecipe(text.replace('  - table: sizes\n', '')).children).toEqual([recipe.children[1]]);
});
