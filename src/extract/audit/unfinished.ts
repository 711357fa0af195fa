// Signs that a page is not done with its list.

import { isPressable } from '../controls/controls.ts';
import type { Dom } from '../formats/dom.ts';
import { type DomNode, isHeading, within } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';

/** How many runs of text after a list are still its foot. */
const FOOT = 2;
const BUSY_NAME = /skeleton|shimmer|spinner|\bloader\b/i;
/** Elements that a whole document closes. */
const ALWAYS_CLOSED = /^(?:div|[uo]l|table|main|section|article)$/;

/** What stands from the list's first item to its foot, and is in no item. */
function nodesAtFoot(text: PageText, items: DomNode[]): DomNode[] {
  const first = items[0];
  const last = items.at(-1);
  if (!first || !last) return [];
  const after = text.piecesAfter(last, FOOT + 1).map(({ node }) => node);
  const end = after.find((node) => node.closest(isHeading))?.order ?? after[FOOT]?.order ?? text.dom.nodes.length;
  const box = first.closest(({ nodeName }) => nodeName === 'main') ?? text.dom.root;
  return text.dom.nodes
    .slice(last.end + 1, Math.min(end, box.end + 1))
    .filter(
      (node) =>
        !node.hidden &&
        text.prominenceOf(node) >= text.prominenceOf(first) &&
        !node.closest(({ layout }) => layout.includes('faded') || layout.includes('fixed')),
    );
}

function isIndicator(text: PageText, node: DomNode): boolean {
  const { nodeName, attribs, layout } = node;
  const isShown = layout.includes('blank') || text.countIn(node) > 0;
  const isEndless =
    (attribs.role === 'progressbar' && !('aria-valuenow' in attribs)) ||
    (nodeName === 'progress' && !('value' in attribs));
  const isSaid = attribs['aria-busy'] === 'true' || BUSY_NAME.test(attribs.class ?? '');
  return (
    isShown &&
    text.countIn(node) <= 1 &&
    (isEndless || isSaid || (layout.includes('moving') && !node.closest(isPressable)))
  );
}

/** What shows that the drawn list is still being filled; undefined if nothing does. */
export function busySignIn(text: PageText, items: DomNode[]): string | undefined {
  const last = items.at(-1);
  if (!last) return undefined;
  if (last.parentNode?.closest(({ attribs }) => attribs['aria-busy'] === 'true')) return 'says that it is busy';
  const foot = nodesAtFoot(text, items);
  const isPlaceholder = (node: DomNode): boolean =>
    node.parentNode === last.parentNode &&
    node.nodeName === last.nodeName &&
    node.layout.includes('blank') &&
    !within(text.dom, node).some(({ nodeName }) => /^(?:img|a|ins|svg|video)$/.test(nodeName));
  const blanks = foot.filter(isPlaceholder);
  // A grid may fill up its last line with empty cells.
  const isFiller = blanks.length < 6 && blanks.every(({ children }) => children.length === 0);
  if (blanks.length > 1 && !isFiller && last.nodeName !== 'tr') return 'ends in placeholders';
  return foot.some((node) => isIndicator(text, node)) ? 'ends in a spinner' : undefined;
}

/** Whether the list's foot hints at a wait, as a disabled button, an empty box or a line that trails off does. */
export function hintsAtWait(text: PageText, items: DomNode[]): boolean {
  return nodesAtFoot(text, items).some(
    (node) =>
      /\p{L}\s*(?:…|\.{3})\s*$/u.test(node.nodeValue ?? '') ||
      'disabled' in node.attribs ||
      (node.layout.includes('blank') && node.parentNode === items[0]?.parentNode),
  );
}

/** Whether a page's text ends within its list. `isUsuallyClosed`: the list's other pages have their closing tags. */
export function breaksOff({ unclosed }: Dom, items: DomNode[], isUsuallyClosed: boolean): boolean {
  const open = unclosed?.filter(({ nodeName }) => ALWAYS_CLOSED.test(nodeName)) ?? [];
  const box = items.at(-1)?.parentNode?.closest(({ nodeName }) => ALWAYS_CLOSED.test(nodeName));
  return (isUsuallyClosed && unclosed !== undefined) || (box !== undefined && open.includes(box));
}
