#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { codeOf } from '../model/errors.ts';
import { runCommandLine } from './program.ts';

// V8 would let the heap grow to four times what is in use, which a small CI runner may not have.
// Not at once, since a change of flags makes Node compile its own modules afresh.
setTimeout(() => setFlagsFromString('--heap-growing-percent=50'), 1000).unref();
// With nobody reading the messages there is nobody to tell.
process.stderr.on('error', () => undefined);
// A small answer may unpack in the browser to more than Playwright can hand over, which it throws outside any call.
process.on('uncaughtException', (error) => {
  const tooLarge =
    "error: An answer to the page is far larger than Dowser's limit; check the page in your own browser.";
  console.error(codeOf(error) === 'ERR_STRING_TOO_LONG' ? tooLarge : error);
  process.exit(1);
});
process.exitCode = await runCommandLine(process.argv);
