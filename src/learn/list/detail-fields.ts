// With `--details`, a `--field` may name a field that only a record's own page has.

import { beginsWithName, partsOfExpression } from '../../extract/selectors/fields.ts';
import { escapedName } from '../../extract/shape/picking.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import { shapeOver } from '../../extract/shape/shape-over.ts';
import type { Shape } from '../../extract/spec.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { firstRowsOf } from './standard-fields.ts';

/** Makes columns of the fields that the list lacks. The record is then the fields that were given, and nothing else. */
export function withFieldsOfDetails(plan: Plan, shape: Shape | undefined): Pick<Recipe, 'records' | 'shape'> {
  const { records, page, details } = plan.recipe;
  if (records.standard) return { records, shape };
  const [rows, fields] = [
    new Refiner(records).refine(firstRowsOf(plan), page),
    Object.entries(records.rest ? {} : (records.fields ?? {})),
  ];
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
