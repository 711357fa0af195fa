import { expect } from '@playwright/test';
import { council, MEETINGS } from '../fixtures/sites/newsroom.ts';
import { deepShop, PRODUCTS } from '../fixtures/sites/tree.ts';
import { NO_BROWSER, read, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

const AGENDA = ['--detail-rows', '.agenda li', '--detail-field', 'item=h3', '--detail-field', 'paper=a::attr(href)'];
const ITEMS = MEETINGS.flatMap(({ items }) => (items.length > 0 ? items.map(({ item }) => item) : [null]));
const itemsOf = ({ records }) => records.map(({ item }) => item);

for (const agenda of ['plain', 'with a script', 'by a script'] as const)
  test(`an agenda (${agenda}) gives a row for each item, and a meeting with none keeps one`, async ({ start }) => {
    const live = await start(council(agenda));
    const run = await reported([
      'scrape',
      live.url,
      ...AGENDA,
      '--detail-field',
      'room=:root .room',
      '--save-recipe',
      'r.yaml',
    ]);
    expect([run.code, itemsOf(run)], run.stderr).toEqual([0, ITEMS]);
    expect(run.records.map(({ room }) => room)).toEqual(
      MEETINGS.flatMap(({ items, room }) => Array(items.length || 1).fill(room)),
    );
    expect(run.records[2]).toMatchObject({
      Committee: 'Licensing',
      _url: `${live.origin}/meeting/898`,
      paper: `${live.origin}/papers/898/0/report.pdf`,
    });
    if (agenda === 'by a script') return;
    const again = await reported(['run', 'r.yaml'], NO_BROWSER);
    expect([again.code, again.records, again.report.healed], again.stderr).toEqual([0, run.records, false]);
  });

test('rows may come from the call of each page', async ({ start }) => {
  const live = await start(council('by a call'));
  const run = await reported(['scrape', live.url, '--detail-rows', '$.entries[*]', '--detail-field', 'item=item']);
  expect([run.code, itemsOf(run)], run.stderr).toEqual([0, ITEMS]);
  expect(run.report.pagesRendered).toBeLessThan(10);
});

test('a field alone is read from every page, and one that the list has too gets another name', async ({ start }) => {
  const live = await start(council());
  const run = await reported([
    'scrape',
    live.url,
    '--detail-field',
    'Date=.room',
    '--detail-field',
    'items=//h3 |> all',
  ]);
  expect(
    run.records.map(({ Date_detail, items }) => [Date_detail, items ?? []]),
    run.stderr,
  ).toEqual(MEETINGS.map(({ room, items }) => [room, items.map(({ item }) => item)]));
  expect([run.code, run.records[0].Date]).toEqual([0, '28 November 2026']);
});

test('rows or a field that no page has are exit 3', async ({ start }) => {
  const { url } = await start(council());
  const rows = await reported(['scrape', url, '--detail-rows', '.agneda li']);
  expect([rows.code, rows.report.reason]).toEqual([
    3,
    expect.stringContaining('--detail-rows .agneda li has no match'),
  ]);
  const field = await reported(['scrape', url, ...AGENDA, '--detail-field', 'room=.room']);
  expect([field.code, field.report.reason]).toEqual([3, expect.stringContaining('begin it with ":root "')]);
});

test('the rows are reused from the state, and found again after a redesign', async ({ start }) => {
  const live = await start(council());
  await reported(['scrape', live.url, ...AGENDA, '--save-recipe', 'r.yaml']);
  const command = ['run', 'r.yaml', '--state', 'state'];
  const first = await reported(command);
  const reused = await reported([...command, '--reuse-details']);
  expect([reused.records, reused.report.requests]).toEqual([first.records, 4]);
  live.state.mark = 'business';
  const healed = await reported([...command, '--update-recipe']);
  expect([healed.code, healed.records, healed.report.healed], healed.stderr).toEqual([0, first.records, true]);
  expect(read('r.yaml')).not.toContain('.agenda');
  expect((await reported(['run', 'r.yaml', '--no-heal'])).records).toEqual(first.records);
});

test('agendas in another layout are a doubt that names it, and no meetings without one', async ({ start }) => {
  const live = await start(council());
  live.state.markOf = ({ id }) => (id < 885 ? 'business' : 'agenda');
  const { code, report } = await reported(['scrape', live.url, ...AGENDA]);
  expect([code, report.reason]).toEqual([3, expect.stringContaining('"ol.business li"')]);
  const both = await reported(['scrape', live.url, ...AGENDA.with(1, '.agenda li, .business li')]);
  expect([both.code, itemsOf(both)]).toEqual([0, ITEMS]);
});

test('rows are known by their page and their first field, though the first meeting has none', async ({ start }) => {
  const live = await start(council());
  const command = ['scrape', live.url, ...AGENDA, '--download', 'paper', '-o', 'out.csv', '--changes', 'c.jsonl'];
  await reported(command);
  live.state.revised = '/papers/898/0/report.pdf';
  expect((await reported(command)).report.changes).toMatchObject({
    key: ['_url', 'item'],
    added: 0,
    changed: 1,
    removed: 0,
  });
  expect((await reported([...command, '--key', '_url,item'])).code).toBe(0);
});

for (const way of ['paged by links', 'loaded by a button', 'added by a script'] as const)
  test(`rows that are ${way} are read to their end`, async ({ start }) => {
    const live = await start(deepShop(way));
    const rows = ['--detail-rows', '.opinion', '--detail-field', 'said=p'];
    const run = await reported(['scrape', `${live.origin}/c/ferns`, ...rows, '--save-recipe', 'r.yaml']);
    const wanted = PRODUCTS.slice(0, 7).flatMap(({ reviews }) =>
      reviews.length > 0 ? reviews.map(({ text }) => text) : null,
    );
    expect([run.code, run.records.map(({ said }) => said)], run.stderr).toEqual([0, wanted]);
    if (way !== 'paged by links') return;
    const again = await reported(['run', 'r.yaml'], NO_BROWSER);
    expect([again.code, again.records], again.stderr).toEqual([0, run.records]);
  });
