// A page that is about one thing, read as one record.

import { groupBy } from '../../model/groups.ts';
import { type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { comparable, unusedName, wordsOf } from '../../model/names.ts';
import { remembered } from '../../model/remembered.ts';
import { FORMER_PRICE_MARK, LAYOUT_CLASS } from '../../model/words/markup-names.ts';
import { TO_CART } from '../../model/words/vocabulary.ts';
import { absolute, type DomNode, ELEMENT, fold, isHeading, readText, within } from '../formats/dom.ts';
import { linesOf as tableLines } from '../formats/table-lines.ts';
import { findLists } from '../lists/find-lists.ts';
import { isMeaningful } from '../lists/list-xpath.ts';
import { type PageText, type Piece, SURROUNDINGS } from '../page-text.ts';
import { showsPrice, withCents } from '../shape/money.ts';
import { noticeIn } from './notices.ts';

const LONGEST_LABEL = 40;
export const LEAST_TEXT = 200;
/** In nodes. */
const SMALL_TABLE = 400;
const MOST_CARD_TEXTS = 6;

export function titleOf(text: PageText): DomNode | undefined {
  const { dom } = text;
  const headings = dom.nodes.filter((node) => isHeading(node) && !node.hidden && readText(dom, node) !== '');
  const inMain = headings.filter(
    (node) => text.prominenceOf(node) > SURROUNDINGS && !node.closest(({ nodeName }) => nodeName === 'aside'),
  );
  return (
    inMain.find(({ nodeName }) => nodeName === 'h1') ?? headings.find(({ nodeName }) => nodeName === 'h1') ?? inMain[0]
  );
}

const isPrice = ({ text, node }: Piece): boolean => text.length <= 24 && showsPrice(node.nodeValue?.trim() ?? '');

/** Where the first heading after the title stands. */
function endOfOpening({ dom }: PageText, title: DomNode | undefined): number {
  const next = title && dom.nodes.slice(title.end + 1).find((node) => isHeading(node) && !node.hidden);
  return next?.order ?? Infinity;
}

/** Below a later heading, a link that is followed by a price is a card even if it has no fellow. */
function loneCardsIn(text: PageText, title: DomNode | undefined): DomNode[] {
  const from = endOfOpening(text, title);
  // Under a title that says nothing more, the card is the thing itself.
  if (!text.pieces.some(({ node }) => node.order > (title?.end ?? 0) && node.order < from)) return [];
  const beginsWithLink = (node: DomNode): boolean => {
    const [first] = text.piecesIn(node);
    const link = first?.node.closest(({ nodeName, attribs }) => nodeName === 'a' && /^[^#]/.test(attribs.href ?? ''));
    const leadsAway = link !== undefined && absolute(link.attribs.href ?? '', text.dom.base) !== text.dom.url;
    return first !== undefined && leadsAway && !isPrice(first) && !TO_CART.test(first.text);
  };
  return text.pieces
    .filter((piece) => piece.node.order > from && isPrice(piece))
    .flatMap(({ node }) => node.closest((one) => text.countIn(one) > MOST_CARD_TEXTS || beginsWithLink(one)) ?? [])
    .filter((card) => text.countIn(card) <= MOST_CARD_TEXTS && !(title && card.contains(title)));
}

/** The cards that lead to other things, whatever heading they stand under. */
function teasersIn(text: PageText, title: DomNode | undefined): DomNode[] {
  const leadsAway = (item: DomNode): boolean =>
    [item, ...within(text.dom, item)].some(
      ({ nodeName, attribs }) => nodeName === 'a' && /^[^#]/.test(attribs.href ?? ''),
    ) &&
    !/^(?:p|dd|dt)$/.test(item.nodeName) &&
    !item.children.some(({ nodeName }) => nodeName === 'th');
  const headingBefore = (node: DomNode | null | undefined): DomNode | undefined =>
    [node?.parentNode?.children[node.place - 1]].find((other) => other && other !== title && isHeading(other));
  const lists = findLists(text)
    .map(({ items }) => items)
    .filter((items) => items.every(leadsAway) && !items.some((item) => title && item.contains(title)));
  return [...lists, ...loneCardsIn(text, title).map((card) => [card])].flatMap((items) => [
    ...items,
    ...[items[0], items[0]?.parentNode].flatMap((node) => headingBefore(node) ?? []),
  ]);
}

/** The text that is about the thing itself: no menus, no side columns, no suggestions. */
export const ownPieces = remembered(findOwnPieces);

function findOwnPieces(text: PageText): Piece[] {
  const title = titleOf(text);
  const teasers = new Set(teasersIn(text, title));
  const main = text.dom.nodes.find(
    ({ nodeName, attribs, hidden }) => (nodeName === 'main' || attribs.role === 'main') && !hidden,
  );
  const isApart = (node: DomNode): boolean =>
    teasers.has(node) || node.nodeName === 'button' || (node.nodeName === 'aside' && !main?.contains(node));
  return text.pieces.filter(
    ({ node }) =>
      title?.contains(node) ||
      (text.prominenceOf(node) > SURROUNDINGS * 2 && (main?.contains(node) ?? true) && !node.closest(isApart)),
  );
}

/** What a page reports in place of its thing. One that opens with a price reports nothing, whatever its words. */
export function noticeOf(text: PageText, own = ownPieces(text)): ReturnType<typeof noticeIn> {
  const title = titleOf(text);
  const end = endOfOpening(text, title);
  if (own.some((piece) => piece.node.order < end && isPrice(piece))) return undefined;
  const texts = own.map((piece) => piece.text);
  return noticeIn(title ? comparable(readText(text.dom, title)) : '', texts);
}

function priceIn(elements: DomNode[], title: DomNode | undefined): DomNode | undefined {
  const isFormer = (node: DomNode): boolean =>
    /^(?:del|s|strike)$/.test(node.nodeName) || FORMER_PRICE_MARK.test(wordsOf(node.attribs.class ?? ''));
  const isAmount = (node: DomNode): boolean => {
    const words = node.end - node.order < 12 ? readText(node.dom, node) : '';
    return words.length <= 24 && showsPrice(words) && !within(node.dom, node).some(isFormer);
  };
  const amounts = elements.filter(
    (node) => isAmount(node) && !node.closest((one) => one.end - one.order < 12 && isFormer(one)),
  );
  const named = amounts.filter((node) =>
    node.closest(({ attribs }) =>
      /price|preis|prix|precio|prezzo/i.test(`${attribs.class} ${attribs.id} ${attribs.itemprop}`),
    ),
  );
  const some = named.length > 0 ? named : amounts;
  return some.find(({ order }) => order > (title?.order ?? 0)) ?? some.at(-1);
}

function amountIn(price: DomNode): string {
  const text = readText(price.dom, price).replace(/^[^\d:]*:\s*/, '');
  const mark = text.includes('.') ? ',' : '.';
  // A `sup` shows which digits are raised, whatever words follow them.
  const isMarked = within(price.dom, price).some(({ nodeName }) => nodeName === 'sup');
  return isMarked ? text.replace(/(?<=\d) (?=\d\d(?!\d))/, mark) : withCents(text, mark);
}

const linesOfTable = remembered(tableLines);

/** In a table of one row: the heading over a cell, and the cell. */
function underHeading(cell: DomNode): DomNode[] | undefined {
  const isWide = cell.nodeName === 'td' && (cell.parentNode as DomNode).children.length > 2;
  const table = isWide ? cell.closest(({ nodeName }) => nodeName === 'table') : undefined;
  const [head, row, other] = table && table.end - table.order < SMALL_TABLE ? linesOfTable(table) : [];
  const heading = head?.cells[row?.cells.indexOf(cell) ?? -1];
  return heading?.nodeName === 'th' && !other ? [heading, cell] : undefined;
}

/** A value with its label: a term and its definition, a row of two cells, a lone row's cell, or "Label: value". */
function labelled(node: DomNode): [string, string] | undefined {
  const { dom, nodeName, children, parentNode } = node;
  const next = parentNode?.children[node.place + 1];
  const pair =
    nodeName === 'dt' && next?.nodeName === 'dd'
      ? [node, next]
      : nodeName === 'tr' && children.length === 2 && children[1]?.nodeName === 'td'
        ? children
        : underHeading(node);
  const line = pair || node.end - node.order > 8 || isHeading(node) ? '' : readText(dom, node);
  const [label, value] =
    pair?.map((part) => readText(dom, part)) ??
    /^([^\d\n:：.]{2,30})(?::\s|：)\s*([^\n]{1,120})$/.exec(line)?.slice(1) ??
    [];
  return label && value && label.length <= LONGEST_LABEL ? [fold(label).replace(/\s*[:：]$/, ''), value] : undefined;
}

function linesOf(pieces: Piece[]): string {
  const blockOf = ({ node }: Piece): DomNode | undefined =>
    node.closest(
      ({ nodeType, nodeName }) =>
        nodeType === ELEMENT &&
        !/^(?:a|b|i|u|s|em|strong|span|small|mark|su[bp]|abbr|code|time|del|ins)$/.test(nodeName),
    );
  const joint = (piece: Piece, earlier: Piece | undefined): string => {
    if (!earlier) return '';
    const between = piece.node.dom.nodes.slice(earlier.node.order + 1, piece.node.order);
    if (blockOf(piece) !== blockOf(earlier) || between.some(({ nodeName }) => nodeName === 'br')) return '\n';
    const joinsDigits = /\d$/.test(earlier.text) && /^\d/.test(piece.text) && piece.node.parentNode?.nodeName === 'sup';
    return joinsDigits || between.some(({ nodeValue }) => nodeValue?.trim() === '') ? ' ' : '';
  };
  return pieces
    .map((piece, index) => joint(piece, pieces[index - 1]) + fold(piece.node.nodeValue ?? ''))
    .join('')
    .replace(/ *\n */g, '\n')
    .replace(/ +/g, ' ')
    .trim();
}

export interface Fact {
  name: string;
  value: string;
  /** The page shows its name. Else that is from its markup. */
  isLabelled: boolean;
}

/** The small elements that hold nothing but some of these texts. */
function elementsOf(text: PageText, texts: DomNode[]): DomNode[] {
  const own = new Set(texts);
  return text.dom.nodes.filter(
    (node) =>
      node.nodeType === ELEMENT &&
      text.countIn(node) > 0 &&
      text.countIn(node) < 12 &&
      text.piecesIn(node).every((piece) => own.has(piece.node)),
  );
}

/** The values among these texts that have a label, or a class that no other has. */
export function factsAmong(text: PageText, texts: DomNode[]): Fact[] {
  const elements = elementsOf(text, texts);
  const uses = groupBy(
    elements.flatMap(({ classes, attribs }) => [...new Set([...classes, attribs.itemprop ?? ''])]),
    (name) => name,
  );
  return elements.flatMap((node) => {
    const [label, value] = labelled(node) ?? [];
    if (label && value) return { name: label, value, isLabelled: true };
    const name = node.attribs.itemprop ?? node.classes.find((one) => isMeaningful(one) && !LAYOUT_CLASS.test(one));
    if (!name || node.children.length > 0 || uses.get(name)?.length !== 1) return [];
    return {
      name: wordsOf(name.split('__').at(-1) as string).replaceAll(' ', '_'),
      value: readText(text.dom, node),
      isLabelled: false,
    };
  });
}

export function labelledFacts(text: PageText): [label: string, value: string][] {
  const facts = factsAmong(
    text,
    ownPieces(text).map(({ node }) => node),
  );
  return facts.filter(({ isLabelled }) => isLabelled).map(({ name, value }) => [name, value]);
}

/** For a page of no known kind: its title, price and facts, and all of its own text. Undefined if it has none. */
export function readItemPage(text: PageText, said = ownPieces(text)): JsonObject | undefined {
  const { dom } = text;
  const title = titleOf(text);
  const pieces = ownPieces(text);
  if (pieces.length === 0 || noticeOf(text, pieces)) return undefined;
  const texts = pieces.map(({ node }) => node);
  const fields = new Map<string, Json>();
  const add = (name: string, value: string | undefined): void => {
    const twin = [...fields].find(([other]) => other.toLowerCase() === name.toLowerCase());
    if (value && twin?.[1] !== value)
      fields.set(unusedName(name, { has: (one) => fields.has(one) || one === 'text' }), value);
  };
  const price = priceIn(elementsOf(text, texts), title);
  add('title', title && readText(dom, title));
  add('price', price && amountIn(price));
  for (const { name, value, isLabelled } of factsAmong(text, texts))
    if (isLabelled || ![...fields.values()].includes(value)) add(name, value);
  const image = dom.nodes.find(({ attribs }) => attribs.property === 'og:image')?.attribs.content;
  add('image', image && absolute(image, dom.base));
  return objectFrom([...fields, ['text', linesOf(said.filter(({ node }) => !title?.contains(node)))]]);
}

/** The names of a record's facts: not its title or its text, nor what any page of its site would give. */
const factNames = (names: string[]): string[] =>
  names.filter((name) => !/^(?:title|name|text|description|images?|url|language)$/.test(name));

/** How much a record of a page says: the length of its text, and how many facts it has. */
export function substanceOf(record: JsonObject): { length: number; facts: number } {
  const filled = Object.keys(record).filter((name) => record[name] !== null);
  return { length: `${record.text ?? record.description ?? ''}`.length, facts: factNames(filled).length };
}

/** Whether a record is only a title and a line, where its like have facts: an error page in words that we do not know. */
export function isHollow(record: JsonObject, usualFields: string[]): boolean {
  const { length, facts } = substanceOf(record);
  return facts === 0 && factNames(usualFields).length >= 2 && length < LEAST_TEXT;
}
