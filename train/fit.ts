// npm run fit -- FOLDER...   Fits the ranking's weights to labelled pages. train/README.md has the method.
//   --folds N     how many parts the sites are split into, to measure and calibrate on those held out. Default: 5.
//   --keep DIR    keeps each page's features there, and the list weights. Empty it when a feature, a setting or a label changes.

import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { groupBy } from '../src/model/groups.ts';
import { type Model, scoreOf } from '../src/model/network.ts';
import { asFile, fit, sharpnessFor } from './descent.ts';
import {
  type Examples,
  examplesOf,
  LIST_NAMES,
  PAGE_NAMES,
  type PageExample,
  pageExampleOf,
  WHOLE,
} from './examples.ts';
import { printFigures } from './figures.ts';
import { foldAmong, type LabelledPage, pagesIn } from './sets.ts';

const FOR_LISTS = { networks: 2, units: 48, epochs: 26, decay: 0.001, dropout: 0.45 };
const FOR_PAGES = { networks: 3, units: 32, epochs: 40, decay: 0.002, dropout: 0.3 };
/** How much these count beside a real page: one that was made up, one that was changed, one cut to no rows, and an article. */
const [MADE_UP, CHANGED, NO_ROWS, PROSE] = [1.2, 0.4, 0.25, 0.3];

const { values: flags, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: { folds: { type: 'string', default: '5' }, keep: { type: 'string' } },
});
const pages = folders.flatMap(pagesIn);
if (pages.length === 0) throw new Error('Name the folders that hold the labelled pages.');
const folds = Number(flags.folds);
if (!(folds >= 2)) throw new Error('--folds takes a number from 2 up.');
const foldOf = (page: LabelledPage): number => foldAmong(folds, page);
const bySite = groupBy(pages, ({ site, about }) => `${site} ${about}`);
const weightOf = ({ site, about, isMadeUp }: LabelledPage): number =>
  (isMadeUp ? MADE_UP : 1) / Math.sqrt(bySite.get(`${site} ${about}`)?.length ?? 1);

function kept<T>(name: string, make: () => T): T {
  if (!flags.keep) return make();
  const path = join(flags.keep, hash('sha1', name));
  mkdirSync(flags.keep, { recursive: true });
  if (!existsSync(path)) writeFileSync(path, serialize(make()));
  return deserialize(readFileSync(path));
}

const examples = new Map(
  pages
    .filter(({ label, about }) => label || about !== 'list')
    .map((page): [LabelledPage, Examples] => [page, kept(`${page.set} ${page.id}`, () => examplesOf(page))]),
);

function listModelOf(some: LabelledPage[]): Model {
  const contests = some.flatMap((page) => {
    const { whole, changed = [], none } = examples.get(page) ?? {};
    const parts = [
      [whole, page.about === 'one' ? PROSE : 1, page.about !== 'list'] as const,
      ...changed.map((example) => [example, CHANGED, false] as const),
      [none, NO_ROWS, true] as const,
    ];
    return parts.flatMap(([example, share, isEmpty]) =>
      example?.values.length && (isEmpty || example.gains.includes(1))
        ? {
            values: example.values,
            gains: [...example.gains, Number(isEmpty)],
            weight: weightOf(page) * share,
            isCertain: page.isCertain && example === whole,
          }
        : [],
    );
  });
  return fit(LIST_NAMES, contests, FOR_LISTS);
}

const apartFrom = (fold: number): LabelledPage[] => pages.filter((page) => foldOf(page) !== fold);
const foldLists = Array.from({ length: folds }, (_, fold) =>
  kept(`fold ${fold} of ${folds}`, () => listModelOf(apartFrom(fold))),
);
const lists = kept('all', () => listModelOf(pages));
const sharpness = sharpnessFor(
  [...examples].flatMap(([page, { whole }]) =>
    page.label && !page.isCertain && whole.agreements.some((one) => one >= WHOLE)
      ? {
          scores: whole.values.map((values) => scoreOf(foldLists[foldOf(page)] as Model, values)),
          areRight: whole.agreements.map((one) => one >= WHOLE),
        }
      : [],
  ),
);
for (const model of [lists, ...foldLists]) model.sharpness = sharpness;

// A page's own list is ranked by weights that have not seen it, as it will be in use.
const seen = new Map(
  pages.map((page): [LabelledPage, PageExample] => [page, pageExampleOf(page, foldLists[foldOf(page)] as Model)]),
);

function pageModelOf(some: LabelledPage[]): Model {
  const contests = some.map((page) => ({
    values: [seen.get(page)?.values ?? []],
    gains: page.about === 'one' ? [1, 0] : [0, 1],
    // Where a listing ends and an article begins is a matter of opinion, unless somebody has scraped its rows.
    weight: weightOf(page) * (page.label && 'rows' in page.label ? 2 : 1),
    isCertain: page.isCertain,
  }));
  return fit(PAGE_NAMES, contests, FOR_PAGES);
}

function save(folder: string, name: string, model: Model): void {
  writeFileSync(join(folder, name), asFile(model));
}

const foldPages = foldLists.map((_, fold) => pageModelOf(apartFrom(fold)));
for (const [fold, model] of flags.keep ? foldPages.entries() : []) {
  save(flags.keep as string, `${fold}-page-weights.json`, model);
  save(flags.keep as string, `${fold}-list-weights.json`, foldLists[fold] as Model);
}
printFigures(
  [...seen].map(([page, example]) => ({
    page,
    example,
    agreement: examples.get(page)?.whole.agreements ?? [],
    oneThing: 1 / (1 + Math.exp(-scoreOf(foldPages[foldOf(page)] as Model, example.values))),
  })),
);
save('src/extract/lists', 'list-weights.json', lists);
save('src/extract/items', 'page-weights.json', pageModelOf(pages));
