// The controls that stand beside a list, and how far from it.

import { remembered } from '../../model/remembered.ts';
import { SLIDER_MARK } from '../../model/words/markup-names.ts';
import type { DomNode } from '../formats/dom.ts';
import { isHeading } from '../formats/dom.ts';
import { isDay } from '../lists/calendar.ts';
import type { PageText } from '../page-text.ts';
import type { Control } from './controls.ts';
import { controlsOf, describeControl, isPressable } from './controls.ts';
import { takesInput } from './forms.ts';
import { onlyTurnsPage } from './pager-links.ts';
import { clarity, isHarmful, SAYS_MORE, SAYS_NEXT } from './pager-words.ts';

/** Distances from a list, in runs of words. */
export const ADJOINING = 3;
export const NEAR = 12;
export const FAR = 40;

export interface PlacedControl {
  control: Control;
  /** How many runs of words stand between it and the list. */
  gap: number;
  isAfter: boolean;
}

function isTableHeadOrMenu({ nodeName, attribs }: DomNode): boolean {
  return /^(?:select|thead|tfoot)$/.test(nodeName) || attribs.role === 'columnheader';
}

/** For each node of a page, how many runs of words come before it. */
const wordsBefore = remembered((text: PageText): Uint32Array => {
  const counts = new Uint32Array(text.dom.nodes.length + 1);
  for (const { node, text: one } of text.pieces)
    counts[node.order + 1] = Number(/\p{L}/u.test(one) && !node.closest(isTableHeadOrMenu));
  for (let at = 1; at < counts.length; at++) counts[at] = (counts[at] as number) + (counts[at - 1] as number);
  return counts;
});

export function gapTo(text: PageText, items: DomNode[], target: DomNode): Omit<PlacedControl, 'control'> {
  const first = items[0];
  const last = items.at(-1);
  if (!first || !last) return { gap: NEAR, isAfter: true };
  const isAfter = target.order > first.order;
  const earlier = isAfter ? last : target;
  const later = isAfter ? target : first;
  const counts = wordsBefore(text);
  return { gap: Math.max(0, (counts[later.order] as number) - (counts[earlier.end + 1] as number)), isAfter };
}

/** The arrow of a newsletter's form is no pager, though the same arrow in a form round the list may be. */
function sendsOtherForm(control: Control, first: DomNode | undefined): boolean {
  const { form } = control;
  return form !== undefined && takesInput(form) && !(first && form.contains(first)) && clarity(control) < SAYS_NEXT;
}

/** The page's controls that are no item's own, and that Dowser might press. */
export function controlsNear(
  text: PageText,
  items: DomNode[],
  isWanted: (node: DomNode) => boolean = () => true,
): PlacedControl[] {
  const [first] = items;
  const itemSet = new Set(items);
  const homes = new Set(items.map(({ parentNode }) => parentNode));
  // A record may go on in the elements after it, as a term does in its definition.
  const isTail = (one: DomNode): boolean =>
    homes.has(one.parentNode) &&
    (one.nodeName === 'dd' ||
      (text.countIn(one) > 2 &&
        itemSet.has(one.parentNode?.children[one.place + 1] ?? one) &&
        one.order > (first as DomNode).order));
  // A day's number is no page's.
  const isCalendar = first?.closest((one) => isDay(text, one)) !== undefined;
  const isApart = (node: DomNode): boolean =>
    text.prominenceOf(node) > 0 &&
    !node.closest(
      (one) =>
        itemSet.has(one) ||
        isTail(one) ||
        (isCalendar && isDay(text, one)) ||
        (SLIDER_MARK.test(one.attribs.class ?? '') && !(first && one.contains(first))),
    );
  // Where a link's address shows what it does, its words do not matter: "Older newsletters", "Next 20 orders".
  const isSafe = (control: Control): boolean =>
    !(isHarmful(control) || sendsOtherForm(control, first)) || onlyTurnsPage(text.dom.url, control.url, items.length);
  return controlsOf(text.dom, (node) => isWanted(node) && isApart(node))
    .filter(isSafe)
    .map((control) => ({ control, ...gapTo(text, items, control.node) }));
}

/** Words just below a list that nothing marks as a control, and that a script listens to or that ask for more. */
export function bareControlsAfter(text: PageText, items: DomNode[]): PlacedControl[] {
  const last = items.at(-1);
  return (last?.handle ? text.piecesAfter(last, ADJOINING) : []).flatMap(({ node }, gap) => {
    const heard = node.closest((one) => one.layout.includes('heard') && text.countIn(one) <= 2);
    const control = describeControl(heard ?? (node.parentNode as DomNode));
    const isBare = !node.closest(isPressable) && text.countIn(control.node) <= 2 && !isHarmful(control);
    return isBare && (heard || clarity(control) === SAYS_MORE) ? { control, gap, isAfter: true } : [];
  });
}

/** Whether a control stands far after a list, under a heading of its own, where it may page another one. */
export function isOfLaterSection(text: PageText, items: DomNode[], { node }: Control): boolean {
  const last = items.at(-1);
  const between = last && node.order > last.end ? text.piecesBetween(last, node) : [];
  return between.length > NEAR && between.some((piece) => piece.node.closest(isHeading));
}
