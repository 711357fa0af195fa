import { literalsBranch } from '../../model/codecs.ts';
import { asText } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { namesIn, patternsFor, WHOLE_FORMS } from '../../model/patterns.ts';
import { isWithin, leavesOf } from '../../model/request-tree.ts';
import { managedPlaces } from '../../network-sniffer/paging/filters.ts';
import { exampleOf, holdersOf, isOnPage, placeOf } from '../../recipe/inputs.ts';
import type { Binding, Recipe } from '../../recipe/schema.ts';

/** For each place of a request, the ways in which it could be made from an input, the likeliest first. */
export function bindingsIn(
  recipe: Recipe,
  key: string,
  request: HttpRequest,
  name: string,
  values: Record<string, string>,
  forms = WHOLE_FORMS,
): Binding[][] {
  const managed = key === '' ? managedPlaces(recipe).filter((at) => at !== 'header') : [];
  const leaves = leavesOf(request).flatMap(({ at, value }) =>
    // Within code, such as a GraphQL query, a value must go in as a literal, with its quotes escaped.
    typeof value === 'string' && /[{(].*[:=]/s.test(value)
      ? literalsBranch(value).parts.map(([place, literal]) => ({ at: `${at}.${place}`, value: literal }))
      : { at, value },
  );
  return leaves
    .filter(
      ({ at }) =>
        !managed.some((place) => isWithin(at, place)) && !/^header\.(?:referer|origin|accept|content-type)/.test(at),
    )
    .map(({ at, value }) =>
      patternsFor(asText(value), Object.entries(values), forms)
        .filter((pattern) => namesIn(pattern).includes(name))
        .map((pattern): Binding => (pattern === `{${name}}` ? key + at : { at: key + at, as: pattern })),
    );
}

/** Where an old recipe's inputs stand in one that was learned from the same page; or which of them is nowhere. */
export function reboundInputs(
  old: Recipe,
  learned: Recipe,
  values?: Record<string, string>,
): Recipe['inputs'] | string {
  const inputs: NonNullable<Recipe['inputs']> = {};
  const examples =
    values ?? Object.fromEntries(Object.keys(old.inputs ?? {}).map((name) => [name, exampleOf(old, name) ?? '']));
  for (const [name, bindings] of Object.entries(old.inputs ?? {})) {
    const onPage = bindings.filter(isOnPage);
    const holders = holdersOf(learned).filter(
      ({ key }) => !(key === 'page.' && onPage.length > 0) && !key.startsWith('credentials.'),
    );
    const found = holders.flatMap(({ key, request }) =>
      bindingsIn(learned, key, request, name, examples).flatMap(([likeliest]) => likeliest ?? []),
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
