import { lineageOf, withLineage } from '../extract/lineage.ts';
import { shownLetter } from '../extract/lists/stated-total.ts';
import { PageText } from '../extract/page-text.ts';
import { Refiner } from '../extract/shape/refine.ts';
import type { Context, Plan } from '../harvest/context.ts';
import { type Batches, failed, stuck } from '../harvest/ending.ts';
import { Tally } from '../harvest/tally.ts';
import type { Lesson } from '../learn/learn.ts';
import type { JsonObject } from '../model/json.ts';
import type { Recipe } from '../recipe/schema.ts';
import { follow } from './follow.ts';
import type { Report } from './report.ts';

/** What walking a list tells, beside its records. */
export interface Findings extends Pick<Report, 'expected' | 'misfits'> {
  /** Settings that the recipe should have from now on. */
  amendments?: Partial<Recipe>;
}

/** A row's own page, and whether another query has found it too, are judged by all of the record that it came from. */
function descendedFrom(record: JsonObject, row: JsonObject, { details, each, area }: Recipe): JsonObject {
  return row === record || !(details || each || area)
    ? row
    : withLineage(row, lineageOf(record) ?? { whole: record, base: '', misfits: [] });
}

/** The records of one query, as they are to be written. Several queries of one run share a refiner. */
export async function* takeList(
  { plan, statedTotal, letter }: Lesson & { plan: Plan },
  context: Context,
  findings: Findings,
  shared?: Refiner,
): Batches {
  const { recipe } = plan;
  const [tally, refiner] = [new Tally(recipe.key), shared ?? new Refiner(recipe.records)];
  const batches = follow(plan, context, tally, statedTotal);
  try {
    for (;;) {
      const { done, value } = await batches.next();
      Object.assign(findings, { expected: tally.expected ?? null, misfits: refiner.misfits });
      if (!done) {
        yield value.flatMap((record) =>
          refiner.refine(record, recipe.page).map((row) => descendedFrom(record, row, recipe)),
        );
        continue;
      }
      const totalOnPage = !recipe.total && recipe.source === 'api' && tally.count < (statedTotal ?? 0);
      findings.amendments = { ...(totalOnPage && { totalOnPage }), ...(recipe.split && { split: recipe.split }) };
      const dom = tally.firstPage?.dom;
      const shown = letter ?? (dom && shownLetter(new PageText(dom), recipe.page));
      if (shown && value.isEnd)
        return stuck(`the page shows only the letter ${shown} of an index; scrape each letter's own address`);
      const fault = value.isEnd && !shared ? (refiner.unmatched() ?? refiner.misfit()) : undefined;
      return fault ? failed(fault) : value;
    }
  } finally {
    await batches.return(stuck('stopped'));
  }
}
