// Tells apart the parts of a record that have the same tag and no class, so that a missing one does not shift the rest.
import { type DomNode, fold, isHeading, within } from '../formats/dom.ts';
import { rawText } from '../selectors/node-values.ts';
import { quoted } from '../selectors/xpath.ts';

/** An XPath predicate, and the same test on a node. */
export interface Trait {
  test: string;
  holds(node: DomNode): boolean;
}

const LONGEST_BADGE = 25;
const MOST_PARTS = 20;
const textOf = (node: DomNode): string => fold(rawText(node)).trim();
const labelOf = (node: DomNode): string | undefined => /^[^\d:：]{1,30}[:：](?!\/)/.exec(textOf(node))?.[0];

function kindOf(node: DomNode): string {
  return (
    textOf(node)
      .replace(/\p{L}+(?: \p{L}+)*/gu, 'a')
      .replace(/\d+/g, '0')
      .slice(0, 8) + node.children.length
  );
}

/** The texts of parts that only some records have, before their usual ones: "Featured", "Sold out". */
function badgesIn(items: DomNode[]): string[] {
  const rows = items.flatMap((item) =>
    [item, ...within(item.dom, item)].flatMap(({ children }) => (children.length > 1 ? [children] : [])),
  );
  const groups = rows.flatMap((children) => {
    const unmarked = children.slice(0, MOST_PARTS).filter(({ attribs }) => !attribs.class);
    return [...new Set(unmarked.map(({ nodeName }) => nodeName))].map((tag) =>
      unmarked.filter(({ nodeName }) => nodeName === tag),
    );
  });
  const placeOf = ([first]: DomNode[], length: number): string =>
    `${first?.parentNode?.nodeName}.${first?.parentNode?.attribs.class}/${first?.nodeName} ${length}`;
  const byPlace = new Map<string, DomNode[][]>();
  for (const group of groups) {
    const same = byPlace.get(placeOf(group, group.length)) ?? [];
    byPlace.set(placeOf(group, group.length), same);
    same.push(group);
  }
  const badges = groups.flatMap((group) => {
    const usual = byPlace.get(placeOf(group, group.length - 1)) ?? [];
    if (usual.length < items.length / 2) return [];
    const fit = (without: DomNode): number =>
      group.filter((one) => one !== without).filter((one, at) => kindOf(one) === kindOf(usual[0]?.[at] as DomNode))
        .length;
    const [extra] = group.toSorted((a, b) => fit(b) - fit(a));
    const isShift = extra && extra !== group.at(-1) && fit(extra) > fit(group.at(-1) as DomNode);
    return isShift && textOf(extra).length <= LONGEST_BADGE && !labelOf(extra) ? [textOf(extra)] : [];
  });
  return [...new Set(badges)].slice(0, 4);
}

/** For the items of one list: the traits by which an unmarked element is known among its twins. */
export function traitFinder(items: DomNode[]): (node: DomNode) => Trait[] {
  const sign = items.map((item) => /\p{Sc}/u.exec(rawText(item))?.[0]).find(Boolean);
  const isCommon = (test: (item: DomNode) => boolean): boolean => items.filter(test).length > items.length / 2;
  const price: Trait[] =
    sign && isCommon((item) => rawText(item).includes(sign))
      ? [{ test: `contains(., '${sign}')`, holds: (node) => rawText(node).includes(sign) }]
      : [];
  const badges = badgesIn(items).map(
    (text): Trait => ({ test: `normalize-space() = ${quoted(text)}`, holds: (node) => textOf(node) === text }),
  );
  return (node) => {
    if (node.attribs.class || isHeading(node) || node.nodeName === 'a') return [];
    const label =
      node.children.length > 0 || items.filter((item) => rawText(item).includes(labelOf(node) ?? '\0')).length > 1
        ? labelOf(node)
        : undefined;
    if (label)
      return [{ test: `starts-with(normalize-space(), ${quoted(label)})`, holds: (one) => labelOf(one) === label }];
    const traits = [...badges, ...(node.children.length === 0 ? price : [])];
    const own = traits.find(({ holds }) => holds(node));
    return own ? [own] : traits.map(({ test, holds }) => ({ test: `not(${test})`, holds: (one) => !holds(one) }));
  };
}
