// What the commands say and keep about parts, doubts that are accepted, and losses since the last run.

import { expect } from '@playwright/test';
import { layout, listPage, tiles } from '../fixtures/pages.ts';
import { plants } from '../fixtures/plants.ts';
import { html, json } from '../fixtures/server.ts';
import { catalogue, plantAt } from '../fixtures/sites/catalogue.ts';
import { parts } from '../fixtures/sites/parts.ts';
import { read, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const LETTERS = parts['letters, of which some are empty and the later ones have pages'];

test('a page that shows one year says so, and names the others', async ({ start }) => {
  const live = await start({ ...parts['one year of several, between two others'], path: '/' });
  const shown = await reported(['scrape', live.url, '--save-recipe', 'one.yaml']);
  const again = await reported(['run', 'one.yaml']);
  for (const { code, report, stderr } of [shown, again]) {
    expect([code, report.records, report.scope]).toEqual([0, 15, { year: '2024' }]);
    expect(stderr).toMatch(/also offers 2022, 2023; .*--all-parts/);
  }
  const all = await reported(['scrape', live.url, '--all-parts']);
  expect([all.code, all.report.records, all.report.scope, all.report.advice]).toEqual([
    0,
    45,
    { year: '(all 3)' },
    null,
  ]);
});

test("tabs that lead to the rows' own pages are no parts, and nor is a field's label", async ({ start }) => {
  const views = ['log', 'plant', 'tree'].map(
    (view) => `<a class="${view === 'log' ? 'active' : ''}" href="/?bed=1&view=${view}">${view}</a>`,
  );
  const field = '<form><label><input type="checkbox">exact</label> <a href="/?bed=1&view=help">?</a></form>';
  const live = await start({
    count: 13,
    answer: (q, { data }) =>
      q.path === '/' &&
      html(
        layout(`${field}<p>${views.join(' ')}</p><ul>${tiles(data)}</ul>`).replaceAll(
          '/plant/',
          '/?bed=1&view=plant&id=',
        ),
      ),
  });
  const { code, report } = await reported(['scrape', `${live.url}?bed=1&view=log`]);
  expect([code, report.records, report.advice]).toEqual([0, 13, null]);
});

test('a menu is no filter in force because another parameter has its value', async ({ start }) => {
  const form = '<form><select name="column"><option>cost<option selected>soil<option>name</select></form>';
  const live = await start({
    count: 13,
    answer: (q, { data }) => q.path === '/' && html(layout(`${form}<ul>${tiles(data)}</ul>`)),
  });
  const adviceAt = async (query) => (await reported(['scrape', live.url + query])).report.advice;
  expect([await adviceAt('?facet=soil'), await adviceAt('?column=soil')]).toEqual([
    null,
    expect.stringContaining('only "soil"'),
  ]);
});

test('a sweep over the letters reads each of them once', async ({ start }) => {
  const live = await start(LETTERS);
  const { code, records } = await reported(['scrape', `${live.url}?l=B`, `${live.url}?l=C`]);
  expect([code, records.length, live.log.filter(({ url }) => /l=[D-L]/.test(url))]).toEqual([0, 24, []]);
});

test('a letter that has lost all its records stops a nightly run, until that is accepted', async ({ start }) => {
  const live = await start(LETTERS);
  await reported(['scrape', live.url, '--save-recipe', 'all.yaml', '-o', 'all.csv']);
  const before = read('all.csv');
  live.data = live.data.filter(({ name }) => !name.startsWith('C'));
  const { code, report } = await reported(['run', 'all.yaml', '-o', 'all.csv']);
  expect([code, report.doubts[0].kind, read('all.csv')]).toEqual([3, 'history', before]);
  expect(report.reason).toContain('the part "C" has no records, and had 12');
  expect((await reported(['run', 'all.yaml', '-o', 'all.csv', '--accept-count'])).code).toBe(0);
});

test("a crawl's selector that now finds one banner on every page stops the run", async ({ start }) => {
  const live = await start(
    catalogue(12, (q, site) => {
      const plant = plantAt(q, site, '/plant/');
      return plant && html(layout(`<p class="lead">${site.state.banner ?? plant.name}</p>`));
    }),
  );
  const crawl = () => reported(['crawl', live.url, '--match', '/plant/*', '--css', '.lead', '--state', 'state']);
  expect((await crawl()).code).toBe(0);
  live.state.banner = 'Free delivery this week';
  const { code, report } = await crawl();
  expect([code, report.reason]).toEqual([3, expect.stringContaining('every record has "Free delivery this week"')]);
});

test.describe('a doubt', () => {
  const miscounted = { count: 13, answer: (q, { data }) => q.path === '/' && json({ plants: data, total: 14 }) };

  test('that is accepted is kept in the recipe, and shown in the report', async ({ start }) => {
    const live = await start(miscounted);
    const doubted = await reported(['scrape', live.url]);
    const [, kind] = /add --accept (\w+)\.$/.exec(doubted.report.reason);
    expect([doubted.code, doubted.report.doubts[0].kind]).toEqual([3, kind]);
    await reported(['scrape', live.url, '--accept', kind.toUpperCase(), '--save-recipe', 'list.yaml']);
    const { code, report } = await reported(['run', 'list.yaml']);
    expect([code, report.records, report.evidence.map(({ kind }) => kind)]).toEqual([0, 13, ['accepted']]);
  });

  test('of another kind, or a fault, still stands', async ({ start }) => {
    const live = await start({
      answer: (q, { data }) =>
        q.path === '/' &&
        (q.number('page', 1) > 1 ? json({}, 403) : json({ plants: data.slice(0, 10), next: '/?page=2' })),
    });
    expect((await reported(['scrape', (await start(miscounted)).url, '--accept', 'pager'])).code).toBe(3);
    expect((await reported(['scrape', live.url, '--accept', 'pager,cap,coverage,total'])).code).toBe(3);
    const { code, stderr } = await runCommand(['scrape', live.url, '--accept', 'fault']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('give one of total, more')]);
  });

  test('about a pager that a list has grown is settled by learning it', async ({ start }) => {
    const live = await start({
      count: 8,
      answer(q, { data }) {
        if (q.path === '/more') return html(tiles(data.slice(10)));
        const press = `fetch('/more').then((r) => r.text()).then((rows) => { this.remove(); document.querySelector('.w55b').innerHTML += rows; })`;
        return (
          q.path === '/' &&
          html(listPage(data.slice(0, 10), data.length > 10 ? `<button onclick="${press}">Show more</button>` : ''))
        );
      },
    });
    await reported(['scrape', live.url, '--save-recipe', 'list.yaml']);
    live.data = plants(14);
    const unhealed = await reported(['run', 'list.yaml', '--no-heal']);
    expect([unhealed.code, unhealed.report.doubts[0].kind]).toEqual([3, 'pager']);
    const { code, report } = await reported(['run', 'list.yaml']);
    expect([code, report.records, report.healed]).toEqual([0, 14, true]);
  });

  test('about rows among the records that are in none of them stands', async ({ start }) => {
    const live = await start({
      count: 8,
      answer(q, { data, state }) {
        const others = (plant) =>
          state.isMixed ? `<div><table><tr><td>A cutting of ${plant.name}<td>${plant.added}</table></div>` : '';
        return (
          q.path === '/' && html(layout(`<ul>${data.map((plant) => tiles([plant]) + others(plant)).join('')}</ul>`))
        );
      },
    });
    await reported(['scrape', live.url, '--save-recipe', 'list.yaml']);
    live.state.isMixed = true;
    const { code, report } = await reported(['run', 'list.yaml', '--no-heal']);
    expect([code, report.reason]).toEqual([3, expect.stringContaining('7 rows among the records are in none of them')]);
  });
});
