// Finds and names the parts of a list's items, and writes them down as expressions.

import { type DomNode, fold, isShownText, within } from '../../formats/dom.ts';
import { rawText } from '../../selectors/node-values.ts';
import { isForScreenReaders, isTemplateText } from '../../selectors/shown-values.ts';
import { compileXPath, selectNodes } from '../../selectors/xpath.ts';
import { isMeaningful, tagOf } from '../list-xpath.ts';
import { Template } from './boilerplate.ts';
import type { Column } from './column.ts';
import { ColumnFinder } from './find-columns.ts';
import { mergeColumns } from './merge.ts';
import { nameColumns } from './naming.ts';
import { alignParts, firstOf, type Role, rolesIn } from './roles.ts';

export interface LearnedFields {
  /** XPath from the item and its stages, by field name. */
  fields: Record<string, string>;
  /** The fields that some items lack. */
  optional: string[];
  /** Expressions for the fields that depend on a bundler's class or on their exact nesting. */
  lasting: Record<string, string>;
  /** What is left out on purpose: XPath, or `text:` and the words of a label or a button. */
  skip: string[];
}

const SAMPLE_SIZE = 100;

/** A sample that reaches to the end of a long list, where other parts may appear. */
function spreadOver(items: DomNode[]): DomNode[] {
  const stride = Math.ceil(items.length / SAMPLE_SIZE);
  return items.filter((_, index) => index < 10 || index % stride === 0);
}

/** Writes the XPath of roles, as short as the sample allows. */
class PathWriter {
  readonly #items: DomNode[];

  constructor(items: DomNode[]) {
    this.#items = items;
  }

  /** It finds the role's nodes, and nothing in the items that lack it. */
  pathOf(role: Role, isEvery = role.nodes.length > new Set(role.items).size): string {
    const { steps } = role;
    const full = steps.join('/') || '.';
    const unplaced = (path: string): string => path.replace(/(?<!\*|dt|node\(\)|:'\)\])\[1\](?=\/|$)/g, '');
    const plain = (path: string): string => unplaced(path.replaceAll('[not(@class)]', ''));
    const marked = steps.findLastIndex((step) => /has-class|@itemprop|starts-with|^(?:h\d|img|time)\b/.test(step));
    const anywhere =
      marked >= 0 && !steps[0]?.includes('following-') ? [`.//${plain(steps.slice(marked).join('/'))}`] : [];
    return [...anywhere, plain(full), unplaced(full)].find((path) => this.#fits(path, role, isEvery)) ?? full;
  }

  /** A path that needs no class of a bundler's; undefined if the usual one does not either, or there is none. */
  lastingPathOf(role: Role): string | undefined {
    const path = this.pathOf(role);
    const node = firstOf(role);
    const names = [...path.matchAll(/has-class\('(.*?)'\)/g)];
    if (/^\.(?:$|\/\/)|^\*\[|^following/.test(path) && names.every(([, name]) => isMeaningful(name ?? '')))
      return undefined;
    if (role.isMany || node.nodeValue !== null) return undefined;
    const twins = `.//${tagOf(node)}${node.nodeName === 'div' ? '[text()[normalize-space()]]' : ''}`;
    const all = selectNodes(twins, this.#items[role.items[0] as number] as DomNode);
    const byPlace = [
      `(${twins})[${all.indexOf(node) + 1}]`,
      `(${twins})[last() - ${all.length - 1 - all.indexOf(node)}]`.replace(' - 0]', ']'),
    ];
    return byPlace.find((choice) => this.#fits(choice, role, false));
  }

  expressionOf(
    column: Column,
    paths = column.roles.map((role) => this.pathOf(role, role.isMany || column.stages.includes('all'))),
  ): string {
    const { attribute, without, stages, or, onlyWith } = column;
    const condition = onlyWith ? `self::node()[${onlyWith.roles.map((role) => this.pathOf(role)).join(' | ')}]/` : '';
    const heads = paths.map((path) => condition + (attribute ? `${path}/@${attribute}`.replace(/^\.\/@/, '@') : path));
    return [
      [...new Set(heads)].join(' | '),
      ...(without?.length ? [`without:${without.map(({ steps }) => steps.at(-1)).join(' | ')}`] : []),
      ...stages,
      ...(or ? [`or:xpath:${or.roles.map((role) => this.pathOf(role)).join(' | ')}`] : []),
    ].join(' |> ');
  }

  #fits(path: string, { nodes, items }: Role, isEvery: boolean): boolean {
    const xpath = compileXPath(path);
    return this.#items.every((item, index) => {
      const found = selectNodes(xpath, item);
      const own = nodes.filter((_, at) => items[at] === index);
      return found[0] === own[0] && (!isEvery || found.length === own.length);
    });
  }
}

/** What no field takes on purpose. Words are kept as such, so that other words in their place are not lost. */
function skipsOf(root: Role, template: Template, taken: Column[], dropped: Column[], writer: PathWriter): string[] {
  const wholes = new Set(taken.flatMap(({ kind, roles }) => (kind === 'text' || kind === 'list' ? roles : [])));
  const isInWhole = ({ parent }: Role): boolean => parent !== undefined && (wholes.has(parent) || isInWhole(parent));
  const skipsIn = (role: Role): string[] => {
    const kind = template.kindOf(role);
    const isRowOfActions = !kind && isInWhole(role) && !template.says(role) && template.holdsControls(role);
    if (!kind) return isRowOfActions ? [writer.pathOf(role, true)] : role.children.flatMap(skipsIn);
    const texts = role.nodes
      .flatMap((node) => [node, ...within(node.dom, node)])
      .filter((node) => (kind === 'hidden' ? node.nodeValue?.trim() : isShownText(node)));
    const isKnownAnyway = role.nodes.every((node) => isForScreenReaders(node) && !node.layout.includes('clipped'));
    if (texts.length === 0 || isKnownAnyway) return [];
    if (kind === 'hidden' || (kind !== 'label' && isInWhole(role))) return [writer.pathOf(role, true)];
    const words = texts.filter((node) => !isTemplateText(node) && !node.closest(isForScreenReaders));
    return [...new Set(words.map((node) => `text:${fold(rawText(node)).trim()}`))].slice(0, 12);
  };
  const repeated = dropped.filter(
    ({ kind, without, stages }) =>
      (kind === 'text' || kind === 'list') && !without && !stages.some((one) => one.startsWith('piece')),
  );
  return [
    ...new Set([
      ...skipsIn(root),
      ...repeated.flatMap(({ roles }) =>
        roles
          .filter((role) => !rolesIn(role).some((inner) => wholes.has(inner)))
          .map((role) => writer.pathOf(role, true)),
      ),
    ]),
  ];
}

/** `pages` has the items of each page that was seen. `beside` has the XPath steps to an item's parts that stand outside it. */
export function fieldsOf(pages: DomNode[][], beside: string[] = []): LearnedFields {
  const items = pages.flatMap(spreadOver);
  const root = alignParts(
    items,
    Object.fromEntries(beside.map((step) => [step, items.map((item) => selectNodes(step, item)[0])])),
  );
  const template = new Template(root);
  const writer = new PathWriter(items);
  const finder = new ColumnFinder(template, items);
  const { named, dropped } = nameColumns(mergeColumns(root.children.flatMap((role) => finder.columnsIn(role))), items);
  const isWhole = ({ values }: Column): boolean => values.size === items.length;
  const lasting = named.flatMap(([name, column]) => {
    const path =
      isWhole(column) && column.roles.length === 1 && !column.without && writer.lastingPathOf(column.roles[0] as Role);
    return path ? [[name, writer.expressionOf(column, [path])]] : [];
  });
  return {
    fields: Object.fromEntries(named.map(([name, column]) => [name, writer.expressionOf(column)])),
    optional: named.flatMap(([name, column]) => (isWhole(column) ? [] : name)),
    lasting: Object.fromEntries(lasting),
    skip: skipsOf(
      root,
      template,
      named.map(([, column]) => column),
      dropped,
      writer,
    ),
  };
}

/** The XPath from each item to the part that this element is in one of them. */
export function pathToPart(items: DomNode[], part: DomNode): string | undefined {
  if (items.includes(part)) return '.';
  const role = rolesIn(alignParts(items, {})).findLast(({ nodes }) => nodes.includes(part));
  return role && new PathWriter(items).pathOf(role);
}
