// What differs from one machine to the next: proxies, browsers and file locks.
import { existsSync, mkdirSync, readdirSync, readlinkSync, realpathSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { deliver } from 'dowser';
import { findBrowsers, installedPaths } from '../dist/browser/locate.js';
import { plain } from '../fixtures/sites/case.ts';
import { proxyFor } from '../src/politeness/proxy.ts';
import { here, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

function proxyUnder(variables: object, address: string) {
  const { env } = process;
  process.env = { ...variables };
  try {
    return proxyFor(address);
  } finally {
    process.env = env;
  }
}

test('a proxy with no scheme is plain HTTP, and its password may hold a percent sign', () => {
  const { url, headers } = proxyUnder({ HTTPS_PROXY: 'ann:100%sure%40@proxy.invalid:3128' }, 'https://shop.invalid/');
  expect([url.href, atob(headers['proxy-authorization'].slice(6))]).toEqual([
    'http://proxy.invalid:3128/',
    'ann:100%sure@',
  ]);
});

test('NO_PROXY takes ranges, and a name covers its subdomains', () => {
  const variables = { http_proxy: 'proxy.invalid:3128', NO_PROXY: '10.0.0.0/8, fd00::/8,corp.invalid' };
  const hosts = ['10.2.3.4', '11.0.0.1', '[fd00::1]', '[fe00::1]', 'wiki.corp.invalid', 'mycorp.invalid'];
  expect(hosts.filter((host) => proxyUnder(variables, `http://${host}/`))).toEqual([
    '11.0.0.1',
    '[fe00::1]',
    'mycorp.invalid',
  ]);
});

test("Edge and one user's Chrome are looked for on Windows and macOS", () => {
  expect(
    installedPaths('win32', { LOCALAPPDATA: 'C:\\Users\\u\\AppData\\Local', 'PROGRAMFILES(X86)': 'C:\\P' }),
  ).toEqual(
    expect.arrayContaining([
      'C:\\Users\\u\\AppData\\Local\\Google\\Chrome\\Application\\chrome.exe',
      'C:\\P\\Microsoft\\Edge\\Application\\msedge.exe',
    ]),
  );
  expect(installedPaths('darwin', { HOME: '/Users/u' })).toEqual(
    expect.arrayContaining([
      '/Users/u/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      '/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge',
    ]),
  );
});

test('a browser that does not start gives way to the next', async ({ start }) => {
  const working = findBrowsers().find(({ executablePath }) => executablePath)?.executablePath;
  test.skip(!working, 'needs a browser on the PATH');
  mkdirSync(here('bin'));
  const scripts = {
    chromium: 'echo "No usable sandbox!" >&2; : > tried; exit 1',
    'google-chrome': `PATH="$OWN_PATH" exec "${working}" "$@"`,
  };
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(here(`bin/${name}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const live = await start(plain);
  const env = {
    PATH: here('bin'),
    OWN_PATH: process.env.PATH,
    PLAYWRIGHT_BROWSERS_PATH: here('none'),
    DOWSER_BROWSER: '',
  };
  expect(await reported(['scrape', live.url], env)).toMatchObject({ code: 0, records: live.data });
  expect(existsSync(here('tried'))).toBe(true);
});

test('a new SQLite file is not open when it takes its name, which Windows would refuse', async () => {
  test.skip(!existsSync('/proc/self/fd'), 'needs /proc');
  await deliver([{ id: 1 }, { id: 2 }], { output: here('out.sqlite') });
  const open = readdirSync('/proc/self/fd').flatMap((fd) =>
    existsSync(`/proc/self/fd/${fd}`) ? readlinkSync(`/proc/self/fd/${fd}`) : [],
  );
  expect([open.includes(realpathSync(here('out.sqlite'))), readdirSync(here())]).toEqual([false, ['out.sqlite']]);
});
