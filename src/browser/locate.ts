import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { chromium } from 'playwright';
import { DowserError } from '../model/errors.ts';

// The headless shell starts in a third of the time and half the memory.
const PROGRAMS = [
  'chromium-headless-shell',
  'chrome-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
];

const INSTALLED_CHROME = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
];

/** How Playwright is to find the browser. With no path, it takes its own headless shell. */
export interface BrowserChoice {
  executablePath?: string;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function onPath(name: string): string | undefined {
  const folders = process.env.PATH?.split(delimiter).filter(Boolean) ?? [];
  return folders.map((folder) => join(folder, process.platform === 'win32' ? `${name}.exe` : name)).find(isProgram);
}

function playwrightsOwn(headed: boolean): BrowserChoice | undefined {
  const full = chromium.executablePath();
  // Playwright tells only where its full browser would be; the shell's folder stands beside that one's.
  let folder = full;
  while (!/^chromium-\d+$/.test(basename(folder)) && dirname(folder) !== folder) folder = dirname(folder);
  const shell = join(dirname(folder), basename(folder).replace('-', '_headless_shell-'), 'INSTALLATION_COMPLETE');
  if (!headed && statSync(shell, { throwIfNoEntry: false })) return {};
  return isProgram(full) ? { executablePath: full } : undefined;
}

/** Looks in DOWSER_BROWSER, Playwright's own install, then PATH. */
export function findBrowser(named = process.env.DOWSER_BROWSER, headed = false): BrowserChoice | undefined {
  if (named) {
    const executablePath = isProgram(named) ? named : onPath(named);
    if (executablePath) return { executablePath };
    throw new DowserError(
      `The browser ${named} is no program; point DOWSER_BROWSER at Chromium or Chrome, or unset it and run "dowser install-browser".`,
      { kind: 'no-browser' },
    );
  }
  const executablePath =
    PROGRAMS.filter((name) => !(headed && name.includes('headless')))
      .map(onPath)
      .find(Boolean) ?? INSTALLED_CHROME.find(isProgram);
  return playwrightsOwn(headed) ?? (executablePath ? { executablePath } : undefined);
}
