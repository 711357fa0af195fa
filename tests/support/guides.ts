import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from '@playwright/test';
import { here, launch, MAIN } from './command.ts';

/** The code blocks of a guide that stand under a heading, in one language. */
export function blocksOf(guide: string, heading: string, language = 'sh') {
  const text = readFileSync(resolve(import.meta.dirname, `../../docs/guides/${guide}.md`), 'utf8');
  const section = text.split(/^#+ /m).find((one) => one.startsWith(heading));
  return [...section.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block);
}

/** Variables with which `dowser` is on the PATH, and keeps no delay. */
export function withDowser() {
  mkdirSync(here('.bin'), { recursive: true });
  writeFileSync(here('.bin/dowser'), `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@" --delay 0\n`, {
    mode: 0o755,
  });
  return { PATH: `${here('.bin')}:${process.env.PATH}` };
}

/** A guide's code for a site of the tests. Its `/shop` and `/register` are that site's front page. */
export const forSite = (code: string, origin: string) =>
  code
    .replace(/https:\/\/example\.org(?:\/(?:shop|register)\b)?/g, origin)
    .replace(/https:\/\/\$board\.example\.org/, () => '$(printenv "$board")');

export async function succeeds(commands: string, env = {}) {
  const result = await launch('bash', ['-e', '-c', commands], { ...withDowser(), ...env });
  expect(result.code, result.stderr).toBe(0);
  return result;
}

/** Runs the commands under a heading as they stand. */
export const follow = (guide: string, heading: string, origin: string, env = {}) =>
  succeeds(forSite(blocksOf(guide, heading).join(''), origin), env);
