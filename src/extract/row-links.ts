// Links that every row of a list repeats, such as "Trash" or "Read more", told by structure and not by their words.

import { comparable, escapedForRegExp } from '../model/names.ts';
import { canonicalUrl, formOf, partsOf } from '../model/urls.ts';
import type { Dom, DomNode } from './dom.ts';
import { TEXT, within } from './dom.ts';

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
  /** It holds an id of its row's own address, or a fixed parameter as a verb would be. */
  namesRow: boolean;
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
  return (
    [new URL(url).origin, ...parts.keys()].join(' ') === form && fixed.every(([at, value]) => parts.get(at) === value)
  );
}

function groupBy<T>(members: T[], keyOf: (member: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const member of members) {
    const key = keyOf(member);
    if (groups.has(key)) groups.get(key)?.push(member);
    else groups.set(key, [member]);
  }
  return groups;
}

const countUrls = (anchors: Anchor[]): number => new Set(anchors.map(({ url }) => url)).size;
const folderOf = (url: string): string => url.replace(/[^/=]*\/?$/, '');
const lastPartOf = (url: string): string => url.slice(folderOf(url).length).replace(/\/$/, '');

/** The links of a page, in its order. */
export function anchorsIn(dom: Dom): Anchor[] {
  const anchors = dom.nodes.flatMap((node): Anchor[] => {
    const url = node.nodeName === 'a' && node.attribs.href !== undefined && canonicalUrl(node.attribs.href, dom.base);
    const words = url && within(dom, node).find((one) => one.nodeType === TEXT && one.nodeValue?.trim());
    return url ? [{ url, node, label: words ? comparable(words.nodeValue ?? '') : '' }] : [];
  });
  return anchors.map((anchor, index) => {
    const title = anchors
      .slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS)
      .find(
        ({ label, url }) =>
          label.length > 3 &&
          label !== anchor.label &&
          url !== anchor.url &&
          new RegExp(`(?<![\\p{L}\\d])${escapedForRegExp(label)}(?![\\p{L}\\d])`, 'u').test(
            anchor.label.includes(label) ? anchor.label : '',
          ),
      );
    return title ? { ...anchor, label: anchor.label.replace(title.label, '').trim() } : anchor;
  });
}

/** Icons have no label to repeat, so they are alike if their addresses are, but for numbers and a neighbour's name. */
function shapeOf({ url }: Anchor, neighbours: Anchor[]): string {
  const names = neighbours.filter(({ label }) => label).map((one) => lastPartOf(one.url));
  return url.replace(/[^/?&=]+/g, (part, at) => (at > 8 && (/\d/.test(part) || names.includes(part)) ? '*' : part));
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

/** The links that rows repeat. Of a row with no title, `isWanted` says which link is likeliest to be its own. */
export function rowLinksIn(
  anchors: Anchor[],
  isWanted: (url: string) => boolean = () => false,
): { repeated: RowLink[]; titled: Anchor[] } {
  const places = new Map(anchors.map((anchor, index) => [anchor, index]));
  const near = (anchor: Anchor, reach: number): Anchor[] =>
    anchors.slice(Math.max(0, (places.get(anchor) ?? 0) - reach), (places.get(anchor) ?? 0) + reach + 1);
  const groups = [...groupBy(anchors, (anchor) => anchor.label || shapeOf(anchor, near(anchor, NEIGHBOURS))).values()];
  const titled = groups.filter((group) => group[0]?.label && countUrls(group) === 1).flat();
  const [isTitled, titledUrls] = [new Set(titled), new Set(titled.map(({ url }) => url))];
  const columns = groups
    .filter((group) => countUrls(group) > 1)
    .flatMap((group) => [...groupBy(group, ({ url }) => formOf(url)).values()]);
  const inColumn = new Set(columns.flat());

  const repeated = columns
    .filter((column) => countUrls(column) > 1 && column.some(({ url }) => !titledUrls.has(url)))
    .flatMap((column) => {
      const pattern = patternOf([...new Set(column.map(({ url }) => url))]);
      const rows = [...rowsOf(column)].map(([row, anchor]) => ({
        anchor,
        links: near(anchor, MOST_LINKS_IN_ROW).filter(({ node }) => row.contains(node)),
      }));
      const rowsByUrl = groupBy(
        rows.flatMap(({ links }) => [...new Set(links.map(({ url }) => url))]),
        (url) => url,
      );
      const isOfOneRow = ({ url }: Anchor): boolean => rowsByUrl.get(url)?.length === 1;
      // Two products of one name are still titles, and an author or a category stands in several rows.
      if (looksTitled(pattern, titled)) return [];
      return rows.flatMap(({ anchor, links }): RowLink[] => {
        if (titledUrls.has(anchor.url) || !isOfOneRow(anchor) || links.length > MOST_LINKS_IN_ROW) return [];
        const titles = links.filter((link) => isTitled.has(link) && isOfOneRow(link));
        const rate = ({ url, label }: Anchor): number =>
          Number(isWanted(url)) * 1000 + (titles.length > 0 ? label.length / 10 : -partsOf(url).size);
        const [{ url: own } = anchor] = (
          titles.length > 0 ? titles : links.filter((link) => inColumn.has(link) && isOfOneRow(link))
        ).toSorted((a, b) => rate(b) - rate(a));
        const ids = [...partsOf(anchor.url)]
          .filter(([at]) => !pattern.fixed.some(([place]) => place === at))
          .map(([, value]) => value);
        const sharesId =
          own !== anchor.url &&
          [...partsOf(own).values()].some(
            (part) => ids.includes(part) || part.split(/\W/).some((word) => ids.includes(word)),
          );
        // "See all" below a few titles leads to more of them.
        const isSection =
          !sharesId &&
          [...groupBy(titles, ({ url }) => folderOf(url)).values()].some((some) => countUrls(some) >= SECTION_TITLES);
        if (isSection || (titles.length > 0 && own.startsWith(`${anchor.url.replace(/\/$/, '')}/`))) return [];
        const namesRow = sharesId || pattern.fixed.some(([at]) => at.startsWith('query'));
        return [{ url: anchor.url, own, isUntitled: titles.length === 0, pattern, namesRow }];
      });
    });
  return { repeated, titled };
}

/** Whether a page has several links of a pattern under labels of their own, which makes them titles. */
export function looksTitled(pattern: LinkPattern, titled: Anchor[]): boolean {
  const words = pattern.fixed.map(([, value]) => value).filter((value) => /^\w+$/.test(value));
  const found = new Set<string>();
  return titled.some(
    ({ url }) => words.every((word) => url.includes(word)) && fitsLinkPattern(url, pattern) && found.add(url).size > 1,
  );
}
