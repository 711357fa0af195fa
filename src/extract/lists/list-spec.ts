import type { DomNode } from '../formats/dom.ts';
import { isShownText } from '../formats/dom.ts';
import { headingsOfCells } from '../moved-columns.ts';
import { headerOf, subtableOf } from '../selectors/html-table.ts';
import { isTemplateText } from '../selectors/shown-values.ts';
import type { RecordsSpec } from '../spec.ts';
import type { ShownList } from './dom-list.ts';
import { fieldsOf } from './fields/learn-fields.ts';
import { headingsOver } from './headed-groups.ts';
import { isRevealed } from './hidden-content.ts';
import { leadOf } from './leading-text.ts';
import { inDocumentOrder, isInterloper, outermost } from './likeness.ts';
import { lastingXPath, sharedMark, xpathOfList } from './list-xpath.ts';
import { takesNeighbours } from './neighbours.ts';
import { hasOpenPanels } from './panels.ts';
import { asUnits } from './siblings.ts';
import { ownParts } from './threads.ts';

const isTable = ({ nodeName }: DomNode): boolean => nodeName === 'table';

/** Cells that span rows or columns shift the others, which only the table's own layout can undo. */
function hasSpans(rows: DomNode[]): boolean {
  const spans = (name: string) => (cell: DomNode) => Number(cell.attribs[name]) > 1;
  const ways = new Set(rows.map(({ children }) => children.slice(0, -1).map(spans('colspan')).indexOf(true)));
  return (
    rows.some(({ children }) => children.some(spans('rowspan'))) ||
    (ways.size > 1 && headerOf(rows[0] as DomNode).length > 0)
  );
}

/** The XPath from a row to the wide row below it, where a table keeps a note for some records. */
function noteBelow(rows: DomNode[]): string | undefined {
  const own = new Set(rows);
  const isWide = (row: DomNode | undefined): row is DomNode =>
    row !== undefined &&
    !own.has(row) &&
    !isInterloper(row) &&
    row.children.some(({ nodeName, attribs }) => nodeName === 'td' && Number(attribs.colspan) > 1);
  const notes = rows.map(({ parentNode, place }) => parentNode?.children[place + 1]).filter(isWide);
  return notes.length > 1 ? `following-sibling::*[1]${sharedMark(notes)}[td/@colspan]` : undefined;
}

/** The XPath from a link to the rest of its line, where that has its date or size. */
function textAfter(items: DomNode[]): string | undefined {
  const goesOn = ({ nextSibling: next }: DomNode): boolean =>
    next !== null && isShownText(next) && !isTemplateText(next);
  return items.filter(goesOn).length > items.length / 2 ? 'following-sibling::node()[1][self::text()]' : undefined;
}

function groupingOf({ text, items, siblings }: ShownList): Pick<RecordsSpec, 'part' | 'panels' | 'revealed'> {
  const headings = siblings ? [] : headingsOver(text, items);
  return {
    ...(headings.length > 0 && { part: xpathOfList(text.dom, headings) }),
    ...(hasOpenPanels(text.dom) && { panels: true }),
    ...(isRevealed(text.dom) && { revealed: true }),
  };
}

/** Writes down a list that was found: its XPath and its fields. `later` are its items on further pages. */
export function specOfList(list: ShownList, later: DomNode[][] = [], xpath?: string): RecordsSpec {
  const { items, siblings } = list;
  const { dom } = list.text;
  const grouping = groupingOf(list);
  const isTabular = !siblings && items[0]?.nodeName === 'tr';
  const isWholeTable = isTabular && subtableOf(items[0] as DomNode) === undefined;
  const tables =
    isWholeTable && hasSpans(items) ? inDocumentOrder(items.flatMap((row) => row.closest(isTable) ?? [])) : [];
  if (tables.length > 0) return { table: xpathOfList(dom, tables), visible: true, ...grouping };
  const beside = siblings ? undefined : isTabular ? !grouping.part && noteBelow(items) : textAfter(items);
  const linesBefore = (siblings && leadOf(items).lines) || undefined;
  const { fields, optional, lasting, skip } = fieldsOf(
    [items, ...later].map((page) =>
      siblings ? asUnits(page.slice(0, 201), linesBefore).slice(0, 200) : ownParts(page),
    ),
    beside ? [beside] : [],
  );
  const own = xpath ?? xpathOfList(dom, items);
  const other = lastingXPath(dom, outermost(items));
  const fallback = {
    ...(other && other !== own && { xpath: other }),
    ...(Object.keys(lasting).length > 0 && { fields: lasting }),
  };
  return {
    xpath: own,
    visible: true,
    neighbours: own === '' || takesNeighbours(own, list) || undefined,
    siblings,
    linesBefore,
    ...grouping,
    fields,
    optional,
    known: fields,
    header: isTabular ? headingsOfCells(items[0] as DomNode) : undefined,
    skip: skip.length > 0 ? skip : undefined,
    rest: 'other' in fields ? 'other_text' : 'other',
    fallback: Object.keys(fallback).length > 0 ? fallback : undefined,
  };
}
