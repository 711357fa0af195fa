// These run in the page, so each may use nothing from outside itself.

/** Which of some fields stands right of a text, or else just below it. -1 if none does. */
export function fieldBeside(fields: Element[], label: string): number {
  const plain = (text: string): string => text.replace(/[\s:*]+/g, '').toLowerCase();
  const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
  const labels: DOMRect[] = [];
  while (walker.nextNode()) {
    if (plain(walker.currentNode.nodeValue ?? '') !== plain(label)) continue;
    const range = document.createRange();
    range.selectNode(walker.currentNode);
    labels.push(range.getBoundingClientRect());
  }
  const RIGHT_REACH = 500;
  const BELOW_REACH = 45;
  const gapBetween = (text: DOMRect, field: DOMRect): number => {
    const [right, below] = [field.left - text.right, field.top - text.bottom];
    if (text.width === 0 || field.width < 4) return Infinity;
    if (field.top < text.bottom - 3 && field.bottom > text.top + 3 && right > -3 && right < RIGHT_REACH) return right;
    const isBelow = field.left < text.right && field.right > text.left && below > -3 && below < BELOW_REACH;
    return isBelow ? RIGHT_REACH + below : Infinity;
  };
  const isUsable = (field: Element): boolean =>
    !field.matches('div, span') ||
    field.matches('[role=combobox], [aria-haspopup], [contenteditable]') ||
    getComputedStyle(field).cursor === 'pointer';
  const gaps = fields.map((field) =>
    Math.min(...labels.map((text) => (isUsable(field) ? gapBetween(text, field.getBoundingClientRect()) : Infinity))),
  );
  const least = Math.min(...gaps);
  return least === Infinity ? -1 : gaps.indexOf(least);
}

interface WithPicker {
  _flatpickr?: { setDate(text: string, tells: boolean, format?: string): void; config: { altFormat?: string } };
}

/** Gives a read-only field a value, as its date picker would. */
export function setReadOnly(field: HTMLInputElement, value: string): void {
  // flatpickr hears no event on such a field, and may send the date in a hidden one that stands before it.
  const picker = [field, field.previousElementSibling].map((one) => (one as WithPicker)?._flatpickr).find(Boolean);
  if (picker) {
    const shownFormat = '_flatpickr' in field ? undefined : picker.config.altFormat;
    picker.setDate(value, true, /^\d{4}-\d\d-\d\d$/.test(value) ? 'Y-m-d' : shownFormat);
    return;
  }
  // React notices only the prototype's setter.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), 'value')?.set?.call(field, value);
  for (const type of ['input', 'keyup', 'change']) field.dispatchEvent(new Event(type, { bubbles: true }));
}
