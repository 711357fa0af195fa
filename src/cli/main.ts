#!/usr/bin/env node
import { runCommandLine } from './program.ts';

// With nobody reading the messages there is nobody to tell.
process.stderr.on('error', () => undefined);
process.exitCode = await runCommandLine(process.argv);
