import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from '@playwright/test';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { changing } from '../fixtures/sites/changing.ts';
import { here, launch, MAIN, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const ODD_NAME = "it's $(touch x).yaml";
const RECIPE = `version: 1\npage: http://127.0.0.1:9/?k=\${DOWSER_KEY}\nsource: dom\nrecords: { css: li }\nneedsHeaders: [x-team]\nneedsSignIn: true\n`;

async function shell(script: string, env = {}) {
  const result = await launch('bash', ['-e', '-c', script], env);
  expect(result.code, result.stdout + result.stderr).toBe(0);
  return result.stdout;
}

test("the workflow's shell steps install Dowser, run the recipe and commit its data", async ({ start }) => {
  test.slow();
  const live = await start(changing(25));
  await reported(['scrape', live.url, '--save-recipe', ODD_NAME]);
  await shell(
    'git init -q -b main . && git init -q --bare -b main .git/remote && git remote add origin "$PWD/.git/remote"',
  );
  expect(
    (
      await runCommand([
        'init-ci',
        '--from',
        `./.dowser/${(await shell(`mkdir .dowser && npm pack --silent --ignore-scripts --pack-destination .dowser "$ROOT"`, { ROOT: resolve(import.meta.dirname, '..') })).trim().split('\n').at(-1)}`,
      ])
    ).code,
  ).toBe(0);
  await shell('git add -A && git -c user.name=t -c user.email=t@invalid commit -qm start && git push -q origin main');
  const { steps } = parse(read('.github/workflows/dowser.yml')).jobs.scrape;
  const [install, run, commit] = steps.flatMap((step) => step.run ?? []);
  const night = () => shell(`(${run}) && (${commit})`, { BRANCH: 'main' });
  const published = (path: string) =>
    shell('git -C .git/remote show "main:$FILE"', { FILE: `${path}/${ODD_NAME.replace('yaml', 'jsonl')}` });
  await shell(install, { npm_config_prefer_offline: 'true' });
  // An installed copy, which has no compiler, can pack itself for another repository.
  await shell(`mkdir .git/other && cp -- *.yaml .git/other && cd .git/other && ../../.dowser/tool/node_modules/.bin/dowser init-ci
    tar tf .dowser/dowser.tgz package/dist/bin/dowser.js package/package.json`);
  await night();
  live.data[0].cost = 1;
  await night();
  expect(recordsIn(await published('data'))).toEqual(live.data);
  expect(recordsIn(await published('changes'))).toMatchObject([{ change: 'changed' }]);
  expect([await shell('git status --porcelain'), existsSync(here('x'))]).toEqual(['', false]);
});

test('the workflow names the secrets that its recipes need, and replaces no file unasked', async () => {
  writeFileSync(here('shop.yaml'), RECIPE);
  const { stderr } = await runCommand(['init-ci']);
  expect(stderr).toContain('DOWSER_KEY, DOWSER_SHOP_X_TEAM, DOWSER_STORAGE_STATE');
  const { steps } = parse(read('.github/workflows/dowser.yml')).jobs.scrape;
  const [, source] = /tool (\S+)/.exec(steps[2].run);
  expect(source.startsWith("'git+https:") || existsSync(here(source))).toBe(true);
  expect(steps[4].env).toMatchObject({
    DOWSER_KEY: `\${{ secrets.DOWSER_KEY }}`,
    DOWSER_STORAGE_STATE: `\${{ secrets.DOWSER_STORAGE_STATE }}`,
  });
  expect(steps[4].run).not.toContain('--debug-dir');
  expect((await runCommand(['init-ci'])).code).toBe(2);
  await runCommand(['init-ci', '--provider', 'gitlab', '--from', 'dowser']);
  expect(parse(read('.gitlab-ci.yml'))).toEqual({ include: [{ local: '.gitlab/dowser.yml' }] });
  await shell('bash -n -c "$SCRIPT"', { SCRIPT: parse(read('.gitlab/dowser.yml')).dowser.script.join('\n') });
});

test('the state is saved only after the data is published', async () => {
  writeFileSync(here('shop.yaml'), 'version: 1\npage: http://127.0.0.1:9/\nsource: dom\nrecords: { css: li }\n');
  for (const flags of [[], ['--upload']]) {
    await runCommand(['init-ci', '--from', 'dowser', '--force', ...flags]);
    const { steps } = parse(read('.github/workflows/dowser.yml')).jobs.scrape;
    const saving = steps.findIndex(({ uses }) => uses?.startsWith('actions/cache/save'));
    expect(steps[saving].if).toContain(`steps.${steps[saving - 1].id}.outcome == 'success'`);
    expect([steps[saving - 1].name, steps[4].run]).toEqual([
      expect.stringContaining('the data'),
      expect.stringContaining('--debug-dir'),
    ]);
  }
});

test("on GitLab, a night whose push is refused is in the next night's changes", async ({ start }) => {
  const live = await start(changing(25));
  await reported(['scrape', `${live.origin}/api/plants?page=1`, '--save-recipe', 'shop.yaml']);
  await runCommand(['init-ci', '--provider', 'gitlab', '--from', 'dowser']);
  const [, ...script] = parse(read('.gitlab/dowser.yml')).dowser.script;
  await shell(
    `mkdir -p .dowser/tool/node_modules/.bin && printf '#!/bin/sh\\nexec "%s" "%s" "$@"\\n' "$NODE" "$MAIN" > .dowser/tool/node_modules/.bin/dowser
    chmod +x .dowser/tool/node_modules/.bin/dowser
    git init -q -b main . && git init -q --bare -b main .git/remote && git config "url.$PWD/.git/remote.insteadOf" ci://dowser:t@host/shop.git
    git add -A && git -c user.name=t -c user.email=t@invalid commit -qm start && git push -q .git/remote main`,
    { NODE: process.execPath, MAIN },
  );
  const env = {
    BRANCH: 'main',
    CI_SERVER_PROTOCOL: 'ci',
    DOWSER_PUSH_TOKEN: 't',
    CI_SERVER_FQDN: 'host',
    CI_PROJECT_PATH: 'shop',
  };
  // Each night begins with a fresh checkout and the cache.
  const night = async () =>
    (
      await launch(
        'bash',
        ['-e', '-c', `git fetch -q .git/remote main && git reset -q --hard FETCH_HEAD\n${script.join('\n')}`],
        env,
      )
    ).code;
  expect(await night()).toBe(0);
  live.data[0].cost = 1;
  writeFileSync(here('.git/remote/hooks/pre-receive'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  expect(await night()).not.toBe(0);
  rmSync(here('.git/remote/hooks/pre-receive'));
  expect(await night()).toBe(0);
  expect(recordsIn(await shell('git -C .git/remote show main:changes/shop.jsonl'))).toMatchObject([
    { change: 'changed' },
  ]);
});

test('actionlint accepts the workflow', async () => {
  test.skip(spawnSync('actionlint', ['--version']).status !== 0, 'needs actionlint');
  writeFileSync(here('shop.yaml'), RECIPE);
  for (const flags of [[], ['--upload']]) {
    await runCommand(['init-ci', '--from', 'dowser', '--force', ...flags]);
    expect(await launch('actionlint', ['.github/workflows/dowser.yml'])).toMatchObject({ code: 0, stdout: '' });
  }
});

test('the published JSON Schema is current, and tells a good recipe from a bad one', async () => {
  const published = readFileSync(resolve(import.meta.dirname, '../docs/recipe.schema.json'), 'utf8');
  expect(JSON.parse((await runCommand(['schema'])).stdout)).toEqual(JSON.parse(published));
  const isValid = new Ajv({ strict: false }).compile(JSON.parse(published));
  const examples = [
    ...readFileSync(resolve(import.meta.dirname, '../docs/recipes.md'), 'utf8').matchAll(/```yaml\n(version.*?)```/gs),
  ];
  expect(examples.map(([, text]) => isValid(parse(text)))).toEqual([true, true, ...examples.slice(2).map(() => true)]);
  expect(isValid({ ...parse(RECIPE), paging: { size: 'ten' } })).toBe(false);
});

test("the job commits a recipe's downloads", async () => {
  writeFileSync(here('r.yaml'), `${RECIPE}download: { fields: doc, files: "papers/{title}" }\n`);
  await runCommand(['init-ci', '--from', 'dowser']);
  expect(read('.github/workflows/dowser.yml')).toContain('git add -- data changes papers r.yaml');
});

test("the GitLab job takes a stage that the repository's pipeline has", async () => {
  writeFileSync(here('shop.yaml'), RECIPE);
  for (const [pipeline, stage] of [
    ['{}', 'test'],
    ['stages: [.pre, check, ship]', 'check'],
  ]) {
    writeFileSync(here('.gitlab-ci.yml'), pipeline);
    const { stderr } = await runCommand(['init-ci', '--provider', 'gitlab', '--from', 'dowser', '--force']);
    expect(parse(read(/Wrote (\S+),/.exec(stderr)[1])).dowser.stage).toBe(stage);
  }
});

test('the job lets npm 12 install from a repository or an address', async () => {
  writeFileSync(here('shop.yaml'), RECIPE);
  for (const [from, flag] of [
    ['git+https://example.org/d.git#1', 'git'],
    ['https://example.org/d.tgz', 'remote'],
  ]) {
    await runCommand(['init-ci', '--from', from, '--force']);
    expect(read('.github/workflows/dowser.yml')).toContain(`--allow-${flag}=root`);
  }
});
