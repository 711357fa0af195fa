import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { DowserError } from '../model/errors.ts';
import type { Log } from '../model/log.ts';
import { findBrowsers } from './locate.ts';

async function succeeds(program: string, args: string[]): Promise<boolean> {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  // The installer's chatter goes to stderr, because stdout is for records.
  const child = spawn(program, args, { env, stdio: ['ignore', 2, 2] });
  const [code] = await once(child, 'close').catch(() => [1]);
  return code === 0;
}

async function installWithApt(name: string): Promise<boolean> {
  const release = await readFile('/etc/os-release', 'utf8').catch(() => '');
  if (process.getuid?.() !== 0 || !/^ID=debian$/m.test(release)) return false;
  // One stale source fails the update and need not fail the install.
  await succeeds('apt-get', ['update', '-qq']);
  return succeeds('apt-get', ['install', '-y', '-qq', '--no-install-recommends', name]);
}

function installWithPlaywright(name: string): Promise<boolean> {
  const cli = join(dirname(createRequire(import.meta.url).resolve('playwright/package.json')), 'cli.js');
  const systemLibraries = process.platform === 'linux' && process.getuid?.() === 0 ? ['--with-deps'] : [];
  return succeeds(process.execPath, [cli, 'install', ...systemLibraries, name]);
}

/** Makes sure that there is a browser, with `headed` one that has a window, and says which. */
export async function installBrowser(log?: Log, headed = false): Promise<string> {
  if (findBrowsers(undefined, headed).length === 0) {
    const name = headed ? 'chromium' : 'chromium-headless-shell';
    log?.info(`No browser found; installing ${name}`);
    if (!(await installWithApt(name))) await installWithPlaywright(name);
  }
  const [found] = findBrowsers(undefined, headed);
  if (found) return found.executablePath ?? "Playwright's Chromium headless shell";
  throw new DowserError(
    'No browser could be installed; install Chromium or Chrome yourself and name it in DOWSER_BROWSER.',
  );
}
