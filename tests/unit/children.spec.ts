import { expect, test } from '@playwright/test';
import { signOfLaterPages } from '../../dist/extract/audit/last-page.js';
import { linkToAll, patternOfLinks } from '../../dist/extract/controls/list-links.js';
import { findNextPage } from '../../dist/extract/controls/pager.js';
import { parseHtml } from '../../dist/extract/formats/dom.js';
import { shownItems, xpathOfList } from '../../dist/extract/lists/list-xpath.js';
import { countInHeading, listNamed, saysItHasNone } from '../../dist/extract/lists/named-lists.js';
import { textOfPage } from '../../dist/extract/page-text.js';
import { isProved, NO_PROOFS, withProof } from '../../dist/harvest/items/plain-proofs.js';
import { AnswerReader } from '../../dist/harvest/sources/answer-reader.js';
import { parseRecipe } from '../../dist/index.js';
import { tracedValues } from '../../dist/learn/inputs/generalise.js';
import { isOtherRecord } from '../../dist/model/urls.js';
import { parseListName, rowsNamed } from '../../dist/network-sniffer/ranking/list-name.js';
import { withChildrenApart } from '../../dist/run/children/child-options.js';
import { areOtherRows } from '../../dist/run/children/same-list.js';

const SITE = 'https://example.org';
const pageOf = (main: string, path = '/p/717') =>
  textOfPage(parseHtml(`<main><h1>Fern</h1>${main}</main>`, SITE + path));
const rows = (count: number, word: string) =>
  `<ul>${Array.from({ length: count }, (_, n) => `<li><b>${word} ${n}</b><p>It came on day ${n}, and was well packed.</p></li>`).join('')}</ul>`;
const RELATED = `<section><h2>You may also like</h2>${rows(4, 'Plant')}</section>`;

for (const [name, main, count] of [
  ['its heading', `<section><h2>Customer reviews (3)</h2>${rows(3, 'Buyer')}</section>${RELATED}`, 3],
  [
    'its heading, in a page with no sections',
    `<h2>Reviews</h2>${rows(3, 'Buyer')}<h2>Related</h2>${rows(4, 'Plant')}`,
    3,
  ],
  ['its markup', `<div id="reviews">${rows(2, 'Buyer')}</div>${RELATED}`, 2],
  ['its heading, with one row', `<section><h2>1 review</h2>${rows(1, 'Buyer')}</section>${RELATED}`, 1],
  ['nothing, where it says that there is none', `<h2>Reviews</h2><p>No reviews yet.</p>${rows(4, 'Plant')}`, undefined],
  ['nothing, where its section is empty', `<section><h2>Reviews</h2></section>${rows(4, 'Plant')}`, undefined],
  ['nothing in the sidebar', `<p>A fern.</p><aside><h2>Latest reviews</h2>${rows(4, 'Buyer')}</aside>`, undefined],
  [
    'nothing in the form for a new one',
    `<h2>Leave a review</h2><form>${['Name', 'Email', 'Site'].map((name) => `<p><label>${name}</label> <b>*</b><input></p>`).join('')}<textarea></textarea></form>`,
    undefined,
  ],
  ["nothing that a field's label stands before", `<p><label>Reviews</label><input></p>${rows(4, 'Plant')}`, undefined],
  [
    'the mark of its only row, below the bars of its ratings',
    `<h2>Reviews</h2><ul>${[5, 4, 3, 2, 1].map((n) => `<li><span>${n} stars</span> <span>0</span></li>`).join('')}</ul><ol><li class="review"><b>Buyer</b><p>It came well packed.</p></li></ol>`,
    1,
  ],
] as const)
  test(`a list is known by ${name}`, () => {
    expect(listNamed(pageOf(main), 'reviews')?.items.length).toBe(count);
  });

for (const [name, heading, count] of [
  ['Bewertungen', '1 Bewertung', 1],
  ['отзывы', '5 отзывов', 5],
  ['opiniones', 'Opinión (1)', 1],
] as const)
  test(`"${heading}" heads the ${name}, whatever its count does to the word`, () => {
    const page = pageOf(`<section><h2>${heading}</h2>${rows(count, 'Buyer')}</section>${RELATED}`);
    expect([listNamed(page, name)?.items.length, countInHeading(page, name)]).toEqual([count, count]);
  });

test('a list that another record shares stays ahead of one in its subsection', () => {
  const sizes = `<h2>Sizes</h2>${rows(3, 'Pot')}`;
  const elsewhere = new Set(pageOf(sizes).pieces.map(({ text }) => text));
  const table = `<table>${[1, 2, 3, 4].map((n) => `<tr><td>Week ${n}</td><td>${n} cups</td></tr>`).join('')}</table>`;
  expect(listNamed(pageOf(`${sizes}<h3>Care</h3>${table}`), 'sizes', elsewhere)?.items).toHaveLength(3);
  const latest = `<h2>Latest sizes</h2>${rows(3, 'Pot')}<h2>Sizes</h2><h3>In stock</h3>${table}`;
  expect(listNamed(pageOf(latest), 'sizes', elsewhere)?.items).toHaveLength(4);
});

test("a heading's count is the list's, and its rating is not", () => {
  const headings = ['Reviews (23)', '23 customer reviews', 'Reviews: 4.5', 'Top 5 reviews'];
  expect(headings.map((words) => countInHeading(pageOf(`<h2>${words}</h2>`), 'reviews'))).toEqual([
    23,
    23,
    undefined,
    undefined,
  ]);
});

for (const [href, label, isOwnPage] of [
  ['/p/717/reviews', 'See all reviews', true],
  ['/p/717/avis', 'Voir tous les avis', true],
  ['/p/717/stimmen', 'Weitere Rezensionen ansehen', true],
  ['/p/717/reviews', 'Lue', true],
  ['/p/717/reviews/new', 'Write a review', false],
  ['/p/717/reviews?after=103', 'Read more', false],
  ['/p/717/remove', 'Remove all', false],
  ['/reviews', 'All reviews', false],
] as const)
  test(`"${label}" at ${href} ${isOwnPage ? 'leads' : 'does not lead'} to the whole list`, () => {
    const text = pageOf(`<h2>Reviews</h2>${rows(3, 'Buyer')}<a href="${href}">${label}</a>`);
    expect(linkToAll(text, 'reviews', listNamed(text, 'reviews').items) !== undefined).toBe(isOwnPage);
  });

test('a tab leads to its list, and the bar of tabs is not that list', () => {
  const tabsTo = (href: string) =>
    pageOf(
      `<ul><li><a href="/p/717">Overview</a></li><li><a href="${href}">Filing history</a></li><li><a href="/p/717/people">People</a></li></ul>`,
    );
  for (const href of ['/p/717/history', '/p/717?tab=history'])
    expect(linkToAll(tabsTo(href), 'filings', [])?.url).toBe(SITE + href);
  const text = tabsTo('#history');
  const elsewhere = new Set(text.pieces.map((piece) => piece.text));
  expect(rowsNamed(text, { ...parseListName('Filing history', true), elsewhere })).toBeUndefined();
});

test("a record's id is put neither into the host nor where it stood by chance", () => {
  const pairs = [1, 2].map((id) => [`http://10.0.0.1/p/${id}`, `http://10.0.0.1/v1/p/${id}/all`]);
  expect(patternOfLinks(pairs)).toBe('http://10.0.0.1/v1/{path.1}/{path.2}/all');
});

test('a section is known by its heading, wherever it stands and whatever the record is called', () => {
  const pageWith = (...names: string[]) => {
    const sections = names.map((name) => `<h2>${name}</h2>${rows(name === 'Cast' ? 4 : 3, name)}`).join('');
    const dom = parseHtml(`<main><h1>Cast iron</h1>${sections}</main>`, SITE);
    return textOfPage(Object.assign(dom, { recordUrl: SITE }));
  };
  const full = pageWith('Directors', 'Cast', 'Crew');
  const xpath = xpathOfList(full.dom, listNamed(full, 'cast').items);
  const countsOn = (text) => [shownItems(xpath, text.dom).length, listNamed(text, 'cast')?.items.length];
  expect(countsOn(pageWith('Cast', 'Crew')), xpath).toEqual([4, 4]);
  expect(countsOn(pageWith('Directors', 'Crew')), xpath).toEqual([0, undefined]);
});

test("a record's own link is no page number, though a lone one like it is", () => {
  const doubtOn = (ids: unknown[], pager = '') => {
    const cards = ids.map((id) => `<li><a href="/p/${id}">Fern ${id}</a></li>`).join('');
    const text = pageOf(`<ul>${cards}</ul>${pager}`, '/');
    return signOfLaterPages(
      text,
      text.dom.nodes.filter(({ nodeName }) => nodeName === 'li'),
      1,
    )?.kind;
  };
  expect([doubtOn([1, 2, 3]), doubtOn([701, 702, 703], '<a href="/p/2">Onward</a>')]).toEqual([undefined, 'more']);
});

test('a list of one that is sent as that one is a row', () => {
  const offer = { id: 7, seller: 'Hillside' };
  const request = { method: 'GET', url: `${SITE}/offers`, headers: {} };
  const response = { url: request.url, status: 200, headers: {}, body: Buffer.from(JSON.stringify({ offer })) };
  const recordsBy = (known: object) => {
    const recipe = { page: SITE, source: 'api', request, records: { path: '$.offer[*]' }, ...known };
    return new AnswerReader({ stamp: (one) => one }).read(recipe, { page: 0 }, request, response).records;
  };
  expect([recordsBy({ key: 'id' }), recordsBy({ child: { list: 'offers' } })]).toEqual([[offer], [offer]]);
  // The user's own path may well mean an object's values.
  expect(recordsBy({})).toEqual([{ value: 7 }, { value: 'Hillside' }]);
});

for (const [page, link, isOther] of [
  ['/p/1', '/p/2', true],
  ['/2026/03/a-post/', '/2026/04/another/', true],
  ['/item.php?id=5', '/item.php?id=6', true],
  ['/p/7', '/p/70', true],
  ['/p/1', '/p/1?page=2', false],
  ['/c/ferns.html', '/c/ferns-2.html', false],
  ['/c/ferns_3/index.html', '/c/ferns_3/page-2.html', false],
  ['/forum/5/1', '/forum/5/2', false],
  ['/topic?t=5&page=1', '/topic?t=5&page=2', false],
] as const)
  test(`from ${page}, ${link} is ${isOther ? "another record's" : 'a later'} page`, () => {
    expect(isOtherRecord(SITE + page, SITE + link)).toBe(isOther);
  });

test('an id in the path is no page number', () => {
  const text = pageOf(`${rows(5, 'Buyer')}<a href="?page=2">Next</a>`);
  const items = text.dom.nodes.filter(({ nodeName }) => nodeName === 'li');
  expect(findNextPage(text, items, { page: 1 })).toEqual({ url: `${SITE}/p/717?page=2` });
});

test('the longest list that was rendered needs two proofs of its own', () => {
  const after = (...sizes: number[]) => sizes.reduce((proofs, size) => withProof(proofs, size, [], SITE), NO_PROOFS);
  expect([7, 10, 11].map((size) => isProved(after(6, 10), size))).toEqual([true, false, false]);
  expect([isProved(after(10), 7), isProved(after(10, 10), 10)]).toEqual([false, true]);
});

test('a selector is told from a text', () => {
  const selectors = ['.review', 'table tr', 'ul.sizes > li', '//li', '$.reviews[*]', 'table:2'];
  const texts = ['Was Kunden sagen', '$19.99', 'example.org', 'a fine plant', '#1 seller'];
  expect([...selectors, ...texts].filter((what) => parseListName(what).rows)).toEqual(selectors);
});

test('options go to the deepest table whose name they begin with', () => {
  const { children, options } = withChildrenApart({
    child: 'products.reviews',
    columns: ['title', 'products.name', 'by=products.reviews.author', '-reviews.id'],
    key: ['reviews.id'],
  });
  expect([options.columns, options.key]).toEqual([['title'], undefined]);
  expect(children).toEqual([
    {
      table: 'products',
      shape: { columns: ['name'] },
      children: [{ table: 'reviews', shape: { columns: ['by=author', '-id'] }, changes: { key: ['id'] } }],
    },
  ]);
});

test('a page says that it has none only if it counts none', () => {
  const notices = ['No files yet', '0 files', '1 files changed, 0 deletions'];
  expect(notices.map((words) => saysItHasNone(pageOf(`<p>${words}</p>`), 'files'))).toEqual([true, true, false]);
});

test('rows are of one list by their words, whatever their fields are called', () => {
  const rowsOf = (records) => records.map((record) => ({ record, whole: record }));
  const shown = rowsOf(['Ada liked it', 'Bo sent it back'].map((text) => ({ text, stars: '5 stars' })));
  const data = rowsOf(['Ada liked it', 'Bo sent it back', 'Fen is waiting'].map((body, id) => ({ id, body })));
  const bars = rowsOf([5, 4, 3].map((n) => ({ label: `${n} stars`, count: 0 })));
  expect([areOtherRows(data, shown), areOtherRows(shown, data), areOtherRows(bars, shown)]).toEqual([
    false,
    false,
    true,
  ]);
});

test('a short id is traced to a place that is named for it, and not to a rating that equals it', () => {
  const exchange = (kind, url, type, text) => ({
    kind,
    request: { method: 'GET', url: SITE + url, headers: {} },
    response: { url: SITE + url, status: 200, headers: { 'content-type': type }, body: Buffer.from(text) },
  });
  const html = '<p data-stars="3">Good</p><script>load("/api/reviews?product_id=3")</script>';
  const call = exchange('data', '/api/reviews?product_id=3', 'application/json', '[]');
  const traffic = [exchange('document', '/p/fern', 'text/html', html), call];
  const [{ from }] = tracedValues(call, [['query.product_id', '3']], { traffic });
  expect(from.name).toBe('product_id');
});

test('a released template opens as a recipe with inputs', () => {
  const page = `${SITE}/plant/700`;
  const old = {
    page,
    varies: ['path.2'],
    source: 'api',
    request: { url: `${SITE}/api/plant/p700` },
    bind: { 'path.3': 'p{path.2}', 'also.0.query.sku': '{$.sku}' },
    looksUp: true,
    records: { path: '$.plant' },
    fields: ['id'],
  };
  const text = JSON.stringify({ version: 1, page, crawl: { match: '/plant/*' }, templates: [old] });
  const [template] = parseRecipe(text).templates;
  expect(template).toMatchObject({
    one: true,
    inputs: { 'path.2': ['page.path.2', { at: 'path.3', as: 'p{path.2}' }], '$.sku': ['also.0.query.sku'] },
    credentials: { perInput: true },
    child: { fields: ['id'] },
  });
});

test('a list that all the products share comes before a note under its heading', () => {
  const note = '<ol><li><b>Note</b><p>Pots may differ.</p></li></ol>';
  const page = pageOf(`<section><h2>Sizes</h2>${rows(3, 'Pot')}${note}</section>`);
  const elsewhere = new Set(page.pieces.map(({ text }) => text));
  expect(listNamed(page, 'sizes', elsewhere)?.items.length).toBe(3);
});
