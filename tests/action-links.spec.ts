// A crawl and --details follow no link that may act. Every such link here has `harm` in it.
import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { crawl, deliver, formatRecipe, scrape } from 'dowser';
import type { Plant } from '../fixtures/plants.ts';
import { html, type Site } from '../fixtures/server.ts';
import { described, plantAt, sheet } from '../fixtures/sites/catalogue.ts';
import { here } from './support/command.ts';
import { drain, test } from './support/scraping.ts';

const link = (href: string, label: string, more = '') => `<a href="${href}" ${more}>${label}</a> `;
const title = ({ id, name }: Plant) => link(`/plant/${id}`, name);
const SIGNED_IN = { headers: { cookie: 'visit=7c1e90ab42' } };
const NONCE = '5f1e77ab90';

interface Admin {
  /** The links of each row, of the list's page as a whole, and of each plant's own page. */
  row: (plant: Plant, n: number) => string;
  top?: string;
  own?: (plant: Plant) => string;
  options?: object;
  status?: string;
  records?: number;
}

const siteOf = ({ row, top = '', own }: Admin): Site => ({
  count: 6,
  answer(q, live) {
    const rows = live.data.map(
      (plant, n) => `<tr><td>${row(plant, n)}</td><td>${plant.soil}, €${plant.cost}</td></tr>`,
    );
    if (q.path === '/') return html(`<h1>Stock</h1><p>${top}</p><table>${rows.join('')}</table>`);
    const [, shelf] = /^\/shelf\/(\d+)$/.exec(q.path) ?? [];
    if (q.path.startsWith('/year/')) return html(link(q.url.replace('year', 'shelf'), 'Stock'));
    if (q.path.startsWith('/pair/')) return html(title(live.data[q.path.slice(6)]));
    if (q.path.endsWith('/all'))
      return html(
        live.data
          .filter((_, n) => n % 2 === Number(q.path.includes('trees')))
          .map(title)
          .join(''),
      );
    if (shelf) return html(link(`/plant/${shelf}`, 'The plant'));
    const plant = plantAt({ ...q, path: q.path.replace(/\/care$/, '') }, live, '/plant/');
    return plant && html(sheet(described(plant)) + (own?.(plant) ?? ''));
  },
});

const CASES: Record<string, Admin> = {
  'a row action with a nonce': {
    row: (p) => title(p) + link(`/post?id=${p.id}&action=harm&_wpnonce=${NONCE}`, 'Trash'),
  },
  'a row action in an unknown language, with no token': { row: (p) => title(p) + link(`/harm/${p.id}`, 'Sbwriel') },
  "a row action on the row's own address": { row: (p) => title(p) + link(`/plant/${p.id}?do=harm`, 'Sbwriel') },
  'row actions that are icons': {
    row: (p) => link(`/harm/${p.id}`, '<i></i>') + link(`/harm2?n=${p.id}`, '<i></i>') + title(p),
  },
  "a row action that has the row's name in its label": {
    row: (p) => link(`/harm/${p.id}`, `Dileu ${p.name}`) + title(p),
  },
  'a row action that toggles': {
    row: (p, n) => title(p) + link(`/harm?id=${p.id}&to=${n % 2 ? 'on' : 'off'}`, n % 2 ? 'Ymlaen' : 'Diffodd'),
  },
  'rows with no title, only "View" and an action': {
    row: (p) => p.name + link(`/harm/${p.id}`, 'Dileu') + link(`/plant/${p.id}`, 'Gweld'),
  },
  "a row action that the row's own page has alone": {
    row: (p) => title(p) + link(`/post?id=${p.id}&do=harm`, 'Sbwriel'),
    own: (p) => link(`/post?id=${p.id}&do=harm`, 'Symud i sbwriel'),
  },
  'lone links with tokens': {
    row: title,
    top: `<input type="hidden" name="_csrf" value="9d41c7be20aa">${[
      `/harm?sesskey=aBcDeFgHiJ`,
      `/harm?token=${NONCE}`,
      `/harm/form_key/Zt83Rwp9Xq27Lm40/`,
      `/harm?${'ab12'.repeat(8)}=1`,
      '/harm?t=9d41c7be20aa',
    ]
      .map((href, n) => link(href, `Gwagio ${n}`))
      .join('')}`,
    own: (p) => link(`/harm?id=${p.id}&_nonce=${NONCE}`, 'Dileu'),
  },
  'lone links that the page marks': {
    row: title,
    top: link('/harm', 'A', 'data-method="delete"') + link('/harm2', 'B', `onclick="return confirm('?')"`),
  },
  "an action on a record's own page alone, when signed in": {
    row: title,
    own: (p) => link(`/plant/${p.id}/harm`, 'Dileu'),
    options: SIGNED_IN,
    status: 'partial',
  },
  'an action in one row alone, when signed in': {
    row: (p, n) => title(p) + (n ? '' : link(`/harm/${p.id}`, 'Dileu')),
    options: SIGNED_IN,
    status: 'partial',
  },
  'a link that is dressed as a button, when signed in': {
    row: title,
    top: link('/harm', 'Gwagio', 'class="btn"'),
    options: SIGNED_IN,
    status: 'partial',
  },
  'an action in rows that are not the records': {
    row: title,
    top: `</p><ul>${[1, 2, 3].map((n) => `<li>${link(`/note/${n}`, `Note ${n}`)} new ${link(`/note?id=${n}&do=harm`, 'Dileu')}</li>`).join('')}</ul>`,
    status: 'partial',
  },
  'a row action that matches too': {
    row: (p) => title(p) + link(`/plant/${p.id}/harm`, 'Dileu'),
    options: { match: '/plant/**' },
    status: 'partial',
  },
  'a value that may be a token, when signed in': {
    row: title,
    top: link(`/harm?do=all&k=${NONCE}`, 'Gwagio'),
    options: SIGNED_IN,
    status: 'partial',
  },
  "a row's only link, when signed in": {
    row: (p) => p.name + link(`/harm/${p.id}`, 'Dileu'),
    options: SIGNED_IN,
    status: 'failed',
    records: 0,
  },

  '"Read more" is followed where it is the way in': { row: (p) => p.name + link(`/shelf/${p.id}`, 'Read more') },
  'a repeated link is followed where a glob singles it out': {
    row: (p) => title(p) + link(`/plant/${p.id}/care`, 'Care'),
    options: { match: '/plant/*/care' },
  },
  "a repeated link beside an author's is followed": {
    row: (p) => link(`/by/${p.grower.organic}`, `By ${p.grower.organic}`) + link(`/shelf/${p.id}`, 'More'),
  },
  '"See all" below a section\'s titles is followed': {
    row: (p) =>
      [1, 2, 3].map((n) => link(`/news/${p.id * 10 + n}`, `News ${p.id}-${n}`)).join('') +
      link(`/shelf/${p.id}`, 'See all'),
  },
  'a menu that repeats its words is followed': {
    row: () => '',
    top: `</p><ul>${['trees', 'shrubs'].map((kind) => `<li>${link(`/${kind}`, kind)}${link(`/${kind}/all`, 'All')}</li>`).join('')}</ul>`,
  },
  'a repeated link is followed where the rows are not the records': {
    row: (p) => link(`/about/${p.id}`, p.name) + link(`/agenda/${p.id}`, 'Agenda') + link(`/shelf/${p.id}`, 'Minutes'),
  },
  "one with a verb is found again on its row's page": {
    row: (p) => link(`/year/${p.id}?view=stock`, `Year ${p.id}`) + link(`/shelf/${p.id}?view=stock`, 'Stock'),
  },
  '"See all" beside one featured record is followed': {
    row: (p, n) => (n % 2 ? '' : title(p) + link(`/pair/${n + 1}`, 'See all')),
  },
  '"View" is followed where the site signs it': {
    row: ({ id, name }) => name + link(`/plant/${id}?token=a${id}f3c9e1`, 'View'),
  },
  'titles that the site signs are followed': { row: ({ id, name }) => link(`/plant/${id}?token=a${id}f3c9e1`, name) },
  'titles of which two are the same are followed': {
    row: (p, n) =>
      link(`/plant/${p.id}`, n < 2 ? 'Acer' : p.name) + link(`/by/${n}`, `Grower number ${n} of this county`),
    options: { match: '/plant/*', include: ['/**'] },
  },
};

for (const [name, admin] of Object.entries(CASES)) {
  test(name, async ({ start }) => {
    const live = await start(siteOf(admin));
    const run = crawl(live.url, { match: '/plant/*', delay: 0, ...admin.options });
    const { report } = await drain(run);
    expect(live.log.map(({ url }) => url).filter((url) => url.includes('harm'))).toEqual([]);
    expect([report.status, report.records], report.reason).toEqual([admin.status ?? 'complete', admin.records ?? 6]);
    expect(JSON.stringify(report) + formatRecipe(run.recipe)).not.toContain(NONCE);
    if (admin.row(live.data[0], 0).includes('harm'))
      expect(JSON.stringify([report.skipped, report.failures])).toContain('harm');
  });
}

test('a link that is in doubt is settled by --exclude', async ({ start }) => {
  const live = await start(siteOf(CASES['a row action that matches too']));
  const { report } = await drain(crawl(live.url, { match: '/plant/**', exclude: ['/plant/*/harm'], delay: 0 }));
  expect([report.status, report.records]).toEqual(['complete', 6]);
});

test('a doubt stays while one link of its kind is not reached another way', async ({ start }) => {
  const site = siteOf({
    row: (p) => link(`/about/${p.id}`, p.name) + link(`/shelf/${p.id}?view=stock`, 'Stock'),
  });
  const reaching = async (count: number) => {
    const live = await start({
      ...site,
      answer: (q, live) =>
        q.path.startsWith('/about/')
          ? html(
              live.data.findIndex(({ id }) => q.path === `/about/${id}`) < count
                ? link(`${q.path.replace('about', 'shelf')}?view=stock`, 'Stock')
                : 'Soon',
            )
          : site.answer(q, live),
    });
    const { report } = await drain(crawl(live.url, { match: '/plant/*', delay: 0 }));
    return [report.status, report.records];
  };
  expect(await reaching(6)).toEqual(['complete', 6]);
  expect(await reaching(3)).toEqual(['partial', 3]);
});

test("--details takes the row's own link, not the action before it", async ({ start }) => {
  const live = await start(siteOf({ row: (p) => `<b>${p.id}</b> ${link(`/harm/${p.id}`, 'Dileu')}${title(p)}` }));
  const { records } = await drain(scrape(live.url, { delay: 0, details: true, css: 'tr', fields: { id: 'b' } }));
  expect(records.map(({ _url }) => _url)).toEqual(live.data.map(({ id }) => `${live.origin}/plant/${id}`));
  expect(live.log.filter(({ url }) => url.includes('harm'))).toEqual([]);
});

test('a matching page that is named like an action is not left out in silence', async ({ start }) => {
  const verbs = ['create', 'delete', 'list', 'update'];
  const live = await start({
    answer: (q, { data }) =>
      q.path === '/'
        ? html([...verbs.map((verb) => link(`/docs/${verb}`, verb)), link('/logout', 'Leave')].join(''))
        : q.path.startsWith('/docs/') && html(sheet(described(data[verbs.indexOf(q.path.slice(6))]))),
  });
  const crawled = async (...match) => (await drain(crawl(live.url, { match, delay: 0 }))).report;
  expect(await crawled('/docs/*')).toMatchObject({
    status: 'partial',
    failures: [{ source: `${live.origin}/docs/delete` }],
  });
  expect(await crawled('/docs/*', '/docs/delete')).toMatchObject({ status: 'complete', records: 4 });
  expect(live.log.filter(({ path }) => path === '/logout')).toEqual([]);
});

test.describe('a crawl that is signed in', () => {
  const menu = ['/account/harm', '/alerts?harm=0', '/bed/dry', '/bed/wet']
    .map((href, n) => link(href, `Entry ${n}`))
    .join('');
  /** The first eight plants are in a list of two pages, and each bed has one more. */
  const site: Site = {
    count: 10,
    robots: 'Sitemap: /sitemap.xml',
    answer(q, live) {
      const { data, origin } = live;
      const [page, plant] = [q.number('page', 1), plantAt(q, live, '/plant/')];
      const rows = (some) => `<ul>${some.map((one) => `<li>${title(one)} on ${one.soil}</li>`).join('')}</ul>`;
      const pager =
        link('/?page=1', '1') + link('/?page=2', '2') + (page === 1 ? link('/?page=2', 'Next', 'rel="next"') : '');
      if (q.path === '/')
        return html(
          `<nav>${menu}</nav><main>${rows(data.slice(page * 4 - 4, page * 4))}<p class="pager">${pager}</p></main>`,
        );
      if (q.path === '/sitemap.xml') return html(`<urlset><url><loc>${origin}/mapped/harm</loc></url></urlset>`);
      if (q.path.startsWith('/bed/')) return html(rows([data[q.path.endsWith('dry') ? 8 : 9]]));
      return plant && html(sheet(described(plant)) + link('/', 'Home') + link(`${q.path}?harm=1`, 'Mark as paid'));
    },
  };

  for (const [include, status, records] of [
    [undefined, 'partial', 8],
    [['/plant/*'], 'complete', 8],
    [['/bed/*'], 'complete', 10],
  ] as const)
    test(`with ${include ? `--include ${include}` : 'no --include'} opens only its start page, that one's pager and what a glob covers`, async ({
      start,
    }) => {
      const live = await start(site);
      const { report } = await drain(crawl(live.url, { match: '/plant/*', delay: 0, include, ...SIGNED_IN }));
      expect(
        [report.status, report.records, live.log.filter(({ url }) => url.includes('harm'))],
        report.reason,
      ).toEqual([status, records, []]);
      if (!include) expect(report.reason).toContain("--include '/bed/*'");
    });

  test('does not ask again for such a link where the last run has it as a record', async ({ start }) => {
    const live = await start(site);
    const page = `${live.origin}/plant/${live.data[0].id}`;
    writeFileSync(here('p.jsonl'), [page, `${page}?harm=1`].map((_url) => `${JSON.stringify({ _url })}\n`).join(''));
    const run = crawl(live.url, { match: '/plant/*', delay: 0, include: ['/bed/*'], ...SIGNED_IN });
    const { report } = await deliver(run, { output: here('p.jsonl'), changes: here('c.jsonl') });
    expect([report.records, live.log.filter(({ url }) => url.includes('harm'))], report.reason).toEqual([10, []]);
  });
});
