// A page whose scripts have not run may keep its content hidden until they do, or offer it in `noscript`.

import { most, sum } from '../../model/statistics.ts';
import {
  type Dom,
  type DomNode,
  isHiddenByMarkup,
  isShownText,
  isSnapshot,
  reveal,
  TEXT,
  within,
} from '../formats/dom.ts';

/** Hidden text that is shorter, or a smaller share of what is shown, is a menu or a dialog. */
const LEAST_LENGTH = 200;
const LEAST_SHARE = 0.15;

const revealed = new WeakSet<Dom>();

const isCode = ({ parentNode }: DomNode): boolean => /^(?:script|style|option)$/.test(parentNode?.nodeName ?? '');
const lengthOf = (nodes: DomNode[]): number =>
  sum(nodes.map((node) => (node.nodeType === TEXT && !isCode(node) ? (node.nodeValue ?? '').trim().length : 0)));

/** None for a page that a browser has drawn: what is hidden there stays so. */
export function hiddenContentOf(dom: Dom): DomNode[] {
  if (isSnapshot(dom)) return [];
  const boxes = dom.nodes
    .filter((node) => node.hidden && !node.parentNode?.hidden)
    .filter((node) => node.nodeName === 'noscript' || isHiddenByMarkup(node))
    .map((box) => ({ box, length: lengthOf(within(dom, box)) }))
    .filter(({ length }) => length >= LEAST_LENGTH);
  const isMuch = most(boxes.map(({ length }) => length)) >= lengthOf(dom.nodes.filter(isShownText)) * LEAST_SHARE;
  return isMuch ? boxes.map(({ box }) => box) : [];
}

export function revealContent(dom: Dom): void {
  const boxes = revealed.has(dom) ? [] : hiddenContentOf(dom);
  boxes.forEach(reveal);
  if (boxes.length > 0) revealed.add(dom);
}

export const isRevealed = (dom: Dom): boolean => revealed.has(dom);
