// What stands beside a list where it seems to end. It is judged by place and numbers, whatever it says.

import { type Doubt, doubt } from '../../model/evidence.ts';
import { MORE_THAN, RESULTS_WORD } from '../../model/words/vocabulary.ts';
import { controlsOf } from '../controls/controls.ts';
import { isOnSite, staysOnList } from '../controls/pager-links.ts';
import { type DomNode, isHeading } from '../formats/dom.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';

interface Shown {
  text: PageText;
  items: DomNode[];
}

/** In runs of text. */
const REACH = 4;
const LEAST_SHOWN = 10;
const LEAST_CAP = 20;
const LONGEST_COUNT = 100;

/** Lists are cut into pages of round sizes, so another count is hardly a full page. */
export const looksFull = (count: number): boolean => count % 5 === 0 || count % 12 === 0 || count % 16 === 0;

/** What shows that a list with no pager is only the start of a longer one. */
export const signOfRest = (shown: Shown): Doubt | undefined =>
  countBeside(shown) ?? ellipsisAfter(shown) ?? capAbove(shown);

/** The page says that there are more than just as many rows as it shows: "1000+ results". */
function capAbove({ text, items }: Shown): Doubt | undefined {
  const [first] = items;
  if (!first || items.length < LEAST_CAP || !looksFull(items.length)) return undefined;
  const count = `${items.length}`.replace(/(?=\d{3}$)/, '[., ]?');
  const cap = new RegExp(
    `(?:(?:${MORE_THAN.source}) ${count}|(?<![\\d.,])${count} ?\\+) (?:${RESULTS_WORD.source})`,
    'u',
  );
  const above = text.pieces.filter(({ node }) => node.order < first.order && text.prominenceOf(node) > SURROUNDINGS);
  const [said] = cap.exec(above.map((piece) => piece.text).join(' ')) ?? [];
  return said ? doubt('cap', `the page says "${said}", and shows only that many`) : undefined;
}

/** The place of one more row has only an ellipsis, which leads to another page. */
function ellipsisAfter({ text, items }: Shown): Doubt | undefined {
  const last = items.at(-1);
  const next = last?.parentNode?.children[last.place + 1];
  const [only, other] = next && next.nodeName === last?.nodeName ? text.piecesIn(next) : [];
  if (!next || other || !/^\W?\.{3}\W?$/.test(only?.text ?? '')) return undefined;
  const { url } = controlsOf(text.dom, (node) => next.contains(node))[0] ?? {};
  return url ? doubt('more', `the list ends with a link to the rest of it; scrape ${url}`) : undefined;
}

/** A line beside a full page that has just two numbers: that of its rows, and a larger one. */
function countBeside({ text, items }: Shown): Doubt | undefined {
  const first = items[0];
  const last = items.at(-1);
  if (!first || !last || items.length < LEAST_SHOWN || !looksFull(items.length)) return undefined;
  // "20 wines under 100" is a title, and what it says again below is no count either.
  const titles = text.pieces.filter(({ node }) => node.closest(isHeading)).map((piece) => piece.text);
  const isCount = (words: string): boolean => {
    const numbers = words.match(/\S*\d\S*/g)?.map((one) => Number(one.replace(/^\(|[.,:;)]$|\.(?=\d{3})/g, ''))) ?? [];
    const total = Math.max(...numbers);
    const isYear = total >= 1900 && total <= 2100;
    return (
      numbers.length === 2 &&
      numbers.includes(items.length) &&
      total > items.length &&
      Number.isInteger(total) &&
      !isYear &&
      !/\p{Sc}/u.test(words) &&
      !titles.some((title) => title.includes(`${total}`))
    );
  };
  const count = [...text.piecesBefore(first, REACH), ...text.piecesAfter(last, REACH)].find(
    ({ node, text: words }) =>
      words.length <= LONGEST_COUNT && text.prominenceOf(node) > SURROUNDINGS && isCount(words),
  );
  return count && doubt('more', `the page says "${count.node.nodeValue?.trim()}", and Dowser cannot reach the rest`);
}

/** A control that the page before did not have, where the pager was, below a page as full as that one. */
export function inPlaceOfPager(now: Shown, before: Shown): Doubt | undefined {
  const { text, items } = now;
  const last = items.at(-1);
  if (!last || items.length < before.items.length) return undefined;
  const wordsOf = (words: string): string => words.replace(/\d+/g, '');
  const known = new Set(before.text.pieces.map((piece) => wordsOf(piece.text)));
  const fresh = text
    .piecesAfter(last, REACH)
    .filter(
      ({ node, text: words }) =>
        /\p{L}/u.test(words) && !known.has(wordsOf(words)) && text.prominenceOf(node) > SURROUNDINGS,
    );
  const { url: here } = text.dom;
  const isWayOut = (url: string | undefined): boolean =>
    url !== undefined && isOnSite(here, url) && !staysOnList(here, url) && url !== before.text.dom.url;
  const control = controlsOf(text.dom, (node) => fresh.some((piece) => node.contains(piece.node))).find(({ url }) =>
    isWayOut(url),
  );
  return control && doubt('more', `"${control.label}" stands where the pager was, below a full page`);
}
