import * as z from 'zod';
import { crawlRecipeSchema, recipeSchema } from './schema.ts';
import { COMMENTS } from './yaml.ts';

/** The recipe format for editors. A few rules that span several settings are checked only when a recipe is run. */
export function recipeJsonSchema(): string {
  const schema = z.toJSONSchema(z.union([recipeSchema, crawlRecipeSchema]), {
    reused: 'ref',
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override({ jsonSchema: { properties } }) {
      for (const [name, setting] of Object.entries(properties?.version ? properties : {}))
        Object.assign(setting, { description: COMMENTS[name as keyof typeof COMMENTS] || undefined });
    },
  });
  return `${JSON.stringify({ ...schema, title: 'Dowser recipe' }, null, 2)}\n`;
}
