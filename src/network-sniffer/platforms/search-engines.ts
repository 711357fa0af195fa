// What is known of Elasticsearch, Algolia and Solr, whose answers many sites pass on as they are.

import type { Fact } from '../../extract/formats/envelope.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { asText } from '../../model/json.ts';
import type { Leaf } from '../../model/request-tree.ts';
import { labelOf, withValue } from '../../model/request-tree.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';

/** Whether a value of an answer says that its total is only a lower bound. */
export function marksLowerBound({ name, value }: Fact): boolean {
  return (
    (name === 'relation' && value === 'gte') ||
    (/^(?:exhaustive nb hits|num found exact)$/.test(name) && value === false)
  );
}

/** Elasticsearch limits `from`, but goes on from the sort values that it gives with each hit. */
export function bySortValues(recipe: Recipe, hits: JsonObject[]): Recipe | undefined {
  const at = recipe.paging?.set?.find((rule) => /^body.*\.from$/.test(rule.at))?.at;
  if (!at || !Array.isArray(hits[0]?.sort)) return undefined;
  const set = [
    { at: at.replace(/from$/, 'search_after'), from: `${recipe.records.path?.replace(/\[\*\]$/, '[-1]')}.sort` },
  ];
  return {
    ...recipe,
    total: undefined,
    request: withValue(requestOf(recipe), at, 0),
    paging: { ...recipe.paging, set },
  };
}

/** For a request to Algolia: the parameter that filters by a facet, and its form for each value. */
export function algoliaFilter(
  leaves: Leaf[],
  facet: string,
  values: Json[],
): { name: string; values: Json[] } | undefined {
  if (!leaves.some(({ at }) => labelOf(at) === 'indexName')) return undefined;
  return { name: 'facetFilters', values: values.map((value) => [[`${facet}:${asText(value)}`]]) };
}

/** Elasticsearch answers so when it is asked past its cap. */
export const PAST_CAP_STATUS = 500;
