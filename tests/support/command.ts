import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Writable } from 'node:stream';
import { test } from '@playwright/test';
import { runCommandLine } from '../../dist/cli/program.js';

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

/**
 * Runs a command within this process, which spares half of a short run's work: loading Node, Dowser and Playwright.
 * It has the process's folder, variables and streams meanwhile, so only one may run at a time.
 */
async function inProcess(args: string[], env: object) {
  const output = { stdout: '', stderr: '' };
  const [folder, variables, streams] = [process.cwd(), process.env, Object.getOwnPropertyDescriptors(process)];
  for (const name of ['stdout', 'stderr'] as const) {
    const write = (text, _, done) => {
      output[name] += text;
      done();
    };
    Object.defineProperty(process, name, { value: new Writable({ write }), configurable: true });
  }
  process.chdir(here());
  process.env = { ...variables, ...env };
  try {
    return { code: await runCommandLine(['node', 'dowser', ...args]), ...output };
  } finally {
    Object.defineProperties(process, { stdout: streams.stdout, stderr: streams.stderr });
    process.chdir(folder);
    process.env = variables;
  }
}

/** Runs a command to its end. Node reads some variables only as it starts, so any but Dowser's take a new process. */
export function runCommand(args: string[], env = {}) {
  return Object.keys(env).every((name) => name.startsWith('DOWSER_')) ? inProcess(args, env) : dowser(args, env);
}

/** Runs a command with no delay, and gives its report too. */
export async function reported(args: string[], env = {}) {
  const result = await runCommand([...args, '--delay', '0', '--report', 'report.json'], env);
  return {
    ...result,
    report: JSON.parse(read('report.json')),
    records: args.includes('-o') ? [] : recordsIn(result.stdout),
  };
}
