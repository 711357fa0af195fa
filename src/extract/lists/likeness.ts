// How alike two elements are built, whatever they say.

import { remembered } from '../../model/remembered.ts';
import { NO_ROW_CLASS } from '../../model/words/markup-names.ts';
import { absolute, type DomNode, isShownText, within } from '../formats/dom.ts';

const SHAPE_DEPTH = 5;
const MOST_CHILDREN = 40;

export function overlap(one: Set<string>, other: Set<string>): number {
  let shared = 0;
  for (const member of one) if (other.has(member)) shared++;
  return one.size + other.size === 0 ? 1 : shared / (one.size + other.size - shared);
}

/** The paths of tags within an element, but for the parts that are left out. */
export function pathsIn(node: DomNode, isLeftOut: (part: DomNode) => boolean = () => false): Set<string> {
  const paths = new Set<string>();
  const visit = (parent: DomNode, path: string, depth: number): void => {
    for (const child of parent.children.slice(0, MOST_CHILDREN)) {
      if (isLeftOut(child)) continue;
      paths.add(`${path}/${child.nodeName}`);
      if (depth < SHAPE_DEPTH && child.nodeName !== 'svg') visit(child, `${path}/${child.nodeName}`, depth + 1);
    }
  };
  visit(node, '', 1);
  return paths;
}

export const shapeOf = remembered((node: DomNode): Set<string> => pathsIn(node));

export const textsIn = (node: DomNode): DomNode[] => [node, ...within(node.dom, node)].filter(isShownText);

/** Where an element's first link leads. */
export function linkIn(node: DomNode): string | undefined {
  const link = [node, ...within(node.dom, node)].find(
    ({ nodeName, attribs, hidden }) =>
      nodeName === 'a' && !hidden && /^(?!#[\w-]*$|javascript:)./.test(attribs.href ?? ''),
  );
  return link && absolute(link.attribs.href as string, node.dom.base);
}

/** What the links to pages of one kind have in common: the host, the depth, the first folder and the parameters' names. */
export function formOfLink(link: string): string {
  const [, host = '', path = '', query = ''] = /^(?:\w+:)?(\/\/[^/?#]*)?\/?([^?#]*)(\?[^#]*)?/.exec(link) ?? [];
  const folders = path.replace(/\/$/, '').split('/').slice(0, -1);
  return `${host} ${folders.length} ${folders[0]?.replace(/\d+/g, '')} ${query.replace(/=[^&]*/g, '')}`;
}

export function linkFormOf(node: DomNode): string | undefined {
  const link = linkIn(node);
  return link && formOfLink(link);
}

/** Whether two elements differ in no more than their classes and their data. */
export function isBuiltLike(one: DomNode, other: DomNode): boolean {
  if (one.nodeName !== other.nodeName || overlap(shapeOf(one), shapeOf(other)) < 0.8) return false;
  const [few, many] = [textsIn(one).length, textsIn(other).length].sort((a, b) => a - b) as [number, number];
  return shapeOf(one).size > 0 && few > 0 && few >= many * 0.7 && linkFormOf(one) === linkFormOf(other);
}

/** The rows of advertisements and of headings, which stand among the records and are built much like them. */
export const isInterloper = ({ classes }: DomNode): boolean => classes.some((name) => NO_ROW_CLASS.test(name));

export const inDocumentOrder = (nodes: DomNode[]): DomNode[] => [...new Set(nodes)].sort((a, b) => a.order - b.order);

/** Those that stand in no other of these, which must be in document order. */
export function outermost(nodes: DomNode[]): DomNode[] {
  let end = -1;
  return nodes.filter((node) => {
    const isOuter = node.order > end;
    end = Math.max(end, node.end);
    return isOuter;
  });
}
