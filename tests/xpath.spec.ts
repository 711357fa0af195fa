import { chromium, expect, test } from '@playwright/test';
import fc from 'fast-check';
import { findBrowsers } from '../src/browser/locate.ts';
import { parseHtml, parseXml } from '../src/extract/formats/dom.ts';
import { compileCss } from '../src/extract/selectors/css.ts';
import { rawText } from '../src/extract/selectors/node-values.ts';
import { compileXPath } from '../src/extract/selectors/xpath.ts';

const HTML = `<!doctype html><html><head><title>Beds</title></head><body><!-- top -->
<div id="a" class="x y"><p>One <b>two</b> three</p><p class="y">4</p><ul><li>10</li><li id="n">9<ul><li>2.5</li><li></li></ul></li><li class="x">n/a</li></ul></div>
<div id="b"><a href="/x" title="it's">Link&nbsp;text</a> tail <p><a name="k">é</a></p><!-- in --></div>
<table><tr><th>H</th><td>1</td></tr><tr><td class="x">2</td><td>30</td></tr></table><svg><title>Icon</title><a><text>t</text></a></svg></body></html>`;

const XML = `<?xml version="1.0"?><?style sheet?><r xmlns:n="urn:n" xml:lang="en-GB"><Item id="1">a<![CDATA[<b>]]>c</Item><item n:k="v"><n:item>2</n:item><!-- c --></item><p xml:lang="de"><Item>3</Item></p></r>`;

const AXES =
  'ancestor ancestor-or-self child descendant descendant-or-self following following-sibling parent preceding preceding-sibling self'.split(
    ' ',
  );
const PREDICATES = [
  '',
  '',
  '[1]',
  '[2]',
  '[last()]',
  '[position() > 1]',
  '[@class]',
  '[not(*)]',
  '[. > 3]',
  '[text()][1]',
  '[2][@class]',
  '[contains(., "t")]',
  '[count(*) = 2]',
  '[last() - 1]',
];
const step = fc
  .tuple(
    fc.constantFrom(...AXES),
    fc.constantFrom('*', '*', 'li', 'p', 'td', 'text()', 'comment()'),
    fc.constantFrom(...PREDICATES),
  )
  .map(([axis, name, predicate]) => `${axis}::${name}${predicate}`);
const path = fc
  .tuple(
    fc.constantFrom('//li', '//p', '//td', '//a', '//text()', '//@class', '/html/body'),
    fc.array(step, { minLength: 1, maxLength: 3 }),
    fc.constantFrom('', '', '/@*'),
  )
  .map(([start, steps, end]) => `${start}/${steps.join('/')}${end}`);
const expression = fc.oneof(
  path,
  fc
    .tuple(path, path, fc.constantFrom(...PREDICATES))
    .map(([one, other, predicate]) => `(${one} | ${other})${predicate}`),
  fc
    .tuple(
      fc.constantFrom('count', 'string', 'name', 'boolean', 'normalize-space', 'string-length', 'local-name'),
      path,
    )
    .map(([name, inner]) => `${name}(${inner})`),
  fc
    .tuple(path, fc.constantFrom('=', '!=', '<', '>='), fc.oneof(path, fc.constantFrom('9', '"4"', 'true()')))
    .map((parts) => parts.join(' ')),
);

const WRITTEN = [
  '//title',
  '//table/tr',
  '//TD',
  'id("a n")',
  '//*[local-name() = "text"]',
  'sum(//td)',
  'number(//li[3])',
  '7 mod -2',
  '-1 div 0',
  'round(-2.5)',
  'floor(2.7) + ceiling(2.1)',
  'substring("12345", 1.5, 2.6)',
  'substring-before("a-b", "-")',
  'substring-after("a-b", "-")',
  'translate("bar", "abc", "AB")',
  'concat(1, "a", true())',
  'starts-with(//a, "Link")',
  `//a[@title = "it's"]`,
  'normalize-space(//a)',
  '"2" < "10"',
  '//li[. = 9 or . = 10]',
  'namespace-uri(//*[local-name() = "svg"])',
  '//p/node()',
  '//b/../text()[2]',
  '(//li)[last()]',
];
const ON_XML = [
  '//Item',
  '//item',
  '//n:item',
  '//@n:k',
  '//n:*',
  'name(//n:item)',
  'local-name(//n:item)',
  'namespace-uri(//@n:k)',
  '//Item[lang("en")]',
  '//processing-instruction("style")',
  'count(/r/@*)',
  'string(//Item)',
  '//comment()',
];

function ours(dom, source: string) {
  const found = compileXPath(source)(dom.root);
  return Array.isArray(found) ? found.map((node) => `${node.nodeName.toLowerCase()}=${rawText(node)}`) : `${found}`;
}

test("XPath and CSS agree with Chromium's", async () => {
  const browser = await chromium.launch({ ...findBrowsers()[0], args: ['--disable-background-networking'] });
  const page = await browser.newPage();
  const theirs = (text: string, type: string, sources: string[]) =>
    page.evaluate(
      ([markup, mime, all]) => {
        const parsed = new DOMParser().parseFromString(markup, mime);
        return all.map((source) => {
          const evaluate = (kind) => parsed.evaluate(source, parsed, () => 'urn:n', kind);
          const { resultType: kind } = evaluate(0);
          if (kind <= 3) return `${evaluate(kind)[['numberValue', 'stringValue', 'booleanValue'][kind - 1]]}`;
          const nodes = evaluate(7);
          return Array.from({ length: nodes.snapshotLength }, (_, n) => nodes.snapshotItem(n)).map(
            (node) => `${node.nodeName.toLowerCase()}=${node.textContent}`,
          );
        });
      },
      [text, type, sources],
    );

  const generated = fc.sample(expression, { seed: 1999, numRuns: 3000 });
  for (const [dom, text, type, sources] of [
    [parseHtml(HTML, ''), HTML, 'text/html', [...WRITTEN, ...generated]],
    [parseXml(XML, ''), XML, 'application/xml', ON_XML],
  ]) {
    const expected = await theirs(text, type, sources);
    const differing = sources
      .map((source, n) => ({ source, ours: ours(dom, source), theirs: expected[n] }))
      .filter((one) => JSON.stringify(one.ours) !== JSON.stringify(one.theirs));
    expect(differing.slice(0, 4)).toEqual([]);
    expect(expected.filter((result) => Array.isArray(result) && result.length > 0).length).toBeGreaterThan(
      sources.length / 20,
    );
  }

  const selectors = [
    'li',
    'ul > li:nth-child(2n+1)',
    'li:has(+ li)',
    '*:has(+ :nth-child(3))',
    'li:not(:has(+ li))',
    '*:has(+ ul > li)',
    'li:nth-last-child(1)',
    'p + p, th ~ td',
    '.x:not(div)',
    '[href^="/"]',
    'li:has(> ul)',
    'DIV#b a',
    'li:empty',
    'td:last-of-type',
    ':root > body > *:first-child',
    '[class~=y]',
  ];
  const matched = await page.evaluate(
    ([markup, all]) =>
      all.map((one) =>
        [...new DOMParser().parseFromString(markup, 'text/html').querySelectorAll(one)].map((node) => node.textContent),
      ),
    [HTML, selectors],
  );
  expect(selectors.map((selector) => compileCss(selector)(parseHtml(HTML, '').root).map(rawText))).toEqual(matched);
  await browser.close();
});

test('the added functions and the namespace axis', () => {
  const [html, xml] = [parseHtml(HTML, ''), parseXml(XML, '')];
  expect(
    ['//p[ends-with(., "ee")]/b', '//th[lower-case(.) = "h"]', 'count(//li[matches(., "^\\d+$")])'].map((source) =>
      ours(html, source),
    ),
  ).toEqual([['b=two'], ['th=H'], '1']);
  expect(ours(xml, 'string(//item/namespace::n)')).toBe('urn:n');
});

test('a step to a near sibling does not visit the far ones', () => {
  const dom = parseHtml(`<ul>${'<li>x'.repeat(2000)}</ul>`, '');
  let visits = 0;
  for (const node of dom.nodes) {
    const { nextSibling } = node;
    Object.defineProperty(node, 'nextSibling', { get: () => ++visits && nextSibling });
  }
  expect(compileXPath('//li/following-sibling::li[1]')(dom.root)).toHaveLength(1999);
  expect(visits).toBeLessThan(50_000);
});
