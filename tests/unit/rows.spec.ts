// Which elements of a page are its records.

import { expect, test } from '@playwright/test';
import { extract, parse } from 'dowser';
import { layout, tile, tiles } from '../../fixtures/pages.ts';
import { otherPlants, plants, TAG } from '../../fixtures/plants.ts';

const all = plants(24);
const each = (list, draw) => list.map(draw).join('');
const thirds = [all.slice(0, 11), all.slice(11, 23), all.slice(23)];
const link = (plant) => `<a href="/plant/${plant.id}">${plant.name}</a>`;
const cells = (plant, mark = '') => each([link(plant), plant.cost, plant.soil], (text) => `<td ${mark}>${text}</td>`);
const HEAD = '<tr><th>Plant<th>Cost<th>Soil</tr>';
const rows = (list) => each(list, (plant) => `<tr>${cells(plant)}</tr>`);
const remark = (plant, replies = '') =>
  `<li class="remark"><div><b>${plant.soil}</b> <time>${plant.added}</time><p>I grew ${plant.name}.</p></div>${replies && `<ol>${replies}</ol>`}</li>`;

const card = (plant) => `<div class="card"><h3>${link(plant)}</h3><p>${plant.soil}</p><b>€${plant.cost}</b></div>`;
const post = (plant) =>
  `<div class="post"><div class="by"><a href="/grower/${plant.id}">Grower ${plant.id}</a> <time>${plant.added}</time></div><div class="body">${`<p>I grew ${plant.name} in ${plant.soil}, and it did well.</p>`.repeat(1 + (plant.id % 3))}</div></div>`;

const recordsOf = (page: string) => extract(parse(page, { type: 'html', baseUrl: 'http://nursery.test/' })).toArray();

/** Each page holds every plant once. The second member is what some record must match. */
const pages: Record<string, [main: string, sample?: object]> = {
  'links under their letters': [
    `<div>${each(thirds, (some, n) => `<div class="group"><h3>${'ABC'[n]}</h3><ul>${each(some, (plant) => `<li>${link(plant)}</li>`)}</ul></div>`)}</div>`,
    { _part: 'C' },
  ],
  'plain names after headings, with no box round a group': [
    each(
      [all.slice(0, 8), all.slice(8, 19), all.slice(19)],
      (some, n) => `<h2>${'ABC'[n]}</h2><ul>${each(some, (plant) => `<li>${plant.name}</li>`)}</ul>`,
    ),
    { _part: 'B' },
  ],
  'two tables with one header, under headings': [
    `<h2>Spring</h2><table>${HEAD}${rows(all.slice(0, 20))}</table><p>Later in the year:</p><div><h2>Autumn</h2><table>${HEAD}${rows(all.slice(20))}</table></div>`,
    { _part: 'Autumn', Soil: all[23].soil },
  ],
  'a table with rows that head its groups': [
    `<table>${HEAD}${each(thirds, (some, n) => `<tr><td colspan="3">Bed ${'XYZ'[n]}</td></tr>${rows(some)}`)}</table>`,
    { _part: 'Bed Z' },
  ],
  'panels of tabs, one of which holds them all again': [
    `<div>${each(['Sun', 'Shade', 'Water', 'Every plant'], (name) => `<button>${name}</button>`)}</div>
     <div>${each([...thirds, all], (some, n) => `<div class="pane" ${n ? 'hidden' : ''}><ul>${tiles(some)}</ul></div>`)}</div>`,
    { _part: 'Water' },
  ],
  'an accordion that is all closed': [
    each(
      thirds,
      (some, n) =>
        `<div class="bed"><button>The ${['north', 'south', 'west'][n]} bed</button><div hidden><ul>${tiles(some)}</ul></div></div>`,
    ),
    { _part: 'The west bed' },
  ],
  'an accordion that calls itself a list of tabs': [
    `<div role="tablist">${each(thirds, (some, n) => `<h3 role="tab" aria-controls="p${n}">Bed ${'XYZ'[n]}</h3><div role="tabpanel" id="p${n}" ${n ? 'hidden' : ''}><table>${HEAD}${rows(some)}</table></div>`)}</div>`,
    { _part: 'Bed Y' },
  ],
  'a tree whose branches are folded, under rows for their letters': [
    `<table>${each(thirds, (some, n) => `<tr><td><td><b>${'ABC'[n]}</b><td></tr>${each(some, (plant, at) => `<tr ${at === 2 || at === 3 ? 'hidden' : ''}><td>${at === 1 ? '<button>+</button>' : ''}<td>${link(plant)}<td>${plant.soil}</tr>`)}`)}</table>`,
    { _part: 'C' },
  ],
  'a table beside a legend of the same class': [
    `<table class="report"><tr><td>Key:<td>sown<td>potted<td>planted<td>sold</table><table class="report"><thead>${HEAD}</thead>${rows(all)}</table>`,
  ],
  'terms whose definitions are long, and hold lists': [
    `<dl>${each(all, (plant, n) => `<dt>${plant.name}</dt><dd><p>It came in on ${plant.added}, and wants ${plant.soil}.</p><p>It costs ${plant.cost}.</p>${n % 9 ? '' : '<h4>Care</h4><ul><li>Water</li><li>Feed</li></ul>'}</dd>`)}</dl>`,
  ],
  'replies within replies': [
    `<ol>${each([0, 4, 8, 12, 16, 20], (n) => remark(all[n]) + remark(all[n + 1], remark(all[n + 2], remark(all[n + 3]))))}</ol>`,
  ],
  'stripes on the cells': [
    `<table>${each(all, (plant, n) => `<tr>${cells(plant, `class="${n % 2 ? 'light' : 'dark'}"`)}</tr>`)}</table>`,
  ],
  'stripes on the rows, by names of their own': [
    `<div>${each(all, (plant, n) => `<div class="${n % 2 ? 'light' : 'dark'}">${link(plant)} in ${plant.soil}</div>`)}</div>`,
  ],
  'a header in bold, a short row and a row that spans': [
    `<table><tr><td><b>Plant</b><td><b>Cost</b><td><b>Soil</b></tr>${rows(all.slice(0, 22))}<tr><td>${all[22].name}<td>9</tr><tr><td colspan="2">${all[23].name}<td>rock</tr></table>`,
    { Plant: all[23].name, Soil: 'rock' },
  ],
  'a note below some rows': [
    `<table>${HEAD}${each(all, (plant, n) => `<tr>${cells(plant)}</tr>${n % 9 === 1 ? `<tr><td colspan="3">Water on day ${n}.</tr>` : ''}`)}</table>`,
    { Soil: all[10].soil, note: 'Water on day 10.' },
  ],
  'a title bar that is built like the start of an entry': [
    `<div class="bar"><a href="/">The stock book</a></div>${each(all, (plant) => `<div class="bar"><a href="/plant/${plant.id}"><i>${plant.id % 9} days</i> ${plant.name}</a></div><div class="more">${plant.soil}, ${plant.cost}</div>`)}`,
  ],
  'lines of preformatted text below a line of links': [
    `<pre><a href="?s=n">Name</a>   <a href="?s=c">Cost</a>   <a href="?s=s">Soil</a><hr>${each(all, (plant) => `${link(plant)}   ${plant.cost}   ${plant.soil}\n`)}</pre>`,
  ],
  'cards with tags and features of their own': [
    `<ul>${each(all, (plant, n) => tile(plant).replace('</li>', `<ul>${each(['hardy', 'scented', 'evergreen', 'for bees'].slice(0, 1 + (n % 4)), (tag) => `<li><a href="/tag/${tag}">${tag}</a></li>`)}</ul></li>`))}</ul>`,
  ],
  'a first result outside the wrapper of the others': [
    `<div>${card(all[0])}<div class="more">${each(all.slice(1), card)}</div></div>`,
  ],
  'cards dealt over the columns of a wall': [
    `<div class="wall">${each([all.slice(0, 8), all.slice(8, 16), all.slice(16)], (some) => `<div class="column">${each(some, card)}</div>`)}</div>`,
  ],
  'an opening post above its replies': [
    `<section class="opening"><div>${post(all[0])}</div></section><ul>${each(all.slice(1), (plant) => `<li class="reply">${post(plant)}</li>`)}</ul>`,
  ],
  'rows among an empty advert slot and their own pager': [
    `<div>${each(all.slice(0, 9), card)}<div class="card">Advertisement</div>${each(all.slice(9), card)}<div class="card">${each([1, 2, 3], (n) => `<a href="?page=${n}">${n}</a>`)}</div></div>`,
  ],
  'headings, each with its paragraphs, after an introduction': [
    `<p>These came in this year, and more will follow in the spring.</p>${each(all, (plant) => `<h2>${link(plant)}</h2><p>Sown on ${plant.added}</p><ul><li>It wants ${plant.soil} and costs ${plant.cost}.</li></ul>`)}`,
  ],
  'lines between breaks': [`<p>${each(all, (plant) => `${plant.added}: ${link(plant)}<br>`)}</p>`],
  'a list that stays hidden until a script has run': [
    `<p>One moment, please.</p><div style="display:none"><table>${HEAD}${rows(all)}</table></div>`,
  ],
  'a list for browsers with no scripts': [`<div id="app"></div><noscript>${each(all, card)}</noscript>`],
  'a hidden copy for phones, and a closed panel of something else': [
    `<ul>${tiles(all)}</ul><ul style="display:none">${tiles(all)}</ul><button aria-controls="old">Sold last year</button><div id="old" hidden><table>${rows(otherPlants(4))}</table></div>`,
  ],
};

for (const [name, [main, sample]] of Object.entries(pages)) {
  test(`${name}: a record for each plant`, async () => {
    const records = await recordsOf(layout(main));
    const tags = records.map((record) => [...new Set(JSON.stringify(record).match(TAG))].join());
    expect(tags, JSON.stringify(records[0])).toEqual(all.map(({ name }) => name.match(TAG)[0]));
    if (sample) expect(records).toContainEqual(expect.objectContaining(sample));
    else expect(records[0]).not.toHaveProperty('_part');
  });
}

test('a column keeps its links where a few of its cells have two', async () => {
  const errata = (n) => (n % 10 === 3 ? `<br>Revised in May (<a href="/errata/${n}">errata</a>)` : '');
  const table = `<table>${HEAD}${each(all, (plant, n) => `<tr><td>${link(plant)}${errata(n)}<td>${plant.cost}<td>${plant.soil}`)}</table>`;
  const records = await recordsOf(layout(table));
  expect(records.map((record) => [record['Plant url']].flat()[0])).toEqual(
    all.map(({ id }) => `http://nursery.test/plant/${id}`),
  );
});

test('a table that is all of its page is sure, and keeps its odd rows', async () => {
  const table = `<table>${HEAD}${rows(all.slice(0, 6))}<tr><td>Total<td>99<td></tr></table>`;
  expect((await recordsOf(table)).map(({ Plant }) => Plant)).toEqual([
    ...all.slice(0, 6).map(({ name }) => name),
    'Total',
  ]);
});

test('data in sections under the names of days is one list', async () => {
  const days = { 'mon 3': thirds[0], 'tue 4': thirds[1], 'wed 5': thirds[2] };
  expect(await extract(parse(JSON.stringify({ days }))).toArray()).toEqual(all);
});

test('the lines of a form are no records', async () => {
  const lines = each(
    ['Sown after', 'Sown before', 'Kind of soil', 'Grower'],
    (label) => `<div><label>${label}</label><input></div>`,
  );
  await expect(recordsOf(`<h1>Search</h1><form>${lines}</form>`)).rejects.toThrow(/No list of records/);
});

test('a long legend is not taken for the readings of its chart', async () => {
  const series = all.slice(0, 9).map(({ name }) => ({ name, data: [3, 5, 8] }));
  const chart = `<canvas></canvas><ul>${each(series, ({ name }) => `<li><i></i> ${name}</li>`)}</ul>
    <script>window.growth = ${JSON.stringify({ labels: ['May', 'June', 'July'], series })};</script>`;
  const records = await recordsOf(layout(chart));
  expect([records.length, records.at(-1)]).toEqual([27, { series: all[8].name, label: 'July', value: 8 }]);
});

test('two like sections are one list, unless a text of one is wanted', async () => {
  const page = parse(
    layout(`<h2>Indoors</h2><ul>${tiles(thirds[0])}</ul><h2>Outdoors</h2><ul>${tiles(thirds[1])}</ul>`),
  );
  const [both, wanted] = [await extract(page).toArray(), await extract(page, { want: all[12].name }).toArray()];
  expect([both.length, both.at(-1)._part, wanted.length]).toEqual([23, 'Outdoors', 12]);
});

const namesOn = async (page) => (await recordsOf(page)).map(({ title }) => title);
const names = all.map(({ name }) => name);

test('a frame or a text box that closes itself, as in XML, does not swallow the list', async () => {
  for (const box of ['<noscript><iframe src="/count"/></noscript>', '<form><textarea name="reply" /></form>'])
    expect(await namesOn(layout(`${box}${each(all, card)}<iframe src="/map"></iframe>`))).toEqual(names);
});

test('on a saved page, a notice of no results that a class hides is not believed', async () => {
  const notice = (classes) =>
    layout(
      `<div class="${classes}"><p>No results found.</p><h2>You may also like</h2></div><div>${each(all, card)}</div>`,
    );
  expect(await namesOn(notice('empty hidden'))).toEqual(names);
  await expect(namesOn(notice('empty'))).rejects.toThrow(/No list of records/);
});

test('a long class name that ends in a digit takes no time', async () => {
  expect(await namesOn(layout(`<div class="${'plantCard'.repeat(12)}2">${each(all, card)}</div>`))).toEqual(names);
});

test('a link keeps its column inside a box that is styled as a button', async () => {
  const draw = ({ id, name, soil }) =>
    `<li class="plant"><strong class="title">${name}</strong><p>${soil}</p><div class="btn-box"><a href="/plant/${id}">More information</a></div></li>`;
  const records = await recordsOf(layout(`<ul>${each(all, draw)}</ul>`));
  expect(records.map(({ url }) => url)).toEqual(all.map(({ id }) => `http://nursery.test/plant/${id}`));
});

test('a lone record that only wraps a list gives that list, and one with facts of its own stays', async () => {
  const some = all.slice(0, 3);
  const taken = (bed) => extract(parse(JSON.stringify({ beds: [bed] }))).toArray();
  expect(await taken({ code: 'j', plants: some })).toEqual(some);
  const bed = { code: 'j', name: 'North', soil: 'clay', area: 12, plants: some };
  expect(await taken(bed)).toEqual([bed]);
});

test("a script's constants, which share no field, are no list", async () => {
  const page = `<p>Nothing is sown yet.</p><script>window.hooks = [{"load":[null,{}],"exit":[null,{}]},{"name":"timer"}];</script>`;
  await expect(recordsOf(page)).rejects.toThrow(/No list of records/);
});

test('each list of a table with several headers has its own rows and names', async () => {
  const [few, some, many] = [all.slice(0, 2), all.slice(2, 5), all.slice(5)];
  const under = (names, list) =>
    `<tr>${each(names, (name) => `<th>${name}`)}</tr>${rows(list)}<tr><td colspan="3">&nbsp;`;
  const table = `<table>${under(['Bed', 'Rent', 'Ground'], few)}${under(['Label', 'Fee', 'Mix'], some)}${under(['Plant', 'Cost', 'Soil'], many)}</table>`;
  const taken = (options?) => extract(parse(layout(table)), options).toArray();
  expect((await taken()).map(({ Plant }) => Plant)).toEqual(many.map(({ name }) => name));
  expect((await taken({ want: some[1].name })).map(({ Label }) => Label)).toEqual(some.map(({ name }) => name));
});

test('a thing with an id is not given as its links', async () => {
  const links = ['self', 'root', 'up'].map((rel) => ({ rel, href: `/${rel}`, title: `The way to ${rel}` }));
  const thing = { type: 'Feature', id: 3, properties: { name: 'Oak' }, links };
  expect(await extract(parse(JSON.stringify(thing))).toArray()).toEqual([thing]);
});

test('an XML element that has an attribute in only some records is one column', async () => {
  const feed =
    '<feed><entry><id>1</id><title>Oak</title></entry><entry><id>2</id><title type="html">Elm</title></entry></feed>';
  expect(await extract(parse(feed, { type: 'xml' })).toArray()).toEqual([
    { id: '1', title: 'Oak' },
    { id: '2', title: 'Elm', 'title@type': 'html' },
  ]);
  const mostlyMarked = feed.replace('</feed>', '<entry><id>3</id><title type="html">Yew</title></entry>$&');
  for (const selection of [{}, { path: '$.feed.entry[*]' }]) {
    const records = await extract(parse(mostlyMarked, { type: 'xml' }), selection).toArray();
    expect(records.map(({ title }) => title['#text'])).toEqual(['Oak', 'Elm', 'Yew']);
  }
});

test('a table of one row gives a thing its facts', async () => {
  const page = parse(`<main><h1>Oak</h1><table>${HEAD}<tr><td>Quercus<td>12<td>clay</table></main>`);
  expect(await extract(page, { one: true }).toArray()).toMatchObject([{ Plant: 'Quercus', Cost: '12', Soil: 'clay' }]);
});
