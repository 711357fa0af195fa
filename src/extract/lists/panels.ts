// The panels of tabs and accordions, whose rows are in the page though a person must open them.

import { SURROUNDING_ROLE } from '../../model/words/markup-names.ts';
import { isPressable } from '../controls/controls.ts';
import type { Dom } from '../formats/dom.ts';
import { type DomNode, ELEMENT, mayBeShown, reveal, TEXT, within } from '../formats/dom.ts';
import { rawText } from '../selectors/node-values.ts';
import { linkIn, outermost } from './likeness.ts';

const NO_PANEL = /^(?:nav|dialog|form|select|a|span|tr|li)$/;
const REFERENCE = /^(?:aria-controls|href|for|value|data-[\w-]+)$/;

/** In nodes. */
const LEAST_NODES = 3;
const LONGEST_HEADER = 20;

/** In characters. A shorter text beside a button may be its message. */
const LEAST_PROSE = 200;

const found = new WeakMap<Dom, Map<DomNode, DomNode>>();
const opened = new WeakSet<Dom>();

/** The controls of a page by the ids that they name. */
function controlsById(dom: Dom): Map<string, DomNode> {
  const pairs = dom.nodes
    .filter((node) => !node.hidden && (isPressable(node) || /^(?:label|option|li)$/.test(node.nodeName)))
    .flatMap((node) =>
      Object.entries(node.attribs).flatMap(([name, value]) =>
        REFERENCE.test(name) ? [[value.replace(/^#/, ''), node] as const] : [],
      ),
    );
  return new Map(pairs.toReversed());
}

const isTwin = (one: DomNode, other: DomNode): boolean =>
  one.nodeName === other.nodeName && one.classes[0] === other.classes[0] && one.attribs.role === other.attribs.role;

/** For tabs that name no panel: the control at the panel's place in a row of as many, just before the panels. */
function tabByPlace(panel: DomNode): DomNode | undefined {
  const twins = (panel.parentNode as DomNode).children.filter((one) => isTwin(one, panel) && one.children.length > 0);
  const [first] = twins;
  if (!first || twins.length < 2) return undefined;
  const holdsTabs = ({ children, hidden }: DomNode): boolean =>
    !hidden &&
    children.length === twins.length &&
    children.every((tab) => tab.nodeName === 'option' || [tab, ...tab.children].some(isPressable));
  return panel.dom.nodes.slice(Math.max(0, first.order - 60 - twins.length * 8), first.order).findLast(holdsTabs)
    ?.children[twins.indexOf(panel)];
}

/** In an accordion, what a person presses stands just before the panel. */
function headerBefore({ parentNode, place }: DomNode): DomNode | undefined {
  const header = parentNode?.children[place - 1];
  if (!header || header.hidden || header.end - header.order >= LONGEST_HEADER) return undefined;
  const controls = outermost([header, ...within(header.dom, header)].filter(isPressable));
  return controls.length === 1 && !linkIn(header) ? header : undefined;
}

const isBox = ({ children, nodeName, parentNode }: DomNode): boolean =>
  children.length > 0 && !NO_PANEL.test(nodeName) && parentNode?.hidden === false;

const isClosed = (box: DomNode): boolean =>
  box.hidden &&
  mayBeShown(box) &&
  !SURROUNDING_ROLE.test(box.attribs.role ?? '') &&
  within(box.dom, box).filter(({ nodeType, nodeValue }) => nodeType === TEXT && /\S/.test(nodeValue ?? '')).length > 1;

function withControls(dom: Dom, boxes: DomNode[]): [DomNode, DomNode][] {
  const byId = boxes.length > 0 ? controlsById(dom) : new Map<string, DomNode>();
  return boxes.flatMap((box) => {
    const control = byId.get(box.attribs.id ?? '\0') ?? headerBefore(box) ?? tabByPlace(box);
    return control ? [[box, control]] : [];
  });
}

const areFellows = (one: DomNode, other: DomNode): boolean =>
  one !== other &&
  isTwin(one, other) &&
  one.parentNode?.parentNode === other.parentNode?.parentNode &&
  isTwin(one.parentNode as DomNode, other.parentNode as DomNode);

function findPanels(dom: Dom): Map<DomNode, DomNode> {
  const boxes = dom.nodes.filter(isBox);
  const closed = withControls(dom, boxes.filter(isClosed));
  const shown = boxes.filter((box) => !box.hidden && closed.some(([one]) => areFellows(box, one)));
  return new Map([...closed, ...withControls(dom, shown)]);
}

/** The panels of those tabs and accordions that have a closed one with something in it, each with its control. */
export function panelsOf(dom: Dom): Map<DomNode, DomNode> {
  const panels = found.get(dom) ?? findPanels(dom);
  found.set(dom, panels);
  return panels;
}

/** Hidden rows of a tree, which follow a row that has a toggle where those with none below them have none. */
export function foldedRows({ nodes }: Dom): DomNode[] {
  const hasToggle = (row: DomNode): boolean =>
    within(row.dom, row).some(
      (node) =>
        !node.hidden &&
        isPressable(node) &&
        !linkIn(node) &&
        !node.closest((one) => one.nodeName === 'a' && linkIn(one) !== undefined),
    );
  const isFolded = ({ hidden, nodeName }: DomNode): boolean => hidden && /^(?:tr|li)$/.test(nodeName);
  return nodes
    .filter(({ hidden, children }) => !hidden && children.some(isFolded))
    .flatMap(({ children }) => {
      const heads = children.filter((row) => !row.hidden && isFolded(children[row.place + 1] ?? row));
      const leaves = children.filter((row) => !row.hidden && !heads.includes(row)).slice(0, 40);
      const isTree = heads.length > 0 && heads.every(hasToggle) && leaves.filter(hasToggle).length * 2 < leaves.length;
      return isTree ? children.filter(isFolded) : [];
    });
}

/** Takes the closed panels and the folded rows as shown. */
export function openPanels(dom: Dom): void {
  if (opened.has(dom)) return;
  opened.add(dom);
  foldedRows(dom).forEach(reveal);
  for (const panel of panelsOf(dom).keys()) if (panel.hidden) reveal(panel);
  if (panelsOf(dom).size > 0) return;
  // With no browser, a panel that only a style sheet closes looks open.
  const all = withControls(
    dom,
    dom.nodes.filter((node) => isBox(node) && node.end - node.order > LEAST_NODES),
  );
  found.set(dom, new Map(all.filter(([box]) => all.some(([other]) => areFellows(box, other)))));
}

/** Takes as shown the text that a control unfolds: an answer below its question, or prose before "Read on". */
export function openFolds(dom: Dom): void {
  const lengthIn = (box: DomNode): number => rawText(box).trim().length;
  const folded = dom.nodes.filter(
    (node) =>
      node.hidden &&
      node.nodeType === ELEMENT &&
      node.parentNode?.hidden === false &&
      mayBeShown(node) &&
      !SURROUNDING_ROLE.test(node.attribs.role ?? '') &&
      !NO_PANEL.test(node.nodeName),
  );
  const endsInButton = (box: DomNode): boolean => {
    const next = box.parentNode?.children[box.place + 1];
    return next !== undefined && !next.hidden && isPressable(next) && !linkIn(next) && lengthIn(box) >= LEAST_PROSE;
  };
  const says = ([, control]: [DomNode, DomNode]): boolean =>
    [control, ...within(dom, control)].some(({ attribs }) => 'aria-expanded' in attribs || attribs.role === 'tab');
  const opening = withControls(dom, folded).filter((pair) => says(pair) || lengthIn(pair[0]) >= LEAST_PROSE);
  [...opening.map(([box]) => box), ...folded.filter(endsInButton)].forEach(reveal);
}

export const hasOpenPanels = (dom: Dom): boolean => opened.has(dom);

/** The control of the panel that an element stands in, on a page whose panels have been opened. */
export function panelOf(node: DomNode): DomNode | undefined {
  const panels = hasOpenPanels(node.dom) ? panelsOf(node.dom) : undefined;
  const panel = panels && node.closest((one) => panels.has(one));
  return panel && panels?.get(panel);
}
