/** Presses an element by events, which no overlay can take for itself. Gives false if the element has gone. */
export function press(index: number): boolean {
  const element = __dowser.elements[index];
  if (!element?.isConnected) return false;
  const { x, y, width, height } = element.getBoundingClientRect();
  const init = {
    bubbles: true,
    cancelable: true,
    composed: true,
    view: window,
    clientX: x + width / 2,
    clientY: y + height / 2,
  };
  // A link that opened another tab would leave this one where it is.
  if (element.getAttribute('target') === '_blank') element.removeAttribute('target');
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) {
    element.dispatchEvent(type.startsWith('pointer') ? new PointerEvent(type, init) : new MouseEvent(type, init));
  }
  return true;
}

/**
 * Brings an element to the top of whatever scrolls it, which moves a virtual list on without skipping a row.
 * With `toEnd`, then goes to the very bottom of each of those scrollers.
 */
export async function scroll({ index, toEnd }: { index: number; toEnd: boolean }): Promise<void> {
  const painted = (): Promise<unknown> =>
    new Promise((resolve) => {
      requestAnimationFrame(() => requestAnimationFrame(resolve));
      setTimeout(resolve, 100);
    });
  const element = __dowser.elements[index] ?? document.body;
  const scrollers: Element[] = [];
  for (let node: Node | null = element; node; node = node.parentNode ?? (node as ShadowRoot).host ?? null) {
    if (node instanceof Element && node.scrollHeight > node.clientHeight + 1) scrollers.push(node);
  }
  if (toEnd) {
    // Some pages listen only for a change of position, so step back first.
    for (const scroller of scrollers) scroller.scrollBy({ top: -40, behavior: 'instant' });
    await painted();
  }
  element.scrollIntoView({ block: 'start', behavior: 'instant' });
  await painted();
  if (toEnd) for (const scroller of scrollers) scroller.scrollTo({ top: scroller.scrollHeight, behavior: 'instant' });
  element.dispatchEvent(new WheelEvent('wheel', { deltaY: 200, bubbles: true, composed: true }));
  // A page that is too short to scroll in our window may not be in a person's.
  if (scrollers.length === 0) document.dispatchEvent(new Event('scroll', { bubbles: true }));
  await painted();
}

/** Hides a notice, and gives the page back the scrolling that it locked. */
export function putAside(index: number): void {
  (__dowser.elements[index] as HTMLElement | undefined)?.style.setProperty('display', 'none', 'important');
  for (const element of [document.documentElement, document.body]) {
    const { position, overflowY } = getComputedStyle(element);
    if (position === 'fixed') element.style.setProperty('position', 'static', 'important');
    if (overflowY === 'hidden' || overflowY === 'clip') element.style.setProperty('overflow', 'visible', 'important');
  }
}

/** Sets a menu or a field as a person would, without sending its form. */
export function choose({ index, value }: { index: number; value: string }): void {
  const element = __dowser.elements[index];
  if (!element) return;
  // React watches the element's own `value`, and notices only what goes round it.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), 'value')?.set?.call(element, value);
  for (const type of ['input', 'change', 'focusout'])
    element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}
