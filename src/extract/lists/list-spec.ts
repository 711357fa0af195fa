import type { DomNode } from '../formats/dom.ts';
import type { RecordsSpec } from '../spec.ts';
import { fieldsOf } from './dom-fields.ts';
import { lastingXPath, xpathOfList } from './list-xpath.ts';
import type { DomList } from './repeats.ts';
import { asUnits } from './siblings.ts';

/** Writes down a list that was found: its XPath and its fields. `later` are its items on further pages. */
export function specOfList(
  { items, siblings }: Pick<DomList, 'items' | 'siblings'>,
  later: DomNode[][] = [],
  xpath?: string,
): RecordsSpec {
  const { dom } = items[0] as DomNode;
  // Cells that span rows shift the others, which only the table's own layout can undo.
  const spans = !siblings && items.some(({ children }) => children.some(({ attribs }) => Number(attribs.rowspan) > 1));
  const table = spans ? items[0]?.closest(({ nodeName }) => nodeName === 'table') : undefined;
  if (table) return { table: xpathOfList(dom, [table]) };
  const { fields, optional, lasting } = fieldsOf(
    [items, ...later].map((page) => ({ items: siblings ? asUnits(page.slice(0, 200)) : page })),
  );
  const own = xpath ?? xpathOfList(dom, items);
  const other = lastingXPath(dom, items);
  const fallback = {
    ...(other && other !== own && { xpath: other }),
    ...(Object.keys(lasting).length > 0 && { fields: lasting }),
  };
  return {
    xpath: own,
    visible: true,
    siblings,
    fields,
    optional,
    rest: 'other' in fields ? 'other_text' : 'other',
    fallback: Object.keys(fallback).length > 0 ? fallback : undefined,
  };
}
