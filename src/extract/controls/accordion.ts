// The groups of an accordion that fetches or draws each one's rows only when it is opened.

import { groupBy } from '../../model/groups.ts';
import { type DomNode, ELEMENT, fold } from '../formats/dom.ts';
import { linkIn } from '../lists/likeness.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';
import type { PageOption } from './choices.ts';
import { describeControl } from './controls.ts';

export const MOST_HEADER_PIECES = 3;

function isOpen({ nodeName, attribs, parentNode }: DomNode): boolean | undefined {
  if (nodeName === 'summary') return 'open' in (parentNode as DomNode).attribs;
  return 'aria-expanded' in attribs && !('aria-haspopup' in attribs) ? attribs['aria-expanded'] === 'true' : undefined;
}

/** Where a group's rows stand: after its header, and up to the next one or the end of its box. */
function spanOfGroup({ node }: PageOption, all: PageOption[]): { from: number; to: number } {
  const others = all.filter((other) => other.node !== node);
  const box = node.closest(({ parentNode }) => others.some((other) => parentNode?.contains(other.node))) as DomNode;
  const next = others.find((other) => other.node.order > node.order)?.node.order;
  const isWrapped = all.length > 1 && box.parentNode?.children.length === all.length;
  return { from: node.end, to: next ?? (isWrapped ? box : (box.parentNode as DomNode)).end + 1 };
}

function accordionsIn(text: PageText): PageOption[][] {
  const isHeader = (node: DomNode): boolean =>
    node.nodeType === ELEMENT &&
    !node.hidden &&
    isOpen(node) !== undefined &&
    text.prominenceOf(node) > SURROUNDINGS * 2 &&
    text.countIn(node) > 0 &&
    text.countIn(node) <= MOST_HEADER_PIECES &&
    !linkIn(node);
  const optionOf = (node: DomNode): PageOption => {
    const words = text.piecesIn(node).find((piece) => /[\p{L}\p{N}]/u.test(piece.text))?.node.nodeValue;
    return { label: fold(words ?? '').trim(), node, control: describeControl(node), isMarked: isOpen(node) === true };
  };
  const kinds = groupBy(
    text.dom.nodes.filter(isHeader),
    ({ nodeName, parentNode }) => `${nodeName} ${parentNode?.nodeName} ${parentNode?.parentNode?.nodeName}`,
  );
  return [...kinds.values()]
    .map((nodes) => nodes.map(optionOf))
    .filter((options) => options.length > 1 && new Set(options.map(({ label }) => label)).size === options.length);
}

export function spanOfGroupNamed(text: PageText, label: string): { from: number; to: number } | undefined {
  const spans = accordionsIn(text).flatMap((all) =>
    all.filter((one) => one.label === label).map((one) => spanOfGroup(one, all)),
  );
  return spans[0];
}

/** An accordion with a closed group that holds nothing yet. `items` stand in one of its groups, or are their headers. */
export function closedGroups(
  text: PageText,
  items: DomNode[],
): { options: PageOption[]; current?: PageOption } | undefined {
  for (const options of accordionsIn(text)) {
    const holds = (option: PageOption, node: DomNode): boolean => {
      const { from, to } = spanOfGroup(option, options);
      return from < node.order && node.order < to;
    };
    const isEmpty = (option: PageOption): boolean =>
      text.piecesAfter(option.node, 2).filter(({ node }) => holds(option, node)).length < 2;
    const areHeaders = items.every((item) => options.some(({ node }) => item.contains(node) || node.contains(item)));
    const current = areHeaders
      ? undefined
      : options.find((option) => option.isMarked && holds(option, items[0] as DomNode));
    if ((areHeaders || current) && options.some((option) => !option.isMarked && isEmpty(option)))
      return { options, current };
  }
  return undefined;
}
