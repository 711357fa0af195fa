// A table's cells are learned by their places. Another page's table may have other columns, or the same in another order.

import { unusedName } from '../model/names.ts';
import type { DomNode } from './formats/dom.ts';
import { columnName } from './lists/fields/headings.ts';
import { isCell } from './lists/fields/roles.ts';
import type { FieldSpec } from './selectors/fields.ts';
import type { RecordsSpec } from './spec.ts';

/** A step to a cell of the row, where an expression or one of its paths begins. */
const CELL_STEP = /(?<=^|\| |xpath:|self::node\(\)\[|self::node\(\)\[[^|]*\]\/)\*\[(\d+)\]/g;

/** The heading of each of a row's cells; undefined unless most have one. */
export function headingsOfCells({ children }: DomNode): string[] | undefined {
  const headings = children.length > 1 && children.every(isCell) ? children.map((cell) => columnName(cell) ?? '') : [];
  return headings.filter(Boolean).length * 2 > headings.length ? headings : undefined;
}

/**
 * How to read rows under these headings, by a spec that was learned under others. Undefined if no column has moved.
 * A heading that differs in its place has been reworded, unless the table is of `another` record.
 */
export function withColumnsMoved(spec: RecordsSpec, now: string[], another: boolean): RecordsSpec | undefined {
  const { header = [], fields, known = {}, skip, rest } = spec;
  const left: (string | undefined)[] = [...now];
  const places = header.map((heading) => {
    const place = left.indexOf(heading);
    if (place >= 0) left[place] = undefined;
    return place;
  });
  const isInPlace = places.every((place, at) => place === at || (place < 0 && !another));
  if ((isInPlace && now.length === header.length) || places.every((place) => place < 0)) return undefined;
  const moved = (text: string): string => text.replace(CELL_STEP, (_, cell) => `*[${(places[cell - 1] ?? -1) + 1}]`);
  const movedIn = <T extends FieldSpec>(all: Record<string, T>): [string, T][] =>
    Object.entries(all).map(([name, field]) => [name, typeof field === 'string' ? (moved(field) as T) : field]);
  const taken = new Set(Object.keys({ ...fields, ...known }));
  const added = left.flatMap((heading, at) => (rest && heading ? [[unusedName(heading, taken), `*[${at + 1}]`]] : []));
  return {
    ...spec,
    fields: fields && Object.fromEntries([...movedIn(fields), ...added]),
    known: Object.fromEntries([...movedIn(known), ...added]),
    skip: skip?.map(moved),
  };
}
