import { UsageError } from '../model/errors.ts';
import { getRequest, type HttpRequest } from '../model/observation.ts';
import { withValues } from '../model/request-tree.ts';
import { isSecretName, type Secrets } from '../model/secrets.ts';
import type { Recipe } from './schema.ts';

/** The request that a recipe's pages are made from. */
export function requestOf(recipe: Recipe): HttpRequest {
  return recipe.request ?? getRequest(recipe.page);
}

function withUrls(recipe: Recipe, change: (url: string) => string): Recipe {
  const edit = <T extends { request?: HttpRequest }>(part: T): T =>
    part.request ? { ...part, request: { ...part.request, url: change(part.request.url) } } : part;
  const { first, credentials } = recipe;
  return {
    ...edit(recipe),
    page: change(recipe.page),
    ...(first && { first: edit(first) }),
    ...(credentials?.from && { credentials: { ...credentials, from: credentials.from.map(edit) } }),
  };
}

/** Swaps the credentials that the user typed into the page's URL for names of environment variables. */
export function withoutUrlSecrets(recipe: Recipe): Recipe {
  const variables = new Map<string, string>();
  for (const [, name = '', value = ''] of recipe.page.matchAll(/[?&#]([^=&?#]+)=([^&#]+)/g)) {
    if (isSecretName(name)) variables.set(value, `\${DOWSER_${name.toUpperCase().replace(/\W/g, '_')}}`);
  }
  return withUrls(recipe, (url) => url.replace(/(?<==)[^&#]+/g, (value) => variables.get(value) ?? value));
}

/** Puts in the environment variables that a recipe's URLs name. */
export function withEnvironment(recipe: Recipe, environment: NodeJS.ProcessEnv, secrets: Secrets): Recipe {
  // Only our own prefix, so that a recipe from elsewhere cannot send out whatever the environment holds.
  return withUrls(recipe, (url) =>
    url.replace(/\$\{(DOWSER_\w+)\}/g, (_, name: string) => {
      const value = environment[name];
      if (!value) throw new UsageError(`The recipe takes a secret from the environment variable ${name}; set it.`);
      secrets.add(value);
      return encodeURIComponent(value);
    }),
  );
}

/** The recipe with other values for its inputs. */
export function withInputs(recipe: Recipe, values: Record<string, string>): Recipe {
  const edits = Object.entries(values).flatMap(([name, value]) => {
    const places = recipe.inputs && Object.hasOwn(recipe.inputs, name) ? recipe.inputs[name] : undefined;
    if (!places) throw new UsageError(`The recipe has no input "${name}"; add it under "inputs", or leave it out.`);
    return places.map((at): [string, string] => [at, value]);
  });
  if (edits.length === 0) return recipe;
  if (recipe.browser || !recipe.request) return { ...recipe, page: withValues(getRequest(recipe.page), edits).url };
  const first = recipe.first && { ...recipe.first, request: withValues(recipe.first.request, edits) };
  return { ...recipe, request: withValues(recipe.request, edits), first };
}
