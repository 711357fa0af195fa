import { findPagers } from '../controls/pager.ts';
import { staysOnList } from '../controls/pager-links.ts';
import { type DomNode, isHeading, within } from '../formats/dom.ts';
import { shareOf } from '../lists/fields/looks.ts';
import { linkIn } from '../lists/likeness.ts';
import type { PageText, Piece } from '../page-text.ts';
import { presentsOneThing } from './item-page.ts';
import {
  isInComments,
  isLink,
  LEAST_DECLARED,
  LEAST_UNDECLARED,
  lengthOf,
  proseOf,
  teaserHeadings,
} from './own-prose.ts';
import { isDated } from './page-date.ts';
import { declaredKind, hasRecipeSections, isDatedEntry, labelOfProduct, saysArticle } from './page-kind.ts';
import { cartButtonsOf } from './product.ts';
import { ownPrice, shownPrices } from './shown-prices.ts';
import { BUYING_BOX, type Subject, subjectOf } from './subject.ts';

function isPaged(text: PageText, items: DomNode[]): boolean {
  const { url: here, nodes } = text.dom;
  if (items.length === 0) return false;
  // With no address, nothing tells where a saved page's links lead.
  if (!URL.canParse(here)) return nodes.some(({ attribs }) => /\bpag(?:er|inat)/.test(attribs.class ?? ''));
  return findPagers(text, items).some(
    ({ sure, control: { url }, form }) => sure && (form === 'numbers' || (url !== undefined && staysOnList(here, url))),
  );
}

/** Whether these items are the parts of one text, and no records: its paragraphs or its sections. */
function areOfText(items: DomNode[], subject: Subject): boolean {
  const { text, dom } = subject;
  const isTitled = (item: DomNode): boolean => {
    const [first] = text.piecesIn(item);
    const leads = (node: DomNode): boolean => isLink(node) && /^[^#]/.test(node.attribs.href ?? '');
    return (
      Boolean(first?.node.closest(leads)) ||
      within(dom, item).some(
        (node) => (isHeading(node) && linkIn(node.closest(isLink) ?? node)) || node.nodeName === 'time',
      )
    );
  };
  // Publishing tools tag every page as an article, also one of cards.
  const isSure = subject.entitiesOf('article').length > 0;
  const hasParts = (item: DomNode): boolean =>
    text.countIn(item) > 1 &&
    items.every((other) => other.children[0]?.nodeName === item.children[0]?.nodeName && other.children.length > 1);
  const isBlockOfText = (item: DomNode): boolean =>
    /^(?:p|h\d|blockquote|br)$/.test(item.nodeName) ||
    (saysArticle(subject) && item.nodeName !== 'tr' && (isSure || !hasParts(item)));
  return shareOf(items, isTitled) < 0.5 && items.every(isBlockOfText);
}

/** Whether a text outweighs the list that stands with it. */
function outweighs(prose: Piece[], items: DomNode[], subject: Subject): boolean {
  const [first, isDeclared] = [items[0] as DomNode, saysArticle(subject)];
  const listed = lengthOf(items.flatMap((item) => subject.text.piecesIn(item)));
  const before = lengthOf(prose.filter(({ node }) => node.order < first.order));
  const areTeasers = shareOf(items, linkIn) > 0.7 && first.nodeName !== 'tr';
  if (!isDeclared) return before > listed * (areTeasers && before >= LEAST_UNDECLARED * 4 ? 1 : 2);
  return (
    (areTeasers && (subject.entitiesOf('article').length > 0 || before >= LEAST_UNDECLARED)) || lengthOf(prose) > listed
  );
}

/** A blog's front page may show its posts whole, and a category's may open with an essay. */
function isIndexOfPosts(subject: Subject): boolean {
  const [{ text, dom, heading }, teasers] = [subject, [...teaserHeadings(subject)]];
  const isLaterPage = /\/page\/\d+\/?(?:$|\?)/.test(dom.url);
  return (
    teasers.length > 0 &&
    (isLaterPage || teasers.includes(heading as DomNode) || (!saysArticle(subject) && isPaged(text, teasers)))
  );
}

/** A text that is dated or long, in a box with its heading, beside a list that only leads elsewhere. */
function standsApart(prose: Piece[], items: DomNode[], subject: Subject): boolean {
  const { text, heading } = subject;
  const box = heading?.closest((node) => node.contains(prose[0]?.node ?? text.dom.root));
  if (!box || !(subject.isNamed || heading?.nodeName === 'h1') || items.length === 0 || shareOf(items, linkIn) < 0.7)
    return false;
  const [first] = items as [DomNode];
  const length = lengthOf(
    prose.filter(({ node }) => box.contains(node) && !(box.contains(first) && node.order > first.order)),
  );
  const listed = lengthOf(items.flatMap((item) => text.piecesIn(item)));
  const isMenu = !box.contains(first) && items.every((item) => text.countIn(item) === 1);
  return (
    (length > Math.max(LEAST_UNDECLARED * 4, listed * 2) &&
      !shownPrices(subject).some(({ node }) => first.contains(node))) ||
    (isMenu && length >= LEAST_DECLARED && isDated(subject))
  );
}

function isArticle(subject: Subject, items: DomNode[]): boolean {
  const { text, heading } = subject;
  const [isDeclared, isOneText, first] = [saysArticle(subject), areOfText(items, subject), items[0]];
  const listed = new Set(isOneText ? [] : items.flatMap((item) => text.piecesIn(item)));
  const prose = proseOf(subject).filter((piece) => !listed.has(piece));
  const frame = heading?.closest(({ nodeName }) => nodeName === 'article');

  const isLong =
    lengthOf(prose) >=
    (isDeclared || (frame && prose.every(({ node }) => frame.contains(node))) ? LEAST_DECLARED : LEAST_UNDECLARED);
  if (isIndexOfPosts(subject)) return false;
  if (standsApart(prose, items, subject) || (!first && isDatedEntry(subject))) return true;
  if (!isLong || !(heading ?? isDeclared)) return false;
  if (!first || (isOneText && isDeclared)) return true;

  if (isInComments(first, subject)) return isDeclared || frame !== undefined || !isPaged(text, items);
  if (isPaged(text, items)) return false;
  // Paragraphs that each have the same parts are records.
  return isOneText ? shareOf(items, ({ children }) => children.length > 1) < 0.8 : outweighs(prose, items, subject);
}

function isProduct(subject: Subject, items: DomNode[]): boolean {
  const { text } = subject;
  const { price } = ownPrice(subject);
  const listed = new Set(items);
  const isOutside = (node: DomNode): boolean => !node.closest((one) => listed.has(one));
  const priced = new Set(shownPrices(subject).map(({ node }) => node.closest((one) => listed.has(one))));
  const areGoods = shareOf(items, (item) => priced.has(item) && linkIn(item)) > 0.5;
  const isOwn = price !== undefined && price.score >= 1.5 && (isOutside(price.node) || !areGoods);
  const carts = cartButtonsOf(subject).filter(
    (button) => (isOutside(button) || !areGoods) && subject.gapTo(button) <= 150,
  );
  const hasCart = carts.length > 0 && carts.length <= 4;
  const isDeclared = declaredKind(subject) === 'product';
  // A category may declare itself as a product, for the stars in a search engine.
  if (areGoods && isPaged(text, items) && !(isOwn && hasCart)) return false;
  if (isDeclared) return !areGoods || isOwn || hasCart || subject.fieldsOf('product').some(({ sku }) => sku);
  const [offer, code] = isPaged(text, items) ? [] : labelOfProduct(subject);
  if (offer && code && isOutside(offer) && (isOutside(code) || !areGoods)) return true;
  // A page of a product's reviews shows the product too, in a few lines.
  if (isPaged(text, items) && subject.gapTo(items[0] as DomNode) <= BUYING_BOX * 2) return false;
  const isAlone = isOwn && isOutside(price.node);
  return hasCart && (isAlone || (!areGoods && shareOf(items, (item) => priced.has(item)) < 0.5));
}

/** Any page may have some paragraphs about its map, its chart or the list that it lacks. A post says that it is one. */
function isPost(subject: Subject): boolean {
  return subject.entitiesOf('article').length > 0 || isDated(subject);
}

/**
 * Whether a page plainly presents one thing, so that the list on it is only its comments, details or suggestions.
 * `hasRival`: it may also be about data that it shows in no list, or about a list that has not come.
 */
export function isAboutOneThing(text: PageText, items: DomNode[], hasRival = false): boolean {
  const subject = subjectOf(text);
  const { heading } = subject;
  const isListed = heading && items.some((item) => item.contains(heading));
  // A heading within one of several like things is that thing's, unless they are only the parts of a layout.
  if (
    isListed &&
    shareOf(items, (item) => [item, ...within(text.dom, item)].some(({ nodeName }) => nodeName === heading.nodeName)) >
      0.5 &&
    items.length > 1
  )
    return false;
  const others = isListed ? [] : items;
  const kind = declaredKind(subject);
  if (kind && kind !== 'product')
    return kind === 'recipe' || !isPaged(text, others) || isInComments(others[0] as DomNode, subject);
  return (
    (!isListed && presentsOneThing(text, items)) ||
    isProduct(subject, others) ||
    (isArticle(subject, others) && (!hasRival || isPost(subject))) ||
    (hasRecipeSections(subject) && !isPaged(text, others))
  );
}
