// A page may be offered in several views, such as another order or one without scripts, whose records are the page's own.

import { DigestMap } from '../model/digest-map.ts';
import { groupBy } from '../model/groups.ts';
import { identify } from '../model/identity.ts';
import type { Json, JsonObject } from '../model/json.ts';
import { rowOf, unpackRows } from '../model/row.ts';
import { pairsIn, withoutPairs } from '../model/urls.ts';
import { isPositionParameter } from '../model/words/position-names.ts';
import type { CrawlPages } from '../state/crawl-pages.ts';

const MOST_PAIRS = 8;

const settingsIn = (url: string): number =>
  [...new URL(url).searchParams].filter((pair) => !isPositionParameter(pair)).length;

/** Each choice among some pairs, as a query. */
const queriesOf = ([first, ...others]: string[]): string[] =>
  first === undefined ? [''] : queriesOf(others).flatMap((rest) => [rest, rest ? `${first}&${rest}` : first]);

function identitiesOf(packed: string | undefined, root: string, added: string[]): ReturnType<typeof identify> {
  const valuesOf = (record: JsonObject): Json[] => Object.values(record).map((value) => withoutPairs(value, added));
  return identify(unpackRows(packed ?? '[]').map(({ record }) => rowOf({ root, values: valuesOf(record) })));
}

/**
 * The addresses that add parameters to a taken page's, and have no record that its plainer addresses lack. A later
 * page of one thing, such as that of its reviews, is one if it repeats the record, or with `hasChildren` in any case.
 */
export function viewsAmong(pages: CrawlPages, hasChildren: boolean): Set<string> {
  const views = new Set<string>();
  const seen = new DigestMap();
  for (const [path, queried] of groupBy(pages.withQueries(), (url) => url.replace(/\?[^#]*/, ''))) {
    queried.sort((a, b) => settingsIn(a) - settingsIn(b) || pairsIn(a).length - pairsIn(b).length);
    const roots = new Map<string, string>();
    for (const url of pages.rowsOf(path) ? [path, ...queried] : queried) {
      const pairs = pairsIn(url);
      const [root = url] = queriesOf(pairs.slice(0, MOST_PAIRS)).flatMap((query) => roots.get(query) ?? []);
      if (root === url) roots.set(pairs.join('&'), url);
      // A view's links carry its parameters.
      const added = pairs.filter((pair) => !pairsIn(root).includes(pair));
      const identities = identitiesOf(pages.rowsOf(url), root, added);
      // Two addresses with as many settings, such as `?id=2` and `?id=3`, are two pages whatever they hold.
      const level = settingsIn(url) + 1;
      const isOfOneThing = identities.length === 1 && settingsIn(url) === settingsIn(root);
      const isKnown = (one: (typeof identities)[number]): boolean =>
        (seen.get(one) || Infinity) < level + Number(isOfOneThing);
      if (root !== url && ((isOfOneThing && hasChildren) || identities.every(isKnown))) views.add(url);
      for (const identity of identities) seen.set(identity, seen.get(identity) || level);
    }
  }
  return views;
}
