// Makes one column of those that are the same value in different places, and drops those that add nothing.

import { groupBy } from '../../../model/groups.ts';
import { type DomNode, isHeading } from '../../formats/dom.ts';
import { linkFormOf } from '../likeness.ts';
import { type Column, nodesOf, textsOf } from './column.ts';
import { marksOf } from './marks.ts';
import { isOwnPrice, withFormerPrices } from './prices.ts';
import { firstOf, type Role } from './roles.ts';

/** What two columns must share to be the same value; undefined if nothing shows what it is. */
function signatureOf(column: Column): string | undefined {
  const { kind, label, valueType, says, heading, roles } = column;
  const [node] = nodesOf(column);
  if (column.or || column.onlyWith || column.without || !node) return undefined;
  const ofText = (): string | undefined =>
    (isOwnPrice(column) && `price ${column.isFormerPrice}`) ||
    label ||
    (valueType === 'date' && valueType) ||
    (node.closest(isHeading) && 'heading') ||
    marksOf(column)[0] ||
    (node.nodeName === 'a' ? linkFormOf(node) : roles[0]?.steps.slice(-2).join());
  const own = kind === 'link' ? (says ?? linkFormOf(node)) : kind === 'image' ? '' : ofText();
  return own === undefined
    ? undefined
    : [kind, heading, own, column.stages.filter((stage) => stage !== 'exact')].join();
}

const areExclusive = (one: Column, other: Column): boolean =>
  [...other.values.keys()].every((item) => !one.values.has(item));

/** Whether two columns stand at the head of one element by turns, in markup that differs only in its class. */
function takeTurns(one: Column, other: Column): boolean {
  const [role, otherRole] = [one.roles[0], other.roles[0]] as [Role, Role];
  const isPlain = (column: Column): boolean =>
    column.kind === one.kind &&
    !column.label &&
    !column.says &&
    !column.without &&
    !column.or &&
    !column.onlyWith &&
    !column.isFormerPrice &&
    column.valueType === one.valueType &&
    `${column.stages}` === `${one.stages}`;
  const isFirst = (node: DomNode): boolean =>
    node.place === 0 && node.nodeName === firstOf(role).nodeName && node.nodeValue === null;
  const areMost = one.values.size + other.values.size >= (role.parent?.nodes.length ?? 0) * 0.6;
  return (
    role.parent === otherRole.parent &&
    areMost &&
    [one, other].every((column) => isPlain(column) && nodesOf(column).every(isFirst))
  );
}

/** Like elements that follow one label are one list, however the markup wraps each. */
function withListsOfLabels(columns: Column[]): Column[] {
  const keyOf = (column: Column): string | Column => {
    const { kind, label, stages, valueType, without } = column;
    const [node] = nodesOf(column);
    const isMember =
      kind === 'text' && label && stages.length === 0 && !valueType && !without && node?.nodeName === 'a';
    return isMember ? `${label} ${node.attribs.class} ${column.heading}` : column;
  };
  return [...groupBy(columns, keyOf).values()].map((all) => {
    const values = groupBy(
      all.flatMap((column) => [...column.values]),
      ([item]) => item,
    );
    return all.length === 1
      ? (all[0] as Column)
      : {
          ...(all[0] as Column),
          kind: 'list',
          stages: ['all'],
          roles: all.flatMap(({ roles }) => roles),
          values: new Map([...values].map(([item, own]) => [item, own.map(([, text]) => text).join('\n')])),
        };
  });
}

export function mergeColumns(found: Column[]): Column[] {
  const merged: { signature: string | undefined; column: Column }[] = [];
  for (const column of withFormerPrices(
    found.filter(({ values, heading, kind }) => values.size > 0 || (heading && kind === 'text')),
  )) {
    const signature = signatureOf(column);
    const same = merged.find(
      (one) =>
        ((signature && one.signature === signature) || takeTurns(one.column, column)) &&
        areExclusive(one.column, column),
    );
    if (!same) merged.push({ signature, column });
    else
      same.column = {
        ...same.column,
        roles: [...same.column.roles, ...column.roles],
        stages: column.stages.length > same.column.stages.length ? column.stages : same.column.stages,
        values: new Map([...same.column.values, ...column.values]),
      };
  }
  return withListsOfLabels(merged.map(({ column }) => column));
}

/** Whether a column only says again what another says, as a card does for a narrow screen or in a picture's label. */
export function repeats(column: Column, other: Column): boolean {
  const isWords = ({ kind }: Column): boolean => kind !== 'link' && kind !== 'image';
  if (column === other || (column.kind !== other.kind && !(isWords(column) && isWords(other)))) return false;
  const isHeaded =
    column.kind === 'text' &&
    (column.heading !== other.heading || column.label !== other.label) &&
    Boolean(column.heading ?? column.label);
  // A link such as "Read more" may leave out what the title's has after its path.
  const arePathsOwn =
    column.says && new Set(textsOf(other).map((url) => url.replace(/\?.*/, ''))).size > other.values.size / 2;
  const plain = (text = ''): string =>
    column.kind === 'link'
      ? text.replace(arePathsOwn ? /\/*(?:[?#].*)?$/ : /\/*(?:#(?![!/]).*)?$/, '')
      : text.toLowerCase();
  // Two counts may well be equal in every item.
  const isTelling = column.valueType !== 'number' && (new Set(column.values.values()).size > 1 || !isWords(column));
  return (
    !isHeaded && isTelling && [...column.values].every(([item, text]) => plain(other.values.get(item)) === plain(text))
  );
}
