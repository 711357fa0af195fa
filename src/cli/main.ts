import { setFlagsFromString } from 'node:v8';
import { runCommandLine } from './program.ts';

// V8 would let the heap grow to four times what is in use, which a small CI runner may not have.
// Not at once, since a change of flags makes Node compile its own modules afresh.
setTimeout(() => setFlagsFromString('--heap-growing-percent=50'), 1000).unref();
// With nobody reading the messages there is nobody to tell.
process.stderr.on('error', () => undefined);
void runCommandLine(process.argv).then((code) => {
  process.exitCode = code;
});
