import * as z from 'zod';
import type { ColumnType, Schema } from '../model/column-types.ts';
import { UsageError } from '../model/errors.ts';
import type { AnyRecipe, Child } from './schema.ts';
import { crawlRecipeSchema, recipeSchema } from './schema.ts';
import { COMMENTS, LEARNED_MEMBERS, MEMBERS, UNCOMMENTED } from './setting-help.ts';

/** An object of the format is known by the names of its members. */
const HELP: Record<string, string>[] = [
  ...Object.values({ ...MEMBERS, ...LEARNED_MEMBERS, records: { ...MEMBERS.records, ...LEARNED_MEMBERS.records } }),
  { ...COMMENTS, ...UNCOMMENTED },
];

/** The recipe format for editors. A few rules that span several settings are checked only when a recipe is run. */
export function recipeJsonSchema(): string {
  const inFile = { learned: z.looseObject({}).optional() };
  const schema = z.toJSONSchema(z.union([recipeSchema.safeExtend(inFile), crawlRecipeSchema.safeExtend(inFile)]), {
    reused: 'ref',
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override({ jsonSchema: { properties = {} } }) {
      const help = HELP.find((one) => Object.keys(properties).every((name) => name in one));
      for (const [name, setting] of Object.entries(help ? properties : {}))
        Object.assign(setting, { description: help?.[name] });
    },
  });
  return `${JSON.stringify({ ...schema, title: 'Dowser recipe' }, null, 2)}\n`;
}

const JSON_TYPES: Record<ColumnType, { type?: string; format?: string; pattern?: string }> = {
  string: { type: 'string' },
  boolean: { type: 'boolean' },
  integer: { type: 'integer' },
  number: { type: 'number' },
  decimal: { type: 'number' },
  date: { type: 'string', format: 'date' },
  datetime: { type: 'string', pattern: String.raw`^\d{4}-\d\d-\d\d(T[\d:.]+)?$` },
  timestamp: { type: 'string', format: 'date-time' },
  array: { type: 'array' },
  any: {},
};

/** Any field may be null or absent, unless the recipe requires it. */
function objectSchema(schema: Schema, required: string[] = []): object {
  const properties = Object.entries(schema).map(([name, type]) => {
    const own: { type?: string } = typeof type === 'string' ? JSON_TYPES[type] : objectSchema(type);
    return [name, own.type && !required.includes(name) ? { ...own, type: [own.type, 'null'] } : own];
  });
  const known = required.filter((name) => name in schema);
  return { type: 'object', properties: Object.fromEntries(properties), ...(known.length > 0 && { required: known }) };
}

/** The records that a recipe gives. The rows of each child table are under `$defs`. */
export function recordsJsonSchema({ schema, expect, children }: AnyRecipe, file: string): string {
  if (!schema)
    throw new UsageError(`${file} keeps no types yet; run it once with --update-recipe, so that it has a "schema".`);
  const tablesIn = (some: Child[] = [], above = ''): [string, object][] =>
    some.flatMap((child) => [
      [above + child.table, objectSchema(child.schema ?? {})],
      ...tablesIn(child.children, `${above}${child.table}.`),
    ]);
  const whole = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    ...objectSchema(schema, expect?.required),
    $defs: children && Object.fromEntries(tablesIn(children)),
  };
  return `${JSON.stringify(whole, null, 2)}\n`;
}
