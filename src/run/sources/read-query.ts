// Reads one query of a list: its pages, or each of its parts.

import { isNamedBy, pagingPartsOf } from '../../extract/controls/part-rows.ts';
import type { Context } from '../../harvest/context.ts';
import { contextFor } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { Doubt, Rows } from '../../model/evidence.ts';
import { accepting, doubt } from '../../model/evidence.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { QueryOptions } from './pages-of-query.ts';
import { readPages } from './pages-of-query.ts';

/** A page may show one letter or range of a list that its recipe takes for the whole. */
function unreadParts({ page, steps, parts, paging }: Recipe, { text, items }: ListView): Doubt | undefined {
  const row = parts && parts.of !== 'filters' ? undefined : pagingPartsOf(text, items);
  if (!row?.current || row.isInferred || steps || isNamedBy(page, row.current) || (row.of === 'ranges' && paging))
    return undefined;
  return doubt(
    'coverage',
    `the page shows only "${row.current.label}" of its ${row.of}; scrape the page again to take them all`,
  );
}

/** The rows of one query, with all its parts. */
export async function* readQuery(plan: Plan, given: Context, options: QueryOptions = {}): Rows {
  const { recipe } = plan;
  const context = contextFor(recipe, given);
  let opening: ListView | undefined;
  const onOpening = (view: ListView): void => {
    opening ??= view;
    options.onOpening?.(opening);
  };
  const ending = yield* recipe.parts
    ? (await import('./parts.ts')).readParts(plan, context, { ...options, onOpening })
    : readPages(plan, context, {
        ...options,
        onOpening,
        earlyEnd: recipe.area ? undefined : context.earlyEnd?.(recipe),
      });
  const unread = ending.isEnd && opening && !recipe.one ? unreadParts(recipe, opening) : undefined;
  return accepting(recipe.accept, unread ?? ending);
}
