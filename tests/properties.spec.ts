import { hash } from 'node:crypto';
import { expect } from '@playwright/test';
import { run } from 'dowser';
import fc from 'fast-check';
import { compileJsonPath } from '../dist/extract/selectors/jsonpath.js';
import { EVERY, formatPath, parsePath } from '../dist/model/path.js';
import { Choice } from '../dist/network-sniffer/ranking/choice.js';
import { plants, seal, unseal } from '../fixtures/plants.ts';
import { json } from '../fixtures/server.ts';
import { DigestMap } from '../src/model/digest-map.ts';
import { parseJson, stringifyJson } from '../src/model/json.ts';
import { changedLeaves, childOf, differences, leavesOf, valueAt, withValue } from '../src/model/request-tree.ts';
import { test } from './support/scraping.ts';

const SEED = { seed: 20_240_630 };

test('JSON keeps every digit and the order of keys', () => {
  const number = fc.oneof(
    fc.bigInt().map(String),
    fc.stringMatching(/^-?[1-9]\d{0,20}\.\d{0,25}[1-9]$/),
    fc.stringMatching(/^[1-9]e[1-9]\d{0,2}$/),
  );
  const text = fc
    .oneof(fc.string({ unit: 'binary' }), number, fc.constant('__proto__'))
    .map((one) => JSON.stringify(one));
  const key = fc.oneof(
    text,
    fc.nat(50).map((n) => `"${n}"`),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { depthSize: 'small' },
      number,
      text,
      fc.array(tie('value'), { maxLength: 4 }).map((items) => `[${items}]`),
      fc
        .uniqueArray(fc.tuple(key, tie('value')), { maxLength: 4, selector: ([name]) => name })
        .map((pairs) => `{${pairs.map((pair) => pair.join(':'))}}`),
    ),
  }));
  fc.assert(
    fc.property(value, (source) => stringifyJson(parseJson(source)) === source),
    { ...SEED, numRuns: 2000 },
  );
});

test.describe('the request tree', () => {
  const name = fc.stringMatching(/^[a-z][a-z_.]{0,5}$/).filter((one) => one !== 'path' && one !== 'query');
  const plain = fc.string({ unit: 'grapheme', maxLength: 8 }).map((text) => `é ${text}`);
  const pairs = (key: string, inner: string) => `${new URLSearchParams({ Z: '1 2', [key]: inner })}`;
  const LAYERS = {
    json: (key: string, inner: string) => [JSON.stringify({ Z: [1, null], [key]: inner }), [key]],
    pairs: (key: string, inner: string) => [pairs(key, inner), [key]],
    link: (key: string, inner: string) => [`/a/b?${pairs(key, inner)}`, ['query', key]],
    base64: (key: string, inner: string) => [
      Buffer.from(JSON.stringify({ [key]: inner })).toString('base64'),
      ['base64', key],
    ],
  };
  const layers = fc.array(fc.tuple(fc.constantFrom(...Object.values(LAYERS)), name), { minLength: 1, maxLength: 4 });
  const build = (nesting, root: string, leaf: string) => {
    const [text, keys] = nesting.reduce(
      ([inner, below], [layer, key]) => {
        const [outer, own] = layer(key, inner);
        return [outer, [...own, ...below]];
      },
      [leaf, []],
    );
    const request = {
      method: 'POST',
      url: `https://example.org/x?keep=a+b${root === 'query.q' ? `&q=${encodeURIComponent(text)}` : ''}`,
      headers: {},
      body: root === 'body' ? text : undefined,
    };
    return { request, at: keys.reduce(childOf, root) };
  };
  const root = fc.constantFrom('body', 'query.q');

  test('finds a leaf under any nesting, and an edit changes that leaf alone', () => {
    fc.assert(
      fc.property(layers, root, plain, plain, (nesting, where, before, after) => {
        fc.pre(before !== after);
        const { request, at } = build(nesting, where, before);
        expect(leavesOf(request)).toContainEqual({ at, value: before });
        const edited = withValue(request, at, after);
        expect(valueAt(edited, at)).toBe(after);
        expect(changedLeaves(differences(request, edited)).map((change) => change.at.replace(/\.#\d+$/, ''))).toContain(
          at,
        );
        expect(differences(edited, build(nesting, where, after).request)).toEqual([]);
        expect(leavesOf(withValue(edited, at, before))).toEqual(leavesOf(request));
      }),
      { ...SEED, numRuns: 400 },
    );
  });

  test('adds to an empty form as a form', () => {
    const request = {
      method: 'POST',
      url: 'https://h/',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: '',
    };
    expect(withValue(request, 'body.after', 'a b').body).toBe('after=a%20b');
  });

  test('keeps the bytes of what it does not touch, and the type of what it does', () => {
    const request = {
      method: 'POST',
      url: 'https://h/a%20b/2?x=%7e+y&flag&n=1',
      headers: {},
      body: '{"id":18446744073709551615,"n":"1","m":1}',
    };
    const edits = { 'path.2': 3, 'query.n': 2, 'body.n': 2, 'body.m': '2' };
    expect(Object.entries(edits).reduce((edited, [at, value]) => withValue(edited, at, value), request)).toMatchObject({
      url: 'https://h/a%20b/3?x=%7e+y&flag&n=2',
      body: '{"id":18446744073709551615,"n":"2","m":2}',
    });
  });
});

test('any list length and page size gives every record once', async ({ start }) => {
  const SCHEMES = {
    page: { rule: { start: 1, step: 1 }, first: '1', from: (at, size) => (Number(at) - 1) * size },
    offset: { rule: { start: 0, step: 'records' }, first: '0', from: Number },
    cursor: { rule: { from: '$.next' }, first: '', from: (at) => unseal(at) },
    key: {
      rule: { from: '$.rows[-1].id' },
      first: '',
      from: (at, _, all) => all.filter(({ id }) => id <= Number(at)).length,
    },
  };
  const live = await start({
    answer({ path, query, number }) {
      const [all, size] = [plants(number('length')), number('size')];
      const from = SCHEMES[path.slice(1)]?.from(query.get('at'), size, all);
      return (
        from !== undefined &&
        json({
          rows: all.slice(from, from + size),
          total: all.length,
          next: from + size < all.length ? seal(from + size) : null,
        })
      );
    },
  });
  const arbitraries = [
    fc.constantFrom(...Object.keys(SCHEMES)),
    fc.nat(60),
    fc.integer({ min: 1, max: 25 }),
    fc.boolean(),
    fc.integer({ min: 1, max: 4 }),
  ] as const;
  await fc.assert(
    fc.asyncProperty(...arbitraries, async (scheme, length, size, hasTotal, concurrency) => {
      const recipe = {
        version: 1,
        page: live.url,
        source: 'api',
        records: { path: '$.rows[*]' },
        total: hasTotal ? '$.total' : undefined,
        request: { url: `${live.url}${scheme}?length=${length}&size=${size}&at=${SCHEMES[scheme].first}` },
        paging: { set: [{ at: 'query.at', ...SCHEMES[scheme].rule }], size },
      };
      expect(await run(recipe, { delay: 0, concurrency }).toArray()).toEqual(plants(length));
    }),
    { ...SEED, numRuns: 150 },
  );
});

test('the map of digests agrees with a Map as it grows', () => {
  const [ours, plain] = [new DigestMap(), new Map()];
  const disagreements = fc.sample(fc.nat(5000), { ...SEED, numRuns: 20_000 }).filter((key, index) => {
    const digest = hash('md5', `${key}`, 'binary');
    const before = plain.get(key) ?? 0;
    plain.set(key, index + 1);
    return ours.get(digest) !== before || ours.set(digest, index + 1) !== before;
  });
  expect([disagreements, ours.size]).toEqual([[], plain.size]);
});

test('a path that Dowser writes is read back as the same, by its own reader and as JSONPath', () => {
  const word = fc.stringMatching(/^[A-Za-z][\w .:-]{0,6}$/);
  const kind = fc.record({ field: fc.constantFrom('type', 'kind', '__typename'), equals: word });
  const key = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom("it's", 'a\\b', 'a\nb', '*', '@id', '0', 'a.b', 'a-b'),
  );
  const wrap = (value, step) => {
    if (typeof step === 'number') return [...Array(step).fill(0), value];
    if (typeof step === 'string') return { [step]: value };
    return step === EVERY ? [value] : [{ other: 1 }, { ...value, [step.field]: step.equals }];
  };
  const isWritable = (path) =>
    path.every(
      (step, at) => step !== '__proto__' && !(step.field && at + 1 < path.length && typeof path[at + 1] !== 'string'),
    );
  fc.assert(
    fc.property(
      fc.array(fc.oneof(key, fc.nat(3), fc.constant(EVERY), kind), { maxLength: 5 }).filter(isWritable),
      (path) => {
        const [text, data] = [formatPath(path), path.reduceRight(wrap, { found: true })];
        expect(parsePath(text)).toEqual(path);
        expect(compileJsonPath(text)(data)).toEqual([expect.objectContaining({ found: true })]);
        expect(() => new Choice(undefined, { path: `${text}[*]` })).not.toThrow();
      },
    ),
    SEED,
  );
});
