// A person may rename or delete a field in a recipe. What else names that field then follows.

import { partsOfExpression } from '../../extract/selectors/fields.ts';
import { partsOfKey } from '../../extract/shape/comparisons.ts';
import { Columns } from '../../extract/shape/picking.ts';
import type { Recipe } from '../../recipe/schema.ts';

/** For each field that the recipe once had and has no longer, its new name if it has one. */
function editsOf({ records, fingerprint, expect, details, shape }: Recipe): Map<string, string | undefined> {
  const {
    fields,
    known = {},
    optional = [],
    rest,
  } = records.standard ? ({ fields: records.standard } as typeof records) : records;
  // Other fields come from a record's own page or from exploding, and the fingerprint tells only the first apart.
  const expected = details ? [] : (expect?.fields ?? []);
  const noted = shape?.explode ? [] : [...Object.keys(fingerprint?.fields ?? {}), ...expected];
  const computed = new Columns(shape?.columns).computed.map(({ name }) => name);
  const former = [
    ...new Set(
      [...(rest ? Object.keys(known) : []), ...noted, ...optional].map((name) =>
        name in (fields ?? {}) || name in known ? name : (name.split('.')[0] as string),
      ),
    ),
  ];
  const gone =
    fields && !records.table
      ? former.filter((name) => !(name in fields) && name !== rest && !name.startsWith('_') && !computed.includes(name))
      : [];
  const added = Object.keys(fields ?? {}).filter((name) => !former.includes(name));
  const headOf = (field: unknown): string | undefined =>
    typeof field === 'string' ? partsOfExpression(field)[0] : undefined;
  const renamed = (name: string, index: number): string | undefined =>
    name in known && rest
      ? added.find((one) => [name, headOf(known[name])].includes(headOf(fields?.[one])))
      : added.length === gone.length
        ? added[index]
        : undefined;
  return new Map(gone.map((name, index) => [name, renamed(name, index)]));
}

/** The recipe with its expectations brought up to its fields and columns. */
export function withEdits(recipe: Recipe): Recipe {
  const edits = editsOf(recipe);
  const { records, expect, fingerprint, changes, shape } = recipe;
  const columns = new Columns(shape?.columns);
  const named = Object.keys({ ...shape?.keep, ...(shape?.explode && { [shape.explode]: '' }) }).map(
    (key) => partsOfKey(key)[0],
  );
  const unused = Object.keys((!records.standard && records.fields) || {}).filter(
    (name) => !columns.uses(name) && !named.includes(name),
  );
  if (edits.size === 0 && unused.length === 0) return recipe;
  const follow = (name: string): string[] => {
    const head = [...edits.keys()].find((one) => name === one || name.startsWith(`${one}.`));
    return head === undefined ? [name] : [edits.get(head) ?? []].flat().map((now) => now + name.slice(head.length));
  };
  const names = (all: string[] | undefined): string[] | undefined => all?.flatMap(follow);
  const keyed = <T>(all: Record<string, T> | undefined): Record<string, T> | undefined =>
    all && Object.fromEntries(Object.entries(all).flatMap(([name, value]) => follow(name).map((now) => [now, value])));
  const hasDeleted = [...edits.values()].includes(undefined);
  const edited = {
    ...recipe,
    records: {
      ...records,
      optional: [...new Set([...(names(records.optional) ?? []), ...unused])],
      // Without `known`, nothing tells a deleted field's text from that of a new part.
      rest: hasDeleted && !records.known ? undefined : records.rest,
    },
    shape: shape && { ...shape, types: keyed(shape.types) },
    expect: expect && { ...expect, fields: names(expect.fields), filled: keyed(expect.filled) },
    schema: keyed(recipe.schema),
    fingerprint: fingerprint && { ...fingerprint, fields: keyed(fingerprint.fields) },
    changes: changes && { ...changes, key: changes.key?.map((name) => edits.get(name) ?? name) },
  };
  return JSON.parse(JSON.stringify(edited));
}
