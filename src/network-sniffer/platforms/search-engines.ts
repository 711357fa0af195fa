// What is known of Elasticsearch, Algolia and Solr, whose answers many sites pass on as they are.

import type { Fact } from '../../extract/formats/envelope.ts';
import type { JsonObject } from '../../model/json.ts';
import { withValue } from '../../model/request-tree.ts';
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
