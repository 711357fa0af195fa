// An article's own text, as nodes of its page and as a document by itself.

import { Element, Text } from 'domhandler';
import { remembered } from '../../model/remembered.ts';
import { type DomNode, isBlock, isolate, isShownText, within } from '../formats/dom.ts';
import { formulasIn } from '../formats/formulas.ts';
import { isControl } from '../selectors/shown-values.ts';
import { chooseLines, measured, type TextModels } from './main-text/choose-lines.ts';
import { LinedPage } from './main-text/line-features.ts';
import type { Line } from './main-text/lines.ts';
import weights from './main-text/text-weights.json' with { type: 'json' };
import { isSelfLink, type Subject } from './subject.ts';

export interface ArticleBody {
  /** Its text nodes, in the page. */
  texts: DomNode[];
  /** A document that holds it and nothing else. */
  root: DomNode;
}

/** Without the "Copy" button of a block of code, or the sign by which a heading links to itself. */
function ownTextsOf({ pieces, block }: Line): DomNode[] {
  // A button may also be a term within a sentence, or the question that unfolds its answer.
  const isTool = (node: DomNode, at: number): boolean =>
    isSelfLink(node) || (isControl(node) && !pieces[at]?.text.includes(' ') && (at === 0 || at === pieces.length - 1));
  return pieces.flatMap(({ node }, at) =>
    node.closest((one) => one === block || isTool(one, at)) === block ? node : [],
  );
}

/** What draws a formula, and the number that may stand beside it. */
function partsOfFormula(box: DomNode): DomNode[] {
  const block = box.closest(isBlock) ?? box;
  const others = block.children.length <= 3 ? within(box.dom, block).filter((node) => !box.contains(node)) : [];
  const isNumbered = others.filter(isShownText).every(({ nodeValue }) => !/\p{L}{2}/u.test(nodeValue ?? ''));
  return [...within(box.dom, box), ...(isNumbered ? others : [])];
}

/** The element that holds all of some texts. */
export const boxOfTexts = (texts: DomNode[]): DomNode | undefined =>
  texts[0]?.parentNode?.closest((node) => node.contains(texts.at(-1) as DomNode));

/** A document with some texts of a page, and the markup around them. */
export function documentOf(texts: DomNode[], replaced: [DomNode, Text][] = []): DomNode {
  const box = boxOfTexts(texts) as DomNode;
  const formulas = formulasIn(box.dom);
  const kept = new Set(texts);
  const drawn = new Set([...formulas.keys()].flatMap(partsOfFormula));
  const holds = (node: DomNode): boolean => within(node.dom, node).some((one) => kept.has(one));
  const isForeign = (node: DomNode): boolean => isShownText(node) && !kept.has(node) && !drawn.has(node);
  const isLeftOut = (node: DomNode): boolean =>
    isForeign(node) || node.hidden || (isBlock(node) && !holds(node) && within(node.dom, node).some(isForeign));
  const asTex = [...formulas].map(([node, tex]) => [node, new Element('tex', {}, [new Text(`$${tex}$`)])] as const);
  return isolate(
    box.source ? [box] : box.children,
    within(box.dom, box).filter(isLeftOut),
    new Map<DomNode, Text | Element>([...replaced, ...asTex]),
  ).root;
}

function findBody(subject: Subject): ArticleBody | undefined {
  const texts = chooseLines(measured(new LinedPage(subject)), weights as TextModels).flatMap(ownTextsOf);
  return texts.length > 0 ? { texts, root: documentOf(texts) } : undefined;
}

export const articleBodyOf = remembered(findBody);
