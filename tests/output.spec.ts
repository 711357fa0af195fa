import { existsSync, readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { deliver, run } from 'dowser';
import { reply } from '../fixtures/server.ts';
import { here } from './support/command.ts';
import { test } from './support/scraping.ts';

async function written(start, body: string, options: object) {
  const { url } = await start({ answer: (q) => q.path === '/' && reply('application/json', body) });
  return deliver(
    run({ version: 1, page: url, source: 'api', request: { url }, records: { path: '$[*]' } }, { delay: 0 }),
    options,
  );
}

async function inFormat(start, body: string, format: string) {
  await written(start, body, { output: here(`out.${format}`) });
  return readFileSync(here(`out.${format}`), 'utf8');
}

test('digits, accents and key order survive in every format', async ({ start }) => {
  const record = '{"id":18446744073709551615,"2021":0.12345678901234567890123,"2019":"Žluťoučký 馬"}';
  expect(await inFormat(start, `[${record}]`, 'jsonl')).toBe(`${record}\n`);
  expect(await inFormat(start, `[${record}]`, 'json')).toBe(`[\n${record}\n]\n`);
  expect(await inFormat(start, `[${record}]`, 'csv')).toBe(
    'id,2021,2019\n18446744073709551615,0.12345678901234567890123,Žluťoučký 馬\n',
  );
});

test('an empty list is a valid document', async ({ start }) => {
  expect([await inFormat(start, '[]', 'json'), await inFormat(start, '[]', 'csv')]).toEqual(['[]\n', '']);
});

test('CSV has the union of the columns, with dotted names', async ({ start }) => {
  const records = [
    { a: 1, n: null },
    { n: { x: true, y: [1, 'b'] }, 'n.x': 'flat' },
    { late: 'line\nbreak, "quoted"', a: false },
  ];
  expect(parse(await inFormat(start, JSON.stringify(records), 'csv'))).toEqual([
    ['a', 'n.x', 'n.y', 'n.x_2', 'late'],
    ['1', '', '', '', ''],
    ['', 'true', '[1,"b"]', 'flat', ''],
    ['false', '', '', '', 'line\nbreak, "quoted"'],
  ]);
});

test('CSV keeps formulas as text, and negative numbers as numbers', async ({ start }) => {
  const cells = ['=1+1', '+SUM(A1)', '-2+3', '@x', '\t=1', ' =1', '-5', -5, 'a=b'];
  const rows = parse(await inFormat(start, JSON.stringify(cells.map((cell) => ({ '=head': cell }))), 'csv'));
  expect(rows.flat()).toEqual(["'=head", "'=1+1", "'+SUM(A1)", "'-2+3", "'@x", "'\t=1", "' =1", '-5', '-5', 'a=b']);
});

test('a CSV too large to wait in memory comes out whole', async ({ start }) => {
  const records = Array.from({ length: 9000 }, (_, n) => ({ n: `${n}`, text: `${'x'.repeat(300)}\u2028\r` }));
  expect(parse(await inFormat(start, JSON.stringify(records), 'csv'), { columns: true })).toEqual(records);
});

test('identical rows of one page are all kept', async ({ start }) => {
  const output = new PassThrough();
  await written(start, '[{"a":1},{"a":1}]', { output });
  expect(`${output.read()}`).toBe('{"a":1}\n{"a":1}\n');
});

test('a full disk fails the run', async ({ start }) => {
  test.skip(!existsSync('/dev/full'), 'needs /dev/full');
  const { report } = await written(start, '[{"a":1}]', { output: '/dev/full' });
  expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('no space left') });
});
