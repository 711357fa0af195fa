// Whether a page that says "none" says it of its own list.

import { NOTHING_FOUND } from '../../model/words/vocabulary.ts';
import { controlsOf } from '../controls/controls.ts';
import { isHarmful } from '../controls/pager-words.ts';
import { type DomNode, isHeading } from '../formats/dom.ts';
import type { Piece } from '../page-text.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';

const LONGEST_NOTICE = 160;
const LONGEST_TIP = 24;
/** These are as often said of a basket, or of one thing's reviews. */
const SAID_OF_ANYTHING = /\b(?:0|zero) (?!results?|match|hits)|\byet\b/;

/** Whether a list is of a few plain words each, and so may be only the page's filters or tips. */
export const isMeagreList = (text: PageText, nodes: DomNode[]): boolean =>
  nodes.every((node) => text.countIn(node) <= 1 && text.weightOf(node) <= LONGEST_TIP);

/** The notice by which a page says that its list is empty. `nodes` are those of a list that it shows all the same. */
export function emptyNoticeIn(text: PageText, nodes: DomNode[] = []): Piece | undefined {
  const isMeagre = isMeagreList(text, nodes);
  const isInMain = (node: DomNode): boolean => text.prominenceOf(node) > SURROUNDINGS;
  // A button outside any form may be all that stands between the page and its list.
  const hasUntriedButton = (): boolean =>
    controlsOf(text.dom, isInMain).some(
      (control) => !control.url && !control.form && !control.disabled && !isHarmful(control) && control.label !== '',
    );
  return text.pieces.find(({ node, text: words }) => {
    if (words.length >= LONGEST_NOTICE || !isInMain(node) || !NOTHING_FOUND.test(words)) return false;
    // What a page shows in place of its list comes after the notice.
    if (isMeagre ? nodes.some((one) => one.contains(node)) : node.order > (nodes[0] as DomNode).order) return false;
    return !SAID_OF_ANYTHING.test(words) || (nodes.length === 0 && !hasUntriedButton());
  });
}

/** The heading of a section above a list that has only an empty box, such as a script fills. */
export function unfilledSectionAbove({ dom, pieces }: PageText, [first]: DomNode[]): string | undefined {
  const above = pieces.flatMap(({ node }) =>
    node.order < (first?.order ?? 0) ? { text: node.nodeValue?.trim(), heading: node.closest(isHeading) } : [],
  );
  return above.find(({ heading }, at) => {
    const next = above[at + 1]?.heading;
    if (!heading || !next || next === heading || next.nodeName > heading.nodeName) return false;
    const isBox = ({ order, attribs, firstChild, nodeName }: DomNode): boolean =>
      order > heading.end &&
      order < next.order &&
      !firstChild &&
      (nodeName === 'iframe' || (nodeName === 'div' && 'id' in attribs));
    return dom.nodes.some(isBox);
  })?.text;
}
