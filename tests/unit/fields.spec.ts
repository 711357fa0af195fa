// Which parts of a list's items become columns, and under which names.

import { expect, test } from '@playwright/test';
import { parse } from 'dowser';
import { layout } from '../../fixtures/pages.ts';
import { plants } from '../../fixtures/plants.ts';
import { parseHtml } from '../../src/extract/formats/dom.ts';
import { withCellsAsText } from '../../src/extract/formats/html-cells.ts';
import { findLists } from '../../src/extract/lists/find-lists.ts';
import { specOfList } from '../../src/extract/lists/list-spec.ts';
import { PageText } from '../../src/extract/page-text.ts';
import { RecordReader } from '../../src/extract/records.ts';

const SITE = 'http://nursery.test';
const all = plants(12);
const [first, second, third] = all;
const euros = (cost) => `€${cost.toFixed(2)}`;
const link = ({ id, name }) => `<a href="/plant/${id}">${name}</a>`;
const own = ({ id, name }) => ({ title: name, url: `${SITE}/plant/${id}` });
const each = (draw, list = all) => list.map(draw).join('');
const cards = (draw, list = all) =>
  `<ul>${each((plant, n) => `<li><h3>${link(plant)}</h3>${draw(plant, n)}</li>`, list)}</ul>`;
const table = (head, draw) => `<table><thead>${head}</thead><tbody>${each(draw)}</tbody></table>`;
const recordsOf = (main) => parse(layout(main), { type: 'html', baseUrl: `${SITE}/` }).records();

/** The markup, and its first records in full. */
const lists: Record<string, [main: string, ...records: object[]]> = {
  'a post, with its labels and its links that say nothing': [
    cards(
      (plant, n) =>
        `<div class="meta">Posted on <time datetime="${plant.added}">${n + 2} days ago</time> by <a href="/author/${plant.grower.code}">${plant.grower.code}</a></div>
        <div class="body"><p>${plant.name} likes ${plant.soil}, and asks for little else than a place out of the wind.</p>${n % 2 ? '' : '<p>It flowers late, and should be cut back to the ground once the frosts have ended.</p>'}</div>
        <footer>${each((tag) => `<a rel="tag" href="/tag/${tag}">${tag}</a>, `, ['hardy', plant.soil].slice(n % 2))}<a href="/plant/${plant.id}#more">Read more<span class="sr-only"> about ${plant.name}</span></a></footer>`,
    ),
    {
      ...own(first),
      date: first.added,
      author: 'G0',
      author_url: `${SITE}/author/G0`,
      description: `${first.name} likes chalk, and asks for little else than a place out of the wind.\nIt flowers late, and should be cut back to the ground once the frosts have ended.`,
      tags: ['hardy', 'chalk'],
    },
  ],
  'a title that every row has, beside a link that says nothing': [
    cards(
      ({ id }) => `<p><a href="/notes/first-frost/#c${id}">First frost</a></p><a href="/plant/${id}">Read more</a>`,
    ),
    { ...own(first), text: 'First frost', text_url: `${SITE}/notes/first-frost/#c700` },
  ],
  'an excerpt that runs several facts together': [
    cards(({ soil, grower }) => `<p>Grower: Nursery ${grower.code} Best soil: ${soil} Note: hardy</p>`),
    { ...own(first), Grower: 'Nursery G0', 'Best soil': 'chalk', Note: 'hardy' },
  ],
  'a sale that strikes the price out': [
    cards(
      ({ cost }, n) =>
        `<p class="a">${n % 3 === 1 ? `<del>${euros(cost + 9)}</del> <ins>${euros(cost)}</ins>` : euros(cost)}</p><button>Add to basket</button>`,
    ),
    { ...own(first), price: euros(first.cost), old_price: null },
    { ...own(second), price: euros(second.cost), old_price: euros(second.cost + 9) },
  ],
  'a sale that adds a price after the usual one': [
    cards(
      ({ cost }, n) =>
        `<span class="usual">${euros(cost + (n % 3 === 1 ? 9 : 0))}</span> ${n % 3 === 1 ? `<b class="special">${euros(cost)}</b>` : ''}`,
    ),
    { ...own(first), price: euros(first.cost), old_price: null },
    { ...own(second), price: euros(second.cost), old_price: euros(second.cost + 9) },
  ],
  'facts with labels, of which some are missing': [
    cards(
      ({ soil, id }, n) =>
        `${n % 2 ? '' : `<p><b>Height:</b> ${id} mm</p>`}<p><b>Soil:</b> ${soil}</p><dl>${n % 3 ? '' : `<dt>Pot</dt><dd>P${id}</dd>`}<dt>Bed</dt><dd>B${id}</dd></dl>`,
    ),
    { ...own(first), Height: '700 mm', Soil: 'chalk', Pot: 'P700', Bed: 'B700' },
    { ...own(second), Height: null, Soil: 'peat', Pot: null, Bed: 'B705' },
  ],
  'a plain paragraph after a labelled one that some lack': [
    cards(({ soil, id }, n) => `${n % 2 ? '' : `<p>Height: ${id} mm</p>`}<p>${soil}</p>`),
    { ...own(first), Height: '700 mm', category: 'chalk' },
    { ...own(second), Height: null, category: 'peat' },
  ],
  'a price in any currency, and a code that is a word': [
    cards(({ id }, n) => `<p>${id} NOK</p><div>TOP ${n + 10}</div>`),
    { ...own(first), price: '700 NOK', text: 'TOP 10' },
  ],
  'cents that a style sheet raises': [
    cards(({ id }) => `<div class="price"><span class="mark">$</span>${id}<span class="mark">95</span></div>`),
    { ...own(first), price: '$700 95' },
  ],
  "a search's hits, which are marked in the midst of a text": [
    cards(
      ({ soil, name }, n) =>
        `<p class="snippet">${name.split(' ')[0]} likes <span class="q0">${n % 2 ? 'dry' : 'wet'}</span> <span class="q0">${soil}</span> beds of ${n + 2} metres</p>`,
    ),
    { ...own(first), description: 'Acer likes wet chalk beds of 2 metres' },
  ],
  'parts with no class, by what their values are': [
    cards(
      ({ id }, n) =>
        `<div><p>${id} Mill Road</p></div><div><span>(${n + 10}% off)</span></div><section><span>shop${n}.example.org</span></section>`,
    ),
    { ...own(first), address: '700 Mill Road', discount: '10% off', website: 'shop0.example.org' },
  ],
  'a class that is a style all over the page, and a heading that is a label': [
    `<h1 class="fade-down">Stock</h1><p class="fade-down">Fresh today</p><div class="fade-down">${cards(
      ({ id }) => `<em class="fade-down">BED-${id}</em><div><h4>Care</h4><p>Water on day ${id}</p></div>`,
    )}</div>`.replaceAll('<h3>', '<h3 class="fade-down">'),
    { ...own(first), code: 'BED-700', Care: 'Water on day 700' },
  ],
  "a cell's link in other wrappers from row to row": [
    table('<tr><th>Plant</th><th>Leaflet</th></tr>', ({ id, name }, n) => {
      const file = `<a href="/leaflet/${id}.pdf">No. ${id}</a>`;
      return `<tr><td>${name}</td><td>${n % 4 ? `<b><span>${file}</span></b>` : `<span><b>${file}</b></span>`}</td></tr>`;
    }),
    { Plant: first.name, Leaflet: 'No. 700', 'Leaflet url': `${SITE}/leaflet/700.pdf` },
    { Plant: second.name, Leaflet: 'No. 705', 'Leaflet url': `${SITE}/leaflet/705.pdf` },
  ],
  "a cell's links with their own words, of which each row has one": [
    table('<tr><th>Plant</th><th>Papers</th></tr>', ({ id, name }, n) => {
      const file =
        n % 2
          ? `<p><a class="btn" href="/permit/${id}.pdf">Permit</a></p>`
          : `<a class="btn" href="/leaflet/${id}.pdf">Leaflet</a>`;
      return `<tr><td>${name}</td><td>${file}</td></tr>`;
    }),
    { Plant: first.name, 'Permit url': null, 'Leaflet url': `${SITE}/leaflet/700.pdf` },
  ],
  'a link to the top of the page': [
    cards(({ cost }) => `<p>${euros(cost)}</p><a href="#top">Top</a>`),
    { ...own(first), price: euros(first.cost) },
  ],
  'a cell with a date above a place': [
    table(
      '<tr><th>Plant</th><th>Sale</th></tr>',
      ({ name, soil }, n) =>
        `<tr><td>${name}</td><td>March ${n + 1}, 2031<br>At the ${soil} beds, by the north gate</td></tr>`,
    ),
    { Plant: first.name, Sale: 'March 1, 2031\nAt the chalk beds, by the north gate', date: 'March 1, 2031' },
  ],
  'counts that are known by their unit': [
    cards(({ id }, n) => `<div>${n % 3 === 1 ? '' : `<span>${n + 2} stems</span>`}<span>${id} seeds</span></div>`),
    { ...own(first), stems: '2 stems', seeds: '700 seeds' },
    { ...own(second), stems: null, seeds: '705 seeds' },
  ],
  'a picture behind a placeholder, and stars': [
    cards(
      ({ id }, n) =>
        `<img src="/blank.gif" data-src="/photo/${id}.jpg" alt=""><span class="stars" aria-label="${(n % 5) + 1} of 5"></span>`,
    ),
    { ...own(first), image: `${SITE}/photo/700.jpg`, stars: '1 of 5' },
  ],
  'a title that is cut short': [
    `<ul>${each(({ id, name, cost }) => `<li><h3><a href="/plant/${id}" title="${name}">${name.slice(0, 9)}...</a></h3><p>${euros(cost)}</p></li>`)}</ul>`,
    { ...own(first), price: euros(first.cost) },
  ],
  'values in one line': [
    cards(({ added, cost }) => `<p>${added.slice(0, 10)} · ${euros(cost)}</p>`),
    { ...own(first), date: '2024-06-30', price: euros(first.cost) },
  ],
  'a byline with no markup': [
    cards(({ grower }, n) => `<p>Publicado el ${n + 1} de marzo de 2024 por Vivero ${grower.code}</p>`),
    { ...own(first), date: '1 de marzo de 2024', author: 'Vivero G0' },
  ],
  'files with their dates and sizes': [
    `<pre>${each((plant) => `${link(plant)}     30-Jun-2024 10:${plant.id % 60}0    ${plant.id}K\n`.replace(/:\d+ /, ':15 '))}</pre>`,
    { ...own(first), date: '30-Jun-2024 10:15', size: '700K' },
  ],
  'papers that only some have, beside the actions of every row': [
    cards(
      ({ id }, n) =>
        `<p><a href="/plant/${id}/history">history</a> | <a href="/plant/${id}/edit">edit</a>${n % 2 ? '' : ` | <a href="/sheet/${id}.pdf">Care sheet</a>`}</p>`,
    ),
    { ...own(first), 'Care sheet url': `${SITE}/sheet/700.pdf` },
  ],
  "a table's boxes, actions and icons": [
    table(
      '<tr><th><input type="checkbox"><th>Plant <span class="sr-only">Sort</span> ▲<th>Organic<th></tr>',
      (plant) =>
        `<tr><td><input type="checkbox"><td>${link(plant)}<div><span class="e"><a href="/edit/${plant.id}">Edit</a> | </span><span class="t"><a href="/trash/${plant.id}">Trash</a></span></div>
        <td><img src="/${plant.grower.organic}.svg" alt="${plant.grower.organic ? 'Yes' : 'No'}"><td><button>Order</button></tr>`,
    ),
    { Plant: first.name, 'Plant url': own(first).url, Organic: 'Yes' },
  ],
  'values that only look like a label, a separator, an age or an action': [
    table(
      '<tr><th>Path<th>Term<th>Keeper<th>State</tr>',
      ({ id, added, grower }) =>
        `<tr><td>/beds/${id}/<td>Error: GO:${id}<td title="${added}">${'ABC'[id % 3]}nn<td><a href="/state/${id}/${grower.code}">Open</a></tr>`,
    ),
    { Path: '/beds/700/', Term: 'Error: GO:700', Keeper: 'Bnn', State: 'Open', 'State url': `${SITE}/state/700/G0` },
  ],
  'headings over headings, and a note in the next row': [
    table(
      '<tr><th rowspan="2">Plant<th colspan="2">Stock</tr><tr><th>Pots<th>Trays</tr>',
      (plant, n) =>
        `<tr class="p"><td>${plant.name}<td>${plant.id}<td>${n}</tr>${n % 2 ? '' : `<tr class="n"><td colspan="3">Bed ${n}</tr>`}`,
    ),
    { Plant: first.name, 'Stock Pots': '700', 'Stock Trays': '0', note: 'Bed 0' },
  ],
  'a grid of divs under a title bar': [
    `<div><div class="head"><div>Plant</div><div>Soil</div><div>Cost</div></div>${each((plant) => `<div class="line"><div>${plant.name}</div><div>${plant.soil}</div><div>${euros(plant.cost)}</div></div>`)}</div>`,
    { Plant: first.name, Soil: 'chalk', Cost: euros(first.cost) },
  ],
};

for (const [name, [main, ...wanted]] of Object.entries(lists))
  test(name, () => {
    const records = recordsOf(main);
    expect(records.slice(0, wanted.length).map(Object.entries)).toEqual(wanted.map(Object.entries));
    expect([records.length, records.filter((record) => 'other' in record)]).toEqual([all.length, []]);
  });

test('a link that each record repeats is not shifted by one that only some have', () => {
  const tools = ({ id }) => `<a href="/note/${id}">permalink</a> <a href="/note/${id}/raw">raw</a>`;
  const note = (plant, n) =>
    `<div class="note"><a href="#n${plant.id}">*</a> <b>${plant.name}</b> ${tools(plant)} ${n % 3 ? '' : `<a href="/note/${plant.id - 1}">Note ${plant.id - 1}</a>`}<p>It did well in ${plant.soil}.</p>${tools(plant)}</div>`;
  expect(recordsOf(each(note)).map(({ url }) => url)).toEqual(all.map(({ id }) => `${SITE}/note/${id}`));
});

const dayOf = (n) => `2024-03-${String(n + 1).padStart(2, '0')}`;

/** Each gives every plant its own day, in text that has no element. */
const bareTexts = {
  'before its link': `<pre>${each((plant, n) => `${dayOf(n)}  ${plant.id}K  ${link(plant)}\n`)}</pre>`,
  'on both sides of its link': `<pre>${each((plant, n) => `${dayOf(n)}  ${link(plant)}  by Grower ${n}\n`)}</pre>`,
  'between a title and a total': `<pre>In stock:\n\n${each((plant, n) => `${dayOf(n)}  ${link(plant)}\n`)}\n${all.length} plants</pre>`,
  'below a numbered line': `<pre>${each((plant, n) => ` ${n + 1}. <b>${link(plant)}</b>\n    ${dayOf(n)}\n\n`)}</pre>`,
  'a line above its link': `<pre>${each((plant, n) => `${dayOf(n)}\n${link(plant)}\nSown by Grower ${n}\n\n`)}</pre>`,
  'in lines that a style keeps': `<div class="plain">${each((plant, n) => `${dayOf(n)} ${link(plant)}\n`)}That is all.</div>`,
  'before a heading': `<div>${each((plant, n) => `${dayOf(n)}<h3>${link(plant)}</h3><p>For ${plant.soil}.</p>`)}</div>`,
  'before a card': `<div>${each((plant, n) => `\n${dayOf(n)}\n<div class="card"><h3>${link(plant)}</h3><p>For ${plant.soil}.</p></div>`)}</div>`,
};

for (const [place, main] of Object.entries(bareTexts))
  test(`bare text ${place} stays with its record`, () => {
    expect(recordsOf(main).map(({ title, date }) => [title, date])).toEqual(all.map(({ name }, n) => [name, dayOf(n)]));
  });

test('a name before a heading stays with its record', () => {
  const growers = all.map((_, n) => `${['North', 'Hill', 'Mill', 'Brook', 'Moor'][n % 5]} ${n % 2 ? 'Farm' : 'Yard'}`);
  growers[0] = 'Glebe Nursery';
  const records = recordsOf(
    `<div>${each((plant, n) => `${growers[n]}<h3>${link(plant)}</h3><p>For ${plant.soil}.</p>`)}</div>`,
  );
  expect(records.map((record) => Object.values(record).find((one) => growers.includes(one)))).toEqual(growers);
});

test("a list's title is no text of its first record, though the last one has none", () => {
  const soils = all.map(({ soil }, n) => (n < all.length - 1 ? soil : null));
  const records = recordsOf(`<pre>Plants\n${each((plant, n) => `${link(plant)}  ${soils[n] ?? ''}\n`)}</pre>`);
  expect(records.map((record) => Object.values(record)[2])).toEqual(soils);
});

test('nor is it where headings begin the records', () => {
  const notes = all.map(({ soil }, n) => (n < all.length - 1 ? `Likes ${soil}` : null));
  const records = recordsOf(
    `<div>Our plants\n${each((plant, n) => `<h3>${link(plant)}</h3>\n${notes[n] ?? ''}\n`)}</div>`,
  );
  expect(records.map((record) => Object.values(record)[2])).toEqual(notes);
});

test('what only a later page has is not lost, and a sale there keeps its price', () => {
  const pageOf = (main) => parseHtml(layout(main), `${SITE}/`);
  const text = new PageText(
    pageOf(cards(({ cost }) => `<p>${euros(cost)}</p><a class="btn" href="/basket">Order</a>`)),
  );
  const reader = new RecordReader(specOfList({ text, ...findLists(text)[0] }));
  const later = cards(
    () => '<p><del>€9.00</del> €7.00</p><em>Last ones</em><a class="btn" href="/basket">Order</a>',
    [third],
  );
  expect(reader.readDom(pageOf(later)).records).toEqual([{ ...own(third), price: '€7.00', other: '€9.00\nLast ones' }]);
});

test('state that was embedded for analytics does not win over the page', () => {
  const page = (products) =>
    `${cards(({ cost, soil }) => `<p>${euros(cost)}</p><i>${soil}</i>`)}<script>var meta = ${JSON.stringify({ products })}</script>`;
  const thin = all.map(({ id, name, cost, soil }) => ({
    id,
    soil,
    kind: 'plant',
    variants: [{ name, price: Math.round(cost * 100) }],
  }));
  const whole = all.map(({ id, name, cost, soil }) => ({ id, name, soil, cents: Math.round(cost * 100) }));
  expect([recordsOf(page(thin))[0].price, recordsOf(page(whole))]).toEqual([euros(first.cost), whole]);
});

test("HTML in an API's cells becomes text and links", () => {
  const data = all.map((plant) => [link(plant), `<span class="tag">${plant.soil} &amp; grit</span>`, plant.id]);
  expect(parse(JSON.stringify({ data }), { type: 'json', baseUrl: SITE }).records()[0]).toEqual({
    column_1: first.name,
    'column_1 url': own(first).url,
    column_2: 'chalk & grit',
    column_3: 700,
  });
});

test("a chart's series keep their labels", () => {
  const second = (data) => parse(JSON.stringify(data), { type: 'json' }).records()[1];
  const settings = {
    type: 'bar',
    legendgroup: 'a',
    offsetgroup: 'a',
    orientation: 'v',
    textposition: 'auto',
    hovertemplate: '',
  };
  const [months, packed] = [
    ['May', 'June'],
    { dtype: 'i2', bdata: Buffer.from(new Int16Array([3, 500]).buffer).toString('base64') },
  ];
  const point = { series: 'clay', label: 'June', value: 500 };
  expect(second({ data: [{ ...settings, name: 'clay', x: months, y: packed }] })).toEqual(point);
  expect(second({ data: [{ ...settings, name: 'clay', x: [3, 500], y: months }] })).toEqual(point);
  expect(
    second({
      result: [
        {
          metric: { bed: 'north', soil: 'clay' },
          values: [
            [1, '3'],
            [2, '5'],
          ],
        },
      ],
    }),
  ).toMatchObject({ bed: 'north', soil: 'clay', value: '5' });
});

test("an API's cell with only a tick gives its name, and one with only actions gives nothing", () => {
  const record = { ok: '<i class="fa fa-check"></i>', tools: '<a class="btn" href="/1/edit">Edit</a>' };
  expect(withCellsAsText(record, ['ok', 'tools'], SITE)).toEqual({ ok: 'check', tools: '' });
});

test('labels with a class name their values where they come in pairs, and links after one label are a list', () => {
  const pair = (label, value) =>
    `<li><div><span class="what">${label}</span><span class="score">${value}</span></div></li>`;
  const draw = ({ id, soil }, n) =>
    `<div class="by"><span class="soft">By</span> <a class="author" href="/u/${id}">Desk ${'ABCDEFGHIJKL'[n]}</a></div><ol>${pair('Growth', n)}${pair('Scent', n + 2)}${pair('Colour', id)}</ol>
    <p><b>Soil: </b><span><a href="/s/${soil}">${soil}</a></span>, <span><a href="/s/any">bed ${'xyz'[n % 3]}</a></span></p>`;
  const [record] = recordsOf(cards(draw));
  expect(record).toMatchObject({ author: 'Desk A', Growth: '0', Scent: '2', Soil: [first.soil, 'bed x'] });
  expect(Object.values(record)).not.toContain('By');
});

test('a cell of running text stays whole, whichever of its words are links', () => {
  const place = ({ soil }, n) =>
    n % 2
      ? `<a href="/bed/${n}">Bed ${n}</a>, <a href="/s/${soil}">${soil}</a> (new)`
      : `Yard, <a class="old" href="/s/${soil}">${soil}</a>`;
  const records = recordsOf(
    table('<tr><th>Name</th><th>Place</th></tr>', (one, n) => `<tr><td>${one.name}</td><td>${place(one, n)}</td></tr>`),
  );
  expect(records.slice(0, 2).map(({ Place }) => Place)).toEqual([`Yard, ${first.soil}`, `Bed 1, ${second.soil} (new)`]);
});

test('a word that is marked within a sentence stays in it', () => {
  const draw = ({ name, soil }) =>
    `<div class="snippet">When ${name} is sown in <span class="q1">spring</span> it wants ${soil} and no more.</div>`;
  const [record] = recordsOf(cards(draw));
  expect(Object.values(record)).toEqual([
    ...Object.values(own(first)),
    `When ${first.name} is sown in spring it wants ${first.soil} and no more.`,
  ]);
});

test('the paragraphs of a post are one text, however short some of them are', () => {
  const said = ({ name }, n) => {
    const long = `Has anyone else found that ${name} sulks for a year after it is moved?`;
    return [[long], ['Hello', long], [long, 'Thanks', `Bed ${n}`], ['Yes', 'No', long, 'Bye']][n % 4];
  };
  const post = (one, n) =>
    `<li class="post"><a class="author" href="/u/${n}">Grower ${one.id}</a><time>${one.added.slice(0, 10)}</time><div class="message">${each((text) => `<p>${text}</p>`, said(one, n))}</div></li>`;
  const records = recordsOf(`<ul>${each(post)}</ul>`);
  expect(records.map((record) => Object.values(record).at(-1))).toEqual(all.map((one, n) => said(one, n).join('\n')));
});

test('a header in bold names the columns, also in paragraphs and under a title', () => {
  const row = (cells) => `<tr>${each((cell) => `<td><p>${cell}</p></td>`, cells)}</tr>`;
  const head = row(['Seed', 'Sown', 'Soil'].map((name) => `<strong>${name}</strong>`));
  const body = each(({ name, added, soil }) => row([name, added.slice(0, 10), soil]));
  expect(recordsOf(`<table><tr><td colspan="3">Sowing in 2026</td></tr>${head}${body}</table>`)).toEqual(
    all.map(({ name, added, soil }) => ({ Seed: name, Sown: added.slice(0, 10), Soil: soil })),
  );
});

test('a frame that closes itself takes no rows, and the same tag in embedded data stays as it is', () => {
  const embed = '<iframe src=/film/>';
  const main = `<script type="application/json">{"embed":"${embed}"}</script>${cards((_, n) => ({ 2: '<iframe src="/a"/>', 6: '<iframe src="/b"></iframe>' })[n] ?? '')}`;
  expect(recordsOf(main).map(({ title }) => title)).toEqual(all.map(({ name }) => name));
  const script = parseHtml(layout(main), SITE).nodes.find(({ attribs }) => attribs.type === 'application/json');
  expect(JSON.parse(script.firstChild.nodeValue)).toEqual({ embed });
});

test('a term that is the title of its record labels none of its definitions', () => {
  const entry = (one, n) =>
    `<dt>${n + 1}. ${link(one)}</dt><dd>Likes ${one.soil} in bed ${n}</dd><dd>${one.added.slice(0, 10)}</dd>`;
  const [record] = recordsOf(`<dl>${each(entry)}</dl>`);
  expect(Object.keys(record).filter((name) => name.includes('PL-'))).toEqual([]);
  expect(Object.values(record)).toEqual(
    expect.arrayContaining([`Likes ${first.soil} in bed 0`, first.added.slice(0, 10)]),
  );
});

test("a forum's post has its author as a value, and a reply the same columns as the first", () => {
  const post = ({ id, name, grower, added }, n) =>
    `<div class="post"><dl><dt><a class="username" href="/u/${n % 4}">Grower ${'ABCD'[n % 4]}</a></dt><dd><b>Posts:</b> ${100 + (n % 4)}</dd></dl>
    <div class="body"><h3><a href="#p${id}">${n ? 'Re: ' : ''}Ferns</a></h3><time>${added.slice(0, 10)}</time><div class="content">${name} did well for ${grower.code}, once it was out of the wind.</div></div></div>`;
  expect(recordsOf(each(post)).slice(0, 2)).toMatchObject(
    [first, second].map(({ added }, n) => ({ author: `Grower ${'AB'[n]}`, Posts: `10${n}`, date: added.slice(0, 10) })),
  );
});

test('a rating is no title', () => {
  const review = ({ name }, n) =>
    `<li><b class="author">Buyer ${n % 3}</b> <span class="rating">${1 + (n % 5)}/5</span><p class="body">${name} arrived well packed, and took root at once.</p></li>`;
  expect(recordsOf(`<ul>${each(review, all.slice(0, 3))}</ul>`)[0].rating).toBe('1/5');
});

test.describe("a table's fields follow their headings", () => {
  const cellsOf = (one) => ({ Plant: link(one), Soil: one.soil, Cost: euros(one.cost), Code: one.grower.code });
  const pageWith = (names: string[], heads = names) =>
    parseHtml(
      layout(
        table(
          `<tr>${each((name) => `<th>${name}</th>`, heads)}</tr>`,
          (one) => `<tr>${each((name) => `<td>${cellsOf(one)[name]}</td>`, names)}</tr>`,
        ),
      ),
      `${SITE}/`,
    );
  const learned = () => new RecordReader(specOfList(findLists(new PageText(pageWith(['Plant', 'Soil', 'Cost'])))[0]));
  const usual = { Plant: first.name, 'Plant url': own(first).url, Soil: first.soil, Cost: euros(first.cost) };
  const { code } = first.grower;

  for (const [change, page, record] of [
    ['in another order', () => pageWith(['Cost', 'Plant', 'Soil']), usual],
    ['past a new column', () => pageWith(['Code', 'Plant', 'Soil', 'Cost']), { ...usual, Code: code }],
    ['where one is gone', () => pageWith(['Plant', 'Cost']), { ...usual, Soil: null }],
    ['where one is reworded', () => pageWith(['Plant', 'Soil', 'Cost'], ['Plant', 'Soil', 'Cost today']), usual],
    [
      "where another record's table has another",
      () => Object.assign(pageWith(['Plant', 'Code', 'Cost']), { recordUrl: SITE }),
      { ...usual, Soil: null, Code: code },
    ],
  ] as const)
    test(change, () => expect(learned().readDom(page()).records[0]).toEqual(record));
});
