// Whether learning a page takes time in proportion to its size, in each of four ways that a page can be large.
import { layout, listPage, tiles } from '../fixtures/pages.ts';
import { html, json, type Site } from '../fixtures/server.ts';
import { MAIN } from '../tests/support/command.ts';
import { test } from '../tests/support/scraping.ts';
import { measure, printRow } from './measure.ts';

const times = (count: number, make: (n: number) => string) => Array.from({ length: count }, (_, n) => make(n)).join('');
const page = (count: number, markup: (data) => string): Site => ({
  count,
  answer: (q, { data }) => q.path === '/' && html(markup(data)),
});
const app = (before: string, shape = (plant) => plant): Site => ({
  count: 60,
  app: { load: `${before}; return { rows: await ask('/api/plants') };` },
  answer: (q, { data }) =>
    q.path === '/api/plants'
      ? json(data.map(shape))
      : q.path.startsWith('/api/') && json(data.slice(0, 20).map(({ id, soil }) => ({ id, soil, note: q.path }))),
});

const row = ({ id, name, cost, soil }) => `<tr><td><a href="/plant/${id}">${name}</a><td>${soil}<td>€${cost}`;
const menu = (n: number) =>
  `<section><h4>Shelf ${n}</h4><ul>${times(6, (at) => `<li><a href="/s/${n}/${at}"><b>Pot ${at}</b></a>`)}</ul></section>`;

const SITES: [what: string, least: number, site: (count: number) => Site][] = [
  [
    'Rows of a table',
    2000,
    (count) => page(count, (data) => layout(`<table><tr><th>Name<th>Soil<th>Price${data.map(row).join('')}</table>`)),
  ],
  ['Cards', 1000, (count) => page(count, (data) => layout(`<ul>${tiles(data)}</ul>`))],
  [
    'Menus beside the list, of 25 nodes each',
    200,
    (count) => page(61, (data) => listPage(data, '').replace('</nav>', `${times(count, menu)}</nav>`)),
  ],
  [
    'Calls',
    30,
    (count) =>
      app(`await Promise.all([...Array(${count}).keys()].map((n) => ask('/api/part' + n.toString(36) + 'x')))`),
  ],
  [
    'Fields of a record',
    100,
    (count) =>
      app('', (plant) => ({
        ...plant,
        ...Object.fromEntries(Array.from({ length: count }, (_, n) => [`fact${n}`, `${plant.soil} ${plant.id * n}`])),
      })),
  ],
];

test('learning at 1x and 10x', async ({ start }) => {
  printRow('What grows', '1x', 'Seconds', 'Seconds at 10x', 'Ratio');
  for (const [what, least, site] of SITES.filter(([name]) => new RegExp(process.env.ONLY ?? '').test(name))) {
    const seconds = [];
    for (const count of [least, least * 10]) {
      const { url, data } = await start(site(count));
      seconds.push((await measure([MAIN, 'scrape', url, '--quiet', '--delay', '0'], data.length)).seconds);
    }
    printRow(what, least, ...seconds.map((one) => one.toFixed(1)), `${(seconds[1] / seconds[0]).toFixed(1)}x`);
  }
});
