import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { json } from '../fixtures/server.ts';
import { plain, plainApi } from '../fixtures/sites/case.ts';
import { credentials } from '../fixtures/sites/credentials.ts';
import { pages } from '../fixtures/sites/pages.ts';
import { verdicts } from '../fixtures/sites/verdicts.ts';
import { dowser, here, launch, MAIN } from './support/command.ts';
import { test } from './support/scraping.ts';

const FAST = ['--delay', '0'];
const NO_BROWSER = { DOWSER_BROWSER: '/no/such/browser' };
const read = (name: string) => readFileSync(here(name), 'utf8');
const lines = (text: string) => text.split('\n').filter(Boolean);
const data = { path: '/api/plants', answer: plainApi };
const hasProgram = (name: string) => process.platform === 'linux' && existsSync(`/usr/bin/${name}`);

test('scrapes, reports and saves a recipe that runs with no browser', async ({ start }) => {
  const live = await start(plain);
  const first = await dowser(['scrape', live.url, ...FAST, '--report', 'r.json', '--save-recipe', 'r.yaml']);
  expect([first.code, lines(first.stdout).map((line) => JSON.parse(line))]).toEqual([0, live.data]);
  expect(JSON.parse(read('r.json'))).toMatchObject({
    status: 'complete',
    source: 'api',
    records: 87,
    expected: 87,
    requests: live.log.length,
    pagesRendered: 1,
    healed: false,
    scope: {},
  });
  expect(read('r.yaml')).toMatch(/^# A Dowser recipe[\s\S]*version: 1/);
  const again = await dowser(['run', 'r.yaml', ...FAST, '--quiet'], NO_BROWSER);
  expect(again).toEqual({ code: 0, stdout: first.stdout, stderr: '' });
});

test('the format follows the extension, in any letter case', async ({ start }) => {
  const live = await start(data);
  await Promise.all(['a.JSON', 'a.csv', 'a.ndjson'].map((name) => dowser(['scrape', live.url, ...FAST, '-o', name])));
  expect(JSON.parse(read('a.JSON'))).toEqual(live.data);
  expect(lines(read('a.ndjson'))).toHaveLength(87);
  expect(parse(read('a.csv'), { columns: true })[1]).toMatchObject({
    name: live.data[1].name,
    'grower.code': 'G1',
    'grower.organic': 'false',
  });
});

test('a limit is exit 0, and the report says that it was reached', async ({ start }) => {
  const live = await start(data);
  const { code, stdout } = await dowser(['scrape', live.url, ...FAST, '--limit', '13', '--report', 'r.json']);
  expect([code, lines(stdout).length, JSON.parse(read('r.json')).limited]).toEqual([0, 13, true]);
  expect(live.log.filter(({ url }) => url.includes('page=4'))).toEqual([]);
});

test('a partial run is exit 3, and its records go beside an existing file', async ({ start }) => {
  const live = await start(verdicts['a cap below the total']);
  writeFileSync(here('out.json'), 'yesterday');
  const { code, stderr } = await dowser(['scrape', live.url, ...FAST, '-o', 'out.json']);
  expect([code, read('out.json'), JSON.parse(read('out.partial.json')).length]).toEqual([3, 'yesterday', 50]);
  expect(lines(stderr).at(-1)).toMatch(/50 of 87.*out\.partial\.json/);
});

test('a refusal is exit 4, names the rule, and still writes the report', async ({ start }) => {
  const live = await start({ ...plain, robots: 'User-agent: *\nDisallow: /api' });
  const { code, stdout, stderr } = await dowser([
    'scrape',
    live.url,
    ...FAST,
    '--report',
    'r.json',
    '--format',
    'json',
  ]);
  expect([code, stdout, JSON.parse(read('r.json')).status]).toEqual([4, '', 'refused']);
  expect(stderr).toContain('"Disallow: /api"');
});

test('steps are taken in the order typed, and a typed password is not saved', async ({ start }) => {
  const site = pages['a search form, by steps'];
  const live = await start({
    ...site,
    app: { ...site.app, before: `<input type="password" id="p">${site.app.before}` },
  });
  const steps = [
    '--fill',
    '#p=hunter2=x',
    '--fill',
    'input[name=w]=dwarf',
    '--select',
    'ground=peat',
    '--click',
    'Search',
  ];
  const first = await dowser([
    'scrape',
    live.url,
    ...FAST,
    ...steps,
    '--save-recipe',
    'r.yaml',
    '--report',
    'r.json',
    '-v',
  ]);
  expect(lines(first.stdout)).toHaveLength(
    live.data.filter(({ name, soil }) => name.includes('dwarf') && soil === 'peat').length,
  );
  expect(JSON.parse(read('r.json')).scope).toEqual({ soil: 'peat', word: 'dwarf' });
  expect(read('r.yaml') + first.stderr).not.toContain('hunter2');
  expect(read('r.yaml')).toContain('{DOWSER_PASSWORD}');
});

test('a key in the URL is saved as the name of a variable', async ({ start }) => {
  const live = await start({
    path: '/api/plants?api_key=k3y%2Fs3cret',
    answer: (q, site) => q.query.get('api_key') === 'k3y/s3cret' && plainApi(q, site),
  });
  const first = await dowser(['scrape', live.url, ...FAST, '--save-recipe', 'r.yaml', '--report', 'r.json', '-v']);
  expect(read('r.yaml') + read('r.json') + first.stderr).not.toContain('s3cret');
  expect(await dowser(['run', 'r.yaml'])).toMatchObject({ code: 2, stderr: expect.stringContaining('DOWSER_API_KEY') });
  expect(await dowser(['run', 'r.yaml', ...FAST], { DOWSER_API_KEY: 'k3y/s3cret' })).toMatchObject({
    code: 0,
    stdout: first.stdout,
  });
});

test('a recipe that was made with a header asks for it again', async ({ start }) => {
  const live = await start(credentials["the user's own header"]);
  await dowser([
    'scrape',
    live.url,
    ...FAST,
    '--header',
    'Authorization: Bearer mine-5e1c7a9b',
    '--save-recipe',
    'r.yaml',
  ]);
  expect(await dowser(['run', 'r.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--header "authorization'),
  });
});

test("a recipe's input takes another value", async ({ start }) => {
  const live = await start({ answer: (q, site) => json(site.data.filter(({ soil }) => soil === q.query.get('soil'))) });
  writeFileSync(
    here('r.yaml'),
    `version: 1\npage: ${live.url}\nsource: api\ninputs: { soil: [query.soil] }\nrequest: { url: "${live.url}l?soil=clay" }\nrecords: { path: "$[*]" }`,
  );
  const { stdout } = await dowser(['run', 'r.yaml', '--input', 'soil=peat', ...FAST]);
  expect(lines(stdout).map((line) => JSON.parse(line))).toEqual(live.data.filter(({ soil }) => soil === 'peat'));
});

test.describe('bad input gets one sentence and overwrites nothing', () => {
  const cases: Record<string, [args: (url: string) => string[], code: number, says: RegExp, env?: object]> = {
    'a URL with no scheme': [() => ['scrape', 'example.org/list'], 2, /write it as https:\/\/example.org\/list/],
    'a file URL': [() => ['scrape', 'file:///etc/passwd'], 2, /not an http or https URL/],
    'an unknown option': [(url) => ['scrape', url, '--dealy', '1'], 2, /did you mean --delay/],
    'a delay that is no number': [(url) => ['scrape', url, '--delay', 'soon'], 2, /--delay cannot be "soon"/],
    'a negative limit': [(url) => ['scrape', url, '--limit', '-1'], 2, /--limit cannot be -1/],
    'an unknown format': [(url) => ['scrape', url, '--format', 'doc'], 2, /jsonl, json, csv/],
    'a header with a line break': [(url) => ['scrape', url, '--header', 'A: b\r\nC: d'], 2, /--header/],
    'an unwritable report': [(url) => ['scrape', url, '--report', 'no/folder/r.json'], 2, /Cannot write no\/folder/],
    'one file for two things': [(url) => ['scrape', url, '--report', 'out.jsonl'], 2, /two different things/],
    'a 404': [(url) => ['scrape', `${url}gone`], 1, /404 Not Found; check the address/],
    'no browser': [(url) => ['scrape', url], 1, /install-browser/, NO_BROWSER],
    'a missing recipe': [() => ['run', 'none.yaml'], 2, /Cannot read the recipe none.yaml/],
    'a file that is no recipe': [() => ['run', 'kept.yaml'], 2, /not a Dowser recipe/],
  };
  const complaints = (stderr: string) => lines(stderr).filter((line) => !/ info: (?:Opening|Rendering) /.test(line));
  for (const [name, [args, code, says, env]] of Object.entries(cases)) {
    test(name, async ({ start }) => {
      const live = await start(plain);
      for (const file of ['out.jsonl', 'kept.yaml']) writeFileSync(here(file), 'precious');
      const [verb, ...rest] = args(live.url);
      const result = await dowser(
        [verb, '-o', 'out.jsonl', ...(verb === 'scrape' ? ['--save-recipe', 'kept.yaml'] : []), ...rest],
        env,
      );
      expect([result.code, complaints(result.stderr)]).toEqual([code, [expect.stringMatching(says)]]);
      expect([readdirSync(here()).sort(), read('out.jsonl'), read('kept.yaml')]).toEqual([
        ['kept.yaml', 'out.jsonl'],
        'precious',
        'precious',
      ]);
      if (code === 2) expect(live.log).toEqual([]);
    });
  }

  test('a host that is down', async ({ start }) => {
    const live = await start(plain);
    live.close();
    const { code, stderr } = await dowser(['scrape', live.url]);
    expect([code, complaints(stderr)]).toEqual([1, [expect.stringContaining('Cannot connect to 127.0.0.1')]]);
  });
});

test('JSON logs are a line each', async ({ start }) => {
  const { stderr } = await dowser(['scrape', (await start(data)).url, ...FAST, '--log-format', 'json', '-v']);
  const entries = lines(stderr).map((line) => JSON.parse(line));
  expect(entries.at(-1)).toMatchObject({ level: 'info', status: 'complete', records: 87 });
  expect(entries.map(({ level }) => level)).toContain('debug');
});

test("a site's control codes reach neither stream", async ({ start }) => {
  const evil = '\u001b[2J\u009b31m\u0007';
  const live = await start({
    path: '/l?page=1',
    answer: (q) => json(q.number('page') < 3 ? { rows: [{ id: q.number('page'), evil }], total: 9 } : { error: evil }),
  });
  const { stdout, stderr } = await dowser(['scrape', live.url, ...FAST, '--retry-for', '0']);
  expect(stdout + stderr).not.toMatch(/(?!\n)\p{Cc}/u);
  expect([JSON.parse(lines(stdout)[0]).evil, stderr.includes('\\u001b[2J')]).toEqual([evil, true]);
});

test('a terminal gets a progress bar and a summary', async ({ start }) => {
  test.skip(!hasProgram('script'), 'needs script(1) for a terminal');
  const command = `'${process.execPath}' '${MAIN}' scrape ${(await start(data)).url} --delay 0.15 -o out.csv`;
  const { stdout } = await launch('script', ['-qec', command, '/dev/null'], { TERM: 'xterm' });
  expect(stdout).toMatch(/█+░+ \d+\/87 records, \d+ s left/);
  expect(stdout).toMatch(
    /Complete: 87 records[\s\S]*Source .*api\/plants[\s\S]*Paging .*by page number[\s\S]*Columns +id, name, cost[\s\S]*Why .*total of 87/,
  );
});

test('a reader that leaves ends the run quietly', async ({ start }) => {
  const live = await start({ ...data, count: 5000 });
  const script = `set -o pipefail; "$0" "$1" scrape "$2" --delay 0.01 --quiet | head -2`;
  const { code, stdout, stderr } = await launch('bash', ['-c', script, process.execPath, MAIN, live.url]);
  expect([code, lines(stdout).length, stderr]).toEqual([0, 2, '']);
  expect(live.log.length).toBeLessThan(100);
});

test('Ctrl-C leaves valid output and no browser', async ({ start }) => {
  test.skip(!hasProgram('pgrep'), 'needs pgrep');
  const live = await start({ ...credentials['a signature on every call'], count: 3000 });
  const running = dowser(['scrape', live.url, '--delay', '0.05', '--format', 'json', '--report', 'r.json']);
  await expect.poll(() => lines(running.output.stdout).length, { timeout: 60_000 }).toBeGreaterThan(15);
  const [browser] = lines(execFileSync('pgrep', ['-P', `${running.child.pid}`]).toString());
  running.child.kill('SIGINT');
  const { code, stdout } = await running;
  const records = JSON.parse(stdout);
  expect([code, records]).toEqual([3, live.data.slice(0, records.length)]);
  expect(JSON.parse(read('r.json'))).toMatchObject({
    status: 'partial',
    records: records.length,
    reason: expect.stringContaining('interrupted'),
  });
  expect(existsSync(`/proc/${browser}`)).toBe(false);
});

test('the demo scrapes its bundled site', async () => {
  const { code, stdout, stderr } = await dowser(['demo', ...FAST]);
  expect([code, new Set(lines(stdout)).size]).toEqual([0, 42]);
  expect(stderr).toContain('by a cursor, 8 records a page');
});

test("the version is the package's", async () => {
  const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
  expect((await dowser(['--version'])).stdout).toBe(`${version}\n`);
});
