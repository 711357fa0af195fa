// Child tables, the cache, downloads and a shared table: each at two sizes, through the command and the library.

import { rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { layout, listPage } from '../fixtures/pages.ts';
import { html, json, reply, type Site } from '../fixtures/server.ts';
import { slice } from '../fixtures/sites/case.ts';
import { here, MAIN } from '../tests/support/command.ts';
import { test } from '../tests/support/scraping.ts';
import { measure, printRow } from './measure.ts';

const LIBRARY = resolve(import.meta.dirname, '../dist/index.js');
const QUICK = { delay: 0, concurrency: 8 };

const nursery = (count: number): Site => ({
  count,
  answer(q, { data, origin }) {
    const at = q.number('page', 1);
    const rows = slice(data, at * 20 - 20, 20);
    const next = at * 20 < count ? `<a rel="next" href="/?page=${at + 1}">Next</a>` : '';
    const id = q.path.split('/')[2];
    const review = (n: number) =>
      `<li><b>Reader ${id}-${n}</b> <time>2026-02-0${n}</time><p>It took root in ${n} weeks.</p></li>`;
    if (q.path === '/') return html(listPage(rows, next));
    if (q.path === '/api')
      return json({ total: count, rows: rows.map((row) => ({ ...row, sheet: `${origin}/sheet/${row.id}.pdf` })) });
    if (q.path.startsWith('/sheet/')) return reply('application/pdf', `%PDF-1.4 ${id} ${'x'.repeat(50_000)}\n%%EOF`);
    return (
      q.path.startsWith('/plant/') &&
      html(layout(`<h2>Reviews</h2><ul class="reviews">${[1, 2, 3, 4, 5].map(review).join('')}</ul>`))
    );
  },
});

/** Times one piece of work both ways. `call` is the library's, as source text. */
async function bothWays(args: string[], call: string) {
  const program = `import * as dowser from '${LIBRARY}'; const quick = ${JSON.stringify(QUICK)};
    const { scrape, run, loadRecipe, deliver } = dowser; ${call}`;
  const times = [];
  for (const one of [
    [MAIN, ...args, '--quiet', '--delay', '0', '--concurrency', '8'],
    ['--input-type=module', '-e', program],
  ]) {
    for (const name of ['out.sqlite', 'out.jsonl', 'files', 'new'])
      rmSync(here(name), { recursive: true, force: true });
    times.push((await measure(one, 0)).seconds.toFixed(1));
  }
  return times;
}

for (const count of [100, 2000])
  test(`${count} records`, async ({ start }) => {
    const { url, origin } = await start(nursery(count));
    const api = `${origin}/api?page=1`;
    const toFile = (work: string, output = 'out.jsonl') => `await deliver(${work}, { output: '${output}' })`;
    const saved = (options: string) => toFile(`run(await loadRecipe('r.yaml'), { ...quick, ${options} })`);
    const running = ['run', 'r.yaml', '-o', 'out.jsonl'];
    await measure([MAIN, 'scrape', url, '--quiet', '--delay', '0', '--save-recipe', 'r.yaml'], count);
    await measure([MAIN, 'run', 'r.yaml', '--quiet', '--delay', '0', '--cache', 'cache'], count);
    const boards = Array.from({ length: count / 50 }, (_, n) => `board-${n}.yaml`);
    for (const board of boards)
      writeFileSync(
        here(board),
        `{version: 1, page: "${url}", source: api, request: {url: "${api}"}, records: {path: "$.rows[*]"}, accept: [more]}`,
      );
    const work: [string, string[], string][] = [
      ['A recipe for HTML, for comparison', running, saved('')],
      ['The same, filling a cache', [...running, '--cache', 'new'], saved("cache: 'new'")],
      ['The same, offline', [...running, '--cache', 'cache', '--offline'], saved("cache: 'cache', offline: true")],
      [
        'A child table, with its learning',
        ['scrape', url, '--child', 'reviews', '-o', 'out.sqlite'],
        toFile(`scrape('${url}', { ...quick, child: 'reviews' })`, 'out.sqlite'),
      ],
      [
        'A download of 50 kB for each',
        ['scrape', api, '--download', 'sheet', '-o', 'out.jsonl'],
        toFile(`scrape('${api}', { ...quick, download: ['sheet'] })`),
      ],
      [
        'A shared table, with a recipe for every 50',
        ['run', ...boards, '-o', 'out.sqlite'],
        `for (const name of ${JSON.stringify(boards)}) await deliver(run(await loadRecipe(name), quick), { output: 'out.sqlite', recipeName: name })`,
      ],
    ];
    printRow(`${count} records`, 'Command', 'Library');
    for (const [name, args, call] of work) printRow(name, ...(await bothWays(args, call)));
  });
