// The rows of like controls and the menus beside a list, of which one choice is in force.

import { groupBy } from '../../model/groups.ts';
import { isLetterLabel } from '../../model/names.ts';
import { labelOf } from '../../model/request-tree.ts';
import { canonicalUrl, differingParts } from '../../model/urls.ts';
import { absolute, type DomNode, fold, within } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { rawText } from '../selectors/node-values.ts';
import type { Control } from './controls.ts';
import { controlsOf, describeControl } from './controls.ts';
import { optionsOf, submissionWith } from './forms.ts';
import { FAR, gapTo } from './near.ts';
import { isMarkedCurrent } from './page-numbers.ts';

export interface PageOption {
  label: string;
  node: DomNode;
  /** Undefined for one that is only text, as the current one or an empty letter may be. */
  control?: Control;
  isMarked: boolean;
}

export interface Choices {
  /** What the markup calls them, if anything. */
  name?: string;
  box: DomNode;
  options: PageOption[];
  gap: number;
  isAfter: boolean;
}

const MOST_OPTIONS = 400;

/** A label without the separators around it, or the count after it. */
const tidy = (label: string): string =>
  fold(label)
    .replace(/\s*\(\d[\d,.]*\)\s*$/, '')
    .replace(/^[^\p{L}\p{N}#\p{Sc}]+|[^\p{L}\p{M}\p{N}#)+\p{Sc}]+$/gu, '');

function addressOf(menu: DomNode, value: string): string | undefined {
  if (/^(?:https?:|[/?])/.test(value)) return absolute(value, menu.dom.base);
  const sent = submissionWith(menu);
  const name = menu.attribs.name;
  if (!sent || sent.body !== undefined || !name) return undefined;
  const url = new URL(sent.url);
  url.searchParams.set(name, value);
  return url.href;
}

function ofMenu(menu: DomNode): Pick<Choices, 'name' | 'options'> {
  const options = optionsOf(menu).map(({ node, label, value, isChosen }) => ({
    label: tidy(label),
    node,
    isMarked: isChosen,
    control: {
      node: menu,
      option: value,
      url: addressOf(menu, value),
      label,
      spoken: '',
      marks: '',
      disabled: 'disabled' in node.attribs,
    },
  }));
  return { name: menu.attribs.name ?? menu.attribs['aria-label'] ?? menu.attribs.id, options };
}

function ofRow(text: PageText, box: DomNode, controls: Map<DomNode, Control>): Pick<Choices, 'name' | 'options'> {
  const own = within(box.dom, box).flatMap((node) => controls.get(node) ?? []);
  const options = text.piecesIn(box).flatMap(({ node }): PageOption[] => {
    const control = own.find((one) => one.node.contains(node));
    const written = (node.nodeValue ?? '').trim();
    const isFirstPiece = !control || text.piecesIn(control.node)[0]?.node === node;
    // An index may have a link for a sign, such as "_".
    const label = tidy(control && !isLetterLabel(tidy(written)) ? control.label : written) || (control?.label ?? '');
    const isOfField = node.closest(({ nodeName }) => nodeName === 'select' || (!control && nodeName === 'label'));
    if (!isFirstPiece || isOfField || !label || (!control && /[:：]$/.test(written))) return [];
    return [{ label, node: control?.node ?? node, control, isMarked: isMarkedCurrent(node, box) }];
  });
  const [one, other] = options
    .flatMap(({ control }) => (control?.url && URL.canParse(control.url) ? control.url : []))
    .slice(-2);
  const place = one && other ? differingParts(one, other).find((at) => at.startsWith('query')) : undefined;
  return { name: place && labelOf(place), options };
}

/** An alphabet may stand in two lines. */
function boxOf(text: PageText, { node }: Control): DomNode | undefined {
  const isOfLetters = (box: DomNode): boolean =>
    text.countIn(box) <= MOST_OPTIONS &&
    text.piecesIn(box).filter((piece) => isLetterLabel(piece.text)).length >= text.countIn(box) * 0.9;
  const box = node.closest((one) => text.countIn(one) > text.countIn(node));
  const outer = box && isOfLetters(box) ? box.closest((one) => text.countIn(one) > text.countIn(box)) : undefined;
  return outer && text.countIn(outer) > text.countIn(box as DomNode) + 4 && isOfLetters(outer) ? outer : box;
}

/** The choices that a page offers outside its items, the nearest first. */
export function choicesNear(text: PageText, items: DomNode[]): Choices[] {
  const own = new Set(items);
  const isApart = (node: DomNode): boolean => text.prominenceOf(node) > 0 && !node.closest((one) => own.has(one));
  const controls = controlsOf(text.dom, isApart).filter(({ node }) => text.countIn(node) > 0);
  const menus = text.dom.nodes.filter((node) => node.nodeName === 'select' && !node.hidden && isApart(node));
  const boxes = [...new Set(controls.flatMap((control) => boxOf(text, control) ?? []))];
  const byNode = new Map(controls.map((control) => [control.node, control]));
  const holdsList = (box: DomNode): boolean => items[0] !== undefined && box.contains(items[0]);
  const rows = boxes.filter(
    (box) => !holdsList(box) && text.countIn(box) <= MOST_OPTIONS && gapTo(text, items, box).gap <= FAR,
  );
  // Controls may stand loose in the element that holds the list too.
  const loose = boxes.filter(holdsList).map((box) => controls.filter((control) => boxOf(text, control) === box));
  const all = [
    ...menus.map((box) => ({ box, ...ofMenu(box) })),
    ...rows.map((box) => ({ box, ...ofRow(text, box, byNode) })),
    ...loose.map((row) => ({
      box: (row.findLast(({ node }) => node.order < (items[0] as DomNode).order) ?? (row[0] as Control)).node,
      options: row.map((control) => ({
        label: tidy(control.label),
        node: control.node,
        control,
        isMarked: isMarkedCurrent(control.node, control.node.parentNode as DomNode),
      })),
    })),
  ];
  return all
    .filter(({ options }) => options.length > 1)
    .map((choices) => ({ ...choices, ...gapTo(text, items, choices.box) }))
    .sort((a, b) => a.gap - b.gap);
}

/** Links for each letter in a menu that is closed, of which one is to this very page. */
export function lettersInMenus({ dom }: PageText): Choices[] {
  const labelOfLink = (node: DomNode): string => (node.end - node.order < 4 ? tidy(rawText(node)) : '');
  const links = dom.nodes.filter(
    (node) => node.hidden && node.nodeName === 'a' && node.attribs.href && isLetterLabel(labelOfLink(node)),
  );
  return [...groupBy(links, ({ parentNode }) => `${parentNode?.parentNode?.order}`).values()].flatMap((nodes) => {
    const options = nodes.map((node) => ({
      label: labelOfLink(node),
      node,
      control: describeControl(node),
      isMarked: false,
    }));
    const isOfThisPage = options.some(({ control }) => canonicalUrl(control.url ?? '') === canonicalUrl(dom.url));
    return isOfThisPage ? [{ box: nodes[0] as DomNode, options, gap: 0, isAfter: false }] : [];
  });
}
