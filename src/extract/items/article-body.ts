// An article's own text. Readability says which part of the page that is, and the rest is done on our tree.

import { groupBy } from '../../model/groups.ts';
import { wordsOf } from '../../model/names.ts';
import { onDemand } from '../../model/on-demand.ts';
import { remembered } from '../../model/remembered.ts';
import { ARTICLE_ASIDE_MARK } from '../../model/words/markup-names.ts';
import {
  type Dom,
  type DomNode,
  ELEMENT,
  isBlock,
  isHeading,
  isolate,
  isShownText,
  readText,
  TEXT,
  within,
} from '../formats/dom.ts';
import { childNodesOf } from '../selectors/node-values.ts';
import { isControl, isForScreenReaders } from '../selectors/shown-values.ts';
import { isSameName, lettersOf, marksOn, type Subject } from './subject.ts';

const readability = onDemand<typeof import('@mozilla/readability')>('@mozilla/readability');
const xmlParser = onDemand<new () => { parse(xml: string, url: string): Document }>(
  '@mozilla/readability/JSDOMParser.js',
);

const KEPT_ATTRIBUTES = ['class', 'id', 'role', 'itemprop', 'href', 'aria-hidden', 'aria-modal', 'summary'];
const DEEPEST = 400;
const LEAST_SENTENCE = 60;
/** A site's own "comments" and "related" are named by their headings too. */
const LEAST_NAMED = 3;
/** Stands around the number of a text node, in letters that no page has. Readability counts them as text, so they are few. */
const [MARK, FIRST_DIGIT, DIGITS] = ['\uf8ff', 0xe000, 0x1000];

const escaped = (text: string): string =>
  text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`).replaceAll(MARK, '');
const tagOf = ({ order }: DomNode): string =>
  MARK + String.fromCharCode(FIRST_DIGIT + Math.floor(order / DIGITS), FIRST_DIGIT + (order % DIGITS));

/** Where ids are made from the author's headings, a word in one says nothing of what its element is. */
const namedByHeadings = remembered((dom: Dom): Set<DomNode> => {
  const named = dom.nodes.filter(isHeading).flatMap((heading) => {
    const words = lettersOf(readText(dom, heading)).replace(/^\d+/, '');
    const isNamed = (node: DomNode | null | undefined): node is DomNode =>
      words !== '' &&
      lettersOf(node?.attribs.id ?? '')
        .replace(/^(?:sec|\d+)/, '')
        .startsWith(words.replace(/^sec/, ''));
    return [heading, heading.parentNode, heading.parentNode?.parentNode].filter(isNamed);
  });
  return new Set(named.length >= LEAST_NAMED ? named : []);
});

const attributeOn = (node: DomNode, name: string): string | undefined =>
  name === 'id' && namedByHeadings(node.dom).has(node) ? undefined : node.attribs[name];

/** What a person sees, as XML in which each text says which node it is. */
function xmlOf(node: DomNode, depth = 0): string {
  if (node.hidden || depth > DEEPEST || /^(?:svg|math|select|textarea)$/.test(node.nodeName)) return '';
  if (node.nodeType === TEXT) return isShownText(node) ? tagOf(node) + escaped(node.nodeValue ?? '') : ' ';
  if (node.nodeType !== ELEMENT) return '';
  const name = /^[a-z][a-z\d]*$/.test(node.nodeName) ? node.nodeName : 'div';
  const attributes = KEPT_ATTRIBUTES.map((one) =>
    attributeOn(node, one) ? ` ${one}="${escaped(node.attribs[one] as string)}"` : '',
  );
  return `<${name}${attributes.join('')}>${childNodesOf(node)
    .map((child) => xmlOf(child, depth + 1))
    .join('')}</${name}>`;
}

/** The text nodes that Readability takes for the article. */
function textsByReadability({ dom }: Subject): DomNode[] {
  const body = dom.nodes.find(({ nodeName }) => nodeName === 'body');
  const xml = `<html><head><title></title></head>${body ? xmlOf(body) : `<body>${dom.root.children.map((node) => xmlOf(node)).join('')}</body>`}</html>`;
  const [Parser, serializer] = [xmlParser(), (root: Node): string => root.textContent ?? ''];
  const text =
    new (readability().Readability)(new Parser().parse(xml, 'http://site.invalid/'), {
      serializer,
      disableJSONLD: true,
      charThreshold: 250,
    }).parse()?.content ?? '';
  return text
    .split(MARK)
    .slice(1)
    .flatMap((part) => dom.nodes[(part.charCodeAt(0) - FIRST_DIGIT) * DIGITS + part.charCodeAt(1) - FIRST_DIGIT] ?? []);
}

const lengthOf = (texts: DomNode[]): number =>
  texts.reduce((sum, { nodeValue }) => sum + (nodeValue ?? '').trim().length, 0);
const isLinked = (node: DomNode): boolean =>
  node.closest(({ nodeName, attribs }) => nodeName === 'a' && /^[^#]/.test(attribs.href ?? '')) !== undefined;

/** Whether a block, of which these texts were taken, is little but links to other pages. */
function leadsAway(block: DomNode, texts: DomNode[]): boolean {
  const [linked, all] = [lengthOf(texts.filter(isLinked)), lengthOf(texts)];
  if (linked <= 20 || block.closest(({ nodeName }) => /^(?:blockquote|table|li)$/.test(nodeName))) return false;
  if (block.nodeName === 'p') return linked >= all * 0.7 && all - linked < LEAST_SENTENCE;
  const isMenu = block.nodeName === 'ul' && block.children.every((item) => within(item.dom, item).some(isLinked));
  return linked >= all * (isMenu ? 0.4 : 0.7) && (isMenu || !block.children.some(({ nodeName }) => nodeName === 'p'));
}

/** Readability takes one box, and a page may deal its paragraphs out to several that are built alike. */
function withLikeParagraphs(texts: DomNode[], { dom, heading }: Subject): DomNode[] {
  const paragraphOf = (node: DomNode): DomNode | undefined => node.closest(({ nodeName }) => nodeName === 'p');
  const buildOf = ({ parentNode: box }: DomNode): string =>
    box?.attribs.class ? [box, box.parentNode].map((one) => `${one?.nodeName}.${one?.attribs.class}`).join() : '';
  const article = texts[0]?.closest(({ nodeName }) => nodeName === 'article');
  const builds = groupBy(texts, (node) => buildOf(paragraphOf(node) ?? dom.root));
  const [usual] = [...builds].find(([build, own]) => build && lengthOf(own) > lengthOf(texts) / 2) ?? [];
  const isLike = (node: DomNode): boolean =>
    node.nodeName === 'p' &&
    buildOf(node) === usual &&
    node.order > (heading?.order ?? 0) &&
    node.closest(({ nodeName }) => nodeName === 'article') === article;
  const like = usual && article ? within(dom, article).filter(isLike) : [];
  return [...new Set([...texts, ...like.flatMap((node) => within(dom, node).filter(isShownText))])];
}

/** Leaves out what stands within an article and is not of it: captions, bylines, boxes, and lines that only lead elsewhere. */
function ownTexts(texts: DomNode[], subject: Subject): DomNode[] {
  const { dom, heading } = subject;
  const [all, taken] = [lengthOf(texts), new Set(texts)];
  const takenIn = (node: DomNode): DomNode[] => within(dom, node).filter((one) => taken.has(one));
  const verdicts = new Map<DomNode, boolean>();
  const ownArticle = heading?.closest(({ nodeName }) => nodeName === 'article');
  const isOtherArticle = (node: DomNode): boolean =>
    node.nodeName === 'article' &&
    ownArticle !== undefined &&
    !node.contains(ownArticle) &&
    within(dom, node).some(isLinked);
  const isAside = (node: DomNode): boolean => {
    const isMarked =
      /^(?:figcaption|aside|nav|header|footer|form)$/.test(node.nodeName) ||
      isOtherArticle(node) ||
      isControl(node) ||
      isForScreenReaders(node) ||
      ARTICLE_ASIDE_MARK.test(
        attributeOn(node, 'id') === node.attribs.id ? marksOn(node) : wordsOf(node.attribs.class ?? ''),
      );
    const isFigure =
      node.nodeName === 'figure' &&
      !within(dom, node).some(({ nodeName }) => /^(?:table|pre|blockquote)$/.test(nodeName));
    const isTitle =
      node === heading ||
      (isHeading(node) &&
        heading !== undefined &&
        isSameName(readText(dom, node), readText(dom, heading)) &&
        node.nodeName <= 'h2');
    const own = isMarked || isFigure || isTitle || /^(?:p|ul|ol|h\d|div)$/.test(node.nodeName) ? takenIn(node) : [];
    // A mark on the article's own wrapper says nothing.
    return (isMarked || isFigure || isTitle || leadsAway(node, own)) && lengthOf(own) < all * 0.4;
  };
  const isApart = (node: DomNode): boolean => {
    if (!verdicts.has(node)) verdicts.set(node, node.nodeType === ELEMENT && isAside(node));
    return verdicts.get(node) as boolean;
  };
  return texts.filter((node) => !node.closest(isApart));
}

/** A page that marks up its body is believed, where that holds most of what was found. */
function withinDeclared(texts: DomNode[], { dom }: Subject): DomNode[] {
  const bodies = dom.nodes.filter(({ attribs }) => /\barticleBody\b/.test(attribs.itemprop ?? attribs.property ?? ''));
  const inside = texts.filter((node) => bodies.some((body) => body.contains(node)));
  return lengthOf(inside) >= lengthOf(texts) * 0.5 ? inside : texts;
}

export interface ArticleBody {
  /** Its text nodes, in the page. */
  texts: DomNode[];
  /** A document that holds it and nothing else. */
  root: DomNode;
}

function findBody(subject: Subject): ArticleBody | undefined {
  const texts = ownTexts(
    withinDeclared(withLikeParagraphs(textsByReadability(subject), subject), subject),
    subject,
  ).sort((a, b) => a.order - b.order);
  // A heading at the end is that of something that was left out.
  texts.length = texts.findLastIndex((node) => !node.closest(isHeading)) + 1;
  const box = texts[0]?.parentNode?.closest((node) => node.contains(texts.at(-1) as DomNode));
  if (!box) return undefined;
  const kept = new Set(texts);
  const holds = (node: DomNode): boolean => within(node.dom, node).some((one) => kept.has(one));
  const isForeign = (node: DomNode): boolean => isShownText(node) && !kept.has(node);
  const isLeftOut = (node: DomNode): boolean =>
    isForeign(node) || node.hidden || (isBlock(node) && !holds(node) && within(node.dom, node).some(isForeign));
  return { texts, root: isolate(box.source ? [box] : box.children, within(box.dom, box).filter(isLeftOut)).root };
}

export const articleBodyOf = remembered(findBody);
