// A calendar's days are no records, and a period with nothing on is not its end.

import { type DomNode, fold } from '../formats/dom.ts';
import { type PageText, type Piece, SURROUNDINGS } from '../page-text.ts';

/** So many empty days, weeks or months in a row end a calendar whose pager goes on for ever. */
export const MOST_EMPTY_PERIODS = 12;
const LONGEST_TITLE = 50;
const FOLD = /^\+ ?\d+(?: \p{L}+){0,2}$|^\d+ \p{L}+(?:…|\.{3})$/u;
const YEAR = /(?<!\d)(?:19|20)\d\d(?!\d)/;

const numberOf = (text: PageText, cell: DomNode): number =>
  Number(/^\d\d?(?![\d:])/.exec(text.piecesFrom(cell.order, cell.end, 1)[0]?.text ?? '')?.[0]);

/** Whether an element is one of a week's cells, each of which begins with its number. */
export function isDay(text: PageText, cell: DomNode): boolean {
  const cells = cell.parentNode?.children ?? [];
  if (cells.length % 7 !== 0 || cells.length > 49 || !(numberOf(text, cell) <= 31)) return false;
  const numbers = cells.map((one) => numberOf(text, one)).filter((number) => number > 0);
  const isWeek = cells.length === 7 ? /^t[dh]$/.test(cell.nodeName) || 'role' in cell.attribs : numbers.length >= 28;
  return (
    isWeek && numbers.every((number, at) => at === 0 || number === 1 || number === (numbers[at - 1] as number) + 1)
  );
}

/** Whether some rows are days, or the weeks that hold them. */
export function areDays(text: PageText, items: DomNode[]): boolean {
  const cells = items.slice(0, 42).flatMap((item) => (item.nodeName === 'tr' ? item.children : item));
  return cells.length >= 7 && cells.filter((cell) => isDay(text, cell)).length >= cells.length * 0.6;
}

/** Whether an element stands in a day, and is neither its number nor its note of more. */
export function isEvent(text: PageText, node: DomNode): boolean {
  const day = node.parentNode?.closest((one) => isDay(text, one));
  const [first] = text.piecesIn(node);
  return !!day && !!first && first !== text.piecesIn(day)[0] && !FOLD.test(first.text);
}

/** For events in a calendar: the elements that hold its days' numbers. Undefined for other rows. */
export function dayNumbersOver(text: PageText, [first]: DomNode[]): DomNode[] | undefined {
  const day = first?.parentNode?.closest((node) => isDay(text, node));
  if (!day) return undefined;
  const days = text.dom.nodes.filter((node) => node.nodeName === day.nodeName && isDay(text, node));
  const holders = days.map((one) => text.piecesIn(one)[0]?.node.parentNode as DomNode);
  return holders.every((holder) => text.countIn(holder) === 1 && !days.includes(holder)) ? holders : [];
}

/** The note by which a day among these rows folds some of its events away, such as "+2 more". */
export function foldAmong(text: PageText, items: DomNode[]): string | undefined {
  const [first, last] = [items[0], items.at(-1)].map((item) => item?.closest((node) => isDay(text, node)));
  const pieces = first && last ? text.piecesFrom(first.order, last.end) : [];
  const note = pieces.find((piece) => FOLD.test(piece.text));
  return note && fold(note.node.nodeValue ?? '').trim();
}

/** Whether the line that named a page's period, such as "March 2027", now names another. */
export function showsOtherPeriod(now: PageText, before: PageText): boolean {
  const titlesOf = (text: PageText): Piece[] =>
    text.pieces.filter(
      ({ node, text: words }) =>
        words.length <= LONGEST_TITLE && YEAR.test(words) && text.prominenceOf(node) > SURROUNDINGS,
    );
  const placeOf = ({ node: { parentNode } }: Piece): string => `${parentNode?.nodeName} ${parentNode?.attribs.class}`;
  const earlier = titlesOf(before);
  return titlesOf(now).some((title) => {
    const [old, second] = earlier.filter((one) => placeOf(one) === placeOf(title));
    return old !== undefined && !second && old.text !== title.text;
  });
}
