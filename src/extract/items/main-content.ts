// What a page says, without what stands around it on every page, as Markdown.

import { Text } from 'domhandler';
import { type DomNode, ELEMENT, isolate, isShownText, within } from '../formats/dom.ts';
import { markdownOf } from '../formats/markdown.ts';
import { readingsOf } from '../lists/find-lists.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';
import { isControl } from '../selectors/shown-values.ts';
import { articleBodyOf, boxOfTexts, documentOf } from './article-body.ts';
import { oneThingOn } from './one-thing.ts';
import { isInComments, isLink } from './own-prose.ts';
import { kindOf } from './page-kind.ts';
import { isSelfLink, subjectOf } from './subject.ts';

const NO_CONTENT = /^(?:head|script|style|noscript|template|svg)$/;
const NO_VALUE = /^(?:hidden|password|submit|button|reset|image|file)$/i;

/** What a form's field shows. Undefined for any other node. */
function shownIn(node: DomNode): string | undefined {
  const { type = '', value = '', checked } = node.attribs;
  if (node.nodeName === 'select') {
    const options = within(node.dom, node).filter(({ nodeName }) => nodeName === 'option');
    const chosen = options.filter(({ layout, attribs }) => layout.includes('chosen') || 'selected' in attribs);
    return chosen.map((option) => within(node.dom, option)[0]?.nodeValue ?? '').join(', ');
  }
  if (node.nodeName === 'textarea') return node.attribs.value;
  if (node.nodeName !== 'input') return undefined;
  if (/^(?:checkbox|radio)$/i.test(type)) return checked === undefined ? '' : '✓';
  return NO_VALUE.test(type) ? '' : value;
}

/** The visible page, without the elements that hold nothing which is kept. */
function pageWith(text: PageText, isKept: (node: DomNode) => boolean): DomNode {
  const { dom } = text;
  const isForeign = (node: DomNode): boolean =>
    text.countIn(node) > 0
      ? !text.piecesIn(node).some((piece) => isKept(piece.node))
      : node.nodeType === ELEMENT && !isKept(node);
  const leftOut = new Set(dom.nodes.filter((node) => node.hidden || NO_CONTENT.test(node.nodeName) || isForeign(node)));
  const values = dom.nodes.flatMap((node): [DomNode, Text][] => {
    const shown = leftOut.has(node) ? undefined : shownIn(node);
    return shown === undefined ? [] : [[node, new Text(` ${shown} `)]];
  });
  return isolate(dom.root.children, [...leftOut], new Map(values)).root;
}

export const isOfOneThing = (text: PageText): boolean => oneThingOn(text, readingsOf(text)[0]).chance >= 0.5;

export const isArticle = (text: PageText): boolean => kindOf(text) === 'article' && isOfOneThing(text);

/** The heading that is given apart from the content. On a list's page, the likeliest heading may be that of a row. */
export function titleHeadingOf(text: PageText): DomNode | undefined {
  const { heading } = subjectOf(text);
  const tops = text.dom.nodes.filter(({ nodeName, hidden }) => nodeName === 'h1' && !hidden);
  return isOfOneThing(text) || (tops.length === 1 && tops[0] === heading) ? heading : undefined;
}

/** An article's text, with the notes and boxes that stand within it, and the footnotes that it links to. */
function withNotes(texts: DomNode[], text: PageText): DomNode[] {
  const subject = subjectOf(text);
  const own = new Set(texts);
  const [from, to] = [texts[0], texts.at(-1)].map((node) => node?.order) as [number, number];
  const linked = new Set(texts.map((node) => node.closest(isLink)?.attribs.href));
  const isFootnote = ({ attribs: { id }, order }: DomNode): boolean =>
    order > to && Boolean(id) && linked.has(`#${id}`);
  const isTool = (node: DomNode): boolean => isSelfLink(node) || isControl(node) || node.nodeName === 'nav';
  const box = boxOfTexts(texts) as DomNode;
  const isAmong = (node: DomNode): boolean =>
    box.contains(node) && node.order > from && (node.order < to || text.prominenceOf(node) > SURROUNDINGS);
  const isNote = (node: DomNode): boolean =>
    !isInComments(node, subject) && !node.closest(isTool) && (isAmong(node) || node.closest(isFootnote) !== undefined);
  return text.dom.nodes.filter((node) => own.has(node) || (isShownText(node) && isNote(node)));
}

/** To lose a date or a warning is worse than to keep a menu, so only what plainly surrounds the content goes. */
function mainPartOf(text: PageText): DomNode {
  const subject = subjectOf(text);
  const body = isArticle(text) ? articleBodyOf(subject) : undefined;
  if (body) return documentOf(withNotes(body.texts, text));
  const main = text.dom.nodes.find(
    ({ nodeName, attribs, hidden }) => !hidden && (nodeName === 'main' || attribs.role === 'main'),
  );
  const title = titleHeadingOf(text);
  const isContent = [
    (node: DomNode) => main?.contains(node) === true,
    (node: DomNode) => text.prominenceOf(node) > SURROUNDINGS,
  ].find((test) => text.pieces.some(({ node }) => test(node)));
  return pageWith(text, (node) => (isContent?.(node) ?? true) && !title?.contains(node));
}

/** An article's body, or the main part of any other page. With `isWhole`, all that the page shows. */
export function mainContentOf(text: PageText, isWhole = false): string {
  if (text.pieces.length === 0) return '';
  return markdownOf(isWhole ? pageWith(text, () => true) : mainPartOf(text));
}
