import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect } from '@playwright/test';
import { html, json, redirect, reply, type Site } from '../fixtures/server.ts';
import { pdf, validated } from '../fixtures/sites/newsroom.ts';
import { here, read, recordsIn, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const filesIn = (folder: string) =>
  readdirSync(here(folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => !name.startsWith('.dowser'))
    .sort();

/** A list whose records link to these, with `answer` for the links. */
const library = (links, answer: Site['answer'], robots?: string): Site => ({
  path: '/list',
  robots,
  answer(q, live, raw) {
    const records = (typeof links === 'function' ? links(live) : links).map((doc, n) => ({
      id: n + 1,
      title: `Paper ${n + 1}`,
      doc,
    }));
    if (q.path === '/list') return json({ records, total: records.length });
    return q.path === '/robots.txt' ? undefined : answer(q, live, raw);
  },
});
const download = (url: string, ...more: string[]) =>
  reported(['scrape', url, '--download', 'doc', '--files', 'out', '--retry-for', '0', ...more]);
const named = (name: string) => ({ 'content-disposition': `attachment; filename=${name}` });

test('names are safe and distinct, whatever the site calls its files', async ({ start }) => {
  const given = [
    '"../../up.pdf"',
    '"C:\\\\x\\\\CON.pdf"',
    '".bashrc"',
    '"Report.pdf"',
    '"report.pdf"',
    `x; filename*=UTF-8''%E2%80%AEBr%C3%BCcke%00%3F.pdf`,
    `"${'long'.repeat(200)}.pdf"`,
    '"=cmd|x.pdf"',
  ];
  const links = [...given.map((_, n) => `/get?n=${n}`), '/show.php?id=4', '/a/b%2F..%2F..%2Fc.pdf', null, 'None'];
  const live = await start(
    library(links, (q) =>
      reply('application/pdf', pdf(q.url), 200, q.path === '/get' ? named(given[q.number('n')]) : {}),
    ),
  );
  mkdirSync(here('out'));
  writeFileSync(here('out/show.pdf'), 'mine');
  const { code, records, stderr } = await download(live.url);
  const paths = records.map(({ doc_path }) => doc_path?.replace(/\.[\da-f]{8}\./, '.#.') ?? null);
  expect([code, paths], stderr).toEqual([
    0,
    [
      ...[
        'up.pdf',
        '_CON.pdf',
        'bashrc.pdf',
        'Report.pdf',
        'report.#.pdf',
        'Brücke_.pdf',
        `${'long'.repeat(37)}lo.pdf`,
        'cmd_x.pdf',
        'show.#.pdf',
        'b_.._.._c.pdf',
      ].map((name) => `out/${name}`),
      null,
      null,
    ],
  ]);
  for (const { doc, doc_path, doc_size, doc_sha256 } of records.slice(0, -2))
    expect([readFileSync(here(doc_path)), doc_size, doc_sha256]).toEqual([pdf(doc), pdf(doc).length, sha256(pdf(doc))]);
  expect(read('out/show.pdf')).toBe('mine');
});

test('a pattern names the files, a list of links gives lists, and only written records are fetched', async ({
  start,
}) => {
  const live = await start(
    library([['/a.pdf', '/b.pdf'], ['/a.pdf'], ['/c.pdf']], (q) => reply('application/pdf', pdf(q.path))),
  );
  const { records, stderr } = await reported([
    'scrape',
    live.url,
    '--download',
    'doc',
    '--files',
    'out/{title|slug}/',
    '--keep',
    'id=[12]',
    '--columns',
    'id,files=doc_path',
  ]);
  expect(records, stderr).toEqual([
    { id: 1, files: ['out/paper-1/a.pdf', 'out/paper-1/b.pdf'] },
    { id: 2, files: ['out/paper-2/a.pdf'] },
  ]);
  expect(live.log.some(({ path }) => path === '/c.pdf')).toBe(false);
  const typo = await reported(['scrape', live.url, '--download', 'doc', '--files', 'out/{titel}']);
  expect([typo.code, typo.stderr]).toEqual([2, expect.stringContaining('no field "titel"')]);
  const noLink = await reported(['scrape', live.url, '--download', 'title']);
  expect([noLink.code, noLink.report.reason]).toEqual([3, expect.stringContaining('no record has a link in "title"')]);
});

test('a file that is there and unchanged is not fetched again; a changed or missing one is', async ({ start }) => {
  const sent: string[] = [];
  const live = await start(
    library(['/1/r.pdf', '/2/r.pdf', '/3/r.pdf'], (q, { state }) => {
      const answer = validated(q, 'application/pdf', pdf(q.path + (state.revised === q.path ? '!' : '')));
      if (answer.status === 200) sent.push(q.path);
      return answer;
    }),
  );
  const first = await download(live.url, '--save-recipe', 'r.yaml');
  live.state.revised = '/2/r.pdf';
  rmSync(here(first.records[2].doc_path));
  sent.length = 0;
  const { records } = await reported(['run', 'r.yaml']);
  expect([sent, records.map(({ doc_path }) => doc_path)]).toEqual([
    ['/2/r.pdf', '/3/r.pdf'],
    first.records.map(({ doc_path }) => doc_path),
  ]);
  expect(records.map(({ doc_path }) => sha256(readFileSync(here(doc_path))))).toEqual(
    records.map(({ doc_sha256 }) => doc_sha256),
  );
  expect(records[1].doc_sha256).toBe(sha256(pdf('/2/r.pdf!')));
  expect((await reported(['run', 'r.yaml', '--reuse-details'])).report.requests).toBe(2);
});

test('what is not the whole file is a failure, and never takes its name', async ({ start }) => {
  const answers = {
    '/page.pdf': html('<h1>Please try later</h1>'),
    '/labelled.pdf': reply('application/pdf', '<html><body>Error</body></html>'),
    '/view': html('<h1>No such document</h1>'),
    '/message.docx': json({ error: 'expired' }),
    '/empty.pdf': reply('application/pdf', ''),
    '/moved.pdf': redirect('/page.pdf'),
    '/down.pdf': json({}, 500),
  };
  const links = ['/good.pdf', '/cut.pdf', '/closed.pdf', '/huge.pdf', '/private/a.pdf', ...Object.keys(answers)];
  const answer: Site['answer'] = (q, _, raw) => {
    const head = {
      '/cut.pdf': 'content-length: 9000',
      '/closed.pdf': 'connection: close',
      '/huge.pdf': `content-length: ${2 ** 33}`,
    }[q.path];
    if (head)
      return Boolean(
        raw.socket.end(`HTTP/1.1 200 OK\r\ncontent-type: application/pdf\r\n${head}\r\n\r\n%PDF-1.7 and so on`),
      );
    return answers[q.path] ?? reply('application/pdf', pdf(q.path));
  };
  const live = await start(library(links, answer, 'User-agent: *\nDisallow: /private/'));
  const { code, report, records } = await download(live.url);
  expect([code, filesIn('out'), readdirSync(here('out/.dowser'))]).toEqual([3, ['good.pdf'], ['files.jsonl']]);
  expect(report.failures.map(({ source }) => new URL(source).pathname)).toEqual(links.slice(1));
  expect(report.failures[2].reason).toContain('larger than the 4 GiB');
  expect(records.map(({ doc_path }) => doc_path)).toEqual(['out/good.pdf', ...links.slice(1).map(() => null)]);
  expect(live.log.some(({ path }) => path.startsWith('/private'))).toBe(false);
});

test('a run resumes with the file that failed, and one that is gone keeps its copy', async ({ start }) => {
  const live = await start(
    library(['/a.pdf', '/b.pdf', '/c.csv'], (q, { state }) =>
      state[q.path] ? json({}, state[q.path]) : reply('application/octet-stream', pdf(q.path)),
    ),
  );
  live.state['/b.pdf'] = 503;
  const command = ['--state', 'state', '-o', 'out.jsonl'];
  expect([(await download(live.url, ...command)).code, existsSync(here('out.jsonl'))]).toEqual([3, false]);
  Object.assign(live, { state: {}, log: [] });
  expect((await download(live.url, ...command)).code).toBe(0);
  expect(live.log.map(({ path }) => path).filter((path) => /pdf|csv/.test(path))).toEqual(['/b.pdf']);
  live.state['/a.pdf'] = 404;
  const { code, report } = await download(live.url, ...command);
  expect([code, report.gone.length, recordsIn(read('out.jsonl'))[0].doc_path]).toEqual([0, 1, 'out/a.pdf']);
});

test("the run's credentials go to their own origin alone", async ({ start }) => {
  const live = await start(
    library(
      ({ otherOrigin }) => ['/own.pdf', `${otherOrigin}/other.pdf`, '/away.pdf'],
      (q, { otherOrigin }) =>
        q.path === '/away.pdf' ? redirect(`${otherOrigin}/there.pdf`) : reply('application/pdf', pdf(q.path)),
    ),
  );
  expect((await download(live.url, '--header', 'Authorization: Bearer opensesame')).code).toBe(0);
  const asked = live.log.filter(({ path }) => path.endsWith('.pdf'));
  expect(asked.map(({ path, headers }) => [path, 'authorization' in headers])).toEqual([
    ['/own.pdf', true],
    ['/other.pdf', false],
    ['/away.pdf', true],
    ['/there.pdf', false],
  ]);
});

test('files and pages behind a sign-in by steps are fetched with its cookie', async ({ start }) => {
  const rows = [1, 2, 3, 4].map(
    (n) => `<tr><td><a href="/case/${n}">Case of file ${n}</a><td>Open since week ${n}<td><a href="/${n}.pdf">PDF</a>`,
  );
  const live = await start({
    answer(q) {
      if (q.method === 'POST')
        return { status: 303, headers: { location: '/', 'set-cookie': 'sid=k3j4h5g6f7d8s9a0; HttpOnly' } };
      if (q.path === '/robots.txt') return;
      if (!q.headers.cookie?.includes('sid='))
        return html('<form method="post"><input name="password" type="password"><button>Sign in</button></form>');
      if (q.path.startsWith('/case/'))
        return html(`<h1>Case</h1><p class="clerk">Desk ${q.path.at(-1)}</p><script>0</script>`);
      if (q.path.endsWith('.pdf')) return reply('application/pdf', pdf(q.path));
      return html(`<a href="/logout">Sign out</a><table><tr><th>Case<th>State<th>File${rows.join('')}</table>`);
    },
  });
  const steps = [
    '--fill',
    'password=opensesame',
    '--click',
    'Sign in',
    '--download',
    'File',
    '--detail-field',
    'desk=.clerk',
  ];
  const { code, records, stderr } = await reported(['scrape', live.url, ...steps, '--save-recipe', 'r.yaml']);
  expect([code, records.map(({ desk, File_path }) => [desk, File_path])], stderr).toEqual([
    0,
    [1, 2, 3, 4].map((n) => [`Desk ${n}`, `files/${n}.pdf`]),
  ]);
  const again = await reported(['run', 'r.yaml'], { DOWSER_PASSWORD: 'opensesame' });
  expect([again.code, again.records], again.stderr).toEqual([0, records]);
});

const bytesOf = ({ doc_path }) => doc_path && readFileSync(here(doc_path));

test('a file that the user has changed stays, and the new version goes beside it', async ({ start }) => {
  const live = await start(
    library(['/r.pdf'], (q, { state }) => validated(q, 'application/pdf', pdf(`version ${state.version}`))),
  );
  await download(live.url);
  writeFileSync(here('out/r.pdf'), 'with my notes');
  for (const version of [2, 3]) {
    live.state.version = version;
    const { records } = await download(live.url);
    expect([read('out/r.pdf'), bytesOf(records[0]), filesIn('out').length]).toEqual([
      'with my notes',
      pdf(`version ${version}`),
      2,
    ]);
  }
});

test("an error with status 200 replaces none of yesterday's files", async ({ start }) => {
  const zip = Buffer.concat([Buffer.from('PK\x03\x04\0'), Buffer.alloc(5000, 7)]);
  const table = `n\n${'1\n'.repeat(3000)}`;
  const nights = {
    '/a.docx': [reply('application/octet-stream', zip), reply('text/plain', 'Quota reached')],
    '/b': [reply('application/zip', zip), reply('application/zip', 'No such archive')],
    '/c.csv': [reply('text/csv', table), reply('text/csv', 'Try later')],
    '/d.csv': [reply('text/csv', 'n\n1'), reply('text/plain', '{"message":"expired"}')],
    '/g.pdf': [reply('application/pdf', pdf('g')), reply('application/pdf', pdf('g').slice(0, -9))],
    '/h.html': [html('<p>Minutes'.repeat(5000)), html('<p>Not found'.repeat(250))],
    '/i.csv': [reply('text/csv', table.slice(0, 200)), reply('text/plain', 'Warning: could not connect')],
    '/e.png': [reply('image/png', '\0e'), reply('image/png', '\0placeholder')],
    '/f.png': [reply('image/png', '\0f'), reply('image/png', '\0placeholder')],
  };
  const live = await start(library(Object.keys(nights), (q, { state }) => nights[q.path][state.night ?? 0]));
  const first = await download(live.url);
  const before = first.records.map(bytesOf);
  live.state.night = 1;
  const { code, report } = await download(live.url);
  expect([first.code, code, report.failures.length, first.records.map(bytesOf)]).toEqual([0, 3, 8, before]);
  expect(readdirSync(here('out/.dowser'))).toEqual(['files.jsonl']);
  expect(bytesOf((await download(live.url, '--accept-count')).records[2]).toString()).toBe('Try later');
});

test('a validator goes only to the address that gave it', async ({ start }) => {
  const live = await start(
    library(['/latest'], (q, { state: { issue = 'may' } }) => {
      if (q.path === '/latest') return redirect(`/${issue}.csv`);
      return q.headers['if-none-match'] ? { status: 304 } : reply('text/csv', `issue\n${q.path}`, 200, { etag: '"1"' });
    }),
  );
  await download(live.url);
  await download(live.url);
  expect(live.log.slice(-2).map(({ headers }) => headers['if-none-match'])).toEqual([undefined, '"1"']);
  live.state.issue = 'june';
  expect(`${bytesOf((await download(live.url)).records[0])}`).toBe('issue\n/june.csv');
});

test('a coding is undone, unless it is the packing that the name promises, and one that breaks off fails', async ({
  start,
}) => {
  const text = Array.from({ length: 9000 }, (_, n) => Math.sin(n)).join('\n');
  const packed = gzipSync(text);
  const bodies = {
    '/a.csv': packed,
    '/b.csv.gz': packed,
    '/c.csv.gz': gzipSync(packed),
    '/d.csv': packed.subarray(0, 20_000),
  };
  const live = await start(
    library(Object.keys(bodies), (q) => reply('text/csv', bodies[q.path], 200, { 'content-encoding': 'gzip' })),
  );
  const { code, records } = await download(live.url);
  expect([code, records.map(({ doc_sha256 }) => doc_sha256)]).toEqual([
    3,
    [sha256(text), sha256(packed), sha256(packed), null],
  ]);
});

test('a ZIP with no stated length is taken if it has its end', async ({ start }) => {
  const stored = `PK\x03\x04${'\0'.repeat(26)}a.pdf%PDF-1.7 %%EOF${'\0'.repeat(3000)}`;
  const live = await start(
    library(['/whole.zip', '/cut.zip'], (q, _, raw) =>
      Boolean(
        raw.socket.end(
          `HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n${stored}${q.path === '/whole.zip' ? 'PK\x05\x06' : ''}`,
        ),
      ),
    ),
  );
  expect((await download(live.url)).records.map(({ doc_path }) => doc_path)).toEqual(['out/whole.zip', null]);
});

test('a file is asked for from its page, of which another origin learns only the origin', async ({ start }) => {
  const live = await start(
    library(
      ({ otherOrigin }) => ['/own.pdf', `${otherOrigin}/other.pdf`, '/away.pdf'],
      (q, { otherOrigin }) =>
        q.path === '/away.pdf' ? redirect(`${otherOrigin}/there.pdf`) : reply('application/pdf', pdf(q.path)),
    ),
  );
  await download(live.url);
  const referers = live.log.filter(({ path }) => path.endsWith('.pdf')).map(({ headers }) => headers.referer);
  expect(referers).toEqual([live.url, `${live.origin}/`, live.url, `${live.origin}/`]);
});

test('no value is passed over in silence', async ({ start }) => {
  const asked = ['set.geojson', 'set.7z', 'Old papers/2026', 'a81f'];
  const live = await start(
    library(
      ({ state }) => [...asked, 'n/a', 'On request', ...(state.more ?? [])],
      (q) => reply('application/octet-stream', `\0${q.path}`),
    ),
  );
  const { code, records, report } = await download(live.url);
  expect([code, records.filter(({ doc_path }) => doc_path).map(({ doc }) => doc)]).toEqual([0, asked]);
  expect([report.skipped.map(({ source }) => source), report.reason]).toEqual([
    ['n/a', 'On request'],
    expect.stringContaining('"n/a"'),
  ]);
  for (const value of ['ftp://127.0.0.1/old.zip', { href: '/x.zip' }]) {
    live.state.more = [value];
    expect((await download(live.url)).code).toBe(3);
  }
});

test('it is a doubt if no file came, or the same for every link', async ({ start }) => {
  const [none, same] = [
    await start(library(['/a.pdf'], () => undefined)),
    await start(library(['/a.png', '/b.png', '/c.png'], () => reply('image/png', '\0no'))),
  ];
  expect([(await download(none.url)).code, (await download(same.url)).code]).toEqual([3, 3]);
});

test('a name is read as a browser reads it', async ({ start }) => {
  const names = {
    'attachment; filename="Plan%20%C3%BCber.pdf"': 'Plan über.pdf',
    'attachment; filename="=?iso-8859-1?Q?Br=FCcke.pdf?="': 'Brücke.pdf',
    'filename=Bare.pdf': 'Bare.pdf',
    'attachment; filename*="UTF-8\'\'%C3%85r.pdf"': 'År.pdf',
    'attachment; filename="50%fee.pdf"': '50_fee.pdf',
  };
  const headers = Object.keys(names);
  const live = await start(
    library(
      headers.map((_, n) => `/get?n=${n}`),
      (q) => reply('application/pdf', pdf(q.url), 200, { 'content-disposition': headers[q.number('n')] }),
    ),
  );
  expect((await download(live.url)).records.map(({ doc_path }) => doc_path.slice(4))).toEqual(Object.values(names));
});

test('files get the saved sign-in, though the list needs none', async ({ start }) => {
  const live = await start(library(['/a.pdf'], (q) => reply('application/pdf', pdf(q.headers.cookie ?? 'sample'))));
  const cookie = { name: 'pass', value: 'k3j4h5g6f7d8', domain: '127.0.0.1', path: '/', expires: -1, secure: false };
  writeFileSync(here('in.json'), JSON.stringify({ cookies: [cookie], origins: [] }));
  const { records } = await download(live.url, '--storage-state', 'in.json');
  expect(bytesOf(records[0])).toEqual(pdf('pass=k3j4h5g6f7d8'));
});
