// A saved recipe is on trial for its first pages. They are held back, since healing may not change the shape of
// records that have been written.

import { fullRecordsOf } from '../../extract/shape/shaper.ts';
import { neededFieldsOf } from '../../extract/spec.ts';
import type { Healed } from '../../learn/heal/heal.ts';
import type { LastRun } from '../../learn/heal/relearn.ts';
import type { Fault } from '../../model/errors.ts';
import { isRefusal, withoutAdvice } from '../../model/errors.ts';
import type { Ending, Rows } from '../../model/evidence.ts';
import { nextPage, STOPPED } from '../../model/evidence.ts';
import type { Row } from '../../model/row.ts';
import { recordsIn } from '../../model/row.ts';
import type { Expectations, Recipe } from '../../recipe/schema.ts';
import { listExpectations, requestOf } from '../../recipe/values.ts';
import type { RecipeOptions } from '../options/options.ts';
import { FieldStats } from '../stages/expectations.ts';
import { earlierRecords, MOST_SAMPLED } from '../stages/last-run.ts';
import { originOf, type Shaping } from '../stages/shaping.ts';
import type { Table } from '../table.ts';
import { readRecipe } from './list.ts';

// The second page is the first to show whether the paging works.
const PAGES_HELD = 2;

/** An outage, a rate limit and a rule are no change of the site's. A host that has gone may be, if it is not the page's. */
function isOutOfReach(fault: Fault, recipe: Recipe): boolean {
  const { kind, status = 0 } = fault;
  if (isRefusal(fault)) return (status !== 401 && status !== 403) || Boolean(recipe.needsSignIn || recipe.needsHeaders);
  if (kind === 'gone') return recipe.one === true;
  const isPageHost = new URL(requestOf(recipe).url).origin === new URL(recipe.page).origin;
  // An endpoint that has lost a parameter often answers 500.
  return (
    status > 500 ||
    kind === 'browser-crash' ||
    kind === 'uncached' ||
    ((kind === 'outage' || kind === 'unresolved') && status !== 500 && isPageHost)
  );
}

async function holdFirstPages(
  rows: Rows,
  { options: { limit = Infinity }, runtime: { signal } }: Table,
): Promise<{ held: Row[]; ending?: Ending }> {
  const held: Row[] = [];
  for (let pages = 0; pages < PAGES_HELD && held.length < limit; ) {
    const { done, value } = await nextPage(rows).catch((error: unknown) =>
      // What is in hand when a run is stopped is still written.
      signal.aborted ? { done: true as const, value: STOPPED } : Promise.reject(error),
    );
    if (done) return { held, ending: value };
    for (const row of value) held.push(row);
    pages += Number(value.length > 0);
  }
  return { held };
}

/** What suggests that a recipe no longer fits its site; undefined if nothing does. */
function symptomsOf(
  recipe: Recipe,
  expected: Expectations,
  held: Row[],
  ending: Ending | undefined,
  shaping: Shaping,
): (Pick<LastRun, 'stillReads' | 'thinned'> & { symptom: string }) | undefined {
  const stats = new FieldStats(expected);
  const ofSelectors = new FieldStats({ fields: recipe.records.standard ? [] : neededFieldsOf(recipe.records) });
  stats.add(
    fullRecordsOf(held, recipe.details ? { ...shaping.shape, keep: undefined } : shaping.shape, originOf(recipe)),
  );
  ofSelectors.add(recordsIn(held));
  const vanished = [...new Set([...stats.vanished, ...ofSelectors.vanished])];
  const loss = vanished.length > 0 ? `no record has ${vanished.join(', ')} any more` : stats.thinning(true);
  const failure = ending && !ending.isEnd && !(ending.fault && isOutOfReach(ending.fault, recipe)) && ending.reason;
  const shortage = ending?.isEnd && stats.count < (expected.atLeast ?? 0) && `it gives only ${stats.count} records`;
  const symptom = loss || failure || shortage;
  return symptom ? { symptom, stillReads: held.length > 0 && !loss, thinned: stats.thinned(true) } : undefined;
}

/** Learns a recipe again, and gives it if it is for the same list. */
async function healedRecipe(
  saved: Recipe,
  symptoms: NonNullable<ReturnType<typeof symptomsOf>>,
  table: Table,
): Promise<Healed | undefined> {
  const {
    history,
    job,
    runtime: { log },
  } = table;
  log.warn(`The recipe may no longer fit (${withoutAdvice(symptoms.symptom)}); learning its page again`);
  const records = await earlierRecords(table);
  const count =
    (await history?.earlierCount()) ?? (records.length < MOST_SAMPLED ? records.length || undefined : undefined);
  // A list may be far longer than its recent part.
  const last = {
    ...symptoms,
    records,
    count: table.increment || table.options.transform ? 0 : count,
    isVariant: job.site?.isVariant ?? false,
  };
  const healed = await (await import('../../learn/heal/heal.ts')).heal(saved, last, table.context);
  if (typeof healed !== 'string') return healed;
  log.warn(`The recipe was not healed: ${healed}`);
  table.note({ notHealed: healed });
  return undefined;
}

/** Follows a saved recipe, and heals it if its first pages show that it no longer fits. */
export async function* readHealing(
  saved: Recipe,
  table: Table,
  inputs: Pick<RecipeOptions, 'inputs' | 'each'> = {},
): Rows {
  const { options } = table;
  table.recipe.current = saved;
  const rows = readRecipe(saved, table, inputs);
  if (options.heal === false) return yield* rows;
  let healed: Healed | undefined;
  try {
    const { held, ending } = await holdFirstPages(rows, table);
    const symptoms = symptomsOf(
      saved,
      listExpectations(saved, await table.checks.expectations()),
      held,
      ending,
      table.shaping,
    );
    const isAccepted = options.acceptCount && ending?.isEnd && symptoms?.stillReads;
    healed =
      symptoms && !isAccepted && !table.runtime.signal.aborted ? await healedRecipe(saved, symptoms, table) : undefined;
    if (!healed) {
      yield held;
      return ending ?? (yield* rows);
    }
  } finally {
    await rows.return(STOPPED);
  }
  table.startOver();
  table.note({ healing: healed.changes });
  table.recipe.adopt(healed.recipe);
  return yield* readRecipe(healed.recipe, table, inputs);
}
