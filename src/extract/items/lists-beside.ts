// The lists on a page that is read as one thing: its comments, or the rows that make it a listing after all.

import { quotedAll } from '../../model/names.ts';
import { shellWord } from '../../model/shell.ts';
import { fold } from '../formats/dom.ts';
import { type DomList, nodesOf } from '../lists/dom-list.ts';
import { findLists, type RankedList } from '../lists/find-lists.ts';
import { linkIn } from '../lists/likeness.ts';
import { namesOfLists } from '../lists/named-lists.ts';
import { type PageText, type Piece, SURROUNDINGS } from '../page-text.ts';
import { oneThingOn } from './one-thing.ts';
import { isInComments, proseOf } from './own-prose.ts';
import { isDatedEntry } from './page-kind.ts';
import { subjectOf } from './subject.ts';

/** The share of a listing's main text that its rows have. */
const LEAST_SHARE = 0.7;

/** Whether some rows are the comments under a text of the page's own. A forum's thread has no such text. */
export function areCommentsOnPost(text: PageText, { items: [first], rows }: RankedList): boolean {
  const subject = subjectOf(text);
  const isAbove = ({ node }: Piece): boolean => node.order < (first?.order ?? 0);
  const areComments = first?.dom === text.dom && isInComments(first, subject) && rows.shareWith('linkedHeadings') < 0.5;
  return areComments && proseOf(subject).some(isAbove);
}

/** How to get the comments or reviews of a page's thing, if it has some. */
export function adviceOnComments(text: PageText): string | undefined {
  const subject = subjectOf(text);
  const lines = text.pieces
    .filter(
      (piece) =>
        piece.text.length >= 20 &&
        isInComments(piece.node, subject) &&
        !piece.node.closest(({ nodeName }) => /^(?:form|a|h\d)$/.test(nodeName)),
    )
    .slice(0, 3)
    .map(({ node }) =>
      fold(node.nodeValue ?? '')
        .trim()
        .slice(0, 40)
        .replace(/(?<=.{20})\s\S*$/, ''),
    );
  const want = lines.find((line) => findLists(text, 1, [line])[0]?.items.every((item) => isInComments(item, subject)));
  return want && `The page also has comments or reviews; to get those instead, add --want ${shellWord(want)}.`;
}

/** Names the lists on the page of one thing, and how to get them beside its record. */
export function adviceOnLists(text: PageText): string | undefined {
  const names = namesOfLists(text);
  const [first] = names;
  const option =
    first &&
    `--child ${/^\p{L}[\p{L} ]{0,29}$/u.test(first) ? shellWord(first.toLowerCase()) : `items=${shellWord(first)}`}`;
  const ofLists =
    option &&
    `The page has the ${names.length > 1 ? 'lists' : 'list'} ${quotedAll(names)}; to get one as a table of its own, add ${option}.`;
  return [ofLists, adviceOnComments(text)].filter(Boolean).join(' ') || undefined;
}

/** The list of a page that is little but rows that lead to other pages. */
export function listingOn(text: PageText): DomList | undefined {
  // The comments below a short post may outweigh it.
  if (isDatedEntry(subjectOf(text))) return undefined;
  const [list] = findLists(text, 1);
  if (!list?.items.every((item) => linkIn(item) && text.countIn(item) > 1)) return undefined;
  const listed = new Set(nodesOf(list).flatMap((item) => text.piecesIn(item)));
  const heading = subjectOf(text).heading;
  const main = text.pieces.filter(
    (piece) =>
      listed.has(piece) ||
      (text.prominenceOf(piece.node) > SURROUNDINGS * 2 &&
        !heading?.contains(piece.node) &&
        !piece.node.closest(({ nodeName }) => nodeName === 'a')),
  );
  const lengthOf = (all: typeof main): number => all.reduce((sum, piece) => sum + piece.text.length, 0);
  return lengthOf([...listed]) >= lengthOf(main) * LEAST_SHARE && oneThingOn(text, list).chance < 0.5
    ? list
    : undefined;
}
