// Records under headings: which heading each one stands under.

import { distinctShare } from '../../model/statistics.ts';
import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { type DomNode, fold, isHeading, readText } from '../formats/dom.ts';
import type { PageText, Piece } from '../page-text.ts';
import { dayNumbersOver } from './calendar.ts';
import { outermost } from './likeness.ts';

const MOST_LABEL_PIECES = 3;
const SAMPLE = 200;

/** The elements that head the groups of a list, one before each; none if it has no groups. */
export function headingsOver(text: PageText, all: DomNode[]): DomNode[] {
  const days = dayNumbersOver(text, all);
  if (days) return days;
  const items = outermost(all);
  const gaps = items
    .slice(1)
    .map((item, at) => text.piecesBetween(items[at] as DomNode, item))
    .filter(({ length }) => length > 0);
  if (gaps.length === 0) return [];

  const reach = Math.max(...gaps.slice(0, SAMPLE).map(({ length }) => length)) + MOST_LABEL_PIECES;
  const labelOf = ({ node }: Piece): DomNode =>
    node.closest(
      (one) =>
        isHeading(one) ||
        (/^(?:caption|summary|legend|t[dh])$/.test(one.nodeName) && text.countIn(one) <= MOST_LABEL_PIECES),
    ) ?? (node.parentNode as DomNode);
  const kindOf = (node: DomNode): string =>
    `${node.nodeName} ${node.attribs.colspan ? 'wide' : ''} ${node.classes.find((name) => !STATE_CLASS.test(name) && !/collapsed|\d/.test(name))}`;
  const places = [text.piecesBefore(items[0] as DomNode, reach), ...gaps].map(
    (gap) =>
      new Map(
        gap
          .map(labelOf)
          .filter((node) => text.countIn(node) <= MOST_LABEL_PIECES && /[\p{L}\p{N}#]/u.test(readText(text.dom, node)))
          .map((node) => [kindOf(node), node]),
      ),
  );
  const kinds = [...(places[0]?.keys() ?? [])]
    .map((kind) => places.flatMap((place) => place.get(kind) ?? []))
    .filter((nodes) => nodes.length >= Math.max(2, places.length * 0.6))
    .filter((nodes) => distinctShare(nodes.map((node) => readText(text.dom, node))) > 0.8);
  // Any two rows have some words before each.
  return kinds.findLast(([node]) => isHeading(node as DomNode)) ?? (items.length > 2 ? kinds[0] : undefined) ?? [];
}

/** The text of the last heading before each row. Both must be in document order. */
export function labelsAbove(rows: DomNode[], headings: DomNode[]): (string | undefined)[] {
  let [at, label]: [number, string | undefined] = [0, undefined];
  return rows.map((row, index) => {
    for (let heading = headings[at]; heading && heading.order < row.order; heading = headings[++at])
      if (!rows[index - 1]?.contains(heading)) label = fold(readText(heading.dom, heading));
    return label;
  });
}
