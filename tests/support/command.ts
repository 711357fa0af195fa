import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { test } from '@playwright/test';

export const MAIN = resolve(import.meta.dirname, '../../dist/bin/dowser.js');

/** A path in the test's own folder, where commands run. */
export function here(name = '') {
  mkdirSync(test.info().outputPath(), { recursive: true });
  return test.info().outputPath(name);
}

export function launch(program: string, args: string[], env = {}, input: 'ignore' | 'pipe' = 'ignore') {
  const child = spawn(program, args, {
    cwd: here(),
    env: { ...process.env, FORCE_COLOR: undefined, ...env },
    stdio: [input, 'pipe', 'pipe'],
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const done = once(child, 'close').then(([code]) => ({ code, ...output }));
  return Object.assign(done, { child, output });
}

export const dowser = (args: string[], env = {}) => launch(process.execPath, [MAIN, ...args], env);

export const NO_BROWSER = { DOWSER_BROWSER: '/no/such/browser' };
export const read = (name: string) => readFileSync(here(name), 'utf8');
export const recordsIn = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Runs a command with no delay, and gives its report too. */
export async function reported(args: string[], env = {}) {
  const result = await dowser([...args, '--delay', '0', '--report', 'report.json'], env);
  return {
    ...result,
    report: JSON.parse(read('report.json')),
    records: args.includes('-o') ? [] : recordsIn(result.stdout),
  };
}
