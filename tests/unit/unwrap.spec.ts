// Which keys of a site's records only wrap their values.

import { expect, test } from '@playwright/test';
import fc from 'fast-check';
import { unwrapped, wrappersIn } from '../../src/extract/shape/unwrap.ts';

const CASES: Record<string, [(n: number) => object, object?]> = {
  'every value under one key': [
    (n) => ({ title: { raw: `T${n}`, snippet: 's' }, cost: { raw: n }, soil: { raw: 'peat' }, id: n }),
    { title: 'T0', title_snippet: 's', cost: 0, soil: 'peat', id: 0 },
  ],
  'every value under its type': [
    (n) => ({
      fields: { a: { stringValue: `T${n}` }, b: { stringValue: 'x' }, c: { integerValue: n } },
      name: `/d/${n}`,
    }),
    { a: 'T0', b: 'x', c: 0, name: '/d/0' },
  ],
  'related records, one or several or none': [
    (n) => ({
      id: n,
      attributes: { title: `T${n}`, venue: { data: null }, tags: { data: [{ id: 1, attributes: { name: 'a' } }] } },
    }),
    { id: 0, title: 'T0', venue: null, tags: [{ id: 1, name: 'a' }] },
  ],
  'a name that the envelope has too': [
    (n) => ({ _id: `x${n}`, type: 'plant', _source: { type: 'shrub', title: `T${n}` } }),
    { _id: 'x0', type: 'plant', title: 'T0', _source: { type: 'shrub' } },
  ],
  'a large part beside facts of its own stays': [
    (n) => ({ id: n, amount: n * 2, seller: { name: `S${n}`, town: 'Ghent' } }),
  ],
  'a few parts with one key stay': [
    (n) => ({ id: n, title: `T${n}`, cost: n, author: { name: 'A' }, shelf: { name: 'B' } }),
  ],
  'a feature of GeoJSON stays': [
    (n) => ({
      type: 'Feature',
      geometry: { type: 'Point', coordinates: [n, 1] },
      properties: { a: `${n}`, b: 1, c: 2 },
    }),
  ],
};

for (const [name, [recordOf, wanted = recordOf(0)]] of Object.entries(CASES))
  test(name, () => {
    const records = [0, 1, 2].map(recordOf);
    expect(unwrapped(records[0], wrappersIn(records))).toEqual(wanted);
  });

test('no value is lost, whatever is unwrapped', () => {
  const key = fc.constantFrom('a', 'b', 'raw', 'data', 'a_b');
  const record = fc.dictionary(key, fc.anything({ key, values: [fc.nat()], maxDepth: 3 }));
  const numbersIn = (value) => JSON.stringify(value).match(/\d+/g)?.sort() ?? [];
  fc.assert(
    fc.property(record, (one) => expect(numbersIn(unwrapped(one, ['raw', 'data']))).toEqual(numbersIn(one))),
    { seed: 1, numRuns: 500 },
  );
});
