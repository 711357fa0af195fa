// What an element says to a person, where that is not just its text.

import { SCREEN_READER_CLASS } from '../../model/words/markup-names.ts';
import { absolute, type DomNode, fold, readText, within } from '../formats/dom.ts';
import { valueTypeOf } from '../lists/fields/value-types.ts';

/** Where scripts keep an image until it is scrolled to. */
const LAZY_SOURCE = /^data-(?:[\w-]*-)?(?:src|original|lazy|url|echo|image|img|bg|background)$/;
const IMAGE_FILE = /\.(?:avif|gif|jpe?g|png|svg|webp)\b|^(?:https?:)?\/[\w/]/i;
const CUT_SHORT = /\s*(?:\.\.+>?|…)$/;
const A_DAY = /\b(?:19|20)\d\d\b/;
const SEPARATORS = /^(?:[\s\u200e\u200f|·•»›,:\])]|[-–—/]\s)+|(?:[\s\u200e\u200f|·•«‹,[(]|\s[-–—/:])+$/gu;
/** "3 days", "2h" and "Mar 3" may stand for a date. A bare number or a name does not. */
const AN_AGE = /^(?=.{2,30}$).*(?:\d ?\p{L}|\p{L}\.? \d|\d[./]\d)/u;
const BETWEEN_PIECES = /\s+[|·•]\s+/;

export const isForScreenReaders = ({ classes, layout }: DomNode): boolean =>
  layout.includes('clipped') || classes.some((name) => SCREEN_READER_CLASS.test(name));

export const isControl = ({ nodeName, attribs }: DomNode): boolean =>
  /^(?:button|select|input|textarea)$/.test(nodeName) || /^(?:button|checkbox|menu|switch)$/.test(attribs.role ?? '');

export const looksLikeButton = (node: DomNode): boolean =>
  isControl(node) || node.classes.some((name) => /(?:^|[-_])(?:btn|button)(?:$|[-_])/i.test(name));

/** A font draws these words as pictures. */
export const isLigature = ({ classes }: DomNode): boolean =>
  classes.some((name) => /^material-(?:icons|symbols)/.test(name));

/** Separators, and the labels before values, belong to the template. */
export function isTemplateText({ nodeValue }: DomNode): boolean {
  return /^[^\d]{1,30}[:：]\s*$/.test(nodeValue?.trim() ?? '') || !/[\p{L}\p{N}\p{S}]/u.test(nodeValue ?? '');
}

/** Text without what only screen readers get, and without the parts that are skipped. */
export function seenText(node: DomNode, skipped?: Set<DomNode>): string {
  return readText(node.dom, node, (part) => skipped?.has(part) || isForScreenReaders(part) || isLigature(part));
}

/** The words that stand for a picture. */
export function labelOfIcon(node: DomNode): string | undefined {
  const labelOf = (one: DomNode): string | undefined => {
    const { alt, 'aria-label': label, title } = one.attribs;
    const isWords = one.nodeName === 'title' || isForScreenReaders(one) || isLigature(one);
    return (isWords ? readText(one.dom, one) : alt || label || title)?.trim();
  };
  const isShown = (one: DomNode): boolean => !(one.nodeName === 'title' ? one.parentNode : one)?.hidden;
  const parts = [node, ...within(node.dom, node)].filter((one) => isShown(one) && !one.closest(isControl));
  const label = parts.map(labelOf).find(Boolean);
  return label && fold(label);
}

/** The name of an icon that is a cell's whole value, as a tick is. */
function nameOfIcon(cell: DomNode): string {
  const [icon, ...others] = cell.children;
  const isCell = cell.nodeName === 'td' || !cell.parentNode;
  const names = isCell && icon && others.length === 0 && /^(?:i|span)$/.test(icon.nodeName) ? icon.classes : [];
  return (
    names
      .map((name) => /^(?:fa|bi|mdi|icon|glyphicon)-(?!solid|regular|fw|lg|\dx)(.+)/.exec(name)?.[1])
      .find(Boolean) ?? ''
  );
}

/** The value that a text is drawn from: a date in full, a title that is cut short, the label of an icon. */
export function exactValueOf(node: DomNode, text: string): string {
  if (text === '') return labelOfIcon(node) ?? nameOfIcon(node);
  const isTime = /date|time/.test(valueTypeOf(text) ?? '');
  const saysAll = (one: DomNode): boolean => isTime || readText(one.dom, one).length >= text.length;
  const { parentNode } = node;
  const isAlone = parentNode?.children.length === 1 && readText(node.dom, parentNode) === text;
  const holders = [...(isAlone ? [parentNode] : []), node, ...within(node.dom, node)];
  const isCut = CUT_SHORT.test(text);
  const isFuller = (title: string): boolean =>
    (isCut && title.includes(text.replace(CUT_SHORT, '').replace(/^\.\.\. ?/, ''))) ||
    ((isTime || AN_AGE.test(text)) && A_DAY.test(title) && valueTypeOf(title) === 'date');
  const shown = holders.filter((one) => !one.hidden && one.nodeValue === null && !/^(?:del|ins)$/.test(one.nodeName));
  const stated = shown.map(
    (one) => [one, one.attribs.datetime || (/date/i.test(one.attribs.itemprop ?? '') && one.attribs.content)] as const,
  );
  const titled = shown.map(
    (one) => [one, one.attribs.title && isFuller(fold(one.attribs.title)) && one.attribs.title] as const,
  );
  const [, value] = [...stated, ...titled].find(([one, exact]) => exact && saysAll(one)) ?? [];
  return value ? fold(value).trim() : text;
}

/** The address of the picture that an element shows, or will show once it is scrolled to. */
export function imageOf(node: DomNode): string | undefined {
  const { attribs } = node;
  const lazy = Object.keys(attribs).filter((name) => LAZY_SOURCE.test(name) && IMAGE_FILE.test(attribs[name] ?? ''));
  const last = (set = ''): string | undefined =>
    set
      .split(/,\s+|(?<=\d[wx]),/)
      .at(-1)
      ?.trim()
      .split(/\s/)[0];
  const sources = [
    ...lazy.map((name) => attribs[name]),
    last(attribs['data-srcset']),
    attribs.src,
    last(attribs.srcset),
    /background[^;]*url\(\s*['"]?([^'")]+)/.exec(attribs.style ?? '')?.[1],
  ];
  const source = sources.find((one) => one?.trim() && !one.startsWith('data:'));
  const [next] = node.parentNode?.children.slice(node.place + 1, node.place + 2) ?? [];
  const standIn = next?.nodeName === 'noscript' ? next.children.find(({ nodeName }) => nodeName === 'img') : undefined;
  return source ? absolute(source, node.dom.base) : standIn && imageOf(standIn);
}

/** Text without the separators and brackets that set it off from its neighbours. */
export function trimmed(text: string): string {
  return text.replace(SEPARATORS, '').replace(/^\(([^()]*)\)$|^\[([^[\]]*)\]$/, '$1$2');
}

/** The values in one line: between bars or dots, or in columns that spaces set apart. */
export function piecesOf({ nodeValue }: DomNode, text: string): string[] {
  const line = nodeValue?.trim() ?? '';
  return / {2}/.test(line) && !/\n|[.!?] {2}\S/.test(line) ? line.split(/ {2,}/) : trimmed(text).split(BETWEEN_PIECES);
}

/** What a cell says, without its controls. */
export function cellText(cell: DomNode): string {
  const controls = within(cell.dom, cell).filter(isControl);
  return exactValueOf(cell, seenText(cell, new Set(controls)));
}

/** Where a cell's first link with words leads. */
export function cellLink(cell: DomNode): string | undefined {
  const isLink = (node: DomNode): boolean =>
    node.nodeName === 'a' && !node.hidden && !isControl(node) && cellText(node) !== '';
  const href = within(cell.dom, cell).find(isLink)?.attribs.href;
  return href && !/^(?:#|javascript:)/.test(href) ? absolute(href, cell.dom.base) : undefined;
}
