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
  'microsoft-edge',
];

/** Where Chrome and Edge install themselves, for everyone or for one user. */
export function installedPaths(platform: string, environment: NodeJS.ProcessEnv): string[] {
  const { HOME, LOCALAPPDATA, PROGRAMFILES, 'PROGRAMFILES(X86)': narrow } = environment;
  if (platform === 'win32')
    return ['Google\\Chrome\\Application\\chrome.exe', 'Microsoft\\Edge\\Application\\msedge.exe'].flatMap((program) =>
      [PROGRAMFILES, narrow, LOCALAPPDATA].flatMap((folder) => (folder ? `${folder}\\${program}` : [])),
    );
  const names = platform === 'darwin' ? ['Google Chrome', 'Chromium', 'Microsoft Edge'] : [];
  return names.flatMap((name) =>
    ['', HOME ?? []].flat().map((home) => `${home}/Applications/${name}.app/Contents/MacOS/${name}`),
  );
}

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

/** The browsers to try, in order: the one that DOWSER_BROWSER names; else Playwright's own, those on the PATH, and installed ones. */
export function findBrowsers(named = process.env.DOWSER_BROWSER, headed = false): BrowserChoice[] {
  if (named) {
    const executablePath = isProgram(named) ? named : onPath(named);
    if (executablePath) return [{ executablePath }];
    throw new DowserError(
      `The browser ${named} is not a program; point DOWSER_BROWSER at Chromium or Chrome, or unset it and run "dowser install-browser".`,
      { kind: 'no-browser' },
    );
  }
  const paths = [
    ...PROGRAMS.filter((name) => !(headed && name.includes('headless'))).flatMap((name) => onPath(name) ?? []),
    ...installedPaths(process.platform, process.env).filter(isProgram),
  ];
  return [playwrightsOwn(headed) ?? [], paths.map((executablePath) => ({ executablePath }))].flat();
}
