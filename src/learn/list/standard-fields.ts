import { RecordReader } from '../../extract/records.ts';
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
