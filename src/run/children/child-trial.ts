// Sees whether a child's saved recipe is out of date, and has it healed as any list's is.

import { neededFieldsOf } from '../../extract/spec.ts';
import type { Healed } from '../../learn/heal/heal.ts';
import { columnOf } from '../../learn/heal/match-fields.ts';
import { orNothing } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Row } from '../../model/row.ts';
import { recordsIn } from '../../model/row.ts';
import { boundToPage } from '../../recipe/inputs.ts';
import type { Child, Recipe } from '../../recipe/schema.ts';
import { withEnvironment } from '../../recipe/values.ts';
import type { Result } from '../../state/ledger.ts';
import type { ChildSource } from './child-source.ts';

/** What is known of a child table as it was. */
export interface ChildPast extends Pick<Child, 'expect' | 'shape'> {
  /** A page's rows in the last run. */
  earlierOn(url: string): Promise<JsonObject[]>;
}

/** The fields that every row should have, and none of these has. */
function vanishedFrom(rows: Row[], { records, source }: Recipe, { expect, shape }: ChildPast): string[] {
  const needed = source === 'dom' ? neededFieldsOf(records) : shape ? [] : (expect?.fields ?? []);
  const read = recordsIn(rows);
  return needed.filter((name) => !name.startsWith('_') && !columnOf(read, name).some(Boolean));
}

/** A page shows rows that the recipe does not find, or those that it finds have lost a field. */
export function isAmiss(recipe: Recipe, { rows, ending }: Result, past: ChildPast): boolean {
  return rows.length === 0 ? ending.kind === 'coverage' : vanishedFrom(rows, recipe, past).length > 0;
}

/** Undefined if the recipe still fits the first of these pages that had rows in the last run, or cannot be healed by it. */
export async function healedChild(
  saved: Recipe,
  urls: string[],
  past: ChildPast,
  source: ChildSource,
): Promise<Healed | undefined> {
  const { context } = source;
  for (const url of urls) {
    const bound = boundToPage(saved, url);
    const records = await past.earlierOn(url);
    const result = bound && records.length > 0 && (await orNothing(source.readPlan({ recipe: bound })));
    if (!bound || !result) continue;
    if (!isAmiss(bound, result, past)) return undefined;
    const last = { records, count: records.length, isVariant: false, stillReads: false, thinned: [] };
    const { heal } = await import('../../learn/heal/heal.ts');
    const healed = await heal({ ...bound, shape: past.shape }, last, context);
    if (typeof healed === 'string') return void context.gate.log.info(`Its fields were not found again: ${healed}`);
    const recipe = withEnvironment({ ...healed.recipe, shape: undefined }, context.environment, context.secrets);
    return { ...healed, recipe };
  }
  return undefined;
}
