// The shaping stage, in each command and in an edited recipe.

import { writeFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from '@playwright/test';
import ExcelJS from 'exceljs';
import { parse, stringify } from 'yaml';
import { layout, tiles } from '../fixtures/pages.ts';
import { html, json } from '../fixtures/server.ts';
import { plainApi } from '../fixtures/sites/case.ts';
import { shop } from '../fixtures/sites/shop.ts';
import { here, NO_BROWSER, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

function edit(change: (recipe) => void) {
  const recipe = parse(read('r.yaml'));
  change(recipe);
  writeFileSync(here('r.yaml'), stringify(recipe));
}

test('scrape, run, extract and crawl shape alike', async ({ start }) => {
  const live = await start(shop());
  const shape = ['--columns', 'name=title,cost=price', '--type', 'cost=number', '--keep', 'soil=clay'];
  const wanted = live.data.filter(({ soil }) => soil === 'clay').map(({ name, cost }) => ({ name, cost }));
  const { records, stderr, report } = await reported(['scrape', live.url, ...shape, '--save-recipe', 'r.yaml']);
  expect([records, report.columns]).toEqual([wanted, ['name', 'cost']]);
  expect(stderr).toContain('Columns: name, cost.');
  expect(parse(read('r.yaml')).shape).toEqual({
    columns: ['name=title', 'cost=price'],
    types: { cost: 'number' },
    keep: { soil: 'clay' },
  });
  expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toEqual(wanted);
  expect(
    (await reported(['run', 'r.yaml', '--columns', 'cost', '--keep', 'name=^Cornus'], NO_BROWSER)).records,
  ).toEqual([{ cost: wanted[0].cost }]);
  expect((await reported(['extract', live.url, ...shape])).records).toEqual(wanted.slice(0, 2));
  const crawled = await reported([
    'crawl',
    live.url,
    '--match',
    '/plant/*',
    '--field',
    'name=title',
    '--field',
    'mm=Height |> number',
    '--columns',
    'mm,name',
  ]);
  expect([crawled.code, crawled.records[0]]).toEqual([0, { mm: 700, name: live.data[0].name }]);
});

test("the options see a record's details, and a filter on the list spares their pages", async ({ start }) => {
  const live = await start(shop(15));
  const asked = [
    '--details',
    '--keep',
    'soil=clay',
    '--keep',
    'Grower=G[17]',
    '--type',
    'Height=number',
    '--columns',
    'title,Height',
  ];
  const clay = live.data.filter(({ soil }) => soil === 'clay');
  const { code, records } = await reported(['scrape', live.url, ...asked]);
  expect([code, records]).toEqual([0, clay.slice(1).map(({ name, id }) => ({ title: name, Height: id }))]);
  expect(new Set(live.log.map(({ path }) => path).filter((path) => path.startsWith('/plant/'))).size).toBe(clay.length);
  const picked = await reported([
    'scrape',
    live.url,
    '--details',
    '--field',
    'name=title',
    '--field',
    'mm=Height |> number',
    '--save-recipe',
    'r.yaml',
  ]);
  expect([picked.code, picked.records[0]]).toEqual([
    0,
    { name: live.data[0].name, mm: 700, _url: `${live.origin}/plant/700` },
  ]);
  expect(await reported(['run', 'r.yaml'], NO_BROWSER)).toMatchObject({
    code: 0,
    records: picked.records,
    report: { healed: false },
  });
});

test("numbers are read by the page's language", async ({ start }) => {
  const live = await start(shop(8));
  Object.assign(live.state, { lang: 'de', price: (cost) => `${(1001 + Math.round(cost)).toLocaleString('de')} €` });
  const { code, records } = await reported(['scrape', live.url, '--type', 'price=number']);
  expect([code, records.map(({ price }) => price)]).toEqual([0, live.data.map(({ cost }) => 1001 + Math.round(cost))]);
});

test.describe('an edited recipe', () => {
  const rename = (fields, from, to) =>
    Object.fromEntries(Object.entries(fields).map(([name, field]) => [name === from ? to : name, field]));
  const nightly = async () => {
    const { code, report, stderr } = await reported(['run', 'r.yaml', '-o', 'out.jsonl'], NO_BROWSER);
    expect([code, report.healed, report.notHealed], stderr).toEqual([0, false, null]);
    return recordsIn(read('out.jsonl'));
  };

  for (const hasKnown of [true, false])
    test(`has its fields renamed and deleted, ${hasKnown ? 'with' : 'without'} "known"`, async ({ start }) => {
      const live = await start(shop());
      await reported(['scrape', live.url, '--save-recipe', 'r.yaml', '-o', 'out.jsonl']);
      edit(({ records }) => {
        if (!hasKnown) delete records.known;
        records.fields = rename(rename(records.fields, 'title', 'plant'), 'offer', 'remark');
      });
      expect(Object.keys((await nightly())[0])).toEqual(['plant', 'url', 'price', 'soil', 'date', 'remark']);
      await reported(['scrape', live.url, '--save-recipe', 'new.yaml']);
      writeFileSync(here('r.yaml'), read('new.yaml'));
      edit(({ records }) => {
        if (!hasKnown) delete records.known;
        records.fields = { soil: records.fields.soil };
      });
      expect(await nightly()).toEqual(live.data.map(({ soil }) => ({ soil })));
    });

  test("has an API's columns picked and renamed, and still notices one that goes", async ({ start }) => {
    const live = await start({
      count: 20,
      answer: (_, { data, state }) => json(data.map(state.as ?? ((plant) => plant))),
    });
    await reported(['scrape', live.url, '--save-recipe', 'r.yaml', '-o', 'out.jsonl']);
    for (const name of ['plant', 'label']) {
      edit((recipe) => Object.assign(recipe, { shape: { columns: [`${name}=name`, 'cost'] } }));
      expect((await nightly())[0]).toEqual({ [name]: live.data[0].name, cost: 3.5 });
    }
    const before = read('out.jsonl');
    live.state.as = ({ soil, ...rest }) => rest;
    await nightly();
    live.state.as = ({ name, ...rest }) => ({ ...rest, caption: name });
    const { report } = await reported(['run', 'r.yaml', '-o', 'out.jsonl']);
    expect([report.status, report.healed, read('out.jsonl')]).toEqual(['complete', true, before]);
  });

  test('may have its types under records', async ({ start }) => {
    const live = await start(shop(8));
    await reported(['scrape', live.url, '--save-recipe', 'r.yaml']);
    edit(({ records }) =>
      Object.assign(records, { types: { price: 'number' }, keep: { soil: 'CHALK' }, ignoreCase: true }),
    );
    expect((await nightly()).map(({ price }) => price)).toEqual([3.5, 65.35]);
  });
});

test.describe('typed dates', () => {
  const DAYS =
    '<table><tr><th>Day<th>At<th>Zoned<th>Link<tr><td>3 May 2024<td>2024-05-03 14:30<td>2024-05-03T14:30:00+02:00<td>https://example.org/a?b=1&amp;c=2<tr><td><td><td><td>javascript:alert(1)</table>';
  const write = (file) => {
    writeFileSync(here('t.html'), DAYS);
    return runCommand([
      'extract',
      't.html',
      '--table',
      '1',
      '--type',
      'Day=date',
      '--type',
      'At=date',
      '--field',
      'Utc=Zoned |> date',
      '-o',
      file,
    ]);
  };

  test('are dates in an XLSX, which has widths, a filter and links', async () => {
    await write('t.xlsx');
    const [sheet] = (await new ExcelJS.Workbook().xlsx.readFile(here('t.xlsx'))).worksheets;
    const url = 'https://example.org/a?b=1&c=2';
    expect(sheet.getRow(2).values.slice(1)).toEqual([
      new Date('2024-05-03'),
      new Date('2024-05-03T14:30Z'),
      '2024-05-03T14:30:00+02:00',
      { text: url, hyperlink: url },
      new Date('2024-05-03T12:30Z'),
    ]);
    expect([sheet.autoFilter, sheet.getCell('D3').value]).toEqual(['A1:E3', 'javascript:alert(1)']);
    expect(sheet.columns.map(({ width }) => width)).toEqual([12, 21, 27, 31, 27]);
  });

  test('are dates in Parquet', async () => {
    await write('t.parquet');
    const database = await (await DuckDBInstance.create()).connect();
    const found = await database.runAndReadAll(
      `SELECT typeof(Day), typeof("At"), typeof(Zoned), typeof(Utc), Day::TEXT, "At"::TEXT, epoch(Utc) FROM '${here('t.parquet')}' LIMIT 1`,
    );
    expect(found.getRows()).toEqual([
      [
        'DATE',
        'TIMESTAMP',
        'VARCHAR',
        'TIMESTAMP WITH TIME ZONE',
        '2024-05-03',
        '2024-05-03 14:30:00',
        Date.parse('2024-05-03T12:30Z') / 1000,
      ],
    ]);
  });

  test('keep their microseconds in Parquet, also when new records are merged in', async ({ start }) => {
    const rows = [];
    const live = await start({ answer: (q) => q.path === '/l' && json(rows) });
    for (const at of ['2031-03-09T07:15:00.000250Z', '1969-03-09T07:15:00.5Z']) {
      rows.push({ id: rows.length + 1, at });
      await reported(['scrape', `${live.origin}/l`, '--type', 'at=date', '-o', 'fine.parquet', '--new-only']);
    }
    const database = await (await DuckDBInstance.create()).connect();
    const found = await database.runAndReadAll(`SELECT epoch_us("at") FROM '${here('fine.parquet')}' ORDER BY id`);
    expect(found.getRows().flat()).toEqual([
      BigInt(Date.parse('2031-03-09T07:15Z')) * 1000n + 250n,
      BigInt(Date.parse('1969-03-09T07:15Z')) * 1000n + 500_000n,
    ]);
  });

  test('are no change in either, as a baseline', async ({ start }) => {
    const live = await start(shop(12));
    await reported(['scrape', live.url, '--type', 'date=date', '--columns', 'soil,date', '--save-recipe', 'r.yaml']);
    for (const file of ['out.xlsx', 'out.parquet']) {
      await reported(['run', 'r.yaml', '-o', file]);
      const { report } = await reported(['run', 'r.yaml', '-o', file, '--changes', 'changes.jsonl']);
      expect(report.changes).toMatchObject({ baseline: 'output', added: 0, changed: 0, removed: 0 });
    }
  });
});

test("rows that come as a fragment have the page's headings", async ({ start }) => {
  const script = `let at = 0; const load = async () => { rows.insertAdjacentHTML('beforeend', await (await fetch('/rows?from=' + at)).text()); more.hidden = (at += 10) >= 25; }; more.onclick = load; load();`;
  const live = await start({
    count: 25,
    answer: (q, { data }) =>
      q.path === '/rows'
        ? html(
            data
              .slice(q.number('from', 0), q.number('from', 0) + 10)
              .map(({ name, soil, id }) => `<tr><td>${name}<td>${soil}<td>${id}</tr>`)
              .join(''),
          )
        : html(
            layout(
              `<table><thead><tr><th>Plant<th>Soil<th>Height</thead><tbody id="rows"></table><button id="more">Show more</button><script>${script}</script>`,
            ),
          ),
  });
  const { records, report } = await reported(['scrape', live.url]);
  expect([report.source, records]).toEqual([
    'api',
    live.data.map(({ name, soil, id }) => ({ Plant: name, Soil: soil, Height: `${id}` })),
  ]);
});

test("a shop's front and a tree of categories point to crawl, and a plain list does not", async ({ start }) => {
  const kinds = ['trees', 'shrubs', 'bulbs', 'ferns', 'herbs', 'roses'];
  const pages = {
    '/': (data) => `<h2>Featured</h2><ul>${tiles(data)}</ul>`,
    '/kinds': () =>
      `<ul>${kinds.map((kind, n) => `<li><h3><a href="/category/${kind}">All our ${kind}</a></h3><span>(${n + 12})</span></li>`).join('')}</ul>`,
    '/stock': (data) => `<ul>${tiles(data)}</ul>`,
  };
  const live = await start({ count: 8, answer: (q, { data }) => pages[q.path] && html(layout(pages[q.path](data))) });
  const advice = [];
  for (const path of Object.keys(pages)) advice.push((await reported(['scrape', live.origin + path])).report.advice);
  expect(advice).toEqual([
    expect.stringMatching(/front page.*dowser crawl.*'\/plant\/\*'/),
    expect.stringMatching(/categories.*dowser crawl/),
    null,
  ]);
});

test('a column that the first records lack is named before a long run ends', async ({ start }) => {
  const live = await start({ path: '/api/plants?page=1', count: 300, answer: plainApi });
  const { code, stderr } = await reported(['scrape', live.url, '--columns', 'id,nmae']);
  expect([code, stderr.match(/So far, no record has a field "nmae"; name one of id, name/g)?.length]).toEqual([3, 1]);
});
