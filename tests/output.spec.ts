import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { deliver, run } from 'dowser';
import ExcelJS from 'exceljs';
import { readSheet } from 'read-excel-file/node';
import initSqlJs from 'sql.js';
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
    ['a', 'n.x', 'n.y', 'late', 'n.x_2'],
    ['1', '', '', '', ''],
    ['', 'true', '[1,"b"]', '', 'flat'],
    ['false', '', '', 'line\nbreak, "quoted"', ''],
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

const MIXED = `[{"id":9007199254740993,"huge":18446744073709551615,"n":1,"mixed":1,"text":"=1+1","ok":true,"in":{"a":[1]},"Text":"é\\u0001"},
  {"id":2,"huge":3,"n":2.5,"mixed":"007","text":null,"ok":false,"late":0.12345678901234567890123}]`;

test('XLSX keeps ids exact and text as text', async ({ start }) => {
  await written(start, MIXED, { output: here('out.xlsx') });
  const { worksheets } = await new ExcelJS.Workbook().xlsx.readFile(here('out.xlsx'));
  expect(
    worksheets[0]
      .getSheetValues()
      .slice(1)
      .map((row) => Array.from(row).slice(1)),
  ).toEqual([
    ['id', 'huge', 'n', 'mixed', 'text', 'ok', 'in.a', 'Text', 'late'],
    ['9007199254740993', '18446744073709551615', 1, 1, '=1+1', true, '[1]', 'é_x0001_'],
    ['2', 3, 2.5, '007', undefined, false, undefined, undefined, '0.12345678901234567890123'],
  ]);
  // That reader leaves the format's escapes in a cell's own text, which this one undoes.
  expect((await readSheet(here('out.xlsx')))[1][7]).toBe('é\x01');
});

test('records that do not fit XLSX are kept as CSV, and the workbook stays', async ({ start }) => {
  const options = { output: here('long.xlsx') };
  await written(start, '[{"a":"short"}]', options);
  const [before, long] = [readFileSync(options.output), 'x'.repeat(40_000)];
  const { report, outputFile } = await written(start, `[{"a":"${long}"},{"a":"y"}]`, options);
  expect([report.status, report.reason, outputFile]).toEqual([
    'partial',
    expect.stringContaining('32767'),
    here('long.partial.csv'),
  ]);
  expect([readFileSync(outputFile, 'utf8'), readFileSync(options.output)]).toEqual([`a\n${long}\ny\n`, before]);
});

test('Parquet gives each column a type that holds all its values', async ({ start }) => {
  const duck = await (await DuckDBInstance.create()).connect();
  const rowsOf = async (body: string) => {
    await written(start, body, { output: here('out.parquet') });
    return (await duck.runAndReadAll('SELECT * FROM read_parquet($1)', [here('out.parquet')])).getRows();
  };
  expect(await rowsOf(MIXED)).toEqual([
    [9007199254740993n, '18446744073709551615', 1, '1', '=1+1', true, '[1]', 'é\x01', null],
    [2n, '3', 2.5, '007', null, false, null, null, '0.12345678901234567890123'],
  ]);
  expect(await rowsOf('[]')).toEqual([]);
});

async function inSqlite(query: string) {
  const { Database } = await initSqlJs();
  return new Database(readFileSync(here('out.db'))).exec(query, [], { useBigInt: true })[0]?.values;
}

test('SQLite is upserted by key, and notes the rows that are gone', async ({ start }) => {
  await written(start, MIXED, { output: here('out.db') });
  await written(start, '[{"id":2,"n":3,"a\\"; DROP TABLE records; --":"x"},{"id":5,"n":1},{"id":5,"n":2}]', {
    output: here('out.db'),
  });
  expect(await inSqlite('SELECT id, huge, n, Text_2, "a""; DROP TABLE records; --" FROM records')).toEqual([
    [9007199254740993n, '18446744073709551615', 1n, 'é\x01', null],
    [2n, null, 3n, null, 'x'],
    [5n, null, 1n, null, null],
    [5n, null, 2n, null, null],
  ]);
  expect(await inSqlite('SELECT * FROM dowser_removed')).toEqual([['9007199254740993']]);
  writeFileSync(here('notes.db'), 'my notes, and no database');
  await expect(written(start, MIXED, { output: here('notes.db') })).rejects.toThrow('not a database');
});

test('GeoJSON finds the coordinates, or is told them', async ({ start }) => {
  const duck = await (await DuckDBInstance.create()).connect();
  const placesIn = async (records: object[], options = {}) => {
    rmSync(here('out.geojson'), { force: true });
    const { report } = await written(start, JSON.stringify(records), { output: here('out.geojson'), ...options });
    if (report.status !== 'complete') return report.reason;
    const query = "SELECT unnest(json_extract_string(content, '$.features[*].geometry')) FROM read_text($1)";
    return (await duck.runAndReadAll(query, [here('out.geojson')]))
      .getRows()
      .map(([text]) => JSON.parse(text)?.coordinates ?? null);
  };
  const kinds = [
    { at: { Latitude: '51,5', Longitude: '-0.1' } },
    { geoLat: 51.5, geoLng: -0.1 },
    { latLng: [51.5, -0.1] },
    { location: '51.5, -0.1' },
    { coordinates: [-0.1, 51.5] },
    { attributes: {}, geometry: { x: -0.1, y: 51.5 } },
    { type: 'Feature', geometry: { type: 'Point', coordinates: [-0.1, 51.5] }, properties: {} },
  ];
  expect(await placesIn([...kinds, { name: 'nowhere' }])).toEqual([...kinds.map(() => [-0.1, 51.5]), null]);
  expect(await placesIn([{ n: 1, e: 2 }])).toContain('name two of n, e with --lat and --lon');
  expect(await placesIn([{ n: 1, e: 2 }], { lat: 'n', lon: 'e' })).toEqual([[2, 1]]);
});

test('--append keeps the old rows, in the dialect of their file, and takes new columns', async ({ start }) => {
  writeFileSync(here('out.csv'), '\ufeffscraped_at;Price;note\r\nyesterday;1,5;"a;b"\r\n');
  writeFileSync(here('out.jsonl'), '{"old":true}');
  const times = [];
  for (const name of ['out.csv', 'out.jsonl', 'out.db', 'out.db']) {
    const { report } = await written(start, times.length < 3 ? '[{"price":2,"stock":7}]' : '[{"late":1}]', {
      output: here(name),
      append: true,
    });
    times.push(report.startedAt);
  }
  expect(readFileSync(here('out.csv'), 'utf8')).toBe(
    `\ufeffscraped_at;Price;note;stock\r\nyesterday;1,5;"a;b";\r\n${times[0]};2;;7\r\n`,
  );
  expect(readFileSync(here('out.jsonl'), 'utf8')).toBe(
    `{"old":true}\n{"scraped_at":"${times[1]}","price":2,"stock":7}\n`,
  );
  expect(await inSqlite('SELECT * FROM records')).toEqual([
    [times[2], 2n, 7n, null],
    [times[3], null, null, 1n],
  ]);
  await Promise.all([1, 2, 3].map((n) => written(start, `[{"n":${n}}]`, { output: here('race.jsonl'), append: true })));
  expect(readFileSync(here('race.jsonl'), 'utf8').match(/"n"/g)).toHaveLength(3);
});
