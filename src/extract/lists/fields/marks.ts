// What a site's markup calls a value.

import { groupBy } from '../../../model/groups.ts';
import { wordsOf } from '../../../model/names.ts';
import { remembered } from '../../../model/remembered.ts';
import { LAYOUT_CLASS, STYLE_CLASS, VAGUE_WORD } from '../../../model/words/markup-names.ts';
import type { Dom, DomNode } from '../../formats/dom.ts';
import { isMeaningful } from '../list-xpath.ts';
import type { Column } from './column.ts';
import { firstOf, type Role } from './roles.ts';

/** A class without its block, its modifier and a bundler's hash: `card__title--big` and `Card_title__x8Fq3` give `title`. */
function ownPartOf(name: string): string {
  const ofModule = /^[A-Za-z]+_([a-z][A-Za-z]+)__[\w-]{5}$/.exec(name)?.[1];
  return ofModule ?? (name.replace(/--.*/, '').split('__').at(-1) as string);
}

/** A value may be shown in a few kinds of place, such as the list, a side column and a quotation. */
const MOST_PLACES = 3;

const usesOfClasses = remembered((dom: Dom) =>
  groupBy(
    dom.nodes.flatMap((node) => (node.hidden ? [] : node.classes.map((name) => ({ name, node })))),
    ({ name }) => name,
  ),
);

/** A class for a style, such as an animation or a colour, is put on all sorts of elements. One for a value is on that value. */
function isOwnClass(name: string, own: DomNode): boolean {
  const kindOf = (node: DomNode): string =>
    `${node.nodeName} ${node.parentNode?.nodeName} ${node.parentNode?.classes[0]}`;
  const uses = usesOfClasses(own.dom).get(name) ?? [];
  const kinds = groupBy(uses, ({ node }) => kindOf(node));
  return kinds.size <= MOST_PLACES || (kinds.get(kindOf(own))?.length ?? 0) * 2 > uses.length;
}

function marksOn(node: DomNode, nodes: DomNode[], isForName: boolean): string[] {
  const { itemprop, 'data-testid': test, rel } = node.attribs;
  const shared = node.classes.filter(
    (name) => nodes.filter(({ classes }) => classes.includes(name)).length >= nodes.length * 0.8,
  );
  const names = shared
    .filter((name) => ![LAYOUT_CLASS, STYLE_CLASS].some((style) => style.test(name.replaceAll('_', '-'))))
    .filter((name) => !isForName || isOwnClass(name, node))
    .map(ownPartOf);
  // Every thing has a name, so the thing that it is of says more.
  const isScope = ({ attribs }: DomNode): boolean => 'itemscope' in attribs;
  const isTitle = node.closest(({ nodeName }) => /^h[1-3]$/.test(nodeName)) !== undefined;
  const owner = itemprop === 'name' && !isTitle ? node.parentNode?.closest(isScope) : undefined;
  const isPart = owner?.parentNode?.closest(isScope) && !/^item(?:ListElement)?$/.test(owner.attribs.itemprop ?? '');
  const ofOwner = owner && isPart ? (owner.attribs.itemprop ?? owner.classes[0]) : undefined;
  return [
    ofOwner ?? itemprop,
    ...names,
    test,
    node.nodeName === 'address' && 'address',
    /\b(?:author|category|tag)\b/.exec(rel ?? '')?.[0],
  ].flatMap((name) => (name && isMeaningful(name) ? wordsOf(name) : []));
}

/** The words that mark a column's element, its only child, and the elements that hold little else. The nearest come first. */
export function marksOf({ roles, isPiece }: Column, isForName = false): string[] {
  if (isPiece) return [];
  const chain: Role[] = [];
  const isFilled = ({ nodes }: Role): boolean => nodes.some((node) => !node.hidden && node.end > node.order + 1);
  for (let role = roles[0]; role?.parent; role = role.parent) {
    chain.push(role);
    const others = role.parent.children.filter(
      (one) =>
        one !== role &&
        firstOf(one).nodeName !== '#text' &&
        firstOf(one).nodeName !== 'svg' &&
        (isFilled(one) || firstOf(one).firstChild),
    );
    if (others.filter((one) => !isLabelLike(one)).length > 0) break;
  }
  const inner = roles[0]?.children.length === 1 ? roles[0].children : [];
  return [...chain, ...inner].flatMap((role) => marksOn(firstOf(role), role.nodes, isForName));
}

const isLabelLike = ({ nodes }: Role): boolean =>
  nodes.length > 1 &&
  new Set(
    nodes.map((node) =>
      node.dom.nodes
        .slice(node.order, node.end + 1)
        .map(({ nodeValue }) => nodeValue?.trim())
        .join(''),
    ),
  ).size === 1;

/** A mark as a name, without the words that say nothing: `entry-meta-location` gives `location`. Empty if none is left. */
export function nameFrom(mark: string, ofItem: string[]): string {
  const words = mark.split(' ').filter((word) => !VAGUE_WORD.test(word) && word.length > 2);
  const own = words.filter((word) => !ofItem.includes(word));
  return own.slice(-3).join('_');
}
