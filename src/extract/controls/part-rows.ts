// Tells the controls that cut one list into parts from those that filter it, sort it or lead elsewhere.

import { comparable, isLetterLabel, wordsOf } from '../../model/names.ts';
import type { PartKind } from '../../model/part-kinds.ts';
import { canonicalUrl, differingParts, formOf, partsOf } from '../../model/urls.ts';
import { ALL_WORD, NOT_A_PART } from '../../model/words/vocabulary.ts';
import type { DomNode } from '../formats/dom.ts';
import { absolute, within } from '../formats/dom.ts';
import { panelsOf } from '../lists/panels.ts';
import type { PageText } from '../page-text.ts';
import { closedGroups, MOST_HEADER_PIECES } from './accordion.ts';
import type { Choices, PageOption } from './choices.ts';
import { choicesNear, lettersInMenus } from './choices.ts';
import { FAR, NEAR } from './near.ts';
import { isOnSite } from './pager-links.ts';
import { clarity, isHarmful, pointsBack } from './pager-words.ts';

export interface PartRow {
  of: PartKind;
  name: string;
  options: PageOption[];
  /** The one that the page shows. */
  current?: PageOption;
  /** Nothing marks it, but the items bear it out. */
  isInferred?: boolean;
}

const LEAST_LETTERS = 5;
/** Fewer letters than this may be sizes or grades. */
export const LEAST_ALPHABET = 10;
const LONGEST_OTHER = 12;
const LETTER_RANGE = /^(\p{L}{1,2}) ?(?:[-–—]|\p{L}{2,3} ) ?(\p{L}{1,2})$/u;
const NUMBER_RANGE = /^([^\d\p{Sc}]*)(\d+) ?(?:[-–—~〜]|\p{L}{1,3} ) ?\D{0,12}?(\d+)[^\d\p{Sc}]*$/u;
const YEAR = /^\D{0,12}(?:1[89]|20)\d\d(?: ?[-–/] ?(?:\d\d){1,2})?\D{0,3}$/;

const initialOf = (text: string): string =>
  text
    .normalize('NFD')
    .toLowerCase()
    .match(/[\p{L}\p{N}]/u)?.[0] ?? '';
const share = (options: PageOption[], test: (label: string) => boolean): number =>
  options.filter(({ label }) => test(label)).length / options.length;

function boundsOf(label: string): [number, number] | undefined {
  const [, , from, to] = NUMBER_RANGE.exec(comparable(label)) ?? [];
  return from && !YEAR.test(label) ? ([Number(from), Number(to)].sort((a, b) => a - b) as [number, number]) : undefined;
}

export function spanOfRange(label: string): number | undefined {
  const bounds = boundsOf(label);
  return bounds && bounds[1] - bounds[0] + 1;
}

/** Ranges that follow on from one another in equal steps, as no bands of prices or ages do. */
function stepOf(options: PageOption[]): number | undefined {
  const ranges = options
    .map(({ label }) => boundsOf(label))
    .filter((bounds) => bounds !== undefined)
    .sort((a, b) => a[0] - b[0]);
  const widths = ranges.map(([from, to]) => to - from + 1);
  const followOn = ranges.every(([from], at) => at === 0 || from === (ranges[at - 1]?.[1] as number) + 1);
  const step = Math.max(...widths);
  const isEven = widths.filter((width) => width !== step).length <= (ranges.length > 3 ? 2 : 1);
  return ranges.length >= Math.max(2, options.length - 2) && followOn && isEven ? step : undefined;
}

const areInOrder = (letters: string[]): boolean =>
  letters.length > 2 && letters.every((letter, at) => at === 0 || letter.localeCompare(letters[at - 1] as string) > 0);

function kindOf(text: PageText, items: DomNode[], { options }: Choices): PartKind {
  const letters = new Set(options.map(({ label }) => label).filter((label) => /^\p{L}\p{M}*$/u.test(label)));
  // The sizes of clothes are letters too, but few and in no order. Grades are in order, but no row begins with its own.
  const isIndex =
    letters.size >= LEAST_LETTERS ||
    (areInOrder([...letters]) && (items.length === 0 || byInitials(text, items, options)));
  if (isIndex && share(options, isLetterLabel) >= 0.7) return 'letters';
  const isSpan = (label: string): boolean => LETTER_RANGE.test(label);
  if (share(options, isSpan) >= 0.5 && share(options, (label) => isSpan(label) || isLetterLabel(label)) >= 0.7)
    return 'letters';
  return stepOf(options) === undefined ? 'filters' : 'ranges';
}

/** The option under which all the items fall, by the first or the last word of one of their texts. */
function byInitials(text: PageText, items: DomNode[], options: PageOption[]): PageOption | undefined {
  const texts = items.slice(0, 60).map((item) =>
    text
      .piecesIn(item)
      .slice(0, 4)
      .map((piece) => piece.text),
  );
  const columns = [0, 1, 2, 3]
    .map((at) => texts.map((own) => own[at] ?? ''))
    .filter((column) => new Set(column).size > column.length / 2)
    .flatMap((column) => [column, column.map((words) => words.split(' ').at(-1) as string)]);
  const covers = ({ label }: PageOption, initial: string): boolean => {
    const [, from = label, to = label] = LETTER_RANGE.exec(label) ?? [];
    return (isLetterLabel(label) || from !== label) && initialOf(from) <= initial && initial <= initialOf(to);
  };
  return options.find((option) =>
    columns.some((column) => column.filter((words) => covers(option, initialOf(words))).length >= column.length * 0.9),
  );
}

/** The values by which a request or an address may name an option. */
export function valuesOfOption({ label, control, node }: PageOption): string[] {
  const data = Object.entries(node.attribs).flatMap(([name, value]) => (/^(?:data-|value$)/.test(name) ? value : []));
  const coded =
    `${node.attribs.onclick ?? ''} ${node.attribs.href?.startsWith('javascript:') ? node.attribs.href : ''}`.match(
      /(?<=[(,]\s*['"]?)[^'"(),\s]+/g,
    );
  return [label, control?.option ?? [], data, coded ?? [], label.match(/\d+/g) ?? []]
    .flat()
    .map((value) => value.toLowerCase());
}

/** Whether an address names an option, so that a person chose it. */
export const isNamedBy = (url: string, option: PageOption): boolean =>
  [...partsOf(url).values()].some((value) =>
    valuesOfOption(option).includes(value.toLowerCase().replace(/\.\w+$/, '')),
  );

function markedIn({ options }: Choices, pageUrl: string): PageOption | undefined {
  const tests = [
    ({ isMarked }: PageOption) => isMarked,
    ({ control }: PageOption) => control?.url !== undefined && canonicalUrl(control.url) === canonicalUrl(pageUrl),
    ({ control }: PageOption) => !control || control.disabled,
  ];
  return tests.map((test) => options.filter(test)).find(({ length }) => length === 1)?.[0];
}

/** Controls that only jump to a place on this page, or open panels whose rows are among the items already. */
function areAnchors({ dom }: PageText, items: DomNode[], { options }: Choices): boolean {
  const targets = new Set(
    dom.nodes.flatMap(({ attribs, hidden }) => (hidden ? [] : [`#${attribs.id}`, `#${attribs.name}`])),
  );
  const here = dom.url.split('#')[0];
  const jumps = options.filter(({ node }) =>
    targets.has(absolute(node.attribs.href ?? '', dom.base).replace(here as string, '')),
  );
  const tabs = [...panelsOf(dom)].filter(([panel]) => items.some((item) => panel.contains(item))).map(([, tab]) => tab);
  const openers = options.filter(({ node }) => tabs.some((tab) => tab.contains(node) || node.contains(tab)));
  return jumps.length > 1 || openers.length > 1;
}

/** Whether links ask one address for different values, as those of a site's menu or its breadcrumbs do not. */
function areSiblings(links: string[], current: string): boolean {
  // Older programs put a semicolon between their parameters.
  const urls = links.map((url) => url.replace(/(?<=\?.*);(?=\w+=)/g, '&'));
  const places = new Set(urls.flatMap((url) => differingParts(url, urls[0] as string)));
  const [place = ''] = places;
  const isAlike = urls.filter((url) => formOf(url) === formOf(urls.at(-1) as string)).length >= urls.length - 1;
  return isAlike && places.size === 1 && !place.endsWith('path.1') && Boolean(partsOf(current).get(place));
}

function withOnly(address: string, parameter: string): string {
  const url = new URL(address);
  url.search = `${new URLSearchParams([...url.searchParams].filter(([name]) => name === parameter))}`;
  return url.href;
}

/** Whether some choices, of which this one is in force, pick among a list's records. */
function pickRecords({ options, box }: Choices, current: PageOption, pageUrl: string): boolean {
  const others = options.filter((option) => option !== current);
  if (box.nodeName === 'select')
    return (
      // A form sends a choice under its menu's name, so another parameter has that value by chance.
      isNamedBy(current.control?.url && box.attribs.name ? withOnly(pageUrl, box.attribs.name) : pageUrl, current) ||
      (current !== options[0] && box.closest(({ nodeName }) => nodeName === 'form') === undefined)
    );
  if (others.some(({ control }) => !control)) return false;
  const urls = others.flatMap(({ control }) => control?.url ?? []);
  if (urls.length === 0) return current.isMarked && others.every(({ node }) => node.nodeName === current.node.nodeName);
  const own = current.control?.url ?? pageUrl;
  const valued = [own, ...urls].filter((url) => URL.canParse(url) && partsOf(url).size >= partsOf(own).size);
  return urls.length === others.length && valued.length >= Math.max(2, urls.length) && areSiblings(valued, own);
}

/** Whether the rows' own pages lie under one of some tabs. Those tabs are then kinds of page, such as "log" and "commit". */
function areViews(items: DomNode[], { options }: Choices, current: PageOption): boolean {
  const urls = options.flatMap((option) => (option === current ? [] : (option.control?.url ?? [])));
  const linksOf = (item: DomNode): string[] =>
    within(item.dom, item).flatMap(({ attribs: { href } }) => (href ? absolute(href, item.dom.base) : []));
  const rows = items.slice(0, 20).map(linksOf);
  const holdsRecords = (url: string, at: number): boolean => {
    const [place = ''] = differingParts(url, urls.at(at - 1) as string);
    const value = partsOf(url).get(place);
    const own = rows.flatMap(
      (links) => links.find((link) => value && URL.canParse(link) && partsOf(link).get(place) === value) ?? [],
    );
    return new Set(own).size > Math.max(2, rows.length * 0.9);
  };
  return urls.some(holdsRecords);
}

function asFilter(
  text: PageText,
  items: DomNode[],
  choices: Choices,
  current: PageOption | undefined,
): PartRow | undefined {
  const { name = '', options, gap, isAfter, box } = choices;
  if (share(options, (label) => YEAR.test(label)) >= 0.6)
    return !current || YEAR.test(current.label) ? { of: 'filters', name: name || 'year', options, current } : undefined;
  const isOfSite = box.closest(({ nodeName }) => /^(?:header|footer|thead|th)$/.test(nodeName));
  if (!current || isAfter || gap > NEAR || isOfSite || ALL_WORD.test(current.label.toLowerCase())) return undefined;
  const words = [name, box.attribs.class, ...options.flatMap(({ label, control }) => [label, control?.option])];
  const isOrder = NOT_A_PART.test(wordsOf(words.join(' '))) || share(options, (label) => /^\d+$/.test(label)) > 0.3;
  return !isOrder && pickRecords(choices, current, text.dom.url) && !areViews(items, choices, current)
    ? { of: 'filters', name: name || 'part', options, current }
    : undefined;
}

/** Whether what is no letter or range is a part too, as "Other" is, and not "All" or a way elsewhere. */
function isFurtherPart({ label, control }: PageOption, parts: PageOption[]): boolean {
  const urls = parts.flatMap((part) => part.control?.url ?? []);
  const [one = '', other = ''] = [urls[1], urls.at(-1)];
  const shared = one.slice(
    0,
    [...one].findIndex((mark, at) => mark !== other[at]),
  );
  return (
    label.length <= LONGEST_OTHER && !ALL_WORD.test(label.toLowerCase()) && (control?.url ?? '').startsWith(shared)
  );
}

function asParts(text: PageText, items: DomNode[], choices: Choices): PartRow | undefined {
  const of = kindOf(text, items, choices);
  const marked = markedIn(choices, text.dom.url);
  const options = choices.options.filter(
    ({ control }) => !control || (clarity(control) < 0.5 && !pointsBack(control)) || control.option !== undefined,
  );
  const acts = options.some(
    ({ control }) => control && !control.url && control.option === undefined && isHarmful(control),
  );
  const leaves =
    options.filter(({ control }) => control?.url && !isOnSite(text.dom.url, control.url)).length > options.length / 2;
  if (choices.gap > FAR || acts || leaves) return undefined;
  if (of === 'filters') return asFilter(text, items, { ...choices, options }, marked);
  const isOwn = ({ label }: PageOption): boolean =>
    of === 'ranges' ? /\d/.test(label) : isLetterLabel(label) || LETTER_RANGE.test(label);

  const own = options.filter(isOwn);
  const ordered = [...own, ...options.filter((option) => !isOwn(option) && isFurtherPart(option, own))];
  if (marked && !isOwn(marked) && marked.control) return { of, name: of, options: ordered };
  if (marked && isOwn(marked)) return { of, name: of, options: ordered, current: marked };
  const first = stepOf(options) === items.length ? ordered[0] : undefined;
  const odd = own.filter(({ node }) => node.closest(({ layout }) => layout.includes('odd')));
  const current =
    ordered.find((option) => isOwn(option) && isNamedBy(text.dom.url, option)) ??
    (of === 'letters' ? byInitials(text, items, ordered) : first) ??
    (odd.length === 1 && items.length > 0 ? odd[0] : undefined);
  return { of, name: of, options: ordered, current, isInferred: true };
}

/** The ways in which a page cuts up or filters its list, the nearest first. */
export function findPartRows(text: PageText, items: DomNode[]): PartRow[] {
  const rows = [...choicesNear(text, items), ...lettersInMenus(text)].flatMap((choices) => {
    const row = asParts(text, items, choices);
    return row && !areAnchors(text, items, choices) ? row : [];
  });
  const groups = closedGroups(text, items);
  return groups ? [...rows, { of: 'groups', name: 'groups', ...groups }] : rows;
}

/** The row that a recipe follows. */
export function findPartRow(
  text: PageText,
  items: DomNode[],
  { of, name }: { of?: PartKind; name?: string },
): PartRow | undefined {
  const rows = findPartRows(text, items).filter((row) => row.of === of);
  if (of !== 'filters') return rows[0];
  return rows.find((row) => row.name === name) ?? rows[0];
}

/** The row of years of which a page shows only one. */
export function yearsOf(text: PageText, items: DomNode[]): PartRow | undefined {
  const areYears = ({ current, options }: PartRow): boolean =>
    current !== undefined && YEAR.test(current.label) && options.length > 1;
  return items.length > 0 ? findPartRows(text, items).find(areYears) : undefined;
}

/** The row of letters, ranges or groups of which a page shows only one. */
export function pagingPartsOf(text: PageText, items: DomNode[]): PartRow | undefined {
  return findPartRows(text, items).find(({ of, current }) => of !== 'filters' && current);
}

/** The letters or groups of a page that shows none of them yet. `items` are what was taken for its list, if anything. */
export function unopenedParts(text: PageText, items: DomNode[]): PartRow | undefined {
  const groups = items.every((item) => text.countIn(item) <= MOST_HEADER_PIECES)
    ? closedGroups(text, items)
    : undefined;
  if (groups) return groups.current ? undefined : { of: 'groups', name: 'groups', ...groups };
  const words = items
    .slice(0, 60)
    .flatMap((item) => text.piecesIn(item).map((piece) => piece.text))
    .filter((one) => /[\p{L}\p{N}]/u.test(one));
  const row =
    words.filter(isLetterLabel).length >= words.length * 0.7 ? findPartRow(text, [], { of: 'letters' }) : undefined;
  return row && !row.current && row.options.length >= LEAST_ALPHABET ? row : undefined;
}
