// Links that every row of a list repeats, such as "Trash" or "Read more", told by structure and not by their words.

import { groupBy } from '../../model/groups.ts';
import { comparable } from '../../model/names.ts';
import { canonicalUrl, formOf, partsOf } from '../../model/urls.ts';
import type { Dom, DomNode } from '../formats/dom.ts';
import { TEXT, within } from '../formats/dom.ts';

/** A link on a page. */
export interface Anchor {
  url: string;
  node: DomNode;
  /** Its first words, without a neighbour's title: "Delete" for "Delete Acer". Empty for an icon or an image. */
  label: string;
}

/** A link that other rows repeat, and the link to its own row's page. */
export interface RowLink {
  url: string;
  own: string;
  /** The row has no title for a link, so `own` is only the likeliest of those that it repeats. */
  isUntitled: boolean;
  /** What its address has in common with those of the other rows. */
  pattern: LinkPattern;
  /** In most rows it holds an id that the row's own address or markup has too. */
  namesRow: boolean;
  /** It has a parameter that is the same in every row, as a verb would be. */
  hasVerb: boolean;
}

export interface LinkPattern {
  form: string;
  fixed: [at: string, value: string][];
}

const MOST_LINKS_IN_ROW = 40;
const NEIGHBOURS = 8;
/** With this many titles side by side, a box is a section and no row. */
const SECTION_TITLES = 3;

export function fitsLinkPattern(url: string, { form, fixed }: LinkPattern): boolean {
  const parts = partsOf(url);
  return formOf(url, parts) === form && fixed.every(([at, value]) => parts.get(at) === value);
}

const countUrls = (anchors: Anchor[]): number => new Set(anchors.map(({ url }) => url)).size;
const folderOf = (url: string): string => url.replace(/[^/=]*\/?$/, '');
const lastPartOf = (url: string): string => url.slice(folderOf(url).length).replace(/\/$/, '');

const holdsAny = (texts: (string | undefined)[], ids: string[]): boolean =>
  texts.some((text) => text && [text, ...text.split(/[\W_]/)].some((word) => ids.includes(word)));

/** The links of a page, in its order. */
export function anchorsIn(dom: Dom): Anchor[] {
  const anchors = dom.nodes.flatMap((node): Anchor[] => {
    const url = node.nodeName === 'a' && node.attribs.href !== undefined && canonicalUrl(node.attribs.href, dom.base);
    const words = url && within(dom, node).find((one) => one.nodeType === TEXT && one.nodeValue?.trim());
    return url ? [{ url, node, label: words ? comparable(words.nodeValue ?? '') : '' }] : [];
  });
  return anchors.map((anchor, index) => {
    const holds = ({ label, url }: Anchor): boolean =>
      label.length > 3 &&
      label !== anchor.label &&
      url !== anchor.url &&
      ` ${anchor.label.replace(/["“”„«»]/g, ' ')} `.includes(` ${label} `);
    const title = anchors.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS).find(holds);
    return title ? { ...anchor, label: anchor.label.replace(title.label, '').trim() } : anchor;
  });
}

/** Icons have no label to repeat, so they are alike if their addresses are, but for numbers and a neighbour's name. */
function shapeOf({ url }: Anchor, neighbours: Anchor[]): string {
  const names = neighbours.filter(({ label }) => label).map((one) => lastPartOf(one.url));
  return url.replace(/[^/?&=]+/g, (part, at) => (at > 8 && (/\d/.test(part) || names.includes(part)) ? '*' : part));
}

/** A menu repeats "Shoes" under Men and Women. It has nothing but links, and their addresses are words. */
function isMenu(box: DomNode, { url }: Anchor): boolean {
  if (box.closest(({ nodeName, attribs }) => nodeName === 'nav' || attribs.role === 'navigation')) return true;
  const isText = (node: DomNode): boolean =>
    /[\p{L}\d]/u.test(node.nodeValue ?? '') && !node.closest(({ nodeName }) => nodeName === 'a');
  return (
    !/[?\d]/.test(url.slice(new URL(url).origin.length)) && box.nodeName !== 'tr' && !within(box.dom, box).some(isText)
  );
}

/** The largest box round each link that holds no other of its group. */
function rowsOf(group: Anchor[]): Map<DomNode, Anchor> {
  const rows = new Map<DomNode, Anchor>();
  for (const [index, anchor] of group.entries()) {
    const isOther = ({ url }: Anchor): boolean => url !== anchor.url;
    const others = [
      group.slice(Math.max(0, index - NEIGHBOURS), index).findLast(isOther),
      group.slice(index, index + NEIGHBOURS).find(isOther),
    ];
    const row = anchor.node.closest(({ parentNode }) =>
      others.some((other) => other && parentNode?.contains(other.node)),
    );
    if (row) rows.set(row, anchor);
  }
  return rows;
}

function patternOf(urls: string[]): LinkPattern {
  const [first = new Map<string, string>(), ...others] = urls.slice(0, 20).map(partsOf);
  return {
    form: formOf(urls[0] as string),
    fixed: [...first].filter(([at, value]) => others.every((parts) => parts.get(at) === value)),
  };
}

/** Links in one column of a list have one form of address, and stand in the same elements. */
function columnOf({ url, node }: Anchor): string {
  let path = formOf(url);
  for (let box = node.parentNode; box; box = box.parentNode) path += ` ${box.nodeName}`;
  return path;
}

/** The links of one page, by the labels that they repeat. */
export class PageLinks {
  /** Those whose label leads to one address alone. */
  readonly titled: Anchor[];
  readonly #anchors: Anchor[];
  readonly #places: Map<Anchor, number>;
  readonly #columns: Anchor[][];
  readonly #repeats: Set<Anchor>;
  readonly #titledUrls: Set<string>;

  constructor(anchors: Anchor[]) {
    this.#anchors = anchors;
    this.#places = new Map(anchors.map((anchor, index) => [anchor, index]));
    const groups = [...groupBy(anchors, (one) => one.label || shapeOf(one, this.#near(one, NEIGHBOURS))).values()];
    const columns = groups.flatMap((group) => (countUrls(group) > 1 ? [...groupBy(group, columnOf).values()] : []));
    this.#columns = columns.filter((column) => countUrls(column) > 1);
    this.#repeats = new Set(this.#columns.flat());
    this.titled = anchors.filter((anchor) => anchor.label && !this.#repeats.has(anchor));
    this.#titledUrls = new Set(this.titled.map(({ url }) => url));
  }

  /** The links that rows repeat. Among a row's links, one that `isWanted` is likeliest to be its own. */
  repeated(isWanted: (url: string) => boolean = () => false): RowLink[] {
    return this.#columns.flatMap((column) => {
      const urls = [...new Set(column.map(({ url }) => url))];
      if (urls.every((url) => this.#titledUrls.has(url))) return [];
      const pattern = patternOf(urls);
      // Two products of one name are still titles.
      if (this.areTitles(pattern)) return [];
      const rows = [...rowsOf(column)].map(([box, anchor]) => ({
        box,
        anchor,
        links: this.#near(anchor, MOST_LINKS_IN_ROW).filter(({ node }) => box.contains(node)),
      }));
      // An author or a category stands in several rows.
      const counts = groupBy(
        rows.flatMap(({ links }) => [...new Set(links.map(({ url }) => url))]),
        (url) => url,
      );
      const found = rows.flatMap(({ box, anchor, links }) => {
        const own = links.filter(({ url }) => counts.get(url)?.length === 1);
        const isRow = own.includes(anchor) && links.length <= MOST_LINKS_IN_ROW && !isMenu(box, anchor);
        return (isRow && !this.#titledUrls.has(anchor.url) && this.#inRow(box, anchor, own, pattern, isWanted)) || [];
      });
      // Category 1 may feature item 1 by chance.
      const namesRow = found.filter((link) => link.namesRow).length * 2 > found.length;
      return found.map((link) => ({ ...link, namesRow }));
    });
  }

  /** Whether a link is one of several titles in one folder, as the pages of a manual are. */
  hasSiblings({ url }: Anchor): boolean {
    const folder = folderOf(url);
    return (
      folder !== `${new URL(url).origin}/` &&
      countUrls(this.titled.filter((other) => folderOf(other.url) === folder)) > SECTION_TITLES
    );
  }

  /** Whether the page has several links of a pattern under labels of their own. */
  areTitles(pattern: LinkPattern): boolean {
    const words = pattern.fixed.map(([, value]) => value).filter((value) => /^\w+$/.test(value));
    const found = new Set<string>();
    return this.titled.some(
      ({ url }) =>
        words.every((word) => url.includes(word)) && fitsLinkPattern(url, pattern) && found.add(url).size > 1,
    );
  }

  #near(anchor: Anchor, reach: number): Anchor[] {
    const place = this.#places.get(anchor) ?? 0;
    return this.#anchors.slice(Math.max(0, place - reach), place + reach + 1);
  }

  /** Undefined if the box is a section, whose "See all" leads to more of its titles. */
  #inRow(
    box: DomNode,
    { url }: Anchor,
    links: Anchor[],
    pattern: LinkPattern,
    isWanted: (url: string) => boolean,
  ): RowLink | undefined {
    const titles = links.filter((link) => link.label && !this.#repeats.has(link));
    const isUntitled = titles.length === 0;
    const rate = (link: Anchor): number =>
      Number(isWanted(link.url)) * 1000 + (isUntitled ? -partsOf(link.url).size : link.label.length / 10);
    const own = (isUntitled ? links : titles).toSorted((a, b) => rate(b) - rate(a))[0]?.url ?? url;
    const ids = [...partsOf(url)]
      .filter(([at]) => !pattern.fixed.some(([place]) => place === at))
      .map(([, value]) => value);
    const marks = [box, ...within(box.dom, box)].flatMap(({ attribs }) => [
      attribs.id,
      attribs.value,
      attribs['data-id'],
    ]);
    const sharesId = own !== url && holdsAny([...partsOf(own).values(), ...marks], ids);
    const hasMany = [...groupBy(titles, (title) => folderOf(title.url)).values()].some(
      (some) => countUrls(some) >= SECTION_TITLES,
    );
    if ((hasMany && !sharesId) || (!isUntitled && own.startsWith(`${url.replace(/\/$/, '')}/`))) return undefined;
    const hasVerb = pattern.fixed.some(([at]) => at.startsWith('query'));
    return { url, own, isUntitled, pattern, namesRow: sharesId, hasVerb };
  }
}
