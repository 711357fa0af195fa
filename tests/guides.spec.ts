// Runs the commands of docs/guides/ as they stand. many-recipes.spec.ts and everyday-docs.spec.ts run the two other guides.

import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { transformSync } from 'esbuild';
import Database from 'libsql';
import { readSheet } from 'read-excel-file/node';
import { json } from '../fixtures/server.ts';
import { plain, plainApi } from '../fixtures/sites/case.ts';
import { hitsFor, search } from '../fixtures/sites/everyday.ts';
import { members, PASSWORD } from '../fixtures/sites/members.ts';
import { nursery, register } from '../fixtures/sites/pointed.ts';
import { blog } from '../fixtures/sites/things.ts';
import { deepShop, PRODUCTS } from '../fixtures/sites/tree.ts';
import { connect } from './support/agent.ts';
import { here, launch, read, recordsIn } from './support/command.ts';
import { blocksOf, follow, forSite, succeeds, withDowser } from './support/guides.ts';
import { test } from './support/scraping.ts';

const columnOf = (file: string, name: string) => parse(read(file), { columns: true }).map((row) => row[name]);
const namesOf = (list) => list.map(({ name }) => name);

test("a first table, and the README's first command", async ({ start }) => {
  const { origin, data } = await start(plain);
  const readme = /```sh\n(.*)/.exec(readFileSync(resolve(import.meta.dirname, '../README.md'), 'utf8'))[1];
  await succeeds(forSite(readme, origin));
  expect((await follow('first-table', 'Look first', origin)).stdout).toContain("87 records, by the site's count");
  expect((await follow('first-table', 'Get all of it', origin)).stderr).toContain('Complete: 87 records');
  expect([columnOf('shop.csv', 'name'), columnOf('plants.csv', 'name')]).toEqual([namesOf(data), namesOf(data)]);
  await follow('first-table', 'Choose the columns', origin);
  const cheap = data.filter(({ cost }) => cost < 40).map(({ name, cost, soil }) => [name, cost, soil]);
  expect(await readSheet(here('cheap.xlsx'))).toEqual([['plant', 'price', 'soil'], ...cheap]);
  await follow('first-table', 'Do it again', origin);
  expect(read('changes.md')).toContain('Nothing has changed');
});

test.describe('it got the wrong thing', () => {
  test('the app opens', async ({ start }) => {
    const [command] = blocksOf('wrong-thing', 'It got the wrong thing');
    const app = launch('bash', ['-c', `exec ${forSite(command, (await start(nursery)).origin)}`], {
      ...withDowser(),
      BROWSER: 'none',
    });
    await expect.poll(() => app.output.stdout, { timeout: 30_000 }).toMatch(/^http.*\n/);
    expect((await fetch(app.output.stdout.trim())).status).toBe(200);
    app.child.kill();
    expect((await app).code).toBe(0);
  });

  test('another list, a column, a pager and selectors', async ({ start }) => {
    const { origin, data } = await start(nursery);
    for (const line of blocksOf('wrong-thing', 'It took another list')[0].trim().split('\n')) {
      await succeeds(`rm -f courses.csv; ${forSite(line, origin)}`);
      expect(columnOf('courses.csv', 'Where')).toEqual(['Room 1', 'Room 2', 'Room 3', 'Room 4']);
    }
    for (const heading of ['A column is missing', 'It stopped', 'Nothing helps'])
      await follow('wrong-thing', heading, origin);
    expect(columnOf('beds.csv', 'bed')).toEqual(data.slice(0, 6).map(({ id }) => `bed ${id % 17}`));
    expect(columnOf('plants.csv', 'title')).toEqual(namesOf(data));
    expect(columnOf('own.csv', 'price').map(Number)).toEqual(data.map(({ cost }) => cost));
  });
});

test.describe('a shop', () => {
  test('three levels deep, in SQLite', async ({ start }) => {
    await follow('shop', 'Three levels deep', (await start(deepShop())).origin);
    const [query] = blocksOf('shop', 'Three levels deep', 'sql');
    expect(new Database(here('shop.sqlite')).prepare(query).raw(true).all()).toEqual(
      PRODUCTS.slice(0, 7).map(({ name, cost, reviews }) => [name, cost, reviews.length]),
    );
  });

  test("products' own pages, from a list and from a crawl", async ({ start }) => {
    const { origin } = await start(deepShop());
    await follow('shop', "Each product's own page", origin);
    expect(columnOf('ferns.csv', 'price').map(Number)).toEqual(PRODUCTS.slice(0, 7).map(({ cost }) => cost));
    await follow('shop', 'Every product page', origin);
    expect(columnOf('products.csv', 'name').sort()).toEqual(namesOf(PRODUCTS).sort());
  });
});

test.describe('behind a search or a sign-in', () => {
  test('a form, and many terms', async ({ start }) => {
    const [form, finder] = await Promise.all([register, search()].map(start));
    await follow('search-and-sign-in', 'A search form', form.origin);
    expect(columnOf('found.csv', 'title')).toEqual(namesOf(form.data.filter(({ soil }) => soil === 'peat')));
    writeFileSync(here('terms.txt'), 'Acer\nBetula');
    await follow('search-and-sign-in', 'Many search terms', finder.origin);
    expect(recordsIn(read('hits.jsonl')).map(({ _q }) => _q)).toEqual(
      ['Acer', 'Betula'].flatMap((term) => hitsFor(finder, term).map(() => term)),
    );
  });

  test('a sign-in, by steps and by a saved state', async ({ start }) => {
    const { origin, data } = await start({
      answer(q, live) {
        const answer = members.answer(q, live);
        return answer?.body ? { ...answer, body: answer.body.replace('>Enter<', '>Sign in<') } : answer;
      },
    });
    for (const block of blocksOf('search-and-sign-in', 'A sign-in')) {
      await succeeds(`rm -f orders.csv; ${forSite(block, origin)}`, { DOWSER_PASSWORD: PASSWORD });
      expect(columnOf('orders.csv', 'name')).toEqual(namesOf(data));
    }
    expect(read('orders.yaml')).not.toContain('p4ss');
  });
});

test("an API with a key, and a page's own API", async ({ start }) => {
  const DOWSER_KEY = 'k3y-9f8e7d6c5b4a';
  const hasKey = (q) => q.query.get('api_key') === DOWSER_KEY || q.headers.authorization === `Bearer ${DOWSER_KEY}`;
  const api = await start({ answer: (q, live) => (hasKey(q) ? plainApi(q, live) : json({ error: 'no key' }, 401)) });
  const { stderr } = await follow('api-key', 'A key in the address', api.origin, { DOWSER_KEY });
  await follow('api-key', 'A key in a header', api.origin, { DOWSER_KEY });
  expect([stderr.match(/Complete: 87 records/g).length, columnOf('plants.csv', 'name')]).toEqual([
    2,
    namesOf(api.data),
  ]);
  expect(stderr + read('plants.yaml') + read('shop.yaml')).not.toContain(DOWSER_KEY);
  await follow('api-key', "A page's own API", (await start(plain)).origin);
  expect(Object.keys(JSON.parse(read('api.json')).paths)).toContain('/api/plants');
});

test.describe('from a program', () => {
  for (const [heading, language, program, file] of [
    ['Python', 'python', 'python3', 'own.py'],
    ['R\n', 'r', 'Rscript', 'own.R'],
    ['TypeScript', 'ts', process.execPath, 'own.mjs'],
  ])
    test(`in ${heading.trim()}`, async ({ start }) => {
      test.skip(spawnSync(program, ['--version']).status !== 0, `${program} is not installed`);
      const code = forSite(blocksOf('programs', heading, language)[0], (await start({ ...plain, count: 15 })).origin);
      writeFileSync(here(file), language === 'ts' ? transformSync(code, { loader: 'ts' }).code : code);
      expect((await succeeds(`"${program}" ${file}`)).stdout.trim()).toBe('15');
    });

  test('results as JSON', async ({ start }) => {
    const { stderr } = await follow('programs', 'Results as JSON', (await start(plain)).origin);
    const [{ estimate }, { records }] = ['preview.json', 'report.json'].map((name) => JSON.parse(read(name)));
    expect([estimate.total, records, JSON.parse(stderr.trim().split('\n').at(-1)).status]).toEqual([
      87,
      87,
      'complete',
    ]);
  });
});

test('for agents: each set-up starts the server, and Markdown is on the command line', async ({ start }) => {
  const lines = blocksOf('agents', 'Set it up')[0].trim().split('\n');
  const { args } = JSON.parse(blocksOf('agents', 'Set it up', 'json')[0].replace('/path/to', '.')).mcpServers.dowser;
  for (const words of [...lines.map((line) => line.split(' -- dowser ')[1].split(' ')), args]) {
    const { tools, client } = await connect(words);
    await client.close();
    expect(tools).toHaveLength(5);
  }
  const { origin, data } = await start(blog);
  expect((await follow('agents', 'On the command line', origin)).stdout).toContain(`# ${data[0].name}\n`);
});
