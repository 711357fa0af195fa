import { readdirSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect } from '@playwright/test';
import { preview } from 'dowser';
import { layout, tiles } from '../fixtures/pages.ts';
import { html, json } from '../fixtures/server.ts';
import { shop } from '../fixtures/sites/shop.ts';
import { openBrowser } from './support/browser.ts';
import { here, launch, MAIN, read, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const HOSTILE = `</script><img src=x onerror="document.title='run'">, $(touch run) 'a'=b`;
const escaped = (text) => text.replace(/[<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const COURSES = `<h2>Courses</h2><table><tr><th>Course<th>${escaped(HOSTILE)}</tr>${[
  'Grafting',
  'Pruning',
  'Layering',
  'Sowing',
]
  .map((name, n) => `<tr><td>${name} for beginners<td>${n ? `Room ${n}` : escaped(HOSTILE)}</tr>`)
  .join('')}</table>`;

test('the terminal shows the first rows, what to expect, and the other lists', async ({ start }) => {
  const live = await start(shop(95));
  live.state.beside = COURSES;
  const { code, stdout } = await runCommand(['preview', live.url, '--delay', '0']);
  expect([code, readdirSync(here())]).toEqual([0, []]);
  expect(stdout).toMatch(
    /^Nursery: 20 records read, with 6 columns\n\ntitle +url +price +soil +date +offer\n(100% filled +){5}10% filled\n─/,
  );
  expect(stdout).toMatch(/\nAcer creeping PL-10000 +\S+700 +€3.50 +chalk /);
  expect(stdout).toMatch(/\nExpected +95 records, by the site's count, in about \d+ s/);
  expect(stdout).toMatch(/\nOther list "Courses", 4 records with Course, .*: --want /);
  expect(live.log.filter(({ url }) => /page=[4-9]/.test(url))).toEqual([]);
});

test('the time is that of the delay', async ({ start }) => {
  const live = await start(shop(2000));
  const { estimate } = await preview(live.url, { delay: 0.2 });
  expect(estimate).toMatchObject({ total: 2000, basis: 'stated', secondsEach: 0.25 });
  expect(estimate.seconds).toBeGreaterThanOrEqual(198 * 0.25);
});

test('it names the parts that a run would leave, and its doubts', async ({ start }) => {
  const years = (now) =>
    `<p>${[2024, 2023, 2022].map((year) => (year === now ? `<b>${year}</b>` : `<a href="/?year=${year}">${year}</a>`)).join(' ')}</p>`;
  const live = await start({
    count: 8,
    answer: (q, { data }) => html(layout(`${years(q.number('year', 2024))}<ul>${tiles(data)}</ul>`)),
  });
  const { code, stdout } = await runCommand(['preview', live.url, '--delay', '0', '--type', 'title=number']);
  expect(stdout).toMatch(/\nParts +\w+: 2024, 2023, 2022\. Only "2024" is taken; --all-parts/);
  expect([code, stdout]).toEqual([3, expect.stringMatching(/\nDoubt +8 values did not fit/)]);
});

test('a page that is not there is an error', async ({ start }) => {
  const live = await start(shop());
  const { code, stdout, stderr } = await runCommand([
    'preview',
    `${live.origin}/nowhere`,
    '--delay',
    '0',
    '--html',
    'p.html',
  ]);
  expect([code, stdout, stderr, readdirSync(here())]).toEqual([1, '', expect.stringContaining('404'), []]);
});

test.describe('the page', () => {
  let browser: Awaited<ReturnType<typeof openBrowser>>;
  test.beforeAll(async () => {
    browser = await openBrowser();
  });
  test.afterAll(() => browser.close());

  async function opened(args) {
    const { code, stderr } = await runCommand(['preview', ...args, '--delay', '0', '--html', 'p.html']);
    expect(code, stderr).toBe(0);
    const page = await (await browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'] })).newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => /^https?:/.test(request.url()) && faults.push(request.url()));
    await page.goto(pathToFileURL(here('p.html')).href);
    return { page, faults, panel: page.getByRole('tabpanel') };
  }

  const namesIn = (panel) => panel.locator('.sample th').evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel));

  /** Copies the command by keyboard, and runs it in a shell. */
  async function runCopied({ page, panel }, env = {}) {
    await panel.getByRole('button', { name: 'Copy the command' }).press('Enter');
    await expect(page.getByRole('status')).toHaveText('Copied');
    const command = await page.evaluate(() => navigator.clipboard.readText());
    const { code, stderr } = await launch(
      'bash',
      ['-c', `dowser() { "${process.execPath}" "${MAIN}" "$@"; }; ${command}`],
      env,
    );
    expect(code, stderr).toBe(0);
    return read('data.csv').trim().split(/\r?\n/);
  }

  test('lets a person tick, rename, move and type columns by keyboard alone', async ({ start }) => {
    const live = await start(shop());
    const shown = await opened([live.url, '--header', 'X-Pass: 9f8e7d6c5b4a']);
    const { page, panel, faults } = shown;
    const tabTo = async (label) => {
      const isThere = () => page.evaluate(() => document.activeElement.ariaLabel);
      for (let presses = 0; presses < 60 && (await isThere()) !== label; presses++) await page.keyboard.press('Tab');
      expect(await isThere()).toBe(label);
    };
    await tabTo('Name of title');
    await page.keyboard.type('soil\n');
    await expect(page.getByRole('status')).toContainText('Two columns are named "soil"');
    await page.keyboard.press('Control+a');
    await page.keyboard.type('soil lover\n');
    await tabTo('Remove url');
    await page.keyboard.press('Space');
    await tabTo('Type of price');
    await page.keyboard.press('ArrowDown');
    await tabTo('Move price left');
    for (const _ of [1, 2, 3]) await page.keyboard.press('Enter');
    await tabTo('Remove date');
    await page.keyboard.press('Space');
    expect(await namesIn(panel)).toEqual(['price', 'soil lover', 'soil', 'offer']);
    await expect(panel.locator('.sample td').first()).toHaveText('3.5');
    const lines = await runCopied(shown, { DOWSER_X_PASS: 'another-pass' });
    expect([lines.length, ...lines.slice(0, 2)]).toEqual([
      26,
      'price,soil lover,soil,offer',
      '3.5,Acer creeping PL-10000,chalk,',
    ]);
    expect([faults, read('p.html').includes('9f8e7d6c5b4a'), live.log.at(-1).headers['x-pass']]).toEqual([
      [],
      false,
      'another-pass',
    ]);
  });

  test("lets a person pick another list, and keeps the site's text as text", async ({ start }) => {
    const live = await start(shop());
    live.state.beside = COURSES;
    const shown = await opened([live.url]);
    const { page, panel, faults } = shown;
    await page.getByRole('button', { name: 'List 2: Courses' }).click();
    await expect(panel.getByRole('heading', { level: 2 })).toHaveText('Courses');
    await page.getByRole('tab', { name: /Courses/ }).press('ArrowUp');
    await expect(panel.getByRole('heading', { level: 2 })).toHaveText('Plants');
    await page.keyboard.press('ArrowDown');
    expect(await namesIn(panel)).toEqual(['Course', HOSTILE]);
    await panel.getByLabel('Remove Course').click();
    expect((await runCopied(shown)).slice(2)).toEqual(['Room 1', 'Room 2', 'Room 3']);
    expect([faults, await page.title(), await page.locator('img').count(), readdirSync(here()).sort()]).toEqual([
      [],
      'Nursery: Preview',
      1,
      ['data.csv', 'p.html'],
    ]);
  });

  test("can be read with no script, and the site's text is text there too", async ({ start }) => {
    const live = await start(shop());
    live.state.beside = COURSES;
    await opened([live.url]);
    const page = await (await browser.newContext({ javaScriptEnabled: false })).newPage();
    await page.goto(pathToFileURL(here('p.html')).href);
    await expect(page.getByRole('cell', { name: live.data[0].name })).toBeVisible();
    await expect(page.locator('td', { hasText: HOSTILE })).toHaveCount(1);
    await expect(page.locator('img')).toHaveCount(1);
  });

  test('fits a phone', async ({ start }) => {
    const { page } = await opened([(await start(shop())).url]);
    await page.setViewportSize({ width: 375, height: 667 });
    await page.getByLabel('Remove offer').click();
    expect(await page.locator('html').evaluate((one) => one.scrollWidth - one.clientWidth)).toBe(0);
  });

  test('of a recipe gives the command that runs it', async ({ start }) => {
    const live = await start(shop());
    await reported(['scrape', live.url, '--columns', 'name=title,cost=price', '--save-recipe', 'r.yaml']);
    const shown = await opened(['r.yaml']);
    await expect(shown.page.getByRole('button', { name: 'List 1: Plants' })).toBeVisible();
    await shown.panel.getByLabel('Move cost left').click();
    await shown.panel.getByLabel('Type of cost').selectOption('number');
    expect((await runCopied(shown)).slice(0, 2)).toEqual(['cost,name', '3.5,Acer creeping PL-10000']);
  });
});

test('a list that has been read whole is not estimated from a row of page sizes', async ({ start }) => {
  const sizes = [25, 100, 1000].map((size) => (size === 25 ? '<b class="active">25</b>' : `<button>${size}</button>`));
  const live = await start({
    count: 380,
    app: {
      load: "return { rows: (await ask('/all')).slice(0, 25) };",
      ui: 'none',
      before: `<p>${sizes.join(' ')}</p>`,
    },
    answer: (q, { data }) => q.path === '/all' && json(data),
  });
  expect((await preview(live.url, { delay: 0 })).estimate).toMatchObject({ total: 380, basis: 'read' });
});
