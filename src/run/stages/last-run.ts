// What the last run gave, for this one to be held against.

import { without } from '../../extract/shape/dotted-names.ts';
import { orNothing } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { holdsData } from '../../output/destination.ts';
import type { AnyRecipe } from '../../recipe/schema.ts';
import { fileColumnsOf } from '../job.ts';
import type { FillRates } from './expectations.ts';
import { FieldStats } from './expectations.ts';
import type { TableState } from './table-state.ts';

export const MOST_SAMPLED = 20_000;

/** The first records of the last run, under their fields' own names. */
export async function earlierRecords(table: TableState, most = MOST_SAMPLED): Promise<JsonObject[]> {
  // What the user's code has made of them says nothing about the site.
  if (table.options.transform) return [];
  const { columns } = table.shaping;
  const added = table.job.settings?.download?.fields.flatMap(fileColumnsOf) ?? [];
  return (await asWritten(table, most)).map((record) => added.reduce(without, columns.unpick(record)));
}

/** From the state, or else from the file that this run would replace. */
async function asWritten({ history, output }: TableState, most: number): Promise<JsonObject[]> {
  const records = history?.earlierRecords(most);
  if (records || !output || !(await holdsData(output.path))) return records ?? [];
  const read: JsonObject[] = [];
  for await (const record of (await import('../../output/read-back.ts')).readBack(output))
    if (read.push(record) === most) break;
  return read;
}

/** The fields that a recipe names as its own. */
export function fieldsNamedIn(recipe: AnyRecipe | undefined): string[] {
  if (!recipe) return [];
  const templates = 'crawl' in recipe ? recipe.templates : recipe.details?.templates;
  return [
    ...Object.keys({ ...recipe.records?.fields, ...recipe.fingerprint?.fields, ...recipe.expect?.filled }),
    ...(recipe.expect?.fields ?? []),
    ...(templates ?? []).flatMap(({ child }) => child.fields),
  ];
}

/** How often each field is usually filled: by the last complete run if the state has it, else by the recipe, else by the file. */
export async function usualRates(table: TableState): Promise<FillRates | undefined> {
  const { history, job } = table;
  const recipe = table.recipe.current;
  const isVariant = job.site?.isVariant;
  const stored = history?.store.note<FillRates>('filled');
  const known = stored ?? (isVariant ? undefined : recipe?.expect?.filled);
  const hasBaseline = history?.store.note('baseline') !== undefined;
  if (known || !recipe || (!hasBaseline && (isVariant || !job.given))) return known;
  const records = (await orNothing(earlierRecords(table))) ?? [];
  const stats = new FieldStats();
  stats.add(records);
  // The start of a long list says nothing of a field that only some records have.
  const least = records.length === MOST_SAMPLED ? 0.95 : 0;
  // The file may be another list's.
  const rates = Object.entries(stats.rates ?? {}).filter(
    ([name, rate]) => rate >= least && (hasBaseline || fieldsNamedIn(recipe).includes(name)),
  );
  return Object.fromEntries(rates);
}
