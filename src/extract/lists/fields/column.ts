// A value of a list's items, on its way to becoming a field.

import type { DomNode } from '../../formats/dom.ts';
import type { Role } from './roles.ts';
import { commonValueType, type ValueType } from './value-types.ts';

export interface Column {
  kind: 'text' | 'list' | 'link' | 'image' | 'icon' | 'stated';
  /** Where it is read from. No item has more than one of them. */
  roles: Role[];
  attribute?: string;
  /** The roles within it that are columns of their own. */
  without?: Role[];
  stages: string[];
  /** By the number of the item. */
  values: Map<number, string>;
  valueType?: ValueType;
  /** What the page calls it: beside the value, and over its cell. */
  label?: string;
  heading?: string;
  /** For a link: the words that it has in every item. */
  says?: string;
  /** It is read where this other column has no value; it is read only where this other one has one. */
  or?: Column;
  onlyWith?: Column;
  isFormerPrice?: boolean;
  /** It is one of several values in a line, so its element's marks are not its own. */
  isPiece?: boolean;
}

export type Names = Pick<Column, 'label' | 'heading'>;

export const textsOf = ({ values }: Column): string[] => [...values.values()];
export const nodesOf = ({ roles }: Column): DomNode[] => roles.flatMap(({ nodes }) => nodes);

/** `texts` has one for each of the role's nodes. */
export function columnOf(
  kind: Column['kind'],
  role: Role,
  texts: (string | undefined)[],
  rest: Partial<Column>,
): Column {
  const values = new Map<number, string>();
  for (const [index, text] of texts.entries()) {
    const item = role.items[index] as number;
    if (text && (kind === 'stated' || !role.nodes[index]?.hidden))
      values.set(item, values.has(item) ? `${values.get(item)}\n${text}` : text);
  }
  return { kind, roles: [role], stages: [], values, valueType: commonValueType([...values.values()]), ...rest };
}
