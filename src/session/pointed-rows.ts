// The list that two clicks mean, and the pager that one does.

import { isPressable } from '../extract/controls/controls.ts';
import { controlAt } from '../extract/controls/named-pager.ts';
import { targetsOf } from '../extract/controls/targets.ts';
import { type DomNode, readText } from '../extract/formats/dom.ts';
import { type RankedList, readingsOf } from '../extract/lists/find-lists.ts';
import { xpathOfList } from '../extract/lists/list-xpath.ts';
import { rowsAround } from '../extract/lists/siblings.ts';
import type { PageText } from '../extract/page-text.ts';
import { DowserError } from '../model/errors.ts';
import { wantFor } from '../network-sniffer/ranking/unsure.ts';
import type { Rows } from './draft.ts';
import { headingAbove } from './other-lists.ts';

const MOST_WORDS = 8;

const firstWordsOf = (node: DomNode): string =>
  (readText(node.dom, node) || node.attribs.alt || '').split(/\s+/, MOST_WORDS).join(' ');

export interface PointedList {
  items: DomNode[];
  heading: string | undefined;
  /** Texts are preferred to a selector, as they leave the way to the site's API open. */
  rows: Rows;
}

export function listPointedAt(text: PageText, clicked: DomNode[]): PointedList {
  const nodes = clicked.toSorted((a, b) => a.order - b.order);
  const [one, other] = rowsAround(nodes) as [DomNode, DomNode];
  const holdsBoth = (list: RankedList | undefined): list is RankedList => {
    const places = nodes.map(({ order }) =>
      list?.rows.set.spans.findIndex(({ from, to }) => from <= order && order <= to),
    );
    return list?.text === text && !places.includes(-1) && places[0] !== places[1];
  };
  const want = [nodes, [one, other]]
    .map((two) => two.map(firstWordsOf))
    .find((two) => two.every(Boolean) && holdsBoth(readingsOf(text, two)[0]));
  const list = readingsOf(text, want).find(holdsBoth);
  const isLike = ({ nodeName }: DomNode): boolean => nodeName === one.nodeName;
  const items = list?.items ?? (isLike(other) ? one.parentNode?.children.filter(isLike) : undefined);
  if (!items || nodes[0]?.contains(nodes[1] as DomNode))
    throw new DowserError('Those are not in two rows of one list; click the same value in two rows.');
  const heading = headingAbove({ text, items });
  const texts = (list && wantFor(text, list, heading)) ?? want;
  return { items, heading, rows: texts ? { want: texts } : { xpath: xpathOfList(text.dom, items) } };
}

/** What `--next` calls the control that was clicked. */
export function pagerPointedAt(node: DomNode, rows: DomNode[]): string {
  // A run presses it unchecked, and a slip must not put things into a basket. A "Load more" may pass for the last row.
  if (rows.slice(0, -1).some((row) => row.contains(node)))
    throw new DowserError('That belongs to one row; click the control that leads to the next page.');
  const control = node.closest(isPressable) ?? node;
  // A list often has the same pager above and below it.
  const isSame = (found: DomNode | undefined): boolean =>
    found === control ||
    (found?.nodeName === control.nodeName &&
      ['href', 'class'].every((name) => found.attribs[name] === control.attribs[name]) &&
      readText(found.dom, found) !== '' &&
      readText(found.dom, found) === readText(control.dom, control));
  if (/^\d+$/.test(readText(control.dom, control)))
    throw new DowserError('A page number leads to one page only; click the control that leads to the next from each.');
  const target = targetsOf(control).find((one) => isSame(controlAt(control.dom, one)?.node));
  if (!target) throw new DowserError('That control cannot be told from the others; click another part of it.');
  return target;
}
