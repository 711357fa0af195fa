import { unusedName, wordsOf } from '../../model/names.ts';
import { LAYOUT_CLASS } from '../../model/words/markup-names.ts';
import { type Dom, type DomNode, isHeading, isShownText, readText, within } from '../formats/dom.ts';
import { headerOf } from '../selectors/html-table.ts';
import { compileXPath, quoted, selectNodes } from '../selectors/xpath.ts';
import { classTest, isMeaningful, tagOf } from './list-xpath.ts';
import { type Trait, traitFinder } from './look-alikes.ts';

/** The items of one list on one page. */
export interface ListSample {
  items: DomNode[];
}

interface Slot {
  /** XPath steps from the item. */
  steps: string[];
  attribute?: string;
  nodes: { dom: Dom; item: DomNode; node: DomNode }[];
}

const COLUMN_KEYS = ['data-label', 'data-field', 'col-id', 'tabulator-field', 'data-column-id'];
const SAMPLE_SIZE = 100;
const EMPHASIS = /^(?:b|i|u|em|strong|mark|sub|sup|br|wbr|abbr|code)$/;
export const PRICE =
  /^\D{0,6}[$€£¥₹₽₩]\s?\d|\d\s?(?:[$€£¥₹₽₩円]|zł|kr|Kč|EUR|USD|GBP|CHF)\D{0,3}$|^(?:EUR|USD|GBP|CHF) \d/;
const DATE = /^\d{4}-\d\d-\d\d|^\d\d?[./]\d\d?[./]\d{2,4}\b|^(?:\d\d?\.? )?\p{L}{3,9}\.? (?:\d\d?, )?\d{4}$/u;

/** Separators, and the labels before values, belong to the template. */
export function isTemplateText(node: DomNode): boolean {
  return /^[^\d]{1,30}[:：]\s*$/.test(node.nodeValue ?? '') || !/[\p{L}\p{N}\p{S}]/u.test(node.nodeValue ?? '');
}

function hasOwnText(node: DomNode): boolean {
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (isShownText(child) && !isTemplateText(child)) return true;
  }
  return false;
}

/** For each element of the items, the class that marks its role: the one that the most items have. */
function classChooser(samples: ListSample[]): (node: DomNode) => string | undefined {
  const items = new Map<string, number>();
  const uses = new Map<string, number>();
  for (const { items: all } of samples) {
    for (const item of all) {
      const names = within(item.dom, item).flatMap((node) => node.classes);
      for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
      for (const name of new Set(names)) items.set(name, (items.get(name) ?? 0) + 1);
    }
  }
  const count = (counts: Map<string, number>, name: string): number => counts.get(name) ?? 0;
  return (node) =>
    node.classes
      .filter((name) => count(items, name) > 1 || !/\d/.test(name))
      .sort(
        (a, b) =>
          count(items, b) - count(items, a) ||
          count(uses, a) - count(uses, b) ||
          Number(isMeaningful(b)) - Number(isMeaningful(a)),
      )[0];
}

function stepTo(
  node: DomNode,
  classOf: (node: DomNode) => string | undefined,
  traitsOf: (node: DomNode) => Trait[],
): string {
  const siblings = (node.parentNode as DomNode).children;
  if (node.attribs.itemprop) {
    const same = siblings.filter(
      ({ attribs, nodeName }) => nodeName === node.nodeName && attribs.itemprop === node.attribs.itemprop,
    );
    return `${tagOf(node)}[@itemprop=${quoted(node.attribs.itemprop)}][${same.indexOf(node) + 1}]`;
  }
  if (/^t[dh]$/.test(node.nodeName)) return `*[${siblings.indexOf(node) + 1}]`;
  const name = classOf(node);
  const sameTag = siblings.filter((one) => one.nodeName === node.nodeName);
  const marked = sameTag.filter((one) => (name ? one.classes.includes(name) : !one.attribs.class));
  const test = name ? classTest(name) : node.attribs.class ? '' : '[not(@class)]';
  const twins = test ? marked : sameTag;
  const traits = traitsOf(node);
  const alike = twins.filter((one) => traits.every(({ holds }) => holds(one)));
  return `${tagOf(node)}${test}${traits.map((trait) => `[${trait.test}]`).join('')}[${alike.indexOf(node) + 1}]`;
}

/** The attributes of an element that are values in their own right. */
function valueAttributesOf({ nodeName, attribs }: DomNode): string[] {
  const { href, 'data-src': lazySource, src, datetime, itemprop } = attribs;
  const has = {
    href: (nodeName === 'a' && href && !/^(?:#$|javascript:)/.test(href)) || (nodeName === 'link' && itemprop),
    [lazySource ? 'data-src' : 'src']: nodeName === 'img' && (lazySource ?? src),
    datetime,
    content: nodeName === 'meta' && itemprop,
  };
  return Object.entries(has).flatMap(([name, isThere]) => (isThere ? name : []));
}

const mayHoldValue = ({ hidden, nodeName }: DomNode): boolean =>
  (!hidden || /^(?:meta|link)$/.test(nodeName)) && nodeName !== 'svg';

function slotsOf(samples: ListSample[]): Slot[] {
  const slots = new Map<string, Slot>();
  const classOf = classChooser(samples);
  const items = samples.flatMap((sample) => sample.items);
  const traitsOf = traitFinder(items);
  const visit = (dom: Dom, item: DomNode, node: DomNode, steps: string[], taken: boolean): void => {
    const add = (attribute?: string): void => {
      const key = `${steps.join('/')}@${attribute}`;
      const slot = slots.get(key) ?? { steps, attribute, nodes: [] };
      slots.set(key, slot);
      slot.nodes.push({ dom, item, node });
    };
    const isWhole = node !== item && (/^t[dh]$/.test(node.nodeName) || isHeading(node));
    const takes = !taken && (isWhole || hasOwnText(node));
    if (takes) add();
    for (const attribute of valueAttributesOf(node)) add(attribute);
    for (const child of node.children.filter(mayHoldValue)) {
      const isPart = taken || isWhole || (takes && node !== item && EMPHASIS.test(child.nodeName));
      visit(dom, item, child, [...steps, stepTo(child, classOf, traitsOf)], isPart);
    }
  };
  for (const item of items) visit(item.dom, item, item, [], false);
  return [...slots.values()];
}

/** The shortest XPath that finds a slot's element and nothing in the items that lack it, and one that needs no bundler's class. */
function xpathsOf(
  { steps, attribute, nodes }: Slot,
  samples: ListSample[],
): [xpath: string, lasting: string | undefined] {
  const full = steps.join('/') || '.';
  const plain = (path: string): string => path.replaceAll('[not(@class)]', '').replace(/(?<!\*)\[1\]/g, '');
  const hasMark = (step: string): boolean => /has-class|@itemprop|^(?:h\d|img|time)\b/.test(step);
  const marked = steps.findLastIndex(hasMark);
  const expected = new Map(nodes.map(({ item, node }) => [item, node]));
  const fits = (choice: string): boolean => {
    const xpath = compileXPath(choice);
    return samples.every(({ items }) => items.every((item) => selectNodes(xpath, item)[0] === expected.get(item)));
  };
  const anywhere = marked >= 0 ? [`.//${plain(steps.slice(marked).join('/'))}`] : [];
  const path = [...anywhere, plain(full), full.replace(/(?<!\*)\[1\]/g, '')].find(fits) ?? full;
  const { item, node } = nodes[0] as Slot['nodes'][number];
  const twins = `.//${tagOf(node)}${node.nodeName === 'div' ? '[text()[normalize-space()]]' : ''}`;
  const all = selectNodes(twins, item);
  const byPlace = [
    `(${twins})[${all.indexOf(node) + 1}]`,
    `(${twins})[last() - ${all.length - 1 - all.indexOf(node)}]`.replace(' - 0]', ']'),
  ];
  const names = [...path.matchAll(/has-class\('(.*?)'\)/g)];
  const lasts = /^\.(?:$|\/\/)|^\*\[/.test(path) && names.every(([, name]) => isMeaningful(name ?? ''));
  const withAttribute = (one: string): string => (attribute ? `${one}/@${attribute}`.replace(/^\.\/@/, '@') : one);
  const lasting = lasts ? undefined : byPlace.find(fits);
  return [withAttribute(path), lasting && withAttribute(lasting)];
}

/** The heading of the table column that a cell stands in. */
export function columnName(dom: Dom, cell: DomNode): string | undefined {
  // A table with a fixed header keeps that in a table of its own, just before.
  const own = cell.closest((node) => node.nodeName === 'table');
  const table = own?.children.some(({ nodeName }) => nodeName === 'thead')
    ? own
    : (own?.parentNode?.closest((node) => within(dom, node).some(({ nodeName }) => nodeName === 'th')) ?? own);
  const row = cell.parentNode as DomNode;
  const header = (table ? within(dom, table) : []).findLast(
    (node) =>
      node.nodeName === 'tr' &&
      node.order < row.order &&
      node.children.length === row.children.length &&
      (node.parentNode?.nodeName === 'thead' || node.children.every((one) => one.nodeName === 'th')) &&
      readText(dom, node) !== '',
  );
  const heading = header?.children[cell.place];
  const name = heading ? readText(dom, heading) : headerOf(row)[cell.place];
  return name?.replace(/\s+/g, ' ').replace(/[\s▲▼↑↓⇅▴▾]+$/u, '');
}

function nameOfSlot(slot: Slot): string {
  const { attribute, nodes } = slot;
  const { dom, item, node } = nodes[0] as Slot['nodes'][number];
  const inItem = (test: (one: DomNode) => boolean): DomNode | undefined =>
    node.closest((one) => one !== item && item.contains(one) && test(one));
  const cell = inItem((one) => one.parentNode === item && /^t[dh]$/.test(one.nodeName));
  const keyed = inItem((one) => COLUMN_KEYS.some((name) => one.attribs[name]));
  const column = (cell && columnName(dom, cell)) || COLUMN_KEYS.map((name) => keyed?.attribs[name]).find(Boolean);
  const kind = attribute && { href: 'url', datetime: 'date' }[attribute];
  if (/^(?:meta|link)$/.test(node.nodeName)) return node.attribs.itemprop as string;
  if (attribute) return column ? `${column} ${kind ?? 'image'}` : (kind ?? 'image');
  const labelled = node.children[0] === node.firstChild ? node.firstChild : null;
  const label = [labelled, node.previousSibling]
    .map((one) => one && readText(dom, one))
    .find((text) => text && /[:：]$/.test(text));
  const given =
    column || node.attribs.itemprop || (label && /^[^\d\n]{1,30}[:：]$/.test(label) && label.slice(0, -1).trim());
  return given || (inItem((one) => isHeading(one) || one.nodeName === 'dt') ? 'title' : nameByLook(slot));
}

/** A name for a value that the page gives no label. */
function nameByLook({ nodes }: Slot): string {
  const { dom, item, node } = nodes[0] as Slot['nodes'][number];
  const texts = nodes.map((one) => readText(one.dom, one.node));
  const mostly = (pattern: RegExp): boolean => texts.filter((text) => pattern.test(text)).length > texts.length * 0.7;
  const named = node.classes.find((name) => isMeaningful(name) && !LAYOUT_CLASS.test(name));
  if (named && node !== item) return wordsOf(named.split('__').at(-1) as string).replaceAll(' ', '_');
  if (mostly(PRICE)) return 'price';
  if (node.nodeName === 'time' || mostly(DATE)) return 'date';
  const isLink =
    node.nodeName === 'a' || within(dom, node).some((one) => one.nodeName === 'a' && readText(dom, one) === texts[0]);
  return isLink && !within(dom, item).some(isHeading) ? 'title' : 'text';
}

export interface LearnedFields {
  /** XPath from the item, by field name. */
  fields: Record<string, string>;
  /** The fields that some items lack. */
  optional: string[];
  /** XPath for the fields that depend on a bundler's class or on their exact nesting. */
  lasting: Record<string, string>;
}

/** A sample that reaches to the end of a long list, where other parts may appear. */
function spreadOver(items: DomNode[]): DomNode[] {
  const stride = Math.ceil(items.length / SAMPLE_SIZE);
  return items.filter((_, index) => index < 10 || index % stride === 0);
}

/** Finds and names the parts of a list's items. */
export function fieldsOf(all: ListSample[]): LearnedFields {
  const samples = all.map(({ items }) => ({ items: spreadOver(items) }));
  const itemCount = samples.reduce((sum, { items }) => sum + items.length, 0);
  const fields = new Map<string, string>();
  const lasting = new Map<string, string>();
  const optional: string[] = [];
  const linksSeen = new Set<string>();
  for (const slot of slotsOf(samples)) {
    if (slot.attribute) {
      // A card often links to its page from both its picture and its title.
      const links = slot.nodes.map(({ node }) => node.attribs[slot.attribute as string]).join('\n');
      if (linksSeen.has(links)) continue;
      linksSeen.add(links);
    }
    const name = unusedName(nameOfSlot(slot), fields);
    const [xpath, other] = xpathsOf(slot, samples);
    fields.set(name, xpath);
    if (slot.nodes.length < itemCount) optional.push(name);
    else if (other) lasting.set(name, other);
  }
  return { fields: Object.fromEntries(fields), optional, lasting: Object.fromEntries(lasting) };
}
