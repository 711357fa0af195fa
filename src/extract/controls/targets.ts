// What a step, a pager or a field can call an element, so that it is found again on another day.

import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { type Dom, type DomNode, ELEMENT, fold, isShownText, readText } from '../formats/dom.ts';
import { isMeaningful } from '../lists/list-xpath.ts';
import { controlsOf, describeControl, isPressable } from './controls.ts';

const LONGEST_LABEL = 60;
const MOST_LISTED = 15;
/** A label beside its field is no more nodes than this before it. */
const LABEL_REACH = 12;

export const isTickBox = ({ nodeName, attribs }: DomNode): boolean =>
  nodeName === 'input' && /^(?:checkbox|radio)$/i.test(attribs.type ?? '');

/** Whether an element takes typing or a choice. */
export function isField(node: DomNode): boolean {
  const { nodeName, attribs } = node;
  if (nodeName === 'input') return !/^(?:button|submit|image|reset|hidden)$/i.test(attribs.type ?? '');
  return /^(?:select|textarea)$/.test(nodeName) || /^(?:true|)$/.test(attribs.contenteditable ?? 'false');
}

function labelsOfField(field: DomNode): (string | undefined)[] {
  const { dom, attribs, order } = field;
  const labels = dom.nodes.filter(
    (node) => node.nodeName === 'label' && (node.contains(field) || (attribs.id && node.attribs.for === attribs.id)),
  );
  const before = dom.nodes
    .slice(Math.max(0, order - LABEL_REACH), order)
    .findLast((node) => isShownText(node) && !node.closest(isField));
  return [
    ...labels.map((label) => readText(dom, label, isField)),
    attribs['aria-label'],
    isTickBox(field) ? undefined : before?.nodeValue?.replace(/[:*\s]+$/, ''),
    attribs.placeholder,
    attribs.name,
  ];
}

/** What a person would call an element, the best first. */
export function labelsOf(node: DomNode): string[] {
  const { label, spoken } = describeControl(node);
  const texts = isField(node) ? labelsOfField(node) : [label, spoken];
  return texts.map((text) => fold(text ?? '').trim()).filter((text) => text && text.length <= LONGEST_LABEL);
}

/** Selectors for an element by its own marks, the steadiest first. */
function marksOf({ nodeName, attribs, classes }: DomNode): string[] {
  const named = ['itemprop', 'data-testid', 'name', 'rel', 'role'].filter((name) => attribs[name]);
  const own = classes.filter((name) => isMeaningful(name) && !STATE_CLASS.test(name)).slice(0, 3);
  return [
    ...(isMeaningful(attribs.id ?? '') ? [`#${attribs.id}`] : []),
    ...named.map((name) => `${nodeName}[${name}=${JSON.stringify(attribs[name])}]`),
    ...own.map((name) => `${nodeName}.${name}`),
  ];
}

/** The elements around a node within its own frame, the nearest first. */
function ancestorsOf(node: DomNode): DomNode[] {
  const { parentNode: parent } = node;
  const frameOf = ({ handle }: DomNode): string | undefined => handle?.split(':')[0];
  return parent?.nodeType === ELEMENT && frameOf(parent) === frameOf(node) ? [parent, ...ancestorsOf(parent)] : [];
}

function stepTo(node: DomNode): string {
  const kin = node.parentNode?.children.filter(({ nodeName }) => nodeName === node.nodeName) ?? [];
  return kin.length > 1 ? `${node.nodeName}:nth-of-type(${kin.indexOf(node) + 1})` : node.nodeName;
}

/** CSS that may select an element: by its marks, within a marked element, and last by its place. */
export function selectorsOf(node: DomNode): { marked: string[]; placed: string[] } {
  const above = ancestorsOf(node);
  const own = marksOf(node);
  const scopes = above.flatMap((one) => marksOf(one).slice(0, 2)).slice(0, 8);
  const pathFrom = (depth: number): string => [node, ...above].slice(0, depth).reverse().map(stepTo).join(' > ');
  return {
    marked: [...own, ...scopes.flatMap((scope) => [...own, node.nodeName].map((one) => `${scope} ${one}`))],
    placed: [
      ...above.flatMap((one, depth) => marksOf(one).map((mark) => `${mark} > ${pathFrom(depth + 1)}`)),
      ...above.map((_, depth) => pathFrom(depth + 1)).slice(-3),
    ],
  };
}

/** Targets that may name a control, the steadiest first. The caller takes the first that does. */
export function targetsOf(node: DomNode): string[] {
  // On the command line, a field's target ends at an equals sign.
  const labels = labelsOf(node).filter((label) => !label.includes('=') && !/^(?:css|xpath):/.test(label));
  const { marked, placed } = selectorsOf(node);
  const scopes = isField(node) ? [] : ancestorsOf(node).flatMap(marksOf).slice(0, 6);
  const byText = labels.flatMap((label) => [
    ...marksOf(node).map((mark) => `${mark}:has-text(${JSON.stringify(label)})`),
    ...scopes.map((scope) => `${scope} :text-is(${JSON.stringify(label)})`),
  ]);
  const value = isTickBox(node) && node.attribs.value ? [`input[value=${JSON.stringify(node.attribs.value)}]`] : [];
  const isById = (selector: string): boolean => /^#[\w-]+$/.test(selector);
  // A number in a label is often a count. A class is shared by a control's fellows, so it comes after their texts.
  return [
    ...labels.filter((label) => !/\d/.test(label)),
    ...marked.filter(isById),
    ...value,
    ...labels,
    ...byText,
    ...marked,
    ...placed,
  ];
}

/** The fields or the buttons of a page, for a message. */
export function controlsInWords(dom: Dom, areFields: boolean): string {
  const isMenu = ({ attribs }: DomNode): boolean => attribs.role === 'combobox' || 'aria-haspopup' in attribs;
  const rankOf = ({ nodeName }: DomNode): number => Number(nodeName === 'a');
  const nodes = areFields
    ? dom.nodes.filter((node) => !node.hidden && (isField(node) || isMenu(node)) && !isTickBox(node))
    : [...controlsOf(dom, isPressable).map(({ node }) => node), ...dom.nodes.filter(isTickBox)];
  const shown = nodes.filter(({ hidden }) => !hidden).sort((a, b) => rankOf(a) - rankOf(b));
  const names = [...new Set(shown.slice(0, 100).flatMap((node) => labelsOf(node)[0] ?? marksOf(node)[0] ?? []))];
  const listed = names.slice(0, MOST_LISTED).map((name) => `"${name}"`);
  const noun = areFields ? 'fields' : 'controls';
  return names.length === 0
    ? `The page has no ${noun}.`
    : `The page's ${noun} are ${listed.join(', ')}${names.length > MOST_LISTED ? ' and others' : ''}.`;
}
