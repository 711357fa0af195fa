// What `--keep` compares, and which changes meet an `--alert`.

import { expect, test } from '@playwright/test';
import { lanesOf, timeFor } from '../../dist/cli/turns.js';
import { typedComparison } from '../../dist/extract/shape/comparisons.js';
import { shapeOver } from '../../dist/extract/shape/shape-over.js';
import { Shaper } from '../../dist/extract/shape/shaper.js';
import { parseJson } from '../../dist/model/json.js';
import { rowOf } from '../../dist/model/row.js';
import { Alert } from '../../dist/run/delivery/alerts.js';
import { filters } from '../../dist/run/options/option-values.js';

const keepOf = (...typed: string[]) => filters.read(typed, '--keep');

function kept(values: unknown[], typed: string[], types?: object) {
  const shaper = new Shaper({ keep: keepOf(...typed), types });
  const ready = [...values.flatMap((x) => shaper.add([rowOf({ x })])), ...shaper.finish()];
  return { values: ready.map(({ record }) => record.x), fault: (shaper.unmatched() ?? shaper.misfit())?.message };
}

const DAYS = ['2026-02-28', '2026-03-01T09:00:00+02:00', '31 March 2026', '2026-04'];

for (const [typed, values, passing, types] of [
  [['x<4000'], [3999.5, 4000, '£3,950', '£12,000', null, 'On request'], [3999.5, '£3,950']],
  [
    ['x >= 1,5', 'x<=€2'],
    [1, 1.5, 2, 3],
    [1.5, 2],
  ],
  // Only the last value shows how the column writes its numbers.
  [['x>1000'], ['1.250', '980', '2,5'], ['1.250']],
  [['x<20'], [1999, 2001], [19.99], { x: 'scale:0.01' }],
  [['x!=0'], [0, [0, 2]], [[0, 2]]],
  [['x==2026-03'], DAYS, DAYS.slice(1, 3)],
  [['x>2026-03-01'], DAYS, DAYS.slice(2)],
  [['x<2026-03-01T08:00:00Z'], DAYS, DAYS.slice(0, 2)],
  [['x>=2026'], ['2025-12-31', '2026-01-01'], ['2026-01-01']],
  [['x=<18'], ['<18', '17'], ['<18']],
  [['a<br'], ['a<br>', 'a'], ['a<br>']],
] as const)
  test(`--keep ${typed.join(' --keep ')} takes ${passing.join(', ')}`, () => {
    expect(kept([...values], [...typed], types)).toEqual({ values: passing });
  });

test('an id is compared in all its digits', () => {
  const ids = parseJson('[9007199254740992, 9007199254740993]');
  expect(kept(ids, ['x>9007199254740992']).values).toEqual([ids[1]]);
});

test('a value that cannot be compared, a column that is not there and a bound of two meanings are told of', () => {
  expect(kept(['£900 a month'], ['x<4000']).fault).toContain('"£900 a month" is not a number');
  expect(kept([1], ['y<4000']).fault).toContain('No record has a field "y"');
  for (const bound of ['4.000', '03/04/2026'])
    expect(() => kept([], [`x<${bound}`])).toThrow('not a plain number or date');
});

test("a comparison spares a record's own page only if the list's value fails it", () => {
  const shaper = new Shaper({ keep: keepOf('x<40') });
  expect([{ x: 30 }, { x: 50 }, { x: '1.250' }, {}].map((one) => shaper.mayPass(one))).toEqual([
    true,
    false,
    true,
    true,
  ]);
});

test('a comparison follows its column to a new name, and is written as it was typed', () => {
  const { keep } = shapeOver({ keep: keepOf('price<=40', 'soil=clay') }, { columns: ['cost=price', 'soil'] });
  expect(filters.write(keep)).toEqual(['soil=clay', 'cost<=40']);
});

const record = { title: 'Fern', price: '£1,080' };
const changed = (name: string, old: unknown) => ({
  change: 'changed',
  record,
  fields: { [name]: { old, new: record[name] } },
});
const CHANGES = {
  added: { change: 'added', record },
  removed: { change: 'removed', record },
  'a tenth off': changed('price', '£1,200'),
  'half off': changed('price', '£2,160'),
  dearer: changed('price', '£900'),
  'priced at last': changed('price', null),
  renamed: changed('title', 'Moss'),
  reviewed: { change: 'added', table: 'reviews', record: { stars: 1 } },
};

for (const [condition, meeting] of Object.entries({
  added: ['added'],
  Removed: ['removed'],
  title: ['renamed'],
  'price<-10%': ['half off'],
  'price<=-10%': ['a tenth off', 'half off'],
  'price > +15%': ['dearer'],
  'price<1100': ['added', 'a tenth off', 'half off', 'dearer', 'priced at last'],
  'price<1000': [],
  'title=^F': ['added', 'renamed'],
  'removed and price>1000': ['removed'],
  'price<-10% and title=Moss': [],
  'reviews.stars<3': ['reviewed'],
}))
  test(`--alert "${condition}" is met by ${meeting.join(', ') || 'nothing'}`, () => {
    const alert = new Alert(condition, ['reviews']);
    expect(Object.keys(CHANGES).filter((name) => alert.test(CHANGES[name], false))).toEqual(meeting);
  });

test('a change by an amount and a level below zero are told apart', () => {
  const fall = { change: 'changed', record: { t: 5 }, fields: { t: { old: 12, new: 5 } } };
  const conditions = ['t<-2 points', 't<-8 points', 't<(-2)', 't>(-2)'];
  expect(conditions.map((one) => new Alert(one).test(fall, false))).toEqual([true, false, false, true]);
});

test('a slip in a comparison is refused, and not taken for a pattern', () => {
  for (const typed of ['price<>12', 'name!=fern']) expect(() => typedComparison(typed)).toThrow(/write/);
});

test('in a first run nothing is newly added, but a price may be low', () => {
  expect(['added', 'price<1100'].map((one) => new Alert(one).test(CHANGES.added, true))).toEqual([false, true]);
});

test('an alert that can never be met is refused', () => {
  for (const condition of ['price<cheap', 'added and removed', '', 'price<-2', 'price=<12'])
    expect(() => new Alert(condition)).toThrow();
});

test("recipes keep what they need of the time, and one host's go in turn", () => {
  expect([timeFor(2700, Array(28).fill(5)), timeFor(2700, [4000, 4000]), timeFor(2700, [undefined])]).toEqual([
    2140, 900, 2640,
  ]);
  const lanes = lanesOf([...'abacdeaf'].map((host) => ({ host })));
  expect(lanes.map((lane) => lane.map(({ host }) => host).join(''))).toEqual(['aaa', 'be', 'cf', 'd']);
});
