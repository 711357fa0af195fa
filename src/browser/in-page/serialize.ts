export interface SerializeOptions {
  attribute: string;
  frameNumber: number;
  /** The HTML of each child frame, to stand in the place of its element. */
  frames: [Node, string][];
}

/** The frame's DOM as HTML, with shadow roots flattened and a handle and layout notes on each element. */
export function serialize({ attribute, frameNumber, frames }: SerializeOptions): string {
  const elements: Element[] = [];
  __dowser.elements = elements;
  const inner = new Map(frames);
  const parts: string[] = [];
  const isVoid = /^(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const isRawText = /^(?:script|style|noscript|xmp|noembed|noframes)$/;
  const escaped = (text: string): string => text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

  const childrenOf = (element: Element): Node[] => {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    const root = element.shadowRoot ?? __dowser.shadowRoots.get(element) ?? element;
    return assigned.length ? assigned : [...root.childNodes];
  };

  const isSideColumn = (element: Element): boolean => {
    const siblings = element.parentElement?.children ?? [];
    if (siblings.length < 2 || siblings.length > 6) return false;
    const box = element.getBoundingClientRect();
    if (box.height < 150 || box.width > innerWidth * 0.3) return false;
    return [...siblings].some((sibling) => {
      const other = sibling.getBoundingClientRect();
      return other.width > innerWidth * 0.5 && other.top < box.bottom - 50 && other.bottom > box.top + 50;
    });
  };

  const write = (node: Node, parentStyle: CSSStyleDeclaration | undefined, isHidden: boolean): void => {
    if (node.nodeType === Node.TEXT_NODE) parts.push(escaped(node.nodeValue ?? ''));
    if (node.nodeType === Node.COMMENT_NODE) parts.push(`<!--${node.nodeValue?.replace(/--!?>|^-?>/g, '')}-->`);
    if (!(node instanceof Element)) return;
    const isFrame = /^i?frame$/.test(node.localName);
    const isInnerRoot = frameNumber > 0 && /^(?:html|body)$/.test(node.localName);
    if (frameNumber > 0 && node.localName === 'head') return;
    const tag = isFrame || isInnerRoot || node.localName === 'frameset' ? 'div' : node.localName;
    const style = isHidden ? undefined : getComputedStyle(node);
    const hidden = !style || style.display === 'none' || style.visibility === 'hidden';
    const notes = [`${frameNumber}:${elements.push(node) - 1}`];
    if (hidden) notes.push('hidden');
    if (!hidden && style.cursor === 'pointer' && parentStyle?.cursor !== 'pointer') notes.push('pointer');
    if (!hidden && style.pointerEvents === 'none' && parentStyle?.pointerEvents !== 'none') notes.push('inert');
    if (!hidden && style.position === 'fixed') notes.push('fixed');
    if (node instanceof HTMLOptionElement && node.selected) notes.push('chosen');
    if (!hidden && style.overflowY !== 'visible' && !/^(?:html|body)$/.test(tag)) {
      if (node.scrollHeight - node.scrollTop - node.clientHeight > 20) notes.push('more-below');
      if (node.scrollTop > 0) notes.push('more-above');
    }
    if (!hidden && isSideColumn(node)) notes.push('side');
    parts.push(`<${tag} ${attribute}="${notes.join(' ')}"`);
    for (const { name, value } of node.attributes) {
      const isFrameLink = frameNumber > 0 && /^(?:href|src)$/.test(name) && !value.startsWith('#');
      const text = isFrameLink && URL.canParse(value, node.baseURI) ? new URL(value, node.baseURI).href : value;
      if (/^[\w:.-]+$/.test(name)) parts.push(` ${name}="${escaped(text)}"`);
    }
    parts.push('>');
    if (isVoid.test(tag)) return;
    if (isFrame) parts.push(inner.get(node) ?? '');
    else if (isRawText.test(tag) && node instanceof HTMLElement)
      parts.push((node.textContent ?? '').replace(new RegExp(`<(?=/${tag}|!--)`, 'gi'), '<\\'));
    else for (const child of childrenOf(node)) write(child, style, hidden);
    parts.push(`</${tag}>`);
  };

  if (document.documentElement) write(document.documentElement, undefined, false);
  return parts.join('');
}
