// The pager that the user has named with --next.

import { comparable } from '../../model/names.ts';
import { type Dom, type DomNode, ELEMENT, isShownText, within } from '../formats/dom.ts';
import { compileCss } from '../selectors/css.ts';
import { compileXPath, selectNodes } from '../selectors/xpath.ts';
import { type Control, controlsOf, describeControl, isPressable } from './controls.ts';

const PREFIX = 'target:';

/** How a recipe calls the pager that a target names, and the target of such a name. */
export const nameOfTarget = (target: string): string => PREFIX + target;
export const targetOf = (name: string | undefined): string | undefined =>
  name?.startsWith(PREFIX) ? name.slice(PREFIX.length) : undefined;

function bySelector(dom: Dom, target: string): DomNode[] {
  const [, language, expression = target] = /^(css|xpath):(.*)$/s.exec(target) ?? [];
  try {
    const isXPath = language === 'xpath' || (!language && /^\(*\//.test(target));
    return selectNodes(isXPath ? compileXPath(expression) : compileCss(expression), dom.root);
  } catch (error) {
    // A label is often no valid CSS.
    if (language) throw error;
    return [];
  }
}

/** A label may count what is left, so its numbers do not matter. */
function byLabel(dom: Dom, target: string): DomNode[] {
  const wordsOf = (text: string): string => comparable(text).replace(/\d+/g, '0');
  const isNamed = (text: string | null): boolean => text !== null && wordsOf(text) === wordsOf(target);
  const controls = controlsOf(dom, () => true).filter(({ label, spoken }) => isNamed(label) || isNamed(spoken));
  return controls.length > 0
    ? controls.map(({ node }) => node)
    : dom.nodes.flatMap(
        (node) => (node.parentNode?.handle && isShownText(node) && isNamed(node.nodeValue) && node.parentNode) || [],
      );
}

/** The first control that a target names: by its label or by a selector, as for a step. */
export function controlAt(dom: Dom, target: string): Control | undefined {
  const ways = /^[\p{L} ]+$/u.test(target) ? [byLabel, bySelector] : [bySelector, byLabel];
  const node = ways.flatMap((find) => find(dom, target)).find((one) => one.nodeType === ELEMENT && !one.hidden);
  return node && describeControl(node.closest(isPressable) ?? within(dom, node).find(isPressable) ?? node);
}
