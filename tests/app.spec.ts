// `dowser open` as a person uses it. Each test ends by holding the saved recipe and the command to what was shown.

import { readdirSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { html } from '../fixtures/server.ts';
import { slowShop } from '../fixtures/sites/cluttered.ts';
import { HOSTILE, members, nursery, PASSWORD, register } from '../fixtures/sites/pointed.ts';
import { test } from './support/app.ts';
import { here, read, reported } from './support/command.ts';

test.describe.configure({ timeout: 240_000 });

const api = { ...slowShop({ origin: '' }, 130, 0), app: { ...slowShop({ origin: '' }, 0, 0).app, head: '' } };
const namesIn = async (person) => Object.keys((await person.table())[0]);

test('a pasted address gives a table from the API, which is edited in place, run and mapped', async ({
  start,
  open,
}) => {
  const live = await start(api);
  const person = await open();
  const { page } = person;
  await person.writes('Address or recipe', live.url);
  await expect(page.locator('.table-pane dl')).toContainText(
    /Source.*the site's API.*130 records, by the site's count, in about/,
  );
  const asked = live.log.length;

  await person.presses('Remove cost');
  await person.points('€15.87');
  await expect(page.getByRole('status')).toHaveText('Added "cost".');
  await person.writes('Name of name', 'plant, full');
  await person.writes('Name of soil', 'cost');
  await expect(page.getByRole('status')).toContainText('Two columns are named "cost"');
  await expect(page.getByLabel('Name of soil')).toHaveValue('soil');
  await person.presses('Move plant, full left');
  await expect(person.button('Move plant, full left')).toBeFocused();
  await expect(page.getByLabel('Type of soil').locator('option')).toHaveText(['as it is']);
  await person.writes('Filter of cost', '>10 <300');
  await person.writes('Filter of soil', 'A');
  await page
    .getByRole('cell', { name: /Betula weeping/ })
    .first()
    .dblclick({ position: { x: 20, y: 12 } });
  await person.presses('Split out');
  expect([(await person.table())[0], live.log.length]).toEqual([
    expect.objectContaining({ 'plant, full': 'Betula weeping PL-14099', 'plant, full_part': 'Betula' }),
    asked,
  ]);
  const records = await person.checks();

  await page.getByLabel('Format').selectOption('json');
  await person.presses('Run');
  await expect(page.locator('.outcome')).toContainText(`Complete: ${records.length} records`, { timeout: 60_000 });
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'data.json' }).click(),
  ]);
  expect([JSON.parse(read('data.json')), download.suggestedFilename()]).toEqual([records, 'data.json']);

  await person.writes('Filter of soil', 'peat');
  await person.presses('Run');
  await expect(page.locator('.outcome')).toContainText(`but data.json has ${records.length} records.`, {
    timeout: 60_000,
  });
  await person.presses('That is right: run again and replace it');
  await expect(page.locator('.outcome')).toContainText('Complete', { timeout: 60_000 });
  expect(JSON.parse(read('data.json'))).toEqual(records.filter(({ soil }) => soil === 'peat'));

  await person.takes('API map');
  await expect(page.getByRole('heading', { name: /GET .*\/api\/rows/ })).toBeVisible({ timeout: 30_000 });
});

test('Undo, Back, Forward and a reload keep the table and the command in step', async ({ start, open }) => {
  const person = await open((await start(api)).url);
  const { page } = person;
  const shown = async () => [await namesIn(person), await page.locator('.outputs code').first().textContent()];
  const first = await shown();
  await person.presses('Remove soil');
  const second = await shown();
  await person.writes('Name of name', 'plant');
  const third = await shown();
  expect(third[1]).toContain('plant=name');
  await page.reload();
  await person.rests();
  expect(await shown()).toEqual(third);
  await person.does(() => page.goBack());
  expect(await shown()).toEqual(second);
  await person.does(() => page.goForward());
  expect(await shown()).toEqual(third);
  await person.presses('Undo');
  await person.does(() => page.keyboard.press('Control+z'));
  expect(await shown()).toEqual(first);
});

test('a pager, a value that was missed, a list far down and two rows are each pointed at', async ({ start, open }) => {
  const live = await start(nursery);
  const person = await open(live.url);
  const { page } = person;
  await person.takes('Pager');
  await person.points(live.data[0].name);
  await expect(page.getByRole('status')).toContainText('That belongs to one row');
  await person.points('⟳');
  await person.points('bed 8');
  await person.does(() => page.getByLabel('Type of price').selectOption('number'));
  const records = await person.checks();
  expect(records.map(({ value, price }) => [value, price])).toEqual(
    live.data.map(({ id, cost }) => [`bed ${id % 17}`, Number(cost)]),
  );

  await person.presses('Courses 4 rows');
  await expect(person.part('Room 4')).toBeVisible();
  expect([(await person.checks()).at(-1).Course, await page.title()]).toEqual([`${HOSTILE} for beginners`, 'Dowser']);

  await page.locator('.live img').hover({ force: true });
  await person.does(() => page.mouse.wheel(0, -9000));
  await person.takes('Rows');
  await person.points('Trees and more');
  await person.points('Bulbs and more');
  expect((await person.checks()).map(({ title }) => title)).toEqual(
    ['Trees', 'Shrubs', 'Bulbs', 'Tools'].map((one) => `${one} and more`),
  );
});

test('what is done on the page is recorded as steps, which can be removed', async ({ start, open }) => {
  const live = await start(register);
  const person = await open(live.url);
  const { page } = person;
  await person.takes('Use the page');
  await person.points('I agree');
  await person.types('Officer', 'nobody');
  await person.part('Received from').click();
  await page.keyboard.press('Escape');
  await person.types('Received from', '2026-03-01');
  await person.points('Any soil');
  await person.points('peat');
  await person.points('Search');
  await person.presses('Remove step 2');
  await expect(page.getByRole('list', { name: 'Steps' }).getByRole('listitem')).toHaveText([
    /Click I agree/,
    /Type "2026-03-01" into Received from/,
    /Click Any soil/,
    /Click peat/,
    /Click Search/,
  ]);
  await person.presses('Read the list');
  const records = await person.checks();
  expect([records.length, live.log.at(-1).url]).toEqual([
    live.data.filter(({ soil }) => soil === 'peat').length,
    expect.stringContaining('from=2026-03-01&officer=&soil=peat'),
  ]);
});

test('a sign-in is made by keyboard, and its password becomes a variable', async ({ start, open }) => {
  const person = await open((await start(members)).url);
  const { page } = person;
  const seen = [];
  page.on('response', async (answer) => /act$/.test(answer.url()) && seen.push(await answer.text()));
  await person.takes('Use the page');
  const moveTo = async (label: string) => {
    await page.getByRole('tab', { name: 'Use the page' }).press('Tab');
    await page.keyboard.press('Home');
    const isThere = () =>
      page.evaluate(
        (name) =>
          document.activeElement.ariaLabel === name && document.activeElement.nextElementSibling?.ariaLabel !== name,
        label,
      );
    for (let presses = 0; presses < 30 && !(await isThere()); presses++) await page.keyboard.press('ArrowRight');
    await page.keyboard.press('Enter');
  };
  for (const [label, text] of [
    ['Name', 'reader'],
    ['Password', PASSWORD],
  ]) {
    await moveTo(label);
    await page.getByLabel(`Text for ${label}`).pressSequentially(text);
    await person.does(() => page.keyboard.press('Enter'));
  }
  await moveTo('Branch');
  await page.getByLabel('Option of Branch').selectOption('South');
  await person.presses('Choose');
  await person.does(() => moveTo('Enter'));
  await person.does(() => person.takes('Column'));
  await expect(page.locator('.outputs')).toContainText('Set DOWSER_PASSWORD');
  expect((await person.checks({ DOWSER_PASSWORD: PASSWORD })).length).toBe(12);
  expect([read('r.yaml'), await page.content(), ...seen].join()).not.toContain(PASSWORD);
});

test("a field, a file and a table are picked on a record's own page", async ({ start, open }) => {
  const live = await start({ ...nursery, count: 6 });
  const person = await open(live.url);
  await person.presses('Open the page of row 2');
  await person.points(`${live.data[1].id % 40} cm`);
  await person.points('Grower: Yard 705');
  await person.points('Picked by hand 705');
  await person.takes('File');
  await person.points('Care sheet');
  await person.presses('Sizes 3 rows');
  await person.presses('← Back to the list');
  const records = await person.checks();
  expect(records.map(({ Height, sizes, sheet_path }) => [Height, sizes.length, read(sheet_path)])).toEqual(
    live.data.map(({ id, name }) => [`${id % 40} cm`, 3, `Water ${name}`]),
  );
  // Some pages have one more paragraph before these.
  expect(records.map(({ Grower, value }) => [Grower, value])).toEqual(
    live.data.map(({ id }) => [`Yard ${id}`, id % 4 ? `Picked by hand ${id}` : null]),
  );
  await person.takes('sizes');
  expect((await person.table())[0]).toMatchObject({ Pot: 'Pot of 1 litres', Place: 'Shelf 700-1' });
  await person.writes('Name of Place', 'shelf');
  await person.presses('Remove Stock');
  await person.writes('Filter of Pot', 'of 2');
  const sizes = await person.table();
  await person.takes('records');
  expect([sizes[0].shelf, (await person.checks()).flatMap((one) => one.sizes).slice(0, sizes.length)]).toEqual([
    'Shelf 700-2',
    sizes.map(({ _parent, ...row }) => expect.objectContaining(row)),
  ]);

  const again = await open('r.yaml');
  await again.takes('sizes');
  expect(await again.table()).toEqual(sizes);
  await again.writes('Filter of Pot', 'of 3');
  await again.takes('records');
  expect((await again.checks())[0].sizes).toEqual([
    expect.objectContaining({ Pot: 'Pot of 3 litres', shelf: 'Shelf 700-3' }),
  ]);
});

test('a recipe that no longer fits is mended by pointing, and keeps its columns', async ({ start, open }) => {
  const live = await start({ ...nursery, count: 6 });
  await reported(['scrape', live.url, '--columns', 'plant=title,cost=price', '--save-recipe', 'r.yaml']);
  const whole = await open('r.yaml');
  await expect(whole.page.locator('.outputs code')).toContainText('dowser run r.yaml');
  await whole.does(() => whole.page.getByLabel('Type of cost').selectOption('number'));
  expect((await whole.checks())[0]).toEqual({ plant: live.data[0].name, cost: 3.5 });

  live.state.isNew = true;
  const person = await open('r.yaml');
  await person.button('Point at two rows').click();
  await person.points(/^ACER/);
  await person.points(/^CORNUS/);
  await person.button('Point at cost').click();
  await person.points('111 credits');
  await person.does(() => person.page.getByLabel('Type of cost').selectOption(''));
  expect((await person.checks())[1]).toEqual({ plant: 'BETULA WEEPING #14099', cost: '111 credits' });
});

test('a run shows its progress and can be stopped, and no file goes outside the folder', async ({ start, open }) => {
  const person = await open((await start({ ...api, count: 9000 })).url, '0.3');
  const { page } = person;
  await person.writes('File name', '../outside');
  await expect(page.getByRole('status')).toContainText('is not a file under');
  await person.writes('File name', 'some');
  await expect(page.locator('.outputs')).toContainText(/[1-9]\d* of 9000 records/, { timeout: 60_000 });
  await person.presses('Stop');
  await expect(page.locator('.outcome')).toContainText(
    /Not complete\. Got \d+ of 9000 records, but the run was interrupted/,
  );
  expect(readdirSync(here())).toEqual(['some.csv']);
});

test('on a page about one thing, a value that was missed joins the record', async ({ start, open }) => {
  const page = `<script type="application/ld+json">{"@type":"Product","name":"Steel rake","offers":{"price":"19.90","priceCurrency":"EUR"}}</script>
    <h1>Steel rake</h1><p class="price">€19.90</p><button>Add to basket</button><div class="aisle">Aisle 7</div>`;
  const person = await open((await start({ answer: ({ path }) => path === '/' && html(page) })).url);
  await person.points('Aisle 7');
  expect(await person.checks()).toEqual([expect.objectContaining({ name: 'Steel rake', aisle: 'Aisle 7' })]);
});

test("a value of the page is known as the API's field, however the page writes it", async ({ start, open }) => {
  const row = `({ id, name, cost, soil, added }) => '<li><a href="/p/' + id + '">' + name + '</a> <p>' + soil + ' at €' + Number(cost).toFixed(2) + '</p><p>' +
    new Date(added).toLocaleDateString('en-GB', { dateStyle: 'long', timeZone: 'UTC' }) + '</p></li>'`;
  const app = { ui: 'none', load: `return { html: (await ask('/api/rows?limit=20')).rows.map(${row}).join('') };` };
  const live = await start({ ...api, count: 12, app });
  const person = await open(live.url);
  await person.points('peat at €15.87');
  await expect(person.page.getByRole('status')).toHaveText(/as "(cost|soil)" and "(cost|soil)"/);
  await person.points('29 June 2024');
  await expect(person.page.getByRole('status')).toHaveText('The table has that, as "added".');
  await person.takes('File');
  await person.points(live.data[1].name);
  await person.presses('Download the files of link');
  await expect(person.page.locator('.table-pane dl')).toContainText("the site's API");
  expect((await person.table())[1].link).toBe(`${live.origin}/p/705`);
});

test('a recipe from before schemas is shown as it runs, and a filter that is no pattern is refused', async ({
  start,
  open,
}) => {
  const live = await start({ ...nursery, count: 6 });
  const records = '{ xpath: //main//li, fields: { name: h3, cost: "span[1]", soil: "span[2]" } }';
  const shape = '{ columns: [plant=name, "*"], types: { cost: number }, keep: { cost>: 10 } }';
  writeFileSync(
    here('old.yaml'),
    `{ version: 1, page: "${live.url}", source: dom, records: ${records}, shape: ${shape} }`,
  );
  const person = await open('old.yaml');
  await person.writes('Filter of soil', '/(/');
  await expect(person.page.getByRole('status')).toContainText('pattern');
  expect((await person.checks())[0]).toEqual({ plant: live.data[1].name, cost: 15.87, soil: 'peat' });
});
