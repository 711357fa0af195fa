import { asText } from '../model/json.ts';
import { patternsFor, WHOLE_FORMS } from '../model/patterns.ts';
import { leavesOf } from '../model/request-tree.ts';
import { managedPlaces } from '../network-sniffer/filters.ts';
import { exampleOf, holdersOf, placeOf } from '../recipe/inputs.ts';
import type { Binding, Recipe } from '../recipe/schema.ts';

export function bindingFor(at: string, pattern: string, name: string): Binding {
  return pattern === `{${name}}` ? at : { at, as: pattern };
}

/** Where an old recipe's inputs stand in one that was learned from the same page; or which of them is nowhere. */
export function reboundInputs(old: Recipe, learned: Recipe): Recipe['inputs'] | string {
  const inputs: NonNullable<Recipe['inputs']> = {};
  const managed = managedPlaces(learned);
  for (const [name, bindings] of Object.entries(old.inputs ?? {})) {
    const example = exampleOf(old, name);
    const onPage = bindings.filter((binding) => /^(?:page|steps)\./.test(placeOf(binding)));
    const found = holdersOf(learned).flatMap(({ key, request }) =>
      leavesOf({ ...request, headers: {} }).flatMap(({ at, value }) => {
        const [pattern] =
          example === undefined || managed.includes(at)
            ? []
            : patternsFor(asText(value), [[name, example]], WHOLE_FORMS);
        return pattern && !(key === 'page.' && onPage.length > 0) ? [bindingFor(key + at, pattern, name)] : [];
      }),
    );
    inputs[name] = [...onPage, ...found];
    const reachesCall =
      learned.browser || !learned.request
        ? inputs[name].length > 0
        : found.some((binding) => !placeOf(binding).startsWith('page.'));
    if (!reachesCall)
      return `the value of the input "${name}" stands nowhere in the page's new call; scrape the page again`;
  }
  return old.inputs && inputs;
}
