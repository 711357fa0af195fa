// Finds rows that the page shows in its list, though they are not among the list's own records.

import type { Explorer } from '../../browser/explorer.ts';
import { readingOf } from '../../extract/records.ts';
import { shareNew } from '../../model/identity.ts';
import { wordsOf } from '../../model/names.ts';
import { containerOf, formatPath, tryParsePath } from '../../model/path.ts';
import { recordsIn } from '../../model/row.ts';
import { PAID_ROWS, PINNED_ROWS } from '../../model/words/field-names.ts';
import { type Collection, readLike } from '../../network-sniffer/ranking/collections.ts';
import { lacksRows } from '../../network-sniffer/ranking/feeders.ts';
import { regionOf } from '../../network-sniffer/ranking/list-view.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { haveOneShape } from './first-page.ts';
import { seriesOf } from './series.ts';

const LONGEST_MARK = 16;

function holderOf(path: string | undefined): string | undefined {
  const container = containerOf(tryParsePath(path) ?? []);
  return container.length > 0 ? formatPath(container.slice(0, -1)) : undefined;
}

type List = Pick<Collection, 'spec' | 'rows' | 'records'>;

/** The words by which a list's name, or every one of its records, says that it is advertising. */
function paidMarks({ spec, records }: List): string[] {
  const marksIn = (text: string): string[] => wordsOf(text).match(PAID_ROWS) ?? [];
  const [first = [], ...others] = records.map((record) =>
    Object.entries(record).flatMap(([name, value]) =>
      value === true ? marksIn(name) : typeof value === 'string' && value.length <= LONGEST_MARK ? marksIn(value) : [],
    ),
  );
  return [...marksIn(spec.path ?? ''), ...first.filter((mark) => others.every((marks) => marks.includes(mark)))];
}

function addsRows(other: Collection, list: List, explorer: Explorer): boolean {
  const own = list.records;
  if (own.length === 0 || other.isSingle || other.spec.xpath) return false;
  // On a site of classifieds, the list itself is one of ads.
  if (paidMarks(other).some((mark) => !paidMarks(list).includes(mark))) return false;
  if (!haveOneShape(own, other.records)) return false;
  const extra = recordsIn(other.rows.filter((row) => shareNew([row], list.rows) > 0));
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

function isPinnedTo(list: Recipe['records'], other: Collection, explorer: Explorer): boolean {
  const holder = holderOf(list.path);
  const isBeside = holder !== undefined && other.spec.path !== list.path && holderOf(other.spec.path) === holder;
  if (!isBeside || list.xpath) return false;
  return addsRows(
    other,
    readLike({ ...other, spec: list }, other.exchange) ?? { spec: list, ...readingOf([]) },
    explorer,
  );
}

function asksForPinned({ exchange: { request } }: Collection): boolean {
  const { pathname, search } = new URL(request.url);
  return PINNED_ROWS.test(wordsOf(`${pathname} ${search}`));
}

/** Whether another call puts pinned rows in the list. It must say so: suggestions are slipped in the same way. */
export function hasPinnedCall(anchor: Collection, explorer: Explorer): boolean {
  const others = explorer.choice.collectionsIn(explorer.tab.exchanges).filter(asksForPinned);
  if (others.length === 0 || asksForPinned(anchor) || explorer.choice.namesData) return false;
  const rows = seriesOf(anchor, explorer).flatMap((page) => (asksForPinned(page) ? [] : page.rows));
  return others.some(
    (other) => other.exchange.kind === 'data' && addsRows(other, { ...anchor, ...readingOf(rows) }, explorer),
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

/** Whether the page opened with rows that are neither in this state nor in a list beside it, such as one of featured rows. */
export function stateLacksRows(state: Collection, { opening, choice }: Explorer): boolean {
  const holder = holderOf(state.spec.path);
  const beside = choice
    .collectionsIn([state.exchange])
    .filter(({ spec, isSingle }) => !isSingle && spec.path !== state.spec.path && holderOf(spec.path) === holder)
    .filter(({ records }) => haveOneShape(state.records, records));
  const held = [state, ...beside].flatMap(({ records }) => records);
  // The state of a later page says nothing about the first.
  return lacksRows(held, opening) && regionOf(opening).match(state.records).anchors.length > 0;
}
