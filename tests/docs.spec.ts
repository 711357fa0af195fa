import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from '@playwright/test';
import { HELP } from '../dist/cli/help.js';
import { STEP_FLAGS } from '../dist/run/options/option-table.js';
import { OPTIONS } from '../dist/run/options/options.js';
import { pages } from '../scripts/reference.mjs';
import { launch, MAIN, runCommand } from './support/command.ts';

const DOCS = resolve(import.meta.dirname, '../docs');
const blocks = [...readFileSync(`${DOCS}/columns.md`, 'utf8').matchAll(/```console\n(.*?)```/gs)].map(
  ([, block]) => block,
);
const examples = [...blocks, readFileSync(`${import.meta.dirname}/examples.txt`, 'utf8')].flatMap((block) =>
  block.split(/^\$ /m).slice(1),
);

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

test('the reference is what the table of options and the schema give', () => {
  for (const [name, text] of Object.entries(pages)) expect(readFileSync(`${DOCS}/${name}`, 'utf8'), name).toBe(text);
});

const MANUAL = ['../README.md', ...readdirSync(DOCS, { recursive: true }).filter((name) => name.endsWith('.md'))].map(
  (name) => resolve(DOCS, name),
);

test('each link of the manual and the changelog leads to a file and a heading', () => {
  const anchorsOf = (path: string) =>
    readFileSync(path, 'utf8')
      .match(/(?<=^#+ ).*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const others = ['CHANGELOG.md', 'bench/README.md', 'train/README.md'].map((name) => resolve(DOCS, '..', name));
  const broken = [...MANUAL, ...others].flatMap((page) =>
    (readFileSync(page, 'utf8').match(/(?<=\]\()(?!https?:)[^)]+/g) ?? []).filter((link) => {
      const [file, anchor] = link.split('#');
      const path = file ? resolve(page, '..', file) : page;
      return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
    }),
  );
  expect(broken).toEqual([]);
});

test('each flag that the manual or the help names exists', () => {
  const flags = [
    ...OPTIONS.map(({ long }) => long),
    ...Object.keys(STEP_FLAGS).map((step) => step.split(' ')[0]),
    '--help',
  ];
  const texts = MANUAL.filter((page) => !page.endsWith('development.md')).map((page) => readFileSync(page, 'utf8'));
  const named = [...texts, JSON.stringify(HELP)].join('\n').match(/(?<![\w-])--[a-z][a-z-]*/g);
  expect([...new Set(named)].filter((flag) => !flags.includes(flag))).toEqual([]);
});

test('-h has examples and the usual options, and --help has all of them by task', async () => {
  const flagsIn = (help: string) => help.match(/(?<=^ {2}(?:-\w, )?)--[a-z-]+/gm);
  for (const [name, { examples, usual }] of Object.entries(HELP)) {
    const [short, long] = [await runCommand([name, '-h']), await runCommand([name, '--help'])];
    for (const { code, stdout } of [short, long])
      expect([code, stdout]).toEqual([0, expect.stringContaining(`dowser ${name} ${examples[0]}`.trim())]);
    const own = OPTIONS.filter(({ commands, flag }) => flag && commands.includes(name)).map(({ long }) => long);
    expect(flagsIn(long.stdout)).toEqual(expect.arrayContaining(own));
    if (usual) expect(flagsIn(short.stdout)).toEqual(usual.split(' ').map((flag) => `--${flag}`));
    expect(
      flagsIn(examples.join(' ').replaceAll(' --', '\n  --'))?.filter((flag) => !flagsIn(long.stdout).includes(flag)) ??
        [],
    ).toEqual([]);
  }
  const { stdout } = await runCommand(['scrape', '--help']);
  expect(stdout).toMatch(/Writing the result:\n {2}-o, --output.*If it got the wrong list:\n {2}--want/s);
});
