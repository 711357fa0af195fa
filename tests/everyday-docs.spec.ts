import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import Database from 'libsql';
import { dashboard, hitsFor, locator, product, search } from '../fixtures/sites/everyday.ts';
import { articlesOf, council, dayOf, jobBoard, MEETINGS, news, pdf } from '../fixtures/sites/newsroom.ts';
import { deepShop, PRODUCTS } from '../fixtures/sites/tree.ts';
import { here, launch, MAIN, read, recordsIn } from './support/command.ts';
import { test } from './support/scraping.ts';

const SECTIONS = ['everyday', 'child-tables'].flatMap((name) =>
  readFileSync(resolve(import.meta.dirname, `../docs/${name}.md`), 'utf8')
    .split(/^## /m)
    .slice(1),
);
const tableOf = (name: string) => parse(read(name), { columns: true });
const sectionOf = (heading: string) => SECTIONS.find((section) => section.startsWith(heading));

/** Runs the commands under a heading as they stand, with `$SITE` for each address of the docs. `line` picks one. */
async function follow(heading: string, sites: Record<string, string>, line?: number) {
  const block = /```sh\n(.*?)```/s.exec(sectionOf(heading))[1];
  const commands = (line === undefined ? block : block.split('\n')[line])
    .replaceAll('https://example.org', sites.site)
    .replace(/https:\/\/\$board\.example\.org/, () => '$(printenv "$board")');
  const script = `set -e; dowser() { "$NODE" "$MAIN" "$@" --delay 0; }\n${commands}`;
  const { code, stderr } = await launch('bash', ['-c', script], { NODE: process.execPath, MAIN, ...sites });
  expect(code, stderr).toBe(0);
}

test("a council's agendas, and their papers", async ({ start }) => {
  const { origin: site } = await start(council());
  await follow("A council's meetings", { site });
  await follow('The papers', { site });
  const wanted = MEETINGS.flatMap(({ room, items }) =>
    (items.length > 0 ? items : [{ item: '' }]).map((one) => ({ room, ...one })),
  );
  const rows = tableOf('agendas.csv');
  expect(rows.map(({ room, item }) => [room, item])).toEqual(wanted.map(({ room, item }) => [room, item]));
  expect(rows.map(({ paper_path }) => paper_path && readFileSync(here(paper_path)))).toEqual(
    wanted.map(({ paper }) => (paper ? pdf(paper) : '')),
  );
  expect(rows[2].paper_path).toBe('papers/Licensing/reservoir-repairs-6.pdf');
});

test('the last 30 days, then what is new', async ({ start }) => {
  const live = await start(news());
  await follow('The last 30 days', { site: live.origin }, 0);
  Object.assign(live, { state: { fresh: 3 }, log: [] });
  await follow('The last 30 days', { site: live.origin }, 1);
  const recent = articlesOf(live).filter(({ date }) => date >= dayOf(30));
  expect(tableOf('news.csv').map(({ title, text }) => [title, text.length > 500])).toEqual(
    recent.map(({ title }) => [title, true]),
  );
  expect(live.log.map(({ path }) => path.split('/')[1])).toEqual([
    'robots.txt',
    ...Array(8).fill('news'),
    ...Array(3).fill('story'),
  ]);
});

test('four boards in one table, and what has changed', async ({ start }) => {
  const [north, ...others] = await Promise.all(
    ['North', 'South', 'East', 'West'].map((town, n) => start(jobBoard(town, n < 2))),
  );
  const sites = { north: north.origin, south: others[0].origin, east: others[1].origin, west: others[2].origin };
  await follow('Four job boards', sites);
  expect(
    tableOf('jobs.csv').map(({ _recipe, location, company }) => [_recipe, location.toLowerCase(), company.slice(-5)]),
  ).toEqual(Object.keys(sites).flatMap((name) => Array(12).fill([name, name, 'Works'])));
  north.state.edit = ([job, ...rest]) => [{ ...job, salary: 31_000 }, ...rest];
  await follow('What has changed', sites);
  expect(read('changes.md')).toContain(/```\n\n```\n(.*?)```/s.exec(sectionOf('What has changed'))[1]);
});

test('search terms', async ({ start }) => {
  const live = await start(search());
  writeFileSync(here('terms.txt'), 'Acer\nBetula');
  await follow('200 search terms', { site: live.origin });
  expect(recordsIn(read('hits.jsonl')).map(({ _q }) => _q)).toEqual(
    ['Acer', 'Betula'].flatMap((term) => hitsFor(live, term).map(() => term)),
  );
});

test('a store locator', async ({ start }) => {
  await follow('A store locator', { site: (await start(locator('point'))).origin });
  expect(JSON.parse(read('shops.geojson')).features.length).toBeGreaterThan(100);
});

test('a price over time', async ({ start }) => {
  await follow("One product's price", { site: (await start(product('api'))).origin });
  expect(tableOf('prices.csv').map(({ cost }) => cost)).toEqual(['3.5', '3.5']);
});

test('a dashboard', async ({ start }) => {
  await follow('A dashboard', { site: (await start(dashboard)).origin });
  expect(readdirSync(here('data'))).toEqual(['permits.jsonl', 'rain.jsonl', 'top.jsonl']);
});

test('a shop three levels deep, in SQLite', async ({ start }) => {
  const { origin: site } = await start(deepShop());
  await follow('A shop, three levels deep', { site });
  const query = /```sql\n(.*?)```/s.exec(sectionOf('A shop, three levels deep'))[1];
  expect(new Database(here('shop.sqlite')).prepare(query).raw(true).all()).toEqual(
    PRODUCTS.slice(0, 7).map(({ name, cost, reviews }) => [name, cost, reviews.length]),
  );
});
