// The running text that is a page's own, and no comment's or teaser's.

import { COMMENTS_MARK } from '../../model/words/markup-names.ts';
import { absolute, type DomNode, isBlock, isHeading, readText, within } from '../formats/dom.ts';
import { type Piece, SURROUNDINGS } from '../page-text.ts';
import { marksOn, type Subject } from './subject.ts';

/** Characters of prose that make an article, where the page says that it is one and where it does not. */
export const LEAST_DECLARED = 200;
export const LEAST_UNDECLARED = 500;
const LEAST_SENTENCE = 60;

export function isInComments(node: DomNode, { heading }: Subject): boolean {
  return node.closest((one) => COMMENTS_MARK.test(marksOn(one)) && !(heading && one.contains(heading))) !== undefined;
}

export const isLink = ({ nodeName }: DomNode): boolean => nodeName === 'a';

/** Scripts with no spaces say more in a character. */
export const lengthOf = (pieces: Piece[]): number =>
  pieces.reduce(
    (sum, { text }) =>
      sum +
      text.length +
      (text.match(/[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]/gu)?.length ?? 0),
    0,
  );

/** The headings that lead to the site's other pages: what follows each is that page's, and not this one's. */
export function teaserHeadings({ dom, heading }: Subject): Set<DomNode> {
  const here = URL.parse(dom.url || dom.base) ?? new URL('http://site.invalid/');
  const leadsAway = (node: DomNode): boolean =>
    [node.closest(isLink) ?? [], within(dom, node).filter(isLink)].flat().some((link) => {
      const url = URL.parse(absolute(link.attribs.href ?? '#', dom.base), here.href);
      return (
        readText(dom, link).includes(readText(dom, node)) && url?.host === here.host && url.pathname !== here.pathname
      );
    });
  const linked = dom.nodes.filter((node) => isHeading(node) && !node.hidden && leadsAway(node));
  const isLikeOwn = (node: DomNode): boolean =>
    node.nodeName === heading?.nodeName && node.attribs.class === heading.attribs.class;
  // A post's own heading may link to another form of its address.
  return new Set(linked.filter((node) => node !== heading || linked.filter(isLikeOwn).length > 1));
}

/** The long runs of text after the heading that stand in no link, no comment and no teaser. */
export function proseOf(subject: Subject): Piece[] {
  const { text, dom, heading } = subject;
  const teasers = teaserHeadings(subject);
  const headings = dom.nodes.filter((node) => isHeading(node) && !node.hidden);
  const isOfTeaser = (node: DomNode): boolean => {
    const title = teasers.size > 0 ? headings.findLast(({ order }) => order < node.order) : undefined;
    const box = title && teasers.has(title) ? title.closest((one) => one.contains(node)) : undefined;
    // A box of suggestions may stand in the midst of an article.
    const opensBox =
      box &&
      text
        .piecesIn(box)
        .slice(0, 3)
        .some((piece) => title?.contains(piece.node));
    return Boolean(opensBox) && !headings.some((one) => one !== title && teasers.has(one) && box?.contains(one));
  };
  // Links and stresses cut a paragraph into short runs.
  const sentenceOf = (piece: Piece): Piece[] => {
    const block = piece.node.closest(isBlock);
    return block?.nodeName === 'p'
      ? text
          .piecesIn(block)
          .filter(({ node }) => !node.closest(isLink))
          .slice(0, 12)
      : [piece];
  };
  const isProse = (piece: Piece): boolean =>
    lengthOf(sentenceOf(piece)) >= LEAST_SENTENCE &&
    piece.node.order > (heading?.end ?? 0) &&
    text.prominenceOf(piece.node) > SURROUNDINGS;
  const isApart = (node: DomNode): boolean =>
    Boolean(node.closest(isLink)) || isInComments(node, subject) || isOfTeaser(node);
  return text.pieces.filter((piece) => isProse(piece) && !isApart(piece.node));
}
