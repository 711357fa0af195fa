// The prices that a page shows, and which of them is that of its own thing.

import { remembered } from '../../model/remembered.ts';
import { FORMER_PRICE_MARK, PRICE_ASIDE_MARK, ROLE_MARKS, SALE_MARK } from '../../model/words/markup-names.ts';
import { FORMER_PRICE_WORDS, PRICE_ASIDE_WORDS } from '../../model/words/vocabulary.ts';
import { absolute, type DomNode, isShownText, within } from '../formats/dom.ts';
import { SURROUNDINGS } from '../page-text.ts';
import { isForScreenReaders } from '../selectors/shown-values.ts';
import { type Money, moneyIn, statedAmount } from '../shape/money.ts';
import { marksOn, type Subject } from './subject.ts';

export interface ShownPrice extends Pick<Money, 'amount' | 'sign'> {
  node: DomNode;
  isFormer: boolean;
  /** How much speaks for its being the thing's own price. Above 0 it may be. */
  score: number;
}

const MOST_PIECES = 6;
const LONGEST = 80;

const isStruck = ({ nodeName, layout, attribs }: DomNode): boolean =>
  /^(?:del|s|strike)$/.test(nodeName) || layout.includes('struck') || /line-through/.test(attribs.style ?? '');

/** An element's text with cents that are set apart, raised or small, joined to their amount. */
function priceText(node: DomNode): string {
  const texts = [node, ...within(node.dom, node)].filter(isShownText);
  const seen = texts.filter(
    (one) =>
      !one.parentNode?.closest(
        (part) => part !== node && node.contains(part) && (isForScreenReaders(part) || isStruck(part)),
      ),
  );
  const parts = seen.map(({ nodeValue }) => (nodeValue ?? '').trim());
  const joint = (part: string, before = ''): string => {
    if (/^[.,]/.test(part) || (/\d[.,]$/.test(before) && /^\d/.test(part))) return '';
    const areCents =
      /^\d\d(?:\D{0,5})$/.test(part) && !part.includes('%') && /\d$/.test(before) && !/[.,]\d\d$/.test(before);
    return areCents ? (/\.\d{3}$/.test(before) ? ',' : '.') : ' ';
  };
  return parts
    .map((part, at) => joint(part, parts[at - 1]) + part)
    .join('')
    .trim();
}

const moneyShownBy = remembered((node: DomNode): Money[] => {
  const words = priceText(node);
  return words.length <= LONGEST ? moneyIn(words) : [];
});

/** The element that holds the whole of a price of which this text is a part. */
function holderOf(piece: DomNode, { text }: Subject): { node: DomNode; found: Money[] } | undefined {
  let best: { node: DomNode; found: Money[] } | undefined;
  for (let node = piece.parentNode; node && text.countIn(node) <= MOST_PIECES; node = node.parentNode) {
    const found = moneyShownBy(node);
    const one = found[0];
    const known = best?.found[0];
    // Its cents may stand outside the element that has the sign.
    const addsCents =
      known &&
      found.length === 1 &&
      one &&
      Number.isInteger(known.amount) &&
      Math.floor(one.amount) === known.amount &&
      one.amount !== known.amount;
    if (one && (!best || addsCents)) best = { node, found };
    if (isStruck(node)) break;
  }
  return best ?? bareAmount(piece);
}

/** A style sheet may draw the sign, or an image. */
function bareAmount(piece: DomNode): { node: DomNode; found: Money[] } | undefined {
  const node = piece.parentNode as DomNode;
  const amount =
    /price/.test(marksOn(node)) && /^[\d.,'’\s–-]+$/.test(priceText(node)) ? statedAmount(priceText(node)) : undefined;
  return amount ? { node, found: [{ amount, sign: '', before: '', after: '' }] } : undefined;
}

/** The elements around a node that hold little else. */
function boxesOf(node: DomNode, { text }: Subject, most: number): DomNode[] {
  const boxes: DomNode[] = [];
  for (let box: DomNode | null = node; box && text.countIn(box) <= most; box = box.parentNode) boxes.push(box);
  return boxes;
}

/** Whether a price stands in a card that leads to another page. */
function isInCard(node: DomNode, subject: Subject): boolean {
  const { dom, heading } = subject;
  const pageOf = (url: string): string => url.replace(/[?#].*/, '');
  const leadsAway = ({ nodeName, attribs: { href = '' } }: DomNode): boolean =>
    nodeName === 'a' && /^(?!#|javascript:)./.test(href) && pageOf(absolute(href, dom.base)) !== pageOf(dom.url);
  const isCard = (box: DomNode): boolean =>
    (!(heading && box.contains(heading)) &&
      [box, ...within(dom, box)].some(
        (one) =>
          leadsAway(one) && within(dom, one).some(({ nodeName }) => nodeName === 'img' || /^h\d$/.test(nodeName)),
      )) ||
    (/^(?:li|article)$/.test(box.nodeName) &&
      !(heading && box.contains(heading)) &&
      within(dom, box).some(leadsAway) &&
      (box.parentNode?.children.length ?? 0) > 1);
  return boxesOf(node, subject, 14).some(isCard);
}

function rate(node: DomNode, money: Money, subject: Subject): ShownPrice {
  const { text } = subject;
  const near = boxesOf(node, subject, 3).map(marksOn).join(' ');
  const own = boxesOf(node, subject, text.countIn(node)).map(marksOn).join(' ');
  const label =
    money.before ||
    (text.piecesBefore(node, 1).find((piece) => piece.text.length <= 40 && !/\d/.test(piece.text))?.text ?? '');
  const tail =
    money.after ||
    (text.piecesAfter(node, 1).find((piece) => /^(?:\/|per |pro |par |por |a |x )/.test(piece.text))?.text ?? '');
  const isFormer =
    Boolean(node.closest(isStruck)) ||
    (FORMER_PRICE_MARK.test(own) && !SALE_MARK.test(own) && !PRICE_ASIDE_MARK.test(own)) ||
    FORMER_PRICE_WORDS.test(label.toLowerCase());
  const isAside = PRICE_ASIDE_MARK.test(near) || PRICE_ASIDE_WORDS.test(`${label} § ${tail}`.toLowerCase());
  const isMarked =
    ROLE_MARKS.price.test(boxesOf(node, subject, 8).map(marksOn).join(' ')) ||
    ROLE_MARKS.price.test(label.toLowerCase());
  const isSentence = money.before.length + money.after.length > 22;
  const isControl = node.closest(({ nodeName }) => nodeName === 'option' || nodeName === 'label') !== undefined;
  const isAround = text.prominenceOf(node) <= SURROUNDINGS * 2;
  const against =
    Number(isAside) * 4 +
    Number(isInCard(node, subject)) * 4 +
    Number(isSentence) * 2.5 +
    Number(isControl) +
    Number(isAround) * 1.5;
  return {
    ...money,
    node,
    isFormer,
    score: 3 + Number(isMarked) * 2 - against - Math.log2(1 + subject.gapTo(node) / 8),
  };
}

/** In the order of the page. */
export const shownPrices = remembered((subject: Subject): ShownPrice[] => {
  const pieces = subject.text.pieces
    .filter(({ text }) => text.length <= LONGEST && /\p{Nd}/u.test(text))
    .slice(0, 3000);
  const holders = new Map(
    pieces.flatMap(({ node }) => holderOf(node, subject) ?? []).map(({ node, found: money }) => [node, money]),
  );
  return [...holders].flatMap(([node, all]) =>
    // Of a range, the lower end is the price.
    all
      .filter(({ amount, before }, at) => amount > 0 && !(at > 0 && /[-–]$/.test(before)))
      .map((money) => rate(node, money, subject)),
  );
});

/** The price that a person would read as the thing's. `stated` are those that the page declares for it. */
export function ownPrice(subject: Subject, stated: number[] = []): { price?: ShownPrice; former?: ShownPrice } {
  const all = shownPrices(subject);
  const isStated = ({ amount }: ShownPrice): boolean =>
    stated.some((one) => one === amount || one === Math.round(amount * 100));
  const weight = (one: ShownPrice): number => one.score + Number(isStated(one)) * 3.5;
  const isBeside = (one: ShownPrice, other: ShownPrice): boolean =>
    one !== other &&
    subject.text.countBetween(one.node, other.node) + subject.text.countBetween(other.node, one.node) <= 6 &&
    one.score > Math.min(0, other.score - 2);
  // A regular price is a former one only where a lower stands beside it.
  const isCurrent = (one: ShownPrice): boolean =>
    !one.isFormer ||
    !(
      one.node.closest(isStruck) ||
      all.some((other) => isBeside(other, one) && other.amount < one.amount && !other.isFormer)
    );
  const [price] = all.filter((one) => isCurrent(one) && weight(one) > 0).sort((a, b) => weight(b) - weight(a));
  const former = price && all.find((one) => one.isFormer && one.amount > price.amount && isBeside(one, price));
  return { price, former };
}
