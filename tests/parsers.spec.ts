// Generated input for each parser of our own: what is well formed comes back whole, and the rest never crashes it.
import { gzipSync } from 'node:zlib';
import { expect, test } from '@playwright/test';
import { stringify as toCsv } from 'csv-stringify/sync';
import fc from 'fast-check';
import { parseEachFile } from '../src/cli/each-file.ts';
import { parseUrlList } from '../src/cli/url-list.ts';
import { readSitemap } from '../src/crawl/sitemap.ts';
import { decodeFlight } from '../src/extract/embedded/flight.ts';
import { literalsIn } from '../src/extract/embedded/script.ts';
import { rowsOfSeries } from '../src/extract/formats/chart-series.ts';
import { decodeData } from '../src/extract/formats/decoders.ts';
import { DowserError } from '../src/model/errors.ts';
import { parseJson, stringifyJson } from '../src/model/json.ts';
import { formatPath, parsePath, tryParsePath } from '../src/model/path.ts';
import { filled, patternsFor } from '../src/model/patterns.ts';
import { canonicalUrl } from '../src/model/urls.ts';
import { exchangesIn } from '../src/network-sniffer/traffic/har.ts';
import { formatHar } from '../src/network-sniffer/traffic/har-writer.ts';
import { RobotsRules } from '../src/politeness/robots-rules.ts';

const holds = (...parts) => fc.assert(fc.property(...(parts as [never, never])), { seed: 20_241_231, numRuns: 300 });

const text = fc.string({ unit: 'grapheme', maxLength: 12 });
const word = fc.stringMatching(/^[a-z][a-z0-9]{2,8}$/);
const record = fc.dictionary(word, fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null)), {
  minKeys: 1,
  noNullPrototype: true,
});
const records = fc.array(record, { minLength: 2, maxLength: 5 });
const address = fc.webUrl({ withQueryParameters: true, withFragments: true });
const escaped = (one: string) => one.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const answer = (body: string | Buffer) => ({ url: 'http://h/', status: 200, headers: {}, body: Buffer.from(body) });
const asFile = (source: string) => ({ source, body: Buffer.from(source) }) as never;

const ENVELOPES: Record<string, [type: string, wrap: (json: string) => string, unwrap?: (data) => unknown]> = {
  JSONP: ['text/javascript', (json) => `/**/ cb_1(${json});`],
  'a guard': ['application/json', (json) => `)]}',\n${json}`],
  'an assignment': ['text/javascript', (json) => `var rows = ${json};`, ({ rows }) => rows],
  'an event stream': ['text/event-stream', (json) => `event: all\ndata: ${json}\n\n`, ({ all }) => all[0]],
  'JSON Lines': ['application/x-ndjson', (json) => JSON.parse(json).map(stringifyJson).join('\n')],
};

for (const [name, [type, wrap, unwrap = (data) => data]] of Object.entries(ENVELOPES)) {
  test(`records come out of ${name} as they went in`, () => {
    holds(records, (list) => expect(unwrap(decodeData(wrap(JSON.stringify(list)), type))).toEqual(list));
  });
}

test('XML gives the text of its elements', () => {
  holds(fc.array(text, { minLength: 2 }), (list) => {
    const xml = `<?xml version="1.0"?><all>${list.map((one) => `<v>${escaped(one)}</v>`).join('')}</all>`;
    expect(decodeData(xml, 'text/xml')).toEqual({ all: { v: list.map((one) => one.trim()) } });
  });
});

test("a streamed page's texts are measured in bytes", () => {
  holds(fc.string({ unit: 'grapheme' }), (long) => {
    const rows = `1:T${Buffer.byteLength(long).toString(16)},${long}0:["$","$L2",null,{"text":"$1"}]\n`;
    expect(stringifyJson(decodeFlight(Buffer.from(rows)))).toContain(`"text":${JSON.stringify(long)}`);
  });
});

test('a path reads as it was written', () => {
  holds(fc.array(fc.oneof(text, fc.integer({ min: -9, max: 99 }))), (path) =>
    expect(parsePath(formatPath(path))).toEqual(path),
  );
});

test('a pattern gives back the text that it was drawn from', () => {
  holds(word, word, fc.nat(), (folder, title, id) => {
    const [link, values] = [`/${folder}/${id}-${title}`, { id: `${id}`, title: title.toUpperCase() }];
    const patterns = patternsFor(link, Object.entries(values));
    expect(new Set(patterns.map((pattern) => filled(pattern, (name) => values[name])))).toEqual(new Set([link]));
  });
});

test('a canonical address is its own canonical form', () => {
  holds(address, (url) => expect(canonicalUrl(canonicalUrl(url))).toBe(canonicalUrl(url)));
});

test('a sitemap gives every address, packed or not', () => {
  holds(fc.array(address), fc.boolean(), (pages, isPacked) => {
    const xml = `<urlset>${pages.map((url) => `<url><loc> ${escaped(url)}\n</loc></url>`).join('')}</urlset>`;
    expect(readSitemap(answer(isPacked ? gzipSync(xml) : xml))).toMatchObject({ pages, sitemaps: [] });
  });
});

test('a rule of robots.txt forbids the address that it spells', () => {
  holds(fc.stringMatching(/^\/[a-z][\w~é[\]|{}^'!,;=@-]{0,12}(?:\?[\w[\]'=&]{0,8})?$/), (path) =>
    expect(new RobotsRules(`User-agent: *\nDisallow: ${path}`).forbidding(new URL(path, 'http://h'))).toBeTruthy(),
  );
});

test('a HAR keeps the text of an answer', () => {
  holds(fc.string({ unit: 'grapheme', minLength: 1 }), (body) => {
    const response = { ...answer(body), headers: { 'content-type': 'text/plain' } };
    const exchange = { request: { method: 'GET', url: response.url, headers: {} }, response, kind: 'data' };
    const [back] = exchangesIn(parseJson(formatHar([exchange as never], { title: '' })) as never);
    expect(back.response.body).toEqual(response.body);
  });
});

test('a chart gives a row for each point', () => {
  const series = fc.record({ name: word, data: fc.array(fc.integer(), { minLength: 3, maxLength: 3 }) });
  holds(fc.array(series, { minLength: 1 }), (all) =>
    expect(rowsOfSeries({ labels: ['a', 'b', 'c'], series: all })).toEqual(
      all.flatMap(({ name, data }) => data.map((value, n) => ({ series: name, label: 'abc'[n], value }))),
    ),
  );
});

test('an --each file gives its column, whatever the separator', () => {
  const cell = fc.stringMatching(/^\w[\w ,;"|é-]{0,8}\w$/);
  holds(fc.array(fc.tuple(cell, cell), { minLength: 1 }), fc.constantFrom(',', ';', '\t'), (rows, delimiter) => {
    const file = asFile(toCsv([['Note', 'Term'], ...rows], { delimiter }));
    expect(parseEachFile(file, 'terms.csv', 'term', [])).toEqual({ term: rows.map(([, term]) => term) });
  });
});

const SAMPLES = [
  '{"type":"data","nodes":[{"type":"data","data":[{"a":1},[2,3],"x",{"b":0}]}]}',
  '[{"_1":2,"_3":4},"a",[5,6],"b",["D",1],"x",["P",7]]\nP7:[{"_1":5}]',
  '[["ShallowReactive",1],{"data":2},{"rows":3},[4,4],["Set",5],["Date","2020-01-01"]]',
  '0:{"a":"$1","b":"$2:p:0","c":"$n12"}\n1:T3,abc2:{"p":["$Q3"]}\n3:[["k",1]]\n',
  'window.x = (function(a,b){b.c=a;return {a:[a,!0,void 0,JSON.parse("[1]")],b}})(1,{});',
  '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "x">]><a b="1"><c>&e;<![CDATA[y]]></c></a>',
  '<urlset><url><loc>http://h/a</loc></url></urlset>',
  'event: a\ndata: 42["b",{"c":1}]\n\n',
  'term;url\r\n"a;b";http://h/a\r\n',
  'User-agent: *\nDisallow: /a*b$\nCrawl-delay: 2\nSitemap: http://h/s.xml',
  "$.a[*]['b c'][?@.d=='e'][-1]",
];
const damaged = fc
  .tuple(
    fc.constantFrom(...SAMPLES),
    fc.array(fc.tuple(fc.nat(90), fc.nat(3), fc.stringMatching(/^[\d[\]{}"$:,<>\\\n -]{0,2}$/)), { maxLength: 3 }),
  )
  .map(([sample, edits]) =>
    edits.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), sample),
  );

const READERS: Record<string, (source: string) => unknown> = {
  data: (source) => stringifyJson(decodeData(source, '') ?? null),
  events: (source) => decodeData(source, 'text/event-stream'),
  scripts: (source) => literalsIn(source),
  paths: tryParsePath,
  sitemaps: (source) => readSitemap(answer(source)),
  'robots.txt': (source) => new RobotsRules(source).forbidding(new URL('http://h/ab')),
  'lists of URLs': (source) => parseUrlList(source, 'urls.txt'),
  '--each files': (source) => parseEachFile(asFile(source), 'terms.csv', 'term', []),
};

for (const [name, read] of Object.entries(READERS)) {
  test(`the reader of ${name} reads damaged input or refuses it in words`, () => {
    const faultIn = (source: string) => {
      try {
        read(source);
      } catch (error) {
        return error instanceof DowserError ? undefined : error;
      }
    };
    const sources = fc.sample(damaged, { seed: 20_241_231, numRuns: 4000 });
    expect(sources.filter(faultIn).map((source) => `${source}: ${faultIn(source)}`)).toEqual([]);
  });
}
