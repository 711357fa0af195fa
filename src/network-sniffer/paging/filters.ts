import { isBlank } from '../../extract/formats/reference.ts';
import { asText, isScalar, type Json, type JsonObject, structureIn } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import {
  type Address,
  childOf,
  type Difference,
  differences,
  isWithin,
  labelOf,
  leavesOf,
  siblingOf,
  valueAt,
} from '../../model/request-tree.ts';
import { LOWER_BOUND, UPPER_BOUND } from '../../model/words/request-names.ts';
import type { Recipe, Split } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { algoliaFilter } from '../platforms/search-engines.ts';

const MOST_BLANKS = 4;

/** The places of a request that paging, clocks and credentials set. */
export function managedPlaces({ paging, fresh = [], credentials }: Recipe): Address[] {
  return [
    ...[...(paging?.set ?? []), ...fresh].map(({ at }) => at),
    ...Object.keys(credentials?.send ?? {}),
    paging?.sizeAt ?? 'header',
    'header',
  ];
}

function freeLeaves(recipe: Recipe): ReturnType<typeof leavesOf> {
  const managed = managedPlaces(recipe);
  return leavesOf(requestOf(recipe)).filter(
    ({ at }) => !at.startsWith('path') && !managed.some((place) => isWithin(at, place)),
  );
}

/** The empty objects and arrays of a JSON body, such as `"filters": {}`. */
function emptyHolders(value: Json | undefined, at: Address): [Address, Json][] {
  if (value === undefined || isScalar(value)) return [];
  const members = membersOf(value);
  return members.length === 0
    ? [[at, value]]
    : members.flatMap(([key, member]) => emptyHolders(member, childOf(at, `${key}`)));
}

/** Where a new parameter would go: beside the one that pages. */
function besidePaging(recipe: Recipe, name: string): Address {
  const paged = recipe.paging?.set?.find(({ at }) => /^(?:query|body)\./.test(at))?.at ?? 'query.page';
  return siblingOf(paged, name);
}

/** The ways in which a filter of this name could be put into the request, likeliest first. */
export function splitsByName(recipe: Recipe, name: string, values: Json[]): Split[] {
  const isNamed = (at: Address): boolean => name !== '' && ` ${wordsOf(labelOf(at))} `.includes(` ${wordsOf(name)} `);
  const leaves = freeLeaves(recipe);
  const blanks = leaves
    .filter(({ value }) => isBlank(value) || /^(?:all|any|\*)$/i.test(asText(value)))
    .map(({ at }) => at);
  // A filter that the user has set stays as it is.
  if (leaves.some(({ at }) => isNamed(at) && !blanks.includes(at))) return [];
  const inArrays = values.map((value) => [value]);
  const holders = emptyHolders(structureIn(requestOf(recipe).body), 'body').flatMap(([at, holder]): Split[] =>
    Array.isArray(holder)
      ? [{ at, values: inArrays }]
      : name
        ? [inArrays, values].map((forms) => ({ at: childOf(at, name), values: forms }))
        : [],
  );
  const facet = algoliaFilter(leaves, name, values);
  return [
    ...blanks.filter(isNamed).map((at) => ({ at, values })),
    ...(facet ? [{ at: besidePaging(recipe, facet.name), values: facet.values }] : []),
    ...holders.slice(0, MOST_BLANKS),
    ...(name && !blanks.some(isNamed) ? [{ at: besidePaging(recipe, name), values }] : []),
    ...blanks
      .filter(
        (at) => !isNamed(at) && !LOWER_BOUND.test(wordsOf(labelOf(at))) && !UPPER_BOUND.test(wordsOf(labelOf(at))),
      )
      .slice(0, MOST_BLANKS)
      .map((at) => ({ at, values })),
  ];
}

/** The ranges that a request already names, such as `price_min` and `price_max`. */
export function rangesIn(recipe: Recipe): Split[] {
  const leaves = freeLeaves(recipe).filter(({ value }) => isBlank(value) || /^-?\d/.test(asText(value)));
  const stem = (at: Address, bound: RegExp): string | undefined => {
    const words = wordsOf(at);
    return bound.test(wordsOf(labelOf(at))) ? words.replace(new RegExp(bound, 'g'), '').replace(/\s+/g, '') : undefined;
  };
  return leaves.flatMap((low): Split[] => {
    const high = leaves.find(
      ({ at }) =>
        at !== low.at && stem(low.at, LOWER_BOUND) !== undefined && stem(at, UPPER_BOUND) === stem(low.at, LOWER_BOUND),
    );
    if (!high) return [];
    const isDates =
      [low, high].some(({ value }) => /^\d{4}-\d\d/.test(asText(value))) ||
      (isBlank(low.value) && /date|day|after|since/.test(wordsOf(low.at)));
    return [{ min: low.at, max: high.at, of: isDates ? 'dates' : 'numbers' }];
  });
}

/** Filters that the request leaves blank and that are named like a field, with the values that records have in it. */
export function splitsByFields(recipe: Recipe, records: JsonObject[]): Split[] {
  return freeLeaves(recipe).flatMap(({ at, value }) => {
    const field = Object.keys(records[0] ?? {}).find((name) => wordsOf(name) === wordsOf(labelOf(at)));
    const values =
      field && isBlank(value)
        ? [...new Set(records.map((record) => record[field] ?? null))].filter((one) => isScalar(one) && !isBlank(one))
        : [];
    return values.length >= 2 && values.length <= records.length / 2 ? [{ at, values }] : [];
  });
}

/** The place where choosing an option put its text into the call, and what then stood there. */
export function placeOfChoice(
  recipe: Recipe,
  call: HttpRequest,
  text: string,
): { at: Address; value: Json } | undefined {
  const managed = managedPlaces(recipe);
  const find = (changes: Difference[]): Difference | undefined =>
    changes
      .filter(({ at, after }) => after !== undefined && !managed.some((place) => isWithin(at, place)))
      // What the recipe's request lacks is taken whole, with whatever nesting it has.
      .map((change) =>
        (change.within.length > 0 &&
          (valueAt(requestOf(recipe), change.at) ?? '') !== '' &&
          asText(change.before ?? '') !== '[]') ||
        !change.at.includes('.')
          ? find(change.within)
          : change,
      )
      .find((change) => change && asText(change.after ?? '').includes(text));
  const found = find(differences(requestOf(recipe), call));
  return found && { at: found.at, value: found.after ?? null };
}

export function rangeByNames(recipe: Recipe, low: string, high: string, of: 'numbers' | 'dates'): Split {
  return { min: besidePaging(recipe, low), max: besidePaging(recipe, high), of };
}
