// Times `dowser extract` as a whole process, on documents of two sizes.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const MAIN = new URL('../dist/bin/dowser.js', import.meta.url).pathname;
const SIZES = [5000, 50_000];
const CASES = {
  'CSS, three fields': [
    't.html',
    '--css',
    'tbody tr',
    '--field',
    'a=a',
    '--field',
    'b=td:nth-child(2)',
    '--field',
    'c=.c',
  ],
  'XPath, three fields': [
    't.html',
    '--xpath',
    '//tbody/tr',
    '--field',
    'a=td/a',
    '--field',
    'b=td[2]',
    '--field',
    'c=td[3]',
  ],
  'XPath, the next sibling': ['t.html', '--xpath', '//tbody/tr', '--field', 'next=following-sibling::tr[1]/td[1]'],
  'Table, with a type': ['t.html', '--table', '1', '--type', 'Cost=number'],
  'Regex on a field': ['t.html', '--css', 'tbody tr', '--field', 'n=a |> regex:\\d+'],
  'No selector': ['t.html'],
  JSONPath: ['t.json', '--jsonpath', '$.rows[?@.cost > 0]'],
};

const folder = mkdtempSync(join(tmpdir(), 'dowser-bench-'));
const seconds = Object.fromEntries(Object.keys(CASES).map((name) => [name, []]));
for (const size of SIZES) {
  const rows = Array.from({ length: size }, (_, n) => ({
    name: `Plant ${n}`,
    cost: 1 + (n % 977) / 4,
    soil: `soil ${n % 7}`,
  }));
  const cells = rows.map(
    ({ name, cost, soil }, n) => `<tr><td><a href="/p/${n}">${name}</a><td>${cost}<td class="c">${soil}`,
  );
  writeFileSync(
    join(folder, 't.html'),
    `<!doctype html><table><thead><tr><th>Name<th>Cost<th>Soil<tbody>${cells.join('\n')}</table>`,
  );
  writeFileSync(join(folder, 't.json'), JSON.stringify({ rows }));
  for (const [name, args] of Object.entries(CASES)) {
    const times = [0, 1, 2].map(() => {
      const began = performance.now();
      const output = execFileSync(process.execPath, [MAIN, 'extract', '-q', ...args], {
        cwd: folder,
        maxBuffer: 2 ** 28,
      });
      if (output.toString().split('\n').length !== size + 1) throw new Error(`${name} gave another number of records`);
      return (performance.now() - began) / 1000;
    });
    seconds[name].push(times.sort((a, b) => a - b)[1]);
  }
}
rmSync(folder, { recursive: true });

console.log(
  `| Selection | ${SIZES.map((size) => `${size.toLocaleString('en')} rows`).join(' | ')} |\n| --- | --- | --- |`,
);
for (const [name, times] of Object.entries(seconds))
  console.log(`| ${name} | ${times.map((time) => `${time.toFixed(1)} s`).join(' | ')} |`);
