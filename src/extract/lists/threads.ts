// Records within records, as replies stand within the comment that they answer.

import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { type DomNode, isolate, within } from '../formats/dom.ts';
import { pathsIn, shapeOf, textsIn } from './likeness.ts';

const NESTS_UNMARKED = /^(?:li|article|section|details)$/;

/** The elements within these items that are items themselves. */
export function repliesIn(items: DomNode[]): DomNode[] {
  const [first] = items;
  const marks = (first?.classes ?? []).filter(
    (name) => !STATE_CLASS.test(name) && items.every(({ attribs }) => attribs.class?.includes(name)),
  );
  if (!first || first.nodeName === 'tr' || (marks.length === 0 && !NESTS_UNMARKED.test(first.nodeName))) return [];
  const isSameKind = (node: DomNode): boolean =>
    node.nodeName === first.nodeName &&
    !node.hidden &&
    (marks.length === 0 || node.classes.some((name) => marks.includes(name)));
  const childless = items.findLast((item) => !within(item.dom, item).some(isSameKind));
  const found = items.map((item) => {
    const inner = within(item.dom, item).filter(isSameKind);
    const ownShapeOf = (node: DomNode): Set<string> => {
      const below = inner.filter((one) => one !== node && node.contains(one));
      return pathsIn(node, (part) => below.includes(part));
    };
    const own = inner.length > 0 ? ownShapeOf(item) : new Set<string>();
    const models = inner.length > 0 && childless ? [own, shapeOf(childless)] : [own];
    // The box for the replies is no part of a comment's own build.
    const isAlike = (shape: Set<string>): boolean =>
      shape.size > 0 &&
      models.some(
        (model) => [...shape].filter((path) => model.has(path)).length >= Math.max(shape.size * 0.6, model.size * 0.5),
      );
    return { size: own.size, replies: inner.filter((node) => textsIn(node).length > 0 && isAlike(ownShapeOf(node))) };
  });
  // A layout that nests its rows does so in every card alike.
  const varies = new Set(found.map(({ replies }) => replies.length)).size > 1;
  const least = varies ? (first.nodeName === 'li' ? 1 : 3) : 4;
  return found.flatMap(({ size, replies }) => (size >= least ? replies : []));
}

/** Each item without the others that stand within it. They must be in document order. */
export function ownParts(items: DomNode[]): DomNode[] {
  return items.map((item, index) => {
    let end = index + 1;
    while (items[end] && item.contains(items[end] as DomNode)) end++;
    return end > index + 1 ? (isolate([item], items.slice(index + 1, end)).root.children[0] as DomNode) : item;
  });
}
