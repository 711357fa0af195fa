import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { plants } from '../fixtures/plants.ts';
import { html, json, reply } from '../fixtures/server.ts';
import { catalogue, sheet, urlset } from '../fixtures/sites/catalogue.ts';
import { dowser, here, MAIN } from '../tests/support/command.ts';
import { startRedis } from '../tests/support/redis.ts';
import { test } from '../tests/support/scraping.ts';
import { measure, memoryOf, printRow } from './measure.ts';

const QUICK = ['--quiet', '--delay', '0', '--concurrency', '8'];

test('a million records', async ({ start }) => {
  const live = await start({
    answer: (q, { state }) =>
      q.path === '/api' &&
      json({ plants: plants(Math.min(200, state.total - q.number('from')), q.number('from')), total: state.total }),
  });
  const paging = { set: [{ at: 'query.from', start: 0, step: 'records' }], size: 200 };
  writeFileSync(
    here('r.yaml'),
    JSON.stringify({
      version: 1,
      page: live.url,
      source: 'api',
      request: { url: `${live.url}api?from=0` },
      records: { path: '$.plants[*]' },
      key: 'id',
      total: '$.total',
      paging,
    }),
  );
  printRow('Output', '100,000: seconds', '1,000,000: seconds', 'Ratio', '1,000,000: peak MB');
  for (const [format, readerPause] of [
    ['jsonl', 0],
    ['csv', 0],
    ['jsonl', 10],
    ['csv', 10],
  ] as const) {
    const runs = [];
    for (const total of [100_000, 1_000_000]) {
      live.state.total = total;
      runs.push(
        await measure([MAIN, 'run', 'r.yaml', '--format', format, ...QUICK], total + Number(format === 'csv'), {
          watch: true,
          readerPause,
        }),
      );
    }
    const [small, large] = runs;
    printRow(
      `${format}${readerPause ? ', slow pipe' : ''}`,
      small.seconds.toFixed(1),
      large.seconds.toFixed(1),
      `${(large.seconds / small.seconds).toFixed(1)}x`,
      large.megabytes,
    );
  }
  live.state.total = 500_000;
  printRow('Output', '500,000: seconds', 'Peak MB');
  for (const format of ['xlsx', 'parquet']) {
    const { seconds, megabytes } = await measure([MAIN, 'run', 'r.yaml', '-o', `out.${format}`, ...QUICK], 0, {
      watch: true,
    });
    printRow(format, seconds.toFixed(1), megabytes);
  }
});

test('a million queued addresses', async ({ start }) => {
  const live = await start({
    answer({ path }, { origin, state }) {
      const number = Number(/^\/map(\d+)/.exec(path)?.[1] ?? -1);
      if (path === '/robots.txt')
        return reply(
          'text/plain',
          Array.from({ length: state.maps }, (_, n) => `Sitemap: ${origin}/map${n}.xml`).join('\n'),
        );
      return number < 0
        ? html(sheet({ ...plants(1)[0], care: path }))
        : reply('text/xml', urlset(Array.from({ length: 50_000 }, (_, n) => `${origin}/plant/${number}-${n}`)));
    },
  });
  printRow('Queued addresses', 'Seconds', 'Peak MB');
  for (live.state.maps of [2, 20, 40]) {
    const { seconds, megabytes } = await measure(
      [MAIN, 'crawl', live.url, '--match', '/plant/*', '--limit', '10', '--quiet', '--delay', '0'],
      10,
      { watch: true },
    );
    printRow(live.state.maps * 50_000, seconds.toFixed(1), megabytes);
  }
});

test('a thousand rendered pages', async ({ start }) => {
  const signed = `<div id="app"></div><script>fetch('/api/plant/' + location.pathname.slice(7), { headers: { 'x-sign': (location.pathname.slice(7) * 7919).toString(36) } })
    .then((answer) => answer.json()).then(({ plant }) => { app.innerHTML = (${sheet})(plant); })</script>`;
  const isForged = ({ path, headers }) =>
    path.startsWith('/api/') && headers['x-sign'] !== (path.slice(11) * 7919).toString(36);
  const live = await start(
    catalogue(1000, (q) => (q.path.startsWith('/plant/') ? html(signed) : isForged(q) && json({}, 403))),
  );
  const { seconds, samples } = await measure([MAIN, 'crawl', live.url, '--match', '/plant/*', ...QUICK], 1000, {
    watch: true,
  });
  const fifths = [0, 1, 2, 3, 4].map((n) =>
    Math.round(Math.max(...samples.slice((samples.length * n) / 5, (samples.length * (n + 1)) / 5))),
  );
  printRow(`1,000 rendered pages in ${seconds.toFixed(0)} s; peak MB in each fifth of the run`, ...fifths);
});

test('workers', async ({ start }) => {
  const page = async ({ path }, { data }) => {
    const plant = data.find(({ id }) => path === `/plant/${id}`);
    return plant && sleep(20, html(sheet({ ...plant, care: 'Water it.' })));
  };
  const sites = await Promise.all(
    Array.from({ length: 40 }, (_, n) => start({ ...catalogue(100, page), host: `127.0.1.${n + 1}` })),
  );
  const redis = await startRedis();
  printRow('Workers', 'Pages a second', 'MB of each at the end');
  for (const count of [0, 1, 2, 4]) {
    const workers = Array.from({ length: count }, () => dowser(['worker', '--queue', redis.url]));
    for (const { output } of workers) await expect.poll(() => output.stderr, { timeout: 30_000 }).toContain('Waiting');
    const queue = count ? ['--queue', redis.url] : [];
    const { seconds } = await measure(
      [MAIN, 'crawl', ...sites.map(({ url }) => url), '--match', '/plant/*', '--quiet', '--delay', '0', ...queue],
      4000,
    );
    printRow(
      count || 'None: SQLite',
      Math.round(4000 / seconds),
      count ? Math.round(Math.max(...workers.map(({ child }) => memoryOf(child.pid)))) : '',
    );
    for (const { child } of workers) child.kill();
    await Promise.all(workers);
  }
  await redis.kill();
});
