import { expect, test } from '@playwright/test';
import fc from 'fast-check';
import { scaled } from '../../src/extract/shape/numbers.ts';
import { fromRelative } from '../../src/extract/shape/relative-dates.ts';
import { shapeOver } from '../../src/extract/shape/shape-over.ts';
import { Shaper } from '../../src/extract/shape/shaper.ts';
import { escapedName, splitColumns } from '../../src/model/names.ts';
import { rowOf } from '../../src/model/row.ts';

function shaped(records, shape, origin = {}) {
  const shaper = new Shaper(shape, origin);
  const ready = [...records.flatMap((record) => shaper.add([rowOf(record)])), ...shaper.finish()];
  return { records: ready.map(({ record }) => record), fault: (shaper.unmatched() ?? shaper.misfit())?.message };
}

const plant = { title: 'Kale', sale: '', cents: 1999, tags: ['leaf', 'hardy'], grower: { code: 'G1', town: 'Ghent' } };

const picks: Record<string, object> = {
  'name=title,grower.town': { name: 'Kale', 'grower.town': 'Ghent' },
  'name=title,*,-grower,-tags': { name: 'Kale', sale: '', cents: 1999 },
  '-sale,-grower.code,-tags': { title: 'Kale', cents: 1999, grower: { town: 'Ghent' } },
  'price=sale |> or:cents |> scale:0.01,shop=value:North': { price: 19.99, shop: 'North' },
  'tags |> join:,,first=tags[0],sale |> or:value:none': { tags: 'leaf,hardy', first: 'leaf', sale: 'none' },
};

test('a column that takes the name of a nested field leaves its members, and they can be typed', () => {
  const records = [{ timestamp: 'noon', data: { rows: '4' } }];
  for (const rest of ['*', 'data.rows'])
    expect(shaped(records, { columns: ['data=timestamp', rest], types: { 'data.rows': 'number' } })).toEqual({
      records: [{ data: 'noon', 'data.rows': 4 }],
      fault: undefined,
    });
});

for (const [text, record] of Object.entries(picks))
  test(`--columns '${text}'`, () => {
    const { records, fault } = shaped([plant], { columns: splitColumns(text) });
    expect([Object.entries(records[0]), fault]).toEqual([Object.entries(record), undefined]);
  });

test('a type, a filter and exploding know a column by its new name and by its own', () => {
  for (const [tag, price] of [
    ['tag', 'price'],
    ['tags', 'cents'],
  ])
    expect(
      shaped([plant], {
        columns: ['tag=tags', 'price=cents'],
        explode: tag,
        keep: { [tag]: '^h' },
        types: { [price]: 'scale:0.01' },
      }),
    ).toEqual({
      records: [{ tag: 'hardy', price: 19.99 }],
    });
});

test('a column that no record has is named, with those that there are', () =>
  expect(shaped([plant], { columns: ['titel'] }).fault).toMatch(/"titel".*title, sale, cents/));

test("a run's columns name those that the recipe writes", () => {
  const saved = { columns: ['name=title', 'price=cents |> scale:0.01', 'tags'], keep: { name: 'K' } };
  const over = (...columns) => shaped([plant], shapeOver(saved, { columns })).records;
  expect([over('price', 'plant=name'), over('-tags'), over('tags', '*')]).toEqual([
    [{ price: 19.99, plant: 'Kale' }],
    [{ name: 'Kale', price: 19.99 }],
    [{ tags: plant.tags, name: 'Kale', price: 19.99 }],
  ]);
});

test('any heading can be named in --columns', () => {
  const heading = fc.stringMatching(/^[a-z,=\\()[\]%.*-][a-z ,=\\()[\]%$.*:-]{0,8}[a-z),=\]]$/);
  fc.assert(
    fc.property(heading, (name) => {
      const columns = splitColumns(`to=${escapedName(name)},n`);
      expect(shaped([{ [name]: 'x', n: 1 }], { columns })).toEqual({ records: [{ to: 'x', n: 1 }] });
    }),
    { seed: 16, numRuns: 300 },
  );
});

const UNSURE = /decimal or a thousands mark/;
const numbers: [values: string[], origin: object, numbers: number[] | RegExp][] = [
  [['22.000 €', '9.500 €'], {}, [22000, 9500]],
  [['22.000 €'], { language: 'en' }, [22000]],
  [['1.799 €'], { language: 'de' }, [1799]],
  [['1,799 €'], { language: 'de-AT' }, [1.799]],
  [['$1,299', '$85'], {}, [1299, 85]],
  [['1.250', '7', '0,5'], {}, [1250, 7, 0.5]],
  [['1.250', '0.125'], { language: 'de' }, [1.25, 0.125]],
  [['1.250'], { language: 'es-MX' }, [1.25]],
  [['1.250'], { isData: true }, [1.25]],
  [['1.250'], { isData: true, language: 'de' }, UNSURE],
  [['1.250', '2.375'], {}, UNSURE],
  [['1,200', '3,400', '1,5'], { language: 'en' }, UNSURE],
  [['1.5', '2.5', '1,5'], {}, /"1,5" is not a number/],
];

for (const [values, origin, wanted] of numbers)
  test(`the numbers ${values.join(' and ')} with ${JSON.stringify(origin)}`, () => {
    const records = values.map((n) => ({ n }));
    // As a field's last stage, the type reads the whole column too.
    for (const found of [
      shaped(records, { types: { n: 'number' } }, origin),
      shaped(records, {}, { ...origin, fields: { n: 'td |> number' } }),
    ])
      if (wanted instanceof RegExp) expect(found.fault).toMatch(wanted);
      else expect(found).toEqual({ records: wanted.map((n) => ({ n })) });
  });

test('-or-null forgives a word, but not a number that could be two', () => {
  const pay = (...values) =>
    shaped(
      values.map((n) => ({ n })),
      { types: { n: 'number-or-null' } },
    );
  expect(pay('£31,000', 'Competitive')).toEqual({ records: [{ n: 31000 }, { n: null }] });
  expect(pay('1.250', 'Competitive').fault).toMatch(UNSURE);
});

test('a value beyond the limit is no misfit', () => {
  const shaper = new Shaper({ types: { n: 'number' } });
  expect([shaper.add([{ n: '1' }, { n: 'many' }].map(rowOf), 1).length, shaper.misfits]).toEqual([1, []]);
});

test('a scale is exact', () =>
  expect([
    scaled(1999, '0.01'),
    scaled(-7, '.001'),
    scaled(1.1, '1000'),
    scaled(1500, '1e-2'),
    scaled(0, '0.5'),
  ]).toEqual([19.99, -0.007, 1100, 15, 0]));

test('cents that are drawn apart belong to their amount', () =>
  expect(
    shaped([{ a: '$19 97', b: '1.299 50 €', c: '499 NOK' }], { types: { a: 'number', b: 'number', c: 'number' } })
      .records,
  ).toEqual([{ a: 19.97, b: 1299.5, c: 499 }]));

test('epoch times are dates', () =>
  expect(
    shaped([{ a: 1719705600, b: '1719705600123', c: 86400 }], { types: { a: 'date', b: 'date', c: 'date:epoch' } })
      .records,
  ).toEqual([{ a: '2024-06-30T00:00:00Z', b: '2024-06-30T00:00:00.123Z', c: '1970-01-02T00:00:00Z' }]));

test('a relative date is as exact as its unit', () => {
  const dates = {
    '3 days ago': '2024-03-28',
    Yesterday: '2024-03-30',
    'an hour ago': '2024-03-31T11:00:00Z',
    '5 mins ago': '2024-03-31T11:55:00Z',
    'vor 2 Wochen': '2024-03-17',
    'il y a 1 mois': '2024-02',
    '2 года назад': '2022',
    'in 2 days': '2024-04-02',
    '3 days': undefined,
  };
  const read = (text) => fromRelative(text, new Date('2024-03-31T12:00:00Z'), ['en', 'de', 'fr', 'ru']);
  expect(Object.fromEntries(Object.keys(dates).map((text) => [text, read(text)]))).toEqual(dates);
});
