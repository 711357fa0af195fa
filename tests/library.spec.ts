import { expect } from '@playwright/test';
import { ExactNumber, IncompleteError, MemoryPaceStore, scrape, UsageError } from 'dowser';
import { layout, tiles } from '../fixtures/pages.ts';
import { otherPlants } from '../fixtures/plants.ts';
import { html, reply } from '../fixtures/server.ts';
import { plain, plainApi } from '../fixtures/sites/case.ts';
import { verdicts } from '../fixtures/sites/verdicts.ts';
import { drain, tagsOf, test } from './support/scraping.ts';

const data = { path: '/api/plants', answer: plainApi };

test('a partial list ends its iteration with an error that holds the report', async ({ start }) => {
  const live = await start(verdicts['a cap below the total']);
  const error = await scrape(live.url, { delay: 0 })
    .toArray()
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(IncompleteError);
  expect(error.report).toMatchObject({ status: 'partial', records: 50, expected: 87 });
});

test('a bad option throws at once', () => {
  expect(() => scrape('https://example.org', { delay: -1 })).toThrow(UsageError);
});

test('leaving the loop stops the requests', async ({ start }) => {
  const live = await start(data);
  const run = scrape(live.url, { delay: 0 });
  for await (const _ of run) break;
  expect([run.report.status, run.report.records, live.log.length]).toEqual(['partial', 1, 3]);
});

test('a signal ends a wait', async ({ start }) => {
  const live = await start(data);
  const stop = new AbortController();
  const running = drain(scrape(live.url, { delay: 500, signal: stop.signal }));
  await expect.poll(() => live.log.length).toBe(1);
  stop.abort();
  expect((await running).report).toMatchObject({ status: 'failed', reason: 'The run was interrupted.' });
});

test('large numbers arrive exact', async ({ start }) => {
  const live = await start({
    answer: (q) => q.path === '/' && reply('application/json', '[{"id":9007199254740993},{"id":9007199254740992}]'),
  });
  expect(await scrape(live.url, { delay: 0 }).toArray()).toEqual([
    { id: new ExactNumber('9007199254740993') },
    { id: new ExactNumber('9007199254740992') },
  ]);
});

test('runs that share a pace store keep one pace', async ({ start }) => {
  const live = await start({ ...data, count: 24 });
  const paceStore = new MemoryPaceStore();
  await Promise.all([1, 2].map(() => scrape(live.url, { delay: 0.3, paceStore }).toArray()));
  const times = live.log.filter(({ path }) => path === data.path).map(({ at }) => at);
  expect(Math.min(...times.slice(1).map((at, n) => at - times[n]))).toBeGreaterThan(200);
});

test('of two likely lists, the report names the text that picks the other', async ({ start }) => {
  const live = await start({
    count: 9,
    answer: (q, site) =>
      q.path === '/' &&
      html(
        layout(
          `<h2>Indoors</h2><ul>${tiles(site.data)}</ul><h2>Outdoors</h2><ol>${tiles(otherPlants(11).slice(3))}</ol>`,
        ),
      ),
  });
  const first = await drain(scrape(live.url, { delay: 0 }));
  const second = await drain(scrape(live.url, { delay: 0, want: first.report.alternative }));
  expect([first.tags, second.tags]).toEqual([tagsOf(live.data), tagsOf(otherPlants(11).slice(3))]);
});

test('a sandbox that cannot start is named, with the way round it', async ({ start }) => {
  test.skip(process.getuid?.() !== 0, 'only for root is it sure not to start');
  const { report } = await drain(scrape((await start(plain)).url, { delay: 0, sandbox: true }));
  expect(report).toMatchObject({
    status: 'failed',
    reason: expect.stringMatching(/sandbox cannot start.*--no-sandbox/),
  });
});
