import { readdirSync, readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { dashboard, locator, product } from '../fixtures/sites/everyday.ts';
import { articlesOf, council, dayOf, jobBoard, MEETINGS, news, pdf } from '../fixtures/sites/newsroom.ts';
import { here, read } from './support/command.ts';
import { blocksOf, follow, forSite, succeeds } from './support/guides.ts';
import { test } from './support/scraping.ts';

const tableOf = (name: string) => parse(read(name), { columns: true });

test("a council's agendas, and their papers", async ({ start }) => {
  const { origin: site } = await start(council());
  await follow('everyday', "A council's meetings", site);
  await follow('everyday', 'The papers', site);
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
  const [first, daily] = forSite(blocksOf('everyday', 'The last 30 days')[0], live.origin).split('\n');
  await succeeds(first);
  Object.assign(live, { state: { fresh: 3 }, log: [] });
  await succeeds(daily);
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
  await follow('everyday', 'Four job boards', '', sites);
  expect(
    tableOf('jobs.csv').map(({ _recipe, location, company }) => [_recipe, location.toLowerCase(), company.slice(-5)]),
  ).toEqual(Object.keys(sites).flatMap((name) => Array(12).fill([name, name, 'Works'])));
  north.state.edit = ([job, ...rest]) => [{ ...job, salary: 31_000 }, ...rest];
  await succeeds('dowser run north.yaml south.yaml east.yaml west.yaml -o jobs.csv --changes changes.md');
  expect(read('changes.md')).toContain('### Changed\n\n- **Harbour keeper in North** · salary: 30000 → 31000\n');
});

test('a store locator', async ({ start }) => {
  await follow('everyday', 'A store locator', (await start(locator('point'))).origin);
  expect(JSON.parse(read('shops.geojson')).features.length).toBeGreaterThan(100);
});

test('a price over time', async ({ start }) => {
  await follow('everyday', "One product's price", (await start(product('api'))).origin);
  expect(tableOf('prices.csv').map(({ cost }) => cost)).toEqual(['3.5', '3.5']);
});

test('a dashboard', async ({ start }) => {
  await follow('everyday', 'A dashboard', (await start(dashboard)).origin);
  expect(readdirSync(here('data'))).toEqual(['permits.jsonl', 'rain.jsonl', 'top.jsonl']);
});
