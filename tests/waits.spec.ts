// What a run waits for, and what it sends before its first record. Times are in the benchmark.

import { expect } from '@playwright/test';
import { deliver, run, scrape } from 'dowser';
import { listPage } from '../fixtures/pages.ts';
import { html, json } from '../fixtures/server.ts';
import { slice } from '../fixtures/sites/case.ts';
import { advertiser, longPoll, slowShop, withAdverts } from '../fixtures/sites/cluttered.ts';
import { here } from './support/command.ts';
import { drain, tagsOf, test } from './support/scraping.ts';

const asked = ({ log }, form: RegExp) => log.map(({ url }) => url).filter((url) => form.test(url));

test('a host that never answers holds up no list, and no page is fetched twice', async ({ start }) => {
  const live = await start(withAdverts(await start(advertiser())));
  const { tags, report } = await drain(scrape(live.url, { delay: 0 }));
  expect([report.status, tags, asked(live, /^\/(?:\?|$)/)]).toEqual([
    'complete',
    tagsOf(live.data),
    ['/', '/?page=2', '/?page=3'],
  ]);
});

test("a slow host's script that adds to the rows is waited for after all", async ({ start }) => {
  const other = await start(
    advertiser(
      `for (const [n, row] of [...document.querySelectorAll('main li')].entries()) row.insertAdjacentHTML('beforeend', '<i class="left">' + (n + 3) + ' left</i>')`,
    ),
  );
  const site = withAdverts(other, 40);
  const live = await start({
    ...site,
    // The script comes only once the first page has been read without it.
    async answer(q, own) {
      if (q.number('page') === 2) other.state.release();
      return site.answer(q, own);
    },
  });
  const { lines } = await drain(scrape(live.url));
  expect([lines.length, lines.filter((line) => !/ left/.test(line))]).toEqual([40, []]);
});

test('a list that comes on a long poll is read in the visit that learned it, and by its recipe', async ({ start }) => {
  const live = await start(longPoll);
  const learning = scrape(live.url, { delay: 0 });
  const first = await drain(learning);
  expect([first.report.status, first.tags, asked(live, /from=0/).length]).toEqual(['complete', tagsOf(live.data), 1]);
  const fresh = await start(longPoll);
  expect((await drain(run({ ...learning.recipe, page: fresh.url }, { delay: 0 }))).tags).toEqual(first.tags);
});

test('the first record comes before any larger page is asked for', async ({ start }) => {
  const live = await start(slowShop(await start(advertiser()), 400, 0));
  const learning = scrape(live.url, { delay: 0 });
  const sizes = () => [...new Set(asked(live, /limit/).map((url) => /limit=(\d+)/.exec(url)[1]))];
  const seen = [];
  for await (const _ of learning) seen.push(sizes());
  expect([seen.length, seen[0], seen.at(-1)]).toEqual([400, ['20'], ['20', '500', '100']]);
  expect(learning.recipe.paging.size).toBe(100);
});

test('whether a cookie is needed is found out after the records, and only for a recipe that is saved', async ({
  start,
}) => {
  const shop = slowShop(await start(advertiser()), 70, 0);
  const live = await start({ ...shop, app: { ...shop.app, head: '<script>document.cookie = "visitor=1"</script>' } });
  const bare = () => live.log.filter(({ path }) => path === '/api/rows').map(({ headers }) => !headers.cookie);
  await deliver(scrape(live.url, { delay: 0 }), { output: here('one.jsonl') });
  expect(bare()).toEqual([false, false, false, false]);
  live.log = [];
  const { recipe } = await deliver(scrape(live.url, { delay: 0 }), {
    output: here('two.jsonl'),
    saveRecipe: here('r.yaml'),
  });
  expect([bare(), recipe.credentials]).toEqual([[false, false, false, false, true], undefined]);
});

test('a range in any header is the total', async ({ start }) => {
  const live = await start({
    count: 30,
    answer: (q, { data }) =>
      q.path === '/api' &&
      json(slice(data, q.number('offset'), 10), 200, {
        resources: `${q.number('offset')}-${q.number('offset') + 9}/30`,
      }),
  });
  expect((await drain(scrape(`${live.origin}/api?offset=0`, { delay: 0 }))).report.expected).toBe(30);
});

test('a "Next" that keeps its address on the last page, but is disabled there, is not followed', async ({ start }) => {
  const live = await start({
    count: 60,
    answer(q, { data }) {
      const at = q.number('page', 1);
      const next = `<li class="${at === 6 ? 'disabled' : ''}"><a href="/?page=${at + 1}">Next</a></li>`;
      return (
        q.path === '/' && html(listPage(slice(data, Math.min(at, 6) * 10 - 10, 10), `<ul class="pager">${next}</ul>`))
      );
    },
  });
  const { report } = await drain(scrape(live.url, { delay: 0 }));
  expect([report.status, report.records, asked(live, /page=7/)]).toEqual(['complete', 60, []]);
});
