import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findBrowsers } from '../dist/browser/locate.js';
import { listPage } from '../fixtures/pages.ts';
import { html, json, type Site } from '../fixtures/server.ts';
import { slice } from '../fixtures/sites/case.ts';
import { catalogue } from '../fixtures/sites/catalogue.ts';
import { advertiser, longPoll, slowShop, withAdverts } from '../fixtures/sites/cluttered.ts';
import { MAIN } from '../tests/support/command.ts';
import { test } from '../tests/support/scraping.ts';
import { measure, median, printRow, RUNS } from './measure.ts';

const [FLOOR, CRAWLEE, CHEERIO] = ['floor', 'crawlee', 'cheerio'].map((name) =>
  resolve(import.meta.dirname, `rivals/${name}.mjs`),
);
const BROWSER = findBrowsers()[0]?.executablePath ?? '';
const EIGHT = ['--quiet', '--delay', '0', '--concurrency', '8'];
const ONE = ['--quiet', '--delay', '0'];

const shop = (largestPage: number): Site => ({
  count: 10_000,
  app: {
    load: `at ??= 1; const page = await ask('/api/plants?size=20&page=' + at); return { rows: page.plants, next: at * 20 < page.total ? at + 1 : null };`,
  },
  async answer(q, { data }) {
    if (q.path !== '/api/plants') return;
    await sleep(20);
    const size = Math.min(q.number('size'), largestPage);
    return json({ plants: slice(data, (q.number('page') - 1) * size, size), total: data.length });
  },
});

/** Each contestant is a name, its arguments, and whether it is so slow that it runs only once. The first two are the yardsticks. */
async function race(live, contestants: [string, string[], boolean?][]) {
  const rows = [];
  const only = new RegExp(process.env.ONLY ?? '');
  for (const [name, args, isSlow] of contestants.filter(([one]) => only.test(one))) {
    live.log.length = 0;
    const watched = await measure(args, live.data.length, { watch: true });
    rows.push({ name, args, watched, requests: live.log.length, times: isSlow ? [watched.seconds] : [], isSlow });
  }
  // In turns, so that a busy minute on the machine falls on all alike.
  for (let run = 0; run < RUNS; run++)
    for (const row of rows.filter(({ isSlow }) => !isSlow))
      row.times.push((await measure(row.args, live.data.length)).seconds);
  const [crawlee, floor] = ['Crawlee', 'Floor'].map((name) =>
    median(rows.find((row) => row.name === name)?.times ?? []),
  );
  console.log(`\n${test.info().title}\n`);
  printRow('Contestant', 'Seconds', 'Faster than Crawlee', 'Of the floor', 'Requests', 'Peak MB');
  for (const { name, times, requests, watched } of rows) {
    const ratios = [crawlee / median(times), median(times) / floor].map((ratio) =>
      ratio ? `${ratio.toFixed(ratio < 2 ? 2 : 1)}x` : '',
    );
    printRow(name, median(times).toFixed(2), ...ratios, requests, watched.megabytes);
  }
}

for (const [title, size] of [
  ['10,000 records; the page size can grow to 200', 200],
  ['10,000 records; fixed pages of 20', 20],
] as const) {
  test(title, async ({ start }) => {
    const live = await start(shop(size));
    await measure([MAIN, 'scrape', live.url, ...EIGHT, '--save-recipe', 'r.yaml'], 10_000);
    await race(live, [
      ['Crawlee', [CRAWLEE, 'list', live.url, BROWSER]],
      ['Floor', [FLOOR, `${live.origin}/api/plants`, `${size}`, '10000']],
      ['`scrape`, 8 at once', [MAIN, 'scrape', live.url, ...EIGHT]],
      ['`run`, 8 at once', [MAIN, 'run', 'r.yaml', ...EIGHT]],
      ['`scrape`, 1 at once', [MAIN, 'scrape', live.url, ...ONE]],
      ['`run`, 1 at once', [MAIN, 'run', 'r.yaml', ...ONE]],
      ...(size > 20 ? [['`scrape`, default delay', [MAIN, 'scrape', live.url, '--quiet'], true]] : []),
    ]);
  });
}

/** Each page links to the next, and by number to those around it and to the last. */
const served: Site = {
  count: 10_000,
  async answer(q, { data }) {
    if (q.path !== '/') return;
    await sleep(20);
    const at = q.number('page', 1);
    const link = (page: number, label: unknown = page, rel = '') =>
      `<a ${rel} href="${page > 1 ? `/?page=${page}` : '/'}">${label}</a>`;
    const near = [-3, -2, -1, 0, 1, 2, 3].map((step) => at + step).filter((page) => page > 0 && page <= 500);
    const numbers = near.map((page) => (page === at ? `<b>${page}</b>` : link(page))).join(' ');
    const pager = `<nav class="pager">${numbers} ${at < 497 ? `… ${link(500)}` : ''} ${at < 500 ? link(at + 1, 'Next', 'rel="next"') : ''}</nav>`;
    return html(listPage(slice(data, at * 20 - 20, 20), pager));
  },
};

test('500 pages of HTML', async ({ start }) => {
  const live = await start(served);
  await measure([MAIN, 'scrape', live.url, ...EIGHT, '--save-recipe', 'r.yaml'], 10_000);
  await race(live, [
    ['Crawlee', [CHEERIO, live.url, '.pager a']],
    ['Crawlee, by "Next" alone', [CHEERIO, live.url, 'a[rel=next]']],
    ['`scrape`, 8 at once', [MAIN, 'scrape', live.url, ...EIGHT]],
    ['`run`, 8 at once', [MAIN, 'run', 'r.yaml', ...EIGHT]],
  ]);
});

test('300 detail pages', async ({ start }) => {
  const live = await start(catalogue(300));
  const crawl = [MAIN, 'crawl', live.url, '--match', '/plant/*'];
  await race(live, [
    ['Crawlee', [CRAWLEE, 'details', live.url, BROWSER]],
    ['`crawl`, 8 at once', [...crawl, ...EIGHT]],
    ['`crawl`, 1 at once', [...crawl, ...ONE]],
  ]);
});

/** The mean gap between two requests at the default delay, in seconds. */
const GAP = 1.25;

test('slow and cluttered sites, at the default delay', async ({ start }) => {
  const dead = await start(advertiser());
  // The least is robots.txt and the page, and then each page of the list in its largest size.
  const sites: [string, Site, number, number][] = [
    ['An app whose API takes 2 s; 1,000 records', slowShop(dead, 1000, 2000), GAP + 2, GAP + 10 * (GAP + 2)],
    ['Ten pages of HTML that take 1 s', withAdverts(dead, 200, 1000), GAP + 1, 10 * (GAP + 1)],
    ['Four pages on a long poll', longPoll, GAP, 4 * GAP],
  ];
  printRow('Site', 'First record', 'The least', 'All', 'The least');
  for (const [name, site, leastFirst, least] of sites) {
    const live = await start(site);
    const { first, seconds } = await measure([MAIN, 'scrape', live.url, '--quiet'], live.data.length);
    printRow(name, ...[first, leastFirst, seconds, least].map((time) => time.toFixed(1)));
  }
});
