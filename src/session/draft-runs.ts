// The runs that a draft stands for: its sample, its recipe, its command and the whole of it.

import { isDeepStrictEqual } from 'node:util';
import { DowserError } from '../model/errors.ts';
import { Secrets } from '../model/secrets.ts';
import type { Child, Recipe } from '../recipe/schema.ts';
import { checkShape } from '../recipe/yaml.ts';
import { writtenName } from '../run/children/child-options.ts';
import { runList } from '../run/commands/run-recipe.ts';
import { scrape } from '../run/commands/scrape.ts';
import { fileColumnsOf, settingsOf } from '../run/job.ts';
import type { RunOptions, ScrapeOptions } from '../run/options/options.ts';
import type { Run } from '../run/run.ts';
import type { ColumnOptions } from './column-edits.ts';
import { type Draft, draftOfRecipe } from './draft.ts';
import { choiceFor, commandFor } from './preview/command.ts';
import { Sample } from './sample.ts';
import { columnsToLearn, type SampleTable } from './sample-table.ts';

/** A sample reads the first records whatever their age, and fetches no file. */
const NOT_SAMPLED = { since: undefined, newOnly: undefined, download: undefined, files: undefined };

/** Each child with some settings in place of its own. */
function withChildren(recipe: Recipe, change: (name: string) => Partial<Child> | undefined): Recipe {
  const all = recipe.children ?? [];
  const changed = (children: Child[] | undefined, above: string[]): Child[] | undefined =>
    children?.map((child) => {
      const path = [...above, child.table];
      return { ...child, ...change(writtenName(path, all)), children: changed(child.children, path) };
    });
  return { ...recipe, children: changed(recipe.children, []) };
}

const UNSHAPED = { shape: undefined, schema: undefined, expect: undefined };

/** A child's rows are known only as they were shaped, so a sample leaves that to its table. */
const sourceOf = ({ url, opened }: Draft): string | Recipe =>
  opened?.isFollowed ? withChildren(opened.recipe, () => UNSHAPED) : url;

const startOf = (source: string | Recipe, options: ScrapeOptions): Run =>
  typeof source === 'string' ? scrape(source, options) : runList(source, options);

function sampleOf(given: string | Recipe, options: ScrapeOptions, picture: boolean): Promise<Sample> {
  const source = typeof given === 'string' ? given : { ...given, ...NOT_SAMPLED };
  return Sample.take(source, { ...options, ...NOT_SAMPLED, picture }, (own) => startOf(source, own));
}

/** All that decides a draft's rows, and none of what only shapes them. */
function learningOf(draft: Draft): ScrapeOptions {
  const { steps, rows, options, opened } = draft;
  if (opened?.isFollowed) return { accept: options.accept };
  return { steps, ...rows, ...options, keep: undefined, explode: undefined, columns: columnsToLearn(draft) };
}

/** Drafts with one key have one sample. */
export const keyOf = (draft: Draft): string => JSON.stringify([sourceOf(draft), learningOf(draft)]);

export const firstSampleOf = (draft: Draft, access: RunOptions): Promise<Sample> =>
  sampleOf(sourceOf(draft), { ...access, ...learningOf(draft) }, true);

/** Whether a draft is a recipe just as its file has it. */
export function isAsSaved({ opened, columns, tables, options }: Draft): boolean {
  const saved = opened?.isFollowed ? draftOfRecipe(opened.file, opened.recipe) : undefined;
  const isWritten = ({ isWritten: is }: { isWritten: boolean }): boolean => is;
  return isDeepStrictEqual(
    [saved?.columns, saved?.tables, saved?.options],
    [columns?.filter(isWritten), tables, options],
  );
}

/** The options for a table's columns and its children's, whose names begin with those of their tables. */
function columnOptionsOf(table: SampleTable): ColumnOptions {
  const all = { ...table.options };
  for (const [name, { options }] of table.children) {
    const prefixed = (named: Record<string, string> = {}): Record<string, string> =>
      Object.fromEntries(Object.entries(named).map(([key, value]) => [`${name}.${key}`, value]));
    const entries = options.columns?.map((entry) => entry.replace(/^(?:(?:\\.|[^=\\])*=)?/, `$&${name}.`));
    all.columns = entries ? [...(all.columns ?? []), ...entries] : all.columns;
    for (const key of ['types', 'keep'] as const)
      if (options[key]) all[key] = { ...all[key], ...prefixed(options[key]) };
  }
  return all;
}

/** What to run for the table that is shown. */
function jobOf(table: SampleTable): [source: string | Recipe, options: ScrapeOptions] {
  const { draft, options: own, sample } = table;
  const { steps, rows, options, opened, url } = draft;
  const chosen = { ...options, ...own, files: own.download && options.files };
  if (!opened?.isFollowed) return [url, { steps, ...rows, ...chosen, ...columnOptionsOf(table) }];
  // It may have been healed.
  const healed = { ...(sample.run.recipe as Recipe), ...settingsOf(chosen), accept: options.accept };
  const { children } = table;
  const recipe = withChildren(healed, (name) => ({
    ...UNSHAPED,
    shape: checkShape(children.get(name)?.options ?? {}),
  }));
  if (isAsSaved(draft)) return [sample.run.report.healed ? recipe : opened.recipe, {}];
  const { atLeast, required } = recipe.expect ?? {};
  return [{ ...recipe, shape: checkShape(chosen), schema: undefined, expect: { atLeast, required } }, {}];
}

function checkWhole({ missing }: SampleTable): void {
  if (missing) throw new DowserError(`The rows have no "${missing.name}"; point at its value, or remove the column.`);
}

export function runOf(table: SampleTable, access: RunOptions): Run {
  checkWhole(table);
  const [source, options] = jobOf(table);
  return startOf(source, { ...access, ...options });
}

/** The recipe is that of a short run with all of a draft's options, so it has been tried. */
export async function recipeOf(table: SampleTable, access: RunOptions): Promise<{ recipe: Recipe; doubt?: string }> {
  checkWhole(table);
  const [source, options] = jobOf(table);
  const { run, fault } = await sampleOf(source, { ...access, ...options }, false);
  if (fault || !run.recipe) throw fault ?? new DowserError('The list is empty, so there is no recipe to save yet.');
  const { since, newOnly, download } = typeof source === 'string' ? settingsOf(options) : source;
  const { schema } = run.recipe;
  const ofFiles = download?.fields.flatMap((field) =>
    fileColumnsOf(field).map((name) => [
      name,
      schema?.[field] === 'array' ? 'array' : /_size$/.test(name) ? 'integer' : 'string',
    ]),
  );
  const added = { since, newOnly, download, schema: schema && { ...schema, ...Object.fromEntries(ofFiles ?? []) } };
  return { recipe: { ...(run.recipe as Recipe), ...added }, doubt: run.report.doubts[0]?.reason };
}

/** Undefined for a recipe with changes that only its file can hold. */
export function commandOf(table: SampleTable, access: RunOptions): string | undefined {
  const { url, opened } = table.draft;
  const [, options] = jobOf(table);
  if (opened?.isFollowed)
    return isAsSaved(table.draft) ? commandFor(url, opened.file, access, new Secrets()) : undefined;
  if (options.each) return undefined;
  const words = choiceFor(options, [
    'columns',
    'types',
    'download',
    'files',
    'since',
    'newOnly',
    'key',
    'area',
    'encoding',
  ]);
  return [commandFor(url, undefined, { ...access, ...options }, table.sample.run.engine.secrets), words]
    .join(' ')
    .trim();
}
