// What is read from a page about one thing, and how a site's fields become the standard ones.

import { expect, test } from '@playwright/test';
import { parse } from 'dowser';
import { plants } from '../../fixtures/plants.ts';
import { page, paragraphsOf, post } from '../../fixtures/sites/things.ts';

const SITE = 'http://nursery.test';
const all = plants(6);
const [plant] = all;
const read = (text, options = {}, path = '/p/rake') => parse(text, { baseUrl: SITE + path }).records(options);
const ld = (data) => `<script type="application/ld+json">${JSON.stringify(data)}</script>`;
const cart = '<button>Add to cart</button>';
const product = (body, head = '', lang = 'en') =>
  page(`<h1>Steel rake</h1>${body}${cart}`, `<title>Steel rake | Nursery</title>${head}`, lang);
const cards = (draw) =>
  `<ul>${all.map(({ id, name }) => `<li><h3><a href="/p/${id}">${name}</a></h3>${draw(name)}</li>`).join('')}</ul>`;

const PRICES: [string, number, string, string?][] = [
  ['$1,299.00', 1299, 'USD'],
  ['$1,299', 1299, 'CAD', 'en-CA'],
  ['1.299,50 €', 1299.5, 'EUR'],
  ['1 299 Kč', 1299, 'CZK'],
  ["CHF 1'299.–", 1299, 'CHF'],
  ['₹1,29,900', 129_900, 'INR'],
  ['R$ 49,90', 49.9, 'BRL'],
  ['12€99', 12.99, 'EUR'],
  ['£12<sup>99</sup>', 12.99, 'GBP'],
  ['Size 38 49 €', 49, 'EUR'],
  ['249 kr', 249, 'SEK', 'sv'],
  ['３，９８０円', 3980, 'JPY'],
  ['KWD 1.250', 1.25, 'KWD'],
];
for (const [shown, price, currency, lang] of PRICES)
  test(`the price ${shown}`, () => {
    expect(read(product(`<p class="price">${shown}</p>`, '', lang))).toMatchObject([{ price, currency }]);
  });

const PAGES: Record<string, [string, object]> = {
  'a former price, an instalment, a fee and suggestions are not the price': [
    `${product('<p>Free delivery over €50</p><p><del>€30.00</del> <span class="price">€24.00</span></p><p>€8.00 / month</p>').replace('</main>', `<h2>Also</h2>${cards(() => '<b class="price">€5.00</b>')}</main>`)}`,
    { name: 'Steel rake', price: 24, old_price: 30, sku: null, brand: null },
  ],
  'the shown price wins over cents': [
    product('<p class="price">€24.00</p>', ld({ '@type': 'Product', name: 'Steel rake', offers: { price: 2400 } })),
    { price: 24 },
  ],
  'a graph is followed by its ids': [
    product(
      '',
      ld({
        '@graph': [
          { '@type': 'Product', name: 'Steel rake', sku: 'R-1', brand: { '@id': '#b' }, offers: { '@id': '#o' } },
          { '@type': 'Brand', '@id': '#b', name: 'Tines' },
          {
            '@type': 'Offer',
            '@id': '#o',
            price: '24.00',
            priceCurrency: 'EUR',
            availability: 'https://schema.org/PreOrder',
          },
        ],
      }),
    ),
    { price: 24, currency: 'EUR', sku: 'R-1', brand: 'Tines', availability: 'PreOrder' },
  ],
  'microdata, Open Graph and labels each tell a part': [
    page(
      '<div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">Steel rake</h1><meta itemprop="gtin13" content="4006381333931"><p class="price">€24.00</p><p>Sold out</p><dl><dt>SKU</dt><dd>R-100</dd><dt>Width</dt><dd>40 cm</dd></dl></div>',
      '<meta property="og:image" content="/rake.jpg">',
    ),
    { gtin: '4006381333931', sku: 'R-100', availability: 'OutOfStock', images: [`${SITE}/rake.jpg`], Width: '40 cm' },
  ],
  RDFa: [
    page(
      '<div vocab="https://schema.org/" typeof="Product"><h1 property="name">Steel rake</h1><span property="brand">Tines</span></div>',
    ),
    { name: 'Steel rake', brand: 'Tines', price: null },
  ],
  'a badge in the heading is no part of the name': [
    product('<p class="price">€24.00</p>').replace('rake</h1>', 'rake <span>New</span></h1>'),
    { name: 'Steel rake' },
  ],
  'an analytics object is not the article': [
    post(plant).replace(
      '</head>',
      `<script>window.dataLayer = ${JSON.stringify({ page: { title: plant.name, section: plant.soil, ads: true } })}</script></head>`,
    ),
    { text: paragraphsOf(plant).join('\n') },
  ],
  'a recipe under headings': [
    page(
      '<h1>Nettle soup</h1><h2>Ingredients</h2><ul><li>Nettles</li><li>An onion</li><li>Stock</li></ul><h2>Method</h2><ol><li>Fry.</li><li>Boil.</li></ol>',
    ),
    { name: 'Nettle soup', ingredients: ['Nettles', 'An onion', 'Stock'], steps: ['Fry.', 'Boil.'], yield: null },
  ],
  'a declared event': [
    page(
      '<h1>Seed swap</h1><p>Bring envelopes.</p>',
      ld({ '@type': 'Event', name: 'Seed swap', startDate: '2025-03-01T10:00', location: { name: 'The barn' } }),
    ),
    { title: 'Seed swap', start: '2025-03-01T10:00:00', end: null, location: 'The barn' },
  ],
};
for (const [name, [html, record]] of Object.entries(PAGES))
  test(name, () => expect(read(html)).toMatchObject([record]));

test('a code that the page shows and its address has is the sku, in any language', () => {
  const html = product('<p class="price">€24.00</p><p>Tuotekoodi: 481/2207</p>');
  expect(read(html, {}, '/p/rake-4812207')).toMatchObject([{ sku: '481/2207' }]);
});

test('an index that shows its posts whole, and a category that opens with an essay, are lists', () => {
  const text = (name) =>
    paragraphsOf({ ...plant, name })
      .map((line) => `<p>${line}</p>`)
      .join('');
  const declared = '<meta property="og:type" content="article">';
  expect(read(page(`<h1>Notes</h1>${cards(text)}`, declared))).toHaveLength(6);
  expect(read(page(`<h1>Rakes</h1>${text('rake')}${cards(() => '<b class="price">€5.00</b>')}`))).toHaveLength(6);
});

test('Markdown keeps headings, lists and tables, and makes no tag of text', () => {
  const body =
    '<h2>Care</h2><ul><li>Water <b>well</b></li></ul><p>&lt;script&gt;</p><table><tr><th>A</th><th>B</th></tr><tr><td>1</td><td>2|3</td></tr></table>';
  const [{ text }] = read(JSON.stringify([{ body }]), { path: '$[*]', fields: { text: 'body |> markdown' } });
  expect(text).toBe('## Care\n\n-   Water **well**\n\n\\<script>\n\n| A | B |\n| --- | --- |\n| 1 | 2\\|3 |');
});

const DATA: Record<string, [kind: string, (n: number) => object, object]> = {
  'variants, images and HTML': [
    'product',
    (n) => ({
      id: n,
      title: `Rake ${n}`,
      vendor: 'Tines',
      body_html: '<p>Strong &amp; light</p>',
      images: [{ src: '/a.jpg' }, { src: '/b.jpg' }],
      variants: [{ price: '24.00', compare_at_price: n ? '30.00' : '0.00', sku: 481, available: false }],
    }),
    {
      name: 'Rake 0',
      price: 24,
      currency: null,
      old_price: null,
      sku: '481',
      brand: 'Tines',
      availability: 'OutOfStock',
      description: 'Strong & light',
      images: [`${SITE}/a.jpg`, `${SITE}/b.jpg`],
      url: null,
    },
  ],
  'cents by their name': [
    'product',
    (n) => ({ name: `Rake ${n}`, price_cents: 2400, currency: 'eur' }),
    { price: 24, currency: 'EUR' },
  ],
  'nested names, milliseconds and a range': [
    'job',
    (n) => ({
      position: `Grower ${n}`,
      company: { id: 4, name: 'Tines' },
      locations: [{ name: 'Leeds' }, { name: 'Graz' }],
      postedAt: 1_711_584_000_000,
      salary_min: 30_000,
      salary_max: 35_000,
    }),
    {
      title: 'Grower 0',
      company: 'Tines',
      location: 'Leeds; Graz',
      date: '2024-03-28T00:00:00Z',
      salary: '30000–35000',
    },
  ],
  'one date says how all are written, and an id is no name': [
    'job',
    (n) => ({ title: `Grower ${n}`, company: 7, date: `03/${n ? 25 : '04'}/2024` }),
    { date: '2024-03-04', company: null },
  ],
};
for (const [name, [kind, recordOf, record]] of Object.entries(DATA))
  test(`standard fields from data: ${name}`, () => {
    expect(read(JSON.stringify([0, 1, 2].map(recordOf)), { kind })[0]).toMatchObject(record);
  });

test('a dated notice with no heading element is one thing beside a long menu', () => {
  const menu = plants(40).map(({ id, name }) => `<a href="/p/${id}">${name}</a>`);
  const lines = paragraphsOf(plant).map((line) => `<p>${line}</p>`);
  const body = `<div>${menu.join('')}</div><div><p>Frost is coming</p><small>05/10/2018</small>${lines.join('')}</div>`;
  expect(read(page(body, '<title>Frost is coming</title>'))).toMatchObject([{ title: 'Frost is coming', date: null }]);
});

test("an article's links to its neighbours are no facts, and its archives are its topics", () => {
  const links =
    '<a href="/tags/frost/"># frost</a> <a href="/blog/2"><span class="next">Sowing: a guide</span></a> <p>Place: Leeds</p>';
  const [record] = read(post(plant).replace('</footer>', `${links}</footer>`));
  expect(Object.entries(record).slice(7)).toEqual([
    ['categories', [plant.soil]],
    ['tags', ['frost']],
    ['Place', 'Leeds'],
  ]);
});

test("with a kind, the user's selectors settle one field or the rows, and the rest is still found", () => {
  const list = page(cards((name) => `<b class="price">€5.00</b> <i>Maker of ${name}</i>`));
  const wanted = { name: plant.name, price: 5, brand: `Maker of ${plant.name}`, url: `${SITE}/p/${plant.id}` };
  for (const css of [undefined, 'main li'])
    expect(read(list, { kind: 'product', css, fields: { brand: 'css:i' } })[0]).toMatchObject(wanted);
  const data = JSON.stringify([1, 2].map((n) => ({ model: `Rake ${n}`, title: 'Tools', price: '5.00' })));
  expect(read(data, { kind: 'product', fields: { name: 'model' } })[0]).toMatchObject({ name: 'Rake 1', price: 5 });
});

test('some paragraphs do not make an article of a page of cards, or of one whose list has not come', () => {
  const intro = [...paragraphsOf(plant), ...paragraphsOf(all[1])].map((line) => `<p>${line}</p>`).join('');
  const card = (one) => `<div><h3>${one.name}</h3><span>${one.soil}</span><p>${paragraphsOf(one)[0]}</p></div>`;
  const tagged = '<meta property="og:type" content="article">';
  expect(read(page(`<h1>Our plants</h1><div>${all.map(card).join('')}</div>`, tagged))).toHaveLength(6);
  expect(() => read(page(`<h1>Our plants</h1>${intro}<div>Loading…</div>`))).toThrow(/No list/);
  expect(read(page(`<h1>Our plants</h1>${intro}`))).toMatchObject([{ title: 'Our plants', author: null }]);
});

test('a standard field that only a late record of data has is found there', () => {
  const jobs = Array.from({ length: 150 }, (_, n) => ({
    title: `Keeper ${n}`,
    ...(n === 140 && { salary: '£31,000' }),
  }));
  const records = parse(JSON.stringify({ jobs })).records({ kind: 'job' });
  expect(records.flatMap(({ salary }, n) => (salary === null ? [] : [[n, salary]]))).toEqual([[140, '£31,000']]);
});
