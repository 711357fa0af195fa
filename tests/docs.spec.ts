import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from '@playwright/test';
import { launch, MAIN } from './support/command.ts';

const DOCS = resolve(import.meta.dirname, '../docs');
const blocks = ['selectors', 'columns'].flatMap((name) => [
  ...readFileSync(`${DOCS}/${name}.md`, 'utf8').matchAll(/```console\n(.*?)```/gs),
]);
const examples = blocks.flatMap(([, block]) => block.split(/^\$ /m).slice(1));

test('the reference has examples', () => expect(examples.length).toBeGreaterThan(8));

for (const example of examples) {
  const [command, ...output] = example.split('\n');
  test(command, async () => {
    const script = `dowser() { "$NODE" "$MAIN" "$@" --quiet; }; cd "$EXAMPLES" && ${command}`;
    const { stdout, stderr } = await launch('bash', ['-c', script], {
      NODE: process.execPath,
      MAIN,
      EXAMPLES: `${DOCS}/examples`,
    });
    expect(stdout + stderr.replace(/^\S+ /, '')).toBe(output.join('\n'));
  });
}

test('the page of options is what their table gives', () => {
  const written = execFileSync(process.execPath, [`${DOCS}/../scripts/options-page.mjs`], { encoding: 'utf8' });
  expect(readFileSync(`${DOCS}/options.md`, 'utf8')).toBe(written);
});
