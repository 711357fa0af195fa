import { unescape as percentDecode } from 'node:querystring';
import { UsageError } from '../model/errors.ts';
import { getRequest, type HttpRequest } from '../model/observation.ts';
import { withValues } from '../model/request-tree.ts';
import { isSecretName, type Secrets } from '../model/secrets.ts';
import type { Recipe } from './schema.ts';

/** The request that a recipe's pages are made from. */
export function requestOf(recipe: Recipe): HttpRequest {
  return recipe.request ?? getRequest(recipe.page);
}

/** Changes every `url` and every step's value, wherever in the recipe it stands. */
function withTexts(recipe: Recipe, change: (text: string, isUrl: boolean) => string): Recipe {
  const edit = (request: HttpRequest): HttpRequest => ({ ...request, url: change(request.url, true) });
  const within = <T extends { request: HttpRequest }>(part: T): T => ({ ...part, request: edit(part.request) });
  const { request, totalRequest, first, credentials, paging, steps } = recipe;
  return {
    ...recipe,
    page: change(recipe.page, true),
    ...(request && { request: edit(request) }),
    ...(totalRequest && { totalRequest: edit(totalRequest) }),
    ...(first && { first: within(first) }),
    ...(paging?.ids && { paging: { ...paging, ids: within(paging.ids) } }),
    ...(credentials?.from && { credentials: { ...credentials, from: credentials.from.map(within) } }),
    ...(steps && {
      steps: steps.map((step) => ('value' in step ? { ...step, value: change(step.value, false) } : step)),
    }),
  };
}

/** Swaps the credentials that the user typed, into the page's URL or a password field, for environment variables. */
export function withoutTypedSecrets(recipe: Recipe, passwords: Set<string>): Recipe {
  const variable = (name: string): string => `\${DOWSER_${name.toUpperCase().replace(/\W/g, '_')}}`;
  const variables = new Map(
    [...passwords].map((value, index) => [value, variable(index ? `password_${index + 1}` : 'password')]),
  );
  for (const [, name = '', value = ''] of recipe.page.matchAll(/[?&#]([^=&?#]+)=([^&#]+)/g)) {
    if (isSecretName(name)) variables.set(percentDecode(value), variable(name));
  }
  const swap = (value: string): string => variables.get(percentDecode(value)) ?? value;
  return withTexts(recipe, (text, isUrl) =>
    isUrl ? text.replace(/(?<==)[^&#]+/g, swap) : (variables.get(text) ?? text),
  );
}

/** Puts in the environment variables that a recipe's URLs and steps name. */
export function withEnvironment(recipe: Recipe, environment: NodeJS.ProcessEnv, secrets: Secrets): Recipe {
  // Only our own prefix, so that a recipe from elsewhere cannot send out whatever the environment holds.
  return withTexts(recipe, (text, isUrl) =>
    text.replace(/\$\{(DOWSER_\w+)\}/g, (_, name: string) => {
      const value = environment[name];
      if (!value) throw new UsageError(`The recipe takes a secret from the environment variable ${name}; set it.`);
      secrets.add(value);
      return isUrl ? encodeURIComponent(value) : value;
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
