import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { expect, test } from '@playwright/test';

const ROOT = resolve(import.meta.dirname, '../..');
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const files = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' }).filter((name) =>
  /\.tsx?$/.test(name),
);
const folderOf = (file: string) => file.replace(/\/.*/, '/');

/** The first column of the table under "Layers" in the docs. */
const layers = read('docs/development.md')
  .split('## Layers')[1]
  .split('\n## ')[0]
  .split('\n')
  .filter((line) => line.startsWith('| `'))
  .map((line) => line.split('|')[1].match(/[\w-]+(?:\/|\.ts)/g));
const layerOf = (file: string) => layers.findIndex((folders) => folders.includes(folderOf(file)));

const imports = files.flatMap((file) =>
  [...read(`src/${file}`).matchAll(/^(?:import|export) [^;=(]*?from '(.+)';|import\('(.+?)'\)/gm)].map(
    ([, named, onDemand]) => {
      const target = named ?? onDemand;
      const to = target.startsWith('.') ? join(dirname(file), target) : target;
      return { file, to, isOwn: to !== target };
    },
  ),
);
const own = imports.filter(({ isOwn }) => isOwn);
const named = (some: typeof imports) => some.map(({ file, to }) => `${file} -> ${to}`);

test('every folder has its layer, and imports only from the layers above it', () => {
  expect(own.length).toBeGreaterThan(files.length);
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(named(own.filter(({ file, to }) => folderOf(file) !== folderOf(to) && layerOf(to) >= layerOf(file)))).toEqual(
    [],
  );
});

test('only browser/ imports Playwright', () => {
  const users = imports.filter(({ to }) => to.startsWith('playwright')).map(({ file }) => folderOf(file));
  expect([...new Set(users)]).toEqual(['browser/']);
});

test('no file imports itself by way of others, even for a type', () => {
  let left = own;
  // What stays, once every import that begins or ends a chain has been taken away, is a circle.
  for (let before = 0; before !== left.length; ) {
    const [importers, imported] = [new Set(left.map(({ file }) => file)), new Set(left.map(({ to }) => to))];
    before = left.length;
    left = left.filter(({ file, to }) => importers.has(to) && imported.has(file));
  }
  expect(named(left)).toEqual([]);
});

test('the audit rests on none of the finders that it checks', () => {
  const reached = new Set(files.filter((file) => file.startsWith('extract/audit/')));
  for (const file of reached) for (const { to } of own.filter((one) => one.file === file)) reached.add(to);
  const finders = ['controls/pager.ts', 'controls/part-rows.ts', 'lists/find-lists.ts', 'lists/row-sets.ts'].map(
    (name) => `extract/${name}`,
  );
  expect([finders.filter((file) => !files.includes(file)), finders.filter((file) => reached.has(file))]).toEqual([
    [],
    [],
  ]);
});

test('no two files have one name', () => {
  expect(files.filter((file) => files.some((other) => other !== file && basename(other) === basename(file)))).toEqual(
    [],
  );
});

test('only the verdict says that a run is complete', () => {
  const saysSo = (file: string) => /(?<![=!]== |case )'complete'/.test(read(`src/${file}`));
  expect(files.filter(saysSo)).toEqual(['run/verdict.ts']);
});
