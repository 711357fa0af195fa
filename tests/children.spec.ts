import { existsSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { formatRecipe, parseRecipe, preview, run, scrape } from 'dowser';
import ExcelJS from 'exceljs';
import Database from 'libsql';
import { deepShop, PRODUCTS, type Reviews } from '../fixtures/sites/tree.ts';
import { here, NO_BROWSER, read, recordsIn, reported } from './support/command.ts';
import { drain, test } from './support/scraping.ts';

const TREE = ['--child', 'products.reviews', '--child', 'products.sizes'];
const tagsIn = (rows) => rows.map((row) => JSON.stringify(row).match(/RV-\d+/)?.[0]);
const reviewsOf = (products) => tagsIn(products.flatMap(({ reviews }) => reviews));
const FERNS = PRODUCTS.slice(0, 7);
const csv = (name: string) => parse(read(name), { columns: true });

const WAYS: [Reviews, source: string][] = [
  ['paged by links', 'dom'],
  ['loaded by a button', 'api'],
  ['loaded by an id that the address lacks', 'api'],
  ['drawn from a call', 'api'],
  ['on a page of their own', 'dom'],
  ['paged in a closed tab', 'dom'],
  ['beside other lists of that name', 'dom'],
  ['in a closed tab', 'dom'],
  ['under a link for each year', 'dom'],
  ['in a tab that loads them', 'api'],
  ['added by a script', 'dom'],
];

for (const [way, source] of WAYS)
  test(`reviews that are ${way} come whole, each under its product`, async ({ start }) => {
    const live = await start(deepShop(way));
    const learning = scrape(`${live.origin}/c/ferns`, { child: 'reviews', delay: 0 });
    const { records, report } = await drain(learning);
    expect([report.status, report.tables.reviews.source], report.reason).toEqual(['complete', source]);
    expect(records.map(({ reviews }) => tagsIn(reviews))).toEqual(FERNS.map(({ reviews }) => tagsIn(reviews)));
    expect(records.flatMap(({ _url, reviews }) => reviews.filter(({ _parent }) => _parent !== _url))).toEqual([]);
    expect(report.tables.reviews.columns.includes('_part')).toBe(way === 'under a link for each year');
    // These take a browser on some pages of every run.
    if (way === 'added by a script' || way === 'beside other lists of that name') return;
    const again = await drain(run(parseRecipe(formatRecipe(learning.recipe)), { delay: 0 }));
    expect([again.report.status, again.report.pagesRendered, again.records]).toEqual(['complete', 0, records]);
  });

test('a list that opens at its last page is read down to its first', async ({ start }) => {
  const live = await start(deepShop('opened at their last page'));
  const { records, report } = await drain(scrape(`${live.origin}/c/ferns`, { child: 'reviews', delay: 0 }));
  expect([report.status, reviewsOf(records).sort()], report.reason).toEqual(['complete', reviewsOf(FERNS)]);
});

test('the call for the rows that are folded away is not taken for the whole list', async ({ start }) => {
  const live = await start(deepShop('folded away in the middle'));
  const { id, reviews } = PRODUCTS[4];
  const { records, report } = await drain(
    scrape(`${live.origin}/p/${id}`, { want: tagsIn(reviews).slice(0, 2), delay: 0 }),
  );
  expect([report.status, tagsIn(records).sort()], report.reason).toEqual(['complete', tagsIn(reviews)]);
});

test('the rows that the user has chosen are paged in a closed tab too', async ({ start }) => {
  const live = await start(deepShop('paged in a closed tab'));
  const { records, report } = await drain(scrape(`${live.origin}/c/ferns`, { detailRows: 'li.opinion', delay: 0 }));
  expect([report.status, tagsIn(records).filter(Boolean)], report.reason).toEqual(['complete', reviewsOf(FERNS)]);
});

test('a list that outgrows the sample in its JSON-LD still comes whole', async ({ start }) => {
  const live = await start(deepShop('sampled in JSON-LD'));
  live.state.products = PRODUCTS.map((one) => ({ ...one, reviews: one.reviews.slice(0, 5) }));
  const learning = scrape(`${live.origin}/c/ferns`, { child: 'reviews', delay: 0 });
  await drain(learning);
  live.state.products = PRODUCTS;
  const { records, report } = await drain(run(learning.recipe, { delay: 0 }));
  expect([report.status, reviewsOf(records)], report.reason).toEqual(['complete', reviewsOf(FERNS)]);
});

test('a page that no recipe serves is not empty while its heading counts rows', async ({ start }) => {
  const live = await start(deepShop('drawn from a call'));
  live.state.products = [...PRODUCTS, { ...FERNS[2], id: `${FERNS[2].id}?potted` }];
  live.state.edit = (html, url) =>
    url.endsWith('potted')
      ? html.replace(/<h2>Reviews.*?<\/section>/, '<h2>Reviews (3)</h2><canvas></canvas></section>')
      : html;
  const { code, report } = await reported(['scrape', `${live.origin}/c/ferns`, '--child', 'reviews']);
  expect([code, report.reason]).toEqual([3, expect.stringContaining('its heading counts 3')]);
});

test("a record's page that breaks off is a fault, as a list's is", async ({ start }) => {
  const live = await start(deepShop());
  live.state.edit = (html, url) => (url === `/p/${FERNS[6].id}` ? html.split('<section>')[0] : html);
  const { code, report } = await reported(['scrape', `${live.origin}/c/ferns`, '--details']);
  expect([code, report.reason]).toEqual([3, expect.stringContaining('breaks off before its end')]);
});

test("a child's fields are healed by the last run's values, as a list's are", async ({ start }) => {
  const live = await start(deepShop());
  const output = ['-o', 'shop.csv'];
  await reported(['scrape', `${live.origin}/c/ferns`, '--child', 'reviews', '--save-recipe', 'r.yaml', ...output]);
  const before = read('shop-reviews.csv');
  live.state.edit = (html) => html.replace(/<b class="author">(.*?)<\/b>/g, '<cite class="by">$1</cite>');
  expect((await reported(['run', 'r.yaml', '--no-heal', ...output])).code).toBe(3);
  const { code, stderr, report } = await reported(['run', 'r.yaml', ...output]);
  expect([code, report.healed, read('shop-reviews.csv')], stderr).toEqual([0, true, before]);
});

test('three levels go into SQLite, files and sheets, and each table has its own changes', async ({ start }) => {
  const live = await start(deepShop());
  const options = ['-o', 'shop.db', '--state', 's', '--changes', 'c.jsonl'];
  const first = await reported(['scrape', live.url, ...TREE, ...options, '--save-recipe', 'r.yaml']);
  const counts = Object.entries(first.report.tables).map(([name, { records }]) => [name, records]);
  expect([first.code, counts], first.stderr).toEqual([
    0,
    [
      ['products', 13],
      ['reviews', 72],
      ['sizes', 30],
    ],
  ]);
  // The reviews and the sizes of a product that is in two categories come of one request.
  expect(live.log.filter(({ url }) => url === `/p/${PRODUCTS[11].id}`)).toHaveLength(1);

  for (const output of ['shop.csv', 'shop.xlsx', 'shop.xlsx'])
    expect((await reported(['run', 'r.yaml', '-o', output], NO_BROWSER)).code).toBe(0);
  expect([csv('shop.csv').length, tagsIn(csv('shop-reviews.csv')).sort()]).toEqual([3, reviewsOf(PRODUCTS)]);
  const book = await new ExcelJS.Workbook().xlsx.readFile(here('shop.xlsx'));
  expect(book.worksheets.map(({ name, rowCount }) => [name, rowCount - 1])).toEqual([['records', 3], ...counts]);

  live.state.products = structuredClone(PRODUCTS);
  live.state.products[4].reviews.pop();
  live.state.products[2].sizes[0].price = '£1.00';
  const second = await reported(['scrape', live.url, ...TREE, ...options], NO_BROWSER);
  expect([second.code, second.report.changes], second.stderr).toMatchObject([0, { added: 0, changed: 1, removed: 1 }]);
  expect(recordsIn(read('c.jsonl')).map(({ table, change }) => `${table} ${change}`)).toEqual([
    'reviews removed',
    'sizes changed',
  ]);
  const database = new Database(here('shop.db'));
  const count = (query: string) => database.prepare(`SELECT count(*) FROM ${query}`).raw(true).get()[0];
  expect(['reviews', 'dowser_removed_reviews', "sizes WHERE Price = '£1.00'"].map(count)).toEqual([72, 1, 1]);
});

test('a table that falls short keeps every file as it was, and the next run goes on from there', async ({ start }) => {
  const live = await start(deepShop());
  await reported(['scrape', `${live.origin}/c/ferns`, '--child', 'reviews', '-o', 'p.csv', '--save-recipe', 'r.yaml']);
  const before = [read('p.csv'), read('p-reviews.csv')];
  const command = ['run', 'r.yaml', '-o', 'p.csv', '--state', 's'];
  live.state.broken = [`/p/${PRODUCTS[4].id}?page=2`];
  const partial = await reported(command);
  expect([partial.code, partial.report.tables.reviews.status], partial.stderr).toEqual([3, 'partial']);
  expect(partial.report.failures.map(({ source }) => source)).toEqual([`${live.origin}/p/${PRODUCTS[4].id}`]);
  expect([read('p.csv'), read('p-reviews.csv'), csv('p-reviews.partial.csv').length]).toEqual([...before, 21]);

  Object.assign(live, { log: [], state: {} });
  expect((await reported(command, NO_BROWSER)).code).toBe(0);
  expect([read('p-reviews.csv'), existsSync(here('p-reviews.partial.csv'))]).toEqual([before[1], false]);
  expect(new Set(live.log.flatMap(({ path }) => (path.startsWith('/p/') ? path : []))).size).toBe(1);

  live.state.products = PRODUCTS.map((one) => ({ ...one, reviews: one.reviews.slice(0, 1) }));
  const shrunk = await reported(command, NO_BROWSER);
  expect([shrunk.code, shrunk.report.reason]).toEqual([
    3,
    expect.stringContaining('in "reviews", the last complete run had 28'),
  ]);

  writeFileSync(here('q-reviews.csv'), 'wine,vintage\nBarolo Riserva,2011\n');
  live.state = {};
  const foreign = await reported(['run', 'r.yaml', '-o', 'q.csv'], NO_BROWSER);
  expect([foreign.code, existsSync(here('q.csv')), csv('q-reviews.csv').length]).toEqual([3, false, 1]);
});

test('a list is known by a text in a row or by a selector, and options with its name are its own', async ({
  start,
}) => {
  const live = await start(deepShop());
  const children = ['--child', `said=RV-${PRODUCTS[2].id}01`, '--child', 'pots=table tbody tr'];
  const shaping = [
    '--columns',
    'title,by=said.author,said.description',
    '--type',
    'pots.Price=number',
    '--keep',
    'pots.Pot=^2 ',
  ];
  const { code, records, stderr } = await reported(['scrape', `${live.origin}/c/ferns`, ...children, ...shaping]);
  expect([code, tagsIn(records.flatMap(({ said }) => said))], stderr).toEqual([0, reviewsOf(FERNS)]);
  const _parent = `${live.origin}/p/${PRODUCTS[1].id}`;
  const [{ author, text }] = PRODUCTS[1].reviews;
  expect(records[1]).toEqual({
    _url: _parent,
    title: PRODUCTS[1].name,
    said: [{ _parent, by: author, description: text }],
    pots: [{ _parent, Code: PRODUCTS[1].sizes[0].sku, Pot: '2 litres', Price: PRODUCTS[1].cost }],
  });
});

test('a crawl gives each page its rows once, and a transform sees them', async ({ start }) => {
  const live = await start(deepShop());
  const crawled = await reported([
    'crawl',
    live.url,
    '--match',
    '/p/*',
    '--child',
    'reviews',
    '--save-recipe',
    'r.yaml',
  ]);
  expect([crawled.code, crawled.records.length, reviewsOf(crawled.records)], crawled.stderr).toEqual([
    0,
    12,
    reviewsOf(PRODUCTS),
  ]);
  const transform = ({ name, reviews }) => (reviews.length > 9 ? { name, reviews: reviews.slice(0, 1) } : null);
  const { records, report } = await drain(run(parseRecipe(read('r.yaml')), { delay: 0, transform, limit: 2 }));
  expect([records.map(({ name }) => name), report.tables.reviews.records]).toEqual([
    [PRODUCTS[4].name, PRODUCTS[8].name],
    2,
  ]);
});

test('a page about one thing names its lists, and one with no reviews is no fault', async ({ start }) => {
  const live = await start(deepShop());
  const pageOf = (n: number) => `${live.origin}/p/${PRODUCTS[n].id}`;
  expect((await reported(['scrape', pageOf(4)])).report.advice).toContain('lists "Sizes" and "Reviews"; to get one');
  const none = await reported(['scrape', pageOf(0), '--child', 'reviews']);
  expect([none.code, none.records[0].reviews], none.stderr).toEqual([0, []]);
  const misspelt = await reported(['scrape', pageOf(4), '--child', 'revews']);
  expect([misspelt.code, misspelt.report.reason]).toEqual([
    3,
    expect.stringContaining('they have "Sizes" and "Reviews"'),
  ]);
});

test('a preview reads only the first rows of each table', async ({ start }) => {
  const live = await start(deepShop());
  const { tables, command, lists } = await preview(live.url, { child: 'products.reviews', delay: 0 });
  expect(tables.map(({ name, records }) => [name, records])).toEqual([
    ['products', 8],
    ['reviews', 8],
  ]);
  expect(`${command} ${lists[0].options}`).toContain('--child products.reviews');
});

for (const [child, message] of [
  ['records', /is taken/],
  ['../up', /--child cannot be/],
  ['reviews=css:li[', /li\[/],
] as const)
  test(`--child ${child} is refused before any request`, () => {
    expect(() => scrape('http://127.0.0.1:1/', { child })).toThrow(message);
  });
