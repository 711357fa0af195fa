// What Dowser cannot read, or did not write, it does not destroy.
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { deliver } from 'dowser';
import ExcelJS from 'exceljs';
import { unzipSync, zipSync } from 'fflate';
import Database from 'libsql';
import { readBack } from '../dist/output/read-back.js';
import { json } from '../fixtures/server.ts';
import { dayOf } from '../fixtures/sites/newsroom.ts';
import { dowser, here, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test as base } from './support/scraping.ts';

const FORMATS = ['jsonl', 'json', 'csv', 'xlsx', 'parquet', 'sqlite'];
const range = (count: number) => Array.from({ length: count }, (_, n) => n);
const cafes = (count: number, from = 100) =>
  range(count).map((n) => ({ id: from + n * 3, title: `Café ${from + n * 3}`, date: dayOf(n), price: n + 0.5 }));

/** The recipes `a.yaml` and `b.yaml` each read the list of their name in `lists`. */
const test = base.extend({
  async lists({ start }, use) {
    const lists = { a: cafes(20), b: cafes(20, 500), gate: undefined };
    const { origin } = await start({
      async answer(q) {
        const list = lists[q.path.slice(1)];
        if (list) await lists.gate?.();
        return list && json(list);
      },
    });
    for (const name of ['a', 'b']) {
      const url = `${origin}/${name}`;
      const recipe = { version: 1, page: url, source: 'api', request: { url }, records: { path: '$[*]' } };
      writeFileSync(here(`${name}.yaml`), JSON.stringify(recipe));
    }
    await use(lists);
  },
});

const runA = (file: string, ...more: string[]) => reported(['run', 'a.yaml', '-o', file, ...more]);
const runBoth = (file: string) => reported(['run', 'a.yaml', 'b.yaml', '-o', file]);
const bytesOf = (name: string) => readFileSync(here(name)).toString('latin1');
const copiesOf = (stem: string) => readdirSync(here()).filter((name) => name.startsWith(`${stem}.20`));
const annotate = (name: string, heading: string, lineEnd = '\n') =>
  writeFileSync(
    here(name),
    read(name)
      .trimEnd()
      .split('\n')
      .map((line, n) => `${line},${n ? `note ${n}` : heading}${lineEnd}`)
      .join(''),
  );

async function rowsIn(name: string) {
  const rows = [];
  for await (const row of readBack({ path: here(name), format: name.split('.').at(-1) })) rows.push(row);
  return rows;
}

test.describe('a count that has collapsed', () => {
  for (const format of FORMATS)
    test(`replaces no ${format} file until it is accepted`, async ({ lists }) => {
      await runA(`a.${format}`);
      lists.a = cafes(3);
      expect([(await runA(`a.${format}`)).code, (await rowsIn(`a.${format}`)).length]).toEqual([3, 20]);
      expect([(await runA(`a.${format}`, '--accept-count')).code, (await rowsIn(`a.${format}`)).length]).toEqual([
        0, 3,
      ]);
    });

  test('is a doubt for extract and for an iterable too', async () => {
    await deliver(cafes(20), { output: here('a.csv') });
    writeFileSync(here('few.json'), JSON.stringify(cafes(3)));
    expect((await runCommand(['extract', 'few.json', '-o', 'a.csv'])).code).toBe(3);
    expect((await deliver(cafes(3), { output: here('a.csv') })).report.status).toBe('partial');
    expect([
      (await rowsIn('a.csv')).length,
      (await runCommand(['extract', 'few.json', '-o', 'a.csv', '--accept-count'])).code,
    ]).toEqual([20, 0]);
  });

  for (const output of [['-o', 'a.csv'], []])
    test(`is held against all of an archive ${output.length > 0 ? 'in a file' : 'in the state'}`, async ({ lists }) => {
      const command = ['run', 'a.yaml', ...output, '--state', 'state'];
      for (const from of [100, 400, 700]) {
        lists.a = cafes(20, from);
        await reported([...command, '--new-only']);
      }
      expect((await reported(command)).report).toMatchObject({
        status: 'partial',
        reason: expect.stringContaining('60 records'),
      });
    });

  for (const state of [['--state', 'state'], []])
    test(`short of which an archive is still kept beside, ${state.length > 0 ? 'with' : 'without'} a state`, async ({
      lists,
    }) => {
      await runA('a.csv', '--new-only', ...state);
      lists.a = [...cafes(5, 900), ...lists.a.slice(0, 15)];
      await runA('a.csv', '--new-only', ...state);
      expect((await runA('a.csv', ...state)).code).toBe(0);
      expect([(await rowsIn('a.csv')).length, (await rowsIn(copiesOf('a')[0])).length]).toEqual([20, 25]);
    });
});

for (const [name, file, content] of [
  ['cannot be read', 'a.jsonl', '{"id":1}\nmy notes\n'],
  ['is no workbook', 'a.xlsx', 'my notes'],
  ['holds another table', 'a.csv', 'id,Item,Spent,Left\n1,Rent,700,90\n'],
  ['has some of their columns and none of their values', 'a.csv', 'title,price\nMy own bench,7\n'],
  ['has the rows of several recipes', 'a.csv', 'id,title,date,price,_recipe\n1,x,,,b\n'],
  ['has been appended to', 'a.csv', 'scraped_at,id,title,date,price\nyesterday,1,x,,\n'],
])
  test(`the records go beside a file that ${name}`, async () => {
    writeFileSync(here(file), content);
    const { report, outputFile } = await deliver(cafes(4), { output: here(file), changes: here('c.jsonl') });
    expect([report.doubts[0].kind, read(file), outputFile]).toEqual([
      'file',
      content,
      here(file.replace('.', '.partial.')),
    ]);
  });

test.describe('a CSV that a spreadsheet has saved', () => {
  const american = (_: string, year: string, month: string, day: string) => `${Number(month)}/${Number(day)}/${year}`;
  const SAVES = {
    'as Windows-1252': (text) => Buffer.from(text.replaceAll('\n', '\r\n'), 'latin1'),
    'as UTF-16 with tabs': (text) => Buffer.from(`\ufeff${text.replaceAll(',', '\t')}`, 'utf16le'),
    'with a title and an empty row on top': (text) => `Cafés,,,\n,,,\n${text}`,
    'with semicolons, decimal commas and German dates': (text) =>
      text
        .replaceAll(',', ';')
        .replaceAll('.5', ',50')
        .replace(/(\d{4})-(\d\d)-(\d\d)/g, '$3.$2.$1'),
    'with American dates': (text) => text.replace(/(\d{4})-(\d\d)-(\d\d)/g, american),
    'with a space after each comma': (text) => text.replaceAll(',', ', '),
    'with its headings in capitals': (text) => text.replace(/.*/, (header) => header.toUpperCase()),
  };
  for (const [name, save] of Object.entries(SAVES)) {
    const resave = (file: string) => writeFileSync(here(file), save(read(file)));

    test(`${name} keeps the rows of other recipes`, async ({ lists }) => {
      await runBoth('all.csv');
      resave('all.csv');
      lists.a = cafes(21);
      const { code, stderr } = await runA('all.csv');
      expect([code, (await rowsIn('all.csv')).map(({ title }) => title)], stderr).toEqual([
        0,
        [...lists.a, ...lists.b].map(({ title }) => title),
      ]);
    });

    test(`${name} has the same records, with no id to know them by`, async ({ lists }) => {
      lists.a = lists.a.map(({ id, ...one }, n) => ({ ...one, title: `Café ${n % 2}` }));
      await runA('a.csv');
      resave('a.csv');
      expect((await runA('a.csv', '--changes', 'c.jsonl')).report.changes).toMatchObject({
        added: 0,
        changed: 0,
        removed: 0,
      });
      writeFileSync(here('a.csv'), save(read('a.csv').replace('\ufeff', '')));
      lists.a.unshift({ title: 'Café 2', date: dayOf(0), price: 9 });
      const { code, stderr } = await runA('a.csv', '--new-only');
      expect([code, (await rowsIn('a.csv')).length], stderr).toEqual([0, 21]);
    });
  }

  test('in an encoding that nothing confirms is left as it is', async ({ lists }) => {
    lists.a = lists.a.map((one) => ({ ...one, title: `Čaj ${one.id}` }));
    await runBoth('all.csv');
    // Windows-1250 has Č where Windows-1252 has È.
    writeFileSync(here('all.csv'), Buffer.from(read('all.csv').replaceAll('Č', 'È'), 'latin1'));
    const before = bytesOf('all.csv');
    const { code, stderr } = await runA('all.csv');
    expect([code, bytesOf('all.csv'), stderr]).toEqual([3, before, expect.stringContaining('"CSV UTF-8"')]);
  });
});

test.describe("a person's column", () => {
  const notesIn = async (file: string, name: string) => (await rowsIn(file)).map((row) => [row.id, row[name]]);

  for (const [name, first, more, heading, lineEnd] of [
    ['in a shared table', runBoth, [], 'my notes', '\n'],
    ['in a file that a spreadsheet saved', runA, [], 'notes', '\r\n'],
    ['that the state does not know', (file) => runA(file, '--state', 's'), ['--state', 's'], 'notes', '\n'],
    ['in a file that is added to', runA, ['--since', '30d'], 'Notes', '\n'],
  ] as const)
    test(`${name} stays with its rows, night after night`, async ({ lists }) => {
      await first('t.csv');
      annotate('t.csv', heading, lineEnd);
      const before = await notesIn('t.csv', heading);
      lists.a = [{ ...lists.a[0], id: 7, title: 'New' }, ...lists.a];
      for (const price of [98, 99]) {
        lists.a[4].price = price;
        const { code, report, stderr } = await runA('t.csv', ...more, '--changes', 'c.jsonl');
        expect([code, report.changes.changed, await notesIn('t.csv', heading), copiesOf('t')], stderr).toEqual([
          0,
          1,
          [['7', ''], ...before],
          [],
        ]);
      }
    });

  test('follows a row whose date has moved', async ({ lists }) => {
    lists.a = lists.a.map(({ id, ...one }) => one);
    await runA('t.csv');
    annotate('t.csv', 'My notes');
    const before = await notesIn('t.csv', 'My notes');
    lists.a = lists.a.map((one) => ({ ...one, date: dayOf(40) }));
    await runA('t.csv');
    expect([await notesIn('t.csv', 'My notes'), copiesOf('t')]).toEqual([before, []]);
  });

  test('is kept in a copy where its row is gone', async ({ lists }) => {
    await runA('t.csv');
    annotate('t.csv', 'my notes');
    const before = read('t.csv');
    lists.a.pop();
    const { stderr } = await runA('t.csv');
    expect([read(copiesOf('t')[0]), stderr]).toEqual([before, expect.stringContaining('"my notes"')]);
  });

  test('is not made of a field that the site has dropped, or that was left out', async ({ lists }) => {
    lists.a[3].offer = '2 for 1';
    await runA('t.csv');
    lists.a = cafes(20);
    await runA('t.csv');
    expect([Object.keys((await rowsIn('t.csv'))[0]), copiesOf('t').length]).toEqual([
      ['id', 'title', 'date', 'price'],
      1,
    ]);
    await runA('t.csv', '--columns', 'name=title');
    expect([Object.keys((await rowsIn('t.csv'))[0]), copiesOf('t').length]).toEqual([['name'], 1]);
  });

  test('stays in a workbook, which is kept once as it was saved', async ({ lists }) => {
    await runA('t.xlsx');
    const book = await new ExcelJS.Workbook().xlsx.readFile(here('t.xlsx'));
    book.worksheets[0].getColumn(5).values = ['seen', 'yes', 'no'];
    await book.xlsx.writeFile(here('t.xlsx'));
    for (const _ of range(2)) {
      lists.a.reverse();
      await runA('t.xlsx');
    }
    expect([(await notesIn('t.xlsx', 'seen')).slice(0, 3), copiesOf('t').length]).toEqual([
      [
        ['100', 'yes'],
        ['103', 'no'],
        ['106', null],
      ],
      1,
    ]);
  });
});

test('a sheet stays in a workbook whose records have an empty drawing, as LibreOffice saves it', async ({ lists }) => {
  await runA('a.xlsx');
  const book = await new ExcelJS.Workbook().xlsx.readFile(here('a.xlsx'));
  book.addWorksheet('Mine').addRow(['hello']);
  const saved = unzipSync(await book.xlsx.writeBuffer());
  const codes = [];
  for (const drawn of ['<xdr:twoCellAnchor/>', '']) {
    const parts = {
      'xl/worksheets/_rels/sheet1.xml.rels': Buffer.from(
        '<Relationships><Relationship Id="r1" Type="relationships/drawing" Target="../drawings/drawing1.xml"/></Relationships>',
      ),
      'xl/drawings/drawing1.xml': Buffer.from(`<xdr:wsDr>${drawn}</xdr:wsDr>`),
    };
    writeFileSync(here('a.xlsx'), zipSync({ ...saved, ...parts }));
    lists.a[0].price++;
    codes.push((await runA('a.xlsx')).code);
  }
  expect(codes).toEqual([3, 0]);
});

test("a person's row is kept in a copy", async ({ lists }) => {
  await runA('t.csv', '--state', 's');
  const before = `${read('t.csv')}7,My own,,1\n`;
  writeFileSync(here('t.csv'), before);
  await runA('t.csv', '--state', 's');
  expect([(await rowsIn('t.csv')).length, copiesOf('t').map((name) => read(name))]).toEqual([lists.a.length, [before]]);
});

test('a database of other things is left as it is', async () => {
  await deliver([{ id: 100, role: 'Harbour keeper', salary: 1 }], { output: here('a.sqlite') });
  const { report } = await deliver(cafes(4), { output: here('a.sqlite') });
  expect([report.doubts[0].kind, (await rowsIn('a.sqlite')).length]).toEqual(['file', 1]);
});

test('--new-only adds what its file lacks, though a run into another has shown it to the state', async ({ lists }) => {
  await runA('t.csv', '--new-only', '--state', 's');
  lists.a = [...cafes(2, 900), ...lists.a];
  await runA('whole.jsonl', '--state', 's');
  const counts = [];
  for (const _ of range(2)) counts.push((await runA('t.csv', '--new-only', '--state', 's')).report.records);
  const { report } = await runA('whole.jsonl', '--state', 's', '--changes', 'c.jsonl');
  expect([counts, (await rowsIn('t.csv')).length, report.changes.removed]).toEqual([[2, 0], 22, 0]);
});

test("a person's sheet stays in its workbook", async ({ lists }) => {
  await runBoth('all.xlsx');
  const book = await new ExcelJS.Workbook().xlsx.readFile(here('all.xlsx'));
  book.addWorksheet('Sums').addRow(['Total', { formula: 'SUM(records!E:E)', result: 400 }]);
  await book.xlsx.writeFile(here('all.xlsx'));
  lists.a[0].price = 50;
  const { code, stderr } = await runA('all.xlsx');
  const once = bytesOf('all.xlsx');
  await runA('all.xlsx');
  const [records, sums] = (await new ExcelJS.Workbook().xlsx.readFile(here('all.xlsx'))).worksheets;
  expect([code, records.getCell('E2').value, records.getCell('A1').font.bold, records.rowCount], stderr).toEqual([
    0,
    50,
    true,
    41,
  ]);
  expect([sums.name, sums.getCell('B1').value, bytesOf('all.xlsx') === once, copiesOf('all').length]).toEqual([
    'Sums',
    { formula: 'SUM(records!E:E)' },
    true,
    1,
  ]);
});

for (const [name, commands, count] of [
  ['of two recipes', [['a.yaml'], ['b.yaml']], 4002],
  [
    'for what is new',
    [
      ['a.yaml', '--new-only'],
      ['a.yaml', '--new-only'],
    ],
    2021,
  ],
] as const)
  test(`two runs at once ${name} lose and repeat no row`, async ({ lists }) => {
    await runBoth('all.csv');
    Object.assign(lists, { a: cafes(2001), b: cafes(2001, 50_000) });
    const waiting = [];
    lists.gate = () => new Promise((go) => waiting.push(go) === 2 && waiting.map((one) => one()));
    const runs = await Promise.all(commands.map((words) => dowser(['run', ...words, '-o', 'all.csv', '--delay', '0'])));
    expect([runs.map(({ code }) => code), parse(read('all.csv')).length - 1]).toEqual([[0, 0], count]);
    expect(readdirSync(here()).filter((one) => one.startsWith('.'))).toEqual([]);
  });

for (const format of ['csv', 'sqlite'])
  for (const flag of ['--changes', '--save-recipe', '--report'])
    test(`a ${format} file stays as it was if ${flag} cannot be written`, async ({ lists }) => {
      test.skip(!existsSync('/dev/full'), 'needs /dev/full');
      const command = [
        'scrape',
        JSON.parse(read('a.yaml')).page,
        '-o',
        `a.${format}`,
        '--state',
        'state',
        '--delay',
        '0',
      ];
      await runCommand(command);
      const before = bytesOf(`a.${format}`);
      lists.a[2].price = 77;
      symlinkSync('/dev/full', here('full'));
      expect([(await runCommand([...command, flag, 'full'])).code, bytesOf(`a.${format}`)]).toEqual([1, before]);
      await runCommand([...command, '--changes', 'c.jsonl']);
      expect(recordsIn(read('c.jsonl')).map(({ fields }) => Object.keys(fields))).toEqual([['price']]);
    });

test('- is standard output, for one thing at a time', async ({ lists: _ }) => {
  const { code, stdout } = await runCommand(['run', 'a.yaml', '--delay', '0', '-o', 'a.csv', '--report', '-']);
  expect([code, JSON.parse(stdout).records, existsSync(here('-'))]).toEqual([0, 20, false]);
  expect((await runCommand(['run', 'a.yaml', '--changes', '-'])).code).toBe(2);
});

test.describe('a column that is unique so far', () => {
  const inspections = () =>
    range(30).map((n) => ({ permit_number: `P${n * 7}`, place: `Diner ${n}`, date: dayOf(n + 2), score: n * 2 }));

  for (const format of FORMATS)
    for (const flags of [['--new-only'], ['--since', '1d']])
      test(`makes no two rows of a ${format} file into one, with ${flags[0]}`, async ({ lists }) => {
        lists.a = inspections();
        await runA(`a.${format}`);
        // The first place's earlier inspection is still shown, and the second's no longer is.
        const again = [5, 29].map((n) => ({ ...lists.a[n], date: dayOf(0), score: 99 }));
        lists.a = [...again, ...lists.a.slice(0, -1)];
        await runA(`a.${format}`, ...flags);
        const scores = (await rowsIn(`a.${format}`)).map(({ place, score }) => `${place} ${score}`);
        expect(scores.sort()).toEqual(
          [...inspections(), ...again].map(({ place, score }) => `${place} ${score}`).sort(),
        );
      });

  test("leaves a database's row, with what a person added, to the record that it was", async ({ lists }) => {
    lists.a = inspections();
    await runA('a.sqlite');
    const database = new Database(here('a.sqlite'));
    database.exec("ALTER TABLE records ADD COLUMN note; UPDATE records SET note = 'seen' WHERE permit_number = 'P35'");
    lists.a.unshift({ ...lists.a[5], date: dayOf(0), score: 99 });
    lists.a[1].score = 1;
    const { report } = await runA('a.sqlite', '--changes', 'c.jsonl');
    const rows = database
      .prepare("SELECT _key, score, note FROM records WHERE permit_number IN ('P0', 'P35') ORDER BY rowid")
      .raw(true)
      .all([]);
    database.close();
    expect(rows).toEqual([
      ['P0', 1, null],
      ['P35', 10, 'seen'],
      ['P35#2', 99, null],
    ]);
    expect(report.changes).toMatchObject({ added: 1, changed: 1, removed: 0 });
  });
});

for (const heading of ['No.', 'number', 'id'])
  for (const format of ['csv', 'sqlite'])
    test(`a column "${heading}" that only numbers the rows of a ${format} file makes none of them new`, async ({
      lists,
    }) => {
      const tenders = (count: number) =>
        range(count).map((n) => ({ [heading]: n + 1, subject: `Lot ${count - n}`, desk: `Desk ${(count - n) % 3}` }));
      const subjects = async () => (await rowsIn(`a.${format}`)).map(({ subject }) => subject).sort();
      lists.a = tenders(30);
      await runA(`a.${format}`);
      for (const [count, ...flags] of [[33], [36], [39, '--new-only'], [42, '--new-only']] as const) {
        lists.a = tenders(count);
        const { report } = await runA(`a.${format}`, ...flags, '--changes', 'c.jsonl');
        expect(await subjects()).toEqual(lists.a.map(({ subject }) => subject).sort());
        expect(report.changes).toMatchObject({ added: 3, changed: 0, removed: 0 });
      }
    });
