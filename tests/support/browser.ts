import { existsSync } from 'node:fs';
import { chromium, test } from '@playwright/test';
import { findBrowsers } from '../../dist/browser/locate.js';
import { launch, MAIN } from './command.ts';

/** A browser of the test's own, to play the person. */
export const openBrowser = () => chromium.launch(findBrowsers()[0]);

/** Runs a command that opens a window, on a display of its own. */
export function withDisplay(args: string[]) {
  test.skip(
    !existsSync('/usr/bin/xvfb-run') || !findBrowsers(undefined, true)[0],
    'needs Xvfb and a browser with a window',
  );
  return launch(
    'bash',
    ['-c', 'exec 7<&0; xvfb-run -a bash -c \'exec "$@" <&7 2>&8\' - "$@" 8>&2', '-', process.execPath, MAIN, ...args],
    {},
    'pipe',
  );
}
