import { type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { LAYOUT_ATTRIBUTE } from '../../model/observation.ts';
import { onDemand } from '../../model/on-demand.ts';
import { remembered } from '../../model/remembered.ts';
import {
  ATTRIBUTE,
  absolute,
  DOCUMENT,
  type DomNode,
  ELEMENT,
  fold,
  isHeading,
  isolate,
  readText,
  TEXT,
  within,
} from '../formats/dom.ts';

const serializer = onDemand<typeof import('dom-serializer')>('dom-serializer');

const LINK_ATTRIBUTE = /^(?:href|src|data-src|poster|action|formaction|cite)$/;
const LAYOUT_NOTE = new RegExp(` ${LAYOUT_ATTRIBUTE}="[^"]*"`, 'g');

export function childNodesOf(node: DomNode): DomNode[] {
  const nodes: DomNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) nodes.push(child);
  return nodes;
}

/** Every character of a node's text, hidden or not. */
export function rawText(node: DomNode): string {
  if (node.nodeType !== ELEMENT && node.nodeType !== DOCUMENT) return node.nodeValue ?? '';
  return within(node.dom, node)
    .map((inner) => (inner.nodeType === TEXT ? inner.nodeValue : ''))
    .join('');
}

/** As XPath's `normalize-space` gives it, which keeps no-break spaces. */
export const normalized = remembered((node: DomNode): string =>
  rawText(node)
    .replace(/[ \t\r\n]+/g, ' ')
    .replace(/^ | $/g, ''),
);

/** An attribute's value, with a link made absolute. */
export function attributeOf(node: DomNode, name: string): string | undefined {
  const value = Object.hasOwn(node.attribs, name) ? node.attribs[name] : undefined;
  return value !== undefined && LINK_ATTRIBUTE.test(name) ? absolute(value, node.dom.base) : value;
}

export function attributesOf(node: DomNode): Record<string, string> {
  return Object.fromEntries(Object.keys(node.attribs).map((name) => [name, attributeOf(node, name) as string]));
}

/** What a node comes to by default: an attribute's value, or text as a person reads it. */
export function textOf(node: DomNode): string {
  return node.nodeType === ATTRIBUTE
    ? (attributeOf(node.ownerElement as DomNode, node.nodeName) as string)
    : readText(node.dom, node);
}

export function htmlOf(nodes: DomNode[]): string {
  const options = nodes[0]?.dom.namespaces ? { xmlMode: true } : { encodeEntities: 'utf8' as const };
  const sources = nodes.flatMap((node) => (node.nodeType === DOCUMENT ? childNodesOf(node) : node));
  // The XML writer spells every accent as a number.
  const unescaped = (text: string): string =>
    text.replace(/&#x([\da-f]{2,});/g, (whole, hex: string) =>
      options.xmlMode && Number.parseInt(hex, 16) > 159 ? String.fromCodePoint(Number.parseInt(hex, 16)) : whole,
    );
  return sources
    .map((node) =>
      node.source
        ? unescaped(serializer().render(node.source, options)).replace(LAYOUT_NOTE, '')
        : (node.nodeValue ?? ''),
    )
    .join('');
}

/** A subtree as `{tag, attrs, content}`, where content holds text and further such objects. */
export function treeOf(node: DomNode): JsonObject {
  const content = childNodesOf(node).flatMap((child): Json[] => {
    if (child.nodeType === ELEMENT) return [treeOf(child)];
    return child.nodeType === TEXT && child.nodeValue?.trim() ? [fold(child.nodeValue)] : [];
  });
  return { tag: node.nodeName, attrs: objectFrom(Object.entries(attributesOf(node))), content };
}

/** What stands under a heading, up to the next of its rank or above. */
export function sectionOf(node: DomNode): DomNode[] {
  // Some sites wrap each heading in an element of its own.
  const start =
    node.closest(
      (one) =>
        one.parentNode?.children.length !== 1 ||
        childNodesOf(one.parentNode).some((sibling) => sibling !== one && rawText(sibling).trim()),
    ) ?? node;
  const ends = (sibling: DomNode): boolean =>
    [sibling, ...(start === node ? [] : sibling.children)].some((one) =>
      isHeading(node)
        ? isHeading(one) && one.nodeName <= node.nodeName
        : one.nodeName === node.nodeName && one.attribs.class === node.attribs.class,
    );
  const siblings: DomNode[] = [];
  for (let next = start.nextSibling; next && !ends(next); next = next.nextSibling) siblings.push(next);
  return siblings.length ? [isolate(siblings).root] : [];
}
