// Tells an element's own text, with the emphasis and links within it, from the parts that are values by themselves.

import { groupBy } from '../../../model/groups.ts';
import { ELEMENT_NAME } from '../../../model/words/markup-names.ts';
import { type DomNode, isBlock, isHeading, TEXT } from '../../formats/dom.ts';
import { trimmed } from '../../selectors/shown-values.ts';
import type { Template } from './boilerplate.ts';
import { firstOf, type Role } from './roles.ts';
import { commonValueType, contentOf, meanLength } from './value-types.ts';
import { leadInOf, pieceColumns } from './whole-text.ts';

const EMPHASIS = /^(?:b|i|u|em|strong|mark|sub|sup|wbr|abbr|code|font|small|span|tt|big|nobr)$/;
export const LEAST_PROSE = 60;

const isRun = (part: Role): boolean => firstOf(part).nodeType === TEXT;
/** A site may mark a search's hits with a tag of its own. */
const isEmphasis = (tag: string): boolean => EMPHASIS.test(tag) || (/^[a-z]{2}$/.test(tag) && !ELEMENT_NAME.test(tag));
const isPlain = (part: Role): boolean => isEmphasis(firstOf(part).nodeName) && !firstOf(part).attribs.class;

/** The share of its parents that have a part. */
export const presenceOf = ({ items, parent }: Role): number => new Set(items).size / new Set(parent?.items).size;
/** Such a part belongs to the template, and not to what someone wrote. */
export const isUsual = (part: Role): boolean => presenceOf(part) >= 0.6;

const standsAmidText = ({ nodes }: Role): boolean =>
  nodes.some((node) => [node.previousSibling, node.nextSibling].every((one) => /\p{L}/u.test(one?.nodeValue ?? '')));

/** Whether taking a part out would leave a hole in a sentence that differs from item to item. */
function isInSentence({ nodes }: Role, runs: Role[]): boolean {
  const said = new Set<DomNode | null>(runs.flatMap((run) => run.nodes));
  const goesOn = (text: DomNode | null, words: RegExp): boolean => said.has(text) && words.test(text?.nodeValue ?? '');
  return nodes.some(
    (node) =>
      !isBlock(node) &&
      goesOn(node.previousSibling, /\p{L}+ \p{L}+ $/u) &&
      goesOn(node.nextSibling, /^,? \p{L}+ \p{L}/u),
  );
}

/**
 * The inline parts that stand between the words of a text in some item, as a search's hits do, and the parts like them.
 * To take one out would leave a hole, or join words that were apart.
 */
function amidWords(parts: Role[], runs: Role[], template: Template): Role[] {
  const said = new Set<DomNode | null>(runs.flatMap((run) => run.nodes));
  const wordsBeside = (node: DomNode, side: 'previousSibling' | 'nextSibling'): string => {
    let one = node[side];
    while (one && (one.nodeName === node.nodeName || one.nodeValue?.trim() === '')) one = one[side];
    return (said.has(one) && one?.nodeValue) || '';
  };
  const isAmid = (node: DomNode): boolean =>
    /\p{L},?\s*$/u.test(wordsBeside(node, 'previousSibling')) &&
    /^[,.]?\s*\p{L}/u.test(wordsBeside(node, 'nextSibling'));
  const inline = parts.filter((part) => {
    const node = firstOf(part);
    const isValue = node.nodeName === 'a' || (isUsual(part) && !part.isMany && commonValueType(template.textsOf(part)));
    return !isRun(part) && !isBlock(node) && node.children.length === 0 && !isValue;
  });
  return [...groupBy(inline, (part) => `${firstOf(part).nodeName}.${firstOf(part).classes[0]}`).values()]
    .filter((same) => same.some(({ nodes }) => nodes.some(isAmid)))
    .flat();
}

/** A date or a title that is drawn in several pieces. */
function isOneValue(role: Role, parts: Role[], template: Template): boolean {
  const element = firstOf(role);
  const texts = template.textsOf(role);
  const isOneLine = parts.every((part) => !isBlock(firstOf(part))) || meanLength(texts) < 20;
  const isOneDate =
    commonValueType(texts) === 'date' &&
    isOneLine &&
    !parts.some((part) => meanLength(template.textsOf(part)) > 7 && commonValueType(template.textsOf(part)) === 'date');
  const isSplitTitle =
    (isHeading(element) || element.nodeName === 'a') && parts.every(isPlain) && !parts.every(isUsual);
  return parts.length > 1 && (isOneDate || isSplitTitle || element.nodeName === 'time');
}

/** Whether a part is within the text beside it. `isLong`: that text is a paragraph or more. */
function isLoose(part: Role, isLong: boolean, template: Template): boolean {
  const { nodeName, attribs } = firstOf(part);
  if ((part.label && isUsual(part)) || /\btag\b/.test(attribs.rel ?? '')) return false;
  if (/highlight|match|hilite|keyword/i.test(attribs.class ?? '') || nodeName === 'mark') return true;
  if (isLong && (presenceOf(part) < 0.9 || nodeName === 'blockquote') && !commonValueType(template.textsOf(part)))
    return true;
  if (part.label) return false;
  if (isUsual(part))
    return isPlain(part) && (part.isMany || standsAmidText(part)) && !commonValueType(template.textsOf(part));
  return isPlain(part) || standsAmidText(part) || (nodeName === 'a' && !attribs.class);
}

/** The parts of an element that run together as its own text; none if each is a value by itself. */
export function proseIn(role: Role, template: Template): Role[] {
  const parts = role.children.filter((child) => template.says(child));
  const isLabel = (child: Role): boolean =>
    template.kindOf(child) === 'label' && /\p{L}/u.test(template.textsOf(child).join(''));
  const hasLabels = role.children.some((child) => child.label || isLabel(child));
  if (role.parent && !hasLabels && isOneValue(role, parts, template)) return parts;
  const lengthOf = (part: Role): number => meanLength(template.textsOf(part).filter(Boolean));
  const isParagraph = (part: Role): boolean =>
    firstOf(part).nodeName === 'p' &&
    !part.label &&
    (part.isMany || (!firstOf(part).attribs.class && lengthOf(part) >= LEAST_PROSE));
  // What stands in the item itself, or beside its title, is laid out by the template.
  const isLayout = !role.parent || parts.some((part) => isHeading(firstOf(part)) && isUsual(part));
  const cores = parts.filter((part) => isRun(part) || (!isLayout && isParagraph(part)));
  const isLong = !isLayout && cores.some((core) => core.isMany || lengthOf(core) >= LEAST_PROSE);
  const amid = amidWords(parts, cores, template);
  const isWithin = (part: Role): boolean =>
    amid.includes(part) || isInSentence(part, cores) || isLoose(part, isLong, template);
  const loose = cores.length > 0 ? parts.filter((part) => !cores.includes(part) && isWithin(part)) : [];
  // An address may have a line more in some items, which would shift the rest.
  const areLines = role.steps.length === 0 && cores.every((run) => presenceOf(run) === 1);
  const isTold = (run: Role): boolean => {
    const texts = template.textsOf(run).map(trimmed);
    return Boolean(
      run.label ??
        template.labelBeside(run) ??
        commonValueType(texts) ??
        (areLines ? contentOf(texts) : undefined) ??
        leadInOf(texts),
    );
  };
  const hasElements = role.nodes.some(({ children }) => children.length > 0);
  const areRunsApart =
    parts.length > 1 &&
    hasElements &&
    cores.every(isRun) &&
    (cores.length > 1 || hasLabels || cores.some((run) => pieceColumns(run, template.textsOf(run)))) &&
    cores.filter((run) => !isTold(run)).length <= 1;
  const areParagraphsApart = !cores.some(isRun) && cores.length === 1;
  return loose.length === 0 && (areRunsApart || areParagraphsApart)
    ? []
    : parts.filter((part) => cores.includes(part) || loose.includes(part));
}
