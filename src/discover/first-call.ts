// The main list's first page, which the browser may never have asked for: the HTML had it, or the page opened further on.

import type { Plan } from '../harvest/harvest.ts';
import { numberedPosition, requestAt } from '../harvest/position.ts';
import type { Answered } from '../model/observation.ts';
import { changedLeaves, differences, isWithin, withValues } from '../model/request-tree.ts';
import { readLike } from '../network-sniffer/ranking/collections.ts';
import type { DataSet } from '../network-sniffer/ranking/data-sets.ts';

/** The set, beginning with the page that learning found to be the first. */
export function fromFirstPage(set: DataSet, { asSent }: Plan): DataSet {
  const [seen] = set.pages;
  if (!asSent || !seen || asSent.recipe.first?.records) return set;
  const { recipe, first: response } = asSent;
  const own = set.pages.find(({ exchange }) => exchange.response === response);
  if (own) return { ...set, pages: [...new Set([own, ...set.pages])] };
  // The recipe's request lacks the visit's secrets, which stay as the browser sent them.
  const kept = ['header', ...Object.keys(recipe.credentials?.send ?? {}), ...(recipe.fresh ?? []).map(({ at }) => at)];
  const position = numberedPosition(recipe, 0);
  const edits = changedLeaves(differences(seen.exchange.request, requestAt(recipe, position, Date.now()))).filter(
    ({ at }) => at in position.values || !kept.some((place) => isWithin(at, place)),
  );
  const request = withValues(
    seen.exchange.request,
    edits.map(({ at, after }) => [at, after]),
  );
  const exchange: Answered = { ...seen.exchange, request, response };
  const page = readLike(seen, exchange);
  return page ? { ...set, pages: [page, ...set.pages] } : set;
}
