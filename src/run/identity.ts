import { Secrets } from '../model/secrets.ts';
import type { AnyRecipe, CrawlRecipe } from '../recipe/schema.ts';

function sorted(_: string, value: unknown): unknown {
  const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isRecord ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** What makes two runs the same job. A key in an address, and a password that a step types, may change. */
export function identityOf(...parts: unknown[]): string {
  return JSON.stringify(parts, (name, value) => {
    const isPassword = typeof value === 'object' && /passw|pwd/i.test(value?.fill ?? '');
    return isPassword ? value.fill : typeof value === 'string' ? new Secrets().mask(value) : sorted(name, value);
  });
}

/** How a recipe is judged, and how it gets its pages in crawling, do not change which records it is for. */
export function recipeIdentity(recipe: AnyRecipe, inputs: unknown): string {
  const { expect, changes, fingerprint, templates, plainPages, ...query } = recipe as AnyRecipe & Partial<CrawlRecipe>;
  const details = 'details' in recipe ? recipe.details?.url : undefined;
  return identityOf({ ...query, details }, inputs);
}
