import { existsSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { readBack } from '../dist/output/read-back.js';
import { html, json, type Live, reply, type Site } from '../fixtures/server.ts';
import { articlesOf, dayOf, news, pdf } from '../fixtures/sites/newsroom.ts';
import { here, NO_BROWSER, read, recordsIn, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

const titlesOf = (list) => list.map(({ title }) => title);
const recent = (live: Live, days: number) => articlesOf(live).filter(({ date }) => date >= dayOf(days));
const asked = (live: Live, path: string) => live.log.splice(0).filter((one) => one.path.startsWith(path)).length;

async function rowsIn(name: string) {
  const rows = [];
  for await (const row of readBack({ path: here(name), format: name.split('.')[1] })) rows.push(row);
  return rows;
}

/** The archive as an API, which needs no browser. */
const feed = (arrange = (all) => all, shape = (one) => one): Site => ({
  path: '/api?page=1',
  answer(q, live) {
    const [all, at] = [live.state.isEmpty ? [] : arrange(articlesOf(live)).map(shape), q.number('page', 1)];
    if (q.path === '/api')
      return json({
        posts: all.slice((at - 1) * 10, at * 10),
        next: at * 10 < all.length ? `/api?page=${at + 1}` : null,
      });
  },
});

const pinned = (all) => [all.at(-5), all.at(-40), ...all.filter((one) => one !== all.at(-5) && one !== all.at(-40))];
const byTitle = (all) => all.toSorted((a, b) => a.title.localeCompare(b.title));
const byTopic = (count: number) => (all) => all.toSorted((a, b) => (a.id % count) - (b.id % count));
const inGroups = (all) => [
  ...all.filter(({ id }) => id % 2 === 0 && id <= 5000),
  ...all.filter(({ id }) => id % 2 || id > 5000),
];

test.describe('--since', () => {
  for (const [name, arrange, mostPages] of [
    ['newest first', undefined, 13],
    ['with old rows pinned on top', pinned, 13],
    ['in two groups, each newest first', byTopic(2), 30],
    ['in five groups, each newest first', byTopic(5), 30],
    ['by title', byTitle, 30],
    ['oldest first', (all) => all.toReversed(), 30],
  ] as const)
    test(`takes the recent records of a list ${name}`, async ({ start }) => {
      const live = await start(feed(arrange));
      const { code, records, report, stderr } = await reported(['scrape', live.url, '--since', '10d']);
      expect([code, titlesOf(records).sort()], stderr).toEqual([0, titlesOf(recent(live, 10)).sort()]);
      expect([report.scope.since, report.expected]).toEqual([dayOf(10), null]);
      expect(asked(live, '/api')).toBeLessThanOrEqual(mostPages);
    });

  test('proves the order on far pages once, and its recipe keeps that', async ({ start }) => {
    const live = await start(news());
    await reported(['scrape', live.url, '--since', '3d', '--save-recipe', 'r.yaml']);
    expect([read('r.yaml'), live.log.splice(0).map(({ url }) => url)]).toEqual([
      expect.stringContaining('ordered: date'),
      expect.arrayContaining(['/news?page=16', '/news?page=21']),
    ]);
    expect([(await reported(['run', 'r.yaml'])).code, asked(live, '/news')]).toEqual([0, 2]);
  });

  const withGroupAtTheEnd = (all) => all.toSorted((a, b) => Number(a.id % 6 === 0) - Number(b.id % 6 === 0));
  const failing = (status: number): Site => ({
    ...feed(),
    answer: (q, live) =>
      q.number('page') === 8 && !live.state.hasFailed?.() ? json({}, status) : feed(byTopic(3)).answer(q, live),
  });
  const byCursor: Site = {
    path: '/api',
    answer(q, live) {
      const all = byTopic(2)(articlesOf(live));
      const from = all.findIndex(({ id }) => btoa(`after ${id}`) === q.query.get('cursor')) + 1;
      const posts = all.slice(from, from + 10);
      return (
        q.path === '/api' &&
        json({ posts, next: all[from + 10] ? `/api?cursor=${btoa(`after ${posts.at(-1).id}`)}` : null })
      );
    },
  };
  for (const [name, site] of Object.entries({
    'whose far page is down': failing(503),
    'whose far page is not found': failing(404),
    'with a small group at its end': feed(withGroupAtTheEnd),
    'that only a cursor pages': byCursor,
  }))
    test(`proves no order for a list ${name}`, async ({ start }) => {
      const live = await start(site);
      live.state.hasFailed = () =>
        live.log.filter(({ url }) => url.endsWith('page=7')).length > 0 &&
        live.log.some(({ url }) => url.endsWith('page=3'));
      const command = ['scrape', live.url, '--since', '3d', '--save-recipe', 'r.yaml', '--retry-for', '0'];
      const { code, records, stderr } = await reported(command);
      expect([code, titlesOf(records).sort()], stderr).toEqual([0, titlesOf(recent(live, 3)).sort()]);
      expect(read('r.yaml')).not.toContain('ordered');
    });

  test('does not trust the `ordered: true` of 0.2.0', async ({ start }) => {
    const live = await start(feed(byTopic(2)));
    await reported(['scrape', live.url, '--since', '3d', '--save-recipe', 'r.yaml']);
    writeFileSync(here('r.yaml'), `${read('r.yaml')}ordered: true\n`);
    expect(titlesOf((await reported(['run', 'r.yaml'])).records).sort()).toEqual(titlesOf(recent(live, 3)).sort());
  });

  const hoursAgo = (hours: number) => new Date(Date.now() - hours * 3_600_000).toISOString().slice(0, 19);
  for (const [name, more, count] of [
    ['its twin in UTC', (age) => ({ date_gmt: hoursAgo(age) }), 3],
    ['the zone that the record names', () => ({ timezone: 'Pacific/Honolulu' }), 3],
    ['the zone that keeps the record', () => ({}), 4],
  ] as const)
    test(`reads a time with no zone by ${name}`, async ({ start }) => {
      const posts = [1, 5, 11, 13, 15, 40].map((age) => ({ id: age, date: hoursAgo(age + 10), ...more(age) }));
      const live = await start({ answer: (q) => q.path === '/' && json(posts) });
      expect((await reported(['scrape', live.url, '--since', '12h'])).records).toEqual(posts.slice(0, count));
    });

  test('reads every group of a list whose pages are linked', async ({ start }) => {
    const live = await start(news({ arrange: byTopic(3) }));
    const { code, records } = await reported(['scrape', live.url, '--since', '10d']);
    expect([code, titlesOf(records).sort()]).toEqual([0, titlesOf(recent(live, 10)).sort()]);
  });

  test('waits for a date that says whether the day comes first', async ({ start }) => {
    const live = await start(feed(undefined, (one) => ({ ...one, date: one.date.split('-').reverse().join('/') })));
    const { records, stderr } = await reported(['scrape', live.url, '--since', dayOf(40)]);
    expect(titlesOf(records), stderr).toEqual(titlesOf(recent(live, 40)));
  });

  test('names the cause where the records have no date, or two', async ({ start }) => {
    const none = await start(feed(undefined, ({ date, ...one }) => one));
    const two = await start(feed(undefined, ({ date, ...one }) => ({ ...one, opens: date, closes: dayOf(-9) })));
    const [a, b] = [
      await reported(['scrape', none.url, '--since', '3d']),
      await reported(['scrape', two.url, '--since', '3d']),
    ];
    expect([a.code, a.stderr, b.code, b.stderr]).toEqual([
      2,
      expect.stringContaining('have no date'),
      2,
      expect.stringContaining("--since 'opens=30d'"),
    ]);
    expect(titlesOf((await reported(['scrape', two.url, '--since', 'opens=3d'])).records)).toEqual(
      titlesOf(recent(two, 3)),
    );
  });

  test("goes by each record's own page where the list has no date", async ({ start }) => {
    const live = await start(news({ spell: () => undefined }));
    const { code, records, stderr } = await reported(['scrape', live.url, '--details', '--since', '5d']);
    expect([code, titlesOf(records)], stderr).toEqual([0, titlesOf(recent(live, 5))]);
  });

  test('updates a record in the file, keeps the older ones, and reports no removal', async ({ start }) => {
    const live = await start(
      feed(
        (all) => all.filter(({ id }) => id !== live.state.gone),
        (one) => (one.id === live.state.edited ? { ...one, title: 'Corrected' } : one),
      ),
    );
    await reported(['scrape', live.url, '-o', 'all.jsonl']);
    const before = recordsIn(read('all.jsonl'));
    live.state = { fresh: 1, gone: 4999, edited: 4998 };
    const { report } = await reported(['scrape', live.url, '--since', '3d', '-o', 'all.jsonl', '--changes', 'c.jsonl']);
    expect(report.changes).toMatchObject({ added: 1, changed: 1, removed: 0 });
    const byId = recordsIn(read('all.jsonl')).sort((a, b) => b.id - a.id);
    expect(byId).toEqual([
      articlesOf(live)[0],
      ...before.map((one) => (one.id === 4998 ? { ...one, title: 'Corrected' } : one)),
    ]);
  });
});

test.describe('--new-only', () => {
  for (const format of ['jsonl', 'json', 'csv', 'xlsx', 'parquet', 'sqlite'])
    for (const state of [[], ['--state', 'state']])
      test(`adds to ${format} ${state.length > 0 ? 'with' : 'without'} a state`, async ({ start }) => {
        const live = await start(feed(pinned, (one) => ({ ...one, by: { desk: `Desk ${one.id % 3}` } })));
        const command = ['scrape', live.url, '--type', 'date=date', ...state];
        await reported([...command, '--since', '30d', '-o', `n.${format}`]);
        // Only a state knows how far back the first run went.
        const reach = state.length > 0 ? [] : ['--since', '30d'];
        for (const fresh of [3, 3, 15]) {
          live.state.fresh = fresh;
          const { code, stderr } = await reported([...command, '--new-only', ...reach, '-o', `n.${format}`]);
          expect(code, stderr).toBe(0);
        }
        await reported(['scrape', live.url, '--type', 'date=date', '--since', '30d', '-o', `whole.${format}`]);
        const byId = async (name: string) => (await rowsIn(name)).sort((a, b) => b.id - a.id);
        expect(titlesOf(await byId(`n.${format}`))).toEqual(titlesOf(recent(live, 30)));
        expect(await byId(`n.${format}`)).toEqual(await byId(`whole.${format}`));
        // The types and the order of the columns are as if one run had written them.
        if (format !== 'sqlite') expect(read(`n.${format}`) === read(`whole.${format}`)).toBe(true);
      });

  for (const [name, arrange, shape, mostPages] of [
    ['by date', undefined, undefined, 3],
    ['by id, with no date', pinned, ({ date, ...one }) => one, 3],
    ['by title', byTitle, undefined, 22],
    ['in two groups, each newest first', inGroups, undefined, 22],
  ] as const)
    test(`finds the new records of a list ${name}`, async ({ start }) => {
      const live = await start(feed(arrange, shape));
      await reported(['scrape', live.url, '--save-recipe', 'r.yaml']);
      const command = ['run', 'r.yaml', '--new-only', '--state', 'state'];
      expect((await reported(command)).records).toHaveLength(210);
      Object.assign(live, { state: { fresh: 3 }, log: [] });
      const { code, records, stderr } = await reported(command);
      expect([code, titlesOf(records).sort()], stderr).toEqual([0, titlesOf(articlesOf(live).slice(0, 3)).sort()]);
      expect(asked(live, '/api')).toBeLessThanOrEqual(mostPages);
      expect(await reported(command)).toMatchObject({ code: 0, records: [] });
    });

  for (const [name, total] of [
    ['a total', true],
    ['no total', false],
  ] as const)
    test(`finds a record that was put far down a list with ${name}, and stops once the counts add up`, async ({
      start,
    }) => {
      const late = { id: 9000, title: 'Late minutes', date: dayOf(22), path: '/story/9000' };
      const live = await start({
        path: '/api?page=1',
        answer(q, live) {
          const [all, at] = [articlesOf(live).toSpliced(45, 0, ...(live.state.late ?? [])), q.number('page', 1)];
          return (
            q.path === '/api' && json({ posts: all.slice(at * 10 - 10, at * 10), ...(total && { total: all.length }) })
          );
        },
      });
      await reported(['scrape', live.url, '-o', 'n.csv', '--save-recipe', 'r.yaml']);
      Object.assign(live, { state: { fresh: 1, late: [late] }, log: [] });
      const { code, report } = await reported(['run', 'r.yaml', '--new-only', '-o', 'n.csv']);
      expect([code, report.records, (await rowsIn('n.csv')).length]).toEqual([0, 2, 212]);
      expect(asked(live, '/api')).toBeLessThan(12);
    });

  test('finds one in a list that keeps only its latest hundred', async ({ start }) => {
    const late = { id: 9000, title: 'Late minutes', date: dayOf(22), path: '/story/9000' };
    let added = [];
    const live = await start(feed((all) => all.toSpliced(45, 0, ...added).slice(0, 100)));
    await reported(['scrape', live.url, '-o', 'n.csv']);
    added = [late];
    const { code } = await reported(['scrape', live.url, '--new-only', '-o', 'n.csv']);
    expect([code, titlesOf(await rowsIn('n.csv'))[0]]).toEqual([0, late.title]);
  });

  for (const [what, flags, path] of [
    ['page', ['--details', '/story/{id}', '--detail-field', 'heading=h1'], 'heading'],
    ['file', ['--download', 'path'], 'path_path'],
  ] as const)
    test(`asks again for a ${what} that was missing, and writes its record once it has come`, async ({ start }) => {
      const list = feed((all) => all.slice(0, -150));
      const live = await start({
        ...list,
        answer(q, live) {
          if (!q.path.startsWith('/story/')) return list.answer(q, live);
          if (live.state.missing?.includes(q.path)) return;
          return what === 'page' ? html(`<h1>Text of ${q.path}</h1>`) : reply('application/pdf', pdf(q.path));
        },
      });
      const command = ['scrape', live.url, ...flags, '--new-only', '-o', 'n.csv'];
      live.state.missing = ['/story/4955', '/story/4950'];
      await reported(command);
      const counts = [(await reported(command)).report.records];
      live.state.missing = ['/story/4950'];
      counts.push((await reported(command)).report.records, (await reported(command)).report.records);
      const rows = await rowsIn('n.csv');
      expect([counts, rows.length, rows.filter((row) => !row[path]).map(({ id }) => id)]).toEqual([
        [0, 1, 0],
        60,
        ['4950'],
      ]);
    });

  test('reads only the pages of new records, and heals nothing for having few', async ({ start }) => {
    const live = await start(news());
    await reported(['scrape', live.url, '--details', '--since', '8d', '-o', 'n.csv', '--save-recipe', 'r.yaml']);
    Object.assign(live, { state: { fresh: 3 }, log: [] });
    const { code, report, stderr } = await reported(['run', 'r.yaml', '--new-only', '-o', 'n.csv'], NO_BROWSER);
    expect([code, report.records, report.healed, asked(live, '/story')], stderr).toEqual([0, 3, false, 3]);
    expect(titlesOf(await rowsIn('n.csv'))).toEqual(titlesOf(recent(live, 8)));
  });

  test('leaves the file as it is for a limit, an empty list, or with nothing to know the last run by', async ({
    start,
  }) => {
    const live = await start(feed());
    await reported(['scrape', live.url, '-o', 'n.jsonl', '--save-recipe', 'r.yaml']);
    const [before, command] = [read('n.jsonl'), ['run', 'r.yaml', '--new-only', '--no-heal']];
    live.state.fresh = 9;
    expect((await reported([...command, '-o', 'n.jsonl', '--limit', '2'])).stderr).toContain('would have a gap');
    expect((await reported(command)).code).toBe(2);
    live.state.isEmpty = true;
    expect((await reported([...command, '-o', 'n.jsonl'])).code).toBe(3);
    expect([read('n.jsonl'), existsSync(here('n.partial.jsonl'))]).toEqual([before, true]);
  });
});

test.describe('a crawl', () => {
  const crawl = (live: Live, ...more: string[]) =>
    reported(['crawl', live.url, '--match', '/story/*', '-o', 'n.jsonl', ...more]);
  const written = () => titlesOf(recordsIn(read('n.jsonl'))).sort();

  test("goes by the sitemap's lastmod, and then takes only what is new", async ({ start }) => {
    const live = await start(news({ sitemap: (all) => all }));
    const first = await crawl(live, '--since', '6d', '--state', 'state');
    expect([first.code, written()], first.stderr).toEqual([0, titlesOf(recent(live, 6)).sort()]);
    expect(first.report.requests).toBeLessThan(recent(live, 6).length + 8);
    Object.assign(live, { state: { fresh: 3 }, log: [] });
    const second = await crawl(live, '--new-only', '--state', 'state');
    expect([second.code, written(), asked(live, '/story')], second.stderr).toEqual([
      0,
      titlesOf(recent(live, 6)).sort(),
      // The two of the day before may be of this day in their own zone.
      5,
    ]);
    expect((await crawl(live, '--new-only', '--state', 'state')).report).toMatchObject({
      status: 'complete',
      records: 0,
    });
  });

  for (const [name, sitemap] of [
    ['lacks the latest pages', (all) => all.slice(14)],
    ['calls every page old', (all) => all.map((one) => ({ ...one, date: '2020-01-01' }))],
    ['is not there', undefined],
  ] as const)
    test(`finds the recent pages where the sitemap ${name}`, async ({ start }) => {
      const live = await start(news({ sitemap }));
      const { code, stderr } = await crawl(live, '--since', '9d');
      expect([code, written()], stderr).toEqual([0, titlesOf(recent(live, 9)).sort()]);
    });

  test('reads a page whose day begins before that of its lastmod', async ({ start }) => {
    const live = await start(
      news({
        sitemap: (all) =>
          all.map((one) => ({ ...one, date: new Date(Date.parse(one.date) - 7_200_000).toISOString() })),
      }),
    );
    const { code, stderr } = await crawl(live, '--since', dayOf(4));
    expect([code, written()], stderr).toEqual([0, titlesOf(recent(live, 4)).sort()]);
  });

  test('counts towards its --limit only the records that --keep leaves', async ({ start }) => {
    const live = await start(news());
    await crawl(live, '--keep', 'title=Harbour', '--limit', '4');
    expect([written().filter((title) => title.includes('Harbour')).length, asked(live, '/story') < 60]).toEqual([
      4,
      true,
    ]);
  });

  test('does not read known pages again where the lists lead to them all', async ({ start }) => {
    const live = await start(news());
    await crawl(live);
    Object.assign(live, { state: { fresh: 3 }, log: [] });
    const { code, stderr } = await crawl(live, '--new-only');
    expect([code, written().length, asked(live, '/story')], stderr).toEqual([0, 213, 3]);
  });
});

test('--new-only knows the rows of a CSV that was saved again with its ids as 5000.0', async ({ start }) => {
  const live = await start(feed());
  await reported(['scrape', live.url, '-o', 'n.csv']);
  writeFileSync(here('n.csv'), read('n.csv').replace(/^(\d+),/gm, '$1.0,'));
  live.state.fresh = 3;
  await reported(['scrape', live.url, '--new-only', '-o', 'n.csv']);
  expect(await rowsIn('n.csv')).toHaveLength(213);
});
