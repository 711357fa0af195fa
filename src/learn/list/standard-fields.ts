import { examplesIn, withExamplesFound } from '../../extract/column-examples.ts';
import { RecordReader } from '../../extract/records.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import { withKind } from '../../extract/standard/with-kind.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { Row } from '../../model/row.ts';
import type { Recipe } from '../../recipe/schema.ts';

/** The rows by which a list was learned. */
export function firstRowsOf({ recipe, anchor, seen: [view] = [] }: Plan): Row[] {
  return anchor?.rows ?? (view ? new RecordReader(recipe.records).readDom(view.text.dom).rows : []);
}

/** A plan's records, with the mapping for their kind if they have one. */
export function withStandardFields(plan: Plan): Recipe['records'] {
  const { records, page } = plan.recipe;
  // The call by which the list was found may be that of its second page.
  return records.kind
    ? (withKind(records, firstRowsOf(plan), page, plan.seen?.slice(0, 2)) as Recipe['records'])
    : records;
}

/** Gives the plan the fields that the shape's examples stand for, and gives the shape with those in their place. */
export function findExamples(plan: Plan, shape: Recipe['shape']): Recipe['shape'] {
  if (examplesIn(shape).length === 0) return shape;
  const { recipe, seen = [] } = plan;
  const rows = [...(plan.shownRows ?? []), ...firstRowsOf(plan)];
  const records = new Refiner(recipe.records).refine(rows, recipe.page).map(({ record }) => record);
  const found = withExamplesFound(recipe.records, shape, {
    records,
    list: recipe.source === 'dom' ? seen[0] : undefined,
  });
  recipe.records = found.spec;
  return found.shape;
}
