// A page draws a formula several times over: as MathML, as TeX, and as shapes. A text needs it once, as TeX.

import { remembered } from '../../model/remembered.ts';
import { rawText } from '../selectors/node-values.ts';
import { type Dom, type DomNode, fold, isBlock, isShownText, within } from './dom.ts';

const FORMS: Record<string, (parts: string[]) => string> = {
  msup: ([base, top]) => `{${base}}^{${top}}`,
  msub: ([base, foot]) => `{${base}}_{${foot}}`,
  msubsup: ([base, foot, top]) => `{${base}}_{${foot}}^{${top}}`,
  munderover: ([base, foot, top]) => `{${base}}_{${foot}}^{${top}}`,
  munder: ([base, foot]) => `\\underset{${foot}}{${base}}`,
  mover: ([base, top]) => `\\overset{${top}}{${base}}`,
  mfrac: ([above, below]) => `\\frac{${above}}{${below}}`,
  msqrt: (parts) => `\\sqrt{${parts.join('')}}`,
  mroot: ([base, degree]) => `\\sqrt[${degree}]{${base}}`,
  mtable: (rows) => `\\begin{matrix}${rows.join(' \\\\ ')}\\end{matrix}`,
  mtr: (cells) => cells.join(' & '),
  semantics: ([shown = '']) => shown,
};

function fromMathMl(node: DomNode): string {
  const parts = node.children.map(fromMathMl);
  if (parts.length === 0) return rawText(node).trim();
  return Object.hasOwn(FORMS, node.nodeName) ? (FORMS[node.nodeName]?.(parts) as string) : parts.join('');
}

function texOf(math: DomNode): string {
  const source = within(math.dom, math).find(({ attribs }) => attribs.encoding === 'application/x-tex');
  return fold(source ? rawText(source) : (math.attribs.alttext ?? fromMathMl(math))).trim();
}

/** The widest element around some MathML that adds only other drawings of it, which are hidden from screen readers. */
function boxOf(math: DomNode): DomNode {
  const isDrawing = (node: DomNode): boolean =>
    node.closest((one) => one === math || one.attribs['aria-hidden'] === 'true') !== undefined;
  const holdsMore = (box: DomNode | null): boolean =>
    !box?.source ||
    isBlock(box) ||
    /^t[dh]$/.test(box.nodeName) ||
    within(box.dom, box).some((node) => (isShownText(node) || node.nodeName === 'math') && !isDrawing(node));
  return math.closest(({ parentNode }) => holdsMore(parentNode)) as DomNode;
}

/** The TeX of each formula that a page shows, by the element that draws it. */
export const formulasIn = remembered(
  ({ nodes }: Dom): Map<DomNode, string> =>
    new Map(
      nodes
        .filter(({ nodeName }) => nodeName === 'math')
        .map((math): [DomNode, string] => [boxOf(math), texOf(math)])
        .filter(([box, tex]) => !box.hidden && tex),
    ),
);
