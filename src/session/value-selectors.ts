// A name and a selector for a value that stands once on its page, such as a record's own.

import { selectorsOf } from '../extract/controls/targets.ts';
import { type DomNode, fold, isHeading, readText } from '../extract/formats/dom.ts';
import { isMeaningful, tagOf } from '../extract/lists/list-xpath.ts';
import { compileCss } from '../extract/selectors/css.ts';
import { quoted, selectNodes } from '../extract/selectors/xpath.ts';
import { DowserError } from '../model/errors.ts';
import { wordsOf } from '../model/names.ts';
import { LAYOUT_CLASS, STATE_CLASS, STYLE_CLASS } from '../model/words/markup-names.ts';
import type { Value } from './pointed-value.ts';

/** A way to an element by the words that say what it is. */
interface Labelled {
  label: string;
  xpath: string;
  /** The element's text begins with the label. */
  isWithin?: boolean;
}

const LABEL = /^[^\d\n:]{1,40}:?$/;

const heldAlone = (node: DomNode): DomNode[] =>
  node.parentNode?.children.length === 1 ? [node, ...heldAlone(node.parentNode)] : [node];

/** The label in the element or the text before another. */
function labelBefore(node: DomNode): Labelled | undefined {
  const { previousSibling, parentNode, place, dom } = node;
  const bare = previousSibling?.nodeName === '#text' ? fold(previousSibling.nodeValue ?? '').trim() : '';
  const element = bare ? undefined : parentNode?.children[place - 1];
  const label = element ? readText(dom, element) : bare;
  const isFirstOfTwoCells = element?.nodeName === 'td' && parentNode?.children.length === 2;
  const isLabel = /^(?:dt|th|label)$/.test(element?.nodeName ?? '') || label.endsWith(':') || isFirstOfTwoCells;
  const xpath = `//${element ? tagOf(element) : 'text()'}[normalize-space()=${quoted(label)}]/following-sibling::*[1]`;
  return isLabel && LABEL.test(label) ? { label, xpath } : undefined;
}

function labelledWaysTo(node: DomNode): Labelled[] {
  const before = heldAlone(node).flatMap((holder) => {
    const found = labelBefore(holder);
    return found ? { ...found, xpath: found.xpath + (holder === node ? '' : `//${tagOf(node)}`) } : [];
  });
  const [, label = ''] = /^(.*?:)\s/.exec(readText(node.dom, node)) ?? [];
  const starts = `starts-with(normalize-space(), ${quoted(label)})`;
  // An element around it may begin with the same words.
  const xpath = `//${tagOf(node)}[${starts}][not(.//${tagOf(node)}[${starts}])]`;
  return LABEL.test(label) ? [{ label, xpath, isWithin: true }, ...before] : before;
}

export function nameOfValue({ node, attribute }: Value): string {
  const isName = (mark: string | undefined): boolean =>
    mark !== undefined && isMeaningful(mark) && ![LAYOUT_CLASS, STYLE_CLASS, STATE_CLASS].some((one) => one.test(mark));
  const mark = [node.attribs.itemprop, node.attribs.id, ...node.classes].find(isName);
  const plain = { href: 'link', src: 'image', text: isHeading(node) ? 'heading' : 'value' }[attribute ?? 'text'];
  return labelledWaysTo(node)[0]?.label.replace(/\s*:$/, '') || wordsOf(mark ?? plain).replaceAll(' ', '_');
}

/** Where a page has more or fewer of an element's kind, another may stand in its place. It is then null, and no guess. */
function withCount(css: string, node: DomNode): string {
  const steps = css.split(' > ');
  const at = steps.findLastIndex((step) => step.includes(':nth-of-type('));
  const own = steps.slice(at + 1).reduce((one) => one.parentNode as DomNode, node);
  const later = own.parentNode?.children.slice(own.place).filter(({ nodeName }) => nodeName === own.nodeName) ?? [];
  return at < 0 ? css : steps.with(at, `${steps[at]}:nth-last-of-type(${later.length})`).join(' > ');
}

export function expressionFor({ node, attribute }: Value): { expression: string; isByPlace: boolean } {
  const { root } = node.dom;
  const finds = (found: DomNode[]): boolean => found.length === 1 && found[0] === node;
  const labelled = labelledWaysTo(node).find(({ xpath }) => finds(selectNodes(xpath, root)));
  if (labelled) {
    const ending = attribute ? `/@${attribute} |> url` : labelled.isWithin ? ' |> regex:^[^:]*:\\s*([^]+)' : '';
    return { expression: `xpath:${labelled.xpath}${ending}`, isByPlace: false };
  }
  const { marked, placed } = selectorsOf(node);
  const css = [...marked, ...placed].find((one) => finds(selectNodes(compileCss(one), root)));
  if (!css) throw new DowserError('Nothing tells that value from the others on its page; click another part of it.');
  const ending = attribute ? `::attr(${attribute}) |> url` : '';
  return { expression: `css:${withCount(css, node)}${ending}`, isByPlace: css.includes(':nth-of-type(') };
}
