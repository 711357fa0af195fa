// Finds a list by what its page calls it: its heading, its tab, or the names in its markup.

import { comparable, wordsOf } from '../../model/names.ts';
import { NOTHING_FOUND } from '../../model/words/vocabulary.ts';
import { isPressable } from '../controls/controls.ts';
import { linksIn } from '../controls/links.ts';
import { type DomNode, isHeading, readText, within } from '../formats/dom.ts';
import { oneThingOn } from '../items/one-thing.ts';
import type { Piece } from '../page-text.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';
import type { ShownList } from './dom-list.ts';
import type { RankedList } from './find-lists.ts';
import { everyList, findLists, isWorthOffering, ranked } from './find-lists.ts';
import { linkIn } from './likeness.ts';
import { candidatesIn, closedCandidatesIn, withAllOpen } from './list-candidates.ts';
import { hasOpenPanels, panelOf } from './panels.ts';
import type { Focus } from './row-sets.ts';

/** Runs of text between a heading and its first row, such as a summary of ratings; and in the block that heads a section. */
const HEADING_REACH = 40;
const LONGEST_HEADER = 20;
const MARKED_LEVELS = 4;
/** What each sign of the name adds to a list's score. */
const BONUS = { row: 4, heading: 3, box: 2, outerHeading: 1 };
/** Below this, with its bonus, like elements are parts of the page and no list. */
const LEAST_WORTH = -4;
const ROW_WORD = /^(?:item|card|row|entry|tile)$/;
const NONE = /\b(?:no|none|0|first)\b/i;

/** Singular and plural count as one word. */
const stemsOf = (text: string): string[] =>
  wordsOf(text)
    .split(' ')
    .map((word) => word.replace(/(?<=...)(?:ies|es|[sey])$/, ''));

/** Whether two words differ only in a short ending, as "Bewertung" and "Bewertungen" do. */
function areForms(...pair: [string, string]): boolean {
  const [one = '', other = ''] = pair.map((word) => word.normalize('NFD').replace(/\p{M}/gu, ''));
  const shared = Math.max(5, Math.min(one.length, other.length) - 1, Math.max(one.length, other.length) - 3);
  return one.length >= shared && other.startsWith(one.slice(0, shared));
}

export function mentions(text: string, name: string): boolean {
  const stems = stemsOf(text);
  // In most languages, a count changes the ending of its noun.
  const isCounted = stems.some((stem) => /^\d+$/.test(stem));
  const has = (stem: string): boolean => stems.some((one) => one === stem || (isCounted && areForms(one, stem)));
  // Scripts with no spaces have no words to compare.
  return stemsOf(name).every((stem) => has(stem) || (/\p{Lo}/u.test(stem) && text.includes(stem)));
}

/** Whether some words are the name, and nothing else. */
export const isJust = (text: string, name: string): boolean =>
  mentions(text, name) && stemsOf(text).length === stemsOf(name).length;

const isLabel = (node: DomNode): boolean => isHeading(node) || /^(?:caption|summary|legend|label)$/.test(node.nodeName);

/** The page's title is the record's, so a word in it names no list: a film may be called "Cast Away". */
function names(label: DomNode, name: string): boolean {
  const words = readText(label.dom, label);
  return label.nodeName === 'h1' ? isJust(words.replace(/\d/g, ''), name) : mentions(words, name);
}

const rankOf = ({ nodeName }: DomNode): number => Number(/^h(\d)$/.exec(nodeName)?.[1] ?? 7);

const marksOn = ({ attribs, classes }: DomNode): string[] => [
  ...classes,
  ...['id', 'name', 'itemprop', 'aria-label', 'data-testid'].flatMap((name) => attribs[name] ?? []),
];

/** A row is marked `review` or `review-card`. Its list is `reviews`, and its parts are `review-author`. */
function isMarkedAsRow(node: DomNode, name: string): boolean {
  return marksOn(node).some((mark) => {
    const last =
      wordsOf(mark)
        .split(' ')
        .findLast((word) => !ROW_WORD.test(word) && !/^\d+$/.test(word)) ?? '';
    return mentions(mark, name) && stemsOf(last)[0] === stemsOf(name).at(-1) && !/[^s]s$/.test(last);
  });
}

const saysNone = (words: string, name: string): boolean =>
  mentions(words, name) && (NOTHING_FOUND.test(words) || (NONE.test(words) && !/[1-9]/.test(words)));

const ownPiecesOf = (text: PageText): Piece[] =>
  text.pieces.filter(({ node }) => text.prominenceOf(node) > SURROUNDINGS);

/** Whether the page says that it has none, as in "No reviews yet". */
export const saysItHasNone = (text: PageText, name: string): boolean =>
  ownPiecesOf(text).some((piece) => piece.text.length < 100 && saysNone(piece.text, name));

/** The headings that a row stands under, the nearest first. */
function headingsOf(text: PageText, row: DomNode): DomNode[] {
  const headings: DomNode[] = [];
  for (const { node } of text.piecesBefore(row, HEADING_REACH).toReversed()) {
    const label = node.closest(isLabel);
    if (!label || rankOf(label) >= Math.min(...headings.map(rankOf), 8)) continue;
    // A caption or a field's label speaks only of what stands beside it.
    if (!isHeading(label) && !label.parentNode?.contains(row)) continue;
    // A heading in a section of its own says nothing of what follows that section.
    const block = label.closest(({ parentNode }) => parentNode?.contains(row) === true) ?? label;
    const isApart =
      /^(?:section|article|aside|nav|details)$/.test(block.nodeName) || text.countIn(block) > LONGEST_HEADER;
    if (!isApart && text.prominenceOf(row) >= text.prominenceOf(label) / 2) headings.push(label);
  }
  return headings;
}

function isInMarkedBox(text: PageText, row: DomNode, name: string): boolean {
  const hasTitle = (box: DomNode): boolean => within(text.dom, box).some(({ nodeName }) => nodeName === 'h1');
  let box = row.parentNode;
  for (let level = 0; box && level < MARKED_LEVELS; level++, box = box.parentNode)
    if (marksOn(box).some((mark) => mentions(mark, name))) return level === 0 || !hasTitle(box);
  return false;
}

/** How plainly the page calls the list that begins with this row by a name; 0 if it does not. */
export function namingOf(text: PageText, row: DomNode, name: string): number {
  const tab = hasOpenPanels(text.dom) ? panelOf(row) : undefined;
  const headings = headingsOf(text, row);
  const place = headings.findIndex((heading) => names(heading, name));
  const between = place < 0 ? [] : text.piecesBetween(headings[place] as DomNode, row);
  const isHeaded = place >= 0 && !between.some((piece) => NOTHING_FOUND.test(piece.text) && mentions(piece.text, name));
  const isInTab = tab !== undefined && mentions(readText(text.dom, tab), name);
  const ofHeading = isInTab || (isHeaded && place === 0) ? BONUS.heading : Number(isHeaded) * BONUS.outerHeading;
  return ofHeading + Number(isMarkedAsRow(row, name)) * BONUS.row + Number(isInMarkedBox(text, row, name)) * BONUS.box;
}

/** Whether all the rows that a selector has matched are of the list of this name. A heading between two begins another. */
export function areNamed(text: PageText, rows: DomNode[], name: string): boolean {
  const begins = (row: DomNode, index: number): boolean => {
    const before = rows[index - 1];
    return (
      !before || (!before.contains(row) && text.piecesBetween(before, row).some(({ node }) => node.closest(isLabel)))
    );
  };
  return rows.filter(begins).every((row) => namingOf(text, row, name) > 0);
}

const isRowLike = (node: DomNode, name: string): boolean =>
  /^(?:li|tr|article|option)$/.test(node.nodeName) || isMarkedAsRow(node, name);

/** Whether an element is a part of a form, a control, or says that there are no rows. */
function isNoRow(text: PageText, node: DomNode, name: string): boolean {
  const has = (box: DomNode, tag: string): boolean =>
    within(text.dom, box).some(({ nodeName, hidden }) => nodeName === tag && !hidden);
  // Some frameworks make a form of the whole page.
  const form = node.closest((one) => one.nodeName === 'form' && !has(one, 'h1'));
  return (
    has(form ?? node, 'textarea') ||
    (isPressable(node) && /^(?:mailto:|$)/.test(linkIn(node) ?? '')) ||
    text
      .piecesIn(node)
      .some(({ text: words }) => words.length < 40 && NOTHING_FOUND.test(words) && mentions(words, name))
  );
}

/** What stands in the page's surroundings is the site's, and like elements within a page's only review are its parts. */
function mayBeRows(text: PageText, items: DomNode[], name: string): boolean {
  const [first] = items as [DomNode];
  const holder = first.parentNode?.closest((node) => isRowLike(node, name));
  const isPart = holder && !isMarkedAsRow(first, name) && namingOf(text, holder, name) > 0;
  const isOwn = text.prominenceOf(first) > SURROUNDINGS && text.countIn(first) > 0;
  const areCells = /^t[dh]$/.test(first.nodeName) && items.some((item) => item.attribs.class !== first.attribs.class);
  return (
    !isPart && isOwn && !areCells && areNamed(text, items, name) && !items.some((item) => isNoRow(text, item, name))
  );
}

function onlyRow(text: PageText, name: string): ShownList | undefined {
  const isRow = (node: DomNode): boolean =>
    !node.hidden &&
    isRowLike(node, name) &&
    text.countIn(node) > 1 &&
    !node.parentNode?.children.some(
      (one) => one !== node && one.nodeName === node.nodeName && one.classes[0] === node.classes[0],
    ) &&
    !within(text.dom, node).some(({ nodeName }) => /^(?:h1|th)$/.test(nodeName));
  const rows = text.dom.nodes.filter((node) => isRow(node) && mayBeRows(text, [node], name));
  const row = rows.find((node) => isMarkedAsRow(node, name)) ?? rows[0];
  return row && { text, items: [row] };
}

/** The list of a page that is about a list. */
export function mainListOf(text: PageText): RankedList | undefined {
  const [list] = findLists(text, 1);
  return list && list.score > 0 && oneThingOn(text, list).chance < 0.5 ? list : undefined;
}

/** "Recently viewed products" are a few of the things that a category lists, and not its products. */
function isExcerptOf({ text, items }: ShownList, main: RankedList | undefined, name: string): boolean {
  const [heading] = headingsOf(text, items[0] as DomNode);
  if (!main || text !== main.text || items.some((item) => main.rows.holds(item.order))) return false;
  if (heading && stemsOf(readText(text.dom, heading).replace(/\d/g, '')).length === stemsOf(name).length) return false;
  const kindOfLink = (rows: DomNode[]): string | undefined => linksIn(text.dom, rows)[0]?.replace(/[^/=]*\/?$/, '');
  return kindOfLink(items) !== undefined && kindOfLink(items) === kindOfLink(main.items);
}

/** Whether all of a list stands among the texts of another page, as the site's latest comments do. */
export const isAlsoIn = ({ text, items }: ShownList, elsewhere: Set<string> | undefined): boolean =>
  elsewhere !== undefined && items.every((item) => text.piecesIn(item).every((piece) => elsewhere.has(piece.text)));

/**
 * The list that a page calls by a name. It may be in a tab that is closed, and may have one row. One that another
 * record's page has too, by its texts `elsewhere`, comes last.
 */
export function listNamed(shown: PageText, name: string, elsewhere?: Set<string>): ShownList | undefined {
  const focusIn = (text: PageText): Focus => ({
    isPointed: true,
    mayGive: (items) => namingOf(text, items[0] as DomNode, name) > 0,
    takes: ({ items }) => mayBeRows(text, items, name),
  });
  const worthOf = ({ text, items, score }: RankedList): number => score + namingOf(text, items[0] as DomNode, name);
  const lists = ranked([...candidatesIn(shown, focusIn(shown)), ...closedCandidatesIn(shown, focusIn)]).filter(
    (list) => worthOf(list) > LEAST_WORTH,
  );
  const headingOf = ({ text, items }: ShownList): DomNode | undefined =>
    headingsOf(text, items[0] as DomNode).find((heading) => names(heading, name));
  // Sizes may well be another record's too. What follows them under the same heading is not the list for that.
  const isOfSite = (list: RankedList): boolean =>
    isAlsoIn(list, elsewhere) && lists.some((own) => !isAlsoIn(own, elsewhere) && headingOf(own) !== headingOf(list));
  const best = lists
    .toSorted((a, b) => Number(isOfSite(a)) - Number(isOfSite(b)) || worthOf(b) - worthOf(a))
    .find((list) => !isExcerptOf(list, mainListOf(shown), name));
  const isMarked = (list: ShownList | undefined): boolean =>
    list !== undefined && isMarkedAsRow(list.items[0] as DomNode, name);
  if (isMarked(best) || (!best && lists.length > 0)) return best;
  // One review, marked as such, comes before the bars of the ratings above it.
  const only = onlyRow(shown, name) ?? onlyRow(withAllOpen(shown), name);
  const at = only?.items[0]?.order ?? -1;
  const isWithinBest = best?.items.some(({ order, end }) => order <= at && at <= end);
  return !best || (isMarked(only) && !isWithinBest) ? only : best;
}

/** What a list is called: its heading with no count, or else its tab. */
export function nameOfList({ text, items: [first] }: ShownList): string | undefined {
  const label = first && ((hasOpenPanels(text.dom) && panelOf(first)) || headingsOf(text, first)[0]);
  const words =
    label &&
    label.nodeName !== 'h1' &&
    readText(text.dom, label)
      .replace(/\(.*\)|[\d:]+/g, '')
      .trim();
  return (words && words.length <= 40 && words) || undefined;
}

/** The names of the lists in the body of a page. */
export function namesOfLists(text: PageText): string[] {
  const isBody = ({ items }: RankedList): boolean => text.prominenceOf(items[0] as DomNode) > SURROUNDINGS;
  const lists = everyList(text, 8, (list) => isWorthOffering(list) && isBody(list) && list.items[0]?.nodeName !== 'p');
  return [...new Set(lists.flatMap((list) => nameOfList(list) ?? []))];
}

export const hasHeadingOf = (text: PageText, name: string): boolean =>
  ownPiecesOf(text).some(
    ({ node, text: words }) => mentions(words, name) && node.closest((one) => isLabel(one) && names(one, name)),
  );

/** The count in a list's heading, as in "Reviews (23)" or "23 comments". */
export function countInHeading(shown: PageText, name: string): number | undefined {
  const text = withAllOpen(shown);
  const labels = new Set(
    ownPiecesOf(text).flatMap(({ node, text: words }) => (mentions(words, name) && node.closest(isLabel)) || []),
  );
  const counts = [...labels].flatMap((label) => {
    const words = comparable(readText(text.dom, label));
    const [, after] = /^[^\d]*[(·:] ?(\d+)\)?$/.exec(words) ?? [];
    const [, before, rest = ''] = /^(\d+) (\S+(?: \S+)?)/.exec(words) ?? [];
    return label.nodeName === 'h1' ? [] : (after ?? (mentions(`${before} ${rest}`, name) ? before : undefined) ?? []);
  });
  return counts.length > 0 ? Number(counts[0]) : undefined;
}
