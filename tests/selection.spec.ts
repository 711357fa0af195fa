import { expect } from '@playwright/test';
import { formatRecipe, parse, parseRecipe, run, scrape, stringifyJson } from 'dowser';
import { layout, listPage, tiles } from '../fixtures/pages.ts';
import { plants } from '../fixtures/plants.ts';
import { html, reply } from '../fixtures/server.ts';
import { computedLoad, plain } from '../fixtures/sites/case.ts';
import { pages } from '../fixtures/sites/pages.ts';
import { parseUrlList } from '../src/cli/url-list.ts';
import { FieldType } from '../src/extract/shape/types.ts';
import { reported } from './support/command.ts';
import { drain, test } from './support/scraping.ts';

/** Undefined for a value that does not fit. */
const converterFor = (type: string) => (text: string, base: string) => {
  const [field, misfits] = [new FieldType('x', type), []];
  field.note(text, { language: 'en' });
  field.column.settle();
  const value = field.convert(text, { base, misfits });
  return misfits.length > 0 ? undefined : value;
};

const NO = undefined;
const TYPES: Record<string, Record<string, unknown>> = {
  number: {
    '1,234.50': 1234.5,
    '$ 12': 12,
    '-€3.5': -3.5,
    '£-7': -7,
    '(1,000)': -1000,
    '1 234': 1234,
    "1'234.5": 1234.5,
    '12,34,567': 1234567,
    '45%': 45,
    '.5': 0.5,
    '−2': -2,
    'USD 9': 9,
    '': null,
    '1,5': 1.5,
    '1.234,5': 1234.5,
    '1,23.4': NO,
    'n/a': NO,
    '3 of 4': NO,
    '5k': NO,
    '10 MIO': NO,
    $: NO,
  },
  'number:,': { '1.234,56 €': 1234.56, '2 399,00 zł': 2399, '12,-': 12, '0,125': 0.125, '1.5': NO },
  date: {
    '2024-02-29': '2024-02-29',
    '2024-03-01T08:05:00Z': '2024-03-01T08:05:00Z',
    'Mar 9, 2016': '2016-03-09',
    '17 февраля 2016': '2016-02-17',
    'Monday, 3rd June 2024': '2024-06-03',
    'Tue, 03 Sep 2024 10:00:00 GMT': '2024-09-03T10:00:00Z',
    'Mar 3, 2024 5:30 PM': '2024-03-03T17:30:00',
    'March 2024': '2024-03',
    '01/02/2024': NO,
    '2023-02-29': NO,
  },
  'date:%d/%m/%y %I:%M %p': { '1/2/24 12:30 am': '2024-02-01T00:30:00', '13/13/24 1:00 pm': NO },
  'date:D. MMMM YYYY': { '3. März 2021': '2021-03-03' },
  boolean: { Yes: true, '0': false, nein: false, maybe: NO },
  url: { '../a b': 'https://example.org/a%20b' },
};

for (const [type, cases] of Object.entries(TYPES)) {
  test(`the type ${type}`, () =>
    expect(
      Object.fromEntries(Object.keys(cases).map((text) => [text, converterFor(type)(text, 'https://example.org/x/')])),
    ).toEqual(cases));
}

test('a long number keeps its digits', () =>
  expect(`${converterFor('number')('18,446,744,073,709,551,615', '')}`).toBe('18446744073709551615'));

test('a node gives its text, attributes and parts', () => {
  const page = parse(
    '<div id="d"> a\n <b>b</b><br>c<p hidden>x</p><script>y</script><pre>1\n2</pre><a href="z?q=1&amp;r">é</a></div>',
    { baseUrl: 'https://example.org/p/' },
  );
  const [node] = page.css('div');
  expect([node.text, node.rawText, node.tag, node.attrs, node.children.map(({ tag }) => tag).join()]).toEqual([
    'a b\nc\n1\n2\né',
    ' a\n bcxy1\n2é',
    'div',
    { id: 'd' },
    'b,br,p,script,pre,a',
  ]);
  const [link] = node.xpath('.//a');
  expect([link.attr('href'), link.html, link.xpath('..')[0].css('> b + br')[0].tag, node.get('count(*)')]).toEqual([
    'https://example.org/p/z?q=1&r',
    '<a href="z?q=1&amp;r">é</a>',
    'br',
    6,
  ]);
});

test('a selector within a record sees nothing outside it, but can ask for a sibling', () => {
  const page = parse('<div><dl><dt><a>1</a></dt><dd>one</dd><dt><a>2</a></dt><dd>two</dd></dl></div>');
  expect(page.records({ css: 'dt', fields: { outside: 'div a |> optional', next: '+ dd' } })).toEqual([
    { outside: null, next: 'one' },
    { outside: null, next: 'two' },
  ]);
});

test('patterns', () => {
  const on = (text: string, regex: string, options = {}) =>
    parse(text, { type: 'text' })
      .records({ regex, ...options })
      .map((record) => Object.values(record).join('|'));
  expect(on('Żółw, naïve; 東京 x1', '\\b[[:alpha:]]+\\b')).toEqual(['Żółw', 'naïve', '東京']);
  expect(on('aa bc dd', '(?P<c>\\w)(?P=c)')).toEqual(['a', 'd']);
  expect(on('aa bc', '(\\w)\\1')).toEqual(['aa|a']);
  expect(on('A.B a+b a.b', 'a.b', { literal: true, ignoreCase: true })).toEqual(['A.B', 'a.b']);
  expect(on('x-1 "q" {y}', '[\\w-.]+\\-\\d|\\"q\\"|{y}')).toEqual(['x-1', '"q"', '{y}']);
  expect(parse('<p>a; b,c</p>').get('p |> split:([;,])')).toEqual(['a', 'b', 'c']);
  expect(() => on(`${'a'.repeat(60)}!`, '^(a+)+$')).toThrow(/was stopped after/);
});

const FIELDS: [source: string, selection: object, records: object[]][] = [
  [
    '<div class="c">alone</div><div class="c"><div>in</div></div>',
    { css: '.c', fields: { x: 'div' } },
    [{ x: null }, { x: 'in' }],
  ],
  ['<h1>a</h1><a href="u">b</a>', { css: 'body h1::text, a::attr("href")' }, [{ text: 'a' }, { text: 'u' }]],
  [
    '<p>$19<sup>99</sup></p><details><summary>S</summary>body</details>',
    { css: 'p, details' },
    [{ text: '$19 99' }, { text: 'S\nbody' }],
  ],
  ['<p>x</p><noscript><img src="i"></noscript>', { css: 'noscript img::attr(src)' }, [{ text: 'i' }]],
  ['[{"a":1},{"a":null}]', { path: '$[*].a' }, [{ value: 1 }, { value: null }]],
  ['<Feed><Item><link>u</link></Item></Feed>', { xpath: '//Item/link' }, [{ text: 'u' }]],
  [
    '<?xml version="1.0"?><!DOCTYPE r [<!ENTITY co "Co">]><r xmlns:a="urn:a"><a:n>&co;</a:n><n>b</n></r>',
    { css: 'z|n', namespaces: { z: 'urn:a' } },
    [{ text: 'Co' }],
  ],
  [
    'café_Łódź 1',
    { regex: '[^\\W\\d_]{,9}\\w', fields: { up: '. |> replace:^(?P<a>.)(.*) => \\U\\g<a>\\E$2' } },
    [{ up: 'Café_' }, { up: 'Łódź' }, { up: '1' }],
  ],
  ['k=1', { regex: '(?<k>\\w)=(?<v>\\d)', fields: { n: 'v |> number' } }, [{ k: 'k', v: '1', n: 1 }]],
  [
    '<table><tr><th>A<th>B<tr><td>1<td><a>2</a></table>',
    { table: 1, fields: { a: 'A' } },
    [{ A: '1', B: '2', a: '1' }],
  ],
];
for (const [source, selection, records] of FIELDS)
  test(`${JSON.stringify(selection)} reads what it should`, () =>
    expect(parse(source).records(selection)).toEqual(records));

test('XML that breaks off is refused', () =>
  expect(() => parse('<?xml version="1.0"?><r><a>1</a><a>2').records({ xpath: '//a' })).toThrow('breaks off'));

const BAD: [object, RegExp][] = [
  [{ xpath: '//a[@b=]/c' }, /XPath \/\/a\[@b=\]\/c goes wrong at character 8/],
  [{ xpath: '//a[' }, /at its end/],
  [{ xpath: '//a/sibling::b' }, /character 5.*no axis sibling/],
  [{ xpath: '//a[end-with(., "x")]' }, /no function end-with/],
  [{ css: 'a > > b' }, /CSS selector a > > b goes wrong at character 5/],
  [{ css: '//a' }, /looks like XPath/],
  [{ css: 'h2:has(+ :bogus)' }, /goes wrong at character 10/],
  [{ path: '$.a[?@.b==]' }, /JSONPath .* at character 11/],
  [{ regex: 'ab)c' }, /pattern ab\)c goes wrong at character 3/],
  [{ css: 'p', fields: { a: '. |> nuber' } }, /no stage "nuber"/],
  [{ css: 'p', types: { text: 'date:%H' } }, /must name the year/],
  [{ css: 'p', types: { txet: 'number' } }, /No record has a field "txet"/],
  [{ css: 'table' }, /Nothing matches table/],
  [{ css: 'p', fields: { a: 'b' } }, /field "a" \(b\) matches nothing/],
];
for (const [selection, says] of BAD)
  test(`${JSON.stringify(selection)} is explained`, () =>
    expect(() => parse('<p>x</p>').records(selection)).toThrow(says));

const TABLES: Record<string, [markup: string, rows: object[]]> = {
  'no header': [
    '<tr><td>a<td>b<tr><td>c',
    [
      { column_1: 'a', column_2: 'b' },
      { column_1: 'c', column_2: null },
    ],
  ],
  'repeated, blank and twin headers': [
    '<tr><th><th>N<th>N<tr><th>r<td>1<td>2<tr><td><td><tr><th><th>N<th>N<tr><th>s<td colspan=2>3',
    [
      { column_1: 'r', N: '1', N_2: '2' },
      { column_1: 's', N: '3', N_2: '3' },
    ],
  ],
  'a first row of blanks, a hidden cell and group rows': [
    '<tr><th>F<th>A<th>B<tr><th colspan=3>G<tr><th>r<td><td><img><tr><th>s<td hidden>1<td>2',
    [
      { F: 'G', A: 'G', B: 'G' },
      { F: 'r', A: '', B: '' },
      { F: 's', A: '1', B: '2' },
    ],
  ],
  'a bold header under a title': [
    '<tr><td colspan=2>Title<tr><td><b>A</b><td><b>B</b><tr><td>1<td>2',
    [{ A: '1', B: '2' }],
  ],
  'a table in a cell': [
    '<thead><tr><td>A<td>B<tbody><tr><td>1<td><table><tr><td>x<td>y<tr><td>z</table>',
    [{ A: '1', B: 'x y\nz' }],
  ],
  'spans that cross, and one past the end': [
    '<tr><th>A<th>B<th>C<tr><td>1<td rowspan=9 colspan=2>2<tr><td>3',
    [
      { A: '1', B: '2', C: '2' },
      { A: '3', B: '2', C: '2' },
    ],
  ],
};
for (const [name, [markup, rows]] of Object.entries(TABLES))
  test(`a table with ${name}`, () => expect(parse(`<table>${markup}</table>`).table()).toEqual(rows));

test('columns that are years keep their order', () => {
  expect(
    stringifyJson(
      parse('<table><tr><th>Town<th>2024<th>1990<tr><td>a<td>1<td>2</table>').records({
        table: 'table',
        types: { 1990: 'number' },
      }),
    ),
  ).toBe('[{"Town":"a","2024":"1","1990":2}]');
});

test.describe('with no selector', () => {
  const stock = plants(7);
  const found = (markup: string) =>
    parse(layout(markup))
      .records()
      .map((record) => Object.values(record).filter(Boolean).join(' '));
  const LAYOUTS = {
    'terms and definitions': (p, n) =>
      `${n ? '' : '<dl>'}<dt>${p.name}</dt><dd>${p.soil}</dd>${n % 2 ? '' : `<dd>€${p.cost}</dd>`}`,
    'headings and paragraphs': (p, n) =>
      `<h3>${p.name}</h3><p>${p.soil}</p>${n % 2 ? '' : `<p class="cost">€${p.cost}</p>`}<hr>`,
    'two rows for each record': (p, n) =>
      `${n ? '' : '<table>'}<tr class="top"><td>${n}.<td>${p.name}<td>·<td>·<tr><td></td><td>${p.soil} ${n % 2 ? '' : `€${p.cost}`}`,
    'optional parts': (p, n) =>
      `<div class="c">${n % 2 ? '' : `<span class="was">€${p.cost}</span>`}<h3>${p.name}</h3><span class="s">${p.soil}</span></div>`,
  };
  for (const [name, write] of Object.entries(LAYOUTS)) {
    test(name, () => {
      const records = found(stock.map(write).join(''));
      expect(
        records.map((text, n) => [text.includes(stock[n].name), text.includes(stock[n].soil), text.includes('€')]),
      ).toEqual(stock.map((_, n) => [true, true, n % 2 === 0]));
    });
  }

  const column = (markup: string, name: string) =>
    parse(layout(markup))
      .records()
      .map((record) => record[name]);

  test('a badge shifts no field', () => {
    const cards = stock.map(
      (p, n) =>
        `<article>${n === 2 ? '<div>Featured</div>' : ''}<h3>${p.name}</h3><div>${p.soil}</div><div>${p.added.slice(0, 10)}</div></article>`,
    );
    expect(column(cards.join(''), 'date')).toEqual(stock.map(({ added }) => added.slice(0, 10)));
  });

  test('labels and hidden microdata name their fields', () => {
    const cards = stock
      .map(
        (p, n) =>
          `<article><h3>${p.name}</h3><meta itemprop="sku" content="${p.id}">${n % 2 ? '' : `<p><b>Cost:</b> ${p.cost}</p>`}<p><b>Soil:</b> ${p.soil}</p></article>`,
      )
      .join('');
    expect([column(cards, 'Soil'), column(cards, 'sku')]).toEqual([
      stock.map(({ soil }) => expect.stringContaining(soil)),
      stock.map(({ id }) => `${id}`),
    ]);
  });

  test('a table with cells that span rows', () => {
    const rows = stock.map((p, n) => `<tr>${n % 4 ? '' : `<td rowspan="4">Bed ${n}`}<td>${p.name}<td>${p.soil}`);
    expect(column(`<table><tr><th>Bed<th>Plant<th>Soil${rows.join('')}</table>`, 'Plant')).toEqual(
      stock.map(({ name }) => name),
    );
  });

  test('a table that is only a grid', () => {
    const cells = plants(9).map(
      (p, n) => `${n % 3 ? '' : '<tr>'}<td><a href="/${p.id}">${p.name}</a><br><b>€${p.cost}</b>`,
    );
    expect(column(`<table>${cells.join('')}</table>`, 'title')).toEqual(plants(9).map(({ name }) => name));
  });

  const REDESIGNS = {
    'other hashed classes': (page: string) => page.replace(/class="(\w\d\w\w)"/g, 'class="z$1"'),
    'added wrappers': (page: string) =>
      page.replace(/<li class="t9k2"[^>]*>/g, '$&<div>').replace('<ul class="w55b">', '<div>$&'),
    both: (page: string) => REDESIGNS['other hashed classes'](REDESIGNS['added wrappers'](page)),
  };
  for (const [name, redesign] of Object.entries(REDESIGNS)) {
    test(`a saved recipe survives ${name}`, async ({ start }) => {
      const site = pages['links that say next'];
      let change = (page: string) => page;
      const live = await start({
        ...site,
        answer: (q, own) => site.answer(q, own) && html(change(site.answer(q, own).body)),
      });
      const learning = scrape(live.url, { delay: 0 });
      const before = await learning.toArray();
      change = redesign;
      expect(await run(parseRecipe(formatRecipe(learning.recipe)), { delay: 0 }).toArray()).toEqual(before);
    });
  }
});

test.describe('scrape with a selection, and its recipe', () => {
  const links = pages['links that say next'];
  const inBrowser = { count: 34, app: (live) => ({ load: computedLoad(live) }) };
  const table = pages['a table, with a part that only later rows have'];
  const CASES: Record<string, [site: object, selection: object, expected: (plant) => object | object[]]> = {
    'CSS whose values repeat from page to page': [links, { css: 'main .q03f' }, ({ soil }) => ({ text: soil })],
    'XPath with typed fields, in the browser': [
      inBrowser,
      { xpath: '//main//li', fields: { cost: 'span[1] |> number' } },
      ({ cost }) => ({ cost }),
    ],
    'fields for a list that Dowser finds': [
      plain,
      { fields: { name: 'h3 a', soil: 'xpath:span[2]' } },
      ({ name, soil }) => ({ name, soil }),
    ],
    'fields of the data that Dowser finds': [
      plain,
      { fields: { code: 'grower.code' } },
      ({ grower }) => ({ code: grower.code }),
    ],
    'a JSONPath with a filter': [
      plain,
      { path: '$.plants[?@.cost > 300].soil' },
      ({ cost, soil }) => (cost > 300 ? { value: soil } : []),
    ],
    'a pattern': [
      links,
      { regex: 'PL-(?<n>\\d+)', types: { n: 'number' } },
      ({ name }) => ({ n: Number(name.slice(-5)) }),
    ],
    'a table, filtered': [
      {
        ...table,
        count: 27,
        answer: (q, live) =>
          q.number('p') <= 3 &&
          html(table.answer(q, live).body?.replace('<a rel="next" href="?p=4">more</a>', '') ?? ''),
      },
      { table: 1, keep: { Soil: '^clay' } },
      ({ name, cost, soil }) => (soil === 'clay' ? { Plant: name, Cost: `${cost}`, Soil: soil } : []),
    ],
  };
  for (const [name, [site, selection, expected]] of Object.entries(CASES)) {
    test(name, async ({ start }) => {
      const live = await start(site);
      const learning = scrape(live.url, { delay: 0, ...selection });
      expect(await learning.toArray()).toEqual(live.data.flatMap(expected));
      expect(await run(parseRecipe(formatRecipe(learning.recipe)), { delay: 0 }).toArray()).toEqual(
        live.data.flatMap(expected),
      );
    });
  }

  test('an expression means the same on a rendered page', async ({ start }) => {
    const page = listPage(
      plants(4),
      '<!-- note -->',
      '<script id="s" type="application/json">{"a":"<b>"}</script>',
    ).replace('<main>', `<main><ul hidden>${tiles(plants(1, 9))}</ul>`);
    const selection = {
      xpath: '//main//li',
      fields: {
        html: '. |> html',
        a: '//script[@id="s"] |> jsonpath:a',
        note: '//comment()',
        added: 'string(//body/@id) |> optional',
      },
    };
    const live = await start({
      answer: (q) => q.path === '/' && html(`${page}<script>document.body.id = 'drawn'</script>`),
    });
    const { records, report } = await drain(scrape(live.url, { delay: 0, ...selection }));
    expect([report.status, records]).toEqual([
      'complete',
      parse(page)
        .records(selection)
        .map((record) => ({ ...record, added: 'drawn' })),
    ]);
  });
});

test('a list of URLs is read as people keep one', () => {
  const urls = ['https://example.org/a,b?c=1', 'https://example.org/d#e'];
  const forms = [
    `${urls.join('\r\n')}\r\n\r\n`,
    `# mine\n  ${urls[0]}  # first\n\n"${urls[1]}"`,
    `My pages;\n;\nName;URL\nA;${urls[0]}\nB;${urls[1]}`,
    `url,note\n"${urls[0]}",x\n${urls[1]},"y, z"`,
  ];
  for (const form of forms) expect(parseUrlList(form, 'list')).toEqual(urls);
  expect(() => parseUrlList(`${urls[0]}\nexample.org/f`, 'list')).toThrow('line 2');
});

test("a feed's first page settles its columns, for later pages and for its recipe", async ({ start }) => {
  const live = await start({
    count: 12,
    answer(q, { data, state }) {
      const page = q.number('page', 1);
      const mark = page > 1 || state.isAllMarked ? ' lang="en"' : '';
      const entry = ({ id, name }) =>
        `<entry><id>${id}</id><title${mark}>${name}</title><author><name${mark}>Desk ${id}</name></author></entry>`;
      const next = page < 3 ? `<link rel="next" href="/feed?page=${page + 1}"/>` : '';
      const entries = data.slice(page * 4 - 4, page * 4).map(entry);
      return q.path === '/feed' && reply('application/atom+xml', `<feed>${next}${entries.join('')}</feed>`);
    },
  });
  for (const args of [
    ['scrape', `${live.origin}/feed`, '--save-recipe', 'r.yaml'],
    ['run', 'r.yaml'],
  ]) {
    const { code, records } = await reported(args);
    expect([code, records.map(({ title, author }) => [title, author.name]), records[11]['title@lang']]).toEqual([
      0,
      live.data.map(({ id, name }) => [name, `Desk ${id}`]),
      'en',
    ]);
    live.state.isAllMarked = true;
  }
});
