// Aligns the parts of a list's items. A role is the same part in each item that has it, with the XPath that leads there.

import { groupBy } from '../../../model/groups.ts';
import { agreement } from '../../../model/statistics.ts';
import { STATE_CLASS } from '../../../model/words/markup-names.ts';
import { type DomNode, ELEMENT, isHeading, isHiddenByMarkup, mayBeShown, TEXT, within } from '../../formats/dom.ts';
import { childNodesOf, normalized } from '../../selectors/node-values.ts';
import { seenText } from '../../selectors/shown-values.ts';
import { quoted } from '../../selectors/xpath.ts';
import { linkFormOf } from '../likeness.ts';
import { classTest, isMeaningful, tagOf } from '../list-xpath.ts';
import { linkOf, type Trait, type Twins, traitFinder } from './traits.ts';
import { commonValueType, meanLength, shareOf } from './value-types.ts';

export interface Role {
  /** XPath steps from the item. */
  steps: string[];
  parent?: Role;
  children: Role[];
  /** Its nodes in all the items, and the number of each one's item. */
  nodes: DomNode[];
  items: number[];
  /** It stands several times in a row, as tags or paragraphs do. */
  isMany: boolean;
  /** The label by which it is told from its twins. */
  label?: string;
}

type ClassChooser = (node: DomNode) => string | undefined;

const MOST_IN_PLACE = 6;
const DEEPEST = 40;
const MOST_APART = 12;
const LEAST_PARAGRAPH = 50;

export const firstOf = ({ nodes }: Role): DomNode => nodes[0] as DomNode;
export const isCell = ({ nodeName }: DomNode): boolean => nodeName === 'td' || nodeName === 'th';
export const statesValue = ({ nodeName, attribs }: DomNode): boolean =>
  /^(?:meta|link)$/.test(nodeName) && 'itemprop' in attribs;
export const rolesIn = (role: Role): Role[] => [role, ...role.children.flatMap(rolesIn)];

/** For each element of the items, the class that marks its role: the one that the most items have. */
function classChooser(all: DomNode[]): ClassChooser {
  const items = new Map<string, number>();
  const uses = new Map<string, number>();
  for (const item of all) {
    const names = within(item.dom, item).flatMap((node) => node.classes);
    for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
    for (const name of new Set(names)) items.set(name, (items.get(name) ?? 0) + 1);
  }
  const count = (counts: Map<string, number>, name: string): number => counts.get(name) ?? 0;
  const comesAndGoes = (name: string): boolean =>
    /^lazy|loaded$/.test(name) || (STATE_CLASS.test(name) && !/[-_]/.test(name));
  return (node) =>
    node.classes
      .filter(
        (name) => (count(items, name) > 1 || !/\d/.test(name)) && !(node.nodeName === 'img' && comesAndGoes(name)),
      )
      .sort(
        (a, b) =>
          count(items, b) - count(items, a) ||
          count(uses, a) - count(uses, b) ||
          Number(isMeaningful(b)) - Number(isMeaningful(a)),
      )[0];
}

/** The step to a node and its twins, by its tag and its mark. */
function markOf(node: DomNode, classOf: ClassChooser): Trait {
  const { nodeName, attribs } = node;
  if (node.nodeType === TEXT)
    return { test: 'text()[normalize-space()]', holds: (one) => one.nodeType === TEXT && normalized(one) !== '' };
  const marked = (test: string, holds: Trait['holds']): Trait => ({
    test: tagOf(node) + test,
    holds: (one) => one.nodeName === nodeName && holds(one),
  });
  const { itemprop } = attribs;
  if (itemprop) return marked(`[@itemprop=${quoted(itemprop)}]`, (one) => one.attribs.itemprop === itemprop);
  const name = classOf(node);
  if (name) return marked(classTest(name), ({ classes }) => classes.includes(name));
  return 'class' in attribs || nodeName === 'img'
    ? marked('', () => true)
    : marked('[not(@class)]', (one) => !('class' in one.attribs));
}

/** A template keeps its long text in one place, counted from the start or from the end. What people write does not. */
function areWrittenFreely(twins: Twins): boolean {
  const longest = twins.flatMap((some) => {
    const lengths = some.map((node) => seenText(node).length);
    const at = lengths.indexOf(Math.max(...lengths));
    return (lengths[at] as number) >= LEAST_PARAGRAPH ? [[at, some.length - at]] : [];
  });
  return [0, 1].every((side) => agreement(longest.map((places) => places[side])) < 0.8) && longest.length > 1;
}

/** Whether twins are members of one list, as opposed to different facts that stand in a fixed order. */
function areAlike(twins: Twins): boolean {
  const counts = twins.map(({ length }) => length);
  const nodes = twins.flat();
  const most = Math.max(...counts);
  const [first] = nodes as [DomNode];
  if (most === 1 || first.nodeType === TEXT)
    return (
      first.nodeName === 'a' &&
      /\btags?\b/.test(`${first.attribs.rel} ${first.attribs.class} ${first.parentNode?.attribs.class}`)
    );
  const varies = new Set(counts).size > 1;
  if (most > MOST_IN_PLACE) return varies || new Set(nodes.map(({ children }) => children.length)).size === 1;
  const places = Array.from({ length: most }, (_, at) => twins.flatMap((some) => (some[at] ? seenText(some[at]) : [])));
  const texts = places.flat();
  if (first.nodeName === 'p' && places.every((some) => some.length < 3 || meanLength(some) >= LEAST_PARAGRAPH))
    return meanLength(texts) >= LEAST_PARAGRAPH;
  if (first.nodeName === 'p' && varies && areWrittenFreely(twins)) return true;
  const valueTypes = new Set(places.filter(({ length }) => length > 1).map(commonValueType));
  if (valueTypes.size > 1 || valueTypes.has('price') || valueTypes.has('date')) return false;
  if (texts.every((text) => text === '')) return true;
  const forms = nodes.map((node) => linkOf(node) && linkFormOf(node));
  const areLinks = forms.every((form) => form && form === forms[0]);
  const wander = shareOf(places[1] ?? [], (text) => places[0]?.includes(text)) > 0.2 && !valueTypes.has('number');
  const isListed =
    first.nodeName === 'li' || /tag|categor|label|badge|chip|pill/i.test(`${first.attribs.class} ${first.attribs.rel}`);
  const arePlain = nodes.every((node) => node.end - node.order <= 6);
  return (wander && arePlain) || (varies && (areLinks || isListed)) || (isListed && areLinks);
}

/** A card's own link may be cut in two by broken markup, and is no list for that. */
const areWholeCards = (twins: Twins): boolean =>
  shareOf(twins, ([node, other]) => node && !other && within(node.dom, node).some(isHeading)) > 0.5;

/** Nor is a link such as "Permalink" that each record repeats. */
const areOneLink = (twins: Twins): boolean =>
  twins.length > 2 &&
  new Set(twins.flat().map(normalized)).size === 1 &&
  twins.every(
    (some) => some.length > 1 && some.every(({ attribs: { href } }) => href && href === some[0]?.attribs.href),
  );

/** A node's parts that may hold something. What a style sheet hides is there for a reader with no browser. */
function partsOf(node: DomNode): DomNode[] {
  const isPart = (part: DomNode): boolean =>
    part.nodeType === TEXT
      ? /\S/.test(part.nodeValue ?? '')
      : part.nodeType === ELEMENT && mayBeShown(part) && !isHiddenByMarkup(part) && part.nodeName !== 'br';
  return node.hidden || node.nodeName === 'svg' ? [] : childNodesOf(node).filter(isPart);
}

type Step = Pick<Role, 'isMany' | 'label'> & { step: string };
/** The parts that one test leads to. */
type TraitGroup = Trait & { nodes: DomNode[] };

const byParent = (nodes: DomNode[]): Twins => [...groupBy(nodes, ({ parentNode }) => parentNode).values()];

function kindsOf(parts: DomNode[], classOf: ClassChooser): TraitGroup[] {
  return [...groupBy(parts, (part) => markOf(part, classOf).test).values()].flatMap((marked) => {
    const mark = markOf(marked[0] as DomNode, classOf);
    const traitsOf = traitFinder(byParent(marked));
    const described = marked.map((node) => ({ node, traits: traitsOf(node) }));
    return [...groupBy(described, ({ traits }) => traits.map(({ test }) => `[${test}]`).join(''))].map(
      ([tests, same]) => {
        const traits = same[0]?.traits ?? [];
        const holds = (node: DomNode): boolean => mark.holds(node) && traits.every((trait) => trait.holds(node));
        return { test: mark.test + tests, holds, label: traits[0]?.label, nodes: same.map(({ node }) => node) };
      },
    );
  });
}

/** A plain `p` must not stand in for a labelled one, or it would take that one's text wherever that comes first. */
function apartFrom(kind: TraitGroup, all: TraitGroup[]): TraitGroup {
  const narrower = all
    .filter((other) => other !== kind && other.nodes.some(kind.holds) && !kind.nodes.some(other.holds))
    .slice(0, MOST_APART);
  return {
    ...kind,
    test: kind.test + narrower.map(({ test }) => `[not(self::${test})]`).join(''),
    holds: (node) => kind.holds(node) && !narrower.some(({ holds }) => holds(node)),
  };
}

function stepsTo(parts: DomNode[], classOf: ClassChooser): Map<DomNode, Step> {
  // A cell is known by its place, unless it follows a label in a table of facts.
  const isPlaced = (node: DomNode): boolean =>
    isCell(node) &&
    !(node.parentNode?.children.length === 2 && /[:：]\s?$/.test(normalized(node.parentNode.children[0] as DomNode)));
  const steps = new Map<DomNode, Step>(
    parts.filter(isPlaced).map((cell) => [cell, { step: `*[${cell.place + 1}]`, isMany: false }]),
  );
  const kinds = kindsOf(
    parts.filter((part) => !steps.has(part)),
    classOf,
  );
  for (const { test, holds, label, nodes } of kinds.map((kind) => apartFrom(kind, kinds))) {
    const twins = byParent(nodes);
    const isMany = areAlike(twins) && !areWholeCards(twins) && !areOneLink(twins);
    for (const own of twins) {
      const matches = isMany ? [] : childNodesOf(own[0]?.parentNode as DomNode).filter(holds);
      for (const node of own)
        steps.set(node, { step: isMany ? test : `${test}[${matches.indexOf(node) + 1}]`, isMany, label });
    }
  }
  return steps;
}

function addChildren(parent: Role, classOf: ClassChooser): void {
  const parts = parent.steps.length < DEEPEST ? parent.nodes.map(partsOf) : [];
  const steps = stepsTo(parts.flat(), classOf);
  const roles = new Map<string, Role>();
  for (const [index, own] of parts.entries()) {
    let before: Role | undefined;
    for (const node of own) {
      const { step = '', isMany = false, label } = steps.get(node) ?? {};
      const role = roles.get(step) ?? {
        steps: [...parent.steps, step],
        parent,
        children: [],
        nodes: [],
        items: [],
        isMany,
        label,
      };
      if (!roles.has(step)) parent.children.splice(before ? parent.children.indexOf(before) + 1 : 0, 0, role);
      roles.set(step, role);
      role.nodes.push(node);
      role.items.push(parent.items[index] as number);
      if (!before || parent.children.indexOf(role) > parent.children.indexOf(before)) before = role;
    }
  }
  for (const role of parent.children) addChildren(role, classOf);
}

/** The role of the items themselves, with all the others within it. `beside` gives parts that stand outside an item. */
export function alignParts(items: DomNode[], beside: Record<string, (DomNode | undefined)[]> = {}): Role {
  const roleOf = (steps: string[], nodes: (DomNode | undefined)[], parent?: Role): Role => ({
    steps,
    parent,
    children: [],
    nodes: nodes.filter((node) => node !== undefined),
    items: nodes.flatMap((node, index) => (node ? index : [])),
    isMany: false,
  });
  const root = roleOf([], items);
  const outside = Object.entries(beside).map(([step, nodes]) => roleOf([step], nodes));
  const classOf = classChooser([root, ...outside].flatMap(({ nodes }) => nodes));
  for (const role of [root, ...outside]) addChildren(role, classOf);
  return { ...roleOf([], []), children: [root, ...outside.filter(({ nodes }) => nodes.length > 0)] };
}
