// Which of a page's text is an article's, and how it is written.

import { expect, test } from '@playwright/test';
import { parse } from 'dowser';
import { plants } from '../../fixtures/plants.ts';
import { page, paragraphsOf } from '../../fixtures/sites/things.ts';

const read = (main: string, options = {}) =>
  parse(page(main), { baseUrl: 'http://nursery.test/guide/watering' }).records(options);
const prose = (count: number) => plants(count).flatMap(paragraphsOf);
const asHtml = (lines: string[]) => lines.map((line) => `<p>${line}</p>`).join('');
const [opening, middle, closing] = prose(1);
const guide = (part: string) => `<h1>Watering</h1>${asHtml([opening, middle])}${part}${asHtml([closing])}`;
const between = (part: string, fields = {}) => {
  const [{ text }] = read(guide(part), { kind: 'article', ...fields });
  return text.slice(text.indexOf(middle) + middle.length, text.indexOf(closing)).trim();
};
const asMarkdown = { fields: { text: 'text |> markdown' } };

const PARTS: Record<string, [html: string, text: string, markdown?: string]> = {
  'a heading, without its link to itself': ['<h2 id="rain">Rain<a href="#rain">¶</a></h2>', 'Rain', '## Rain'],
  'code, with its indents and without its button': [
    '<div><button>Copy</button><pre><code>for bed in beds:\n    water(bed)\n\nrest()</code></pre></div>',
    'for bed in beds:\n    water(bed)\n\nrest()',
    '```\nfor bed in beds:\n    water(bed)\n\nrest()\n```',
  ],
  'a table': [
    '<table><tr><th>Soil</th><th>Litres</th></tr><tr><td>Peat</td><td>2</td></tr></table>',
    'Soil Litres\nPeat 2',
    '| Soil | Litres |\n| --- | --- |\n| Peat | 2 |',
  ],
  'a formula that is drawn three times': [
    `<p>The water that a round bed needs in a week is <span><span><math><semantics><mi>r</mi><annotation encoding="application/x-tex">k r^2</annotation></semantics></math></span><span aria-hidden="true">kr2</span></span> litres.</p>`,
    'The water that a round bed needs in a week is $k r^2$ litres.',
  ],
  'a formula that is a picture with hidden MathML': [
    '<dl><dd><span><span style="display: none"><math alttext="a_1"><mi>a</mi></math></span><img src="f.svg" alt="a_1" aria-hidden="true"></span></dd></dl>',
    '$a_1$',
  ],
  'a formula in MathML alone': [
    '<math><mfrac><mi>a</mi><msqrt><mi>b</mi></msqrt></mfrac></math>',
    '$\\frac{a}{\\sqrt{b}}$',
  ],
  'a formula with a number': [
    '<div><math alttext="a+b"><mi>a</mi></math> <a href="/eq">(1)</a></div>',
    '$a+b$ (1)',
    '$a+b$ [(1)](http://nursery.test/eq)',
  ],
  'a term that is a button': [
    '<p>A bed that has had too much water all summer may get <button>mildew</button> on its lower leaves.</p>',
    'A bed that has had too much water all summer may get mildew on its lower leaves.',
  ],
  'no caption': [
    '<figure><figcaption>The east bed in spring, seen from the gate of the old orchard.</figcaption></figure>',
    '',
  ],
};

for (const [name, [html, text, markdown = text]] of Object.entries(PARTS))
  test(`the text has ${name}`, () => expect([between(html), between(html, asMarkdown)]).toEqual([text, markdown]));

test('a formula makes no tag in Markdown', () =>
  expect(between('<math alttext="a<script>"><mi>a</mi></math>', asMarkdown)).toBe('$a\\lt script>$'));

test('Markdown leaves out what the text leaves out', () => {
  const shares = '<ul class="share"><li><a href="/s/1">Share</a></li><li><a href="/s/2">Print</a></li></ul>';
  const [{ text }] = read(`<article><h1>Watering</h1>${asHtml(prose(2))}${shares}</article>`, {
    kind: 'article',
    ...asMarkdown,
  });
  expect(text).toBe(prose(2).join('\n\n'));
});

test('a long chapter is no list for a spinner in its search box', () => {
  const sections = plants(14).map(
    (plant, at) =>
      `${at % 4 ? '' : `<h2 id="bed-${at}">Bed ${at}</h2>`}<pre>for plant in bed(${at}): water(plant, litres)</pre>${asHtml(paragraphsOf(plant))}`,
  );
  const chapter = `<form><span class="spinner"></span></form><h1>Watering</h1>${sections.join('')}`;
  expect(read(chapter)).toMatchObject([{ title: 'Watering', text: expect.stringContaining(prose(14).at(-1)) }]);
});

test('a saved page has the text that React streams after it', () => {
  const html = page('<template id="B:0"></template>').replace(
    '</main>',
    `</main><div hidden id="S:0">${guide('')}</div>`,
  );
  expect(parse(html).records({ kind: 'article' })).toMatchObject([{ text: prose(1).join('\n') }]);
});

test('a heading is read without its link to itself, and its id names no author', () => {
  const main = guide('<h3 id="site_author">site_author</h3>').replace('</h1>', '<a href="#top">¶</a></h1>');
  expect(read(main, { kind: 'article' })).toMatchObject([{ title: 'Watering', author: null }]);
});

test('a page that a table lays out has its text without its menu', () => {
  const menu = plants(12).map(({ id, name }) => `<a href="/p/${id}">${name}</a><br>`);
  const [{ text }] = read(
    `<table><tr><td>${menu.join('')}</td><td><h1>Watering</h1>${prose(3).join('<br><br>')}</td></tr></table>`,
    { kind: 'article', one: true },
  );
  expect(text).toBe(prose(3).join('\n'));
});
