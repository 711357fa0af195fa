// Pages that answer 200 and are not what was asked for, and pages that only sound so.
import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { crawl, recipesFor, run, scrape } from 'dowser';
import { layout, listPage, tile, tiles } from '../fixtures/pages.ts';
import { otherPlants } from '../fixtures/plants.ts';
import { html, json, redirect, reply, type Site } from '../fixtures/server.ts';
import { catalogue, urlset } from '../fixtures/sites/catalogue.ts';
import { parseHtml } from '../src/extract/formats/dom.ts';
import { noticeOf, readItemPage } from '../src/extract/items/item-page.ts';
import { PageText } from '../src/extract/page-text.ts';
import { isAbove, isSibling } from '../src/model/urls.ts';
import { here, reported } from './support/command.ts';
import { drain, tagsOf, test } from './support/scraping.ts';

const bare = (main: string) => `<!doctype html><html><body><main>${main}</main></body></html>`;
const textOf = (main: string) => new PageText(parseHtml(bare(main), 'http://h/'));
const MAINTENANCE = '<h1>We will be back soon</h1><p>The shop is down for scheduled maintenance.</p>';
const MATCH = { match: '/plant/*', delay: 0 };

for (const [main, notice] of [
  ['<h1>404</h1>', 'gone'],
  ['<h1>Error 404: page missing</h1>', 'gone'],
  ['<h1>Page not found</h1><h2>Try this</h2><p>$5.00</p>', 'gone'],
  ['<h1>Gardener</h1><p>This position has been filled.</p>', 'gone'],
  ["<p>Sorry, we couldn't find what you were looking for.</p>", 'gone'],
  ['<h1>This listing has ended</h1>', 'gone'],
  [MAINTENANCE, 'outage'],
  ['<h1>Oops!</h1><p>We hit a snag.</p>', 'outage'],
  ['<h1>Your session has expired</h1>', 'outage'],
  [`<h1>Hiker not found</h1><p>${'The search went on. '.repeat(20)}</p>`, undefined],
  ['<h1>Something went wrong</h1>', 'outage'],
  ['<h1>Desk</h1><b>$410.00</b><p>Width 404 mm.</p>', undefined],
  ['<h1>Peugeot 404</h1><p>A saloon.</p>', undefined],
  ['<h1>Not Found</h1><b>$8.00</b><p>A novel.</p>', undefined],
  ['<h1>Sofa</h1><p>The blue cover is no longer available; grey is in stock.</p>', undefined],
  ['<h1>Missing hiker not found after a search</h1><p>The search ended at dusk.</p>', undefined],
  ['<h1>Lamp</h1><p>Back soon</p><p>Needs no maintenance.</p>', undefined],
]) {
  test(`${main.slice(0, 80)} is ${notice ?? 'a thing'}`, () => expect(noticeOf(textOf(main))).toBe(notice));
}

test("a lone suggestion's price is not the thing's, and a long description keeps its field", () => {
  const story = 'It grows slowly. '.repeat(40).trim();
  const main = `<h1>Fern</h1><p class="story">${story}</p><h2>Goes well with</h2>${tile(otherPlants(1)[0])}`;
  expect(readItemPage(textOf(main))).toEqual({ title: 'Fern', story, text: story });
});

test('a redirect leads to another page only if it keeps nothing of the address', () => {
  const judge = ([from, to]) => [isAbove, isSibling].some((is) => is(`http://h${to}`, `http://h${from}`));
  const others = ['/p/1 /', '/shop/p/1 /shop/', '/p/17 /p/18', '/p/oak-lamp /p/tin-lamp'];
  const same = [
    '/p/1 /p/1/',
    '/p/17 /p/fern-17',
    '/p/17 /p/fern',
    '/p/fern /p/Fern-2',
    '/p/17/old /p/17',
    '/p/1 /en/p/1',
  ];
  expect([...others, ...same].filter((pair) => judge(pair.split(' ') as never))).toEqual(others);
});

/** Plain pages behind a plain list. `state.instead` answers for the last of them. */
const shop: Site = {
  count: 8,
  answer({ path }, { data, state }) {
    if (path === '/') return html(bare(`<ul>${tiles(data)}</ul>`));
    const plant = data.find(({ id }) => path === `/plant/${id}`);
    if (plant === data.at(-1) && state.instead) return state.instead;
    const own =
      plant && `<h1>${plant.name}</h1><b>€${plant.cost}</b><p class="${state.class ?? 'soil'}">${plant.soil}</p>`;
    return own && html(bare(`${own}<h2>Goes well with</h2>${tiles(otherPlants(2)).replaceAll('/plant/', '/about/')}`));
  },
};

test('a maintenance page is a failure, in a crawl, among details and by itself', async ({ start }) => {
  const live = await start(shop);
  const one = scrape(`${live.url}plant/${live.data.at(-1).id}`, { delay: 0 });
  expect((await one.toArray()).map(({ name }) => name)).toEqual([live.data.at(-1).name]);
  live.state.instead = html(bare(MAINTENANCE));
  const options = [{}, { fields: { name: 'h1' } }];
  for (const job of [
    ...options.map((more) => crawl(live.url, { ...MATCH, ...more })),
    scrape(live.url, { delay: 0, details: true }),
    run(one.recipe, { delay: 0, retryFor: 1 }),
  ]) {
    const { lines, report } = await drain(job);
    expect([report.status, lines.join().includes('back soon')]).toEqual([expect.not.stringMatching('complete'), false]);
  }
});

test('a page that redirects to the home page or to another thing does not take its place', async ({ start }) => {
  const live = await start(shop);
  const one = scrape(`${live.url}plant/${live.data.at(-1).id}`, { delay: 0 });
  await one.toArray();
  live.state.instead = redirect(`/plant/${live.data[0].id}`);
  expect(await drain(run(one.recipe, { delay: 0 }))).toMatchObject({ records: [], report: { status: 'failed' } });
  for (const target of ['/', `/plant/${live.data[0].id}`]) {
    live.state.instead = redirect(target);
    const { records, report } = await drain(scrape(live.url, { delay: 0, details: true }));
    expect([report.status, report.gone.length, 'soil' in records.at(-1)]).toEqual(['complete', 1, false]);
  }
});

test('a crawl of plain pages heals when a class is renamed', async ({ start }) => {
  const live = await start(shop);
  const first = crawl(live.url, MATCH);
  const before = await first.toArray();
  live.state.class = 'ground';
  expect(await drain(run(first.recipe, { delay: 0 }))).toMatchObject({ records: before, report: { healed: true } });
});

test("a thing whose call answers 404 is gone, and is not given a suggestion's data", async ({ start }) => {
  const page = bare(`<div id="own"></div><div id="more"></div><script>
    fetch('/api' + location.pathname).then((answer) => answer.json()).then(({ plant }) => '<h1>' + plant.name + '</h1><p>' + plant.care + '</p>')
      .catch(() => '<h1>Something went wrong</h1>').then((markup) => { own.innerHTML = markup; });
    fetch('/strip').then((answer) => answer.json()).then(({ items }) => {
      more.innerHTML = '<h2>Popular</h2>' + items.map((one) => '<div><span>' + one.name + '</span> <b>€' + one.cost + '</b></div>').join('');
    });</script>`);
  const live = await start(
    catalogue(6, ({ path }) =>
      path.startsWith('/plant/') ? html(page) : path === '/strip' && json({ items: otherPlants(5) }),
    ),
  );
  live.state.expired = live.data[4].id;
  const { tags, report } = await drain(crawl(live.url, MATCH));
  expect([report.status, report.gone.length, tags]).toEqual(['complete', 1, tagsOf(live.data.toSpliced(4, 1))]);
});

test('a page in place of a sitemap that an index names is a failure', async ({ start }) => {
  const live = await start(
    catalogue(4, ({ path }, { origin, data }) => {
      const index = ['a', 'b'].map((name) => `<sitemap><loc>${origin}/${name}.xml</loc></sitemap>`).join('');
      if (path === '/sitemap.xml') return reply('text/xml', `<sitemapindex>${index}</sitemapindex>`);
      if (path === '/a.xml') return reply('text/xml', urlset(data.map(({ id }) => `${origin}/plant/${id}`)));
      return path === '/b.xml' && html(bare('<h1>Hello</h1>'));
    }),
  );
  expect((await drain(crawl(live.url, MATCH))).report).toMatchObject({ status: 'partial', records: 4 });
});

test('what a search shows in place of hits is none, and a longer answer shows the paging', async ({ start }) => {
  const live = await start({
    answer({ path, query, number }, { data }) {
      const hits = { few: data.slice(0, 7), many: data.slice(20, 31) }[query.get('q')] ?? [];
      const at = number('page', 1);
      const pager = at * 8 < hits.length ? `<a href="?q=${query.get('q')}&page=${at + 1}">Next</a>` : '';
      const standIns = `<p>No results for it.</p><h2>Popular plants</h2><ul class="w55b">${tiles(data.slice(50, 54))}</ul>`;
      return path === '/' && html(hits.length ? listPage(hits.slice(at * 8 - 8, at * 8), pager) : layout(standIns));
    },
  });
  writeFileSync(here('q.txt'), 'few\nnone\nmany\n');
  const { code, report } = await reported(['scrape', `${live.url}?q=few`, '--each', 'q=q.txt']);
  expect([code, report.inputs.map(({ records }) => records)]).toEqual([0, [7, 0, 11]]);
});

test('--all takes a table that is named like a list of choices', async ({ start }) => {
  const script = `fetch('/api/chart'); fetch('/api/regions').then((answer) => answer.json()).then((rows) => {
    rows.forEach((row) => { grid.insertRow().innerHTML = '<td>' + row.region + '<td>' + row.sold; }); })`;
  const answers = {
    '/': html(bare(`<h1>Sales</h1><canvas></canvas><table id="grid"></table><script>${script}</script>`)),
    '/api/chart': json({ labels: ['Jan', 'Feb', 'Mar'], datasets: [{ label: 'Sold', data: [10, 20, 30] }] }),
    '/api/regions': json(['North', 'South', 'East'].map((region, n) => ({ region, sold: 1200 + n }))),
  };

  const sets = await recipesFor((await start({ answer: ({ path }) => answers[path] })).url, { delay: 0 });
  expect(sets.map(({ name }) => name).sort()).toEqual(['chart', 'regions']);
});

test('an error page in unknown words fails, since it has none of the facts of its like', async ({ start }) => {
  const live = await start(shop);
  live.state.instead = html(bare('<h1>Hups</h1><p>Jotain meni pieleen.</p>'));
  expect((await drain(crawl(live.url, MATCH))).report).toMatchObject({ status: 'partial', records: 7 });
});

test('raised cents are cents', () => {
  expect(readItemPage(textOf('<h1>Fern</h1><p>$62<sup>99</sup></p>'))).toMatchObject({
    price: '$62.99',
    text: '$62 99',
  });
});

test("a suggestion's JSON-LD is not the page's own", async ({ start }) => {
  const block = ({ name, soil }) =>
    `<script type="application/ld+json">${JSON.stringify({ '@type': 'Product', name, description: soil })}</script>`;
  const live = await start(
    catalogue(6, ({ path }, { data }) => {
      const plant = data.find(({ id }) => path === `/plant/${id}`);
      const other = plant === data[5] ? block(otherPlants(1)[0]) : '';
      return plant && html(bare(`<h1>${plant.name}</h1><p>${plant.soil}</p>${other}${block(plant)}`));
    }),
  );
  expect((await drain(crawl(live.url, MATCH))).tags).toEqual(tagsOf(live.data));
});

for (const [name, beside] of Object.entries({
  'a chart': `<aside><canvas></canvas></aside><script>fetch('/api/chart')</script>`,
  'many facets': `<ul class="filters">${[...'abcdefghijkl'].map((one, n) => `<li><a href="?f=${one}">Kind ${one}</a> <i>(${n})</i></li>`).join('')}</ul>`,
})) {
  test(`a short list beside ${name} is still the list`, async ({ start }) => {
    const live = await start({
      count: 3,
      answer: ({ path }, { data }) =>
        path === '/api/chart'
          ? json({ labels: ['Jan', 'Feb', 'Mar', 'Apr'], values: [3, 9, 12, 22] })
          : path === '/' && html(bare(`<h1>Shop</h1>${beside}<ul>${tiles(data)}</ul>`)),
    });
    expect((await drain(scrape(live.url, { delay: 0 }))).tags).toEqual(tagsOf(live.data));
  });
}

test('a card that is all that a page shows is its thing', () => {
  const [plant] = otherPlants(1);
  expect(readItemPage(textOf(`<h1>Listings</h1>${tile(plant)}`)).text).toContain(plant.name);
});

test('a page that redirects to a sign-in, in another language or on another site, is not gone', async ({ start }) => {
  const live = await start(shop);
  for (const target of ['/anmelden', `${live.otherOrigin}/sso`]) {
    live.state.instead = redirect(target);
    expect((await drain(crawl(live.url, MATCH))).report).toMatchObject({
      status: 'partial',
      records: 7,
      failures: [{ source: `${live.url}plant/${live.data[7].id}` }],
    });
  }
});

test('raised cents are joined before a word too', () =>
  expect(readItemPage(textOf('<h1>Fern</h1><p class="price">$62<sup>99</sup> each</p>')).price).toBe('$62.99 each'));
