import type { AnyRecipe, Template } from './schema.ts';

/** The environment variables that a recipe names. */
export function variablesOf(recipe: Partial<AnyRecipe>): string[] {
  return [...new Set(JSON.stringify(recipe).match(/(?<=(?<!\$)\$\{)DOWSER_\w+(?=\})/g))];
}

/** Whether a recipe's records take a credential of the user's to see. */
export function isPrivate(recipe: AnyRecipe): boolean {
  return Boolean(recipe.needsSignIn || recipe.needsHeaders) || variablesOf(recipe).length > 0;
}

const blanked = <T>(prints: Record<string, T>, blank: T): Record<string, T> =>
  Object.fromEntries(Object.keys(prints).map((name) => [name, structuredClone(blank)]));

/** A guess at a value can be checked against its hash, so a private recipe keeps only the names. */
export function withoutPrivatePrints(recipe: AnyRecipe): AnyRecipe {
  if (!isPrivate(recipe)) return recipe;
  const stripped = (templates: Template[]): Template[] =>
    templates.map(({ child, ...template }) => ({
      ...template,
      child: { ...child, prints: child.prints && blanked(child.prints, {}) },
    }));
  const { fingerprint } = recipe;
  return {
    ...recipe,
    ...(fingerprint && { fingerprint: { ...fingerprint, fields: blanked(fingerprint.fields, '') } }),
    ...('templates' in recipe && recipe.templates && { templates: stripped(recipe.templates) }),
    ...('details' in recipe &&
      recipe.details?.templates && { details: { ...recipe.details, templates: stripped(recipe.details.templates) } }),
  };
}
