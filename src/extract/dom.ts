import { load } from 'cheerio';
import { type AnyNode, hasChildren, isComment, isTag, isText } from 'domhandler';
import { LAYOUT_ATTRIBUTE } from '../model/observation.ts';

export const ELEMENT = 1;
export const ATTRIBUTE = 2;
export const TEXT = 3;
const COMMENT = 8;
const DOCUMENT = 9;
const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';
const NEVER_SHOWN = new Set(['head', 'script', 'style', 'noscript', 'template', 'title', 'desc', 'datalist']);
const NO_LAYOUT: readonly string[] = [];

/** A node of cheerio's tree, with as much of the standard DOM as the XPath engine needs. */
export class DomNode {
  readonly nodeType: number;
  readonly nodeName: string;
  readonly ownerDocument: DomNode;
  nodeValue: string | null = null;
  namespaceURI: string | null = null;
  parentNode: DomNode | null = null;
  ownerElement: DomNode | null = null;
  firstChild: DomNode | null = null;
  nextSibling: DomNode | null = null;
  previousSibling: DomNode | null = null;
  /** Child elements only. */
  readonly children: DomNode[] = [];
  attribs: Record<string, string> = {};
  /** Places in document order: of the node, and of its last descendant. */
  order = 0;
  end = 0;
  /** Neither it nor its descendants are shown. */
  hidden = false;
  /** From a snapshot: the handle by which the browser finds the element, and what it saw of its layout. */
  handle: string | undefined;
  layout = NO_LAYOUT;
  #attributes: (DomNode[] & { item(index: number): DomNode | undefined }) | undefined;

  constructor(nodeType: number, nodeName: string, ownerDocument?: DomNode) {
    this.nodeType = nodeType;
    this.nodeName = nodeName;
    this.ownerDocument = ownerDocument ?? this;
  }

  get localName(): string {
    return this.nodeName;
  }

  get value(): string | null {
    return this.nodeValue;
  }

  get attributes(): DomNode[] {
    if (this.#attributes) return this.#attributes;
    const nodes = Object.entries(this.attribs).map(([name, value], index, all) =>
      Object.assign(new DomNode(ATTRIBUTE, name, this.ownerDocument), {
        nodeValue: value,
        ownerElement: this,
        order: this.order + (index + 1) / (all.length + 1),
      }),
    );
    this.#attributes = Object.assign(nodes, { item: (index: number) => nodes[index] });
    return this.#attributes;
  }

  get classes(): string[] {
    return this.attribs.class?.split(/\s+/).filter(Boolean) ?? [];
  }

  getAttribute(name: string): string | null {
    return this.attribs[name] ?? null;
  }

  compareDocumentPosition(other: DomNode): number {
    return other.order > this.order ? 4 : 2;
  }

  contains(other: DomNode): boolean {
    return other.order >= this.order && other.order < this.end + 1;
  }

  /** The node itself or its nearest ancestor that passes a test. */
  closest(test: (node: DomNode) => boolean): DomNode | undefined {
    let node: DomNode | null = this;
    while (node && !test(node)) node = node.parentNode;
    return node ?? undefined;
  }
}

export interface Dom {
  root: DomNode;
  /** Every node but attributes, in document order. */
  nodes: DomNode[];
  url: string;
  /** What links are relative to. */
  base: string;
}

function mirror(source: AnyNode, parent: DomNode, isFragment: boolean): DomNode | undefined {
  const root = parent.ownerDocument;
  if (isText(source) || isComment(source)) {
    const node = isText(source) ? new DomNode(TEXT, '#text', root) : new DomNode(COMMENT, '#comment', root);
    return Object.assign(node, { nodeValue: source.data, hidden: parent.hidden });
  }
  if (!isTag(source)) return undefined;
  const node = new DomNode(ELEMENT, source.name, root);
  const { [LAYOUT_ATTRIBUTE]: noted, ...attribs } = source.attribs;
  node.attribs = attribs;
  if (source.namespace !== HTML_NAMESPACE) node.namespaceURI = source.namespace ?? null;
  if (noted) [node.handle, ...node.layout] = noted.split(' ');
  const hiddenByMarkup = 'hidden' in attribs || /display\s*:\s*none/.test(attribs.style ?? '');
  // A fragment's templates are about to be put on the page.
  const neverShown = NEVER_SHOWN.has(source.name) && !(isFragment && source.name === 'template');
  node.hidden = parent.hidden || neverShown || (noted ? node.layout.includes('hidden') : hiddenByMarkup);
  return node;
}

/** Parses a page, or a fragment of one, as a browser would. */
export function parseHtml(html: string, url: string): Dom {
  const isFragment = !/<(?:!doctype|html|head|body)\b/i.test(html);
  const root = new DomNode(DOCUMENT, '#document');
  const nodes = [root];
  const lastChildren = new Map<DomNode, DomNode>();
  // No recursion: a page may nest deeper than the call stack.
  const pending: [AnyNode, DomNode][] = [[load(html, null, !isFragment).root()[0] as AnyNode, root]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [source, parent] = next;
    const node = mirror(source, parent, isFragment);
    if (node) {
      node.order = node.end = nodes.push(node) - 1;
      node.parentNode = parent;
      node.previousSibling = lastChildren.get(parent) ?? null;
      if (node.previousSibling) node.previousSibling.nextSibling = node;
      else parent.firstChild = node;
      lastChildren.set(parent, node);
      if (node.nodeType === ELEMENT) parent.children.push(node);
    }
    if (hasChildren(source)) for (const child of source.children.toReversed()) pending.push([child, node ?? parent]);
  }
  for (const node of nodes.toReversed()) {
    if (node.parentNode) node.parentNode.end = Math.max(node.parentNode.end, node.end);
  }
  const base = nodes.find((node) => node.nodeName === 'base' && node.attribs.href)?.attribs.href;
  return { root, nodes, url, base: absolute(base ?? url, url) };
}

export function absolute(link: string, base: string): string {
  return URL.canParse(link, base) ? new URL(link, base).href : link;
}

/** A node's descendants, in document order. */
export function within(dom: Dom, node: DomNode): DomNode[] {
  return dom.nodes.slice(node.order + 1, node.end + 1);
}

export function isHeading(node: DomNode): boolean {
  return /^h[1-6]$/.test(node.nodeName) || node.attribs.role === 'heading';
}

export function isShownText(node: DomNode): boolean {
  return node.nodeType === TEXT && !node.hidden && /\S/.test(node.nodeValue ?? '');
}

const BLOCK =
  /^(?:address|article|aside|blockquote|br|d[dlt]|div|figcaption|figure|footer|h[1-6r]|header|li|main|[ou]l|p|pre|section|table|tr)$/;

/** Text as a person reads it: white space folded, and a line for each block. */
export function readText(dom: Dom, node: DomNode): string {
  if (node.nodeType !== ELEMENT && node.nodeType !== DOCUMENT) return fold(node.nodeValue ?? '').trim();
  const parts = within(dom, node).map((inner) => {
    if (inner.hidden && !node.hidden) return '';
    const breaksLine = BLOCK.test(inner.nodeName) || BLOCK.test(inner.previousSibling?.nodeName ?? '');
    const own = inner.nodeType === TEXT ? fold(inner.nodeValue ?? '') : /^t[dh]$/.test(inner.nodeName) ? ' ' : '';
    return breaksLine ? `\n${own}` : own;
  });
  return parts
    .join('')
    .replace(/ +/g, ' ')
    .replace(/ ?\n\s*/g, '\n')
    .trim();
}

export function fold(text: string): string {
  return text.replace(/\s+/g, ' ');
}
