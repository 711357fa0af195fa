// Which of a run's rows are which of an earlier run's.
import { expect, test } from '@playwright/test';
import fc from 'fast-check';
import { pairRows } from '../../dist/state/matching.js';

const pairsOf = async (earlier, now, how = {}) =>
  (
    await pairRows(
      () => earlier,
      () => now,
      how,
    )
  ).pairs;
const ARCHIVE = { isArchive: true, isPartial: true };
const rows = (count: number, make) => Array.from({ length: count }, (_, n) => make(n));

test('an equal row comes before one that only has the key', async () => {
  const earlier = rows(3, (n) => ({ id: n * 5, score: n * 2 }));
  expect(await pairsOf(earlier, [{ id: 5, score: 9 }, ...earlier], { key: ['id'] })).toEqual([-1, 0, 1, 2]);
});

test('a row that comes more often than it did is a new one', async () => {
  const paid = { amount: 5, to: 'Baker' };
  expect(await pairsOf([paid, paid], [paid, paid, paid])).toEqual([0, 1, -1]);
});

test('a new id in a series is a new row, though its other cells are those of one that has left', async () => {
  const payments = (top: number) => rows(5, (n) => ({ id: top - n, amount: 5 }));
  expect(await pairsOf(payments(105), payments(107), ARCHIVE)).toEqual([-1, -1, 0, 1, 2]);
});

test('numbers that count down follow their rows when one below is taken out', async () => {
  const numbered = (names: string) => [...names].map((name, n) => ({ no: names.length - n, lot: name }));
  expect(await pairsOf(numbered('edcba'), numbered('fedca'), ARCHIVE)).toEqual([-1, 0, 1, 2, 4]);
});

test('an index named id pairs no rows that have nothing else in common', async () => {
  const feed = (names: string) => [...names].map((title, id) => ({ id, title, desk: 'News' }));
  expect(await pairsOf(feed('abcd'), feed('wxyz'), ARCHIVE)).toEqual([-1, -1, -1, -1]);
});

test('with no date, an archive takes a reference for an identity only where rows change as a rule', async () => {
  const notices = (days) => rows(4, (n) => ({ reference: `R${n * 3}`, left: `${days(n)} days` }));
  const earlier = notices(() => 9);
  expect(
    await pairsOf(
      earlier,
      notices(() => 8),
      ARCHIVE,
    ),
  ).toEqual([0, 1, 2, 3]);
  expect(
    await pairsOf(
      earlier,
      notices((n) => (n ? 9 : 8)),
      ARCHIVE,
    ),
  ).toEqual([-1, 1, 2, 3]);
});

for (const [given, saved] of [
  ['2026-03-04', '04/03/2026'],
  ['2026-03-04', '3/4/26'],
  ['4 March 2026', '04-Mar-26'],
  ['2026-03-04 15:06:07', '3/4/2026 15:06'],
  ['2026-03-04T15:06:07Z', '2026-03-04 15:06:07+00:00'],
  ['2026-11-24', '46350'],
  ['2026-11-24T15:06:07', '46350.6292476852'],
  ['007', '7'],
  [1200.5, '1,200.50'],
  [0.25, '0,25'],
  [1200.5, '1 200,50'],
  [true, 'TRUE'],
  ['123456789012345678', '1.23457E+17'],
])
  test(`${given} is the cell that a spreadsheet saved as ${saved}`, async () => {
    const [earlier, now] = [[{ cell: saved }], [{ cell: given }, { cell: 'other' }]];
    expect(await pairsOf(earlier, now, { isTable: true })).toEqual([0, -1]);
  });

test('no earlier row is paired twice, and none that is still there is left for one that differs', async () => {
  const table = fc.array(fc.record({ id: fc.nat(6), code: fc.constantFrom('a', 'b', 'c'), n: fc.nat(3) }), {
    maxLength: 8,
  });
  const holds = fc.asyncProperty(table, table, fc.boolean(), async (earlier, added, isArchive) => {
    const pairs = await pairsOf(earlier, [...added, ...earlier], { isArchive });
    const paired = pairs.flatMap((row, at) => (row < 0 ? [] : [[row, [...added, ...earlier][at]]]));
    expect(paired.sort(([a], [b]) => a - b)).toEqual(earlier.map((row, at) => [at, row]));
  });
  await fc.assert(holds, { seed: 20_270_101, numRuns: 200 });
});
