// The page that `discover --html` writes, as a person uses it.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect } from '@playwright/test';
import { discover } from 'dowser';
import { layout, listPage } from '../fixtures/pages.ts';
import { html, json, reply, type Site } from '../fixtures/server.ts';
import { slice } from '../fixtures/sites/case.ts';
import { crowded, LONG_NOTE, PAGED } from '../fixtures/sites/mapped.ts';
import { openBrowser } from './support/browser.ts';
import { here, launch, MAIN, recordsIn } from './support/command.ts';
import { test as base } from './support/scraping.ts';

const test = base.extend({
  async mapOf({ start }, use) {
    const browser = await openBrowser();
    await use(async (site: Site, viewport = { width: 1280, height: 720 }) => {
      const live = await start(site);
      const found = await discover(live.url, { delay: 0 });
      writeFileSync(here('map.html'), found.html());
      const page = await browser.newPage({ viewport });
      await page.goto(pathToFileURL(here('map.html')).href);
      return { live, page, map: found.map };
    });
    await browser.close();
  },
});

/** How each language's code is run, and how to see that it can be. */
const RUNNERS = {
  curl: [['bash'], 'jq --version'],
  fetch: [[process.execPath], 'true'],
  Python: [['python3'], 'python3 -c "import requests"'],
  R: [['Rscript'], 'Rscript -e "library(httr); library(jsonlite)"'],
} as const;
const canRun = (check: string) => spawnSync('bash', ['-c', check]).status === 0;

for (const [name, site] of Object.entries(PAGED))
  test(`${name}: one entry, which begins at the first page, and whose loops give the whole list`, async ({ mapOf }) => {
    const { live, page, map } = await mapOf(site);
    const [main, ...others] = map.endpoints;
    expect([main.records.samples[0], others.filter(({ template }) => template === main.template)]).toEqual([
      live.data[0],
      [],
    ]);
    expect(main.minimal.dropped.filter((at) => [...main.paging.position, main.paging.size].includes(at))).toEqual([]);
    const once = await launch('bash', ['-c', await page.locator('#code-1-curl > .code code').textContent()]);
    expect(once.stdout).toContain(live.data[0].name.slice(-8));
    const runs = Object.entries(RUNNERS).map(async ([language, [[program], check]]) => {
      if (!canRun(check)) return test.info().annotations.push({ type: 'not run', description: language });
      const code = await page.locator(`[data-pages="1 ${language}"] code`).textContent();
      writeFileSync(here(`${language}.mjs`), code);
      const { code: status, stdout, stderr } = await launch(program, [`${language}.mjs`], { LC_ALL: 'C.UTF-8' });
      expect([status, recordsIn(stdout)], `${code}\n${stderr}`).toEqual([0, live.data]);
    });
    await Promise.all(runs);
  });

test('the loops keep long ids, and go past an empty page that says there is more', async ({ mapOf }) => {
  const idOf = (at: number) => `${2n ** 62n + BigInt(at) * 3n + 1n}`;
  const { live, page } = await mapOf({
    count: 40,
    app: {
      load: `at ??= 1; const { rows, more } = await ask('/l?page=' + at); return { rows, next: more ? at + 1 : null };`,
    },
    answer(q, { data }) {
      const [number, from] = [q.number('page'), (q.number('page') - (q.number('page') > 4 ? 2 : 1)) * 10];
      const rows = slice(data, from, number === 4 ? 0 : 10).map(
        ({ name }, at) => `{"id":${idOf(from + at)},"name":"${name}"}`,
      );
      return q.path === '/l' && reply('application/json', `{"rows":[${rows}],"more":${number < 5}}`);
    },
  });
  for (const language of ['fetch', 'Python', 'R'].filter((one) => canRun(RUNNERS[one][1]))) {
    writeFileSync(here('loop.mjs'), await page.locator(`[data-pages="1 ${language}"] code`).textContent());
    const { stdout } = await launch(RUNNERS[language][0][0], ['loop.mjs'], { LC_ALL: 'C.UTF-8' });
    expect(stdout.match(/\d{19}/g), language).toEqual(live.data.map((_, at) => idOf(at)));
  }
});

test("the page size that is stated is the snippet's, and a larger one is told apart", async ({ start }) => {
  const live = await start({
    count: 900,
    app: { load: `at ??= 1; return { rows: (await ask('/l?size=10&page=' + at)).rows, next: at + 1 };` },
    answer(q, { data }) {
      const size = Math.min(q.number('size'), 200);
      return q.path === '/l' && json({ total: 900, rows: slice(data, (q.number('page') - 1) * size, size) });
    },
  });
  const [{ paging, minimal }] = (await discover(live.url, { delay: 0 })).map.endpoints;
  expect([minimal.request.url, paging]).toEqual([
    `${live.origin}/l?size=10&page=1`,
    {
      description: 'query.page counts up by 1, 10 records a page',
      proved: true,
      position: ['query.page'],
      size: 'query.size',
      largestSize: 200,
    },
  ]);
});

test('the command for a page behind a sign-in reads the password from its variable', async ({ start }) => {
  const form = layout(
    '<form method="post"><label>Password <input type="password" name="p"></label><button>Enter</button></form>',
  );
  const live = await start({
    count: 9,
    answer: (q, { data }) =>
      q.path === '/' && html(new URLSearchParams(q.body).get('p') === "it's 4 me" ? listPage(data, '') : form),
  });
  const steps = [{ fill: 'Password', value: "it's 4 me" }, { click: 'Enter' }];
  const { command } = (await discover(live.url, { delay: 0, steps })).map;
  const { stdout } = await launch('bash', ['-c', `dowser() { "$NODE" "$MAIN" "$@" --delay 0; }; ${command}`], {
    NODE: process.execPath,
    MAIN,
    SECRET_PASSWORD: "it's 4 me",
  });
  expect([command.includes('4 me'), recordsIn(stdout).length], command).toEqual([false, 9]);
});

test('lesser entries claim nothing that was not seen, and a wide record shows what the page does', async ({
  mapOf,
}) => {
  const { page, map } = await mapOf(crowded);
  expect(map.endpoints.map(({ paging, records }) => [paging, records.total])).toEqual(Array(8).fill([null, null]));
  expect(map.summary).toContain('8 endpoints');
  const entry = page.locator('#entry-1');
  expect((await entry.locator('th').allTextContents()).slice(0, 2)).toEqual(['label_text', 'soil']);
  await expect(entry.getByText('33 more fields')).toBeVisible();
  await entry.getByText('One whole record').click();
  await expect(entry.locator('pre', { hasText: LONG_NOTE })).toBeVisible();
  await expect(page.locator('.leads li').first()).toBeHidden();
  await page.getByText('Unseen endpoints').click();
  const leads = await page.locator('.leads code').allTextContents();
  expect([leads.length, leads]).toEqual([60, leads.toSorted()]);
});

for (const [device, viewport] of Object.entries({
  desktop: { width: 1280, height: 600 },
  phone: { width: 375, height: 667 },
}))
  test(`on a ${device}, every outline can be clicked, and the detail that is chosen is on screen`, async ({
    mapOf,
  }) => {
    const { page } = await mapOf(crowded, viewport);
    const numbers = await page.locator('.region').allTextContents();
    expect(numbers.length).toBe(8);
    for (const number of numbers) {
      await page.locator(`.region[data-number="${number}"]`).click({ timeout: 5000 });
      await expect(page.locator(`#entry-${number} h2`)).toBeInViewport();
    }
    await page.locator('.entries [aria-selected=true]').press('Home');
    await page.keyboard.press('End');
    await expect(page.locator('#entry-8 h2')).toBeInViewport();
    await expect(page.locator('.entries [aria-selected=true]')).toBeInViewport();
    await page.getByRole('tab', { name: 'Python' }).click();
    await page.reload();
    await expect(page.locator('#code-8-Python')).toBeVisible();

    await expect(page.locator('.waterfall .asset').first()).toBeHidden();
    await page.getByLabel('Show 2 assets').check();
    await expect(page.locator('.waterfall .asset').first()).toBeVisible();
    await expect(page.locator('.axis')).toContainText(' s');
    const overflows = (selector: string) => page.locator(selector).evaluate((one) => one.scrollWidth > one.clientWidth);
    expect([await overflows('html'), await overflows('.requests .scroller')]).toEqual([false, false]);
  });
