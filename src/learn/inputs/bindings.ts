import { literalsBranch } from '../../model/codecs.ts';
import { asText } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { ALL_FORMS, filled, namesIn, patternsFor, WHOLE_FORMS } from '../../model/patterns.ts';
import type { Address } from '../../model/request-tree.ts';
import { isWithin, leavesOf, valueAt } from '../../model/request-tree.ts';
import { differingParts, partsOf } from '../../model/urls.ts';
import { managedPlaces } from '../../network-sniffer/paging/filters.ts';
import type { Values } from '../../recipe/each.ts';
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

/** What another page sent in place of one of a recipe's requests. Undefined if that is not known. */
export type Counterpart = (key: string, request: HttpRequest) => HttpRequest | undefined;

/** The recipe with each input bound wherever its value stands, and where `theirs` shows that it moves with that value. */
export function withBindings<T extends Recipe>(
  recipe: T,
  one: Values,
  other: Values,
  theirs: Counterpart,
  forms?: string[],
): T {
  const inputs = Object.entries(one).map(([name, example]) => {
    const found = holdersOf(recipe).flatMap(({ key, request }) => {
      // A child's example page may be gone by the next run, so its credentials come from the page that is being read.
      const isFixed = key.startsWith('credentials.') && !recipe.credentials?.perInput && !recipe.child;
      if (key === 'page.' || isFixed) return [];
      const counterpart = theirs(key, request);
      const holds = (binding: Binding, at: Address): boolean => {
        if (!counterpart) return true;
        const [mine, now] = [request, counterpart].map((sent) => asText(valueAt(sent, at) ?? ''));
        const expected = typeof binding === 'string' ? other[name] : filled(binding.as, (part) => other[part]);
        return now === expected && (now !== mine || other[name] === example);
      };
      // A piece of an address, such as the number in a slug, is taken only on the word of a second page.
      return bindingsIn(recipe, key, request, name, one, counterpart && recipe.child ? ALL_FORMS : forms)
        .filter((choices) => example !== '' && choices.length > 0)
        .flatMap((choices) => choices.find((binding) => holds(binding, placeOf(binding).slice(key.length))) ?? []);
    });
    return [name, [...(recipe.inputs?.[name] ?? []), ...found]];
  });
  return { ...recipe, inputs: Object.fromEntries(inputs) };
}

/** The parts in which two pages' addresses differ: as the inputs of a child's recipe, and as each page has them. */
export function inputsBetween(page: string, other: string): { inputs: Recipe['inputs']; one: Values; other: Values } {
  const places = differingParts(page, other);
  const valuesIn = (url: string): Values => Object.fromEntries([...partsOf(url)].filter(([at]) => places.includes(at)));
  return {
    inputs: Object.fromEntries(places.map((at) => [at, [`page.${at}`]])),
    one: valuesIn(page),
    other: valuesIn(other),
  };
}
