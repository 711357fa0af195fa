// npm run fit:text -- FOLDER...   Fits the weights that choose a page's main text. README.md has the method.
//   --folds N   how many parts the sites are split into, to measure on those held out. Default: 5. With 0, it only fits.

import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import {
  CONTEXT_NAMES,
  chooseLines,
  inContext,
  LINE_NAMES,
  type TextModels,
} from '../src/extract/items/main-text/choose-lines.ts';
import type { Line } from '../src/extract/items/main-text/lines.ts';
import { groupBy } from '../src/model/groups.ts';
import { mean, sum } from '../src/model/statistics.ts';
import { asFile, type Contest, fit, randomFrom } from './descent.ts';
import { foldAmong, type LabelledPage, pagesIn } from './sets.ts';
import { type TextExample, textExamplesOf } from './text-examples.ts';
import { wordF1 } from './text-labels.ts';

const SETTINGS = { networks: 3, units: 24, epochs: 10, decay: 0.0003, dropout: 0.25 };
/** How many lines of its main text a page gives to learn from: as it is, cut short, and with no classes. */
const DRAWS = [45, 5, 7];
/** Zyte's labels are the most exact, and documentation is the rarest. */
const SET_WEIGHTS: Record<string, number> = { articles: 2.2, documentation: 1.5 };
const MOST_WEIGHT = 4;
/** A label that fits the page's lines less well than this is of text that scripts would draw. */
const LEAST_FIT = 0.7;

interface Sample {
  page: LabelledPage;
  examples: TextExample[];
}

const { values: flags, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: { folds: { type: 'string', default: '5' } },
});
const folds = Number(flags.folds);
const samples = folders
  .flatMap(pagesIn)
  .filter(({ text }) => text)
  .map((page): Sample => ({ page, examples: textExamplesOf(page) }));
if (samples.length === 0) throw new Error('Name the folders that hold pages with their main text.');

const f1Of = ({ page }: Sample, lines: Line[]): number =>
  wordF1(page.text ?? '', lines.map(({ text }) => text).join('\n'));
const wholeOf = ({ examples }: Sample): TextExample => examples[0] as TextExample;
const usable = samples.filter((sample) => {
  const { page, labels } = wholeOf(sample);
  return (
    f1Of(
      sample,
      page.lines.filter(({ at }) => labels[at]),
    ) > LEAST_FIT
  );
});

/** Lines are drawn by how much of their page's score hangs on them. A short one, such as a heading, gets a little more. */
function contestsOf(some: Sample[], valuesOf: (example: TextExample) => number[][]): Contest[] {
  const random = randomFrom(1);
  return some.flatMap(({ page: { set }, examples }) =>
    examples.flatMap((example, form) => {
      const { page, labels } = example;
      const values = valuesOf(example);
      const sizes = page.lines.map(({ length }) => (length + 10) ** 0.8);
      const draws = (DRAWS[form] as number) * (SET_WEIGHTS[set] ?? 1);
      const ofText = sum(sizes.filter((_, at) => labels[at])) || Infinity;
      return sizes.flatMap((size, at) => {
        const due = (draws * size) / ofText;
        if (at === page.titleAt || labels[at] === undefined || random() >= due) return [];
        const weight = Math.min(MOST_WEIGHT, Math.max(1, due));
        return { values: [values[at] as number[]], gains: labels[at] ? [1, 0] : [0, 1], weight };
      });
    }),
  );
}

function modelsOf(some: Sample[]): TextModels {
  const first = fit(
    LINE_NAMES,
    contestsOf(some, ({ values }) => values),
    SETTINGS,
  );
  const contests = contestsOf(some, (example) => inContext(example, first));
  return { first, second: fit([...LINE_NAMES, ...CONTEXT_NAMES], contests, SETTINGS) };
}

writeFileSync('src/extract/items/main-text/text-weights.json', asFile(modelsOf(usable)));
const scores = Array.from({ length: folds }, (_, fold) => {
  const isHeldOut = ({ page }: Sample): boolean => foldAmong(folds, page) === fold;
  const models = modelsOf(usable.filter((sample) => !isHeldOut(sample)));
  return samples
    .filter(isHeldOut)
    .map((sample) => ({ set: sample.page.set, f1: f1Of(sample, chooseLines(wholeOf(sample), models)) }));
}).flat();
console.table(
  [...groupBy(scores, ({ set }) => set)].map(([set, own]) => ({
    set,
    pages: own.length,
    'F1 across folds': mean(own.map(({ f1 }) => f1)).toFixed(3),
  })),
);
