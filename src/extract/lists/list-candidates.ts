// The lists that a page could be about, as it is shown and with what is closed or hidden on it laid open.

import { most } from '../../model/statistics.ts';
import { copyOf, type DomNode, isSnapshot } from '../formats/dom.ts';
import { standInsAfter } from '../items/notices.ts';
import { type PageText, textOfPage } from '../page-text.ts';
import { hiddenContentOf, revealContent } from './hidden-content.ts';
import { type Measure, outlineOf } from './outline.ts';
import { marksOf } from './page-marks.ts';
import { foldedRows, hasOpenPanels, openPanels, panelsOf } from './panels.ts';
import { RowMeasures } from './row-measures.ts';
import { type Focus, type RowSet, rowSetsIn } from './row-sets.ts';

/** Beside the page's largest candidate, one with less than this share is not what the page is about. */
const LEAST_STANDING = 0.04;

function measured(text: PageText, all: RowSet[], focus: Focus | undefined): RowMeasures[] {
  const outline = outlineOf(text);
  // What a search offers in place of its hits is not read. On a saved page, a style sheet may have hidden that notice.
  const isOverruled = focus?.isPointed && !isSnapshot(text.dom);
  const end = (isOverruled ? undefined : standInsAfter(text.dom)?.order) ?? Infinity;
  const least = focus ? 0 : LEAST_STANDING;
  const sets = all.filter(({ items }) => (items.at(-1) as DomNode).order < end);
  const sharesOf = (measure: Measure): number[] => {
    const amounts = sets.map(({ spans }) => outline.besideLargest(measure, spans));
    const top = most(amounts);
    return amounts.map((amount) => amount / top || 0);
  };
  const weights = sharesOf('weight');
  const sizes = sharesOf('size');
  return sets.flatMap((set, at) => {
    const standing = { weight: weights[at] as number, size: sizes[at] as number };
    return Math.max(standing.weight, standing.size) < least
      ? []
      : new RowMeasures(set, outline, marksOf(outline), standing);
  });
}

/** With a focus, the smallest are candidates too. */
export function candidatesIn(text: PageText, focus?: Focus): RowMeasures[] {
  return measured(text, rowSetsIn(outlineOf(text), focus), focus);
}

/** A copy of a page with its tabs and folds open; the page itself if it has none. */
export function withAllOpen(shown: PageText): PageText {
  const hasPanels = !hasOpenPanels(shown.dom) && panelsOf(shown.dom).size + foldedRows(shown.dom).length > 0;
  if (!hasPanels && hiddenContentOf(shown.dom).length === 0) return shown;
  const dom = copyOf(shown.dom);
  if (hasPanels) openPanels(dom);
  revealContent(dom);
  return textOfPage(dom);
}

/** The lists of which some rows show only once their panels are opened, or once the page's scripts have run. */
export function closedCandidatesIn(shown: PageText, focusIn?: (text: PageText) => Focus): RowMeasures[] {
  const text = withAllOpen(shown);
  if (text === shown) return [];
  // Most closed panels are menus, which count for next to nothing.
  if (!focusIn && text.weight < shown.weight * (1 + LEAST_STANDING)) return [];
  const isClosed = ({ order }: DomNode): boolean => shown.dom.nodes[order]?.hidden === true;
  const focus = focusIn?.(text);
  const { mayGive = () => true, takes = () => true, groups } = focus ?? {};
  const sets = rowSetsIn(outlineOf(text), {
    groups,
    mayGive: (items) => items.some(isClosed) && mayGive(items),
    takes: (set) => set.items.some(isClosed) && takes(set),
  });
  return measured(text, sets, focus).map((rows) => Object.assign(rows, { closed: rows.shareOf(isClosed) }));
}
