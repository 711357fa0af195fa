import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import * as dowser from 'dowser';
import { html, json } from '../fixtures/server.ts';
import { council, jobBoard } from '../fixtures/sites/newsroom.ts';
import { here, read, recordsIn } from './support/command.ts';
import { drain, test } from './support/scraping.ts';

const { deliver, fetchDocument, MemoryPaceStore, scrape, UsageError } = dowser;

test('a transform changes, drops and splits records before the limit, the changes and the file', async ({ start }) => {
  const live = await start(jobBoard('Ely'));
  const transform = async ({ id, posted }) =>
    id % 2
      ? null
      : [
          { id, on: new Date(posted) },
          { id: -id, no: undefined },
        ];
  expect(await scrape(live.url, { delay: 0, transform, limit: 3 }).toArray()).toEqual([
    { id: 2, on: '2026-11-27T00:00:00.000Z' },
    { id: -2 },
    { id: 4, on: '2026-11-25T00:00:00.000Z' },
  ]);
  const write = () =>
    deliver(scrape(live.url, { delay: 0, transform, state: here('state') }), {
      output: here('out.csv'),
      changes: here('c.jsonl'),
    });
  await write();
  live.state.edit = (jobs) => jobs.slice(0, -1).map((job) => ({ ...job, salary: 1 }));
  expect((await write()).report.changes).toMatchObject({ added: 0, changed: 0, removed: 2 });
});

test('a transform that throws or gives nothing fails the run', async ({ start }) => {
  const { url } = await start(jobBoard('Ely'));
  const throwing = await drain(scrape(url, { delay: 0, transform: (job) => (job.id < 3 ? job : job.no.such) }));
  expect([throwing.records.length, throwing.report.status, throwing.report.reason]).toEqual([
    2,
    'partial',
    expect.stringContaining('your transform threw'),
  ]);
  expect((await drain(scrape(url, { delay: 0, transform: () => undefined }))).report.reason).toContain('gave nothing');
});

test('onPage acts on the page, and its requests pass robots.txt and the pace', async ({ start }) => {
  const live = await start({
    robots: 'User-agent: *\nDisallow: /private',
    answer(q, { data }) {
      if (q.path === '/api') return json({ rows: data.slice(0, 9) });
      if (q.path !== '/') return;
      return html(
        `<button onclick="fetch('/api').then((r) => r.json()).then(({ rows }) => { list.innerHTML = rows.map((p) => '<li><h3>' + p.name + '</h3><i>' + p.soil + '</i></li>').join('') })">Show</button><ul id="list"></ul>`,
      );
    },
  });
  const outcomes = [];
  const onPage = async (page) => {
    const tries = [
      () => page.evaluate(() => fetch('/private/a')),
      () => page.request.get(`${live.origin}/private/b`),
      () => page.context().request.get(`${live.origin}/private/c`),
      () =>
        page
          .route('**/relayed', (route) =>
            route
              .fetch({ url: `${live.origin}/private/d` })
              .catch(() => undefined)
              .then(() => route.abort()),
          )
          .then(() => page.evaluate(() => fetch('/relayed'))),
      () => page.evaluate(() => Promise.all([fetch('/one'), fetch('/two')])),
    ];
    for (const attempt of tries)
      outcomes.push(
        await attempt().then(
          () => 'sent',
          () => 'refused',
        ),
      );
    await page.click('button');
  };
  const { records, report } = await drain(scrape(live.url, { delay: 0.2, onPage }));
  expect([report.status, records]).toEqual(['complete', live.data.slice(0, 9)]);
  expect([outcomes.slice(0, 5), live.log.filter(({ path }) => path.startsWith('/private'))]).toEqual([
    ['refused', 'refused', 'refused', 'refused', 'sent'],
    [],
  ]);
  const [one, two] = live.log.filter(({ path }) => /one|two/.test(path));
  expect(two.at - one.at).toBeGreaterThan(100);
});

test('deliver writes any iterable, with changes, and one that throws replaces nothing', async () => {
  const output = here('out.csv');
  await deliver([{ id: 1, a: { b: '=x' } }, { id: 2 }], { output });
  expect(read('out.csv')).toBe("id,a.b\n1,'=x\n2,\n");
  async function* records(fails: boolean) {
    yield { id: 1, a: { b: 'y' } };
    if (fails) throw new Error('Lost the thread');
  }
  const { report, outputFile, cause } = await deliver(records(true), { output });
  expect([report.status, outputFile, cause.cause.message]).toEqual([
    'partial',
    here('out.partial.csv'),
    'Lost the thread',
  ]);
  await deliver(records(false), { output, changes: here('c.jsonl') });
  expect(recordsIn(read('c.jsonl')).map(({ change, key }) => [change, key])).toEqual([
    ['changed', 1],
    ['removed', '2'],
  ]);
  await expect(deliver(7, { output })).rejects.toThrow(UsageError);
});

test('an unknown option is a UsageError, in every function', async () => {
  const url = 'http://127.0.0.1:9/';
  writeFileSync(here('a.html'), '<p>');
  const calls = {
    scrape: [url],
    crawl: [url],
    run: [{}],
    extract: [url],
    preview: [url],
    discover: [url],
    recipesFor: [url],
    login: [url, here('s.json')],
    work: ['redis://127.0.0.1:9'],
    fetchDocument: [url],
    parse: ['<p>'],
    readDocument: [here('a.html')],
    deliver: [[]],
  };
  for (const [name, args] of Object.entries(calls))
    await expect((async () => ({ ...dowser })[name](...args, { dealy: 0 }))()).rejects.toThrow(
      new UsageError(`${name} has no option "dealy"; see docs/options.md.`),
    );
  expect(() => scrape(url, { detail_fields: {} })).toThrow('write "detailFields"');
  expect(() => scrape(url, { output: 'a.csv' })).toThrow("it is one of deliver's");
});

test('fetches that share a pace ask for robots.txt once, and again if that failed', async ({ start }) => {
  const site = council();
  const live = await start({
    ...site,
    answer: (q, own) => (own.state.isDown ? json({}, 503, { 'retry-after': '99' }) : site.answer(q, own)),
  });
  const options = { delay: 0, paceStore: new MemoryPaceStore() };
  live.state.isDown = true;
  await expect(fetchDocument(live.url, options)).rejects.toThrow('robots.txt answered 503');
  Object.assign(live, { state: {}, log: [] });
  await Promise.all([1, 2, 3].map(() => fetchDocument(live.url, options)));
  await fetchDocument(live.url, options);
  expect(live.log.map(({ path }) => path)).toEqual(['/robots.txt', ...Array(4).fill('/meetings')]);
});
