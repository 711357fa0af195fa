// What a reader of an article needs beside its body: the standfirst, captions, warnings, corrections and footnotes.

import { remembered } from '../../model/remembered.ts';
import { type DomNode, isShownText } from '../formats/dom.ts';
import { SURROUNDINGS } from '../page-text.ts';
import { isControl } from '../selectors/shown-values.ts';
import { boxOfTexts } from './article-body.ts';
import { isInComments, isLink, lengthOf } from './own-prose.ts';
import { isSelfLink, type Subject } from './subject.ts';

const isTool = (node: DomNode): boolean =>
  isSelfLink(node) || (isControl(node) && !('aria-expanded' in node.attribs)) || node.nodeName === 'nav';

/** The texts of a body, and those notes, in the page's order. */
export function withNotes(texts: DomNode[], subject: Subject): DomNode[] {
  const { text, heading } = subject;
  const [first, last] = [texts[0], texts.at(-1)] as [DomNode, DomNode];
  const start = heading && heading.end < first.order ? heading : first;
  const box = boxOfTexts([start, last]) as DomNode;
  const frame = box.closest(({ nodeName }) => /^(?:article|main)$/.test(nodeName));
  const linked = new Set(texts.map((node) => node.closest(isLink)?.attribs.href));
  const isFootnote = ({ attribs: { id }, order }: DomNode): boolean =>
    order > last.order && Boolean(id) && linked.has(`#${id}`);
  // Teasers and tags are mostly links.
  const isOfLinks = remembered((part: DomNode): boolean => {
    const pieces = text.piecesIn(part);
    return lengthOf(pieces.filter((piece) => piece.node.closest(isLink))) * 3 > lengthOf(pieces);
  });
  const partOf = (node: DomNode): DomNode =>
    node.closest(({ parentNode }) => [first, last].some((end) => parentNode?.contains(end))) as DomNode;
  const isNote = (node: DomNode): boolean => {
    if (node.order > first.order && node.order < last.order) return true;
    const isNear = frame ? frame.contains(node) : box.contains(node) && text.prominenceOf(node) > SURROUNDINGS;
    const isBeside = isNear && node.order > start.end && !isOfLinks(partOf(node));
    return (isBeside || node.closest(isFootnote) !== undefined) && !isInComments(node, subject);
  };
  const own = new Set(texts);
  return text.dom.nodes.filter((node) => own.has(node) || (isShownText(node) && isNote(node) && !node.closest(isTool)));
}
