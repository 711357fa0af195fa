import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { here } from '../tests/support/command.ts';

export const RUNS = Number(process.env.RUNS ?? 5);

function orEmpty(path: string) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** Megabytes of a process and all that it started, with shared pages counted once. Linux only. */
export function memoryOf(pid: number | string): number {
  const own = Number(/^Pss:\s+(\d+)/m.exec(orEmpty(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0) / 1000;
  const children = orEmpty(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  return children.reduce((sum, child) => sum + memoryOf(child), own);
}

/** Runs a Node program as a whole process. With `watch`, its memory is sampled, which costs it some time. */
export async function measure(args: string[], lines: number, { watch = false, readerPause = 0 } = {}) {
  const began = performance.now();
  const child = spawn(process.execPath, args, { cwd: here(), stdio: ['ignore', 'pipe', 'inherit'] });
  const samples: number[] = [];
  const watching = watch && setInterval(() => samples.push(memoryOf(child.pid)), 40);
  const closed = once(child, 'close');
  let count = 0;
  let first: number | undefined;
  for await (const chunk of child.stdout) {
    first ??= (performance.now() - began) / 1000;
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) count++;
    if (readerPause) await sleep(readerPause);
  }
  const [code] = await closed;
  clearInterval(watching);
  expect([code, count], args.join(' ')).toEqual([0, lines]);
  return {
    seconds: (performance.now() - began) / 1000,
    first,
    samples,
    megabytes: Math.round(samples.reduce((a, b) => Math.max(a, b), 0)),
  };
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const printRow = (...cells: unknown[]) => console.log(`| ${cells.join(' | ')} |`);
