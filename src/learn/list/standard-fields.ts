import { examplesIn, withExamplesFound } from '../../extract/column-examples.ts';
import { RecordReader } from '../../extract/records.ts';
import { beginsWithName, partsOfExpression } from '../../extract/selectors/fields.ts';
import { refinedRows } from '../../extract/shape/refine.ts';
import { shapeOver } from '../../extract/shape/shape-over.ts';
import type { Shape } from '../../extract/spec.ts';
import { withKind } from '../../extract/standard/with-kind.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { escapedName } from '../../model/names.ts';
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
  const records = refinedRows(recipe.records, rows, recipe.page).map(({ record }) => record);
  const found = withExamplesFound(recipe.records, shape, {
    records,
    list: recipe.source === 'dom' ? seen[0] : undefined,
  });
  recipe.records = found.spec;
  return found.shape;
}

// With `--details`, a `--field` may name a field that only a record's own page has.

/** Makes columns of the fields that the list lacks. The record is then the fields that were given, and nothing else. */
export function withFieldsOfDetails(plan: Plan, shape: Shape | undefined): Pick<Recipe, 'records' | 'shape'> {
  const { records, page, details } = plan.recipe;
  if (records.standard) return { records, shape };
  const rows = refinedRows(records, firstRowsOf(plan), page);
  const fields = Object.entries(records.rest ? {} : (records.fields ?? {}));
  const isLate = ([name, field]: (typeof fields)[number]): boolean =>
    typeof field === 'string' &&
    beginsWithName(field) &&
    !Object.hasOwn(records.known ?? {}, partsOfExpression(field)[0]) &&
    rows.every(({ record }) => [record[name] ?? []].flat().length === 0);
  if (rows.length === 0 || !fields.some(isLate)) return { records, shape };
  const own = fields.filter((field) => !isLate(field));
  const columns = fields.map((field) => escapedName(field[0]) + (isLate(field) ? `=${field[1]}` : ''));
  return {
    records: { ...records, fields: own.length > 0 ? Object.fromEntries(own) : records.known },
    shape: shapeOver(
      { columns: [...columns, '_*', ...Object.keys(details?.records?.fields ?? {}).map(escapedName)] },
      shape,
    ),
  };
}
