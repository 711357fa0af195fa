import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGzip, gzipSync } from 'node:zlib';
import { expect } from '@playwright/test';
import { scrape as scrapeHere } from 'dowser';
import { listPage } from '../fixtures/pages.ts';
import { html, json, redirect, reply, type Site } from '../fixtures/server.ts';
import { bareLoad, plain, plainApi, plainLoad } from '../fixtures/sites/case.ts';
import { credentials } from '../fixtures/sites/credentials.ts';
import { acceptSocket } from '../fixtures/socket.ts';
import { dowser, here, launch, MAIN, read, recordsIn, reported } from './support/command.ts';
import { drain, test } from './support/scraping.ts';
import { secure, trusted } from './support/tls.ts';

type Fault = (raw: ServerResponse, body: string) => unknown;

const JSON_TYPE = { 'content-type': 'application/json' };
const scrape = (url: string, ...more: string[]) => reported(['scrape', url, '--retry-for', '4', ...more]);

/** A list with no total, so that only Dowser's own care can tell a broken answer from the end. */
function faultyAt(page: number, fault: Fault, times = Infinity): Site {
  let left = times;
  return {
    app: { load: bareLoad },
    answer(q, { data }, raw) {
      if (q.path !== '/api/plants') return undefined;
      const at = q.number('page', 1);
      const plants = data.slice((at - 1) * 10, at * 10);
      if (at !== page || left-- <= 0) return json({ plants });
      void Promise.resolve(fault(raw, JSON.stringify({ plants }))).catch(() => undefined);
      return true;
    },
  };
}

function* spaces() {
  for (const chunk = Buffer.alloc(2 ** 20, ' '); ; ) yield chunk;
}

const breakages: Record<string, Fault> = {
  'a reset': (raw) => raw.socket.resetAndDestroy(),
  'a body shorter than its length': (raw, body) =>
    raw.writeHead(200, { ...JSON_TYPE, 'content-length': body.length }).write(body.slice(0, 200), () => raw.destroy()),
  'chunks that break off': (raw, body) => raw.writeHead(200, JSON_TYPE).write(body.slice(0, 200), () => raw.destroy()),
  'half of the JSON, properly sent': (raw, body) => raw.writeHead(200, JSON_TYPE).end(body.slice(0, 200)),
  'damaged gzip': (raw, body) => raw.writeHead(200, { ...JSON_TYPE, 'content-encoding': 'gzip' }).end(body),
  'a 502': (raw) => raw.writeHead(502).end('Bad gateway'),
};

for (const [name, fault] of Object.entries(breakages)) {
  test(`${name} that passes costs no record`, async ({ start }) => {
    const live = await start(faultyAt(7, fault, 2));
    const { code, records } = await scrape(live.url);
    expect([code, records]).toEqual([0, live.data]);
  });

  test(`${name} that lasts is exit 3, with the records before it`, async ({ start }) => {
    const live = await start(faultyAt(7, fault));
    const { code, records } = await scrape(live.url);
    expect([code, records]).toEqual([3, live.data.slice(0, 60)]);
  });
}

const endless: Fault = (raw) => pipeline(Readable.from(spaces()), raw.writeHead(200, JSON_TYPE));
const swelling: Fault = (raw) =>
  pipeline(
    Readable.from(spaces()),
    createGzip({ level: 1 }),
    raw.writeHead(200, { ...JSON_TYPE, 'content-encoding': 'gzip' }),
  );
const nested: Fault = (raw) =>
  raw.writeHead(200, JSON_TYPE).end(`{"plants":[{"id":1,"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}]}`);
const dripping: Fault = async (raw) => {
  for (raw.writeHead(200, JSON_TYPE); !raw.destroyed; await sleep(500)) raw.write(' ');
};

for (const [name, fault, reason] of [
  ['an endless body', endless, /more than 256 MiB/],
  ['an endless body that is small on the wire', swelling, /more than 256 MiB/],
  ['JSON that is nested without end', nested, /nested more than 500/],
  ['a body that drips for ever', dripping, /did not answer in time/],
  ['a redirect loop', (raw) => raw.writeHead(302, { location: '/api/plants?page=7' }).end(), /redirects more than 10/],
] as [string, Fault, RegExp][]) {
  test(`${name} is exit 3, and named`, async ({ start }) => {
    const live = await start(faultyAt(7, fault));
    const { code, records, report } = await scrape(live.url);
    expect([code, records]).toEqual([3, live.data.slice(0, 60)]);
    expect(report.reason).toMatch(reason);
  });
}

test('an endless answer to the page itself is refused by its size', async ({ start }) => {
  const { code, report } = await scrape((await start(faultyAt(1, endless))).url);
  expect([code, report.reason]).toEqual([1, expect.stringMatching(/more than 256 MiB/)]);
});

const swollen =
  (mebibytes: number): Fault =>
  (raw, body) => {
    const packed = gzipSync(body.padEnd(mebibytes * 2 ** 20), { level: 1 });
    raw.writeHead(200, { ...JSON_TYPE, 'content-encoding': 'gzip' }).end(packed);
  };

test('an answer that swells in the browser is refused, and a program that uses the library lives on', async ({
  start,
}) => {
  const { report } = await drain(scrapeHere((await start(faultyAt(1, swollen(420)))).url, { delay: 0 }));
  expect([report.status, report.reason]).toEqual(['failed', expect.stringMatching(/more than 256 MiB/)]);
});

test('a packed answer that is large, but within the limit, reaches the page', async ({ start }) => {
  const live = await start({ ...faultyAt(1, swollen(80)), count: 8 });
  expect(await scrape(live.url, '--retry-for', '30')).toMatchObject({ code: 0, records: live.data });
});

test('a body that drips to its end is read whole', async ({ start }) => {
  const slowly: Fault = async (raw, body) => {
    raw.writeHead(200, JSON_TYPE);
    for (const piece of body.match(/.{1,40}/gsu)) await sleep(30).then(() => raw.write(piece));
    raw.end();
  };
  for (const page of [1, 7]) {
    const live = await start(faultyAt(page, slowly));
    expect((await scrape(live.url)).records).toEqual(live.data);
  }
});

test('a storm of 429 and 5xx at eight requests at a time costs no record', async ({ start }) => {
  const storm = [429, 500, 503, 429, 502, 504];
  const live = await start({
    app: plain.app,
    count: 200,
    answer: (q, site) => (q.number('page') > 8 && storm.length ? json({}, storm.pop()) : plainApi(q, site)),
  });
  const { code, records } = await reported(['scrape', live.url, '--concurrency', '8']);
  expect([code, records, storm]).toEqual([0, live.data, []]);
});

test('a start page that redirects in a loop says so', async ({ start }) => {
  const live = await start({ answer: (q) => q.path === '/' && redirect('/') });
  const { code, report } = await scrape(live.url);
  expect([code, report.reason]).toEqual([1, expect.stringMatching(/redirects/)]);
  expect(live.log.length).toBeLessThan(25);
});

test('markup that is nested without end is refused', async () => {
  writeFileSync(here('deep.html'), `${'<div>'.repeat(200_000)}x`);
  const { code, stderr } = await dowser(['extract', 'deep.html', '--css', 'div']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/nested more than/)]);
});

test.describe('a page that misbehaves', () => {
  test('with dialogs, popups and downloads gives all its records, and leaves no file', async ({ start }) => {
    const mischief = `alert('a'); confirm('b'); prompt('c'); onbeforeunload = () => 'stay'; window.open('/popup');
      Object.assign(document.createElement('a'), { href: '/offer.bin', download: '' }).click();`;
    const live = await start({
      app: { load: `${mischief} ${plainLoad}` },
      answer: (q, site) =>
        q.path === '/popup'
          ? html('<script>alert(1); window.open("/popup")</script>')
          : q.path === '/offer.bin'
            ? reply('application/octet-stream', 'x', 200, { 'content-disposition': 'attachment' })
            : plainApi(q, site),
    });
    const { code, records } = await scrape(live.url);
    expect([code, records, readdirSync(here())]).toEqual([0, live.data, ['report.json']]);
  });

  test('by spinning the processor is given up', async ({ start }) => {
    const live = await start({ ...plain, app: { load: 'for (;;);' } });
    const { code, report } = await scrape(live.url);
    expect([code, report.reason]).toEqual([1, expect.stringContaining('frozen')]);
  });
});

test.describe('midway through a list that needs the browser', () => {
  async function begin(start, ...flags: string[]) {
    const live = await start({ ...credentials['a signature on every call'], count: 120 });
    const args = ['scrape', live.url, '--delay', '0.05', ...flags];
    const running = dowser(args);
    await expect
      .poll(() => running.output.stdout.split('\n').length, { intervals: [20], timeout: 60_000 })
      .toBeGreaterThan(40);
    const browser = Number.parseInt(execFileSync('pgrep', ['-P', `${running.child.pid}`]).toString(), 10);
    return { live, args, running, browser };
  }

  test('a browser that is killed is replaced, with no record lost or repeated', async ({ start }) => {
    const { live, running, browser } = await begin(start);
    process.kill(-browser, 'SIGKILL');
    const { code, stdout, stderr } = await running;
    expect([code, recordsIn(stdout), stderr]).toEqual([
      0,
      live.data,
      expect.stringMatching(/browser (?:crashed|lost)/),
    ]);
  });

  test('a run that is killed is resumed', async ({ start }) => {
    const { live, args, running, browser } = await begin(start, '--state', 'state');
    for (const id of [running.child.pid, -browser]) process.kill(id, 'SIGKILL');
    await running;
    const { code, records, report } = await reported(args);
    expect([code, records, report.resumedFrom]).toEqual([0, live.data, expect.any(String)]);
  });

  test('SIGTERM is exit 3, and leaves no browser', async ({ start }) => {
    const { live, running, browser } = await begin(start);
    running.child.kill('SIGTERM');
    const { code, stdout } = await running;
    const records = recordsIn(stdout);
    expect([code, records, existsSync(`/proc/${browser}`)]).toEqual([3, live.data.slice(0, records.length), false]);
  });
});

test.describe('a full disk', () => {
  const inShell = (script: string, url: string) => launch('bash', ['-c', script, process.execPath, MAIN, url]);

  test('under standard output is exit 1', async ({ start }) => {
    test.skip(!existsSync('/dev/full'), 'needs /dev/full');
    const { code, stderr } = await inShell('"$0" "$1" scrape "$2" --delay 0 > /dev/full', (await start(plain)).url);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/no space left/)]);
  });

  // A cap on the size of files fails writes as a full disk does, and needs no privilege.
  for (const more of ['-o out.jsonl', '-o out.csv', '-o out.xlsx', '-o out.jsonl --state state']) {
    test(`leaves the last file as it was: ${more}`, async ({ start }) => {
      const live = await start({ ...plain, count: 3000 });
      await dowser(['scrape', live.url, '--delay', '0', '--limit', '30', '--save-recipe', 'r.yaml']);
      const file = more.split(' ')[1];
      writeFileSync(here(file), '{"id":1}\n');
      const { code, stderr } = await inShell(`ulimit -f 64; "$0" "$1" run r.yaml --delay 0 ${more}`, '');
      expect([code, read(file)]).toEqual([1, '{"id":1}\n']);
      expect(stderr).toMatch(/make room/);
      expect(stderr).not.toMatch(/unexpected|\n\s+at /);
    });
  }
});

test.describe('HTTPS', () => {
  test('works with HTTP/2, in the browser and the HTTP client', async ({ start }) => {
    const live = await start({ ...plain, count: 400 });
    const { url, versions } = await secure(live);
    const { code, records, report } = await reported(['scrape', url, '--concurrency', '4'], trusted());
    expect([code, records, report.source, [...versions]]).toEqual([0, live.data, 'api', ['2.0']]);
  });

  test('goes through the proxy of the environment, in both', async ({ start }) => {
    const live = await start(plain);
    const { url } = await secure(live, 'DNS:shop.invalid');
    const targets = new Set();
    const proxy = createServer().on('connect', (asked, client) => {
      targets.add(asked.url);
      const server = connect(Number(new URL(url).port), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
      void pipeline(client, server, client).catch(() => undefined);
    });
    await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
    // Nothing but the proxy can reach this name.
    const named = url.replace('127.0.0.1', 'shop.invalid');
    const env = { ...trusted(), https_proxy: `http://127.0.0.1:${proxy.address().port}`, no_proxy: '' };
    const { code, records } = await reported(['scrape', named], env);
    expect([code, records, [...targets]]).toEqual([0, live.data, [new URL(named).host]]);
  });

  for (const [name, holder, env, cause] of [
    ['that nobody vouches for', undefined, () => ({}), 'DEPTH_ZERO_SELF_SIGNED_CERT'],
    ['for another name', 'DNS:other.test', trusted, 'ERR_TLS_CERT_ALTNAME_INVALID'],
  ] as const) {
    test(`refuses a certificate ${name}`, async ({ start }) => {
      const live = await start(plain);
      const { code, report } = await reported(['scrape', (await secure(live, holder)).url], env());
      expect([code, report.reason]).toEqual([1, expect.stringContaining(cause)]);
      expect(live.log.filter(({ path }) => path.startsWith('/api'))).toEqual([]);
    });
  }
});

test("the command ends though a WebSocket's close goes unanswered", async ({ start }) => {
  const live = await start({
    count: 12,
    answer: (q, { data }) =>
      q.path === '/' && html(listPage(data, '', `<script>new WebSocket('ws://' + location.host)</script>`)),
    socket(q, socket) {
      acceptSocket(q, socket);
      socket.removeAllListeners('data').resume();
    },
  });
  const { code, stdout } = await dowser(['scrape', live.url, '--delay', '0']);
  expect([code, recordsIn(stdout).length]).toEqual([0, 12]);
});
