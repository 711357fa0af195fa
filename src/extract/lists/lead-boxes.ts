// The boxes just above a list that may be its first rows in a larger form.

import { type DomNode, isHeading, within } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { shareOf } from './fields/value-types.ts';
import { formOfLink, isBuiltLike, linkIn } from './likeness.ts';

const MOST_LEADS = 3;
/** Runs of text in a lead, and between it and its list, such as a heading. */
const LONGEST_LEAD = 30;
const MOST_BETWEEN = 2;

const pathOf = (link = ''): string => link.replace(/[?#].*/s, '');
const endOf = (link = ''): string => link.replace(/\/$/, '').replace(/^.*\//, '');

/** Each links to one page of the rows' kind, which no row does. More of them, or a section of their own, are another list. */
export function boxesAbove(text: PageText, items: DomNode[]): DomNode[] {
  const [first] = items;
  const form = first && formOfLink(linkIn(first) ?? '');
  const linkOfKind = (node: DomNode): string | undefined => {
    const link = node.nodeName === 'a' ? linkIn(node) : undefined;
    return link && formOfLink(link) === form ? link.split('#')[0] : undefined;
  };
  const boxes: DomNode[] = [];
  for (let next = first, at = (first?.order ?? 0) - 1; next && at > 0 && boxes.length <= MOST_LEADS; at--) {
    const node = text.dom.nodes[at] as DomNode;
    const below = next;
    if (text.countBetween(node, below) > LONGEST_LEAD) break;
    const link = linkOfKind(node);
    if (!link) continue;
    const isOfLink = (box: DomNode): boolean =>
      !box.contains(below) && within(box.dom, box).every((one) => (linkOfKind(one) ?? link) === link);
    const box = node.closest(({ parentNode }) => !parentNode || !isOfLink(parentNode)) as DomNode;
    const isApart = text.countBetween(box, below) > MOST_BETWEEN || text.prominenceOf(box) < text.prominenceOf(below);
    if (box.contains(below) || isApart) break;
    boxes.unshift(box);
    next = box;
    at = box.order;
  }
  const top = boxes[0];
  const last = boxes.at(-1);
  if (!first || !top || !last || boxes.length > MOST_LEADS || isBuiltLike(last, first)) return [];
  const links = items.map(linkIn);
  const [own, theirs] = [text.piecesBetween(last, first), text.piecesBefore(top, MOST_BETWEEN)].map((pieces) =>
    pieces.flatMap(({ node }) => node.closest(isHeading)?.nodeName ?? []),
  );
  const isSection = own?.some((rank) => theirs?.includes(rank));
  const areOfKind = shareOf(links, (link) => link && formOfLink(link) === form) >= 0.9;
  // "/news/subscribe" is no story, where all of those have a number or several words.
  const isUnusual = (link: string | undefined): boolean =>
    [/\d/, /[-_]/].some((mark) => !mark.test(endOf(link)) && shareOf(links, (one) => mark.test(endOf(one))) >= 0.9);
  // Where the rows differ only in their query, so does their lead.
  const [path, ...otherPaths] = new Set(links.map(pathOf));
  const isOwn = (box: DomNode): boolean => {
    const link = [box, ...within(box.dom, box)].map(linkOfKind).find(Boolean);
    return !links.includes(link) && !isUnusual(link) && (otherPaths.length > 0 || pathOf(link) === path);
  };
  return areOfKind && !isSection ? boxes.filter(isOwn) : [];
}
