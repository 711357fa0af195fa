// Narrows the search for a list to the rows that the user has named by some of their text.

import { comparable } from '../../model/names.ts';
import { type DomNode, isHeading } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { type Outline, outlineOf, type Span } from './outline.ts';
import { marksOf } from './page-marks.ts';
import { hasOpenPanels } from './panels.ts';
import { commonAncestor, type Focus, type RowSet } from './row-sets.ts';

const MOST_PLACES = 12;
/** Runs of text between a heading and its list, such as an introduction and a table's header. */
const HEADING_REACH = 20;

interface Label {
  node: DomNode;
  /** The nearest element that holds more than the heading. */
  box: DomNode;
  /** The headings of its rank that follow. */
  later: DomNode[];
}

/** Markup may part a text anywhere, so spaces are left out. */
const squeezed = (text: string): string => comparable(text).replaceAll(' ', '');

/** Where a text stands: in runs of text, or else in a picture's or a link's label. */
function placesOf(text: PageText, wanted: string): Span[] {
  const needle = squeezed(wanted);
  const places = [] as Span[];
  const texts = text.pieces.map((piece) => piece.text.replaceAll(' ', ''));
  const all = texts.join('');
  let index = -1;
  let end = 0;
  const orderAt = (offset: number): number => {
    while (end <= offset) end += texts[++index]?.length ?? Infinity;
    return text.pieces[index]?.node.order ?? 0;
  };
  for (let at = all.indexOf(needle); at >= 0 && needle; at = all.indexOf(needle, at + needle.length))
    places.push({ from: orderAt(at), to: orderAt(at + needle.length - 1) });
  if (places.length > 0) return places;
  return text.dom.nodes
    .filter(({ hidden, attribs }) => !hidden && squeezed(attribs.alt ?? attribs.title ?? '').includes(needle))
    .map(({ order }) => ({ from: order, to: order }));
}

/** The elements that stand as these two do within the element that holds both, whatever their depths. */
function likeBoth({ elements }: Outline, one: DomNode, other: DomNode): DomNode[][] {
  const top = commonAncestor(one, other);
  const isLike = (node: DomNode, model: DomNode): boolean => {
    let mine = node;
    let theirs = model;
    while (theirs !== top && mine.parentNode && mine.nodeName === theirs.nodeName)
      [mine, theirs] = [mine.parentNode, theirs.parentNode as DomNode];
    return theirs === top && mine.nodeName === top.nodeName;
  };
  if (top === one || top === other) return [];
  const alike = elements.filter((node) => isLike(node, one) || isLike(node, other));
  const marked = alike.filter(({ classes: [name] }) => name === one.classes[0] || name === other.classes[0]);
  return [alike, marked].flatMap((nodes) => [nodes.filter((node) => top.contains(node)), nodes]);
}

/** Whether each text can be given a row of its own. */
function areInOwnRows([rows, ...others]: number[][], taken: number[] = []): boolean {
  return (
    !rows || rows.slice(0, MOST_PLACES).some((row) => !taken.includes(row) && areInOwnRows(others, [...taken, row]))
  );
}

/** A text as a heading: one by its tag, or any text that stands alone and is no link. */
function labelAt(outline: Outline, { to }: Span, wanted: string): Label | undefined {
  const piece = outline.text.dom.nodes[to] as DomNode;
  const holder = piece.closest((node) => outline.of('atoms', node.parentNode ?? node) > 1) ?? piece;
  const isAlone = squeezed(piece.nodeValue ?? '') === squeezed(wanted) && outline.of('linkChars', holder) === 0;
  const tagged = piece.closest((node) => isHeading(node) || /^(?:caption|summary|legend)$/.test(node.nodeName));
  const node = tagged ?? (isAlone && holder !== piece ? holder : undefined);
  const box = node?.closest((one) => outline.of('atoms', one) > outline.of('atoms', node));
  if (!node || !box) return undefined;
  const likes = tagged
    ? outline.elements.filter(({ nodeName }) => nodeName === node.nodeName)
    : outline.kindPaths.twinsOf(node).filter((twin) => outline.of('atoms', twin) === 1);
  return { node, box, later: likes.filter(({ order }) => order > node.end) };
}

/** A heading's list is in its box, or just after a box that has no list. */
const reaches = (outline: Outline, { node, box }: Label, place: number): boolean =>
  place <= box.end ||
  (outline.sum('pieces', node.end + 1, place - 1) <= HEADING_REACH &&
    marksOf(outline).listedIn({ from: node.end + 1, to: box.end }) * 2 <= outline.sum('size', node.end + 1, box.end));

/** Whether the rows are all of their kind that follow a heading, up to the next of its rank. */
function isHeadedBy(outline: Outline, { spans, items }: RowSet, label: Label): boolean {
  const first = spans[0] as Span;
  const last = spans.at(-1) as Span;
  const lastItem = items.at(-1) as DomNode;
  const isOfRow = ({ order, attribs }: DomNode): boolean =>
    attribs.class !== label.node.attribs.class && spans.some(({ from, to }) => from <= order && order <= to);
  const end = label.later.find((one) => !isOfRow(one))?.order ?? Infinity;
  const parents = new Set(items.map(({ parentNode }) => parentNode));
  const marksOn = ({ attribs, parentNode }: DomNode): string => `${attribs.class} ${parentNode?.attribs.class}`;
  const isLeftOut = (twin: DomNode): boolean =>
    twin.order > label.node.end &&
    twin.order < Math.min(end, label.box.end) &&
    !parents.has(twin.parentNode) &&
    marksOn(twin) === marksOn(lastItem);
  const isUnder = label.node.end < first.from && last.to < end && reaches(outline, label, first.from);
  return isUnder && !outline.tagPaths.twinsOf(lastItem).some(isLeftOut);
}

/** To name a row in one of two sections is to leave the other. */
function hasTwoSections(outline: Outline, { items }: RowSet): boolean {
  const turns = items.flatMap((item, at) => (at > 0 && item.parentNode !== items[at - 1]?.parentNode ? at : []));
  const [last, next] = turns.length === 1 ? items.slice((turns[0] as number) - 1) : [];
  return (
    !!last && !!next && !hasOpenPanels(outline.text.dom) && outline.sum('headings', last.end + 1, next.order - 1) > 0
  );
}

/** Each text must be in another row. One may be the list's heading instead. */
export function pointedAt(text: PageText, want: string[]): Focus {
  const outline = outlineOf(text);
  const places = want.map((one) => placesOf(text, one));
  const labels = places.map((some, at) =>
    some.slice(0, MOST_PLACES).flatMap((place) => labelAt(outline, place, want[at] as string) ?? []),
  );
  const elementAt = ({ from, to }: Span): DomNode => {
    const first = text.dom.nodes[from] as DomNode;
    const last = text.dom.nodes[to] as DomNode;
    const holder = commonAncestor(first, last);
    const element = holder.nodeValue === null ? holder : (holder.parentNode as DomNode);
    return element.closest(({ nodeName }) => !/^(?:b|i|em|strong|mark)$/.test(nodeName)) ?? element;
  };
  const [firsts = [], lasts = []] =
    want.length > 1 ? [places[0], places.at(-1)].map((some) => some?.slice(0, 3).map(elementAt)) : [];
  const levels = new Set(places.flat().map(({ from }) => text.prominenceOf(text.dom.nodes[from] as DomNode)));
  return {
    isPointed: true,
    groups: firsts.flatMap((one) => lasts.flatMap((other) => likeBoth(outline, one, other))),
    mayGive: (items) => {
      const box = commonAncestor(items[0]?.parentNode as DomNode, items.at(-1) as DomNode);
      const isNear = ({ from }: Span): boolean =>
        from <= box.end && outline.sum('pieces', from, box.order) <= HEADING_REACH;
      const isAbove = (label: Label): boolean => label.node.end < box.order && reaches(outline, label, box.order);
      return places.every((some, at) => some.some(isNear) || labels[at]?.some(isAbove));
    },
    takes: (set) => {
      if (want.length === 1 && hasTwoSections(outline, set)) return false;
      // A list in a side column does not go on in the page's main part, and a heading is no fellow of its rows.
      const own = [...new Set(set.items.map((item) => text.prominenceOf(item.parentNode as DomNode)))];
      if (own.length > 1 && !own.every((level) => levels.has(level))) return false;
      if (!set.siblings && new Set(set.items.map(isHeading)).size > 1) return false;
      const rowOf = (place: Span): number =>
        set.spans.findLastIndex(({ from, to }) => from <= place.from && place.to <= to);
      const rows = places.map((some) =>
        some
          .slice(0, 200)
          .map(rowOf)
          .filter((row) => row >= 0),
      );
      // A row that has all the texts, in a list within it, is a group of the rows that were meant.
      const isGroup = (row: number): boolean => {
        const span = set.spans[row] as Span;
        const holdsList = marksOf(outline).listedIn(span) * 2 > outline.sum('size', span.from, span.to);
        return holdsList && rows.every((some) => some.includes(row));
      };
      if (want.length > 1 && rows[0]?.some(isGroup)) return false;
      const heads = (at: number): boolean => (labels[at] ?? []).some((label) => isHeadedBy(outline, set, label));
      return areInOwnRows(rows) || rows.some((_, at) => areInOwnRows(rows.toSpliced(at, 1)) && heads(at));
    },
  };
}
