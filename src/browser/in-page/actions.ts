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
 * One movement of whatever scrolls an element. `step` brings it to the top, which moves a virtual list on without
 * skipping a row. Gives true if its list has changed since.
 */
export async function scroll({ index, way }: { index: number; way: 'step' | 'end' | 'top' }): Promise<boolean> {
  const painted = (): Promise<unknown> =>
    new Promise((resolve) => {
      requestAnimationFrame(() => requestAnimationFrame(resolve));
      setTimeout(resolve, 100);
    });
  const given = __dowser.elements[index] ?? document.body;
  // A grid may place its rows in another order than the DOM's.
  const topOf = (one: Element): number => one.getBoundingClientRect().top;
  const rows = given.hasAttribute('role')
    ? [...(given.parentElement?.children ?? [])].filter((one) => one.role === given.role)
    : [];
  const element = rows.reduce((lowest, row) => (topOf(row) > topOf(lowest) ? row : lowest), given);
  const scrollers: Element[] = [];
  for (let node: Node | null = element; node; node = node.parentNode ?? (node as ShadowRoot).host ?? null) {
    if (node instanceof Element && node.scrollHeight > node.clientHeight + 1) scrollers.push(node);
  }
  const before = topOf(element);
  const shown = element.parentElement?.textContent;
  if (way === 'step') element.scrollIntoView({ block: 'start', behavior: 'instant' });
  if (way === 'end') {
    // Some pages listen only for a change of position, so step back first.
    for (const scroller of scrollers) scroller.scrollBy({ top: -40, behavior: 'instant' });
    await painted();
  }
  const edgeOf = (scroller: Element): number => (way === 'end' ? scroller.scrollHeight : 0);
  for (const scroller of way === 'step' ? [] : scrollers)
    scroller.scrollTo({ top: edgeOf(scroller), behavior: 'instant' });
  if (way === 'end' && topOf(element) === before) {
    // The page may scroll by its own means, or be too short to scroll in our window.
    element.dispatchEvent(new WheelEvent('wheel', { deltaY: 100, bubbles: true, composed: true }));
    document.dispatchEvent(new Event('scroll', { bubbles: true }));
  }
  await painted();
  return element !== document.body && (!element.isConnected || element.parentElement?.textContent !== shown);
}

/** Makes data grids wide enough for all their columns, since many draw only those in view. Gives true if one grew. */
export function widenGrids(): boolean {
  const grown = [...document.querySelectorAll<HTMLElement>('[role=grid], [role=treegrid]')].filter((grid) => {
    const scrollers = [grid, ...grid.querySelectorAll('div:not([role=row] div)')];
    const lacking = Math.max(
      ...scrollers.slice(0, 200).map((one) => (one.clientWidth > 100 ? one.scrollWidth - one.clientWidth : 0)),
    );
    if (grid.localName === 'table' || lacking < 50 || grid.style.minWidth) return false;
    const width = `${grid.clientWidth + lacking + 50}px`;
    for (let node: HTMLElement | null = grid; node; node = node.parentElement)
      node.style.setProperty('min-width', width, 'important');
    return true;
  });
  return grown.length > 0;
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

/**
 * A grid that is drawn on a canvas keeps its rows within that, and scrolls by a layer that lies over it. This moves that
 * layer by less than its height. Gives false if there is none.
 */
export async function scrollLayer({ index, way }: { index: number; way: 'step' | 'end' | 'top' }): Promise<boolean> {
  const element = __dowser.elements[index];
  const canvas = element?.closest('canvas');
  canvas?.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const area = (canvas ?? element?.closest('[role=grid]'))?.getBoundingClientRect();
  if (!element || !area) return false;
  const scrolls = (one: Element): boolean =>
    !one.contains(element) &&
    one.scrollHeight > one.clientHeight + 1 &&
    /auto|scroll/.test(getComputedStyle(one).overflowY);
  const layer = document
    .elementsFromPoint(area.x + area.width / 2, Math.max(0, area.y) + Math.min(area.height, innerHeight) / 4)
    .find(scrolls);
  if (!layer) return false;
  const from = layer.scrollTop;
  const holder = canvas ?? element.parentElement;
  const shown = holder?.textContent;
  layer.scrollTo({ top: way === 'top' ? 0 : from + layer.clientHeight * 0.75, behavior: 'instant' });
  // The rows are written a while after they are drawn, and another step before that would skip some.
  for (let waits = 0; waits < 40 && layer.scrollTop !== from && holder?.textContent === shown; waits++)
    await new Promise((resolve) => setTimeout(resolve, 50));
  return true;
}
