// Follows docs/guides/nightly.md in a scratch repository, by the shell steps of the job that it generates.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from '@playwright/test';
import { parse } from 'yaml';
import { changing } from '../fixtures/sites/changing.ts';
import { here, launch, MAIN, read } from './support/command.ts';
import { test } from './support/scraping.ts';

const GUIDE = readFileSync(resolve(import.meta.dirname, '../docs/guides/nightly.md'), 'utf8');
const NAMES = 'alder birch cedar elder fir hazel larch maple oak pine rowan yew'.split(' ');
const TOOL = '.dowser/tool/node_modules/.bin';
// It stands for the job's install step, which tests/ci.spec.ts runs, and spares the waits.
const SHIM = `#!/bin/sh
case $1 in scrape|run) set -- "$@" --delay 0 --retry-for 0;; init-ci) set -- "$@" --from dowser;; esac
exec "${process.execPath}" --import "${resolve(import.meta.dirname, 'support/days-later.mjs')}" "${MAIN}" "$@"
`;

const block = (language: string) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(GUIDE)[1];
const dayAfter = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);

function shell(script: string, env = {}) {
  const PATH = `${here(TOOL)}:${process.env.PATH}`;
  const who = { GIT_AUTHOR_NAME: 't', GIT_COMMITTER_NAME: 't', EMAIL: 't@invalid' };
  return launch('bash', ['-e', '-c', script], { PATH, BRANCH: 'main', ...who, ...env });
}

async function succeeds(script: string, env = {}) {
  const { code, stdout, stderr } = await shell(script, env);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

test('a dozen recipes go through a pull request and three nights, and DuckDB reads them all', async ({ start }) => {
  test.slow();
  const shops = await Promise.all(NAMES.map((_, index) => start({ ...changing(25), host: `127.0.0.${index + 2}` })));
  const [alder, birch, cedar] = shops;
  // Whole prices on the first night must not make a column of integers.
  for (const plant of alder.data) plant.cost = 20;
  mkdirSync(here(TOOL), { recursive: true });
  mkdirSync(here('.dowser/scratch'));
  writeFileSync(here(`${TOOL}/dowser`), SHIM, { mode: 0o755 });
  // A page is learned in the browser, and an API's own address without one.
  const urls = shops.map((shop, index) => (index < 3 ? shop.url : `${shop.origin}/api/plants?page=1`));
  writeFileSync(here('shops.txt'), NAMES.map((name, index) => `${name} ${urls[index]}\n`).join(''));
  await succeeds(`git init -q -b main . && git init -q --bare -b main .git/remote
    git remote add origin "$PWD/.git/remote"
    ${block('sh').replaceAll('/tmp/', '.dowser/scratch/')}
    git push -q origin main`);
  const { scrape, check } = parse(read('.github/workflows/dowser.yml')).jobs;
  const [, run, commit, status] = scrape.steps.flatMap((step) => step.run ?? []);

  for (const shop of shops) shop.log = [];
  const recipe = read('recipes/alder.yaml');
  writeFileSync(here('recipes/alder.yaml'), recipe.replace('[ id, name, cost ]', '[ id, cost ]'));
  const checked = await succeeds(check.steps.at(-1).run);
  expect(checked.replace(/ +/g, ' ')).toContain(block('text').replace(/ +/g, ' '));
  expect(checked.match(/Same records/g)).toHaveLength(11);
  writeFileSync(here('recipes/alder.yaml'), recipe.replace('/api/plants', '/api/typo'));
  expect(await shell(check.steps.at(-1).run)).toMatchObject({ code: 1, stdout: expect.stringContaining('/api/typo') });
  expect(shops.flatMap(({ log }) => log)).toEqual([]);
  writeFileSync(here('recipes/alder.yaml'), recipe);

  const wanted = [];
  async function night(days: number, ...down: typeof shops) {
    const env = { DAYS_LATER: `${days}`, GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: here('.dowser/scratch/summary') };
    writeFileSync(env.GITHUB_STEP_SUMMARY, '');
    const { code, stderr } = await shell(run, env);
    expect(code, stderr).toBe(down.length > 0 ? 1 : 0);
    await succeeds(`(${commit})\n${status}`, env);
    for (const [index, shop] of shops.entries())
      if (!down.includes(shop))
        wanted.push(...shop.data.map(({ id, cost }) => [NAMES[index], dayAfter(days), `${id}`, cost]));
    return readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8');
  }
  await night(0);
  alder.data[3].cost = 14.99;
  expect(await night(1)).toMatch(/Alerts.*14\\?\.99/s);
  birch.state.downFrom = 1;
  expect(await night(2, birch)).toMatch(/birch.*503/);
  birch.state.downFrom = undefined;
  cedar.state.version = 2;
  expect(await night(3)).toMatch(/cedar.*ealed/);

  await succeeds('git clone -q .git/remote .dowser/scratch/clone');
  expect(read('.dowser/scratch/clone/recipes/cedar.yaml')).toContain('/v2/catalog');
  const duck = await (await DuckDBInstance.create()).connect();
  const table = await duck.runAndReadAll(block('sql').replace('data', here('.dowser/scratch/clone/data')));
  const inOrder = (rows) => rows.map((row) => JSON.stringify(row)).sort();
  expect(inOrder(table.getRowsJson())).toEqual(inOrder(wanted));
});
