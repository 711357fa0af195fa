import { readdirSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { extract, parse as parseDocument, scrape } from 'dowser';
import { parseEachFile } from '../dist/cli/each-file.js';
import { plants } from '../fixtures/plants.ts';
import { json } from '../fixtures/server.ts';
import { described } from '../fixtures/sites/catalogue.ts';
import {
  board,
  dashboard,
  embedding,
  hitsFor,
  locator,
  MONTHS,
  nearest,
  product,
  SERIES,
  search,
  shopsOf,
  ZIPS,
} from '../fixtures/sites/everyday.ts';
import { here, NO_BROWSER, read, recordsIn, reported, runCommand } from './support/command.ts';
import { drain, test } from './support/scraping.ts';

const idsOf = (list) => list.map(({ id }) => id);
const distinctIds = (lists) => [...new Set(lists.flatMap(idsOf))];

test.describe('many search terms', () => {
  const TERMS = ['Acer', 'clay', 'Daphné', 'no "such" thing', 'dwarf'];

  test('are learned once, each with its verdict, and kept by the recipe', async ({ start }) => {
    const live = await start(search());
    const terms = [...TERMS, ...live.data.slice(0, 195).map(({ name }) => name.slice(-8))];
    writeFileSync(here('terms.txt'), terms.join('\r\n'));
    const { code, records, report, stderr } = await reported([
      'scrape',
      live.url,
      '--each',
      'q=terms.txt',
      '--save-recipe',
      'r.yaml',
    ]);
    expect([code, idsOf(records), report.pagesRendered], stderr).toEqual([
      0,
      distinctIds(terms.map((term) => hitsFor(live, term))),
      2,
    ]);
    expect(records[0]).toEqual({ _q: 'Acer', ...live.data[0], score: 0 });
    expect(report.inputs.map(({ status, records }) => [status, records])).toEqual(
      terms.map((term) => ['complete', hitsFor(live, term).length]),
    );
    expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toEqual(records);
    expect(idsOf((await reported(['run', 'r.yaml', '--input', 'q=peat'], NO_BROWSER)).records)).toEqual(
      idsOf(hitsFor(live, 'peat')),
    );
  });

  test('resume with the one that failed, and can be given to any recipe', async ({ start }) => {
    const live = await start(search());
    await reported(['scrape', live.url, '--save-recipe', 'r.yaml']);
    writeFileSync(here('terms.csv'), `Note;Q\n${TERMS.map((term) => `x;"${term.replaceAll('"', '""')}"`).join('\n')}`);
    const command = ['run', 'r.yaml', '--each', 'q=terms.csv', '--state', 'state', '--retry-for', '0'];
    live.state.broken = 'daphné';
    const first = await reported(command);
    expect([first.code, first.report.inputs.map(({ status }) => status)], first.stderr).toEqual([
      3,
      ['complete', 'complete', 'failed', 'complete', 'complete'],
    ]);
    Object.assign(live, { state: {}, log: [] });
    const second = await reported(command);
    expect([second.code, idsOf(second.records)]).toEqual([0, distinctIds(TERMS.map((term) => hitsFor(live, term)))]);
    expect(live.log.filter(({ body }) => body.includes('dwarf'))).toEqual([]);
  });

  test('may go through a form, and begin with one that has too few hits to show the paging', async ({ start }) => {
    const live = await start({ ...search(true), path: '/' });
    const terms = ['nothing', 'Acer dwarf', 'peat', 'Erica'];
    const steps = [{ fill: 'Find', value: '{term}' }, { press: 'Enter' }];
    const { records, report } = await drain(scrape(live.url, { delay: 0, steps, each: { term: terms } }));
    expect([report.status, idsOf(records)], report.reason).toEqual([
      'complete',
      distinctIds(terms.map((term) => hitsFor(live, term))),
    ]);
  });

  test('may be whole addresses; an input that the page ignores is an error', async ({ start }) => {
    const [live, other] = [await start(search()), await start(product('dom'))];
    const urls = TERMS.map((term) => `${live.origin}/?q=${encodeURIComponent(term)}`);
    const { records, report } = await drain(scrape([...urls, other.url], { delay: 0 }));
    expect([report.status, idsOf(records.slice(0, -1))], report.reason).toEqual([
      'complete',
      distinctIds(TERMS.map((term) => hitsFor(live, term))),
    ]);
    expect([records[0]._url, records.at(-1)._url, report.pagesRendered <= 4]).toEqual([urls[0], other.url, true]);
    expect((await drain(scrape(`${live.url}&x=1`, { delay: 0, each: { x: ['1', '2'] } }))).report).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('whatever x is'),
    });
  });

  test('are read from files as people save them, or refused with the cause', () => {
    const values = (content, file = 'a.txt', name = 'zip') =>
      parseEachFile(parseDocument(content, { type: 'text' }), file, name, ['zip', 'radius']);
    const plain = { zip: ['02134', 'Portland, OR'] };
    expect(values('\ufeff# mine\r\n 02134 \r\n\r\nPortland, OR')).toEqual(plain);
    expect(values(Buffer.from('\ufeffZIP\n02134\nPortland, OR\n', 'utf16le'))).toEqual(plain);
    expect(values('Our towns;;\n;;\nName; Zip ;\nA;02134;\nB;Portland, OR;', 'a.csv')).toEqual(plain);
    expect(values('zip\tradius\n1\t5', 'a.tsv')).toEqual({ zip: ['1'], radius: ['5'] });
    expect(() => values('Postcode\n1\n2')).toThrow('looks like a heading');
    expect(() => values('a,b\n1,2', 'a.csv')).toThrow('no header above it names one "zip"');
    expect(() => values('zip,radius\n1,5\n2,', 'a.csv')).toThrow('line 3, has no value for radius');
    expect(() => values(Buffer.from('Köln', 'latin1'))).toThrow('not in UTF-8');
  });
});

test.describe('a store locator', () => {
  for (const takes of ['zip', 'point']) {
    test(`that takes a ${takes} says what it is complete for, and is swept by postcode`, async ({ start }) => {
      const live = await start(locator(takes));
      const one = await reported(['scrape', live.url]);
      expect([one.code, one.records.length]).toEqual([0, 25]);
      expect(one.stderr).toMatch(
        takes === 'zip' ? /complete for radius=50, zip=60601[\s\S]*--each zip=FILE/ : /--area WEST,SOUTH,EAST,NORTH/,
      );
      writeFileSync(here('zips.txt'), Object.keys(ZIPS).join('\n'));
      const { code, records, stderr } = await reported([
        'scrape',
        live.url,
        '--each',
        'zip=zips.txt',
        '--save-recipe',
        'r.yaml',
      ]);
      expect([code, idsOf(records)], stderr).toEqual([
        0,
        distinctIds(Object.values(ZIPS).map((at) => nearest(live, at))),
      ]);
      expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toEqual(records);
    });
  }

  for (const takes of ['point', 'point alone', 'box']) {
    test(`that takes a ${takes} is covered over an area`, async ({ start }) => {
      const live = await start(locator(takes));
      const { code, report, stderr } = await reported([
        'scrape',
        live.url,
        '--area',
        '-88,41,-86.5,42.5',
        '-o',
        'shops.geojson',
        '--save-recipe',
        'r.yaml',
      ]);
      const wanted = shopsOf(live).filter(({ geo }) => geo.lat <= 42.5 && geo.lng <= -86.5);
      const { features } = JSON.parse(read('shops.geojson')) ?? {};
      const places = features
        .map(({ properties, geometry }) => [properties.id, ...geometry.coordinates])
        .sort((a, b) => a[0] - b[0]);
      expect([code, places], stderr).toEqual([0, wanted.map(({ id, geo }) => [id, geo.lng, geo.lat])]);
      expect(report.requests).toBeLessThan(150);
      expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toHaveLength(wanted.length);
    });
  }
});

for (const [from, column, prices] of [
  ['api', 'cost', ['3.5', '4.25']],
  ['embedded', 'cost', ['3.5', '4.25']],
  ['two calls', 'offer.amount', ['3.5', '4.25']],
  ['dom', 'price', ['3.5', '4.25']],
]) {
  test(`one product's price over time, from ${from}`, async ({ start }) => {
    const live = await start(product(from));
    const first = await reported(['scrape', live.url, '--append', '-o', 'prices.csv', '--save-recipe', 'r.yaml']);
    expect([first.code, first.report.source], first.stderr).toEqual([0, from === 'two calls' ? 'api' : from]);
    live.data[0].cost = 4.25;
    expect((await reported(['run', 'r.yaml', '--append', '-o', 'prices.csv'], NO_BROWSER)).code).toBe(0);
    const rows = parse(read('prices.csv'), { columns: true });
    expect([rows.map((row) => row[column]), rows[0].scraped_at]).toEqual([prices, first.report.startedAt]);
    expect((await reported(['scrape', live.url, '--one'])).records).toHaveLength(1);
  });
}

test('a part that its call could not make is a fault, and one that is simply null is not', async ({ start }) => {
  const live = await start(product('two calls'));
  await reported(['scrape', live.url, '--save-recipe', 'r.yaml']);
  writeFileSync(here('r.yaml'), read('r.yaml').replace(/path: \$$/m, 'path: $.offer'));
  live.state.offer = { offer: null, errors: [{ message: 'Timed out' }] };
  const failed = await reported(['run', 'r.yaml', '--no-heal'], NO_BROWSER);
  expect([failed.code, failed.records, failed.report.reason]).toEqual([1, [], expect.stringContaining('Timed out')]);
  live.state.offer = { offer: null };
  const { records } = await reported(['run', 'r.yaml', '--no-heal'], NO_BROWSER);
  expect(records).toMatchObject([{ offer: null }]);
});

test.describe('a dashboard', () => {
  const permits = SERIES.flatMap(({ name, data }) =>
    data.map((value, index) => ({ series: name, label: MONTHS[index], value })),
  );
  const rain = [0, 2.5, 0, 0].map((amount, index) => ({ day: index + 1, rain: amount }));

  test('gives its charts as rows: the main one, one by its number, or all', async ({ start }) => {
    const live = await start(dashboard);
    expect((await reported(['scrape', live.url])).records).toEqual(permits);
    const { endpoints } = JSON.parse((await runCommand(['discover', live.url, '--json', '--delay', '0'])).stdout);
    for (const [name, records] of Object.entries({ rain, top: live.data })) {
      const { number } = endpoints.find(({ template }) => template.endsWith(name));
      expect((await reported(['scrape', live.url, '--endpoint', `${number}`])).records).toEqual(records);
    }
    expect((await reported(['scrape', live.url, '--endpoint', '9'])).code).toBe(2);
    expect((await runCommand(['scrape', live.url, '--all', '-o', 'data', '--delay', '0'])).code).toBe(0);
    const files = Object.fromEntries(readdirSync(here('data')).map((name) => [name, recordsIn(read(`data/${name}`))]));
    expect(files).toEqual({ 'permits.jsonl': permits, 'rain.jsonl': rain, 'top.jsonl': live.data });
  });

  test('may shape its series in many ways', async () => {
    const shapes = [
      { labels: ['a', 'b'], datasets: [{ label: 'S', data: [1, 2], backgroundColor: ['#f00', '#0f0'] }] },
      [
        {
          name: 'S',
          data: [
            ['a', 1],
            ['b', 2],
          ],
        },
      ],
      { data: [{ name: 'S', type: 'bar', x: ['a', 'b'], y: [1, 2] }] },
      { chart: { dates: ['a', 'b'], values: { S: [1, 2] } } },
      {
        series: [
          {
            key: 'S',
            values: [
              { label: 'a', value: 1 },
              { label: 'b', value: 2 },
            ],
          },
        ],
      },
    ];
    for (const shape of shapes)
      expect(await extract(parseDocument(JSON.stringify(shape))).toArray()).toEqual([
        { series: 'S', label: 'a', value: 1 },
        { series: 'S', label: 'b', value: 2 },
      ]);
  });

  for (const [name, markup] of Object.entries({
    'Power BI': '<iframe src="/reportEmbed?reportId=1"></iframe>',
    Tableau: `<script>fetch('/viz' + 'ql/w/Permits/bootstrapSession')</script>`,
  })) {
    test(`in ${name} is named, and not passed off as the list beside it`, async ({ start }) => {
      const live = await start(embedding(markup));
      expect(await reported(['scrape', live.url])).toMatchObject({
        code: 1,
        stdout: '',
        stderr: expect.stringContaining(`a ${name} dashboard`),
      });
    });
  }
});

test('a job board with detail pages, nightly', async ({ start }) => {
  test.slow();
  const live = await start(board(3000));
  const shared = ['--state', 'state', '-o', 'jobs.jsonl', '--changes', 'changes.jsonl', '--concurrency', '4'];
  const command = ['scrape', live.url, '--details', '--reuse-details', '--ignore', 'views', ...shared];
  live.state.expired = live.data[1500].id;
  const first = await reported(command);
  expect([first.code, first.report.gone.length, first.report.pagesRendered], first.stderr).toEqual([0, 1, 4]);
  const jobs = recordsIn(read('jobs.jsonl'));
  expect([jobs.length, jobs[7]]).toEqual([
    3000,
    { ...described(live.data[7]), views: 0, _url: `${live.origin}/plant/${live.data[7].id}` },
  ]);

  live.data = [...plants(20, 5000), ...live.data.filter(({ id }) => id !== live.state.expired)];
  Object.assign(live, { log: [], state: { night: 1, expired: live.data[3].id } });
  const second = await reported(command, NO_BROWSER);
  expect([second.code, second.report.changes], second.stderr).toMatchObject([0, { added: 20, changed: 0, removed: 1 }]);
  expect(live.log.length).toBeLessThanOrEqual(1 + 31 + 22);
  live.log.length = 0;
  expect([
    (await reported([...command, '--all-details', '--limit', '30'], NO_BROWSER)).code,
    live.log.filter(({ path }) => path.startsWith('/api/plant/')).length,
  ]).toEqual([0, 30]);
});

test("a detail that changes only on its page is today's, unless reuse was asked for", async ({ start }) => {
  const site = board(12);
  const live = await start({
    ...site,
    answer(q, live, raw) {
      const plant = live.data.find(({ id }) => q.path === `/api/plant/${id}` && id !== live.state.expired);
      const stock = live.state[plant?.id] ?? 5;
      if (!plant) return site.answer(q, live, raw);
      if (q.headers['if-none-match'] === `"${stock}"`) return { status: 304 };
      return json({ plant: { ...described(plant), stock } }, 200, { etag: `"${stock}"` });
    },
  });
  const stocks = async (...command) => {
    live.log.length = 0;
    const { code, records, stderr } = await reported([...command, '--state', 'state']);
    expect(code, stderr).toBe(0);
    return records.slice(4, 6).map(({ stock }) => stock);
  };
  const calls = () => live.log.filter(({ path }) => path.startsWith('/api/plant/'));
  const command = ['scrape', live.url, '--details'];
  await stocks(...command);
  live.state[live.data[4].id] = 0;
  expect(await stocks(...command)).toEqual([0, 5]);
  expect([calls().length, calls().filter(({ headers }) => headers['if-none-match']).length >= 10]).toEqual([12, true]);

  live.state[live.data[4].id] = 1;
  expect([await stocks(...command, '--reuse-details', '--save-recipe', 'r.yaml'), calls()]).toEqual([[0, 5], []]);
  expect(await stocks('run', 'r.yaml')).toEqual([1, 5]);
  live.state[live.data[4].id] = 2;
  expect(await stocks('run', 'r.yaml')).toEqual([1, 5]);
  expect(await stocks('run', 'r.yaml', '--all-details')).toEqual([2, 5]);

  live.state.expired = live.data[5].id;
  expect(await stocks(...command)).toEqual([2, undefined]);
});

test('small records beside facets and a chart are still a list, as they were sent', async ({ start }) => {
  const small = ({ id, name, cost }) => ({ id, name, cost });
  const live = await start({
    app: {
      load: `at ??= 1; const { data, total } = await ask('/l?page=' + at); return { rows: data.items, next: at * 10 < total ? at + 1 : null };`,
    },
    answer: (q, { data }) =>
      q.path === '/l' &&
      json({
        trend: [{ name: 'Sold', data: [3, 5, 8] }],
        facets: { soil: ['clay', 'loam'].map((value, count) => ({ value, count })) },
        data: { items: data.slice(q.number('page') * 10 - 10, q.number('page') * 10).map(small) },
        total: data.length,
      }),
  });
  const { code, records } = await reported(['scrape', live.url]);
  expect([code, records]).toEqual([0, live.data.map(small)]);
});
