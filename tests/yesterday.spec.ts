// No trial, shortfall or mistake replaces yesterday's data.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parseRecipe, run } from 'dowser';
import { layout } from '../fixtures/pages.ts';
import { html, json, type Site } from '../fixtures/server.ts';
import { slice } from '../fixtures/sites/case.ts';
import { catalogue, plantAt, sheet } from '../fixtures/sites/catalogue.ts';
import { changing } from '../fixtures/sites/changing.ts';
import { board, shopsOf } from '../fixtures/sites/everyday.ts';
import { here, NO_BROWSER, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const apiOf = ({ origin }) => `${origin}/api/plants?page=1`;
const bytesOf = (name: string) => readFileSync(here(name)).toString('base64');
const plainPages = catalogue(12, (q, live) => plantAt(q, live, '/plant/') && html(sheet(plantAt(q, live, '/plant/'))));

test.describe('a limited run', () => {
  for (const format of ['csv', 'jsonl', 'json', 'xlsx', 'parquet']) {
    test(`goes beside a larger ${format} file, and replaces one of its own size`, async ({ start }) => {
      const live = await start(changing(30));
      const scrape = (file: string, ...flags) => reported(['scrape', apiOf(live), '-o', `${file}.${format}`, ...flags]);
      await scrape('shop');
      const before = bytesOf(`shop.${format}`);
      const trial = await scrape('shop', '--limit', '3');
      expect([trial.code, bytesOf(`shop.${format}`), trial.stderr]).toEqual([
        0,
        before,
        expect.stringContaining(`are in shop.partial.${format}`),
      ]);
      await scrape('top', '--limit', '3');
      expect(bytesOf(`top.${format}`)).toBe(bytesOf(`shop.partial.${format}`));
      live.data[0].cost = 1;
      await scrape('top', '--limit', '3');
      expect([
        bytesOf(`top.${format}`) === bytesOf(`shop.partial.${format}`),
        existsSync(here(`top.partial.${format}`)),
      ]).toEqual([false, false]);
    });
  }

  test('by --max-pages leaves the file, the changes and the recipe as they were', async ({ start }) => {
    const live = await start(plainPages);
    const command = [
      'crawl',
      live.url,
      '--match',
      '/plant/*',
      '-o',
      'out.csv',
      '--changes',
      'c.jsonl',
      '--save-recipe',
      'r.yaml',
    ];
    await reported(command);
    const files = () => ['out.csv', 'c.jsonl', 'r.yaml'].map(read);
    const before = files();
    expect((await reported([...command, '--max-pages', '4'])).code).toBe(0);
    expect([files(), read('out.partial.csv').match(/^http/gm).length]).toEqual([before, 3]);
  });

  test('leaves a file that it cannot read', async ({ start }) => {
    writeFileSync(here('notes.json'), 'my notes');
    await reported(['scrape', apiOf(await start(changing())), '-o', 'notes.json', '--limit', '3']);
    expect(read('notes.json')).toBe('my notes');
  });
});

test('a --keep that matches nothing empties no file, until it is accepted', async ({ start }) => {
  const [list, pages] = [await start(changing(3)), await start(plainPages)];
  for (const [file, ...command] of [
    ['list.csv', 'scrape', apiOf(list)],
    ['list.sqlite', 'scrape', apiOf(list)],
    ['pages.jsonl', 'crawl', pages.url, '--match', '/plant/*'],
    ['sources.csv', 'extract', apiOf(list), `${apiOf(list)}&again`],
  ]) {
    await reported([...command, '-o', file]);
    const before = bytesOf(file);
    const { code, stderr } = await reported([...command, '-o', file, '--keep', 'Lavandula']);
    expect([code, bytesOf(file), stderr]).toEqual([
      command[0] === 'extract' ? 1 : 3,
      before,
      expect.stringContaining('Lavandula'),
    ]);
  }
  const none = ['scrape', apiOf(list), '--keep', 'Lavandula'];
  expect((await reported(none)).code).toBe(0);
  expect([(await reported([...none, '-o', 'list.csv', '--accept-count'])).code, read('list.csv')]).toEqual([0, '']);
});

test('--save-recipe replaces its own file, and never one that a person edited', async ({ start }) => {
  const live = await start(changing(30));
  for (const verb of ['scrape', 'discover']) {
    const save = async (query: string) =>
      (await runCommand([verb, apiOf(live) + query, '--save-recipe', `${verb}.yaml`, '--delay', '0'])).stderr;
    await save('&a=1');
    writeFileSync(here(`${verb}.yaml`), read(`${verb}.yaml`).replaceAll('\n', '\r\n'));
    await save('&a=2');
    const edited = read(`${verb}.yaml`).replace('a=2', 'a=mine');
    expect(edited).toContain('a=mine');
    writeFileSync(here(`${verb}.yaml`), edited);
    expect(await save('&a=3')).toContain(`${verb}.new.yaml`);
    expect([read(`${verb}.yaml`), parseRecipe(read(`${verb}.new.yaml`)).page]).toEqual([edited, `${apiOf(live)}&a=3`]);
  }
});

test.describe('a field whose fill rate collapses', () => {
  /** One plant is on sale, with its price in other markup. `state.price` is the class of the rest; null leaves them out. */
  const shop: Site = {
    count: 75,
    answer(q, { data, state: { price = 'price' } }) {
      const page = q.number('page', 1);
      const item = ({ id, name, cost, soil }, n) =>
        `<li><h3><a href="/plant/${id}">${name}</a></h3>${page === 1 && n === 3 ? `<del>€999.00</del><ins>€${cost}</ins>` : price ? `<span class="${price}">€${cost.toFixed(2)}</span>` : ''}<p class="soil">${soil}</p></li>`;
      return (
        q.path === '/' &&
        html(
          layout(
            `<ul>${slice(data, page * 25 - 25, 25)
              .map(item)
              .join('')}</ul>${page < 3 ? `<a href="/?page=${page + 1}">Next</a>` : ''}`,
          ),
        )
      );
    },
  };
  const prices = () => recordsIn(read('out.jsonl')).map(({ price }) => price);

  test('in a list is healed, or stops the run', async ({ start }) => {
    const live = await start(shop);
    await reported(['scrape', live.url, '--save-recipe', 'r.yaml', '-o', 'out.jsonl']);
    const before = prices();
    expect([parseRecipe(read('r.yaml')).records.optional, before.filter(Boolean).length]).toEqual([['old_price'], 75]);
    const nightly = ['run', 'r.yaml', '-o', 'out.jsonl'];
    live.state.price = 'amount';
    expect([(await reported(nightly)).report, prices()]).toMatchObject([{ status: 'complete', healed: true }, before]);
    live.state.price = null;
    for (const flags of [[], ['--limit', '75']]) {
      const { code, stderr } = await reported([...nightly, ...flags]);
      expect([code, stderr, prices()]).toEqual([3, expect.stringContaining('"price", where 100% used to'), before]);
    }
    // A recipe with no rates of its own has those of the file.
    writeFileSync(here('bare.yaml'), read('r.yaml').replace(/^ {2}filled:.*\n/m, ''));
    expect((await reported(['run', 'bare.yaml', '-o', 'out.jsonl', '--no-heal'])).code).toBe(3);
    expect((await reported([...nightly, '--accept-count', '--update-recipe'])).code).toBe(0);
    expect((await reported(nightly, NO_BROWSER)).code).toBe(0);
  });

  for (const command of [
    ['scrape', '--details'],
    ['crawl', '--match', '/plant/*'],
  ]) {
    test(`in the pages of ${command.join(' ')} stops the run, until it is accepted`, async ({ start }) => {
      const site = command[0] === 'crawl' ? catalogue(20) : board(20);
      const live = await start({
        ...site,
        answer(q, live, raw) {
          const plant = plantAt(q, live, '/api/plant/');
          const isKnown = live.state.isBroken ? plant?.id === 705 : plant?.id !== 700;
          return plant ? json({ plant: { ...plant, stock: isKnown ? 4 : null } }) : site.answer(q, live, raw);
        },
      });
      const nightly = [command[0], live.url, ...command.slice(1), '-o', 'out.jsonl', '--state', 'state'];
      await reported(nightly);
      const before = read('out.jsonl');
      live.state.isBroken = true;
      expect([await reported(nightly), read('out.jsonl')]).toMatchObject([
        { code: 3, stderr: expect.stringContaining('only 1 of them had a value for "stock"') },
        before,
      ]);
      expect([(await reported([...nightly, '--accept-count'])).code, (await reported(nightly)).code]).toEqual([0, 0]);
    });
  }
});

test.describe('rows of a sweep', () => {
  const swept = async (start, rowsOf, key?: string) => {
    const live = await start({ count: 7, answer: (q, live) => json(rowsOf(live, q.number('n'))) });
    const recipe = {
      version: 1,
      page: live.url,
      source: 'api',
      request: { url: `${live.origin}/api?n=1` },
      inputs: { n: ['query.n'] },
      records: { path: '$[*]' },
      key,
    };
    return (await run(recipe, { delay: 0, each: { n: ['1', '2', '3'] } }).toArray()).length;
  };

  for (const column of ['score', 'rank', 'position', 'km']) {
    test(`that differ in "${column}" are distinct`, async ({ start }) => {
      const table = ({ data }, season) =>
        data.map(({ id, name }, n) => ({ id, name, [column]: n === 0 ? 1 : n + season }));
      expect(await swept(start, table, 'id')).toBe(21);
      expect(await swept(start, (live, season) => table(live, season).map(({ id, ...row }) => row))).toBe(21);
      expect(await swept(start, ({ data }, season) => [{ name: data[0].name, [column]: season }])).toBe(3);
    });
  }

  test('are one where their key proves it, or only their distance differs', async ({ start }) => {
    expect(
      await swept(start, ({ data }, n) => slice(data, n * 2 - 2, 3).map((hit, score) => ({ ...hit, score })), 'id'),
    ).toBe(7);
    const sorted = (live, measure) =>
      shopsOf(live)
        .map(({ name, geo }, n) => ({ name, geo, d: measure(geo, n) }))
        .sort((a, b) => a.d - b.d);
    const from = (n) => (geo) => Number((111 * Math.hypot(geo.lat - 40 - n, (geo.lng + 87) * 0.75)).toFixed(1));
    expect(await swept(start, (live, n) => sorted(live, from(n)))).toBe(7);
    // Rainfall by station sorts the places too, and is no distance.
    expect(await swept(start, (live, year) => sorted(live, (_, n) => ((n * 37) % 11) * 90.5 + year))).toBe(21);
  });
});
