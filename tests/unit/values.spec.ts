// Values as the standards write them.

import { expect, test } from '@playwright/test';
import { parse } from 'dowser';
import { page } from '../../fixtures/sites/things.ts';

const SITE = 'https://nursery.test';
const read = (text: string, options = {}, path = '/p/hoe') => parse(text, { baseUrl: SITE + path }).records(options)[0];
const ld = (data: object) => `<script type="application/ld+json">${JSON.stringify(data)}</script>`;
const hoe = (body: string, declared = {}, lang = 'en') =>
  page(`<h1>Dutch hoe</h1>${body}`, ld({ '@type': 'Product', name: 'Dutch hoe', ...declared }), lang);
const product = { kind: 'product' };

test('stock is given only where the words around it leave it true', () => {
  const states = {
    InStock: [
      'In stock',
      'Only 3 left in stock',
      'Availability: in stock',
      'In stock, ships today',
      '✓ Skladem',
      'IN_STOCK',
    ],
    OutOfStock: ['Not in stock', '0 in stock', 'In stock: 0', 'Inte i lager', 'Plus en stock', 'NOT_IN_STOCK'],
    null: ['Tell me when it is back in stock', 'In stock soon', 'Ei ole in stock'],
  };
  for (const [state, texts] of Object.entries(states))
    for (const availability of texts)
      expect(`${read(JSON.stringify([{ name: 'Hoe', availability }]), product).availability}`, availability).toBe(
        state,
      );
});

const offer = (price, priceCurrency: string, more = {}) => ({ '@type': 'Offer', price, priceCurrency, ...more });
const PRICES: Record<string, [shown: string, offers: object, price: number, currency: string]> = {
  "a sign that is not the offer's": ['$31.00', offer(26, 'CHF'), 31, 'USD'],
  'the offer that has the shown amount': ['$41.00', [offer(30, 'USD'), offer(41, 'CAD')], 41, 'CAD'],
  'a pound that is not sterling': ['£900', offer(900, 'EGP'), 900, 'EGP'],
  'three decimals': ['48,500', offer('48.500', 'TND'), 48.5, 'TND'],
  'the lowest of several sellers': [
    '',
    { lowPrice: 8, priceCurrency: 'EUR', offers: [{ price: 9 }, { price: 8 }] },
    8,
    'EUR',
  ],
  "a member's price and a kilo's, before its own": [
    '',
    {
      priceCurrency: 'EUR',
      priceSpecification: [
        { price: 7, validForMemberTier: 'gold' },
        { price: 40, referenceQuantity: { value: 1 } },
        { price: 9 },
      ],
    },
    9,
    'EUR',
  ],
};
for (const [name, [shown, offers, price, currency]] of Object.entries(PRICES))
  test(`a price and its currency: ${name}`, () =>
    expect(read(hoe(`<p class="price">${shown}</p>`, { offers }), product)).toMatchObject({ price, currency }));

test('the variant that the address names gives the price, the stock and the codes', () => {
  const variant = (wood: string, reach: string, price: number, availability: string) => ({
    sku: `H-${wood}-${reach}`,
    gtin13: `40123450000${price}`,
    offers: offer(price, 'EUR', { url: `/p/hoe?wood=${wood}&reach=${reach}`, availability }),
  });
  const hasVariant = [
    variant('ash', 'long', 21, 'InStock'),
    variant('oak', 'short', 22, 'InStock'),
    variant('oak', 'long', 23, 'OutOfStock'),
  ];
  expect(read(hoe('', { hasVariant }), product, '/p/hoe?reach=long&wood=oak')).toMatchObject({
    price: 23,
    sku: 'H-oak-long',
    gtin: '4012345000023',
    availability: 'OutOfStock',
  });
  expect(read(hoe('', { hasVariant }), product)).toMatchObject({ price: 21, availability: 'InStock' });
});

test("minor units are those of each record's currency, or as many as the data says", () => {
  const pricesOf = (rows: object[]) =>
    parse(JSON.stringify(rows.map((row, n) => ({ name: `Hoe ${n}`, ...row }))))
      .records(product)
      .map(({ price }) => price);
  expect(pricesOf(['KRW', 'BHD', 'SEK'].map((currency) => ({ price_minor: 4500, currency })))).toEqual([4500, 4.5, 45]);
  expect(pricesOf([2, 0].map((digits) => ({ prices: { price: '4500', currency_minor_unit: digits } })))).toEqual([
    45, 4500,
  ]);
});

test('a time keeps its clock and its zone', () => {
  const forms = {
    '2031-03-09 07:15:00+02': '2031-03-09T07:15:00+02:00',
    '2031-03-09 07:15:00.25 UTC': '2031-03-09T07:15:00.25Z',
    'Sun, 9 Mar 2031 07:15 PDT': '2031-03-09T07:15:00-07:00',
    'Sun Mar 09 2031 07:15:00 GMT+0530 (India Standard Time)': '2031-03-09T07:15:00+05:30',
    '2031-03-09T07:15:00-03:00[America/Bahia][u-ca=iso8601]': '2031-03-09T07:15:00-03:00',
    '20310309T071500': '2031-03-09T07:15:00',
    '/Date(86400000+0100)/': '1970-01-02T00:00:00Z',
    '07:15, 9 March 2031 (UTC)': '2031-03-09T07:15:00Z',
    '03/09/2031': null,
  };
  for (const [start, iso] of Object.entries(forms))
    expect(read(JSON.stringify([{ title: 'Fair', start }]), { kind: 'event' }).start, start).toBe(iso);
});

test("a month's name is read in the page's language", () => {
  const dateIn = (lang: string, text: string) =>
    read(page(`<h1>Fair</h1><p class="date">${text}</p>`, '', lang), { kind: 'article' }).date;
  expect([dateIn('hr', '3. listopada 2031.'), dateIn('pl', '3 listopada 2031'), dateIn('et', '3. märts 2031')]).toEqual(
    ['2031-10-03', '2031-11-03', '2031-03-03'],
  );
});

const DECLARED = {
  'microdata that refers to an offer elsewhere': page(
    `<div itemscope itemtype="https://schema.org/Product" itemref="deal"><h1 itemprop="name">Dutch hoe</h1><data itemprop="sku" value="H-7">Tools</data></div>
    <p id="deal" itemprop="offers" itemscope><meta itemprop="price" content="14"><link itemprop="availability" href="https://schema.org/SoldOut"></p>`,
  ),
  'RDFa with a relation': page(
    `<div typeof="Product"><h1 property="name">Dutch hoe</h1><meta property="sku" content="H-7"><div rel="offers"><p typeof="Offer">
    <meta property="price" content="14"><span rel="availability" resource="https://schema.org/SoldOut"></span></p></div></div>`,
  ),
  'JSON-LD with references and value objects': page(
    '<h1>Dutch hoe</h1>',
    ld({
      '@graph': [
        { '@type': 'Product', name: 'Dutch hoe', sku: { '@value': 'H-7' }, offers: { '@id': '#deal' } },
        { '@id': '#deal', price: { '@value': 14 }, availability: { '@id': 'schema:SoldOut' } },
      ],
    }),
  ),
};
for (const [name, html] of Object.entries(DECLARED))
  test(name, () => expect(read(html, product)).toMatchObject({ sku: 'H-7', price: 14, availability: 'SoldOut' }));

test('an event that is called off says so, and an ingredient keeps its amount', () => {
  const declaring = (data: object) => read(page('<h1>Fair</h1><p>Come.</p>', ld({ name: 'Fair', ...data })));
  expect(declaring({ '@type': 'Event', eventStatus: 'https://schema.org/EventPostponed' }).status).toBe('Postponed');
  expect(declaring({ '@type': 'Event' }).status).toBeNull();
  const recipeIngredient = ['Salt', { '@type': 'PropertyValue', value: 2, unitText: 'cups', name: 'oats' }];
  expect(declaring({ '@type': 'Recipe', recipeIngredient }).ingredients).toEqual(['Salt', '2 cups oats']);
});

test('Markdown keeps a table whole, and raised or struck digits apart', () => {
  const body =
    '<table><caption>Yield</caption><tr><th colspan="2">Bed</th></tr><tr><td rowspan="2">m<sup>2</sup></td><td><del>4</del>5</td></tr><tr><td>6</td></tr></table>';
  expect(read(JSON.stringify([{ body }]), { path: '$[*]', fields: { text: 'body |> markdown' } }).text).toBe(
    'Yield\n\n| Bed | Bed |\n| --- | --- |\n| m<sup>2</sup> | ~~4~~5 |\n| m<sup>2</sup> | 6 |',
  );
});

test('Markdown has a table for a grid, and none for a table that lays out code', () => {
  const markdownOf = (body) =>
    read(JSON.stringify([{ body }]), { path: '$[*]', fields: { text: 'body |> markdown' } }).text;
  const row = (at, column, text) =>
    `<div role="row" aria-rowindex="${at}"><div role="gridcell" aria-colindex="${column}">${text}</div></div>`;
  expect(
    markdownOf(
      `<div role="grid">${row(2, 1, 'Fern')}${row(1, 2, 'Soil')}${row(1, 1, 'Plant')}${row(2, 2, 'peat')}</div>`,
    ),
  ).toBe('| Plant | Soil |\n| --- | --- |\n| Fern | peat |');
  expect(markdownOf('<pre><div>a_b</div><div>  c<br>d</div></pre>')).toBe('```\na_b\n  c\nd\n```');
  const inner = '<table><tr><th>A<th>B<tr><td colspan="2">Spring<tr><td>1<td>2</table>';
  expect(markdownOf(`<table><tr><td>${inner}<td><pre><code>if a:\n  b</code></pre></table>`)).toBe(
    '| A | B |\n| --- | --- |\n| Spring |  |\n| 1 | 2 |\n\n```\nif a:\n  b\n```',
  );
});

test("Markdown keeps a list's own numbers", () => {
  const numbersOf = (body) =>
    read(JSON.stringify([{ body }]), { path: '$[*]', fields: { text: 'body |> markdown' } }).text.match(/^\d+/gm);
  expect(numbersOf('<ol reversed><li>Fern<li>Moss<li>Ivy</ol>')).toEqual(['3', '2', '1']);
  expect(numbersOf('<ol start="10" reversed><li>Fern<li>Moss</ol>')).toEqual(['10', '9']);
  expect(numbersOf('<ol><li>Fern<li value="1">Moss<li value="3">Ivy<li>Yew</ol>')).toEqual(['1', '1', '3', '4']);
});

test('an article keeps the sections whose ids are made of its headings, whatever their words', () => {
  const titles = ['Soil', 'Social bees', 'Related species', 'A comment on frost'];
  const prose = (title: string) =>
    `<p>On ${title.toLowerCase()}, ${'the growers have much to say, and say it at length, '.repeat(4)}as ever.</p>`;
  const sections = titles.map(
    (title) => `<section id="${title.toLowerCase().replaceAll(' ', '-')}"><h2>${title}</h2>${prose(title)}</section>`,
  );
  const { text } = read(page(`<article><h1>Borage</h1>${prose('borage')}${sections.join('')}</article>`), {
    kind: 'article',
  });
  expect(titles.filter((title) => !text.includes(title) || !text.includes(`On ${title.toLowerCase()}`))).toEqual([]);
});

test('an event that is called off says so when its kind is given', () => {
  const called = page('<h1>Fair</h1>', ld({ '@type': 'Event', name: 'Fair', eventStatus: 'EventCancelled' }));
  expect(read(called, { kind: 'event' }).status).toBe('Cancelled');
  const listed = ['Cancelled', 'Open', 'Open'].map((status, at) => ({ title: `Fair ${at}`, status }));
  expect(read(JSON.stringify(listed), { kind: 'event' }).status).toBe('Cancelled');
});

test('the end of a span of hours is no offset', () => {
  const startOf = (startDate: string) =>
    read(page('<h1>Fair</h1>', ld({ '@type': 'Event', name: 'Fair', startDate })), { kind: 'event' }).start;
  for (const span of ['2027-03-05 10:00-12:00', '5 March 2027, 10:00-12', 'March 5, 2027 10:00 am-11:30'])
    expect(startOf(span)).toBe('2027-03-05');
  for (const time of ['2027-03-05T10:00-05:00', '2027-03-05 10:00:00-05', '5 Mar 2027 10:00 -0500'])
    expect(startOf(time)).toBe('2027-03-05T10:00:00-05:00');
});

test('microdata whose things refer to each other is read to an end', () => {
  const body = `<div itemscope itemtype="https://schema.org/Product" itemref="a"><h1 itemprop="name">Dutch hoe</h1></div>
    <p id="a" itemprop="brand name" itemscope itemref="b"></p><p id="b" itemprop="name" itemscope itemref="a"></p>`;
  expect(read(page(body), product).name).toBe('Dutch hoe');
});

test('a CSV file as a spreadsheet saves it gives the same records as a clean one', () => {
  const rows = 'name,price,soil\nRake,499 NOK,peat\nHoe,25 NOK,chalk\n';
  const recordsOf = (text: string) => parse(text, { type: 'csv' }).records({ types: { price: 'number' } });
  const saved = [
    `Stock,,\n,,\n${rows}`,
    `sep=,\n${rows}`,
    `# Exported today\n${rows}`,
    `${rows},,\n  \n`,
    rows.replace('\n', '\r\n'),
  ];
  for (const text of [...saved, rows.replace(',price,', ', price ,')])
    expect(recordsOf(text), text).toEqual([
      { name: 'Rake', price: 499, soil: 'peat' },
      { name: 'Hoe', price: 25, soil: 'chalk' },
    ]);
  expect(parse('name\nRake\nHoe\n', { type: 'csv' }).records()).toEqual([{ name: 'Rake' }, { name: 'Hoe' }]);
  for (const uneven of [`${rows}Spade,3\n`, 'name\nRake\nHoe, large\n'])
    expect(() => parse(uneven, { type: 'csv' }).records()).toThrow();
});
