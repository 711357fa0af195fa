import { type AnyNode, type Document, Element, hasChildren, isComment, isDirective, isTag, isText } from 'domhandler';
import { DEEPEST_MARKUP, TooDeepError } from '../../model/limits.ts';
import { LAYOUT_ATTRIBUTE } from '../../model/observation.ts';
import { onDemand } from '../../model/on-demand.ts';
import { remembered } from '../../model/remembered.ts';
import { withEntities } from './xml.ts';

const cheerio = onDemand<typeof import('cheerio')>('cheerio');
const treeBuilder = onDemand<typeof import('parse5-htmlparser2-tree-adapter')>('parse5-htmlparser2-tree-adapter');

export const ELEMENT = 1;
export const ATTRIBUTE = 2;
export const TEXT = 3;
const INSTRUCTION = 7;
const COMMENT = 8;
export const DOCUMENT = 9;
const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';
const NEVER_SHOWN = new Set(['head', 'script', 'style', 'noscript', 'template', 'title', 'desc', 'datalist']);
const HEADINGS = new Set(['h1', 'h2', 'h3', 'h4', 'h5', 'h6']);
const XML_PREFIXES: Record<string, string> = { xml: 'http://www.w3.org/XML/1998/namespace' };
const NO_LAYOUT: readonly string[] = [];
const NO_CHILDREN: DomNode[] = [];
const NO_ATTRIBUTES: Record<string, string> = {};

/** A node of cheerio's tree, with as much of the standard DOM as the XPath engine needs. */
export class DomNode {
  readonly nodeType: number;
  readonly nodeName: string;
  readonly dom: Dom;
  /** cheerio's own node. */
  source: AnyNode | undefined;
  /** For XML: the namespaces in scope, by prefix. */
  prefixes = XML_PREFIXES;
  nodeValue: string | null = null;
  namespaceURI: string | null = null;
  parentNode: DomNode | null = null;
  ownerElement: DomNode | null = null;
  firstChild: DomNode | null = null;
  nextSibling: DomNode | null = null;
  previousSibling: DomNode | null = null;
  /** Child elements only. */
  readonly children: DomNode[];
  /** Its index among its parent's `children`. */
  place = 0;
  attribs = NO_ATTRIBUTES;
  /** Places in document order: of the node, and of its last descendant. */
  order = 0;
  end = 0;
  /** Neither it nor its descendants are shown. */
  hidden = false;
  /** From a snapshot: the handle by which the browser finds the element, and what it saw of its layout. */
  handle: string | undefined;
  layout = NO_LAYOUT;
  #classes: readonly string[] | undefined;
  #attributes: (DomNode[] & { item(index: number): DomNode | undefined }) | undefined;

  constructor(nodeType: number, nodeName: string, dom: Dom) {
    this.nodeType = nodeType;
    this.nodeName = nodeName;
    this.dom = dom;
    this.children = nodeType === TEXT ? NO_CHILDREN : [];
  }

  get ownerDocument(): DomNode {
    return this.dom.root;
  }

  get prefix(): string | null {
    const colon = this.dom.namespaces ? this.nodeName.indexOf(':') : -1;
    return colon < 0 ? null : this.nodeName.slice(0, colon);
  }

  get localName(): string {
    return this.nodeName.startsWith('#') ? '' : this.nodeName.slice((this.prefix?.length ?? -1) + 1);
  }

  get value(): string | null {
    return this.nodeValue;
  }

  get attributes(): DomNode[] {
    if (this.#attributes) return this.#attributes;
    const own = Object.entries(this.attribs).filter(([name]) => !(this.dom.namespaces && /^xmlns(?::|$)/.test(name)));
    const nodes = own.map(([name, value], index) => {
      const node = new DomNode(ATTRIBUTE, name, this.dom);
      const namespaceURI = (node.prefix && this.prefixes[node.prefix]) || null;
      return Object.assign(node, {
        nodeValue: value,
        ownerElement: this,
        namespaceURI,
        order: this.order + (index + 1) / (own.length + 1),
      });
    });
    this.#attributes = Object.assign(nodes, { item: (index: number) => nodes[index] });
    return this.#attributes;
  }

  get classes(): readonly string[] {
    this.#classes ??= this.attribs.class?.split(/\s+/).filter(Boolean) ?? [];
    return this.#classes;
  }

  getAttribute(name: string): string | null {
    return this.attribs[name] ?? null;
  }

  getElementById(id: string): DomNode | null {
    return this.dom.nodes.find((node) => node.attribs.id === id) ?? null;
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
  /** For a page with no closing tag: the elements that were still open where its text ended. */
  unclosed?: DomNode[];
  /** For a record's own page, or a later page of a list on it: the record's address. */
  recordUrl?: string;
  /** For XML: the namespaces that the document declares, by prefix. */
  namespaces?: Record<string, string>;
  /** Stands for what the document shows. It is replaced when more is revealed. */
  view: { dom: Dom };
}

/** A function that works its answer out once for what a document shows. */
export function perView<Value>(make: (dom: Dom) => Value): (dom: Dom) => Value {
  const ofView = remembered(({ dom }: Dom['view']) => make(dom));
  return ({ view }) => ofView(view);
}

type MarkupKind = 'page' | 'fragment' | 'xml';

/** React streams the slow parts of a page as hidden boxes at its end, which a script puts in their places at once. */
const isStreamed = (id = ''): boolean => /^S:[\da-f]+$/.test(id);

export const isHiddenByMarkup = ({ attribs }: DomNode): boolean =>
  ('hidden' in attribs && !isStreamed(attribs.id)) || /display\s*:\s*none/.test(attribs.style ?? '');

/** Whether a browser has drawn the page, and noted what it saw. */
export const isSnapshot = ({ root }: Dom): boolean => root.children[0]?.handle !== undefined;

export const mayBeShown = ({ nodeName }: DomNode): boolean => !NEVER_SHOWN.has(nodeName);

/** Takes a hidden element as shown, with all in it that its markup does not hide. */
export function reveal(element: DomNode): void {
  element.hidden = false;
  element.dom.view = { dom: element.dom };
  for (const node of within(element.dom, element))
    node.hidden = (node.parentNode as DomNode).hidden || !mayBeShown(node) || isHiddenByMarkup(node);
}

function mirrorElement(source: Element, parent: DomNode, kind: MarkupKind): DomNode {
  const node = new DomNode(ELEMENT, source.name, parent.dom);
  const noted = source.attribs[LAYOUT_ATTRIBUTE];
  const attribs: Record<string, string> = {};
  for (const name in source.attribs) if (name !== LAYOUT_ATTRIBUTE) attribs[name] = source.attribs[name] as string;
  node.attribs = attribs;
  if (kind === 'xml') {
    const declared = Object.entries(attribs)
      .filter(([name]) => /^xmlns(?::|$)/.test(name))
      .map(([name, uri]) => [name.slice(6), uri]);
    node.prefixes = declared.length ? { ...parent.prefixes, ...Object.fromEntries(declared) } : parent.prefixes;
    node.namespaceURI = node.prefixes[node.prefix ?? ''] || null;
    if (declared.length) node.dom.namespaces = { ...node.prefixes, ...node.dom.namespaces };
    return node;
  }
  if (source.namespace !== HTML_NAMESPACE) node.namespaceURI = source.namespace ?? null;
  if (noted) [node.handle, ...node.layout] = noted.split(' ');

  // A fragment's templates are about to be put on the page.
  const neverShown = NEVER_SHOWN.has(source.name) && !(kind === 'fragment' && source.name === 'template');
  node.hidden = parent.hidden || neverShown || (noted ? node.layout.includes('hidden') : isHiddenByMarkup(node));
  return node;
}

function mirror(source: AnyNode, parent: DomNode, kind: MarkupKind): DomNode | undefined {
  if (isTag(source)) return mirrorElement(source, parent, kind);
  if (isText(source) || isComment(source)) {
    const node = isText(source) ? new DomNode(TEXT, '#text', parent.dom) : new DomNode(COMMENT, '#comment', parent.dom);
    node.nodeValue = source.data;
    node.hidden = parent.hidden;
    return node;
  }
  const [, target, data] = (isDirective(source) && /^\?(?!xml\s)(\S+)\s*(.*?)\??$/s.exec(source.data)) || [];
  return target ? Object.assign(new DomNode(INSTRUCTION, target, parent.dom), { nodeValue: data }) : undefined;
}

function attach(node: DomNode, source: AnyNode, parent: DomNode, previous: DomNode | null): void {
  node.source = source;
  node.parentNode = parent;
  node.previousSibling = previous;
  if (previous) previous.nextSibling = node;
  else parent.firstChild = node;
  if (node.nodeType === ELEMENT) node.place = parent.children.push(node) - 1;
}

function build(
  sources: AnyNode[],
  url: string,
  kind: MarkupKind,
  changed = (source: AnyNode): AnyNode | null => source,
): Dom {
  const dom = { url, base: url, ...(kind === 'xml' && { namespaces: {} }) } as Dom;
  dom.root = new DomNode(DOCUMENT, '#document', dom);
  dom.nodes = [dom.root];
  dom.view = { dom };
  const lastChildren: DomNode[] = [];
  // No recursion: a page may nest deeper than the call stack.
  const pending = sources.toReversed().map((source): [AnyNode, DomNode] => [source, dom.root]);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [given, parent] = next;
    const source = changed(given);
    if (!source) continue;
    const node = mirror(source, parent, kind);
    const previous = lastChildren[parent.order] ?? null;
    if (node?.nodeType === TEXT && previous?.nodeType === TEXT) {
      // To XPath, text and the CDATA beside it are one node.
      previous.nodeValue += node.nodeValue as string;
    } else if (node) {
      node.order = node.end = dom.nodes.push(node) - 1;
      attach(node, source, parent, previous);
      lastChildren[parent.order] = node;
    }
    if (hasChildren(source)) for (const child of source.children.toReversed()) pending.push([child, node ?? parent]);
  }
  for (const node of dom.nodes.toReversed()) {
    if (node.parentNode) node.parentNode.end = Math.max(node.parentNode.end, node.end);
  }
  return dom;
}

/** Rows with no table, and templates, would be lost if they were parsed as a whole page. */
function isPartOfPage(html: string): boolean {
  return /^(?:t[rdh]|tbody|template)$/i.test(
    /<(!doctype|html|head|body|table|t[rdh]|tbody|template)[\s>]/i.exec(html)?.[1] ?? '',
  );
}

const swallowsPage = ({ nodeName, firstChild }: DomNode): boolean =>
  (nodeName === 'iframe' || nodeName === 'textarea') && /<\/[a-z]/i.test(firstChild?.nodeValue ?? '');

const SCRIPT_OR_SELF_CLOSED = /<script\b.*?(?:<\/script|$)|<(iframe|textarea)(\s[^<>]*)?\/>/gis;

/** Parses a page, or a fragment of one, as a browser would. */
export function parseHtml(html: string, url: string, isFragment = isPartOfPage(html)): Dom {
  // The parser's time grows with the square of the depth, so the depth is watched as it goes.
  const open: AnyNode[] = [];
  const { adapter } = treeBuilder();
  const treeAdapter: typeof adapter = {
    ...adapter,
    // The adapter's own element has three dictionaries, of which two serve only foreign elements and a repeated `body`.
    createElement(name, namespace, attributes) {
      if (namespace !== HTML_NAMESPACE || name === 'html' || name === 'body')
        return adapter.createElement(name, namespace, attributes);
      const element = new Element(name, Object.fromEntries(attributes.map((one) => [one.name, one.value])));
      element.namespace = namespace;
      return element;
    },
    onItemPush(element: AnyNode): void {
      if (open.push(element) > DEEPEST_MARKUP) throw new TooDeepError('HTML', DEEPEST_MARKUP);
    },
    onItemPop: (element: AnyNode) => void open.splice(open.lastIndexOf(element), 1),
  };
  // With scripting off, what a page offers in `noscript` is markup and can be selected.
  const dom = build(
    cheerio().load(html, { scriptingEnabled: false, treeAdapter }, !isFragment).root().toArray(),
    url,
    isFragment ? 'fragment' : 'page',
  );
  // A page that was written as XML closes these in the tag. In HTML they then take the rest of the page for their text.
  const closed = dom.nodes.some(swallowsPage)
    ? html.replace(SCRIPT_OR_SELF_CLOSED, (all, tag, attributes = '') => (tag ? `<${tag}${attributes}></${tag}>` : all))
    : html;
  if (closed !== html) return parseHtml(closed, url, isFragment);
  const base = dom.nodes.find((node) => node.nodeName === 'base' && node.attribs.href)?.attribs.href;
  const isOpenEnded = /<(?:html|body)[\s>]/i.test(html) && !/<\/(?:html|body)\s*>/i.test(html);
  const unclosed = isOpenEnded ? dom.nodes.filter(({ source }) => source && open.includes(source)) : undefined;
  return Object.assign(dom, { base: absolute(base ?? url, url), unclosed });
}

export function parseXml(xml: string, url: string): Dom {
  const { children } = cheerio().load(withEntities(xml), { xml: true }).root()[0] as Document;
  return build(
    children.filter((node) => !isText(node)),
    url,
    'xml',
  );
}

/** A document of its own for a run of siblings, so that expressions cannot stray beyond them. */
export function isolate(siblings: DomNode[], without: DomNode[] = [], replaced = new Map<DomNode, AnyNode>()): Dom {
  const { url, base } = (siblings[0] as DomNode).dom;
  const sources = siblings.flatMap(({ source }) => source ?? []);
  const changes = new Map([
    ...without.map(({ source }) => [source, null] as const),
    ...[...replaced].map(([{ source }, other]) => [source, other] as const),
  ]);
  const changed = (source: AnyNode): AnyNode | null => (changes.has(source) ? (changes.get(source) ?? null) : source);
  const dom = Object.assign(build(sources, url, 'page', changed), { base });
  // The originals may stand in a panel that has been opened.
  const shown = new Set(
    siblings
      .flatMap((node) => [node, ...within(node.dom, node)])
      .flatMap(({ hidden, source }) => (hidden ? [] : source)),
  );
  for (const node of dom.nodes) node.hidden &&= !shown.has(node.source);
  return dom;
}

/** A second document of the same markup, which can be changed by itself. */
export const copyOf = ({ root, recordUrl }: Dom): Dom => Object.assign(isolate(root.children), { recordUrl });

export function absolute(link: string, base: string): string {
  return URL.parse(link, base)?.href ?? link.trim();
}

/** A node's descendants, in document order. */
export function within(dom: Dom, node: DomNode): DomNode[] {
  return dom.nodes.slice(node.order + 1, node.end + 1);
}

export function isHeading(node: DomNode): boolean {
  return node.nodeType === ELEMENT && (HEADINGS.has(node.nodeName) || node.attribs.role === 'heading');
}

export function isShownText(node: DomNode): boolean {
  return node.nodeType === TEXT && !node.hidden && /\S/.test(node.nodeValue ?? '');
}

const BLOCK =
  /^(?:address|article|aside|blockquote|br|caption|d[dlt]|details|div|fieldset|form|legend|nav|option|summary|figcaption|figure|footer|h[1-6r]|header|li|main|[ou]l|p|pre|section|table|tr)$/;

export const isBlock = ({ nodeName }: DomNode): boolean => BLOCK.test(nodeName);

/** Text as a person reads it: white space folded, and a line for each block. */
export function readText(dom: Dom, node: DomNode, isLeftOut?: (part: DomNode) => boolean): string {
  if (node.nodeType !== ELEMENT && node.nodeType !== DOCUMENT) return fold(node.nodeValue ?? '').trim();
  let leftOutTo = 0;
  const parts = within(dom, node).map((inner) => {
    if ((inner.hidden && !node.hidden) || inner.order <= leftOutTo) return '';
    if (isLeftOut?.(inner)) {
      leftOutTo = inner.end;
      return isBlock(inner) ? '\n' : ' ';
    }
    const breaksLine = isBlock(inner) || BLOCK.test(inner.previousSibling?.nodeName ?? '');
    const own =
      inner.nodeType === TEXT ? foldOutsidePre(inner) : /^t[dh]$/.test(inner.nodeName) || joinsDigits(inner) ? ' ' : '';
    return breaksLine ? `\n${own}` : own;
  });
  return parts
    .join('')
    .replace(/ +/g, ' ')
    .replace(/ ?\n\s*/g, '\n')
    .trim();
}

/** Raised cents or a footnote's number must not run into the number before them. */
function joinsDigits({ nodeName, firstChild, parentNode, order, dom }: DomNode): boolean {
  const digits = firstChild?.nodeValue ?? '';
  if (!(nodeName === 'sup' ? /^\d/ : /^\d\d$/).test(digits)) return false;
  const before = dom.nodes.slice(Math.max(parentNode?.order ?? 0, order - 8), order);
  // A style sheet may raise any element, which only a price before it gives away.
  const end = nodeName === 'sup' ? /\d$/ : /^\s*\p{Sc}\s*\d+(?:[.,]\d{3})*$/u;
  return end.test(before.map(({ nodeType, nodeValue }) => (nodeType === TEXT ? nodeValue : '')).join(''));
}

function foldOutsidePre({ nodeValue, parentNode }: DomNode): string {
  const isPreformatted =
    nodeValue?.includes('\n') && parentNode?.closest(({ nodeName }) => nodeName === 'pre' || nodeName === 'textarea');
  return isPreformatted ? (nodeValue ?? '').replace(/[^\S\n]+/g, ' ') : fold(nodeValue ?? '');
}

export function fold(text: string): string {
  return text.replace(/\s+/g, ' ');
}

export function languageOf({ root }: Dom): string | undefined {
  const { lang, 'xml:lang': ofXml } = root.children[0]?.attribs ?? {};
  return (lang ?? ofXml)?.trim() || undefined;
}
