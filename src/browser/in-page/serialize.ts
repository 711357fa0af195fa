export interface SerializeOptions {
  attribute: string;
  frameNumber: number;
  /** The HTML of each child frame, to stand in the place of its element. */
  frames: [Node, string][];
  /** It is for reading, so fields have the values that they show now. That is not the rule, since a step may have typed a secret. */
  isAsShown: boolean;
}

/** The frame's DOM as HTML, with shadow roots flattened and a handle and layout notes on each element. */
export function serialize({ attribute, frameNumber, frames, isAsShown }: SerializeOptions): string {
  const elements: Element[] = [];
  __dowser.elements = elements;
  const inner = new Map(frames);
  const parts: string[] = [];
  const effects = document
    .getAnimations()
    .flatMap(({ effect, playState }) => (playState === 'running' && effect instanceof KeyframeEffect ? effect : []));
  const animated = new Set(
    effects.filter((effect) => effect.getTiming().iterations === Infinity).map(({ target }) => target),
  );
  let textsWritten = 0;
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

  const oddOnes = new Set<Element>();
  /** In a row of short labels, the one that looks unlike all the others is the chosen one. */
  const noteOddOne = ({ childElementCount: count, children, localName }: Element): void => {
    const isShort = (one: Element): boolean => one.childElementCount <= 1 && (one.textContent ?? '').trim().length <= 8;
    if (count < 3 || count > 60 || localName === 'tr' || ![...children].every(isShort)) return;
    const valueTypeOf = (one: Element | null): string => {
      if (!one) return '';
      const { color, backgroundColor, fontWeight, textDecorationLine, borderBottom } = getComputedStyle(one);
      return [
        color,
        backgroundColor,
        fontWeight,
        textDecorationLine,
        borderBottom,
        valueTypeOf(one.firstElementChild),
      ].join();
    };
    const looks = [...children].map(valueTypeOf);
    const odd = looks.findIndex((look) => looks.indexOf(look) === looks.lastIndexOf(look));
    if (odd >= 0 && new Set(looks).size === 2) oddOnes.add(children[odd] as Element);
  };

  /** What only a browser can see of an element that is shown. */
  const layoutOf = (
    node: Element,
    style: CSSStyleDeclaration,
    parent: CSSStyleDeclaration | undefined,
    tag: string,
  ): string[] => {
    noteOddOne(node);
    const scrolls = style.overflowY !== 'visible' && !/^(?:html|body)$/.test(tag);
    const notes = {
      pointer: style.cursor === 'pointer' && parent?.cursor !== 'pointer',
      heard: __dowser.heard.has(node) || (node instanceof HTMLElement && node.onclick !== null),
      odd: oddOnes.has(node),
      inert: style.pointerEvents === 'none' && parent?.pointerEvents !== 'none',
      fixed: style.position === 'fixed',
      'more-below': scrolls && node.scrollHeight - node.scrollTop - node.clientHeight > 20,
      'more-above': scrolls && node.scrollTop > 0,
      side: isSideColumn(node),
      faded: style.opacity === '0',
      moving: animated.has(node),
      struck: style.textDecorationLine.includes('line-through'),
      clipped: style.position === 'absolute' && style.overflowX === 'hidden' && Number.parseFloat(style.width) <= 1,
    };
    return (Object.keys(notes) as (keyof typeof notes)[]).filter((name) => notes[name]);
  };

  /** An element that takes room and says nothing may be a placeholder. */
  const noteOfBlank = (node: Element, isHidden: boolean): string => {
    const box = isHidden || node instanceof HTMLIFrameElement ? undefined : node.getBoundingClientRect();
    return box && Math.min(box.width, box.height) >= 4 ? ' blank' : '';
  };

  const attributesOf = (node: Element): Iterable<{ name: string; value: string }> => {
    if (!isAsShown || !(node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement))
      return node.attributes;
    const now = [{ name: 'value', value: node.value }, node.matches(':checked') ? { name: 'checked', value: '' } : []];
    return [...now.flat(), ...[...node.attributes].filter(({ name }) => !/^(?:value|checked)$/.test(name))];
  };

  const writeAttributes = (node: Element): void => {
    for (const { name, value } of attributesOf(node)) {
      const isFrameLink = frameNumber > 0 && /^(?:href|src)$/.test(name) && !value.startsWith('#');
      const text = isFrameLink && URL.canParse(value, node.baseURI) ? new URL(value, node.baseURI).href : value;
      if (/^[\w:.-]+$/.test(name)) parts.push(` ${name}="${escaped(text)}"`);
    }
  };

  const rawTextOf = (node: Element, tag: string): string | undefined =>
    isRawText.test(tag) && node instanceof HTMLElement
      ? (node.textContent ?? '').replace(new RegExp(`<(?=/${tag}|!--)`, 'gi'), '<\\')
      : undefined;

  const tagOf = ({ localName }: Element): string =>
    /^(?:i?frame|frameset)$/.test(localName) || (frameNumber > 0 && /^(?:html|body)$/.test(localName))
      ? 'div'
      : localName;

  /** A style may set apart what the markup runs together, as in a flex row. */
  const gapAfter = (style: CSSStyleDeclaration | undefined): string =>
    isAsShown && style?.whiteSpace !== 'pre' && /^(?:block|flex|grid|table-cell)$/.test(style?.display ?? '')
      ? ' '
      : '';

  const writeElement = (node: Element, parentStyle: CSSStyleDeclaration | undefined, isHidden: boolean): void => {
    const isFrame = /^i?frame$/.test(node.localName);
    const tag = tagOf(node);
    const style = isHidden ? undefined : getComputedStyle(node);
    const hidden = !style || style.display === 'none' || style.visibility === 'hidden';
    const notes = [
      `${frameNumber}:${elements.push(node) - 1}`,
      ...(hidden ? ['hidden'] : layoutOf(node, style, parentStyle, tag)),
    ];
    if (node instanceof HTMLOptionElement && node.selected) notes.push('chosen');
    const start = parts.push(`<${tag} ${attribute}="${notes.join(' ')}`) - 1;
    const textsBefore = textsWritten;
    parts.push('"');
    writeAttributes(node);
    parts.push('>');
    if (isVoid.test(tag)) return;
    const text = isFrame ? (inner.get(node) ?? '') : rawTextOf(node, tag);
    if (text !== undefined) parts.push(text);
    else for (const child of childrenOf(node)) write(child, style, hidden);
    parts.push(`</${tag}>${gapAfter(style)}`);
    if (textsWritten === textsBefore) parts[start] += noteOfBlank(node, hidden);
  };

  const write = (node: Node, parentStyle: CSSStyleDeclaration | undefined, isHidden: boolean): void => {
    if (node.nodeType === Node.TEXT_NODE) {
      parts.push(escaped(node.nodeValue ?? ''));
      textsWritten += Number(!isHidden && /\S/.test(node.nodeValue ?? ''));
    }
    if (node.nodeType === Node.COMMENT_NODE) parts.push(`<!--${node.nodeValue?.replace(/--!?>|^-?>/g, '')}-->`);
    if (node instanceof Element && !(frameNumber > 0 && node.localName === 'head'))
      writeElement(node, parentStyle, isHidden);
  };

  if (document.documentElement) write(document.documentElement, undefined, false);
  return parts.join('');
}
