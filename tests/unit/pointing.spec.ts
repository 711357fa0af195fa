// Naming rows with `want`, and columns with `like:`.

import { expect, test } from '@playwright/test';
import { extract, parse } from 'dowser';
import { parseHtml } from '../../dist/extract/formats/dom.js';
import { findLists } from '../../dist/extract/lists/find-lists.js';
import { textOfPage } from '../../dist/extract/page-text.js';
import { patternLike } from '../../dist/extract/selectors/pattern-like.js';
import { layout, tiles } from '../../fixtures/pages.ts';
import { otherPlants, plants, TAG } from '../../fixtures/plants.ts';

const [all, few] = [plants(20), otherPlants(9).slice(4)];
const each = (list, draw) => list.map(draw).join('');
const pageOf = (main: string) => parse(layout(main), { type: 'html', baseUrl: 'http://nursery.test/' });
const tagsIn = (records) => records.map((record) => JSON.stringify(record).match(TAG)?.[0]);

const beside: Record<string, string> = {
  'lines in the footer': `<footer><p>${each(few, ({ name }) => `${name}<br>`)}</p></footer>`,
  'links in a menu': `<nav><ul>${each(few, ({ id, name }) => `<li><a href="/plant/${id}">${name}</a></li>`)}</ul></nav>`,
  'rows at two depths': `<div><div class="lead"><section><h4>${few[0].name}</h4></section></div>${each(few.slice(1), ({ name }) => `<section><h4>${name}</h4></section>`)}</div>`,
  'names that markup parts': `<ol>${each(few, ({ name }) => `<li><b>${name.slice(0, 3)}</b>${name.slice(3)}</li>`)}</ol>`,
};

for (const [name, other] of Object.entries(beside)) {
  test(`two texts name their list: ${name}`, async () => {
    const page = pageOf(`<ul>${tiles(all)}</ul>${other}`);
    expect(tagsIn(await extract(page).toArray())).toEqual(tagsIn(all));
    expect(tagsIn(await extract(page, { want: [few[0].name, few[3].name] }).toArray())).toEqual(tagsIn(few));
  });
}

test('a heading names the list below it', async () => {
  const thirds = [all.slice(0, 7), all.slice(7, 12), all.slice(12)];
  const page = pageOf(
    each(thirds, (some, n) => `<h2>${['Spring', 'Summer', 'Autumn'][n]}</h2><ul>${tiles(some)}</ul>`),
  );
  const taken = (want) => extract(page, { want }).toArray().then(tagsIn);
  expect(await taken('Spring')).toEqual(tagsIn(thirds[0]));
  expect(await taken(['summer', all[8].name])).toEqual(tagsIn(thirds[1]));
  expect(await taken([all[0].name, all[19].name])).toEqual(tagsIn(all));
});

const inColumns = (list) =>
  `<table><tr>${each([0, 7, 14], (at) => `<td>${each(list.slice(at, at + 7), ({ id, name }) => `<a href="/plant/${id}">${name}</a><br>`)}</td>`)}</tr></table>`;

test('a text that stands alone above a list is its heading, and names all of its columns', async () => {
  const page = pageOf(`<div><p><b>Hardy</b></p>${inColumns(all)}<p><b>Tender</b></p><ul>${tiles(few)}</ul></div>`);
  expect(tagsIn(await extract(page, { want: 'Hardy' }).toArray())).toEqual(tagsIn(all));
  expect(tagsIn(await extract(page, { want: 'Tender' }).toArray())).toEqual(tagsIn(few));
});

test('a heading names a list far below it in its own section', async () => {
  const notes = each([...Array(30).keys()], (n) => `<span>Note ${n}.</span> `);
  const page = pageOf(`<section><h2>Catalogue</h2><p>${notes}</p><ul>${tiles(all)}</ul></section>`);
  expect(tagsIn(await extract(page, { want: 'Catalogue' }).toArray())).toEqual(tagsIn(all));
});

test("a side column's heading does not reach the footer below it", async () => {
  expect(tagsIn(await extract(pageOf(`<ul>${tiles(all)}</ul>`), { want: 'Seen lately' }).toArray())).toEqual(
    tagsIn(otherPlants(3)),
  );
});

test('one text in two lists that the page is hardly about is a doubt', async () => {
  const menu = (list) => `<ul>${each(list, ({ id, name }) => `<li><a href="/plant/${id}">${name}</a></li>`)}</ul>`;
  const page = pageOf(
    `<nav>${menu(few.slice(0, 3))}</nav><ul>${tiles(all)}</ul><footer>${menu([few[0], few[3], few[4]])}</footer>`,
  );
  await expect(extract(page, { want: few[0].name }).toArray()).rejects.toThrow(
    'Dowser is not sure that you meant 3 rows',
  );
  expect(tagsIn(await extract(page, { want: few[1].name }).toArray())).toEqual(tagsIn(few.slice(0, 3)));
});

test('a list that is less likely than none is a doubt, though it has no rival', async () => {
  // Of pages with a few bare links, some have such a list, whatever the weights.
  const pages = [3, 4, 5, 6, 8, 12].map((count) => {
    const links = each(
      all.slice(0, count),
      ({ id, name, soil }) => `<a href="t?k=${id}">${name.split(' ')[0]}${soil}</a><br>`,
    );
    return `<p>Index</p><p>Of all</p><p>Made today</p><h2>Topics</h2><table><tr><td>${links}</td></tr></table><p>Built today</p><p>By hand</p><p>x</p>`;
  });
  const faint = pages.filter((html) => findLists(textOfPage(parseHtml(html, 'http://nursery.test/')))[0]?.score < 0);
  expect(faint.length).toBeGreaterThan(0);
  for (const html of faint) await expect(extract(parse(html, { type: 'html' })).toArray()).rejects.toThrow('not sure');
});

test('on a saved page, two texts overrule a notice that a style sheet may have hidden', async () => {
  const page = pageOf(`<p class="off">No results found.</p><h2>Popular now</h2><ul>${tiles(all)}</ul>`);
  await expect(extract(page).toArray()).rejects.toThrow(/No list/);
  expect(tagsIn(await extract(page, { want: [all[2].name, all[9].name] }).toArray())).toEqual(tagsIn(all));
});

test('embedded state is sure in an empty shell, and a doubt in a page that says much else', async () => {
  const state = `<script type="application/json">${JSON.stringify({ few })}</script>`;
  const intro = each(
    all,
    ({ name, soil }) =>
      `In spring the ${name} wants little more than ${soil}, some water and a place out of the wind.<!---->`,
  );
  const read = (body: string) => extract(parse(`<html><body>${body}<div>Loading…</div>${state}`)).toArray();
  expect(tagsIn(await read(''))).toEqual(tagsIn(few));
  await expect(read(intro)).rejects.toThrow(/does not show.*--accept choice/);
});

test('two texts name an array in data, and texts of no one list are an error', async () => {
  const data = parse(JSON.stringify({ stock: all, beds: [{ name: 'north', plants: few }] }));
  expect(tagsIn(await extract(data, { want: [few[0].name, few[2].name] }).toArray())).toEqual(tagsIn(few));
  await expect(extract(pageOf(`<ul>${tiles(all)}</ul>`), { want: [all[1].name, 'Zelkova'] }).toArray()).rejects.toThrow(
    `No list holds "${all[1].name}" and "Zelkova"`,
  );
});

for (const [example, texts, values] of [
  ['2', ['3 beds · 2 baths', '1 bed · 1 bath', '4 beds', 'Studio · 1.5 baths'], ['2', '1', undefined, '1.5']],
  [
    'Ann Lee',
    ['by Ann Lee on May 3', 'by Bo on June 9', 'by J. R. de Vries on May 1'],
    ['Ann Lee', 'Bo', 'J. R. de Vries'],
  ],
  ['Leeds', ['Nurse | Leeds | Nights', 'Chef | St Ives | Days', 'Cook | Bath'], ['Leeds', 'St Ives', 'Bath']],
  ['York', ['1 High St, York', 'Flat 2, 9 Mill Rd, Ely', 'The Barn, Rye'], ['York', 'Ely', 'Rye']],
  ['AB-12', ['Rake AB-12 steel', 'Long hoe XYZ-7', 'Pot'], ['AB-12', 'XYZ-7', undefined]],
  ['849', ['4.5 stars, 849 sold', '1,204 sold', '3 stars'], ['849', '1,204', undefined]],
] as const) {
  test(`"${example}" in "${texts[0]}" gives a pattern for the other rows`, () => {
    const pattern = new RegExp(patternLike(example, texts[0], [...texts]), 'u');
    expect(texts.map((text) => pattern.exec(text)?.[1])).toEqual(values);
  });
}

const cards = `<div>${each(all, (plant) => `<div class="card" data-stock="${plant.id}"><h3><a href="/p">${plant.name}</a></h3><p>Grows in ${plant.soil} soil, from grower ${plant.grower.code}.</p></div>`)}</div>`;

test('an example adds its column, from a part of a text or from an attribute', async () => {
  const plain = await extract(pageOf(cards)).toArray();
  const fields = { soil: `like:${all[1].soil}`, stock: `like:${all[2].id} |> number` };
  expect(await extract(pageOf(cards), { fields }).toArray()).toEqual(
    all.map(({ soil, id }, at) => ({ ...plain[at], soil, stock: id })),
  );
});

test('an example stands among named columns, and copies a whole one', async () => {
  const page = parse(JSON.stringify(all));
  expect(await extract(page, { columns: ['id', 'code=like:G3'] }).toArray()).toEqual(
    all.map(({ id, grower }) => ({ id, code: grower.code })),
  );
  expect(page.records({ columns: [`label=like:${all[4].name}`] })).toEqual(
    all.map((one) => ({ ...one, label: one.name })),
  );
});

test('an example that no row holds, or that has no name, is an error', async () => {
  await expect(extract(pageOf(cards), { columns: ['x=like:Zelkova'] }).toArray()).rejects.toThrow(
    'None of the first rows holds "Zelkova"',
  );
  expect(() => extract(pageOf(cards), { columns: ['like:clay'] })).toThrow('write it as NAME=like:clay');
});

const linkTo = ({ id, name }) => `<a href="/plant/${id}">${name}</a>`;

test('rows in the main part and in a side column are all read, if both are pointed at', async () => {
  const page = pageOf(`<ul>${tiles(all)}</ul><aside><ul>${tiles(few)}</ul></aside>`);
  const tags = tagsIn(await extract(page, { want: [all[1].name, few[1].name] }).toArray());
  expect(tags).toEqual(expect.arrayContaining(tagsIn([...all, ...few])));
});

test('the last column of an index is no menu for standing at the end of the page', async () => {
  const words = 'Acer Betula Cornus Daphne Erica Fagus Hosta Iris Kerria Larix Malus Nepeta'.split(' ');
  const column = (at) =>
    `<td class="column">${each(words.slice(at, at + 4), (name) => `${linkTo({ id: name, name })}<br>`)}</td>`;
  const page = parse(`<body><h1>Genera</h1><table><tr>${each([0, 4, 8], column)}</tr></table></body>`, {
    type: 'html',
  });
  const records = await extract(page, { want: ['Acer', 'Erica'] }).toArray();
  expect(records.map(({ title }) => title)).toEqual(words);
});

test('two texts of one group name its rows, although other groups mention them too', async () => {
  const entry = (one, n) => `<li>${linkTo(one)}${n === 0 ? ` (see ${all[7].name})` : ''}</li>`;
  const group = (at) =>
    `<table class="index"><tr><td><ul>${each(all.slice(at, at + 5), (one, n) => entry(one, n + at))}</ul></td></tr></table>`;
  const page = pageOf(each([0, 5, 10, 15], group));
  expect(tagsIn(await extract(page, { want: [all[7].name, all[8].name] }).toArray())).toEqual(tagsIn(all));
});

test('two terms name their entries, whatever the ids of the others suggest', async () => {
  const entry = (one, n) =>
    `<dt id="${n === 9 ? 'related' : `term${n}`}">${one.name}</dt><dd>It likes ${one.soil}, as in bed ${n}.</dd>`;
  const records = await extract(pageOf(`<dl>${each(all, entry)}</dl>`), { want: [all[1].name, all[3].name] }).toArray();
  expect(records.map(({ title }) => title)).toEqual(all.map(({ name }) => name));
});
