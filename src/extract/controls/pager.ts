import { asInteger, asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { getRequest } from '../../model/observation.ts';
import { changedLeaves, differences, labelOf } from '../../model/request-tree.ts';
import { EDGE_MARK, NEXT_MARK, PAGER_MARK, PREVIOUS_MARK, SLIDER_MARK } from '../../model/words/markup-names.ts';
import { isPagingName, isPositionParameter } from '../../model/words/position-names.ts';
import { looksOpaque, tokenIn } from '../../model/words/secret-names.ts';
import * as words from '../../model/words/vocabulary.ts';
import { absolute, type DomNode, isHeading } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { type Control, controlsOf } from './controls.ts';
import { followingNumber, NUMBERS, pageMenu } from './page-numbers.ts';

/**
 * How much a control is built like a pager: it stands among page `numbers`, it asks for `more`, the markup has `marked`
 * it as one, it only says `next` as a wizard's button does, or all is `unknown` but its place.
 */
export type PagerForm = 'numbers' | 'more' | 'marked' | 'next' | 'unknown';

/** A control that may bring a list's next page. */
export interface Pager {
  control: Control;
  /** How a recipe calls it. */
  name: string;
  /** It says what it does; otherwise only its place beside the list speaks for it. */
  sure: boolean;
  /** Unlike `sure`, it owes nothing to a recipe's word. */
  form: PagerForm;
}

export interface PagerHints {
  /** The name of the pager that has worked before. */
  known?: string;
  /** The page's number, for numbered pagers that do not mark the current one. */
  page?: number;
  /** A link with a one-time token will do, even with no position beside it. */
  trust?: boolean;
}

const NEAR = 12;
const FAR = 40;
const ADJOINING = 3;
const SAYS_MORE = 0.8;

function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? [];
}

/** Whether a label is one of these words with little else: "Load more books", but not "More ways to pay". */
function says(label: string, word: RegExp, phrase: RegExp): boolean {
  const all = wordsIn(label);
  const known = [word, words.FILLER_WORD, words.NEXT_WORD, words.MORE_WORD];
  const others = all.filter((one) => !known.some((pattern) => pattern.test(one)));
  return (all.some((one) => word.test(one)) && others.length <= 1) || (phrase.test(label) && label.length <= 16);
}

function texts({ label, spoken }: Control): string[] {
  return [spoken, label].filter(Boolean);
}

function isHarmful(control: Control): boolean {
  const path = control.url && URL.canParse(control.url) ? new URL(control.url).pathname.split('/').at(-1) : '';
  const byUrl = /\b(?:cart|checkout|delete|remove|log ?out|sign ?out|(?:un)?subscribe)\b/.test(wordsOf(path ?? ''));
  return control.submits || byUrl || texts(control).some((text) => words.HARMFUL.test(text.toLowerCase()));
}

function pointsBack(control: Control): boolean {
  if (texts(control).some((text) => says(text, words.PREVIOUS_WORD, words.PREVIOUS_PHRASE))) return true;
  if (texts(control).some((text) => says(text, words.NEXT_WORD, words.NEXT_PHRASE))) return false;
  return words.PREVIOUS_SYMBOL.test(control.label) || PREVIOUS_MARK.test(`${control.marks} ${wordsOf(control.label)}`);
}

/** How plainly a control says "next", from 0 to 1. */
function clarity(control: Control): number {
  if (/\bnext\b/.test(control.node.attribs.rel ?? '')) return 1;
  if (texts(control).some((text) => /\d+ (?:pages|seiten|páginas|页)|jump|skip/i.test(text))) return -1;
  if (texts(control).some((text) => says(text, words.NEXT_WORD, words.NEXT_PHRASE))) return 0.9;
  const isEdge = texts(control).some((text) => wordsIn(text).some((word) => words.EDGE_WORD.test(word)));
  if (isEdge || /^\d+$/.test(control.label)) return -1;
  const isTeaser = /\b(?:read|learn|info\w*|details?|filters?|options?|about)\b/i.test(texts(control).join(' '));
  if (isTeaser) return -1;
  if (texts(control).some((text) => says(text, words.MORE_WORD, words.MORE_PHRASE))) return SAYS_MORE;
  // A double arrow is as often "last" as "next".
  if (words.NEXT_SYMBOL.test(control.label)) return /^[^»≫]$/u.test(control.label) ? 0.7 : 0.5;
  const marks = `${control.marks} ${wordsOf(control.label)}`;
  return NEXT_MARK.test(marks) && !EDGE_MARK.test(marks) ? 0.6 : 0;
}

/** Whether a link stays with the list that the page shows: the same address, but for a number or a few parameters. */
function staysOnList(from: string, to: string): boolean {
  if (!URL.canParse(to) || new URL(to).origin !== new URL(from).origin) return false;
  const stem = (url: string): string => {
    const { pathname, hash } = new URL(url);
    const route = pathname + (/^#!?\//.test(hash) ? hash.split('?')[0] : '');
    return route
      .replace(/(?:\/?index)?(?:[/_-]?\p{L}{1,8})?[/_,-]?\d+(?=\/?$|\.\w+$)/u, '')
      .replace(/\/?(?:index)?(?:\.\w+)?$/, '');
  };
  const [here, there] = [stem(from), stem(to)];
  const numbered = /\d/.test(new URL(to).pathname + new URL(to).hash);
  const changes = changedLeaves(differences(getRequest(from), getRequest(to)));
  return changes.length > 0 && (here === there || (numbered && (here.startsWith(there) || there.startsWith(here))));
}

/** Whether a link's address alone shows that it leads one page on: by a number, or by a cursor. */
function leadsOn(from: string, to: string, size: number): boolean {
  return changedLeaves(differences(getRequest(from), getRequest(to))).some(({ at, before, after }) => {
    const [old, now] = [asInteger(before), asInteger(Number(/\d+/.exec(asText(after ?? ''))?.[0]))];
    const isNumberOn =
      now !== undefined && (old === undefined ? [1, 2, size, size + 1].includes(now) : [1, size].includes(now - old));
    return (
      isNumberOn ||
      (at.startsWith('query') &&
        (isPagingName(labelOf(at)) || looksOpaque(asText(after ?? ''))) &&
        asInteger(after) === undefined &&
        after !== undefined)
    );
  });
}

function nameOf(control: Control, neighbours: Control[]): string {
  const name = (control.spoken || control.label).replace(/[\d\s]+/g, ' ').trim();
  if (name) return name;
  const blanks = neighbours.filter(
    (other) =>
      !other.label && !other.spoken && other.node.parentNode?.parentNode === control.node.parentNode?.parentNode,
  );
  return `icon ${blanks.length - blanks.indexOf(control)} from the end`;
}

/** The box that holds a control and its fellows, and nothing of the list. */
function boxesAround({ node }: Control, items: DomNode[]): DomNode[] {
  const boxes: DomNode[] = [];
  for (
    let box: DomNode | null = node;
    box && boxes.length < 5 && !(items[0] && box.contains(items[0]));
    box = box.parentNode
  )
    boxes.push(box);
  return boxes;
}

function formOfControl(
  control: Control,
  text: PageText,
  items: DomNode[],
  near: PlacedControl[],
  said = clarity(control),
): PagerForm {
  if (said <= 0) return 'unknown';
  const boxes = boxesAround(control, items);
  const pieces = text.piecesIn(boxes.at(-1) ?? control.node).map((piece) => piece.text);
  const beside = pieces.length <= FAR ? pieces : [];
  const numbers = beside.filter((piece) => /^\d+$/.test(piece)).map(Number);
  const ranges = [...beside.join(' ').matchAll(/(\d+)\s*[-–]\s*(\d+)/g)];
  const countsRows = ranges.some(([, from, to]) => Number(to) - Number(from) + 1 === items.length);
  const isNumbered = numbers.some((number) => numbers.includes(number + 1));
  const marks = boxes
    .map(({ attribs }) => wordsOf(`${attribs.class} ${attribs.id} ${attribs['aria-label']}`))
    .join(' ');
  const isMarked = PAGER_MARK.test(marks) || /\b(?:next|prev)\b/.test(control.node.attribs.rel ?? '');
  // A wizard numbers its steps too, but does not call them pagination.
  if (countsRows || (isNumbered && isMarked)) return 'numbers';
  if (said === SAYS_MORE) return 'more';
  // On a list's first page the way back is there but disabled. At a wizard's last step it works.
  const hasTwin = near.some((other) => other.gap <= ADJOINING && other.control.disabled && pointsBack(other.control));
  return isMarked || isNumbered || hasTwin ? 'marked' : 'next';
}

/** A way back that is longer than this goes round. */
export const MOST_STEPS_BACK = 500;

/** Whether a link can be followed with no browser: a one-time token is harmless only beside a page's number or cursor. */
export function isPlainPageLink(url: string): boolean {
  return (
    !URL.canParse(url) ||
    !tokenIn(url) ||
    [...new URL(url).searchParams].some(isPositionParameter) ||
    /\/page\/\d/.test(url)
  );
}

interface PlacedControl {
  control: Control;
  /** How many runs of words stand between it and the list. */
  gap: number;
  isAfter: boolean;
}

function controlsNear(text: PageText, items: DomNode[]): PlacedControl[] {
  const [first] = items;
  const itemSet = new Set(items);
  const isApart = (node: DomNode): boolean =>
    text.prominenceOf(node) > 0 &&
    !node.closest(
      (one) => itemSet.has(one) || (SLIDER_MARK.test(one.attribs.class ?? '') && !(first && one.contains(first))),
    );
  return controlsOf(text.dom, isApart)
    .filter((control) => !isHarmful(control))
    .map((control) => ({ control, ...gapTo(text, items, control.node) }));
}

function gapTo(text: PageText, items: DomNode[], target: DomNode): Omit<PlacedControl, 'control'> {
  const [first, last] = [items[0], items.at(-1)];
  if (!first || !last) return { gap: NEAR, isAfter: true };
  const isAfter = target.order > first.order;
  const between = isAfter ? text.piecesBetween(last, target) : text.piecesBetween(target, first);
  const worded = between.filter(({ node, text: one }) => /\p{L}/u.test(one) && !node.closest(isTableHeadOrMenu));
  return { gap: worded.length, isAfter };
}

function isTableHeadOrMenu({ nodeName, attribs }: DomNode): boolean {
  return /^(?:select|thead|tfoot)$/.test(nodeName) || attribs.role === 'columnheader';
}

type RatedPager = Pager & { rating: number };

const staysOn = ({ dom }: PageText, { url }: Control): boolean => url === undefined || staysOnList(dom.url, url);

/** Whether a control that may say "next" stands and leads where a pager would. `said` is its clarity. */
function isPlacedAsPager(
  text: PageText,
  { control, gap, isAfter }: PlacedControl,
  said: number,
  isKnown: boolean,
  count: number,
): boolean {
  const { url } = control;
  if (url !== undefined && !url.startsWith(`${new URL(text.dom.url).origin}/`)) return false;
  // "Next" may lead anywhere on the site; anything vaguer must stay with the list.
  if (!staysOn(text, control) && !((said >= 0.9 || isKnown) && gap <= NEAR)) return false;
  if (said >= 0.9 || (url && (isKnown || said > 0))) return gap <= FAR;
  if (isKnown || said > 0) return gap <= (isAfter ? NEAR : ADJOINING * 2);
  return (
    said === 0 &&
    isAfter &&
    gap <= ADJOINING &&
    !control.node.closest(isHeading) &&
    (!url || leadsOn(text.dom.url, url, count))
  );
}

function numberPager(
  text: PageText,
  near: PlacedControl[],
  others: RatedPager[],
  { known, page }: PagerHints,
): RatedPager[] {
  const controls = near
    .filter(({ control, gap }) => gap <= FAR && staysOn(text, control))
    .map(({ control }) => control);
  const { control, isMarked } = followingNumber(text, controls, page) ?? {};
  if (!control) return [];
  // Beside a row of numbers, "Next" may jump to the next block of them.
  const isSameAsNext = control.url && others.some((other) => other.sure && other.control.url === control.url);
  const usual = known === NUMBERS ? 2 : 0.65;
  // Numbers of which none is the current one may be a rating, and a menu of them a quantity.
  return [
    {
      control,
      name: NUMBERS,
      sure: true,
      rating: isMarked && !isSameAsNext ? 3 : usual,
      form: isMarked ? 'numbers' : 'marked',
    },
  ];
}

/** The controls that may bring the page after these items, likeliest first. Disabled ones are included. */
export function findPagers(text: PageText, items: DomNode[], hints: PagerHints = {}): Pager[] {
  const near = controlsNear(text, items);
  const controls = near.map(({ control }) => control);
  const rated = near.flatMap((placed): RatedPager[] => {
    const { control, gap, isAfter } = placed;
    if (pointsBack(control)) return [];
    const [name, said] = [nameOf(control, controls), clarity(control)];
    const isKnown = name === hints.known && !/^\d+$/.test(control.label);
    if (!isPlacedAsPager(text, placed, said, isKnown, items.length)) return [];
    const rating = (isKnown ? 2 : said) - gap / 50 - (isAfter ? 0 : 0.1);
    return [{ control, name, sure: isKnown || said > 0, rating, form: formOfControl(control, text, items, near) }];
  });
  rated.push(...numberPager(text, near, rated, hints));
  const menu = pageMenu(
    text,
    (node) => !items.some((item) => item.contains(node)) && gapTo(text, items, node).gap <= ADJOINING * 2,
  );
  if (menu)
    rated.push({
      control: menu,
      name: 'page menu',
      sure: true,
      rating: hints.known === 'page menu' ? 2 : 0.45,
      form: 'marked',
    });
  return rated.sort((a, b) => b.rating - a.rating).map(({ rating: _, ...pager }) => pager);
}

/** An enabled control that leads towards the list's first page. */
export function findWayBack(text: PageText, items: DomNode[]): Pager | undefined {
  const near = controlsNear(text, items).filter(
    ({ control, gap }) => gap <= NEAR && !control.disabled && (!control.url || staysOnList(text.dom.url, control.url)),
  );
  const controls = near.map(({ control }) => control);
  const back = controls.findLast((control) => pointsBack(control) && !/^back$/i.test(control.label));
  const isPastFirst = Number(followingNumber(text, controls)?.control.label) > 2;
  const ways = [back || isPastFirst ? controls.find(({ label }) => label === '1') : undefined, back];
  const control = ways.find((way) => way && isPlainPageLink(way.url ?? '')) ?? ways[0] ?? back;
  return (
    control && {
      control,
      name: 'back',
      sure: true,
      form: control === back ? formOfControl(control, text, items, near, 1) : 'numbers',
    }
  );
}

/** The address of the page after these items, if a link gives it. */
export function findNextLink(text: PageText, items: DomNode[], hints: PagerHints): string | undefined {
  const pagers = findPagers(text, items, hints).filter(({ sure, control }) => sure && control.url);
  const link = pagers.find(({ control }) => !control.disabled && (hints.trust || isPlainPageLink(control.url ?? '')))
    ?.control.url;
  const declared = text.dom.nodes.find(({ nodeName, attribs }) => nodeName === 'link' && attribs.rel === 'next')
    ?.attribs.href;
  return link ?? (declared && pagers.length === 0 ? absolute(declared, text.dom.base) : undefined);
}
