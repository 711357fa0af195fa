// An output file holds its records so that they can be compared with the next run's.
import { rmSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { deliver } from 'dowser';
import fc from 'fast-check';
import { here, read } from './support/command.ts';

const name = fc.oneof(fc.constantFrom('id', 'ID', 'Id', '', ' ', '_key', '=a', 'a.b'), fc.string({ maxLength: 4 }));
const value = fc.oneof(
  fc.constantFrom(
    "'=1",
    '=1',
    "''",
    '-5%',
    '007',
    ' a ',
    'a\r\nb',
    'true',
    '1e3',
    '2026-01-02',
    '2026-01-02T03:04:05Z',
  ),
  fc.string({ unit: 'grapheme', maxLength: 6 }),
  fc.integer(),
  fc.boolean(),
  fc.constant(null),
  fc.array(fc.integer(), { maxLength: 2 }),
);
const tables = fc.uniqueArray(name, { minLength: 1, maxLength: 5 }).chain((names) =>
  fc.array(fc.record(Object.fromEntries(names.map((one) => [one, value])), { noNullPrototype: true }), {
    minLength: 1,
    maxLength: 3,
  }),
);

for (const format of ['jsonl', 'json', 'csv', 'xlsx', 'parquet', 'sqlite']) {
  test(`the same records are no change from a ${format} file`, async () => {
    const options = { output: here(`out.${format}`), changes: here('changes.jsonl'), key: ['number'] };
    const isUnchanged = fc.asyncProperty(tables, async (rows) => {
      const records = rows.map((row, number) => ({ number, ...row }));
      rmSync(options.output, { force: true });
      await deliver(records, options);
      await deliver(records, options);
      expect(read('changes.jsonl')).toBe('');
    });
    await fc.assert(isUnchanged, {
      seed: 20_241_231,
      numRuns: Number(process.env.RUNS ?? 25),
      examples: [[[{ id: 1, ID: 2, '': "'=1" }]]],
    });
  });
}

test('CSV leaves signed numbers as they are, and guards formulas', async () => {
  const numbers = ['-1,234.50', '-5%', '+1.234,5', '-1 234', '-€5', '-3e-4', '-.5'];
  const formulas = ['-1+1', '+A1', '-2*3', '=1', '@SUM(1)', '-1,cmd|x'];
  await deliver(
    [...numbers, ...formulas].map((text) => ({ text })),
    { output: here('out.csv') },
  );
  expect(parse(read('out.csv'), { from: 2 }).flat()).toEqual([...numbers, ...formulas.map((text) => `'${text}`)]);
});

test('more fields than SQLite holds are refused at once', async () => {
  let given = 0;
  async function* wide() {
    while (given++ < 5000) yield Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`f${n}`, given]));
  }
  const { report } = await deliver(wide(), { output: here('out.sqlite') });
  expect([report.status, report.reason]).toEqual(['failed', expect.stringContaining('1999 columns')]);
  expect(given).toBeLessThan(1100);
});
