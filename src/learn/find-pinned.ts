// Finds rows that the page shows in its list, though the response holds them in an array beside it.
import type { JsonObject } from '../model/json.ts';
import { wordsOf } from '../model/names.ts';
import { containerOf, formatPath, tryParsePath } from '../model/path.ts';
import { type Collection, readLike } from '../network-sniffer/collections.ts';
import { shareNew } from '../network-sniffer/sameness.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { Explorer } from './explorer.ts';
import { haveOneShape } from './first-page.ts';
import { regionOf } from './shown.ts';

const PAID = /\b(?:ads?|advert\w*|sponsor\w*|promo\w*|paid|banners?)\b/;

function holderOf(path: string | undefined): string | undefined {
  const container = containerOf(tryParsePath(path) ?? []);
  return container.length > 0 ? formatPath(container.slice(0, -1)) : undefined;
}

function isPaidFor({ spec, records }: Collection): boolean {
  const isMarked = (record: JsonObject): boolean =>
    Object.entries(record).some(([name, value]) => PAID.test(wordsOf(value === true ? name : `${value}`.slice(0, 16))));
  return PAID.test(wordsOf(spec.path ?? '')) || records.every(isMarked);
}

function isPinnedTo(list: Recipe['records'], other: Collection, explorer: Explorer): boolean {
  const holder = holderOf(list.path);
  const isBeside = holder !== undefined && other.spec.path !== list.path && holderOf(other.spec.path) === holder;
  if (!isBeside || other.isSingle || list.xpath || other.spec.xpath || isPaidFor(other)) return false;
  const own = readLike({ ...other, spec: list }, other.exchange)?.records ?? [];
  if (own.length === 0 || !haveOneShape(own, other.records)) return false;
  const extra = other.records.filter((record) => shareNew([record], own) > 0);
  const { opening } = explorer;
  const title = explorer.titleOf(own);
  const region = regionOf(opening);
  const shown = region.countShown(own, title);
  // Each extra row needs an item of its own, or it is only something that the items mention.
  return (
    extra.length > 0 &&
    opening.items.length >= shown + extra.length &&
    region.countShown([...own, ...extra], title) === shown + extra.length
  );
}

export function withPinned(recipe: Recipe, explorer: Explorer): Recipe {
  const lists = [recipe.records, recipe.first?.records ?? []].flat();
  const paths = explorer.choice
    .collectionsIn(explorer.tab.exchanges)
    .filter((other) => lists.some((list) => isPinnedTo(list, other, explorer)))
    .map(({ spec }) => spec.path as string);
  return paths.length > 0 ? { ...recipe, records: { ...recipe.records, pinned: [...new Set(paths)] } } : recipe;
}
