// What a page says, without what stands around it on every page, as Markdown.

import { Text } from 'domhandler';
import { type DomNode, ELEMENT, isolate, within } from '../formats/dom.ts';
import { markdownOf } from '../formats/markdown.ts';
import { findLists, readingsOf } from '../lists/find-lists.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';
import { exactValueOf } from '../selectors/shown-values.ts';
import { articleBodyOf, documentOf } from './article-body.ts';
import { withNotes } from './article-notes.ts';
import { oneThingOn } from './one-thing.ts';
import { kindOf } from './page-kind.ts';
import { subjectOf } from './subject.ts';

const NO_CONTENT = /^(?:head|script|style|noscript|template|svg)$/;
const NO_VALUE = /^(?:hidden|password|submit|button|reset|image|file)$/i;

/** What a form's field shows, or an icon that is all of a cell. Undefined for any other node. */
function shownIn(node: DomNode, text: PageText): string | undefined {
  const cell = node.parentNode;
  if (cell?.nodeName === 'td' && text.countIn(cell) === 0 && /^(?:svg|i|span)$/.test(node.nodeName))
    return exactValueOf(cell, '') || undefined;
  const { type = '', value = '', checked } = node.attribs;
  if (node.nodeName === 'select') {
    const options = within(node.dom, node).filter(({ nodeName }) => nodeName === 'option');
    const chosen = options.filter(({ layout, attribs }) => layout.includes('chosen') || 'selected' in attribs);
    return chosen.map((option) => within(node.dom, option)[0]?.nodeValue ?? '').join(', ');
  }
  if (node.nodeName === 'textarea') return node.attribs.value;
  if (node.nodeName !== 'input') return undefined;
  if (/^(?:checkbox|radio)$/i.test(type)) return checked === undefined ? '☐' : '☑';
  return NO_VALUE.test(type) ? '' : value;
}

const valuesOn = (text: PageText): [DomNode, Text][] =>
  text.dom.nodes.flatMap((node): [DomNode, Text][] => {
    const shown = node.hidden ? undefined : shownIn(node, text);
    return shown === undefined ? [] : [[node, new Text(` ${shown} `)]];
  });

/** The visible page, without the elements that hold nothing which is kept. */
function pageWith(text: PageText, isKept: (node: DomNode) => boolean): DomNode {
  const { dom } = text;
  const isForeign = (node: DomNode): boolean =>
    text.countIn(node) > 0
      ? !text.piecesIn(node).some((piece) => isKept(piece.node))
      : node.nodeType === ELEMENT && !isKept(node);
  const leftOut = new Set(dom.nodes.filter((node) => node.hidden || NO_CONTENT.test(node.nodeName) || isForeign(node)));
  const values = valuesOn(text).filter(([node]) => !isForeign(node));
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

/** To lose a date or a warning is worse than to keep a menu, so only what plainly surrounds the content goes. */
function mainPartOf(text: PageText): DomNode {
  const subject = subjectOf(text);
  const body = isArticle(text) ? articleBodyOf(subject) : undefined;
  if (body) {
    // With no text and no picture, an item is a button to share the page.
    const isBlank = (item: DomNode): boolean =>
      text.countIn(item) === 0 && !within(item.dom, item).some(({ nodeName }) => nodeName === 'img');
    const blanks = text.dom.nodes.filter((node) => node.nodeName === 'li' && isBlank(node));
    const replaced = blanks.map((node): [DomNode, Text] => [node, new Text('')]);
    return documentOf(withNotes(body.texts, subject), [...valuesOn(text), ...replaced]);
  }
  const main = text.dom.nodes.find(
    ({ nodeName, attribs, hidden }) => !hidden && (nodeName === 'main' || attribs.role === 'main'),
  );
  const title = titleHeadingOf(text);
  const isContent = [
    (node: DomNode) => main?.contains(node) === true,
    (node: DomNode) => text.prominenceOf(node) > SURROUNDINGS,
  ].find((test) => text.pieces.some(({ node }) => test(node)));
  // The list that a page is about may stand in a side column, as an inbox does.
  const list = isOfOneThing(text) ? undefined : findLists(text)[0]?.rows.box;
  const isKept = (node: DomNode): boolean =>
    (isContent?.(node) ?? true) || (list?.contains(node) === true && !list.contains(main ?? text.dom.root));
  return pageWith(text, (node) => isKept(node) && !title?.contains(node));
}

/** An article's body, or the main part of any other page. With `isWhole`, all that the page shows. */
export function mainContentOf(text: PageText, isWhole = false): string {
  if (text.pieces.length === 0) return '';
  return markdownOf(isWhole ? pageWith(text, () => true) : mainPartOf(text));
}
