import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect } from '@playwright/test';
import { crawl, formatRecipe, parseRecipe, run } from 'dowser';
import { tiles } from '../fixtures/pages.ts';
import { otherPlants } from '../fixtures/plants.ts';
import { html, json, redirect, reply, type Site } from '../fixtures/server.ts';
import { computedLoad } from '../fixtures/sites/case.ts';
import {
  catalogue,
  described,
  listApp,
  listed,
  plantAt,
  sheet,
  thingPage,
  urlset,
} from '../fixtures/sites/catalogue.ts';
import { deepShop, PRODUCTS } from '../fixtures/sites/tree.ts';
import { dowser, NO_BROWSER, read, recordsIn, reported } from './support/command.ts';
import { drain, logInto, tagsOf, test } from './support/scraping.ts';

const MATCH = { match: '/plant/*', delay: 0 };
const pageFor = (live, plant) => ({ _url: `${live.origin}/plant/${plant.id}`, ...described(plant) });
const slugOf = ({ name }) => name.slice(-8).toLowerCase();

test("the views of a page give its records once, and other pages' equal ones stay", async ({ start }) => {
  const live = await start({
    count: 12,
    answer: (q, { data }) => {
      if (q.url === '/bed') return html(`<h1>Beds</h1><ul>${tiles(otherPlants(2))}</ul>`);
      if (q.path === '/') return html(['', '?id=a', '?id=b'].map((query) => `<a href="/bed${query}">Bed</a>`).join(''));
      const [id, isSorted] = [q.query.get('id'), q.query.has('sort')];
      const rows = (isSorted ? data.toReversed() : data).slice(q.number('page') * 8, q.number('page') * 8 + 8);
      const views = ['', '&page=1', '&sort=date', '&sort=date&page=1', '&noscript'];
      const links = views.map((view) => `<a href="/bed?id=${id}${view}">View</a>`).join('');
      const list = tiles(rows).replace(/\/plant\/\d+/g, isSorted ? '$&?sort=date' : '$&');
      return q.path === '/bed' && html(`<h1>Bed</h1><ul>${list}</ul>${links}`);
    },
  });
  const { tags, report } = await drain(
    crawl(live.url, { match: '/bed', css: 'li', fields: { name: 'h3', link: 'a::attr(href)' }, delay: 0 }),
  );
  expect([report.status, tags]).toEqual(['complete', tagsOf([...otherPlants(2), ...live.data, ...live.data])]);
});

interface Kind {
  site: Site;
  match?: string;
  source?: string;
  /** The most pages that learning may render, and that the saved recipe may. */
  renders?: [number, number];
  holds?: (plant) => object;
}

const withLoad = (load: string, answer?: Site['answer']) =>
  catalogue(14, (q, live, raw) => (q.path.startsWith('/plant/') ? html(thingPage(load)) : answer?.(q, live, raw)));
const atAddresses = (addressOf, answer: Site['answer']) =>
  catalogue(14, (q, live, raw) =>
    q.path === '/sitemap.xml'
      ? reply('application/xml', urlset(live.data.map((plant) => live.origin + addressOf(plant))))
      : answer(q, live, raw),
  );
const served = (page) =>
  catalogue(14, (q, live) => plantAt(q, live, '/plant/') && html(page(plantAt(q, live, '/plant/'))));

const KINDS: Record<string, Kind> = {
  'an id in the path': { site: catalogue(14) },
  'an id at the end of a slug, sent by GraphQL with a token': {
    site: atAddresses(
      (plant) => `/plant/${slugOf(plant)}-${plant.id}.html`,
      (q, live) => {
        const load = `const { token } = await ask('/token');
          const body = JSON.stringify({ query: '{ plant(id: ' + last.match(/(\\d+)\\.html/)[1] + ') { name } }' });
          return (await ask('/graphql', { method: 'POST', body, headers: { authorization: 'Bearer ' + token } })).data.plant;`;
        if (q.path !== '/graphql')
          return q.path === '/token'
            ? json({ token: 't0k3n-5e1c7a9b' })
            : q.path.startsWith('/plant/') && html(thingPage(load));
        return q.headers.authorization
          ? json({ data: { plant: plantAt({ ...q, path: /\d+/.exec(q.body)[0] }, live, '') } })
          : json({}, 401);
      },
    ),
  },
  'a slug that another call turns into an id': {
    site: atAddresses(
      (plant) => `/plant/${slugOf(plant)}`,
      (q, { data }) => {
        if (q.path === '/resolve')
          return json({ productId: data.find((plant) => slugOf(plant) === q.query.get('slug')).id });
        return (
          q.path.startsWith('/plant/') &&
          html(thingPage(`return (await ask('/api/plant/' + (await ask('/resolve?slug=' + last)).productId)).plant;`))
        );
      },
    ),
  },
  'a category in the address, which the call does not need': {
    site: atAddresses(
      (plant) => `/plant/${plant.id < 730 ? 'trees' : plant.soil}/${plant.id}`,
      () => undefined,
    ),
    match: '/plant/**',
    renders: [3, 0],
  },
  'hash routes': {
    site: atAddresses(
      (plant) => `/app#/plant/${plant.id}`,
      (q) => q.path === '/app' && html(thingPage(`return (await ask('/api/plant/' + last)).plant;`)),
    ),
  },
  'a price from a second call': {
    site: withLoad(
      `const { plant } = await ask('/api/plant/' + last); return { ...plant, cost: (await ask('/offer?sku=S' + plant.id)).amount };`,
      (q, live) => {
        const { cost, ...plant } = plantAt({ ...q, path: q.url }, live, '/') ?? {};
        return (
          cost !== undefined &&
          json(q.path === '/offer' ? { amount: cost, currency: 'EUR' } : { plant: { ...plant, sku: `S${plant.id}` } })
        );
      },
    ),
    holds: ({ cost, name }) => ({ name, offer: { amount: cost } }),
  },
  'requests that the page signs': {
    site: withLoad(
      `return (await ask('/api/plant/' + last, { headers: { 'x-sign': (last * 7919).toString(36) } })).plant;`,
      (q, live) => {
        const plant = plantAt(q, live, '/api/plant/');
        return plant && q.headers['x-sign'] !== (plant.id * 7919).toString(36) && json({}, 403);
      },
    ),
    renders: [14, 14],
  },
  'embedded state': {
    site: served((plant) =>
      thingPage(`return JSON.parse(state.text).page.plant;`).replace(
        '<script>',
        `<script id="state" type="application/json">${JSON.stringify({ page: { plant } })}</script><script>`,
      ),
    ),
    source: 'embedded',
  },
  'HTML alone, which needs no browser at all': {
    site: served((plant) => thingPage('', sheet(plant))),
    source: 'dom',
    renders: [0, 0],
    holds: ({ id, name, cost, soil }) => ({
      name,
      price: cost,
      old_price: 999,
      Soil: soil,
      ...(id % 2 && { Batch: `B${id}` }),
      description: expect.stringContaining('wind'),
    }),
  },
  'HTML in which a script fills in the price': {
    site: served((plant) =>
      thingPage(
        '',
        `${sheet(plant).replace(/<span class="price">.*?</, '<span class="price"><')}<script>document.querySelector('.price').append('€' + (${plant.cost * 100} / 100).toFixed(2))</script>`,
      ),
    ),
    source: 'dom',
    renders: [14, 14],
    holds: ({ cost }) => ({ price: cost }),
  },
  'a list that an API pages, and no sitemap': { site: listed(45), renders: [4, 2] },
  'a list that only the browser can page': {
    site: listed(25, (q, live) => q.path === '/' && html(listApp(computedLoad(live)))),
    renders: [5, 3],
  },
  'pages that only other pages link to, from a call of their own': {
    site: withLoad(
      `const { near } = await ask('/near?to=' + last); return { ...(await ask('/api/plant/' + last)).plant, more: near.map(({ ref }) => '<a href="/plant/' + ref + '">Near</a> ').join('') };`,
      (q, { data }) => {
        const at = data.findIndex(({ id }) => id === q.number('to'));
        if (q.path === '/near')
          return json({ near: data.slice(at * 2 + 1, at * 2 + 3).map(({ id }) => ({ ref: id })) });
        return q.path === '/'
          ? html(`<a href="/plant/${data[0].id}">First</a>`)
          : q.path === '/robots.txt' && reply('text/plain', '');
      },
    ),
  },
};

for (const [name, { site, match = '/plant/*', source = 'api', renders = [2, 0], holds = described }] of Object.entries(
  KINDS,
)) {
  test(name, async ({ start }) => {
    const live = await start(site);
    const log: string[] = [];
    const learning = crawl(live.url, { ...MATCH, match, log: logInto(log) });
    for (const [index, begin] of [
      () => learning,
      () => run(parseRecipe(formatRecipe(learning.recipe)), { delay: 0, log: logInto(log) }),
    ].entries()) {
      const { records, tags, report } = await drain(begin());
      const story = `${log
        .filter((line) => !/answered 200|about/.test(line))
        .slice(-8)
        .join('\n')}\n${report.reason}`;
      expect([report.status, report.source, report.healed, tags.toSorted()], story).toEqual([
        'complete',
        source,
        false,
        tagsOf(live.data).sort(),
      ]);
      for (const plant of live.data)
        expect(records[tags.indexOf(tagsOf([plant])[0])], story).toMatchObject({
          _url: expect.stringContaining(live.origin),
          ...holds(plant),
        });
      expect(report.pagesRendered, story).toBeLessThanOrEqual(renders[index]);
      expect(formatRecipe(learning.recipe)).not.toContain('5e1c7a9b');
    }
  });
}

test('links, sitemaps, robots tags and traps', async ({ start }) => {
  const live = await start({
    count: 12,
    answer(q, live) {
      const { data, origin, otherOrigin } = live;
      const at = (n: number) => `/plant/${data[n].id}`;
      const links = (...hrefs: string[]) => hrefs.map((href) => `<a href="${href}">link</a> `).join('');
      const [, month] = /^\/calendar\/(\d+)$/.exec(q.path) ?? [];
      const plant = plantAt(q, live, '/plant/');
      const pages = {
        '/robots.txt': reply(
          'text/plain',
          `User-agent: *\nDisallow: /private\nSitemap: ${origin}/index.xml\nSitemap: ${origin}/lost.xml`,
        ),
        '/index.xml': reply(
          'application/xml',
          `<sitemapindex><sitemap><loc> ${origin}/a.xml.gz </loc></sitemap></sitemapindex>`,
        ),
        '/a.xml.gz': reply(
          'application/gzip',
          gzipSync(urlset([`<![CDATA[${origin + at(0)}]]>`, `${origin}/plant/1`])),
        ),
        '/given.txt': reply('text/plain', origin + at(1)),
        '/': html(
          `${links(`${at(2)}?utm_source=x#top`, `${at(2)}?colour=red`, '/old', '/shelf', '/closed', '/dead', '/private', '/calendar/1', '/loop/', '/logout', '/skip/me', '/a.pdf', otherOrigin + at(9), at(7))}<a rel="nofollow" href="${at(10)}">no</a>`,
        ),
        '/old': redirect(at(3)),
        '/shelf': html(
          `<ul>${tiles(data.slice(q.number('page') ? 5 : 4, q.number('page') ? 7 : 6))}</ul><a href="/shelf?page=2">Next</a>`,
        ),
        '/closed': html(`<meta name="robots" content="nofollow">${links(at(11))}`),
      };
      if (month) return html(links(`/calendar/${Number(month) + 1}`));
      if (q.path.startsWith('/loop/')) return html(links('loop/'));
      const head = `<link rel="canonical" href="${q.path}">${plant?.id === data[7].id ? '<meta name="ROBOTS" content="noindex">' : ''}`;
      return plant ? html(head + sheet(plant)) : pages[q.path];
    },
  });
  const options = { ...MATCH, exclude: ['/skip/**'], sitemaps: [`${live.origin}/given.txt`] };
  const { records, report } = await drain(crawl(live.url, options));
  expect([report.status, records.map(({ _url }) => _url)], report.reason).toEqual([
    'complete',
    live.data.slice(0, 8).map(({ id }) => `${live.origin}/plant/${id}`),
  ]);
  const paths = (list) =>
    list.map(({ source }) => new URL(source).pathname).filter((path) => !path.startsWith('/about'));
  expect(paths(report.gone)).toEqual(['/dead', '/lost.xml', '/plant/1']);
  expect(paths(report.skipped)).toEqual(['/calendar/42', '/private', '/logout']);
  expect(live.log.filter(({ url, isOther }) => isOther || /private|logout|skip|pdf|(?:loop.){4}/.test(url))).toEqual(
    [],
  );

  const count = async (more: object) => (await drain(crawl(live.url, { ...options, ...more }))).report;
  expect(await count({ depth: 1, robotsSitemaps: false })).toMatchObject({
    status: 'complete',
    records: 3,
    limited: true,
  });
  expect(await count({ hosts: [new URL(live.otherOrigin).host], include: ['/old'] })).toMatchObject({
    status: 'complete',
    records: 6,
  });
  expect(await count({ maxPages: 5 })).toMatchObject({
    status: 'complete',
    limited: true,
    pages: { left: expect.any(Number) },
  });
  expect(await count({ match: '/nothing/*', depth: 1 })).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('/nothing/*'),
  });
});

test('a page that does not fit is rendered, one that is gone is listed, and one that fails is exit 3', async ({
  start,
}) => {
  const live = await start(
    catalogue(12, (q, { data, state }) => {
      if (q.path === `/plant/${data[5].id}`) return html(thingPage('', sheet(described(data[5]))));
      if (q.path === `/api/plant/${data[5].id}`) return json({ plant: described(data[0]) });
      if (q.path === `/api/plant/${data[7].id}` && !state.mended) return json({}, 500);
      state.flaky = (state.flaky ?? 0) + Number(q.path === `/api/plant/${data[8].id}`);
      return q.path === `/api/plant/${data[8].id}` && state.flaky <= 1 && json({}, 503);
    }),
  );
  live.state.expired = live.data[6].id;
  const command = ['crawl', live.url, '--match', '/plant/*', '--state', 'state'];
  const first = await reported(command);
  const isOurs = ({ source }) => source.includes('/plant/');
  expect([first.code, first.records.length, first.records[5].name], first.stderr).toEqual([3, 10, live.data[5].name]);
  expect([first.report.gone.filter(isOurs), first.report.failures]).toMatchObject([
    [{ source: pageFor(live, live.data[6])._url }],
    [{ source: pageFor(live, live.data[7])._url }],
  ]);
  live.state.mended = true;
  live.log.length = 0;
  const second = await reported(command, NO_BROWSER);
  expect([second.code, second.records.length, live.log.map(({ path }) => path)]).toEqual([
    0,
    11,
    ['/robots.txt', `/api/plant/${live.data[7].id}`],
  ]);
});

test('a crawl has the changes and healing of any recipe', async ({ start }) => {
  const live = await start(catalogue(12));
  await reported(['crawl', live.url, '--match', '/plant/*', '--save-recipe', 'r.yaml', '-o', 'out.jsonl']);
  const nightly = ['run', 'r.yaml', '-o', 'out.jsonl', '--changes', 'c.jsonl', '--state', 'state'];
  live.state.moved = true;
  live.data[4].cost = 1;
  expect((await reported([...nightly, '--no-heal'])).code).toBe(1);
  const { code, report, stderr } = await reported([...nightly, '--update-recipe']);
  expect([code, recordsIn(read('out.jsonl'))], stderr).toEqual([0, live.data.map((plant) => pageFor(live, plant))]);
  expect(report).toMatchObject({ healed: true, changes: { key: ['_url'], changed: 1, added: 0, removed: 0 } });
  expect(await reported(nightly, NO_BROWSER)).toMatchObject({
    code: 0,
    report: { changes: { baseline: 'state', changed: 0 } },
  });
});

test('a crawl that is killed goes on where it was', async ({ start }) => {
  const live = await start(catalogue(120, (q) => sleep(q.path.startsWith('/api/') ? 20 : 0)));
  const command = ['crawl', live.url, '--match', '/plant/*', '--state', 'state', '--delay', '0'];
  const calls = () => live.log.filter(({ path }) => path.startsWith('/api/')).length;
  const killed = dowser(command);
  await expect.poll(calls, { intervals: [20], timeout: 60_000 }).toBeGreaterThan(50);
  killed.child.kill('SIGKILL');
  await killed;
  const { code, stdout } = await dowser(command, NO_BROWSER);
  expect([
    code,
    recordsIn(stdout)
      .map(({ id }) => id)
      .sort(),
    calls() <= 123,
  ]).toEqual([0, live.data.map(({ id }) => id).sort(), true]);
});

test('a slow host holds up no other, and a host that is down is given up', async ({ start }) => {
  const page: Site['answer'] = (q, live) => plantAt(q, live, '/plant/') && html(sheet(plantAt(q, live, '/plant/')));
  let release = () => undefined;
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const quick = await start({ ...catalogue(20, page), host: '127.0.0.2' });
  const slow = await start({
    ...catalogue(3, (q, ...rest) => (q.path.startsWith('/plant/') ? held.then(() => page(q, ...rest)) : undefined)),
    host: '127.0.0.3',
  });
  const down = await start({
    ...catalogue(200, (q) => q.path.startsWith('/plant/') && json({}, 503, { 'retry-after': '3600' })),
    host: '127.0.0.4',
  });
  const crawling = drain(crawl([slow.url, down.url, quick.url], MATCH));
  await expect
    .poll(() => quick.log.filter(({ path }) => path.startsWith('/plant/')).length, { timeout: 20_000 })
    .toBe(20);
  release();
  expect((await crawling).report).toMatchObject({ status: 'partial', records: 23, pages: { failed: 200 } });
  expect(down.log.length).toBeLessThan(6);
});

test('a browser that is killed is replaced, with no page lost', async ({ start }) => {
  const live = await start(KINDS['requests that the page signs'].site);
  const running = dowser(['crawl', live.url, '--match', '/plant/*', '--delay', '0']);
  await expect
    .poll(() => live.log.filter(({ path }) => path.startsWith('/api/')).length, { intervals: [10], timeout: 60_000 })
    .toBeGreaterThan(8);
  for (const pid of execFileSync('ps', ['-o', 'pid=', '--ppid', `${running.child.pid}`], { encoding: 'utf8' }).match(
    /\d+/g,
  ))
    process.kill(-pid, 'SIGKILL');
  const { code, stdout, stderr } = await running;
  expect([code, recordsIn(stdout).length], stderr).toEqual([0, 14]);
});

test("a page's name does not decide what its fault means", async ({ start }) => {
  const live = await start(
    catalogue(3, (q, live) => {
      if (q.path === '/') return html('<a href="/kind/sign-in-sheets">Sign-in sheets</a>');
      if (q.path === '/kind/sign-in-sheets') return json({}, 429, { 'retry-after': '3600' });
      return plantAt(q, live, '/plant/') && html(sheet(plantAt(q, live, '/plant/')));
    }),
  );
  const { report } = await drain(crawl(live.url, MATCH));
  expect(report).toMatchObject({
    status: 'partial',
    skipped: [],
    failures: [{ source: `${live.origin}/kind/sign-in-sheets` }],
  });
});

test.describe("the user's selectors", () => {
  const site = catalogue(12, (q, live) => {
    const plant = plantAt(q, live, '/plant/');
    const markup = plant && sheet(plant);
    return markup && html(thingPage('', live.state.isRedesigned ? markup.replace('"price"', '"amount"') : markup));
  });
  const FIELDS = ['--css', 'article', '--field', 'plant=h1', '--field', 'euros=.price |> number'];
  async function learned(start) {
    const live = await start(site);
    await reported(['crawl', live.url, '--match', '/plant/*', ...FIELDS, '--save-recipe', 'r.yaml', '-o', 'out.jsonl']);
    const records = recordsIn(read('out.jsonl'));
    expect(records).toMatchObject(live.data.map(({ name, cost }) => ({ plant: name, euros: cost })));
    return { live, records };
  }

  test('are healed', async ({ start }) => {
    const { live, records } = await learned(start);
    live.state.isRedesigned = true;
    const { code, report, stderr } = await reported(['run', 'r.yaml', '-o', 'out.jsonl', '--update-recipe']);
    expect([code, report.healed, recordsIn(read('out.jsonl'))], stderr).toEqual([0, true, records]);
    expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toEqual(records);
  });

  // Every seventh plant is on sale, and none of those is among the template's examples.
  const priced = (markup: (now: string, list: string, isOnSale: boolean) => string) =>
    catalogue(20, (q, live) => {
      const plant = plantAt(q, live, '/plant/');
      if (!plant) return;
      const isOnSale = live.data.findIndex(({ id }) => id === plant.id) % 7 === 6;
      const [list, now] = [plant.cost, plant.cost * (isOnSale ? 0.5 : 1)].map((cost) => `€${cost.toFixed(2)}`);
      const before = `<b class="price">${now}</b><i class="soil">${plant.soil}</i>${isOnSale ? '<em class="sale">Half price</em>' : ''}`;
      const facts = live.state.isRedesigned ? markup(now, list, isOnSale).replace('SOIL', plant.soil) : before;
      return html(`<article><h1>${plant.name}</h1>${facts}<p>${plant.care}</p></article>`);
    });
  const badge = (isOnSale: boolean) => (isOnSale ? '<em class="offer">Half price</em>' : '');
  const twoPrices = (now, list, isOnSale) =>
    `<b class="rrp">${list}</b><b class="pay">${now}</b><i class="soil">SOIL</i>${badge(isOnSale)}`;

  for (const [name, [markup, flags, heals]] of Object.entries({
    'tell the price from its double by the last run': [twoPrices, ['-o', 'out.jsonl'], true],
    'are not guessed from two examples': [twoPrices, [], false],
    'are not trusted because an old class is still there': [
      (_, list, isOnSale) => `<b class="price">${list}9</b><i class="ground">SOIL</i>${badge(isOnSale)}`,
      ['-o', 'out.jsonl'],
      false,
    ],
  })) {
    test(name, async ({ start }) => {
      const live = await start(priced(markup));
      const fields = ['price=.price', 'soil=.soil', 'sale=.sale |> optional', 'plant=h1'].flatMap((field) => [
        '--field',
        field,
      ]);
      await reported([
        'crawl',
        live.url,
        '--match',
        '/plant/*',
        '--css',
        'article',
        ...fields,
        '--save-recipe',
        'r.yaml',
        '-o',
        'out.jsonl',
      ]);
      const before = read('out.jsonl');
      live.state.isRedesigned = true;
      const { code, report, stderr } = await reported(['run', 'r.yaml', ...flags]);
      expect([code, report.healed, report.notHealed === null, read('out.jsonl')], stderr).toEqual([
        heals ? 0 : 3,
        heals,
        heals,
        before,
      ]);
    });
  }

  test('may be edited in a recipe that has templates', async ({ start }) => {
    const { live } = await learned(start);
    const recipe = parseRecipe(read('r.yaml'));
    expect(recipe.templates).toHaveLength(1);
    recipe.records.fields.soil = 'dd';
    const { records, report } = await drain(run(parseRecipe(formatRecipe(recipe)), { delay: 0 }));
    expect([report.status, records.map(({ soil }) => soil)]).toEqual(['complete', live.data.map(({ soil }) => soil)]);
  });
});

test("the later pages of a product's reviews are no more products", async ({ start }) => {
  const { url } = await start(deepShop());
  for (const options of [{}, { kind: 'product' }]) {
    const { records, report } = await drain(crawl(url, { match: '/p/*', delay: 0, ...options }));
    expect([report.status, records.map(({ name }) => name).sort()]).toEqual([
      'complete',
      PRODUCTS.map(({ name }) => name).sort(),
    ]);
  }
});
