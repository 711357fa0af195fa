// Pages about one thing, and the standard fields, in each command.

import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parse } from 'yaml';
import { html, json } from '../fixtures/server.ts';
import { slice } from '../fixtures/sites/case.ts';
import { blog, board, centsShop, jobOf, page, paragraphsOf } from '../fixtures/sites/things.ts';
import { here, NO_BROWSER, read, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const jobsOf = ({ data, origin }) =>
  data.map(jobOf).map(({ id, ...job }) => ({ ...job, description: null, url: `${origin}/job/${id}` }));
const byDay = (records) => records.map((record) => ({ ...record, date: record.date.slice(0, 10) }));

for (const how of ['cards', 'table', 'opaque'] as const)
  test(`--kind job gives one schema from a board of ${how}, and so does its recipe`, async ({ start }) => {
    const live = await start(board(how));
    const { code, records } = await reported(['scrape', live.url, '--kind', 'job', '--save-recipe', 'r.yaml']);
    expect([code, byDay(records)]).toEqual([0, jobsOf(live)]);
    expect(Object.keys(records[0]).join()).toBe('title,company,location,date,salary,description,url');
    expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toEqual(records);
  });

test('--kind finds the fields of rows that the user selects', async ({ start }) => {
  const live = await start(board('cards'));
  expect((await reported(['scrape', live.url, '--kind', 'job', '--css', 'main li'])).records).toEqual(jobsOf(live));
});

test('the mapping is shown, can be edited, and heals', async ({ start }) => {
  const live = await start(board('opaque'));
  const { stdout } = await runCommand(['preview', live.url, '--kind', 'job', '--delay', '0']);
  expect(stdout).toContain('company ← b.n');
  await reported(['scrape', live.url, '--kind', 'job', '--save-recipe', 'r.yaml']);
  const saved = read('r.yaml');
  expect(parse(saved).records.standard).toMatchObject({ title: 'a', date: 't |> find-date' });
  writeFileSync(
    here('edited.yaml'),
    saved.replace('company: b.n', 'company: b.name').replace(/\n +location: c\n/, '\n'),
  );
  const edited = await reported(['run', 'edited.yaml'], NO_BROWSER);
  expect([edited.code, edited.records[0]]).toMatchObject([0, { company: 'Agency', location: null }]);
  live.state.renamed = true;
  const healed = await reported(['run', 'r.yaml']);
  expect(healed.code, healed.stderr).toBe(0);
  expect([Boolean(healed.report.healed), byDay(healed.records)]).toEqual([true, jobsOf(live)]);
});

test("with --details, a job's own page fills what its row lacks", async ({ start }) => {
  const live = await start(board('cards'));
  const { code, records } = await reported([
    'scrape',
    live.url,
    '--kind',
    'job',
    '--details',
    '--save-recipe',
    'r.yaml',
  ]);
  const wanted = jobsOf(live).map((job, n) => ({
    ...job,
    description: `You will tend bed ${live.data[n].id} through the year.`,
  }));
  expect([code, records]).toEqual([0, wanted]);
  expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toEqual(wanted);
});

test("without --kind, a page's standard fields add only what the row has not said", async ({ start }) => {
  const live = await start(board('cards'));
  const { records } = await reported(['scrape', live.url, '--details', '--limit', '1']);
  expect(Object.keys(records[0]).join()).toBe('title,url,company,location,date,salary,_url,description');
});

test('a post is one record, and its summary says how to get the comments', async ({ start }) => {
  const live = await start(blog);
  const [plant] = live.data;
  const url = `${live.origin}/blog/${plant.id}`;
  const { code, records, stderr } = await reported(['scrape', url]);
  expect([code, records]).toEqual([
    0,
    [
      {
        title: plant.name,
        author: `The ${plant.soil} desk`,
        date: plant.added.slice(0, 10),
        text: paragraphsOf(plant).join('\n'),
        language: 'en',
        image: null,
        url,
        categories: [plant.soil],
      },
    ],
  ]);
  const [, want] = /add --want '([^']+)'/.exec(stderr) ?? [];
  expect((await reported(['scrape', url, '--want', want])).records).toHaveLength(4);
  const marked = await reported(['scrape', url, '--kind', 'article', '--field', 'text=text |> markdown']);
  const text = paragraphsOf(plant).join('\n\n').replaceAll('water', `[water](${live.origin}/water)`);
  expect(marked.records).toEqual([{ ...records[0], text, categories: undefined }]);
});

test('a crawl gives a record for each post, and the rows of a listing that --match covers', async ({ start }) => {
  const live = await start(blog);
  const { code, records } = await reported(['crawl', live.url, '--match', '/blog/*']);
  const titlesOf = (url) => records.filter(({ _url }) => _url.endsWith('archive') === url).map(({ title }) => title);
  const names = live.data.map(({ name }) => name);
  expect([code, titlesOf(true), titlesOf(false).sort()]).toEqual([0, names, names.toSorted()]);
  expect(JSON.stringify(records)).not.toMatch(/Leave a reply|winters/);
});

test("a product among posts is not read by the posts' template", async ({ start }) => {
  const live = await start(blog);
  live.state.sells = true;
  const { records } = await reported(['crawl', live.url, '--match', '/blog/7*'], NO_BROWSER);
  expect(records.map(({ price, author }) => price ?? typeof author)).toEqual([...Array(5).fill('string'), 4]);
});

test("an API's record stays as it is, unless --kind converts it", async ({ start }) => {
  const live = await start(centsShop);
  const productOf = ({ id, name, cost, soil }) => ({
    name,
    price: cost,
    currency: 'EUR',
    availability: soil === 'chalk' ? 'OutOfStock' : 'InStock',
    url: `${live.origin}/p/${id}`,
  });
  const { url } = productOf(live.data[1]);
  expect((await reported(['scrape', url])).records).toMatchObject([{ price: Math.round(live.data[1].cost * 100) }]);
  expect((await reported(['scrape', url, '--kind', 'product'])).records).toMatchObject([productOf(live.data[1])]);
  const { code, records } = await reported(['crawl', live.url, '--match', '/p/*', '--kind', 'product']);
  expect([code, records.toSorted((a, b) => a.url.localeCompare(b.url))]).toMatchObject([0, live.data.map(productOf)]);
});

test('--kind refuses a kind that there is not, and records that have no name', async () => {
  writeFileSync(
    here('a.json'),
    JSON.stringify([
      { x: 1, y: 2 },
      { x: 3, y: 4 },
    ]),
  );
  const [unknown, nameless] = [
    await runCommand(['extract', 'a.json', '--kind', 'car']),
    await runCommand(['extract', 'a.json', '--kind', 'job']),
  ];
  expect([unknown.code, unknown.stderr]).toEqual([2, expect.stringContaining('product')]);
  expect([nameless.code, nameless.stderr]).toEqual([1, expect.stringContaining('--field title=')]);
});

test("--kind finds each job's link where the list was learned from its second page", async ({ start }) => {
  const page = `<!doctype html><meta charset="utf-8"><h1>Jobs</h1><ul id="l"></ul><button id="b">Load more</button><script>let at = 0;
    (b.onclick = async () => { const { jobs, total } = await (await fetch('/api?page=' + ++at)).json();
    l.innerHTML += jobs.map((job) => '<li><a href="/job/' + job.id + '">' + job.title + '</a> <span>' + job.company + '</span>').join('');
    b.hidden = at * 10 >= total; })()</script>`;
  const live = await start({
    count: 31,
    answer: (q, { data }) =>
      q.path === '/'
        ? html(page)
        : q.path === '/api' && json({ jobs: slice(data, q.number('page') * 10 - 10, 10).map(jobOf), total: 31 }),
  });
  const { records } = await reported(['scrape', live.url, '--kind', 'job']);
  expect(records.map(({ url }) => url)).toEqual(jobsOf(live).map(({ url }) => url));
});

test("a manual's page is its text, and not the search index that holds that text among all the others", async ({
  start,
}) => {
  const live = await start({
    count: 30,
    answer: (q, { data }) => {
      const sections = data.slice(10, 13).map((plant, at) => {
        const text = paragraphsOf(plant).slice(at);
        return `<h${at + 1} id="p${plant.id}">${plant.name}</h${at + 1}><p>${text.join('</p><p>')}</p>${at ? '' : '<pre>water(bed)</pre>'}`;
      });
      const docs = data.map((plant) => ({
        location: `#p${plant.id}`,
        title: plant.name,
        text: paragraphsOf(plant).join(' '),
      }));
      if (q.path === '/index.json') return json({ docs });
      return q.path === '/' && html(page(`${sections.join('')}<script>fetch('/index.json')</script>`));
    },
  });
  const { code, records } = await reported(['scrape', live.url]);
  expect([code, records]).toMatchObject([
    0,
    [{ title: live.data[10].name, text: expect.stringContaining(live.data[12].name) }],
  ]);
});
