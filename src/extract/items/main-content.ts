// What a page says, without what stands around it on every page, as Markdown.

import { type DomNode, ELEMENT, isolate, within } from '../formats/dom.ts';
import { markdownOf } from '../formats/markdown.ts';
import { readingsOf } from '../lists/find-lists.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';
import { articleBodyOf } from './article-body.ts';
import { oneThingOn } from './one-thing.ts';
import { kindOf } from './page-kind.ts';
import { subjectOf } from './subject.ts';

const NO_CONTENT = /^(?:head|script|style|noscript|template|svg|select|input|textarea)$/;

/** The visible page, without the elements that hold none of these texts and some others. */
function pageWith(text: PageText, isKept: (node: DomNode) => boolean): DomNode {
  const { dom } = text;
  const isForeign = (node: DomNode): boolean =>
    text.countIn(node) > 0 ? !text.piecesIn(node).some((piece) => isKept(piece.node)) : !isKept(node);
  const isLeftOut = (node: DomNode): boolean =>
    node.hidden ||
    NO_CONTENT.test(node.nodeName) ||
    ((node.nodeType === ELEMENT || text.countIn(node) > 0) && isForeign(node));
  return isolate(dom.root.children, within(dom, dom.root).filter(isLeftOut)).root;
}

function mainPartOf(text: PageText): DomNode {
  const subject = subjectOf(text);
  const isArticle = kindOf(text) === 'article' && oneThingOn(text, readingsOf(text)[0]).chance >= 0.5;
  const body = isArticle ? articleBodyOf(subject) : undefined;
  if (body) return body.root;
  // The title is given apart, as it is for an article.
  const isBelowTitle = (node: DomNode): boolean => !subject.heading?.contains(node);
  const above = (least: number) => (node: DomNode) => text.prominenceOf(node) > least && isBelowTitle(node);
  const isKept = [above(0.99), above(SURROUNDINGS)].find((test) => text.pieces.some(({ node }) => test(node)));
  return pageWith(text, isKept ?? isBelowTitle);
}

/** An article's body, or the main part of any other page. With `isWhole`, all that the page shows. */
export function mainContentOf(text: PageText, isWhole = false): string {
  if (text.pieces.length === 0) return '';
  return markdownOf(isWhole ? pageWith(text, () => true) : mainPartOf(text));
}
