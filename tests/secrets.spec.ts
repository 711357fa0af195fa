import { readdirSync, readFileSync } from 'node:fs';
import { inflateRawSync } from 'node:zlib';
import { expect } from '@playwright/test';
import Database from 'libsql';
import { printOf } from '../dist/model/identity.js';
import { html, json, type Site } from '../fixtures/server.ts';
import { plainApi, plainLoad } from '../fixtures/sites/case.ts';
import { described, listed, plantAt, sheet } from '../fixtures/sites/catalogue.ts';
import { sessions } from '../fixtures/sites/sessions.ts';
import { holdsSecret } from '../src/model/words/secret-names.ts';
import { dowser, here, NO_BROWSER, read, recordsIn, reported } from './support/command.ts';
import { tagsOf, test } from './support/scraping.ts';

const KEY = 'Zt83Rwp9Xq27Lm40';

/** Every byte that the test's commands have written, and the pages that their state holds packed. */
function everythingWritten() {
  const files = readdirSync(here(), { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .map(({ parentPath, name }) => {
      const path = `${parentPath}/${name}`;
      const database = /^[\da-f]+\.sqlite$/.test(name) ? new Database(path) : undefined;
      const pages = database?.prepare('SELECT response FROM pages').raw(true).all([]) ?? [];
      database?.close();
      return readFileSync(path, 'latin1') + pages.map(([packed]) => inflateRawSync(packed));
    })
    .join();
}

test('a name and a value together tell a key from data', () => {
  const names = [
    'key',
    'appid',
    'app_id',
    'serviceKey',
    'consumer_key',
    'user_key',
    'wskey',
    'code',
    'session',
    'token',
  ];
  const secret = [
    ...names.map((name) => `${name}=${KEY}`),
    'app_id=9f2c41d0',
    'api_key=demo',
    'token=abc123',
    'session=4821390755113',
  ];
  const data = [
    'session=2021',
    'session=2021-2022',
    'session=20212022',
    'session=43rd',
    'sessionKey=9158',
    'sign=Sagittarius',
    'token=ETH',
    'key=last_modified',
    'key=PROJ-1234',
    'appid=730',
    'code=US-CA',
    'code=B08N5WRWNW',
    'code=4006381333931',
    'secretary=Smith',
    `id=${KEY}`,
    `pageToken=${KEY}`,
  ];
  const isSecret = (pair: string) => holdsSecret(...pair.split('='));
  expect([secret.filter((pair) => !isSecret(pair)), data.filter(isSecret)]).toEqual([[], []]);
});

for (const [name, key] of [
  ...['key', 'appid', 'app_id', 'code', 'serviceKey', 'consumer_key', 'user_key'].map((one) => [one, KEY]),
  // Only the site's answer shows that these are keys.
  ['clave', KEY],
  ['key', 'letmeinplease'],
]) {
  test(`${name}=${key} in the address is in no recipe, report, log, HAR or state`, async ({ start }) => {
    const live = await start({
      answer(q, { data, state }) {
        const page = q.number('page', 1);
        if (q.path !== '/api/plants' || q.query.get(name) !== key) return json({}, 401);
        if (page === state.downAt) return json({}, 503);
        const next = page * 10 < data.length ? `/api/plants?${name}=${key}&page=${page + 1}` : null;
        return json({ plants: data.slice(page * 10 - 10, page * 10), next }, 200, { etag: `"${page}"` });
      },
      robots: ' ',
    });
    const command = [
      'scrape',
      `${live.origin}/api/plants?${name}=${key}`,
      '-v',
      '--state',
      'state',
      '--retry-for',
      '0',
    ];
    const whole = await reported([...command, '--save-recipe', 'r.yaml']);
    expect([whole.code, whole.records], whole.stderr).toEqual([0, live.data]);
    expect(whole.stderr + everythingWritten()).not.toContain(key);
    expect(whole.stderr).toContain(`set DOWSER_${name.toUpperCase()} to run it`);
    const variable = { [`DOWSER_${name.toUpperCase()}`]: key };
    expect((await reported(['run', 'r.yaml'], variable)).records).toEqual(live.data);
    live.state.downAt = 6;
    const cut = await reported([...command, '--debug-dir', 'debug'], NO_BROWSER);
    expect([cut.code, read('debug/traffic.har').includes('SECRET_')]).toEqual([3, true]);
    expect(cut.stderr + everythingWritten()).not.toContain(key);
  });
}

/** Bills by session and number. With `key`, every address needs it. */
const parliament = (key = ''): Site => ({
  count: 8,
  answer(q, { data, state }) {
    if (q.path !== '/robots.txt' && (q.query.get('key') ?? '') !== key) return html('Who?', 401);
    const link = (n: number) => `/bill?no=${n >> 1}&session=${2020 + (n % 2)}${key && `&key=${key}`}`;
    const rows = data.map(({ name, soil }, n) => `<li><a href="${link(n)}">${name}</a> ${soil}</li>`);
    const plant = data[q.number('no') * 2 + q.number('session') - 2020];
    if (q.path === '/') return html(`<h1>Bills</h1><ul>${rows.join('')}</ul>`);
    return q.path === '/bill' && (plant === state.down ? html('', 500) : html(sheet(described(plant))));
  },
});

test('a session that is a year stays in the records and the recipe', async ({ start }) => {
  const live = await start(parliament());
  const { code, records } = await reported([
    'crawl',
    `${live.url}?session=2021`,
    '--match',
    '/bill',
    '--save-recipe',
    'r.yaml',
  ]);
  expect([code, records[1]._url, new Set(records.map(({ _url }) => _url)).size]).toEqual([
    0,
    `${live.origin}/bill?no=0&session=2021`,
    8,
  ]);
  expect((await reported(['run', 'r.yaml'])).records).toEqual(records);
});

test("a crawl's and the details' addresses lose the user's key, and nothing else", async ({ start }) => {
  const live = await start(parliament(KEY));
  const url = `${live.url}?key=${KEY}`;
  for (const command of [
    ['crawl', url, '--match', '/bill', '--save-recipe', 'crawl.yaml'],
    [
      'scrape',
      url,
      '--details',
      `/bill?no=0&session=2021&key=${KEY}&of={title}`,
      '--field',
      'title=a',
      '--css',
      'li',
      '--save-recipe',
      'list.yaml',
    ],
  ]) {
    const { code, records, stderr } = await reported([...command, '--state', 'state']);
    expect([code, records[1]._url], stderr).toEqual([
      0,
      expect.stringMatching(/\/bill\?key=\*\*\*&no=0&.*session=2021$/),
    ]);
    expect((await reported(['run', command.at(-1)], { DOWSER_KEY: KEY })).records).toEqual(records);
  }
  live.state.down = live.data[5];
  expect((await reported(['crawl', url, '--match', '/bill', '--state', 'state', '--retry-for', '0'])).code).toBe(3);
  expect(everythingWritten()).not.toContain(KEY);
});

test('among several addresses, the value that stays is the key and the one that varies is data', async ({ start }) => {
  const codes = ['7Hq2Lm9Xc4Tz8Wb1', '3Kd8Pn5Vf2Ry6Js9'];
  const live = await start({
    count: 12,
    answer: (q, { data }) => json({ plants: data.filter((_, n) => codes[n % 2] === q.query.get('code')) }),
  });
  const urls = codes.map((code) => `${live.origin}/api?code=${code}&key=${KEY}`);
  const { code, records, stderr } = await reported(['scrape', ...urls, '--save-recipe', 'r.yaml']);
  expect([code, [...new Set(records.map(({ _url }) => _url))]], stderr).toEqual([
    0,
    urls.map((url) => url.replace(KEY, '***')),
  ]);
  expect(everythingWritten()).not.toContain(KEY);
  expect((await reported(['run', 'r.yaml'], { DOWSER_KEY: KEY })).records).toEqual(records);
});

test('two sessions of a parliament are two jobs in one state, and a new key is not', async ({ start }) => {
  const live = await start({
    count: 12,
    answer: (q, { data }) => json({ plants: data.filter((_, n) => n % 2 === q.number('session') % 2) }),
  });
  const night = async (query: string) =>
    (await reported(['scrape', `${live.origin}/api?${query}`, '--state', 'state', '--changes', 'c.jsonl'])).report;
  await night('session=2021&api_key=first-key');
  expect(await night('session=2022&api_key=first-key')).toMatchObject({
    scope: { session: '2022' },
    changes: { firstRun: true, removed: 0 },
  });
  for (const year of [2021, 2022])
    expect((await night(`session=${year}&api_key=second-key`)).changes).toMatchObject({
      firstRun: false,
      added: 0,
      removed: 0,
    });
});

for (const [name, site] of Object.entries(sessions)) {
  test(`a visit's value is a credential: ${name}`, async ({ start }) => {
    const live = await start(site);
    const first = await reported(['scrape', live.url, '--save-recipe', 'r.yaml', '-v']);
    const story = first.stderr + read('r.yaml');
    expect([first.code, first.stdout.match(/PL-\d+/g)], story).toEqual([0, tagsOf(live.data)]);
    expect(
      live.state.sessions.filter((one) => (story + read('report.json')).includes(one)),
      story,
    ).toEqual([]);
    // The shop's id is the same for every visitor, and is a filter.
    if (live.log.some(({ url }) => url.includes('shop='))) expect(first.report.scope.shop).toBe('204817');
    live.state.sessions.fill('expired');
    const again = await reported(['run', 'r.yaml', '--no-heal']);
    expect([again.code, again.stdout], again.stderr + story).toEqual([0, first.stdout]);
  });
}

for (const command of [
  ['scrape', '--details'],
  ['crawl', '--match', '/plant/*', '--include', '/plant/*'],
]) {
  test(`a private recipe of ${command[0]} holds no hash of a value, and heals by the last run`, async ({ start }) => {
    const live = await start(listed(12));
    const header = ['--header', `Authorization: Bearer ${KEY}`];
    await reported([command[0], live.url, ...command.slice(1), ...header, '--save-recipe', 'r.yaml']);
    const printed = printOf(live.data[0].name);
    expect(read('r.yaml')).not.toContain(printed);
    const nightly = ['run', 'r.yaml', ...header, '--state', 'state', '--update-recipe'];
    const { records } = await reported(nightly);
    live.state.moved = true;
    expect(await reported(nightly)).toMatchObject({ code: 0, records, report: { healed: true } });
    expect(read('r.yaml')).not.toContain(printed);
    live.state.moved = false;
    await reported([command[0], live.url, ...command.slice(1), '--save-recipe', 'public.yaml']);
    expect(read('public.yaml')).toContain(printed);
  });
}

test("a site's text is no command to a CI runner, in the log or in the records", async ({ start }) => {
  const text = 'a ##[add-mask]b\n::error::c';
  const live = await start({
    answer: (q) =>
      json(
        q.path === '/rows'
          ? [
              { id: 1, text },
              { id: 2, text },
            ]
          : { error: text },
      ),
  });
  const onRunner = (path: string, ...flags) =>
    dowser(['scrape', live.origin + path, '--delay', '0', ...flags], { GITHUB_ACTIONS: 'true' });
  for (const format of ['text', 'json']) {
    const { stderr } = await onRunner('/fault', '--log-format', format);
    expect([stderr.includes('add-mask'), stderr.match(/##\[|^\s*::(?!error title=Dowser)/gm)]).toEqual([true, null]);
  }
  const { stdout } = await onRunner('/rows');
  expect([stdout.includes('##['), recordsIn(stdout)[0].text]).toEqual([false, text]);
  const table = await onRunner('/rows', '--format', 'csv');
  expect([table.stdout.includes(text), /^::stop-commands::(\S+)\n[\s\S]*^::\1::$/m.test(table.stderr)]).toEqual([
    true,
    true,
  ]);
});

test("a session that a site repeats in its links is in no record's address", async ({ start }) => {
  const live = await start({
    count: 4,
    answer(q, live) {
      const session = /board=(\w+)/.exec(q.headers.cookie ?? '')?.[1] ?? `${KEY}${live.log.length}`;
      const links = live.data.map(({ id, name }) => `<li><a href="/plant/${id}?sid=${session}">${name}</a>`).join('');
      const plant = plantAt(q, live, '/plant/');
      return (
        (plant || q.path === '/') &&
        html(plant ? sheet(plant) : `<ul>${links}</ul>`, 200, { 'set-cookie': `board=${session}` })
      );
    },
  });
  const { code, records } = await reported(['crawl', live.url, '--match', '/plant/*']);
  expect([code, records.map(({ _url }) => _url)]).toEqual([0, live.data.map(({ id }) => `${live.origin}/plant/${id}`)]);
});

test.describe('a random segment of a path', () => {
  const behind = (path: string, refusal): Site => ({
    count: 25,
    path: `${path}?page=1`,
    answer: (q, live) =>
      q.path === path ? plainApi({ ...q, path: '/api/plants' }, live) : q.path.startsWith('/v6/') && refusal,
  });
  const command = ['-o', 'a.csv', '--save-recipe', 'a.yaml', '--changes', 'c.md', '--state', 'state', '-v'];

  for (const [path, refusal] of [
    [`/v6/${KEY}/latest`, json({}, 401)],
    [`/v6/${KEY}.json`, json({ error: 'unknown key' }, 404)],
    [`/v6/token/${KEY}`, json({}, 404)],
  ] as const)
    test(`is a key in ${path}, which is in no file or log`, async ({ start }) => {
      const live = await start(behind(path, refusal));
      const { code, stderr } = await reported(['scrape', live.url, ...command]);
      expect([code, (stderr + everythingWritten()).includes(KEY)], stderr).toEqual([0, false]);
      const [variable] = /DOWSER_\w+/.exec(read('a.yaml'));
      expect((await reported(['run', 'a.yaml'], { [variable]: KEY })).records).toHaveLength(25);
    });

  test('is an id where another is merely not found', async ({ start }) => {
    const live = await start(behind(`/v6/${KEY}/latest`, json({ error: 'no such set' }, 404)));
    const { report } = await reported(['scrape', live.url, ...command]);
    expect([report.url, read('a.yaml').includes(KEY)]).toEqual([live.url, true]);
  });

  test('stays out of the message if the site cannot be asked', async ({ start }) => {
    const live = await start({ path: `/v6/${KEY}/latest`, answer: (q) => q.path.startsWith('/v6/') && json({}, 401) });
    const { code, stderr } = await reported(['scrape', live.url, '-v']);
    expect([code, (stderr + read('report.json')).includes(KEY)]).toEqual([4, false]);
  });
});

test("a cookie that is taken over from the browser keeps its path, so the site's next one replaces it", async ({
  start,
}) => {
  const live = await start({
    count: 45,
    app: {
      head: `<script>document.cookie = 'sid=' + (7654321 * 1234567).toString(36) + '; Path=/api'</script>`,
      load: plainLoad,
    },
    answer(q, live) {
      const page = plainApi(q, live);
      if (!page || !q.headers.cookie) return page && json({}, 403);
      return { ...page, headers: { ...page.headers, 'set-cookie': `sid=renewed${live.log.length}; Path=/api` } };
    },
  });
  const { records } = await reported(['scrape', live.url]);
  expect([records.length, live.log.filter(({ headers }) => /sid=.*sid=/.test(headers.cookie))]).toEqual([45, []]);
});
